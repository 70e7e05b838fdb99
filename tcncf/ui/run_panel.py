"""The watched run on the Train page: which it is, where it stands, and the loop that keeps it up to date."""

from statistics import median

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tcncf import api
from tcncf.api import Record, Run, Status
from tcncf.charts.curves import OVERLAY_COLOURS
from tcncf.core import resolving
from tcncf.core.errors import UserError, worded
from tcncf.ui import address, form_choices, run_actions, run_results, stage, visitors, widgets
from tcncf.ui.run_actions import ACTIVE
from tcncf.ui.settings_form import Chosen
from tcncf.ui.widgets import plain

TICK_SECONDS = 0.5
SHARED_TICK_SECONDS = 1.6
BADGES = {
    "queued": ("gray", "schedule"),
    "running": ("blue", "progress_activity"),
    "interrupted": ("orange", "pause"),
    "paused": ("blue", "pause"),
    "stopped": ("gray", "stop"),
    "finished": ("green", "check"),
    "failed": ("red", "error"),
}
PHASES = {"Test": "Scoring the test set", "Starting": "Starting"}
# A run that differs from the form in these alone is still the model that the diagram shows.
OF_LENGTH = ("epochs", "patience", "threads")


def listed_runs() -> list[tuple[Run, Record]]:
    """The visitor's own, and any other that a link has brought them to."""
    state = st.session_state
    linked = state.setdefault("linked_runs", set())
    linked.update(st.query_params.get_all("run"), st.query_params.get_all("overlay"), [state.get("chosen_run")])
    return [
        (run, record)
        for run, record in api.all_runs()[0]
        if run.id in linked or (not run.is_of_study and visitors.may_change(record.owner))
    ]


def choose_overlay(runs: list[tuple[Run, Record]], run: Run, record: Record, notices: DeltaGenerator) -> list[Run]:
    """Runs to draw with the watched one. They must have been asked the same question of the same data."""
    labels = api.labels_of({its.id: its_record for its, its_record in runs})
    alike = {its.id: its for its, its_record in runs if its.id != run.id and its_record.split_key == record.split_key}
    state = st.session_state
    linked = st.query_params.get_all("overlay")
    is_new_link = "next_overlay" not in state and linked != state.get("overlaid")
    wanted = state.pop("next_overlay", linked)
    overlaid = [run_id for run_id in dict.fromkeys(wanted) if run_id in alike][: len(OVERLAY_COLOURS)]
    state["overlaid"] = overlaid
    address.write("overlay", overlaid)
    for run_id in wanted:
        if is_new_link and run_id not in overlaid:
            with notices:
                address.not_applied("overlay", run_id, "That run is not here, or is of other data or another question.")

    def picked(run_ids: list[str]) -> None:
        state["next_overlay"] = run_ids

    st.multiselect(
        "Overlay",
        alike,
        default=overlaid,
        format_func=labels.__getitem__,
        max_selections=len(OVERLAY_COLOURS),
        select_all=False,
        placeholder="Another run" if alike else "No other run of this question",
        disabled=not alike,
        help="Draw other runs too, and compare their tests. They must share this run's data and question.",
        **widgets.holding("overlay", overlaid, picked, [labels[run_id] for run_id in overlaid]),
    )
    return [alike[run_id] for run_id in overlaid]


def is_of(chosen: Chosen | None, record: Record) -> bool:
    """Whether the form holds this run's model."""
    if chosen is None or chosen.data.key != record.data_key:
        return False
    names = {*chosen.settings, *record.settings} - set(OF_LENGTH)
    return all(chosen.settings.get(name) == record.settings.get(name) for name in names)


def missing_part(record: Record) -> str:
    """Why this run cannot be trained here, such as a plug-in that is not loaded; empty if it can."""
    try:
        resolving.components_of(record.settings)
    except UserError as error:
        return error.worded("app")
    return ""


def run_panel(run: Run, overlaid: list[Run], chosen: Chosen | None) -> None:
    def active_runs() -> list[bool]:
        return [its.status in ACTIVE for its in [run, *overlaid]]

    were_active = active_runs()
    tick = SHARED_TICK_SECONDS if visitors.is_shared() else TICK_SECONDS

    @st.fragment(run_every=tick if any(were_active) else None)
    def live() -> None:
        # A tick that was on its way during a change brings the address from before it.
        address.write("run", run.id)
        address.write("overlay", [other.id for other in overlaid])
        form_choices.write_to_address(st.session_state["choices"])
        with widgets.errors_shown():
            try:
                if active_runs() != were_active:
                    st.rerun()
                _show(run, overlaid, chosen)
            except api.Deleted:
                st.rerun()  # the page's list of runs says so

    live()
    record = run.record
    if run.status in ("finished", "stopped") and (record.test or run.weights.exists()):
        run_results.results(run, record, can_train=not missing_part(record))


