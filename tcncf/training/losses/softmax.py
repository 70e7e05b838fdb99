"""-log of the positive's share of the softmax."""

from torch import Tensor

from tcncf.core.registry import register
from tcncf.core.settings import Settings
from tcncf.models.layers import softmax_loss


@register("loss", "softmax", "The positive competes with all of its negatives at once.", place=3)
def softmax(logits: Tensor, settings: Settings) -> Tensor:
    return softmax_loss(logits[0], logits[1:])
