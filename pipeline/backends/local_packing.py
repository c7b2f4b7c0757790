"""Weights laid out once for oneDNN, which about doubles their speed on an x86 CPU."""

from functools import cached_property
from typing import Any

import torch


def has_fast_bfloat16(device: str) -> bool:
    return device == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def pack_for_cpu(model: Any) -> None:
    """The model's own linear maps can then be run, but not trained or saved. An adapter's can."""
    if model.device.type != "cpu" or "AVX" not in torch.backends.cpu.get_cpu_capability():
        return
    if model.dtype == torch.bfloat16 and not has_fast_bfloat16("cpu"):
        return
    for path, module in model.named_modules():
        for name, child in module.named_children():
            if type(child) is torch.nn.Linear and "lora_" not in path:
                setattr(module, name, _PackedLinear(child))


class _PackedLinear(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.weight = _packed(linear.weight.detach())
        self.bias = linear.bias

    def forward(self, inputs: torch.Tensor) -> Any:
        if inputs.requires_grad:
            return _Through.apply(inputs, self)  # type: ignore[no-untyped-call]
        return _multiply(inputs, self.weight, self.bias)

    @cached_property
    def transposed(self) -> Any:
        return _packed(self.weight.to_dense().T.contiguous())


class _Through(torch.autograd.Function):
    """Passes a gradient back to the adapters below."""

    @staticmethod
    def forward(context: Any, inputs: torch.Tensor, linear: _PackedLinear) -> Any:
        context.linear = linear
        return _multiply(inputs, linear.weight, linear.bias)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> Any:
        return _multiply(gradient, context.linear.transposed, None), None


def _packed(weight: torch.Tensor) -> Any:
    return torch.ops.mkldnn._reorder_linear_weight(weight, 32)


def _multiply(inputs: torch.Tensor, packed: Any, bias: torch.Tensor | None) -> Any:
    return torch.ops.mkldnn._linear_pointwise(inputs, packed, bias, "none", [], "")
