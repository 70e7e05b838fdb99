"""SASRec (Kang and McAuley 2018), with a softmax loss as in Klenitskiy and Vasilev 2023.

Self-attention over a user's items predicts, at every position at once, the item that comes next.
Shapes: B sequences, L positions, f the factor size.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from tcncf.core.errors import UserError
from tcncf.core.progress import Report
from tcncf.core.registry import register
from tcncf.core.settings import Between, Setting, Settings
from tcncf.data.training_data import TrainingData
from tcncf.models import recipe
from tcncf.models.batch import Items, Users
from tcncf.models.layers import Vectors, dot, softmax_loss
from tcncf.models.memory import remembered
from tcncf.models.model import SelfTrained, Tensors
from tcncf.models.optimiser import Group, Optimiser

BLOCKS = Setting("blocks", 2, "SASRec's attention blocks.", at_least=1, at_most=6)
LENGTH = Setting("length", 100, "How many items back SASRec reads.", at_least=2, at_most=500)
DROPOUT = Setting(
    "dropout",
    0.2,
    "The share of SASRec's activations dropped in training.",
    at_least=0,
    at_most=0.9,
    search=Between(0.05, 0.5, log=False),
)
RATE = replace(recipe.RATE, default=0.003, search=Between(0.001, 0.01))
# Each batch's softmax is over this many random items.
NEGATIVES = 512
STARTING_SPREAD = 0.02
_DROPOUT_LEVELS = 256


class Dropout(nn.Module):
    """nn.Dropout, whose random numbers take most of a step on a CPU. This one draws a byte for each value."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.dropped_levels = round(share * _DROPOUT_LEVELS)
        self.random = np.random.default_rng(0)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        levels = np.frombuffer(self.random.bytes(x.numel()), np.uint8).reshape(x.shape)
        scale = np.float32(_DROPOUT_LEVELS / (_DROPOUT_LEVELS - self.dropped_levels))
        is_kept = levels >= self.dropped_levels
        mask = is_kept.astype(np.float32)  # 1 or 0
        return x * torch.from_numpy(scale * mask)


class Block(nn.Module):
    def __init__(self, width: int, dropout: Dropout) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, 3 * width)
        self.attention_output = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width)
        )
        self.dropout = dropout

    def forward(self, x: Tensor) -> Tensor:  # (B, L, f)
        one_head = self.query_key_value(self.attention_norm(x)).unsqueeze(1)
        query, key, value = one_head.chunk(3, dim=-1)
        attended = scaled_dot_product_attention(query, key, value, is_causal=True).squeeze(1)
        x = x + self.dropout(self.attention_output(attended))
        return x + self.dropout(self.feed_forward(x))


@register(
    "model",
    "sasrec",
    "Self-attention over the user's last items.",
    [recipe.FACTORS, BLOCKS, LENGTH, DROPOUT, RATE, recipe.BATCH, *recipe.OF_EPOCHS],
    colour="#1B9E77",
    marker="star-square",
    place=25,
)
class SASRec(SelfTrained):
    def __init__(self, data: TrainingData, settings: Settings) -> None:
        super().__init__(data, settings)
        if data.history.seconds is None:
            raise UserError("sasrec needs timestamps, and this data has none.")
        width = settings.factors
        self.item_embedding = nn.Embedding(data.n_items + 1, width)  # the last row pads
        self.positions = nn.Parameter(STARTING_SPREAD * torch.randn(settings.length, width))
        self.dropout = Dropout(settings.dropout)
        self.blocks = nn.Sequential(*(Block(width, self.dropout) for _ in range(settings.blocks)))
        self.last_norm = nn.LayerNorm(width)
        nn.init.normal_(self.item_embedding.weight, std=STARTING_SPREAD)
        self.optimiser = Optimiser("adam", Group(dict(self.named_parameters())))

    def encode(self, sequences: Tensor) -> Tensor:  # (B, L) -> (B, L, f)
        """Sequences are oldest first and padded at the end, which no earlier position can see."""
        x = self.item_embedding(sequences) * math.sqrt(self.settings.factors) + self.positions[: sequences.shape[1]]
        return self.last_norm(self.blocks(self.dropout(x)))

    def score(self, users: Users, items: Items) -> Tensor:
        return dot(self.latest_state(users), Vectors(self.item_embedding.weight, items))

    @remembered
    def latest_state(self, users: Users) -> Tensor:  # (B, f)
        history = users.history
        lengths = np.minimum(history.counts[users.array], self.settings.length)
        sequences = self._sequences(history.item, history.starts[users.array + 1] - lengths, lengths)
        last = torch.from_numpy(np.maximum(lengths - 1, 0))
        return self.encode(sequences)[torch.arange(len(lengths)), last]

    def fit(self, epoch: int, report: Report) -> float:
        random = self.dropout.random = np.random.default_rng([self.settings.seed, epoch])
        batches = list(self._batches(random))
        losses = []
        for step, (inputs, targets) in enumerate(batches):
            report(step / len(batches))
            loss = self._loss(inputs, targets, random)
            loss.backward()
            self.optimiser.step(self.settings.rate)
            losses.append(loss.item())
        return float(np.mean(losses))

    def progress_state(self) -> Tensors:
        return {f"optimiser.{name}": tensor for name, tensor in self.optimiser.state.items()}

    def _loss(self, inputs: Tensor, targets: Tensor, random: np.random.Generator) -> Tensor:
        n_items = self.data.n_items
        is_real = (targets < n_items).flatten().nonzero().squeeze(1)
        rivals = torch.from_numpy(random.choice(n_items, min(n_items, NEGATIVES), replace=False))
        states = self.encode(inputs).flatten(0, 1).index_select(0, is_real)  # (targets, f)
        rival_logits = self.item_embedding(rivals) @ states.T  # (rivals, targets)
        positive = (states * self.item_embedding(targets.flatten()[is_real])).sum(1)
        return softmax_loss(positive, rival_logits).mean()

    def _batches(self, random: np.random.Generator) -> Iterator[tuple[Tensor, Tensor]]:
        """Each history is cut into windows from its end. A batch has windows of like length, to save padding."""
        history, length = self.data.history, self.settings.length
        steps_to_last = history.starts[history.user + 1] - 1 - np.arange(len(history))
        earlier = np.arange(len(history)) - history.starts[history.user]
        last_targets = np.flatnonzero((steps_to_last % length == 0) & (earlier > 0))
        if len(last_targets) == 0:
            raise UserError("sasrec needs users with more than one interaction to learn from.")
        lengths = np.minimum(earlier[last_targets], length)
        by_length = np.argsort(lengths * random.uniform(1, 1.3, len(lengths)))
        batch_of_window = lengths[by_length].cumsum() // self.settings.batch
        batches = np.split(by_length, np.flatnonzero(np.diff(batch_of_window)) + 1)
        for number in random.permutation(len(batches)):
            windows = batches[number]
            first = last_targets[windows] - lengths[windows]
            yield (
                self._sequences(history.item, first, lengths[windows]),
                self._sequences(history.item, first + 1, lengths[windows]),
            )

    def _sequences(self, items: np.ndarray, first_rows: np.ndarray, lengths: np.ndarray) -> Tensor:
        places = np.arange(max(1, lengths.max()))
        taken = items.take(first_rows[:, None] + places, mode="clip")
        return torch.from_numpy(np.where(places < lengths[:, None], taken, self.data.n_items)).long()
