"""The run store: a folder of plain files for each run. docs/architecture.md describes them.

Whoever changes a run holds its lock, and looking at one takes none. Locks lie outside the runs' folders, so
that taking one cannot bring a deleted folder back.
"""

import json
import re
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar, Literal

import pandas as pd

from tcncf.core import console, files, locks, resolving
from tcncf.core.errors import UserError, by_interface
from tcncf.core.paths import home
from tcncf.core.replay import FORMAT as REPLAY_FORMAT
from tcncf.core.replay import Replay
from tcncf.core.settings import Settings, spelled
from tcncf.data.split import Split
from tcncf.data.splits import split_of
from tcncf.workspace import datasets, summaries
from tcncf.workspace.datasets import Stored
from tcncf.workspace.record import Record, parsed

RUN_ID = re.compile(r"[\w-]{1,64}", re.ASCII)
STUDY_PREFIX = "study-"
MAX_NAME_LENGTH = 100
MAX_ROWS_SHOWN = 20
Status = Literal["queued", "running", "interrupted", "stopped", "finished", "failed"]


class Deleted(UserError):
    """The run's folder is gone."""


class Run:
    """A handle on a run's folder. Every property reads the folder anew, since another process may be training."""

    # Its curves, as a Plotly figure. Charts are a layer above this one, so api/watching.py supplies the method.
    plot: ClassVar[Callable[..., Any]]

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.id = folder.name
        self.checkpoint = folder / "checkpoint.safetensors"
        self.weights = folder / "model.safetensors"
        self.ranks_file = folder / "ranks.parquet"
        self.progress_file = folder / "progress.json"
        self.replay_file = folder / "replay.json"
        self.stop_file = folder / "stop"
        self.pause_file = folder / "pause"  # asks for one epoch and no more
        workspace = folder.parent.parent
        self.ticket = workspace / "queue" / self.id
        self.lock_file = workspace / "locks" / self.id

    def __repr__(self) -> str:
        return f"Run({self.id!r})"

    def _repr_html_(self) -> str:
        return summaries.html(self.summary.dropna().to_frame(), header=False)

    @property
    def is_of_study(self) -> bool:
        return self.id.startswith(STUDY_PREFIX)

    @property
    def exists(self) -> bool:
        """Release 0.1 could leave an empty shell of a deleted run, which does not count."""
        try:
            return any(path.name not in ("lock", "stop") for path in self.folder.iterdir())
        except FileNotFoundError, NotADirectoryError:
            return False

    def check_exists(self) -> None:
        if not self.exists:
            raise Deleted(f"Run {self.id} was deleted.")

    @property
    def record(self) -> Record:
        try:
            return parsed(self.id, files.read(self.folder / "run.json")).model_copy()
        except (OSError, ValueError) as error:
            self.check_exists()
            raise UserError(f"Run {self.id} is damaged: its run.json cannot be read.") from error

    @property
    def summary(self) -> pd.Series:
        """What it is, where it stands, and its main test scores."""
        return pd.Series(self._row(), name=self.id)

    def _row(self) -> dict[str, Any]:
        return summaries.row(self.id, self.record, self.data_name, self.status)

    @property
    def history(self) -> pd.DataFrame:
        """A row for each epoch: its seconds, its losses and its scores on validation."""
        return summaries.history(self.record)

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each test metric under each ranking: its mean, and the margin of its 95% interval."""
        return summaries.scores(self.record)

    @property
    def replay(self) -> Replay | None:
        """None before the first epoch, and for a run of a study or of format 1."""
        with suppress(OSError, ValueError):
            return Replay.model_validate(files.read_versioned(self.replay_file, REPLAY_FORMAT))
        return None

    @property
    def data_folder(self) -> Path:
        return self.folder.parent.parent / "data" / self.record.data_key

    @property
    def data_name(self) -> str:
        """What the data set is called now; its record has the name that it had then."""
        with suppress(OSError, ValueError, KeyError, files.NewerFormat):
            return files.read_versioned(self.data_folder / datasets.HEADER, datasets.FORMAT)["name"]
        return self.record.data_name

    @property
    def split(self) -> Split:
        return split_of(datasets.read(self.data_folder), self.record.settings)

    def save(self, record: Record) -> None:
        files.write(self.folder / "run.json", record.model_dump_json(indent=1))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The lock for training. Meanwhile the run's status is "running"."""
        self.check_exists()
        with locks.working(self.lock_file, f"Run {self.id} is already training."):
            self.check_exists()
            yield

    @contextmanager
    def editing(self) -> Iterator[None]:
        """The same lock, for a short change."""
        self.check_exists()
        with locks.editing(self.lock_file, f"Run {self.id} is training; stop it first."):
            self.check_exists()
            yield

    @contextmanager
    def new_folder(self) -> Iterator[Path]:
        if self.folder.is_dir() and not self.exists:
            shutil.rmtree(self.folder, ignore_errors=True)
        with files.new_folder(self.folder) as draft:
            yield draft

    @property
    def status(self) -> Status:
        # In the order in which a run moves, so that one that moves meanwhile is found further on.
        if self.ticket.exists():
            return "queued"
        is_training = locks.is_working(self.lock_file)
        if outcome := self.record.outcome:
            return outcome
        if is_training:
            return "running"
        return "stopped" if self.stop_file.exists() else "interrupted"

    @property
    def ranks(self) -> pd.DataFrame:
        try:
            return pd.read_parquet(self.ranks_file)
        except (OSError, ValueError) as error:
            self.check_exists()
            raise UserError(f"Run {self.id} has no test ranks that can be read.") from error

    @property
    def progress(self) -> tuple[str, float]:
        with suppress(OSError, ValueError):
            phase, done = json.loads(self.progress_file.read_bytes())
            return phase, done
        return "Starting", 0.0

    def report(self, phase: str, done: float) -> None:
        # Not worth a flush to disk, and a reader may hold the file open for a moment on Windows.
        with suppress(OSError):
            (self.folder / ".progress").write_text(json.dumps([phase, done]))
            (self.folder / ".progress").replace(self.progress_file)

    def stop(self) -> None:
        with suppress(FileNotFoundError):  # a deleted run needs no stopping
            self.stop_file.touch()
        self.ticket.unlink(missing_ok=True)

    def reopen(self, more_epochs: int = 0) -> None:
        """Make an ended run trainable again: up to its own limit, or for exactly `more_epochs`."""
        with self.editing():
            record = self.record
            if record.history and record.outcome == "finished" and not self.checkpoint.exists():
                raise UserError(f"Run {self.id} has finished, and has no checkpoint to go on from; train it anew.")
            self.stop_file.unlink(missing_ok=True)
            self.pause_file.unlink(missing_ok=True)
            self.report("Starting", 0)
            self.save(_reopened(record, more_epochs))

    def reopened_copy(self, more_epochs: int, owner: str, note: str) -> Run:
        """Like `reopen`, in a new run. Without a checkpoint, the copy trains from the start."""
        copy = _new_run()
        with self.editing(), copy.new_folder() as draft:
            record = _reopened(self.record, more_epochs)
            if self.checkpoint.exists():
                shutil.copyfile(self.checkpoint, Run(draft).checkpoint)
            else:
                record.history = []
                record.best_epoch = 0
            record.name += " (copy)"
            record.created = datetime.now(UTC)
            record.owner = owner
            record.notes = [*record.notes, note]
            record.test = None
            record.reach = None
            Run(draft).save(record)
        return copy

    def rename(self, name: str) -> None:
        if not name.strip():
            raise UserError("A run's name cannot be empty.")
        with self.editing():
            self.save(self.record.model_copy(update={"name": name.strip()[:MAX_NAME_LENGTH]}))

    def delete(self) -> None:
        delete_all([self])

    @property
    def bytes_used(self) -> int:
        with suppress(FileNotFoundError):
            return sum(file.stat().st_size for file in self.folder.rglob("[!.]*") if file.is_file())
        return 0


