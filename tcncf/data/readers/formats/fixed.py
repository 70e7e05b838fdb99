"""Reading a file whose columns are known in advance."""

import numpy as np
import pandas as pd

from tcncf.data.readers import delimited
from tcncf.data.readers.bundle import Upload
from tcncf.data.readers.options import Reading
from tcncf.data.readers.table import Table
from tcncf.data.readers.text import decode

RATINGS = ["user", "item", "rating", "timestamp"]


def read(file: Upload, separator: str, names: list[str], reading: Reading, has_header: bool = False) -> Table:
    """These formats have no quoting or padding: a quotation mark or a space is part of a title."""
    text, notes = decode(file, reading.encoding)
    rows = delimited.split(file.name, text, separator, quoted=False)
    if has_header:
        rows = rows.where(np.arange(len(rows)) > 0)
    table = Table(file.name, pd.DataFrame(), notes=notes)
    is_long = rows.lengths > len(names)
    table.leave_out("rows with too many cells", rows.lines[is_long])
    rows = rows.where(~is_long)
    table.cells = pd.DataFrame({name: rows.column(n, trimmed=False) for n, name in enumerate(names)})
    return table
