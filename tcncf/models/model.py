"""What every model offers, and the kind of model that brings its own way of learning."""

from collections.abc import Callable
from typing import NamedTuple, TypeGuard

import torch
from torch import Tensor, nn

from tcncf.core.progress import Report
from tcncf.core.settings import Settings
from tcncf.data.training_data import TrainingData
from tcncf.models.batch import Items, Users

Tensors = dict[str, Tensor]
# once(name, phase, compute) gives compute(report), unless a run on the same data has stored it under that name.
Once = Callable[[str, str, Callable[[Report], Tensors]], Tensors]


class Scores(NamedTuple):
    """Each tensor has the shape (n, B)."""

    total: Tensor
    # Each channel's own logit.
    logits: Tensors


class Model(nn.Module):
    """Built from `TrainingData` and `Settings`, and called with a batch of users and items."""

    # How many user-item pairs to score in one call.
    block_pairs = 1 << 20
    scores_new_items = False

    def forward(self, users: Users, items: Items) -> Scores:
        raise NotImplementedError

    def users_in_a_block(self, items_each: int) -> int:
        return max(1, self.block_pairs // items_each)

    def terms(self, scores: Scores) -> Tensors:
        """Named parts that add up to the total."""
        return {"score": scores.total}

    @property
    def device(self) -> torch.device:
        tensors = [*self.parameters(), *self.buffers()]
        return tensors[0].device if tensors else torch.device("cpu")


class SelfTrained(Model):
    """A model that does not learn from sampled pairs: counts, neighbours, a closed form or a loop of its own.

    It scores from `users.history`, which may be longer than the history that it was fitted to.
    """

    def __init__(self, data: TrainingData, settings: Settings) -> None:
        super().__init__()
        self.data = data
        self.settings = settings

    @classmethod
    def bytes_needed(cls, data: TrainingData, settings: Settings) -> int:
        """Only where that can be much more than the data takes."""
        return 0

    def fit(self, epoch: int, report: Report) -> float | None:
        """One epoch, counted from 1, which for most of these models is the whole fit. Returns its loss, if any."""
        return None

    def progress_state(self) -> Tensors:
        """Live references to what `fit` changes besides the state dict."""
        return {}

    def score_all(self, users: Users) -> Tensor:  # (B, all items)
        raise NotImplementedError

    def score(self, users: Users, items: Items) -> Tensor:  # (n, B)
        """Worth replacing where a few items cost less than all."""
        return self.score_all(users).T.gather(0, items.index.expand(-1, len(users.index)))

    def users_in_a_block(self, items_each: int) -> int:
        """`score_all` makes a row of every item, however few are asked for."""
        has_score_all = type(self).score_all is not SelfTrained.score_all
        return super().users_in_a_block(self.data.n_items if has_score_all else items_each)

    def forward(self, users: Users, items: Items) -> Scores:
        if items.are_new and not self.scores_new_items:
            return Scores(no_opinion(users, items), {})
        return Scores(self.score(users, items), {})


def is_self_trained(build: object) -> TypeGuard[type[SelfTrained]]:
    """Of a registered model's builder, before anything is built."""
    return isinstance(build, type) and issubclass(build, SelfTrained)


def no_opinion(users: Users, items: Items) -> Tensor:
    return torch.zeros(len(items.index), len(users.index), device=users.index.device)
