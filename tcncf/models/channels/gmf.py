"""Generalised matrix factorisation: the element-wise product of two embeddings, in three versions."""

from collections.abc import Mapping
from dataclasses import replace

import torch
from torch import Tensor, nn

from tcncf.core.settings import Setting, Settings, When
from tcncf.data.training_data import TrainingData
from tcncf.models import recipe
from tcncf.models.batch import Items, Users
from tcncf.models.channel import Channel, DotProductChannel, Drawing, channel
from tcncf.models.channels.mlp import MLP, embedding_width
from tcncf.models.layers import Bias, Embedding, Table, dot

OUTPUT = Setting(
    "gmf_output",
    "weighted",
    "Weigh the product (NCF), squash it first (TCNCF), or only sum it (MF).",
    label="GMF output",
    choices=("weighted", "sigmoid", "dot"),
)
SHARED_EMBEDDINGS = Setting(
    "shared_embeddings",
    False,
    "GMF reads the MLP's embeddings instead of its own.",
    when=When("the MLP channel", lambda settings: "mlp" in settings.channels),
)
USE_PENALTY = replace(
    recipe.USE_PENALTY,
    when=When("a channel that ends in a dot product", lambda settings: settings.gmf_output != "sigmoid"),
)
SHARED_NEGATIVES = replace(
    recipe.SHARED_NEGATIVES,
    when=When(
        "a channel that ends in a dot product, and a channel loss or pre-training to judge it alone",
        lambda settings: settings.gmf_output != "sigmoid" and recipe.judges_channels_alone(settings),
    ),
)
# The sigmoid is 1/2 + x/4 near zero. Undoing both lets the two kinds of GMF learn at one rate.
SIGMOID_AT_ZERO = 0.5
SIGMOID_SLOPE = 0.25


class Product(Channel):
    """What the three versions share."""

    step = "product"

    def __init__(self, user_embedding: Table, item_embedding: Table, width: int) -> None:
        super().__init__()
        self.user_embedding = user_embedding
        self.item_embedding = item_embedding
        self.width = width
        self.bias = nn.Parameter(torch.zeros(()))
        self.borrows_embeddings = False

    def connect(self, channels: Mapping[str, Channel]) -> None:
        mlp = channels.get("mlp")
        if self.borrows_embeddings and isinstance(mlp, MLP):
            self.user_embedding = mlp.user_embedding
            self.item_embedding = mlp.item_embedding

    def drawing(self) -> Drawing:
        whose = "MLP's " if self.borrows_embeddings else ""
        inputs = [(f"{whose}user embedding", self.width), (f"{whose}item embedding", self.width)]
        return Drawing(inputs, [(self.step, self.width)])


class GMF(Product, DotProductChannel):
    """He et al.'s: h . (p * q) + b"""

    def __init__(self, user_embedding: Table, item_embedding: Table, width: int) -> None:
        super().__init__(user_embedding, item_embedding, width)
        self.h = nn.Parameter(torch.ones(width))

    def forward(self, users: Users, items: Items) -> Tensor:
        p = self.user_embedding(users).values  # (B, f)
        q = self.item_embedding(items)  # (n, B, f)
        return dot(self.h * p, q) + self.bias  # (n, B)

    def factors(self, users: Users) -> tuple[Tensor, Tensor]:
        return self.h * self.user_embedding(users).values, self.item_embedding.table()


class SigmoidGMF(Product):
    """The paper's: h . sigmoid(p * q) + b"""

    step = "product, sigmoid"

    def __init__(self, user_embedding: Table, item_embedding: Table, width: int) -> None:
        super().__init__(user_embedding, item_embedding, width)
        self.h = nn.Parameter(torch.ones(width))

    def forward(self, users: Users, items: Items) -> Tensor:
        p = self.user_embedding(users).values  # (B, f)
        q = self.item_embedding(items).values  # (n, B, f)
        h = self.h / SIGMOID_SLOPE
        bias = self.bias - SIGMOID_AT_ZERO * h.sum()
        return (p * q).sigmoid_() @ h + bias  # (n, B)


class MF(Product, DotProductChannel):
    """Plain matrix factorisation: p . q + b_user + b_item + b"""

    def __init__(self, user_embedding: Table, item_embedding: Table, width: int, data: TrainingData) -> None:
        super().__init__(user_embedding, item_embedding, width)
        self.user_bias = Bias(data.n_users)
        self.item_bias = Bias(data.n_items)

    def forward(self, users: Users, items: Items) -> Tensor:
        p = self.user_embedding(users).values  # (B, f)
        q = self.item_embedding(items)  # (n, B, f)
        return dot(p, q) + self.item_bias(items) + (self.user_bias(users) + self.bias)  # (n, B)

    def factors(self, users: Users) -> tuple[Tensor, Tensor]:
        return self.user_embedding(users).values, self.item_embedding.table()


@channel(
    "gmf",
    "multiplies two embeddings",
    [OUTPUT, SHARED_EMBEDDINGS, SHARED_NEGATIVES, USE_PENALTY],
    label="GMF",
    colour="#6F8FE8",
    place=1,
)
def build(data: TrainingData, settings: Settings) -> Product:
    borrows = settings.get("shared_embeddings", False)
    width = embedding_width(settings) if borrows else settings.factors
    embeddings = Embedding(data.n_users, width), Embedding(data.n_items, width)
    product: Product
    if settings.gmf_output == "dot":
        product = MF(*embeddings, width, data)
    elif settings.gmf_output == "sigmoid":
        product = SigmoidGMF(*embeddings, width)
    else:
        product = GMF(*embeddings, width)
    product.borrows_embeddings = borrows
    return product
