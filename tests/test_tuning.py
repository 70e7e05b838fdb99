import json

import numpy as np
import pandas as pd
import pytest
from conftest import club_rows, with_attributes

import tcncf
from tcncf import UserError, api
from tcncf.core.settings import Between
from tcncf.studies import dispatch, executors, tuning
from tcncf.studies import study as studies
from tcncf.studies.search import Trial
from tcncf.training.fitting import Fit

SMALL = {"factors": [4], "seeds": 1, "epochs": 4}


@pytest.fixture
def in_this_process(monkeypatch):
    monkeypatch.setattr(executors, "local", lambda arms: [executors.Here()])


def without_clock(plan):
    return plan.trials_table.drop(columns="seconds")


def test_every_arm_gets_the_budget_and_its_best_trial_is_trained_again(clubs, command, in_this_process, monkeypatch):
    tested, test = [], Fit.test
    monkeypatch.setattr(Fit, "test", lambda fit, *more: tested.append(fit.settings.model) or test(fit, *more))
    api.save_data(clubs)
    words = "study table --models gmf,ease,popularity --factors 4,8 --seeds 2 --epochs 4 --trials 4 --json"
    shown = command(*words.split())

    assert sorted(tested) == ["ease", "gmf", "gmf", "gmf", "gmf", "popularity"] and len(tcncf.runs()) == 6
    assert [(each["arm"], each["factors"], len(each["trials"])) for each in shown["tuning"]] == [
        ("gmf", 4, 4),
        ("ease", None, 4),
        ("gmf", 8, 4),
    ]
    ((study, plan),) = api.all_studies()
    for search in plan.searches:
        sized = {"factors": search.factors, "epochs": 4} if search.factors else {}
        assert search.trials[0].settings == api.settings_for(clubs, search.arm, **sized)
        assert search.best.score == max(trial.score for trial in search.trials)
        runs = [run for run in shown["runs"] if (run["arm"], run["factors"]) == (search.arm, search.factors)]
        for run in runs:
            assert run["settings"].items() >= (search.chosen | {"validation": False}).items()
            assert run["validation"] == [] and run["epochs"] == search.best.best_epoch
    assert [run["seed"] for run in shown["runs"] if run["factors"] == 4] == [0, 1]
    assert {"rate", "decay", "l2", "epochs"} <= set(plan.chosen_table) and len(plan.trials_table) == 12
    assert "l2=" in command("trials", study.id)


def test_trials_depend_neither_on_the_workers_nor_on_a_stop(clubs, tmp_path, monkeypatch):
    def planned(trials):
        return studies.create(api.plan_study(clubs, ["gmf"], trials=trials, **SMALL))

    in_parallel = planned(9)
    dispatch.run_study(in_parallel)

    class Stopping(executors.Here):
        def attempt(self, order, *folders):
            made.append(order.trial.number)
            if order.trial.number == 3:
                study.stop()
            return super().attempt(order, *folders)

    expected, ranks = without_clock(in_parallel.plan), studies.run_of(in_parallel.plan.cells[0]).ranks
    monkeypatch.setenv("TCNCF_HOME", str(tmp_path / "another"))
    made, study = [], planned(5)
    dispatch.run_study(study, executors=[Stopping()])
    assert made == [1, 2, 3] and study.status == "unfinished" and not tcncf.runs()
    dispatch.run_study(study, executors=[executors.Here()])
    made, study = [], planned(9)
    dispatch.run_study(study, executors=[Stopping()])
    assert made == [6, 7, 8, 9]  # a larger budget goes on from a smaller one
    pd.testing.assert_frame_equal(without_clock(study.plan), expected)
    assert studies.run_of(study.plan.cells[0]).ranks.equals(ranks)
    for file in (tmp_path / "another" / "trials").rglob("*.*"):
        assert json.loads(file.read_text())["format"] == 1


def test_a_poor_trial_is_pruned_and_one_that_trails_a_little_is_not(clubs):
    def tried(known, **chosen):
        settings = api.settings_for(clubs, "gmf", factors=4, epochs=10, patience=0, **chosen)
        order = tuning.Order(trial=Trial(number=2, settings=settings), known=known)
        return tuning.run_trial(order, clubs, lambda name, compute: compute())

    usual = tried([])
    poor = tried([usual], rate=1e-6)
    assert (poor.state, len(poor.curve)) == ("pruned", 3)
    slightly_better = usual.model_copy(update={"curve": [1.01 * score for score in usual.curve]})
    assert tried([slightly_better]).state == "finished"


