"""The multi-layer perceptron: a tower of ReLU layers over the two embeddings, joined."""

from torch import Tensor

from tcncf.core.settings import Settings
from tcncf.data.training_data import TrainingData
from tcncf.models import hardware, recipe
from tcncf.models.batch import Items, Users
from tcncf.models.channel import Channel, Drawing, channel, tower_drawing
from tcncf.models.layers import Concatenation, Embedding, Output, Table, Tower, halving


class MLP(Channel):
    """h . relu(W_L ... relu(W_1 [p, q] + b_1) ... + b_L) + b"""

    def __init__(self, user_embedding: Table, item_embedding: Table, width: int, settings: Settings) -> None:
        super().__init__()
        layers = halving(2 * embedding_width(settings), settings.depth)
        self.user_embedding = user_embedding
        self.item_embedding = item_embedding
        self.tower = Tower(width, width, layers, hardware.uses_bfloat16(settings))
        self.output = Output(layers[-1])

    def forward(self, users: Users, items: Items) -> Tensor:
        p = self.user_embedding(users)  # (B, 2f)
        q = self.item_embedding(items)  # (n, B, 2f)
        joined = Concatenation(p, q)  # (n, B, 4f)
        hidden = self.tower(joined)  # (n, B, f)
        return self.output(hidden)  # (n, B)

    def drawing(self) -> Drawing:
        return tower_drawing("user embedding", "item embedding", self.tower)


def embedding_width(settings: Settings) -> int:
    """Chosen so that the tower halves down to the factor size: 2f at the paper's depth."""
    return settings.factors * 2 ** (settings.depth - 1)


@channel("mlp", "learns how two embeddings fit", recipe.OF_TOWERS, label="MLP", colour="#44AA99", place=2)
def build(data: TrainingData, settings: Settings) -> MLP:
    width = embedding_width(settings)
    return MLP(Embedding(data.n_users, width), Embedding(data.n_items, width), width, settings)
