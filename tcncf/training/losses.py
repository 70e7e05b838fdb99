"""Losses. Each takes (1 + negatives, B) logits, the positive's first, and gives one value per positive."""

from torch import Tensor
from torch.nn.functional import softplus


def bce(logits: Tensor) -> Tensor:
    """Binary cross-entropy: -log sigmoid(positive) - sum log(1 - sigmoid(negative)), per pair."""
    signs = logits.new_ones(len(logits), 1)
    signs[0] = -1
    return softplus(logits * signs).mean(0)


def bpr(logits: Tensor) -> Tensor:
    """Bayesian personalised ranking: -log sigmoid(positive - negative), per negative."""
    return softplus(logits[1:] - logits[0]).mean(0)


def softmax(logits: Tensor) -> Tensor:
    """-log of the positive's share of the softmax."""
    return softmax_of_margins(logits[1:] - logits[0])


def softmax_of_margins(margins: Tensor) -> Tensor:
    """The same, from each negative's lead over the positive. Overwrites `margins`."""
    return margins.exp_().sum(0).log1p()


LOSSES = {"bce": bce, "bpr": bpr, "softmax": softmax}
