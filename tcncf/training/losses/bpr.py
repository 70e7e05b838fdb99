"""Bayesian personalised ranking: -log sigmoid(positive - negative), averaged over the negatives."""

from torch import Tensor
from torch.nn.functional import softplus

from tcncf.core.registry import register
from tcncf.core.settings import Settings


@register("loss", "bpr", "Pairwise ranking: each negative should score below the positive.", place=2)
def bpr(logits: Tensor, settings: Settings) -> Tensor:
    positive, negatives = logits[0], logits[1:]
    return softplus(negatives - positive).mean(0)
