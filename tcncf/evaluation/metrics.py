"""Ranking metrics. Each takes the held-out items' ranks, counted from 1, and gives one value per user."""

import numpy as np

Z_95 = 1.959964


def hit_rate(ranks: np.ndarray, k: int) -> np.ndarray:
    """HR@k = [rank <= k].

    >>> hit_rate(np.array([1, 3, 11]), k=10)
    array([1., 1., 0.])
    """
    return (ranks <= k).astype(float)


def ndcg(ranks: np.ndarray, k: int) -> np.ndarray:
    """NDCG@k = [rank <= k] / log2(rank + 1).

    >>> ndcg(np.array([1, 3, 11]), k=10)
    array([1. , 0.5, 0. ])
    """
    return (ranks <= k) / np.log2(ranks + 1.0)


def reciprocal_rank(ranks: np.ndarray) -> np.ndarray:
    """1 / rank, whose mean is the MRR.

    >>> reciprocal_rank(np.array([1, 4]))
    array([1.  , 0.25])
    """
    return 1.0 / ranks


METRICS = {"hr": hit_rate, "ndcg": ndcg}


def summarise(ranks: np.ndarray, k: int = 10) -> dict[str, float]:
    """Means over users, each with the half-width of its 95% interval under the key `NAME_margin`."""
    values = {f"hr@{k}": hit_rate(ranks, k), f"ndcg@{k}": ndcg(ranks, k), "mrr": reciprocal_rank(ranks)}
    means = {name: float(value.mean()) for name, value in values.items()}
    margins = {f"{name}_margin": float(Z_95 * value.std() / len(ranks) ** 0.5) for name, value in values.items()}
    return means | margins | {"users": len(ranks)}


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
