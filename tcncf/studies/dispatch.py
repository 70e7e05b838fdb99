"""Running a study: a thread for each worker takes trials and runs from the agenda until none is left."""

import shutil
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tcncf.core import locks
from tcncf.core.errors import UserError
from tcncf.core.progress import Progress, silent
from tcncf.studies import executors as local_executors
from tcncf.studies.agenda import Agenda, TrialJob
from tcncf.studies.executors import WORKER_DIED, Executor
from tcncf.studies.search import Search
from tcncf.studies.study import Cell, Plan, Study, is_finished, run_of
from tcncf.training.fingerprint import code_fingerprint
from tcncf.workspace import datasets, store
from tcncf.workspace.datasets import Stored
from tcncf.workspace.store import Run

POLL_SECONDS = 0.1
# A run that another process is training is waited for, unless it shows no progress for this long.
PATIENCE_SECONDS = 30.0


def run_study(study: Study, progress: Progress = silent, executors: Sequence[Executor] = ()) -> None:
    """Returns when every trial and run has been tried, or the study is stopped. By default it uses every core."""
    with study.locked():
        clear_marks(study)
        work_through(study, progress, executors)


def clear_marks(study: Study) -> None:
    """What its last start left behind."""
    for mark in (study.stop_file, study.ticket, study.trouble_file):
        mark.unlink(missing_ok=True)


def work_through(study: Study, progress: Progress = silent, executors: Sequence[Executor] = ()) -> None:
    """The caller holds the study's lock."""
    check_can_run(study.plan)
    agenda = Agenda(study.plan, study.settle)
    _serve(agenda, executors, study.folder / "inputs", progress, study.stop_file)
    if all(map(is_finished, agenda.plan.cells)):
        shutil.rmtree(study.folder / "inputs", ignore_errors=True)


def run_search(plan: Plan, progress: Progress = silent, executors: Sequence[Executor] = ()) -> Search:
    """For a plan with one search and no runs."""
    agenda = Agenda(plan, lambda search: None)
    with tempfile.TemporaryDirectory(prefix="tcncf-") as folder:
        _serve(agenda, executors, Path(folder) / "inputs", progress, Path(folder) / "stop")
    for trouble in agenda.troubles.values():
        raise UserError(f"{plan.searches[0].arm} could not be tuned. {trouble}")
    return agenda.plan.searches[0]


def check_can_run(plan: Plan) -> None:
    """One study never mixes the results of two versions of the code."""
    unfinished = {cell.arm: cell for cell in plan.cells if not is_finished(cell)}
    for cell in unfinished.values():
        code = code_fingerprint(cell.settings)  # which raises if a plug-in is missing
        if cell.code and cell.code != code:
            raise UserError(f"The code of {cell.arm} has changed since this study was planned; start a new study.")


def _serve(agenda: Agenda, executors: Sequence[Executor], inputs: Path, progress: Progress, stop_file: Path) -> None:
    executors = executors or local_executors.local(agenda.plan.settings_to_train)
    errors: list[Exception] = []

    def work(executor: Executor) -> None:
        try:
            while not stop_file.exists() and (job := agenda.take()):
                _do(job, agenda, executor, inputs)
        except Exception as error:
            errors.append(error)
            agenda.stop()

    phase = _phase_of(agenda.plan)
    threads = [threading.Thread(target=work, args=(executor,), daemon=True) for executor in executors]
    for thread in threads:
        thread.start()
    try:
        while any(thread.is_alive() for thread in threads) and not (agenda.is_stopping or stop_file.exists()):
            progress(phase, agenda.share_done)
            time.sleep(POLL_SECONDS)
        first_error = errors[0] if errors else None  # later ones come from closing the workers
    finally:
        agenda.stop()
        for executor in executors:
            executor.close()
        for thread in threads:
            thread.join()
    if isinstance(first_error, OSError):
        raise UserError(f"The study could not be saved ({first_error.strerror}); free some disk space.")
    if first_error:
        raise first_error


def _phase_of(plan: Plan) -> str:
    if not plan.searches:
        return "Runs"
    return "Trials and runs" if plan.cells else "Trials"


def _do(job: TrialJob | Cell, agenda: Agenda, executor: Executor, inputs: Path) -> None:
    if isinstance(job, TrialJob):
        agenda.end_trial(job, executor.attempt(job.order, datasets.folder_of(agenda.plan.data_key), inputs))
        return
    with suppress(UserError):  # another process has the run, or has deleted it: the results say that it is missing
        _train(job, agenda, executor, inputs)
    agenda.end_run()


def _train(cell: Cell, agenda: Agenda, executor: Executor, inputs: Path) -> None:
    """A run that fails says so in its own record, and ends nothing else."""
    _wait_for_others(run_of(cell), agenda)
    if is_finished(cell) or agenda.is_stopping:
        return
    run = _ready_run(agenda.plan, cell)
    if trouble := agenda.troubles.get(cell.search):
        _fail_unless_ended(run, trouble)
        return
    executor.execute(run, inputs)
    _wait_for_others(run, agenda)
    if not agenda.is_stopping:
        _fail_unless_ended(run, WORKER_DIED)


def _ready_run(plan: Plan, cell: Cell) -> Run:
    run = run_of(cell)
    if not _can_go_on(run, cell):
        run.delete()
    data = Stored(plan.data_key, plan.data_name, plan.size)
    run = store.create(data, cell.settings, plan.owner, cell.run, label=cell.arm)
    run.reopen()
    return run


def _can_go_on(run: Run, cell: Cell) -> bool:
    """A run that was cut off goes on from its checkpoint. One that failed or is damaged starts again."""
    try:
        record = run.record
    except UserError:
        return False
    return record.outcome in (None, "stopped") and record.settings == cell.settings


def _wait_for_others(run: Run, agenda: Agenda) -> None:
    """Two studies may have a run in common."""
    last_progress = None
    deadline = 0.0
    while locks.is_working(run.lock_file) and not agenda.is_stopping:
        if run.progress != last_progress:
            last_progress = run.progress
            deadline = time.monotonic() + PATIENCE_SECONDS
        elif time.monotonic() > deadline:
            return
        time.sleep(POLL_SECONDS)


def _fail_unless_ended(run: Run, message: str) -> None:
    with run.editing():
        record = run.record
        if not record.outcome:
            run.save(record.model_copy(update={"outcome": "failed", "message": message}))
