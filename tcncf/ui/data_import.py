"""Bringing data in: upload and map columns, download MovieLens, or generate some."""

from typing import Any

import pandas as pd
import streamlit as st

from tcncf.data import download, sources, synthetic
from tcncf.data.dataset import Dataset
from tcncf.data.readers import interpret, values
from tcncf.data.readers.bundle import Upload
from tcncf.data.readers.interpret import NO_COLUMN, Reading, Tables
from tcncf.ui import visitors, widgets
from tcncf.ui.widgets import described
from tcncf.workspace import datasets

PREVIEW_ROWS = 8
EXAMPLE = "customer,product,date\nC001,tea,2024-03-01\nC001,honey,2024-03-08\nC002,tea,2024-03-09"
RECIPE_STEPS: dict[str, Any] = {"history": [4, 6, 10, 20, 40, 80], "noise": 0.1, "attribute_signal": 0.1, "drift": 0.1}


def upload_form() -> None:
    round_ = st.session_state.setdefault("upload_round", 0)
    helps = {
        "Interactions": "A row for each time a user chose an item: CSV, TSV, ::, Parquet, xlsx or RecBole's files, "
        "plain, gzipped or zipped. A MovieLens zip works as it is.",
        "Users (optional)": "An id column, then any attributes: categories, lists or numbers.",
        "Items (optional)": "An id column, a title, then any attributes: categories, lists or numbers.",
    }
    files = [
        column.file_uploader(label, key=f"{label}_{round_}", help=help_)
        for (label, help_), column in zip(helps.items(), st.columns(3), strict=True)
    ]
    source: Any = files[0]
    if not source and not visitors.is_shared():
        help_ = "A file, zip or folder on the machine that runs the app."
        source = st.text_input("Or a path on this computer", key=f"path_{round_}", help=help_).strip()
    if not source:
        st.caption("Start with the interactions. Only a user and an item are needed, under any column names:")
        st.code(EXAMPLE, None, width=360)
        return
    with st.expander("If the preview looks wrong"):
        answers = {"Look and see": None, "The file has one": True, "The file has none": False}
        header = answers[st.selectbox(options=answers, **described(Reading, "header"))]
        encoding = st.text_input(placeholder="Unicode or Western European", **described(Reading, "encoding")).strip()
    reading = Reading(header=header, encoding=encoding or None)
    identity = [getattr(file, "file_id", file) for file in (source, *files[1:])], reading
    if st.session_state.get("tables", [None])[0] != identity:
        main, users, items = (Upload(file.name, file.getvalue()) if file else None for file in files)
        with st.spinner("Reading"):
            st.session_state["tables"] = (
                identity,
                sources.read(main or source, users, items, reading),
                sources.name_of(main or source),
            )
    _, tables, name = st.session_state["tables"]
    if isinstance(tables, Tables):
        reading = Reading.checked(**_mapping(tables, str(identity)))
    name = (
        st.text_input("Name", name, max_chars=60, help="What the app calls this data set.", width=360).strip() or name
    )
    if st.button("Save data set", type="primary", icon=":material/check:"):
        with st.spinner("Saving"):
            _keep(interpret.interpret(name, tables, reading) if isinstance(tables, Tables) else tables)


def download_form() -> None:
    st.caption("GroupLens does not allow these to be passed on, so they come from its own server.")
    for (name, edition), column in zip(download.EDITIONS.items(), st.columns(3, border=True), strict=True):
        column.markdown(f"**{edition.summary}** :gray[{edition.bytes / 1e6:.0f} MB]")
        if column.button("Download", key=name, icon=":material/download:"):
            with widgets.progress_bar() as progress:
                _keep(sources.load(download.fetch(name, lambda done: progress("Downloading", done))))


def recipe_controls(defaults: synthetic.Recipe) -> synthetic.Recipe:
    chosen = {}
    for (name, steps), column in zip(RECIPE_STEPS.items(), st.columns(4), strict=True):
        common: dict[str, Any] = (
            described(synthetic.Recipe, name) | widgets.IN_URL | {"key": name, "value": getattr(defaults, name)}
        )
        if isinstance(steps, list):
            chosen[name] = column.select_slider(options=steps, **common)
        else:
            chosen[name] = column.slider(min_value=0.0, max_value=1.0, step=steps, format="%.1f", **common)
    return defaults.model_copy(update=chosen)


def generate_form() -> None:
    st.caption("Generated data, not real people: useful because you decide what the pattern is.")
    recipe = recipe_controls(synthetic.Recipe())
    if st.button("Generate and save", type="primary", icon=":material/casino:"):
        _keep(synthetic.generate(recipe))


def _mapping(tables: Tables, key: str) -> dict[str, Any]:
    rows, chosen = tables.interactions.rename(columns=str), dict[str, Any]()

    def choose(name: str, table: pd.DataFrame, guessed: str | None, optional: bool = True) -> str | None:
        options = [NO_COLUMN] * optional + list(map(str, table.columns))
        index = options.index(guessed) if guessed else 0 if optional else None
        chosen[name] = st.selectbox(options=options, index=index, key=name + key, **described(Reading, name))
        return None if chosen[name] == NO_COLUMN else chosen[name]

    controls, preview = st.columns([1, 2], gap="medium")
    with controls:
        role = {
            name: choose(f"{name}_column", rows, column, name not in ("user", "item"))
            for name, column in interpret.guess_roles(rows).items()
        }
    with preview:
        _preview(rows)
        with st.container(horizontal=True):
            for name in ("min_per_user", "min_per_item"):
                chosen[name] = st.number_input(min_value=1, **described(Reading, name))
            if role["rating"]:
                chosen["min_rating"] = st.number_input(
                    value=None, placeholder="any", format="%g", **described(Reading, "min_rating")
                )
        if role["event"]:
            kinds = values.texts(rows[role["event"]]).str.lower().value_counts().index[:50].tolist()
            chosen["events"] = (
                ",".join(st.multiselect(options=kinds, placeholder="All", **described(Reading, "events"))) or None
            )
        if role["time"] and values.is_ambiguous(rows[role["time"]]):
            st.warning("These dates could have the day or the month first. Choose below.", icon=":material/event:")
            order = st.segmented_control(options=["Day first", "Month first"], **described(Reading, "day_first"))
            chosen["day_first"] = None if order is None else order == "Day first"
    for kind, table in (("user", tables.users), ("item", tables.items)):
        if table is not None:
            table = table.reset_index(drop=table.index.name is None).rename(columns=str)
            controls, preview = st.columns([1, 2], gap="medium")
            with controls:
                id_column = choose(f"{kind}_id_column", table, interpret.guess_id(table, kind, role[kind]), False)
                if kind == "item":
                    choose("title_column", table, interpret.guess_title(table, id_column or ""))
            with preview:
                _preview(table, 4)
    return chosen


def _preview(table: pd.DataFrame, rows: int = PREVIEW_ROWS) -> None:
    st.caption(f"The first of {len(table):,} rows:")
    st.dataframe(table.head(rows).astype("str"), hide_index=True, placeholder="")


def _keep(data: Dataset) -> None:
    datasets.save(data)
    st.session_state.pop("tables", None)
    st.session_state["upload_round"] = st.session_state.get("upload_round", 0) + 1
    st.session_state["saved_data"] = data
    st.rerun()
