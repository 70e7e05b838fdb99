"""The app's navigation and its Overview page. Start it with `tcncf app` or `streamlit run app.py`."""

import streamlit as st

from tcncf import api
from tcncf.charts.diagram import network_html
from tcncf.core.paths import APP_FOLDER, ASSETS
from tcncf.ui import pickers, run_actions, server, visitors, widgets

PAGES = {
    "data": ("database", "Load your own data, and see what is in it."),
    "train": ("play_circle", "Choose the settings and watch a model learn."),
    "compare": ("monitoring", "Plot accuracy against factor size and list length."),
    "ablation": ("science", "Find out whether a component really helps."),
    "recommend": ("person_search", "See one user's list, and why."),
    "learn": ("school", "Nine short lessons, each with something to move."),
    "runs": ("history", "Rename, compare, export and delete runs."),
}
DIAGRAM_HEIGHT = 170


def overview() -> None:
    widgets.heading(
        "Three-channel neural collaborative filtering",
        "Train a recommender in your browser, and find out which of its parts really help.",
    )
    words, picture = st.columns([2, 3], gap="large")
    with words:
        introduction()
    # The findings and the diagram keep their places and come last, since on a cold server they wait for torch.
    diagram = picture.skeleton(height=DIAGRAM_HEIGHT)
    found = st.container()
    page_links()
    with found:
        findings()
    sample = pickers.dataset("sample")
    outline = api.outline(sample, api.settings_for(sample))
    assert outline is not None
    diagram.html(network_html(outline))


def introduction() -> None:
    st.markdown(
        "**TCNCF** predicts what someone will choose next from what they chose before. It reads each "
        "user and item in three ways at once, then fuses the three opinions into one score.\n\n"
        "Its paper reports that this beats the two-channel **NCF**. Here you can check: "
        "every figure is measured, whether or not it agrees."
    )
    is_started = st.button("Train it now", type="primary", icon=":material/play_arrow:", width="stretch")
    sample = pickers.dataset("sample")
    st.caption(f"The default run: {len(sample):,} real film ratings from MovieLens, in a few seconds.")
    if is_started:
        with widgets.errors_shown():
            run = run_actions.submit_once("the default run", lambda: api.submit(sample, owner=visitors.current()))
            widgets.go("train", run)


def findings() -> None:
    sentences = api.map_findings()
    if not sentences:
        return
    widgets.section("What the recorded studies found")
    for sentence, column in zip(sentences, st.columns(len(sentences), gap="large"), strict=True):
        column.markdown(widgets.plain(sentence))
    st.page_link(widgets.page_path("ablation"), label="See the whole map", icon=":material/grid_view:")


def page_links() -> None:
    st.space("xsmall")
    names = [name for name in PAGES if name != "runs"]
    for row in (names[:3], names[3:]):
        for name, column in zip(row, st.columns(3, border=True), strict=True):
            icon, purpose = PAGES[name]
            column.page_link(widgets.page_path(name), label=f"**{name.capitalize()}**", icon=f":material/{icon}:")
            column.caption(purpose)


def main() -> None:
    st.set_page_config(page_icon=ASSETS / "logo.svg", layout="wide")
    st.logo(ASSETS / "logo.svg")
    pages = [st.Page(overview, title="Overview", icon=":material/home:", default=True)]
    for name, (icon, _) in PAGES.items():
        pages.append(st.Page(APP_FOLDER / "pages" / f"{name}.py", title=name.capitalize(), icon=f":material/{icon}:"))
    page = st.navigation(pages, position="top")
    st.set_page_config(page_title=f"{page.title} · TCNCF")
    with widgets.errors_shown():
        page.run()


# A callable, because a script beside a pages/ folder is skipped by a deep link to a cold server.
app = st.App(main, lifespan=server.lifespan, middleware=[visitors.MIDDLEWARE])
