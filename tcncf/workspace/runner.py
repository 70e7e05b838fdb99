"""Training a stored run. The app's worker, the command line and Python callers all come through here."""

import json
import math
import time
from contextlib import suppress
from pathlib import Path

from tcncf.core import files, plugins, resolving
from tcncf.core.errors import UserError
from tcncf.core.progress import Epoch, Progress, Stopped, silent
from tcncf.data.split import Split
from tcncf.models import hardware
from tcncf.models.building import build_model
from tcncf.models.model import Model
from tcncf.training.fitting import Fit, summaries
from tcncf.workspace import weights
from tcncf.workspace.store import Record, Run

REPORT_EVERY_SECONDS = 0.1


def execute(run: Run, progress: Progress = silent, inputs: Path | None = None) -> None:
    """Train from the last finished epoch to the end. The caller holds the run's lock.

    `inputs` is a folder in which runs on one split share what they pre-train; such runs keep no
    checkpoint once they end. A failure is recorded in the run and then raised.
    """
    record = run.record
    try:
        record.hardware = hardware.describe(record.settings)
        with hardware.training_mode(record.settings.threads):
            _train(run, record, _watching(run, progress), weights.StoredInputs(inputs or run.folder / "inputs"))
    except Exception as error:
        record.outcome = "failed"
        record.message = _explain(error)
        with suppress(OSError):  # with no room even for this, the run shows as interrupted
            run.save(record)
        if isinstance(error, OSError) or hardware.is_out_of_memory(error) or plugins.place_of_fault(error):
            raise UserError(record.message) from error
        raise
    if inputs and record.outcome == "finished":
        run.checkpoint.unlink(missing_ok=True)


def check_resumable(run: Run) -> None:
    """Raises if the run's data, components or checkpoint are not in order. It changes nothing."""
    fit = Fit(run.record.settings, run.split)
    if run.checkpoint.exists():
        _restore(fit, run)


def load_model(run: Run) -> tuple[Model, Split]:
    """The model that was tested, and the split that it was trained on."""
    if not run.weights.exists():
        raise UserError(f"Run {run.id} has no trained model yet.")
    split = run.split.final
    model = build_model(split.data, run.record.settings)
    weights.read_into(run.weights, model.state_dict())
    return model.eval(), split


def _train(run: Run, record: Record, progress: Progress, inputs: weights.StoredInputs) -> None:
    split = run.split
    fit = Fit(record.settings, split)
    if split.validation is not None and not record.popularity:
        (epoch,) = Fit(resolving.changed(record.settings, model="popularity"), split).epochs()
        record.popularity = (epoch.hr or 0, epoch.ndcg or 0)
    run.save(record)

    is_finished = False
    with suppress(Stopped):
        _train_epochs(fit, run, record, progress, inputs)
        is_finished = True
    if fit.history:
        run.stop_file.unlink(missing_ok=True)  # training again can be stopped in its turn
        try:
            _keep_and_test(fit, run, record, progress, inputs)
        except Stopped:
            is_finished = False
    record.outcome = "finished" if is_finished else "stopped"
    run.save(record)


def _train_epochs(fit: Fit, run: Run, record: Record, progress: Progress, inputs: weights.StoredInputs) -> None:
    fit.prepare(progress, inputs)
    record.prepare_seconds = inputs.seconds
    record.prepare_busy_seconds = inputs.busy_seconds
    if run.checkpoint.exists():
        _restore(fit, run)
    record.history = fit.history
    record.best_epoch = fit.best_epoch
    for _ in fit.epochs(progress):
        if "epochs" in fit.settings:
            weights.write(run.checkpoint, fit.state(), history=json.dumps(fit.history))
        record.best_epoch = fit.best_epoch
        run.save(record)


def _restore(fit: Fit, run: Run) -> None:
    notes = weights.read_into(run.checkpoint, fit.state())
    fit.history = [Epoch(*epoch) for epoch in json.loads(notes["history"])]


def _keep_and_test(fit: Fit, run: Run, record: Record, progress: Progress, inputs: weights.StoredInputs) -> None:
    final = fit.final(progress, inputs)
    if final is not fit:
        record.prepare_seconds = inputs.seconds + math.fsum(epoch.seconds for epoch in final.history)
        record.prepare_busy_seconds = inputs.busy_seconds + math.fsum(epoch.busy_seconds for epoch in final.history)
    if final.split.test is not None:
        ranks, record.reach = final.test(progress)
        files.write(run.ranks_file, ranks.to_parquet(compression="zstd"))
        record.test = summaries(ranks)
        if final.split.test.among is not None and not final.model.scores_new_items:
            note = f"{fit.settings.model} reads nothing that describes an item, so on new items it scores at chance."
            record.notes = list(dict.fromkeys([*record.notes, note]))
    weights.write(run.weights, final.best)
    record.reads_training_only = False


def _watching(run: Run, progress: Progress) -> Progress:
    last_phase, last_time = "", 0.0

    def report(phase: str, done: float) -> None:
        nonlocal last_phase, last_time
        if phase == last_phase and time.monotonic() - last_time < REPORT_EVERY_SECONDS:
            return
        last_phase, last_time = phase, time.monotonic()
        run.report(phase, done)
        progress(phase, done)
        if phase != "Test" and run.stop_file.exists():
            raise Stopped

    return report


def _explain(error: Exception) -> str:
    if isinstance(error, UserError):
        return error.message
    if hardware.is_out_of_memory(error):
        return "Memory ran out: choose fewer factors or a smaller batch."
    fault = f"{type(error).__name__}: {error}"
    if place := plugins.place_of_fault(error):
        return f"The plug-in {place} failed ({fault})."
    if isinstance(error, OSError):
        return f"The run could not be saved ({error.strerror}); free some disk space and resume it."
    return f"The run hit a fault ({fault})."
