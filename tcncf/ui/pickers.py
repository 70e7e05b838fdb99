"""Choosing data, a run, a user or an item. The choice of data and run follows from page to page."""

from collections import Counter
from collections.abc import Callable
from functools import cache

import numpy as np
import streamlit as st

from tcncf import api
from tcncf.core.errors import UserError
from tcncf.data import sources
from tcncf.data.dataset import Dataset, Side
from tcncf.ui import address
from tcncf.workspace import datasets
from tcncf.workspace.store import Record, Run

# A longer list than this is searched on the server instead of being sent to the browser.
MAX_OPTIONS = 300
DATA_HELP = (
    "sample holds real film ratings, shop real purchases, and synthetic is generated. Add more on the Data page."
)


def data_names() -> dict[str, str]:
    """From the name that is shown to what `dataset` opens."""
    stored = [
        entry
        for entry in datasets.all_stored()
        if entry.name not in sources.SHIPPED or entry.key != dataset(entry.name).key
    ]
    names = {name: name for name in sources.SHIPPED}
    uses = Counter([*names, *(entry.name for entry in stored)])
    for key, name, _ in sorted(stored, key=lambda entry: (entry.name, entry.key)):
        names[f"{name} ({key[:6]})" if uses[name] > 1 else name] = key
    return names


def dataset(name_or_key: str) -> Dataset:
    return _shipped(name_or_key) if name_or_key in sources.SHIPPED else datasets.load(name_or_key)


def choose_data(key: str = "data") -> Dataset:
    names = data_names()
    if st.session_state.get("chosen_data") in names and key not in st.session_state and key not in st.query_params:
        st.session_state[key] = st.session_state["chosen_data"]
    name = st.selectbox("Data", names, help=DATA_HELP, **address.kept(key, names))
    st.session_state["chosen_data"] = name
    return dataset(names[name])


def remember_data(data: Dataset) -> None:
    """For the next `choose_data`. Call it before that widget is drawn."""
    name = data_name_of(data.key) or data.name
    st.session_state["chosen_data"] = name
    st.session_state["data"] = name


def data_name_of(key: str) -> str | None:
    """None for data that is not stored, or is shipped."""
    return next((name for name, its_key in data_names().items() if its_key == key), None)


def run_label(run: Run, record: Record) -> str:
    return f"{record.name} · {record.data_name} · {record.created.astimezone():%d %b %H:%M} · {run.id[-4:]}"


def choose_run(runs: list[tuple[Run, Record]], help_: str) -> tuple[Run, Record]:
    """`runs` is not empty."""
    wanted = wanted_run(runs)
    assert wanted is not None
    run_picker(runs, wanted[0], help_)
    return wanted


def wanted_run(runs: list[tuple[Run, Record]]) -> tuple[Run, Record] | None:
    """The run just picked, or the one in the address, or the one last looked at, or else the first."""
    state = st.session_state
    by_id = {run.id: (run, record) for run, record in runs}
    linked = st.query_params.get("run")
    wanted = state.pop("next_run", None) or linked or state.get("chosen_run")
    if linked and wanted == linked and linked not in by_id:
        _say_why_not(linked)
    found = by_id[wanted] if wanted in by_id else next(iter(runs), None)
    state["chosen_run"] = found[0].id if found else None
    address.write("run", state["chosen_run"])
    return found


def run_picker(runs: list[tuple[Run, Record]], shown: Run, help_: str) -> None:
    """What is picked here is the next `wanted_run`."""
    records = {run.id: record for run, record in runs}
    labels = {
        run_id: f"{label} · {records[run_id].created.astimezone():%d %b %H:%M}"
        for run_id, label in api.labels_of(records).items()
    }
    st.session_state["run_picker"] = shown.id

    def picked() -> None:
        st.session_state["next_run"] = st.session_state["run_picker"]

    st.selectbox("Run", labels, format_func=labels.__getitem__, key="run_picker", on_change=picked, help=help_)


def _say_why_not(run_id: str) -> None:
    try:
        _ = api.open_run(run_id).record
    except UserError as error:
        if run_id == st.session_state.get("chosen_run") and isinstance(error, api.Deleted):
            st.warning("The run that you were looking at was deleted.", icon=":material/delete:")
        else:
            address.not_applied("run", run_id, error.worded("app"))
    else:
        address.not_applied("run", run_id, "That run is not one of the choices on this page.")


def item_options(items: Side, order: np.ndarray, key: str) -> tuple[list[int], Callable[[int], str]]:
    """Item indices, in this order, and their labels. A long catalogue gets a search box."""
    if len(items) > MAX_OPTIONS:
        help_ = "Part of a title, or an id. Without it, the list below holds the most popular items."
        query = st.text_input("Search the catalogue", key=f"{key}_search", icon=":material/search:", help=help_).strip()
        if query:
            matches = np.asarray(items.titles.str.contains(query, case=False, regex=False) | (items.ids == query))
            order = order[matches[order]]
    already = [
        item for item in np.ravel(st.session_state.get(key, [])).tolist() if item is not None and item < len(items)
    ]
    options = list(dict.fromkeys([*already, *order[:MAX_OPTIONS].tolist()]))
    labels = dict(zip(options, (items.titles[options] + " · " + items.ids[options]).tolist(), strict=True))
    return options, lambda item: labels.get(item, "")


@cache
def _shipped(name: str) -> Dataset:
    return sources.load(name)
