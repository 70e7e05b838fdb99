"""Workbooks: which sheet to read, and its cells as text."""

import io
import zipfile
from collections import Counter
from contextlib import suppress
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from tcncf.core.errors import UserError
from tcncf.data.readers import layout, names
from tcncf.data.readers.bundle import Upload
from tcncf.data.readers.options import Question, control, listed
from tcncf.data.readers.table import Rows, Table

Kind = Literal["interaction", "user", "item"]

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_BYTES = 400 * 1024**2
SHEET_OPTION = {"interaction": "sheet", "user": "user_sheet", "item": "item_sheet"}
# A spreadsheet keeps 15 digits of a number.
LARGEST_EXACT = 1e15


def is_workbook(file: Upload) -> bool:
    return file.content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def sheet_names(file: Upload) -> list[str]:
    return [sheet.name for sheet in _opened(file).sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]


def read(file: Upload, kind: Kind, chosen: str | None, header: bool | None) -> Table:
    """The chosen sheet, or else the one whose columns suit `kind`. Sheets with one header are joined."""
    about, all_names, book = SHEET_OPTION[kind], sheet_names(file), _opened(file)
    wanted = all_names
    if chosen is not None:
        by_name = [name for name in all_names if name.lower() == chosen.strip().lower()]
        wanted = by_name or [name for number, name in enumerate(all_names, 1) if str(number) == chosen]
    if not wanted:
        raise Question(f"{file.name} has no sheet {chosen!r}; its sheets are {listed(all_names)}.", about)

    tables = {}
    for name in wanted:
        rows = _rows(file.name, book.get_sheet_by_name(name, load_merged_cells=True))
        if len(wanted) == 1:
            tables[name] = layout.table_of(rows, header)
            continue
        with suppress(UserError):  # a blank sheet, or one of notes
            tables[name] = layout.table_of(rows, header)
    if not tables:
        raise UserError(f"No sheet of {file.name} holds a table.")

    suiting = {name: table for name, table in tables.items() if _suits(table, kind)} or tables
    first, *others = suiting.values()
    if not all(other.has_header and other.names == first.names for other in others):
        raise Question(
            f"Which sheet of {file.name} holds the {kind}s? Give {control(about)} one of: {listed(suiting)}.", about
        )
    joined = _joined(suiting)
    unread = [name for name in tables if name not in suiting]
    if unread and kind == "interaction":
        joined.notes.append(
            f"{file.name} also has {listed(unread)}; {control('sheet')}, {control('user_sheet')} and "
            f"{control('item_sheet')} say which sheet is what."
        )
    return joined


def _opened(file: Upload) -> CalamineWorkbook:
    try:
        if file.content.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                    raise UserError(f"{file.name} unpacks to more than {MAX_BYTES >> 20} MB; save it as CSV.")
        return CalamineWorkbook.from_filelike(io.BytesIO(file.content))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(f"{file.name} is damaged, or is not a workbook.") from error


def _suits(table: Table, kind: Kind) -> bool:
    has_user, has_item = (bool(names.named(role, table.names)) for role in ("user", "item"))
    if kind == "interaction":
        return has_user and has_item
    if kind == "user":
        return has_user and not has_item
    return has_item and not has_user


def _joined(tables: dict[str, Table]) -> Table:
    first = next(iter(tables.values()))
    cells = pd.concat([table.cells for table in tables.values()])
    left_out = sum((Counter(table.left_out) for table in tables.values()), Counter[str]())
    notes = [note for table in tables.values() for note in table.notes]
    return Table(first.name, cells, first.has_header, " + ".join(tables), dict(left_out), notes)


def _rows(name: str, sheet: CalamineSheet) -> Rows:
    grid = [[_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    # Cells that are merged downwards all hold the top one's value.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in grid[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = grid[top][left]
    rows = Rows(name, pa.array(grid, pa.large_list(pa.large_string())), np.arange(1, len(grid) + 1))
    return rows.where(np.array([any(row) for row in grid], bool))


def _text(cell: object) -> str:
    if isinstance(cell, float) and abs(cell) >= LARGEST_EXACT:
        return f"{cell:.14E}"
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).strip()
