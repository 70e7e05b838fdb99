"""What each user has done, in order: the one view of interactions that models and samplers get."""

from dataclasses import dataclass, replace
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
    seconds: np.ndarray | None = None
    # The time at which all users are asked what comes next. Without one, each is asked after their own last row.
    clock: float | None = None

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
        """(users, items): 1 for an interaction."""
        ones = np.ones(len(self), np.float32)
        return sparse.csr_array((ones, (self.user, self.item)), shape=(self.n_users, self.n_items))

    @cached_property
    def by_item(self) -> sparse.csr_array:
        """(items, users)"""
        return self.matrix.T.tocsr()

    @cached_property
    def present(self) -> np.ndarray:
        """For each user, the first instant at which all of this history of theirs lies in the past."""
        assert self.seconds is not None
        if self.clock is None:
            latest = self.seconds[np.maximum(self.starts[1:] - 1, 0)]
        else:
            latest = np.full(self.n_users, self.clock)
        return np.nextafter(latest, np.inf)

    def of(self, user: int) -> np.ndarray:
        return self.item[self.starts[user] : self.starts[user + 1]]

    def where(self, keep: np.ndarray) -> History:
        seconds = None if self.seconds is None else self.seconds[keep]
        return replace(self, user=self.user[keep], item=self.item[keep], seconds=seconds)

    def at_its_end(self) -> History:
        """The same, with everyone asked after the last interaction of all."""
        return self if self.seconds is None else replace(self, clock=float(self.seconds.max()))

    def before(self, users: np.ndarray, rows: np.ndarray, length: int) -> np.ndarray:
        """(length, users): the items strictly before each row, latest first, padded with n_items."""
        earlier = rows - np.arange(1, length + 1)[:, None]
        return np.where(earlier >= self.starts[users], self.item.take(earlier, mode="clip"), self.n_items)
