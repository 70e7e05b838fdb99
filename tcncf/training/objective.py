"""What training minimises, term by term."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tcncf.core import registry
from tcncf.core.settings import Settings
from tcncf.data.history import History
from tcncf.models.batch import Items, Users
from tcncf.models.channel import DotProductChannel
from tcncf.models.layers import softmax_loss
from tcncf.models.model import Scores
from tcncf.models.network import Network

# A logit so low that it counts for nothing. Minus infinity would give a user who has every item no gradient but NaN.
RULED_OUT = -1e4


class SharedNegatives(NamedTuple):
    """Items that a whole batch faces."""

    items: Items  # (shared, 1)
    is_seen: Tensor  # (shared, B), 1 or 0


def objective(
    network: Network, users: Users, items: Items, settings: Settings, alone: float, random: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """The batch's whole objective, and its fused loss. `alone` is the share that judges each channel by itself."""
    scores = network(users, items)
    fused = ranking_loss(scores.total, settings)
    total = own_penalties(network, random)
    if alone < 1:
        total = total + (1 - alone) * fused
    if alone > 0:
        shared = draw_shared_negatives(users, settings.get("shared_negatives", 0), random)
        total = total + alone * channel_loss(network, users, scores, shared, settings)
    if settings.get("use_penalty"):
        total = total + settings.use_penalty * lengths_in_use(network, users, settings.negatives)
    return torch.as_tensor(total), fused.detach()


def ranking_loss(logits: Tensor, settings: Settings) -> Tensor:
    """The chosen loss of (1 + negatives, B) logits, averaged over the batch."""
    return registry.get("loss", settings.loss).build(logits, settings).mean()


def channel_loss(
    network: Network, users: Users, scores: Scores, shared: SharedNegatives | None, settings: Settings
) -> Tensor:
    """The mean loss of the channels, each judged by its own logit and any offsets."""
    offsets = {name: channel for name, channel in network.channels.items() if channel.is_offset}
    judged = {name: channel for name, channel in network.channels.items() if not channel.is_offset}
    if not judged:
        return ranking_loss(scores.total, settings)
    shared_offsets = [offset(users, shared.items) for offset in offsets.values()] if shared else []
    losses = []
    for name, channel in judged.items():
        logits = sum((scores.logits[offset] for offset in offsets), start=scores.logits[name])
        if shared and isinstance(channel, DotProductChannel):
            rivals = sum(shared_offsets, start=channel(users, shared.items))  # (shared, B)
            losses.append(shared_softmax(logits[0], rivals, shared.is_seen))
        else:
            losses.append(ranking_loss(logits, settings))
    return torch.stack(losses).mean()


def shared_softmax(positive: Tensor, rivals: Tensor, is_seen: Tensor) -> Tensor:
    """The softmax loss of each positive against those shared items that its user has not seen."""
    return softmax_loss(positive, rivals + RULED_OUT * is_seen).mean()


def draw_shared_negatives(users: Users, count: int, random: np.random.Generator) -> SharedNegatives | None:
    if count == 0:
        return None
    history, device = users.history, users.index.device
    items = random.choice(history.n_items, min(history.n_items, count), replace=False)
    is_seen = history.by_item[items].astype(np.uint8).toarray().take(users.array, axis=1)
    return SharedNegatives(Items(items[:, None], device), torch.from_numpy(is_seen).to(device, torch.float32))


def lengths_in_use(network: Network, users: Users, negatives: int) -> Tensor | float:
    """|p|^2 + |q|^2 for the mean pair of a dot-product channel, averaged over all channels."""
    item_shares = torch.from_numpy(shares_of_pairs(users.history, negatives)).float().to(network.device)
    total: Tensor | float = 0.0
    for channel in network.channels.values():
        if isinstance(channel, DotProductChannel):
            p, every_q = channel.factors(users)
            total = total + p.square().sum(1).mean() + item_shares @ every_q.square().sum(1)
    return total / len(network.channels)


def shares_of_pairs(train: History, negatives: int) -> np.ndarray:
    """Each item's share of an epoch's pairs, were the negatives uniform."""
    as_positive = train.item_counts / len(train)
    as_negative = negatives / train.n_items
    return (as_positive + as_negative) / (1 + negatives)


def own_penalties(network: Network, random: np.random.Generator) -> Tensor | float:
    """Losses that channels bring along, such as DHA-RS's reconstruction error."""
    return sum(channel.penalty(random) for channel in network.channels.values())
