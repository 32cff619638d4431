"""Inputs that are the same, bit for bit, on every platform, and the comparison with float64.

A large tensor repeats a small block, with a prime period along each axis that the operator does not
sum over. Its output then repeats too, so float64 is needed for one block only, and yet every
element of the output is checked.
"""

from __future__ import annotations

import ctypes
import dataclasses
import functools
import hashlib
import math
import zlib
from typing import Any, Sequence

import torch

from .wire import beat

ROWS, COLUMNS, BATCH = 61, 127, 7
POOL = 1048573
CHUNK = 1 << 21
FLOATS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


@functools.lru_cache(maxsize=None)
def pool(seed: int) -> Any:
    """Uniform in [-1, 1). PyTorch's own generators differ between versions and devices."""
    stream = bytearray(hashlib.shake_128(str(seed).encode()).digest(4 * POOL))
    return (torch.frombuffer(stream, dtype=torch.int32) >> 8).float() / (1 << 23)


def tiled(block: Any, shape: Sequence[int]) -> Any:
    for axis in reversed(range(len(shape))):
        if block.shape[axis] < shape[axis]:
            counts = [1] * len(shape)
            counts[axis] = -(-shape[axis] // block.shape[axis])
            block = block.repeat(counts).narrow(axis, 0, shape[axis]).contiguous()
    return block


@dataclasses.dataclass
class Input:
    block: Any
    shape: Sequence[int]

    def on(self, device: Any, strided: bool = False) -> Any:
        if self.block.is_floating_point() and self.block.element_size() == 1:
            bits = self.block.view(torch.uint8).to(device)
            return tiled(bits, self.shape).view(self.block.dtype)
        # A copy even on the CPU, so that an operator that overwrites it can't move the truth.
        whole = tiled(self.block.to(device, copy=True), self.shape)
        return torch.cat([whole[..., :1], whole], -1)[..., 1:] if strided else whole

    def exact(self) -> Any:
        return self.block.float().double() if self.block.is_floating_point() else self.block.long()


class Source:
    """Deals the inputs of one case, and keeps a checksum of them."""

    def __init__(self, seed: int, dtype: Any) -> None:
        self.dtype = dtype
        self.digest = 0
        self._pool = pool(seed)
        self._next = 0

    def uniform(self, shape: Sequence[int], periods: Sequence[int] = ()) -> Any:
        sizes = [min(pair) for pair in zip(shape, periods)] + list(shape[len(periods) :])
        count, start = math.prod(sizes), self._next
        self._next = (start + count + 7919) % POOL
        return tiled(self._pool, [start + count])[start : start + count].reshape(sizes)

    def given(self, block: Any, shape: Sequence[int] = ()) -> Input:
        block = block.contiguous()
        size = block.numel() * block.element_size()
        self.digest = zlib.crc32(ctypes.string_at(block.data_ptr(), size), self.digest)
        return Input(block, shape or block.shape)

    def floats(
        self,
        shape: Sequence[int],
        periods: Sequence[int] = (ROWS,),
        scale: float = 1,
        shift: float = 0,
    ) -> Input:
        """`scale` is a power of two, so that nothing is rounded twice."""
        return self.given((self.uniform(shape, periods) * scale + shift).to(self.dtype), shape)

    def integers(
        self, shape: Sequence[int], periods: Sequence[int], span: range, dtype: Any = torch.int64
    ) -> Input:
        steps = ((self.uniform(shape, periods).double() + 1) * (len(span) / 2)).long()
        return self.given((steps + span.start).to(dtype), shape)


def sketch(truth: Any) -> list[float]:
    """Its norm, and four projections: enough to tell whether two hosts got the same."""
    flat = truth.flatten()
    weights = tiled(pool(0), [flat.numel() + 4]).double() * math.sqrt(3)
    sums = [float((flat * weights[i : i + flat.numel()]).sum()) for i in range(4)]
    return [math.sqrt(float(flat.square().sum())), *sums]


def errors(output: Any, truth: Any, shape: Sequence[int]) -> dict[str, Any]:
    """Relative errors over the whole output, in its worst row, and in its worst element."""
    if output.numel() != math.prod(shape):
        return {"misshapen": True}
    rows = output.reshape(-1, shape[-1])
    block = truth.reshape(-1, truth.shape[-1])
    places = tiled(torch.arange(len(block)).view(truth.shape[:-1]), shape[:-1]).flatten()
    step = max(1, CHUNK // shape[-1])
    wrong = total = row = element = 0.0
    worst_row = not_finite = 0
    for start in range(0, len(rows), step):
        if start:
            beat()
        seen = rows[start : start + step].cpu().float().double()
        wanted = tiled(block[places[start : start + step]], seen.shape)
        gaps = (seen - wanted).abs_()
        missed = gaps.square().sum(-1)
        if not math.isfinite(float(missed.sum())):
            not_finite += int((~seen.isfinite()).sum())
            continue
        sizes = wanted.square().sum(-1) + 1e-60
        wrong += float(missed.sum())
        total += float(sizes.sum())
        share, place = (missed / sizes).max(0)
        if math.sqrt(share) > row:
            row, worst_row = math.sqrt(share), start + int(place)
        typical = (sizes / shape[-1]).sqrt()[:, None]
        element = max(element, float(gaps.div_(wanted.abs_().add_(typical)).max()))
    if not_finite or not total:
        return {"not_finite": not_finite}
    return {"all": math.sqrt(wrong / total), "row": row, "element": element, "at": worst_row}
