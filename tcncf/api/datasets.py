"""Loading and keeping data sets."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from tcncf.core.errors import UserError
from tcncf.core.progress import Progress, silent
from tcncf.data import sources
from tcncf.data.dataset import Dataset
from tcncf.studies import study as studies
from tcncf.workspace import datasets, store

if TYPE_CHECKING:
    pass


__all__ = ["Data", "delete_data", "load"]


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
