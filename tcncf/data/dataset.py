"""A data set: real ids at the boundary, dense indices inside."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from tcncf.core.errors import UserError
from tcncf.data.attributes import encode


@dataclass(frozen=True)
class Size:
    """All that defaults and layer widths need to know about a data set."""

    users: int
    items: int
    interactions: int
    user_features: int = 0
    item_features: int = 0
    timestamps: bool = True


@dataclass(frozen=True, eq=False)
class Side:
    """The users or the items. Row n of `table` describes index n; its index holds the ids, as text."""

    kind: str
    table: pd.DataFrame

    def __len__(self) -> int:
        return len(self.table)

    @property
    def ids(self) -> pd.Index:
        return self.table.index

    @property
    def attributes(self) -> pd.DataFrame:
        return self.table.drop(columns="title", errors="ignore")

    @cached_property
    def titles(self) -> pd.Index:
        fallback = f"{self.kind.capitalize()} " + self.ids.to_series()
        return pd.Index(self.table.get("title", fallback).fillna(fallback))

    @cached_property
    def features(self) -> np.ndarray:
        return encode(self.attributes)

    def index_of(self, id_: object) -> int:
        if str(id_) not in self.ids:
            raise UserError(f"There is no {self.kind} with the id {str(id_)!r}; ids look like {self.ids[0]!r}.")
        return int(self.ids.get_loc(str(id_)))


@dataclass(frozen=True, eq=False)
class Dataset:
    """Distinct (user, item) pairs, sorted, so that the order of a file's rows leaves no trace."""

    name: str
    users: Side
    items: Side
    user: np.ndarray
    item: np.ndarray
    seconds: np.ndarray | None
    # A split that came with the data. Per user: the test item, then its negatives; -1 is padding.
    given_test: np.ndarray | None = None
    dropped: dict[str, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.user)

    @cached_property
    def key(self) -> str:
        """A fingerprint of the contents: runs are comparable only where it is equal."""
        digest = hashlib.sha256()
        for array in (self.user, self.item, self.seconds, self.given_test):
            digest.update(b"-" if array is None else array.tobytes())
        for side in (self.users, self.items):
            digest.update(side.table.to_csv(lineterminator="\n").encode())
        return digest.hexdigest()[:16]

    @property
    def size(self) -> Size:
        features = (side.features.shape[1] for side in (self.users, self.items))
        return Size(
            len(self.users), len(self.items), len(self), next(features), next(features), self.seconds is not None
        )


def build(
    name: str,
    interactions: pd.DataFrame,
    users: pd.DataFrame | None = None,
    items: pd.DataFrame | None = None,
    dropped: dict[str, int] | None = None,
) -> Dataset:
    """`interactions` has the columns user, item and optionally seconds; the other tables are indexed by id."""
    if interactions.empty:
        raise UserError(f"{name} holds no interactions.")
    dropped = dict(dropped or {})
    user, user_side = _index("user", interactions["user"], users, dropped)
    item, item_side = _index("item", interactions["item"], items, dropped)
    pair = user * len(item_side) + item
    order = np.argsort(pair)
    starts = np.flatnonzero(np.diff(pair[order], prepend=-1))
    seconds = None
    if "seconds" in interactions:
        seconds = np.minimum.reduceat(interactions["seconds"].to_numpy(np.float64)[order], starts)
    dropped["repeats of a user and item"] = len(pair) - len(starts)
    kept = order[starts]
    dropped = {reason: int(count) for reason, count in dropped.items() if count}
    return Dataset(
        name, user_side, item_side, user[kept].astype(np.int32), item[kept].astype(np.int32), seconds, None, dropped
    )


def _index(
    kind: str, column: pd.Series, table: pd.DataFrame | None, dropped: dict[str, int]
) -> tuple[np.ndarray, Side]:
    codes, found = pd.factorize(column)
    found = pd.Index(found).astype("str")
    # By length and then as text, which puts numbers in their natural order.
    ids = found.sort_values()
    ids = ids[np.argsort(ids.str.len(), kind="stable")].rename("id")
    if table is None:
        table = pd.DataFrame(index=ids)
    table = table.set_axis(table.index.astype("str"))
    dropped[f"{kind} rows that repeat an id"] = table.index.duplicated().sum()
    table = table[~table.index.duplicated()]
    dropped[f"{kind} rows without interactions"] = (ids.get_indexer(table.index) < 0).sum()
    if len(table) and dropped[f"{kind} rows without interactions"] == len(table):
        raise UserError(
            f"No id in the {kind} table (such as {table.index[0]!r}) appears in the interactions (such as {ids[0]!r}); "
            f"name its id column with --{kind}-id-column."
        )
    return ids.get_indexer(found).astype(np.int64)[codes], Side(kind, table.reindex(ids))
