"""Training runs, and looking after them."""

import shlex
import warnings
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tcncf.api.datasets import Data, load
from tcncf.core import plugins, resolving
from tcncf.core.errors import Note, UserError, worded
from tcncf.core.progress import Progress, silent
from tcncf.core.settings import Settings, flags
from tcncf.data.dataset import Dataset
from tcncf.workspace import datasets, queue, store
from tcncf.workspace.store import Record, Run

if TYPE_CHECKING:
    pass


__all__ = ["as_run", "command_for", "describe", "resume", "runs", "submit", "train"]


def train(data: Data, model: str = "tcncf", progress: Progress = silent, **settings: Any) -> Run:
    """Train here and now. The keywords are settings, and `paper=True` for the paper's own."""
    run = _execute(_create(load(data), model, "", settings), progress)
    for note in run.record.notes:
        warnings.warn(Note(worded(note, "python")), stacklevel=2)
    return run


def submit(data: Data, model: str = "tcncf", owner: str = "", **settings: Any) -> Run:
    """Put a run in the queue of the app that uses the same workspace."""
    queue.check_room(owner)
    run = _create(load(data), model, owner, settings)
    queue.add(run)
    return run


def resume(run: Run | str, more_epochs: int = 0, progress: Progress = silent) -> Run:
    run = as_run(run)
    run.reopen(more_epochs)
    return _execute(run, progress)


def runs() -> list[Run]:
    """Newest first."""
    return [run for run, _ in store.all_runs()[0]]


def describe(run: Run) -> dict[str, Any]:
    """What the command line prints as JSON."""
    record = run.record
    settings = record.settings
    return {
        "run": run.id,
        "name": record.name,
        "status": run.status,
        "message": worded(record.message, "command"),
        "notes": [worded(note, "command") for note in record.notes],
        "data": record.data_name,
        "model": settings.model,
        "factors": settings.get("factors"),
        "seed": settings.get("seed", 0),
        "split": settings.split,
        "epochs": len(record.history),
        "best_epoch": record.best_epoch,
        "train_seconds": record.train_seconds,
        "epoch_seconds": [epoch.seconds for epoch in record.history],
        "validation": [{"hr@10": epoch.hr, "ndcg@10": epoch.ndcg} for epoch in record.history if epoch.hr is not None],
        "test": record.test,
        "settings": dict(settings),
    }


def command_for(record: Record) -> str:
    """The command line that repeats a run: its model, and whatever is not the default."""
    wanted = dict(record.settings)
    if record.outcome != "finished" and record.history:
        wanted["epochs"] = len(record.history)
    with suppress(UserError):  # without its data or its plug-in, every setting is spelled out
        wanted = _beyond_defaults(datasets.load(record.data_key), wanted)
    named = datasets.find(record.data_name)
    source = record.data_name if named and named.key == record.data_key else record.data_key
    return shlex.join(["tcncf", "train", source, *flags(wanted), *_plugin_flags(record.settings)])


def _beyond_defaults(data: Dataset, wanted: dict[str, Any]) -> dict[str, Any]:
    """Found one at a time, since giving a setting can move the defaults of others."""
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


def as_run(run: Run | str) -> Run:
    return run if isinstance(run, Run) else store.open_run(run)


def _create(data: Dataset, model: str, owner: str, chosen: dict[str, Any]) -> Run:
    from tcncf.training import defaults

    settings = defaults.settings_for(data, model, **chosen)
    return store.create(datasets.save(data), settings, owner, notes=defaults.notes_on(settings, chosen))


def _execute(run: Run, progress: Progress) -> Run:
    with run.locked():
        from tcncf.workspace import runner

        runner.execute(run, progress)
    return run
