"""JRL (Zhang et al. 2017), re-implemented from its description.

Each source of information has its own representation and its own pairwise loss, and their scores add up.
The sources here are interactions and attributes, in place of ratings, reviews and images.
"""

import numpy as np
import torch
from torch import Tensor, nn

from tcncf.core.config import Settings
from tcncf.data.dataset import Dataset
from tcncf.models.channels import Channel, Embedding, Items, Table
from tcncf.models.network import Network


class Interactions(Channel):
    """An ELU tower on the element-wise product."""

    is_dot_product = False

    def __init__(self, users: int, items: int, width: int) -> None:
        super().__init__(Embedding(users, width), Embedding(items, width))
        self.tower = nn.Sequential(nn.Linear(width, width), nn.ELU(), nn.Linear(width, 1, bias=False))

    def forward(self, user: Tensor, table: Tensor, items: Items) -> Tensor:
        return self.tower(items.take(table) * user)[..., 0] + self.bias


class Attributes(Table):
    features: Tensor

    def __init__(self, features: np.ndarray, width: int, with_id: bool) -> None:
        super().__init__()
        self.register_buffer("features", torch.from_numpy(features), persistent=False)
        self.project = nn.Sequential(nn.Linear(features.shape[1], width), nn.ELU())
        self.ids = Embedding(len(features), width) if with_id else None

    def forward(self) -> Tensor:
        return self.project(self.features) + (self.ids() if self.ids else 0)


def build(settings: Settings, data: Dataset) -> Network:
    width = settings.factors
    channels: dict[str, Channel] = {"interactions": Interactions(len(data.users), len(data.items), width)}
    if data.users.features.size or data.items.features.size:
        # As with JRL's images, a user's taste in this source is learned, not only read from attributes.
        user, item = (
            Attributes(side.features, width, side is data.users) if side.features.size else Embedding(len(side), width)
            for side in (data.users, data.items)
        )
        channels["attributes"] = Channel(user, item)
    return Network(channels, settings.trade_off)
