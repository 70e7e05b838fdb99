"""How long work says where it is. A listener stops the work by raising `Stopped`."""

import time
from collections.abc import Callable
from typing import NamedTuple

Report = Callable[[float], None]  # the share of one phase that is done
Progress = Callable[[str, float], None]  # the phase's name, and that share


class ChannelAccuracy(NamedTuple):
    """Of a channel's term of the score by itself, and of the score without that term. Nothing is trained again."""

    hr: float
    ndcg: float
    muted_hr: float
    muted_ndcg: float


class Epoch(NamedTuple):
    """One point of the live curves. What follows the training loss is on validation, at k = 10."""

    number: int
    seconds: float
    # The training thread's time on a processor, which other work on the machine does not add to.
    busy_seconds: float
    loss: float | None
    validation_loss: float | None
    hr: float | None
    ndcg: float | None
    # Empty for a model without channels, and in a history of format 1.
    channels: dict[str, ChannelAccuracy] = {}  # noqa: RUF012 (never changed in place)


class Stopwatch:
    def __init__(self, on_gpu: bool = False) -> None:
        # A thread's time misses what a GPU does for it.
        self.busy_clock = time.perf_counter if on_gpu else time.thread_time
        self.start = time.perf_counter()
        self.busy_start = self.busy_clock()

    def read(self) -> tuple[float, float]:
        """Seconds, and busy seconds."""
        return time.perf_counter() - self.start, self.busy_clock() - self.busy_start


class Stopped(Exception):
    pass


def silent(phase: str, done: float) -> None:
    pass


def part_of(report: Report, number: int, parts: int) -> Report:
    """Reports on one of several equal parts, counted from 0, as progress through them all."""
    return lambda done: report((number + done) / parts)
