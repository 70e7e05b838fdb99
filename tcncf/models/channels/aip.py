"""The paper's third channel, for auxiliary information: a tower over autoencoder codes and attributes."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from tcncf.core.errors import UserError
from tcncf.core.progress import Report, part_of
from tcncf.core.settings import Setting, Settings, When
from tcncf.data.training_data import TrainingData
from tcncf.models import hardware, recipe
from tcncf.models.autoencoder import Autoencoder
from tcncf.models.batch import Items, Users
from tcncf.models.channel import Channel, Drawing, channel, tower_drawing
from tcncf.models.layers import Concatenation, Linear, Output, Table, Tower, Vectors, halving
from tcncf.models.memory import remembered
from tcncf.models.model import Once, Tensors
from tcncf.models.rows import Rows

ATTRIBUTE_WIDTH = 8  # the paper's
# A batch this many times smaller than a table has just its own rows made.
FEW_ROWS = 3
ATTRIBUTES = Setting("attributes", True, "AIP reads user and item attributes.")
AUTOENCODERS = Setting("autoencoders", True, "AIP reads the autoencoders' codes.")
CORRUPTION = replace(recipe.CORRUPTION, when=When("autoencoders", lambda settings: settings.autoencoders))


class Auxiliary(Table):
    """[the autoencoder's code of the interactions, a linear map of the attributes], for every user or every item."""

    codes: Tensor
    features: Tensor

    def __init__(self, features: np.ndarray, other_side: int, settings: Settings) -> None:
        super().__init__()
        code_width = 2 * settings.factors if settings.autoencoders else 0
        has_attributes = settings.attributes and features.shape[1] > 0
        self.autoencoder = Autoencoder(other_side, code_width) if code_width else None
        self.project = Linear(features.shape[1], ATTRIBUTE_WIDTH, bias=False) if has_attributes else None
        self.width = code_width + (ATTRIBUTE_WIDTH if has_attributes else 0)
        self.register_buffer("codes", torch.zeros(len(features), code_width))
        self.register_buffer("features", torch.tensor(features), persistent=False)

    @remembered
    def table(self) -> Tensor:
        return self.joined(self.codes, self.features)

    def forward(self, rows: Rows) -> Vectors:
        if not self.training or rows.array.size * FEW_ROWS > len(self.codes):
            return Vectors(self.table(), rows)
        index = rows.index.flatten()
        return Vectors(
            self.joined(self.codes.index_select(0, index), self.features.index_select(0, index)), rows.copied_out
        )

    def joined(self, codes: Tensor, features: Tensor) -> Tensor:
        return torch.cat([codes, self.project(features)], dim=1) if self.project else codes

    @property
    def contents(self) -> str:
        parts = {"code": self.autoencoder, "attributes": self.project}
        return " + ".join(name for name, part in parts.items() if part)


@channel(
    "aip",
    "reads attributes and history codes",
    [ATTRIBUTES, AUTOENCODERS, CORRUPTION, *recipe.OF_TOWERS],
    has_embeddings=False,
    label="AIP",
    colour="#C9A227",
    place=3,
)
class AIP(Channel):
    """h . relu(W_L ... relu(W_1 [code_u, attributes_u, code_i, attributes_i] + b_1) ... + b_L) + b"""

    new_features: Tensor

    def __init__(self, data: TrainingData, settings: Settings) -> None:
        super().__init__()
        self.train_history = data.history
        self.settings = settings
        self.user_side = Auxiliary(data.users.features, data.n_items, settings)
        self.item_side = Auxiliary(data.items.features, data.n_users, settings)
        if not (self.user_side.width and self.item_side.width):
            raise UserError("AIP needs autoencoders, or else attributes of both users and items.")
        layers = halving(self.user_side.width + self.item_side.width, settings.depth)
        self.tower = Tower(self.user_side.width, self.item_side.width, layers, hardware.uses_bfloat16(settings))
        self.output = Output(layers[-1])
        self.scores_new_items = self.item_side.project is not None
        self.register_buffer("new_features", torch.tensor(data.new_items.features), persistent=False)

    def forward(self, users: Users, items: Items) -> Tensor:
        user = self.user_side(users)  # (B, 2f + 8)
        item = Vectors(self._new_items(), items) if items.are_new else self.item_side(items)  # (n, B, 2f + 8)
        joined = Concatenation(user, item)  # (n, B, 4f + 16)
        hidden = self.tower(joined)  # (n, B, f + 4)
        return self.output(hidden)  # (n, B)

    def prepare(self, once: Once) -> None:
        settings = self.settings
        if settings.autoencoders:
            name = f"autoencoders-{settings.factors}-{settings.corruption}-{settings.seed}"
            self.load_state_dict(once(name, "Autoencoders", self._fit_autoencoders), strict=False)

    def drawing(self) -> Drawing:
        return tower_drawing(f"user {self.user_side.contents}", f"item {self.item_side.contents}", self.tower)

    @remembered
    def _new_items(self) -> Tensor:
        """A new item has the average code, which is zero."""
        codes = self.item_side.codes.new_zeros(len(self.new_features), self.item_side.codes.shape[1])
        return self.item_side.joined(codes, self.new_features)

    def _fit_autoencoders(self, report: Report) -> Tensors:
        sides = {self.user_side: self.train_history.matrix, self.item_side: self.train_history.by_item}
        for number, (side, matrix) in enumerate(sides.items()):
            assert side.autoencoder
            side.autoencoder.fit(matrix, self.settings.corruption, self.settings.seed, part_of(report, number, 2))
            side.codes.copy_(side.autoencoder(matrix))
        return {name: value for name, value in self.state_dict().items() if "autoencoder" in name or "codes" in name}
