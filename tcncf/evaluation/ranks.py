"""From a model's scores to the rank of each held-out item."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from tcncf.core.errors import UserError, option
from tcncf.core.progress import Report
from tcncf.data.history import History
from tcncf.data.split import HeldOut
from tcncf.evaluation.measuring import K, Ranks

# (B,) users, and (B, n) items, (n,) items for all of them, or None for every item -> (B, n) scores.
Score = Callable[[np.ndarray, np.ndarray | None], Tensor]

# Past this many user-item pairs, full ranking uses a fixed sample of users, but no fewer than MIN_FULL_USERS.
MAX_FULL_PAIRS = 50_000_000
MIN_FULL_USERS = 1000
_BLOCK_PAIRS = 1 << 20
DIVERGED = f"Training diverged: lower {option('rate', label='Learning rate')}."


def sampled_scores(score: Score, held_out: HeldOut) -> Tensor:
    """(users, 1 + negatives), the held-out item's first; padding scores minus infinity."""
    items = np.maximum(held_out.candidates, 0)
    scores = finite(score(held_out.users, items))
    return scores.masked_fill(torch.from_numpy(held_out.candidates < 0), -torch.inf)


def sampled_ranks(scores: Tensor) -> Ranks:
    """Ties count against the held-out item. A user with nothing to rank against is ranked first."""
    return Ranks.one_each((scores >= scores[:, :1]).sum(1).numpy())


def unseen_scores(score: Score, users: np.ndarray, history: History) -> Tensor:
    """(users, items); whatever is in a user's history scores minus infinity."""
    scores = finite(score(users, None)).contiguous()
    for row, user in zip(scores.numpy(), users, strict=True):
        row[history.of(user)] = -np.inf
    return scores


def fully_ranked(held_out: HeldOut, max_pairs: int = MAX_FULL_PAIRS) -> np.ndarray:
    """The places in `held_out.users` of those who get a full ranking: the same for every model on a split."""
    count = max(MIN_FULL_USERS, max_pairs // _candidate_count(held_out))
    return np.sort(np.random.default_rng(0).permutation(len(held_out.users))[:count])


def full_ranks(
    score: Score, held_out: HeldOut, report: Report, max_pairs: int = MAX_FULL_PAIRS
) -> tuple[np.ndarray, np.ndarray]:
    """Each held-out item's rank among all candidates (0 if its user is not `fully_ranked`), and those users' lists."""
    places = fully_ranked(held_out, max_pairs)
    candidates = _candidate_count(held_out)
    first_candidate = 0 if held_out.among is None else held_out.among[0]
    ranks = np.zeros(len(held_out.item), np.int32)
    lists = np.empty((len(places), min(K, candidates)), np.int64)
    random = np.random.default_rng(0)
    for block in blocks(len(places), candidates):
        report(block.start / len(places))
        users = held_out.users[places[block]]
        if held_out.among is None:
            scores = unseen_scores(score, users, held_out.history)
        else:
            scores = _with_ties_shuffled(finite(score(users, held_out.among)), random)
        for place, row in zip(places[block], scores.numpy(), strict=True):
            own = slice(held_out.starts[place], held_out.starts[place + 1])
            ranks[own] = _ranks_in(row, held_out.item[own] - first_candidate)
        top = scores.topk(lists.shape[1])
        lists[block] = torch.where(top.values.isfinite(), top.indices + first_candidate, -1)
    return ranks, lists


def ranked(held_out: HeldOut, ranks: np.ndarray) -> Ranks:
    """Those of `full_ranks` that were made."""
    return Ranks(held_out.user[ranks > 0], ranks[ranks > 0])


def blocks(users: int, items: int) -> list[slice]:
    step = max(1, _BLOCK_PAIRS // items)
    return [slice(first, first + step) for first in range(0, users, step)]


def finite(scores: Tensor) -> Tensor:
    if not scores.sum().isfinite():
        raise UserError(DIVERGED)
    return scores


def _candidate_count(held_out: HeldOut) -> int:
    return held_out.history.n_items if held_out.among is None else len(held_out.among)


def _ranks_in(scores: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """Ties count against the held-out items, and no two of them share a rank."""
    own = scores[held_out]
    if len(own) == 1:
        return np.array([np.count_nonzero(scores >= own[0])])
    others = np.sort(np.delete(scores, held_out))
    others_ahead = len(others) - np.searchsorted(others, own)
    own_ahead = np.argsort(np.argsort(-own, kind="stable"))
    return others_ahead + own_ahead + 1


def _with_ties_shuffled(scores: Tensor, random: np.random.Generator) -> Tensor:
    """Distinct scores in the same order. A model that knows nothing of new items then scores at chance, not at 0."""
    rising = np.lexsort((random.random(scores.shape), scores.numpy()))
    return torch.from_numpy(rising.argsort(1)).float()
