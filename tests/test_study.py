import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from browser import free_port, listens, wait_for
from conftest import ROOT

import tcncf
from tcncf import UserError, api
from tcncf.core import resolving
from tcncf.evaluation.measuring import Ranks, measure
from tcncf.models.channels.aip import AIP
from tcncf.studies import claims, dispatch, estimate, executors, results
from tcncf.studies import study as studies
from tcncf.workspace import datasets


class Here(executors.Here):
    """Trains in this process, so that a test can watch."""

    def __init__(self, after=lambda run: None):
        super().__init__()
        self.after = after

    def execute(self, run, inputs):
        super().execute(run, inputs)
        self.after(run)


def planned(data, models, factors=(4,), seeds=1, **options):
    return studies.create(api.plan_study(data, models, factors, seeds, **{"epochs": 2} | options))


def test_a_model_without_factors_or_seeds_runs_once(clubs):
    cells = planned(clubs, ["ncf", "ease", "ials"], (4, 8), 2).plan.cells
    assert [sum(cell.arm == arm for cell in cells) for arm in ("ncf", "ease", "ials")] == [4, 1, 4]


def test_arms_differ_only_in_what_is_named(clubs):
    cells = planned(clubs, ["tcncf"], vary={"sampler": ["uniform", "rank"], "tilt": ["1", "-2"]}).plan.cells
    assert [cell.arm for cell in cells] == [
        "tcncf, sampler=uniform",
        "tcncf, sampler=rank, tilt=1",
        "tcncf, sampler=rank, tilt=-2",
    ]
    assert len({resolving.changed(cell.settings, sampler="rank", tilt=1) for cell in cells}) == 1
    with pytest.raises(UserError, match="tilt= makes no difference"):
        planned(clubs, ["ncf"], vary={"tilt": ["1", "2"]})


def test_stop_and_resume_repeat_no_run_and_no_shared_input(clubs, monkeypatch):
    fits, trained, original = [], [], AIP._fit_autoencoders
    monkeypatch.setattr(AIP, "_fit_autoencoders", lambda *given: fits.append(1) or original(*given))
    study = planned(clubs, ["ncf-aip", "tcncf", "ncf-ns"])
    dispatch.run_study(study, executors=[Here(lambda run: (trained.append(run.id), study.stop()))])
    assert len(results.load(study).runs) == len(trained) == 1
    dispatch.run_study(study, executors=[Here(lambda run: trained.append(run.id))])
    assert trained == [cell.run for cell in study.plan.cells] and len(fits) == 1
    alone = tcncf.train(clubs, "tcncf", factors=4, epochs=2)
    assert np.array_equal(results.load(study).ranks["full"][1], alone.ranks["full"])


def test_the_time_left_follows_the_work_and_the_pace_so_far(clubs):
    study = planned(clubs, ["gmf"], seeds=4)
    assert estimate.seconds_left(planned(clubs, ["tcncf"], (64,), 4).plan) > estimate.seconds_left(study.plan)
    dispatch.run_study(study, executors=[Here(lambda run: study.stop())])
    run, left = studies.run_of(study.plan.cells[0]), []
    for seconds in (1, 600):
        run.save(run.record.model_copy(update={"prepare_seconds": seconds}))
        left.append(estimate.seconds_left(study.plan))
    dispatch.run_study(study, executors=[Here()])
    assert left[1] > 10 * left[0] and estimate.seconds_left(study.plan) == 0


def test_one_failed_run_ends_nothing_else(clubs, command):
    datasets.save(clubs)
    words = "study table --models ncf --factors 4 --seeds 1 --epochs 3 --optimiser sgd --vary rate=1000000,0.1 --json"
    assert [run["status"] for run in command(*words.split())["runs"]] == ["failed", "finished"]


def test_tables_recording_and_report(clubs, tmp_path):
    study = planned(clubs, ["ncf", "tcncf", "popularity"], (4, 8), name="<script>x</script>")
    dispatch.run_study(study, executors=[Here()])
    found = results.load(study)
    for row in found.table((1, 7), "full").itertuples():
        ranks = studies.run_of(next(cell for cell in study.plan.cells if cell.run == row.run)).ranks["full"]
        assert (row.hr, row.ndcg) == pytest.approx(
            tuple(measure(name, Ranks.one_each(ranks), row.k).mean() for name in ("hr", "ndcg"))
        )
    assert list(found.groups()) == ["user activity", "item popularity", "the same sitting", "user club"]
    assert claims.judge(found)[1].verdict == claims.UNTESTED

    results.record(found, tmp_path / "recorded")
    recorded = results.load(studies.Study(tmp_path / "recorded"))
    assert recorded.leaderboard(10, "sampled").round(6).equals(found.leaderboard(10, "sampled").round(6))
    assert list(recorded.recorded_groups) == ["user activity", "item popularity", "the same sitting"]
    report = api.html_report(recorded)
    assert "<script>x" not in report and "&lt;script&gt;x" in report and "<script src" not in report


def test_a_dask_cluster_that_loses_a_worker_gives_the_local_results(clubs, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    tcncf.load_plugin(ROOT / "examples" / "own_loss.py")
    grid = {"models": ["own-loss", "tcncf", "ease"], "seeds": 2, "epochs": 6, "trials": 3}
    local = planned(clubs, **grid)
    dispatch.run_study(local, executors=[Here()])
    expected = results.load(local)

    port, processes = free_port(), []
    address = f"tcp://127.0.0.1:{port}"

    def start(program, *options):
        monkeypatch.setenv("TCNCF_HOME", str(tmp_path / "never used"))
        command = [sys.executable, "-m", f"distributed.cli.{program}", "--host", "127.0.0.1", "--no-dashboard"]
        processes.append(subprocess.Popen([*command, "--dashboard-address", "127.0.0.1:0", *options], cwd=tmp_path))

    try:
        start("dask_scheduler", "--port", str(port))
        wait_for(lambda: listens(port))
        for name in "ab":
            start("dask_worker", address, "--nthreads", "1", "--no-nanny", "--name", name, "--local-directory", name)
        monkeypatch.setenv("TCNCF_HOME", str(tmp_path / "client"))
        study = planned(clubs, **grid)
        with distributed.Client(address) as client, ThreadPoolExecutor() as threads:
            client.wait_for_workers(2, timeout=120)
            running = threads.submit(api.run_study, study, address)
            wait_for(lambda: list(tmp_path.glob("a/**/tcncf/data/*")))
            processes[1].kill()
            found = running.result(timeout=240)
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert len(found.runs) == 5 and not (tmp_path / "never used").exists()
    assert found.plan.trials_table.drop(columns="seconds").equals(expected.plan.trials_table.drop(columns="seconds"))
    assert all(np.array_equal(found.ranks[kind], expected.ranks[kind]) for kind in results.PROTOCOLS)


def test_a_scheduler_without_the_package_is_named(clubs, tmp_path):
    pytest.importorskip("distributed")
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    script = "import sys; sys.modules['tcncf'] = None; from distributed.cli.dask_scheduler import main; main()"
    options = ["--host", "127.0.0.1", "--port", str(port), "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen([sys.executable, "-c", script, *options], cwd=tmp_path) as scheduler:
        try:
            wait_for(lambda: listens(port))
            with pytest.raises(UserError, match="The Dask scheduler needs TCNCF too"):
                tcncf.study(clubs, ["ease"], scheduler=address)
        finally:
            scheduler.kill()
