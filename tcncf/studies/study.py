"""A study: a grid of arms, factor sizes and seeds under one question, and its folder in the workspace."""

import re
import secrets
import shutil
import time
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import pyarrow.parquet
from pydantic import BaseModel, Field

from tcncf.core import console, files, locks, resolving
from tcncf.core.errors import UserError, by_interface
from tcncf.core.paths import home
from tcncf.core.settings import Settings
from tcncf.data.dataset import Size
from tcncf.studies import search
from tcncf.studies.search import Search
from tcncf.workspace import migration, store
from tcncf.workspace.store import Deleted, Run

FORMAT = 2
PLAN_FILE = "study.json"
StudyStatus = Literal["waiting", "running", "finished", "unfinished"]


class Cell(BaseModel):
    """One arm at one factor size and seed: one run, tested once."""

    arm: str
    # From the data, the settings and the code, so that no study repeats a run that any study has finished.
    run: str
    # Where the arm is tuned: its defaults until the search has ended, and then what the search chose.
    settings: Settings
    # The id of that search.
    search: str = ""
    # The fingerprint of the code that it was planned with.
    code: str = ""
    # On an ordinary core, for the estimate of the time left.
    epoch_seconds: float = 1.0
    validation_seconds: float = 0.0
    test_seconds: float = 1.0
    is_trained_again: bool = False  # after a rehearsal

    @property
    def factors(self) -> int | None:
        return self.settings.get("factors")

    @property
    def seed(self) -> int | None:
        return self.settings.get("seed")

    @property
    def label(self) -> str:
        parts = [self.arm]
        if self.factors is not None:
            parts.append(f"{self.factors} factors")
        if self.seed is not None:
            parts.append(f"seed {self.seed}")
        return ", ".join(parts)


class Plan(BaseModel):
    format: int = FORMAT
    version: str = Field(default_factory=lambda: version("tcncf"))
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    name: str
    data_key: str
    data_name: str
    size: Size
    command: str
    owner: str = ""
    # What was asked for and applies to some arms only, or to none.
    notes: list[str] = []
    cells: list[Cell]
    # Each search's budget; 0 where the study is not tuned.
    trials: int = 0
    searches: list[Search] = []
    # For a column of the map: each part that the data cannot support, and why.
    left_out: dict[str, str] = {}

    @property
    def arms(self) -> list[str]:
        return list(dict.fromkeys(cell.arm for cell in self.cells))

    @property
    def question(self) -> dict[str, Any]:
        """The split, and those of its settings that decide what is tested."""
        settings = self.cells[0].settings
        return {name: settings[name] for name in ("split", "cut", "split_seed") if name in settings}

    @property
    def tuned_names(self) -> set[str]:
        """The settings that tuning chooses for any arm."""
        searched = {name for each in self.searches for name in each.space}
        return searched | {"epochs"} if self.searches else set()

    @property
    def settings_to_train(self) -> list[Settings]:
        """Those of each arm that has trials or runs left."""
        of_runs = {cell.arm: cell.settings for cell in self.cells if not is_finished(cell)}
        return [*of_runs.values(), *(each.settings for each in self.searches if not each.is_complete)]

    @property
    def trials_left(self) -> int:
        return sum(each.budget - len(each.so_far().trials) for each in self.searches)

    @property
    def trials_table(self) -> pd.DataFrame:
        """A row for each trial so far. Its scores are on validation."""
        return search.trials_table([each.so_far() for each in self.searches])

    @property
    def chosen_table(self) -> pd.DataFrame:
        """A row for each arm and factor size whose tuning has ended."""
        return search.chosen_table([each.so_far() for each in self.searches])

    def is_the_same_as(self, other: Plan) -> bool:
        """Renaming a study leaves its command as it was."""
        if [(cell.arm, cell.run) for cell in self.cells] != [(cell.arm, cell.run) for cell in other.cells]:
            return False
        return self.owner == other.owner and (self.name == other.name or self.command == other.command)

    def settled(self, ended: Search) -> Plan:
        """With this search's trials, and what it chose as the settings of its cells."""
        searches = [ended if each.id == ended.id else each for each in self.searches]
        cells = [_with_choice(cell, ended) if cell.search == ended.id else cell for cell in self.cells]
        return self.model_copy(update={"searches": searches, "cells": cells})


def _with_choice(cell: Cell, ended: Search) -> Cell:
    """Trained again on training and validation data together, for as many epochs as did best."""
    assert ended.best is not None
    settings = resolving.changed(ended.best.settings, **ended.chosen, validation=False, seed=cell.seed)
    return cell.model_copy(update={"settings": settings})


def run_of(cell: Cell) -> Run:
    return Run(home() / "runs" / cell.run)


def is_finished(cell: Cell) -> bool:
    return not why_missing(cell)


def why_missing(cell: Cell) -> str:
    """Empty for a run that has finished and whose ranks can be read."""
    run = run_of(cell)
    try:
        status = run.status
        if status == "failed":
            return run.record.message
    except Deleted:
        return "It has not started."
    except UserError:
        return "Its record is damaged."
    if status == "running":
        return "It is being trained."
    if status != "finished":
        return "It was stopped before it finished."
    return "" if _has_ranks(run) else "Its test ranks are damaged."


