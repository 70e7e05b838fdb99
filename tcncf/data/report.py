"""What a data set holds and how it was read, in words. Every interface shows these same lines."""

import re
from dataclasses import asdict
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tcncf.core.errors import Interface, worded

if TYPE_CHECKING:
    from tcncf.data.dataset import Dataset, Side

ROLE_LABELS = {
    "user": "User",
    "item": "Item",
    "time": "Time",
    "clock": "Time of day",
    "rating": "Rating",
    "event": "Event type",
    "quantity": "Quantity",
    "title": "Title",
    "user_id": "User table's id",
    "item_id": "Item table's id",
}


class Line(NamedTuple):
    label: str
    text: str


def headline(data: Dataset) -> str:
    counts = {"users": len(data.users), "items": len(data.items), "interactions": len(data)}
    sizes = ", ".join(_counted(count, things) for things, count in counts.items())
    return f"{data.name}: {sizes} ({data.sparsity:.2%} sparse)."


def facts(data: Dataset) -> list[Line]:
    origin = data.origin
    lines = []
    if origin.credit:
        lines.append(Line("Source", origin.credit.removesuffix(".")))
    if origin.sheet:
        lines.append(Line("Sheet", origin.sheet))
    for role, label in ROLE_LABELS.items():
        if column := origin.columns.get(role):
            lines.append(Line(label, f"{column} ({' · '.join(origin.examples.get(role, []))})"))
    if data.period is not None:
        first, last = data.period
        lines.append(Line("Period", f"{first.day} {first:%B %Y} to {last.day} {last:%B %Y}"))
    lines.append(Line("Titles", f"{data.items.titled:,} of {len(data.items):,} items have one"))
    for side in (data.users, data.items):
        lines.append(Line(f"{side.kind.capitalize()} attributes", _attributes(side, origin.unused.get(side.kind, []))))
    if len(data.new_items):
        lines.append(Line("New items", f"{len(data.new_items):,} in the item table that nobody has chosen"))
    if data.in_test is not None:
        lines.append(Line("Test pairs", f"{np.count_nonzero(data.in_test):,}, from the test file"))
    if data.given_test is not None:
        lines.append(Line("Test pairs", "one for each user, with its negatives, as the files give them"))
    lines += [Line("Left out", _counted(count, reason)) for reason, count in data.dropped.items()]
    return lines


def notes(data: Dataset, interface: Interface) -> list[str]:
    return [worded(note, interface) for note in data.origin.notes] + _time_notes(data)


def as_text(data: Dataset, interface: Interface) -> list[str]:
    return [headline(data), *(f"{label}: {text}." for label, text in facts(data)), *notes(data, interface)]


def as_html(data: Dataset) -> str:
    lines = facts(data) + [Line("Note", note) for note in notes(data, "python")]
    left = 'style="text-align: left"'
    rows = "".join(f"<tr><th {left}>{escape(label)}</th><td {left}>{escape(text)}</td></tr>" for label, text in lines)
    return f"<p><b>{escape(headline(data))}</b></p><table>{rows}</table>"


def summary(data: Dataset) -> dict[str, Any]:
    """For JSON."""
    period = None
    if data.period is not None:
        period = [moment.floor("s").isoformat() for moment in data.period]
    return {
        "name": data.name,
        "key": data.key,
        **asdict(data.size),
        "sparsity": data.sparsity,
        "given_split": data.given_test is not None,
        "test_pairs": 0 if data.in_test is None else int(data.in_test.sum()),
        "columns": {role: data.origin.columns.get(role) for role in ROLE_LABELS},
        "sheet": data.origin.sheet,
        "period": period,
        "titles": data.items.titled,
        "new_items": len(data.new_items),
        "user_attributes": list(data.users.attributes),
        "item_attributes": list(data.items.attributes),
        "unused_columns": data.origin.unused,
        "rows": data.origin.rows,
        "dropped": data.dropped,
        "notes": notes(data, "command"),
    }


def _counted(count: int, things: str) -> str:
    """`things` is in the plural, as in "rows that repeat an id", and is put in the singular for one."""
    if count == 1:
        things = (
            re.sub(r"s\b", "", things, count=1).replace("that repeat", "that repeats").replace("that are", "that is")
        )
    return f"{count:,} {things}"


def _attributes(side: Side, unused: list[str]) -> str:
    kept = ", ".join(side.attributes) or "none"
    return f"{kept} (not used: {', '.join(unused)})" if unused else kept


def _time_notes(data: Dataset) -> list[str]:
    has_own_test = data.in_test is not None or data.given_test is not None
    if data.seconds is None:
        return ["No timestamps." if has_own_test else "No timestamps: the held-out items are chosen at random."]
    found = []
    first_rows = np.flatnonzero(np.diff(data.user, prepend=-1))
    spans = np.fmax.reduceat(data.seconds, first_rows) - np.fmin.reduceat(data.seconds, first_rows)
    if not has_own_test and not (spans > 0).any():
        found.append("Each user's interactions all have the same time, so the held-out items are chosen at random.")
    elif data.period is None and data.origin.columns.get("time"):
        found.append("The times are not all plausible dates, so they only give an order.")
    is_undated = np.isnan(data.seconds)
    if data.in_test is not None:
        is_undated &= ~data.in_test
    if is_undated.any():
        found.append(f"Interactions without a time stay in the history, and are never held out: {is_undated.sum():,}.")
    return found
