"""From a built-in name, a path, an upload or a DataFrame to a data set."""

import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from tcncf.core.errors import UserError
from tcncf.core.progress import Progress, silent
from tcncf.data import download
from tcncf.data.dataset import MAX_NAME_LETTERS, Dataset
from tcncf.data.readers import folders, workbook
from tcncf.data.readers.bundle import Bundle, Upload, check_size, is_bundle
from tcncf.data.readers.interpret import interpret
from tcncf.data.readers.options import Reading
from tcncf.data.readers.table import Table, Tables
from tcncf.data.readers.tables import read_table
from tcncf.data.shipped import MOVIELENS, SHIPPED

type Source = str | Path | Upload | pd.DataFrame


def load(
    source: Source,
    users: Source | None = None,
    items: Source | None = None,
    progress: Progress = silent,
    *,
    test: Source | None = None,
    **options: Any,
) -> Dataset:
    """`options` are the fields of `Reading`."""
    reading = Reading.checked(**{name: value for name, value in options.items() if value is not None})
    is_download = isinstance(source, str) and source in download.EDITIONS and not Path(source).exists()
    if is_download:
        source = download.fetch(str(source), lambda done: progress("Download", done))
    found = read(source, users, items, test, reading)
    if isinstance(found, Dataset):
        return found
    if is_download:
        found = found._replace(credit=MOVIELENS)
    return interpret(name_of(source) + reading.filters, found, reading)


def read(
    source: Source, users: Source | None, items: Source | None, test: Source | None, reading: Reading
) -> Tables | Dataset:
    """The tables as the files hold them, or a data set that comes ready-made."""
    found = _main(source, reading)
    if isinstance(found, Dataset):
        if reading != Reading() or any(table is not None for table in (users, items, test)):
            raise UserError(f"{found.name} comes ready-made, so it takes no columns, filters or further tables.")
        return found
    # A sheet that is named without a file of its own is in the workbook of interactions.
    if users is not None or (reading.user_sheet and found.users is None):
        found = found._replace(users=_table(source if users is None else users, reading, "user"))
    if items is not None or (reading.item_sheet and found.items is None):
        found = found._replace(items=_table(source if items is None else items, reading, "item"))
    if test is not None:
        shape = "lists" if found.interactions.from_lists else reading.shape
        found = found._replace(test=_table(test, reading.model_copy(update={"shape": shape, "sheet": None})))
    return found


def sheet_names(source: Source) -> list[str]:
    """Empty for anything but a workbook."""
    if isinstance(source, pd.DataFrame) or source in SHIPPED:
        return []
    with _opened(source) as file:
        if is_bundle(file) or (isinstance(file, Path) and file.suffix.lower() not in workbook.SUFFIXES):
            return []
        upload = _in_memory(file)
    return workbook.sheet_names(upload) if workbook.is_workbook(upload) else []


def name_of(source: Source) -> str:
    if isinstance(source, pd.DataFrame):
        return "table"
    if isinstance(source, str) and source in SHIPPED:
        return source
    file_name = source.name if isinstance(source, Upload) else Path(source).absolute().name
    name = Path(file_name.removesuffix(".gz")).stem[:MAX_NAME_LETTERS] or "table"
    return f"my-{name}" if name in SHIPPED else name  # or the name would lead to the built-in data


def _main(source: Source, reading: Reading) -> Tables | Dataset:
    if isinstance(source, str) and source in SHIPPED:
        return SHIPPED[source]()
    if isinstance(source, pd.DataFrame):
        return Tables(read_table(source, reading))
    with _opened(source) as file:
        if is_bundle(file):
            return folders.read(Bundle(file), reading)
        return Tables(read_table(_in_memory(file), reading))


def _table(source: Source, reading: Reading, kind: workbook.Kind = "interaction") -> Table:
    if isinstance(source, pd.DataFrame):
        return read_table(source, reading, kind)
    with _opened(source) as file:
        upload = folders.only_table(Bundle(file)) if is_bundle(file) else _in_memory(file)
        return read_table(upload, reading, kind)


def _in_memory(file: Path | Upload) -> Upload:
    if isinstance(file, Upload):
        return file
    check_size(file.name, file.stat().st_size)
    return Upload(file.name, file.read_bytes())


@contextmanager
def _opened(source: str | Path | Upload) -> Iterator[Path | Upload]:
    if not isinstance(source, str | os.PathLike | Upload):
        raise UserError(f"Data is given as a name, a path or a pandas DataFrame, not as a {type(source).__name__}.")
    file = source if isinstance(source, Upload) else Path(os.path.expanduser(source))  # noqa: PTH111 (never raises)
    if isinstance(file, Path) and not (str(source) and os.path.exists(file)):  # noqa: PTH110 (never raises)
        built_in = ", ".join([*SHIPPED, *download.EDITIONS])
        raise UserError(f"{str(source)[:200]!r} is not a file, a folder, stored data or one of {built_in}.")
    try:
        yield file
    except OSError as error:
        raise UserError(f"{file.name} cannot be read: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError, EOFError) as error:
        raise UserError(f"{file.name} is a damaged or encrypted archive.") from error
