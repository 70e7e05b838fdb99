"""Adam and SGD with weight decay.

A thin holder for PyTorch's functional AdamW. Its optimiser classes import the compiler, which adds 1.2 s to
every start, and their state is not the flat set of tensors that a checkpoint stores.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.optim.adamw import adamw

_MOMENTS = ("mean", "square", "steps")
_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.99, "eps": 1e-8, "amsgrad": False, "maximize": False, "fused": True}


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
        for group in self.groups:
            learning = {name: value for name, value in group.parameters.items() if value.grad is not None}
            if self.kind == "sgd":
                _sgd_step(learning, rate, group)
            else:
                self._adam_step(learning, rate, group)
            for parameter in learning.values():
                parameter.grad = None

    def _adam_step(self, parameters: dict[str, Any], rate: float, group: Group) -> None:
        values = list(parameters.values())
        gradients = [value.grad.contiguous() for value in values]
        mean, square, steps = ([self.state[f"{moment}.{name}"] for name in parameters] for moment in _MOMENTS)
        adamw(values, gradients, mean, square, [], steps, lr=rate, weight_decay=group.decay, **_ADAM)


def _sgd_step(parameters: dict[str, Any], rate: float, group: Group) -> None:
    """A sparse gradient moves only its own rows."""
    for parameter in parameters.values():
        if group.decay:
            parameter *= 1 - rate * group.decay
        gradient, step = parameter.grad, -rate * group.scale
        if gradient.is_sparse:  # index_add_ is several times faster than adding a sparse tensor
            parameter.index_add_(0, gradient._indices()[0], step * gradient._values())
        else:
            parameter.add_(gradient, alpha=step)
