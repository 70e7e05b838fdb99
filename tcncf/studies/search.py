"""The tuning of one arm at one factor size, as plain data: what is searched, and how each trial went.

A trial is one JSON file, kept under the search's id, so that no study repeats a trial that any study has made.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel

from tcncf.core import files
from tcncf.core.paths import home
from tcncf.core.settings import Settings

FORMAT = 1
SCORE = "validation NDCG@10"


class Range(BaseModel):
    low: float
    high: float
    log: bool
    is_whole: bool


class Trial(BaseModel):
    format: int = FORMAT
    number: int  # counted from 1
    settings: Settings
    # A failed trial, such as one that diverged, uses up its place in the budget. An interrupted one is made again.
    state: Literal["finished", "pruned", "failed", "interrupted"] = "interrupted"
    # Validation NDCG@10 after each epoch. A trial never reads the test.
    curve: list[float] = []
    seconds: float = 0
    message: str = ""

    @property
    def score(self) -> float | None:
        return max(self.curve, default=None)

    @property
    def best_epoch(self) -> int:
        return self.curve.index(max(self.curve)) + 1


class Search(BaseModel):
    # From the data, the settings, the space and the code. Not from the budget: a larger one goes on from a smaller.
    id: str
    arm: str
    # Those of the first trial: the defaults.
    settings: Settings
    # A range of numbers, or choices as the command line spells them.
    space: dict[str, Range | list[str]]
    budget: int
    trials: list[Trial] = []

    @property
    def factors(self) -> int | None:
        return self.settings.get("factors")

    @property
    def is_complete(self) -> bool:
        return len(self.trials) == self.budget

    @property
    def best(self) -> Trial | None:
        return best_of(self.trials)

    @property
    def chosen(self) -> dict[str, Any]:
        """The best trial's value of each searched setting, and the number of epochs at which it did best."""
        if self.best is None:
            return {}
        values = self.values_of(self.best)
        if "epochs" in self.best.settings:
            values["epochs"] = self.best.best_epoch
        return values

    @property
    def table(self) -> pd.DataFrame:
        """A row for each trial."""
        return trials_table([self])

    @property
    def folder(self) -> Path:
        return folder_of(self.id)

    def values_of(self, trial: Trial) -> dict[str, Any]:
        return {name: trial.settings[name] for name in self.space if name in trial.settings}

    def keep(self, trial: Trial) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        files.write(self._file_of(trial.number), trial.model_dump_json(indent=1))

    def so_far(self) -> Search:
        """With the trials that are stored. One that cannot be read counts as not made."""
        if self.is_complete:
            return self
        trials = []
        for number in range(1, self.budget + 1):
            with suppress(OSError, ValueError):
                trials.append(Trial(**files.read_versioned(self._file_of(number), FORMAT)))
        return self.model_copy(update={"trials": trials})

    def _file_of(self, number: int) -> Path:
        return self.folder / f"{number}.json"

    def _repr_html_(self) -> str:
        return self.table.to_html(index=False, na_rep="")


def best_of(trials: Sequence[Trial]) -> Trial | None:
    """A tie goes to the earlier trial."""
    finished = [trial for trial in trials if trial.state == "finished"]
    return max(finished, key=lambda trial: max(trial.curve), default=None)


def folder_of(search_id: str) -> Path:
    return home() / "trials" / search_id


def trials_table(searches: Sequence[Search]) -> pd.DataFrame:
    """A row for each trial, with the values that it tried."""
    rows = []
    for search in searches:
        best = search.best
        for trial in search.trials:
            is_chosen = search.is_complete and trial is best
            row = {
                "arm": search.arm,
                "factors": search.factors,
                "trial": trial.number,
                "state": "chosen" if is_chosen else trial.state,
                SCORE: trial.score,
                "epochs run": len(trial.curve),
                "seconds": trial.seconds,
            }
            rows.append(row | search.values_of(trial))
    return _table(rows, ["arm", "factors", "trial", "state", SCORE, "epochs run", "seconds"], searches)


def chosen_table(searches: Sequence[Search]) -> pd.DataFrame:
    """A row for each search that has ended: what it chose, and how that compares with the defaults."""
    rows = []
    for search in searches:
        if search.is_complete and search.best:
            row = {
                "arm": search.arm,
                "factors": search.factors,
                "trial": search.best.number,
                SCORE: search.best.score,
                "with defaults": search.trials[0].score,
            }
            rows.append(row | search.chosen)
    return _table(rows, ["arm", "factors", "trial", SCORE, "with defaults", "epochs"], searches)


def _table(rows: list[dict[str, Any]], leading: list[str], searches: Sequence[Search]) -> pd.DataFrame:
    """Whole numbers stay whole where some arms lack the column."""
    searched = [name for search in searches for name in search.space]
    table = pd.DataFrame(rows, columns=list(dict.fromkeys([*leading, *searched])))
    whole = [name for name in table if all(type(row.get(name)) in (int, type(None)) for row in rows)]
    return table.astype(dict.fromkeys(whole, "Int64"))
