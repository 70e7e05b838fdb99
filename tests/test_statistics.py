from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from tcncf.studies import claims, statistics
from tcncf.studies.results import Results
from tcncf.studies.statistics import Measure, Sample, difference


@pytest.mark.parametrize("seeds", [(2, 2), (3, 3), (2, 5), (3, None)])
@pytest.mark.parametrize("seed_spread", [0, 0.01, 0.1])
def test_identical_arms_are_called_different_no_more_often_than_stated(seeds, seed_spread):
    random, trials, users, alarms = np.random.default_rng(0), 600, 150, 0

    def arm(count, ease):
        own = ease + random.normal(0, 0.1, users)  # an arm suits some users better, whatever its seed
        if count is None:
            return Sample(own[None], exact=True)
        return Sample(own + random.normal(0, seed_spread, (count, 1)) + random.normal(0, 0.2, (count, users)))

    for _ in range(trials):
        ease = random.random(users)
        reference = arm(seeds[1], ease)
        alarms += any(difference(arm(seeds[0], ease), reference, 3).verdict != statistics.UNDETECTED for _ in range(3))
    assert alarms / trials <= statistics.ERROR_RATE + 2 * (0.05 * 0.95 / trials) ** 0.5


def test_with_one_seed_it_is_the_paired_t_interval_and_says_so():
    first, second = np.random.default_rng(0).random((2, 1, 50))
    found = difference(Sample(first), Sample(second))
    assert (found.low, found.high) == pytest.approx(ttest_rel(first[0], second[0]).confidence_interval())
    assert not found.counts_seeds and difference(Sample(first, exact=True), Sample(second, exact=True)).counts_seeds


def planted(skill):
    """A study in which an arm's ranks are better the higher `skill(arm, factors)` is."""
    random, arms = np.random.default_rng(0), ["ncf", "ncf-ns", "ncf-aip", "tcncf", *claims.RIVALS]
    runs = pd.DataFrame(
        [(f"{a}{f}{s}", a, f, s) for a in arms for f in (8, 64) for s in range(3)],
        columns=["run", "arm", "factors", "seed"],
    )
    ranks = np.array([random.geometric(skill(row.arm, row.factors), 8000) for row in runs.itertuples()])
    found = Results(None, runs, {"sampled": ranks}, "")
    return replace(found, plan=type("Plan", (), {"cells": list(runs.itertuples())}))


def test_the_verdicts_follow_the_results():
    gains = {"ncf-ns": 0.01, "ncf-aip": 0.02, "tcncf": 0.03}

    def verdicts(sign):
        found = planted(lambda arm, factors: 0.1 + sign * (gains.get(arm, 0) + 0.02 * (factors > 8)))
        return {claim.verdict for claim in claims.judge(found)}

    assert [verdicts(sign) for sign in (1, 0, -1)] == [{claims.SUPPORTED}, {claims.UNSUPPORTED}, {claims.CONTRADICTED}]


def test_a_gain_for_one_group_shows_in_that_group_alone():
    found = planted(lambda arm, factors: np.repeat([0.2 if arm == "tcncf" else 0.1, 0.1], 4000))
    groups = pd.Series(np.repeat(["a", "b"], 4000), dtype="category")
    rows = statistics.by_group(found, "tcncf", "ncf", groups, Measure(), [8, 64])
    assert rows["verdict"].tolist() == [statistics.BETTER, statistics.UNDETECTED]
