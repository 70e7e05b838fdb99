"""A study's results as tables. A live study and a recorded one come out the same."""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tcncf.core import files
from tcncf.core.errors import UserError
from tcncf.core.paths import ASSETS
from tcncf.core.settings import Settings, spelled
from tcncf.data.attributes import LIST_SEPARATOR
from tcncf.data.splits import split_of
from tcncf.evaluation.measuring import Ranks, measure
from tcncf.studies.study import FORMAT, Plan, Study, all_studies, run_of
from tcncf.workspace import datasets, migration
from tcncf.workspace.store import Run

RECORDED = ASSETS / "studies"
PROTOCOLS = ("sampled", "full")
MAX_GROUPS = 25
_RUN_COLUMNS = ["run", "arm", "model", "factors", "seed", "train_seconds", "coverage", "novelty", "popularity_bias"]


@dataclass(frozen=True, eq=False)
class Results:
    plan: Plan
    # A row for each finished run; factors and seed are missing where a model has none.
    runs: pd.DataFrame
    # By protocol, (runs, users). A full rank is 0 for users outside the fully ranked sample.
    ranks: dict[str, np.ndarray]
    hardware: str
    # For a recorded study, the groups that can be passed on without the data.
    recorded_groups: pd.DataFrame | None = None

    @property
    def arms(self) -> list[str]:
        done = set(self.runs["arm"])
        return [arm for arm in dict.fromkeys(cell.arm for cell in self.plan.cells) if arm in done]

    @property
    def factor_sizes(self) -> list[int]:
        return sorted(map(int, self.runs["factors"].dropna().unique()))

    def common_sizes(self, arms: Collection[str]) -> list[int]:
        """The factor sizes at which each of these arms has a finished run, if it has any."""
        runs = self.runs[self.runs["arm"].isin(arms)].dropna(subset="factors")
        arms_at = runs.groupby("factors")["arm"].nunique()
        return [int(size) for size in arms_at.index[arms_at == runs["arm"].nunique()]]

    @property
    def default_reference(self) -> str:
        return "ncf" if "ncf" in self.arms else self.arms[0]

    @property
    def provenance(self) -> str:
        plan = self.plan
        protocol = (
            "early stopping on validation" if plan.cells[0].settings.validation else "fixed epochs, no validation"
        )
        return (
            f"{len(self.runs)} of {len(plan.cells)} runs on {plan.data_name}, with {protocol}. "
            f"TCNCF {plan.version}, {plan.created:%Y-%m-%d}, on {self.hardware}."
        )

    def users(self, protocol: str) -> np.ndarray:
        """Which of the tested users this protocol ranked: the same for every run on a split."""
        return self.ranks[protocol][0] > 0

    def values(self, metric: str, k: int, protocol: str, rows: Any = slice(None)) -> np.ndarray:
        """(runs, users) values of a metric."""
        ranks = self.ranks[protocol][rows][:, self.users(protocol)]
        return measure(metric, Ranks.one_each(np.arange(1, k + 2)), k)[np.minimum(ranks, k + 1) - 1]

    def table(self, ks: tuple[int, ...], protocol: str) -> pd.DataFrame:
        """A row for each run and k, with its mean HR and NDCG."""
        top, ranks = max(ks), self.ranks[protocol][:, self.users(protocol)]
        shares = np.array([np.bincount(np.minimum(row, top + 1), minlength=top + 2)[1:-1] for row in ranks])
        shares, places = shares / ranks.shape[1], Ranks.one_each(np.arange(1, top + 1))
        means = {name: (shares * measure(name, places, top)).cumsum(1) for name in ("hr", "ndcg")}
        table = self.runs.loc[self.runs.index.repeat(len(ks))].reset_index(drop=True)
        chosen = {name: mean[:, np.array(ks) - 1].ravel() for name, mean in means.items()}
        return table.assign(k=np.tile(ks, len(self.runs)), **chosen)

    def leaderboard(self, k: int, protocol: str) -> pd.DataFrame:
        """Means over seeds, best NDCG first."""
        by_size = self.table((k,), protocol).groupby(["arm", "factors"], dropna=False)
        board = by_size.agg(
            seeds=("run", "size"),
            hr=("hr", "mean"),
            ndcg=("ndcg", "mean"),
            spread=("ndcg", "std"),
            **{name: (name, "mean") for name in _RUN_COLUMNS[5:]},
        )
        names = {"hr": f"HR@{k}", "ndcg": f"NDCG@{k}", "spread": "NDCG s.d.", "train_seconds": "seconds"}
        names["popularity_bias"] = "popularity bias"
        return board.sort_values("ndcg", ascending=False).reset_index().rename(columns=names)

    def arms_table(self, arms: list[str], k: int, protocol: str, sizes: list[int]) -> pd.DataFrame:
        """Mean HR and NDCG over seeds and sizes, and every setting in which an arm differs from the first."""
        table = self.table((k,), protocol)
        means = table[table["factors"].isna() | table["factors"].isin(sizes)].groupby("arm")[["hr", "ndcg"]].mean()
        settings = {cell.arm: cell.settings for cell in reversed(self.plan.cells) if cell.factors in (None, *sizes)}
        first = settings[arms[0]]

        def changes(arm: Settings) -> str:
            if "channels" not in arm or "channels" not in first:
                return "" if arm.model == first.model else "another kind of model"
            differing = [name for name in arm if name != "model" and arm[name] != first.get(name)]
            return ", ".join(f"{name}={spelled(getattr(arm, name))}" for name in differing)

        rows = means.loc[arms].set_axis([f"HR@{k}", f"NDCG@{k}"], axis=1).reset_index()
        return rows.assign(**{"differs in": [changes(settings[arm]) for arm in arms]})

    def groups(self) -> pd.DataFrame:
        """Ways to divide the tested users. Attributes are among them only where the data set is stored."""
        if self.recorded_groups is not None and not datasets.folder_of(self.plan.data_key).is_dir():
            return self.recorded_groups
        return self._groups_from_data

    @cached_property
    def _groups_from_data(self) -> pd.DataFrame:
        settings = self.plan.cells[0].settings
        split = split_of(datasets.load(self.plan.data_key), settings).final
        test = split.test
        assert test is not None
        groups = {
            "user activity": _quartiles(split.train.counts[test.users]),
            "item popularity": _quartiles(split.train.item_counts[test.candidates[:, 0]]),
        }
        for name, column in split.data.users.attributes.iloc[test.users].items():
            if pd.api.types.is_numeric_dtype(column):
                groups[f"user {name}"] = _quartiles(column.to_numpy())
            elif column.nunique() <= MAX_GROUPS and not column.str.contains(LIST_SEPARATOR, regex=False).any():
                groups[f"user {name}"] = pd.Categorical(column)
        return pd.DataFrame(groups)


