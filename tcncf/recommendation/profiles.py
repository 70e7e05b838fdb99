"""Who a user is: what they chose, and how their taste differs from everyone's."""

from functools import lru_cache

import numpy as np
import pandas as pd

from tcncf.data.attributes import common_tags, tags
from tcncf.data.dataset import Side
from tcncf.data.split import Split


def history_table(split: Split, user: int, items: np.ndarray) -> pd.DataFrame:
    """For these items of a user's, latest first: the title, and the part that it played in the run."""
    items = items[::-1]
    parts = np.full(len(items), "since", object)
    parts[np.isin(items, split.everything.of(user))] = "validation"
    parts[np.isin(items, split.train.of(user))] = "training"
    if split.test is not None:
        parts[np.isin(items, split.test.of(user))] = "test"
    return pd.DataFrame({"title": split.data.catalogue.titles[items], "part": parts})


def taste_table(split: Split, items: np.ndarray) -> pd.DataFrame | None:
    """The share of these items, and of everyone's, that has each value of the items' first text attribute."""
    names = split.data.items.attributes.select_dtypes(exclude="number").columns
    if len(names) == 0 or len(items) == 0:
        return None
    own = tags(split.data.catalogue.table[names[0]].iloc[items]).value_counts() / len(items)
    if own.empty:
        return None
    return pd.DataFrame({"own": own, "everyone": _everyones_taste(split, names[0]).reindex(own.index, fill_value=0)})


def attribute_choices(users: Side) -> dict[str, list[str] | None]:
    """What a newcomer may say of themselves: each attribute's values, or None where it is a number."""
    choices: dict[str, list[str] | None] = {}
    for name, column in users.attributes.items():
        choices[name] = None if pd.api.types.is_numeric_dtype(column) else sorted(common_tags(column))
    return choices


@lru_cache(maxsize=3)
def _everyones_taste(split: Split, attribute: str) -> pd.Series:
    history = split.everything
    values = tags(split.data.items.table[attribute])
    counts = pd.Series(history.item_counts[values.index])
    return counts.groupby(values.to_numpy()).sum() / len(history)
