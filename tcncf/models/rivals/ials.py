"""iALS (Hu, Koren and Volinsky 2008), solved by conjugate gradients (Takacs et al. 2011)."""

import warnings

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from tcncf.core.config import Settings
from tcncf.core.progress import Report
from tcncf.data.history import History
from tcncf.models.lookup import sparse_product
from tcncf.models.rivals.classical import Classical

CONJUGATE_STEPS = 3


class Ials(Classical):
    """Minimises sum over all pairs of (1 + confidence * x) (x - p.q)^2, plus l2 (|P|^2 + |Q|^2)."""

    users: Tensor
    items: Tensor

    def __init__(self, settings: Settings, train: History) -> None:
        super().__init__(settings, train)
        generator = torch.Generator().manual_seed(settings.seed)
        self.register_buffer("users", torch.zeros(train.n_users, settings.factors))
        self.register_buffer("items", 0.1 * torch.randn(train.n_items, settings.factors, generator=generator))

    def fit(self, report: Report) -> None:
        report(0)
        self._solve(self.users, self.items, self.history.matrix)
        report(0.5)
        self._solve(self.items, self.users, self.history.by_item.astype(np.float32))

    def _solve(self, free: Tensor, fixed: Tensor, matrix: sparse.csr_array) -> None:
        """Improve every row of `free` at once, in place."""
        confidence = self.settings.confidence
        gram = fixed.T @ fixed + self.settings.l2 * torch.eye(fixed.shape[1])
        with warnings.catch_warnings(action="ignore"):  # PyTorch still calls CSR tensors beta
            pattern = torch.sparse_csr_tensor(matrix.indptr, matrix.indices, matrix.data, matrix.shape)

        def apply(vectors: Tensor) -> Tensor:
            dots = torch.sparse.sampled_addmm(pattern, vectors, fixed.T, beta=0).values().numpy()
            weighted = sparse.csr_array((dots, matrix.indices, matrix.indptr), shape=matrix.shape)
            return vectors @ gram + confidence * sparse_product(weighted, fixed)

        residual = direction = (1 + confidence) * sparse_product(matrix, fixed) - apply(free)
        for _ in range(CONJUGATE_STEPS):
            image, size = apply(direction), residual.square().sum(1, keepdim=True)
            step = size / (direction * image).sum(1, keepdim=True).clamp(min=1e-20)
            free += step * direction
            residual = residual - step * image
            direction = residual + residual.square().sum(1, keepdim=True) / size.clamp(min=1e-20) * direction

    def score_all(self, users: np.ndarray) -> Tensor:
        return self.users[users] @ self.items.T

    def score_some(self, users: np.ndarray, items: Tensor) -> Tensor:
        return (self.users[users, None] * self.items[items]).sum(2)
