"""HR@k = 1 if any of the user's items is in the top k, and 0 if none is."""

import numpy as np

from tcncf.core.registry import register
from tcncf.evaluation.measuring import Ranks


@register("metric", "hr", "Whether the list holds any item that the user chose.", label="HR@k", place=1)
def hit_rate(ranks: Ranks, k: int) -> np.ndarray:
    """
    >>> hit_rate(Ranks(user=np.array([0, 0, 1]), rank=np.array([1, 3, 20])), k=10).round(2).tolist()
    [1.0, 0.0]
    """
    return np.where(ranks.best <= k, 1.0, 0.0)
