"""1 / the rank of the user's best item, however long the list. Its mean is the MRR."""

import numpy as np

from tcncf.core.registry import register
from tcncf.evaluation.measuring import Ranks


@register("metric", "mrr", "One over the rank of the first hit.", label="MRR", place=3)
def reciprocal_rank(ranks: Ranks, k: int) -> np.ndarray:
    """
    >>> reciprocal_rank(Ranks(user=np.array([0, 0, 1]), rank=np.array([1, 3, 20])), k=10).round(2).tolist()
    [1.0, 0.05]
    """
    return 1.0 / ranks.best
