"""Keeping a page's choices in the address bar, and saying what a link asked for in vain."""

from collections.abc import Iterable
from typing import Any

import streamlit as st

from tcncf.ui.widgets import IN_URL, plain

MAX_QUOTED = 60


def kept(key: str, options: Iterable[object]) -> dict[str, Any]:
    """Keywords that keep a widget's choice in the address: `st.radio("Size", sizes, **kept("size", sizes))`.

    `options` are the widget's as it shows them, or a slider's range. Streamlit drops any other value in silence.
    """
    offered = {str(option) for option in options}
    for asked in st.query_params.get_all(key):
        if asked and asked not in offered:
            not_applied(key, asked)
    return IN_URL | {"key": key}


def read(key: str, options: Iterable[object]) -> str | None:
    """For a choice that no widget is bound to: the address's value, if it is one of these."""
    asked = st.query_params.get(key)
    if asked is None or asked in {str(option) for option in options}:
        return asked
    not_applied(key, asked)
    return None


def write(key: str, value: str | list[str] | None) -> None:
    """The other half of `read`. None, or an empty list, takes it out of the address."""
    values = [value] if isinstance(value, str) else value or []
    if st.query_params.get_all(key) == values:
        return
    if values:
        st.query_params[key] = values
    else:
        del st.query_params[key]


def not_applied(key: str, asked: str, why: str = "It is not one of the choices here.") -> None:
    message = f"Could not apply {key}={asked[:MAX_QUOTED]} from the address. {why}"
    st.warning(plain(message), icon=":material/link_off:")
