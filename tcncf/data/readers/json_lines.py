"""JSON lines, an object for each row; or one JSON list of such objects."""

import json
import re
from typing import Any

import numpy as np
import pandas as pd

from tcncf.core.errors import UserError
from tcncf.data.readers.bundle import check_width
from tcncf.data.readers.table import Table


def is_json(text: str) -> bool:
    """Whether an object opens the text, or its second line, below a comment."""
    return re.match(r"""([^\n,;\t]*\n)?\s*(\[\s*)?\{\s*["']""", text) is not None


def read(name: str, text: str) -> Table:
    if re.match(r"\s*\[", text):
        parsed = dict(enumerate(_parsed(text) or [], 1))
    else:
        parsed = {number: _parsed(line) for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    broken = [number for number, row in parsed.items() if not isinstance(row, dict)]
    if len(broken) >= len(parsed) / 2:
        raise UserError(f"{name} is not a table: JSON needs an object on each line, or one list of objects.")
    rows = [_flat(row) for row in parsed.values() if isinstance(row, dict)]
    check_width(name, len({key for row in rows for key in row}))
    # As objects, so that a gap does not turn long whole numbers into floating point.
    table = Table(name, pd.DataFrame(rows, dtype=object))
    table.leave_out("rows that are not JSON objects", np.array(broken))
    return table


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return None


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    """`{"user": {"id": 7}}` gives the column `user.id`."""
    flat = {}
    for key, value in row.items():
        if isinstance(value, dict):
            flat.update({f"{key}.{inner}": cell for inner, cell in value.items()})
        else:
            flat[key] = value
    return flat
