"""A control for each field of `Reading`. An empty control leaves the choice to the reader."""

from contextlib import suppress
from typing import Any

import streamlit as st

from tcncf import api
from tcncf.core.errors import UserError
from tcncf.ui.widgets import KEPT, described

YES_OR_NO = {True: "Yes", False: "No"}
CHOICES: dict[str, dict[Any, str]] = {
    "day_first": {True: "Day first", False: "Month first"},
    "shape": {"rows": "Rows", "lists": "Lists", "matrix": "Matrix"},
    "header": YES_OR_NO,
    "row_order": YES_OR_NO,
    "decimal_comma": YES_OR_NO,
    "multiline": YES_OR_NO,
}
TYPED = {"separator": "Found from the file", "encoding": "Unicode or Western European"}
SHEETS = ("sheet", "user_sheet", "item_sheet")
ABOUT_FILES = (*SHEETS, "shape", "header", "multiline", *TYPED)
ABOUT_VALUES = ("day_first", "row_order", "decimal_comma")
FILTERS = ("min_per_user", "min_per_item", "min_rating", "events")
MAIN_ROLES = ("user", "item", "time", "rating", "event", "title")
MAX_EVENT_TYPES = 50


class Controls:
    """Values are read first and controls drawn afterwards, since the reading decides which of them matter."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.asked: set[str] = st.session_state.setdefault(f"asked_{key}", set())
        self.sheets: dict[str, list[str]] = {}
        self.columns: dict[str, list[str]] = {}  # for each role, the columns to choose from

    def bring_forward(self, field: str) -> None:
        """The control that answers a question comes first, and stays there once it is answered."""
        self.asked.add(field)

    def offer_sheets(self, *names: list[str]) -> None:
        self.sheets = {field: sheets for field, sheets in zip(SHEETS, names, strict=True) if len(sheets) > 1}

    def about_files(self) -> dict[str, Any]:
        return self._values(ABOUT_FILES)

    def about_tables(self, tables: api.Tables) -> dict[str, Any]:
        log = tables.interactions.names
        self.columns = dict.fromkeys([*MAIN_ROLES, "clock", "quantity"], log)
        if tables.users is not None:
            self.columns["user_id"] = tables.users.names
        if tables.items is not None:
            self.columns["item_id"] = tables.items.names
            self.columns["title"] = list(dict.fromkeys(tables.items.names + log))
        return self._values((*ABOUT_VALUES, *FILTERS, *(f"{role}_column" for role in self.columns)))

    def draw(self, tables: api.Tables | None, data: api.Dataset | None) -> None:
        others = [*CHOICES, *TYPED]
        for field in self.sheets:
            st.selectbox(options=self.sheets[field], index=None, placeholder="Found by its columns", **self._of(field))
        for field in others:
            if field in self.asked:
                self._other(field)

        found = self._found(tables, data)
        in_sight = [role for role in self.columns if role in MAIN_ROLES or role.endswith("_id") or found.get(role)]
        for start in range(0, len(in_sight), 2):
            for role, place in zip(in_sight[start : start + 2], st.columns(2), strict=False):
                with place:
                    self._column(role, found)
        if tables is not None:
            self._filters(tables, found)
        with st.expander("More ways to read it"):
            for role in self.columns:
                if role not in in_sight:
                    self._column(role, found)
            for field in others:
                if field not in self.asked:
                    self._other(field)

    def _found(self, tables: api.Tables | None, data: api.Dataset | None) -> dict[str, str | None]:
        if data is not None:
            return data.origin.columns
        if tables is not None:
            with suppress(UserError):
                return api.suggested_columns(tables.interactions, api.Reading.checked(**self.about_tables(tables)))
        return {}

    def _column(self, role: str, found: dict[str, str | None]) -> None:
        options = self.columns[role]
        if role not in ("user", "item", "user_id", "item_id"):
            options = [*options, api.NO_COLUMN]
        placeholder = "Choose" if role in ("user", "item", "time") else "Automatic"
        if role in found:
            placeholder = found[role] or api.NO_COLUMN
        st.selectbox(options=options, index=None, placeholder=placeholder, **self._of(f"{role}_column"))

    def _filters(self, tables: api.Tables, found: dict[str, str | None]) -> None:
        for field, place in zip(("min_per_user", "min_per_item"), st.columns(2), strict=True):
            place.number_input(min_value=1, **self._of(field))
        if found.get("rating") or self._values(("min_rating",)):
            st.number_input(value=None, placeholder="Any", format="%g", **self._of("min_rating"))
        if found.get("event") or self._values(("events",)):
            column = found.get("event")
            kinds = api.event_types(tables.interactions.cells[column])[:MAX_EVENT_TYPES] if column else []
            control: dict[str, Any] = self._of("events") | {"help": "The event types that count as a choice."}
            st.multiselect(options=kinds, placeholder="All", **control)

    def _other(self, field: str) -> None:
        if field in TYPED:
            st.text_input(placeholder=TYPED[field], **self._of(field))
        else:
            labels = CHOICES[field]
            st.segmented_control(options=labels, format_func=labels.__getitem__, **self._of(field))

    def _of(self, field: str) -> dict[str, Any]:
        return described(api.Reading, field) | KEPT | {"key": self._key(field)}

    def _key(self, field: str) -> str:
        # With other columns or sheets to choose from, a control starts empty again.
        options = self.columns.get(field.removesuffix("_column")) or self.sheets.get(field) or []
        return f"{field}_{self.key}_{hash(tuple(options))}"

    def _values(self, fields: tuple[str, ...]) -> dict[str, Any]:
        values = {field: st.session_state.get(self._key(field)) for field in fields}
        return {field: value for field, value in values.items() if value not in (None, "", [])}
