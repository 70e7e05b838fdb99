"""Item titles from the table of interactions itself, as an order log has them."""

import pandas as pd

from tcncf.data.readers import names, values
from tcncf.data.readers.table import Table

# A shop renames a few products, but a review's title or a customer's name changes from row to row.
MIN_AGREEMENT = 0.8
MIN_DISTINCT = 0.5


def guess(table: Table, columns: dict[str, str | None], items: pd.Series) -> str | None:
    """A column that is named like a title, and that stays the same for an item and differs between items."""
    # In a log, a bare "name" or "title" is as often the order's, the customer's or the review's.
    vague = [name for name in table.names if names.plain(name) in ("name", "title")]
    for name in [name for name in table.names if name not in vague] + vague:
        # `product` is a title beside `sku`, and `movie` beside `movie_id`.
        letters = names.plain(name)
        is_the_thing = letters in ("product", "item") or f"{letters}id" == names.plain(columns["item"] or "")
        if name in columns.values() or not (is_the_thing or names.named("title", [name])):
            continue
        counts = _counts(items, table.cells[name])
        by_item = counts.groupby("item", observed=True)["rows"]
        total, commonest = by_item.sum(), by_item.max()
        agrees = commonest[total > 1].sum() >= MIN_AGREEMENT * total[total > 1].sum()
        if len(counts) and agrees and counts["title"].nunique() >= MIN_DISTINCT * len(total):
            return name
    return None


def of_items(items: pd.Series, column: pd.Series) -> pd.Series:
    """Each item's commonest title, indexed by id."""
    first = _counts(items, column).drop_duplicates("item")
    return pd.Series(first["title"].array, pd.Index(first["item"].astype("str")))


def _counts(items: pd.Series, column: pd.Series) -> pd.DataFrame:
    """How many rows give each item each title, the commonest first."""
    pairs = pd.DataFrame({"item": items.array, "title": values.as_text(column).str.strip().replace("", None).array})
    counts = pairs.groupby(["item", "title"], observed=True).size().reset_index(name="rows")
    return counts.sort_values(["rows", "title"], ascending=[False, True])
