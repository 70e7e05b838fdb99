"""Training a stored run. The app's worker, the command line and Python callers all come through here."""

import json
import math
import time
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from tcncf.core import files, plugins, resolving
from tcncf.core.errors import UserError, option
from tcncf.core.progress import Epoch, Progress, Stopped, silent
from tcncf.core.settings import Settings
from tcncf.data.split import Split
from tcncf.evaluation.ranks import DIVERGED
from tcncf.models import hardware
from tcncf.models.building import build_model
from tcncf.models.model import Model
from tcncf.models.network import Network
from tcncf.training import defaults
from tcncf.training.fitting import Fit, summaries
from tcncf.training.following import Follower
from tcncf.workspace import datasets, weights
from tcncf.workspace.record import HAS_DIVERGED
from tcncf.workspace.store import Record, Run

REPORT_EVERY_SECONDS = 0.1
_HISTORY = TypeAdapter(list[Epoch])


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
        has_diverged = isinstance(error, UserError) and error.message == DIVERGED
        record.message = _advice_on_divergence(run, record.settings) if has_diverged else explain(error)
        with suppress(OSError):  # with no room even for this, the run shows as interrupted
            run.save(record)
        is_of_the_machine = isinstance(error, OSError) or hardware.is_out_of_memory(error)
        if has_diverged or is_of_the_machine or plugins.place_of_fault(error):
            raise UserError(record.message) from error
        raise
    if inputs and record.outcome == "finished":
        run.checkpoint.unlink(missing_ok=True)


def check_resumable(run: Run) -> None:
    """Raises if the run's data, components or checkpoint are not in order. It changes nothing."""
    if run.record.has_diverged:
        raise UserError(f"Run {run.id} diverged, and would again; start a new run with other settings.")
    fit = Fit(run.record.settings, run.split)
    if run.checkpoint.exists():
        _restore(fit, run)


def load_model(run: Run) -> tuple[Model, Split]:
    """The model that was tested, and the split that it was trained on."""
    run.check_exists()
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
        is_finished = fit.is_done
    # A pause leaves the test alone, unless earlier results would then no longer be this model's.
    is_paused = run.pause_file.exists() and not is_finished and not run.weights.exists()
    run.pause_file.unlink(missing_ok=True)
    if fit.history and not is_paused:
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
    follower = None if run.is_of_study else _follower_of(fit, run)
    for epoch in fit.epochs(progress):
        if follower is not None:
            _add_frame(follower, epoch.number, fit, run)
        if "epochs" in fit.settings:
            weights.write(run.checkpoint, fit.state(), history=json.dumps(fit.history))
        record.best_epoch = fit.best_epoch
        run.save(record)
        if run.pause_file.exists():
            break


def _follower_of(fit: Fit, run: Run) -> Follower:
    follower = Follower(fit.split, has_channels="channels" in fit.settings)
    earlier = run.replay
    if earlier is not None and earlier.users == follower.replay.users:
        follower.replay = earlier
    if not fit.history and isinstance(fit.model, Network):
        _add_frame(follower, 0, fit, run)
    return follower


def _add_frame(follower: Follower, epoch: int, fit: Fit, run: Run) -> None:
    follower.take_frame(epoch, fit.model)
    files.write(run.replay_file, follower.replay.model_dump_json())


def _restore(fit: Fit, run: Run) -> None:
    notes = weights.read_into(run.checkpoint, fit.state())
    fit.history = _HISTORY.validate_python(json.loads(notes["history"]))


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


def _advice_on_divergence(run: Run, settings: Settings) -> str:
    if "rate" not in settings:
        return f"{HAS_DIVERGED}: some of {settings.model}'s scores are not numbers."
    data = datasets.read(run.data_folder)
    others = {name: value for name, value in settings.items() if name != "rate"}
    usual = defaults.settings_for(data, check=False, **others).rate
    advice = f"{HAS_DIVERGED}: lower {option('rate', label='Learning rate')} from {settings.rate:g}"
    if settings.rate > usual:
        return f"{advice} towards {usual:g}, the default for {settings.get('optimiser', settings.model)} here."
    return f"{advice} to {settings.rate / 10:g}."


def explain(error: Exception) -> str:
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
