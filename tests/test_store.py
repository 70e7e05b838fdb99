import errno
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from browser import wait_for
from safetensors.torch import load_file

import tcncf
from tcncf import UserError, api
from tcncf.core.errors import Note
from tcncf.workspace import datasets, queue, store
from tcncf.workspace.worker import Worker


def outcome(run):
    return (
        [epoch[3:] for epoch in run.record.history],
        {name: tensor.tolist() for name, tensor in load_file(run.weights).items()},
        run.record.test,
    )


def test_a_killed_worker_leaves_an_interrupted_run_that_resumes_exactly(clubs):
    run, worker = api.submit(clubs, epochs=25, patience=0), Worker(niceness=0)
    assert run.status == "queued"
    with ThreadPoolExecutor() as threads:
        threads.submit(worker.execute, run)
        wait_for(lambda: len(run.record.history) >= 2)
        assert run.status == "running"
        worker.start().kill()
    worker.close()
    kept = run.record.history
    assert run.status == "interrupted"
    tcncf.resume(run)
    assert run.record.history[: len(kept)] == kept  # the same seconds, so they were not trained again
    assert outcome(run) == outcome(tcncf.train(clubs, epochs=25, patience=0))


def test_stop_keeps_the_best_model_and_continue_trains_on(clubs):
    def stop_after_two(phase, done):
        (run,) = tcncf.runs()
        if len(run.record.history) >= 2:
            run.stop()

    run = tcncf.train(clubs, "ncf", stop_after_two, epochs=500, patience=0)
    done = len(run.record.history)
    assert run.status == "stopped" and 2 <= done < 500 and len(tcncf.recommend(run, "u0")) == 10
    tcncf.resume(run, more_epochs=3)
    assert run.status == "finished"
    assert outcome(run) == outcome(tcncf.train(clubs, "ncf", epochs=done + 3, patience=0))


@pytest.mark.parametrize(
    "chosen", [{"paper": True}, {"factors": 4, "channels": ["gmf", "time"], "batch": 50, "validation": False}]
)
def test_the_command_shown_repeats_the_run(clubs, command, chosen):
    run = tcncf.train(clubs, epochs=1, **chosen)
    again = command(*shlex.split(api.command_for(run.record))[1:], "--json")
    assert outcome(store.open_run(again["run"])) == outcome(run)


def test_runs_queued_at_once_all_wait_and_a_stopped_one_leaves(clubs):
    with ThreadPoolExecutor(8) as threads:
        runs = list(threads.map(lambda seed: api.submit(clubs, seed=seed), range(8)))
    assert sorted(queue.waiting()) == sorted(run.id for run in runs) and len(set(queue.waiting())) == 8
    runs[0].stop()
    assert runs[0].status == "stopped" and runs[0].id not in queue.waiting()


def test_the_queue_trains_as_many_at_once_as_leave_a_core_free(clubs, monkeypatch):
    monkeypatch.setenv("TCNCF_CORES", "3")
    runs = [api.submit(clubs, "gmf", epochs=1000, patience=0, batch=4) for _ in range(3)]
    with subprocess.Popen([sys.executable, "-c", "from tcncf.workspace import queue; queue.serve()"]) as server:
        try:
            wait_for(lambda: all(run.record.history for run in runs[:2]))
            assert [run.status for run in runs] == ["running", "running", "queued"]
            runs[0].stop()
            wait_for(lambda: [run.status for run in runs] == ["stopped", "running", "running"])
        finally:
            server.kill()


def test_the_queue_is_bounded_for_a_visitor_and_for_all(clubs, monkeypatch):
    monkeypatch.setattr(queue, "MAX_WAITING", 4)
    runs = [api.submit(clubs, owner="a") for _ in range(3)]
    with pytest.raises(UserError, match="You have 3 runs waiting"):
        api.submit(clubs, owner="a")
    (runs[0].folder / "run.json").write_text("damaged")  # which must not stop anyone else
    api.submit(clubs, owner="b")
    with pytest.raises(UserError, match="queue is full"):
        api.submit(clubs, owner="c")


def test_deleting_data_takes_its_runs_and_no_others_and_waits_for_a_queued_one(clubs):
    other, waiting = tcncf.train("synthetic", "popularity"), api.submit(clubs)
    with pytest.raises(UserError, match="stop it first"):
        api.delete_data(clubs.key)
    waiting.stop()
    api.delete_data(clubs.key)
    assert [run.id for run in tcncf.runs()] == [other.id] and other.data_folder.is_dir()
    assert [entry.name for entry in datasets.all_stored()] == ["synthetic"]


