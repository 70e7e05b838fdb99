"""The queue of runs: an empty ticket file for each, served oldest first."""

import time
from contextlib import suppress
from pathlib import Path

from tcncf.errors import UserError
from tcncf.lab.store import Run, open_run
from tcncf.lab.worker import Worker
from tcncf.paths import home

MAX_WAITING = 60
MAX_WAITING_PER_VISITOR = 3


def waiting() -> list[str]:
    return [ticket.name for ticket in sorted((home() / "queue").glob("*"), key=_queued_at)]


def check_room(owner: str) -> None:
    """`owner` is a visitor of a shared app; without one, only the queue's length counts."""
    queued = waiting()
    if len(queued) >= MAX_WAITING:
        raise UserError(f"The queue is full, with {MAX_WAITING} runs waiting; try again when some have ended.")
    if owner and sum(open_run(run_id).record.owner == owner for run_id in queued) >= MAX_WAITING_PER_VISITOR:
        raise UserError(f"You have {MAX_WAITING_PER_VISITOR} runs waiting; let one start, or stop one, first.")


def add(run: Run) -> None:
    run.ticket.parent.mkdir(exist_ok=True)
    run.ticket.touch()


def serve() -> None:
    """Train queued runs one after another, for as long as this process lives."""
    worker = Worker(niceness=5)
    worker.start()
    while True:
        for run_id in waiting()[:1]:
            run = Run(home() / "runs" / run_id)
            queued_at = _queued_at(run.ticket)
            worker.execute(run)
            worker.start()
            if _queued_at(run.ticket) == queued_at:  # it could not even be started
                run.ticket.unlink(missing_ok=True)
        time.sleep(0.05)


def _queued_at(ticket: Path) -> int:
    with suppress(FileNotFoundError):
        return ticket.stat().st_mtime_ns
    return 0
