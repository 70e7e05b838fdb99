"""What one held-out item earns at each rank."""

import numpy as np
import pandas as pd

from tcncf.evaluation.measuring import Ranks, measure

LAST_RANK = 20


def by_rank(k: int) -> pd.DataFrame:
    """A row for each rank, and a column for each metric."""
    ranks = np.arange(1, LAST_RANK + 1)
    metrics = {f"HR@{k}": "hr", f"NDCG@{k}": "ndcg", "Reciprocal rank": "mrr"}
    return pd.DataFrame({label: measure(name, Ranks.one_each(ranks), k) for label, name in metrics.items()}, ranks)
