"""Where a data set came from, and how its files were read."""

from pydantic import BaseModel


class Origin(BaseModel):
    """It is stored with the data and shown wherever the data is loaded. It is no part of the key."""

    credit: str = ""  # who made the data and on what terms, where that is known
    columns: dict[str, str | None] = {}  # for each role, such as "user", the column that has it
    examples: dict[str, list[str]] = {}  # for each role, a few of its values as the file spells them
    rows: int | None = None  # in the table of interactions, whether kept or left out
    sheet: str | None = None
    unused: dict[str, list[str]] = {}  # for "user" and "item", the columns that gave no attribute
    notes: list[str] = []  # choices and doubts; they may name options, so show them through `errors.worded`
