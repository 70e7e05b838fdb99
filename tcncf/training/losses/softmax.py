"""-log of the positive's share of the softmax."""

from torch import Tensor
from torch.nn.functional import softplus

from tcncf.core.registry import register
from tcncf.core.settings import Settings


@register("loss", "softmax", "The positive competes with all of its negatives at once.", place=3)
def softmax(logits: Tensor, settings: Settings) -> Tensor:
    return softmax_against(logits[0], logits[1:])


def softmax_against(positive: Tensor, negatives: Tensor) -> Tensor:  # (B,), (n, B) -> (B,)
    """log(1 + sum of exp(negative - positive))"""
    return softplus(negatives.logsumexp(0) - positive)
