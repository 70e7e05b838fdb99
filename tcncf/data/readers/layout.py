"""From rows of cells to a table: where it starts, whether it has a header, and which rows do not belong."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from tcncf.core.errors import UserError
from tcncf.data.readers import names
from tcncf.data.readers.bundle import check_width
from tcncf.data.readers.options import Question, control
from tcncf.data.readers.table import Rows, Table

SAMPLE_ROWS = 300
MAX_TITLE_ROWS = 30
# Rows that are known by their first cell.
NOT_DATA = {"rows of totals": r"(?i)(grand |sub-? ?)?totals?:?|(summe|gesamt):?", "comment lines": r"#( .*)?"}


def table_of(rows: Rows, header: bool | None = None) -> Table:
    """`header=None` looks at the first rows."""
    head = rows.head(SAMPLE_ROWS)
    if not head:
        raise UserError(f"{rows.name} is empty.")
    if max(map(_filled, head)) < 2:
        raise UserError(f"{rows.name} is not a table with at least two columns; save it as CSV, xlsx or Parquet.")
    start, has_header = find_start(head, header)
    heading = head[start] if has_header else []
    width = len(heading) or _usual([len(row) for row in head[start:]])
    check_width(rows.name, width)

    table = Table(rows.name, pd.DataFrame(), has_header, notes=list(rows.notes))
    if start > 0:
        table.notes.append(
            f"In {rows.name}, the table starts on line {rows.lines[start]:,}; what is above is not read."
        )
    first_row = start + 1 if has_header else start
    body = rows.where(np.arange(len(rows)) >= first_row)
    body = _without_other_rows(body, heading, table)
    body = _without_long_rows(body, width, table)
    table.cells = pd.DataFrame({name: body.column(n) for n, name in enumerate(_column_names(heading, width))})

    if _is_numbered_by_pandas(heading):
        table.has_header = False
        table.cells = table.cells.set_axis(_column_names([], width), axis=1).assign(**{"column 1": ""})
    return table


def find_start(head: list[list[str]], header: bool | None) -> tuple[int, bool]:
    """The table's first row, below any title, and whether that row names the columns."""
    usual = _usual([_filled(row) for row in head])
    first_full = next(n for n, row in enumerate(head) if _filled(row) >= usual)
    if header is not False:
        for n, row in enumerate(head[:MAX_TITLE_ROWS]):
            is_named = len(row) >= usual - 1 and names.is_heading(row) and not _recurs(row, head)
            if is_named or _is_numbered_by_pandas(row):
                return n, True
    first_of_two = next((n for n, row in enumerate(head) if _filled(row) >= 2 and not row[0].startswith("# ")), 0)
    # A header may leave its first cell empty, above a column of row names.
    is_cornered = head[first_of_two][0] == "" and _filled(head[first_of_two]) == usual - 1
    candidate = first_of_two if is_cornered else first_full
    if header is None:
        header = _is_unlike(head[candidate], head[candidate + 1 :])
    return (candidate, True) if header else (first_of_two, False)


def _recurs(row: list[str], head: list[list[str]]) -> bool:
    """Whether this is data that holds words such as "book" and "click": other rows then share them."""
    if names.named("user", row) and names.named("item", row):
        return False
    others = [other for other in head if other != row]
    return any(cell and cell == same for other in others for cell, same in zip(row, other, strict=False))


def _is_unlike(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row is a header: it has a word above a column of numbers, or no cell has its like below it."""
    has_like = False
    for position, cell in enumerate(row):
        column = {other[position] for other in below if len(other) > position} - {""}
        if not cell or not column:
            continue
        is_word = len(cell) > 3 and not re.search(r"\d", cell) and cell.lower() not in names.GAPS
        if is_word and all(_pattern(other) == "0" for other in column):
            return True
        if _pattern(cell) in map(_pattern, column):
            has_like = True
    return bool(below) and not has_like


def _pattern(cell: str) -> str:
    """`u17` and `u204` have the same pattern, and so have two hashes of one length."""
    if re.fullmatch(r"[\w-]{8,}", cell) and re.search(r"\d[a-zA-Z]|[a-zA-Z]\d+[a-zA-Z]", cell):
        return f"code of {len(cell)}"
    return re.sub(r"-?\d[\d.,]*", "0", cell)


def _is_numbered_by_pandas(row: list[str]) -> bool:
    return len(row) > 2 and row == ["", *map(str, range(len(row) - 1))]


def _without_other_rows(body: Rows, heading: list[str], table: Table) -> Rows:
    leftmost = next((n for n, name in enumerate(heading) if name), 0)
    first_cells = body.column(leftmost)
    found = {reason: first_cells.str.fullmatch(pattern) for reason, pattern in NOT_DATA.items()}
    if heading and (first_cells == heading[leftmost]).any():  # files that were joined end to end
        same = [body.column(n) == name for n, name in enumerate(heading)]
        found["rows that repeat the header"] = pd.concat(same, axis=1).all(axis=1)
    wanted = np.ones(len(body), bool)
    for reason, is_such in found.items():
        table.leave_out(reason, body.lines[wanted & is_such.to_numpy()])
        wanted &= ~is_such.to_numpy()
    return body.where(wanted)


def _without_long_rows(body: Rows, width: int, table: Table) -> Rows:
    """Nobody can tell which of a long row's cells was split. A short row has left out empty cells at its end."""
    longer = body.where(body.lengths > width)
    cells = longer.flattened()
    lines = longer.lines[cells.loc[cells["position"] >= width, "row"].unique()]
    if len(lines) > len(body) / 2:
        raise Question(
            f"In {body.name}, most rows have more cells than the table's {width} columns, from line {lines[0]:,} on; "
            f"mend the header, or give {control('separator')} or {control('shape')}.",
            "separator",
        )
    table.leave_out("rows with too many cells", lines)
    return body.where(~np.isin(body.lines, lines))


def _column_names(heading: list[str], width: int) -> list[str]:
    found: list[str] = []
    for number, name in enumerate(heading or [""] * width, 1):
        name = name or f"column {number}"
        found.append(f"{name} ({number})" if name in found else name)
    return found


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _usual(counts: list[int]) -> int:
    """The commonest count of two or more, and the largest among equals."""
    tally = Counter(count for count in counts if count >= 2)
    return max(tally, key=lambda count: (tally[count], count), default=1)