def test_a_diverging_run_says_what_to_change(clubs):
    with pytest.raises(UserError, match="diverged: lower rate="):
        tcncf.train(clubs, "ncf", optimiser="sgd", rate=1e6)
    (run,) = tcncf.runs()
    assert run.status == "failed" and "Learning rate" in run.record.message


def test_a_full_disk_loses_no_earlier_run(clubs, workspace, monkeypatch):
    run = tcncf.train(clubs, epochs=1)
    before, flush, flushes = outcome(run), os.fsync, iter(range(99))

    def fills_up(descriptor):
        if next(flushes) > 5:
            raise OSError(errno.ENOSPC, "No space left on device")
        flush(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fills_up)
        with pytest.raises(UserError, match="No space left"):
            tcncf.train(clubs, epochs=9)
        with pytest.raises(OSError, match="No space left"):
            run.rename("new")
    assert outcome(run) == before and not store.all_runs()[1] and not list(workspace.rglob(".*"))
    assert tcncf.resume(tcncf.runs()[0]).status == "finished"


@pytest.mark.parametrize("content", ["", "{", "[]", '{"format": 1}', '{"format": 99}'])
def test_a_damaged_run_is_reported_and_hides_no_other(clubs, command, content):
    sound, damaged = (tcncf.train(clubs, "popularity") for _ in range(2))
    (damaged.folder / "run.json").write_text(content)
    listed = command("runs", "--json")
    assert ([run["run"] for run in listed["runs"]], listed["damaged"]) == ([sound.id], [damaged.id])
    damaged.delete()
    assert not damaged.folder.exists()


def test_damaged_weights_are_named(clubs):
    run = tcncf.train(clubs, "gmf", epochs=1)
    run.weights.write_bytes(run.weights.read_bytes()[:100])
    with pytest.raises(UserError, match="damaged"):
        tcncf.recommend(run, "u0")


def test_everything_stored_is_a_plain_format_with_a_version(clubs, workspace):
    run = tcncf.train(clubs, epochs=1)
    assert {file.suffix for file in workspace.rglob("*") if file.is_file() and file.stat().st_size} == {
        ".json",
        ".parquet",
        ".safetensors",
    }
    assert [
        json.loads(file.read_text())["format"] for file in (run.folder / "run.json", run.data_folder / "dataset.json")
    ] == [2, 2]


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "change",
    [
        {"test": {}},
        {"test": {"sampled": {}, "full": {}}},
        {"test": [1]},
        {"created": "2026-01-01T10:00:00"},
        {"created": "0001-01-01T00:00:00Z"},
        {"created": "yesterday"},
        {"settings": {"model": "ease"}},
    ],
)
def test_a_malformed_field_marks_that_run_alone_as_damaged(clubs, command, change):
    sound, damaged = (tcncf.train(clubs, "popularity") for _ in range(2))
    file = damaged.folder / "run.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    assert command("runs", "--json")["damaged"] == [damaged.id]
    assert sound.id in command("runs")


@pytest.mark.parametrize("name", ["checkpoint.safetensors", "interactions.parquet"])
def test_a_run_that_cannot_be_resumed_stays_as_it_was(clubs, workspace, name):
    run = tcncf.train(clubs, "gmf", epochs=1)
    (file,) = workspace.rglob(name)
    file.write_bytes(file.read_bytes()[:100])
    before = files_of(run.folder)
    for resume in (tcncf.resume, api.submit_resume):
        with pytest.raises(UserError, match="damaged"):
            resume(run, more_epochs=2)
    assert files_of(run.folder) == before and run.status == "finished"


@pytest.mark.parametrize("has_checkpoint", [True, False])
def test_a_studys_run_goes_on_in_a_copy(clubs, has_checkpoint):
    trained = tcncf.train(clubs, "gmf", epochs=2)
    run = store.Run(trained.folder.rename(trained.folder.with_name("study-0123")))
    if not has_checkpoint:
        run.checkpoint.unlink()
    before = files_of(run.folder)
    with pytest.warns(Note, match="study-0123 belongs to a study and stays as it is"):
        copy = tcncf.resume(run, more_epochs=1)
    assert files_of(run.folder) == before and not copy.is_of_study
    assert outcome(copy) == outcome(tcncf.train(clubs, "gmf", epochs=3, patience=0))


