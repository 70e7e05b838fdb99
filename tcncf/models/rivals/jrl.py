"""JRL (Zhang et al. 2017), re-implemented from its description.

Each source of information has its own representation and its own pairwise loss, and their scores add up.
The sources here are interactions and attributes, in place of ratings, reviews and images.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from tcncf.core.registry import register
from tcncf.core.settings import Between, Settings
from tcncf.data.dataset import Side
from tcncf.data.training_data import TrainingData
from tcncf.models import recipe
from tcncf.models.batch import Items, Users
from tcncf.models.channel import Channel, Drawing
from tcncf.models.layers import Embedding, Table, dot
from tcncf.models.memory import remembered
from tcncf.models.network import Network

TRADE_OFF = replace(recipe.TRADE_OFF, when=None, search=Between(0.4, 0.9, log=False))
CHANNEL_LOSS = replace(recipe.CHANNEL_LOSS, when=None)


class Interactions(Channel):
    """An ELU tower on the element-wise product."""

    def __init__(self, data: TrainingData, width: int) -> None:
        super().__init__()
        self.user_embedding = Embedding(data.n_users, width)
        self.item_embedding = Embedding(data.n_items, width)
        self.tower = nn.Sequential(nn.Linear(width, width), nn.ELU(), nn.Linear(width, 1, bias=False))
        self.bias = nn.Parameter(torch.zeros(()))

    def forward(self, users: Users, items: Items) -> Tensor:
        p = self.user_embedding(users).values  # (B, f)
        q = self.item_embedding(items).values  # (n, B, f)
        return self.tower(p * q).squeeze(-1) + self.bias  # (n, B)


class Described(Table):
    """An ELU layer over the attributes, with or without an embedding added to it."""

    features: Tensor

    def __init__(self, features: np.ndarray, width: int, with_embedding: bool) -> None:
        super().__init__()
        self.register_buffer("features", torch.tensor(features), persistent=False)
        self.project = nn.Sequential(nn.Linear(features.shape[1], width), nn.ELU())
        self.ids = Embedding(len(features), width) if with_embedding else None

    @remembered
    def table(self) -> Tensor:
        described = self.project(self.features)
        return described + self.ids.table() if self.ids else described


class Attributes(Channel):
    """As with JRL's images, a user's taste in this source is learned, not only read from attributes."""

    def __init__(self, data: TrainingData, width: int) -> None:
        super().__init__()
        self.width = width
        self.user_embedding = self._table(data.users, with_embedding=True)
        self.item_embedding = self._table(data.items, with_embedding=False)
        self.bias = nn.Parameter(torch.zeros(()))

    def forward(self, users: Users, items: Items) -> Tensor:
        p = self.user_embedding(users).values  # (B, f)
        q = self.item_embedding(items)  # (n, B, f)
        return dot(p, q) + self.bias  # (n, B)

    def drawing(self) -> Drawing:
        return Drawing([("user's taste", self.width), ("item attributes", self.width)], [("product", self.width)])

    def _table(self, side: Side, with_embedding: bool) -> Table:
        if side.features.size:
            return Described(side.features, self.width, with_embedding)
        return Embedding(len(side), self.width)


@register(
    "model",
    "jrl",
    "Joint representation learning, re-implemented on interactions and attributes.",
    [TRADE_OFF, CHANNEL_LOSS, recipe.DECAY, *recipe.OF_GRADIENT_TRAINING],
    values={"loss": "bpr", "channel_loss": 1.0},
    colour="#CC79A7",
    marker="triangle-up",
    place=22,
)
def build(data: TrainingData, settings: Settings) -> Network:
    channels: dict[str, Channel] = {"interactions": Interactions(data, settings.factors)}
    if data.users.features.size or data.items.features.size:
        channels["attributes"] = Attributes(data, settings.factors)
    return Network(channels, settings.trade_off)
