"""Is one arm better than another? Intervals that pair users and count seed-to-seed variation."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from tcncf.studies.results import Results

ERROR_RATE = 0.05
BETTER, WORSE, UNDETECTED = "better", "worse", "no detectable difference"
MIN_GROUP = 10
ONE_SEED = (
    "With one seed, the intervals count only the choice of users. They cannot tell whether training "
    "again with another seed would give another answer; run three seeds for that."
)


@dataclass(frozen=True)
class Difference:
    difference: float
    low: float
    high: float
    reference: float
    # False where an arm that depends on its seed was run with only one: then the interval covers users alone.
    counts_seeds: bool

    @property
    def verdict(self) -> str:
        return BETTER if self.low > 0 else WORSE if self.high < 0 else UNDETECTED


@dataclass(frozen=True)
class Sample:
    """(seeds, users) values of a metric. A model with nothing random in it has one row and is `exact`."""

    values: np.ndarray
    exact: bool = False


def difference(arm: Sample, reference: Sample, comparisons: int = 1) -> Difference:
    """Users and seeds are crossed random effects; Bonferroni's correction shares out the error rate.

    Each source of variation gets the t quantile of its own degrees of freedom. The noise that a seed has
    user by user shows up in both, so it is taken out of the seeds' part.
    """
    level = 1 - ERROR_RATE / comparisons / 2
    paired = arm.values.mean(0) - reference.values.mean(0)
    users = len(paired)
    if users < 2:
        return Difference(float(paired.mean()), -1.0, 1.0, float(reference.values.mean()), False)
    quantile = stdtrit(users - 1, level)
    squared_margin = quantile**2 * paired.var(ddof=1) / users
    if repeated := [sample.values for sample in (arm, reference) if len(sample.values) > 1]:
        of_seeds = sum(values.mean(1).var(ddof=1) / len(values) for values in repeated)
        noise = sum((v - v.mean(1, keepdims=True)).var(0, ddof=1).mean() / len(v) / users for v in repeated)
        # Pooling the arms' degrees of freedom holds the error rate only when their seeds are as many.
        freedom = min(len(values) - 1 for values in repeated) * len(repeated)
        squared_margin += max(0, stdtrit(freedom, level) ** 2 * of_seeds - quantile**2 * noise)
    mean, margin = float(paired.mean()), float(squared_margin**0.5)
    counts_seeds = all(sample.exact or len(sample.values) > 1 for sample in (arm, reference))
    return Difference(mean, mean - margin, mean + margin, float(reference.values.mean()), counts_seeds)


@dataclass(frozen=True)
class Measure:
    metric: str = "ndcg"
    k: int = 10
    protocol: str = "sampled"

    def __str__(self) -> str:
        return f"{self.metric.upper()}@{self.k}"


def sample(results: Results, arm: str, measure: Measure, sizes: Sequence[int]) -> Sample | None:
    """An arm's values averaged over these factor sizes, for the seeds that have finished them all."""
    runs = results.runs[results.runs["arm"] == arm]
    if runs["factors"].notna().any():
        runs = runs[runs["factors"].isin(sizes)]
        runs = runs[runs.groupby("seed")["run"].transform("size") == len(sizes)]
    if runs.empty:
        return None
    values = results.values(measure.metric, measure.k, measure.protocol, runs.sort_values("seed").index)
    seeds = runs["seed"].nunique()
    return Sample(values.reshape(max(seeds, 1), -1, values.shape[1]).mean(1), exact=seeds == 0)


def against(
    results: Results, arms: Sequence[str], reference: str, measure: Measure, sizes: Sequence[int]
) -> pd.DataFrame:
    """A row for each arm that can be compared yet."""
    base = sample(results, reference, measure, sizes)
    others = {arm: sample(results, arm, measure, sizes) for arm in arms if arm != reference}
    return _rows({arm: (found, base) for arm, found in others.items() if found and base})


def by_group(
    results: Results, arm: str, reference: str, groups: pd.Series, measure: Measure, sizes: Sequence[int]
) -> pd.DataFrame:
    """The difference within each group of at least MIN_GROUP users."""
    first, second = (sample(results, name, measure, sizes) for name in (arm, reference))
    groups, pairs = groups[results.users(measure.protocol)], {}
    for name in groups.cat.categories:
        members = (groups == name).to_numpy()
        if first and second and members.sum() >= MIN_GROUP:
            within = [Sample(whole.values[:, members], whole.exact) for whole in (first, second)]
            pairs[f"{name} ({members.sum():,} users)"] = (within[0], within[1])
    return _rows(pairs)


def sentence(arm: str, reference: str, row: pd.Series, measure: Measure) -> str:
    amount = f"{row['difference']:+.4f} {measure}, interval {row['low']:+.4f} to {row['high']:+.4f}"
    if row["verdict"] == UNDETECTED:
        return f"{arm} shows no detectable difference from {reference} ({amount})."
    hedge = "" if row["counts_seeds"] else " with this one seed"
    return f"{arm} is {row['verdict']} than {reference}{hedge} ({amount})."


def _rows(pairs: dict[str, tuple[Sample, Sample]]) -> pd.DataFrame:
    found = {name: difference(*pair, comparisons=len(pairs)) for name, pair in pairs.items()}
    rows = [{"name": name, **asdict(result), "verdict": result.verdict} for name, result in found.items()]
    return pd.DataFrame(rows, columns=["name", *Difference.__annotations__, "verdict"])
