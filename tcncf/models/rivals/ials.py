"""iALS (Hu, Koren and Volinsky 2008), solved by conjugate gradients (Takacs et al. 2011)."""

import warnings
from dataclasses import replace

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from tcncf.core.progress import Report
from tcncf.core.registry import register
from tcncf.core.settings import Between, Setting, Settings
from tcncf.data.history import History
from tcncf.data.training_data import TrainingData
from tcncf.models import recipe
from tcncf.models.batch import Items, Users
from tcncf.models.layers import Vectors, dot
from tcncf.models.memory import remembered
from tcncf.models.model import SelfTrained
from tcncf.models.rivals import ease
from tcncf.models.sparse import SparseMatrix

L2 = replace(ease.L2, default=10.0, search=Between(1, 200))
CONFIDENCE = Setting(
    "confidence", 3.0, "The extra weight iALS gives an interaction.", at_least=0, at_most=1000, search=Between(0.5, 30)
)
STARTING_SPREAD = 0.1
# Within an epoch a rough solution does, since the other side is about to move.
STEPS_PER_EPOCH = 3
STEPS_TO_SOLVE = 12
_NOT_ZERO = 1e-20


@register(
    "model",
    "ials",
    "Matrix factorisation by alternating least squares.",
    [recipe.FACTORS, L2, CONFIDENCE, *recipe.OF_EPOCHS],
    colour="#AA4499",
    marker="cross",
    place=38,
)
class IALS(SelfTrained):
    """Minimises the sum over all pairs of (1 + confidence * x) (x - p.q)^2, plus l2 (|P|^2 + |Q|^2)."""

    users: Tensor
    items: Tensor

    def __init__(self, data: TrainingData, settings: Settings) -> None:
        super().__init__(data, settings)
        self.register_buffer("users", torch.zeros(data.n_users, settings.factors))
        generator = torch.Generator().manual_seed(settings.seed)
        start = torch.randn(data.n_items, settings.factors, generator=generator)
        self.register_buffer("items", STARTING_SPREAD * start)

    def fit(self, epoch: int, report: Report) -> None:
        history = self.data.history
        report(0)
        self.users.copy_(self._improved(self.users, self.items, history.matrix, STEPS_PER_EPOCH))
        report(0.5)
        self.items.copy_(self._improved(self.items, self.users, history.by_item, STEPS_PER_EPOCH))

    def score(self, users: Users, items: Items) -> Tensor:
        return dot(self._user_vectors(users.history)[users.index], Vectors(self.items, items))

    @remembered
    def _user_vectors(self, history: History) -> Tensor:
        """Those who have done more than the model was fitted to get one solve against the fitted items."""
        newcomers = history.n_users - self.data.n_users
        vectors = torch.cat([self.users, torch.zeros(newcomers, self.settings.factors)])
        changed = np.flatnonzero(history.counts != np.pad(self.data.history.counts, (0, newcomers)))
        if len(changed):
            rows = torch.from_numpy(changed)
            vectors[rows] = self._improved(vectors[rows], self.items, history.matrix[changed], STEPS_TO_SOLVE)
        return vectors

    def _improved(self, free: Tensor, fixed: Tensor, matrix: sparse.csr_array, steps: int) -> Tensor:
        """Steps of conjugate gradients towards the best `free` for this `fixed`, for all rows at once."""
        confidence = self.settings.confidence
        gram = fixed.T @ fixed + self.settings.l2 * torch.eye(fixed.shape[1])
        with warnings.catch_warnings(action="ignore"):  # PyTorch still calls CSR tensors beta
            pattern = torch.sparse_csr_tensor(matrix.indptr, matrix.indices, matrix.data, matrix.shape)

        def left_side(vectors: Tensor) -> Tensor:
            """Of each row's normal equations."""
            dots = torch.sparse.sampled_addmm(pattern, vectors, fixed.T, beta=0).values().numpy()
            weighted = sparse.csr_array((dots, matrix.indices, matrix.indptr), shape=matrix.shape)
            return vectors @ gram + confidence * (SparseMatrix(weighted) @ fixed)

        residual = (1 + confidence) * (SparseMatrix(matrix) @ fixed) - left_side(free)
        direction = residual
        for _ in range(steps):
            image = left_side(direction)
            size = _row_dots(residual, residual)
            step = size / _row_dots(direction, image).clamp(min=_NOT_ZERO)
            free = free + step * direction
            residual = residual - step * image
            direction = residual + _row_dots(residual, residual) / size.clamp(min=_NOT_ZERO) * direction
        return free


def _row_dots(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(1, keepdim=True)
