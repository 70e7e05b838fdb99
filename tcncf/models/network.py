"""The fused network: one linear unit over the channels' last layers."""

from collections.abc import Callable
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from tcncf.core.config import Settings
from tcncf.data.dataset import Dataset
from tcncf.data.history import History
from tcncf.models import layout
from tcncf.models.autoencoder import Autoencoder
from tcncf.models.channels import GMF, MF, Auxiliary, Channel, Embedding, SigmoidGMF, Time, Tower, Users
from tcncf.models.lookup import EveryRow, Rows

# (B,) users and (B, n) items, or None for every item -> (B, n) scores.
Scorer = Callable[[np.ndarray, np.ndarray | None], Tensor]

EMBEDDING_SPREAD = 0.03


class Network(nn.Module):
    """logit = sum over channels of share * (h . last layer + bias).

    That is one linear unit with its weights kept channel by channel, so each channel has a logit of its
    own to be pre-trained on, and a score splits exactly into one term per channel.
    """

    shares: Tensor

    def __init__(self, channels: dict[str, Channel], trade_off: float) -> None:
        super().__init__()
        self.channels = nn.ModuleDict(channels)
        self.autoencoders = nn.ModuleDict()
        lead = "time" if "time" in channels else next(iter(channels))
        rest = (1 - trade_off) / max(1, len(channels) - 1)
        shares = torch.tensor([trade_off if name == lead else rest for name in channels])
        self.register_buffer("shares", shares / shares.sum())

    def each_channel(self) -> list[Channel]:
        return [channel for channel in self.channels.values() if isinstance(channel, Channel)]

    def autoencoder(self, side: str) -> Autoencoder:
        return cast(Autoencoder, self.autoencoders[side])

    def fuse(self, logits: Tensor) -> Tensor:  # (channels, ...) -> (...)
        return torch.tensordot(self.shares, logits, 1)

    @torch.no_grad()
    def term_scorer(self, history: History) -> Scorer:
        """Scores as (channels, B, n) terms, for users as they are at the end of `history`."""
        channels, device = self.eval().each_channel(), self.shares.device
        everyone = Users(Rows(np.arange(history.n_users), device), history, history.starts[1:])
        sides = [(channel, channel.users(everyone), channel.items()) for channel in channels]

        @torch.no_grad()
        def terms(users: np.ndarray, items: np.ndarray | None) -> Tensor:
            who = Rows(users, device)
            what = EveryRow(len(users)) if items is None else Rows(items.T, device)
            logits = torch.stack([channel(who.take(user), table, what) for channel, user, table in sides])
            return (self.shares[:, None, None] * logits).transpose(1, 2)

        return terms

    def scorer(self, history: History) -> Scorer:
        terms = self.term_scorer(history)
        return lambda users, items: terms(users, items).sum(0)

    def initialise(self, generator: torch.Generator) -> None:
        for module in self.channels.modules():
            if isinstance(module, Embedding):
                nn.init.normal_(module.embedding, std=EMBEDDING_SPREAD, generator=generator)
            elif isinstance(module, nn.Linear):
                nn.init.xavier_uniform_(module.weight, generator=generator)
                if module.bias is not None:
                    nn.init.zeros_(module.bias)


def build_network(settings: Settings, data: Dataset) -> Network:
    n_users, n_items = len(data.users), len(data.items)
    shapes = layout.layouts(settings, data.size)
    code_width = layout.code_width(settings) * settings.autoencoders

    def embeddings(width: int) -> tuple[Embedding, Embedding]:
        return Embedding(n_users, width), Embedding(n_items, width)

    channels: dict[str, Channel] = {}
    if "gmf" in shapes:
        width = shapes["gmf"].widths[0]
        tables = embeddings(width)
        if settings.gmf_output == "dot":
            channels["gmf"] = MF(*tables, n_users, n_items)
        else:
            channels["gmf"] = (SigmoidGMF if settings.gmf_output == "sigmoid" else GMF)(*tables, width)
    if "mlp" in shapes:
        if not layout.shares_embeddings(settings):
            tables = embeddings(shapes["mlp"].inputs[0])
        channels["mlp"] = Tower(*tables, shapes["mlp"].inputs, shapes["mlp"].widths)
    if "aip" in shapes:
        user, item = (
            Auxiliary(side.features if settings.attributes else side.features[:, :0], code_width)
            for side in (data.users, data.items)
        )
        channels["aip"] = Tower(user, item, shapes["aip"].inputs, shapes["aip"].widths)
    if "time" in shapes:
        channels["time"] = Time(n_items, shapes["time"].widths)

    network = Network(channels, settings.trade_off)
    if "aip" in shapes and code_width:
        network.autoencoders["user"] = Autoencoder(n_items, code_width)
        network.autoencoders["item"] = Autoencoder(n_users, code_width)
    return network
