"""Places on this machine where a study's trials and runs are trained, one at a time in each."""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import torch

from tcncf.core.cores import cores
from tcncf.core.errors import UserError
from tcncf.core.progress import Stopped
from tcncf.core.settings import Settings
from tcncf.models import hardware
from tcncf.studies import tuning
from tcncf.studies.search import Trial
from tcncf.studies.tuning import Order
from tcncf.training.fingerprint import can_travel
from tcncf.workspace import datasets, runner
from tcncf.workspace.store import Run
from tcncf.workspace.weights import StoredInputs
from tcncf.workspace.worker import Worker

MAX_LOCAL_WORKERS = 16
# Low priority, so that the app and a run started on the Train page come first.
NICENESS = 15
WORKER_DIED = "Its worker died, perhaps for want of memory."


class Executor(Protocol):
    """`inputs` is the folder in which a study's trials and runs share what they pre-train."""

    def execute(self, run: Run, inputs: Path) -> None: ...

    def attempt(self, order: Order, data_folder: Path, inputs: Path) -> Trial: ...

    def close(self) -> None: ...


class Process(Worker):
    """A process of its own, which starts when it is first needed."""

    def attempt(self, order: Order, data_folder: Path, inputs: Path) -> Trial:
        result = self.call(_attempt, order.model_dump(mode="json"), str(data_folder), str(inputs))
        return Trial(**result) if result else order.trial.model_copy(update={"message": WORKER_DIED})


class Here:
    """This process: the only one that has what a notebook or a script defines."""

    def __init__(self) -> None:
        self._closed = threading.Event()

    def execute(self, run: Run, inputs: Path) -> None:
        with suppress(UserError), run.locked():  # the run's record says why, or another process has the run
            try:
                runner.execute(run, self._stop_if_closed, inputs)
            except Exception:
                if run.record.outcome != "failed":
                    raise

    def attempt(self, order: Order, data_folder: Path, inputs: Path) -> Trial:
        return tuning.run_trial(order, datasets.read(data_folder), StoredInputs(inputs), self._stop_if_closed)

    def close(self) -> None:
        self._closed.set()

    def _stop_if_closed(self, phase: str, done: float) -> None:
        if self._closed.is_set():
            raise Stopped


def local(arms: Sequence[Settings]) -> list[Executor]:
    """A process for each GPU if any arm trains on one, and otherwise for each core."""
    if not all(map(can_travel, arms)):
        return [Here()]
    if any(hardware.device(settings).type == "cuda" for settings in arms):
        return [Process(NICENESS, {"CUDA_VISIBLE_DEVICES": gpu}) for gpu in _gpus()]
    return [Process(NICENESS) for _ in range(min(cores(), MAX_LOCAL_WORKERS))]


def _gpus() -> list[str]:
    count = torch.cuda.device_count()
    if visible := os.environ.get("CUDA_VISIBLE_DEVICES"):
        return visible.split(",")[:count]
    return [str(number) for number in range(count)]


def _attempt(order: dict[str, Any], data_folder: str, inputs: str) -> dict[str, Any]:
    return Here().attempt(Order(**order), Path(data_folder), Path(inputs)).model_dump(mode="json")
