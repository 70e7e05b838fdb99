"""NDCG@k = the sum of 1 / log2(rank + 1) within the top k, over the most that it could be."""

import numpy as np

from tcncf.core.registry import register
from tcncf.evaluation.measuring import Ranks


@register("metric", "ndcg", "Counts a hit for more the nearer it is to the top.", label="NDCG@k", place=2)
def ndcg(ranks: Ranks, k: int) -> np.ndarray:
    """
    >>> ndcg(Ranks(user=np.array([0, 0, 1]), rank=np.array([1, 3, 20])), k=10).round(2).tolist()
    [0.92, 0.0]
    """
    gain = ranks.sum_in_top(k, 1 / np.log2(ranks.rank + 1.0))
    best_gains = np.cumsum(1 / np.log2(np.arange(1, k + 1) + 1.0))
    return gain / best_gains[np.minimum(ranks.counts, k) - 1]
