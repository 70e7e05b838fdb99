"""What metrics are computed from, and their means over users."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tcncf.core import registry

Z_95 = 1.959964
# The length of the list in a run's own figures.
K = 10


@dataclass(frozen=True, eq=False)
class Ranks:
    """The rank, counted from 1, of each held-out item. `user` says whose it is, and is sorted."""

    user: np.ndarray
    rank: np.ndarray

    @classmethod
    def one_each(cls, ranks: np.ndarray | list[int]) -> Ranks:
        return cls(np.arange(len(ranks)), np.asarray(ranks))

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each user's items begin."""
        return np.flatnonzero(np.diff(self.user, prepend=-1))

    @cached_property
    def counts(self) -> np.ndarray:
        """How many held-out items each user has."""
        return np.diff(self.starts, append=len(self.user))

    @cached_property
    def best(self) -> np.ndarray:
        return np.minimum.reduceat(self.rank, self.starts)

    def sum_in_top(self, k: int, values: np.ndarray | float = 1.0) -> np.ndarray:
        """For each user, the sum of the values of their items that are in the top k."""
        return np.add.reduceat(np.where(self.rank <= k, values, 0.0), self.starts)


def measure(metric: str, ranks: Ranks, k: int = K) -> np.ndarray:
    """One value for each user."""
    return registry.get("metric", metric).build(ranks, k)


def summarise(ranks: Ranks, k: int = K) -> dict[str, float]:
    """Every metric's mean over users, with the half-width of its 95% interval under the key `NAME_margin`."""
    summary: dict[str, float] = {"users": len(ranks.starts)}
    for name, metric in registry.components("metric").items():
        values = metric.build(ranks, k)
        key = f"{name}@{k}" if metric.title.endswith("@k") else name
        summary[key] = float(values.mean())
        summary[f"{key}_margin"] = float(Z_95 * values.std() / len(values) ** 0.5)
    return summary


def reach(lists: np.ndarray, item_counts: np.ndarray) -> dict[str, float]:
    """What (users, k) recommendation lists are made of; -1 is padding.

    coverage: the share of the catalogue that anyone is shown.
    novelty: the mean of -log2(an item's share of the training interactions), in bits.
    popularity_bias: the share of recommendations that go to the most popular tenth of the catalogue.

    >>> reach(np.array([[0, 1], [0, -1]]), item_counts=np.array([4, 2, 1, 1]))
    {'coverage': 0.5, 'novelty': 1.3333333333333333, 'popularity_bias': 0.6666666666666666}
    """
    shown = lists[lists >= 0]
    threshold = np.sort(item_counts)[-max(1, len(item_counts) // 10)]
    return {
        "coverage": len(np.unique(shown)) / len(item_counts),
        "novelty": float(-np.log2(np.maximum(item_counts[shown], 1) / item_counts.sum()).mean()),
        "popularity_bias": float((item_counts[shown] >= threshold).mean()),
    }
