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
    """A button, for whoever may change the study."""
    plan = study.plan
    if visitors.may_change(plan.owner) and st.button("Manage", icon=":material/edit:", help="Rename or delete it."):
        _rename_or_delete(study, plan.name)


@dialog("Manage this study")
def _rename_or_delete(study: Study, name: str) -> None:
    with st.form("rename_study", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        help_ = "What the list of studies calls it."
        name = st.text_input("Name", name, max_chars=api.MAX_NAME_LENGTH, help=help_)
        wants_rename = st.form_submit_button("Rename", type="primary")
    st.divider()
    help_ = "Those of its runs and trials that no other study has go with it."
    with st.container(horizontal=True, vertical_alignment="center"):
        is_sure = st.checkbox("Delete it for good", help=help_, width="stretch")
        wants_deletion = st.button("Delete", icon=":material/delete:", disabled=not is_sure)
    with widgets.errors_shown():
        if wants_rename:
            api.rename_study(study, name)
        if wants_deletion:
            api.delete_study(study)
            address.write("study", None)
        if wants_rename or wants_deletion:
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
