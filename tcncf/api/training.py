"""Training runs, and looking after them."""

import shlex
from typing import TYPE_CHECKING, Any

from tcncf.api.datasets import Data, load
from tcncf.core.config import flags
from tcncf.core.progress import Progress, silent
from tcncf.data.dataset import Dataset
from tcncf.data.splits.split import Split
from tcncf.training import defaults
from tcncf.workspace import datasets, queue, store
from tcncf.workspace.store import Record, Run

if TYPE_CHECKING:
    pass


__all__ = ["as_run", "command_for", "describe", "resume", "runs", "submit", "train"]


def train(data: Data, model: str = "tcncf", progress: Progress = silent, **settings: Any) -> Run:
    """Train here and now. The keywords are those of `Settings`, and `paper=True` for the paper's own."""
    return _execute(_create(load(data), model, "", settings), progress)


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
        "message": record.message,
        "data": record.data_name,
        "model": settings.model,
        "factors": settings.factors if "factors" in settings.in_use() else None,
        "seed": settings.seed,
        "epochs": len(record.history),
        "best_epoch": record.best_epoch,
        "train_seconds": record.train_seconds,
        "epoch_seconds": [epoch.seconds for epoch in record.history],
        "validation": [{"hr@10": epoch.hr, "ndcg@10": epoch.ndcg} for epoch in record.history if epoch.hr is not None],
        "test": record.test,
        "settings": settings.model_dump(mode="json", include=set(settings.in_use())),
    }


def command_for(record: Record) -> str:
    """The command line that repeats a run: its model, and whatever is not the default."""
    settings, stored = record.settings, datasets.find(record.data_key)
    if record.outcome != "finished" and record.history:
        settings = settings.changed(epochs=len(record.history))
    wanted = {name: getattr(settings, name) for name in settings.in_use()}
    given = {name: value for name, value in wanted.items() if name in ("model", "factors") or not stored}
    # One at a time, since giving a setting can move the defaults of others.
    while stored:
        implied = defaults.settings_for(stored.size, check=False, **given)
        differing = [name for name, value in wanted.items() if getattr(implied, name) != value]
        if not differing:
            break
        first = min(differing, key=lambda name: name in defaults.DERIVED)
        given[first] = wanted[first]
    named = datasets.find(record.data_name)
    source = record.data_name if named and named.key == record.data_key else record.data_key
    return shlex.join(["tcncf", "train", source, *flags(given)])


def as_run(run: Run | str) -> Run:
    return run if isinstance(run, Run) else store.open_run(run)


def _create(data: Dataset, model: str, owner: str, chosen: dict[str, Any]) -> Run:
    settings = defaults.settings_for(data.size, model, **chosen)
    Split.check(data)
    return store.create(datasets.save(data), settings, owner)


def _execute(run: Run, progress: Progress) -> Run:
    with run.locked():
        from tcncf.workspace import runner

        runner.execute(run, progress)
    return run
