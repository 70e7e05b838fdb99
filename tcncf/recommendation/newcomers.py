"""Users who were not in training. Only their own embeddings are fitted; the network stays as it is."""

import copy

import numpy as np
import torch
from torch import Tensor

from tcncf.data.history import History
from tcncf.models.channels import MF, Auxiliary, Embedding, Users
from tcncf.models.lookup import Rows
from tcncf.models.network import Network
from tcncf.models.optimiser import Group, Optimiser
from tcncf.training.losses import softmax
from tcncf.training.samplers import RankSampler

STEPS = 40
RATE = 0.15
# A short history meets more negatives in each step, to keep the steps steady.
PAIRS_PER_STEP, MIN_NEGATIVES, MAX_NEGATIVES = 1000, 8, 100


def fold_in(network: Network, history: History, features: np.ndarray) -> Network:
    """A copy of the network whose users are those of `history`, with these attribute features.

    Each gets the embeddings that best explain their items, under a Gaussian prior fitted to the trained
    users. So a few items move a user only in directions in which real users differ.
    """
    network = copy.deepcopy(network).requires_grad_(False)
    channels, device = network.each_channel(), network.shares.device
    modules = list(dict.fromkeys(module for channel in channels for module in channel.user_table.modules()))
    for module in modules:
        if hasattr(module, "features") and module.get_buffer("features").numel():
            module.features = torch.from_numpy(features)
        if isinstance(module, Auxiliary):
            encoded = network.autoencoders["user"](history.matrix) if network.autoencoders else None
            module.codes = torch.zeros(history.n_users, 0) if encoded is None else encoded
    for channel in channels:
        if isinstance(channel, MF):
            channel.user_bias.data = channel.user_bias.mean().repeat(history.n_users, 1)
    tables = [module for module in modules if isinstance(module, Embedding)]
    if not tables:
        return network

    trained = torch.cat([table.embedding for table in tables], 1)
    widths, mean = [table.embedding.shape[1] for table in tables], trained.mean(0)
    variances, axes = torch.linalg.eigh((trained - mean).T @ (trained - mean) / len(trained))
    spread = (axes * variances.clamp(min=0).sqrt()).T
    place = torch.zeros(history.n_users, len(mean), requires_grad=True)  # in standard deviations

    def install(place: Tensor) -> None:
        for table, part in zip(tables, (mean + place @ spread).split(widths, 1), strict=True):
            del table.embedding
            table.embedding = part.contiguous()

    rows = np.flatnonzero((history.counts < history.n_items)[history.user])
    users = Users(Rows(history.user[rows], device), history, rows)
    item_tables, sampler = [channel.items() for channel in channels], RankSampler(history)
    count = min(MAX_NEGATIVES, max(MIN_NEGATIVES, PAIRS_PER_STEP * history.n_users // len(history)))
    optimiser, random = Optimiser("adam", Group([place])), np.random.default_rng(0)
    for step in range(STEPS if len(rows) else 0):
        install(place)
        items = Rows(np.column_stack([history.item, sampler.draw(count, random)])[rows].T, device)
        logits = [
            channel(channel.users(users), table, items) for channel, table in zip(channels, item_tables, strict=True)
        ]
        (softmax(network.fuse(torch.stack(logits))).sum() + place.square().sum() / 2).backward()
        optimiser.step(RATE * (1 - step / STEPS))
    install(place.detach())
    return network
