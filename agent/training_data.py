"""Weights, text and sketches that are the same on every platform.

PyTorch's generators differ between devices and versions, so all chance comes from SHAKE-128, and
is shaped with integers and powers of two alone.
"""

from __future__ import annotations

import hashlib
import math
from typing import Any

import torch

SKETCH_WIDTH = 32
MOST_SKETCHED = 1 << 18
PADDING = -100  # The target that cross_entropy ignores.


def random_bytes(label: str, count: int) -> Any:
    stream = bytearray(hashlib.shake_128(label.encode()).digest(count))
    return torch.frombuffer(stream, dtype=torch.uint8)


def uniform(label: str, shape: Any) -> Any:
    """Between -1 and 1. Values on bf16's own grid would be no good: it would round their first
    updates away, and lag behind fp32."""
    raw = random_bytes(label, 2 * math.prod(shape))
    return ((raw[0::2].float() * 256 + raw[1::2] - 32767.5) / 32768).reshape(shape)


def starting_weights(seed: int, name: str, shape: Any) -> Any:
    if len(shape) == 1:
        return torch.ones(shape)
    # The standard deviation comes near 1 / sqrt(inputs).
    return uniform(f"{seed}/{name}", shape) / (1 << (shape[-1].bit_length() - 1) // 2)


def checksum(tensor: Any) -> int:
    """Of the bits of a tensor of 32-bit or 64-bit values. It is exact, in any order of adding."""
    words = tensor.detach().cpu().contiguous().view(torch.int32)
    return int(words.sum(dtype=torch.int64)) % (1 << 40)


def text_label(recipe: dict[str, Any], step: int, index: int) -> str:
    return f"{recipe['seed']}/text/{step}/{index}"


def length_of(recipe: dict[str, Any], step: int, index: int) -> int:
    longest: int = recipe["sequence"]
    stream = hashlib.shake_128(text_label(recipe, step, index).encode())
    draw = int.from_bytes(stream.digest(2 * (longest + 2))[-2:], "big")
    return longest - (draw * (longest * 3 // 4) >> 16)


def sequence(recipe: dict[str, Any], step: int, index: int) -> Any:
    """Tokens of a language that can be learned: a few words are common, each is followed by its
    own ending, and some repeat an earlier word, which takes attention to foresee."""
    longest, vocabulary = recipe["sequence"], recipe["vocabulary"]
    raw = random_bytes(text_label(recipe, step, index), 8 * (longest + 2)).long()
    draws = (raw[0::2] * 256 + raw[1::2]).reshape(4, -1)
    skewed = (draws[0] * draws[1] >> 16) * draws[2] >> 16
    words = (skewed * skewed >> 16) * vocabulary >> 16
    words = torch.where(draws[3] < 1 << 14, words.roll(2), words)
    endings = (words * 31 + 7) % vocabulary
    return torch.stack([words, endings], dim=1).flatten()[: length_of(recipe, step, index) + 1]


def rank_batches(recipe: dict[str, Any], step: int, rank: int, ranks: int) -> tuple[Any, int]:
    """This rank's inputs and targets, and the tokens of the whole step."""
    lengths = [length_of(recipe, step, index) for index in range(recipe["batch"])]
    rows = sorted(range(len(lengths)), key=lengths.__getitem__)
    # Dealt out back and forth, so that no rank gets the longer row of every round.
    turns = (rank, 2 * ranks - 1 - rank)
    own = [sequence(recipe, step, row) for at, row in enumerate(rows) if at % (2 * ranks) in turns]
    batches = []
    for start in range(0, len(own), recipe["micro_batch"]):
        padded = torch.nn.utils.rnn.pad_sequence(
            own[start : start + recipe["micro_batch"]], batch_first=True, padding_value=PADDING
        )
        batches.append((padded[:, :-1].clamp(min=0), padded[:, 1:].contiguous()))
    return batches, sum(lengths)


def spread_over(tensor: Any, count: int) -> Any:
    """At most `count` values from all over a tensor, on the host."""
    flat = tensor.detach().reshape(-1)
    stride = 1 if len(flat) <= count else len(flat) // count | 1
    return flat[::stride][:count].cpu().double()


def length_on_host(vector: Any) -> float:
    return math.sqrt(
        sum(float(part.cpu().double().square().sum()) for part in vector.split(1 << 22))
    )


def sketch(name: str, tensor: Any) -> Any:
    """Sums with random signs. Two sketches are about as far apart as their tensors."""
    values = spread_over(tensor, MOST_SKETCHED)
    signs = (random_bytes(f"sketch/{name}", len(values)) & 1).double() * 2 - 1
    padded = torch.nn.functional.pad(values * signs, (0, -len(values) % SKETCH_WIDTH))
    return padded.reshape(-1, SKETCH_WIDTH).sum(0)


def number(value: Any) -> float:
    """With the digits that tell any two fp32 values apart."""
    return float(f"{value:.9g}")


def numbers(values: Any) -> list[float]:
    return [number(value) for value in values.tolist()]
