"""Ways to divide a study's tested users, to see who gains."""

import numpy as np
import pandas as pd

from tcncf.data.attributes import LIST_SEPARATOR
from tcncf.data.sittings import sittings
from tcncf.data.split import Split

ACTIVITY = "user activity"
POPULARITY = "item popularity"
SITTING = "the same sitting"
# These say nothing of who a user is, so a recorded study may hold them.
ANONYMOUS = (ACTIVITY, POPULARITY, SITTING)
MAX_GROUPS = 25


def groups_of(split: Split) -> pd.DataFrame:
    """A row for each tested user, and a column of categories for each way to divide them."""
    test = split.test
    assert test is not None
    groups = {ACTIVITY: _quarters(split.train.counts[test.users])}
    if test.among is None:
        popularity = pd.Series(split.train.item_counts[test.item]).groupby(test.user).mean()
        groups[POPULARITY] = _quarters(popularity.round().to_numpy())
    by_sitting = sittings(split)
    if by_sitting is not None:
        groups[SITTING] = by_sitting
    for name, column in split.data.users.attributes.iloc[test.users].items():
        if pd.api.types.is_numeric_dtype(column):
            groups[f"user {name}"] = _quarters(column.to_numpy(float))
        elif column.nunique() <= MAX_GROUPS and not column.str.contains(LIST_SEPARATOR, regex=False).any():
            groups[f"user {name}"] = pd.Categorical(column)
    return pd.DataFrame(groups)


def _quarters(values: np.ndarray) -> pd.Categorical:
    """Each is named by its range. Equal values share a quarter, so there may be fewer than four."""
    quarter = pd.Series(pd.qcut(values, 4, labels=False, duplicates="drop"))
    quarter = quarter.fillna(0).where(~np.isnan(values))  # qcut gives no quarter when all values are equal
    ranges = pd.Series(values).groupby(quarter).agg(["min", "max"])
    labels = {number: _range_in_words(low, high) for number, low, high in ranges.itertuples()}
    return pd.Categorical(quarter.map(labels), list(dict.fromkeys(labels.values())))


def _range_in_words(low: float, high: float) -> str:
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"
