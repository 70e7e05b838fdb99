"""Uploading one's own files: the reading is shown as it stands, and can be corrected before it is saved."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from tcncf import api
from tcncf.core.errors import UserError
from tcncf.ui import data_profile, visitors, widgets
from tcncf.ui.data_import import keep
from tcncf.ui.reading_controls import Controls
from tcncf.ui.widgets import KEPT, plain

PREVIEW_ROWS = 5
EXAMPLE = "customer,product,date\nC001,tea,2024-03-01\nC001,honey,2024-03-08\nC002,tea,2024-03-09"
SLOTS = {
    "Interactions": "A row for each time a user chose an item: CSV, TSV, Parquet, a workbook, JSON lines or RecBole's "
    "files, plain, gzipped or zipped. A MovieLens zip works as it is.",
    "Users (optional)": "An id column, then any attributes: categories, lists or numbers.",
    "Items (optional)": "An id column, a title, then any attributes or descriptions.",
    "Test (optional)": "Interactions to test on, in the same columns. Without it, some of the others are held out.",
}


def upload_form() -> None:
    # Every widget's key holds the round, so a new round is an empty form.
    state = st.session_state.setdefault("upload", {"round": 0, "files": {}})
    source, users, items, test = _sources(state)
    if not source:
        st.caption("Start with the interactions. Only a user and an item are needed, under any column names:")
        st.code(EXAMPLE, None, width=360)
        return

    controls = Controls(f"{state['round']}_{source.name if isinstance(source, api.Upload) else source}")
    inputs = (source, users, items, test)
    tables = data = problem = None
    try:
        with st.spinner("Reading"):
            controls.offer_sheets(*_latest("sheets", inputs, lambda: _sheets(source, users, items)))
            how = api.Reading.checked(**controls.about_files())
            tables = _latest("tables", (inputs, how), lambda: api.read_tables(source, users, items, test, how))
            if isinstance(tables, api.Dataset):
                data = tables
            else:
                reading = api.Reading.checked(**controls.about_files(), **controls.about_tables(tables))
                name = api.name_of(source) + reading.filters
                data = _latest("data", (inputs, reading), lambda: api.interpret_tables(name, tables, reading))
    except UserError as error:
        problem = error
    if isinstance(problem, api.Question):
        controls.bring_forward(problem.about)
        st.warning(plain(problem.worded("app")), icon=":material/help:")
    elif problem is not None:
        st.error(plain(problem.worded("app")), icon=":material/error:")
    else:
        st.empty()  # so that the controls keep their place in the page

    left, right = st.columns([2, 3], gap="large")
    with left:
        widgets.section("What is what", "Grey values were found from the files. Choose another to correct one.")
        controls.draw(tables if isinstance(tables, api.Tables) else None, data)
    with right:
        if data is not None or tables is not None:
            widgets.section("How it reads")
        if data is not None:
            st.markdown(f"**{plain(api.data_headline(data))}**")
            if notes := api.data_notes(data, "app"):
                st.info("\n\n".join(map(plain, notes)), icon=":material/info:")
            data_profile.facts(data)
            _save(data, state)
        if isinstance(tables, api.Tables):
            _previews(tables)


def _sources(state: dict[str, Any]) -> list[Any]:
    """Streamlit forgets an upload when its tab is hidden, so each is taken out of its widget at once."""
    files = state["files"]

    def take(label: str, key: str) -> None:
        if file := st.session_state[key]:
            files[label] = api.Upload(file.name, file.getvalue())

    for (label, help_), column in zip(SLOTS.items(), st.columns(len(SLOTS)), strict=True):
        key = f"file_{label}_{state['round']}"
        if label not in files:
            limit = api.MAX_FILE_BYTES >> 20
            column.file_uploader(label, key=key, help=help_, on_change=take, args=(label, key), max_upload_size=limit)
            continue
        with column.container(border=True, gap=None, height="stretch"):
            st.caption(label)
            st.text(files[label].name)
            st.button(
                "Remove", f"remove_{key}", type="tertiary", icon=":material/close:", on_click=files.pop, args=(label,)
            )

    sources = [files.get(label) for label in SLOTS]
    if sources[0] is None and not visitors.is_shared():
        help_ = "A file, zip or folder on the machine that runs the app."
        sources[0] = st.text_input(
            "Or a path on this computer", key=f"path_{state['round']}", help=help_, **KEPT
        ).strip()
    return sources


def _sheets(source: api.Source, users: api.Source | None, items: api.Source | None) -> list[list[str]]:
    return [api.sheet_names(file or source) for file in (source, users, items)]


def _latest[Result](name: str, inputs: object, make: Callable[[], Result]) -> Result:
    """Make it again only if the inputs have changed. One result is kept for each visitor."""
    made = st.session_state["upload"].setdefault("made", {})
    if name not in made or made[name][0] != inputs:
        made[name] = (inputs, make())
    return made[name][1]


def _save(data: api.Dataset, state: dict[str, Any]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(
            "Name",
            placeholder=data.name,
            max_chars=api.MAX_NAME_LETTERS,
            help="What the app calls this data set.",
            key=f"name_{state['round']}",
            **KEPT,
        )
        is_pressed = st.button("Save data set", type="primary", icon=":material/check:")
    if is_pressed:
        with widgets.errors_shown(), st.spinner("Saving"):
            keep(api.load(data, name=name.strip() or None))
            st.session_state["upload"] = {"round": state["round"] + 1, "files": {}}
            st.rerun()


def _previews(tables: api.Tables) -> None:
    for table in (tables.interactions, tables.users, tables.items, tables.test):
        if table is not None:
            st.caption(plain(f"{table.name}: the first of {len(table.cells):,} rows"))
            st.dataframe(table.preview(PREVIEW_ROWS), hide_index=True, placeholder="")
