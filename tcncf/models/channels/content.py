"""Ours: an item is what its words and attributes say, so an item that nobody has yet can be scored."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from tcncf.core.errors import UserError
from tcncf.core.settings import Between, Settings
from tcncf.data.content import content_of
from tcncf.data.training_data import TrainingData
from tcncf.models import recipe
from tcncf.models.batch import Items, Users
from tcncf.models.channel import DotProductChannel, Drawing, channel
from tcncf.models.layers import Embedding, Vectors, dot
from tcncf.models.memory import remembered
from tcncf.models.sparse import SparseMatrix

# Decay wears away rare words, which the penalty per use leaves alone.
USE_PENALTY = replace(recipe.USE_PENALTY, search=Between(0.005, 0.2))


@channel(
    "content",
    "reads an item's words and attributes",
    [recipe.SHARED_NEGATIVES, USE_PENALTY],
    label="Content",
    colour="#CC79A7",
    place=6,
)
class Content(DotProductChannel):
    """p . (x W) + b, where x holds the item's TF-IDF weights and attributes"""

    scores_new_items = True
    leads = True

    def __init__(self, data: TrainingData, settings: Settings) -> None:
        super().__init__()
        known, new = content_of(data.items, data.new_items)
        if known.shape[1] == 0:
            raise UserError("The content channel needs items with titles or attributes, and this data has none.")
        self.content = SparseMatrix(known)  # (items, words)
        self.new_content = SparseMatrix(new)
        self.user_embedding = Embedding(data.n_users, settings.factors)
        self.word_embedding = Embedding(known.shape[1], settings.factors)
        self.bias = nn.Parameter(torch.zeros(()))

    def forward(self, users: Users, items: Items) -> Tensor:
        p = self.user_embedding(users).values  # (B, f)
        q = Vectors(self.item_table(items.are_new), items)  # (n, B, f)
        return dot(p, q) + self.bias  # (n, B)

    @remembered
    def item_table(self, are_new: bool) -> Tensor:  # (items, f)
        x = self.new_content if are_new else self.content
        return x @ self.word_embedding.table()

    def factors(self, users: Users) -> tuple[Tensor, Tensor]:
        return self.user_embedding(users).values, self.item_table(False)

    def drawing(self) -> Drawing:
        words, width = self.word_embedding.weight.shape
        return Drawing([("user embedding", width), ("item words, attributes", words)], [("product", width)])
