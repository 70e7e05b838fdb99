"""How long work says where it is. A listener stops the work by raising `Stopped`."""

import time
from collections.abc import Callable
from typing import NamedTuple

Report = Callable[[float], None]  # the share of one phase that is done
Progress = Callable[[str, float], None]  # the phase's name, and that share


class Epoch(NamedTuple):
    """One point of the live curves. The last three are on validation, with sampled negatives and k = 10."""

    number: int
    seconds: float
    # The training thread's time on a processor, which other work on the machine does not add to.
    busy_seconds: float
    loss: float | None
    validation_loss: float | None
    hr: float | None
    ndcg: float | None


class Stopwatch:
    def __init__(self) -> None:
        self.start = time.perf_counter(), time.thread_time()

    def read(self) -> tuple[float, float]:
        """Seconds, and busy seconds."""
        return time.perf_counter() - self.start[0], time.thread_time() - self.start[1]


class Stopped(Exception):
    pass


def silent(phase: str, done: float) -> None:
    pass


def part_of(report: Report, number: int, parts: int) -> Report:
    """Reports on one of several equal parts, counted from 0, as progress through them all."""
    return lambda done: report((number + done) / parts)
