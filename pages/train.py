import streamlit as st

from tcncf import api
from tcncf.charts.diagram import network_html
from tcncf.core import registry
from tcncf.core.settings import Settings
from tcncf.data.dataset import Dataset
from tcncf.ui import pickers, visitors, widgets
from tcncf.ui.run_panel import run_panel
from tcncf.ui.settings_form import settings_form
from tcncf.workspace import store

widgets.heading("Train", "Choose a model and watch it learn. The address bar holds your settings, ready to share.")
controls, stage = st.columns([5, 13], gap="medium")
watched, drawn = stage.container(), stage.container()


def draw(settings: Settings, data: Dataset) -> None:
    widgets.section("The model you have chosen")
    if outline := api.outline(data, settings):
        st.html(network_html(outline))
    else:
        st.markdown(
            f"**{settings.model}**: {registry.get('model', settings.model).summary} It has no channels to draw."
        )
    for side in (data.users, data.items):
        if "aip" in settings.get("channels", ()) and not side.features.size:
            st.caption(f"This data has no {side.kind} attributes, so AIP uses the {side.kind}'s code alone.")
    if data.seconds is None:
        st.caption("This data has no timestamps, so the held-out items are chosen at random.")


@st.fragment  # so that a control does not wait for the curves to be sent again
def form() -> None:
    picture = drawn.container()
    with widgets.errors_shown():
        data = pickers.choose_data()
        chosen = settings_form(data)
        settings = api.settings_for(data, **chosen)
        is_started = st.button("Start training", type="primary", icon=":material/play_arrow:", width="stretch")
        with picture:
            draw(settings, data)
        if is_started:
            st.session_state["next_run"] = api.submit(data, owner=visitors.current(), **chosen).id
            st.rerun()


with controls.container(border=True):
    form()
with watched:
    wanted = (st.query_params.get("run"), st.session_state.get("chosen_run"))
    runs = [
        (run, record)
        for run, record in store.all_runs()[0]
        if run.id in wanted or (not run.is_of_study and visitors.may_change(record.owner))
    ]
    if runs:
        run_panel(runs)
    else:
        st.info("Press **Start training**, and the curves will grow here.", icon=":material/show_chart:")
