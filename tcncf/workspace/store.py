"""The run store: a folder of plain files for each run. docs/architecture.md describes them.

Whoever changes a run holds its lock. The system frees a dead process's lock, which is how a run that
was cut off is told from one that is still training.
"""

import json
import re
import secrets
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from tcncf.core import files, resolving
from tcncf.core.errors import UserError
from tcncf.core.paths import home
from tcncf.core.progress import Epoch
from tcncf.core.settings import Settings, spelled
from tcncf.data.split import Split
from tcncf.data.splits import split_of
from tcncf.workspace import datasets, migration
from tcncf.workspace.datasets import Stored

FORMAT = 2
STUDY_PREFIX = "study-"
Status = Literal["queued", "running", "interrupted", "stopped", "finished", "failed"]


class Record(BaseModel):
    format: int = FORMAT
    version: str = Field(default_factory=lambda: version("tcncf"))
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    name: str
    data_key: str = Field(pattern="^[0-9a-f]{16}$")
    data_name: str
    settings: Settings
    owner: str = ""
    outcome: Literal["stopped", "finished", "failed"] | None = None
    message: str = ""
    # What was asked for and could not be applied, and anything else to know when reading the results.
    notes: list[str] = []
    # Whether the model was tested on its training interactions alone, as format 1's classical models were.
    reads_training_only: bool = False
    hardware: str = ""
    prepare_seconds: float = 0
    prepare_busy_seconds: float = 0
    history: list[Epoch] = []
    best_epoch: int = 0
    # HR@10 and NDCG@10 of popularity on validation: the reference line of the live curves.
    popularity: tuple[float, float] | None = None
    test: dict[str, dict[str, float]] | None = None
    reach: dict[str, float] | None = None

    @property
    def split_key(self) -> tuple[Any, ...]:
        """Runs are tested on the same items, against the same negatives, where this is equal."""
        return self.data_key, self.settings["split"], self.settings.get("cut"), self.settings.get("split_seed")

    @property
    def busy_seconds(self) -> float:
        return self.prepare_busy_seconds + sum(epoch.busy_seconds for epoch in self.history)

    @property
    def train_seconds(self) -> float:
        return self.prepare_seconds + sum(epoch.seconds for epoch in self.history)


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder, self.id = folder, folder.name
        self.checkpoint, self.weights = folder / "checkpoint.safetensors", folder / "model.safetensors"
        self.ranks_file, self.stop_file = folder / "ranks.parquet", folder / "stop"
        self.ticket = folder.parent.parent / "queue" / self.id

    @property
    def is_of_study(self) -> bool:
        return self.id.startswith(STUDY_PREFIX)

    def __repr__(self) -> str:
        return f"Run({self.id!r})"

    @property
    def record(self) -> Record:
        try:
            return _parsed(self.id, (self.folder / "run.json").read_bytes()).model_copy()
        except (OSError, ValueError) as error:
            raise UserError(f"Run {self.id} is damaged: its run.json cannot be read.") from error

    @property
    def data_folder(self) -> Path:
        return self.folder.parent.parent / "data" / self.record.data_key

    @property
    def split(self) -> Split:
        return split_of(datasets.read(self.data_folder), self.record.settings)

    def save(self, record: Record) -> None:
        files.write(self.folder / "run.json", record.model_dump_json(indent=1))

    @contextmanager
    def locked(self, wait: float = 1.0) -> Iterator[None]:
        lock = FileLock(self.folder / "lock")
        try:
            lock.acquire(timeout=wait, poll_interval=0.005)
        except Timeout:
            raise Busy(f"Run {self.id} is training; stop it first.") from None
        try:
            yield
        finally:
            lock.release()

    @property
    def status(self) -> Status:
        if self.ticket.exists():
            return "queued"
        if outcome := self.record.outcome:
            return outcome
        try:
            with self.locked(wait=0):
                waiting: Status = "queued" if self.ticket.exists() else "interrupted"
                return self.record.outcome or ("stopped" if self.stop_file.exists() else waiting)
        except Busy:
            return "running"

    @property
    def ranks(self) -> pd.DataFrame:
        try:
            return pd.read_parquet(self.ranks_file)
        except (OSError, ValueError) as error:
            raise UserError(f"Run {self.id} has no test ranks that can be read.") from error

    @property
    def progress(self) -> tuple[str, float]:
        with suppress(OSError, ValueError):
            phase, done = json.loads((self.folder / "progress.json").read_bytes())
            return phase, done
        return "Starting", 0.0

    def report(self, phase: str, done: float) -> None:
        # Not worth a flush to disk, and a reader may hold the file open for a moment on Windows.
        with suppress(OSError):
            (self.folder / ".progress").write_text(json.dumps([phase, done]))
            (self.folder / ".progress").replace(self.folder / "progress.json")

    def stop(self) -> None:
        self.stop_file.touch()
        self.ticket.unlink(missing_ok=True)

    def reopen(self, more_epochs: int = 0) -> None:
        """Make an ended run trainable again: up to its own limit, or for exactly `more_epochs`."""
        with self.locked():
            record = self.record
            if record.history and record.outcome == "finished" and not self.checkpoint.exists():
                raise UserError(f"Run {self.id} has no checkpoint to go on from; train it anew.")
            if more_epochs:
                record.settings = resolving.changed(
                    record.settings, epochs=len(record.history) + more_epochs, patience=0
                )
            self.stop_file.unlink(missing_ok=True)
            self.report("Starting", 0)
            self.save(record.model_copy(update={"outcome": None, "message": ""}))

    def rename(self, name: str) -> None:
        if not name.strip():
            raise UserError("A run's name cannot be empty.")
        with self.locked():
            self.save(self.record.model_copy(update={"name": name.strip()[:100]}))

    def delete(self) -> None:
        with self.locked():
            self.ticket.unlink(missing_ok=True)
            self.stop_file.touch()
        shutil.rmtree(self.folder)

    @property
    def bytes_used(self) -> int:
        with suppress(FileNotFoundError):
            return sum(file.stat().st_size for file in self.folder.rglob("[!.]*") if file.is_file())
        return 0


