"""What the classical models share: they fit without gradients, and read training interactions only."""

import numpy as np
import torch
from torch import Tensor, nn

from tcncf.core.config import Settings
from tcncf.core.progress import Report
from tcncf.data.history import History
from tcncf.models.network import Scorer


class Classical(nn.Module):
    def __init__(self, settings: Settings, train: History) -> None:
        super().__init__()
        self.settings, self.history = settings, train

    def fit(self, report: Report) -> None:
        """One epoch, which for most of these models is the whole fit."""
        raise NotImplementedError

    def score_all(self, users: np.ndarray) -> Tensor:  # (B, I)
        raise NotImplementedError

    def score_some(self, users: np.ndarray, items: Tensor) -> Tensor:  # (B, n)
        return self.score_all(users).gather(1, items)

    def scorer(self, history: History) -> Scorer:
        def score(users: np.ndarray, items: np.ndarray | None) -> Tensor:
            if items is None:
                return self.score_all(users)
            return self.score_some(users, torch.from_numpy(items).long())

        return score


class Popularity(Classical):
    counts: Tensor

    def __init__(self, settings: Settings, train: History) -> None:
        super().__init__(settings, train)
        self.register_buffer("counts", torch.zeros(train.n_items))

    def fit(self, report: Report) -> None:
        self.counts.copy_(torch.from_numpy(self.history.item_counts))

    def score_all(self, users: np.ndarray) -> Tensor:
        return self.counts.repeat(len(users), 1)

    def score_some(self, users: np.ndarray, items: Tensor) -> Tensor:
        return self.counts[items]
