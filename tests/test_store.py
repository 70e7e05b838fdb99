import errno
import io
import json
import os
import shlex
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from browser import wait_for
from safetensors.torch import load_file

import tcncf
from tcncf import UserError, api
from tcncf.workspace import archive, datasets, queue, store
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


def test_an_exported_run_opens_in_another_workspace(clubs, tmp_path, monkeypatch):
    run = tcncf.train(clubs, epochs=1)
    content = io.BytesIO(archive.export_run(run))
    with zipfile.ZipFile(content, "a") as packed:
        packed.writestr("../outside", "x")
    expected = tcncf.recommend(run, "u1")
    monkeypatch.setenv("TCNCF_HOME", str(tmp_path / "elsewhere"))
    with pytest.raises(UserError, match="not a whole run"):
        archive.import_run(content.getvalue()[:5000])
    imported = archive.import_run(content.getvalue())
    assert tcncf.recommend(imported, "u1").equals(expected) and not list(tmp_path.rglob("outside"))
    assert len(tcncf.resume(imported, more_epochs=1).record.history) == 2
    with pytest.raises(UserError, match="already here"):
        archive.import_run(content.getvalue())
