"""Comparing a study's arms. A page, a report and a table made from one `Comparison` all say the same."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import pandas as pd

from tcncf.core.errors import UserError, option
from tcncf.core.settings import Settings, spelled
from tcncf.evaluation.statistics import ERROR_RATE, TOO_FEW_SEEDS, UNDETECTED, Difference, Sample, difference
from tcncf.studies.arms import named_settings
from tcncf.studies.tables import VALIDATION, Measure, Results, counted, with_paragraphs

MIN_GROUP = 10
ONE_SEED = (
    "With one seed, an interval counts only the choice of users. Training again with another seed might give "
    "another answer, so there is no verdict; run three seeds for one."
)
DIFFERENCE_COLUMNS = ["name", *Difference.__annotations__, "verdict"]


def runs_behind(results: Results, arm: str, sizes: Sequence[int]) -> pd.DataFrame:
    """An arm's runs at these factor sizes, of the seeds that have finished them all."""
    runs = results.runs[results.runs["arm"] == arm]
    if runs["factors"].notna().any():
        runs = runs[runs["factors"].isin(sizes)]
        runs = runs[runs.groupby("seed", dropna=False)["run"].transform("size") == len(sizes)]
    return runs.sort_values("seed")


def sample(results: Results, arm: str, measure: Measure, sizes: Sequence[int]) -> Sample | None:
    """For each seed, the arm's values averaged over these factor sizes."""
    runs = runs_behind(results, arm, sizes)
    if runs.empty:
        return None
    values = results.values(measure.metric, measure.k, measure.protocol, runs.index)  # (runs, users)
    seeds = runs["seed"].nunique()
    by_seed = values.reshape(max(seeds, 1), -1, values.shape[1])  # (seeds, sizes, users)
    return Sample(by_seed.mean(axis=1), exact=seeds == 0)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Some arms against a reference, in one measure, averaged over some factor sizes."""

    results: Results
    reference: str
    others: tuple[str, ...]
    measure: Measure
    sizes: tuple[int, ...]

    @cached_property
    def samples(self) -> dict[str, Sample]:
        """The reference's and the others', where they have the runs."""
        found = {arm: sample(self.results, arm, self.measure, self.sizes) for arm in (self.reference, *self.others)}
        return {arm: values for arm, values in found.items() if values}

    @cached_property
    def differences(self) -> pd.DataFrame:
        """A row for each arm that can be compared yet."""
        samples = self.samples
        if self.reference not in samples:
            return _corrected({})
        return _corrected({arm: (samples[arm], samples[self.reference]) for arm in self.others if arm in samples})

    def by_group(self, arm: str, grouping: str) -> pd.DataFrame:
        """One arm's difference within each group of at least MIN_GROUP users."""
        groupings = self.results.groups()
        if grouping not in groupings:
            raise UserError(f"Users can be divided by {', '.join(groupings)}, not by {grouping!r}.")
        if arm not in self.others:
            raise UserError(f"{arm!r} is not among the arms that are compared with {self.reference}.")
        if arm not in self.samples or self.reference not in self.samples:
            return _corrected({})
        groups = groupings[grouping].iloc[self.results.users(self.measure.protocol)]
        first, second = self.samples[arm], self.samples[self.reference]
        pairs = {}
        for name in groups.cat.categories:
            members = (groups == name).to_numpy()
            if members.sum() >= MIN_GROUP:
                pairs[str(name)] = (
                    replace(first, values=first.values[:, members]),
                    replace(second, values=second.values[:, members]),
                )
        rows = _corrected(pairs)
        rows.insert(1, "users", rows["name"].map(groups.astype("str").value_counts()))
        return rows

    def users_left_out(self, grouping: str) -> int:
        """Those who are in no group, or in one that is too small for `by_group`."""
        groups = self.results.groups()[grouping].iloc[self.results.users(self.measure.protocol)]
        sizes = groups.value_counts()
        return len(groups) - int(sizes[sizes >= MIN_GROUP].sum())

    @cached_property
    def table(self) -> pd.DataFrame:
        """The arms side by side. Each mean is of the very runs behind the arm's difference."""
        rows = [self._means(arm) | {"differs in": self._differs_in(arm)} for arm in self.samples]
        differences = self.differences.rename(columns={"name": "arm"})[["arm", "difference", "low", "high", "verdict"]]
        if not rows:
            return differences
        table = pd.DataFrame(rows).merge(differences, "left", on="arm")
        table.loc[table["arm"] == self.reference, "verdict"] = "reference"
        return table.assign(**{"differs in": table.pop("differs in")})

    @property
    def measures(self) -> list[Measure]:
        """The table's columns: the papers' two, and the one that is compared."""
        return [replace(self.measure, metric=metric) for metric in dict.fromkeys(["hr", "ndcg", self.measure.metric])]

    @property
    def sentences(self) -> list[str]:
        # Two long names that differ in one letter are hard to read in one sentence.
        reference = "the reference" if len(named_settings(self.reference)) > 1 else self.reference
        return [_sentence(row["name"], reference, row, self.measure) for _, row in self.differences.iterrows()]

    def caption(self, comparisons: int | None = None) -> str:
        """All that is needed to read the differences away from the page."""
        parts = [
            self.results.caption,
            f"Differences in {self.measure} from {self.reference}, {self.measure.protocol} ranking{self._at_sizes}.",
            correction(len(self.differences) if comparisons is None else comparisons),
        ]
        return " ".join(parts)

    def about(self, comparisons: int | None = None) -> dict[str, str]:
        """What the caption says, by name."""
        return self.results.about(self.measure.protocol) | {
            "metric": str(self.measure),
            "reference": self.reference,
            "factors": "+".join(map(str, self.sizes)),
            "correction": correction(len(self.differences) if comparisons is None else comparisons),
        }

    def labelled(self, rows: pd.DataFrame, comparisons: int | None = None) -> pd.DataFrame:
        """For a CSV file, which has no caption."""
        return rows.assign(**self.about(comparisons), notes=" ".join([*self.notes, *self.results.notes]))

    @property
    def notes(self) -> list[str]:
        """Beyond the study's own."""
        notes = []
        left_out = [arm for arm in (self.reference, *self.others) if arm not in self.samples]
        if left_out:
            notes.append(f"Left out, since no seed has finished at every chosen size: {'; '.join(left_out)}.")
        if not self.differences["counts_seeds"].all():
            notes.append(ONE_SEED)
        return notes

    def __repr__(self) -> str:
        return "\n".join([self.caption(), *self.sentences, *self.notes, *self.results.notes])

    def _repr_html_(self) -> str:
        return with_paragraphs(self.caption(), self.table, [*self.notes, *self.results.notes])

    @property
    def _at_sizes(self) -> str:
        listed = ", ".join(map(str, self.sizes))
        if len(self.sizes) > 1:
            return f", averaged over {listed} factors"
        return f", at {listed} factors" if self.sizes else ""

    def _means(self, arm: str) -> dict[str, object]:
        row: dict[str, object] = {"arm": arm, "seeds": self.samples[arm].seeds}
        if self.results.varied_numbers and self.results.has_validation:
            row[VALIDATION] = runs_behind(self.results, arm, self.sizes)["validation"].mean()
        for measure in self.measures:
            values = sample(self.results, arm, measure, self.sizes)
            assert values is not None
            row[str(measure)] = values.mean
        return row

    def _differs_in(self, arm: str) -> str:
        own, base = self._settings_of(arm), self._settings_of(self.reference)
        are_networks = "channels" in own and "channels" in base
        if own.model != base.model and not are_networks:
            return "another kind of model"
        # A setting that only one of them has comes with a part that is named already, unless the arm names it too.
        names = [name for name in own if name in base or name in named_settings(arm)]
        not_the_arms_own = {"model", "seed", "factors", *self.results.plan.tuned_names}
        differing = [name for name in names if name not in not_the_arms_own and own[name] != base.get(name)]
        return ", ".join(f"{name}={spelled(own[name])}" for name in differing)

    def _settings_of(self, arm: str) -> Settings:
        cells = [cell for cell in self.results.plan.cells if cell.arm == arm]
        return next((cell for cell in cells if cell.factors in self.sizes), cells[0]).settings


