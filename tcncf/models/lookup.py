"""Table look-ups whose gradients are sums over sorted rows.

PyTorch's own scatter is slow on a CPU and differs from run to run on a GPU. Here a batch's indices
are sorted once, and every table's gradient is one `embedding_bag` call.
"""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag


class Rows:
    """Indices into a table. The last axis runs over the users of a batch."""

    def __init__(self, index: np.ndarray, device: torch.device) -> None:
        self.array = np.ascontiguousarray(index, np.int64)
        self.index = torch.from_numpy(self.array).to(device)

    def take(self, table: Tensor) -> Tensor:
        """table[index]"""
        return _Take.apply(table, self)

    def plus(self, table: Tensor, vectors: Tensor) -> Tensor:
        """table[index] + vectors"""
        return _Plus.apply(table, vectors, self)

    def dot(self, table: Tensor, vectors: Tensor) -> Tensor:
        """(table[index] * vectors).sum(-1)"""
        return _Dot.apply(table, vectors, self)

    def blend(self, table: Tensor, weights: Tensor) -> Tensor:
        """(table[index] * weights[..., None]).sum(0), for weights that are not learned"""
        return _Blend.apply(table, weights.expand(self.index.shape), self)

    @cached_property
    def distinct(self) -> tuple["Rows", "Rows"]:
        """One row for each run of equal indices, and the run that each index is in."""
        begins = np.diff(self.array, prepend=-1) != 0
        return Rows(self.array[begins], self.index.device), Rows(begins.cumsum() - 1, self.index.device)

    @cached_property
    def _sorted(self) -> tuple[Tensor, ...]:
        """Grouped by table row: the positions, their users, and where each group starts."""
        flat, device = self.array.reshape(-1), self.index.device
        # Sorting each index with its position packed below it is several times faster than an argsort.
        shift = len(flat).bit_length()
        kind: Any = np.int32 if int(flat.max()) << shift < 2**31 - len(flat) else np.int64
        keys = flat.astype(kind) << shift | np.arange(len(flat), dtype=kind)
        if self.array.ndim > 1 or (flat[1:] < flat[:-1]).any():
            keys.sort()
        order, counts = (keys & (1 << shift) - 1).astype(np.int32), np.bincount(flat)
        users = order - order // self.array.shape[-1] * self.array.shape[-1]
        starts = (counts.cumsum() - counts).astype(np.int32)
        return tuple(torch.from_numpy(part).to(device) for part in (order, users, starts))

    def sum_by_row(self, values: Tensor, rows: int, weights: Tensor | None = None) -> Tensor:
        """The transpose of `take`; or, with weights, of `dot`, where `values` holds a vector per user."""
        order, users, starts = self._sorted
        starts = torch.cat([starts, starts.new_full((rows - len(starts),), len(order))])
        if weights is None:
            return embedding_bag(order, values.reshape(len(order), -1).contiguous(), starts, mode="sum")
        weights = weights.flatten().index_select(0, order)
        return embedding_bag(users, values, starts, mode="sum", per_sample_weights=weights)


class EveryRow:
    """Stands in for `Rows` when every user meets the whole table."""

    def __init__(self, users: int) -> None:
        self.users = users

    def take(self, table: Tensor) -> Tensor:
        return table[:, None].expand(-1, self.users, -1).clone(memory_format=torch.contiguous_format)

    def plus(self, table: Tensor, vectors: Tensor) -> Tensor:
        return table[:, None] + vectors

    def dot(self, table: Tensor, vectors: Tensor) -> Tensor:
        return table @ vectors.T


def sparse_product(matrix: sparse.csr_array, dense: Tensor) -> Tensor:
    """matrix @ dense, on all threads."""
    columns, starts, values = (
        torch.from_numpy(part).to(dense.device) for part in (matrix.indices, matrix.indptr[:-1], matrix.data)
    )
    return embedding_bag(columns, dense.contiguous(), starts, mode="sum", per_sample_weights=values)


class _Take(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, rows: Rows) -> Tensor:
        ctx.rows, ctx.length = rows, len(table)
        # Not a view, so that callers may change it in place.
        taken = table.new_empty(*rows.index.shape, table.shape[1])
        torch.index_select(table, 0, rows.index.flatten(), out=taken.flatten(0, -2))
        return taken

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.rows.sum_by_row(gradient, ctx.length), None


class _Plus(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, vectors: Tensor, rows: Rows) -> Tensor:
        ctx.rows, ctx.length = rows, len(table)
        return rows.take(table).add_(vectors)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        # gradient.sum(0), which takes ten times as long in bfloat16
        of_vectors = embedding_bag(_columns(*gradient.shape[:2], gradient.device), gradient.flatten(0, 1), mode="sum")
        return ctx.rows.sum_by_row(gradient, ctx.length), of_vectors, None


@lru_cache(maxsize=4)
def _columns(rows: int, columns: int, device: torch.device) -> Tensor:
    """The flat positions in each column of a matrix."""
    return torch.arange(rows * columns, device=device).view(rows, columns).T.contiguous()


class _Dot(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, vectors: Tensor, rows: Rows) -> Tensor:
        ctx.rows = rows
        ctx.save_for_backward(table, vectors)
        return rows.take(table).mul_(vectors) @ table.new_ones(table.shape[1])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        table, vectors = (tensor.detach() for tensor in ctx.saved_tensors)
        return ctx.rows.sum_by_row(vectors, len(table), gradient), ctx.rows.blend(table, gradient), None


class _Blend(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, weights: Tensor, rows: Rows) -> Tensor:
        ctx.rows, ctx.length, ctx.weights = rows, len(table), weights
        return embedding_bag(rows.index.T, table.detach(), mode="sum", per_sample_weights=weights.T)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.rows.sum_by_row(gradient.contiguous(), ctx.length, ctx.weights), None, None


class _Relu(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor) -> Tensor:
        ctx.mark_dirty(values)
        ctx.save_for_backward(values.relu_())
        return values

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return torch.ops.aten.threshold_backward(gradient, *ctx.saved_tensors, 0, grad_input=gradient)


def relu_(values: Tensor) -> Tensor:
    """A ReLU that overwrites its gradient as well as its input. Its result must be used only once."""
    return _Relu.apply(values)
