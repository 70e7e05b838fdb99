"""What Compare and Ablation share: choosing a study and how to measure it, and saving what is shown."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from tcncf import api
from tcncf.api import Comparison, Measure, Plan, Results, Study
from tcncf.core import registry
from tcncf.ui import address, study_progress, study_view, widgets
from tcncf.ui.commands import show_command
from tcncf.ui.new_study import new_study
from tcncf.ui.study_tuning import show_tuning
from tcncf.ui.widgets import plain

# The choices that stay when another study is opened.
OF_ANY_STUDY = ("tab", "ranking", "metric", "k")
USUAL_K = 10
NO_SUCH_ARM = "This study has no such arm."
ALL_SIZES = "all"
# Longer names get a list instead of buttons, which would cut them off on a phone.
LONGEST_BUTTON = 32
MARKS = {
    api.BETTER: ":blue[:material/arrow_upward:]",
    api.WORSE: ":red[:material/arrow_downward:]",
    api.UNDETECTED: ":gray[:material/remove:]",
    api.TOO_FEW_SEEDS: ":gray[:material/question_mark:]",
}


def choose_study(is_ablation: bool) -> tuple[Results, Measure]:
    """The page stops here while the chosen study has no results yet."""
    known = {study.id: (study, plan) for study, plan in [*api.all_studies(), *api.recorded_studies()]}
    if started := st.session_state.pop("next_study", None):
        open_study(started)
    if not known:
        _new_study_button(is_ablation)
        st.info("No study yet. Press **New study** to run one.", icon=":material/science:")
        st.stop()

    why = "There is no such study here; it may have been deleted."
    _return_to_last_study(known, page="ablation" if is_ablation else "compare")
    chosen = study_view.one("study", list(known), _papers_study(known), why)
    st.session_state["last_study"] = chosen
    study, plan = known[chosen]
    found = api.results_of(study)
    measure = _measure_in_address(found)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _study_control(known, chosen)
        _measure_controls(found, measure)
        st.space("stretch")
        if not found.is_recorded:
            study_progress.manage(study)
        _new_study_button(is_ablation)

    st.markdown(f"**Question:** {plain(found.question_in_words)} :gray[On {plain(plan.data_name)}: {found.budget}.]")
    if not found.is_recorded:
        study_progress.follow(study, len(found.runs))
    if found.runs.empty:
        _before_any_result(study, found)
    _notes(found, study.is_running)
    return found, measure


def open_study(study_id: str, **view: str | Sequence[str]) -> None:
    """Point the address at this study, and at these choices within it, as one step of the browser's history."""
    kept = {name: value for name, value in st.query_params.items() if name in OF_ANY_STUDY}
    if kept.get("ranking") == "sampled":  # the default wherever a question has it
        del kept["ranking"]
    st.query_params.from_dict({"study": study_id, **kept, **view})


def choose_arms(found: Results, default: Sequence[str], label: str, help_: str) -> list[str]:
    arms = found.planned_arms
    chosen = arms_in_address(found, default)
    names = api.short_names(arms)
    control = study_view.control("arms", chosen)
    if max(map(len, names.values())) <= LONGEST_BUTTON:
        st.pills(label, arms, selection_mode="multi", format_func=lambda arm: plain(names[arm]), help=help_, **control)
        return chosen
    with st.popover(f"{label}: {len(chosen)} of {len(arms)}", icon=":material/checklist:", help=help_):
        for number, arm in enumerate(arms):
            key = f"arm_{number}"
            st.session_state[key] = arm in chosen
            toggled = [other for other in arms if (other in chosen) != (other == arm)]
            st.checkbox(
                plain(names[arm]), key=key, on_change=address.write, args=("arms", toggled or study_view.NOTHING)
            )
    return chosen


def arm_control(found: Results, name: str, arms: Sequence[str], chosen: str, help_: str) -> None:
    """For one of these arms, under this name in the address."""
    names, label = api.short_names(found.planned_arms), name.capitalize()
    control = study_view.control(name, chosen)
    if max(map(len, names.values())) <= LONGEST_BUTTON:
        st.selectbox(label, arms, format_func=names.__getitem__, help=help_, width=300, **control)
        return
    with st.container(width="content", gap="xsmall"):
        st.markdown(f"**{label}:** {plain(names[chosen])}")
        with st.popover(f"Change {name}", icon=":material/swap_horiz:"):
            st.radio(label, arms, format_func=lambda arm: plain(names[arm]), help=help_, **control)


def arms_in_address(found: Results, default: Sequence[str]) -> list[str]:
    return study_view.several("arms", found.planned_arms, default, NO_SUCH_ARM)


def reference_in_address(found: Results, arms: Sequence[str]) -> str:
    """By default `ncf`, or else the first of these."""
    usual = "ncf" if "ncf" in arms else (arms or found.planned_arms)[0]
    return study_view.one("reference", found.planned_arms, usual, NO_SUCH_ARM)


def size_in_address(found: Results) -> int | str:
    options: list[int | str] = [ALL_SIZES, *found.factor_sizes]
    return study_view.one("size", options, ALL_SIZES)


def compare(found: Results, measure: Measure, arms: Sequence[str], reference: str) -> Comparison:
    """At the size that the address names."""
    size = size_in_address(found)
    factors = size if isinstance(size, int) else None
    return api.compare(found, arms, reference, measure.metric, measure.k, measure.protocol, factors)


