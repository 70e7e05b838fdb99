"""The New study dialog."""

from typing import Any

import streamlit as st

from tcncf import api
from tcncf.api import Dataset, Plan
from tcncf.core import registry, resolving
from tcncf.core.errors import worded
from tcncf.core.settings import Setting, spelled
from tcncf.ui import pickers, study_progress, widgets
from tcncf.ui.settings_form import FACTOR_SIZES, labelled
from tcncf.ui.widgets import plain

TABLE_2 = "The paper's table 2"
OWN_GRID = "My own grid"
# Values to start from; a user can type others. Channels, samplers and losses come from the register.
AXES = {
    "channels": ["gmf+mlp+aip", "gmf+mlp", "gmf+aip", "mlp+aip"],
    "attributes": ["true", "false"],
    "autoencoders": ["true", "false"],
    "sampler": [],
    "loss": [],
    "tilt": ["1", "-1", "3", "-3"],
    "negatives": ["4", "1", "2", "8", "16"],
    "depth": ["2", "1", "3", "4"],
    "pretrain_epochs": ["0", "8", "4"],
}
_TRIALS_HELP = (
    "Tune each arm on validation first, with this many trials at each factor size. The first trial is its defaults. "
    "With 0, every arm keeps its defaults."
)


@study_progress.dialog("New study", width="medium")
def new_study(is_ablation: bool) -> None:
    with widgets.errors_shown():
        data = pickers.choose_data("study_data")
        question = choose_question(data)
        models, vary = _ablation_arms() if is_ablation else (_models(), {})
        factors = st.pills(options=FACTOR_SIZES, selection_mode="multi", default=[8, 16], **_labelled("factors"))
        # Without limits of their own, past which Streamlit would keep the earlier number in silence.
        left, middle, right = st.columns(3)
        help_ = "With one seed, a study cannot tell a difference from luck."
        seeds = left.number_input("Seeds", value=3, step=1, help=help_)
        trials = middle.number_input("Trials", value=0, step=1, help=_TRIALS_HELP)
        epochs = right.number_input(value=None, step=1, placeholder="default", **_labelled("epochs"))
        if not trials and not st.toggle(value=True, **_labelled("validation")):
            question["validation"] = False
        help_ = "What the list of studies calls it. You can rename it later."
        name = st.text_input("Name", max_chars=api.MAX_NAME_LENGTH, placeholder="optional", help=help_)
        plan = api.plan_study(data, models, factors, seeds, vary, name, trials, epochs=epochs, **question)
        _summary(plan)
        if st.button("Start study", type="primary", icon=":material/play_arrow:", width="stretch"):
            study_progress.start(plan)


def choose_question(data: Dataset) -> dict[str, Any]:
    if data.in_test is not None:
        st.markdown(f"**Question:** {registry.get('split', 'given').summary}")
        return {}
    splits = {name: split for name, split in registry.components("split").items() if name not in ("given", "none")}
    name = st.selectbox(
        "Question",
        splits,
        format_func=lambda name: splits[name].summary,
        help="What the test asks of every model. Models change places from one question to the next.",
    )
    question: dict[str, Any] = {} if name == resolving.SPLIT.default else {"split": name}
    for setting in splits[name].settings:
        if isinstance(setting.default, str):
            typed = st.text_input(placeholder=f"{setting.default} (default)", **labelled(setting))
            question[setting.name] = typed.strip() or None
    return question


def _models() -> list[str]:
    help_ = "Each becomes an arm, with the defaults that Train would give it."
    return st.multiselect("Models", registry.components("model"), api.PAPER_MODELS, help=help_)


def _ablation_arms() -> tuple[list[str], dict[str, list[str]]]:
    help_ = "Your own grid changes one model in the switches that you name."
    if st.segmented_control("Arms", [TABLE_2, OWN_GRID], default=TABLE_2, required=True, help=help_) == TABLE_2:
        return list(api.PAPER_MODELS), {}
    networks = [name for name, model in registry.components("model").items() if "channels" in model.values]
    model = st.selectbox(options=networks, **_labelled("model"))
    settings = {name: resolving.every_setting_named(name) for name in AXES}
    names = st.pills(
        "Vary",
        settings,
        selection_mode="multi",
        default=["channels"],
        format_func=lambda name: settings[name].title,
        help="Every combination of the values below becomes an arm.",
    )
    vary = {}
    for name in names:
        values = _values_of(settings[name])
        vary[name] = st.multiselect(
            options=values, default=values[:2], accept_new_options=True, **labelled(settings[name])
        )
    return [model], vary


def _values_of(setting: Setting) -> list[str]:
    registered = list(registry.components(setting.picks)) if setting.picks else []
    values = [*AXES[setting.name], *registered]
    if setting.name == "channels":
        of_the_paper = resolving.resolve({}).channels
        values += [spelled((*of_the_paper, channel)) for channel in registered if channel not in of_the_paper]
    return values


def _summary(plan: Plan) -> None:
    for note in plan.notes:
        st.caption(f":material/info: {plain(worded(note, 'app'))}")
    runs = "1 run" if len(plan.cells) == 1 else f"{len(plan.cells)} runs"
    work = f"**{plan.trials_left} trials, then {runs}**" if plan.trials_left else f"**{runs}**"
    finished = sum(not api.why_missing(cell) for cell in plan.cells)
    if finished == len(plan.cells):
        st.markdown(f"{work}, already finished.")
        return
    if finished:
        work += f", {finished} of them already finished"
    line = f"{work}: about {widgets.duration(api.seconds_left(plan))}."
    if any(study.is_running for study, _ in api.all_studies()):
        line += " Another study is running, so this one will wait its turn."
    st.markdown(line)


def _labelled(name: str) -> dict[str, Any]:
    return labelled(resolving.every_setting_named(name))
