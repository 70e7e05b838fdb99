import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from tcncf.data.history import History
from tcncf.training.samplers import rank
from tcncf.training.samplers.rank import RankSampler
from tcncf.training.sampling import NO_ITEM, OrderedSampler, Sampler

SEEN = np.array(
    [[1, 0, 0, 1, 0, 0, 0, 1], [0, 1, 1, 1, 0, 1, 0, 0], [1, 1, 0, 1, 1, 1, 1, 0], [0, 1, 0, 0, 1, 1, 0, 0]]
)
TRAIN = History(*np.nonzero(SEEN), *SEEN.shape)


def scores_for(shape):
    table = torch.randn(shape, generator=torch.Generator().manual_seed(1))
    return table, lambda users, items: table[users] if items is None else table[users[:, None], items]


@pytest.fixture(params=["small catalogue", "large catalogue"])
def either_path(request, monkeypatch):
    if request.param == "large catalogue":
        monkeypatch.setattr(OrderedSampler, "MAX_PAIRS", 0)


def assert_draws_follow(chosen, weights_of):
    drawn = chosen.draw(10_000, np.random.default_rng(0))
    for user, seen in enumerate(SEEN):
        counts, unseen = np.bincount(drawn[TRAIN.user == user].ravel(), minlength=8), np.flatnonzero(seen == 0)
        weights = weights_of(user, unseen)
        assert counts[seen == 1].sum() == 0
        assert chisquare(counts[unseen], weights / weights.sum() * counts.sum()).pvalue > 0.001


def test_uniform(either_path):
    assert_draws_follow(OrderedSampler(TRAIN), lambda user, unseen: np.ones(len(unseen)))


@pytest.mark.parametrize("alpha", [0, 0.75, 2])
def test_popularity(alpha):
    assert_draws_follow(
        Sampler(TRAIN, TRAIN.item_counts ** float(alpha)), lambda user, unseen: SEEN.sum(0)[unseen] ** float(alpha)
    )


@pytest.mark.parametrize("tilt", [1, 3, 0, -2])
def test_rank(tilt, either_path, monkeypatch):
    monkeypatch.setattr(rank, "MIN_POOL", 500_000)  # so that the pool adds no noise of its own
    table, scorer = scores_for(SEEN.shape)

    def weights(user, unseen):
        return np.exp(-tilt * table[user, unseen].argsort().argsort().numpy() / len(unseen))

    assert_draws_follow(RankSampler(TRAIN, tilt, scorer), weights)


def test_one_epoch_of_ranking_within_pools_keeps_the_tilt_and_reaches_the_whole_catalogue(monkeypatch):
    monkeypatch.setattr(OrderedSampler, "MAX_PAIRS", 0)
    train = History(np.arange(10_000), np.arange(10_000) % 2000, 10_000, 2000)
    rising = RankSampler(train, 1, lambda users, items: torch.tensor(items).float())
    drawn = rising.draw(4, np.random.default_rng(0))
    assert drawn.mean() / 2000 == pytest.approx(1 - 1 / (np.e - 1), abs=0.01)  # the mean of e^-x on [0, 1]
    assert len(np.unique(drawn)) > 1990


@given(st.integers(0, 1000), st.integers(1, 9), st.floats(0.1, 1), st.booleans())
def test_no_sampler_returns_a_seen_item_or_hangs_on_a_user_with_every_item(seed, items, density, pooled):
    random = np.random.default_rng(seed)
    seen = np.vstack([random.random((5, items)) < density, np.ones(items, bool)])
    train = History(*np.nonzero(seen), *seen.shape)
    with pytest.MonkeyPatch.context() as patch:
        if pooled:
            patch.setattr(OrderedSampler, "MAX_PAIRS", 0)
            patch.setattr(rank, "MIN_POOL", 1)
        for chosen in (
            OrderedSampler(train),
            Sampler(train, train.item_counts),
            RankSampler(train, 1, scores_for(seen.shape)[1]),
        ):
            drawn, has_all = chosen.draw(1, random)[:, 0], seen.all(1)[train.user]
            assert (drawn[has_all] == NO_ITEM).all() and (drawn[~has_all] >= 0).all()
            assert not seen[train.user, drawn][~has_all].any()
