"""The layers that channels are made of. Each gives what its plain PyTorch line gives, only sooner.

Shapes: B users in a batch, n items for each of them, d a layer's width.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, softplus

from tcncf.models import kernels
from tcncf.models.memory import remembered
from tcncf.models.rows import Rows


class Vectors(NamedTuple):
    """table[index], not yet copied out: most layers are faster if they work on the table first."""

    table: Tensor
    rows: Rows

    @property
    def values(self) -> Tensor:
        return self.rows.take(self.table)


class Table(nn.Module):
    """Has a vector for every user, or for every item."""

    def table(self) -> Tensor:
        raise NotImplementedError

    def forward(self, rows: Rows) -> Vectors:
        return Vectors(self.table(), rows)

    def penalty(self, random: np.random.Generator) -> Tensor | float:
        """A loss of the table's own, added to every batch's."""
        return 0.0


class Embedding(Table):
    """nn.Embedding. Its weights are set by `Channel.initialise`."""

    def __init__(self, rows: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(rows, width))
        # As in nn.Embedding: the gradient holds only the rows that were read.
        self.sparse = False

    def table(self) -> Tensor:
        return self.weight

    def forward(self, rows: Rows) -> Vectors:
        if not (self.sparse and self.training):
            return Vectors(self.weight, rows)
        return Vectors(embedding(rows.index.flatten(), self.weight, sparse=True), rows.copied_out)


class Bias(nn.Module):
    """A learned number for every user, or for every item, starting at zero and free of decay."""

    def __init__(self, rows: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(rows, 1))

    def forward(self, rows: Rows) -> Tensor:
        return rows.take(self.weight).squeeze(-1)


def dot(p: Tensor, q: Vectors) -> Tensor:  # (B, d), (n, B, d) -> (n, B)
    """(p * q).sum(-1)"""
    return q.rows.dot(q.table, p)


def weighted_sum(vectors: Vectors, weights: Tensor) -> Tensor:  # (n, B, d), (n, 1) -> (B, d)
    """(weights[..., None] * vectors).sum(0)"""
    return vectors.rows.weighted_sum(vectors.table, weights)


class Linear(nn.Linear):
    """W x + b, for inputs whose shapes repeat from step to step, such as a whole table."""

    def forward(self, x: Tensor) -> Tensor:
        return kernels.linear(x, self.weight, self.bias)


class Concatenation(NamedTuple):
    """[p, q] for every pair of a user and an item, not yet copied out."""

    p: Vectors
    q: Vectors


class PairLinear(nn.Module):
    """nn.Linear over [p, q]. Since W [p, q] = W1 p + W2 q, each user and each item is multiplied only once."""

    def __init__(self, user_width: int, item_width: int, outputs: int) -> None:
        super().__init__()
        self.of_user = Linear(user_width, outputs)
        self.of_item = Linear(item_width, outputs, bias=False)

    def forward(self, pair: Concatenation) -> Tensor:  # (n, B, outputs)
        p, q = pair
        distinct_users, places = p.rows.distinct
        user_part = places.take(self.of_user(distinct_users.take(p.table)))
        if self.training and q.rows.array.size < len(q.table):
            return self.of_item(q.values) + user_part
        return q.rows.plus(self._of_every_item(q.table), user_part)

    @remembered
    def _of_every_item(self, table: Tensor) -> Tensor:
        return self.of_item(table)


class ReluLayer(nn.Linear):
    """relu(W x + b)"""

    def forward(self, x: Tensor) -> Tensor:
        return kernels.linear_relu(x, self.weight, self.bias)


class Tower(nn.Module):
    """ReLU layers of these widths over a concatenation."""

    def __init__(self, user_width: int, item_width: int, widths: Sequence[int], bfloat16: bool = False) -> None:
        super().__init__()
        self.input_widths = (user_width, item_width)
        self.widths = tuple(widths)
        self.trains_in_bfloat16 = bfloat16
        self.first = PairLinear(user_width, item_width, widths[0])
        self.layers = nn.ModuleList(ReluLayer(inputs, outputs) for inputs, outputs in pairwise(widths))

    def forward(self, pair: Concatenation) -> Tensor:  # (n, B, last width)
        return self.activations(pair)[-1]

    def activations(self, pair: Concatenation) -> list[Tensor]:
        with torch.autocast("cpu", enabled=self.trains_in_bfloat16 and self.training):
            first = kernels.relu(self.first(pair))
            hidden = [first.flatten(0, 1)]  # (n * B, d)
            for layer in self.layers:
                hidden.append(layer(hidden[-1]))
        return [values.unflatten(0, first.shape[:2]) for values in hidden]


class Output(nn.Linear):
    """h . x + b: one logit from a last layer."""

    def __init__(self, width: int) -> None:
        super().__init__(width, 1)

    def forward(self, hidden: Tensor) -> Tensor:  # (n, B, d) -> (n, B)
        weighted = hidden @ self.weight[0].to(hidden.dtype)
        return weighted.float() + self.bias


def softmax_loss(positive: Tensor, negatives: Tensor) -> Tensor:  # (B,), (n, B) -> (B,)
    """-log of the positive's share of the softmax: log(1 + sum of exp(negative - positive))"""
    return softplus(kernels.logsumexp(negatives) - positive)


def halving(width: int, depth: int) -> list[int]:
    """The layers of a tower whose input has this width."""
    return [max(1, width // 2**layer) for layer in range(1, depth + 1)]
