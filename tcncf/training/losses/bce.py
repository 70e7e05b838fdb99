"""Binary cross-entropy: -log sigmoid(positive) - sum of log(1 - sigmoid(negative)), averaged over those pairs."""

from torch import Tensor
from torch.nn.functional import softplus

from tcncf.core.registry import register
from tcncf.core.settings import Settings


@register("loss", "bce", "Binary cross-entropy, the paper's.", place=1)
def bce(logits: Tensor, settings: Settings) -> Tensor:
    # -log(1 - sigmoid(x)) is softplus(x), and -log sigmoid(x) is softplus(-x).
    signs = logits.new_ones(len(logits), 1)
    signs[0] = -1
    return softplus(signs * logits).mean(0)
