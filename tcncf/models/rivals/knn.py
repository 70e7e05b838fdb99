"""Nearest neighbours, among users or among items."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from tcncf.core.config import Settings
from tcncf.core.progress import Report
from tcncf.data.history import History
from tcncf.models.lookup import sparse_product
from tcncf.models.rivals.classical import Classical

_BLOCK = 128


class Neighbours(Classical):
    """similarity(a, b) = <a, b> / (|a|^(2 - 2s) |b|^(2s) + shrink), with s the asymmetry.

    Interactions are weighted by inverse document frequency, so rare ones count for more.
    """

    nearest: Tensor
    similarity: Tensor

    def __init__(self, settings: Settings, train: History) -> None:
        super().__init__(settings, train)
        self.of_users = settings.model == "user-knn"
        rows = train.n_users if self.of_users else train.n_items
        self.register_buffer("nearest", torch.zeros(rows, min(settings.neighbours, rows), dtype=torch.int32))
        self.register_buffer("similarity", torch.zeros(self.nearest.shape))
        self._graph: sparse.csr_array | None = None
        self.matrix = train.matrix if self.of_users else train.matrix.T.tocsr()
        self.rarity = np.log((1 + rows) / np.maximum(self.matrix.sum(0), 1)).astype(np.float32)
        self.rarity /= self.rarity[self.matrix.indices].mean()

    def fit(self, report: Report) -> None:
        matrix, weighted = self.matrix, sparse.csr_array(self.matrix * self.rarity**2)
        lengths, power = torch.from_numpy(weighted.sum(1)), self.settings.asymmetry
        for first in range(0, len(lengths), _BLOCK):
            report(first / len(lengths))
            block = slice(first, first + _BLOCK)
            overlap = sparse_product(weighted, torch.from_numpy(matrix[block].T.toarray("C"))).T
            similar = overlap / (lengths[block, None] ** (1 - power) * lengths**power + self.settings.shrink + 1e-9)
            similar.diagonal(first).zero_()
            self.similarity[block], self.nearest[block] = similar.topk(self.nearest.shape[1])

    def score_all(self, users: np.ndarray) -> Tensor:
        matrix = self.history.matrix
        if self._graph is None:
            rows, count = self.nearest.shape
            parts = (self.similarity.flatten().numpy(), self.nearest.flatten().numpy(), np.arange(rows + 1) * count)
            self._graph = sparse.csr_array(parts, shape=(rows, rows))
            self._graph = self._graph if self.of_users else self._graph.T.tocsr()
        if self.of_users:
            return torch.from_numpy((self._graph[users] @ matrix).toarray() * self.rarity)
        return torch.from_numpy((matrix[users] @ self._graph).toarray())
