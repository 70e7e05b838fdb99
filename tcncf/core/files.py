"""Writing files so that a crash or a full disk leaves the old version whole."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tcncf.core.errors import UserError


def write(path: Path, content: bytes | str) -> None:
    draft = path.with_name(f".{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Fill the folder this yields; it appears at `path` complete, or not at all. The first writer wins."""
    draft = path.with_name(f".{uuid.uuid4().hex}")
    draft.mkdir(parents=True)
    try:
        yield draft
        try:
            draft.rename(path)
        except OSError:
            if not path.is_dir():
                raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def folders(parent: Path) -> list[Path]:
    """The complete folders in `parent`."""
    return [path for path in parent.glob("[!.]*") if path.is_dir()]


def read_versioned(path: Path, version: int) -> dict[str, Any]:
    return parse_versioned(path.parent.name, path.read_bytes(), version)


def parse_versioned(name: str, content: bytes, version: int) -> dict[str, Any]:
    parsed = json.loads(content)
    if not isinstance(parsed, dict) or not isinstance(parsed.get("format"), int):
        raise ValueError(f"{name} has no format version")
    if parsed["format"] > version:
        raise UserError(f"{name} was stored by a newer TCNCF; upgrade to open it.")
    return parsed
