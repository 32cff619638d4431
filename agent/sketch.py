"""A few numbers that stand for a tensor: its sums under random signs.

The sums are linear, so the difference of two sketches estimates the size of the difference of the
two tensors. The signs come from an integer hash and the sums are taken on the CPU in float64, so
that neither the device under test nor PyTorch's generator has a part in them.
"""

from __future__ import annotations

import functools
import zlib
from typing import Any

import torch

from .wire import beat

_MASK = 0x7FFFFFFF
_WEIGHT_SUMS = 8
_CHUNK = 1 << 22
_OFFSETS = 4093


def hashed(count: int, salt: int) -> torch.Tensor:
    """Integers of 31 bits. No product overflows int64."""
    values = (torch.arange(count, dtype=torch.int64) + salt * 0x3779B1) & _MASK
    for factor in (0x7FEB352D, 0x446CA68B, 0x2C1B3C6D):
        values = (values * factor) & _MASK
        values ^= values >> 15
    return values


@functools.lru_cache(maxsize=64)
def signs(rows: int, columns: int, salt: int) -> torch.Tensor:
    bits = ((hashed(rows * columns, salt) >> 20) & 1).to(torch.int8)
    return (2 * bits - 1).view(rows, columns)


@functools.lru_cache(maxsize=16)
def _pool(count: int) -> torch.Tensor:
    return ((hashed(count + _OFFSETS, 7) >> 8) % 255 - 127).float() / 64


def seeded_like(tensor: torch.Tensor, name: str) -> torch.Tensor:
    """Values within 2 that are the same everywhere, and exact at every 16-bit precision."""
    start = zlib.crc32(name.encode()) % _OFFSETS
    values = _pool(tensor.numel())[start : start + tensor.numel()].view(tensor.shape)
    return values.to(tensor.device, tensor.dtype, copy=True)


def digits(values: torch.Tensor, count: int) -> list[float]:
    return [float(f"{value:.{count}g}") for value in values.flatten().tolist()]


def by_token(tensor: torch.Tensor, tokens: int) -> torch.Tensor:
    """A row for each token, on the CPU."""
    axis = list(tensor.shape).index(tokens)
    return tensor.detach().cpu().double().movedim(axis, 0).reshape(tokens, -1)


def sketch_rows(rows: torch.Tensor) -> torch.Tensor:
    """Two sums for each row."""
    return torch.stack([(rows * signs(*rows.shape, salt)).sum(1) for salt in (1, 2)], 1)


def sketch_weight(weight: torch.Tensor) -> dict[str, Any]:
    """`fits` has the precisions that hold every value exactly."""
    matrix = weight.detach().reshape(-1, weight.shape[-1] if weight.dim() else 1)
    across = signs(matrix.shape[1], _WEIGHT_SUMS, 3).double()
    down = signs(matrix.shape[0], _WEIGHT_SUMS, 4)
    sums = torch.zeros(_WEIGHT_SUMS, dtype=torch.float64)
    square = 0.0
    fits = {"bf16": torch.bfloat16, "fp16": torch.float16}
    step = max(1, _CHUNK // matrix.shape[1])
    for start in range(0, matrix.shape[0], step):
        stored = matrix[start : start + step].cpu().float()
        fits = {name: kind for name, kind in fits.items() if stored.to(kind).float().equal(stored)}
        part = stored.double()
        sums += (part @ across * down[start : start + step]).sum(0)
        square += float(part.norm()) ** 2
        beat()
    return {"sums": digits(sums, 12), "norm": float(f"{square**0.5:.4g}"), "fits": list(fits)}
