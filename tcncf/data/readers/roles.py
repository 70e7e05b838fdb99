"""Which column of the interactions is what. Only what is certain is guessed; the rest is a question."""

import re

import pandas as pd

from tcncf.data.readers import dates, names, values
from tcncf.data.readers.options import NO_COLUMN, Question, Reading, control, listed
from tcncf.data.readers.table import Table

ROLES = ("user", "item", "time", "clock", "rating", "event", "quantity")
SAMPLE_ROWS = 500
# Fewer rows than this may all start with another user by chance.
ENOUGH_ROWS = 4
# Without a header, this many columns of numbers are more than a user, an item, a rating and a time.
MANY_COLUMNS = 5
# Timestamps from 1995 to 2035.
RECENT = (8e8, 2.05e9)
_TIME_WORDS = r"time|date|seconds|epoch|when|^ts$|created|(ed)(at|on)$"
_OTHER_DATES = r"birth|^dob$|born|release|publish|signup|joined|regist|expir"

Roles = dict[str, str | None]


def find(table: Table, reading: Reading) -> Roles:
    roles = chosen(table, reading)
    sample = _sample(table)
    for role in ROLES:
        if role not in roles:
            roles[role] = _guess(role, table, sample, roles, reading)
    if roles["user"] == roles["item"]:
        raise Question("The user and the item must be different columns.", "item_column")
    return {role: roles[role] for role in ROLES}


def suggested(table: Table, reading: Reading) -> Roles:
    """As `find`, for a form: a role that is in doubt is missing from the result."""
    roles, sample = chosen(table, reading), _sample(table)
    for role in ROLES:
        if role not in roles:
            try:
                roles[role] = _guess(role, table, sample, roles, reading)
            except Question:
                continue
    return roles


def chosen(table: Table, reading: Reading) -> Roles:
    roles: Roles = {}
    for role in ROLES:
        choice = getattr(reading, f"{role}_column")
        if choice is not None:
            roles[role] = column_named(table, choice, f"{role}_column")
    for role in ("user", "item"):
        if role in roles and roles[role] is None:
            raise _which(role, table.names, table)
    if reading.row_order:
        if roles.get("time"):
            raise Question(f"Give {control('time_column')} or {control('row_order', True)}, not both.", "row_order")
        roles["time"] = None
    return roles


def column_named(table: Table, choice: str, about: str) -> str | None:
    """The column that a user means by a name in any case, or a number from 1; None for "none"."""
    if choice in table.names:
        return choice
    for number, name in enumerate(table.names, 1):
        if choice.strip().lower() in (name.lower(), str(number)):
            return name
    if choice.lower() == NO_COLUMN:
        return None
    raise Question(f"There is no column {choice!r} in {table.name}; the columns are: {listed(table.names)}.", about)


