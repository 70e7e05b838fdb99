"""A folder or a zip archive, read the same way, and the limits on what is read."""

import codecs
import io
import re
import zipfile
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tcncf.core.errors import UserError

MAX_BYTES = 1024**3
MAX_ROWS = 40_000_000
MAX_COLUMNS = 2000
MAX_TABLES = 200
_SUFFIXES = "csv tsv tab txt dat data json jsonl ndjson parquet xlsx xls ods gz inter user item rating negative"
TABLE_FILES = [f"*.{suffix}" for suffix in _SUFFIXES.split()]
# How much of a file is read to see what it is.
START_BYTES = 20_000


class Upload(NamedTuple):
    name: str
    content: bytes


def check_size(name: str, unpacked_bytes: int, rows: int = 0) -> None:
    if unpacked_bytes > MAX_BYTES:
        raise UserError(f"{name} is larger than the limit of {MAX_BYTES >> 20:,} MB, unpacked.")
    if rows > MAX_ROWS:
        raise UserError(f"{name} has more rows than the limit of {MAX_ROWS:,}.")


def check_width(name: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise UserError(f"{name} has more columns than the limit of {MAX_COLUMNS:,}.")


def is_bundle(file: Path | Upload) -> bool:
    """A workbook is a zip archive too, but it is one table."""
    if isinstance(file, Path) and file.is_dir():
        return True
    if not zipfile.is_zipfile(_stream(file)):
        return False
    with zipfile.ZipFile(_stream(file)) as archive:
        return not {"[Content_Types].xml", "mimetype"} & set(archive.namelist())


class Bundle:
    """The files of a folder, down to one folder inside it, or of a zip archive."""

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
        if len(self.find(*TABLE_FILES)) > MAX_TABLES:
            raise UserError(f"{self.name} holds more than {MAX_TABLES} tables; give the file of interactions itself.")
        self._starts: dict[str, bytes] = {}

    def find(self, *patterns: str) -> list[str]:
        names = {name: PurePosixPath(name).name.lower() for name in sorted(self.sizes)}
        return [name for name, base in names.items() if any(fnmatch(base, pattern) for pattern in patterns)]

    def holding(self, first_line: str, usual_name: str) -> str | None:
        """The file whose first line fits a pattern. Among several, the one with the usual name."""
        lines = {name: self.start(name).partition(b"\n")[0] for name in self.find(*TABLE_FILES)}
        found = [name for name, line in lines.items() if re.fullmatch(first_line, line.decode("latin-1").strip())]
        if len(found) > 1:
            found = [name for name in found if name in self.find(usual_name)]
        return found[0] if len(found) == 1 else None

    def start(self, name: str) -> bytes:
        if name not in self._starts:
            self._starts[name] = self._read(name, START_BYTES).removeprefix(codecs.BOM_UTF8)
        return self._starts[name]

    def upload(self, name: str) -> Upload:
        check_size(name, self.sizes[name])
        return Upload(PurePosixPath(name).name, self._read(name, self.sizes[name]))

    def _read(self, name: str, most_bytes: int) -> bytes:
        if self.folder:
            with (self.folder / name).open("rb") as file:
                return file.read(most_bytes)
        with zipfile.ZipFile(_stream(self.file)) as archive, archive.open(name) as member:
            return member.read(most_bytes)


def _stream(file: Path | Upload) -> Path | io.BytesIO:
    return file if isinstance(file, Path) else io.BytesIO(file.content)
