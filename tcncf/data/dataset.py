"""A data set: real ids at the boundary, dense indices inside."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from tcncf.core.errors import UserError
from tcncf.data import report
from tcncf.data.attributes import MAX_CATEGORIES, encode, tags
from tcncf.data.origin import Origin

TITLE = "title"
# The column for descriptions and other text that no two rows share. Attributes are named in lower case.
FREE_TEXT = "Free text"
# Seconds since 1970, in 1973 and 2100. Times that lie outside are taken to give only an order.
EARLIEST_DATE, LATEST_DATE = 1e8, 4.1e9
MAX_NAME_LETTERS = 60


@dataclass(frozen=True)
class Size:
    """All that defaults and layer widths need to know about a data set."""

    users: int
    items: int
    interactions: int
    user_features: int = 0
    item_features: int = 0
    timestamps: bool = True


@dataclass(frozen=True, eq=False, repr=False)
class Side:
    """The users or the items. Row n of `table` describes index n; its index holds the ids, as text."""

    kind: str
    table: pd.DataFrame
    # The side whose categories and scales `features` has, where they are not this side's own.
    like: Side | None = None

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        return f"<{len(self):,} {self.kind}s>"

    @property
    def ids(self) -> pd.Index:
        return self.table.index

    @property
    def attributes(self) -> pd.DataFrame:
        return self.table.drop(columns=[TITLE, FREE_TEXT], errors="ignore")

    @cached_property
    def titles(self) -> pd.Index:
        fallback = f"{self.kind.capitalize()} " + self.ids.to_series()
        return pd.Index(self.table.get(TITLE, fallback).fillna(fallback))

    @property
    def titled(self) -> int:
        """How many rows have a title of their own."""
        return int(self.table[TITLE].count()) if TITLE in self.table else 0

    @cached_property
    def words(self) -> pd.Index:
        """One string for each row, which may be empty: its title, its free text, and attributes such as an author,
        which have too many values for `features` to hold."""
        known = (self if self.like is None else self.like).attributes.select_dtypes(exclude="number")
        crowded = [name for name, column in known.items() if tags(column).nunique() > MAX_CATEGORIES]
        words = pd.Series("", self.ids, dtype="str")
        for name in [TITLE, FREE_TEXT, *crowded]:
            if name in self.table:
                words = (words + " " + self.table[name].astype("str").fillna("")).str.strip()
        return pd.Index(words)

    @cached_property
    def features(self) -> np.ndarray:
        scaled_by = self if self.like is None else self.like
        return encode(self.attributes, like=scaled_by.attributes)

    @cached_property
    def as_text(self) -> str:
        """The whole table, for telling whether two sides are the same."""
        return self.table.to_csv(lineterminator="\n")

    def followed_by(self, others: Side) -> Side:
        """These rows and then the others', all with the categories and scales of these."""
        if len(others) == 0:
            return self
        return Side(self.kind, pd.concat([self.table, others.table]), like=self)

    def index_of(self, id_: object) -> int:
        if str(id_) not in self.ids:
            raise UserError(f"There is no {self.kind} with the id {str(id_)!r}; ids look like {self.ids[0]!r}.")
        return int(self.ids.get_loc(str(id_)))


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Distinct (user, item) pairs, sorted, so that the order of a file's rows leaves no trace."""

    name: str
    users: Side
    items: Side
    user: np.ndarray
    item: np.ndarray
    # When each pair first came about: NaN where that is not known, and None if it is known for no pair.
    seconds: np.ndarray | None
    # A split that came with the data. Per user: the test item, then its negatives; -1 is padding.
    given_test: np.ndarray | None = None
    dropped: dict[str, int] = field(default_factory=dict)
    # Whether each pair came from a test file of the user's own.
    in_test: np.ndarray | None = None
    # The rows of the item table that are in no interaction; see `new_items`.
    new_item_rows: pd.DataFrame | None = None
    origin: Origin = field(default_factory=Origin)

    def __len__(self) -> int:
        return len(self.user)

    def __repr__(self) -> str:
        return "\n".join(report.as_text(self, "python"))

    def _repr_html_(self) -> str:
        return report.as_html(self)

    @cached_property
    def key(self) -> str:
        """A fingerprint of the contents: runs are comparable only where it is equal."""
        digest = hashlib.sha256()
        for array in (self.user, self.item, self.seconds, self.given_test):
            digest.update(b"-" if array is None else array.tobytes())
        for side in (self.users, self.items):
            digest.update(side.as_text.encode())
        if self.in_test is not None:
            digest.update(self.in_test.tobytes())
        return digest.hexdigest()[:16]

    @cached_property
    def new_items(self) -> Side:
        """Items that nobody has chosen yet. They are outside `items` and `key`, with features on the same scales."""
        rows = self.items.table.head(0) if self.new_item_rows is None else self.new_item_rows
        return Side("item", rows, like=self.items)

    @cached_property
    def catalogue(self) -> Side:
        """`items`, followed by `new_items`."""
        return self.items.followed_by(self.new_items)

    @property
    def size(self) -> Size:
        return Size(
            users=len(self.users),
            items=len(self.items),
            interactions=len(self),
            user_features=self.users.features.shape[1],
            item_features=self.items.features.shape[1],
            timestamps=self.seconds is not None,
        )

    @cached_property
    def period(self) -> tuple[pd.Timestamp, pd.Timestamp] | None:
        """The first and last moment, in UTC. None without times, or where they give only an order."""
        if self.seconds is None:
            return None
        first, last = np.nanmin(self.seconds), np.nanmax(self.seconds)
        if not EARLIEST_DATE <= max(abs(first), abs(last)) <= LATEST_DATE:
            return None
        return pd.Timestamp(first, unit="s", tz="UTC"), pd.Timestamp(last, unit="s", tz="UTC")

    @property
    def sparsity(self) -> float:
        return 1 - len(self) / (len(self.users) * len(self.items))

    @property
    def interactions(self) -> pd.DataFrame:
        """A row for each pair, with real ids. `users.table` and `items.table` describe those ids."""
        table = pd.DataFrame({"user": self.users.ids[self.user], "item": self.items.ids[self.item]})
        if self.period is not None:
            table["time"] = pd.to_datetime(self.seconds, unit="s", utc=True)
        elif self.seconds is not None:
            table["time"] = self.seconds
        if self.in_test is not None:
            table["test"] = self.in_test
        return table


