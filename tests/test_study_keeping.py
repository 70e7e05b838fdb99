"""Studies that go wrong, wait, or are renamed and deleted."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from browser import free_port, wait_for
from conftest import ROOT
from torch.nn.functional import softplus

import tcncf
from tcncf import UserError, api
from tcncf.core.errors import Note
from tcncf.plugin import loss
from tcncf.studies import dispatch, executors
from tcncf.studies import study as studies

WORDS = ["study", "table", "--models", "ease,popularity,gmf", "--factors", 4, "--seeds", 1, "--epochs", 1]


@pytest.fixture
def gate(monkeypatch):
    """Runs train in this process, and only while this is set."""
    is_open = threading.Event()
    is_open.set()

    class Gated(executors.Here):
        def execute(self, run, inputs):
            is_open.wait()
            super().execute(run, inputs)

    monkeypatch.setattr(executors, "local", lambda arms: [Gated()])
    monkeypatch.setattr(dispatch, "POLL_SECONDS", 0.01)
    yield is_open
    is_open.set()


def test_damaged_and_failed_runs_are_redone(clubs, command, gate):
    api.save_data(clubs)
    before = command(*WORDS, "--json")["runs"]
    ease, popularity, gmf = (api.open_run(run["run"]) for run in before)
    ease.ranks_file.write_bytes(b"")
    (popularity.folder / "run.json").write_text("{")
    gmf.save(gmf.record.model_copy(update={"outcome": "failed", "message": "The disk was full."}))
    ((study, plan),) = api.all_studies()
    assert [api.why_missing(cell) for cell in plan.cells] == [
        "Its test ranks are damaged.",
        "Its record is damaged.",
        "The disk was full.",
    ]
    after = command(*WORDS, "--json")
    assert [run["test"] for run in after["runs"]] == [run["test"] for run in before]
    assert after["missing"] == [] and study.status == "finished"


def test_a_run_that_is_locked_elsewhere_is_waited_for_or_said_to_be_missing(clubs, command, gate, monkeypatch):
    plan = api.plan_study(clubs, ["ease", "popularity", "gmf"], [4], 1, epochs=1)
    run = dispatch._ready_run(plan, plan.cells[0])
    with run.locked(), monkeypatch.context() as patched:
        patched.setattr(dispatch, "PATIENCE_SECONDS", 0)
        assert "Missing from this table: 1 of 3 runs" in command(*WORDS)
        with pytest.warns(Note, match="Missing: ease. It is being trained."):
            api.run_study(plan)
    with ThreadPoolExecutor() as threads:
        with run.locked():
            waiting = threads.submit(api.run_study, plan)
            wait_for(lambda: api.all_studies()[0][0].is_running)
        assert len(waiting.result().runs) == 3


def test_looking_at_a_study_takes_no_lock(clubs):
    study = studies.create(api.plan_study(clubs, ["ease"]))
    with ThreadPoolExecutor(4) as threads:
        assert not any(threads.map(lambda _: study.is_running, range(400)))
    with study.locked():
        assert study.status == "running"
        with pytest.raises(UserError, match="is running; stop it first"):
            study.delete()


def test_studies_take_turns_and_a_double_click_starts_one(clubs, gate):
    plans = [api.plan_study(clubs, [model]) for model in ("ease", "popularity", "item-knn")]
    gate.clear()
    with ThreadPoolExecutor() as threads:
        first, again = threads.map(api.submit_study, [plans[0], plans[0]])
    second, third = (api.submit_study(plan, "visitor") for plan in plans[1:])
    assert first.id == again.id and len(api.all_studies()) == 3
    assert [study.status for study in (first, second, third)] == ["running", "waiting", "waiting"]
    assert [len(api.studies_ahead(study)) for study in (first, second, third)] == [0, 1, 2]
    with pytest.raises(UserError, match="You have 2 studies under way"):
        api.submit_study(api.plan_study(clubs, ["user-knn"]), "visitor")
    second.stop()
    wait_for(lambda: not second.is_running)
    gate.set()
    wait_for(lambda: not third.is_running)
    assert [study.status for study in (first, second, third)] == ["finished", "unfinished", "finished"]


def test_renaming_and_deleting(clubs, command, gate):
    tcncf.study(clubs, ["ease", "item-knn"], trials=2, name="Both")
    kept = tcncf.study(clubs, ["ease"], trials=2).plan
    listed = command("studies", "--json")["studies"]
    assert [(row["name"], row["status"]) for row in listed][1] == ("Both", "finished")
    command("rename-study", listed[0]["study"], "Only EASE")
    assert tcncf.study(clubs, ["ease"], trials=2).plan.name == "Only EASE" and len(api.all_studies()) == 2

    command("delete-study", listed[1]["study"])
    assert [run.id for run in tcncf.runs()] == [kept.cells[0].run]
    assert list(kept.searches[0].folder.parent.iterdir()) == [kept.searches[0].folder]
    assert "There is no study" in command("delete-study", listed[1]["study"], fails=True)
    assert "There is no study" in command("delete-study", "..", fails=True)
    api.delete_data(clubs)
    assert not api.all_studies() and not kept.searches[0].folder.exists()


def test_a_component_of_a_notebook_trains_here_and_is_refused_for_dask(clubs):
    def studied(slope, **options):
        @loss("mine", "Defined in a cell.")
        def mine(logits, settings):
            return softplus(slope * (logits[1:] - logits[0])).mean(0)

        return tcncf.study(clubs, ["gmf"], [4], 1, loss="mine", epochs=2, trials=2, **options)

    first = studied(1)
    assert len(first.runs) == 1 and len(first.plan.trials_table) == 2
    assert studied(2).plan.cells[0].run != first.plan.cells[0].run
    with pytest.raises(UserError, match="defined in this notebook or script, which cannot be sent to Dask"):
        studied(3, scheduler=f"tcp://127.0.0.1:{free_port()}")


def test_plug_ins_reach_the_workers_as_they_were_loaded(clubs, tmp_path, monkeypatch):
    monkeypatch.setenv("TCNCF_CORES", "1")
    for name in ("own_channel.py", "own_model.py"):
        file = Path(shutil.copy(ROOT / "examples" / name, tmp_path))
        tcncf.load_plugin(file)
        file.unlink()
    found = tcncf.study(clubs, ["own-channel", "own-model"], [4], 1, epochs=2, trials=2)
    assert len(found.runs) == 2 and "hops" in found.plan.chosen_table
