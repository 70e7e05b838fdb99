"""Gradient training. A trainer advances one epoch at a time; its caller owns the loop."""

import copy
import math
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from tcncf.core.config import Settings
from tcncf.core.errors import UserError
from tcncf.core.progress import Progress, Report, part_of
from tcncf.data.splits.split import Split
from tcncf.evaluation.ranks import DIVERGED
from tcncf.models.channels import Tower, Users
from tcncf.models.lookup import Rows
from tcncf.models.network import Network, build_network
from tcncf.models.optimiser import Group, Optimiser
from tcncf.training import hardware
from tcncf.training.losses import LOSSES, softmax_of_margins
from tcncf.training.samplers import RankSampler, Sampler, popularity_sampler

Tensors = dict[str, Tensor]
# Returns the tensors of that name, computing them unless an earlier run has.
Inputs = Callable[[str, Callable[[], Tensors]], Tensors]

AVERAGES_PER_EPOCH = 8
GUIDE_EPOCHS = 3


class GradientTrainer:
    def __init__(self, network: Network, settings: Settings, split: Split) -> None:
        self.settings, self.split, self.train = settings, split, split.train
        self.bfloat16 = hardware.uses_bfloat16(settings)
        network.initialise(torch.Generator().manual_seed(settings.seed))
        self.network = network.to(hardware.device())
        # What gets scored and kept: a running average of the network's weights.
        self.model = copy.deepcopy(self.network)
        learned = {name: p for name, p in self.network.named_parameters() if p.requires_grad}
        tables = [learned.pop(name) for name in list(learned) if name.endswith("embedding")]
        # The loss is a mean over pairs, and few of them touch any one embedding: SGD sums those instead.
        embeddings = Group(
            tables, settings.decay, scale=min(settings.batch, len(self.train)) * (1 + settings.negatives)
        )
        self.optimiser = Optimiser(settings.optimiser, embeddings, Group(list(learned.values())))
        self.sampler: Sampler = RankSampler(self.train)
        self.rows = np.flatnonzero((self.train.counts < self.train.n_items)[self.train.user])
        if not len(self.rows):
            raise UserError("Every user has every item, so there is nothing to tell apart.")

    def prepare(self, progress: Progress, inputs: Inputs) -> None:
        """Train what the epochs build on: the autoencoders, and the GMF that guides the rank sampler."""
        settings, names = self.settings, self.settings.inputs()
        if self.network.autoencoders:
            fitted = inputs(names["autoencoders"], lambda: self._fit_autoencoders(partial(progress, "Autoencoders")))
            for network in (self.network, self.model):
                network.load_state_dict(fitted, strict=False)
        if settings.sampler == "popularity":
            self.sampler = popularity_sampler(self.train, settings.alpha)
        elif settings.sampler == "rank":
            guide = fit_guide(
                self.split, settings.seed, partial(progress, "Sampler's GMF"), partial(inputs, names["guide"])
            )
            self.sampler = RankSampler(self.train, guide.scorer(self.train), settings.tilt)

    def epoch(self, number: int, report: Report) -> float:
        """Epochs count from 1. Returns the mean loss of the fused logit."""
        settings, device = self.settings, self.network.shares.device
        # Seeded afresh, so that a resumed run repeats an unbroken one.
        random = np.random.default_rng([settings.seed, number])
        negatives = self.sampler.draw(settings.negatives, random)
        batches = np.array_split(random.permutation(self.rows), math.ceil(len(self.rows) / settings.batch))
        pretrained = len(self.network.channels) > 1 and settings.pretrain_epochs > 0
        alone = 1.0 if pretrained and number <= settings.pretrain_epochs else settings.channel_loss
        rate = settings.rate * (settings.fused_rate if pretrained and number > settings.pretrain_epochs else 1)
        stride, total = math.ceil(len(batches) / AVERAGES_PER_EPOCH), torch.zeros((), device=device)
        self.network.train()
        for step, rows in enumerate(batches, 1):
            report((step - 1) / len(batches))
            rows.sort()  # so that users' rows are read in order
            users = Users(Rows(self.train.user[rows], device), self.train, rows)
            batch = Rows(np.vstack([self.train.item[rows], negatives.take(rows, 0).T]), device)
            objective, fused_loss = self._loss(users, batch, alone, random)
            objective.backward()
            self.optimiser.step(rate)
            total += fused_loss
            if (len(batches) - step) % stride == 0:
                self._average(stride / ((number - 1) * len(batches) + step))
        if not total.isfinite():
            raise UserError(DIVERGED)
        return total.item() / len(batches)

    def state(self) -> Tensors:
        """Live references to all that an epoch changes: save them, or copy into them to resume."""
        parts = {
            "network": self.network.state_dict(),
            "model": self.model.state_dict(),
            "optimiser": self.optimiser.state,
        }
        return {f"{part}.{name}": tensor for part, tensors in parts.items() for name, tensor in tensors.items()}

    def _loss(self, users: Users, items: Rows, alone: float, random: np.random.Generator) -> tuple[Tensor, Tensor]:
        """`alone` is the share of the loss that judges each channel by its own logit."""
        loss, channels = LOSSES[self.settings.loss], self.network.each_channel()
        sides, logits = [], []
        for channel in channels:
            with torch.autocast("cpu", enabled=self.bfloat16 and isinstance(channel, Tower)):
                sides.append((channel, user := channel.users(users), table := channel.items()))
                logits.append(channel(user, table, items).float())
        fused = loss(self.network.fuse(torch.stack(logits))).mean()
        if len(channels) == 1:
            alone = float(self.settings.shared_negatives > 0 and channels[0].is_dot_product)
        objective = (1 - alone) * fused if alone < 1 else fused.new_zeros(())
        for channel, user, table in sides:
            objective = objective + channel.user_table.penalty(random) + channel.item_table.penalty(random)
            if self.settings.use_penalty and channel.is_dot_product:
                lengths = user.square().sum(1).mean() + self._item_shares @ table.square().sum(1)
                objective = objective + self.settings.use_penalty / len(channels) * lengths
        if alone:
            shared = self._shared_negatives(users, random) if self.settings.shared_negatives else None
            for (channel, user, table), own in zip(sides, logits, strict=True):
                if shared and channel.is_dot_product:
                    rivals = shared[1].float().mul_(-1e4).addmm_(shared[0].take(table), user.T)
                    own_loss = softmax_of_margins(rivals.sub_(own[0] - channel.bias))
                else:
                    own_loss = loss(own)
                objective = objective + alone / len(channels) * own_loss.mean()
        return objective, fused.detach()

    @cached_property
    def _item_shares(self) -> Tensor:
        """Each item's share of an epoch's pairs, were the negatives uniform."""
        train, negatives = self.train, self.settings.negatives
        uses = train.item_counts / len(train) + negatives / train.n_items
        return torch.from_numpy(uses / (1 + negatives)).float().to(self.network.shares.device)

    def _shared_negatives(self, users: Users, random: np.random.Generator) -> tuple[Rows, Tensor]:
        """Items for the whole batch, and an (items, B) mask of those that a user has."""
        n_items, device = self.train.n_items, users.rows.index.device
        items = random.choice(n_items, min(n_items, self.settings.shared_negatives), replace=False)
        seen = self.train.by_item[items].toarray().take(users.rows.array, 1)
        return Rows(items, device), torch.from_numpy(seen).to(device)

    @torch.no_grad()
    def _average(self, share_of_training: float) -> None:
        weight = min(1.0, share_of_training / self.settings.averaging) if self.settings.averaging else 1.0
        for average, current in zip(self.model.parameters(), self.network.parameters(), strict=True):
            if current.requires_grad:
                average.lerp_(current, weight)

    def _fit_autoencoders(self, report: Report) -> Tensors:
        settings, fitted = self.settings, {}
        for n, (side, matrix) in enumerate({"user": self.train.matrix, "item": self.train.by_item}.items()):
            autoencoder = self.network.autoencoder(side)
            autoencoder.fit(matrix, settings.corruption, settings.seed, part_of(report, n, 2))
            fitted[f"channels.aip.{side}_table.codes"] = autoencoder(matrix)
        return fitted | self.network.autoencoders.state_dict(prefix="autoencoders.")


def fit_guide(split: Split, seed: int, report: Report, once: Callable[[Callable[[], Tensors]], Tensors]) -> Network:
    """The GMF whose ranking the rank sampler follows. One size serves every run with that seed."""
    settings = Settings(
        model="gmf",
        channels=("gmf",),
        factors=16,
        rate=0.03,
        decay=0.05,
        seed=seed,
        batch=max(512, len(split.train) // 100),
    )
    trainer = GradientTrainer(build_network(settings, split.data), settings, split)

    def fit() -> Tensors:
        for epoch in range(GUIDE_EPOCHS):
            trainer.epoch(epoch + 1, part_of(report, epoch, GUIDE_EPOCHS))
        return trainer.model.state_dict()

    trainer.model.load_state_dict(once(fit))
    return trainer.model