def test_pages_that_poll_at_once_agree_that_a_run_is_interrupted(clubs):
    run = api.submit(clubs)
    run.ticket.unlink()
    with ThreadPoolExecutor(4) as pages, run.editing():
        assert set(pages.map(lambda _: store.open_run(run.id).status, range(400))) == {"interrupted"}


@pytest.mark.parametrize("hold", ["locked", "editing"])
def test_deleting_is_all_or_nothing(clubs, hold):
    runs = [api.submit(clubs, "popularity") for _ in range(3)]
    with getattr(runs[1], hold)(), pytest.raises(UserError, match="stop it first"):
        api.delete_runs(runs)
    assert len(tcncf.runs()) == 3 and runs[0].status == "queued"
    api.delete_runs(runs)
    assert not tcncf.runs() and not queue.waiting()


def test_a_deleted_run_says_so_and_nothing_brings_it_back(clubs, workspace):
    run = tcncf.train(clubs, "gmf", epochs=1)
    run.delete()
    actions = [tcncf.resume, tcncf.describe, tcncf.train_on_everything, api.exported, api.submit_resume]
    actions += [lambda run: run.rename("x"), lambda run: run.status, lambda run: run.ranks, lambda run: run.reopen()]
    actions += [lambda run: api.open_run(run.id), lambda run: tcncf.recommend(run.id, "u0")]
    for action in actions:
        with pytest.raises(api.Deleted, match="deleted"):
            action(run)
    run.stop()
    run.report("Epochs", 0.5)
    run.delete()
    assert not [*(workspace / "runs").iterdir(), *(workspace / "locks").iterdir()]


def test_the_shell_of_a_run_deleted_by_the_first_release_is_no_run(clubs, workspace):
    (workspace / "runs/study-0123").mkdir(parents=True)
    (workspace / "runs/study-0123/lock").touch()
    assert api.all_runs() == ([], [])
    run = store.create(datasets.save(clubs), api.settings_for(clubs, "popularity"), run_id="study-0123")
    assert run.status == "interrupted"


@pytest.mark.parametrize("split", ["last", "future"])
def test_training_on_everything_keeps_the_settings_and_the_best_epoch(clubs, command, split):
    run = tcncf.train(clubs, "gmf", factors=4, rate=0.3, epochs=30, patience=2, split=split)
    whole = api.open_run(command("train-on-everything", run.id, "--json")["run"])
    before, after = run.record.settings, whole.record.settings
    assert len(whole.history) == run.record.best_epoch < len(run.history)
    assert {name for name in after if after[name] != before[name]} == {"split", "epochs"}
    assert after.split == "none" and whole.record.test is None and whole.scores.empty
    assert len(tcncf.recommend(whole, "u0")) == 10
    with pytest.raises(UserError, match="already trains on everything"):
        tcncf.train_on_everything(whole)
    assert api.submit_on_everything(run).id == api.submit_on_everything(run).id == queue.waiting()[0]


def test_runs_show_themselves_as_tables(clubs, command):
    tested = tcncf.train(clubs, "gmf", epochs=2)
    tested.rename("<b>mine</b>")
    tcncf.train(clubs, "popularity", split="none")
    full, sampled = (tested.record.test[ranking]["hr@10"] for ranking in ("full", "sampled"))
    assert tested.history["hr@10"].to_dict() == {epoch.number: epoch.hr for epoch in tested.record.history}
    assert tested.scores.set_index(["ranking", "metric"]).loc[("full", "hr@10"), "mean"] == full
    table = tcncf.runs().table
    assert list(table["split"]) == ["none", "last"] and list(table["full HR@10"].isna()) == [True, False]
    for html in (tested._repr_html_(), tcncf.runs()._repr_html_()):
        assert "&lt;b&gt;mine" in html and str(round(full, 4)) in html
    assert re.search(f"last +finished +2 +{full:.4f} +{sampled:.4f}", command("runs"))


def test_training_from_python_shows_a_bar_on_a_terminal(clubs, monkeypatch, capsys):
    run = tcncf.train(clubs, "gmf", epochs=1)
    assert not capsys.readouterr().err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    tcncf.resume(run, more_epochs=1)
    assert "Epochs" in capsys.readouterr().err


def test_redirected_output_holds_any_title_on_windows(clubs, monkeypatch):
    tcncf.train(clubs, "popularity").rename("Сталкер")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert "Сталкер" in subprocess.check_output([sys.executable, "-m", "tcncf", "runs"]).decode()
