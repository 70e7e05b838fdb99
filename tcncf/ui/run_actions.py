"""The buttons that start, stop and go on with a run."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from tcncf import api
from tcncf.api import Record, Run, Status
from tcncf.ui import form_choices, visitors

ACTIVE = ("queued", "running")
MORE_EPOCHS = 5
DOUBLE_CLICK_SECONDS = 2.0


@dataclass
class _LastStart:
    what: object = None
    at: float = 0.0
    run: Run | None = None
    # The second click's script starts while the first's may still be submitting.
    lock: threading.Lock = field(default_factory=threading.Lock)


def submit_once(what: object, submit: Callable[[], Run]) -> Run:
    """Asked for the same `what` again at once, as by a double click, it gives the run that it has just submitted."""
    last = st.session_state.setdefault("last_start", _LastStart())
    with last.lock:
        if last.run is None or what != last.what or time.monotonic() - last.at > DOUBLE_CLICK_SECONDS:
            last.run = submit()
            last.what = what
            last.at = time.monotonic()
        return last.run


def start_once(what: object, submit: Callable[[], Run], overlay: str | None = None) -> None:
    """On the Train page: submit a run, and watch it with the run `overlay` drawn beside it."""
    st.session_state["next_run"] = submit_once(what, submit).id
    form_choices.mark_edited()
    if overlay:
        st.session_state["next_overlay"] = [overlay]
    st.rerun()


def is_paused(run: Run, record: Record, status: Status) -> bool:
    """Stopped between epochs, with no model kept or tested yet."""
    return status == "stopped" and bool(record.history) and not run.weights.exists()


def stop_button(run: Run) -> None:
    st.button("Stop", icon=":material/stop:", on_click=run.stop, help="End now, and keep the best model so far.")


def resume_buttons(run: Run, record: Record, status: Status) -> Callable[[], None] | None:
    """Returns what was asked for, for the caller to do where there is room for a refusal."""
    is_finished = status == "finished"
    if record.has_diverged or (is_finished and not (run.checkpoint.exists() and "epochs" in record.settings)):
        return None
    resume = partial(api.submit_resume, run, owner=visitors.current())
    this_moment = (run.id, len(record.history))
    asked = None
    help_ = "Train one more epoch, and pause."
    if "epochs" in record.settings and st.button("Next epoch", icon=":material/skip_next:", help=help_):
        asked = partial(resume, more_epochs=1) if is_finished else partial(resume, one_epoch=True)
    label = "Continue" if status in ("finished", "stopped") else "Resume"
    help_ = f"Train {MORE_EPOCHS} more epochs, then test again." if is_finished else "Go on to the end, then test."
    if st.button(label, icon=":material/play_arrow:", help=help_):
        asked = partial(resume, more_epochs=MORE_EPOCHS if is_finished else 0)
    return None if asked is None else partial(start_once, this_moment, asked)


def what_if_menu(run: Run, record: Record) -> Callable[[], None] | None:
    """Returns what was asked for, as `resume_buttons` does."""
    changes = api.what_ifs(record)
    if not changes:
        return None
    help_ = "Train the same run again with one thing changed, draw both, and compare them user by user."
    words = st.menu_button("What if?", list(changes), icon=":material/alt_route:", help=help_, width="stretch")
    if words not in changes:
        return None
    submit = partial(api.submit_what_if, run, visitors.current(), **changes[words])
    return partial(start_once, (run.id, words), submit, overlay=run.id)


def on_everything_button(run: Run, record: Record) -> None:
    help_ = f"For real use: a new run of {record.best_epoch} epochs with these settings, with nothing held out."
    if api.can_train_on_everything(record) and st.button(
        "Train on everything", icon=":material/all_inclusive:", help=help_
    ):
        start_once((run.id, "everything"), partial(api.submit_on_everything, run, visitors.current()))
