"""What a study's words mean. Little is trained here."""

import shlex
import shutil

import pytest
import torch
from conftest import ROOT, club_rows

import tcncf
from tcncf import UserError, api
from tcncf.core.errors import worded
from tcncf.models import hardware
from tcncf.studies import dispatch, estimate, executors
from tcncf.studies import study as studies
from tcncf.training import fingerprint


def plan_of(data, models, factors=(4,), **options):
    return api.plan_study(data, models, factors, **{"seeds": 1} | options)


def runs_of(plan):
    return [(cell.arm, cell.run) for cell in plan.cells]


def test_each_arm_is_what_train_would_run(clubs):
    for model, size, name, values in [("ncf", 4, "optimiser", ["adam", "sgd"]), ("tcncf", 64, "epochs", [5, 25])]:
        plan = plan_of(clubs, [model], [size], vary={name: values})
        expected = [api.settings_for(clubs, model, factors=size, **{name: value}) for value in values]
        assert [cell.settings for cell in plan.cells] == expected
    (note,) = plan_of(clubs, ["ncf"], vary={"optimiser": ["adam", "sgd"]}).notes
    assert "defaults differ too" in note and "rate" in note


def test_models_have_settings_and_labels_of_their_own(clubs):
    arms = {"ease": {"l2": 50}, "ncf": {}, "+ AIP": {"model": "ncf", "channels": "gmf+mlp+aip"}}
    plan = plan_of(clubs, arms, negatives=2)
    assert plan.arms == ["ease, l2=50", "ncf", "+ AIP"]
    assert plan_of(clubs, {"ncf": {"paper": "true"}, "gmf": {"paper": "no"}}).arms == ["ncf, paper=true", "gmf"]
    assert plan.cells[0].settings.l2 == 50 and plan.cells[2].settings.channels == ("gmf", "mlp", "aip")
    assert [worded(note, "command") for note in plan.notes] == ["--negatives has no effect on ease, l2=50."]


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        (["dha-rs-mlp"], {"use_penalty": 1}, "use_penalty= makes no difference"),
        (["ncf"], {"vary": {"shared_negatives": [0, 64]}}, "shared_negatives= makes no difference"),
        (["ncf"], {"cut": "0.5"}, "cut= makes no difference"),
        ({"ease": {"rate": 0.1}}, {}, "rate= has no effect on ease"),
        ({"ease": {"split": "future"}}, {}, "the same for every arm"),
        ({"a": {"model": "ease"}, "b": {"model": "ease"}}, {}, "the same settings"),
        (["ncf"], {"vary": {"depth": [1, 2]}, "depth": 3}, "both varied and given"),
        (["ncf"], {"vary": {"split": ["last", "future"]}}, "cannot vary split"),
        (["ncf"], {"seed": 7}, "sets seed= for each run"),
        (["ncf"], {"nonsense": 1}, "no setting named"),
        (["ncf"], {"split": "none"}, "compares models on a test"),
        (["ncf"], {"trials": -1}, "whole number"),
        (["ncf"], {"seeds": 10**9}, "at most 1000 runs"),
    ],
)
def test_a_setting_takes_effect_or_is_refused(clubs, models, options, message):
    with pytest.raises(UserError, match=message):
        plan_of(clubs, models, **options)


def test_the_command_that_a_study_shows_repeats_it(clubs, command, monkeypatch, tmp_path, forget_plugins):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples" / "own_loss.py", "my loss.py")
    tcncf.load_plugin("my loss.py")
    arms = {"ease": {"l2": 50}, "own-loss": {}, "ours: it's, new": {"model": "ncf", "channels": ["gmf", "aip"]}}
    options = {"vary": {"sampler": ["uniform", "rank"]}, "trials": 2, "split": "future", "cut": "0.8", "name": "a b"}
    plan = plan_of(clubs, arms, [8, 4], seeds=2, epochs=3, **options)
    forget_plugins()
    asked = []

    def run_study(wanted, *rest):
        asked.append(wanted)
        raise UserError("Enough.")

    monkeypatch.setattr(api, "run_study", run_study)
    assert command(*shlex.split(plan.command)[1:], fails=True).endswith("Enough.")
    assert asked[0].cells == plan.cells and asked[0].command == plan.command and asked[0].name == "a b"


