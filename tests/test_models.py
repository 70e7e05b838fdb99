"""The contract that every model keeps."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import club_rows, fitted, with_attributes

import tcncf
from tcncf.core.config import PRESETS
from tcncf.data.dataset import Size
from tcncf.evaluation import metrics
from tcncf.training import defaults

every_model = pytest.mark.parametrize("model", PRESETS)


def hit_rate(fit, kind="sampled"):
    return metrics.hit_rate(fit.test()[0][kind].to_numpy(), 10).mean()


def same_weights(first, second):
    return all(map(torch.equal, first.best.values(), second.best.values()))


@pytest.mark.parametrize("model", [name for name in PRESETS if name != "popularity"])
def test_it_recovers_a_planted_pattern(clubs, model):
    assert hit_rate(fitted(clubs, model)) > 0.35  # chance is 0.1; knowing the clubs gives about 0.55


@pytest.fixture(scope="module")
def no_structure():
    return with_attributes(club_rows(users=600, items=200, length=8, clubs=1))


@every_model
def test_it_scores_at_chance_where_there_is_no_structure(no_structure, model):
    # 3.3 standard errors either side of 10 in 101.
    assert hit_rate(fitted(no_structure, model, epochs=4)) == pytest.approx(0.099, abs=0.04)


@every_model
def test_the_test_items_change_no_weight(clubs, model):
    rows = club_rows()
    for user, own in rows.groupby("user"):
        rows.loc[own.index[-1], "item"] = min(
            set(clubs.items.ids) - set(own["item"]), key=lambda item: hash((user, item))
        )
    changed = with_attributes(rows)
    assert changed.items.ids.equals(clubs.items.ids) and changed.key != clubs.key
    first, second = (fitted(data, model, epochs=3) for data in (clubs, changed))
    assert same_weights(first, second)
    assert [epoch[3:] for epoch in first.history] == [epoch[3:] for epoch in second.history]


@every_model
def test_the_seed_decides_the_weights(clubs, model):
    first, again, other = (fitted(clubs, model, epochs=1, seed=seed) for seed in (1, 1, 2))
    assert same_weights(first, again)
    assert same_weights(first, other) == ("seed" not in first.settings.in_use())


@every_model
def test_a_stored_run_ranks_as_it_was_tested(clubs, model):
    run = tcncf.train(clubs, model, epochs=2)
    recommender, test = tcncf.recommender(run), run.split.test
    ranks = [
        recommender.for_user(clubs.users.ids[user], before_test=True).rank(item)
        for user, item in zip(test.users[:20], test.candidates[:20, 0], strict=True)
    ]
    assert ranks == run.ranks["full"][:20].tolist()
    scorer = recommender.model.scorer(test.history)
    gathered = scorer(test.users, None).gather(1, torch.tensor(test.candidates).long())
    assert torch.allclose(scorer(test.users, test.candidates), gathered, atol=1e-4)


@every_model
def test_awkward_users_and_items(model):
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
    assert fit.trainer.model.score_all(np.arange(shape[0])).numpy() == pytest.approx(expected, abs=1e-4)


def test_ials_reaches_the_least_squares_solution(clubs):
    fit = fitted(clubs, "ials", factors=4, epochs=30, patience=0, l2=1, confidence=5)
    users, chosen = fit.trainer.model.users.numpy(), fit.split.train.matrix.toarray()[:, 0]
    weighted = users.T * (1 + 5 * chosen)
    assert fit.trainer.model.items[0].numpy() == pytest.approx(
        np.linalg.solve(weighted @ users + np.eye(4), weighted @ chosen), abs=1e-2
    )


def test_ease_says_beforehand_that_it_cannot_fit():
    huge = Size(users=900_000, items=800_000, interactions=30_000_000)
    with pytest.raises(tcncf.UserError, match=r"ease needs about [\d,]+ GB"):
        defaults.settings_for(huge, "ease")
    assert defaults.settings_for(replace(huge, items=2000), "ease").model == "ease"


def test_early_stopping_keeps_the_best_epoch(no_structure):
    fit = fitted(no_structure, "ncf", epochs=50, patience=2)
    assert len(fit.history) == fit.best_epoch + 2 < 50
    assert same_weights(fit, fitted(no_structure, "ncf", epochs=fit.best_epoch, patience=0))


@pytest.mark.parametrize(
    ("model", "chosen", "hr", "ndcg"), [("popularity", {}, 0.4531, 0.2541), ("ease", {"l2": 1320}, 0.7192, 0.4494)]
)
def test_published_values_on_he_et_als_split(public_data, model, chosen, hr, ndcg):
    fit = fitted(tcncf.load(public_data / "ncf-split.zip"), model, validation=False, **chosen)
    summary = metrics.summarise(fit.test()[0]["sampled"].to_numpy())
    assert (round(summary["hr@10"], 4), round(summary["ndcg@10"], 4)) == (hr, ndcg)
