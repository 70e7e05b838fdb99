from contextlib import suppress

import pandas as pd
import streamlit as st

from tcncf import api
from tcncf.core import registry, resolving
from tcncf.core.settings import spelled
from tcncf.ui import run_dialogs, visitors, widgets
from tcncf.ui.widgets import IN_URL, plain

Listed = list[tuple[api.Run, api.Record]]

SEARCHED = ("name", "data", "question", "status", "id")
SCORES = ("full HR@10", "full NDCG@10", "sampled HR@10")


def row_of(run: api.Run, record: api.Record) -> dict[str, object]:
    summary = run.summary
    return {
        "name": record.name,
        "data": summary["data"],
        "question": registry.title_of("split", summary["split"]),
        "status": summary["status"],
        "seed": record.settings.get("seed"),
        "epochs": summary["epochs"],
        **{score: summary[score] for score in SCORES},
        "seconds": summary["seconds"],
        "MB": run.bytes_used / 1e6,
        "created": f"{record.created.astimezone():%Y-%m-%d %H:%M}",
        "id": run.id,
    }


def import_button() -> None:
    if st.button("Import", icon=":material/upload:", help="Add a run that was exported, here or on another machine."):
        run_dialogs.import_run()


def filter_bar(runs: Listed) -> tuple[Listed, list[str]]:
    """The runs that the switches let through, and the words to look for."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        help_ = "Words in a run's name, data, question, status or id."
        text = st.text_input("Filter", key="filter", icon=":material/search:", help=help_, width=360, **IN_URL)
        help_ = "List only the runs that were started or imported in this browser."
        only_mine = visitors.is_shared() and st.toggle("Mine", key="mine", help=help_, **IN_URL)
        help_ = "List the runs that studies made as well."
        with_studies = st.toggle("Studies' runs", key="studies", help=help_, **IN_URL)
        import_button()  # not at the right edge, where the table's toolbar would cover it
    if only_mine:
        runs = [(run, record) for run, record in runs if visitors.may_change(record.owner)]
    if not with_studies:
        ticked = st.session_state.get("ticked_runs", [])  # as a run is once it has been imported
        runs = [(run, record) for run, record in runs if not run.is_of_study or run.id in ticked]
    return runs, text.casefold().split()


def matching_rows(runs: Listed, words: list[str]) -> list[dict[str, object]]:
    rows = []
    for run, record in runs:
        with suppress(api.Deleted):
            row = row_of(run, record)
            text = " ".join(str(row[column]) for column in SEARCHED).casefold()
            if all(word in text for word in words):
                rows.append(row)
    return rows


def tick_runs(rows: pd.DataFrame) -> list[str]:
    """Streamlit keeps ticks by position, which changes when anyone starts a run. We keep them by id."""
    ids = rows["id"].tolist()
    key = f"table_{hash(tuple(ids))}"

    def remember() -> None:
        st.session_state["ticked_runs"] = [ids[place] for place in st.session_state[key].selection.rows]

    ticked = [run_id for run_id in st.session_state.get("ticked_runs", []) if run_id in ids]
    formats = {name: st.column_config.NumberColumn(format="%.1f") for name in ("seconds", "MB")}
    selection = {"selection": {"rows": [ids.index(run_id) for run_id in ticked]}}
    widgets.table(rows, key=key, on_select=remember, selection_default=selection, column_config=formats)
    return ticked


def say_if_ticked_runs_are_gone(known: set[str]) -> None:
    ticked = st.session_state.get("ticked_runs", [])
    if gone := [run_id for run_id in ticked if run_id not in known]:
        st.info(f"Deleted elsewhere since you ticked it: {plain(', '.join(gone))}.", icon=":material/delete:")
        st.session_state["ticked_runs"] = [run_id for run_id in ticked if run_id in known]


def actions(chosen: Listed) -> None:
    run, record = chosen[0]
    is_one = len(chosen) == 1
    is_mine = all(visitors.may_change(its.owner) for _, its in chosen)
    not_mine = None if is_mine else "Only your own runs."
    with st.container(horizontal=True):
        if st.button("Open", icon=":material/show_chart:", disabled=not is_one):
            widgets.go("train", run)
        if st.button("Rename", icon=":material/edit:", disabled=not (is_one and is_mine), help=not_mine):
            run_dialogs.rename(run, record.name)
        if st.button("Export", icon=":material/download:", disabled=not is_one):
            run_dialogs.export(run)
        wants_everything = st.button(
            "Train on everything",
            icon=":material/all_inclusive:",
            disabled=not (is_one and api.can_train_on_everything(record)),
            help="A new run for real use: the same settings and best number of epochs, with nothing held out.",
        )
        if st.button("Delete", icon=":material/delete:", disabled=not is_mine, help=not_mine):
            run_dialogs.delete({each: its.name for each, its in chosen})
    if wants_everything:
        widgets.go("train", api.submit_on_everything(run, visitors.current()))


def settings_table(chosen: Listed) -> pd.DataFrame:
    columns = {}
    for number, (_, record) in enumerate(chosen, 1):
        columns[f"{number}. {record.name}"] = {name: spelled(value) for name, value in record.settings.items()}
    table = pd.DataFrame(columns)
    if len(chosen) > 1:
        table = table[table.nunique(axis=1, dropna=False) > 1]
    titles = {name: setting.title for name, setting in resolving.every_setting().items()}
    return table.rename(index=titles).reset_index(names="setting")


widgets.heading("Runs", "Everything trained in this workspace: compare settings, rename, export or delete.")
runs, damaged = api.all_runs()
by_id = {run.id: (run, record) for run, record in runs}
with st.container():  # one place for every notice, so that the table stays where it is
    say_if_ticked_runs_are_gone(set(by_id))
    for run, reason in damaged:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(plain(reason), icon=":material/broken_image:")
            if not visitors.is_shared() and st.button("Delete", key=run.id):
                run_dialogs.delete({run: run.id})
if not runs:
    widgets.empty_state("Nothing has been trained yet.", "Train a model", "train")
    import_button()
    st.stop()

listed, words = filter_bar(runs)
rows = matching_rows(listed, words)
if not rows:
    st.info("No run matches. Clear the filter, or change the switches beside it.")
    st.stop()
table = pd.DataFrame(rows).astype({"seed": "Int64"} | dict.fromkeys(SCORES, float))
chosen = [by_id[run_id] for run_id in tick_runs(table)]
disk = run_dialogs.megabytes([run for run, _ in runs])
st.caption(f"{len(rows)} of {len(runs)} runs shown. Together, all use {disk} of disk.")
if not chosen:
    st.markdown("Tick one run to open, rename or export it, or several to see how their settings differ.")
    st.stop()

actions(chosen)
widgets.section("Settings" if len(chosen) == 1 else "Settings that differ")
settings = settings_table(chosen)
if settings.empty:
    st.caption("None: these runs have the same settings.")
else:
    widgets.table(settings, height="content", width="content")
