"""Reading a study's results from its runs, and recording them in a small form that needs neither runs nor data."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tcncf.core import files
from tcncf.core.errors import UserError, worded
from tcncf.core.paths import ASSETS
from tcncf.studies.groups import ANONYMOUS
from tcncf.studies.study import FORMAT, PLAN_FILE, Cell, Plan, Study, all_studies, run_of, why_missing
from tcncf.studies.tables import CURVE_COLUMNS, MISSING_COLUMNS, PROTOCOLS, RUN_COLUMNS, Results, runs_table
from tcncf.workspace.store import Record, Run

RECORDED = ASSETS / "studies"
RANKS_FILE = "ranks.parquet"
USERS_FILE = "users.parquet"
ITEM_COUNT = "held-out items"
CURVE_DIGITS = 5
_SMALLEST: dict[str, Any] = {"compression": "zstd", "compression_level": 19, "index": False}


def recorded_studies() -> list[tuple[Study, Plan]]:
    """The largest data first, and the largest study of it."""
    return sorted(all_studies(RECORDED), key=lambda pair: (-pair[1].size.interactions, -len(pair[1].cells)))


def is_recorded(study: Study) -> bool:
    return (study.folder / RANKS_FILE).exists()


def load(study: Study) -> Results:
    if not is_recorded(study):
        return _load_runs(study.plan)
    try:
        return _load_recorded(study.folder, (study.folder / PLAN_FILE).stat().st_mtime_ns)
    except (OSError, ValueError, KeyError) as error:
        raise UserError(f"The recorded study {study.id} is damaged: its files cannot be read.") from error


def check_folder(folder: Path) -> None:
    """Refuse a place that `record` could not use. Call it before the study runs."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file; a study is recorded in a folder.")
    holds_files = folder.is_dir() and any(folder.iterdir())
    if holds_files and not ((folder / PLAN_FILE).exists() and is_recorded(Study(folder))):
        raise UserError(f"{folder} holds other files; record the study in a new or empty folder.")


def record(results: Results, folder: Path) -> None:
    """Save ranks and metrics alone: no ids, interactions, attributes or weights."""
    check_folder(folder)
    if results.runs.empty:
        raise UserError("No run of the study has finished, so there is nothing to record.")
    columns = {}
    for protocol, table in results.ranks.items():
        for run, ranks in zip(results.runs["run"], table, strict=True):
            columns[f"{protocol} {run}"] = _as_steps(ranks, results.user)
    users = results.groups().filter(ANONYMOUS).assign(**{ITEM_COUNT: np.bincount(results.user)})
    content = results.plan.model_dump(mode="json", exclude={"owner"}) | {
        "format": FORMAT,
        "hardware": results.hardware,
        "runs": json.loads(results.runs.to_json(orient="records")),
        "missing": json.loads(results.missing.to_json(orient="records")),
        "run_notes": results.run_notes,
        "curves": json.loads(results.curves.to_json(orient="values", double_precision=CURVE_DIGITS)),
    }
    folder.mkdir(parents=True, exist_ok=True)
    files.write(folder / RANKS_FILE, pd.DataFrame(columns).to_parquet(**_SMALLEST))
    files.write(folder / USERS_FILE, users.to_parquet(**_SMALLEST))
    files.write(folder / PLAN_FILE, json.dumps(content, separators=(",", ":")))


def _load_runs(plan: Plan) -> Results:
    rows, missing, tables, hardware, notes, points = [], [], [], set(), [], []
    for cell in plan.cells:
        identity = {"run": cell.run, "arm": cell.arm, "factors": cell.factors, "seed": cell.seed}
        try:
            stored, table = _result_of(cell)
        except UserError as error:
            missing.append(identity | {"why": error.worded("app")})
            continue
        validation = _validation(plan, cell, stored)
        scores = {"model": cell.settings.model, "validation": validation, "train_seconds": stored.busy_seconds}
        rows.append(identity | scores | (stored.reach or {}))
        tables.append(table)
        hardware.add(stored.hardware)
        notes += _notes(stored)
        if "epochs" in stored.settings and stored.settings.get("validation"):
            points += [(cell.run, epoch.number, epoch.hr, epoch.ndcg) for epoch in stored.history]

    ranks, user = {}, np.empty(0, int)
    if tables:
        user = np.unique(tables[0]["user"], return_inverse=True)[1]
        for protocol in PROTOCOLS:
            if tables[0][protocol].any():
                ranks[protocol] = np.array([table[protocol] for table in tables])
    runs = runs_table(rows, RUN_COLUMNS)
    absent = runs_table(missing, MISSING_COLUMNS)
    machines, distinct_notes = "; ".join(sorted(hardware)), tuple(dict.fromkeys(notes))
    curves = pd.DataFrame(points, columns=CURVE_COLUMNS).dropna()
    return Results(plan, runs, ranks, user, machines, absent, distinct_notes, curves=curves)


