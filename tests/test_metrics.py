import gc

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import label_ranking_average_precision_score, ndcg_score, top_k_accuracy_score

from tcncf import UserError
from tcncf.data.history import History
from tcncf.data.split import HeldOut
from tcncf.data.splits import split_of
from tcncf.evaluation import ranks as evaluation
from tcncf.evaluation.measuring import Ranks, measure, summarise
from tcncf.models.model import SelfTrained
from tcncf.models.scoring import Scorer


def test_worked_by_hand():
    summary = summarise(Ranks.one_each([1, 3, 7, 11]))
    assert summary["hr@10"] == 0.75
    assert summary["ndcg@10"] == pytest.approx((1 + 1 / 2 + 1 / 3) / 4)
    assert summary["mrr"] == pytest.approx((1 + 1 / 3 + 1 / 7 + 1 / 11) / 4)
    assert summary["hr@10_margin"] == pytest.approx(1.96 * (0.75 * 0.25 / 4) ** 0.5, rel=1e-3)


@given(st.integers(0, 1000), st.integers(1, 19))
def test_metrics_equal_scikit_learns(seed, k):
    scores = np.random.default_rng(seed).normal(size=(30, 20))
    truth = np.eye(20)[[0] * 30]
    ranks = evaluation.sampled_ranks(torch.tensor(scores))
    assert measure("ndcg", ranks, k).mean() == pytest.approx(ndcg_score(truth, scores, k=k))
    assert measure("hr", ranks, k).mean() == pytest.approx(
        top_k_accuracy_score([0] * 30, scores, k=k, labels=range(20))
    )
    assert measure("mrr", ranks).mean() == pytest.approx(label_ranking_average_precision_score(truth, scores))


def scorer_of(table):
    return lambda users, items: table[users] if items is None else table[users].gather(1, torch.tensor(items).long())


def test_a_constant_scorer_gets_nothing(clubs):
    test, scorer = split_of(clubs).test, scorer_of(torch.zeros(120, 160))
    assert set(evaluation.sampled_ranks(evaluation.sampled_scores(scorer, test)).rank) == {101}
    assert set(evaluation.full_ranks(scorer, test, lambda done: None)[0]) == {160 - 13}


def test_full_ranks_count_exactly_the_unseen_items_that_score_as_high(clubs):
    test, table = split_of(clubs).test, torch.randn(120, 160, generator=torch.Generator().manual_seed(0))
    ranks, lists = evaluation.full_ranks(scorer_of(table), test, lambda done: None)
    for user, item, rank, top in zip(test.users, test.candidates[:, 0], ranks, lists, strict=True):
        unseen = sorted(set(range(160)) - set(test.history.of(user)), key=lambda other: -table[user, other])
        assert (rank, list(top)) == (unseen.index(item) + 1, unseen[:10])


def test_a_nan_score_fails(clubs):
    with pytest.raises(UserError, match="diverged"):
        evaluation.sampled_scores(scorer_of(torch.full((120, 160), torch.nan)), split_of(clubs).test)


@given(st.integers(0, 1000), st.integers(1, 19))
def test_with_several_test_items_the_metrics_are_scikit_learns_too(seed, k):
    random = np.random.default_rng(seed)
    scores, truth = random.normal(size=(12, 20)), random.random((12, 20)) < 0.2
    truth[:, 0] = True
    nothing = History(np.array([], int), np.array([], int), 12, 20)
    held_out = HeldOut(*np.nonzero(truth), nothing)
    ranks = evaluation.ranked(held_out, evaluation.full_ranks(scorer_of(torch.tensor(scores)), held_out, print)[0])
    hits = np.take_along_axis(truth, np.argsort(-scores)[:, :k], axis=1).sum(1)
    assert measure("ndcg", ranks, k).mean() == pytest.approx(ndcg_score(truth, scores, k=k))
    assert measure("map", ranks, 20).mean() == pytest.approx(label_ranking_average_precision_score(truth, scores))
    assert measure("recall", ranks, k) == pytest.approx(hits / truth.sum(1))
    assert measure("precision", ranks, k) == pytest.approx(hits / k)
    assert measure("hr", ranks, k).tolist() == np.minimum(hits, 1).tolist()


def test_tied_test_items_take_the_last_places_of_their_tie_and_share_none():
    held_out = HeldOut(np.array([0, 0]), np.array([1, 2]), History(np.array([], int), np.array([], int), 1, 5))
    ranks, _ = evaluation.full_ranks(scorer_of(torch.tensor([[2.0, 1, 1, 1, 0]])), held_out, print)
    assert sorted(ranks) == [3, 4]


def test_no_tensor_is_kept_from_block_to_block(clubs):
    alive = []

    class Counting(SelfTrained):
        block_pairs = 160 * 24

        def score_all(self, users):
            alive.append(sum(type(thing) is torch.Tensor for thing in gc.get_objects()))
            return torch.zeros(len(users.index), 160)

    split = split_of(clubs)
    gc.collect()
    Scorer(Counting(split.data, None), split.train)(np.arange(120))
    assert len(alive) == 5 and alive[-1] == alive[1]
