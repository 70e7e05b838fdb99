import numpy as np
import pytest
import torch
from conftest import fitted
from torch.nn.functional import linear

from tcncf import UserError, api
from tcncf.data.splits import split_of
from tcncf.models.autoencoder import Autoencoder, unit_rows
from tcncf.models.scoring import Scorer
from tcncf.training import defaults


def test_the_widths_at_8_factors_are_the_papers(clubs):
    settings = defaults.settings_for(clubs, "tcncf", factors=8)
    outline = api.outline(clubs, settings)
    widths = {lane.name: [width for _, width in lane.layers] for lane in outline.lanes}
    assert widths == {"gmf": [8], "mlp": [32, 16, 8], "aip": [48, 24, 12]}
    assert outline.lanes[0].parameters == (120 + 160) * 8 + 8 + 1
    assert outline.parameters == sum(lane.parameters for lane in outline.lanes)


def test_the_network_computes_the_papers_formula(clubs):
    fit = fitted(clubs, "tcncf", epochs=2)
    network, user, item = fit.trainer.model, 3, 7
    gmf, mlp, aip = network.channels.values()
    last = [torch.sigmoid(gmf.user_embedding.weight[user] * gmf.item_embedding.weight[item])]
    weights, biases = [4 * gmf.h], [gmf.bias - 2 * gmf.h.sum()]
    for channel, p, q in ((mlp, mlp.user_embedding, mlp.item_embedding), (aip, aip.user_side, aip.item_side)):
        joined, first = torch.cat([p.table()[user], q.table()[item]]), channel.tower.first
        hidden = linear(joined, torch.cat([first.of_user.weight, first.of_item.weight], 1), first.of_user.bias).relu()
        last.append(channel.tower.layers[0](hidden).relu())
        weights.append(channel.output.weight[0])
        biases.append(channel.output.bias[0])
    fusion = torch.cat([share * part for share, part in zip(network.shares, weights, strict=True)])
    expected = fusion @ torch.cat(last) + network.shares @ torch.stack(biases)
    score = Scorer(network, fit.split.train)(np.array([user]))[0, item]
    assert score.item() == pytest.approx(expected.item(), abs=1e-4)


@pytest.mark.parametrize("corruption", [0, 0.3])
def test_the_autoencoder_nears_the_best_reconstruction_of_its_width(clubs, corruption):
    matrix = split_of(clubs).train.matrix
    autoencoder, clean = Autoencoder(160, 8), unit_rows(matrix).matrix.toarray()
    autoencoder.fit(matrix, corruption, 0, lambda done: None)
    rebuilt = np.array([autoencoder.encode_and_decode(matrix[[user]])[1] for user in range(120)])
    explained = (clean**2).sum() - ((clean - rebuilt) ** 2).sum()
    assert explained > 0.85 * (np.linalg.svd(clean, compute_uv=False)[:8] ** 2).sum()


def test_pre_training_teaches_each_channel_as_if_it_were_alone(clubs):
    first, second = (fitted(clubs, "ncf", epochs=2, pretrain_epochs=2, trade_off=w).trainer.network for w in (0.2, 0.9))
    assert all(map(torch.equal, first.parameters(), second.parameters(), strict=True))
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


def test_the_penalty_per_use_shrinks_dot_products(clubs):
    def last_loss(model, penalty):
        return fitted(clubs, model, epochs=8, patience=0, use_penalty=penalty).history[-1].loss

    # With no vectors left, the best guess is the base rate: one positive in five pairs.
    base_rate = -(0.2 * np.log(0.2) + 0.8 * np.log(0.8))
    assert last_loss("gmf", 0) < base_rate - 0.05 < last_loss("gmf", 1)


def test_bfloat16_needs_a_processor_that_has_it_and_costs_no_accuracy(clubs, monkeypatch):
    def losses(native, **chosen):
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
        fit = fitted(clubs, "tcncf", factors=32, epochs=3, device="cpu", **chosen)
        return [epoch.loss for epoch in fit.history]

    exact, halved = losses(True, bfloat16=False), losses(True)
    assert losses(False) == exact != halved
    assert halved == pytest.approx(exact, rel=0.02)


def test_numbers_given_as_text_are_numbers(clubs):
    as_text = defaults.settings_for(clubs, factors="64", epochs="9", batch="64")
    assert as_text == defaults.settings_for(clubs, factors=64, epochs=9, batch=64)


@pytest.mark.parametrize(("factors", "batch", "rate"), [(8, 128, 0.0001), (64, 1024, 0.005)])
def test_the_papers_own_settings(clubs, factors, batch, rate):
    settings = defaults.settings_for(clubs, factors=factors, paper=True)
    assert (settings.optimiser, settings.rate, settings.decay, settings.averaging) == ("sgd", rate, 0, 0)
    assert settings.batch * (1 + settings.negatives) == pytest.approx(batch, abs=2)


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [
        ({"channels": []}, "at least one channel"),
        ({"factors": 0}, "factors= should be a whole number at least 1 and at most 256"),
        ({"factor": 8}, "no setting named 'factor'"),
        ({"rate": float("nan")}, "rate"),
        ({"model": "bert"}, "no model named"),
        ({"attributes": False, "autoencoders": False}, "AIP needs"),
    ],
)
def test_wrong_settings_name_the_cause(clubs, chosen, cause):
    with pytest.raises(UserError, match=cause):
        defaults.settings_for(clubs, **chosen)
