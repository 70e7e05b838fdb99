"""Starting a study, following it, and renaming or deleting it."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import streamlit as st

from tcncf import api
from tcncf.api import Plan, Study
from tcncf.core.errors import UserError, worded
from tcncf.ui import address, visitors, widgets
from tcncf.ui.widgets import plain

POLL_SECONDS = 1.5
MAX_FAILURES_SHOWN = 3
_DIALOG_IS_OPEN = "study_dialog_is_open"

Body = TypeVar("Body", bound=Callable[..., None])


def _note_dialog_closed() -> None:
    st.session_state.pop(_DIALOG_IS_OPEN, None)


def dialog(title: str, **options: Any) -> Callable[[Body], Body]:
    """`st.dialog`, for a page that follows a study: drawing the page again would close it, so that waits."""

    def decorate(body: Body) -> Body:
        show = st.dialog(title, on_dismiss=_note_dialog_closed, **options)(body)

        @wraps(body)
        def open_dialog(*arguments: Any, **keywords: Any) -> None:
            st.session_state[_DIALOG_IS_OPEN] = True
            show(*arguments, **keywords)

        return cast(Body, open_dialog)

    return decorate


def start(wanted: Plan | Study) -> None:
    """The page then runs again, with that study chosen."""
    study = api.submit_study(wanted, visitors.current())
    st.session_state["next_study"] = study.id
    _note_dialog_closed()
    st.rerun()


def follow(study: Study, shown: int) -> None:
    """`shown` is how many runs the page has drawn. It is drawn again when another run or trial ends."""
    was_running = study.is_running
    trials_left = 0
    with widgets.errors_shown():
        trials_left = study.plan.trials_left
        for note in study.plan.notes:
            st.caption(f":material/info: {plain(worded(note, 'app'))}")

    @st.fragment(run_every=POLL_SECONDS if was_running else None)
    def status() -> None:
        try:
            plan = study.plan
        except UserError as error:
            st.warning(plain(error.worded("app")), icon=":material/warning:")
            return
        finished = sum(not api.why_missing(cell) for cell in plan.cells)
        is_stale = finished != shown or plan.trials_left != trials_left or not study.is_running
        if was_running and is_stale and not st.session_state.get(_DIALOG_IS_OPEN):
            st.rerun()
        if finished < len(plan.cells):
            _bar(study, plan, finished)
            _failures(study, plan)

    status()


def manage(study: Study) -> None:
    """Only for whoever may change it."""
    plan = study.plan
    if not visitors.may_change(plan.owner):
        return
    with st.popover("Manage", icon=":material/edit:", help="Rename or delete this study."):
        with st.form(f"rename_{study.id}", border=False):
            name = st.text_input(
                "Name", plan.name, max_chars=api.MAX_NAME_LENGTH, help="What the list of studies calls it."
            )
            if st.form_submit_button("Rename", width="stretch"):
                with widgets.errors_shown():
                    api.rename_study(study, name)
                    st.rerun()
        help_ = "Stop it first." if study.is_running else None
        if st.button("Delete study", icon=":material/delete:", width="stretch", disabled=study.is_running, help=help_):
            _confirm_deletion(study, plan.name)


@dialog("Delete this study?")
def _confirm_deletion(study: Study, name: str) -> None:
    st.markdown(f"**{plain(name)}** goes for good, with those of its runs and trials that no other study has.")
    if st.button("Delete", type="primary", icon=":material/delete:"):
        with widgets.errors_shown():
            api.delete_study(study)
            address.write("study", None)
            _note_dialog_closed()
            st.rerun()


def _bar(study: Study, plan: Plan, finished: int) -> None:
    trials = sum(search.budget for search in plan.searches)
    trials_made = trials - plan.trials_left
    words = [f"{finished} of {len(plan.cells)} runs finished", _outlook(study, plan)]
    if trials:
        words.insert(0, f"{trials_made} of {trials} trials")
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        st.progress((trials_made + finished) / (trials + len(plan.cells)), " · ".join(words))
        if not visitors.may_change(plan.owner):
            return
        if study.is_running:
            st.button("Stop", key=f"stop_{study.id}", icon=":material/stop:", on_click=study.stop)
            return
        wants_resume = st.button("Resume", key=f"resume_{study.id}", icon=":material/play_arrow:")
    if wants_resume:
        with widgets.errors_shown():
            start(study)


def _outlook(study: Study, plan: Plan) -> str:
    if not study.is_running:
        return "not running"
    if study.status == "waiting":
        ahead = len(api.studies_ahead(study))
        return f"waiting its turn, after {ahead} studies" if ahead > 1 else "waiting its turn, next in line"
    try:
        return f"about {widgets.duration(api.seconds_left(plan))} left"
    except UserError:  # it runs in another process, with a plug-in that this one lacks
        return "running"


def _failures(study: Study, plan: Plan) -> None:
    if study.trouble:
        st.error(plain(worded(study.trouble, "app")), icon=":material/error:")
    failed = [cell for cell in plan.cells if _has_failed(cell)]
    for cell in failed[:MAX_FAILURES_SHOWN]:
        st.warning(plain(f"{cell.label}, failed. {worded(api.why_missing(cell), 'app')}"), icon=":material/warning:")
    if len(failed) > MAX_FAILURES_SHOWN:
        st.caption(f"{len(failed)} runs failed in all. Resume tries them again.")


def _has_failed(cell: api.Cell) -> bool:
    try:
        return api.run_of(cell).record.outcome == "failed"
    except UserError:
        return False