class Busy(UserError):
    pass


@lru_cache(maxsize=2000)
def _parsed(run_id: str, content: bytes) -> Record:
    """Pages read every run's record on every click, and few have changed."""
    return Record.model_validate(migration.record(files.parse_versioned(run_id, content, FORMAT)) | {"format": FORMAT})


def create(
    data: Stored, settings: Settings, owner: str = "", run_id: str = "", label: str = "", notes: Sequence[str] = ()
) -> Run:
    """Where a run with that id exists, it is the one returned."""
    factors = f", {settings.factors} factors" if "factors" in settings else ""
    if not label and settings.get("channels") != resolving.resolve({"model": settings.model}).get("channels"):
        label = f"{settings.model} with {spelled(settings.channels)}"
    record = Record(
        name=(label or settings.model) + factors,
        data_key=data.key,
        data_name=data.name,
        settings=settings,
        owner=owner,
        notes=list(notes),
    )
    folder = home() / "runs" / (run_id or f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}")
    with files.new_folder(folder) as draft:
        Run(draft).save(record)
    return Run(folder)


def open_run(run_id: str) -> Run:
    folder = home() / "runs" / run_id
    if not re.fullmatch(r"[\w-]{1,64}", run_id) or not folder.is_dir():
        raise UserError(f"There is no run {run_id!r}; `tcncf runs` lists them.")
    return Run(folder)


def all_runs() -> tuple[list[tuple[Run, Record]], list[tuple[Run, str]]]:
    """The runs that open, newest first; and those that do not, each with the reason."""
    sound, damaged = [], []
    for run in map(Run, files.folders(home() / "runs")):
        try:
            sound.append((run, run.record))
        except UserError as error:
            damaged.append((run, str(error)))
    return sorted(sound, key=lambda pair: pair[1].created, reverse=True), damaged
