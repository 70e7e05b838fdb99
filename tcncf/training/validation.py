"""How a model and each of its channels do on validation: sampled ranking where the question has it, otherwise full."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from tcncf.core.progress import ChannelAccuracy, Epoch
from tcncf.core.settings import Settings
from tcncf.data.split import HeldOut
from tcncf.evaluation import ranks
from tcncf.evaluation.measuring import K, Ranks, measure
from tcncf.models.model import Model, Tensors
from tcncf.models.scoring import Scorer
from tcncf.training.objective import ranking_loss

# Full ranking after every epoch takes a fixed sample of users past this many pairs.
MAX_PAIRS = 4_000_000
# Far below the gap between two float32 scores, so that it orders ties and nothing else.
TIE_BREAK = 1e-13

# A way to score: ("fused", ""), ("alone", channel) or ("muted", channel).
Way = tuple[str, str]
FUSED: Way = ("fused", "")


def validate(epoch: Epoch, model: Model, held_out: HeldOut, settings: Settings) -> Epoch:
    """Every pair is scored once. The channels' figures come from adding its terms up in other ways."""
    scorer = Scorer(model, held_out.history)
    channels = settings.get("channels", ())
    loss = None
    if held_out.is_sampled:
        terms = scorer.terms(held_out.users, np.maximum(held_out.candidates, 0))
        is_padding = torch.from_numpy(held_out.candidates < 0)
        scores = {way: values.masked_fill(is_padding, -torch.inf) for way, values in _ways(terms, channels)}
        found = {way: ranks.sampled_ranks(values) for way, values in scores.items()}
        if "loss" in settings:
            loss = ranking_loss(scores[FUSED].T[: 1 + settings.negatives].double(), settings).item()
    else:
        found = _full_ranks(scorer, held_out, channels)

    def accuracy(way: Way) -> tuple[float, float]:
        return float(measure("hr", found[way]).mean()), float(measure("ndcg", found[way]).mean())

    hr, ndcg = accuracy(FUSED)
    of_channels = {name: ChannelAccuracy(*accuracy(("alone", name)), *accuracy(("muted", name))) for name in channels}
    return epoch._replace(validation_loss=loss, hr=hr, ndcg=ndcg, channels=of_channels)


def _ways(terms: Tensors, channels: tuple[str, ...]) -> Iterator[tuple[Way, Tensor]]:
    fused = ranks.finite(torch.stack(list(terms.values())).sum(0))
    yield FUSED, fused
    for name in channels:
        yield ("alone", name), terms[name]
        # Added up anew, since subtracting would leave rounding errors that outweigh a faint channel.
        others = [term for other, term in terms.items() if other != name]
        yield ("muted", name), sum(others, start=torch.zeros_like(fused))


def _full_ranks(scorer: Scorer, held_out: HeldOut, channels: tuple[str, ...]) -> dict[Way, Ranks]:
    """The ranks of `ranks.full_ranks` as far as K, which is all that the curves need and takes no sorting."""
    users = held_out.users[ranks.fully_ranked(held_out, MAX_PAIRS)]
    among = held_out.among
    candidates = held_out.history.n_items if among is None else len(among)
    random = np.random.default_rng(0)
    found: dict[Way, list[np.ndarray]] = {}
    for block in ranks.blocks(len(users), candidates):
        is_asked = np.isin(held_out.user, users[block])
        rows = np.searchsorted(users[block], held_out.user[is_asked])
        if among is None:
            columns = held_out.item[is_asked]
            has_seen = torch.from_numpy(held_out.history.matrix[users[block]].toarray() > 0)
            offsets = torch.where(has_seen, -torch.inf, 0.0)
        else:
            columns = held_out.item[is_asked] - among[0]
            offsets = torch.from_numpy(TIE_BREAK * random.random((len(users[block]), candidates)))
        for way, scores in _ways(scorer.terms(users[block], among), channels):
            found.setdefault(way, []).append(_ranks_near_the_top(scores + offsets, rows, columns))
    asked_of = held_out.user[np.isin(held_out.user, users)]
    return {way: Ranks(asked_of, np.concatenate(parts)) for way, parts in found.items()}


def _ranks_near_the_top(scores: Tensor, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The rank of each (row, column), exact up to K and above K otherwise. It overwrites `scores`."""
    table = scores.numpy()
    own = table[rows, columns]
    table[rows, columns] = -np.inf
    best_others = scores.topk(min(K, scores.shape[1])).values.numpy()
    others_ahead = (best_others[rows] >= own[:, None]).sum(1)
    place = np.argsort(np.lexsort((-own, rows)))
    own_ahead = place - np.searchsorted(rows, rows)
    return others_ahead + own_ahead + 1
