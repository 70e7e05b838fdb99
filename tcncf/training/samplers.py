"""Negative samplers. They know the training interactions and nothing else.

Each draws by an inverse CDF over the user's unseen items, so nothing is rejected and nothing can loop.
"""

from functools import cached_property
from itertools import pairwise

import numpy as np
import torch

from tcncf.data.history import History
from tcncf.models.network import Scorer

NO_ITEM = -1
# Up to this many user-item pairs, the rank sampler orders the whole catalogue for every user.
MAX_RANKED_PAIRS = 32_000_000
MIN_POOL = 64
_BLOCK_DRAWS = 1 << 16


class Sampler:
    """Draws an unseen item in proportion to its weight, a whole number."""

    def __init__(self, train: History, weights: np.ndarray) -> None:
        self.train = train
        # Lay the items end to end, each as long as its weight, and cut out the ones a user has seen.
        self._ends, seen = weights.cumsum(), train.matrix.indices
        self._cut = np.concatenate([[0], weights[seen].cumsum()])
        self._cut_earlier = self._cut[train.starts]
        self._remaining = self._ends[-1] - np.diff(self._cut_earlier)
        # Where each cut lies once the users' shortened lines are laid end to end in turn.
        self._cuts_at = train.user * self._ends[-1] + self._ends[seen] - self._cut[1:]

    def draw(self, count: int, random: np.random.Generator) -> np.ndarray:
        """(interactions, count) items; NO_ITEM for a user who has them all."""
        drawn, starts = np.empty((len(self.train), count), np.int32), self.train.starts
        firsts = np.searchsorted(starts, np.arange(0, len(self.train), _BLOCK_DRAWS // count))
        for first, last in pairwise(np.unique([*firsts, self.train.n_users])):
            rows = slice(starts[first], starts[last])
            quantiles = random.random((count, rows.stop - rows.start))
            drawn[rows] = self._draw_block(slice(first, last), rows, quantiles, random).T
        return drawn

    def _draw_block(self, users: slice, rows: slice, quantiles: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return self._unseen_at(quantiles, self.train.user[rows], rows)

    def _unseen_at(self, quantiles: np.ndarray, user: np.ndarray, rows: slice) -> np.ndarray:
        """`rows` holds all the interactions of these users."""
        point = (quantiles * self._remaining[user]).astype(np.int64)
        line_start = user * self._ends[-1] - self._cut_earlier[user]
        cuts_passed = rows.start + _search(self._cuts_at[rows], line_start + point)
        point += self._cut[cuts_passed] - self._cut_earlier[user]
        items = point if self._ends[-1] == len(self._ends) else _search(self._ends, point)
        return np.where(self._remaining[user] > 0, items, NO_ITEM)


def popularity_sampler(train: History, alpha: float, counts: np.ndarray | None = None) -> Sampler:
    """count ^ alpha. No weight is quite zero, so a user who has every popular item still gets negatives."""
    weights = (train.item_counts if counts is None else counts).astype(float) ** alpha
    return Sampler(train, np.maximum(1, weights / weights.sum() * 2**38).astype(np.int64))


class RankSampler(Sampler):
    """The paper's: of n unseen items sorted by rising score, the r-th has weight exp(-tilt * r / n).

    With no tilt it is the uniform sampler, and needs no scores. On a large catalogue the ranking is
    within a random pool, new for every user and epoch: a shared pool leaves most items never drawn.
    """

    def __init__(self, train: History, scorer: Scorer | None = None, tilt: float = 0.0) -> None:
        super().__init__(train, np.ones(train.n_items, np.int64))
        self.scorer, self.tilt = scorer, tilt

    @cached_property
    def _whole_ranking(self) -> np.ndarray:
        """Each user's items by rising score, with the seen ones last."""
        train = self.train
        ranking = np.empty((train.n_users, train.n_items), np.min_scalar_type(-train.n_items))
        step = max(1, 4 * _BLOCK_DRAWS // train.n_items)
        for users in np.split(np.arange(train.n_users), range(step, train.n_users, step)):
            seen = train.matrix[users].astype(bool).toarray()
            if self.scorer:
                ranking[users] = np.where(seen, np.inf, self.scorer(users, None).cpu().contiguous().numpy()).argsort(1)
            else:
                ranking[users] = seen.argsort(1, kind="stable")
        return ranking

    def _draw_block(self, users: slice, rows: slice, quantiles: np.ndarray, random: np.random.Generator) -> np.ndarray:
        train, everyone = self.train, np.arange(users.start, users.stop)
        if train.n_users * train.n_items <= MAX_RANKED_PAIRS:
            ranking, ranked = self._whole_ranking[users], self._remaining[users]
        elif self.scorer and self.tilt:
            size = max(MIN_POOL, quantiles.size // len(everyone))
            pool = self._unseen_at(random.random((len(everyone), size)), everyone[:, None], rows)
            order = self.scorer(everyone, np.maximum(pool, 0)).cpu().contiguous().numpy().argsort(1)
            ranking, ranked = np.take_along_axis(pool, order, 1), np.full(len(everyone), size)
        else:
            return super()._draw_block(users, rows, quantiles, random)
        user = train.user[rows] - users.start
        position = np.log1p(quantiles * np.expm1(-self.tilt)) / -self.tilt if self.tilt else quantiles
        nth = np.minimum((position * ranked[user]).astype(np.int64), ranked[user] - 1)
        return np.where(nth >= 0, ranking.take(user * ranking.shape[1] + nth), NO_ITEM)


def _search(ordered: np.ndarray, values: np.ndarray) -> np.ndarray:
    # NumPy's search runs on one thread.
    return torch.searchsorted(torch.from_numpy(ordered), torch.from_numpy(values), right=True).numpy()
