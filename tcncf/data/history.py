"""What each user has done, in order: the one view of interactions that models and samplers get."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse


@dataclass(frozen=True, eq=False)
class History:
    """Interactions grouped by user, oldest first."""

    user: np.ndarray
    item: np.ndarray
    n_users: int
    n_items: int

    def __len__(self) -> int:
        return len(self.user)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.user, minlength=self.n_users)

    @cached_property
    def item_counts(self) -> np.ndarray:
        return np.bincount(self.item, minlength=self.n_items)

    @cached_property
    def most_popular(self) -> np.ndarray:
        return np.argsort(-self.item_counts, kind="stable")

    @cached_property
    def starts(self) -> np.ndarray:
        """User u's rows are starts[u] to starts[u + 1]."""
        return np.concatenate([[0], self.counts.cumsum()])

    @cached_property
    def matrix(self) -> sparse.csr_array:
        ones = np.ones(len(self), np.float32)
        return sparse.csr_array((ones, (self.user, self.item)), shape=(self.n_users, self.n_items))

    @cached_property
    def by_item(self) -> sparse.csr_array:
        return self.matrix.T.tocsr().astype(bool)

    def of(self, user: int) -> np.ndarray:
        return self.item[self.starts[user] : self.starts[user + 1]]

    def where(self, keep: np.ndarray) -> "History":
        return History(self.user[keep], self.item[keep], self.n_users, self.n_items)

    def before(self, users: np.ndarray, rows: np.ndarray, length: int) -> np.ndarray:
        """(length, users): the items strictly before each row, latest first, padded with n_items."""
        earlier = rows - np.arange(1, length + 1)[:, None]
        return np.where(earlier >= self.starts[users], self.item.take(earlier, mode="clip"), self.n_items)
