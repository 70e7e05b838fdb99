"""How long work says where it is. A listener stops the work by raising `Stopped`."""

from collections.abc import Callable
from typing import NamedTuple

Report = Callable[[float], None]  # the share of one phase that is done
Progress = Callable[[str, float], None]  # the phase's name, and that share


class Epoch(NamedTuple):
    """One point of the live curves. The last three are on validation, with sampled negatives and k = 10."""

    number: int
    seconds: float
    loss: float | None
    validation_loss: float | None
    hr: float | None
    ndcg: float | None


class Stopped(Exception):
    pass


def silent(phase: str, done: float) -> None:
    pass
