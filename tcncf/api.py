"""The path that Python callers, the command line and the app all take. torch is imported on first need."""

import shlex
import shutil
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from tcncf import defaults
from tcncf.config import flags
from tcncf.data import sources
from tcncf.data.dataset import Dataset
from tcncf.data.split import Split
from tcncf.errors import UserError
from tcncf.lab import cluster, datasets, dispatch, queue, results, store
from tcncf.lab import study as studies
from tcncf.lab.store import Record, Run
from tcncf.progress import Progress, silent

if TYPE_CHECKING:
    from tcncf.ranking import Recommender

Data: TypeAlias = Dataset | sources.Source


def load(
    source: Data,
    users: sources.Source | None = None,
    items: sources.Source | None = None,
    progress: Progress = silent,
    **reading: Any,
) -> Dataset:
    """`source` is a built-in name, a path, the name or key of stored data, or a DataFrame."""
    if isinstance(source, Dataset):
        return source
    is_plain = users is None and items is None and all(value is None for value in reading.values())
    if isinstance(source, str) and source not in sources.SHIPPED and not Path(source).exists():
        stored = datasets.find(source)
        if stored and is_plain:
            return datasets.load(stored.key)
        if stored and source not in sources.download.EDITIONS:
            raise UserError(f"{source} is stored as it was read; give its file to read it another way.")
    return sources.load(source, users, items, progress, **reading)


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
    run = _as_run(run)
    run.reopen(more_epochs)
    return _execute(run, progress)


def recommend(
    run: Run | str,
    user: object = None,
    liked: Iterable[object] | None = None,
    k: int = 10,
    attributes: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """The top k for a known user, or for a new one who likes these items: rank, id, title and score."""
    if (user is None) == (liked is None):
        raise UserError("Give either a user or some liked items.")
    chooser = recommender(run)
    ranking = chooser.for_user(user) if liked is None else chooser.for_newcomer(liked, attributes)
    return ranking.top(k).reset_index(drop=True)


def recommender(run: Run | str) -> "Recommender":
    run = _as_run(run)
    if not run.weights.exists():
        raise UserError(f"Run {run.id} has no trained model yet.")
    return _recommender(run.folder, run.weights.stat().st_mtime_ns)


def delete_data(key: str) -> None:
    """Remove a stored data set, with the runs and studies made on it: none of them opens without it."""
    made = [study for study, plan in studies.all_studies() if plan.data_key == key]
    trained = [run for run, record in store.all_runs()[0] if record.data_key == key]
    if any(study.is_running for study in made) or any(run.status in ("queued", "running") for run in trained):
        raise UserError("A run or study is using this data; stop it first.")
    for run in trained:
        run.delete()
    for folder in [*(study.folder for study in made), datasets.folder_of(key)]:
        shutil.rmtree(folder)
    datasets.read.cache_clear()


def runs() -> list[Run]:
    """Newest first."""
    return [run for run, _ in store.all_runs()[0]]


def study(
    data: Data,
    models: Sequence[str],
    factors: Sequence[int] = (8, 16, 32, 64),
    seeds: int = 3,
    scheduler: str | None = None,
    progress: Progress = silent,
    **options: Any,
) -> results.Results:
    """`options` are settings for every run, and `vary={setting: values}` for an ablation."""
    created = studies.create(studies.plan(datasets.save(load(data)), models, factors, seeds, **options))
    return run_study(created, scheduler, progress)


def run_study(study: studies.Study, scheduler: str | None = None, progress: Progress = silent) -> results.Results:
    if scheduler:
        with cluster.connect(scheduler, study.plan.data_key) as slots:
            dispatch.run_study(study, progress, slots)
    else:
        dispatch.run_study(study, progress)
    return results.load(study)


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


def _create(data: Dataset, model: str, owner: str, chosen: dict[str, Any]) -> Run:
    settings = defaults.settings_for(data.size, model, **chosen)
    Split.check(data)
    return store.create(datasets.save(data), settings, owner)


def _execute(run: Run, progress: Progress) -> Run:
    with run.locked():
        from tcncf.lab import runner

        runner.execute(run, progress)
    return run


def _as_run(run: Run | str) -> Run:
    return run if isinstance(run, Run) else store.open_run(run)


@lru_cache(maxsize=4)
def _recommender(folder: Path, modified: int) -> "Recommender":
    from tcncf.lab import runner
    from tcncf.ranking import Recommender

    return Recommender(*runner.load_model(Run(folder)))
