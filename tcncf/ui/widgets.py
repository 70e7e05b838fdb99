"""Small pieces that every page uses, so that they all look and speak alike."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import plotly.graph_objects as graphs
import streamlit as st
from pydantic import BaseModel

from tcncf.api import Run
from tcncf.core import exports
from tcncf.core.errors import UserError
from tcncf.core.paths import APP_FOLDER
from tcncf.core.progress import Progress

IN_URL: dict[str, Any] = {"bind": "query-params"}
KEPT: dict[str, Any] = {"persist_state": "session"}
# On a phone, a chart's toolbars would cover its labels.
_PAGE_STYLE = """<style>
@media (min-width: 900px) { [data-testid="stMainBlockContainer"] { padding: 3.9rem 2.5rem 4rem; } }
@media (max-width: 640px) { .modebar-container, [data-testid="stElementToolbar"] { display: none !important; } }
</style>"""


def heading(title: str, purpose: str) -> None:
    st.html(_PAGE_STYLE)
    with st.container(gap=None):
        st.title(title, anchor=False)
        st.markdown(f":gray[{purpose}]")
        st.space("xsmall")


def section(title: str, help_: str | None = None) -> None:
    st.subheader(title, anchor=False, help=help_)


def plain(text: object) -> str:
    """Users' text for anywhere that renders Markdown. The joiner stops links, emoji and colour codes too."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", lambda mark: "\\" + mark[0], " ".join(str(text).split()))
    return re.sub(r"(\\[:@]|www|\\[-<>](?=\\))(?! )", "\\1\u2060", escaped)


@contextmanager
def errors_shown() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        st.error(plain(error.worded("app")), icon=":material/error:")
    except OSError as error:
        st.error(plain(f"A file could not be read or written: {error.strerror}."), icon=":material/error:")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """For work done in the page. Any click, Stop included, ends the script at its next report."""
    place, shown = st.empty(), [("", -1.0)]
    bar = None

    def progress(phase: str, done: float) -> None:
        nonlocal bar
        if bar is None:
            row = place.container(horizontal=True, vertical_alignment="bottom")
            bar = row.empty()
            row.button("Stop", key="halt", icon=":material/stop:")
        if shown[0] != (phase, round(done * 40)):
            shown[0] = (phase, round(done * 40))
            bar.progress(min(1.0, done), phase)

    yield progress
    place.empty()


def page_path(name: str) -> Path:
    return APP_FOLDER / "pages" / f"{name}.py"


def go(page: str, run: Run) -> None:
    st.session_state["chosen_run"] = run.id
    st.switch_page(page_path(page), query_params={"run": run.id})


def empty_state(message: str, next_step: str, page: str) -> None:
    with st.container(border=True, horizontal_alignment="center"):
        st.space("small")
        st.markdown(message, text_alignment="center")
        if st.button(next_step, type="primary"):
            st.switch_page(page_path(page))
        st.space("small")


def holding(name: str, value: Any, edit: Callable[[Any], None], shown_as: object = None) -> dict[str, Any]:
    """Keywords for a widget whose value the page may change too. Give the widget `value` as its default.

    Setting its state instead would race with a live page's ticks, which send back the value that the browser still
    has. So a new value from the page, or new words `shown_as` for it, makes a new widget.
    """
    state = st.session_state
    version, words = state.get(f"{name}_version", (0, shown_as))
    if state.get(f"{name}_{version}", value) != value or words != shown_as:
        version += 1
    state[f"{name}_version"] = (version, shown_as)
    key = f"{name}_{version}"

    def changed() -> None:
        # Streamlit also calls this for a widget that has been replaced, when a late message still holds its value.
        if st.session_state[f"{name}_version"][0] == version:
            edit(st.session_state[key])

    return {"key": key, "on_change": changed}


def described(model: type[BaseModel], name: str) -> dict[str, Any]:
    """A widget's label and help, from the setting that it edits."""
    field = model.model_fields[name]
    return {"label": field.title, "help": field.description}


def chart(figure: graphs.Figure, key: str) -> None:
    """The camera button saves it as an image."""
    config = {
        "modeBarButtons": [["toImage"]],
        "displaylogo": False,
        "toImageButtonOptions": {"scale": 3, "filename": key},
    }
    st.plotly_chart(figure, key=key, config=config)


def table(rows: pd.DataFrame, **options: Any) -> Any:
    decimals = {name: st.column_config.NumberColumn(format="%.4f") for name in rows.select_dtypes(float)}
    given = decimals | options.pop("column_config", {})
    config = {name: given.get(name, {}) | {"label": name[:1].upper() + name[1:]} for name in rows.columns}
    return st.dataframe(rows, hide_index=True, placeholder="", column_config=config, **options)


def downloads(rows: pd.DataFrame, name: str) -> None:
    with st.container(horizontal=True):
        for label, suffix, write in (("CSV", "csv", exports.to_csv), ("LaTeX", "tex", exports.to_latex)):
            download(label, partial(write, rows), f"{name}.{suffix}")


def download(label: str, content: Callable[[], bytes | str], file_name: str, **options: Any) -> None:
    """The content is made only when it is asked for."""
    st.download_button(
        label, content, file_name, key=file_name, on_click="ignore", icon=":material/download:", **options
    )


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
