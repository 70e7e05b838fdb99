"""What only a real GPU can show. Where there is one, the other tests train on it too."""

import json

import numpy as np
import pytest
import torch
from conftest import fitted, run_command

import tcncf
from tcncf.core import registry
from tcncf.models.scoring import Scorer
from tcncf.plugin import Channel
from tcncf.training import defaults

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no GPU")

BUILT_IN = [name for name, model in registry.components("model").items() if model.is_built_in]
CHOICES = [
    {"optimiser": "sgd"},
    {"loss": "bpr"},
    {"loss": "softmax"},
    {"sampler": "popularity"},
    {"sampler": "rank"},
    {"pretrain_epochs": 1},
    {"shared_embeddings": True},
    {"split": "future"},
]


def scores_after_two_epochs(data, model, device, **chosen):
    fit = fitted(data, model, device=device, epochs=2, patience=0, **chosen)
    assert fit.trainer.model.device.type == device
    return Scorer(fit.model, fit.split.train)(np.arange(20)).flatten().numpy()


def assert_trains_as_on_a_cpu(data, model, **chosen):
    on_cpu = scores_after_two_epochs(data, model, "cpu", **chosen)
    on_gpu, again = (scores_after_two_epochs(data, model, "cuda", **chosen) for _ in range(2))
    assert np.corrcoef(on_cpu, on_gpu)[0, 1] > 0.999
    assert np.array_equal(on_gpu, again)


@pytest.mark.parametrize("model", BUILT_IN)
def test_every_model_learns_on_a_gpu_what_it_learns_on_a_cpu(clubs, model):
    if "device" not in defaults.settings_for(clubs, model):
        assert fitted(clubs, model).model.device.type == "cpu"
    else:
        assert_trains_as_on_a_cpu(clubs, model)


@pytest.mark.parametrize("chosen", CHOICES, ids=str)
def test_every_way_of_training_works_on_a_gpu(clubs, chosen):
    assert_trains_as_on_a_cpu(clubs, "tcncf", **chosen)


def test_a_plug_in_with_dropout_follows_its_seed_and_leaves_torch_as_it_was(clubs):
    @tcncf.plugin.model("dropping", "Dropout draws from the GPU's generator.")
    class Dropping(Channel):
        def __init__(self, data, settings):
            super().__init__()
            self.users = torch.nn.Embedding(data.n_users, settings.factors)
            self.items = torch.nn.Embedding(data.n_items, settings.factors)
            self.dropout = torch.nn.Dropout(0.3)

        def forward(self, users, items):
            return self.dropout(self.users(users.index) * self.items(items.index)).sum(-1)

    generator = torch.cuda.get_rng_state()
    first, again = (scores_after_two_epochs(clubs, "dropping", "cuda") for _ in range(2))
    assert np.array_equal(first, again)
    assert torch.equal(torch.cuda.get_rng_state(), generator) and not torch.are_deterministic_algorithms_enabled()


def test_a_run_from_a_gpu_gives_the_same_list_on_a_machine_without_one(clubs, monkeypatch):
    run = tcncf.train(clubs, "tcncf", epochs=2, device="cuda")
    expected = tcncf.recommend(run, "u0")["id"].tolist()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    listed = json.loads(run_command("recommend", run.id, "--user", "u0", "--json").stdout)["items"]
    assert [item["id"] for item in listed] == expected
