"""From tables to a data set, with an account of how they were read."""

from collections import Counter

import numpy as np
import pandas as pd

from tcncf.core.errors import UserError
from tcncf.data.dataset import TITLE, Dataset, build
from tcncf.data.origin import Origin
from tcncf.data.readers import dates, names, roles, sides, titles, values
from tcncf.data.readers.choices import Choices
from tcncf.data.readers.options import NO_COLUMN, Reading, control
from tcncf.data.readers.roles import Roles
from tcncf.data.readers.table import Table, Tables

EXAMPLES = 3
EXAMPLE_ROWS = 1000
EXAMPLE_LETTERS = 40


def interpret(name: str, tables: Tables, reading: Reading) -> Dataset:
    log = tables.interactions
    columns = _roles_of(log, reading)
    origin = Origin(credit=tables.credit, sheet=log.sheet, notes=list(log.notes))
    for role, column in columns.items():
        _record(origin, role, log, column)

    rows = _by_role(log, columns)
    dropped = Counter(log.left_out)
    if tables.test is not None:
        test_columns = _roles_of(tables.test, _as_in(columns, tables.test, reading))
        rows = pd.concat([rows.assign(test=False), _by_role(tables.test, test_columns).assign(test=True)])
        rows = rows.reset_index(drop=True)
        dropped.update(tables.test.left_out)
        origin.notes += tables.test.notes
    origin.rows = len(rows) + dropped.total()

    choices = Choices(name, rows, columns, reading)
    dropped.update(choices.left_out)
    origin.notes += choices.notes
    kept = choices.rows.filter(["user", "item", "test"])
    seconds = _seconds(rows, columns, reading, choices.rows.index)
    if seconds is not None and seconds.notna().any():
        kept["seconds"] = seconds
    if reading.row_order:
        origin.notes.append("The order of the rows is taken as time.")

    used = {kind: pd.Index(kept[kind].unique()).astype("str") for kind in ("user", "item")}
    origin.notes += _gaps_as_ids(used)
    users = _side("user", tables, used["user"], reading, origin, dropped)
    items = _side("item", tables, used["item"], reading, origin, dropped)
    if origin.columns.get("title") is None:
        items = _with_titles_from_log(items, log, rows["item"].head(len(log.cells)), used["item"], reading, origin)
    if items is not None:
        is_too_rare = items.index.isin(choices.too_rare)
        dropped["item rows under the minimum counts"] = int(is_too_rare.sum())
        items = items[~is_too_rare]

    data = build(name, kept, users, items, dict(dropped), origin)
    if data.in_test is not None and not data.in_test.any():
        raise UserError("No pair of the test file is left: each is also in training, or was filtered out.")
    return data


def _roles_of(table: Table, reading: Reading) -> Roles:
    if len(table.names) < 2 or table.cells.empty:
        raise UserError(f"{table.name} holds no interactions.")
    return roles.find(table, reading)


def _as_in(columns: Roles, test: Table, reading: Reading) -> Reading:
    """The reading for a test file: the training file's columns, where it has them."""
    same: dict[str, str | None] = {}
    for role, column in columns.items():
        if column is None:
            same[f"{role}_column"] = NO_COLUMN
        else:
            same[f"{role}_column"] = column if column in test.names else None
    return reading.model_copy(update=same)


def _by_role(table: Table, columns: Roles) -> pd.DataFrame:
    cells = table.cells.reset_index(drop=True)
    rows = pd.DataFrame({role: cells[column] for role, column in columns.items() if column})
    return rows.assign(user=values.ids(cells[columns["user"]]), item=values.ids(cells[columns["item"]]))


def _seconds(rows: pd.DataFrame, columns: Roles, reading: Reading, kept: pd.Index) -> pd.Series | None:
    if reading.row_order:
        return pd.Series(kept, kept, dtype=np.float64)
    if not columns["time"]:
        return None
    # Rows that a filter left out still show whether the day or the month comes first.
    rows = rows[rows["user"].notna() & rows["item"].notna()]
    seconds = dates.seconds(rows["time"].rename(columns["time"]), reading.day_first)
    if columns["clock"]:
        seconds += dates.time_of_day(rows["clock"].rename(columns["clock"])).fillna(0)
    return seconds.loc[kept]


def _side(
    kind: str, tables: Tables, used: pd.Index, reading: Reading, origin: Origin, dropped: Counter[str]
) -> pd.DataFrame | None:
    """The user or item table, indexed by id. How it was read is added to `origin` and `dropped`."""
    table = tables.users if kind == "user" else tables.items
    if table is None:
        if getattr(reading, f"{kind}_id_column") is not None:
            origin.notes.append(f"There is no {kind} table, so {control(f'{kind}_id_column')} does nothing.")
        return None
    id_name = sides.id_column(table, kind, origin.columns[kind], reading)
    _record(origin, f"{kind}_id", table, id_name)
    title = None
    if kind == "item":
        title = _title_in(table, id_name, tables.interactions, reading.title_column)
        _record(origin, "title", table, title)
    described = sides.describe(table, kind, id_name, title, reading)
    mismatch = sides.missing_ids(kind, used, described.table.index)
    if len(described.table) and not used.isin(described.table.index).any():
        raise UserError(
            f"No id in the {kind} table's column {id_name!r} appears in the interactions: "
            f"{mismatch[0].removesuffix('.')}; mend the ids, or give {control(f'{kind}_id_column')} another column."
        )
    origin.unused[kind] = described.unused
    origin.notes += described.notes + mismatch
    if table.sheet:
        origin.notes.append(f"The {kind}s come from the sheet {table.sheet!r}.")
    dropped.update(described.left_out)
    return described.table


def _title_in(items: Table, id_name: str, log: Table, choice: str | None) -> str | None:
    if choice is None:
        return sides.guess_title(items, id_name)
    is_in_log, is_in_items = (choice.lower() in map(str.lower, table.names) for table in (log, items))
    if is_in_log and not is_in_items:
        return None
    return roles.column_named(items, choice, "title_column")


def _with_titles_from_log(
    items: pd.DataFrame | None, log: Table, item_of_row: pd.Series, used: pd.Index, reading: Reading, origin: Origin
) -> pd.DataFrame | None:
    if reading.title_column is None:
        column = titles.guess(log, origin.columns, item_of_row)
    else:
        column = roles.column_named(log, reading.title_column, "title_column")
    _record(origin, "title", log, column)
    if column is None:
        return items
    found = titles.of_items(item_of_row, log.cells[column])
    found = found[found.index.isin(used)].to_frame(TITLE)
    return found if items is None else found.join(items, how="outer")


def _gaps_as_ids(used: dict[str, pd.Index]) -> list[str]:
    notes = []
    for kind, ids in used.items():
        for id_ in ids[ids.str.lower().isin(names.GAPS)]:
            notes.append(f"{id_!r} is read as one {kind}'s id; empty those cells if it marks a gap.")
    return notes


def _record(origin: Origin, role: str, table: Table, column: str | None) -> None:
    origin.columns[role] = column
    if column is not None:
        cells = table.cells[column].head(EXAMPLE_ROWS)
        examples = values.texts(cells).dropna().unique()[:EXAMPLES]
        origin.examples[role] = [_shortened(example) for example in examples]


def _shortened(text: str) -> str:
    return text if len(text) <= EXAMPLE_LETTERS else text[: EXAMPLE_LETTERS - 1] + "…"
