"""Choosing data or a run. Both choices follow from page to page."""

from collections import Counter
from functools import cache

import streamlit as st

from tcncf import api
from tcncf.api import Dataset, Record, Run
from tcncf.core.errors import UserError
from tcncf.core.progress import silent
from tcncf.ui import address, widgets

DATA_HELP = (
    "sample holds real film ratings, shop real purchases, and synthetic is generated. Add more on the Data page."
)


def data_names() -> dict[str, str]:
    """From the name that is shown to what `dataset` opens."""
    stored = [
        entry for entry in api.stored_data() if entry.name not in api.SHIPPED or entry.key != dataset(entry.name).key
    ]
    names = {name: name for name in api.SHIPPED}
    uses = Counter([*names, *(entry.name for entry in stored)])
    for key, name, _ in sorted(stored, key=lambda entry: (entry.name, entry.key)):
        names[f"{name} ({key[:6]})" if uses[name] > 1 else name] = key
    return names


def dataset(name_or_key: str) -> Dataset:
    return _shipped(name_or_key) if name_or_key in api.SHIPPED else api.load(name_or_key)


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

    def picked(run_id: str) -> None:
        st.session_state["next_run"] = run_id

    held = widgets.holding("run_picker", shown.id, picked, labels[shown.id])
    st.selectbox("Run", labels, list(labels).index(shown.id), labels.__getitem__, help=help_, **held)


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


@cache
def _shipped(name: str) -> Dataset:
    return api.load(name, progress=silent)
