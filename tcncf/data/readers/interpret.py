"""From tables to a data set: which column is what, which rows count, and what the attributes are."""

import re
from contextlib import suppress
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd

from tcncf.core.checked import Checked, setting
from tcncf.core.errors import UserError
from tcncf.data.attributes import LIST_SEPARATOR, common_tags, tags
from tcncf.data.dataset import Dataset, build
from tcncf.data.readers import columns, values
from tcncf.data.readers.bundle import check_size

NO_COLUMN = "none"
ROLES = ("user", "item", "time", "rating", "event")
MAX_ATTRIBUTES = 100


class Tables(NamedTuple):
    interactions: pd.DataFrame
    users: pd.DataFrame | None = None
    items: pd.DataFrame | None = None


class Reading(Checked):
    """How to read a user's tables. A column left out is guessed from its name; "none" says there is none."""

    user_column: Annotated[str | None, setting("User", "The column that says who.")] = None
    item_column: Annotated[str | None, setting("Item", "The column that says what they chose.")] = None
    time_column: Annotated[str | None, setting("Time", "The column that says when; without one, order is random.")] = (
        None
    )
    rating_column: Annotated[str | None, setting("Rating", "The column of ratings, or of 0/1 labels.")] = None
    event_column: Annotated[str | None, setting("Event type", "The column that says view, purchase and so on.")] = None
    user_id_column: Annotated[str | None, setting("User table's id", "The id column of the user table.")] = None
    item_id_column: Annotated[str | None, setting("Item table's id", "The id column of the item table.")] = None
    title_column: Annotated[str | None, setting("Title", "The item table's column to show as a name.")] = None
    min_rating: Annotated[float | None, setting("Minimum rating", "Leave out rows rated lower than this.")] = None
    events: Annotated[str | None, setting("Events to keep", "The event types that count, joined by commas.")] = None
    min_per_user: Annotated[int, setting("Minimum per user", "Leave out users with fewer interactions.", ge=1)] = 1
    min_per_item: Annotated[int, setting("Minimum per item", "Leave out items with fewer interactions.", ge=1)] = 1
    day_first: Annotated[bool | None, setting("Date order", "Whether 01/02/2024 is in February.")] = None
    header: Annotated[bool | None, setting("Header", "Whether the interactions file names its columns.")] = None
    encoding: Annotated[
        str | None, setting("Encoding", "For text that is not Unicode or Western European, such as cp1251.")
    ] = None

    @property
    def filters(self) -> str:
        """For a data set's name, so that a filtered set is not taken for the whole."""
        parts = [f"min{self.min_rating:g}"] if self.min_rating is not None else []
        parts += [self.events.replace(",", "+")] if self.events else []
        parts += [f"core{self.min_per_user}x{self.min_per_item}"] if self.min_per_user * self.min_per_item > 1 else []
        return "".join(f"-{part}" for part in parts)


def guess_roles(table: pd.DataFrame) -> dict[str, str | None]:
    roles = {role: columns.guess(role, table.columns) for role in ROLES}
    unnamed = str(table.columns[0]) in ("column 1", "0") and not any(roles.values())
    if unnamed:
        roles["user"], roles["item"] = map(str, table.columns[:2])
    for name in table.columns:
        if name not in roles.values() and (unnamed or not roles["time"]):
            if not roles["time"] and _looks_like_time(table[name].head(200), numbers_too=unnamed):
                roles["time"] = name
            elif unnamed and not roles["rating"] and _as_numbers(table[name].head(200)) is not None:
                roles["rating"] = name
    return roles


def guess_id(table: pd.DataFrame, kind: str, linked: str | None) -> str:
    """The id column of a user or item table, given the column of the interactions that it goes with."""
    same = [name for name in table.columns if str(name).lower() == str(linked).lower() and "column" not in name]
    plain = [name for name in table.columns if columns.plain(name) == "id"]
    return next(iter(same + plain), None) or columns.guess(kind, table.columns) or table.columns[0]


def guess_title(table: pd.DataFrame, id_column: str) -> str | None:
    others = [name for name in table.columns if name != id_column]
    unnamed = "column 2" if others[:1] == ["column 2"] else None
    return columns.guess("title", others) or columns.guess("item", others) or unnamed


def interpret(name: str, tables: Tables, reading: Reading) -> Dataset:
    if any(table is not None and table.columns.astype("str").has_duplicates for table in tables):
        raise UserError(f"Two columns of {name} have the same name.")
    table = tables.interactions.rename(columns=str).reset_index(drop=True)
    if table.shape[1] < 2 or table.empty:
        raise UserError(f"{name} holds no interactions.")
    check_size(name, 0, len(table))
    guessed = guess_roles(table)
    role = {key: _column(table, getattr(reading, f"{key}_column"), guessed[key]) for key in ROLES}
    for kind in ("user", "item"):
        if not role[kind]:
            raise UserError(f"Which column names the {kind}? Give --{kind}-column one of: {_listed(table)}.")
    if role["user"] == role["item"]:
        raise UserError("The user and the item must be different columns.")

    rows = pd.DataFrame({kind: values.ids(table[role[kind]]) for kind in ("user", "item")})
    dropped: dict[str, int] = {}

    def drop(reason: str, unwanted: pd.Series | np.ndarray) -> None:
        nonlocal rows
        if unwanted.any():
            dropped[reason], rows = dropped.get(reason, 0) + int(unwanted.sum()), rows[~unwanted]
            if rows.empty:
                raise UserError(f"Nothing is left of {name} without the {reason}.")

    def column(key: str) -> pd.Series:
        if not role[key]:
            raise UserError(f"That filter needs a column of {key}s; give --{key}-column one of: {_listed(table)}.")
        return table[role[key]].loc[rows.index]

    drop("rows without a user or an item", rows.isna().any(axis=1))
    if reading.events:
        wanted = [event.strip().lower() for event in reading.events.split(",")]
        drop("rows of other event types", ~values.texts(column("event")).str.lower().isin(wanted))
    if role["rating"] or reading.min_rating is not None:
        ratings = values.numbers(column("rating"))
        if ratings.dropna().isin([0, 1]).all():
            drop("rows labelled 0", ratings == 0)
        if reading.min_rating is not None:
            drop("rows under the minimum rating", ~(ratings.loc[rows.index] >= reading.min_rating))
    if role["time"] and (seconds := values.seconds(column("time"), reading.day_first)).notna().any():
        rows["seconds"] = seconds
        drop("rows without a time", seconds.isna())
    if reading.min_per_user * reading.min_per_item > 1:
        drop("rows of users or items under the minimum counts", ~_core(rows, reading))

    users = _side(tables.users, "user", role["user"], reading.user_id_column, NO_COLUMN)
    items = _side(tables.items, "item", role["item"], reading.item_id_column, reading.title_column)
    return build(name + reading.filters, rows, users, items, dropped)


