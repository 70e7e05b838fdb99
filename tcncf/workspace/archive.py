"""A run as one file, with its data set, to open on another machine."""

import io
import re
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from tcncf.core import files
from tcncf.core.errors import UserError
from tcncf.core.paths import home
from tcncf.workspace import datasets
from tcncf.workspace.store import Run

MAX_BYTES = 4 * 1024**3
_RUN_FILES = ("run.json", "model.safetensors", "ranks.parquet", "checkpoint.safetensors")
_DATA_FILES = ("dataset.json", "interactions.parquet", "users.parquet", "items.parquet", "given_test.parquet")


def export_run(run: Run) -> bytes:
    content = io.BytesIO()
    with run.locked(), zipfile.ZipFile(content, "w") as archive:
        for folder, prefix, names in (
            (run.folder, f"runs/{run.id}", _RUN_FILES),
            (run.data_folder, "data", _DATA_FILES),
        ):
            for name in names:
                if (folder / name).exists():
                    archive.write(folder / name, f"{prefix}/{name}")
    return content.getvalue()


def import_run(content: bytes, owner: str = "") -> Run:
    """Only the expected names are read, so an archive cannot put a file anywhere else."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise UserError(f"This file unpacks to more than the limit of {MAX_BYTES >> 30} GB.")
            (main,) = (name for name in archive.namelist() if re.fullmatch(r"runs/[\w-]{1,64}/run\.json", name))
            prefix = PurePosixPath(main).parent
            run = Run(home() / "runs" / prefix.name)
            if run.folder.exists():
                raise UserError(f"Run {run.id} is already here.")
            with files.new_folder(run.folder) as draft:
                _extract(archive, str(prefix), _RUN_FILES, draft)
                record = Run(draft).record
                Run(draft).save(record.model_copy(update={"owner": owner}))
                with files.new_folder(datasets.folder_of(record.data_key)) as data_draft:
                    _extract(archive, "data", _DATA_FILES, data_draft)
                    if datasets.read(data_draft).key != record.data_key:
                        raise ValueError("the data is not the run's")
    except (zipfile.BadZipFile, zlib.error, ValueError, RuntimeError) as error:
        raise UserError("This is not a whole run exported by TCNCF.") from error
    return run


def _extract(archive: zipfile.ZipFile, prefix: str, names: tuple[str, ...], folder: Path) -> None:
    for name in names:
        if f"{prefix}/{name}" in archive.namelist():
            files.write(folder / name, archive.read(f"{prefix}/{name}"))
