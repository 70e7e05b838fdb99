"""Which rows count as a user's choice. Every other row is counted under one reason."""

from collections import Counter

import numpy as np
import pandas as pd

from tcncf.core.errors import UserError
from tcncf.data.readers import values
from tcncf.data.readers.options import NO_COLUMN, Question, Reading, control, listed
from tcncf.data.readers.roles import Roles


class Choices:
    """`rows` has a column for each role that the table has, named after the role."""

    def __init__(self, name: str, rows: pd.DataFrame, roles: Roles, reading: Reading) -> None:
        self.name, self.rows, self.roles, self.reading = name, rows, roles, reading
        self.left_out = Counter[str]()
        self.notes: list[str] = []
        self.too_rare = pd.Index([], dtype="str")  # the items that the minimum counts removed

        self._leave_out("rows without a user or an item", rows["user"].isna() | rows["item"].isna())
        if reading.events:
            self._keep_events(reading.events)
        if roles["quantity"]:
            self._leave_out("returns (negative quantities)", values.numbers(self._column("quantity"), False) < 0)
        if roles["rating"] or reading.min_rating is not None:
            self._keep_ratings()
        if reading.has_minimum_counts:
            self._keep_frequent()

    def _leave_out(self, reason: str, unwanted: pd.Series | np.ndarray) -> None:
        if unwanted.all():
            raise UserError(f"Nothing is left of {self.name} without the {reason}.")
        if unwanted.any():
            self.left_out[reason] += int(unwanted.sum())
            self.rows = self.rows[~unwanted]

    def _column(self, role: str) -> pd.Series:
        if not self.roles[role]:
            about = f"{role}_column"
            raise Question(f"That filter needs a column of {role}s; name it with {control(about)}.", about)
        return self.rows[role].rename(self.roles[role])

    def _keep_events(self, events: str | list[str]) -> None:
        column = values.texts(self._column("event"))
        lowered = column.str.lower()
        present = set(lowered.dropna().unique())
        wanted = _split_events(events, present) if isinstance(events, str) else [event.lower() for event in events]
        if absent := [event for event in wanted if event not in present]:
            message = (
                f"No row has the event {listed(absent)}; {column.name!r} holds {listed(column.dropna().unique())}."
            )
            if len(absent) == len(wanted):
                raise Question(message, "events")
            self.notes.append(message)
        self._leave_out("rows of other event types", ~lowered.isin(wanted))

    def _keep_ratings(self) -> None:
        column = self._column("rating")
        ratings = values.numbers(column, self.reading.decimal_comma)
        way_on = f"give {control('rating_column')} another column or {NO_COLUMN}"
        if len(words := values.unread(column, ratings)):
            message = f"In the column {column.name!r}, {words.iloc[0][:60]!r} is not a number; mend it, or {way_on}."
            raise Question(message, "rating_column")
        if ratings.dropna().isin([-1, 0, 1]).all():
            if (ratings <= 0).all():
                message = f"The column {column.name!r} labels no row 1, so none would count as a choice; {way_on}."
                raise Question(message, "rating_column")
            for label in (0, -1):
                self._leave_out(f"rows labelled {label}", ratings[self.rows.index] == label)
        if self.reading.min_rating is not None:
            is_enough = ratings[self.rows.index] >= self.reading.min_rating
            self._leave_out("rows under the minimum rating", ~is_enough)

    def _keep_frequent(self) -> None:
        """Dropping an item can take a user under the minimum, so go on until nothing changes."""
        row_user = pd.factorize(self.rows["user"])[0]
        row_item, item_ids = pd.factorize(self.rows["item"])
        pairs, pair_of_row = np.unique(row_user * len(item_ids) + row_item, return_inverse=True)
        user, item = np.divmod(pairs, len(item_ids))
        kept = np.ones(len(pairs), bool)
        while True:
            user_has_enough = np.bincount(user, weights=kept) >= self.reading.min_per_user
            item_has_enough = np.bincount(item, weights=kept) >= self.reading.min_per_item
            still_kept = kept & user_has_enough[user] & item_has_enough[item]
            if np.array_equal(still_kept, kept):
                break
            kept = still_kept
        self.too_rare = pd.Index(item_ids[~item_has_enough]).astype("str")
        self._leave_out("rows of users or items under the minimum counts", ~kept[pair_of_row])


def event_types(column: pd.Series) -> list[str]:
    """The commonest first, in lower case, as the filter compares them."""
    return values.texts(column).str.lower().value_counts().index.tolist()


def _split_events(events: str, present: set[str]) -> list[str]:
    """Split at commas, but not inside an event that has one, such as "Paid, shipped"."""
    parts, wanted = events.lower().split(","), []
    while parts:
        runs = {count: ",".join(parts[:count]).strip() for count in range(1, len(parts) + 1)}
        longest = max((count for count, run in runs.items() if run in present), default=1)
        wanted.append(runs[longest])
        parts = parts[longest:]
    return wanted
