"""Adam and SGD with weight decay.

A thin holder for PyTorch's functional optimisers: its optimiser classes import the compiler, which takes
longer than a small run, and their state is not the flat set of tensors that a checkpoint stores.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.optim.adamw import adamw
from torch.optim.sgd import sgd

_MOMENTS = ("mean", "square", "steps")
_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.99, "eps": 1e-8, "amsgrad": False, "maximize": False, "fused": True}
_SGD: dict[str, Any] = {"momentum": 0.0, "dampening": 0.0, "nesterov": False, "maximize": False, "fused": True}


class Group(NamedTuple):
    parameters: Sequence[Tensor]
    decay: float = 0.0
    # SGD multiplies the gradient by this. Adam would only divide it out again.
    scale: float = 1.0


class Optimiser:
    def __init__(self, kind: str, *groups: Group) -> None:
        self.kind, self.groups = kind, groups
        self.state = {
            f"{moment}.{g}.{n}": parameter.new_zeros(() if moment == "steps" else parameter.shape)
            for g, group in enumerate(groups)
            for n, parameter in enumerate(group.parameters)
            for moment in (_MOMENTS if kind == "adam" else ())
        }

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for g, (parameters, decay, scale) in enumerate(self.groups):
            found = {n: p.grad.contiguous() for n, p in enumerate(parameters) if p.grad is not None}
            values, gradients = [parameters[n] for n in found], list(found.values())
            if self.kind == "sgd":
                sgd(values, gradients, [None] * len(found), lr=rate * scale, weight_decay=decay / scale, **_SGD)
            else:
                mean, square, steps = ([self.state[f"{moment}.{g}.{n}"] for n in found] for moment in _MOMENTS)
                adamw(values, gradients, mean, square, [], steps, lr=rate, weight_decay=decay, **_ADAM)
            for parameter in values:
                parameter.grad = None
