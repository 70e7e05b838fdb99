import numpy as np
import pandas as pd
import pytest
import torch
from conftest import fitted
from hypothesis import given
from hypothesis import strategies as st

import tcncf
from tcncf.data import trends
from tcncf.data.history import History
from tcncf.models.batch import Items, Users
from tcncf.models.scoring import Scorer
from tcncf.training.fitting import summaries


@given(st.sets(st.integers(0, 256)))
def test_positions_are_those_of_a_search(keys):
    keys, values = np.array(sorted(keys), np.int64), np.arange(257)
    assert trends.Positions(keys, 257).of(values).tolist() == (np.searchsorted(keys, values, "right") - 1).tolist()


@given(st.integers(0, 1000), st.sampled_from([4, 512]))
def test_the_counts_are_the_decayed_sums_of_whole_ticks_strictly_before(seed, ticks):
    random = np.random.default_rng(seed)
    item, seconds = random.integers(0, 5, 60), 1.6e9 + random.integers(0, 40, 60)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trends, "TICKS", ticks)
        found = trends.Trends(History(np.zeros(60, int), item, 1, 6, seconds), (3.0, trends.NEVER))
    for moment in [*seconds[:10], 2e9]:
        now = max(found.tick_ends[found.tick_ends < moment], default=0)
        weights = np.where(seconds <= now, 0.5 ** (np.abs(now - seconds) / 3), 0)
        expected = np.column_stack([np.bincount(item, weights, 6), np.bincount(item, seconds <= now, 6)])
        assert found.counts(np.arange(6), found.ticks_before(moment)) == pytest.approx(expected, rel=1e-4)


def fashions():
    """Each day's visitors choose among that month's ten items, so the all-time favourites are long gone."""
    random = np.random.default_rng(0)
    days = random.integers(0, 100, 4000)
    items = days // 25 * 10 + random.integers(0, 10, len(days))
    return pd.DataFrame({"user": random.integers(0, 400, len(days)), "item": items, "time": 1.6e9 + 86_400 * days})


@pytest.mark.parametrize("model", ["trending", "ease-trend", "tcncf-trend"])
def test_it_follows_a_fashion_that_popularity_misses(model):
    def ndcg(name):
        fit = fitted(tcncf.load(fashions()), name, split="future", validation=False, epochs=3)
        return summaries(fit.test()[0])["full"]["ndcg@10"]

    assert ndcg(model) > ndcg("popularity") + 0.3


def test_in_training_the_channel_reads_nothing_at_or_after_the_interaction():
    fit = fitted(tcncf.load(fashions()), "tcncf-trend", epochs=1)
    history, row = fit.split.train, 100

    def logits(items):
        changed = History(history.user, items, history.n_users, history.n_items, history.seconds)
        users = Users(history.user[[row]], changed, fit.model.device, at_rows=np.array([row]))
        return fit.model.channels["trend"](users, Items(np.arange(40)[:, None], fit.model.device))

    is_earlier, others = history.seconds < history.seconds[row], (history.item + 7) % 40
    assert torch.equal(logits(history.item), logits(np.where(is_earlier, history.item, others)))
    assert not torch.equal(logits(history.item), logits(others))


def test_transitions_worked_by_hand():
    histories = {"u": "ab", "v": "abc", "w": "acd"}
    rows = [(user, item, step) for user, items in histories.items() for step, item in enumerate(items)]
    fit = fitted(
        tcncf.load(pd.DataFrame(rows, columns=["user", "item", "time"])), "transitions", split="none", fading=0.5
    )
    # After b always came c. After a, which counts half, came b twice and c once.
    assert Scorer(fit.model, fit.split.train)(np.array([0]))[0].tolist() == pytest.approx(
        [0, 1 / 3, 7 / 6, 0], abs=1e-3
    )