def with_short_names(table: pd.DataFrame, found: Results) -> pd.DataFrame:
    """A grid over several switches gets a column for each, which a phone can show whole."""
    short = table["arm"].map(api.short_names(found.planned_arms))
    switches = pd.DataFrame([api.named_settings(arm) for arm in table["arm"]], index=table.index)
    is_grid = len(switches.columns) > 1 and switches.notna().all(axis=None)
    if not is_grid or switches.columns.isin(table.columns).any():
        return table.assign(arm=short)
    models = table["arm"].str.partition(",")[0].rename("model")
    columns = [models] if models.nunique() > 1 else []
    return pd.concat([*columns, switches, table.drop(columns="arm")], axis=1)


def figure(drawn: Figure, name: str) -> None:
    widgets.chart(drawn, name)
    with st.container(horizontal=True, horizontal_alignment="right"):
        figure_downloads(drawn, name, type="tertiary")


def figure_downloads(drawn: Figure, name: str, **look: str) -> None:
    for kind in api.VECTOR_KINDS:
        content = partial(api.vector_figure, drawn, kind)
        widgets.download(kind.upper(), content, f"{name}.{kind}", help="The figure, for a paper or a slide.", **look)


def about(comparison: Comparison, who_gains_from: tuple[str, str] | None = None) -> None:
    found = comparison.results
    st.divider()
    st.caption(f"**Recorded.** {plain(found.provenance)}" if found.is_recorded else plain(found.provenance))
    with st.container(horizontal=True):
        report = partial(api.html_report, comparison, who_gains_from)
        help_ = "Every chart and table, with the choices made here, in one file that needs no network."
        widgets.download("HTML report", report, "study.html", help=help_)
        with st.popover("Command", icon=":material/terminal:"):
            show_command(found.plan.command)


def _return_to_last_study(known: dict[str, tuple[Study, Plan]], page: str) -> None:
    """Only on arrival. Adding to the address at every rerun would undo the browser's Back button."""
    # A run that a click cuts short leaves its controls behind, so the other page's may still be there.
    has_just_arrived = not study_view.is_drawn("study") or st.session_state.get("last_study_page") != page
    st.session_state["last_study_page"] = page
    last = st.session_state.get("last_study")
    if has_just_arrived and "study" not in st.query_params and last in known and last != _papers_study(known):
        address.write("study", last)


def _papers_study(known: dict[str, tuple[Study, Plan]]) -> str:
    for study, plan in api.recorded_studies():
        if set(api.PAPER_MODELS) <= set(plan.arms):
            return study.id
    return next(iter(known))


def _study_control(known: dict[str, tuple[Study, Plan]], chosen: str) -> None:
    labels = {}
    for study, plan in known.values():
        made = "recorded" if api.is_recorded(study) else f"{plan.created.astimezone():%d %b %H:%M:%S}"
        labels[study.id] = f"{plan.name} · {made}"
    st.selectbox(
        "Study",
        labels,
        format_func=labels.__getitem__,
        help="A grid of models, factor sizes and seeds, under one question. Recorded ones come with the app.",
        width=360,
        **study_view.control("study", chosen, write=open_study),
    )


def _measure_in_address(found: Results) -> Measure:
    why = f"This study's ranking is {' or '.join(found.protocols)}."
    protocol = study_view.one("ranking", found.protocols, found.protocols[0], why)
    metric = study_view.one("metric", found.metrics, "ndcg")
    k = study_view.one("k", range(1, api.MAX_K + 1), USUAL_K, f"k is a whole number from 1 to {api.MAX_K:,}.")
    return Measure(metric, k, protocol)


def _measure_controls(found: Results, measure: Measure) -> None:
    st.segmented_control(
        "Ranking",
        found.protocols,
        required=True,
        format_func=str.capitalize,
        size="large",
        help="Full ranks a held-out item among all that the user has not seen. Sampled ranks it among 100 of them, "
        "as the papers do, and only when the question is the next item.",
        **study_view.control("ranking", measure.protocol),
    )
    metrics = registry.components("metric")
    names = {name: metric.title.removesuffix("@k") for name, metric in metrics.items()}
    st.selectbox(
        "Metric",
        names,
        format_func=names.__getitem__,
        help="\n".join(f"- **{plain(names[name])}**: {plain(metric.summary)}" for name, metric in metrics.items()),
        width=125,
        **study_view.control("metric", measure.metric),
    )
    # Without limits of its own, past which Streamlit would keep the earlier number in silence.
    st.number_input("k", step=1, help="The length of the list.", width=130, **study_view.control("k", measure.k))


def _new_study_button(is_ablation: bool) -> None:
    if st.button("New study", icon=":material/add:", type="primary"):
        new_study(is_ablation)


def _before_any_result(study: Study, found: Results) -> None:
    if study.is_running:
        st.info("The charts fill in as runs finish.", icon=":material/hourglass_top:")
    else:
        st.warning(plain(found.missing_note), icon=":material/warning:")
    if found.plan.searches:
        show_tuning(found.plan)
    st.stop()


def _notes(found: Results, is_running: bool) -> None:
    if found.missing_note and is_running:
        st.caption(plain(found.missing_note))
    elif found.missing_note:
        st.warning(plain(found.missing_note), icon=":material/warning:")
    if found.choosing_note:
        st.info(plain(found.choosing_note), icon=":material/tune:")
    # A study of this workspace has its plan's notes above its progress bar.
    small_print = [*found.plan_notes, *found.run_notes] if found.is_recorded else found.run_notes
    if small_print:
        st.caption(plain(" ".join(small_print)))
