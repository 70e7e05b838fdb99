"""Nearest neighbours, among users or among items."""

from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from tcncf.core.progress import Report
from tcncf.core.registry import register
from tcncf.core.settings import Between, Setting, Settings
from tcncf.data.history import History
from tcncf.data.training_data import TrainingData
from tcncf.models.batch import Users
from tcncf.models.memory import remembered
from tcncf.models.model import SelfTrained
from tcncf.models.sparse import SparseMatrix

SETTINGS = [
    Setting("neighbours", 100, "How many similar rows vote.", at_least=1, at_most=2000, search=Between(20, 800)),
    Setting(
        "shrink",
        10.0,
        "Damps similarities that rest on few interactions.",
        label="Shrinkage",
        at_least=0,
        at_most=1e6,
        search=Between(0.1, 300),
    ),
    Setting(
        "asymmetry",
        0.5,
        "How much a busy neighbour is discounted; 0.5 is cosine.",
        at_least=0,
        at_most=1,
        search=Between(0.3, 1.0, log=False),
    ),
]
_BLOCK = 128
_NOT_ZERO = 1e-9


class Similarity:
    """Between the rows a and b of a matrix: <a, b> / (|a|^(2 - 2s) |b|^(2s) + shrink), with s the asymmetry.

    Columns are weighted by inverse document frequency, so that rare ones count for more. Only the first `voters`
    rows count in those weights, and only they can be neighbours.
    """

    def __init__(self, matrix: sparse.csr_array, settings: Settings, voters: int | None = None) -> None:
        self.matrix = matrix
        self.settings = settings
        voting = matrix[:voters]
        self.voters = voting.shape[0]
        rarity = np.log((1 + self.voters) / np.maximum(voting.sum(0), 1)).astype(np.float32)
        self.rarity = rarity / rarity[voting.indices].mean()
        self.weighted = SparseMatrix(matrix * self.rarity**2)
        self.squared_lengths = torch.from_numpy(self.weighted.matrix.sum(1))

    def nearest(self, rows: np.ndarray) -> tuple[Tensor, Tensor]:
        """For each of these rows: the similarities of its nearest other rows, and which they are."""
        lengths, asymmetry = self.squared_lengths, self.settings.asymmetry
        overlap = (self.weighted @ torch.from_numpy(self.matrix[rows].T.toarray("C"))).T
        scale = lengths[rows, None] ** (1 - asymmetry) * lengths**asymmetry
        similarity = overlap / (scale + self.settings.shrink + _NOT_ZERO)
        similarity[np.arange(len(rows)), rows] = 0
        values, others = similarity[:, : self.voters].topk(min(self.settings.neighbours, self.voters))
        return values, others


@register(
    "model", "user-knn", "What the most similar users chose.", SETTINGS, colour="#B08968", marker="square", place=33
)
class UserKNN(SelfTrained):
    """Nothing is fitted: neighbours are found in the history that it is given, among the trained users."""

    def score_all(self, users: Users) -> Tensor:
        similarity = self.similarity(users.history)
        scores = np.empty((len(users.array), users.history.n_items), np.float32)
        for first in range(0, len(scores), _BLOCK):
            block = slice(first, first + _BLOCK)
            neighbours = _as_graph(*similarity.nearest(users.array[block]), users.history.n_users)
            scores[block] = (neighbours @ users.history.matrix).toarray() * similarity.rarity
        return torch.from_numpy(scores)

    @remembered
    def similarity(self, history: History) -> Similarity:
        return Similarity(history.matrix, self.settings, voters=self.data.n_users)


@register(
    "model", "item-knn", "The items most similar to the user's own.", SETTINGS, colour="#CC6677", marker="x", place=34
)
class ItemKNN(SelfTrained):
    nearest: Tensor
    similarity: Tensor

    def __init__(self, data: TrainingData, settings: Settings) -> None:
        super().__init__(data, settings)
        shape = (data.n_items, min(settings.neighbours, data.n_items))
        self.register_buffer("nearest", torch.zeros(shape, dtype=torch.int32))
        self.register_buffer("similarity", torch.zeros(shape))

    def fit(self, epoch: int, report: Report) -> None:
        similarity = Similarity(self.data.history.by_item, self.settings)
        for items in np.split(np.arange(self.data.n_items), range(_BLOCK, self.data.n_items, _BLOCK)):
            report(items[0] / self.data.n_items)
            values, others = similarity.nearest(items)
            rows = torch.from_numpy(items)
            self.similarity[rows] = values
            self.nearest[rows] = others.int()

    def score_all(self, users: Users) -> Tensor:
        own = users.history.matrix[users.array]
        return torch.from_numpy((own @ self._votes).toarray())

    @cached_property
    def _votes(self) -> sparse.csr_array:
        """Row j says how much having item j adds to each item's score."""
        return _as_graph(self.similarity, self.nearest, self.data.n_items).T.tocsr()


def _as_graph(similarity: Tensor, nearest: Tensor, columns: int) -> sparse.csr_array:
    rows, count = nearest.shape
    parts = (similarity.flatten().numpy(), nearest.flatten().numpy(), np.arange(rows + 1) * count)
    return sparse.csr_array(parts, shape=(rows, columns))
