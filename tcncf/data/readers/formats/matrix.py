"""A matrix: a row for each user, named in its first column, and a column for each item."""

from dataclasses import replace

import pandas as pd

from tcncf.core.errors import UserError
from tcncf.data.readers import values
from tcncf.data.readers.bundle import check_size
from tcncf.data.readers.table import Table


def as_rows(table: Table) -> Table:
    """A row for each cell that is neither empty nor 0. Marks that are not numbers, such as x, give no rating."""
    if len(table.names) < 2:
        raise UserError(f"{table.name} holds no interactions.")
    check_size(table.name, 0, table.cells.size)
    users = pd.Index(values.ids(table.cells.iloc[:, 0]), name="user")
    marks = table.cells.iloc[:, 1:].astype("str").set_axis(users).rename_axis(columns="item")
    cells = marks.stack().rename("rating").reset_index()
    is_choice = values.texts(cells["rating"]).notna() & (values.numbers(cells["rating"], False) != 0)
    chosen = cells[is_choice]
    if not values.are_numbers(chosen["rating"]):
        chosen = chosen.drop(columns="rating")
    left_out = table.left_out | {"cells that are empty or 0": int((~is_choice).sum())}
    notes = [*table.notes, f"{table.name} is read as a matrix, with the users in {table.names[0]!r}."]
    return replace(table, cells=chosen, has_header=True, left_out=left_out, notes=notes)
