import numpy as np
import pytest
import torch
from conftest import fitted
from torch.nn.functional import linear

from tcncf import UserError
from tcncf.data.splits.split import Split
from tcncf.models import layout
from tcncf.models.autoencoder import Autoencoder, unit_rows
from tcncf.models.lookup import Rows, relu_
from tcncf.models.network import build_network
from tcncf.training import defaults


def test_the_widths_at_8_factors_are_the_papers(clubs):
    settings = defaults.settings_for(clubs.size, "tcncf", factors=8)
    widths = {name: shape.widths for name, shape in layout.layouts(settings, clubs.size).items()}
    assert widths == {"gmf": (8,), "mlp": (32, 16, 8), "aip": (48, 24, 12)}
    for name in ("mlp", "aip"):
        tower = build_network(settings, clubs).channels[name]
        joined = tower.first_of_user.in_features + tower.first_of_item.in_features
        assert (joined, tower.first_of_user.out_features, tower.layers[0].out_features) == widths[name]


@pytest.mark.parametrize(
    ("model", "chosen"),
    [
        ("tcncf-time", {"depth": 3}),
        ("mf", {}),
        ("ncf", {"shared_embeddings": True}),
        ("tcncf", {"attributes": False, "depth": 1}),
        ("aip", {"autoencoders": False, "depth": 4}),
    ],
)
def test_the_diagrams_parameter_count_is_the_networks(clubs, model, chosen):
    settings = defaults.settings_for(clubs.size, model, **chosen)
    counted = sum(p.numel() for p in build_network(settings, clubs).parameters() if p.requires_grad)
    assert counted == sum(shape.parameters for shape in layout.layouts(settings, clubs.size).values())


def test_the_network_computes_the_papers_formula(clubs):
    fit = fitted(clubs, "tcncf", epochs=2)
    network, user, item = fit.trainer.model, 3, 7
    gmf, *towers = network.each_channel()
    last = [torch.sigmoid(gmf.user_table()[user] * gmf.item_table()[item])]
    weights, biases = [4 * gmf.output], [gmf.bias - 2 * gmf.output.sum()]
    for tower in towers:
        joined = torch.cat([tower.user_table()[user], tower.item_table()[item]])
        first = torch.cat([tower.first_of_user.weight, tower.first_of_item.weight], 1)
        last.append(tower.layers[0](linear(joined, first, tower.first_of_user.bias).relu()).relu())
        weights.append(tower.output.weight[0])
        biases.append(tower.bias)
    fusion = torch.cat([share * part for share, part in zip(network.shares, weights, strict=True)])
    expected = fusion @ torch.cat(last) + network.shares @ torch.stack(biases)
    assert network.scorer(fit.split.train)(np.array([user]), None)[0, item].item() == pytest.approx(
        expected.item(), abs=1e-4
    )


def test_the_look_ups_have_the_gradients_of_plain_indexing():
    random = np.random.default_rng(0)
    rows = Rows(random.integers(0, 6, (3, 5)), torch.device("cpu"))
    table, vectors = (torch.tensor(random.normal(size=shape), requires_grad=True) for shape in ((8, 4), (5, 4)))
    weights = torch.tensor(random.normal(size=(3, 1)))
    assert torch.equal(rows.take(table), table[rows.index])
    assert torch.allclose(rows.dot(table, vectors), (table[rows.index] * vectors).sum(-1))
    assert torch.allclose(rows.blend(table, weights), (table[rows.index] * weights[..., None]).sum(0))
    assert torch.autograd.gradcheck(lambda t: 2 * relu_(rows.take(t)), table)
    assert torch.equal(rows.plus(table, vectors), table[rows.index] + vectors)
    assert torch.autograd.gradcheck(rows.plus, (table, vectors))
    assert torch.autograd.gradcheck(rows.dot, (table, vectors))
    assert torch.autograd.gradcheck(lambda t: rows.blend(t, weights), table)


