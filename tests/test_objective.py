"""Each term of the objective, worked by hand."""

from math import exp, log

import numpy as np
import pandas as pd
import pytest
import torch

from tcncf.core.resolving import resolve
from tcncf.data.dataset import build
from tcncf.data.splits import split_of
from tcncf.models.batch import Items, Users
from tcncf.models.building import build_model
from tcncf.models.model import Scores
from tcncf.training import objective
from tcncf.training.clipping import Clipper

LOGITS = torch.tensor([[2.0], [1.0], [-1.0]])


def softplus(value):
    return log(1 + exp(value))


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        ("bce", (softplus(-2) + softplus(1) + softplus(-1)) / 3),
        ("bpr", (softplus(-1) + softplus(-3)) / 2),
        ("softmax", -log(exp(2) / (exp(2) + exp(1) + exp(-1)))),
    ],
)
def test_the_ranking_losses(loss, expected):
    assert objective.ranking_loss(LOGITS, resolve({"loss": loss})).item() == pytest.approx(expected)


def test_a_softmax_margin_of_90_does_not_overflow():
    logits = torch.tensor([[0.0], [90.0]], requires_grad=True)
    loss = objective.ranking_loss(logits, resolve({"loss": "softmax"}))
    loss.backward()
    assert loss.item() == pytest.approx(90) and logits.grad.flatten().tolist() == [-1, 1]


def test_the_shared_softmax_leaves_out_what_the_user_has():
    found = objective.shared_softmax(LOGITS[0], LOGITS[1:], torch.tensor([[True], [False]]))
    assert found.item() == pytest.approx(softplus(-3))


def tiny(**chosen):
    """Two users and two items, with every weight 1."""
    data = split_of(build("tiny", pd.DataFrame({"user": list("aab"), "item": list("xyx")})), {"split": "none"}).data
    settings = resolve({"model": "ncf", "factors": 2, **chosen})
    network = build_model(data, settings)
    for parameter in network.parameters():
        torch.nn.init.ones_(parameter)
    return network, Users(np.array([1]), data.history, network.device), settings


def test_the_channel_loss_is_the_mean_of_each_channels_own():
    network, users, settings = tiny(loss="bpr")
    scores = Scores(LOGITS, {"gmf": torch.tensor([[1.0], [0.0]]), "mlp": torch.tensor([[0.0], [2.0]])})
    found = objective.channel_loss(network, users, scores, None, settings)
    assert found.item() == pytest.approx((softplus(-1) + softplus(2)) / 2)


def test_the_penalty_per_use_counts_dot_products_alone():
    network, users, _ = tiny()
    assert objective.shares_of_pairs(users.history, negatives=1).tolist() == pytest.approx([7 / 12, 5 / 12])
    assert objective.lengths_in_use(network, users, negatives=1).item() == pytest.approx((2 + 2) / 2)


def test_the_terms_add_up():
    network, users, settings = tiny(model="gmf", use_penalty=0.1, negatives=1)
    items = Items(np.array([[0], [1]]), network.device)
    total, fused = objective.objective(network, users, items, settings, 0, np.random.default_rng(0))
    assert fused.item() == pytest.approx((softplus(-3) + softplus(3)) / 2)  # each logit is 1 + 1 + the bias
    assert total.item() == pytest.approx(fused.item() + 0.1 * 4)


def test_dha_rs_brings_its_reconstruction_error(clubs):
    network = build_model(split_of(clubs).data, resolve({"model": "dha-rs-gmf", "reconstruction": 2}))
    for parameter in network.parameters():
        torch.nn.init.zeros_(parameter)
    # Each side rebuilds nothing of rows in which one feature in four is 1.
    assert objective.own_penalties(network, np.random.default_rng(0)).item() == pytest.approx(2 * (0.25 + 0.25))


def test_a_gradient_is_clipped_only_when_it_is_far_longer_than_usual():
    weight = torch.zeros(2, requires_grad=True)
    clipper, lengths = Clipper([weight], limit=4), []
    for gradient in ([3.0, 4.0], [0.0, 5.0], [600.0, 800.0], [9.0, 12.0]):
        weight.grad = torch.tensor(gradient)
        clipper.clip()
        lengths.append(weight.grad.norm().item())
    assert lengths == pytest.approx([5, 5, 20, 15])
