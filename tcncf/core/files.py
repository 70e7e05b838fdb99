"""Writing files so that a crash or a full disk leaves the old version whole."""

import json
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from tcncf.core.errors import UserError

IS_WINDOWS = os.name == "nt"
PATIENCE_SECONDS = 3.0
RETRY_SECONDS = 0.01


class NewerFormat(UserError):
    pass


def check_destination(path: Path) -> None:
    """Refuse a file that could not be written. Call it before the work that makes the file's content."""
    if path.is_dir():
        raise UserError(f"{path} is a folder; give the name of the file to write.")
    if not path.parent.is_dir():
        raise UserError(f"{path} cannot be written, because there is no folder {path.parent}.")
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is not an ordinary file; give the name of the file to write.")
    if not os.access(path.parent, os.W_OK):
        raise UserError(f"{path} cannot be written, because its folder is read-only.")


def read(path: Path) -> bytes:
    """For a file that another process may be replacing."""
    return _patiently(path.read_bytes)


def write(path: Path, content: bytes | str) -> None:
    with new_file(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """Fill the file this yields; it takes the place of `path` complete, or not at all."""
    draft = _hidden_beside(path)
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        move(draft, path)
    except OSError as error:
        if error.filename == str(draft):  # a name that the user has never seen
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Fill the folder this yields; it appears at `path` complete, or not at all. The first writer wins."""
    draft = _hidden_beside(path)
    draft.mkdir(parents=True)
    try:
        yield draft
        try:
            _patiently(lambda: draft.rename(path))
        except OSError:
            if not path.is_dir():
                raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def move(path: Path, destination: Path) -> None:
    """In one step, within one disk."""
    _patiently(lambda: path.replace(destination))


def remove_folder(path: Path) -> None:
    """It is gone in one step, so nobody sees half of it."""
    hidden = _hidden_beside(path)
    move(path, hidden)
    shutil.rmtree(hidden)


def folders(parent: Path) -> list[Path]:
    """The complete folders in `parent`."""
    return [path for path in parent.glob("[!.]*") if path.is_dir()]


def read_versioned(path: Path, version: int) -> dict[str, Any]:
    return parse_versioned(path.parent.name, read(path), version)


def parse_versioned(name: str, content: bytes, version: int) -> dict[str, Any]:
    parsed = json.loads(content)
    if not isinstance(parsed, dict) or not isinstance(parsed.get("format"), int):
        raise ValueError(f"{name} has no format version")
    if parsed["format"] > version:
        raise NewerFormat(f"{name} was stored by a newer TCNCF; upgrade to open it.")
    return parsed


def _hidden_beside(path: Path) -> Path:
    return path.parent / f".{uuid.uuid4().hex}"


def _patiently[Result](action: Callable[[], Result]) -> Result:
    """Windows refuses to replace a file while it is being read, and to read one while it is being replaced."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return action()
        except PermissionError:
            if not IS_WINDOWS or time.monotonic() > deadline:
                raise
        time.sleep(RETRY_SECONDS)
