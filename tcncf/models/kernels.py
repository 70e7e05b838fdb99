"""Faster equals of a few PyTorch operations, for layers.py."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

# PyTorch's default matrix product runs at half speed on AMD processors; oneDNN's is fast on those and on Intel's.
HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
# The only switch that hands `@` to oneDNN also lets it round to bfloat16, which it does only with AMX.
_CAPABILITIES = torch.cpu.get_capabilities()
HAS_EXACT_SWITCH = bool(_CAPABILITIES.get("avx512_bf16") and not _CAPABILITIES.get("amx_bf16"))
# oneDNN compiles a kernel for each shape, which pays only for large ones.
MIN_ONEDNN_ROWS = 512
_LOG2_E = math.log2(math.e)


def relu(values: Tensor) -> Tensor:
    """torch.relu, in place and with its gradient in place too. Its result must be used only once."""
    return _Relu.apply(values)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """x W' + b"""
    if _suits_onednn(x):
        return _Linear.apply(x, weight, bias, "none")
    return functional.linear(x, weight, bias)


def linear_relu(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """relu(x W' + b). Its result must be used only once."""
    if _suits_onednn(x):
        return _Linear.apply(x, weight, bias, "relu")
    return relu(functional.linear(x, weight, bias))


def logsumexp(values: Tensor) -> Tensor:
    """values.logsumexp(0), whose gradient would take every exponential a second time."""
    return _LogSumExp.apply(values)


def _suits_onednn(x: Tensor) -> bool:
    is_plain_matrix = x.ndim == 2 and x.is_cpu and not torch.is_autocast_enabled("cpu")
    return HAS_ONEDNN and is_plain_matrix and x.dtype == torch.float32 and len(x) >= MIN_ONEDNN_ROWS


def _product_by_onednn(left: Tensor, right: Tensor) -> Tensor:
    """left @ right, where `left` is a transpose that oneDNN's linear layer would have to copy."""
    if not HAS_EXACT_SWITCH:
        return left @ right
    switch = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    before, switch.fp32_precision = switch.fp32_precision, "bf16"
    try:
        return left @ right
    finally:
        switch.fp32_precision = before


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


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, activation: str) -> Tensor:
        output = torch.ops.mkldnn._linear_pointwise(x, weight, bias, activation, [], "")
        ctx.save_for_backward(x, weight, output if activation == "relu" else None)
        return output

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, Tensor | None, None]:
        x, weight, rectified = ctx.saved_tensors
        x_learns, _, has_bias, _ = ctx.needs_input_grad
        if rectified is not None:
            gradient = _through_relu(gradient, rectified)
        of_x = None
        if x_learns:
            of_x = torch.ops.mkldnn._linear_pointwise(gradient, weight.T.contiguous(), None, "none", [], "")
        of_bias = gradient.sum(0) if has_bias else None
        return of_x, _product_by_onednn(gradient.T, x), of_bias, None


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
