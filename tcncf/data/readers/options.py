"""What a user may say about their files, and the questions that the reader asks when it is not certain."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import ConfigDict

from tcncf.core.checked import Checked, setting
from tcncf.core.errors import UserError, option

NO_COLUMN = "none"
MAX_LISTED = 20
MAX_SHOWN_LETTERS = 40


class Reading(Checked):
    """How to read a user's tables. A column left out is found where that is certain; "none" says there is none."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    user_column: Annotated[str | None, setting("User", "The column that says who.")] = None
    item_column: Annotated[str | None, setting("Item", "The column that says what they chose.")] = None
    time_column: Annotated[str | None, setting("Time", "The column that says when.")] = None
    clock_column: Annotated[str | None, setting("Time of day", "A column of clock times beside the dates.")] = None
    rating_column: Annotated[str | None, setting("Rating", "The column of ratings, or of 0/1 labels.")] = None
    event_column: Annotated[str | None, setting("Event type", "The column that says view, purchase and so on.")] = None
    quantity_column: Annotated[str | None, setting("Quantity", "The column that is negative for a return.")] = None
    title_column: Annotated[str | None, setting("Title", "The column of item names, in either table.")] = None
    user_id_column: Annotated[str | None, setting("User table's id", "The id column of the user table.")] = None
    item_id_column: Annotated[str | None, setting("Item table's id", "The id column of the item table.")] = None

    min_rating: Annotated[float | None, setting("Minimum rating", "Leave out rows rated lower than this.")] = None
    events: Annotated[
        str | list[str] | None, setting("Events to keep", "The event types that count, joined by commas.")
    ] = None
    min_per_user: Annotated[int, setting("Minimum per user", "Leave out users with fewer interactions.", ge=1)] = 1
    min_per_item: Annotated[int, setting("Minimum per item", "Leave out items with fewer interactions.", ge=1)] = 1

    row_order: Annotated[bool | None, setting("Row order is time", "Later rows are later choices.")] = None
    day_first: Annotated[bool | None, setting("Date order", "Whether 01/02/2024 is in February.")] = None
    decimal_comma: Annotated[bool | None, setting("Decimal comma", "Whether 1.200 is twelve hundred.")] = None
    shape: Annotated[
        Literal["rows", "lists", "matrix"] | None,
        setting("Shape", "A row per interaction, a row per user that lists items, or a column per item."),
    ] = None
    header: Annotated[bool | None, setting("Header", "Whether the interactions file names its columns.")] = None
    separator: Annotated[
        str | None, setting("Separator", "What divides the interactions file's cells: a mark, tab or space.")
    ] = None
    multiline: Annotated[bool | None, setting("Multi-line cells", "Whether a quoted cell may hold line breaks.")] = None
    encoding: Annotated[
        str | None, setting("Encoding", "For text that is not Unicode or Western European, such as cp1251.")
    ] = None
    sheet: Annotated[str | None, setting("Sheet", "The workbook's sheet of interactions.")] = None
    user_sheet: Annotated[str | None, setting("User sheet", "The workbook's sheet of users.")] = None
    item_sheet: Annotated[str | None, setting("Item sheet", "The workbook's sheet of items.")] = None

    @property
    def has_minimum_counts(self) -> bool:
        return self.min_per_user > 1 or self.min_per_item > 1

    @property
    def filters(self) -> str:
        """For a data set's name, so that a filtered set is not taken for the whole."""
        suffix = ""
        if self.min_rating is not None:
            suffix += f"-min{self.min_rating:g}"
        if self.events:
            events = self.events.split(",") if isinstance(self.events, str) else self.events
            suffix += "-" + "+".join(event.strip() for event in events)
        if self.has_minimum_counts:
            suffix += f"-core{self.min_per_user}x{self.min_per_item}"
        return suffix


class Question(UserError):
    """Reading has stopped at a choice. `about` is the field of `Reading` that settles it."""

    def __init__(self, message: str, about: str = "") -> None:
        super().__init__(message)
        self.about = about


def control(name: str, value: str | bool | None = None) -> str:
    """A field of `Reading`, for a message."""
    label = Reading.model_fields[name].title
    if isinstance(value, bool):
        label = f"{label}: {'yes' if value else 'no'}"
    elif value is not None:
        label = f"{label}: {value}"
    return option(name, value, label=label)


def listed(values: Iterable[object]) -> str:
    """Users' text, for a message."""
    texts = [repr(str(value)[:MAX_SHOWN_LETTERS]) for value in values]
    if len(texts) > MAX_LISTED:
        texts[MAX_LISTED:] = [f"and {len(texts) - MAX_LISTED:,} more"]
    return ", ".join(texts)
