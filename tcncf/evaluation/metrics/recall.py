"""Recall@k = hits in the top k / the user's held-out items."""

import numpy as np

from tcncf.core.registry import register
from tcncf.evaluation.measuring import Ranks


@register("metric", "recall", "The share of the user's items that the list holds.", label="Recall@k", place=4)
def recall(ranks: Ranks, k: int) -> np.ndarray:
    """
    >>> recall(Ranks(user=np.array([0, 0, 1]), rank=np.array([1, 3, 20])), k=10).round(2).tolist()
    [1.0, 0.0]
    """
    return ranks.sum_in_top(k) / ranks.counts
