"""What Compare and Ablation share: choosing a study, following it, and starting a new one."""

from functools import partial

import streamlit as st

from tcncf.charts.report import html_report
from tcncf.studies import results
from tcncf.studies import study as studies
from tcncf.studies.results import Results
from tcncf.studies.statistics import Measure
from tcncf.ui import study_progress, widgets
from tcncf.ui.new_study import new_study
from tcncf.ui.widgets import KEPT, plain


def choose_study(is_ablation: bool) -> tuple[Results, Measure]:
    """The page stops here while the chosen study has no results yet."""
    known = {study.id: (study, plan) for study, plan in [*studies.all_studies(), *results.recorded_studies()]}
    if wanted := st.session_state.pop("next_study", None):
        st.session_state["study"] = wanted
    labels = {
        key: f"{plan.name} · "
        + ("recorded" if results.is_recorded(study) else f"{plan.created.astimezone():%d %b %H:%M}")
        for key, (study, plan) in known.items()
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        help_ = "A grid of models, factor sizes and seeds on one split. Recorded ones come with the app."
        key = st.selectbox("Study", labels, format_func=labels.__getitem__, key="study", help=help_, width=360, **KEPT)
        protocol = st.segmented_control(
            "Ranking",
            results.PROTOCOLS,
            default="sampled",
            required=True,
            format_func=str.capitalize,
            key="protocol",
            size="large",
            help="Rank the held-out item among 100 sampled items, as the papers do, or among all unseen items.",
            **KEPT,
        )
        k = st.number_input(
            "k", 1, 1000, 10, key="k", help="The length of the list that must hold the item.", width=130, **KEPT
        )
        st.space("stretch")
        if st.button("New study", icon=":material/add:", type="primary"):
            new_study(is_ablation)
    if not key:
        st.info("No study yet. Press **New study** to run one.", icon=":material/science:")
        st.stop()
    study, _ = known[key]
    found = results.load(study)
    if not results.is_recorded(study):
        study_progress.follow(study, len(found.runs))
    if found.runs.empty:
        st.info("The charts fill in as runs finish.", icon=":material/hourglass_top:")
        st.stop()
    return found, Measure("ndcg", k, protocol)


def about(found: Results, measure: Measure) -> None:
    st.caption(("**Recorded.** " if found.recorded_groups is not None else "") + plain(found.provenance))
    with st.container(horizontal=True):
        report = partial(html_report, found, measure.k, measure.protocol)
        widgets.download(
            "HTML report", report, "study.html", help="Every chart and table in one file that needs no network."
        )
        st.popover("Command", icon=":material/terminal:").code(found.plan.command, "bash", wrap_lines=True)
