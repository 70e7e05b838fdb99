import json

import pytest
from conftest import club_rows, run_command


@pytest.fixture
def log(tmp_path):
    club_rows().to_csv(tmp_path / "log.csv", index=False)
    return tmp_path / "log.csv"


def test_the_default_run_on_the_sample_is_good_and_prints_only_json():
    done = run_command("train", "sample", "--json")
    run = json.loads(done.stdout)
    assert run["test"]["sampled"]["hr@10"] >= 0.67 > run["test"]["full"]["hr@10"] > 0.03
    assert len(run["epoch_seconds"]) == run["epochs"] and run["train_seconds"] > sum(run["epoch_seconds"])
    assert "Autoencoders" in done.stderr


def test_from_a_file_to_recommendations(command, log, tmp_path):
    summary = command("data", log, "--json")
    assert (summary["users"], summary["items"], summary["interactions"]) == (120, 160, 1680)
    log.unlink()
    run = command(
        "train", "log", "--model", "NCF", "--factors", 8, "--epochs", 2, "--seed", 3, "--no-validation", "--json"
    )
    assert (run["epochs"], run["seed"], run["validation"]) == (2, 3, [])
    assert [listed["run"] for listed in command("runs", "--json")["runs"]] == [run["run"]]
    for who in (["--user", "u1"], ["--liked", "i1, i5"]):
        items = command("recommend", run["run"], *who, "-k", 3, "--json")["items"]
        assert (
            len(items) == 3 and items[0]["title"] == f"Item {items[0]['id']}" and items[0]["score"] >= items[2]["score"]
        )
    command("recommend", run["run"], "--all", "-k", 2, "--csv", tmp_path / "lists.csv")
    assert len((tmp_path / "lists.csv").read_text().splitlines()) == 241
    assert command("resume", run["run"], "--more-epochs", 1, "--json")["epochs"] == 3


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("train nowhere.csv", "is not a file"),
        ("train sample --model bert", "no model named 'bert'"),
        ("train sample --factors 0", "factors should be"),
        ("train sample --factors many", "--factors"),
        ("train sample --sampler best", "choose from uniform, popularity, rank"),
        ("train sample --colour", "--colour"),
        ("recommend ../x --user 1", "no run '../x'"),
        ("recommend x", "one of --user"),
        ("study sample --factors 8,x", "whole numbers"),
        ("study sample --seeds 0", "needs a model"),
        ("study sample --vary seed=1,2", "cannot vary seed"),
        ("import nowhere.zip", "No such file"),
    ],
)
def test_a_mistake_exits_2_with_one_sentence(command, words, cause):
    message = command(*words.split(), fails=True)
    assert cause in message and len(message.splitlines()) == 1
