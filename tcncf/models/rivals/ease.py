"""EASE (Steck 2019): with P = (X'X + l2 I)^-1, scores are X - X P / diag(P)."""

import numpy as np
import torch
from torch import Tensor

from tcncf.core.config import Settings
from tcncf.core.errors import UserError
from tcncf.core.progress import Report
from tcncf.data.history import History
from tcncf.models.lookup import sparse_product
from tcncf.models.rivals.classical import Classical

_BLOCK = 256


class Ease(Classical):
    """With fewer users than items it inverts K = XX' + l2 I instead, since X P = K^-1 X."""

    inverse: Tensor
    diagonal: Tensor

    def __init__(self, settings: Settings, train: History) -> None:
        super().__init__(settings, train)
        self.of_users, side = train.n_users < train.n_items, min(train.n_users, train.n_items)
        self.columns = train.matrix.T.tocsr()
        self.register_buffer("inverse", torch.zeros(side, side))
        self.register_buffer("diagonal", torch.zeros(train.n_items))

    def fit(self, report: Report) -> None:
        rows = self.history.matrix if self.of_users else self.columns
        gram = torch.empty(self.inverse.shape, dtype=torch.float64)
        for first in range(0, len(gram), _BLOCK):
            report(first / len(gram) / 2)
            block = slice(first, first + _BLOCK)
            gram[block] = sparse_product(rows, torch.from_numpy(rows[block].T.toarray("C"))).T
        gram.diagonal().add_(self.settings.l2)
        factor, failed = torch.linalg.cholesky_ex(gram)
        if failed:
            raise UserError("EASE cannot invert this data's matrix: raise L2 (--l2).")
        self.inverse.copy_(torch.cholesky_inverse(factor, out=gram))
        if not self.of_users:
            self.diagonal.copy_(self.inverse.diagonal())
            return
        for first in range(0, len(self.diagonal), _BLOCK):
            block = self.columns[first : first + _BLOCK]
            explained = (sparse_product(block, self.inverse) * torch.from_numpy(block.toarray())).sum(1)
            self.diagonal[first : first + _BLOCK] = (1 - explained) / self.settings.l2

    def score_all(self, users: np.ndarray) -> Tensor:
        own = self.history.matrix[users]
        if self.of_users:
            product = sparse_product(self.columns, self.inverse[users].T).T
        else:
            product = sparse_product(own, self.inverse)
        return torch.from_numpy(own.toarray()) - product / self.diagonal
