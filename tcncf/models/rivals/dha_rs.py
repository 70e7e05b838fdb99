"""DHA-RS (Liu et al. 2018), re-implemented from its description.

Stacked denoising autoencoders read the attributes. Their codes join the id embeddings that GMF++ and
MLP++ work on, and their reconstruction error joins the loss.
"""

import numpy as np
import torch
from torch import Tensor, nn

from tcncf.core.config import Settings
from tcncf.data.dataset import Dataset
from tcncf.models import layout
from tcncf.models.channels import GMF, Embedding, Table, Tower
from tcncf.models.network import Network

HIDDEN_WIDTH = 16
PENALTY_ROWS = 256


class DescribedEmbedding(Table):
    """[embedding, code of the attributes]. A side with no attributes learns that part as well."""

    features: Tensor

    def __init__(self, features: np.ndarray, width: int, settings: Settings) -> None:
        super().__init__()
        self.settings, inputs, code = settings, features.shape[1], layout.ATTRIBUTE_WIDTH
        self.register_buffer("features", torch.from_numpy(features), persistent=False)
        self.ids = Embedding(len(features), width)
        self.encoder = nn.Sequential(
            nn.Linear(inputs, HIDDEN_WIDTH), nn.ReLU(), nn.Linear(HIDDEN_WIDTH, code), nn.Tanh()
        )
        self.decoder = nn.Sequential(nn.Linear(code, HIDDEN_WIDTH), nn.ReLU(), nn.Linear(HIDDEN_WIDTH, inputs))

    def forward(self) -> Tensor:
        return torch.cat([self.ids(), self.encoder(self.features)], 1)

    def penalty(self, random: np.random.Generator) -> Tensor:
        clean = self.features[random.integers(len(self.features), size=PENALTY_ROWS)]
        kept = torch.from_numpy(random.random(clean.shape) >= self.settings.corruption).to(clean.device)
        return self.settings.reconstruction * (self.decoder(self.encoder(clean * kept)) - clean).square().mean()


def build(settings: Settings, data: Dataset) -> Network:
    is_gmf = settings.model == "dha-rs-gmf"
    width = settings.factors if is_gmf else layout.embedding_width(settings)
    joined = width + layout.ATTRIBUTE_WIDTH
    user, item = (
        DescribedEmbedding(side.features, width, settings) if side.features.size else Embedding(len(side), joined)
        for side in (data.users, data.items)
    )
    if is_gmf:
        return Network({"gmf": GMF(user, item, joined)}, settings.trade_off)
    tower = Tower(user, item, (joined, joined), layout.halving(2 * width, settings.depth))
    return Network({"mlp": tower}, settings.trade_off)
