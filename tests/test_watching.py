"""What a run records for those who watch it: its channels' curves and shares, a few users' lists, and pauses."""

import numpy as np
import pytest
import torch
from conftest import fitted

import tcncf
from tcncf.core.errors import UserError
from tcncf.evaluation import ranks
from tcncf.evaluation.measuring import measure
from tcncf.models.scoring import Scorer
from tcncf.training.following import shares_of
from tcncf.workspace import runner


def accuracy(score, held_out):
    if held_out.is_sampled:
        found = ranks.sampled_ranks(ranks.sampled_scores(score, held_out))
    else:
        found = ranks.ranked(held_out, ranks.full_ranks(score, held_out, lambda done: None)[0])
    return pytest.approx((measure("hr", found).mean(), measure("ndcg", found).mean()), abs=1e-4)


def work(run):
    """What the app's worker does with a queued run."""
    with run.locked():
        run.ticket.unlink()
        runner.execute(run)


@pytest.mark.parametrize("question", [{"split": "last"}, {"split": "future", "cut": "0.8"}, {"split": "new-items"}])
def test_each_curve_is_what_the_test_would_measure_of_that_score(clubs, question):
    fit = fitted(clubs, "ncf-aip", epochs=2, **question)
    held_out, epoch = fit.split.validation, fit.history[-1]
    scorer = Scorer(fit.model, held_out.history)
    assert (epoch.hr, epoch.ndcg) == accuracy(scorer, held_out)
    assert list(epoch.channels) == ["gmf", "mlp", "aip"]
    for name, channel in epoch.channels.items():

        def alone(users, items, name=name):
            return scorer.terms(users, items)[name]

        def muted(users, items, name=name):
            return sum(term for other, term in scorer.terms(users, items).items() if other != name)

        assert (channel.hr, channel.ndcg) == accuracy(alone, held_out)
        assert (channel.muted_hr, channel.muted_ndcg) == accuracy(muted, held_out)


def test_the_json_has_each_channel_after_each_epoch(command):
    result = command("train", "synthetic", "--model", "ncf", "--epochs", 2, "--json")
    assert [list(entry["channels"]) for entry in result["validation"]] == [["gmf", "mlp"]] * 2
    assert set(result["validation"][0]["channels"]["gmf"]) == {"hr@10", "ndcg@10"}


def test_what_is_the_same_for_every_user_is_no_share_of_the_personal_part():
    taste = torch.tensor([[1.0, -1.0], [-1.0, 1.0]])
    popular = torch.tensor([[4.0, -4.0], [4.0, -4.0]])
    generous = torch.tensor([[9.0, 9.0], [0.0, 0.0]])
    shares = shares_of({"much": 3 * taste, "little": taste + generous, "popular": popular})
    assert shares.of_personal == pytest.approx({"much": 0.75, "little": 0.25, "popular": 0})
    assert shares.of_common == pytest.approx({"much": 0, "little": 0, "popular": 1})
    assert shares.personal == pytest.approx(0.5)


def test_a_followed_list_is_the_models_own_ranking_of_the_validation_item(clubs):
    run = tcncf.train(clubs, "ncf", epochs=4, patience=0)
    replay = run.replay
    assert list(replay.frames) == [0, 1, 2, 3, 4]
    model, split = runner.load_model(run)
    held_out = split.validation
    expected = ranks.sampled_ranks(ranks.sampled_scores(Scorer(model, held_out.history), held_out)).rank
    places = np.searchsorted(held_out.users, split.data.users.ids.get_indexer([user.id for user in replay.users]))
    lists = replay.frames[run.record.best_epoch].lists
    assert [its.best_rank for its in lists] == expected[places].tolist()
    assert replay.titles[lists[0].best_item] == split.data.items.titles[held_out.item[places[0]]]


def test_stepping_gives_what_an_unbroken_run_gives_and_tests_only_at_the_end(clubs):
    unbroken = tcncf.train(clubs, "ncf", epochs=3, patience=0)
    run = tcncf.submit(clubs, "ncf", one_epoch=True, epochs=3, patience=0)
    for done in (1, 2):
        work(run)
        assert (run.status, len(run.record.history), run.record.test) == ("stopped", done, None)
        tcncf.submit_resume(run, one_epoch=True)
    work(run)
    assert run.status == "finished"
    assert run.record.test == unbroken.record.test
    assert run.replay == unbroken.replay
    assert [epoch.channels for epoch in run.record.history] == [epoch.channels for epoch in unbroken.record.history]


@pytest.mark.parametrize(("optimiser", "usual"), [("adam", "0.0"), ("sgd", "0.1,")])
def test_a_diverged_run_is_told_its_optimisers_usual_rate_and_cannot_be_resumed(clubs, optimiser, usual):
    with pytest.raises(UserError, match=f"from 1e.06 towards {usual}.* the default for {optimiser} here"):
        tcncf.train(clubs, "ncf", optimiser=optimiser, rate=1e6, decay=1, epochs=3)
    with pytest.raises(UserError, match="would again"):
        tcncf.resume(tcncf.runs()[0])


def test_what_if_changes_one_thing_and_the_difference_is_that_of_the_tests(clubs):
    run = tcncf.train(clubs, "tcncf-time", epochs=2, pretrain_epochs=1)
    other = tcncf.submit_what_if(run, **tcncf.what_ifs(run.record)["Without Time"])
    work(other)
    assert dict(other.record.settings) == {**run.record.settings, "channels": ("gmf", "mlp", "aip")}
    for ranking in ("sampled", "full"):
        expected = other.record.test[ranking]["ndcg@10"] - run.record.test[ranking]["ndcg@10"]
        assert tcncf.paired_difference(other, run, ranking).difference == pytest.approx(expected)
    drawn = {trace.name: list(trace.y) for trace in other.plot(overlay=[run]).select_traces(col=1)}
    assert drawn["GMF alone"] == [epoch.channels["gmf"].ndcg for epoch in other.record.history]
    assert drawn[f"{run.record.name}, Time muted"] == [e.channels["time"].muted_ndcg for e in run.record.history]


def test_labels_name_what_differs_and_never_repeat(clubs):
    chosen = [{}, {"sampler": "popularity"}, {"batch": 32}, {"batch": 32}, {"factors": 8}]
    runs = [tcncf.submit(clubs, "ncf", **settings) for settings in chosen]
    batch = runs[0].record.settings.batch
    assert list(tcncf.labels_of({run.id: run.record for run in runs}).values()) == [
        f"ncf, 16 factors, sampler uniform, batch {batch}",
        "ncf, 16 factors, sampler popularity",
        f"ncf, 16 factors, sampler uniform, batch 32 ({runs[2].id[-4:]})",
        f"ncf, 16 factors, sampler uniform, batch 32 ({runs[3].id[-4:]})",
        "ncf, 8 factors",
    ]
