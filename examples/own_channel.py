"""A channel of your own: users and items are points, and nearer is better.

tcncf train sample --plugin examples/own_channel.py --model own-channel
"""

from torch import Tensor, nn

from tcncf.plugin import Channel, Items, Settings, TrainingData, Users, channel, preset


@channel("distance", "measures how near two embeddings are", label="Distance", colour="#CC6677")
class Distance(Channel):
    def __init__(self, data: TrainingData, settings: Settings) -> None:
        super().__init__()
        self.user_embedding = nn.Embedding(data.n_users, settings.factors)
        self.item_embedding = nn.Embedding(data.n_items, settings.factors)

    def forward(self, users: Users, items: Items) -> Tensor:
        p = self.user_embedding(users.index)  # (B, f)
        q = self.item_embedding(items.index)  # (n, B, f)
        return -(p - q).square().sum(-1)  # (n, B)


preset("own-channel", "NCF with a third channel that measures distance.", like="ncf", channels="gmf+mlp+distance")
