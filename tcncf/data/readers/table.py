"""What the readers hand on: rows of cells, and then a table with named columns."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tcncf.data.readers import values


@dataclass
class Rows:
    """A file's rows that are not blank, each a list of texts of any length."""

    name: str
    cells: pa.LargeListArray
    lines: np.ndarray  # the line that each row starts on, from 1
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def lengths(self) -> np.ndarray:
        return pc.list_value_length(self.cells).to_numpy()

    def head(self, count: int) -> list[list[str]]:
        return [[cell.strip() for cell in row] for row in self.cells[:count].to_pylist()]

    def column(self, position: int, trimmed: bool = True) -> pd.Series:
        """Indexed by line, and empty where a row is too short."""
        starts = self.cells.offsets.to_numpy()[:-1]
        places = pa.array(starts + position, mask=self.lengths <= position)
        texts = self.cells.values.take(places).fill_null("")
        if trimmed:
            texts = pc.utf8_trim_whitespace(texts)
        return pd.Series(texts, self.lines, dtype="str")

    def flattened(self) -> pd.DataFrame:
        """Every cell that is not empty, with its row and its position in that row."""
        row = np.repeat(np.arange(len(self)), self.lengths)
        starts = np.cumsum(self.lengths) - self.lengths
        text = pd.Series(pc.utf8_trim_whitespace(self.cells.flatten()), dtype="str")
        cells = pd.DataFrame({"row": row, "position": np.arange(len(row)) - starts[row], "text": text})
        return cells[cells["text"] != ""]

    def where(self, wanted: np.ndarray) -> Rows:
        if wanted.all():
            return self
        return Rows(self.name, self.cells.filter(wanted), self.lines[wanted], self.notes)


@dataclass
class Table:
    """Every row of the file is in `cells`, or counted in `left_out`."""

    name: str
    cells: pd.DataFrame
    has_header: bool = True  # without one, columns are named "column 1" and so on
    sheet: str | None = None
    left_out: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    from_lists: bool = False  # whether each line of the file listed one user's items

    @property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    def preview(self, rows: int) -> pd.DataFrame:
        return self.cells.head(rows).apply(values.as_text)

    def leave_out(self, reason: str, lines: np.ndarray) -> None:
        if len(lines):
            self.left_out[reason] = len(lines)
            self.notes.append(f"In {self.name}, the first of the {reason} is on line {lines[0]:,}.")


class Tables(NamedTuple):
    interactions: Table
    users: Table | None = None
    items: Table | None = None
    test: Table | None = None
    credit: str = ""
