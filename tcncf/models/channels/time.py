"""Ours: what the user did last. The paper proposes such a channel, and does not build it."""

import torch
from torch import Tensor, nn

from tcncf.core.errors import UserError
from tcncf.core.settings import Settings
from tcncf.data.training_data import TrainingData
from tcncf.models import recipe
from tcncf.models.batch import Items, Users
from tcncf.models.channel import DotProductChannel, Drawing, channel
from tcncf.models.layers import Bias, Embedding, Linear, dot, weighted_sum
from tcncf.models.memory import remembered

WINDOW = 20
# Each step back multiplies an item's weight by one of these: a short, a middling and a long memory.
DECAYS = (0.3, 0.7, 0.95)


@channel("time", "reads what the user did last", recipe.OF_DOT_PRODUCTS, label="Time", colour="#9467D6", place=4)
class Time(DotProductChannel):
    """(mean(s) + tower([s_1, s_2, s_3])) . q + b_item + b, where each s is a recency-weighted sum of the last items"""

    leads = True
    recency: Tensor

    def __init__(self, data: TrainingData, settings: Settings) -> None:
        super().__init__()
        if data.history.seconds is None:
            raise UserError("The time channel needs timestamps, and this data has none; switch it off.")
        self.width = width = settings.factors
        self.item_embedding = Embedding(data.n_items, width)
        self.recent_embedding = Embedding(data.n_items + 1, width)  # the last row stands for "nothing yet"
        self.tower = nn.Sequential(Linear(len(DECAYS) * width, 2 * width), nn.ReLU(), Linear(2 * width, width))
        self.item_bias = Bias(data.n_items)
        self.bias = nn.Parameter(torch.zeros(()))
        weights = torch.tensor(DECAYS)[:, None, None] ** torch.arange(WINDOW)[:, None]  # (3, window, 1)
        self.register_buffer("recency", weights / weights.norm(dim=1, keepdim=True))

    def forward(self, users: Users, items: Items) -> Tensor:
        p = self.recent_taste(users)  # (B, f)
        q = self.item_embedding(items)  # (n, B, f)
        return dot(p, q) + (self.item_bias(items) + self.bias)  # (n, B)

    @remembered
    def recent_taste(self, users: Users) -> Tensor:
        recent = self.recent_embedding(users.recent(WINDOW))  # (window, B, f)
        sums = [weighted_sum(recent, weights) for weights in self.recency]  # each (B, f)
        return sum(sums) / len(sums) + self.tower(torch.cat(sums, dim=1))  # (B, f)

    def factors(self, users: Users) -> tuple[Tensor, Tensor]:
        return self.recent_taste(users), self.item_embedding.table()

    def drawing(self) -> Drawing:
        sums = len(DECAYS) * self.width
        inputs = [(f"last {WINDOW} items", sums), ("item embedding", self.width)]
        return Drawing(inputs, [("sums", sums), ("ReLU", 2 * self.width), ("product", self.width)])
