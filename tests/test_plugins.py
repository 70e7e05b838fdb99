import json

import numpy as np
import pytest
import torch
from conftest import ROOT, club_rows, run_command

import tcncf
from tcncf import UserError
from tcncf.core import registry
from tcncf.training.fingerprint import can_travel, code_fingerprint

EXAMPLES = {
    name: ROOT / "examples" / f"{name.replace('-', '_')}.py" for name in ("own-loss", "own-channel", "own-model")
}
CELL = """
from tcncf.plugin import loss, preset
WEIGHT = {weight}

@loss("mine", "A test's.")
def mine(logits, settings):
    return WEIGHT * (logits[1:] - logits[0]).sigmoid().mean(0)

preset("mine", "A test's.", like="gmf", loss="mine")
"""


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_keeps_the_contract_and_makes_lists(name, clubs):
    tcncf.load_plugin(EXAMPLES[name])
    assert len(tcncf.check_model(name, epochs=8)) == 6
    run = tcncf.train(clubs, name, epochs=8)
    for listed in (tcncf.recommend(run, "u1"), tcncf.recommend(run, liked=["i1", "i5", "i9", "i13", "i17"])):
        assert sum(int(id_[1:]) % 4 == 1 for id_ in listed["id"]) >= 7
    assert [label for label, _ in tcncf.outline(clubs, run.record.settings).lanes[-1].inputs] == [
        "user embedding",
        "item embedding",
    ]


def test_a_plug_ins_setting_is_a_flag_and_without_the_plug_in_its_run_still_shows(command, tmp_path, forget_plugins):
    club_rows().to_csv(tmp_path / "log.csv", index=False)
    plugin = ["--plugin", EXAMPLES["own-loss"]]
    # In a process of its own, since a command's flags are fixed when it is first imported.
    words = ["train", tmp_path / "log.csv", *plugin, "--model", "own-loss", "--margin", 0.5, "--epochs", 1, "--json"]
    run = json.loads(run_command(*words).stdout)
    tcncf.load_plugin(EXAMPLES["own-loss"])
    assert run["settings"]["margin"] == 0.5
    assert "--margin 0.5 --epochs 1 --plugin own_loss.py" in tcncf.command_for(tcncf.runs()[0].record)
    forget_plugins()
    assert command("runs", "--json")["runs"][0]["test"] == run["test"]
    for words in (["recommend", run["run"], "--user", "u1"], ["resume", run["run"], "--more-epochs", 1]):
        assert "--plugin FILE.py" in command(*words, fails=True)
    assert tcncf.runs()[0].status == "finished" and registry.find("model", "own-loss") is None
    assert len(command("recommend", run["run"], "--user", "u1", *plugin, "--json")["items"]) == 10


def test_a_cell_defines_a_loss_and_an_edit_changes_its_fingerprint(clubs):
    fingerprints = []
    for weight in (1, 1, 2):
        exec(CELL.format(weight=weight), {"__name__": "__main__"})
        fingerprints.append(code_fingerprint(tcncf.settings_for(clubs, "mine")))
    run = tcncf.train(clubs, "mine", epochs=1)
    assert run.status == "finished" and not can_travel(run.record.settings)
    assert fingerprints[0] == fingerprints[1] != fingerprints[2]


def test_moving_a_class_in_its_cell_or_reading_its_annotations_keeps_its_fingerprint(clubs):
    cell = "class Weights:\n    first: int = 1\n" + CELL.format(weight="Weights").replace("WEIGHT *", "WEIGHT.first *")
    fingerprints = []
    for source in (cell, "\n\n" + cell, cell + "Weights.__annotations__", cell.replace("int = 1", "int = 2")):
        exec(source, {"__name__": "__main__"})
        fingerprints.append(code_fingerprint(tcncf.settings_for(clubs, "mine")))
    assert fingerprints[0] == fingerprints[1] == fingerprints[2] != fingerprints[3]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("x = 1\ny = z", r"own.py, line 2, could not be loaded \(NameError"),
        ("def", r"could not be loaded \(SyntaxError"),
        ("from tcncf.plugin import preset\npreset('ncf', 'Mine')", "built-in model named 'ncf'"),
        (CELL.format(weight="None"), r"own.py, line 7, failed \(TypeError"),
    ],
)
def test_a_fault_in_a_plug_in_is_named_with_its_line(clubs, tmp_path, source, cause):
    (tmp_path / "own.py").write_text(source)
    with pytest.raises(UserError, match=cause):
        tcncf.load_plugin(tmp_path / "own.py")
        tcncf.train(clubs, "mine", epochs=1)


def test_the_contract_catches_a_model_that_ignores_its_seed():
    from tcncf.plugin import SelfTrained, model

    @model("careless", "A test's.")
    class Careless(SelfTrained):
        def __init__(self, data, settings):
            super().__init__(data, settings)
            self.register_buffer("luck", torch.from_numpy(np.random.default_rng().random(data.n_items)).float())

        def score_all(self, users):
            return self.luck.expand(len(users.index), -1)

    with pytest.raises(UserError, match="breaks this promise"):
        tcncf.check_model("careless", personal=False)
