"""The fused network: one linear unit over the channels' last layers."""

from collections.abc import Mapping
from typing import cast

import torch
from torch import Tensor, nn

from tcncf.core import registry
from tcncf.core.settings import Settings
from tcncf.data.training_data import TrainingData
from tcncf.models.batch import Items, Users
from tcncf.models.channel import Channel
from tcncf.models.model import Model, Scores, Tensors, no_opinion
from tcncf.models.recipe import TRADE_OFF


class Network(Model):
    """y = sigmoid(h . [last layer of each channel] + b). Scores are the logit, without the sigmoid.

    The unit's weights are kept channel by channel: logit = sum of share * (h_c . last layer + b_c). So each
    channel has a logit of its own to be pre-trained on, and a score splits exactly into one term per channel.
    """

    block_pairs = 1 << 15  # so that a tower's activations stay in the processor's cache
    shares: Tensor

    def __init__(self, channels: Mapping[str, Channel], trade_off: float = TRADE_OFF.default) -> None:
        super().__init__()
        self.channels = cast(Mapping[str, Channel], nn.ModuleDict(channels))
        self.register_buffer("shares", torch.tensor(_shares(channels, trade_off)))
        self.scores_new_items = any(channel.scores_new_items for channel in channels.values())

    def forward(self, users: Users, items: Items) -> Scores:
        logits = {}
        for name, channel in self.channels.items():
            if items.are_new and not channel.scores_new_items:
                logits[name] = no_opinion(users, items)
            else:
                logits[name] = channel(users, items)  # (n, B)
        return Scores(self.fuse(torch.stack(list(logits.values()))), logits)

    def fuse(self, logits: Tensor) -> Tensor:  # (channels, n, B) -> (n, B)
        return torch.tensordot(self.shares, logits, dims=1)

    def terms(self, scores: Scores) -> Tensors:
        return {name: share * scores.logits[name] for name, share in zip(self.channels, self.shares, strict=True)}


def build_network(data: TrainingData, settings: Settings) -> Network:
    channels = {name: registry.get("channel", name).build(data, settings) for name in settings.channels}
    for channel in channels.values():
        channel.connect(channels)
    return Network(channels, settings.get("trade_off", TRADE_OFF.default))


def _shares(channels: Mapping[str, Channel], trade_off: float) -> list[float]:
    """The leading channel gets `trade_off` and the others share the rest. An offset counts whole."""
    sharing = [name for name, channel in channels.items() if not channel.is_offset]
    shares = dict.fromkeys(channels, 1.0)
    if len(sharing) > 1:
        leader = next((name for name in sharing if channels[name].leads), sharing[0])
        shares.update(dict.fromkeys(sharing, (1 - trade_off) / (len(sharing) - 1)))
        shares[leader] = trade_off
    return list(shares.values())
