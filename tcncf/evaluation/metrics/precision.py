"""Precision@k = hits in the top k / k."""

import numpy as np

from tcncf.core.registry import register
from tcncf.evaluation.measuring import Ranks


@register("metric", "precision", "The share of the list that the user chose.", label="Precision@k", place=5)
def precision(ranks: Ranks, k: int) -> np.ndarray:
    """
    >>> precision(Ranks(user=np.array([0, 0, 1]), rank=np.array([1, 3, 20])), k=10).round(2).tolist()
    [0.2, 0.0]
    """
    return ranks.sum_in_top(k) / k
