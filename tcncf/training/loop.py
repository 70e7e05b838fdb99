"""Gradient training. A trainer advances one epoch at a time; its caller decides how many."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from tcncf.core import registry
from tcncf.core.errors import UserError
from tcncf.core.progress import Report
from tcncf.core.settings import Settings
from tcncf.data.training_data import TrainingData
from tcncf.evaluation.ranks import DIVERGED
from tcncf.models import hardware
from tcncf.models.batch import Items, Users
from tcncf.models.building import build_model
from tcncf.models.layers import Embedding
from tcncf.models.memory import remembering
from tcncf.models.model import Once, Tensors
from tcncf.models.network import Network
from tcncf.models.optimiser import Group, Optimiser
from tcncf.training.clipping import Clipper
from tcncf.training.objective import objective
from tcncf.training.sampling import Sampler

AVERAGES_PER_EPOCH = 8


class GradientTrainer:
    def __init__(self, data: TrainingData, settings: Settings) -> None:
        self.settings = settings
        self.train = data.history
        self.network = _new_network(data, settings)
        # What gets scored and kept: a running average of the network's weights.
        self.model = _new_network(data, settings)
        self.optimiser = _optimiser_for(self.network, settings, len(self.train))
        _, layers = self.optimiser.groups
        self.clipper = Clipper(layers.parameters.values(), settings.clipping)
        self.sampler: Sampler = registry.get("sampler", settings.sampler).build(data, settings)
        has_unseen_items = self.train.counts < self.train.n_items
        self.rows = np.flatnonzero(has_unseen_items[self.train.user])
        if len(self.rows) == 0:
            raise UserError("Every user has every item, so there is nothing to tell apart.")
        self.steps = math.ceil(len(self.rows) / settings.batch)

    def epoch(self, number: int, report: Report) -> float:
        """Epochs count from 1. Returns the mean loss of the fused logit."""
        # Seeded afresh, so that a resumed run repeats an unbroken one.
        random = np.random.default_rng([self.settings.seed, number])
        alone, rate = self._schedule(number)
        losses = []
        self.network.train()
        for step, (users, items) in enumerate(self._batches(random)):
            report(step / self.steps)
            with remembering({}):
                total, fused = objective(self.network, users, items, self.settings, alone, random)
            total.backward()
            self.clipper.clip()
            self.optimiser.step(rate)
            self._average(number, step)
            losses.append(fused.item())
        if not np.isfinite(losses).all():
            raise UserError(DIVERGED)
        return float(np.mean(losses))

    def prepare(self, once: Once) -> None:
        """Train what the epochs build on, such as AIP's autoencoders and the rank sampler's GMF."""
        for channel in self.network.channels.values():
            channel.prepare(once)
        self.model.load_state_dict(self.network.state_dict())
        self.sampler.prepare(once)

    def state(self) -> Tensors:
        """Live references to all that an epoch changes: save them, or copy into them to resume."""
        moments = {f"optimiser.{name}": tensor for name, tensor in self.optimiser.state.items()}
        weights = self.network.state_dict(prefix="network.") | self.model.state_dict(prefix="model.")
        return weights | moments | {"clipper.usual": self.clipper.usual}

    def _batches(self, random: np.random.Generator) -> Iterator[tuple[Users, Items]]:
        """Every interaction once, in a new order and with new negatives."""
        device = self.network.device
        negatives = self.sampler.draw(self.settings.negatives, random)  # (interactions, negatives)
        for rows in np.array_split(random.permutation(self.rows), self.steps):
            rows.sort()  # so that one user's rows are together
            items = np.vstack([self.train.item[rows], negatives.take(rows, axis=0).T])  # (1 + negatives, B)
            yield Users(self.train.user[rows], self.train, device, at_rows=rows), Items(items, device)

    def _schedule(self, epoch: int) -> tuple[float, float]:
        """The share of the loss that judges each channel alone, and the learning rate."""
        settings = self.settings
        if len(self.network.channels) == 1:
            # The fused loss is then the channel's own, except that only the latter has shared negatives.
            return (1.0 if settings.get("shared_negatives") else 0.0), settings.rate
        if epoch <= settings.get("pretrain_epochs", 0):
            return 1.0, settings.rate
        return settings.get("channel_loss", 0.0), settings.rate * settings.get("fused_rate", 1.0)

    @torch.no_grad()
    def _average(self, epoch: int, step: int) -> None:
        """A few times an epoch, and at its last step, move the kept model towards the network."""
        stride = math.ceil(self.steps / AVERAGES_PER_EPOCH)
        if (self.steps - 1 - step) % stride != 0:
            return
        share_of_training = stride / ((epoch - 1) * self.steps + step + 1)
        weight = min(1.0, share_of_training / self.settings.averaging) if self.settings.averaging else 1.0
        for average, current in zip(self.model.parameters(), self.network.parameters(), strict=True):
            if current.requires_grad:
                average.lerp_(current, weight)
        for kept, latest in zip(_running_statistics(self.model), _running_statistics(self.network), strict=True):
            kept.copy_(latest)


def _new_network(data: TrainingData, settings: Settings) -> Network:
    network = build_model(data, settings)
    assert isinstance(network, Network)
    generator = torch.Generator().manual_seed(settings.seed)
    for channel in network.channels.values():
        channel.initialise(generator)
    return network.to(hardware.device(settings))


def _optimiser_for(network: Network, settings: Settings, interactions: int) -> Optimiser:
    """Decay acts on embeddings alone."""
    modules = [module for module in network.modules() if isinstance(module, Embedding | nn.Embedding)]
    for module in modules:
        module.sparse = settings.optimiser == "sgd"  # Adam moves every row at every step
    embeddings = {id(module.weight) for module in modules}
    learned = {name: value for name, value in network.named_parameters() if value.requires_grad}
    tables = {name: value for name, value in learned.items() if id(value) in embeddings}
    layers = {name: value for name, value in learned.items() if id(value) not in embeddings}
    # The loss is a mean over pairs, and few of them touch any one embedding: SGD sums those instead.
    pairs = min(settings.batch, interactions) * (1 + settings.negatives)
    return Optimiser(settings.optimiser, Group(tables, settings.get("decay", 0.0), scale=pairs), Group(layers))


def _running_statistics(network: Network) -> list[Tensor]:
    """Those of batch normalisation, which a plug-in may use."""
    return [buffer for name, buffer in network.named_buffers() if "running_" in name]
