"""Finding, moving and deleting stored runs."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from tcncf.core import files
from tcncf.workspace import archive, store
from tcncf.workspace.archive import MAX_GIGABYTES as MAX_EXPORT_GIGABYTES
from tcncf.workspace.archive import check_exportable
from tcncf.workspace.store import MAX_NAME_LENGTH, Deleted, Record, Run, RunList, Status, all_runs, open_run

__all__ = [
    "MAX_EXPORT_GIGABYTES",
    "MAX_NAME_LENGTH",
    "Deleted",
    "Record",
    "Run",
    "RunLike",
    "RunList",
    "Status",
    "all_runs",
    "as_run",
    "check_exportable",
    "delete_runs",
    "export_run",
    "exported",
    "import_run",
    "open_run",
    "runs",
]

# A run, its id, or the file that it was exported to.
type RunLike = Run | str | PathLike[str]


def runs() -> RunList:
    """Newest first. The list's `table` is a DataFrame."""
    sound, _ = all_runs()
    return RunList(run for run, _ in sound)


def as_run(run: RunLike) -> Run:
    """A file is imported on first use. For text from a visitor, use `open_run`, which takes nothing but ids."""
    if isinstance(run, Run):
        return run
    if isinstance(run, str) and not run.endswith(".zip") and not Path(run).is_file():
        return open_run(run)
    return archive.open_exported(Path(run).expanduser())


def export_run(run: RunLike, file: str | PathLike[str]) -> Path:
    """Save a run, with its data set, as one zip file."""
    path = Path(file).expanduser()
    files.check_destination(path)
    with files.new_file(path) as opened:
        archive.write_run(as_run(run), opened)
    return path


def exported(run: RunLike) -> bytes:
    """The content of the file that `export_run` writes."""
    return archive.export_run(as_run(run))


def import_run(file: str | PathLike[str] | bytes, owner: str = "") -> Run:
    """Add an exported run to this workspace."""
    return archive.import_run(file if isinstance(file, bytes) else Path(file).expanduser(), owner)


def delete_runs(runs: Iterable[Run | str]) -> None:
    """All of them; or none, if one is training."""
    store.delete_all([run if isinstance(run, Run) else open_run(run) for run in runs])