def _has_ranks(run: Run) -> bool:
    try:
        file = run.ranks_file.stat()
        return _count_ranks(run.ranks_file, file.st_mtime_ns, file.st_size) > 0
    except OSError, ValueError:
        return False


@lru_cache(maxsize=4000)
def _count_ranks(path: Path, modified: int, size: int) -> int:
    return pyarrow.parquet.read_table(path).num_rows


class Study:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.id = folder.name
        self.stop_file = folder / "stop"
        # There while the study waits its turn.
        self.ticket = folder / "waiting"
        # Why its last start came to nothing, for a study that ran in the background.
        self.trouble_file = folder / "trouble"
        # Outside its folder, which Windows would not delete while a file in it is open.
        self.lock_file = folder.parent.parent / "locks" / f"of-study-{self.id}"

    def __repr__(self) -> str:
        return f"Study({self.id!r})"

    @property
    def exists(self) -> bool:
        return self.folder.is_dir()

    @property
    def plan(self) -> Plan:
        try:
            return _parsed(self.id, files.read(self.folder / PLAN_FILE))
        except (OSError, ValueError) as error:
            self._check_exists()
            raise UserError(f"Study {self.id} is damaged: its {PLAN_FILE} cannot be read.") from error

    @property
    def is_running(self) -> bool:
        """Or waiting its turn."""
        return locks.is_working(self.lock_file)

    @property
    def status(self) -> StudyStatus:
        if self.is_running:
            return "waiting" if self.ticket.exists() else "running"
        return "finished" if all(map(is_finished, self.plan.cells)) else "unfinished"

    @property
    def trouble(self) -> str:
        with suppress(OSError):
            return self.trouble_file.read_text("utf-8")
        return ""

    def locked(self) -> AbstractContextManager[None]:
        """The lock for running it."""
        self._check_exists()
        self.lock_file.parent.mkdir(exist_ok=True)
        return locks.working(self.lock_file, f"Study {self.id} is already running.")

    def stop(self) -> None:
        with suppress(FileNotFoundError):  # a deleted study needs no stopping
            self.stop_file.touch()

    def settle(self, ended: Search) -> None:
        with _editing_studies():
            self._save(self.plan.settled(ended))

    def rename(self, name: str) -> None:
        if not name.strip():
            raise UserError("A study's name cannot be empty.")
        with _editing_studies():
            self._save(self.plan.model_copy(update={"name": name.strip()[: store.MAX_NAME_LENGTH]}))

    def delete(self) -> None:
        """With those of its runs and trials that no other study has."""
        self._check_exists()
        with _editing_studies(), locks.editing(self.lock_file, f"Study {self.id} is running; stop it first."):
            others = [cell for study, plan in all_studies() if study.id != self.id for cell in plan.cells]
            own = [cell for study, plan in all_studies() if study.id == self.id for cell in plan.cells]
            runs_in_use = {cell.run for cell in others}
            store.delete_all(run_of(cell) for cell in own if cell.run not in runs_in_use)
            for search_id in {cell.search for cell in own if cell.search} - {cell.search for cell in others}:
                shutil.rmtree(search.folder_of(search_id), ignore_errors=True)
            files.remove_folder(self.folder)
        locks.discard(self.lock_file)

    def _save(self, plan: Plan) -> None:
        files.write(self.folder / PLAN_FILE, plan.model_copy(update={"format": FORMAT}).model_dump_json(indent=1))

    def _check_exists(self) -> None:
        if not self.exists:
            raise Deleted(f"Study {self.id} was deleted.")


@lru_cache(maxsize=100)
def _parsed(study_id: str, content: bytes) -> Plan:
    return Plan(**migration.plan(files.parse_versioned(study_id, content, FORMAT)))


def _editing_studies() -> AbstractContextManager[None]:
    return locks.editing(home() / "locks" / "studies", "Another study is being changed; try again.", wait=30)


def create(plan: Plan) -> Study:
    """Planning the same study again gives the earlier one, even if that has been renamed."""
    with _editing_studies():
        for study, earlier in all_studies():
            if earlier.is_the_same_as(plan):
                return study
        folder = home() / "studies" / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        with files.new_folder(folder) as draft:
            Study(draft)._save(plan)
    return Study(folder)


def open_study(study_id: str) -> Study:
    study = Study(home() / "studies" / study_id)
    if not re.fullmatch(r"[\w-]{1,64}", study_id) or not study.exists:
        listing = by_interface(python="tcncf.all_studies()", command=f"`{console.program()} studies`", app="Compare")
        raise Deleted(f"There is no study {study_id!r}: it was deleted, or never here; {listing} lists the studies.")
    return study


def all_studies(parent: Path | None = None) -> list[tuple[Study, Plan]]:
    """Those that open, newest first."""
    found = []
    for study in map(Study, files.folders(parent or home() / "studies")):
        with suppress(UserError):
            found.append((study, study.plan))
    return sorted(found, key=lambda pair: pair[1].created, reverse=True)
