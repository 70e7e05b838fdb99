"""The same list for everyone: the items with the most interactions."""

import torch
from torch import Tensor

from tcncf.core.registry import register
from tcncf.models.batch import Items, Users
from tcncf.models.model import SelfTrained


@register(
    "model", "popularity", "The same most popular items for everyone.", colour="#8A8F98", marker="circle", place=30
)
class Popularity(SelfTrained):
    def score(self, users: Users, items: Items) -> Tensor:
        counts = torch.from_numpy(users.history.item_counts[items.array]).float()
        return counts.expand(-1, len(users.index))
