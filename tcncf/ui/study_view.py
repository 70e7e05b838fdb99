"""The view of a study lives in the address, so a reload, a change of tab or a link shows the same thing.

These widgets are not bound by Streamlit, which would drop a choice while its tab is closed, put a study's label in the
address instead of its id, and leave out a default that differs from one study to the next.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import streamlit as st

from tcncf.ui import address

# In place of a list with nothing in it, which an address cannot hold.
NOTHING = "-"


def one[Option](name: str, options: Sequence[Option], default: Option, why: str = "") -> Option:
    """The option that the address names. If it names something else, the page says so."""
    asked = st.query_params.get(name)
    if asked is None:
        return default
    for option in options:
        if str(option) == asked:
            return option
    address.not_applied(name, asked, why or f"The choices here are {'; '.join(map(str, options))}.")
    address.write(name, None)
    return default


def several(name: str, options: Sequence[str], default: Sequence[str], why: str) -> list[str]:
    asked = st.query_params.get_all(name)
    if asked == [NOTHING]:
        return []
    for unknown in [value for value in asked if value not in options]:
        address.not_applied(name, unknown, why)
    chosen = [option for option in options if option in asked]
    if len(chosen) < len(asked):
        address.write(name, chosen)
    return chosen or list(default)


def control(name: str, value: object, write: Callable[[Any], None] | None = None) -> dict[str, Any]:
    """Keywords for a widget that shows `value`, and writes the user's choice to the address."""
    key = _key(name)
    st.session_state[key] = value

    def on_change() -> None:
        chosen = st.session_state[key]
        if write:
            write(chosen)
        elif isinstance(chosen, list):
            address.write(name, chosen or NOTHING)
        else:
            address.write(name, str(chosen))

    return {"key": key, "on_change": on_change}


def is_drawn(name: str) -> bool:
    """Whether the page had this control the last time that it ran."""
    return _key(name) in st.session_state


@contextmanager
def open_tab(labels: list[str], default: str | None = None) -> Iterator[str]:
    """Draws the tabs, and gives the open one's label to fill it by."""
    label = one("tab", labels, default or labels[0])
    tabs = st.tabs(labels, **control("tab", label))
    with tabs[labels.index(label)]:
        yield label


def _key(name: str) -> str:
    return f"view_{name}"
