import streamlit as st

from tcncf import api
from tcncf.ui import pickers, widgets
from tcncf.ui import recommendations as parts
from tcncf.workspace import store

widgets.heading("Recommend", "See what a trained model offers one user, and why.")
runs = [(run, record) for run, record in store.all_runs()[0] if record.test and run.weights.exists()]
if not runs:
    widgets.empty_state("There is no trained model yet. The first one takes a few seconds.", "Train a model", "train")
    st.stop()

with st.container(horizontal=True):
    with st.container(width=430):
        run, record = pickers.choose_run(runs, "Any run that has been trained and tested.")
    k = st.number_input("k", 1, 100, 10, key="length", help="The length of the list.", width=130, **widgets.KEPT)
with st.spinner("Loading the model"):
    recommender = api.recommender(run)


def user_controls() -> tuple[str, bool]:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        user_id = parts.choose_user(run, recommender)
        help_ = "Show the user as the test saw them: without their last item, which is then marked in the list."
        return user_id, st.toggle("Evaluation view", key="evaluation", help=help_, **widgets.KEPT)


one_user, several_runs, yourself = st.tabs(
    ["One user", "Runs side by side", "Try it yourself"], key="whose", on_change="rerun"
)
if one_user.open:
    with one_user:
        user_id, before_test = user_controls()
        user, ranking = recommender.data.users.index_of(user_id), recommender.for_user(user_id, before_test)
        test = recommender.split.test
        last, is_tested = (int(recommender.split.everything.of(user)[-1]), test is not None and len(test.of(user)) > 0)
        offers, person = st.columns([3, 2], gap="large")
        with offers:
            widgets.section("Their list")
            if not is_tested:
                st.caption("This user has too few interactions to be tested.")
            elif not before_test:
                rank = recommender.for_user(user_id, before_test=True).rank(last)
                st.caption(f"Their held-out item, {widgets.plain(ranking.items.titles[last])}, was ranked {rank:,}.")
            shown = parts.ranked_list(recommender, ranking, k, last if before_test and is_tested else None, "user")
            parts.list_downloads(recommender, shown, user_id, k)
        with person:
            parts.user_profile(recommender, user, ranking)
        parts.reasons(recommender, shown, k, "user")
if several_runs.open:
    with several_runs:
        others = {
            other.id: (other, its) for other, its in runs if its.split_key == record.split_key and other.id != run.id
        }
        if not others:
            widgets.empty_state("This needs a second run on the same data.", "Train another model", "train")
            st.stop()
        user_id, before_test = user_controls()
        chosen = st.multiselect(
            "Compare with",
            others,
            list(others)[:1],
            format_func=lambda run_id: pickers.run_label(*others[run_id]),
            max_selections=2,
            help="One or two more runs on the same data and split.",
        )
        parts.side_by_side([(run, record), *(others[run_id] for run_id in chosen)], user_id, before_test, k)
if yourself.open:
    with yourself:
        form, offers = st.columns([2, 3], gap="large")
        with form:
            liked, attributes = parts.newcomer_form(recommender)
        if not liked:
            offers.info(
                "Pick a few items you like, and your list appears here. Nothing is stored.", icon=":material/favorite:"
            )
            st.stop()
        with offers:
            shown = parts.ranked_list(recommender, recommender.for_newcomer(liked, attributes), k, None, "you")
        parts.reasons(recommender, shown, k, "you")