def _sample(table: Table) -> pd.DataFrame:
    """Rows from all over the table, without the columns that are empty."""
    sample = table.cells.iloc[:: len(table.cells) // SAMPLE_ROWS + 1]
    return sample[[name for name, column in sample.items() if (values.as_text(column).fillna("") != "").any()]]


def _guess(role: str, table: Table, sample: pd.DataFrame, roles: Roles, reading: Reading) -> str | None:
    free = sample.drop(columns=[name for name in roles.values() if name], errors="ignore")
    if role == "time":
        return _time(table, free)
    if role == "clock":
        is_bare_date = reading.time_column is None and roles.get("time") and _is_bare_date(table, roles["time"])
        return _clock(table, free) if is_bare_date else None
    if role in ("user", "item"):
        return _by_name(role, table, free, roles) if table.has_header else _by_place(role, table, free, reading)
    if role == "rating" and not table.has_header:
        return next((name for name in free if values.are_numbers(free[name])), None)
    return names.first_named(role, free)


def _by_name(role: str, table: Table, free: pd.DataFrame, roles: Roles) -> str:
    found = names.named(role, table.names)
    found = [name for name in found if name not in roles.values()]
    if role == "item" and not found and roles.get("user"):
        # Beside the user, the one other id can only be the item's; and so can the one other column.
        others = [name for name in free if not any(names.named(other, [name]) for other in ("user", "order", "time"))]
        found = others if len(table.names) == 2 else [name for name in others if names.is_id(name)]
    if len(found) == 1:
        return found[0]
    if found:
        raise _which(role, found, table)

    choices = f"{control(f'{role}_column')} one of: {listed(table.names)}"
    order = names.first_named("order", table.names)
    if order and names.named("item" if role == "user" else "user", table.names):
        raise Question(
            f"{table.name} seems to name no {role}s; join it on {order!r} to the table that does, or give {choices}.",
            f"{role}_column",
        )
    # A matrix has its users in the first column, which may have no name.
    has_users_first = role == "item" or table.names[0] == "column 1"
    later = [name for name in free if name != table.names[0]]
    if has_users_first and len(later) >= 2 and all(_could_be_marks(free[name]) for name in later):
        raise Question(
            f"{table.name} may have a column for each item; if so give {control('shape', 'matrix')}, and if it has "
            f"one row per interaction give {choices}.",
            "shape",
        )
    thing = names.first_named("item", free) or names.first_named("title", free)
    if role == "user" and thing and values.texts(free[thing]).is_unique:
        raise Question(
            f"{table.name} looks like one person's list, and a model needs the choices of many; if a column does "
            f"name the user, give {choices}.",
            "user_column",
        )
    raise _which(role, table.names, table)


def _by_place(role: str, table: Table, free: pd.DataFrame, reading: Reading) -> str:
    """Without a header, the first two columns that are not dates are the user and the item."""
    undated = [name for name in free if not dates.are_written_dates(free[name])]
    if not undated:
        raise _which(role, table.names, table)
    first, *later = undated
    has_time = len(undated) < free.shape[1] or any(dates.are_timestamps(free[name]) for name in later)
    is_said = reading.shape is not None or reading.user_column is not None or reading.item_column is not None
    if role == "user" and len(later) >= 2 and not has_time and not is_said:
        is_row_per_user = (
            len(table.cells) + sum(table.left_out.values()) >= ENOUGH_ROWS and table.cells[first].is_unique
        )
        is_wide = len(undated) >= MANY_COLUMNS and all(_could_be_marks(free[name]) for name in later)
        if is_row_per_user or is_wide:
            raise Question(
                f"{table.name} may not have one row per interaction; give {control('shape', 'rows')} if it has, "
                f"{control('shape', 'lists')} if a row lists a user's items, or {control('shape', 'matrix')} if "
                "there is a column for each item.",
                "shape",
            )
    if role == "item" and later:
        numbers = values.numbers(free[first], decimal_comma=False)
        may_be_time = not has_time and numbers.between(*RECENT).all()
        is_measure = numbers.notna().all() and (numbers % 1 != 0).any()
        if may_be_time or is_measure:
            raise _which(role, undated, table)
    return first


def _time(table: Table, free: pd.DataFrame) -> str | None:
    """The one column that holds dates; failing that, one that is named as a time, whose numbers give an order."""
    found = []
    for name in free:
        letters = names.plain(name)
        may_be_stamps = not table.has_header or re.search(_TIME_WORDS, letters)
        is_dated = dates.are_written_dates(free[name]) or (may_be_stamps and dates.are_timestamps(free[name]))
        if is_dated and not re.search(_OTHER_DATES, letters):
            found.append(name)
    if not found and "month" not in map(names.plain, free):  # beside a month, a day is only part of a date
        found = names.named("time", free)
    if len(found) > 1:
        raise Question(
            f"Which column of {table.name} says when? Give {control('time_column')} one of: {listed(found)}, or "
            f"{NO_COLUMN}.",
            "time_column",
        )
    return found[0] if found else None


def _is_bare_date(table: Table, name: str | None) -> bool:
    sample = table.cells[name].head(SAMPLE_ROWS)
    return dates.are_written_dates(sample) and not dates.have_time_of_day(sample)


def _clock(table: Table, free: pd.DataFrame) -> str | None:
    for name in names.named("clock", free) if table.has_header else free:
        if values.texts(free[name]).dropna().str.match(r"([01]?\d|2[0-3]):\d\d").all():
            return name
    return None


def _could_be_marks(column: pd.Series) -> bool:
    """Whether a column could be a matrix's: numbers, or one mark such as x."""
    return values.are_numbers(column) or values.texts(column).nunique() == 1


def _which(role: str, choices: list[str], table: Table) -> Question:
    question = f"Which column names the {role}? Give {control(f'{role}_column')} one of: {listed(choices)}"
    if table.has_header and not names.is_heading(table.names):
        question += f"; or {control('header', False)} if these are not names of columns"
    return Question(question + ".", f"{role}_column")
