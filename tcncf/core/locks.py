"""Locks that can be looked at without being taken.

Whoever works under a lock leaves a note beside it that names their process. Looking reads the note and asks the
system whether that process still lives, so any number of pages can look at once.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from tcncf.core.errors import UserError

POLL_SECONDS = 0.005


class Busy(UserError):
    """Somebody else holds the lock."""


@contextmanager
def editing(lock: Path, busy_message: str, wait: float = 1.0) -> Iterator[None]:
    """Hold the lock for a short change. The system frees it if this process dies."""
    try:
        held = FileLock(lock).acquire(timeout=wait, poll_interval=POLL_SECONDS)
    except Timeout:
        raise Busy(busy_message) from None
    with held:
        yield


@contextmanager
def working(lock: Path, busy_message: str, wait: float = 1.0) -> Iterator[None]:
    """Hold the lock for long work, which `is_working` shows to others."""
    with editing(lock, busy_message, wait):
        process = psutil.Process()
        _note_of(lock).write_text(json.dumps([process.pid, _birth_of(process)]))
        try:
            yield
        finally:
            # Emptied, since Windows does not delete a file that somebody is reading.
            with suppress(OSError):
                _note_of(lock).write_text("")


def is_working(lock: Path) -> bool:
    try:
        pid, birth = json.loads(_note_of(lock).read_bytes())
        process = psutil.Process(pid)
        return _birth_of(process) == birth and process.status() != psutil.STATUS_ZOMBIE
    except OSError, ValueError, psutil.Error:
        return False


def discard(lock: Path) -> None:
    """Once what it guarded is gone."""
    for path in (lock, _note_of(lock)):
        with suppress(OSError):
            path.unlink()


def _note_of(lock: Path) -> Path:
    return lock.with_name(f"{lock.name}-holder.json")


def _birth_of(process: psutil.Process) -> float:
    """Tells a process from a later one that got the same id."""
    if psutil.LINUX:  # where the time of day of a process's start moves whenever the clock is set
        return round(process.create_time() - psutil.boot_time(), 2)
    return process.create_time()
