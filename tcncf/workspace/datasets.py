"""Stored data sets. A run names its data by key, so it outlives the file that the data came from."""

import json
from contextlib import suppress
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tcncf.core import files
from tcncf.core.errors import UserError
from tcncf.core.paths import home
from tcncf.data import synthetic
from tcncf.data.dataset import Dataset, Side, Size
from tcncf.data.origin import Origin

# Format 2 adds the origin, new items, free text, undated pairs and test pairs. Format 1 reads as it is.
FORMAT = 2
HEADER = "dataset.json"
NEW_ITEMS = "new_items.parquet"


class Stored(NamedTuple):
    key: str
    name: str
    size: Size


def folder_of(key: str) -> Path:
    return home() / "data" / key


def save(data: Dataset) -> Stored:
    """Data that is already stored keeps its name, and gains any further new items. A damaged copy is repaired."""
    folder = folder_of(data.key)
    if not folder.is_dir():
        with files.new_folder(folder) as draft:
            _write(draft, data)
        return Stored(data.key, data.name, data.size)

    name = data.name
    with suppress(OSError, ValueError, KeyError):  # a newer format raises, and so is never written over
        name = _header(folder)["name"]
    kept = _whole_copy(folder)
    if kept is None:
        _repair(folder, replace(data, name=name))
    else:
        if len(data.new_items):
            _write_new_items(folder, kept.new_items.table, data.new_items.table)
        (folder / HEADER).touch()  # now the most recently used
    return Stored(data.key, name, data.size)


def rename(key: str, name: str) -> None:
    folder = folder_of(key)
    read(folder)  # says so if the data is damaged
    files.write(folder / HEADER, json.dumps(_header(folder) | {"name": name}, indent=1))


def _header(folder: Path) -> dict[str, Any]:
    return files.read_versioned(folder / HEADER, FORMAT)


def _write(folder: Path, data: Dataset) -> None:
    columns = {"user": data.user, "item": data.item, "seconds": data.seconds, "in_test": data.in_test}
    rows = pd.DataFrame({name: column for name, column in columns.items() if column is not None})
    tables = {"interactions": rows, "users": data.users.table, "items": data.items.table}
    if data.given_test is not None:
        tables["given_test"] = pd.DataFrame(data.given_test).rename(columns=str)
    if data.new_item_rows is not None:
        tables["new_items"] = data.new_item_rows
    for name, table in tables.items():
        files.write(folder / f"{name}.parquet", table.to_parquet())
    header = {
        "format": FORMAT,
        "name": data.name,
        "size": asdict(data.size),
        "dropped": data.dropped,
        "origin": data.origin.model_dump(),
    }
    files.write(folder / HEADER, json.dumps(header, indent=1))


def _repair(folder: Path, data: Dataset) -> None:
    """New items that were added over time are kept, if their file is whole."""
    try:
        earlier = pd.read_parquet(folder / NEW_ITEMS)
    except OSError, ValueError:
        earlier = data.items.table.head(0)
        (folder / NEW_ITEMS).unlink(missing_ok=True)
    _write(folder, replace(data, new_item_rows=None))
    _write_new_items(folder, earlier, data.new_items.table)


def _whole_copy(folder: Path) -> Dataset | None:
    try:
        kept = read(folder)
    except UserError:
        return None
    is_listed = find(folder.name) is not None
    return kept if is_listed and kept.key == folder.name else None


def _write_new_items(folder: Path, earlier: pd.DataFrame, later: pd.DataFrame) -> None:
    """Where both describe an item, the later description holds."""
    merged = pd.concat([earlier.drop(later.index, errors="ignore"), later])
    if not merged.equals(earlier):
        files.write(folder / NEW_ITEMS, merged.to_parquet())


def all_stored() -> list[Stored]:
    """The most recently used first. One that is damaged is left out, and says so when it is opened."""
    found = []
    for folder in files.folders(home() / "data"):
        with suppress(OSError, ValueError, KeyError, TypeError, UserError):
            header = _header(folder)
            entry = Stored(folder.name, header["name"], Size(**header["size"]))
            found.append((-(folder / HEADER).stat().st_mtime_ns, entry))
    return [entry for _, entry in sorted(found, key=lambda pair: pair[0])]


def find(name_or_key: str) -> Stored | None:
    return next((entry for entry in all_stored() if name_or_key in (entry.key, entry.name)), None)


def load(key: str) -> Dataset:
    return read(folder_of(key))


def read(folder: Path) -> Dataset:
    try:
        # With these in the cache's key, a repair or a new name is seen at once, in every process.
        versions = tuple((file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(folder.glob("*.parquet")))
        return _read(folder, versions, files.read(folder / HEADER))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(f"The stored data set {folder.name} is missing or damaged; load its file again.") from error


@lru_cache(maxsize=3)
def _read(folder: Path, versions: tuple[tuple[int, int], ...], header_text: bytes) -> Dataset:
    header = files.parse_versioned(folder.name, header_text, FORMAT)
    tables = {file.stem: pd.read_parquet(file) for file in folder.glob("*.parquet")}
    rows = tables["interactions"]
    origin = Origin.model_validate(header.get("origin", {}))
    if header["format"] == 1 and synthetic.made(tables["items"]):
        origin.credit = synthetic.CREDIT
    return Dataset(
        header["name"],
        Side("user", tables["users"]),
        Side("item", tables["items"]),
        np.array(rows["user"]),
        np.array(rows["item"]),
        seconds=np.array(rows["seconds"]) if "seconds" in rows else None,
        given_test=np.array(tables["given_test"]) if "given_test" in tables else None,
        dropped=header["dropped"],
        in_test=np.array(rows["in_test"]) if "in_test" in rows else None,
        new_item_rows=tables.get("new_items"),
        origin=origin,
    )