def test_the_command_never_leads_to_other_data(tmp_path):
    club_rows().to_csv(tmp_path / "synthetic.csv", index=False)
    for source in ("synthetic", tmp_path / "synthetic.csv"):
        data = tcncf.load(source, quiet=True)
        assert tcncf.load(shlex.split(plan_of(data, ["ease"]).command)[2]).key == data.key
        api.delete_data(data)


def test_a_test_file_is_the_question(command, tmp_path, monkeypatch):
    monkeypatch.setattr(executors, "local", lambda arms: [executors.Here()])
    rows = club_rows()
    is_late = rows.groupby("user").cumcount() >= 11
    rows[~is_late].to_csv(tmp_path / "train.csv", index=False)
    rows[is_late].to_csv(tmp_path / "test.csv", index=False)
    words = ["--test", tmp_path / "test.csv", "--models", "ease", "--split", "future", "--trials", 2, "--json"]
    shown = command("study", tmp_path / "train.csv", *words)
    assert shown["runs"][0]["split"] == "given" and "takes the place of --split future" in shown["notes"][0]
    assert command(*shlex.split(shown["command"])[1:], "--json")["runs"] == shown["runs"]


def test_an_edit_to_training_code_or_a_plug_in_gives_new_runs_and_one_to_a_page_does_not(clubs, tmp_path, monkeypatch):
    package = shutil.copytree(ROOT / "tcncf", tmp_path / "tcncf", ignore=shutil.ignore_patterns("__pycache__"))
    plugin = tmp_path / "own_loss.py"
    shutil.copy(ROOT / "examples" / "own_loss.py", plugin)
    monkeypatch.setattr(fingerprint, "_PACKAGE", package)

    def after_editing(file):
        file.write_text(file.read_text("utf-8") + "\nEDITED = True\n", "utf-8")
        tcncf.load_plugin(plugin)
        return plan_of(clubs, ["ncf", "own-loss"], trials=2)

    first = after_editing(package / "charts" / "style.py")
    assert after_editing(package / "ui" / "widgets.py").cells == first.cells
    ncf, own = runs_of(after_editing(plugin))
    assert ncf in runs_of(first) and own not in runs_of(first)
    last = after_editing(package / "training" / "losses" / "bce.py")
    assert ncf not in runs_of(last) and last.searches[0].id != first.searches[0].id
    for file in ("trends.py", "content.py"):
        before, last = last, after_editing(package / "data" / file)
        assert not set(runs_of(before)) & set(runs_of(last))
    with pytest.raises(UserError, match="has changed since this study was planned"):
        dispatch.run_study(studies.create(first))


def test_the_estimate_counts_trials_rehearsals_and_plug_ins(clubs):
    def work(models, **options):
        return estimate.seconds_left(plan_of(clubs, models, seeds=3, **options), workers=1) - estimate.START_SECONDS

    tcncf.load_plugin(ROOT / "examples" / "own_model.py")
    many = {"epochs": 1000, "device": "cpu"}
    assert work(["ncf"], trials=20, **many) > 4 * work(["ncf"], **many)
    assert work(["ncf"], split="future", **many) > 1.5 * work(["ncf"], split="future", validation=False, **many)
    assert work(["own-model"], factors=[128], **many) > 2 * work(["own-model"], factors=[4], **many)


def test_there_is_one_process_for_each_gpu(clubs, monkeypatch):
    networks, classical = (plan_of(clubs, [model], seeds=6) for model in ("ncf", "ease"))
    monkeypatch.setenv("TCNCF_CORES", "6")
    monkeypatch.setattr(hardware, "_gpu_problem", lambda: "torch finds none")
    on_cores = estimate.seconds_left(networks)
    monkeypatch.setattr(hardware, "_gpu_problem", lambda: None)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    processes = executors.local(networks.settings_to_train)
    assert [process.environment["CUDA_VISIBLE_DEVICES"] for process in processes] == ["3", "5"]
    assert len(executors.local(classical.settings_to_train)) == 6
    assert estimate.seconds_left(networks) == estimate.seconds_left(networks, workers=2) > on_cores
