"""The map: its arms, its cells and its findings."""

import shlex

import pytest
from conftest import ROOT, club_rows
from planted import planted, planted_column, run_here

import tcncf
from tcncf import api
from tcncf.core.errors import UserError
from tcncf.studies import contests, map_plan, results


@pytest.fixture
def recorded(tmp_path, monkeypatch):
    """In place of the studies that come with the app."""
    monkeypatch.setattr(results, "RECORDED", tmp_path / "recorded")
    return tmp_path / "recorded"


@pytest.mark.parametrize("trials", [0, 2])
def test_every_arm_differs_from_ncf_in_its_one_part_and_plug_ins_get_a_row(clubs, trials):
    tcncf.load_plugin(ROOT / "examples/own_channel.py")
    plan = api.plan_map(clubs, seeds=1, trials=trials)
    base, *others = plan.cells
    assert {"ncf, channels=gmf+mlp+distance", "ncf, channels=gmf", "ncf, sampler=rank"} < set(plan.arms)
    assert len(others) == len(map_plan.registered_parts()) and api.is_map_study(plan)
    for cell in others:
        shared = [name for name in cell.settings if name in base.settings and name not in plan.tuned_names]
        differing = [name for name in shared if cell.settings[name] != base.settings[name]]
        assert differing in (["channels"], ["sampler"]), cell.arm
    assert shlex.split(plan.command)[:3] == ["tcncf", "map", clubs.name] and "own_channel.py" in plan.command
    assert bool(plan.searches) == bool(trials)


def test_a_part_that_the_data_cannot_support_says_why(clubs, recorded, command):
    undated = tcncf.load(club_rows()[["user", "item"]], quiet=True)
    left_out = api.plan_map(undated).left_out
    assert {"channel time", "channel trend", "channel content"} == set(left_out)
    assert "timestamps" in left_out["channel time"]

    run_here(api.plan_map(clubs, [4], seeds=1, split="new-items", epochs=1))
    cells = {cell["part"]: cell for cell in command("map", "--json")["cells"]}
    assert (cells["Time"]["verdict"], cells["Time"]["why"]) == ("does not apply", map_plan.AT_CHANCE)
    assert cells["Content"]["verdict"] == api.TOO_FEW_SEEDS
    assert cells["Content"]["budget"] == "4 factors, 1 seed, up to 1 epoch, no tuning"
    assert api.map_findings() == []


def test_the_command_estimates_and_refuses(command, recorded):
    estimate = command("map", "synthetic", "--seeds", 2, "--estimate", "--json")
    assert estimate["runs"] == 18 and estimate["seconds"] > 0 and not api.all_studies()
    assert "no column yet" in command("map")
    assert "needs a question to test" in command("map", "synthetic", "--split", "none", fails=True)
    assert ".pdf or .svg" in command("map", "synthetic", "--figure", "map.png", fails=True)
    assert "name its data" in command("map", "--split", "future", fails=True)


def test_a_cell_is_the_comparison_behind_it():
    found = planted_column({"channels=gmf+mlp+time": 0.05, "channels=mlp": -0.03})
    (column,) = api.map_columns(found)
    verdicts = {part.name: effect.verdict for part, effect in column.effects.items()}
    assert {name for name, verdict in verdicts.items() if verdict == api.BETTER} == {"time", "gmf"}
    for effect in column.effects.values():
        rows = api.compare(found, reference=effect.reference, protocol="full").differences.set_index("name")
        assert rows.loc[effect.arm, ["low", "high"]].tolist() == pytest.approx([effect.found.low, effect.found.high])


def test_an_unfinished_column_says_which_cells_wait():
    table = api.map_table(planted_column({}, finished=3)).set_index("part")
    assert table.loc["GMF", "verdict"] == api.TOO_FEW_SEEDS
    assert table.loc["Time", ["verdict", "why"]].tolist() == ["not run", "It has not started."]
    assert set(api.map_table(planted_column({}, finished=1))["verdict"]) == {"not run"}


def test_the_findings_follow_the_recorded_columns(recorded):
    assert api.map_findings() == []
    api.record_study(planted_column({}), recorded / "flat")
    assert api.map_findings()[0] == "No part that was added to NCF made it detectably better, in 6 tests."

    changes = {"channels=gmf+mlp+trend": 0.05, "channels=gmf+mlp+time": -0.025}
    api.record_study(planted_column(changes, split="future", data="shop"), recorded / "future")
    api.record_study(planted(["ncf", "ease"], lambda arm, factors: 0.1), recorded / "no column")
    helps, paper, hurts = api.map_findings()
    assert helps.startswith("What adds most to NCF's NDCG@10: for the future, the trend channel (from 0.")
    assert "the AIP channel makes no detectable difference in 2 tests" in paper
    assert hurts.startswith("A part can also hurt: for the future, the time channel costs") and "on shop" in hurts
    with pytest.raises(UserError, match="not a column"):
        api.map_plot("no column")


def test_rivals_join_a_column_with_the_same_budget_and_say_why_they_cannot(clubs):
    plan = api.plan_map(clubs, seeds=2, trials=3, rivals=True, split="future")
    assert plan.arms[-6:] == contests.contest_of("future").models and api.is_map_study(plan)
    assert {search.budget for search in plan.searches} == {3} and "--rivals" in plan.command

    undated = api.plan_map(tcncf.load(club_rows()[["user", "item"]], quiet=True), rivals=True)
    assert "tcncf-time" not in undated.arms and "ease" in undated.arms
    assert any(note.startswith("tcncf-time is left out.") and "timestamps" in note for note in undated.notes)


@pytest.mark.parametrize(
    ("lead", "verdict", "words"),
    [(0.08, api.BETTER, "win 1 of 1"), (0.04, api.UNDETECTED, "difference in 1"), (0, api.WORSE, "lose to trending")],
)
def test_ours_meets_the_best_rival_and_rivals_leave_the_tiles_alone(recorded, lead, verdict, words):
    found = planted_column({"tcncf-trend": lead, "trending": 0.04}, split="future", rivals=True)
    (row,) = api.map_winners(found).to_dict("records")
    assert (row["ours"], row["best rival"], row["verdict"]) == ("tcncf-trend", "trending", verdict)
    (column,) = api.map_columns(found)
    rows = api.compare(found, column.outcome.rivals, "tcncf-trend").differences.set_index("name")
    assert (-rows.loc["trending", "high"], -rows.loc["trending", "low"]) == pytest.approx((row["low"], row["high"]))

    time = column.effects[api.MapPart("channel", "time")]
    rows = api.compare(found, column.arms_of_parts).differences.set_index("name")
    assert len(rows) == len(column.effects) and rows.loc[time.arm, "low"] == pytest.approx(time.found.low)

    api.record_study(found, recorded / "future")
    assert words in api.map_findings()[-1]


def test_nobody_wins_before_every_rival_has_a_result():
    assert api.map_winners(planted_column({}, split="future", rivals=True, finished=14)).empty
