"""The Runs page's dialogs. Each checks again when its button is pressed, since the run may have changed meanwhile."""

from functools import partial

import streamlit as st

from tcncf import api
from tcncf.ui import visitors, widgets
from tcncf.ui.widgets import plain

MAX_NAMES_SHOWN = 8


def megabytes(runs: list[api.Run]) -> str:
    return f"{sum(run.bytes_used for run in runs) / 1e6:,.1f} MB"


@st.dialog("Delete for good?")
def delete(names: dict[api.Run, str]) -> None:
    runs = list(names)
    lines = [f"- {plain(name)}" for name in list(names.values())[:MAX_NAMES_SHOWN]]
    if len(runs) > MAX_NAMES_SHOWN:
        lines.append(f"- and {len(runs) - MAX_NAMES_SHOWN} more")
    st.markdown("\n".join(lines))
    st.markdown(f"This frees {megabytes(runs)}. It cannot be undone.")
    if any(run.is_of_study for run in runs):
        st.warning("A study that loses a run is incomplete until it is resumed.", icon=":material/science:")
    if st.button("Yes, delete", type="primary"):
        with widgets.errors_shown():
            api.delete_runs(runs)
            st.session_state["ticked_runs"] = []
            st.rerun()


@st.dialog("Rename")
def rename(run: api.Run, name: str) -> None:
    with st.form("rename", border=False):
        name = st.text_input("Name", name, max_chars=api.MAX_NAME_LENGTH, help="Shown wherever a run is chosen.")
        is_saved = st.form_submit_button("Save", type="primary")
    if is_saved:
        with widgets.errors_shown():
            run.rename(name)
            st.rerun()


@st.dialog("Export")
def export(run: api.Run) -> None:
    with widgets.errors_shown():
        api.check_exportable(run)
        st.markdown(f"One file with the model and the whole of its data set, **{plain(run.data_name)}**.")
        widgets.download("Download", partial(api.exported, run), f"{run.id}.zip", type="primary")


@st.dialog("Import a run")
def import_run() -> None:
    file = st.file_uploader(
        "Exported run",
        "zip",
        max_upload_size=api.MAX_EXPORT_GIGABYTES * 1024,
        help="A file from Export, here or on another machine.",
    )
    if file:
        with widgets.errors_shown():
            run = api.import_run(file.getvalue(), visitors.current())
            st.session_state["ticked_runs"] = [run.id]
            st.rerun()
