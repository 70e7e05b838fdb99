"""Drawing unseen items. It goes by an inverse CDF, so nothing is rejected and nothing can loop."""

from itertools import pairwise

import numpy as np
import torch

from tcncf.data.history import History
from tcncf.models.model import Once

NO_ITEM = -1
BLOCK_DRAWS = 1 << 16
# Weights become whole numbers that add up to this, so that sums over millions of users stay exact.
_WEIGHT_UNITS = 2**38


class Sampler:
    """Draws an item that the user has not seen, in proportion to its weight; without weights, evenly.

    Lay the items end to end, each as long as its weight, and cut out the ones that a user has seen. A random
    point on what remains, moved along by the cuts that it has passed, lies on the item to draw.
    """

    def __init__(self, train: History, weights: np.ndarray | None = None) -> None:
        self.train = train
        self.is_even = weights is None
        lengths = np.ones(train.n_items, np.int64)
        if weights is not None:
            # No length is quite zero, so a user who has every heavy item still gets negatives.
            lengths = np.maximum(1, weights / weights.sum() * _WEIGHT_UNITS).astype(np.int64)
        seen = train.matrix.indices
        self._item_ends = lengths.cumsum()
        self._line_length = self._item_ends[-1]
        self._cut_so_far = np.concatenate([[0], lengths[seen].cumsum()])
        self._cut_before_user = self._cut_so_far[train.starts]
        self._remaining = self._line_length - np.diff(self._cut_before_user)
        # Where each cut lies once the users' shortened lines are laid end to end in turn.
        self._cuts_at = train.user * self._line_length + self._item_ends[seen] - self._cut_so_far[1:]

    def prepare(self, once: Once) -> None:
        """Train whatever must be ready before the first epoch."""

    def draw(self, count: int, random: np.random.Generator) -> np.ndarray:
        """(interactions, count) items; NO_ITEM for a user who has them all."""
        drawn = np.empty((len(self.train), count), np.int32)
        starts = self.train.starts
        first_users = np.searchsorted(starts, np.arange(0, len(self.train), max(1, BLOCK_DRAWS // count)))
        for first, last in pairwise(np.unique([*first_users, self.train.n_users])):
            rows = slice(starts[first], starts[last])
            quantiles = random.random((count, rows.stop - rows.start))
            drawn[rows] = self.draw_block(slice(first, last), rows, quantiles, random).T
        return drawn

    def draw_block(self, users: slice, rows: slice, quantiles: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """An item for each of the (count, rows) quantiles. `rows` holds all the interactions of `users`."""
        return self.unseen_at(quantiles, self.train.user[rows], rows)

    def unseen_at(self, quantiles: np.ndarray, user: np.ndarray, rows: slice) -> np.ndarray:
        point = (quantiles * self._remaining[user]).astype(np.int64)
        line_start = user * self._line_length - self._cut_before_user[user]
        cuts_passed = rows.start + _search(self._cuts_at[rows], line_start + point)
        point += self._cut_so_far[cuts_passed] - self._cut_before_user[user]
        items = point if self.is_even else _search(self._item_ends, point)
        return np.where(self._remaining[user] > 0, items, NO_ITEM)


class OrderedSampler(Sampler):
    """Puts each user's unseen items in an order, and draws a position in it.

    Where all those orders fit in memory, a draw is one look-up, which is much faster than a search.
    """

    MAX_PAIRS = 32_000_000

    def __init__(self, train: History) -> None:
        super().__init__(train)
        self._orders: np.ndarray | None = None

    def order(self, users: np.ndarray, is_seen: np.ndarray) -> np.ndarray:
        """(users, items): each user's items in order, with the seen ones last."""
        return is_seen.argsort(1, kind="stable")

    def position(self, quantiles: np.ndarray) -> np.ndarray:
        """How far along the order each draw falls, from 0 to 1."""
        return quantiles

    def draw_block(self, users: slice, rows: slice, quantiles: np.ndarray, random: np.random.Generator) -> np.ndarray:
        if self.train.n_users * self.train.n_items > self.MAX_PAIRS:
            return self.draw_from_many(users, rows, quantiles, random)
        if self._orders is None:
            self._orders = self._every_order()
        return self.pick(self._orders[users], self._remaining[users], self.train.user[rows] - users.start, quantiles)

    def draw_from_many(
        self, users: slice, rows: slice, quantiles: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        """For data with too many pairs to order."""
        return super().draw_block(users, rows, quantiles, random)

    def pick(self, orders: np.ndarray, lengths: np.ndarray, user: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
        """Draws among the first `lengths[user]` items of `orders[user]`."""
        length = lengths[user]
        nth = np.minimum((self.position(quantiles) * length).astype(np.int64), length - 1)
        return np.where(nth >= 0, orders.take(user * orders.shape[1] + nth), NO_ITEM)

    def _every_order(self) -> np.ndarray:
        train = self.train
        orders = np.empty((train.n_users, train.n_items), np.min_scalar_type(-train.n_items))
        step = max(1, 4 * BLOCK_DRAWS // train.n_items)
        for users in np.split(np.arange(train.n_users), range(step, train.n_users, step)):
            orders[users] = self.order(users, train.matrix[users].astype(bool).toarray())
        return orders


def _search(ordered: np.ndarray, values: np.ndarray) -> np.ndarray:
    # NumPy's search runs on one thread.
    return torch.searchsorted(torch.from_numpy(ordered), torch.from_numpy(values), right=True).numpy()