def _column(table: pd.DataFrame, chosen: str | None, guessed: str | None) -> str | None:
    if chosen is None or chosen in table.columns:
        return guessed if chosen is None else chosen
    for number, name in enumerate(table.columns, 1):
        if chosen.strip().lower() in (name.lower(), str(number)):
            return name
    if chosen.lower() == NO_COLUMN:
        return None
    raise UserError(f"There is no column {chosen!r}; the columns are: {_listed(table)}.")


def _listed(table: pd.DataFrame) -> str:
    return ", ".join(repr(name[:40]) for name in table.columns[:30])


def _core(rows: pd.DataFrame, reading: Reading) -> np.ndarray:
    """Dropping an item can take a user under the minimum, so go on until nothing changes."""
    user, item = (pd.factorize(rows[kind])[0] for kind in ("user", "item"))
    pairs, pair_of_row = np.unique(user * (item.max() + 1) + item, return_inverse=True)
    user, item = np.divmod(pairs, item.max() + 1)
    kept = np.ones(len(pairs), bool)
    while True:
        enough = (np.bincount(user, kept) >= reading.min_per_user)[user]
        enough &= (np.bincount(item, kept) >= reading.min_per_item)[item]
        if enough[kept].all():
            return kept[pair_of_row]
        kept &= enough


def _side(
    table: pd.DataFrame | None, kind: str, linked: str | None, id_choice: str | None, title_choice: str | None
) -> pd.DataFrame | None:
    if table is None:
        return None
    table = table.reset_index(drop=table.index.name is None).rename(columns=str)
    id_column = _column(table, id_choice, guess_id(table, kind, linked)) or table.columns[0]
    title = _column(table, title_choice, guess_title(table, id_column))
    ids = values.ids(table[id_column])
    table = table[ids.notna()]
    if table.shape[1] > MAX_ATTRIBUTES:
        raise UserError(f"The {kind} table has {table.shape[1]} columns, and the limit is {MAX_ATTRIBUTES}.")
    described = {"title": table[title].astype("str").replace("", None)} if title else {}
    for name in table.columns.difference([id_column, title or ""], sort=False):
        label = re.sub(r":(token|float)(_seq)?$", "", name).strip().lower()
        if (attribute := _attribute(table[name])) is not None:
            described["title (attribute)" if label in ("title", "id") else label] = attribute
    return pd.DataFrame(described, table.index).set_axis(ids.dropna().astype("str"))


def _attribute(column: pd.Series) -> pd.Series | None:
    """Numbers, or text with lists joined one way; None for a column that says nothing two rows share."""
    is_code = re.search(r"zip|postal|postcode|(\b|_)(id|code)\b|(?-i:Id)$", str(column.name), re.IGNORECASE)
    if not is_code and (numbers := _as_numbers(column)) is not None:
        return numbers if numbers.nunique() > 1 else None
    text = values.texts(column)
    spellings = text.value_counts().sort_index().sort_values(ascending=False, kind="stable").index.to_series()
    text = text.map(spellings.groupby(spellings.str.normalize("NFKC").str.lower()).transform("first")).astype("str")
    marks = r"\s*[|\s]\s*" if str(column.name).endswith("_seq") else r"\s*[|;,]\s*"
    listed = text.str.replace(r"^\[|\]$|(^|[\[,]\s*)['\"]|['\"](\s*[,\]]|$)", ",", regex=True)
    listed = listed.str.replace(marks, LIST_SEPARATOR, regex=True).str.replace(r"\|+", "|", regex=True).str.strip("|")
    text = listed.mask(listed == "") if tags(listed).nunique() <= 2 * text.nunique() else text
    return text if len(common_tags(text)) else None


def _as_numbers(column: pd.Series) -> pd.Series | None:
    with suppress(UserError):
        return values.numbers(column)
    return None


def _looks_like_time(column: pd.Series, numbers_too: bool) -> bool:
    if (numbers := _as_numbers(column)) is not None:
        return (numbers_too or bool(re.search("time|date", str(column.name).lower()))) and numbers.min() > 1e7
    with suppress(UserError):
        is_dated = values.texts(column).dropna().str.contains(r"\d[./-]\d+[./-]\d|\w{3}\W+(?:\d+\W+)?\d{4}\b").all()
        return is_dated and bool(values.seconds(column, day_first=None).between(-2e9, 5e9).any())
    return bool(values.texts(column).dropna().str.match(r"\d\d?[./-]\d\d?[./-]\d\d").all())
