"""Is one model better than another? Intervals that pair users and count the variation between seeds."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

ERROR_RATE = 0.05
BETTER = "better"
WORSE = "worse"
UNDETECTED = "no detectable difference"
TOO_FEW_SEEDS = "too few seeds to tell"


@dataclass(frozen=True)
class Sample:
    """(seeds, users) values of a metric. A model with nothing random in it has one row and is `exact`."""

    values: np.ndarray
    exact: bool = False

    @property
    def seeds(self) -> int:
        return len(self.values)

    @property
    def mean(self) -> float:
        return float(self.values.mean())


@dataclass(frozen=True)
class Difference:
    difference: float
    low: float
    high: float
    reference: float
    # False where an arm that depends on its seed was run with only one: then the interval covers users alone.
    counts_seeds: bool

    @property
    def direction(self) -> str:
        """The side of zero on which the interval lies. With one seed, that describes these two runs and no others."""
        if self.low > 0:
            return BETTER
        if self.high < 0:
            return WORSE
        return UNDETECTED

    @property
    def verdict(self) -> str:
        return self.direction if self.counts_seeds else TOO_FEW_SEEDS


def difference(arm: Sample, reference: Sample, comparisons: int = 1) -> Difference:
    """Users and seeds are crossed random effects; Bonferroni's correction shares out the error rate.

    Each source of variation gets the t quantile of its own degrees of freedom. The noise that a seed has
    user by user shows up in both, so it is taken out of the seeds' part.
    """
    level = 1 - ERROR_RATE / comparisons / 2
    paired = arm.values.mean(axis=0) - reference.values.mean(axis=0)
    mean = float(paired.mean())
    users = len(paired)
    if users < 2:
        return Difference(mean, -1.0, 1.0, reference.mean, counts_seeds=False)

    users_quantile = stdtrit(users - 1, level)
    squared_margin = users_quantile**2 * paired.var(ddof=1) / users
    repeated = [sample for sample in (arm, reference) if sample.seeds > 1]
    if repeated:
        variances = [sample.values.mean(axis=1).var(ddof=1) / sample.seeds for sample in repeated]
        freedom = welch_satterthwaite(variances, [sample.seeds for sample in repeated])
        seeds_part = stdtrit(freedom, level) ** 2 * sum(variances)
        counted_twice = users_quantile**2 * sum(_noise(sample) for sample in repeated)
        squared_margin += max(0, seeds_part - counted_twice)

    margin = math.sqrt(squared_margin)
    counts_seeds = all(sample.exact or sample.seeds > 1 for sample in (arm, reference))
    return Difference(mean, mean - margin, mean + margin, reference.mean, counts_seeds)


def welch_satterthwaite(variances: list[float], seeds: list[int]) -> int:
    """The degrees of freedom of a sum of variances of means, rounded down.

    Two seeds often agree by luck, and the formula then trusts the other arm alone. So they get one degree.

    >>> welch_satterthwaite([1.0, 1.0], [3, 3]), welch_satterthwaite([100.0, 1.0], [3, 3])
    (4, 2)
    """
    spread = sum(variance**2 / (count - 1) for variance, count in zip(variances, seeds, strict=True))
    if min(seeds) == 2 or spread == 0:
        return 1
    # Rounded first, or 1.9999999 would lose a whole degree.
    return math.floor(round(sum(variances) ** 2 / spread, 6))


def _noise(sample: Sample) -> float:
    """The variance of the sample's mean that comes from each seed's luck with each user."""
    centred = sample.values - sample.values.mean(axis=1, keepdims=True)
    return float(centred.var(axis=0, ddof=1).mean() / sample.values.size)
