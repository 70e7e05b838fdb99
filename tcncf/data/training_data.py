"""All that a model is told. Nothing that is held out can be reached from here."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tcncf.data.dataset import Side
from tcncf.data.history import History


@dataclass(frozen=True, eq=False)
class TrainingData:
    users: Side
    items: Side
    # Items that nobody has yet. Their indices follow those of `items`, and training never meets them.
    new_items: Side
    history: History

    @property
    def n_users(self) -> int:
        return len(self.users)

    @property
    def n_items(self) -> int:
        return len(self.items)

    @cached_property
    def catalogue(self) -> Side:
        """`items`, followed by `new_items`, with the categories and scales of `items` alone."""
        return self.items.followed_by(self.new_items)

    @cached_property
    def fingerprint(self) -> str:
        pairs = np.stack([self.history.user, self.history.item])
        return hashlib.sha256(pairs.tobytes()).hexdigest()[:12]