def _result_of(cell: Cell) -> tuple[Record, pd.DataFrame]:
    """Raises with the reason if there is none."""
    if why := why_missing(cell):
        raise UserError(why)
    run = run_of(cell)
    try:
        return run.record, _ranks(run.folder, run.ranks_file.stat().st_mtime_ns)
    except OSError:
        raise UserError("It was deleted.") from None


@lru_cache(maxsize=200)
def _ranks(folder: Path, modified: int) -> pd.DataFrame:
    return Run(folder).ranks


def _validation(plan: Plan, cell: Cell, stored: Record) -> float | None:
    """NDCG@10 at the epoch that was kept. A tuned run has none of its own, so it gets its best trial's."""
    for search in plan.searches:
        if search.id == cell.search and search.best:
            return search.best.score
    return next((epoch.ndcg for epoch in stored.history if epoch.number == stored.best_epoch), None)


def _notes(stored: Record) -> list[str]:
    notes = [worded(note, "app") for note in stored.notes]
    if stored.reads_training_only and stored.settings.get("validation"):
        notes.append(f"{stored.settings.model} was tested without the validation item, which it would read today.")
    return notes


@lru_cache(maxsize=32)
def _load_recorded(folder: Path, modified: int) -> Results:
    content = files.read_versioned(folder / PLAN_FILE, FORMAT)
    table = pd.read_parquet(folder / RANKS_FILE)
    if content["format"] == 1:  # a row for each user, with their groups beside their one item's ranks
        users = table.filter(ANONYMOUS)
        user = np.arange(len(table))
    else:
        users = pd.read_parquet(folder / USERS_FILE)
        user = np.repeat(np.arange(len(users)), users.pop(ITEM_COUNT))

    runs = runs_table(content["runs"], RUN_COLUMNS)
    ranks = {}
    for protocol in PROTOCOLS:
        columns = [f"{protocol} {run}" for run in runs["run"]]
        if columns[0] in table:
            ranks[protocol] = _from_steps(table[columns].to_numpy().T, user)
    missing = runs_table(content.get("missing", _unrecorded(Study(folder).plan, runs)), MISSING_COLUMNS)
    notes = tuple(content.get("run_notes", ()))
    curves = pd.DataFrame(content.get("curves", []), columns=CURVE_COLUMNS)
    return Results(Study(folder).plan, runs, ranks, user, content["hardware"], missing, notes, users, curves)


def _unrecorded(plan: Plan, runs: pd.DataFrame) -> list[dict[str, Any]]:
    """Format 1 kept no reasons."""
    recorded = set(runs["run"])
    why = "It had not finished when the study was recorded."
    return [
        {"run": cell.run, "arm": cell.arm, "factors": cell.factors, "seed": cell.seed, "why": why}
        for cell in plan.cells
        if cell.run not in recorded
    ]


def _as_steps(ranks: np.ndarray, user: np.ndarray) -> np.ndarray:
    """Each user's best rank, then the steps to their next ones. That forgets which item had which, and packs well.

    >>> _as_steps(np.array([9, 2, 4, 7]), user=np.array([0, 0, 0, 1])).tolist()
    [2, 2, 5, 7]
    """
    rising = ranks[np.lexsort((ranks, user))]
    is_first = np.diff(user, prepend=-1) > 0
    return np.where(is_first, rising, np.diff(rising, prepend=0)).astype(np.int32)


def _from_steps(steps: np.ndarray, user: np.ndarray) -> np.ndarray:
    """(runs, held-out items) steps, as ranks again."""
    totals = steps.cumsum(axis=1, dtype=np.int64)
    before = totals - steps
    first_of_user = np.searchsorted(user, user)
    return np.ascontiguousarray(totals - before[:, first_of_user], np.int32)
