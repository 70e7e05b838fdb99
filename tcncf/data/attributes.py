"""Attribute columns as numbers a network can read."""

import numpy as np
import pandas as pd

LIST_SEPARATOR = "|"
MAX_CATEGORIES = 64


def tags(column: pd.Series) -> pd.Series:
    """One row for each value of a text column, indexed by position. A category is a list of one."""
    values = column.reset_index(drop=True).dropna().astype("str").str.split(LIST_SEPARATOR).explode()
    values = values.astype("str").str.strip()
    return values[values != ""]


def common_tags(column: pd.Series) -> pd.Index:
    """The values that get a feature. One held by a single row would only be a second id."""
    counts = tags(column).value_counts().sort_index()
    return counts[counts > 1].nlargest(MAX_CATEGORIES).index


def encode(table: pd.DataFrame, like: pd.DataFrame | None = None) -> np.ndarray:
    """(rows, features), with the categories and scales of `like`. A gap is all zeros."""
    like = table if like is None else like
    blocks = [np.zeros((len(table), 0), np.float32)]
    for name, known in like.items():
        if pd.api.types.is_numeric_dtype(known):
            known = known.astype(float)
            standard = (table[name].astype(float) - known.mean()) / (known.std() or 1)
            blocks.append(standard.fillna(0).clip(-3, 3).to_numpy()[:, None])
        else:
            values, categories = tags(table[name]), common_tags(known)
            position = categories.get_indexer(values)
            block = np.zeros((len(table), len(categories)), np.float32)
            block[values.index[position >= 0], position[position >= 0]] = 1
            blocks.append(block)
    return np.hstack(blocks, dtype=np.float32)
