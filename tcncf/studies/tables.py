"""A study's results as tables. A live study and a recorded one come out the same."""

import html
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tcncf.core import registry
from tcncf.core.errors import UserError, option, worded
from tcncf.data.splits import split_of
from tcncf.evaluation.measuring import K, Ranks, measure
from tcncf.studies.arms import short_names
from tcncf.studies.groups import groups_of
from tcncf.studies.study import Plan
from tcncf.workspace import datasets

PROTOCOLS = ("sampled", "full")
MAX_K = 1000
# What a run's lists cost and are made of, with the leaderboard's name for each.
COSTS = {"train_seconds": "seconds", "coverage": "coverage", "novelty": "novelty", "popularity_bias": "popularity bias"}
RUN_COLUMNS = ["run", "arm", "model", "factors", "seed", "validation", *COSTS]
CURVE_COLUMNS = ["run", "epoch", "hr", "ndcg"]
MISSING_COLUMNS = ["run", "arm", "factors", "seed", "why"]
VALIDATION = "validation NDCG@10"
SHORT_TABLE_ROWS = 12
MAX_REASONS_SHOWN = 5


@dataclass(frozen=True)
class Measure:
    metric: str = "ndcg"
    k: int = K
    protocol: str = "sampled"

    def __str__(self) -> str:
        return metric_label(self.metric, self.k)


def metric_label(metric: str, k: int | str) -> str:
    return registry.title_of("metric", metric).replace("@k", f"@{k}")


def as_html(table: pd.DataFrame) -> str:
    return _readable(table).to_html(index=False, border=0, na_rep="", float_format="{:.4f}".format)


def with_paragraphs(heading: str, table: pd.DataFrame, notes: list[str]) -> str:
    """For a notebook."""
    after = "".join(f"<p>{html.escape(note)}</p>" for note in notes)
    return f"<p>{html.escape(heading)}</p>{as_html(table)}{after}"


def as_text(table: pd.DataFrame) -> str:
    return _readable(table).to_string(index=False, na_rep="", float_format="{:.4f}".format)


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    """A missing whole number would be shown as <NA>."""
    return table.astype(dict.fromkeys(table.filter(["factors"]), "str"))


