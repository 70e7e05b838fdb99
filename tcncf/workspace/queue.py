"""The queue of runs: an empty ticket file for each, served oldest first."""

import threading
import time
from contextlib import suppress
from pathlib import Path

from tcncf.core.cores import cores
from tcncf.core.errors import UserError
from tcncf.core.paths import home
from tcncf.workspace.store import Run, all_runs
from tcncf.workspace.worker import Worker

MAX_WAITING = 60
MAX_WAITING_PER_VISITOR = 3
MAX_WORKERS = 8
NICENESS = 5
POLL_SECONDS = 0.05


def waiting() -> list[str]:
    return [ticket.name for ticket in sorted((home() / "queue").glob("*"), key=_queued_at)]


def check_room(owner: str) -> None:
    """`owner` is a visitor of a shared app; without one, only the queue's length counts."""
    queued = waiting()
    if len(queued) >= MAX_WAITING:
        raise UserError(f"The queue is full, with {MAX_WAITING} runs waiting; try again when some have ended.")
    if not owner:
        return
    runs, _ = all_runs()
    own = [run for run, record in runs if record.owner == owner and run.id in queued]
    if len(own) >= MAX_WAITING_PER_VISITOR:
        raise UserError(f"You have {MAX_WAITING_PER_VISITOR} runs waiting; let one start, or stop one, first.")


def add(run: Run) -> None:
    run.ticket.parent.mkdir(exist_ok=True)
    run.ticket.touch()


def serve() -> None:
    """Train queued runs for as long as this process lives: several at once, while a core stays free for pages."""
    idle = [Worker(NICENESS)]
    idle[0].start()
    busy: dict[str, int] = {}  # each run that is training, and its number of threads

    def train(run: Run, worker: Worker) -> None:
        queued_at = _queued_at(run.ticket)
        worker.execute(run)
        worker.start()
        if _queued_at(run.ticket) == queued_at:  # it could not even be started
            run.ticket.unlink(missing_ok=True)
        idle.append(worker)
        del busy[run.id]

    while True:
        time.sleep(POLL_SECONDS)
        next_id = next((run_id for run_id in waiting() if run_id not in busy), None)
        if next_id is None:
            continue
        run = Run(home() / "runs" / next_id)
        threads = _threads_of(run)
        if _has_room(threads, list(busy.values())):
            busy[run.id] = threads
            worker = idle.pop() if idle else Worker(NICENESS)
            threading.Thread(target=train, args=(run, worker), daemon=True).start()


def _has_room(threads: int, threads_of_others: list[int]) -> bool:
    if not threads_of_others:
        return True
    return len(threads_of_others) < MAX_WORKERS and sum(threads_of_others) + threads < cores()


def _threads_of(run: Run) -> int:
    with suppress(UserError):
        return run.record.settings.threads
    return 1


def _queued_at(ticket: Path) -> int:
    with suppress(FileNotFoundError):
        return ticket.stat().st_mtime_ns
    return 0