def recorded_studies() -> list[tuple[Study, Plan]]:
    return sorted(all_studies(RECORDED), key=lambda pair: (-pair[1].size.interactions, -len(pair[1].cells)))


def is_recorded(study: Study) -> bool:
    return (study.folder / "ranks.parquet").exists()


def load(study: Study) -> Results:
    if is_recorded(study):
        return _load_recorded(study.folder)
    plan, rows, ranks, hardware = study.plan, [], [], set()
    for cell in plan.cells:
        with suppress(UserError, FileNotFoundError):
            run = run_of(cell)
            record = run.record
            if record.outcome == "finished":
                ranks.append(_ranks(run.folder, run.ranks_file.stat().st_mtime_ns))
                identity = [cell.run, cell.arm, cell.settings.model, cell.factors, cell.seed, record.busy_seconds]
                rows.append(dict(zip(_RUN_COLUMNS, identity, strict=False)) | (record.reach or {}))
                hardware.add(record.hardware)
    stacked = {protocol: np.array([table[protocol] for table in ranks]) for protocol in PROTOCOLS}
    return Results(plan, _runs_table(rows), stacked, "; ".join(sorted(hardware)))


def record(results: Results, folder: Path) -> None:
    """Save ranks and metrics alone: no ids, interactions, attributes or weights."""
    folder.mkdir(parents=True, exist_ok=True)
    columns = {
        f"{protocol} {run}": ranks
        for protocol in PROTOCOLS
        for run, ranks in zip(results.runs["run"], results.ranks[protocol], strict=True)
    }
    table = pd.concat([results.groups()[["user activity", "item popularity"]], pd.DataFrame(columns)], axis=1)
    files.write(folder / "ranks.parquet", table.to_parquet(compression="zstd", compression_level=19))
    extra = {"hardware": results.hardware, "runs": json.loads(results.runs.to_json(orient="records"))}
    content = results.plan.model_dump(mode="json", exclude={"owner"}) | extra
    files.write(folder / "study.json", json.dumps(content, separators=(",", ":")))


@lru_cache(maxsize=8)
def _load_recorded(folder: Path) -> Results:
    content, table = (files.read_versioned(folder / "study.json", FORMAT), pd.read_parquet(folder / "ranks.parquet"))
    runs = _runs_table(content["runs"])
    ranks = {protocol: table[protocol + " " + runs["run"]].to_numpy().T.copy() for protocol in PROTOCOLS}
    return Results(Plan(**migration.plan(content)), runs, ranks, content["hardware"], table.iloc[:, :2])


@lru_cache(maxsize=1000)
def _ranks(folder: Path, modified: int) -> pd.DataFrame:
    return Run(folder).ranks


def _runs_table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=_RUN_COLUMNS).astype({"factors": "Int64", "seed": "Int64"})


def _quartiles(values: np.ndarray) -> pd.Categorical:
    quarter = pd.Series(pd.qcut(values, 4, labels=False, duplicates="drop")).fillna(0).where(~np.isnan(values))
    ranges = pd.Series(values).groupby(quarter).agg(["min", "max"])
    labels = {number: f"{low:g} to {high:g}" for number, low, high in ranges.itertuples()}
    return pd.Categorical(quarter.map(labels), list(dict.fromkeys(labels.values())))
