"""AP@k = the sum of the precision at each hit in the top k, over the most hits that there could be."""

import numpy as np

from tcncf.core.registry import register
from tcncf.evaluation.measuring import Ranks


@register("metric", "map", "The mean precision at each hit.", label="MAP@k", place=6)
def average_precision(ranks: Ranks, k: int) -> np.ndarray:
    """
    >>> average_precision(Ranks(user=np.array([0, 0, 1]), rank=np.array([1, 3, 20])), k=10).round(2).tolist()
    [0.83, 0.0]
    """
    order = np.lexsort((ranks.rank, ranks.user))
    hits_so_far = np.empty(len(order))
    hits_so_far[order] = np.arange(len(order)) - np.repeat(ranks.starts, ranks.counts) + 1
    return ranks.sum_in_top(k, hits_so_far / ranks.rank) / np.minimum(ranks.counts, k)