def test_only_open_settings_that_have_an_effect_are_searched(clubs):
    def spaces(models, **options):
        return {each.arm: each.space for each in api.plan_study(clubs, models, trials=3, **SMALL, **options).searches}

    found = spaces({"ncf": {}, "gmf": {"decay": 0.1}, "ease": {"l2": 5}, "item-knn": {}}, rate=0.01, shrink=1)
    assert {arm: set(space) & {"rate", "decay", "shrink", "neighbours"} for arm, space in found.items()} == {
        "ncf": {"decay"},
        "gmf, decay=0.1": set(),
        "item-knn": {"neighbours"},
    }
    adam, sgd = (space["rate"] for space in spaces(["ncf"], vary={"optimiser": ["adam", "sgd"]}).values())
    assert adam.high < api.settings_for(clubs, "ncf", optimiser="sgd").rate < sgd.high
    with pytest.raises(UserError, match="judged on validation"):
        spaces(["ncf"], validation=False)


@pytest.mark.parametrize("question", [{"split": "future", "cut": "2020-09-13T22:00"}, {"split": "new-items"}])
def test_what_is_tested_changes_no_tuned_setting(question, in_this_process):
    rows = club_rows(clubs=1)  # with no pattern to find, every score hangs on every detail
    data = with_attributes(rows)
    held_out = data.interactions[api.split_of(data, question).roles >= api.Role.TEST]
    is_held_out = (rows["user"] + rows["item"]).isin(held_out["user"] + held_out["item"])
    changed = rows.copy()
    if question["split"] == "future":  # other items, and a newcomer
        changed.loc[is_held_out, "item"] = [f"i{(int(item[1:]) + 1) % 160}" for item in rows["item"][is_held_out]]
        changed = pd.concat([changed, rows[is_held_out].assign(user="u999", item="i999")])
    else:
        users = np.random.default_rng(0).integers(120, size=is_held_out.sum())
        changed.loc[is_held_out, "user"] = [f"u{user}" for user in users]

    first, second = (
        tcncf.study(each, ["tcncf-content", "ease-trend"], trials=3, **SMALL, **question).plan
        for each in (data, with_attributes(changed))
    )
    assert first.data_key != second.data_key and first.trials_table["validation NDCG@10"].nunique() > 3
    pd.testing.assert_frame_equal(without_clock(first), without_clock(second))
    assert [cell.settings for cell in first.cells] == [cell.settings for cell in second.cells]
    assert not studies.run_of(first.cells[0]).ranks.equals(studies.run_of(second.cells[0]).ranks)


def test_tune_alone_tests_nothing_and_stores_no_run(clubs, in_this_process, monkeypatch):
    monkeypatch.delattr(Fit, "test")
    more = {"negatives": [1, 2], "loss": ["softmax"], "averaging": Between(0, 0.5, log=False)}
    search = tcncf.tune(clubs, "gmf", trials=6, search=more, factors=4, epochs=2, decay=0.1)
    assert set(search.chosen) >= {"rate", "epochs", *more} and "decay" not in search.chosen
    assert list(search.table["state"]).count("chosen") == 1 and set(search.table["loss"]) == {"bce", "softmax"}
    assert not tcncf.runs() and not api.all_studies()
    with pytest.raises(UserError, match="no setting left to tune"):
        tcncf.tune(clubs, "popularity")


def test_tuning_that_cannot_end_leaves_its_runs_missing_and_is_tried_again(clubs, monkeypatch):
    study = studies.create(api.plan_study(clubs, ["ease", "popularity"], trials=2))

    def failing(error):
        def train(*given):
            raise error

        return train

    for error, reason in [(MemoryError(), "Trial 1 of its tuning broke off"), (UserError("No."), "Every trial")]:
        with monkeypatch.context() as patched:
            patched.setattr(tuning, "_train", failing(error))
            dispatch.run_study(study, executors=[executors.Here()])
        ease, popularity = map(api.why_missing, study.plan.cells)
        assert ease.startswith(reason) and not popularity
    dispatch.run_study(study, executors=[executors.Here()])
    assert (
        study.status == "finished"
        and studies.run_of(study.plan.cells[0]).record.settings == study.plan.cells[0].settings
    )