def build(
    name: str,
    interactions: pd.DataFrame,
    users: pd.DataFrame | None = None,
    items: pd.DataFrame | None = None,
    dropped: dict[str, int] | None = None,
    origin: Origin | None = None,
) -> Dataset:
    """`interactions` has the columns user, item, and optionally seconds and test; the others are indexed by id."""
    if interactions.empty:
        raise UserError(f"{name} holds no interactions.")
    dropped = dict(dropped or {})
    user, user_ids = _numbered(interactions["user"])
    item, item_ids = _numbered(interactions["item"])
    user_side, other_users = _described("user", user_ids, users, dropped)
    item_side, other_items = _described("item", item_ids, items, dropped)
    dropped["user rows without interactions"] = len(other_users)

    # Sorting brings the rows of each pair together, and `starts` says where each pair's rows begin.
    pair = user * len(item_ids) + item
    order = np.argsort(pair)
    starts = np.flatnonzero(np.diff(pair[order], prepend=-1))
    repeats = len(pair) - len(starts)

    in_test = None
    is_late_copy = np.zeros(len(pair), bool)
    if "test" in interactions:
        is_test_row = interactions["test"].to_numpy(bool)
        in_test = np.logical_and.reduceat(is_test_row[order], starts)
        is_late_copy = is_test_row & np.isin(pair, pair[~is_test_row])
        dropped["test rows that are also in training"] = int(is_late_copy.sum())
    dropped["repeats of a user and item"] = repeats - int(is_late_copy.sum())

    seconds = None
    if "seconds" in interactions:
        times = np.where(is_late_copy, np.inf, interactions["seconds"].to_numpy(np.float64))
        first_times = np.minimum.reduceat(times[order], starts)  # NaN if any row has no time: it may have been first
        seconds = None if np.isnan(first_times).all() else first_times

    kept = order[starts]
    return Dataset(
        name,
        user_side,
        item_side,
        user[kept].astype(np.int32),
        item[kept].astype(np.int32),
        seconds,
        dropped={reason: int(count) for reason, count in dropped.items() if count},
        in_test=in_test,
        new_item_rows=other_items if len(other_items) else None,
        origin=origin or Origin(),
    )


def _numbered(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Each row's index, and the ids in the order of their indices."""
    codes, found = pd.factorize(column)
    found = pd.Index(found).astype("str")
    ids = _in_natural_order(found)
    return ids.get_indexer(found).astype(np.int64)[codes], ids


def _in_natural_order(ids: pd.Index) -> pd.Index:
    """By length and then as text, which puts 9 before 10."""
    ids = ids.sort_values()
    return ids[np.argsort(ids.str.len(), kind="stable")].rename("id")


def _described(
    kind: str, ids: pd.Index, table: pd.DataFrame | None, dropped: dict[str, int]
) -> tuple[Side, pd.DataFrame]:
    """The side that has these ids, and the table's other rows."""
    if table is None:
        table = pd.DataFrame(index=ids)
    table = table.set_axis(table.index.astype("str"))
    is_repeat = table.index.duplicated()
    dropped[f"{kind} rows that repeat an id"] = int(is_repeat.sum())
    table = table[~is_repeat]
    other_ids = table.index[ids.get_indexer(table.index) < 0]
    return Side(kind, table.reindex(ids)), table.reindex(_in_natural_order(other_ids))
