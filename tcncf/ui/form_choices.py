"""What has been chosen on the Train page: the data, the model, and each setting that is not left to its default.

The choices live in the session, and the address mirrors them. Streamlit's own binding will not do here, since a
setting's default follows the other settings, and a value that it rejects is dropped without a word.
"""

import math
import time
from contextlib import suppress
from typing import Any

import streamlit as st

from tcncf import api
from tcncf.api import Record
from tcncf.core import registry, resolving
from tcncf.core.errors import UserError
from tcncf.core.settings import Setting, spelled
from tcncf.ui import address, pickers

Choices = dict[str, Any]

PAPER = Setting(
    "paper",
    False,
    "SGD with the paper's batch and rate for this factor size, and nothing of ours. It learns slowly.",
    label="The paper's own settings",
)
# The rest of the page's address.
OF_THE_VIEW = ("run", "overlay", "curves", "user", "epoch")
ADDRESS_LAG_SECONDS = 3.0


def current(watched: Record | None, is_linked_run: bool) -> Choices:
    """The choices, to be changed in place. A link's settings come first; without any, the watched run's do."""
    state = st.session_state
    linked = {key: st.query_params.get_all(key) for key in st.query_params if key not in OF_THE_VIEW}
    if "choices" in state and (is_address_behind() or linked == _as_address(state["choices"])):
        return state["choices"]
    data_name = state.get("chosen_data") or "sample"
    state["choices"] = {"data": data_name, "model": resolving.MODEL.default} | _read(linked)
    state["linked_choices"] = set(linked)
    if watched and not linked and (is_linked_run or state.get("chosen_data") in (None, watched.data_name)):
        take_from(watched)
    return state["choices"]


def mark_edited() -> None:
    st.session_state["edited_at"] = time.monotonic()


def is_address_behind() -> bool:
    """Just after an edit or a start, the browser may still send the address from before it."""
    return time.monotonic() - st.session_state.get("edited_at", -math.inf) < ADDRESS_LAG_SECONDS


def take_from(record: Record) -> None:
    """Those of a run, unless its data or its plug-in is missing."""
    with suppress(UserError):
        chosen = api.beyond_defaults(pickers.dataset(record.data_key), dict(record.settings))
        name = pickers.data_name_of(record.data_key) or record.data_name
        st.session_state["choices"].clear()
        st.session_state["choices"].update({"data": name} | chosen)


def drop(choices: Choices, name: str, why: str) -> None:
    """A choice whose control has gone needs no word, but a link's does."""
    value = choices.pop(name)
    if name in st.session_state.get("linked_choices", ()):
        address.not_applied(name, spelled(value), why)


def write_to_address(choices: Choices) -> None:
    """All at once, so that the browser's Back undoes one edit."""
    st.session_state["linked_choices"] = set()
    present = {key: st.query_params.get_all(key) for key in st.query_params}
    if {key: present[key] for key in present if key not in OF_THE_VIEW} == _as_address(choices):
        return
    for key in present.keys() - choices.keys() - set(OF_THE_VIEW):
        del st.query_params[key]
    st.query_params.update(_as_address(choices))


def _as_address(choices: Choices) -> dict[str, list[str]]:
    written = {}
    for name, value in choices.items():
        if isinstance(value, tuple):
            written[name] = list(value) or [""]
        else:
            written[name] = [value if isinstance(value, str) else spelled(value)]
    return written


def _read(linked: dict[str, list[str]]) -> Choices:
    choices: Choices = {}
    for name in sorted(linked, key=lambda name: name != "model"):
        try:
            choices[name] = _parsed(name, linked[name], choices.get("model", resolving.MODEL.default))
        except UserError as error:
            address.not_applied(name, ", ".join(linked[name]), error.worded("app"))
    return choices


def _parsed(name: str, texts: list[str], model: str) -> Any:
    if name == "data":
        return texts[-1]
    of_the_model = resolving.declared_for(resolving.resolve({"model": model})) | {"paper": PAPER}
    setting = of_the_model.get(name) or resolving.every_setting_named(name)
    if isinstance(setting.default, tuple):
        value = setting.parse(",".join(texts).replace(" ", ","))  # an address reads + as a space
        picked = value
    else:
        value = setting.parse(texts[-1])
        picked = (value,)
    if setting.picks:
        for component in picked:
            registry.get(setting.picks, component)
    return value
