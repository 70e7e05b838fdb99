"""Running a study: one thread for each worker hands out the unfinished runs, seed by seed."""

import shutil
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from filelock import Timeout

from tcncf.core.cores import cores
from tcncf.core.errors import UserError
from tcncf.core.progress import Progress, silent
from tcncf.studies.study import Cell, Plan, Study, is_finished
from tcncf.workspace import store
from tcncf.workspace.datasets import Stored
from tcncf.workspace.store import Run
from tcncf.workspace.worker import Worker

MAX_LOCAL_WORKERS = 16


class Executor(Protocol):
    def execute(self, run: Run, inputs: Path) -> None: ...

    def close(self) -> None: ...


def run_study(study: Study, progress: Progress = silent, executors: Sequence[Executor] = ()) -> None:
    """Returns when every run has been tried, or the study is stopped. By default it uses every core."""
    try:
        lock = study.lock().acquire(timeout=1)
    except Timeout:
        raise UserError(f"Study {study.id} is already running.") from None
    with lock:
        study.stop_file.unlink(missing_ok=True)
        plan = study.plan
        pending = deque(cell for cell in plan.cells if not is_finished(cell))
        # Low priority, so that the app and a run started on the Train page come first.
        count = min(len(pending), cores(), MAX_LOCAL_WORKERS)
        executors = executors or [Worker(niceness=15) for _ in range(count)]
        ended, stopping = [len(plan.cells) - len(pending)], threading.Event()
        errors: list[OSError] = []

        def work(executor: Executor) -> None:
            with suppress(IndexError):
                while not (stopping.is_set() or study.stop_file.exists()):
                    try:
                        _attempt(plan, pending.popleft(), executor, study.folder / "inputs", stopping)
                    except OSError as error:
                        errors.append(error)
                        stopping.set()
                    ended.append(1)

        threads = [threading.Thread(target=work, args=(executor,), daemon=True) for executor in executors]
        try:
            for thread in threads:
                thread.start()
            while any(thread.is_alive() for thread in threads) and not study.stop_file.exists():
                progress("Runs", sum(ended) / len(plan.cells))
                stopping.wait(0.2)
        finally:
            stopping.set()
            for executor in executors:
                executor.close()
        if errors:
            raise UserError(f"The study could not save a run ({errors[0].strerror}); free some disk space.")
        if all(map(is_finished, plan.cells)):
            shutil.rmtree(study.folder / "inputs", ignore_errors=True)


def _attempt(plan: Plan, cell: Cell, executor: Executor, inputs: Path, stopping: threading.Event) -> None:
    """A run that fails says so in its own record, and ends nothing else."""
    with suppress(UserError):
        data = Stored(plan.data_key, plan.data_name, plan.size)
        run = store.create(data, cell.settings, plan.owner, cell.run, label=cell.arm)
        if is_finished(cell):
            return
        run.reopen()
        executor.execute(run, inputs)
        with run.locked():
            if not stopping.is_set() and not (record := run.record).outcome:
                record.outcome, record.message = "failed", "Its worker died, perhaps for want of memory."
                run.save(record)