def _show(run: Run, overlaid: list[Run], chosen: Chosen | None) -> None:
    """Each part has a container of its own, so that one that appears does not make the browser rebuild the rest."""
    status = run.status
    record = run.record
    others = {other.id: other.record for other in overlaid}
    labels = api.labels_of({run.id: record} | others)
    with st.container():
        _status_row(run, record, status)
        for other in overlaid:
            if record.test and others[other.id].test and status not in ACTIVE and other.status not in ACTIVE:
                sentence = run_results.difference_sentence(run, labels[run.id], other, labels[other.id])
                st.info(sentence, icon=":material/compare_arrows:")
    picture, below = st.container(gap="xsmall"), st.container()
    replay = run.replay
    epoch = None
    if status in ACTIVE or record.history:
        slider_key = None if status in ACTIVE else f"replay_{run.id}_{len(record.history)}"
        labelled = {labels[run_id]: other for run_id, other in others.items()}
        with below:
            epoch = stage.curves_and_list(record, labels[run.id], labelled, replay, slider_key)
    if chosen is None:
        return
    with picture:
        if is_of(chosen, record):
            stage.diagram(chosen, replay.frames[epoch].shares if replay and epoch is not None else None)
        else:
            stage.diagram(chosen, None)
            _offer_the_runs_model(record)


def _offer_the_runs_model(record: Record) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("This is the model in the form, which is not the one being watched.", width="content")
        if not missing_part(record) and st.button("Show the watched one", type="tertiary", icon=":material/undo:"):
            form_choices.take_from(record)
            form_choices.mark_edited()
            st.rerun()


def _status_row(run: Run, record: Record, status: Status) -> None:
    word = "paused" if run_actions.is_paused(run, record, status) else status
    colour, icon = BADGES[word]
    missing = missing_part(record)
    asked = None
    with st.container(horizontal=True, vertical_alignment="center", key="status"):
        st.markdown(f":{colour}-badge[:material/{icon}: {word.capitalize()}]", width="content")
        if status in ACTIVE:
            st.progress(*_progress(run, record, status))
        else:
            st.markdown(_spent(record, word), width="stretch")
        if visitors.may_change(record.owner) and status in ACTIVE:
            run_actions.stop_button(run)
        elif visitors.may_change(record.owner) and not missing:
            asked = run_actions.resume_buttons(run, record, status)
    if asked is not None:
        with widgets.errors_shown():
            asked()
    if record.message:
        st.error(plain(worded(record.message, "app")), icon=":material/error:")
    if missing:
        st.warning(plain(f"This run can be read here, but not trained. {missing}"), icon=":material/extension_off:")
    for note in record.notes:
        st.info(plain(worded(note, "app")), icon=":material/info:")


def _spent(record: Record, status: str) -> str:
    done, time = len(record.history), widgets.duration(record.train_seconds)
    if done == 0:
        return "No epoch was finished."
    if "epochs" not in record.settings:
        return f"Fitted in one step, in {time}."
    if status == "paused":
        return f"After epoch {done} of {record.settings.epochs}."
    if done == 1:
        return f"1 epoch in {time}."
    spent = f"{done} epochs in {time}."
    if status not in ("finished", "stopped") or not record.settings.get("validation"):
        return spent
    if record.settings.split == "last":
        return f"{spent} The model from epoch {record.best_epoch} is kept."
    return (
        f"{spent} Epoch {record.best_epoch} did best, so it was trained again for that long, with the validation data."
    )


def _progress(run: Run, record: Record, status: Status) -> tuple[float, str]:
    if status == "queued":
        return 0.0, f"Number {api.queue_place(run) or 1} in the queue"
    phase, done = run.progress
    if phase != "Epochs":
        is_preparing = not record.history and phase not in PHASES
        return done, plain(f"Training first: {phase}" if is_preparing else PHASES.get(phase, phase))
    if "epochs" not in record.settings:
        return done, "Fitting"
    epochs = record.settings.epochs
    number = min(len(record.history) + 1, epochs)
    text = f"Epoch {number} of {epochs}"
    if number <= record.settings.get("pretrain_epochs", 0):
        text += ", each channel alone"
    if record.history:
        left = (1 - done) * epochs * median(epoch.seconds for epoch in record.history)
        text += f" · about {widgets.duration(left)} left"
    return done, text
