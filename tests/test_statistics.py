import numpy as np
import pytest
from scipy.stats import ttest_ind, ttest_rel

from tcncf.evaluation import statistics
from tcncf.evaluation.statistics import Sample, difference


@pytest.mark.parametrize("seeds", [(2, 2), (3, 3), (2, 5), (3, 5), (3, None)])
@pytest.mark.parametrize("spreads", [(0, 0), (0.01, 0.01), (0.1, 0.1), (0.1, 0.03), (0.2, 0.02), (0, 0.2)])
@pytest.mark.parametrize("comparisons", [1, 3])
def test_identical_arms_are_called_different_no_more_often_than_stated(seeds, spreads, comparisons):
    random, trials, users, alarms = np.random.default_rng(0), 400, 60, 0

    def arm(count, spread, ease):
        own = ease + random.normal(0, 0.1, users)  # an arm suits some users better, whatever its seed
        if count is None:
            return Sample(own[None], exact=True)
        return Sample(own + random.normal(0, spread, (count, 1)) + random.normal(0, 0.2, (count, users)))

    for _ in range(trials):
        ease = random.random(users)
        reference = arm(seeds[1], spreads[1], ease)
        found = [difference(arm(seeds[0], spreads[0], ease), reference, comparisons) for _ in range(comparisons)]
        alarms += any(each.verdict != statistics.UNDETECTED for each in found)
    assert alarms / trials <= statistics.ERROR_RATE + 2.5 * (0.05 * 0.95 / trials) ** 0.5


def test_where_only_seeds_vary_it_is_welchs_interval():
    first, second = np.array([0.1, 0.2, 0.6]), np.array([0.1, 0.2, 0.6]) / 2 + 0.01
    welch = ttest_ind(first, second, equal_var=False)
    assert statistics.welch_satterthwaite([first.var(ddof=1) / 3, second.var(ddof=1) / 3], [3, 3]) == int(welch.df) == 2

    second = first - 0.05  # with equal spreads the degrees of freedom are whole, so nothing is rounded
    found = difference(*(Sample(np.tile(means[:, None], 20)) for means in (first, second)))
    assert (found.low, found.high) == pytest.approx(ttest_ind(first, second, equal_var=False).confidence_interval())


def test_with_one_seed_it_is_the_paired_t_interval_and_gives_no_verdict():
    first, second = np.random.default_rng(0).random((2, 1, 50))
    first += 0.5
    found = difference(Sample(first), Sample(second))
    assert (found.low, found.high) == pytest.approx(ttest_rel(first[0], second[0]).confidence_interval())
    assert (found.direction, found.verdict) == (statistics.BETTER, statistics.TOO_FEW_SEEDS)
    assert difference(Sample(first, exact=True), Sample(second, exact=True)).verdict == statistics.BETTER
