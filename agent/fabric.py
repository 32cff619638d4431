"""Checks and times the collectives, and then each rank by itself. Each prints its own view."""

from __future__ import annotations

import time
import traceback
import warnings
from typing import Any

import torch
import torch.distributed as dist

from .common import VERSION, barrier, emit, join_ranks, synchronize
from .fabric_calls import CALLS, MOST_BF16_RANKS, Call, Pattern, exchange
from .fabric_watch import Watch

PROBE_ROUNDS = 25


def partners(rank: int, ranks: int) -> list[int]:
    """One for each round: all of up to 8 ranks, or else three near and three far."""
    if ranks <= 8:
        return [rank ^ bits for bits in range(1, 1 << (ranks - 1).bit_length())]
    return [rank ^ bits for bits in (1, 2, 3)] + [(-back - rank) % ranks for back in (1, 2, 3)]


def half_of(device: torch.device) -> torch.dtype:
    """Older devices have no bf16, nor has an older Gloo."""
    if device.type == "cpu":
        return torch.bfloat16 if VERSION > (2, 3) else torch.float16
    has_bf16 = getattr(getattr(torch, device.type), "is_bf16_supported", lambda: True)
    return torch.bfloat16 if has_bf16() else torch.float16


class Rank:
    def __init__(self, request: dict[str, Any]) -> None:
        self.device, self.rank, self.ranks = join_ranks(max(600, 2 * request["timeout_s"]))
        self.on_cpu = self.device.type == "cpu"
        self.request = request
        self.watch = Watch(self.rank, request["timeout_s"])
        self.wrong = self.checked = 0  # Values, at the size in hand.

    def pattern(self, size: int, dtype: torch.dtype = torch.float32, salt: int = 0) -> Pattern:
        share = max(1, size // dtype.itemsize // self.ranks)
        return Pattern(self.rank, self.ranks, share * self.ranks, dtype, self.device, salt)

    def meet(self) -> None:
        # Buffers are filled before the others are told to go on.
        synchronize(self.device)
        self.watch.step(waiting=True)
        barrier(self.device)
        synchronize(self.device)
        self.watch.step(waiting=False)

    def perform(self, call: Call, times: int = 1) -> tuple[float, float]:
        """Seconds for each, and for handing over the first. Only the former wait for others."""
        handing = 0.0
        began = time.perf_counter()
        for _ in range(times):
            self.watch.step(waiting=False)
            handles = call.start()
            handing = handing or time.perf_counter() - began
            self.watch.step(waiting=True)
            for handle in filter(None, handles):
                handle.wait()
        synchronize(self.device)
        seconds = (time.perf_counter() - began) / times
        self.watch.step(waiting=False)
        return seconds, handing

    def trial(self, call: Call, expected: Any, times: int = 1) -> tuple[float, float]:
        self.meet()
        took = self.perform(call, times)
        self.wrong += int((call.result != expected).sum())
        self.checked += call.result.numel()
        return took

    def measure(self, operation: str, size: int) -> None:
        checks = [self.pattern(size, salt=salt) for salt in (0, 1)]
        if self.ranks <= MOST_BF16_RANKS:
            checks.insert(0, self.pattern(size, half_of(self.device)))
        self.watch.size = size = 4 * checks[-1].count
        self.wrong = self.checked = 0
        for pattern in checks:
            call = CALLS[operation](pattern)
            fresh = call.result.clone()
            self.trial(call, call.expected)
        # An accelerator queues calls, and the wait for the last would weigh on a single one.
        times = 1 if self.on_cpu else max(2, min(20, (1 << 28) // size))
        trials = []
        for _ in range(self.request["trials"]):
            # Or a call that does nothing would find the last one's result.
            call.result.copy_(fresh)
            if operation == "all_reduce" and times > 1:
                self.trial(call, call.expected)
                # A sum in place would grow with every call.
                call.result.zero_()
                trials.append(self.trial(call, 0, times))
            else:
                trials.append(self.trial(call, call.expected, times))
        seconds, handing = ([round(each, 9) for each in column] for column in zip(*trials))
        found = {"seconds": seconds, "handing": handing, "wrong": self.wrong}
        emit("size", rank=self.rank, operation=operation, bytes=size, checked=self.checked, **found)

    def sweep(self, operation: str) -> None:
        sizes = [self.request["largest_on_cpu" if self.on_cpu else "largest"]]
        while sizes[0] // 4 >= max(16, 4 * self.ranks):
            sizes.insert(0, sizes[0] // 4)
        for size in sizes:
            self.measure(operation, size)

    def time_own_work(self) -> None:
        # Shorter on a CPU than a scheduler's slice, so that some round runs undisturbed.
        side, dtype = (192, torch.float32) if self.on_cpu else (4096, torch.float16)
        matrix = ((torch.arange(side * side) % 13 - 6) / 8).view(side, side).to(self.device, dtype)
        seconds = []
        for _ in range(PROBE_ROUNDS):
            self.meet()
            began = time.perf_counter()
            for _ in range(4):
                matrix @ matrix
            synchronize(self.device)
            seconds.append(round(time.perf_counter() - began, 9))
        emit("own_work", rank=self.rank, seconds=seconds)

    def time_links(self) -> None:
        pattern = self.pattern(1 << 18 if self.on_cpu else min(1 << 26, self.request["largest"]))
        for peer in partners(self.rank, self.ranks):
            paired = peer != self.rank and peer < self.ranks
            call = exchange(pattern, peer, peer) if paired else None
            seconds = []
            for _ in range(PROBE_ROUNDS):
                self.meet()
                if call:
                    seconds.append(round(self.perform(call)[0], 9))
            if call:
                emit("link", rank=self.rank, peer=peer, seconds=seconds)

    def run(self) -> None:
        for part in self.request["parts"]:
            self.watch.size = 0
            if part in CALLS:
                self.sweep(part)
            else:
                self.time_own_work()
                # Two ranks have one link, and nothing to hold it against.
                if self.ranks > 2 and self.request["links"]:
                    self.time_links()
            emit("done", rank=self.rank, part=part)
            self.meet()


def main(request: dict[str, Any]) -> None:
    warnings.simplefilter("ignore", FutureWarning)
    rank = Rank(request)
    try:
        if rank.ranks > 1:
            rank.run()
    except Exception as error:
        traceback.print_exc()
        rank.watch.give_up("error", f"{type(error).__name__}: {error}"[:400])
    dist.destroy_process_group()
