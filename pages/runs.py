from functools import partial

import pandas as pd
import streamlit as st

from tcncf.core.settings import spelled
from tcncf.ui import visitors, widgets
from tcncf.ui.widgets import plain
from tcncf.workspace import archive, store
from tcncf.workspace.store import Record, Run


def megabytes(runs: list[Run]) -> str:
    return f"{sum(run.bytes_used for run in runs) / 1e6:,.0f} MB"


@st.dialog("Delete for good?")
def confirm_delete(runs: list[Run]) -> None:
    st.markdown(
        f"This removes {len(runs)} run{'s' * (len(runs) > 1)} and frees {megabytes(runs)}. It cannot be undone."
    )
    if st.button("Yes, delete", type="primary"):
        with widgets.errors_shown():
            for run in runs:
                run.delete()
            st.rerun()


@st.dialog("Rename")
def rename(run: Run, record: Record) -> None:
    name = st.text_input("Name", record.name, max_chars=100, help="Shown wherever a run is chosen.")
    if st.button("Save", type="primary"):
        with widgets.errors_shown():
            run.rename(name)
            st.rerun()


@st.dialog("Import a run")
def import_run() -> None:
    if file := st.file_uploader("Exported run", "zip", help="A file from Export, here or on another machine."):
        with widgets.errors_shown():
            archive.import_run(file.getvalue(), visitors.current())
            st.rerun()


def row_of(run: Run, record: Record) -> dict[str, object]:
    scores = {f"{kind} HR@10": record.test and record.test[kind]["hr@10"] for kind in ("sampled", "full")}
    return (
        {"name": record.name, "data": record.data_name, "status": run.status, "seed": record.settings.get("seed")}
        | {"epochs": len(record.history), **scores, "seconds": record.train_seconds, "MB": run.bytes_used / 1e6}
        | {"created": f"{record.created.astimezone():%Y-%m-%d %H:%M}", "id": run.id}
    )


def settings_table(chosen: list[tuple[Run, Record]]) -> pd.DataFrame:
    columns = {
        f"{n}. {record.name}": {name: spelled(getattr(record.settings, name)) for name in record.settings}
        for n, (_, record) in enumerate(chosen, 1)
    }
    table = pd.DataFrame(columns)
    if len(chosen) > 1:
        table = table[table.nunique(axis=1, dropna=False) > 1]
    return table.rename(index=lambda name: name.replace("_", " ").capitalize()).reset_index(names="setting")


widgets.heading("Runs", "Everything trained in this workspace: compare settings, rename, export or delete.")
runs, damaged = store.all_runs()
with st.container(horizontal=True, vertical_alignment="bottom"):
    help_ = "Words in a run's name, data, status or id."
    words = st.text_input("Filter", icon=":material/search:", help=help_, width=360, disabled=not runs).lower().split()
    with_studies = st.toggle("Studies' runs", help="List the runs that studies made as well.", disabled=not runs)
    st.space("stretch")
    if st.button("Import", icon=":material/upload:"):
        import_run()
for run, reason in damaged:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(plain(reason), icon=":material/broken_image:")
        if not visitors.is_shared() and st.button("Delete", key=run.id):
            confirm_delete([run])
if not runs:
    widgets.empty_state("Nothing has been trained yet.", "Train a model", "train")
    st.stop()

rows = [((run, record), row_of(run, record)) for run, record in runs if with_studies or not run.is_of_study]
rows = [
    (pair, row)
    for pair, row in rows
    if all(word in "{name} {data} {status} {id}".format(**row).lower() for word in words)
]
st.caption(f"{len(rows)} of {len(runs)} runs shown. Together, all use {megabytes([run for run, _ in runs])} of disk.")
if not rows:
    st.info("No run matches. Clear the filter, or switch on studies' runs.")
    st.stop()
tenths = {name: st.column_config.NumberColumn(format="%.1f") for name in ("seconds", "MB")}
key = f"table_{hash(tuple(row['id'] for _, row in rows))}"  # a new list must not inherit the old one's ticks
picked = widgets.table(pd.DataFrame(row for _, row in rows), on_select="rerun", key=key, column_config=tenths)
chosen = [rows[index][0] for index in picked.selection.rows]
if not chosen:
    st.caption("Tick one run to open, rename or export it, or several to see how their settings differ.")
    st.stop()

(run, record), is_one = chosen[0], len(chosen) == 1
is_mine = all(visitors.may_change(record.owner) for _, record in chosen)
with st.container(horizontal=True):
    if st.button("Open", icon=":material/show_chart:", disabled=not is_one):
        widgets.go("train", run)
    if st.button("Rename", icon=":material/edit:", disabled=not (is_one and is_mine)):
        rename(run, record)
    widgets.download(
        "Export",
        partial(archive.export_run, run),
        f"{run.id}.zip",
        disabled=not is_one or run.status == "running",
        help="One file, with the run's data set in it.",
    )
    if st.button(
        "Delete", icon=":material/delete:", disabled=not is_mine, help=None if is_mine else "Only your own runs."
    ):
        confirm_delete([run for run, _ in chosen])
widgets.section("Settings" if is_one else "Settings that differ")
if (settings := settings_table(chosen)).empty:
    st.caption("None: these runs have the same settings.")
else:
    widgets.table(settings, height="content", width="content")
