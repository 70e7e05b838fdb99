"""A model of your own: LightGCN (He et al. 2020).

Embeddings spread along the graph of interactions, a few steps at most, and a score is a dot product.

tcncf train sample --plugin examples/own_model.py --model own-model --hops 3
"""

import numpy as np
import torch
from torch import Tensor, nn

from tcncf.plugin import Channel, Items, Setting, Settings, TrainingData, Users, model, remembered

HOPS = Setting(
    "hops", 2, "How many steps along the graph an embedding spreads.", at_least=1, at_most=6, search=[1, 2, 3]
)


@model("own-model", "LightGCN, as an example of a plug-in.", [HOPS], values={"loss": "bpr"}, colour="#117733")
class LightGCN(Channel):
    graph: Tensor

    def __init__(self, data: TrainingData, settings: Settings) -> None:
        super().__init__()
        self.hops = settings.hops
        self.user_embedding = nn.Embedding(data.n_users, settings.factors)
        self.item_embedding = nn.Embedding(data.n_items, settings.factors)

        # An edge weighs 1 / sqrt(the user's degree * the item's degree).
        history = data.history
        weights = (history.counts[history.user] * history.item_counts[history.item]) ** -0.5
        edges = torch.from_numpy(np.stack([history.user, history.item]))
        shape = (data.n_users, data.n_items)
        graph = torch.sparse_coo_tensor(edges, weights, shape, dtype=torch.float32, check_invariants=True)
        self.register_buffer("graph", graph.coalesce(), persistent=False)  # not stored: it is made from the data

    @remembered  # so that an evaluation spreads the embeddings once, not for every block of users
    def spread(self) -> tuple[Tensor, Tensor]:
        users, items = [self.user_embedding.weight], [self.item_embedding.weight]
        for hop in range(self.hops):
            users.append(self.graph @ items[hop])
            items.append(self.graph.T @ users[hop])
        return torch.stack(users).mean(0), torch.stack(items).mean(0)

    def forward(self, users: Users, items: Items) -> Tensor:
        every_user, every_item = self.spread()
        p = every_user[users.index]  # (B, f)
        q = every_item[items.index]  # (n, B, f)
        return (p * q).sum(-1)  # (n, B)
