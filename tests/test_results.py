"""Reading, recording and judging a study."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conftest import club_rows, with_attributes
from planted import planted, run_here

import tcncf
from tcncf import api
from tcncf.core.errors import UserError
from tcncf.core.registry import register
from tcncf.studies import claims, results
from tcncf.studies.tables import CURVE_COLUMNS

PAPERS = [*claims.TABLE_2, *claims.RIVALS]


@pytest.mark.parametrize("split", ["last", "future", "new-items"])
def test_every_metric_is_the_runs_own_under_each_question_and_after_recording(clubs, split, tmp_path):
    question = {"split": split, "cut": "0.7"} if split == "future" else {"split": split}
    register("metric", "worst", "The worst rank.")(lambda ranks, k: np.maximum.reduceat(ranks.rank, ranks.starts) * 1.0)
    study = run_here(api.plan_study(clubs, ["ncf", "popularity"], [4], 2, epochs=1, **question))
    found = api.results_of(study.id)
    api.record_study(found, tmp_path / "recorded")
    recorded = api.results_of(tmp_path / "recorded")

    assert found.protocols == recorded.protocols == tuple(found.ranks) == tuple(recorded.ranks)
    assert (split == "last") == ("sampled" in found.protocols) == (len(found.user) == len(found.groups()))
    for protocol in found.protocols:
        for row in recorded.table([10], protocol).itertuples():
            own = api.open_run(row.run).record.test[protocol]
            for name in ("hr@10", "ndcg@10", "recall@10", "precision@10", "map@10", "mrr", "worst"):
                assert getattr(row, name.removesuffix("@10")) == pytest.approx(own[name]), name
        pd.testing.assert_frame_equal(
            api.compare(found, protocol=protocol).table, api.compare(recorded, protocol=protocol).table
        )

    stored = pd.concat([pd.read_parquet(file) for file in (tmp_path / "recorded").glob("*.parquet")], axis=1)
    others = [name for name in stored if not name.startswith(("full study-", "sampled study-"))]
    assert set(others) <= {"user activity", "item popularity", "the same sitting", "held-out items"}
    assert "owner" not in json.loads((tmp_path / "recorded/study.json").read_text())
    assert api.html_report(recorded).count(found.question_in_words) > 1
    if split != "last":
        with pytest.raises(UserError, match="should be full"):
            found.leaderboard(10, "sampled")
    if split == "new-items":
        assert "at chance" in " ".join(recorded.notes)


def test_curves_by_epoch_are_the_runs_own_and_are_recorded(clubs, tmp_path):
    found = api.results_of(run_here(api.plan_study(clubs, ["ncf", "tcncf", "ease"], [4], 2, epochs=3)))
    api.record_study(found, tmp_path / "recorded")
    runs = found.runs.loc[found.runs["arm"] == "ncf", "run"]
    own = np.mean([[epoch.ndcg for epoch in api.open_run(run).record.history] for run in runs], axis=0)
    for study in (found, tmp_path / "recorded"):
        lines = {trace.name: trace for trace in api.curves(study, "epoch").data if trace.name}
        assert set(lines) == {"ncf", "tcncf"} and lines["ncf"].x == (1, 2, 3)
        assert lines["ncf"].y == pytest.approx(own, abs=1e-5)
    with pytest.raises(UserError, match="only HR@10 and NDCG@10"):
        api.curves(found, "epoch", protocol="full")
    with pytest.raises(UserError, match="no curve by epoch"):
        api.curves(found, "epoch", arms=["ease"])


def test_a_head_start_is_told_from_the_curves():
    found = planted(["ncf", "tcncf"], lambda arm, factors: 0.1, seeds=1)

    def findings(of_tcncf):
        ndcg = {"study-0": [0.2, 0.25, 0.4, 0.41], "study-1": of_tcncf}
        points = [(run, epoch, 0.0, value) for run in ndcg for epoch, value in enumerate(ndcg[run], 1)]
        return api.head_start.findings(replace(found, curves=pd.DataFrame(points, columns=CURVE_COLUMNS)))

    lead, best, test = findings([0.19, 0.3, 0.38])
    assert "after 2 epochs: +20.0%" in lead and "behind in epoch 3, and is down to -5.0% after 3" in lead
    assert best.endswith("tcncf has 0.380 (epoch 3) and ncf 0.410 (epoch 4).") and "from one seed" in test
    lead, best, test = findings([0.21, 0.3, 0.404, 0.41, 0.42, 0.43])
    assert "After 4 it stands at +0.0%" in lead and "5 epochs to pass" in best


def test_a_missing_run_is_named_in_every_export(clubs, tmp_path, command):
    study = run_here(api.plan_study(clubs, ["popularity", "ease", "item-knn"], [4], 1))
    api.run_of(study.plan.cells[1]).ranks_file.write_bytes(b"")
    found = api.results_of(study)
    assert found.missing[["arm", "why"]].to_numpy().tolist() == [["ease", "Its test ranks are damaged."]]

    api.record_study(found, tmp_path / "recorded")
    command("report", tmp_path / "recorded", "--csv", tmp_path / "table.csv")
    exports = [
        repr(found),
        found._repr_html_(),
        api.html_report(found),
        api.latex_table(found),
        api.latex_leaderboard(found),
    ]
    exports += [api.curves(found).layout.meta, api.forest_plot(found).layout.meta, (tmp_path / "table.csv").read_text()]
    for export in exports:
        assert "No result for 1 of 3 runs. 1 run of ease: Its test ranks are damaged." in export


def test_recording_refuses_a_folder_with_other_files(tmp_path):
    (tmp_path / "study.json").write_text("mine")
    with pytest.raises(UserError, match="holds other files"):
        api.record_study("sample", tmp_path)
    assert (tmp_path / "study.json").read_text() == "mine"


def test_a_study_recorded_in_format_1_opens_and_can_be_recorded_again(tmp_path):
    folder = tmp_path / "old"
    folder.mkdir()
    plan = planted(["ncf"], lambda arm, factors: 0.1, seeds=2).plan.model_dump(mode="json")
    runs = [{"run": "study-0", "arm": "ncf", "model": "ncf", "factors": 8, "seed": 0, "train_seconds": 2.0}]
    (folder / "study.json").write_text(json.dumps(plan | {"format": 1, "hardware": "a test", "runs": runs}))
    groups = {name: pd.Categorical(["a", "b", "b"]) for name in ("user activity", "item popularity")}
    ranks = {"sampled study-0": [1, 3, 11], "full study-0": [1, 0, 30]}
    pd.DataFrame(groups | ranks).to_parquet(folder / "ranks.parquet")
    api.record_study(folder, tmp_path / "new")

    for found in map(api.results_of, (folder, tmp_path / "new")):
        assert found.leaderboard(10, "sampled")["NDCG@10"].tolist() == [0.5]
        assert found.leaderboard(10, "full")["HR@10"].tolist() == [0.5]  # of the two users who were ranked
        assert found.missing["seed"].tolist() == [1] and list(found.groups()) == list(groups)


def test_every_recorded_study_opens():
    assert len(results.recorded_studies()) == len(list(results.RECORDED.iterdir()))
    for study, plan in results.recorded_studies():
        found = api.results_of(study.id)
        assert len(found.runs) + len(found.missing) == len(plan.cells) and len(api.compare(found).differences)


def test_the_verdicts_follow_the_results():
    gains = {"ncf-ns": 0.01, "ncf-aip": 0.02, "tcncf": 0.03}

    def verdicts(sign):
        def skill(arm, factors):
            return 0.1 + sign * (gains.get(arm, 0) + (0.02 if factors > 8 else 0))

        return {claim.verdict for claim in claims.judge(planted(PAPERS, skill, (8, 64), seeds=5, users=8000))}

    assert [verdicts(sign) for sign in (1, 0, -1)] == [{claims.SUPPORTED}, {claims.UNSUPPORTED}, {claims.CONTRADICTED}]


def test_a_stopped_study_gives_no_verdict_and_its_means_agree_with_its_differences():
    def skill(arm, factors):
        return (0.2 if arm == "tcncf" else 0.05) + factors / 200

    found = planted(["tcncf", "ncf", "ncf-ns", "ncf-aip"], skill, sizes=(8, 16), seeds=2, finished=10)
    assert claims.judge(found)[0].verdict == claims.NO_VERDICT
    comparison = api.compare(found)
    table = comparison.table.set_index("arm")
    assert set(table["verdict"]) == {"reference", api.TOO_FEW_SEEDS} and api.ONE_SEED in comparison.notes
    assert (table["NDCG@10"] - table.loc["ncf", "NDCG@10"])[1:].tolist() == pytest.approx(
        table["difference"][1:].tolist()
    )
    assert api.compare(found, ["tcncf"], factors=8).differences["verdict"].tolist() != [api.TOO_FEW_SEEDS]


def test_a_gain_for_one_group_shows_in_that_group_alone():
    found = planted(["ncf", "tcncf"], lambda arm, factors: np.repeat([0.2 if arm == "tcncf" else 0.1, 0.1], 2000))
    rows = api.who_gains(found, "tcncf", "user activity")
    assert rows["verdict"].tolist() == [api.BETTER, api.UNDETECTED] and rows["users"].tolist() == [2000, 2000]


def test_a_grid_over_a_number_is_ordered_and_marked_by_validation():
    arms = ["ncf, negatives=1", "ncf, negatives=8"]
    best_on_test = {"skill": lambda arm, factors: 0.2 if arm == arms[0] else 0.1}
    found = planted(arms, **best_on_test, validation=lambda arm: 0.25 if arm == arms[0] else 0.5)
    assert found.leaderboard()["arm"].tolist() == arms[::-1]
    assert "differ in negatives. Choose by validation NDCG@10" in repr(found)
    for table in (api.latex_table(found), api.latex_leaderboard(found)):
        assert table.count(r"\textbf") == 1 and r"\textbf{0.5000}" in table

    blind = planted(arms, **best_on_test)
    assert "do not choose" in blind.choosing_note and r"\textbf" not in api.latex_table(blind)
    assert not planted(["ncf, sampler=uniform", "ncf, sampler=rank", "gmf"], **best_on_test).notes


def test_users_are_grouped_by_the_time_between_their_last_two_items():
    rows = club_rows().sort_values(["user", "timestamp"])
    rows["timestamp"] = 1_600_000_000
    is_last = ~rows.duplicated("user", keep="last")
    gaps = np.resize([0, 1, 1800, 1801], is_last.sum())
    rows.loc[is_last, "timestamp"] += gaps
    data = with_attributes(rows)
    split = api.split_of(data)
    groups = pd.Series(api.sittings(split), data.users.ids[split.test.users])[rows.loc[is_last, "user"]]
    assert groups.tolist()[:4] == ["the same second", "within half an hour", "within half an hour", "later"]
    assert api.sittings(api.split_of(data, {"split": "new-items"})) is None


def test_the_sittings_of_movielens(public_data):
    split = api.split_of(tcncf.load(public_data / "ml-1m.zip"))
    assert api.sittings(split).value_counts().tolist() == [2544, 2959, 537]
