import gc

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import label_ranking_average_precision_score, ndcg_score, top_k_accuracy_score

from tcncf import UserError
from tcncf.data.splits.split import Split
from tcncf.evaluation import metrics
from tcncf.evaluation import ranks as evaluation


def test_worked_by_hand():
    summary = metrics.summarise(np.array([1, 3, 7, 11]))
    assert summary["hr@10"] == 0.75
    assert summary["ndcg@10"] == pytest.approx((1 + 1 / 2 + 1 / 3) / 4)
    assert summary["mrr"] == pytest.approx((1 + 1 / 3 + 1 / 7 + 1 / 11) / 4)
    assert summary["hr@10_margin"] == pytest.approx(1.96 * (0.75 * 0.25 / 4) ** 0.5, rel=1e-3)


@given(st.integers(0, 1000), st.integers(1, 19))
def test_metrics_equal_scikit_learns(seed, k):
    scores = np.random.default_rng(seed).normal(size=(30, 20))
    truth = np.eye(20)[[0] * 30]
    ranks = evaluation.sampled_ranks(torch.tensor(scores))
    assert metrics.ndcg(ranks, k).mean() == pytest.approx(ndcg_score(truth, scores, k=k))
    assert metrics.hit_rate(ranks, k).mean() == pytest.approx(
        top_k_accuracy_score([0] * 30, scores, k=k, labels=range(20))
    )
    assert metrics.reciprocal_rank(ranks).mean() == pytest.approx(label_ranking_average_precision_score(truth, scores))


def scorer_of(table):
    return lambda users, items: table[users] if items is None else table[users].gather(1, torch.tensor(items).long())


def test_a_constant_scorer_gets_nothing(clubs):
    test, scorer = Split(clubs).test, scorer_of(torch.zeros(120, 160))
    assert set(evaluation.sampled_ranks(evaluation.sampled_scores(scorer, test))) == {101}
    assert set(evaluation.full_ranks(scorer, test, lambda done: None)[0]) == {160 - 13}


def test_full_ranks_count_exactly_the_unseen_items_that_score_as_high(clubs):
    test, table = Split(clubs).test, torch.randn(120, 160, generator=torch.Generator().manual_seed(0))
    ranks, lists = evaluation.full_ranks(scorer_of(table), test, lambda done: None)
    for user, item, rank, top in zip(test.users, test.candidates[:, 0], ranks, lists, strict=True):
        unseen = sorted(set(range(160)) - set(test.history.of(user)), key=lambda other: -table[user, other])
        assert (rank, list(top)) == (unseen.index(item) + 1, unseen[:10])


def test_a_nan_score_fails(clubs):
    with pytest.raises(UserError, match="diverged"):
        evaluation.sampled_scores(scorer_of(torch.full((120, 160), torch.nan)), Split(clubs).test)


@pytest.mark.parametrize("protocol", ["sampled", "full"])
def test_no_tensor_is_kept_from_block_to_block(clubs, monkeypatch, protocol):
    held_out, alive = Split(clubs).test, []
    width = held_out.candidates.shape[1] if protocol == "sampled" else len(clubs.items)
    monkeypatch.setattr(evaluation, "_BLOCK_PAIRS", width * (len(held_out.users) // 5))

    def scorer(users, items):
        gc.collect()
        alive.append(sum(type(thing) is torch.Tensor for thing in gc.get_objects()))
        return torch.zeros(len(users), width)

    if protocol == "sampled":
        evaluation.sampled_scores(scorer, held_out)
    else:
        evaluation.full_ranks(scorer, held_out, lambda done: None)
    assert len(alive) >= 5
    assert alive[-1] == alive[1]
