"""The questions other than the next item, and that nothing held out can reach a model."""

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import club_rows, fitted, with_attributes
from hypothesis import assume, given
from hypothesis import strategies as st

import tcncf
from tcncf import UserError
from tcncf.data.split import Role
from tcncf.data.splits import split_of
from tcncf.models.scoring import Scorer

CUT = 1_600_000_000 + 3600 * 11
ROWS = club_rows().assign(timestamp=lambda rows: rows["timestamp"] - np.arange(len(rows)) % 1000)


def real_pairs(split, part):
    return set(zip(split.data.users.ids[part.user], split.data.catalogue.ids[part.item], strict=True))


def random_log(seed):
    user, item, time = np.random.default_rng(seed).integers(0, [30, 40, 100], (500, 3)).T
    rows = pd.DataFrame({"user": user.astype(str), "item": item.astype(str), "time": time})
    return tcncf.load(rows, quiet=True), rows.groupby(["user", "item"], as_index=False)["time"].min()


def pairs_of(rows):
    return set(zip(rows["user"], rows["item"], strict=True))


@given(st.integers(0, 1000), st.integers(5, 80))
def test_the_future_is_every_later_pair_of_a_known_user_and_item(seed, cut):
    data, rows = random_log(seed)
    past, later = rows[rows["time"] <= cut], rows[rows["time"] > cut]
    reached = later[later["user"].isin(past["user"]) & later["item"].isin(past["item"])]
    assume(reached["user"].nunique() >= 5)
    split = split_of(data, {"split": "future", "cut": cut, "validation": False})
    assert real_pairs(split, split.train) == pairs_of(past) and real_pairs(split, split.test) == pairs_of(reached)
    assert sum(split.out_of_reach.values()) == len(later) - len(reached) == (split.roles == Role.OUT_OF_REACH).sum()


@given(st.integers(0, 1000), st.sampled_from(["future", "new-items"]))
def test_validation_is_a_rehearsal_within_the_training_data(seed, question):
    split = split_of(random_log(seed)[0], {"split": question})
    final = split.final
    rehearsed, asked = real_pairs(split, split.train), real_pairs(split, split.validation)
    assert split.test is None and not rehearsed & asked and rehearsed | asked <= real_pairs(final, final.train)
    assert not real_pairs(final, final.train) & real_pairs(final, final.test)


def test_new_items_are_15_in_100_and_no_part_of_the_catalogue(clubs):
    split = split_of(clubs, {"split": "new-items"}).final
    assert (split.data.n_items, len(split.test.among), split.test.item.min()) == (136, 24, 136)


def what_it_learned(data, model, **chosen):
    """Its settings, validation curve, weights and scores."""
    rehearsal = fitted(data, model, epochs=2, **chosen)
    fit = rehearsal.final()
    scores = Scorer(fit.model, fit.split.train)(np.arange(fit.split.data.n_users))
    weights = [tensor.tolist() for tensor in (*fit.best.values(), scores)]
    return fit.settings, [epoch.ndcg for epoch in rehearsal.history], weights


SOME_MODELS = ["tcncf", "tcncf-time", "tcncf-trend", "tcncf-content", "sasrec", "ease-trend", "content-knn", "jrl"]


@pytest.mark.parametrize("model", SOME_MODELS)
def test_nothing_after_the_cut_changes_a_setting_a_weight_or_a_score(model):
    other_future = club_rows(users=150, items=240, seed=1).assign(timestamp=lambda rows: rows["timestamp"] + 10**6)
    changed = pd.concat([ROWS[ROWS["timestamp"] <= CUT], other_future])
    first, second = (what_it_learned(with_attributes(rows), model, split="future", cut=CUT) for rows in (ROWS, changed))
    assert first == second


@pytest.mark.parametrize("model", SOME_MODELS)
def test_no_interaction_with_a_new_item_changes_a_setting_a_weight_or_a_score(model):
    data = with_attributes(ROWS)
    is_new = ROWS["item"].isin(split_of(data, {"split": "new-items"}).final.data.new_items.ids)
    others = ROWS[is_new].assign(user=lambda rows: np.roll(rows["user"], 40), timestamp=1_700_000_000)
    changed = with_attributes(pd.concat([ROWS[~is_new], others, others.assign(user="u999")]))
    assert what_it_learned(data, model, split="new-items") == what_it_learned(changed, model, split="new-items")


