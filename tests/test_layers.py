"""Each layer against its plain PyTorch line, in value and in gradient."""

import numpy as np
import pytest
import torch
from scipy import sparse
from torch.nn.functional import linear

from tcncf.models import kernels
from tcncf.models.layers import (
    Concatenation,
    Embedding,
    Linear,
    PairLinear,
    ReluLayer,
    Vectors,
    dot,
    softmax_loss,
    weighted_sum,
)
from tcncf.models.memory import remembered, remembering
from tcncf.models.rows import Rows
from tcncf.models.sparse import SparseMatrix

CPU = torch.device("cpu")
USERS = Rows(np.array([0, 0, 2, 3, 3]), CPU)


def assert_same(ours, plain, inputs):
    assert torch.allclose(ours, plain, atol=1e-5)
    weights = torch.randn(plain.shape, generator=torch.Generator().manual_seed(0))
    for first, second in zip(
        *(torch.autograd.grad(value, inputs, weights.clone()) for value in (ours, plain)), strict=True
    ):
        assert torch.allclose(first, second, atol=1e-4)


@pytest.fixture(params=[(8, 5), (8, 1), (40, 5)], ids=["own items", "shared items", "few of many items"])
def pair(request):
    torch.manual_seed(0)
    catalogue, columns = request.param
    items = Rows(np.random.default_rng(0).integers(0, catalogue - 2, (3, columns)), CPU)
    return Vectors(torch.randn(4, 6, requires_grad=True), USERS), Vectors(
        torch.randn(catalogue, 6, requires_grad=True), items
    )


def plain(vectors):
    return vectors.table[vectors.rows.index]


def test_a_look_up(pair):
    assert_same(pair[1].values, plain(pair[1]), [pair[1].table])


def test_dot(pair):
    p, q = pair
    assert_same(dot(p.values, q), (plain(p) * plain(q)).sum(-1), [p.table, q.table])


def test_weighted_sum(pair):
    q, weights = pair[1], torch.randn(3, 1)
    assert_same(weighted_sum(q, weights), (weights[..., None] * plain(q)).sum(0), [q.table])


def test_a_linear_layer_over_a_pair(pair):
    p, q = pair
    layer = PairLinear(6, 6, 7)
    joined = torch.cat(torch.broadcast_tensors(plain(p), plain(q)), dim=-1)
    expected = linear(joined, torch.cat([layer.of_user.weight, layer.of_item.weight], dim=1), layer.of_user.bias)
    assert_same(layer(Concatenation(p, q)), expected, [p.table, q.table, *layer.parameters()])


def test_a_sparse_product():
    matrix, dense = sparse.random_array((5, 7), density=0.4, rng=0), torch.randn(7, 3, requires_grad=True)
    assert_same(SparseMatrix(matrix) @ dense, torch.tensor(matrix.toarray()).float() @ dense, [dense])


def test_a_result_is_remembered_only_for_the_same_arguments_and_while_the_weights_stand():
    class Layer:
        @remembered
        def compute(self, argument):
            return object()

    layer, argument = Layer(), []
    with remembering({}):
        first = layer.compute(argument)
        assert layer.compute(argument) is first and layer.compute([]) is not first
    assert layer.compute(argument) is not layer.compute(argument)


@pytest.mark.parametrize("has_onednn", {kernels.HAS_ONEDNN, False})
def test_a_relu_layer(has_onednn, monkeypatch):
    monkeypatch.setattr(kernels, "HAS_ONEDNN", has_onednn)
    torch.manual_seed(0)
    layer, x = ReluLayer(6, 4), torch.randn(kernels.MIN_ONEDNN_ROWS, 6, requires_grad=True)
    assert_same(layer(x), linear(x, layer.weight, layer.bias).relu(), [x, *layer.parameters()])


@pytest.mark.parametrize("has_bias", [True, False])
@pytest.mark.parametrize("x_learns", [True, False])
def test_a_linear_layer_keeps_all_of_float32s_precision(has_bias, x_learns):
    before = torch.backends.mkldnn.matmul.fp32_precision
    torch.manual_seed(0)
    layer, x = Linear(40, 20, has_bias), torch.randn(kernels.MIN_ONEDNN_ROWS, 40, requires_grad=x_learns)
    assert_same(layer(x), linear(x, layer.weight, layer.bias), [x] * x_learns + list(layer.parameters()))
    assert torch.backends.mkldnn.matmul.fp32_precision == before


def test_a_pair_layer_over_many_users():
    torch.manual_seed(0)
    users = Rows(np.sort(np.random.default_rng(0).integers(700, size=1000)), CPU)
    items = Rows(np.random.default_rng(1).integers(600, size=(2, 1000)), CPU)
    p, q = torch.randn(700, 3, requires_grad=True), torch.randn(600, 2, requires_grad=True)
    layer = PairLinear(3, 2, 4)
    assert len(users.distinct[0].array) > len(np.unique(users.array))
    weight = torch.cat([layer.of_user.weight, layer.of_item.weight], dim=1)
    plain = linear(torch.cat([p[users.index].expand(2, -1, -1), q[items.index]], dim=-1), weight, layer.of_user.bias)
    assert_same(layer(Concatenation(Vectors(p, users), Vectors(q, items))), plain, [p, q, *layer.parameters()])


def test_the_softmax_loss():
    logits = torch.randn(5, 3, requires_grad=True)
    assert_same(softmax_loss(logits[0], logits[1:]), -logits.log_softmax(0)[0], [logits])


def test_a_sparse_embedding_has_the_same_gradient_in_only_its_own_rows(pair):
    table, rows = pair[1]
    layer = Embedding(*table.shape)
    layer.weight.data, layer.sparse = table.detach(), True
    layer(rows).values.square().sum().backward()
    table[rows.index].square().sum().backward()
    assert torch.allclose(layer.weight.grad.to_dense(), table.grad)
    assert layer.weight.grad.coalesce().indices().flatten().tolist() == np.unique(rows.array).tolist()


def test_vectors_that_are_copied_out_already_give_the_same(pair):
    p, q = pair
    p_out, q_out = (Vectors(table[rows.index.flatten()], rows.copied_out) for table, rows in pair)
    layer, weights = PairLinear(6, 6, 7), torch.randn(3, 1)
    assert torch.allclose(dot(p_out.values, q_out), dot(p.values, q), atol=1e-5)
    assert torch.allclose(weighted_sum(q_out, weights), weighted_sum(q, weights), atol=1e-5)
    assert torch.allclose(layer(Concatenation(p_out, q_out)), layer(Concatenation(p, q)), atol=1e-5)
