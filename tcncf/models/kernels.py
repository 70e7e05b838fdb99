"""Faster equals of a few PyTorch operations, for layers.py."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear

# PyTorch's default matrix product runs at half speed on AMD processors; oneDNN's is fast on those and on Intel's.
HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
_LOG2_E = math.log2(math.e)


def relu(values: Tensor) -> Tensor:
    """torch.relu, in place and with its gradient in place too. Its result must be used only once."""
    return _Relu.apply(values)


def linear_relu(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """relu(x W' + b) for a matrix x. Its result must be used only once."""
    if HAS_ONEDNN and x.is_cpu and x.dtype == torch.float32:
        return _LinearRelu.apply(x, weight, bias)
    return relu(linear(x, weight, bias))


def logsumexp(values: Tensor) -> Tensor:
    """values.logsumexp(0), whose gradient would take every exponential a second time."""
    return _LogSumExp.apply(values)


def _through_relu(gradient: Tensor, output: Tensor) -> Tensor:
    return torch.ops.aten.threshold_backward(gradient, output, 0, grad_input=gradient)


class _Relu(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor) -> Tensor:
        ctx.mark_dirty(values)
        ctx.save_for_backward(values.relu_())
        return values

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return _through_relu(gradient, *ctx.saved_tensors)


class _LinearRelu(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        output = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "relu", [], "")
        ctx.save_for_backward(x, weight, output)
        return output

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, weight, output = ctx.saved_tensors
        gradient = _through_relu(gradient, output)
        of_x = torch.ops.mkldnn._linear_pointwise(gradient, weight.T.contiguous(), None, "none", [], "")
        return of_x, gradient.T @ x, gradient.sum(0)


class _LogSumExp(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor) -> Tensor:
        largest = values.amax(0)
        # exp2 is several times faster than exp, above all where the result is zero.
        powers = torch.add(-_LOG2_E * largest, values, alpha=_LOG2_E)
        powers.exp2_()
        total = powers.sum(0)
        ctx.save_for_backward(powers, total)
        return largest + total.log()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        powers, total = ctx.saved_tensors
        return powers * (gradient / total)