@pytest.mark.parametrize("corruption", [0, 0.3])
def test_the_autoencoder_nears_the_best_reconstruction_of_its_width(clubs, corruption):
    matrix = Split(clubs).train.matrix
    autoencoder, clean = Autoencoder(160, 8), unit_rows(matrix).toarray()
    autoencoder.fit(matrix, corruption, 0, lambda done: None)
    rebuilt = np.array([autoencoder.encode_and_decode(matrix[[user]])[1] for user in range(120)])
    explained = (clean**2).sum() - ((clean - rebuilt) ** 2).sum()
    assert explained > 0.85 * (np.linalg.svd(clean, compute_uv=False)[:8] ** 2).sum()


def test_pre_training_teaches_each_channel_as_if_it_were_alone(clubs):
    first, second = (fitted(clubs, "ncf", epochs=2, pretrain_epochs=2, trade_off=w).trainer.network for w in (0.2, 0.9))
    assert all(map(torch.equal, first.parameters(), second.parameters()))
    assert second.shares.tolist() == pytest.approx([0.9, 0.1])


@pytest.mark.parametrize(
    "chosen",
    [
        {"optimiser": "sgd"},
        {"shared_embeddings": True},
        {"sampler": "popularity"},
        {"loss": "softmax"},
        {"pretrain_epochs": 4},
        {"use_penalty": 0.003, "decay": 0},
        {"shared_negatives": 32, "channel_loss": 0.5},
    ],
)
def test_each_option_learns(clubs, chosen):
    assert max(epoch.hr for epoch in fitted(clubs, "ncf", patience=0, **chosen).history) > 0.35  # chance is 0.1


def test_the_penalty_per_use_shrinks_dot_products_and_leaves_towers_alone(clubs):
    def last_loss(model, penalty):
        return fitted(clubs, model, epochs=8, patience=0, use_penalty=penalty).history[-1].loss

    # With no vectors left, the best guess is the base rate: one positive in five pairs.
    base_rate = -(0.2 * np.log(0.2) + 0.8 * np.log(0.8))
    assert last_loss("gmf", 0) < base_rate - 0.05 < last_loss("gmf", 1)
    assert last_loss("mlp", 0) == last_loss("mlp", 1)


def test_bfloat16_needs_a_processor_that_has_it_and_costs_no_accuracy(clubs, monkeypatch):
    def losses(native, **chosen):
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
        return [epoch.loss for epoch in fitted(clubs, "tcncf", factors=32, epochs=3, **chosen).history]

    exact, halved = losses(True, bfloat16=False), losses(True)
    assert losses(False) == exact != halved
    assert halved == pytest.approx(exact, rel=0.02)


def test_numbers_given_as_text_are_numbers(clubs):
    as_text = defaults.settings_for(clubs.size, factors="64", epochs="9", batch="64")
    assert as_text == defaults.settings_for(clubs.size, factors=64, epochs=9, batch=64)


@pytest.mark.parametrize(("factors", "batch", "rate"), [(8, 128, 0.0001), (64, 1024, 0.005)])
def test_the_papers_own_settings(clubs, factors, batch, rate):
    settings = defaults.settings_for(clubs.size, factors=factors, paper=True)
    assert (settings.optimiser, settings.rate, settings.decay, settings.averaging) == ("sgd", rate, 0, 0)
    assert settings.batch * (1 + settings.negatives) == pytest.approx(batch, abs=2)


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [
        ({"channels": []}, "at least one channel"),
        ({"factors": 0}, "factors should be greater"),
        ({"factor": 8}, "no setting named 'factor'"),
        ({"rate": float("nan")}, "rate"),
        ({"model": "bert"}, "no model named"),
        ({"attributes": False, "autoencoders": False}, "AIP needs"),
    ],
)
def test_wrong_settings_name_the_cause(clubs, chosen, cause):
    with pytest.raises(UserError, match=cause):
        defaults.settings_for(clubs.size, **chosen)
