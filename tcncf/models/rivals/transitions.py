"""Counts of what followed each of the user's last few items, the nearer ones weighing more."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from tcncf.core.errors import UserError
from tcncf.core.registry import register
from tcncf.core.settings import Between, Setting, Settings
from tcncf.data.history import History
from tcncf.data.training_data import TrainingData
from tcncf.models.batch import Users
from tcncf.models.memory import remembered
from tcncf.models.model import SelfTrained

LAST_ITEMS = Setting(
    "last_items", 5, "How many of a user's latest items vote.", at_least=1, at_most=50, search=Between(1, 30)
)
FADING = Setting(
    "fading",
    0.7,
    "Each step further back multiplies an item's vote by this.",
    above=0,
    at_most=1,
    search=Between(0.3, 1.0, log=False),
)
# Popularity, with too little weight to do more than order the items that never followed.
TIE_BREAK = 1e-4


@register(
    "model",
    "transitions",
    "What most often followed the user's last few items.",
    [LAST_ITEMS, FADING],
    colour="#7570B3",
    marker="triangle-right",
    place=32,
)
class Transitions(SelfTrained):
    def __init__(self, data: TrainingData, settings: Settings) -> None:
        super().__init__(data, settings)
        if data.history.seconds is None:
            raise UserError("transitions needs timestamps, and this data has none.")

    def score_all(self, users: Users) -> Tensor:
        history = users.history
        recent = users.recent(self.settings.last_items).array.T  # (B, last items)
        weights = np.tile(self.settings.fading ** np.arange(recent.shape[1]), len(recent))
        starts = np.arange(len(recent) + 1) * recent.shape[1]
        votes = sparse.csr_array((weights, recent.ravel(), starts), shape=(len(recent), history.n_items + 1))
        scores = (votes @ self.followers(history)).toarray() + TIE_BREAK * history.item_counts / len(history)
        return torch.from_numpy(scores).float()

    @remembered
    def followers(self, history: History) -> sparse.csr_array:
        """Row i holds each item's share of what came right after i. The last row, for padding, is empty."""
        is_same_user = history.user[1:] == history.user[:-1]
        counted = is_same_user & (history.user[1:] < self.data.n_users)  # newcomers ask, and do not vote
        before, after = history.item[:-1][counted], history.item[1:][counted]
        shares = 1 / np.bincount(before)[before]
        return sparse.csr_array((shares, (before, after)), shape=(history.n_items + 1, history.n_items))