def compare(
    results: Results,
    arms: Sequence[str] | None = None,
    reference: str | None = None,
    measure: Measure | None = None,
    factors: int | None = None,
) -> Comparison:
    """By default every arm, against `ncf` or else the first, averaged over the sizes that they have all finished."""
    if results.runs.empty:
        raise UserError(f"No run of the study has a result. {results.missing_note}")
    arms = results.arms if arms is None else arms
    reference = reference or ("ncf" if "ncf" in results.arms else (arms or results.arms)[0])
    for arm in (reference, *arms):
        if arm not in results.planned_arms:
            raise UserError(f"The study has no arm {arm!r}; its arms are {'; '.join(results.planned_arms)}.")
    if factors is not None and factors not in results.factor_sizes:
        raise UserError(f"The study has no run with {option('factors', factors)}.")
    sizes = results.common_sizes([reference, *arms]) if factors is None else [factors]
    others = tuple(arm for arm in dict.fromkeys(arms) if arm != reference)
    return Comparison(results, reference, others, measure or results.measure(), tuple(sizes))


def correction(comparisons: int) -> str:
    intervals = f"{1 - ERROR_RATE:.0%} intervals pair users and count the variation between seeds"
    if comparisons < 2:
        return f"{intervals}; one comparison needs no correction."
    return f"{intervals}, with Bonferroni's correction for {counted(comparisons, 'comparison')}."


def _sentence(arm: str, reference: str, row: pd.Series, measure: Measure) -> str:
    amount = f"{row['difference']:+.4f} {measure}, interval {row['low']:+.4f} to {row['high']:+.4f}"
    if row["verdict"] == TOO_FEW_SEEDS:
        return f"{arm} against {reference}: {TOO_FEW_SEEDS} ({amount} over users alone)."
    if row["verdict"] == UNDETECTED:
        return f"{arm} shows no detectable difference from {reference} ({amount})."
    return f"{arm} is {row['verdict']} than {reference} ({amount})."


def _corrected(pairs: dict[str, tuple[Sample, Sample]]) -> pd.DataFrame:
    """These differences as one family."""
    found = {name: difference(*pair, comparisons=len(pairs)) for name, pair in pairs.items()}
    rows = [{"name": name, **asdict(result), "verdict": result.verdict} for name, result in found.items()]
    return pd.DataFrame(rows, columns=DIFFERENCE_COLUMNS).rename(columns={"reference": "reference's mean"})
