"""A setting takes effect, or is refused."""

import numpy as np
import pytest
import torch
from conftest import club_rows, fitted, with_attributes

import tcncf
from tcncf import UserError
from tcncf.core import registry, resolving
from tcncf.core.errors import Note
from tcncf.models import giving_way, hardware
from tcncf.models.scoring import Scorer
from tcncf.training import defaults

MODELS = [name for name, model in registry.components("model").items() if model.is_built_in]
# These say where and for how long to train, or which model; each has a test of its own.
ELSEWHERE = {"model", "threads", "device", "patience", "bfloat16"}
OTHER_VALUES = {
    "averaging": 1,
    "half_life": 1,
    "clipping": 0.5,
    "length": 2,
    "channels": "mlp+aip",
    "split": "none",
    "cut": "0.5",
}


@pytest.fixture(scope="module")
def small():
    rows = club_rows(users=24, items=32, length=6)
    return with_attributes(rows.assign(timestamp=rows["timestamp"] // 7200 * 7200))


def another_value(setting, value):
    if setting.name in OTHER_VALUES:
        return OTHER_VALUES[setting.name]
    if isinstance(value, bool):
        return not value
    if isinstance(value, str):
        return next(word for word in setting.choices or registry.components(setting.picks) if word != value)
    if isinstance(value, int):
        return 2 if value == 1 else 1
    return value / 2 if value else 0.5


def scores(data, model, **chosen):
    fit = fitted(data, model, **{"factors": 4, "epochs": 2, **chosen})
    test = fit.split.test
    asked = test.candidates.tolist() if test else None
    return Scorer(fit.model, fit.split.train)(np.arange(24)).tolist(), asked


@pytest.mark.parametrize("model", MODELS)
def test_every_setting_changes_the_scores_or_is_refused(small, model, monkeypatch):
    monkeypatch.setattr("tcncf.models.autoencoder.STEPS", 2)
    usual, usual_scores = defaults.settings_for(small, model, factors=4, epochs=2), scores(small, model)
    for name, setting in resolving.every_setting().items():
        if name in ELSEWHERE:
            continue
        chosen = {name: another_value(setting, usual.get(name, setting.default))}
        if name in usual:
            assert scores(small, model, **chosen) != usual_scores, name
        elif name in defaults.GRID_SETTINGS:
            assert defaults.notes_on(defaults.settings_for(small, model, **chosen), chosen), name
        else:
            with pytest.raises(UserError, match=f"{name}= has (no|an) effect"):
                defaults.settings_for(small, model, **chosen)


def test_a_refusal_says_what_the_setting_needs(small):
    with pytest.raises(UserError, match=r"only with .* a channel loss or pre-training"):
        tcncf.train(small, "ncf", shared_negatives=8)


def test_switching_a_channel_changes_nothing_else(clubs):
    base, other = (defaults.settings_for(clubs, "ncf", channels=on) for on in ("gmf+mlp", "gmf+mlp+time"))
    assert {name for name in base if base[name] != other[name]} == {"channels"}


@pytest.mark.parametrize(
    ("cores", "can_give_way", "threads"),
    [(1, True, 1), (2, True, 2), (2, False, 1), (4, True, 3), (64, True, 8)],
)
def test_a_run_leaves_a_core_free_or_gives_way(clubs, monkeypatch, cores, can_give_way, threads):
    monkeypatch.setattr(giving_way, "CAN_GIVE_WAY", can_give_way)
    monkeypatch.setenv("TCNCF_CORES", str(cores))
    monkeypatch.setattr(defaults, "MIN_INTERACTIONS_FOR_THREADS", 0)
    assert defaults.settings_for(clubs, batch=4096).threads == threads
    assert defaults.settings_for(clubs, batch=256).threads == defaults.settings_for(clubs, paper=True).threads == 1


def test_the_papers_small_steps_stay_on_the_cpu_unless_a_gpu_is_asked_for(clubs):
    assert defaults.settings_for(clubs, paper=True).device == "cpu"
    assert defaults.settings_for(clubs, paper=True, device="auto").device == defaults.settings_for(clubs).device


def test_a_size_given_to_a_model_without_one_is_noted(small):
    with pytest.warns(Note, match="factors= is left out"):
        assert "factors" not in tcncf.train(small, "ease", factors=8).record.settings


@pytest.mark.parametrize("model", ["ncf", "tcncf-time", "ials", "sasrec"])
def test_the_defaults_are_the_same_at_every_factor_size(clubs, model):
    narrow, wide = (defaults.settings_for(clubs, model, factors=factors) for factors in (8, 128))
    assert {name for name in wide if narrow.get(name) != wide[name]} <= {"factors", "bfloat16"}


@pytest.mark.parametrize(("arm", "differing"), [("ncf-aip", "channels"), ("ncf-ns", "sampler")])
def test_the_arms_of_the_papers_ablation_differ_from_ncf_in_one_thing(clubs, arm, differing):
    base, other = (defaults.settings_for(clubs, model) for model in ("ncf", arm))
    assert {name for name in base if base[name] != other[name]} == {"model", differing}


@pytest.fixture
def old_gpu(monkeypatch):
    """A card that torch finds, and has no kernels for."""

    def ones(*shape, device):
        raise RuntimeError("CUDA error: no kernel image is available\nfor execution on the device")

    hardware._gpu_problem.cache_clear()
    with monkeypatch.context() as patch:
        patch.setattr(torch.cuda, "is_available", lambda: True)
        patch.setattr(torch, "ones", ones)
        hardware._gpu_problem()
    yield
    hardware._gpu_problem.cache_clear()


def test_a_gpu_that_fails_is_passed_over_unless_it_is_asked_for(small, old_gpu):
    assert "thread" in tcncf.train(small, "gmf", epochs=1).record.hardware
    with pytest.raises(UserError, match=r"cannot be used \(CUDA error: no kernel image is available\)"):
        tcncf.train(small, "gmf", device="cuda")


def test_a_classical_model_never_asks_about_the_gpu(small, monkeypatch):
    monkeypatch.setattr(hardware, "_gpu_problem", lambda: pytest.fail("asked"))
    assert tcncf.train(small, "ease").status == "finished"


@pytest.mark.parametrize("words", ["can't allocate memory", "not enough memory"], ids=["Linux", "Windows"])
def test_running_out_of_memory_is_not_called_our_fault(small, monkeypatch, words):
    def fail(*arguments):
        raise RuntimeError(f"[enforce fail at alloc_cpu.cpp] DefaultCPUAllocator: {words}: you tried to allocate")

    monkeypatch.setattr("tcncf.training.loop.objective", fail)
    with pytest.raises(UserError, match=r"^Memory ran out"):
        tcncf.train(small, "gmf")
