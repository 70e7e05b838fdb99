"""From a built-in name, a path, an upload or a DataFrame to a data set."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from tcncf.core.errors import UserError
from tcncf.core.progress import Progress, silent
from tcncf.data import download, synthetic
from tcncf.data.dataset import Dataset
from tcncf.data.readers import editions
from tcncf.data.readers.bundle import Bundle, Upload, check_size, is_bundle
from tcncf.data.readers.interpret import Reading, Tables, interpret
from tcncf.data.readers.tables import read_table

Source: TypeAlias = str | Path | Upload | pd.DataFrame
SHIPPED = {
    "sample": "Sample: real film ratings",
    "shop": "Shop: a gift shop's real orders",
    "synthetic": "Synthetic: generated, not real",
}
_TABLE_FILES = (
    "*.csv",
    "*.tsv",
    "*.txt",
    "*.dat",
    "*.data",
    "*.parquet",
    "*.xlsx",
    "*.gz",
    "*.inter",
    "*.user",
    "*.item",
)
_SIDE_FILES = {
    "users": ("*.user", "user.*", "users.*", "customers.*"),
    "items": ("*.item", "item.*", "items.*", "products.*", "movies.*", "books.*", "articles.*", "catalog*"),
}


def load(
    source: Source,
    users: Source | None = None,
    items: Source | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Dataset:
    """`options` are the fields of `Reading`."""
    reading = Reading.checked(**{name: value for name, value in options.items() if value is not None})
    if isinstance(source, str) and source in download.EDITIONS and not Path(source).exists():
        source = download.fetch(source, lambda done: progress("Download", done))
    found = read(source, users, items, reading)
    if isinstance(found, Tables):
        return interpret(name_of(source), found, reading)
    if reading != Reading() or users is not None or items is not None:
        raise UserError(f"{found.name} comes ready-made, so it takes no columns, filters or further tables.")
    return found


def read(source: Source, users: Source | None, items: Source | None, reading: Reading) -> Tables | Dataset:
    if isinstance(source, str) and source in SHIPPED:
        makers = {"sample": editions.sample, "shop": editions.shop}
        found = makers[source]() if source in makers else synthetic.generate(synthetic.Recipe())
    elif isinstance(source, pd.DataFrame):
        found = Tables(source)
    else:
        with _opened(source) as file:
            found = _from_bundle(Bundle(file), reading) if is_bundle(file) else Tables(_table(file, reading, True))
    if isinstance(found, Dataset):
        return found
    sides = {"users": users, "items": items}
    return found._replace(**{kind: _table(side, reading) for kind, side in sides.items() if side is not None})


def name_of(source: Source) -> str:
    if isinstance(source, pd.DataFrame):
        return "table"
    name = source.name if isinstance(source, Upload) else Path(source).absolute().name
    return Path(name.removesuffix(".gz")).stem[:60] or "table"


def _from_bundle(files: Bundle, reading: Reading) -> Tables | Dataset:
    if files.find("*.train.rating"):
        return editions.given_split(files)
    if reader := editions.reader_for(files):
        return reader(files)
    sides = {kind: files.find(*patterns)[:1] for kind, patterns in _SIDE_FILES.items()}
    others = {*sides["users"], *sides["items"], *files.find("readme*", "licen[sc]e*")}
    main = files.find("*.inter") or [name for name in files.find(*_TABLE_FILES) if name not in others]
    if len(main) != 1:
        found = f"it could be any of {', '.join(main[:5])}" if main else "there is no such file"
        raise UserError(f"{files.name} must hold one table of interactions, and {found}.")
    tables = {kind: _table(files.upload(names[0]), reading) for kind, names in sides.items() if names}
    return Tables(_table(files.upload(main[0]), reading, True), **tables)


def _table(source: Source, reading: Reading, is_main: bool = False) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    with _opened(source) as file:
        if is_bundle(file):
            files = Bundle(file)
            if len(names := files.find(*_TABLE_FILES)) != 1:
                raise UserError(f"{file.name} must hold one table, and holds {len(names)}.")
            file = files.upload(names[0])
        if isinstance(file, Path):
            check_size(file.name, file.stat().st_size)
            file = Upload(file.name, file.read_bytes())
        return read_table(file.name, file.content, reading.header if is_main else None, reading.encoding)


@contextmanager
def _opened(source: str | Path | Upload) -> Iterator[Path | Upload]:
    file = source if isinstance(source, Upload) else Path(source).expanduser()
    try:
        if isinstance(file, Path) and not (str(source) and file.exists()):
            built_in = ", ".join([*SHIPPED, *download.EDITIONS])
            raise UserError(f"{str(source)!r} is not a file, a folder, stored data or one of {built_in}.")
        yield file
    except OSError as error:
        raise UserError(f"{file.name} cannot be read: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError, EOFError) as error:
        raise UserError(f"{file.name} is a damaged or encrypted archive.") from error
    except (ValueError, IndexError) as error:
        raise UserError(f"{file.name} is not laid out as its file names suggest ({error}).") from error
