"""Popularity with a half-life."""

import numpy as np
import torch
from torch import Tensor

from tcncf.core.registry import register
from tcncf.core.settings import Between, Setting, Settings
from tcncf.data.training_data import TrainingData
from tcncf.data.trends import NEVER, span_of, trends_of
from tcncf.models.batch import Items, Users
from tcncf.models.model import SelfTrained

HALF_LIFE = Setting(
    "half_life",
    0.01,
    "An interaction counts for half after this share of the data's span; 0.02 of a year is a week.",
    label="Half-life",
    at_least=0.0005,
    at_most=100,
    search=Between(0.002, 0.5),
)
# Long after its last interaction an item's count rounds to zero. Plain popularity then orders such items.
TIE_BREAK = 1e-20


@register(
    "model",
    "trending",
    "What is most popular of late, for everyone.",
    [HALF_LIFE],
    colour="#A6761D",
    marker="star-triangle-up",
    place=31,
)
class Trending(SelfTrained):
    def __init__(self, data: TrainingData, settings: Settings) -> None:
        super().__init__(data, settings)
        self.half_life = settings.half_life * span_of(data.history, settings.model)

    def score(self, users: Users, items: Items) -> Tensor:
        decayed, all_time = decayed_counts(users, items, (self.half_life, NEVER)).unbind(-1)
        return decayed + TIE_BREAK * all_time


def decayed_counts(users: Users, items: Items, half_lives: tuple[float, ...]) -> Tensor:  # (n, B, half-lives)
    trends = trends_of(users.history, half_lives)
    ticks = trends.ticks_before(users.seconds)
    if not items.are_shared:
        return torch.from_numpy(trends.counts(items.array, ticks))
    distinct, place = np.unique(ticks, return_inverse=True)
    return torch.from_numpy(trends.counts(items.array, distinct)[:, place])
