"""Studies that run in the background, as the app's do. Each uses every core, so they take turns."""

import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tcncf.core import files
from tcncf.core.errors import UserError
from tcncf.studies import dispatch
from tcncf.studies.study import Plan, Study, all_studies, create

MAX_WAITING = 20
MAX_PER_VISITOR = 2
POLL_SECONDS = 0.5

_submitting = threading.Lock()


def submit(wanted: Plan | Study) -> Study:
    """Submitting a study that already runs or waits does nothing, so a double click starts one."""
    with _submitting:
        plan = wanted if isinstance(wanted, Plan) else wanted.plan
        for study, under_way in all_studies():
            if study.is_running and under_way.is_the_same_as(plan):
                return study
        dispatch.check_can_run(plan)
        _check_room(plan.owner)
        study = create(wanted) if isinstance(wanted, Plan) else wanted
        has_lock = threading.Event()
        threading.Thread(target=_run_in_turn, args=(study, has_lock), daemon=True).start()
        has_lock.wait()  # so that it shows as under way as soon as this returns
    return study


def ahead_of(study: Study) -> list[Study]:
    """The studies that run, or have waited longer."""
    place = (_waiting_since(study), study.id)
    return [other for other, _ in all_studies() if other.is_running and (_waiting_since(other), other.id) < place]


def _check_room(owner: str) -> None:
    """`owner` is a visitor of a shared app."""
    owners = [plan.owner for study, plan in all_studies() if study.is_running]
    if len(owners) > MAX_WAITING:
        raise UserError(f"{MAX_WAITING} studies are waiting; try again when some have ended.")
    if owner and owners.count(owner) >= MAX_PER_VISITOR:
        raise UserError(f"You have {MAX_PER_VISITOR} studies under way; let one end, or stop one, first.")


def _run_in_turn(study: Study, has_lock: threading.Event) -> None:
    try:
        with study.locked(), _faults_recorded(study):
            dispatch.clear_marks(study)
            if any(other.is_running for other, _ in all_studies() if other.id != study.id):
                study.ticket.touch()
            has_lock.set()
            while study.ticket.exists() and ahead_of(study) and not study.stop_file.exists():
                time.sleep(POLL_SECONDS)
            study.ticket.unlink(missing_ok=True)
            dispatch.work_through(study)
    except UserError:
        pass  # another process has just started it, or deleted it
    finally:
        has_lock.set()


@contextmanager
def _faults_recorded(study: Study) -> Iterator[None]:
    """Nobody is there to hear of them, so the study's page shows them later."""
    try:
        yield
    except UserError as error:
        _leave_word(study, error.message)
    except Exception as error:
        traceback.print_exc()
        _leave_word(study, f"The study hit a fault ({type(error).__name__}: {error}).")


def _leave_word(study: Study, message: str) -> None:
    with suppress(OSError):
        files.write(study.trouble_file, message)


def _waiting_since(study: Study) -> int:
    """0 for a study that has its turn."""
    with suppress(FileNotFoundError):
        return study.ticket.stat().st_mtime_ns
    return 0
