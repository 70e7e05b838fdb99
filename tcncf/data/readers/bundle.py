"""A folder or a zip archive, read the same way, and the limits on what is read."""

import io
import zipfile
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tcncf.core.errors import UserError

MAX_BYTES = 1024**3
MAX_ROWS = 40_000_000


class Upload(NamedTuple):
    name: str
    content: bytes


def check_size(name: str, unpacked_bytes: int, rows: int = 0) -> None:
    if unpacked_bytes > MAX_BYTES:
        raise UserError(f"{name} is larger than the limit of {MAX_BYTES >> 20:,} MB, unpacked.")
    if rows > MAX_ROWS:
        raise UserError(f"{name} has more rows than the limit of {MAX_ROWS:,}.")


def is_bundle(file: Path | Upload) -> bool:
    """A workbook is a zip archive too, but it is one table."""
    if isinstance(file, Path) and file.is_dir():
        return True
    if not zipfile.is_zipfile(_stream(file)):
        return False
    with zipfile.ZipFile(_stream(file)) as archive:
        return not {"[Content_Types].xml", "mimetype"} & set(archive.namelist())


class Bundle:
    def __init__(self, file: Path | Upload) -> None:
        self.file, self.name = file, file.name
        self.folder = file if isinstance(file, Path) and file.is_dir() else None
        if self.folder:
            paths = [path for depth in ("*", "*/*") for path in self.folder.glob(depth) if path.is_file()]
            sizes = {path.relative_to(self.folder).as_posix(): path.stat().st_size for path in paths}
        else:
            with zipfile.ZipFile(_stream(file)) as archive:
                sizes = {entry.filename: entry.file_size for entry in archive.infolist() if not entry.is_dir()}
        self.sizes = {name: size for name, size in sizes.items() if not PurePosixPath(name).name.startswith(".")}

    def find(self, *patterns: str) -> list[str]:
        names = {name: PurePosixPath(name).name.lower() for name in sorted(self.sizes)}
        return [name for name, base in names.items() if any(fnmatch(base, pattern) for pattern in patterns)]

    def read(self, pattern: str) -> bytes:
        found = self.find(pattern)
        if len(found) != 1:
            raise UserError(f"{self.name} must hold one file named {pattern}, and holds {len(found)}.")
        return self.upload(found[0]).content

    def upload(self, name: str) -> Upload:
        check_size(name, self.sizes[name])
        if self.folder:
            return Upload(name, (self.folder / name).read_bytes())
        with zipfile.ZipFile(_stream(self.file)) as archive, archive.open(name) as member:
            return Upload(name, member.read(self.sizes[name] + 1))


def _stream(file: Path | Upload) -> Path | io.BytesIO:
    return file if isinstance(file, Path) else io.BytesIO(file.content)
