"""DHA-RS (Liu et al. 2018), re-implemented from its description.

Stacked denoising autoencoders read the attributes. Their codes join the id embeddings that GMF++ and
MLP++ work on, and their reconstruction error joins the loss.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from tcncf.core.registry import register
from tcncf.core.settings import Between, Setting, Settings
from tcncf.data.dataset import Side
from tcncf.data.training_data import TrainingData
from tcncf.models import recipe
from tcncf.models.channels.aip import ATTRIBUTE_WIDTH
from tcncf.models.channels.gmf import GMF
from tcncf.models.channels.mlp import MLP, embedding_width
from tcncf.models.layers import Embedding, Table
from tcncf.models.memory import remembered
from tcncf.models.network import Network

HIDDEN_WIDTH = 16
# The reconstruction error of each batch is that of this many random rows.
PENALTY_ROWS = 256
RECONSTRUCTION = Setting(
    "reconstruction",
    0.1,
    "The weight of DHA-RS's reconstruction loss.",
    at_least=0,
    at_most=1000,
    search=Between(0.003, 3.0),
)
SETTINGS = [RECONSTRUCTION, replace(recipe.CORRUPTION, default=0.1), recipe.DECAY, *recipe.OF_GRADIENT_TRAINING]


class DescribedEmbedding(Table):
    """[embedding, code of the attributes]"""

    features: Tensor

    def __init__(self, features: np.ndarray, width: int, settings: Settings) -> None:
        super().__init__()
        inputs = features.shape[1]
        self.settings = settings
        self.register_buffer("features", torch.tensor(features), persistent=False)
        self.ids = Embedding(len(features), width)
        self.encoder = nn.Sequential(
            nn.Linear(inputs, HIDDEN_WIDTH), nn.ReLU(), nn.Linear(HIDDEN_WIDTH, ATTRIBUTE_WIDTH), nn.Tanh()
        )
        self.decoder = nn.Sequential(
            nn.Linear(ATTRIBUTE_WIDTH, HIDDEN_WIDTH), nn.ReLU(), nn.Linear(HIDDEN_WIDTH, inputs)
        )

    @remembered
    def table(self) -> Tensor:
        return torch.cat([self.ids.table(), self.encoder(self.features)], dim=1)

    def penalty(self, random: np.random.Generator) -> Tensor:
        rows = random.integers(len(self.features), size=PENALTY_ROWS)
        clean = self.features[torch.from_numpy(rows)]
        is_hidden = torch.from_numpy(random.random(clean.shape) < self.settings.corruption).to(clean.device)
        rebuilt = self.decoder(self.encoder(clean.masked_fill(is_hidden, 0)))
        return self.settings.reconstruction * (rebuilt - clean).square().mean()


@register(
    "model",
    "dha-rs-gmf",
    "DHA-RS's GMF++, re-implemented.",
    [*SETTINGS, *recipe.OF_DOT_PRODUCTS],
    colour="#009E73",
    marker="triangle-down",
    place=20,
)
def gmf_plus_plus(data: TrainingData, settings: Settings) -> Network:
    width = settings.factors
    user, item = _table(data.users, width, settings), _table(data.items, width, settings)
    return Network({"gmf": GMF(user, item, width + ATTRIBUTE_WIDTH)})


@register(
    "model",
    "dha-rs-mlp",
    "DHA-RS's MLP++, re-implemented.",
    [*SETTINGS, *recipe.OF_TOWERS],
    colour="#999933",
    marker="diamond",
    place=21,
)
def mlp_plus_plus(data: TrainingData, settings: Settings) -> Network:
    width = embedding_width(settings)
    user, item = _table(data.users, width, settings), _table(data.items, width, settings)
    return Network({"mlp": MLP(user, item, width + ATTRIBUTE_WIDTH, settings)})


def _table(side: Side, width: int, settings: Settings) -> Table:
    """A side with no attributes learns the code's part as well."""
    if side.features.size:
        return DescribedEmbedding(side.features, width, settings)
    return Embedding(len(side), width + ATTRIBUTE_WIDTH)
