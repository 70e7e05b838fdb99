"""The contract that every model keeps."""

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import club_rows, fitted, with_attributes

import tcncf
from tcncf.core import registry
from tcncf.evaluation.measuring import Ranks, summarise
from tcncf.models import hardware
from tcncf.models.scoring import Scorer
from tcncf.training import defaults

MODELS = [name for name, model in registry.components("model").items() if model.is_built_in]
every_model = pytest.mark.parametrize("model", MODELS)


def same_weights(first, second):
    return all(map(torch.equal, first.best.values(), second.best.values(), strict=True))


@every_model
def test_it_keeps_the_contract(model):
    is_personal = model not in ("popularity", "trending")
    assert len(tcncf.check_model(model, personal=is_personal)) == (6 if is_personal else 5)


@pytest.fixture(scope="module")
def no_structure():
    return with_attributes(club_rows(users=600, items=200, length=8, clubs=1))


@every_model
def test_a_stored_run_ranks_as_it_was_tested(clubs, model):
    run = tcncf.train(clubs, model, epochs=2)
    recommender, test = tcncf.recommender(run), run.split.test
    ranks = [
        recommender.for_user(clubs.users.ids[user], before_test=True).rank_in_a_test(item)
        for user, item in zip(test.users[:20], test.candidates[:20, 0], strict=True)
    ]
    assert ranks == run.ranks["full"][:20].tolist()


@pytest.mark.parametrize("model", ["tcncf", "ease"])
def test_lists_for_awkward_users(model):
    rows = [("everything", item, step) for step, item in enumerate("abcdef")] + [("once", "a", 0)]
    rows += [("x", item, step) for step, item in enumerate("abc")] + [("y", item, 0) for item in "bcd"]
    run = tcncf.train(pd.DataFrame(rows, columns=["user", "item", "time"]), model, epochs=2)
    assert run.record.test["full"]["users"] == 3  # and f is seen only in the test set
    assert tcncf.recommend(run, "everything").empty
    assert sorted(tcncf.recommend(run, "once")["id"]) == list("bcdef")


@pytest.mark.parametrize("shape", [(40, 160), (120, 60)])
def test_ease_is_its_closed_form_whichever_side_is_smaller(shape):
    fit = fitted(tcncf.load(club_rows(*shape)), "ease", l2=5)
    matrix = fit.split.train.matrix.toarray()
    inverse = np.linalg.inv(matrix.T @ matrix + 5 * np.eye(matrix.shape[1]))
    expected = matrix @ (np.eye(len(inverse)) - inverse / np.diag(inverse))
    assert Scorer(fit.model, fit.split.train)(np.arange(shape[0])).numpy() == pytest.approx(expected, abs=1e-4)


def test_ials_reaches_the_least_squares_solution(clubs):
    fit = fitted(clubs, "ials", factors=4, epochs=30, patience=0, l2=1, confidence=5)
    users, chosen = fit.trainer.model.users.numpy(), fit.split.train.matrix.toarray()[:, 0]
    weighted = users.T * (1 + 5 * chosen)
    assert fit.trainer.model.items[0].numpy() == pytest.approx(
        np.linalg.solve(weighted @ users + np.eye(4), weighted @ chosen), abs=1e-2
    )


def test_ease_says_beforehand_that_it_cannot_fit(clubs, monkeypatch):
    monkeypatch.setattr(hardware, "usable_bytes", lambda settings: 32 * 100**2)
    with pytest.raises(tcncf.UserError, match=r"ease needs about [\d,]+ GB"):
        defaults.settings_for(clubs, "ease")
    assert defaults.settings_for(tcncf.load(club_rows(users=90)), "ease").model == "ease"


@pytest.mark.parametrize("model", ["popularity", "user-knn", "item-knn", "ease", "ials", "transitions", "content-knn"])
def test_a_classical_model_reads_the_validation_item_at_test_time_as_the_time_channel_does(clubs, model):
    fit = fitted(clubs, model)
    users = np.arange(5)
    assert not torch.equal(Scorer(fit.model, fit.split.test.history)(users), Scorer(fit.model, fit.split.train)(users))


@pytest.mark.parametrize("model", ["user-knn", "item-knn", "ease", "ease-trend", "transitions"])
def test_a_few_items_for_many_users_never_make_a_large_table_of_all_items(clubs, model, monkeypatch):
    fit = fitted(clubs, model)
    history, score_all, table_sizes = fit.split.train, type(fit.model).score_all, []
    users = np.arange(history.n_users)
    expected = Scorer(fit.model, history)(users)[:, :2]

    def watched(self, users):
        scores = score_all(self, users)
        table_sizes.append(scores.numel())
        return scores

    monkeypatch.setattr(type(fit.model), "score_all", watched)
    fit.model.block_pairs = 10 * history.n_items
    torch.testing.assert_close(Scorer(fit.model, history)(users, np.arange(2)), expected)
    assert max(table_sizes) == fit.model.block_pairs


def test_early_stopping_keeps_the_best_epoch(no_structure):
    fit = fitted(no_structure, "ncf", epochs=50, patience=2)
    assert len(fit.history) == fit.best_epoch + 2 < 50
    assert same_weights(fit, fitted(no_structure, "ncf", epochs=fit.best_epoch, patience=0))


@pytest.mark.parametrize(
    ("model", "chosen", "hr", "ndcg"), [("popularity", {}, 0.4531, 0.2541), ("ease", {"l2": 1320}, 0.7192, 0.4494)]
)
def test_published_values_on_he_et_als_split(public_data, model, chosen, hr, ndcg):
    fit = fitted(tcncf.load(public_data / "ncf-split.zip"), model, validation=False, **chosen)
    summary = summarise(Ranks.one_each(fit.test()[0]["sampled"].to_numpy()))
    assert (round(summary["hr@10"], 4), round(summary["ndcg@10"], 4)) == (hr, ndcg)
