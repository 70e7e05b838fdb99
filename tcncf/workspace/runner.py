"""Training a stored run. The app's worker, the command line and Python callers all come through here."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import safetensors
import safetensors.torch
import torch
from filelock import FileLock

from tcncf.core import files
from tcncf.core.config import Settings
from tcncf.core.errors import UserError
from tcncf.core.progress import Epoch, Progress, Stopped, Stopwatch, silent
from tcncf.data.splits.split import Split
from tcncf.evaluation import metrics
from tcncf.training import hardware
from tcncf.training.fitting import Fit
from tcncf.training.loop import Tensors
from tcncf.training.trainers import Model, build_model
from tcncf.workspace.store import Record, Run

REPORT_EVERY_SECONDS = 0.1


def execute(run: Run, progress: Progress = silent, inputs: Path | None = None) -> None:
    """Train from the last finished epoch to the end. The caller holds the run's lock.

    `inputs` is a folder in which runs on one split share what they pre-train; such runs keep no
    checkpoint once they end. A failure is recorded in the run and then raised.
    """
    record = run.record
    record.hardware = hardware.describe(record.settings)
    try:
        with hardware.training_mode(record.settings.threads):
            _train(run, record, _watching(run, progress), inputs)
    except Exception as error:
        record.outcome, record.message = "failed", _explain(error)
        with suppress(OSError):  # with no room even for this, the run shows as interrupted
            run.save(record)
        if isinstance(error, OSError | MemoryError):
            raise UserError(record.message) from error
        raise


def load_model(run: Run) -> tuple[Model, Split]:
    record = run.record
    if not run.weights.exists():
        raise UserError(f"Run {run.id} has no trained model yet.")
    split = run.split
    model = build_model(record.settings, split)
    try:
        model.load_state_dict(_read(run.weights)[0])
    except RuntimeError as error:
        raise UserError(f"Run {run.id} is damaged: its weights do not fit its settings.") from error
    return model, split


def _train(run: Run, record: Record, progress: Progress, inputs: Path | None) -> None:
    settings = record.settings
    split = run.split
    fit = Fit(settings, split)
    if settings.validation and not record.popularity:
        *_, hr, ndcg = next(Fit(Settings(model="popularity"), split).epochs())
        record.popularity = (hr or 0, ndcg or 0)
    if run.checkpoint.exists():
        saved, notes = _read(run.checkpoint)
        for name, tensor in fit.state().items():
            tensor.copy_(saved[name])
        fit.history = [Epoch(*epoch) for epoch in json.loads(notes["history"])]
    record.history, record.best_epoch = fit.history, fit.best_epoch
    run.save(record)

    outcome = "finished"
    try:
        cache = _Inputs(inputs or run.folder / "inputs")
        fit.prepare(progress, cache)
        record.prepare_seconds, record.prepare_busy_seconds = cache.seconds.tolist()
        for _ in fit.epochs(progress):
            if "epochs" in settings.in_use():
                _write(run.checkpoint, fit.state(), history=json.dumps(fit.history))
            record.best_epoch = fit.best_epoch
            run.save(record)
    except Stopped:
        outcome = "stopped"
    if fit.history:
        ranks, record.reach = fit.test(progress)
        _write(run.weights, fit.best)
        files.write(run.ranks_file, ranks.to_parquet(compression="zstd"))
        record.test = {kind: metrics.summarise(ranks[kind][ranks[kind] > 0].to_numpy()) for kind in ("sampled", "full")}
    record.outcome = "finished" if outcome == "finished" else "stopped"
    run.save(record)
    if inputs and outcome == "finished":
        run.checkpoint.unlink(missing_ok=True)


def _watching(run: Run, progress: Progress) -> Progress:
    last = ("", 0.0)

    def report(phase: str, done: float) -> None:
        nonlocal last
        if phase != last[0] or time.monotonic() - last[1] > REPORT_EVERY_SECONDS:
            last = (phase, time.monotonic())
            run.report(phase, done)
            progress(phase, done)
            if phase != "Test" and run.stop_file.exists():
                raise Stopped

    return report


class _Inputs:
    """Computes each input once. Its first cost counts towards every run that uses it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.seconds = folder, np.zeros(2)

    def __call__(self, name: str, compute: Callable[[], Tensors]) -> Tensors:
        path = self.folder / f"{name}.safetensors"
        with FileLock(self.folder / f"{name}.lock"):
            if not path.exists():
                watch, tensors = Stopwatch(), compute()
                _write(path, tensors, seconds=json.dumps(watch.read()))
        tensors, notes = _read(path)
        self.seconds += json.loads(notes["seconds"])
        return tensors


def _write(path: Path, tensors: Tensors, **notes: str) -> None:
    # Copied, since the format refuses tensors that share memory, as shared embeddings do.
    copies = {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}
    files.write(path, safetensors.torch.save(copies, notes))


def _read(path: Path) -> tuple[Tensors, dict[str, str]]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            return {name: file.get_tensor(name).clone() for name in file.keys()}, file.metadata()  # noqa: SIM118
    except safetensors.SafetensorError as error:
        raise UserError(f"{path.name} of {path.parent.name} is damaged.") from error


def _explain(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, MemoryError | torch.OutOfMemoryError) or "can't allocate memory" in str(error):
        return "Memory ran out: choose fewer factors or a smaller batch."
    if isinstance(error, OSError):
        return f"The run could not be saved ({error.strerror}); free some disk space and resume it."
    return f"The run hit a fault in TCNCF ({type(error).__name__}: {error})."
