"""Adam and SGD with decoupled weight decay.

A thin holder for PyTorch's functional optimisers: its optimiser classes import the compiler, which takes
longer than a small run, and their state is not the flat set of tensors that a checkpoint stores.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.optim.adamw import adamw
from torch.optim.sgd import sgd


class Optimiser:
    def __init__(self, kind: str, parameters: Sequence[Tensor], decays: Sequence[float]) -> None:
        self.kind, self.parameters, self.decays = kind, parameters, decays
        self.state: dict[str, Tensor] = {}
        for n, parameter in enumerate(parameters if kind == "adam" else ()):
            self.state[f"mean.{n}"] = torch.zeros_like(parameter)
            self.state[f"square.{n}"] = torch.zeros_like(parameter)
            self.state[f"steps.{n}"] = parameter.new_zeros(())

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for decay in set(self.decays):
            group = {n: p.grad for n, p in enumerate(self.parameters) if self.decays[n] == decay and p.grad is not None}
            values, gradients = [self.parameters[n] for n in group], [g.contiguous() for g in group.values()]
            if self.kind == "sgd":
                sgd(values, gradients, [None] * len(group), fused=True, lr=rate, weight_decay=decay,
                    momentum=0.0, dampening=0.0, nesterov=False, maximize=False)  # fmt: skip
            else:
                mean, square, steps = (
                    [self.state[f"{part}.{n}"] for n in group] for part in ("mean", "square", "steps")
                )
                adamw(values, gradients, mean, square, [], steps, fused=True, lr=rate, weight_decay=decay,
                      beta1=0.9, beta2=0.99, eps=1e-8, amsgrad=False, maximize=False)  # fmt: skip
        for parameter in self.parameters:
            parameter.grad = None
