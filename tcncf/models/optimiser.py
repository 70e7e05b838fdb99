"""Adam and SGD with weight decay.

A thin holder for PyTorch's functional optimisers. Its optimiser classes import the compiler, which adds 1.2 s to
every start, and their state is not the flat set of tensors that a checkpoint stores.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.optim.adamw import adamw
from torch.optim.sgd import sgd

_MOMENTS = ("mean", "square", "steps")
_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.99, "eps": 1e-8, "amsgrad": False, "maximize": False, "fused": True}
_SGD: dict[str, Any] = {"momentum": 0.0, "dampening": 0.0, "nesterov": False, "maximize": False, "fused": True}


class Group(NamedTuple):
    parameters: Mapping[str, Tensor]
    decay: float = 0.0
    # SGD multiplies the gradient by this. Adam would only divide it out again.
    scale: float = 1.0


class Optimiser:
    def __init__(self, kind: str, *groups: Group) -> None:
        self.kind = kind
        self.groups = groups
        self.state: dict[str, Tensor] = {}
        if kind == "adam":
            for group in groups:
                for name, parameter in group.parameters.items():
                    self.state[f"mean.{name}"] = torch.zeros_like(parameter)
                    self.state[f"square.{name}"] = torch.zeros_like(parameter)
                    self.state[f"steps.{name}"] = parameter.new_zeros(())

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Update every parameter that has a gradient, and clear the gradients."""
        for parameters, decay, scale in self.groups:
            found = {name: value.grad.contiguous() for name, value in parameters.items() if value.grad is not None}
            values = [parameters[name] for name in found]
            gradients = list(found.values())
            if self.kind == "sgd":
                sgd(values, gradients, [None] * len(found), lr=rate * scale, weight_decay=decay / scale, **_SGD)
            else:
                mean, square, steps = ([self.state[f"{moment}.{name}"] for name in found] for moment in _MOMENTS)
                adamw(values, gradients, mean, square, [], steps, lr=rate, weight_decay=decay, **_ADAM)
            for parameter in values:
                parameter.grad = None
