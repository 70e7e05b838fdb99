"""Training runs: here and now, or in the app's queue."""

import shlex
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from tcncf.api.datasets import Data, load
from tcncf.api.storage import RunLike, as_run
from tcncf.core import console, plugins, resolving
from tcncf.core.errors import Note, UserError, option, worded
from tcncf.core.progress import Epoch, Progress
from tcncf.core.settings import Settings, flags
from tcncf.data.dataset import Dataset
from tcncf.workspace import datasets, queue, store
from tcncf.workspace.store import Record, Run

__all__ = [
    "beyond_defaults",
    "can_train_on_everything",
    "command_for",
    "describe",
    "queue_place",
    "resume",
    "serve_queue",
    "submit",
    "submit_on_everything",
    "submit_resume",
    "train",
    "train_on_everything",
]


def train(data: Data, model: str = "tcncf", progress: Progress | None = None, **settings: Any) -> Run:
    """Train here and now. The keywords are settings, and `paper=True` for the paper's own.

    `progress` is called with each phase's name and share done. Without it, a terminal or a notebook shows a bar.
    """
    return _execute(_create(load(data), model, "", settings), progress)


def resume(run: RunLike, more_epochs: int = 0, progress: Progress | None = None) -> Run:
    """Go on from the last finished epoch. A study's run goes on in a copy, which is the run returned."""
    return _execute(_reopen(as_run(run), more_epochs, ""), progress)


def train_on_everything(run: RunLike, progress: Progress | None = None) -> Run:
    """A new run for real use: this run's settings and best number of epochs, with nothing held out for a test."""
    return _execute(_create_on_everything(as_run(run), ""), progress)


def submit(data: Data, model: str = "tcncf", owner: str = "", one_epoch: bool = False, **settings: Any) -> Run:
    """Put a run in the queue of the app that uses the same workspace. With `one_epoch`, it pauses after the first."""
    queue.check_room(owner)
    return _queued(_create(load(data), model, owner, settings), one_epoch)


def submit_resume(run: RunLike, more_epochs: int = 0, owner: str = "", one_epoch: bool = False) -> Run:
    """`resume`, in the app's queue."""
    queue.check_room(owner)
    return _queued(_reopen(as_run(run), more_epochs, owner), one_epoch)


def submit_on_everything(run: RunLike, owner: str = "") -> Run:
    """`train_on_everything`, in the app's queue. Asking again while that run waits or trains gives the same run."""
    run = as_run(run)
    wanted = (run.record.data_key, _settings_on_everything(run), owner)
    for other, record in store.all_runs()[0]:
        if (record.data_key, record.settings, record.owner) == wanted and other.status in ("queued", "running"):
            return other
    queue.check_room(owner)
    return _queued(_create_on_everything(run, owner))


def serve_queue() -> None:
    """Train queued runs for as long as this process lives, as the app does."""
    queue.serve()


def can_train_on_everything(record: Record) -> bool:
    return record.settings.split != "none" and bool(record.history)


def queue_place(run: RunLike) -> int | None:
    """Counted from 1; None if the run is not waiting."""
    run_id, waiting = as_run(run).id, queue.waiting()
    return waiting.index(run_id) + 1 if run_id in waiting else None


def describe(run: RunLike) -> dict[str, Any]:
    """What the command line prints as JSON."""
    run = as_run(run)
    record = run.record
    settings = record.settings
    return {
        "run": run.id,
        "name": record.name,
        "status": run.status,
        "message": worded(record.message, "command"),
        "notes": [worded(note, "command") for note in record.notes],
        "data": run.data_name,
        "model": settings.model,
        "factors": settings.get("factors"),
        "seed": settings.get("seed", 0),
        "split": settings.split,
        "epochs": len(record.history),
        "best_epoch": record.best_epoch,
        "train_seconds": record.train_seconds,
        "epoch_seconds": [epoch.seconds for epoch in record.history],
        "validation": [_on_validation(epoch) for epoch in record.history if epoch.hr is not None],
        "test": record.test,
        "settings": dict(settings),
    }