class RunList(list[Run]):
    """A list of runs that shows itself as a table."""

    @property
    def table(self) -> pd.DataFrame:
        rows = []
        for run in self:
            with suppress(Deleted):
                rows.append(run._row())
        return summaries.table(rows)

    def _repr_html_(self) -> str:
        return summaries.html(self.table, index=False, max_rows=MAX_ROWS_SHOWN)


def create(
    data: Stored,
    settings: Settings,
    owner: str = "",
    run_id: str = "",
    label: str = "",
    notes: Sequence[str] = (),
    name: str = "",
) -> Run:
    """Where a run with that id exists, it is the one returned. A `label` stands for the model in its name."""
    factors = f", {settings.factors} factors" if "factors" in settings else ""
    if not label and settings.get("channels") != resolving.resolve({"model": settings.model}).get("channels"):
        label = f"{settings.model} with {spelled(settings.channels)}"
    record = Record(
        name=name or (label or settings.model) + factors,
        data_key=data.key,
        data_name=data.name,
        settings=settings,
        owner=owner,
        notes=list(notes),
    )
    run = Run(home() / "runs" / run_id) if run_id else _new_run()
    with run.new_folder() as draft:
        Run(draft).save(record)
    return run


def _new_run() -> Run:
    return Run(home() / "runs" / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}")


def _reopened(record: Record, more_epochs: int) -> Record:
    settings = record.settings
    if more_epochs:
        settings = resolving.changed(settings, epochs=len(record.history) + more_epochs, patience=0)
    return record.model_copy(update={"settings": settings, "outcome": None, "message": ""})


def open_run(run_id: str) -> Run:
    run = Run(home() / "runs" / run_id)
    if not RUN_ID.fullmatch(run_id) or not run.exists:
        listing = by_interface(python="tcncf.runs()", command=f"`{console.program()} runs`", app="the Runs page")
        raise Deleted(f"There is no run {run_id!r}: it was deleted, or never here; {listing} lists the runs.")
    return run


def all_runs() -> tuple[list[tuple[Run, Record]], list[tuple[Run, str]]]:
    """The runs that open, newest first; and those that do not, each with the reason."""
    sound, damaged = [], []
    for run in map(Run, files.folders(home() / "runs")):
        try:
            sound.append((run, run.record))
        except Deleted:
            continue
        except UserError as error:
            damaged.append((run, str(error)))
    return sorted(sound, key=lambda pair: pair[1].created, reverse=True), damaged


def delete_all(runs: Iterable[Run]) -> None:
    """All of them; or none, if one is training."""
    present = [run for run in runs if run.exists]
    if not present:
        return
    with tempfile.TemporaryDirectory(prefix=".", dir=present[0].folder.parent) as waste:
        _move_all(present, Path(waste))
    for run in present:
        run.ticket.unlink(missing_ok=True)
        locks.discard(run.lock_file)


def _move_all(runs: list[Run], waste: Path) -> None:
    for run in runs:
        if locks.is_working(run.lock_file):
            raise locks.Busy(f"Run {run.id} is training, so nothing was deleted; stop it first.")
    moved = []
    try:
        for run in runs:
            with suppress(Deleted), run.editing():
                files.move(run.folder, waste / run.id)
                moved.append(run)
    except BaseException:  # one began to train just now, say
        for run in moved:
            files.move(waste / run.id, run.folder)
        raise
