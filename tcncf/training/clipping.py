"""A guard against late spikes in the loss, in which one large gradient undoes what the layers had learned."""

from collections.abc import Iterable

import torch
from torch import Tensor

# The usual length follows about the last fifty steps.
MEMORY = 0.98


class Clipper:
    """Shortens a gradient that is more than `limit` times as long as usual. A fixed length would suit one loss only."""

    def __init__(self, parameters: Iterable[Tensor], limit: float) -> None:
        self.parameters = list(parameters)
        self.limit = limit
        self.usual = torch.zeros(())

    def clip(self) -> None:
        gradients = [parameter.grad for parameter in self.parameters if parameter.grad is not None]
        if not self.limit or not gradients:
            return
        length = torch.cat([gradient.flatten() for gradient in gradients]).norm().item()
        usual = self.usual.item() or length
        allowed = self.limit * usual
        if length > allowed:
            for gradient in gradients:
                gradient *= allowed / length
        self.usual.fill_(MEMORY * usual + (1 - MEMORY) * min(length, allowed))
