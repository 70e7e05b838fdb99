import streamlit as st

from tcncf import api
from tcncf.ui import address, pickers, widgets
from tcncf.ui.recommend import choices, controls, lists, tabs

TABS = ["One user", "Runs side by side", "Try it yourself", "Similar items", "All users"]

widgets.heading("Recommend", "See what a trained model offers someone, and why.")
st.html(lists.STYLE)
sound, _ = api.all_runs()
runs = [(run, record) for run, record in sound if run.weights.exists()]
if not runs:
    if "run" in st.query_params:
        address.not_applied("run", st.query_params["run"], "That run has no trained model, or was deleted.")
    widgets.empty_state("There is no trained model yet. The first one takes a few seconds.", "Train a model", "train")
    st.stop()

top = st.container(horizontal=True, vertical_alignment="bottom")
with top.container(width=430):
    run, record = pickers.choose_run(runs, "Any run that has a trained model.")
choices.begin(record.data_key)
with st.spinner("Loading the model"):
    recommender = api.recommender(run)
with top:
    view = tabs.View(run, record, recommender, controls.length(), controls.offered())

one_user, several_runs, yourself, similar, all_users = st.tabs(TABS, on_change="rerun", **address.kept("view", TABS))
if one_user.open:
    with one_user, widgets.errors_shown():
        tabs.one_user(view)
if several_runs.open:
    with several_runs, widgets.errors_shown():
        tabs.side_by_side(view, runs)
if yourself.open:
    with yourself, widgets.errors_shown():
        tabs.yourself(view)
if similar.open:
    with similar, widgets.errors_shown():
        tabs.similar(view)
if all_users.open:
    with all_users, widgets.errors_shown():
        tabs.all_users(view)
