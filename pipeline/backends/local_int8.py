"""A linear map in 8-bit integers, which a CPU with no bfloat16 runs twice as fast as float32.

A few of a language model's activations are so large that rounding beside them would erase the
rest. A Hadamard rotation of inputs and weights alike spreads them out, and changes no product
(Ashkboos et al. 2024, QuaRot).
"""

import math
import warnings
from functools import cache

import torch
from scipy.linalg import hadamard

_INPUT_LEVELS = 63  # Each side of zero. With one more bit, AVX2's 16-bit sums would overflow.
_WEIGHT_LEVELS = 127


class Int8Matrix:
    """Each row of the weights and of the inputs has its own scale, so no row affects another."""

    def __init__(self, weight: torch.Tensor) -> None:
        rotated = _rotate(weight)
        scales = _largest(rotated).flatten().double() / _WEIGHT_LEVELS
        with warnings.catch_warnings(action="ignore"):  # Its successor is slower on few rows.
            rounded = torch.quantize_per_channel(
                rotated, scales, torch.zeros(len(weight), dtype=torch.long), 0, torch.qint8
            )
        self._packed = torch.ops.quantized.linear_prepack(rounded, None)

    def multiply(self, inputs: torch.Tensor) -> torch.Tensor:
        rotated = _rotate(inputs)
        scales = _largest(rotated)
        product: torch.Tensor = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(
            rotated.div_(scales), 1 / _INPUT_LEVELS, _INPUT_LEVELS, self._packed
        )
        return product.mul_(scales)

    def to_dense(self) -> torch.Tensor:
        return _rotate(torch.ops.quantized.linear_unpack(self._packed)[0].dequantize())


def _largest(rows: torch.Tensor) -> torch.Tensor:
    return rows.abs().amax(dim=-1, keepdim=True).clamp(min=1e-30)


def _rotate(rows: torch.Tensor) -> torch.Tensor:
    """Its own inverse. Two small rotations, across and down, make one large one cheaply."""
    across = math.gcd(rows.shape[-1], 64)
    down = math.gcd(rows.shape[-1] // across, 32)
    blocks = rows.reshape(-1, down, across) @ _hadamard(across)
    return (_hadamard(down) @ blocks).view(rows.shape)


@cache
def _hadamard(size: int) -> torch.Tensor:
    return torch.tensor(hadamard(size) / math.sqrt(size), dtype=torch.float32)
