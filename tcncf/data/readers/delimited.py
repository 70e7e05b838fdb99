"""From text to rows of cells. A stray quotation mark costs no row."""

import csv
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tcncf.data.readers.options import Question, control
from tcncf.data.readers.table import Rows

SAMPLE_LETTERS = 20_000
QUOTE = '"'
# While a row is one string, this stands between its cells. No text holds it.
BOUNDARY = "\0"
# MovieLens's separator is two characters long, and the csv modules take one.
DOUBLE_COLON, ITS_STAND_IN = "::", "\x1f"
MARKS = ("\t", ",", ";", "|", ITS_STAND_IN)
SPELLED_OUT = {"tab": "\t", "\\t": "\t", "space": " "}


def split(
    name: str, text: str, separator: str | None = None, multiline: bool | None = None, quoted: bool = True
) -> Rows:
    separator = SPELLED_OUT.get(separator, separator) if separator else _separator_of(name, text)
    lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
    if separator == " ":
        lines = pc.utf8_trim_whitespace(lines)

    notes: list[str] = []
    if quoted and QUOTE in text and len(separator) == 1:
        lines, notes = _with_quotes_read(name, lines, separator, multiline)
        separator = BOUNDARY
    elif separator == " ":
        lines, separator = _with_boundaries(lines, separator), BOUNDARY
    is_filled = pc.not_equal(pc.utf8_trim(lines, separator + " \t\xa0"), "")
    cells = pc.split_pattern(lines.filter(is_filled), separator).cast(pa.large_list(pa.large_string()))
    return Rows(name, cells, np.flatnonzero(is_filled) + 1, notes)


def _separator_of(name: str, text: str) -> str:
    sample = text.lstrip()[:SAMPLE_LETTERS].replace(DOUBLE_COLON, ITS_STAND_IN)
    lines = [line for line in sample.split("\n") if line.strip()]
    # Titles hold spaces, so spaces divide the cells only where no mark is common.
    common = [mark for mark in MARKS if sum(mark in line for line in lines) > len(lines) / 5]
    if len(common) > 1:
        import clevercsv  # slow to import, and seldom needed

        dialect = clevercsv.Detector().detect(sample, delimiters=common)
        if dialect is None or not dialect.delimiter:
            raise Question(f"What divides the cells of {name}? Say with {control('separator')}.", "separator")
        common = [dialect.delimiter]
    return common[0].replace(ITS_STAND_IN, DOUBLE_COLON) if common else " "


def _with_boundaries(lines: pa.Array, separator: str) -> pa.Array:
    if separator == " ":  # a run of spaces is one separator
        return pc.replace_substring_regex(lines, " +", BOUNDARY)
    return pc.replace_substring(lines, separator, BOUNDARY)


def _with_quotes_read(name: str, lines: pa.Array, separator: str, multiline: bool | None) -> tuple[pa.Array, list[str]]:
    """The lines with `BOUNDARY` between their cells. A line that continues a cell becomes blank."""
    unquoted = _with_boundaries(lines, separator)
    reread: dict[int, str] = {}
    strays: list[int] = []
    long_rows: list[int] = []
    for start in np.flatnonzero(pc.match_substring(lines, QUOTE)).tolist():
        if start in reread:
            continue
        stop = start + 1 if multiline is False else len(lines)
        cells, end = _quoted_row(lines, start, stop, separator)
        if cells is None:
            strays.append(start)
            cells = [_unwrapped(cell) for cell in unquoted[start].as_py().split(BOUNDARY)]
        reread[start] = BOUNDARY.join(cells)
        if end > start + 1:
            long_rows.append(start)
        for inside in range(start + 1, end):
            reread[inside] = ""
            if multiline is None and _is_like(cells, unquoted[inside].as_py().split(BOUNDARY)):
                raise Question(
                    f"In {name}, a quotation mark on line {start + 1:,} opens a cell that takes in what may be further "
                    f"rows; give {control('multiline', False)} if they are, or {control('multiline', True)} if not.",
                    "multiline",
                )

    notes = []
    if strays:
        notes.append(f"In {name}, stray quotation marks are kept as text, the first on line {strays[0] + 1:,}.")
    if long_rows:
        notes.append(f"In {name}, quoted cells run over several lines, the first from line {long_rows[0] + 1:,}.")
    is_reread = np.zeros(len(lines), bool)
    is_reread[list(reread)] = True
    return pc.replace_with_mask(unquoted, is_reread, pa.array(reread.values(), pa.large_string())), notes


def _quoted_row(lines: pa.Array, start: int, stop: int, separator: str) -> tuple[list[str] | None, int]:
    """The row that begins on line `start`, or None if its quotes do not pair up; and the line after it."""
    for escape in (None, "\\"):  # a quote inside a cell is doubled, or follows a backslash
        following = (lines[line].as_py() + "\n" for line in range(start, stop))
        reader = csv.reader(following, delimiter=separator, escapechar=escape, skipinitialspace=True, strict=True)
        with suppress(csv.Error):
            return next(reader), start + reader.line_num
    return None, start + 1


def _is_like(row: list[str], line: list[str]) -> bool:
    """Whether a line could be a row like this one: it has enough cells, and does not begin with a phrase."""
    return len(line) >= len(row) and len(line[0].split()) <= len(row[0].split())


def _unwrapped(cell: str) -> str:
    cell = cell.strip()
    is_wrapped = len(cell) > 1 and cell.startswith(QUOTE) and cell.endswith(QUOTE)
    return cell[1:-1].replace(QUOTE * 2, QUOTE) if is_wrapped else cell