def test_a_model_that_knows_nothing_of_new_items_scores_at_chance_and_says_why(clubs):
    blind, reading = (tcncf.train(clubs, model, split="new-items").record for model in ("ease", "tcncf-content"))
    assert blind.test["full"]["recall@10"] == pytest.approx(10 / 24, abs=0.1) and "at chance" in blind.notes[0]
    assert reading.test["full"]["recall@10"] > 0.9 and not reading.notes and list(reading.test) == ["full"]


def test_after_a_rehearsal_the_model_is_the_one_trained_on_all_the_past_for_its_best_epochs():
    data = with_attributes(ROWS)
    run = tcncf.train(data, "gmf", split="future", epochs=6)
    direct = tcncf.train(data, "gmf", split="future", epochs=run.record.best_epoch, validation=False)
    assert run.ranks.equals(direct.ranks) and {"recall@10", "precision@10", "map@10"} < set(run.record.test["full"])


def test_with_no_question_everything_trains_and_nothing_is_tested(clubs):
    run = tcncf.train(clubs, "gmf", split="none", epochs=1)
    assert (len(run.split.train), run.record.test, len(tcncf.recommend(run, "u1"))) == (len(clubs), None, 10)


def test_a_test_file_takes_the_place_of_any_question():
    is_test = np.arange(len(ROWS)) % 5 == 0
    stranger = pd.DataFrame({"user": ["nobody"], "item": ["i1"], "timestamp": [CUT]})
    data = tcncf.load(ROWS[~is_test], test=pd.concat([ROWS[is_test], stranger]))
    run = tcncf.train(data, "ease", split="future")
    split = run.split.final
    assert real_pairs(split, split.test) == pairs_of(ROWS[is_test]) and len(split.train) == (~is_test).sum()
    assert split.out_of_reach["of users with no past"] == 1 and "takes the place" in run.record.notes[0]


@pytest.mark.parametrize("question", ["last", "future"])
def test_undated_rows_stay_in_the_history_and_are_never_held_out(question):
    data = tcncf.load(ROWS.assign(timestamp=ROWS["timestamp"].mask((ROWS.index % 3 == 0) | (ROWS["user"] == "u1"))))
    assert set(split_of(data, {"split": question}).roles[np.isnan(data.seconds)]) == {Role.TRAIN}


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [
        ({"cut": "2031-01-01"}, "Only 0 users"),
        ({"cut": "1999-01-01"}, "Nothing in table is dated before"),
        ({"cut": "soon"}, "should be a date"),
        ({"cut": CUT - 3600 * 11}, "at least 5 are needed"),
    ],
)
def test_a_cut_that_cannot_work_says_why(clubs, chosen, cause):
    with pytest.raises(UserError, match=cause):
        tcncf.train(clubs, "popularity", split="future", **chosen)


@pytest.mark.parametrize(
    ("source", "least", "users", "ndcg"),
    [("shop", 1, 1092, 0.0319), ("ml-1m.zip", 1, 1179, 0.2541), ("movietweetings-100k.zip", 5, 2056, 0.0720)],
)
def test_popularitys_known_values_on_the_future(request, source, least, users, ndcg):
    if source != "shop":
        source = request.getfixturevalue("public_data") / source
    data = tcncf.load(source, min_per_user=least, min_per_item=least)
    full = tcncf.train(data, "popularity", split="future", validation=False).record.test["full"]
    assert (full["users"], round(full["ndcg@10"], 4)) == (users, ndcg)


def test_an_item_that_is_only_in_the_item_table_is_scored_by_its_content():
    items = pd.DataFrame({"id": [f"i{n}" for n in range(164)], "shelf": [f"shelf {n % 4}" for n in range(164)]})
    fit = fitted(tcncf.load(ROWS, items=items), "tcncf-content")
    assert fit.split.data.n_items == 160
    scores = Scorer(fit.model, fit.split.train)(np.arange(4), np.arange(160, 164))
    assert torch.equal(scores.argmax(1), torch.arange(4))
