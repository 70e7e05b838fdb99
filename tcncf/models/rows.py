"""Indices into a table, and operations on the rows they name whose gradients are sums over sorted rows.

PyTorch's own scatter is slow on a CPU and differs from run to run on a GPU. Here a batch's indices are sorted
once, and every table's gradient is one `embedding_bag` call. Channels never call these: see layers.py.
"""

from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

# oneDNN compiles and keeps a kernel for each shape, so a large count of rows is rounded up to a usual one.
USUAL_COUNTS_FROM = 256
COUNT_STEP = 64


class _ByTableRow(NamedTuple):
    """A batch's indices, grouped by the table row that they name."""

    positions: Tensor  # in the flattened batch
    users: Tensor  # each position's place along the last axis
    starts: Tensor  # of each table row's group


class Rows:
    """Indices into a table. The last axis runs over the users of a batch, or has length 1 if all share them."""

    def __init__(self, index: np.ndarray, device: torch.device) -> None:
        self.array = np.ascontiguousarray(index, np.int64)
        self.index = torch.from_numpy(self.array).to(device)

    @property
    def are_shared(self) -> bool:
        return self.array.ndim == 2 and self.array.shape[1] == 1

    def take(self, table: Tensor) -> Tensor:
        """table[index]"""
        return _Take.apply(table, self)

    def plus(self, table: Tensor, vectors: Tensor) -> Tensor:
        """table[index] + vectors"""
        if self.are_shared:
            return self.take(table) + vectors
        return _Plus.apply(table, vectors, self)

    def dot(self, table: Tensor, vectors: Tensor) -> Tensor:
        """(table[index] * vectors).sum(-1)"""
        if self.are_shared:
            return self.take(table)[:, 0] @ vectors.T
        return _Dot.apply(table, vectors, self)

    def weighted_sum(self, table: Tensor, weights: Tensor) -> Tensor:
        """(table[index] * weights[..., None]).sum(0), for weights that are not learned"""
        return _WeightedSum.apply(table, weights.expand(self.index.shape), self)

    @cached_property
    def distinct(self) -> tuple[Rows, Rows]:
        """One row for each run of equal indices, perhaps with spare ones after them, and the run of each index."""
        begins_run = np.diff(self.array, prepend=-1) != 0
        firsts, device = self.array[begins_run], self.index.device
        if len(firsts) > USUAL_COUNTS_FROM:
            firsts = np.pad(firsts, (0, -len(firsts) % COUNT_STEP), mode="edge")
        return Rows(firsts, device), Rows(begins_run.cumsum() - 1, device)

    @cached_property
    def copied_out(self) -> Rows:
        """These indices' stand-in for a table that is table[index.flatten()] already."""
        return _CopiedOut(np.arange(self.array.size).reshape(self.array.shape), self.index.device)

    def sum_by_row(self, values: Tensor, table_length: int, weights: Tensor | None = None) -> Tensor:
        """The transpose of `take`; or, with weights, of `dot`, where `values` holds a vector per user."""
        positions, users, starts = self._by_table_row
        unused_rows = starts.new_full((table_length - len(starts),), len(positions))
        starts = torch.cat([starts, unused_rows])
        if weights is None:
            return embedding_bag(positions, values.reshape(len(positions), -1).contiguous(), starts, mode="sum")
        weights = weights.flatten().index_select(0, positions)
        return embedding_bag(users, values, starts, mode="sum", per_sample_weights=weights)

    @cached_property
    def _by_table_row(self) -> _ByTableRow:
        flat = self.array.reshape(-1)
        # Sorting each index with its position packed into the low bits is several times faster than an argsort.
        position_bits = len(flat).bit_length()
        fits_32_bits = int(flat.max()).bit_length() + position_bits < 32
        kind: Any = np.int32 if fits_32_bits else np.int64
        packed = (flat.astype(kind) << position_bits) | np.arange(len(flat), dtype=kind)
        packed.sort()
        positions = (packed & ((1 << position_bits) - 1)).astype(np.int32)
        batch = self.array.shape[-1]
        users = positions - positions // batch * batch  # NumPy divides faster than it takes a remainder
        counts = np.bincount(flat)
        starts = (counts.cumsum() - counts).astype(np.int32)
        return _ByTableRow(*(torch.from_numpy(part).to(self.index.device) for part in (positions, users, starts)))


class _CopiedOut(Rows):
    """With nothing left to look up, each operation is its plain line."""

    def take(self, table: Tensor) -> Tensor:
        return table.view(*self.array.shape, -1)

    def plus(self, table: Tensor, vectors: Tensor) -> Tensor:
        return self.take(table) + vectors

    def dot(self, table: Tensor, vectors: Tensor) -> Tensor:
        return table @ vectors.T if self.are_shared else (self.take(table) * vectors).sum(-1)

    def weighted_sum(self, table: Tensor, weights: Tensor) -> Tensor:
        return (self.take(table) * weights[..., None]).sum(0)

    @cached_property
    def distinct(self) -> tuple[Rows, Rows]:
        return self, self


class _Take(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, rows: Rows) -> Tensor:
        ctx.rows = rows
        ctx.table_length = len(table)
        # Not a view, so that callers may change it in place.
        taken = table.new_empty(*rows.index.shape, table.shape[1])
        torch.index_select(table, 0, rows.index.flatten(), out=taken.flatten(0, -2))
        return taken

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.rows.sum_by_row(gradient, ctx.table_length), None


class _Plus(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, vectors: Tensor, rows: Rows) -> Tensor:
        ctx.rows = rows
        ctx.table_length = len(table)
        total = rows.take(table)
        total += vectors
        return total

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        # The same as gradient.sum(0), which takes ten times as long in bfloat16.
        columns = _positions_by_column(*gradient.shape[:2], gradient.device)
        of_vectors = embedding_bag(columns, gradient.flatten(0, 1), mode="sum")
        return ctx.rows.sum_by_row(gradient, ctx.table_length), of_vectors, None


@lru_cache(maxsize=4)
def _positions_by_column(rows: int, columns: int, device: torch.device) -> Tensor:
    return torch.arange(rows * columns, device=device).view(rows, columns).T.contiguous()


class _Dot(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, vectors: Tensor, rows: Rows) -> Tensor:
        ctx.rows = rows
        ctx.save_for_backward(table, vectors)
        products = rows.take(table)
        products *= vectors
        return products @ table.new_ones(table.shape[1])  # a faster sum over the last axis

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        table, vectors = (tensor.detach() for tensor in ctx.saved_tensors)
        return ctx.rows.sum_by_row(vectors, len(table), gradient), ctx.rows.weighted_sum(table, gradient), None


class _WeightedSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, weights: Tensor, rows: Rows) -> Tensor:
        ctx.rows = rows
        ctx.table_length = len(table)
        ctx.weights = weights
        return embedding_bag(rows.index.T, table.detach(), mode="sum", per_sample_weights=weights.T)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.rows.sum_by_row(gradient.contiguous(), ctx.table_length, ctx.weights), None, None
