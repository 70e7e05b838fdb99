"""Users who were not in training. Only their own embeddings are fitted; the network stays as it is."""

from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from tcncf.core.settings import Settings
from tcncf.data.dataset import Side
from tcncf.data.history import History
from tcncf.data.training_data import TrainingData
from tcncf.models.batch import Items, Users
from tcncf.models.building import build_model
from tcncf.models.layers import softmax_loss
from tcncf.models.memory import remembering
from tcncf.models.network import Network
from tcncf.models.optimiser import Group, Optimiser
from tcncf.training.sampling import Sampler

STEPS = 40
RATE = 0.15
# A short history meets more negatives in each step, to keep the steps steady.
PAIRS_PER_STEP = 1000
MIN_NEGATIVES = 8
MAX_NEGATIVES = 100


def fold_in(
    network: Network, data: TrainingData, settings: Settings, newcomers: History, features: np.ndarray
) -> tuple[Network, History]:
    """A copy of the network, and of its history, in which these users follow the trained ones.

    The network is built anew for the longer list of users. Whatever has grown with it has a row per user.
    """
    history = data.history.followed_by(newcomers)
    users = Side("user", pd.DataFrame(index=pd.RangeIndex(history.n_users)))
    vars(users)["features"] = np.vstack([data.users.features, features])
    grown = build_model(replace(data, users=users, history=history), settings).eval()
    assert isinstance(grown, Network)
    trained = network.state_dict()
    for name, tensor in grown.state_dict().items():
        if tensor.shape == trained[name].shape:
            tensor.copy_(trained[name])
        else:
            tensor[: data.n_users] = trained[name]
            tensor[data.n_users :] = trained[name].mean(0)
    for channel in grown.channels.values():
        channel.welcome(history, np.arange(data.n_users, history.n_users))
    tables: list[Tensor] = [
        value for name, value in grown.named_parameters() if value.requires_grad and value.shape != trained[name].shape
    ]
    grown.requires_grad_(False)
    if tables:
        _fit_rows(grown, tables, history, newcomers)
    return grown, history


def _fit_rows(network: Network, tables: list[Tensor], history: History, newcomers: History) -> None:
    """Each newcomer gets the rows that best explain their items, under a Gaussian prior fitted to the trained users.

    So a few items move a user only in directions in which real users differ.
    """
    first = history.n_users - newcomers.n_users
    trained = torch.cat([table[:first] for table in tables], dim=1)
    mean = trained.mean(0)
    variances, axes = torch.linalg.eigh((trained - mean).T @ (trained - mean) / len(trained))
    spread = (axes * variances.clamp(min=0).sqrt()).T
    place = torch.zeros(newcomers.n_users, len(mean), requires_grad=True)  # in standard deviations

    def install() -> Tensor:
        vectors = mean + place @ spread
        for table, part in zip(tables, vectors.split([table.shape[1] for table in tables], dim=1), strict=True):
            table.data[first:] = part.detach()
        return vectors

    rows = np.flatnonzero((newcomers.counts < newcomers.n_items)[newcomers.user])
    users = Users(first + newcomers.user[rows], history, network.device, at_rows=history.starts[first] + rows)
    count = int(np.clip(PAIRS_PER_STEP * newcomers.n_users // len(newcomers), MIN_NEGATIVES, MAX_NEGATIVES))
    sampler = Sampler(newcomers)
    optimiser = Optimiser("adam", Group({"place": place}))
    random = np.random.default_rng(0)
    for table in tables:
        table.requires_grad_(True)
    for step in range(STEPS if len(rows) else 0):
        vectors = install()
        items = Items(np.column_stack([newcomers.item, sampler.draw(count, random)])[rows].T, network.device)
        with remembering({}):
            logits = network(users, items).total
        gradients = torch.autograd.grad(softmax_loss(logits[0], logits[1:]).sum(), tables)
        vectors.backward(torch.cat([gradient[first:] for gradient in gradients], dim=1))
        (place.square().sum() / 2).backward()
        optimiser.step(RATE * (1 - step / STEPS))
    install()
