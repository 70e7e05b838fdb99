"""What Compare and Ablation share: choosing a study, following it, and starting a new one."""

import threading
from contextlib import suppress
from functools import partial

import streamlit as st

from tcncf.charts.report import html_report
from tcncf.core import registry, resolving
from tcncf.core.errors import UserError
from tcncf.studies import claims, dispatch, estimate, results
from tcncf.studies import study as studies
from tcncf.studies.results import Results
from tcncf.studies.statistics import Measure
from tcncf.studies.study import Plan, Study
from tcncf.ui import pickers, visitors, widgets
from tcncf.ui.settings_form import FACTOR_SIZES, labelled
from tcncf.ui.widgets import KEPT, plain
from tcncf.workspace import datasets

AXES = {
    "channels": ["gmf+mlp+aip", "gmf+mlp", "gmf+aip", "mlp+aip", "gmf", "mlp", "aip", "gmf+mlp+aip+time", "time"],
    "attributes": ["true", "false"],
    "autoencoders": ["true", "false"],
    "sampler": ["uniform", "rank", "popularity"],
    "tilt": ["1", "-1", "3", "-3"],
    "negatives": ["4", "1", "2", "8", "16"],
    "depth": ["2", "1", "3", "4"],
    "pretrain_epochs": ["0", "8", "4"],
}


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
            _new_study(is_ablation)
    if not key:
        st.info("No study yet. Press **New study** to run one.", icon=":material/science:")
        st.stop()
    study, plan = known[key]
    found = results.load(study)
    if not results.is_recorded(study):
        _follow(study, plan, len(found.runs))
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


def _follow(study: Study, plan: Plan, shown: int) -> None:
    was_running = study.is_running

    @st.fragment(run_every=1.5 if was_running else None)
    def status() -> None:
        finished = sum(map(studies.is_finished, plan.cells))
        if was_running and (finished != shown or not study.is_running):
            st.rerun()
        if finished == len(plan.cells):
            return
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            left = f"about {widgets.duration(estimate.seconds_left(plan))} left" if was_running else "not running"
            st.progress(finished / len(plan.cells), f"{finished} of {len(plan.cells)} runs finished · {left}")
            if visitors.may_change(plan.owner) and was_running:
                st.button("Stop", icon=":material/stop:", on_click=study.stop)
            elif visitors.may_change(plan.owner) and st.button("Resume", icon=":material/play_arrow:"):
                with widgets.errors_shown():
                    _start(study)
        for cell in plan.cells:
            with suppress(UserError):
                if (record := studies.run_of(cell).record).outcome == "failed":
                    st.warning(plain(f"{record.name}, seed {cell.seed}, failed. {record.message}"))

    status()


@st.dialog("New study", width="medium")
def _new_study(is_ablation: bool) -> None:
    with widgets.errors_shown():
        data = pickers.choose_data("study_data")
        default = claims.TABLE_2
        kind = is_ablation and st.segmented_control(
            "Arms",
            ["The paper's table 2", "My own grid"],
            default="The paper's table 2",
            required=True,
            help="Your own grid changes one model in the switches you name, and in nothing else.",
        )
        models, vary = default, {}
        if kind == "My own grid":
            networks = [name for name, model in registry.components("model").items() if "channels" in model.values]
            models = [st.selectbox(options=networks, **labelled(resolving.every_setting_named("model")))]
            titles = {name: resolving.every_setting_named(name).title for name in AXES}
            help_ = "Every combination of the values below becomes an arm."
            for name in st.pills(
                "Vary", AXES, selection_mode="multi", default=["channels"], format_func=titles.__getitem__, help=help_
            ):
                vary[name] = st.multiselect(
                    options=AXES[name],
                    default=AXES[name][:2],
                    accept_new_options=True,
                    **labelled(resolving.every_setting_named(name)),
                )
        elif not is_ablation:
            models = st.multiselect(
                "Models", registry.components("model"), default, help="Each is trained with its own tuned defaults."
            )
        factors = st.pills(
            options=FACTOR_SIZES,
            selection_mode="multi",
            default=[8, 16],
            **labelled(resolving.every_setting_named("factors")),
        )
        left, right = st.columns(2)
        seeds = left.number_input("Seeds", 1, 10, 3, help="With one seed, a study cannot tell a difference from luck.")
        epochs = right.number_input(
            min_value=1,
            max_value=1000,
            value=None,
            placeholder="default",
            **labelled(resolving.every_setting_named("epochs")),
        )
        validation = st.toggle(value=True, **labelled(resolving.every_setting_named("validation")))
        plan = studies.plan(data, models, factors, seeds, vary, epochs=epochs, validation=None if validation else False)
        reused = sum(map(studies.is_finished, plan.cells))
        note = f", {reused} of them already finished" if reused else ""
        st.markdown(f"**{len(plan.cells)} runs**{note}: about {widgets.duration(estimate.seconds_left(plan))}.")
        if st.button("Start study", type="primary", icon=":material/play_arrow:", width="stretch"):
            datasets.save(data)
            _start(studies.create(plan.model_copy(update={"owner": visitors.current()})))


def _start(study: Study) -> None:
    if any(other.is_running for other, _ in studies.all_studies() if other.id != study.id):
        raise UserError("Another study is using the cores; wait for it, or stop it.")
    started = threading.Event()

    def run() -> None:
        with suppress(UserError):
            dispatch.run_study(study, lambda phase, done: started.set())
        started.set()

    threading.Thread(target=run, daemon=True).start()
    started.wait(5)
    st.session_state["next_study"] = study.id
    st.rerun()
