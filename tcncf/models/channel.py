"""What a channel is: a module that turns users and items into a logit of its own."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from tcncf.core import registry
from tcncf.core.registry import Builder
from tcncf.core.settings import Setting
from tcncf.models.batch import Items, Users
from tcncf.models.layers import Embedding, Table, Tower
from tcncf.models.model import Once
from tcncf.models.recipe import DECAY

EMBEDDING_SPREAD = 0.03


class Drawing(NamedTuple):
    """For the diagram: a label and a width for each thing that a channel reads, and for each of its layers."""

    inputs: list[tuple[str, int]]
    layers: list[tuple[str, int]]


class Channel(nn.Module):
    """Write `__init__(data, settings)` and `forward`; the rest is optional."""

    # Whether `forward` can be given items that are new. If not, the channel has no opinion of them.
    scores_new_items = False
    # Whether the fusion gives it the weight `trade_off`, in place of the first channel.
    leads = False
    # Whether its logit is added whole to each other channel's, instead of sharing the fusion's weight with them.
    is_offset = False

    def forward(self, users: Users, items: Items) -> Tensor:  # (n, B)
        raise NotImplementedError

    def initialise(self, generator: torch.Generator) -> None:
        """Small embeddings and Xavier's linear layers, from the run's seed."""
        for module in self.modules():
            if isinstance(module, Embedding | nn.Embedding):
                nn.init.normal_(module.weight, std=EMBEDDING_SPREAD, generator=generator)
            elif isinstance(module, nn.Linear):
                nn.init.xavier_uniform_(module.weight, generator=generator)
                if module.bias is not None:
                    nn.init.zeros_(module.bias)

    def connect(self, channels: Mapping[str, Channel]) -> None:
        """Called once all channels are built, so that one can borrow another's layers."""

    def prepare(self, once: Once) -> None:
        """Train whatever must be ready before the first epoch."""

    def penalty(self, random: np.random.Generator) -> Tensor | float:
        """A loss of the channel's own, added to every batch's."""
        return sum(table.penalty(random) for table in self.children() if isinstance(table, Table))

    def drawing(self) -> Drawing:
        drawing = Drawing([], [])
        for name, module in self.named_children():
            label = name.replace("_", " ")
            if isinstance(module, Embedding | nn.Embedding):
                drawing.inputs.append((label, module.weight.shape[1]))
                continue
            for layer in module.modules():
                if isinstance(layer, nn.Linear):
                    drawing.layers.append((label, layer.out_features))
        return drawing


class DotProductChannel(Channel):
    """A channel that ends in a dot product. It can afford many negatives, and takes the penalty per use."""

    def factors(self, users: Users) -> tuple[Tensor, Tensor]:
        """The two sides of the product: these users' (B, d) vectors, and every item's."""
        raise NotImplementedError


def tower_drawing(user: str, item: str, tower: Tower) -> Drawing:
    user_width, item_width = tower.input_widths
    layers = [("joined", user_width + item_width), *(("ReLU", width) for width in tower.widths)]
    return Drawing([(user, user_width), (item, item_width)], layers)


def channel(
    name: str, summary: str, settings: Iterable[Setting] = (), has_embeddings: bool = True, **details: Any
) -> Callable[[Builder], Builder]:
    """Registers a class or function that makes a channel from `TrainingData` and `Settings`."""
    declared = [*settings, DECAY] if has_embeddings else settings
    return registry.register("channel", name, summary, declared, **details)