def runs_table(rows: Iterable[dict[str, Any]], columns: list[str]) -> pd.DataFrame:
    """Factors and seed are missing where a model has none."""
    table = pd.DataFrame(rows, columns=columns)
    numbers = {name: float for name in ("validation", *COSTS) if name in columns}
    return table.astype({"factors": "Int64", "seed": "Int64"} | numbers)


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    plan: Plan
    # A row for each finished run.
    runs: pd.DataFrame
    # For each way of ranking that the question has, (runs, held-out items). 0 is for an item not ranked that way.
    ranks: dict[str, np.ndarray]
    # Whose each held-out item is: a place among the tested users, in rising order.
    user: np.ndarray
    hardware: str = ""
    # A row for each planned run that has no result, and why.
    missing: pd.DataFrame = field(default_factory=lambda: runs_table([], MISSING_COLUMNS))
    # What the runs themselves say about how to read them.
    run_notes: tuple[str, ...] = ()
    # For a recorded study, the groups that can be passed on without the data.
    recorded_groups: pd.DataFrame | None = None
    # Validation HR@10 and NDCG@10 after each epoch, of the runs that have epochs and validation.
    curves: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=CURVE_COLUMNS))

    @cached_property
    def planned_arms(self) -> list[str]:
        return self.plan.arms

    @cached_property
    def arms(self) -> list[str]:
        """Those with a finished run."""
        done = set(self.runs["arm"])
        return [arm for arm in self.planned_arms if arm in done]

    @property
    def factor_sizes(self) -> list[int]:
        return sorted(map(int, self.runs["factors"].dropna().unique()))

    def common_sizes(self, arms: Collection[str]) -> list[int]:
        """The factor sizes at which each of these arms has a finished run, if it has a size at all."""
        runs = self.runs[self.runs["arm"].isin(arms)].dropna(subset="factors")
        arms_at = runs.groupby("factors")["arm"].nunique()
        return [int(size) for size in arms_at.index[arms_at == runs["arm"].nunique()]]

    @property
    def is_recorded(self) -> bool:
        return self.recorded_groups is not None

    @property
    def question(self) -> str:
        """The split's name."""
        return str(self.plan.cells[0].settings.split)

    @property
    def question_in_words(self) -> str:
        split = registry.find("split", self.question)
        return split.summary if split else self.question

    @property
    def caption(self) -> str:
        return f"Study “{self.plan.name}”, on {self.plan.data_name}. Question: {self.question_in_words}"

    def about(self, protocol: str) -> dict[str, str]:
        """What names a table of these results in a file."""
        plan = self.plan
        return {"study": plan.name, "data": plan.data_name, "question": self.question_in_words, "ranking": protocol}

    @property
    def has_validation(self) -> bool:
        return bool(self.runs["validation"].notna().any())

    @property
    def protocols(self) -> tuple[str, ...]:
        """Only the next item is also ranked among sampled items."""
        return PROTOCOLS if self.question == "last" else ("full",)

    def measure(self, metric: str = "ndcg", k: int = K, protocol: str | None = None) -> Measure:
        """Refuses what this study cannot give. The ranking is the papers' where the question has it."""
        protocol = protocol or self.protocols[0]
        if protocol not in self.protocols:
            raise UserError(
                f"{option('protocol', flag='--ranking', label='Ranking')} should be {' or '.join(self.protocols)} "
                f"under the question “{self.question_in_words}”, not {protocol!r}."
            )
        if not 1 <= k <= MAX_K:
            raise UserError(f"{option('k')} should be from 1 to {MAX_K:,}, not {k}.")
        return Measure(registry.get("metric", metric.lower()).name, k, protocol)

    @property
    def budget(self) -> str:
        return budget_of(self.plan)

    @property
    def provenance(self) -> str:
        plan = self.plan
        made = f"TCNCF {plan.version}, {plan.created:%Y-%m-%d}"
        if self.hardware:
            made += f", on {self.hardware}"
        return f"{len(self.runs)} of {counted(len(plan.cells), 'run')} on {plan.data_name}: {self.budget}. {made}."

    @property
    def notes(self) -> list[str]:
        """What must be said wherever these results are shown."""
        notes = [self.missing_note, self.choosing_note, *self.plan_notes, *self.run_notes]
        return [note for note in notes if note]

    @property
    def plan_notes(self) -> list[str]:
        return [worded(note, "app") for note in self.plan.notes]

    @property
    def missing_note(self) -> str:
        if self.missing.empty:
            return ""
        names, reasons = short_names(self.planned_arms), []
        for why, runs in self.missing.groupby("why", sort=False):
            arms = [f"{counted(count, 'run')} of {names[arm]}" for arm, count in Counter(runs["arm"]).items()]
            reasons.append(f"{'; '.join(_first_few(arms))}: {why}")
        count = f"No result for {len(self.missing)} of {counted(len(self.plan.cells), 'run')}."
        return " ".join([count, *_first_few(reasons)])

    @cached_property
    def varied_numbers(self) -> list[str]:
        """The numbers in which arms differ that are alike in all else. Such a grid is a search for the best value."""
        values = defaultdict(set)
        tuned = self.plan.tuned_names
        for cell in self.plan.cells:
            settings = {name: value for name, value in cell.settings.items() if name not in tuned}
            numbers = [name for name, value in settings.items() if type(value) in (int, float)]
            numbers = [name for name in numbers if name not in ("factors", "seed")]
            all_else = frozenset((name, value) for name, value in settings.items() if name not in numbers)
            for name in numbers:
                values[name, all_else].add(settings[name])
        return list(dict.fromkeys(name for (name, _), found in values.items() if len(found) > 1))

    @property
    def choosing_note(self) -> str:
        if not self.varied_numbers or self.runs.empty:
            return ""
        start = f"These arms differ in {' and '.join(self.varied_numbers)}."
        danger = "a value chosen by its test score looks better than it is"
        if not self.has_validation:
            return f"{start} The study holds no validation scores, so do not choose a value by it: {danger}."
        return f"{start} Choose by {VALIDATION}, not by the test: {danger}."

    def only(self, arms: Collection[str], sizes: Collection[int] | None = None) -> Results:
        """The runs of these arms, at these sizes or with no size."""
        keep = self.runs["arm"].isin(arms)
        if sizes is not None:
            keep &= self.runs["factors"].isna() | self.runs["factors"].isin(sizes)
        ranks = {protocol: table[keep.to_numpy(bool)] for protocol, table in self.ranks.items()}
        return replace(self, runs=self.runs[keep].reset_index(drop=True), ranks=ranks)

    def users(self, protocol: str) -> np.ndarray:
        """The places of the tested users whom this protocol ranked: the same for every run of a study."""
        return np.unique(self.user[self.ranks[protocol][0] > 0])

    def values(self, metric: str, k: int, protocol: str, rows: Any = slice(None)) -> np.ndarray:
        """(runs, users) values of a metric."""
        is_ranked = self.ranks[protocol][0] > 0
        user = self.user[is_ranked]
        return np.array([measure(metric, Ranks(user, ranks[is_ranked]), k) for ranks in self.ranks[protocol][rows]])

    def table(
        self, ks: Sequence[int] = (K,), protocol: str | None = None, metrics: Sequence[str] | None = None
    ) -> pd.DataFrame:
        """A row for each run and k, with the mean over users of each metric."""
        metrics = metrics or list(registry.components("metric"))
        tables = []
        for k in ks:
            means = {metric: self._means(self.measure(metric, k, protocol)) for metric in metrics}
            tables.append(pd.DataFrame({"k": k, **means}, index=self.runs.index))
        return self.runs.join(pd.concat(tables), how="inner").reset_index(drop=True)

    def by_epoch(self) -> pd.DataFrame:
        """A row for each run and epoch that was validated."""
        return self.runs[["run", "arm", "factors", "seed"]].merge(self.curves, on="run")

    def leaderboard(self, k: int = K, protocol: str | None = None) -> pd.DataFrame:
        """Means over seeds, best NDCG first. A grid over numbers is in the order of its validation scores."""
        metrics = self.metrics
        by_size = self.table((k,), protocol, metrics).groupby(["arm", "factors"], dropna=False)
        board = pd.DataFrame({"seeds": by_size.size()})
        order = metric_label("ndcg", k)
        if self.varied_numbers and self.has_validation:
            board[VALIDATION] = by_size["validation"].mean()
            order = VALIDATION
        for metric in metrics:
            board[metric_label(metric, k)] = by_size[metric].mean()
            if metric == "ndcg":
                board["NDCG s.d."] = by_size[metric].std()
        for cost in self.costs:
            board[COSTS[cost]] = by_size[cost].mean()
        return board.sort_values(order, ascending=False).reset_index()

    def summary(self) -> pd.DataFrame:
        """HR@10 and NDCG@10 of the leaderboard, in the order of full ranking, with sampled ranking beside it."""
        identity = ["arm", "factors", "seeds"]
        scores = [metric_label("hr", K), metric_label("ndcg", K)]
        table = self.leaderboard(K, "full").filter([*identity, VALIDATION, *scores])
        table = table.rename(columns={name: f"full {name}" for name in scores})
        if "sampled" in self.protocols:
            sampled = self.leaderboard(K, "sampled")[[*identity, *scores]]
            table = table.merge(sampled.rename(columns={name: f"sampled {name}" for name in scores}), on=identity)
        return table

    @property
    def metrics(self) -> list[str]:
        return list(registry.components("metric"))

    @property
    def costs(self) -> list[str]:
        """Those that the question has: new items have no popularity."""
        return [cost for cost in COSTS if self.runs[cost].notna().any()]

    def groups(self) -> pd.DataFrame:
        """A row for each tested user. Attributes are among the columns only where the data set is stored."""
        if self.recorded_groups is not None and not datasets.folder_of(self.plan.data_key).is_dir():
            return self.recorded_groups
        return self._groups_from_data

    def __repr__(self) -> str:
        heading, table, notes = self._shown()
        return "\n".join([heading, as_text(table), *notes])

    def _repr_html_(self) -> str:
        heading, table, notes = self._shown()
        return with_paragraphs(heading, table, notes)

    def _shown(self) -> tuple[str, pd.DataFrame, list[str]]:
        board = self.summary()
        table = board.head(SHORT_TABLE_ROWS)
        notes = self.notes
        if len(board) > len(table):
            notes.insert(0, f"The first {len(table)} of {len(board)} rows; summary() gives them all.")
        return self.caption, table, notes

    def _means(self, wanted: Measure) -> np.ndarray:
        """One for each run."""
        if self.runs.empty:
            return np.empty(0)
        if self.question != "last":
            return self.values(wanted.metric, wanted.k, wanted.protocol).mean(axis=1)
        # With one item each, users of equal rank have equal values, so each rank is measured only once.
        shares = self._shares_by_rank[wanted.protocol]
        every_rank = Ranks.one_each(np.arange(1, shares.shape[1] + 1))
        return shares @ measure(wanted.metric, every_rank, wanted.k)

    @cached_property
    def _shares_by_rank(self) -> dict[str, np.ndarray]:
        """By protocol, (runs, ranks): the share of users whose item has each rank."""
        shares = {}
        for protocol, table in self.ranks.items():
            width = int(table.max()) + 1
            counts = np.array([np.bincount(ranks, minlength=width)[1:] for ranks in table])
            shares[protocol] = counts / counts.sum(axis=1, keepdims=True)
        return shares

    @cached_property
    def _groups_from_data(self) -> pd.DataFrame:
        return groups_of(split_of(datasets.load(self.plan.data_key), self.plan.cells[0].settings).final)


def budget_of(plan: Plan) -> str:
    """What each arm is given."""
    cells = plan.cells
    sizes = sorted({cell.factors for cell in cells if cell.factors is not None})
    seeds = len({cell.seed for cell in cells if cell.seed is not None})
    # Tuning replaces a cell's epochs with those that did best; its search keeps the limit.
    limits = [cell.settings for cell in cells] + [search.settings for search in plan.searches]
    epochs = [settings.epochs for settings in limits if "epochs" in settings]
    parts = []
    if sizes:
        parts.append(f"{'/'.join(map(str, sizes))} factors")
    if seeds:
        parts.append(counted(seeds, "seed"))
    if epochs:
        parts.append(f"up to {counted(max(epochs), 'epoch')}")
    if plan.trials:
        parts.append(f"{counted(plan.trials, 'tuning trial')} an arm")
    elif cells[0].settings.get("validation"):
        parts.append("no tuning")
    else:
        parts.append("no validation or tuning")
    return ", ".join(parts)


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def _first_few(texts: list[str]) -> list[str]:
    if len(texts) <= MAX_REASONS_SHOWN + 1:
        return texts
    return [*texts[:MAX_REASONS_SHOWN], f"and {len(texts) - MAX_REASONS_SHOWN} more"]
