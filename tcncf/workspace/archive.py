"""A run as one zip file, with its data set, to open on another machine."""

import filecmp
import io
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import safetensors

from tcncf.core import files
from tcncf.core.errors import UserError
from tcncf.core.paths import home
from tcncf.workspace import datasets
from tcncf.workspace.store import RUN_ID, Run

MAX_GIGABYTES = 4
MAX_BYTES = MAX_GIGABYTES * 1024**3
MAX_FILES = 100
_TOO_LARGE = f"An exported run may take {MAX_GIGABYTES} GB, packed or unpacked, and this one takes more."
_NOT_WHOLE = "This is not a whole run exported by TCNCF"
# Only names like these are packed or unpacked, so an archive cannot put a file anywhere else.
_FILE_NAME = re.compile(r"[\w-]{1,64}\.(json|parquet|safetensors)", re.ASCII)
_RECORD_NAME = re.compile(rf"runs/({RUN_ID.pattern})/run\.json", re.ASCII)


def export_run(run: Run) -> bytes:
    content = io.BytesIO()
    write_run(run, content)
    return content.getvalue()


def write_run(run: Run, file: BinaryIO) -> None:
    with run.editing():
        check_exportable(run)
        with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
            for name, path in _contents(run).items():
                archive.write(path, name)


def check_exportable(run: Run) -> None:
    if fault := _fault_of(run):
        raise UserError(f"Run {run.id} cannot be exported: {fault}.")
    if sum(path.stat().st_size for path in _contents(run).values()) > MAX_BYTES:
        raise UserError(_TOO_LARGE)


def import_run(source: Path | bytes, owner: str = "") -> Run:
    with _unpacked(source) as arrival:
        if _here(arrival).exists:
            raise UserError(f"Run {arrival.id} is already here.")
        return _move_in(arrival, owner)


def open_exported(file: Path) -> Run:
    """The run in this file, imported unless the workspace already has the same model under its id."""
    with _unpacked(file) as arrival:
        run = _here(arrival)
        if not run.exists:
            return _move_in(arrival, "")
        ours, theirs = (each.weights if each.weights.exists() else each.checkpoint for each in (run, arrival))
        if not ours.exists() or not filecmp.cmp(ours, theirs, shallow=False):
            raise UserError(f"Run {run.id} is already here, with another model than {file.name} holds.")
        return run


def _contents(run: Run) -> dict[str, Path]:
    """Each file to pack, under its name in the archive."""
    contents = {}
    for prefix, folder in ((f"runs/{run.id}", run.folder), ("data", run.data_folder)):
        for path in sorted(folder.iterdir()):
            if _FILE_NAME.fullmatch(path.name) and path != run.progress_file:
                contents[f"{prefix}/{path.name}"] = path
    return contents


def _fault_of(run: Run) -> str:
    """What would keep this run from working on another machine; empty if nothing would."""
    record = run.record
    if not run.weights.exists():
        if record.outcome == "finished" or record.test:
            return "its weights are missing"
        if not run.checkpoint.exists():
            return "it has no trained model"
    for path in run.folder.glob("*.safetensors"):
        try:
            with safetensors.safe_open(path, "numpy"):
                pass
        except safetensors.SafetensorError:
            return f"its {path.name} is damaged"
    if record.test and not _has_ranks(run):
        return "its test ranks are missing or damaged"
    if not _has_data(run):
        return "its data set is missing or damaged"
    return ""


def _has_ranks(run: Run) -> bool:
    try:
        return not run.ranks.empty
    except UserError:
        return False


def _has_data(run: Run) -> bool:
    try:
        return datasets.read(run.data_folder).key == run.record.data_key
    except files.NewerFormat:
        raise
    except UserError:
        return False


@contextmanager
def _unpacked(source: Path | bytes) -> Iterator[Run]:
    """The archive's run, checked, in a passing workspace of its own."""
    if isinstance(source, Path) and not source.is_file():
        raise UserError(f"No such file: {source}.")
    size = source.stat().st_size if isinstance(source, Path) else len(source)
    if size > MAX_BYTES:
        raise UserError(_TOO_LARGE)
    home().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=home()) as scratch:
        try:
            with zipfile.ZipFile(source if isinstance(source, Path) else io.BytesIO(source)) as archive:
                run = _unpack(archive, Path(scratch))
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
            raise UserError(f"{_NOT_WHOLE}.") from error
        if fault := _fault_of(run):
            raise UserError(f"{_NOT_WHOLE}: {fault}.")
        yield run


def _unpack(archive: zipfile.ZipFile, workspace: Path) -> Run:
    entries = archive.infolist()
    if sum(entry.file_size for entry in entries) > MAX_BYTES:
        raise UserError(_TOO_LARGE)
    run_ids = [match[1] for entry in entries if (match := _RECORD_NAME.fullmatch(entry.filename))]
    if len(run_ids) != 1 or len(entries) > MAX_FILES:
        raise UserError(f"{_NOT_WHOLE}.")
    run = Run(workspace / "runs" / run_ids[0])
    _extract(archive, f"runs/{run.id}", run.folder)
    _extract(archive, "data", run.data_folder)
    return run


def _extract(archive: zipfile.ZipFile, prefix: str, folder: Path) -> None:
    folder.mkdir(parents=True)
    for entry in archive.infolist():
        parent, _, name = entry.filename.rpartition("/")
        if parent == prefix and _FILE_NAME.fullmatch(name):
            with archive.open(entry) as packed, files.new_file(folder / name) as file:
                shutil.copyfileobj(packed, file)


def _here(arrival: Run) -> Run:
    return Run(home() / "runs" / arrival.id)


def _move_in(arrival: Run, owner: str) -> Run:
    datasets.save(datasets.read(arrival.data_folder))
    arrival.save(arrival.record.model_copy(update={"owner": owner}))
    run = _here(arrival)
    with run.new_folder() as draft:
        for path in arrival.folder.iterdir():
            path.rename(draft / path.name)
    return run
