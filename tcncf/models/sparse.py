"""A sparse matrix times a dense one, on all threads and with a gradient."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag


class SparseMatrix:
    """`SparseMatrix(matrix) @ dense` is `matrix @ dense`. Only the dense side learns."""

    def __init__(self, matrix: sparse.sparray) -> None:
        self.matrix = sparse.csr_array(matrix, dtype=np.float32)

    @cached_property
    def T(self) -> SparseMatrix:
        return SparseMatrix(self.matrix.T)

    def __matmul__(self, dense: Tensor) -> Tensor:
        return _Product.apply(self, dense)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: SparseMatrix, dense: Tensor) -> Tensor:
        ctx.left = left
        columns, starts, values = (
            torch.from_numpy(part).to(dense.device)
            for part in (left.matrix.indices, left.matrix.indptr[:-1], left.matrix.data)
        )
        return embedding_bag(columns, dense.detach().contiguous(), starts, mode="sum", per_sample_weights=values)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, ctx.left.T @ gradient
