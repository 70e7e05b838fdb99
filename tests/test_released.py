"""A workspace and an exported run made by the release of format 1, with the figures and lists that it gave."""

import json
import zipfile
from pathlib import Path

import pytest

import tcncf
from tcncf.studies import results
from tcncf.studies import study as studies
from tcncf.workspace import store


@pytest.fixture
def expected(tmp_path):
    zipfile.ZipFile(Path(__file__).with_name("released") / "format-1.zip").extractall(tmp_path)
    return json.loads((tmp_path / "expected.json").read_text())


def assert_as_it_was(run, then):
    listed = tcncf.recommend(run, "u1", k=5)
    assert (run.status, run.record.test) == ("finished", then["test"])
    assert listed["id"].tolist() == then["ids"], then["model"]
    assert listed["score"].tolist() == pytest.approx(then["scores"], abs=1e-5), then["model"]


def test_every_kind_of_run_gives_the_same_figures_and_lists(expected):
    assert len(expected["runs"]) == 12
    for run_id, then in expected["runs"].items():
        run = store.open_run(run_id)
        assert_as_it_was(run, then)
        run.rename("saved in today's format")
        assert_as_it_was(run, then)


def test_a_run_trains_on_from_its_checkpoint_as_it_would_have(expected):
    for run_id, then in expected["runs"].items():
        if "next_loss" in then:
            assert tcncf.resume(run_id, 1).record.history[-1].loss == pytest.approx(then["next_loss"], rel=1e-4), then


def test_a_study_gives_the_same_leaderboard(expected):
    ((study, _),) = studies.all_studies()
    board = results.load(study).leaderboard(10, "full")
    assert dict(zip(board["arm"], board["NDCG@10"], strict=True)) == pytest.approx(dict(expected["study"]))


def test_an_exported_run_opens(expected, tmp_path, monkeypatch, command):
    monkeypatch.setenv("TCNCF_HOME", str(tmp_path / "elsewhere"))
    command("import", tmp_path / "exported.zip")
    assert_as_it_was(tcncf.runs()[0], expected["runs"][expected["exported"]])
