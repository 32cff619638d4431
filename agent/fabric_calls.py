"""Each operation's buffers, its call, and what it must give.

The values are small whole numbers that depend on the rank and the place, so every order of
summing gives the same result, and a block that is lost, doubled or misplaced gives another.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Callable

import torch
import torch.distributed as dist

# In bf16, sums are whole only up to 256.
MOST_BF16_RANKS = 32


@dataclass
class Call:
    start: Callable[[], list[Any]]  # Gives the handles to wait for.
    result: torch.Tensor
    expected: torch.Tensor


@dataclass
class Pattern:
    rank: int
    ranks: int
    count: int  # Of the whole buffer. A multiple of `ranks`.
    dtype: torch.dtype
    device: torch.device
    salt: int

    def places(self, start: int, count: int) -> torch.Tensor:
        period = 5 if self.dtype.itemsize == 2 else 251
        # On the CPU, so that the device only has to copy.
        cycle = ((torch.arange(period) + start + self.salt) % period).to(self.dtype)
        return cycle.to(self.device).repeat(count // period + 1)[:count]

    def mark(self, rank: int) -> int:
        return rank % (3 if self.dtype.itemsize == 2 else 1021) + 1

    def of(self, rank: int, start: int, count: int) -> torch.Tensor:
        return self.places(start, count) + self.mark(rank)

    def total(self, start: int, count: int) -> torch.Tensor:
        return self.places(start, count) * self.ranks + sum(map(self.mark, range(self.ranks)))

    def blank(self, count: int) -> torch.Tensor:
        return torch.full((count,), -1, dtype=self.dtype, device=self.device)

    @property
    def share(self) -> int:
        return self.count // self.ranks


def either(name: str, successor: str) -> Any:
    return getattr(dist, name if hasattr(dist, name) else successor)


def all_reduce(p: Pattern) -> Call:
    data = p.of(p.rank, 0, p.count)
    return Call(lambda: [dist.all_reduce(data, async_op=True)], data, p.total(0, p.count))


def all_gather(p: Pattern) -> Call:
    data, out = p.of(p.rank, 0, p.share), p.blank(p.count)
    expected = torch.cat([p.of(rank, 0, p.share) for rank in range(p.ranks)])
    gather = either("all_gather_into_tensor", "all_gather_single")
    return Call(lambda: [gather(out, data, async_op=True)], out, expected)


def reduce_scatter(p: Pattern) -> Call:
    data, out = p.of(p.rank, 0, p.count), p.blank(p.share)
    expected = p.total(p.rank * p.share, p.share)
    scatter = either("reduce_scatter_tensor", "reduce_scatter_single")
    return Call(lambda: [scatter(out, data, async_op=True)], out, expected)


def all_to_all(p: Pattern) -> Call:
    data, out = p.of(p.rank, 0, p.count), p.blank(p.count)
    expected = torch.cat([p.of(rank, p.rank * p.share, p.share) for rank in range(p.ranks)])
    return Call(lambda: [dist.all_to_all_single(out, data, async_op=True)], out, expected)


def exchange(p: Pattern, to: int, source: int) -> Call:
    data, out = p.of(p.rank, 0, p.count), p.blank(p.count)
    both = [dist.P2POp(dist.isend, data, to), dist.P2POp(dist.irecv, out, source)]
    return Call(lambda: dist.batch_isend_irecv(both), out, p.of(source, 0, p.count))


def send_recv(p: Pattern) -> Call:
    return exchange(p, (p.rank + 1) % p.ranks, (p.rank - 1) % p.ranks)


CALLS = {
    call.__name__: call for call in (all_reduce, all_gather, reduce_scatter, all_to_all, send_recv)
}
