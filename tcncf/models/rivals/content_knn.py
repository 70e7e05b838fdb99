"""The mean cosine between an item's words and attributes and those of the user's items."""

import numpy as np
import torch
from torch import Tensor

from tcncf.core.errors import UserError
from tcncf.core.registry import register
from tcncf.core.settings import Settings
from tcncf.data.content import content_of
from tcncf.data.training_data import TrainingData
from tcncf.models.batch import Items, Users
from tcncf.models.model import SelfTrained
from tcncf.models.sparse import SparseMatrix

# Popularity, with too little weight to do more than order the items that are described alike.
TIE_BREAK = 1e-4
_BLOCK = 256


@register(
    "model",
    "content-knn",
    "The items whose words and attributes are most like those of the user's own.",
    colour="#E7298A",
    marker="hourglass",
    place=35,
)
class ContentKNN(SelfTrained):
    scores_new_items = True

    def __init__(self, data: TrainingData, settings: Settings) -> None:
        super().__init__(data, settings)
        self.known, self.new = content_of(data.items, data.new_items)
        if self.known.shape[1] == 0:
            raise UserError("content-knn needs items with titles or attributes, and this data has none.")

    def score(self, users: Users, items: Items) -> Tensor:
        content = SparseMatrix(self.new if items.are_new else self.known)
        sums = users.history.matrix[users.array] @ self.known  # (B, words)
        lengths = torch.from_numpy(np.maximum(users.history.counts[users.array], 1))
        index = items.index.expand(-1, len(lengths))
        scores = torch.empty(index.shape)
        for first in range(0, len(lengths), _BLOCK):
            block = slice(first, first + _BLOCK)
            every_item = content @ torch.from_numpy(sums[block].T.toarray("C"))  # (items, block)
            scores[:, block] = every_item.gather(0, index[:, block]) / lengths[block]
        if items.are_new:
            return scores
        counts = users.history.item_counts
        return scores + TIE_BREAK * torch.from_numpy(counts[items.array] / counts.max()).float()
