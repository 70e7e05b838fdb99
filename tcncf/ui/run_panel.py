"""One run on the Train page: where it is, its curves, and its test results."""

import sys
import threading
from importlib import import_module
from statistics import median

import streamlit as st

from tcncf import api
from tcncf.charts import curves
from tcncf.core.errors import worded
from tcncf.ui import pickers, visitors, widgets
from tcncf.ui.widgets import plain
from tcncf.workspace import queue
from tcncf.workspace.store import Record, Run, Status

TICK_SECONDS = 0.8
MORE_EPOCHS = 5
BADGES: dict[Status, tuple[str, str]] = {
    "queued": ("gray", "schedule"),
    "running": ("blue", "progress_activity"),
    "interrupted": ("orange", "pause"),
    "stopped": ("gray", "stop"),
    "finished": ("green", "check"),
    "failed": ("red", "error"),
}
_ACTIVE = ("queued", "running")


def run_panel(runs: list[tuple[Run, Record]]) -> None:
    left, right = st.columns(2)
    with left:
        run, record = pickers.choose_run(runs, "The run to watch. Runs go on when you leave the page.")
    comparable = {
        other.id: (other, its)
        for other, its in runs
        if other.id != run.id and its.history and its.split_key == record.split_key and its.settings.get("validation")
    }
    overlaid = right.multiselect(
        "Overlay",
        comparable,
        format_func=lambda run_id: pickers.run_label(*comparable[run_id]),
        max_selections=4,
        placeholder="Earlier runs" if comparable else "No other run on this split yet",
        disabled=not comparable,
        key="overlay",
        help="Draw other runs' validation curves too. Only runs on the same data and split are comparable.",
    )
    was_active = run.status in _ACTIVE

    @st.fragment(run_every=TICK_SECONDS * (2 if visitors.is_shared() else 1) if was_active else None)
    def live() -> None:
        with widgets.errors_shown():
            status = run.status
            if was_active != (status in _ACTIVE):
                st.rerun()
            record = run.record
            _status_row(run, record, status)
            if status in _ACTIVE or record.history:
                _curves(record, [comparable[run_id][1] for run_id in overlaid])
            if status in ("finished", "stopped") and record.test:
                _results(run, record, record.test)

    live()


def _status_row(run: Run, record: Record, status: Status) -> None:
    (colour, icon), done = BADGES[status], len(record.history)
    with st.container(horizontal=True, vertical_alignment="center", key="status"):
        st.markdown(f":{colour}-badge[:material/{icon}: {status.capitalize()}]", width="content")
        if status in _ACTIVE:
            st.progress(*_progress(run, record, status))
        else:
            kept = (
                f" The model from epoch {record.best_epoch} is kept."
                if status in ("finished", "stopped") and done > 1
                else ""
            )
            spent = f"{done} epoch{'s' * (done != 1)} in {widgets.duration(record.train_seconds)}.{kept}"
            st.markdown(spent if done else "No epoch was finished.", width="stretch")
        if visitors.may_change(record.owner):
            _action(run, record, status)
    if record.message:
        st.error(plain(worded(record.message, "app")), icon=":material/error:")


def _action(run: Run, record: Record, status: Status) -> None:
    if status in _ACTIVE:
        st.button("Stop", icon=":material/stop:", on_click=run.stop, help="End now, and test the best model so far.")
        return
    if status == "finished":
        label, more, help_ = "Continue", MORE_EPOCHS, f"Train {MORE_EPOCHS} more epochs, then test again."
    else:
        label, more, help_ = ("Continue" if status == "stopped" else "Resume", 0, "Go on from the last finished epoch.")
    if (not more or run.checkpoint.exists()) and st.button(label, icon=":material/play_arrow:", help=help_):
        queue.check_room(visitors.current())
        run.reopen(more)
        queue.add(run)
        st.rerun()


def _progress(run: Run, record: Record, status: Status) -> tuple[float, str]:
    if status == "queued":
        waiting = queue.waiting()
        return 0.0, f"Number {waiting.index(run.id) + 1 if run.id in waiting else 1} in the queue"
    phase, done = run.progress
    if phase != "Epochs":
        return done, {"Test": "Scoring the test set", "Starting": "Starting"}.get(phase, f"Training first: {phase}")
    settings, number = record.settings, min(len(record.history) + 1, record.settings.get("epochs", 1))
    text = f"Epoch {number} of {settings.get('epochs', 1)}"
    if "pretrain_epochs" in settings and number <= settings.pretrain_epochs:
        text += ", each channel alone"
    if record.history:
        left = (1 - done) * settings.get("epochs", 1) * median(epoch.seconds for epoch in record.history)
        text += f" · about {widgets.duration(left)} left"
    return done, text


def _curves(record: Record, others: list[Record]) -> None:
    settings = record.settings
    kinds = ["loss"] * ("loss" in settings) + ["hr", "ndcg"] * settings.get("validation", False)
    if "epochs" not in settings or not kinds:
        return
    last = record.history[-1] if record.history else None
    for kind, column in zip(kinds, st.columns(len(kinds)), strict=True):
        field = "validation_loss" if kind == "loss" and settings.get("validation") else kind
        value = f" :gray[{getattr(last, field):.3f}]" if last else ""
        column.markdown(f"**{curves.TITLES[field]}**{value}")
        column.echarts_chart(curves.curve(kind, record, others), height=230, key=f"curve_{kind}", renderer="svg")
    drawn = zip([record, *others], curves.colours_of(record, others), strict=True)
    keys = [f':color[●]{{foreground="{colour}"}} {plain(its.name)}' for its, colour in drawn if others]
    note = "Validation is off, so only the training loss is drawn."
    if settings.get("validation"):
        note = "Solid lines are on validation, ranked among 100 sampled items; the dashed loss is on training."
    st.caption(" &nbsp; ".join(keys) + "  \n" * bool(keys) + note)


def _results(run: Run, record: Record, test: dict[str, dict[str, float]]) -> None:
    meanings = {"sampled": "among 100 items the user never touched", "full": "among all unseen items"}
    for (protocol, means), column in zip(test.items(), st.columns(len(test), border=True), strict=True):
        column.markdown(f"**Test, {protocol}** :gray[{meanings[protocol]}]")
        with column.container(horizontal=True, gap="medium"):
            for name, label in (("hr@10", "HR@10"), ("ndcg@10", "NDCG@10"), ("mrr", "MRR")):
                margin = f"± {means[f'{name}_margin']:.3f}"
                st.metric(label, f"{means[name]:.3f}", margin, delta_color="off", delta_arrow="off", width="content")
        column.caption(f"95% intervals over {means['users']:,.0f} users.")
    st.caption("The command that repeats this run:")
    st.code(api.command_for(record), "bash", wrap_lines=True)
    if st.button("See what it recommends", icon=":material/person_search:"):
        widgets.go("recommend", run)
    if "torch" not in sys.modules:  # the next page needs it, and the results take a moment to read
        threading.Thread(target=import_module, args=("tcncf.workspace.runner",), daemon=True).start()
