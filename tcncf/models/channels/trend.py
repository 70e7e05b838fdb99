"""Ours: the paper's "time weights", by the clock. With fashion accounted for here, the other channels learn taste."""

import numpy as np
import torch
from torch import Tensor, nn

from tcncf.core.settings import Settings
from tcncf.data.training_data import TrainingData
from tcncf.data.trends import NEVER, Trends, span_of, trends_of
from tcncf.models.batch import Items, Users
from tcncf.models.channel import Channel, Drawing, channel

# As shares of the data's span. Over a year they are a day, a week, two months and never.
HALF_LIVES = (1 / 365, 1 / 52, 1 / 6, NEVER)


@channel(
    "trend",
    "reads what is popular at the moment",
    has_embeddings=False,
    label="Trend",
    colour="#E07B39",
    place=5,
)
class Trend(Channel):
    """w . log(1 + c), where c holds the item's interactions before this moment, decayed at each half-life"""

    is_offset = True

    def __init__(self, data: TrainingData, settings: Settings) -> None:
        super().__init__()
        span = span_of(data.history, "The trend channel")
        self.half_lives = tuple(span * share for share in HALF_LIVES)
        self.w = nn.Parameter(torch.full((len(HALF_LIVES),), 1 / len(HALF_LIVES)))
        self.bias = nn.Parameter(torch.zeros(()))

    def forward(self, users: Users, items: Items) -> Tensor:
        trends = trends_of(users.history, self.half_lives)
        ticks = trends.ticks_before(users.seconds)  # (B,)
        if items.are_shared:  # then each tick is read once, however many users stand at it
            distinct, place = np.unique(ticks, return_inverse=True)
            return self.logit(trends, items, distinct).index_select(1, torch.from_numpy(place).to(self.w.device))
        return self.logit(trends, items, ticks)  # (n, B)

    def logit(self, trends: Trends, items: Items, ticks: np.ndarray) -> Tensor:
        c = torch.from_numpy(trends.counts(items.array, ticks)).to(self.w.device)  # (n, ticks, half-lives)
        return torch.log1p(c) @ self.w + self.bias

    def drawing(self) -> Drawing:
        return Drawing([("item's counts so far", len(HALF_LIVES))], [("logarithm", len(HALF_LIVES))])
