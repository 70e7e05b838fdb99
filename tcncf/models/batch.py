"""What a model is called with: B users, and n items for each of them."""

from functools import cached_property

import numpy as np
import torch

from tcncf.data.history import History
from tcncf.models.rows import Rows


class Users(Rows):
    """`index` has the shape (B,). Each user stands at a row of `history`, of which only earlier rows may be read."""

    def __init__(
        self, index: np.ndarray, history: History, device: torch.device, at_rows: np.ndarray | None = None
    ) -> None:
        super().__init__(index, device)
        self.history = history
        self._at_rows = at_rows  # None is after all of their rows

    def recent(self, length: int) -> Rows:
        """(length, B): each user's latest items, the very latest first, padded with the index n_items."""
        rows = self.history.starts[self.array + 1] if self._at_rows is None else self._at_rows
        return Rows(self.history.before(self.array, rows, length), self.index.device)

    @cached_property
    def seconds(self) -> np.ndarray:
        """(B,): the time at which each user is asked. Only what happened strictly before it may be read."""
        assert self.history.seconds is not None
        if self._at_rows is None:
            return self.history.present[self.array]
        return self.history.seconds[self._at_rows]


class Items(Rows):
    """`index` has the shape (n, B), or (n, 1) where every user meets the same items.

    Items that `are_new` have no interactions, and their indices count within `TrainingData.new_items`.
    """

    def __init__(self, index: np.ndarray, device: torch.device, are_new: bool = False) -> None:
        super().__init__(index, device)
        self.are_new = are_new
