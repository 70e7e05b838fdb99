"""A loss of your own: the pairwise hinge, max(0, margin - (positive - negative)).

tcncf train sample --plugin examples/own_loss.py --model own-loss --margin 0.5
"""

from torch import Tensor

from tcncf.plugin import Between, Setting, Settings, loss, preset

MARGIN = Setting("margin", 1.0, "How far a positive should lead each negative.", above=0, search=Between(0.2, 4))


@loss("hinge", "Pairwise hinge: a negative costs nothing once it is far enough behind.", [MARGIN])
def hinge(logits: Tensor, settings: Settings) -> Tensor:
    positive, negatives = logits[0], logits[1:]  # (B,), (negatives, B)
    return (settings.margin - (positive - negatives)).relu().mean(0)  # (B,)


preset("own-loss", "NCF with the hinge loss.", like="ncf", loss="hinge")
