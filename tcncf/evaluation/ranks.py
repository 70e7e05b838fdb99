"""From a model's scores to the rank of each user's held-out item."""

import numpy as np
import torch
from torch import Tensor

from tcncf.core.errors import UserError
from tcncf.core.progress import Report
from tcncf.data.history import History
from tcncf.data.splits.split import HeldOut
from tcncf.models.network import Scorer

# Past this many user-item pairs, full ranking uses a fixed sample of users, but no fewer than the second.
MAX_FULL_PAIRS = 50_000_000
MIN_FULL_USERS = 1000
LIST_LENGTH = 10
_BLOCK_PAIRS = 1 << 15
DIVERGED = "Training diverged: lower the learning rate (--rate), or use the Adam optimiser."


def rank_of(scores: Tensor, target: Tensor) -> np.ndarray:
    """The rank of column `target` in each row, from 1. Ties count against it."""
    return (scores >= scores.gather(1, target[:, None])).sum(1).numpy()


def sampled_scores(scorer: Scorer, held_out: HeldOut) -> Tensor:
    """(users, 1 + negatives), the held-out item's first; padding scores minus infinity."""
    items = np.maximum(held_out.candidates, 0)
    scores = torch.empty(items.shape)
    for block in blocks(*items.shape):
        scores[block] = _finite(scorer(held_out.users[block], items[block]))
    return scores.masked_fill_(torch.from_numpy(held_out.candidates < 0), -torch.inf)


def sampled_ranks(scores: Tensor) -> np.ndarray:
    """A user with nothing to rank against is ranked first."""
    return rank_of(scores, torch.zeros(len(scores), dtype=torch.int64))


def unseen_scores(scorer: Scorer, users: np.ndarray, history: History) -> Tensor:
    """(users, items); whatever is in a user's history scores minus infinity."""
    scores = _finite(scorer(users, None)).contiguous()
    for row, user in zip(scores.numpy(), users, strict=True):
        row[history.of(user)] = -np.inf
    return scores


def fully_ranked(held_out: HeldOut) -> np.ndarray:
    """The rows that get a full ranking: the same for every model on a split."""
    count = max(MIN_FULL_USERS, MAX_FULL_PAIRS // held_out.history.n_items)
    return np.sort(np.random.default_rng(0).permutation(len(held_out.users))[:count])


def full_ranks(scorer: Scorer, held_out: HeldOut, report: Report) -> tuple[np.ndarray, np.ndarray]:
    """For the `fully_ranked` rows: the rank among all unseen items, and the top of the list (-1 pads)."""
    rows, history = fully_ranked(held_out), held_out.history
    ranks, lists = np.empty(len(rows), np.int64), np.empty((len(rows), min(LIST_LENGTH, history.n_items)), np.int64)
    for block in blocks(len(rows), history.n_items):
        report(block.start / len(rows))
        scores = unseen_scores(scorer, held_out.users[rows[block]], history)
        ranks[block] = rank_of(scores, torch.from_numpy(held_out.candidates[rows[block], 0]).long())
        top = scores.topk(lists.shape[1])
        lists[block] = top.indices.where(top.values.isfinite(), -1)
    return ranks, lists


def blocks(users: int, items: int) -> list[slice]:
    """Write each block's result into an array made beforehand.

    A small tensor kept from every block lands among the large freed ones, and glibc then cannot reuse those:
    the process grows by gigabytes.
    """
    step = max(1, _BLOCK_PAIRS // items)
    return [slice(first, first + step) for first in range(0, users, step)]


def _finite(scores: Tensor) -> Tensor:
    if not scores.sum().isfinite():
        raise UserError(DIVERGED)
    return scores.cpu()
