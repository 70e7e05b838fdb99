"""A trained model as a function of plain indices, for any number of users."""

import numpy as np
import torch
from torch import Tensor

from tcncf.data.history import History
from tcncf.models.batch import Items, Users
from tcncf.models.memory import Memory, remembering
from tcncf.models.model import Model, Tensors


class Scorer:
    """Scores users as they are at the end of `history`. Make a new one whenever the weights change.

    `items` is (B, n), or (n,) for the same items for everyone, or None for every item that was trained on.
    Items from `history.n_items` up are new ones, and cannot be mixed with others in one call.
    """

    def __init__(self, model: Model, history: History) -> None:
        self.model = model.eval()
        self.history = history
        self._device = model.device
        self._memory: Memory = {}
        self._every_item = Items(np.arange(history.n_items)[:, None], self._device)

    def __call__(self, users: np.ndarray, items: np.ndarray | None = None) -> Tensor:  # (B, n)
        return self._in_blocks(users, items, as_terms=False)["total"]

    def terms(self, users: np.ndarray, items: np.ndarray | None = None) -> Tensors:  # each (B, n)
        """A term for each channel. They add up to the score."""
        return self._in_blocks(users, items, as_terms=True)

    @torch.no_grad()
    def _in_blocks(self, users: np.ndarray, items: np.ndarray | None, as_terms: bool) -> Tensors:
        # Results go into tensors made once. A small tensor kept from every block would land among the large
        # freed ones, which glibc then cannot reuse: the process grows by gigabytes.
        width = self.history.n_items if items is None else items.shape[-1]
        step = self.model.users_in_a_block(width)
        results: Tensors = {}
        with remembering(self._memory):
            for first in range(0, len(users), step):
                block = slice(first, first + step)
                scores = self.model(Users(users[block], self.history, self._device), self._items(items, block))
                parts = self.model.terms(scores) if as_terms else {"total": scores.total}
                for name, part in parts.items():
                    if name not in results:
                        results[name] = torch.empty(len(users), width)
                    results[name][block] = part.T
        return results

    def _items(self, items: np.ndarray | None, block: slice) -> Items:
        if items is None:
            return self._every_item
        index = items[:, None] if items.ndim == 1 else items[block].T
        if index.min() >= self.history.n_items:
            return Items(index - self.history.n_items, self._device, are_new=True)
        return Items(index, self._device)
