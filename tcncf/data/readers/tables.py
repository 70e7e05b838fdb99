"""From one file, or a DataFrame, to a table. What a file is follows from its contents, not its name."""

import gzip
import io
import zlib

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from python_calamine import CalamineError

from tcncf.core.errors import UserError
from tcncf.data.readers import delimited, json_lines, layout, workbook
from tcncf.data.readers.bundle import Upload, check_size, check_width
from tcncf.data.readers.formats import adjacency, matrix
from tcncf.data.readers.options import Reading
from tcncf.data.readers.table import Table
from tcncf.data.readers.text import decode

# Even a cell that Parquet packs to nothing takes this much once it is read.
BYTES_PER_CELL = 4


def read_table(source: Upload | pd.DataFrame, reading: Reading, kind: workbook.Kind = "interaction") -> Table:
    if kind != "interaction":  # these describe the file of interactions alone
        reading = reading.model_copy(update={"header": None, "separator": None, "shape": "rows"})
    if isinstance(source, pd.DataFrame):
        table = _from_frame("the table" if kind == "interaction" else f"the {kind} table", source)
    else:
        try:
            table = _from_file(source, reading, kind)
        except (OSError, EOFError, zlib.error, pa.ArrowException, CalamineError) as error:
            raise UserError(f"{source.name} is damaged, or is not a table ({error}).") from error
    if reading.shape == "matrix":
        return matrix.as_rows(table)
    if reading.shape == "lists" and not table.from_lists:
        raise UserError(f"Lists of items are read from text files only, and {table.name} is not one.")
    return table


def _from_file(file: Upload, reading: Reading, kind: workbook.Kind) -> Table:
    if file.content.startswith(b"\x1f\x8b"):
        file = _gunzipped(file)
    sheet = getattr(reading, workbook.SHEET_OPTION[kind])
    header = reading.header
    if header is None and reading.shape == "matrix":
        header = True
    if workbook.is_workbook(file):
        return workbook.read(file, kind, sheet, header)
    if sheet is not None:
        raise UserError(f"{file.name} is not a workbook, so it has no sheet {sheet!r}.")
    if file.content.startswith(b"PAR1"):
        return _from_parquet(file)

    text, notes = decode(file, reading.encoding)
    if text[:100].lstrip().startswith(("<", "%PDF")):
        raise UserError(f"{file.name} is not a table; save it as CSV, xlsx or Parquet.")
    if json_lines.is_json(text):
        table = json_lines.read(file.name, text)
    else:
        rows = delimited.split(file.name, text, reading.separator, reading.multiline)
        is_lists = reading.shape == "lists" or (reading.shape is None and adjacency.recognises(rows))
        table = adjacency.read(rows, bool(header)) if is_lists else layout.table_of(rows, header)
    table.notes = notes + table.notes
    return table


def _gunzipped(file: Upload) -> Upload:
    with gzip.GzipFile(fileobj=io.BytesIO(file.content)) as stream:
        lines = 0
        while part := stream.read(1 << 20):  # a first pass that keeps nothing
            lines += part.count(b"\n")
            check_size(file.name, stream.tell(), lines)
        stream.seek(0)
        return Upload(file.name, stream.read())


def _from_parquet(file: Upload) -> Table:
    parquet = pyarrow.parquet.ParquetFile(io.BytesIO(file.content))
    sizes = parquet.metadata
    unpacked = sum(sizes.row_group(n).total_byte_size for n in range(sizes.num_row_groups))
    check_size(file.name, max(unpacked, BYTES_PER_CELL * sizes.num_rows * sizes.num_columns), sizes.num_rows)
    # Whole numbers with gaps would otherwise become floating point, and lose digits.
    whole = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    frame = parquet.read().to_pandas(ignore_metadata=True, types_mapper=whole.get)
    return _from_frame(file.name, frame.drop(columns="__index_level_0__", errors="ignore"))


def _from_frame(name: str, frame: pd.DataFrame) -> Table:
    check_size(name, 0, len(frame))
    check_width(name, frame.shape[1])
    has_header = [str(column) for column in frame.columns] != [str(n) for n in range(frame.shape[1])]
    named_levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    if named_levels:
        frame = frame.reset_index(named_levels)
    frame = frame.set_axis([str(column) for column in frame.columns], axis=1)
    if frame.columns.has_duplicates:
        raise UserError(f"Two columns of {name} have the same name.")
    return Table(name, frame, has_header)
