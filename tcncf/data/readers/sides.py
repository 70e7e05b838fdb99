"""The user and item tables: their ids, titles and attributes."""

import re
from typing import NamedTuple

import pandas as pd

from tcncf.core.errors import UserError
from tcncf.data.attributes import LIST_SEPARATOR, common_tags, tags
from tcncf.data.dataset import FREE_TEXT, TITLE
from tcncf.data.readers import names, values
from tcncf.data.readers.formats import recbole
from tcncf.data.readers.options import Reading
from tcncf.data.readers.roles import column_named
from tcncf.data.readers.table import Table

MAX_COLUMNS = 100
# A column is one of numbers if this share of its cells are, and the rest hold few different words.
MOSTLY, FEW_WORDS = 0.75, 3
_CODES = r"zip|postal|postcode|(\b|_)(id|code)\b|(?-i:Id)$"


class Described(NamedTuple):
    table: pd.DataFrame  # indexed by id
    unused: list[str]
    left_out: dict[str, int]
    notes: list[str]


def id_column(table: Table, kind: str, linked: str | None, reading: Reading) -> str:
    """`linked` is the column of the interactions that the ids go with."""
    about = f"{kind}_id_column"
    if (choice := getattr(reading, about)) is not None:
        return column_named(table, choice, about) or table.names[0]
    if not table.has_header:
        return table.names[0]
    same = [name for name in table.names if linked and names.plain(name) == names.plain(linked)]
    return next(iter(same + names.named("id", table.names) + names.named(kind, table.names) + table.names))


def guess_title(table: Table, id_name: str) -> str | None:
    others = [name for name in table.names if name != id_name]
    if not table.has_header:
        return next((name for name in others[:1] if not values.are_numbers(table.cells[name])), None)
    not_ids = [name for name in others if not names.is_id(name)]
    return names.first_named("title", others) or names.first_named("item", not_ids)


def describe(table: Table, kind: str, id_name: str, title: str | None, reading: Reading) -> Described:
    if len(table.names) > MAX_COLUMNS:
        raise UserError(f"The {kind} table has {len(table.names)} columns, and the limit is {MAX_COLUMNS}.")
    cells = table.cells.reset_index(drop=True)
    ids = values.ids(cells[id_name])
    left_out = table.left_out | {"rows without an id": int(ids.isna().sum())}
    cells = cells[ids.notna()]

    columns = {TITLE: values.as_text(cells[title]).replace("", None)} if title else {}
    free_text, unused, notes = [], [], list(table.notes)
    for name in cells.columns.difference([id_name, title or ""], sort=False):
        attribute = _attribute(cells[name], reading.decimal_comma, notes)
        if attribute is not None:
            label = recbole.without_type(name).strip().lower()
            columns["title (attribute)" if label in (TITLE, "id") else label] = attribute
        elif kind == "item" and _is_free_text(cells[name]):
            free_text.append(name)
        else:
            unused.append(name)
    if free_text:
        first, *others = (values.texts(cells[name]).fillna("") for name in free_text)
        columns[FREE_TEXT] = first.str.cat(others, sep=" ").str.strip() if others else first
        notes.append(f"Kept as words for the content channel: {', '.join(free_text)}.")

    described = pd.DataFrame(columns, cells.index).set_axis(pd.Index(ids.dropna().astype("str")))
    return Described(described, unused, {f"{kind} {reason}": count for reason, count in left_out.items()}, notes)


def missing_ids(kind: str, used: pd.Index, described: pd.Index) -> list[str]:
    """A note, if some of the ids in use are not in the table."""
    missing = used.difference(described)
    if missing.empty:
        return []
    note = f"{len(missing):,} of {len(used):,} {kind}s are not in the {kind} table, such as {missing[0]!r}"
    for cause, alike in (("leading zeros differ", _without_zeros), ("upper and lower case differ", _in_lower_case)):
        matches = missing[alike(missing).isin(alike(described))]
        if len(matches):
            other = described[alike(described) == alike(matches)[0]][0]
            return [f"{note}; {cause}, as in {matches[0]!r} and {other!r}."]
    return [f"{note}."]


def _without_zeros(ids: pd.Index) -> pd.Index:
    return ids.str.lstrip("0")


def _in_lower_case(ids: pd.Index) -> pd.Index:
    return ids.str.lower()


def _attribute(column: pd.Series, decimal_comma: bool | None, notes: list[str]) -> pd.Series | None:
    """Numbers, or text with lists joined one way; None for a column that says nothing two rows share."""
    name = str(column.name)
    if not re.search(_CODES, name, re.IGNORECASE) and not recbole.is_category(name):
        numbers = values.numbers(column, decimal_comma)
        words = values.unread(column, numbers)
        if numbers.count() >= MOSTLY * (numbers.count() + len(words)) and words.nunique() <= FEW_WORDS:
            if len(words):
                notes.append(f"In the column {name!r}, what is not a number, such as {words.iloc[0]!r}, is a gap.")
            return numbers if numbers.nunique() > 1 else None
    text = _with_lists_joined(_in_one_spelling(values.texts(column)), name)
    return text if len(common_tags(text)) else None


def _in_one_spelling(text: pd.Series) -> pd.Series:
    """`food` becomes `Food` where that is commoner."""
    counts = text.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    spellings = counts.index.to_series()
    commonest = spellings.groupby(spellings.str.normalize("NFKC").str.lower()).transform("first")
    return text.map(commonest).astype("str")


def _with_lists_joined(text: pd.Series, name: str) -> pd.Series:
    marks = r"\s*[|\s]\s*" if recbole.is_list(name) else r"\s*[|;,]\s*"
    brackets_and_quotes = r"^\[|\]$|(^|[\[,]\s*)['\"]|['\"](\s*[,\]]|$)"
    joined = text.str.replace(brackets_and_quotes, ",", regex=True).str.replace(marks, LIST_SEPARATOR, regex=True)
    joined = joined.str.replace(r"\|+", LIST_SEPARATOR, regex=True).str.strip(LIST_SEPARATOR)
    # The parts of lists recur. Cutting up prose at its commas only makes more different pieces.
    is_lists = recbole.is_list(name) or tags(joined).nunique() <= 2 * text.nunique()
    return joined.mask(joined == "") if is_lists else text


def _is_free_text(column: pd.Series) -> bool:
    """Words, and not links, codes or dates."""
    text = values.texts(column).dropna()
    has_word = text.map(lambda cell: re.search(r"(^|\s)[^\W\d_]{3,}[.,;:!?|]?(\s|$)", cell) is not None)
    return len(text) > 0 and has_word.mean() > 0.5
