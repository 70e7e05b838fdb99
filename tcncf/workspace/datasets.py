"""Stored data sets. A run names its data by key, so it outlives the file that the data came from."""

import json
from contextlib import suppress
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tcncf.core import files
from tcncf.core.errors import UserError
from tcncf.core.paths import home
from tcncf.data.dataset import Dataset, Side, Size
from tcncf.data.splits.split import Split

FORMAT = 1


class Stored(NamedTuple):
    key: str
    name: str
    size: Size


def folder_of(key: str) -> Path:
    return home() / "data" / key


def summary(data: Dataset) -> dict[str, Any]:
    size = data.size
    return {"name": data.name, "key": data.key, **asdict(size)} | {
        "sparsity": 1 - size.interactions / (size.users * size.items),
        "given_split": data.given_test is not None,
        "user_attributes": list(data.users.attributes),
        "item_attributes": list(data.items.attributes),
        "dropped": data.dropped,
    }


def save(data: Dataset) -> Stored:
    stored, folder = Stored(data.key, data.name, data.size), folder_of(data.key)
    header = {"format": FORMAT, "name": data.name, "size": asdict(data.size), "dropped": data.dropped}
    if folder.is_dir():
        if stored not in all_stored():  # the same contents under a new name
            read.cache_clear()
        files.write(folder / "dataset.json", json.dumps(header, indent=1))
        return stored
    columns = {"user": data.user, "item": data.item} | ({} if data.seconds is None else {"seconds": data.seconds})
    tables = {"interactions": pd.DataFrame(columns), "users": data.users.table, "items": data.items.table}
    if data.given_test is not None:
        tables["given_test"] = pd.DataFrame(data.given_test).rename(columns=str)
    with files.new_folder(folder) as draft:
        for name, table in tables.items():
            files.write(draft / f"{name}.parquet", table.to_parquet())
        files.write(draft / "dataset.json", json.dumps(header, indent=1))
    return stored


def all_stored() -> list[Stored]:
    """The most recently used first. One that is damaged is left out, and says so when it is opened."""
    found = []
    for folder in files.folders(home() / "data"):
        with suppress(OSError, ValueError, KeyError, TypeError, UserError):
            header = files.read_versioned(folder / "dataset.json", FORMAT)
            entry = Stored(folder.name, header["name"], Size(**header["size"]))
            found.append((-(folder / "dataset.json").stat().st_mtime_ns, entry))
    return [entry for _, entry in sorted(found, key=lambda pair: pair[0])]


def find(name_or_key: str) -> Stored | None:
    return next((entry for entry in all_stored() if name_or_key in (entry.key, entry.name)), None)


def load(key: str) -> Dataset:
    return read(folder_of(key))


@lru_cache(maxsize=3)
def split_of(folder: Path, seed: int, validation: bool) -> Split:
    return Split(read(folder), seed, validation)


@lru_cache(maxsize=3)
def read(folder: Path) -> Dataset:
    try:
        header = files.read_versioned(folder / "dataset.json", FORMAT)
        rows, users, items = (
            pd.read_parquet(folder / f"{name}.parquet") for name in ("interactions", "users", "items")
        )
        given = folder / "given_test.parquet"
        return Dataset(
            header["name"],
            Side("user", users),
            Side("item", items),
            np.array(rows["user"]),
            np.array(rows["item"]),
            np.array(rows["seconds"]) if "seconds" in rows else None,
            np.array(pd.read_parquet(given)) if given.exists() else None,
            header["dropped"],
        )
    except (OSError, ValueError, KeyError) as error:
        raise UserError(f"The stored data set {folder.name} is missing or damaged; load its file again.") from error
