"""From a file as someone saved it to a table of text with a header."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections import Counter

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import python_calamine

from tcncf.core.errors import UserError
from tcncf.data.readers import columns
from tcncf.data.readers.bundle import check_size

MAX_COLUMNS = 2000
MAX_WORKBOOK_BYTES = 400 * 1024**2
_SEPARATORS = ("\t", ";", ",", "|", "::", " ")
_SAMPLE_LINES = 300
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]


def read_table(name: str, content: bytes, header: bool | None = None, encoding: str | None = None) -> pd.DataFrame:
    """Without a header, columns are named "column 1" and so on. `header=None` looks at the first rows."""
    try:
        if content.startswith(b"\x1f\x8b"):
            content = _gunzip(name, content)
        if content.startswith(b"PAR1"):
            return _parquet(name, content)
        is_workbook = content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
        cells = _workbook(name, content) if is_workbook else _delimited(name, content, header, encoding)
    except (OSError, EOFError, csv.Error, zlib.error, zipfile.BadZipFile, pa.ArrowException) as error:
        raise UserError(f"{name} is damaged, or is not a table ({error}).") from error
    cells = cells.apply(lambda column: column.str.strip()).fillna("")
    filled = cells != ""
    cells = cells.loc[filled.any(axis=1), filled.any()]
    if cells.shape[1] < 2:
        raise UserError(f"{name} is {'not a table with at least two columns' if cells.size else 'empty'}.")
    first, named = _first_row(cells.head(_SAMPLE_LINES).to_numpy().tolist(), header)
    names = [f"column {n + 1}" for n in range(cells.shape[1])]
    cells = cells.iloc[first:]
    if named:
        heading = cells.iloc[0]
        names = [text or fallback for text, fallback in zip(heading, names, strict=True)]
        names = [f"{text} ({n + 1})" if text in names[:n] else text for n, text in enumerate(names)]
        # Files that were joined end to end repeat their header.
        cells = cells[(cells.iloc[:, 0] != heading.iloc[0]) | (cells.iloc[:, 1] != heading.iloc[1])]
    return cells.set_axis(names, axis=1).reset_index(drop=True)


def _gunzip(name: str, content: bytes) -> bytes:
    with gzip.GzipFile(fileobj=io.BytesIO(content)) as stream:
        lines = 0
        while part := stream.read(1 << 20):  # a first pass that keeps nothing
            check_size(name, stream.tell(), lines := lines + part.count(b"\n"))
        stream.seek(0)
        return stream.read()


def _parquet(name: str, content: bytes) -> pd.DataFrame:
    file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
    layout = file.metadata
    unpacked = sum(layout.row_group(n).total_byte_size for n in range(layout.num_row_groups))
    check_size(name, max(unpacked, 4 * layout.num_rows * layout.num_columns), layout.num_rows)
    table = file.read().to_pandas(ignore_metadata=True, types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    return table.drop(columns="__index_level_0__", errors="ignore")


def _workbook(name: str, content: bytes) -> pd.DataFrame:
    """Its longest sheet."""
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise UserError(f"{name} unpacks to more than {MAX_WORKBOOK_BYTES >> 20} MB; save it as CSV.")
    try:
        sheets = pd.read_excel(io.BytesIO(content), None, header=None, dtype=str, na_filter=False, engine="calamine")
    except python_calamine.CalamineError as error:
        raise UserError(f"{name} is not a workbook that can be read.") from error
    return max(sheets.values(), key=len)


def _delimited(name: str, content: bytes, header: bool | None, encoding: str | None) -> pd.DataFrame:
    check_size(name, len(content), content.count(b"\n"))
    match = charset_normalizer.from_bytes(
        content, cp_isolation=[encoding] if encoding else _ENCODINGS, threshold=9
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise UserError(f"{name} is not {f'text in the encoding {encoding}' if encoding else 'a table'}.")
    if not text or text.isspace():
        raise UserError(f"{name} is empty.")
    lines = [line for line in text[:1_000_000].splitlines()[: 10 * _SAMPLE_LINES] if line.strip()][:_SAMPLE_LINES]
    separator, width = max(((mark, _shape(lines, mark)) for mark in _SEPARATORS), key=lambda pair: pair[1][0])
    if not 2 <= width[1] <= MAX_COLUMNS or lines[0].lstrip().startswith(("<", "{", "%PDF")):
        raise UserError(f"{name} is not a table with 2 to {MAX_COLUMNS} columns; save it as CSV, xlsx or Parquet.")
    quoted = separator != "::" and not _has_stray_quotes(lines, separator)
    if separator == "::":
        text, separator = text.replace("::", "\x1f"), "\x1f"
    return _parse(name, text, separator, width[1], quoted)


def _rows(lines: list[str], separator: str) -> list[list[str]]:
    if separator == "::":
        return [line.split("::") for line in lines]
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _shape(lines: list[str], separator: str) -> tuple[float, int]:
    """How well a separator explains the lines, and how many columns it makes."""
    rows = _rows(lines, separator)
    width, count = Counter(map(len, rows)).most_common(1)[0]
    # A header may be wider than most rows, when those leave out their empty cells at the end.
    heading = next((row for row in rows[:20] if len(row) >= width and columns.is_heading(row)), [])
    fit = (count / len(rows) + bool(heading)) * (width > 1)
    # Titles hold spaces and decimals hold commas, so those two need a clear lead.
    return fit * {" ": 0.45, ",": 0.9, "|": 0.85, "::": 1.1}.get(separator, 1), max(width, len(heading))


def _has_stray_quotes(lines: list[str], separator: str) -> bool:
    return separator in "\t|" and any(re.search(rf'(^|\{separator})"[^"]*"[^"\{separator}]', line) for line in lines)


def _parse(name: str, text: str, separator: str, width: int, quoted: bool) -> pd.DataFrame:
    uneven: list[str] = []
    names = [str(n) for n in range(width)]

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven.append(row.text)
        return "skip"

    text = text.replace(f'{separator} "', f'{separator}"')
    table = pyarrow.csv.read_csv(
        io.BytesIO(text.encode()),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            quote_char='"' if quoted else False,
            newlines_in_values=quoted,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    ).to_pandas()
    above: list[list[str]] = []
    below: list[list[str]] = []
    for line in uneven:
        row = next(csv.reader([line], delimiter=separator, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE))
        is_preamble = text.find(line, 0, 4000) in range(4000) and _precedes_table(text, line, separator, width)
        if line.count("\n") > 20:
            raise UserError(f"In {name}, a quotation mark is never closed in the row {line[:60]!r}.")
        if any(map(str.strip, row[width:])) and not is_preamble:
            raise UserError(f"In {name}, the row {line[:80]!r} has {len(row)} cells, and the others have {width}.")
        if not line.startswith("#"):
            (above if is_preamble else below).append((row + [""] * width)[:width])
    before, after = (pd.DataFrame(rows, columns=names, dtype="str") for rows in (above, below))
    return pd.concat([before, table, after], ignore_index=True)


def _precedes_table(text: str, line: str, separator: str, width: int) -> bool:
    earlier = _rows(text[: text.find(line)].splitlines(), separator)
    return not any(len(row) == width and any(row[1:]) for row in earlier)


def _first_row(rows: list[list[str]], header: bool | None) -> tuple[int, bool]:
    """Where the table starts, below any title, and whether that row names the columns."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = Counter(filled).most_common(1)[0][0]
    first = next(n for n, count in enumerate(filled) if count >= min(usual, 2))
    if header is not False:
        for n, row in enumerate(rows[:30]):
            if filled[n] >= max(2, usual - 1) and columns.is_heading(row):
                return n, True
    if header is not None:
        return first, header
    # A name has no like in its column: it does not recur there, and has no digits where the data has them.
    first = next((n for n in range(first, first + 10) if n < len(rows) and filled[n] >= usual), first)
    below = list(zip(*rows[first + 1 :], strict=True))
    has_like = (
        cell in column or (bool(re.search(r"\d", cell)) and _pattern(cell) in map(_pattern, column))
        for cell, column in zip(rows[first], below, strict=False)
        if cell
    )
    return (first, True) if below and not any(has_like) else (next(n for n, c in enumerate(filled) if c >= 2), False)


def _pattern(cell: str) -> str:
    return re.sub(r"[\d.,]+", "0", cell)
