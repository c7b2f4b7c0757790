"""Weights laid out once for an x86 CPU's own kernels, which about doubles their speed."""

from functools import cached_property
from typing import Any

import torch

from pipeline.backends.local_int8 import Int8Matrix


def has_fast_bfloat16(device: str) -> bool:
    return device == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def can_pack(device: str) -> bool:
    return device == "cpu" and "AVX" in torch.backends.cpu.get_cpu_capability()


def pack_for_cpu(model: Any, dtype: str | None = None) -> None:
    """The model's own linear maps can then be run, but not trained or saved. An adapter's can."""
    if not can_pack(model.device.type):
        return
    if model.dtype == torch.bfloat16 and not has_fast_bfloat16("cpu"):
        return
    for path, module in model.named_modules():
        for name, child in module.named_children():
            if type(child) is torch.nn.Linear and "lora_" not in path:
                setattr(module, name, _PackedLinear(child, dtype))


class _PackedLinear(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear, dtype: str | None) -> None:
        super().__init__()
        self._pack = Int8Matrix if dtype == "int8" else _Matrix
        self.matrix = self._pack(linear.weight.detach())
        self.bias = linear.bias

    def forward(self, inputs: torch.Tensor) -> Any:
        product = _Through.apply(inputs, self)  # type: ignore[no-untyped-call]
        return product if self.bias is None else product + self.bias

    @cached_property
    def transposed(self) -> Any:
        return self._pack(self.matrix.to_dense().T.contiguous())


class _Through(torch.autograd.Function):
    """Passes a gradient back to the adapters below."""

    @staticmethod
    def forward(context: Any, inputs: torch.Tensor, linear: _PackedLinear) -> Any:
        context.linear = linear
        return linear.matrix.multiply(inputs)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> Any:
        return context.linear.transposed.multiply(gradient), None


class _Matrix:
    def __init__(self, weight: torch.Tensor) -> None:
        self._packed = torch.ops.mkldnn._reorder_linear_weight(weight, 32)

    def multiply(self, inputs: torch.Tensor) -> Any:
        return torch.ops.mkldnn._linear_pointwise(inputs, self._packed, None, "none", [], "")

    def to_dense(self) -> Any:
        return self._packed.to_dense()
