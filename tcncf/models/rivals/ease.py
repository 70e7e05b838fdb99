"""EASE (Steck 2019): with P = (X'X + l2 I)^-1, a user with the interactions x scores x - x P / diag(P)."""

import torch
from torch import Tensor

from tcncf.core.errors import UserError
from tcncf.core.progress import Report
from tcncf.core.registry import register
from tcncf.core.settings import Between, Setting, Settings
from tcncf.data.training_data import TrainingData
from tcncf.models.batch import Users
from tcncf.models.model import SelfTrained
from tcncf.models.sparse import SparseMatrix

L2 = Setting(
    "l2", 500.0, "The ridge penalty of EASE and iALS.", label="L2", above=0, at_most=1e9, search=Between(20, 5000)
)
_BLOCK = 256
# The matrix and its Cholesky factor in double precision, and four single-precision copies of the inverse.
_BYTES_PER_CELL = 32


@register(
    "model", "ease", "One linear item-to-item map, solved exactly.", [L2], colour="#6B7B8C", marker="diamond", place=36
)
class EASE(SelfTrained):
    """With fewer users than items it inverts K = XX' + l2 I instead, since P = (I - X' K^-1 X) / l2."""

    inverse: Tensor
    diagonal: Tensor

    def __init__(self, data: TrainingData, settings: Settings) -> None:
        super().__init__(data, settings)
        self.inverts_users = data.n_users < data.n_items
        self.chosen = SparseMatrix(data.history.matrix)  # X
        side = min(data.n_users, data.n_items)
        self.register_buffer("inverse", torch.empty(side, side))
        self.register_buffer("diagonal", torch.zeros(data.n_items))

    @classmethod
    def bytes_needed(cls, data: TrainingData, settings: Settings) -> int:
        return _BYTES_PER_CELL * min(data.n_users, data.n_items) ** 2

    def fit(self, epoch: int, report: Report) -> None:
        rows = self.chosen if self.inverts_users else self.chosen.T
        gram = torch.empty(self.inverse.shape, dtype=torch.float64)
        for first in range(0, len(gram), _BLOCK):
            report(first / len(gram) / 2)
            block = slice(first, first + _BLOCK)
            gram[block] = (rows @ torch.from_numpy(rows.matrix[block].T.toarray("C"))).T
        gram.diagonal().add_(self.settings.l2)
        factor, failed = torch.linalg.cholesky_ex(gram)
        if failed:
            raise UserError(f"EASE cannot invert this data's matrix: raise {L2.option}.")
        self.inverse.copy_(torch.cholesky_inverse(factor, out=gram))
        self.diagonal.copy_(self._diagonal_of_p() if self.inverts_users else self.inverse.diagonal())

    def score_all(self, users: Users) -> Tensor:
        own = users.history.matrix[users.array]
        x = torch.from_numpy(own.toarray())  # (B, items)
        if self.inverts_users:
            like_users = self.inverse @ (self.chosen @ x.T)  # K^-1 X x', (users, B)
            x_p = (x - (self.chosen.T @ like_users).T) / self.settings.l2
        else:
            x_p = SparseMatrix(own) @ self.inverse
        return x - x_p / self.diagonal

    def _diagonal_of_p(self) -> Tensor:
        explained = torch.empty_like(self.diagonal)
        for first in range(0, len(explained), _BLOCK):
            items = self.chosen.T.matrix[first : first + _BLOCK]
            products = (SparseMatrix(items) @ self.inverse) * torch.from_numpy(items.toarray())
            explained[first : first + _BLOCK] = products.sum(1)
        return (1 - explained) / self.settings.l2
