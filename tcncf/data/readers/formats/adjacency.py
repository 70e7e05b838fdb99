"""Adjacency lists, as LightGCN has them: a line for each user, "user item item ..."."""

import numpy as np
import pandas as pd

from tcncf.data.readers.bundle import check_size
from tcncf.data.readers.table import Rows, Table

SAMPLE_ROWS = 300


def recognises(rows: Rows) -> bool:
    """Whole numbers, a new user on each line, and lines of different lengths. Even lines could be a table."""
    head = rows.head(SAMPLE_ROWS)
    is_numbers = all(cell.isdecimal() for row in head for cell in row)
    return is_numbers and len({len(row) for row in head}) > 1 and rows.column(0).is_unique


def read(rows: Rows, has_header: bool) -> Table:
    if has_header:
        rows = rows.where(np.arange(len(rows)) > 0)
    cells = rows.flattened()
    items = cells[cells["position"] > 0]
    check_size(rows.name, 0, len(items))
    pairs = pd.DataFrame({"user": rows.column(0).array[items["row"].to_numpy()], "item": items["text"].array})
    table = Table(rows.name, pairs, notes=[*rows.notes, f"Each line of {rows.name} is a user and their items."])
    table.from_lists = True
    table.leave_out("users without items", np.delete(rows.lines, items["row"].unique()))
    return table
