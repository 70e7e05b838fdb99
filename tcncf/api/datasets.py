"""Loading, naming and keeping data sets."""

import os
import sys
from dataclasses import replace
from typing import Any

from tcncf.core import console, files
from tcncf.core.errors import UserError
from tcncf.core.progress import Progress
from tcncf.data import sources
from tcncf.data.dataset import MAX_NAME_LETTERS, Dataset, Side
from tcncf.data.download import EDITIONS
from tcncf.data.readers.bundle import MAX_BYTES as MAX_FILE_BYTES
from tcncf.data.readers.bundle import Upload
from tcncf.data.readers.choices import event_types
from tcncf.data.readers.interpret import interpret as interpret_tables
from tcncf.data.readers.options import NO_COLUMN, Question, Reading
from tcncf.data.readers.roles import suggested as suggested_columns
from tcncf.data.readers.table import Table, Tables
from tcncf.data.report import as_text as data_lines
from tcncf.data.report import facts as data_facts
from tcncf.data.report import headline as data_headline
from tcncf.data.report import notes as data_notes
from tcncf.data.report import summary as data_summary
from tcncf.data.shipped import SHIPPED
from tcncf.data.sources import Source, name_of, sheet_names
from tcncf.data.sources import read as read_tables
from tcncf.data.synthetic import Recipe, generate
from tcncf.studies import study as studies
from tcncf.workspace import datasets, store
from tcncf.workspace.datasets import Stored
from tcncf.workspace.datasets import all_stored as stored_data

__all__ = [
    "EDITIONS",
    "MAX_FILE_BYTES",
    "MAX_NAME_LETTERS",
    "NO_COLUMN",
    "SHIPPED",
    "Data",
    "Dataset",
    "Question",
    "Reading",
    "Recipe",
    "Side",
    "Source",
    "Stored",
    "Table",
    "Tables",
    "Upload",
    "data_facts",
    "data_headline",
    "data_lines",
    "data_notes",
    "data_summary",
    "delete_data",
    "event_types",
    "generate",
    "interpret_tables",
    "is_stored",
    "load",
    "name_of",
    "read_tables",
    "rename_data",
    "runs_on_data",
    "save_data",
    "sheet_names",
    "stored_data",
    "suggested_columns",
]

type Data = Dataset | Source


def load(
    source: Data,
    users: Source | None = None,
    items: Source | None = None,
    progress: Progress | None = None,
    *,
    test: Source | None = None,
    name: str | None = None,
    quiet: bool = False,
    **reading: Any,
) -> Dataset:
    """`source` is a built-in name, a path, the name or key of stored data, or a DataFrame.

    How files and DataFrames were read is printed to standard error, unless `quiet`.
    """
    new_name = None if name is None else _checked_name(name)
    is_plain = all(value is None for value in (users, items, test, *reading.values()))
    stored = _stored_as(source)
    if isinstance(source, Dataset) and is_plain:
        data = source
    elif stored and is_plain:
        data = datasets.load(stored.key)
    elif isinstance(source, Dataset):
        raise UserError(f"{source.name} has been read already; give its file to read it another way.")
    elif stored and source not in EDITIONS:
        raise UserError(f"{source} is stored as it was read; give its file to read it another way.")
    else:
        with console.progress_or_bar(progress) as progress:
            data = sources.load(source, users, items, progress, test=test, **reading)
        if not quiet and not (data.origin.credit and is_plain):
            print(*data_lines(replace(data, name=new_name or data.name), "python"), sep="\n", file=sys.stderr)
    return data if new_name is None else replace(data, name=new_name)


def is_stored(data: Dataset) -> bool:
    return datasets.find(data.key) is not None


def save_data(data: Data, name: str | None = None) -> Dataset:
    """Keep a data set in the workspace. One that is there already keeps its name, which the result has."""
    loaded = load(data, name=name)
    return replace(loaded, name=datasets.save(loaded).name)


def rename_data(data: Dataset | str, name: str) -> Dataset:
    """`data` is a stored data set, or its name or key."""
    stored, name = _stored(data), _checked_name(name)
    if any(other.name == name and other.key != stored.key for other in stored_data()):
        raise UserError(f"Another data set is named {name!r}.")
    datasets.rename(stored.key, name)
    return datasets.load(stored.key)


def runs_on_data(key: str) -> list[store.Run]:
    return [run for run, record in store.all_runs()[0] if record.data_key == key]


def delete_data(data: Dataset | str) -> None:
    """Remove a stored data set, with the runs and studies made on it: none of them opens without it."""
    key = _stored(data).key
    made = [study for study, plan in studies.all_studies() if plan.data_key == key]
    trained = runs_on_data(key)
    if any(study.is_running for study in made) or any(run.status in ("queued", "running") for run in trained):
        raise UserError("A run or study is using this data; stop it first.")
    for run in trained:
        run.delete()
    for study in made:
        study.delete()
    files.remove_folder(datasets.folder_of(key))


def _stored_as(source: Data) -> Stored | None:
    """Built-in names and paths come before the names of stored data."""
    if not isinstance(source, str) or source in SHIPPED or os.path.exists(source):  # noqa: PTH110 (never raises)
        return None
    return datasets.find(source)


def _stored(data: Dataset | str) -> Stored:
    stored = datasets.find(data.key if isinstance(data, Dataset) else data)
    if stored is None:
        raise UserError(f"No data is stored as {data.name if isinstance(data, Dataset) else data!r}.")
    return stored


def _checked_name(name: str) -> str:
    name = str(name).strip()
    if not 0 < len(name) <= MAX_NAME_LETTERS or not name.isprintable():
        raise UserError(f"A data set's name has 1 to {MAX_NAME_LETTERS} characters, on one line.")
    if name in SHIPPED:
        raise UserError(f"{name!r} is the name of built-in data; choose another.")
    return name
