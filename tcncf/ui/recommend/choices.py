"""The page's choices. They live in the address, so they outlast a reload and a change of tab."""

import hashlib
from collections.abc import Callable, Collection
from typing import Any

import streamlit as st

from tcncf.ui import address

KEYS = (
    "k",
    "user",
    "fresh",
    "evaluation",
    "mute",
    "item",
    "with",
    "liked",
    "about",
    "similar",
    "seen",
    "new",
    "among",
    "without",
)
MAX_KEPT_TEXTS = 200
# Text that is longer than this stays on the server, and the address holds a name for it.
MAX_ADDRESS_LETTERS = 600
_KEPT_TEXT = "kept-"


def begin(data_key: str) -> None:
    """Back from another page, the visitor finds their choices again. Those made on other data are dropped."""
    last_data = st.session_state.get("recommend_data")
    remembered = st.session_state.get("recommend_choices", {})
    st.session_state["recommend_data"] = data_key
    if last_data not in (None, data_key):
        for key in KEYS:
            if key != "k":
                put(key, None)
    elif not any(key in st.query_params for key in KEYS):
        for key, values in remembered.items():
            address.write(key, values)
    st.session_state["recommend_choices"] = {key: several(key) for key in KEYS}


def one(key: str, default: str = "") -> str:
    return st.query_params.get(key, default)


def several(key: str) -> list[str]:
    return [value for value in dict.fromkeys(st.query_params.get_all(key)) if value]


def among(key: str, options: Collection[str], why: str) -> list[str]:
    """The values that are options. Any other is reported, and taken out of the address."""
    for value in several(key):
        if value not in options:
            address.not_applied(key, value, why)
    kept = [value for value in several(key) if value in options]
    if kept != several(key):
        put(key, kept)
    return kept


def put(key: str, value: str | list[str] | None) -> None:
    address.write(key, value)
    st.session_state.setdefault("recommend_choices", {})[key] = several(key)


def showing(key: str, value: object, written: Callable[[Any], str | list[str] | None] | None = None) -> dict[str, Any]:
    """Keywords for a widget that shows `value`, and puts a new one in the address, as `written` spells it."""
    widget = f"recommend_{key}_widget"
    st.session_state[widget] = value

    def changed() -> None:
        new = st.session_state[widget]
        put(key, written(new) if written else new)

    return {"key": widget, "on_change": changed}


def switch(key: str) -> dict[str, Any]:
    is_on = among(key, ["true", "false"], "It should be true or false.") == ["true"]
    return showing(key, is_on, lambda on: "true" if on else None)


def long_text(key: str) -> dict[str, Any]:
    text = one(key)
    if text.startswith(_KEPT_TEXT):
        if text not in _kept_texts():
            address.not_applied(key, text, "That list was too long for an address, and the app no longer has it.")
            put(key, None)
        text = _kept_texts().get(text, "")
    return showing(key, text, _shortened)


def _shortened(text: str) -> str | None:
    if len(text) <= MAX_ADDRESS_LETTERS:
        return text or None
    name = _KEPT_TEXT + hashlib.sha256(text.encode()).hexdigest()[:16]
    kept = _kept_texts()
    kept[name] = text
    if len(kept) > MAX_KEPT_TEXTS:
        del kept[next(iter(kept))]
    return name


@st.cache_resource
def _kept_texts() -> dict[str, str]:
    """For all visitors, oldest first."""
    return {}