def _on_validation(epoch: Epoch) -> dict[str, Any]:
    alone = {name: {"hr@10": channel.hr, "ndcg@10": channel.ndcg} for name, channel in epoch.channels.items()}
    return {"hr@10": epoch.hr, "ndcg@10": epoch.ndcg, "channels": alone}


def command_for(record: Record) -> str:
    """The command line that repeats a run: its model, and whatever is not the default."""
    wanted = dict(record.settings)
    if record.outcome != "finished" and record.history:
        wanted["epochs"] = len(record.history)
    with suppress(UserError):  # without its data or its plug-in, every setting is spelled out
        wanted = beyond_defaults(datasets.load(record.data_key), wanted)
    return shlex.join(["tcncf", "train", _source_of(record), *flags(wanted), *_plugin_flags(record.settings)])


def _source_of(record: Record) -> str:
    """The data's present name, if that leads to it; otherwise its key."""
    stored = datasets.find(record.data_key)
    if stored and datasets.find(stored.name) == stored:
        return stored.name
    return record.data_key


def beyond_defaults(data: Dataset, wanted: dict[str, Any]) -> dict[str, Any]:
    """The fewest choices that give these settings. Found one at a time, since each can move the defaults of others."""
    from tcncf.training import defaults

    given = {name: value for name, value in wanted.items() if name in ("model", "factors")}
    while True:
        implied = defaults.settings_for(data, check=False, **given)
        differing = [name for name, value in wanted.items() if implied.get(name) != value and name not in given]
        if not differing:
            return given
        first = min(differing, key=lambda name: name in defaults.DERIVED)
        given[first] = wanted[first]


def _plugin_flags(settings: Settings) -> list[str]:
    """The names of the files alone: on a shared app, the server's folders are not the visitor's business."""
    try:
        found = {plugins.file_of(component) for component in resolving.components_of(settings)}
    except UserError:
        return ["--plugin", "FILE.py"]
    return [word for plugin in sorted(filter(None, found)) for word in ("--plugin", Path(plugin.path).name)]


def _create(data: Dataset, model: str, owner: str, chosen: dict[str, Any]) -> Run:
    from tcncf.training import defaults

    settings = defaults.settings_for(data, model, **chosen)
    return store.create(datasets.save(data), settings, owner, notes=defaults.notes_on(settings, chosen))


def _reopen(run: Run, more_epochs: int, owner: str) -> Run:
    """Everything is checked first, so that a refusal leaves the run as it was."""
    from tcncf.workspace import runner

    record = run.record
    if more_epochs < 0:
        raise UserError(f"{option('more_epochs')} cannot be below 0.")
    if more_epochs and "epochs" not in record.settings:
        raise UserError(f"{record.settings.model} is fitted in one step, so it cannot train for more epochs.")
    runner.check_resumable(run)
    if not run.is_of_study:
        run.reopen(more_epochs)
        return run
    if record.outcome == "finished" and not more_epochs:
        raise UserError(f"Run {run.id} has finished; to train a copy of it for longer, give {option('more_epochs')}.")
    how = "goes on in this copy" if run.checkpoint.exists() else "is trained again from the start in this copy"
    return run.reopened_copy(more_epochs, owner, f"Run {run.id} belongs to a study and stays as it is; it {how}.")


def _settings_on_everything(run: Run) -> Settings:
    record = run.record
    if record.settings.split == "none":
        raise UserError(f"Run {run.id} already trains on everything.")
    if not record.history:
        raise UserError(f"Run {run.id} has not finished an epoch, so its best number of epochs is not known.")
    return resolving.changed(record.settings, split="none", epochs=record.best_epoch, patience=0)


def _create_on_everything(run: Run, owner: str) -> Run:
    settings = _settings_on_everything(run)
    data = datasets.save(datasets.read(run.data_folder))
    return store.create(data, settings, owner, name=f"{run.record.name}, on everything")


def _queued(run: Run, one_epoch: bool = False) -> Run:
    if one_epoch:
        run.pause_file.touch()
    queue.add(run)
    return run


def _execute(run: Run, progress: Progress | None) -> Run:
    with run.locked(), console.progress_or_bar(progress) as progress:
        from tcncf.workspace import runner

        runner.execute(run, progress)
    for note in run.record.notes:
        warnings.warn(Note(worded(note, "python")), stacklevel=3)
    return run
