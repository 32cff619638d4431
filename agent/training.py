"""Trains the seeded transformer several times in one launch, and prints what each pass saw.

The passes: twins of the run, the run itself with a checkpoint, its second half again from that
checkpoint, and its start on fewer ranks. Each rank reports for itself, since the collectives that
could gather the reports are under test.
"""

from __future__ import annotations

import gc
import os
import resource
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
import torch.distributed as dist

from .common import barrier, beat, emit, join_ranks, open_device, refuse, synchronize
from .training_data import (
    checksum,
    length_on_host,
    number,
    numbers,
    rank_batches,
    sketch,
    spread_over,
)
from .training_trainer import HALVES, Stopwatch, Trainer

WATCHED = 8  # Values of each tensor whose update is printed.


class Pass:
    def __init__(self, name: str, trainer: Trainer) -> None:
        """One without a name only warms the kernels."""
        self.name, self.trainer = name, trainer

    def say(self, kind: str, **fields: Any) -> None:
        trainer = self.trainer
        if self.name:
            emit(kind, run=self.name, rank=trainer.rank, ranks=trainer.ranks, **fields)
        else:
            beat()

    def say_whole(self, what: str, tensors: dict[str, Any]) -> None:
        whole = sum(sketch(name, tensor) for name, tensor in tensors.items())
        self.say(what, values=numbers(whole))

    def gradients(self) -> dict[str, Any]:
        return {name: weight.grad for name, weight in self.trainer.weights.items()}

    def say_gradients(self) -> None:
        self.say_whole("reduced", self.gradients())
        if self.trainer.rank == 0:
            for name, gradient in self.gradients().items():
                self.say("gradient", name=name, values=numbers(sketch(name, gradient)))

    def say_clipping(self) -> Any:
        before = length_on_host(self.trainer.gradients)
        norm = self.trainer.clip()
        self.say("clipped", before=before, after=length_on_host(self.trainer.gradients))
        return norm

    def before_update(self) -> dict[str, dict[str, Any]]:
        seen = {}
        for name, weight in self.trainer.weights.items():
            state = self.trainer.optimizer.state.get(weight, {})
            parts = {"before": weight, "gradient": weight.grad}
            parts.update({key: state[key] for key in ("exp_avg", "exp_avg_sq") if key in state})
            seen[name] = {
                "count": int(state.get("step", 0)),
                **{key: numbers(spread_over(part, WATCHED)) for key, part in parts.items()},
            }
        return seen

    def step(self, step: int, coming: Any, watched: bool) -> None:
        trainer = self.trainer
        watch = Stopwatch(trainer.device)
        own, tokens = coming.result()
        batches = [[part.to(trainer.device) for part in batch] for batch in own]
        watch.lap("input_s")
        loss = trainer.backward(batches, tokens, step)
        watch.lap("compute_s")
        if step == 1:
            self.say_whole("local", self.gradients())
            watch.lap("looking_s")
        trainer.reduce()
        watch.lap("communication_s" if trainer.ranks > 1 else "compute_s")
        if step == 1:
            self.say_gradients()
            watch.lap("looking_s")
        norm = self.say_clipping() if (self.name, step) == ("main", 1) else trainer.clip()
        watch.lap("compute_s")
        before = self.before_update() if watched and trainer.rank == 0 else {}
        watch.lap("looking_s")
        trainer.update(step)
        watch.lap("compute_s")
        for name, seen in before.items():
            after = numbers(spread_over(trainer.weights[name], WATCHED))
            self.say("update", name=name, rate=trainer.learning_rate(step), after=after, **seen)
        lengths = [int(length) for _, targets in own for length in (targets >= 0).sum(1)]
        self.say(
            "step",
            step=step,
            loss_sum=number(float(loss)),
            norm=number(float(norm)),
            tokens=sum(lengths),
            pairs=sum(length * (length + 1) // 2 for length in lengths),
            text=sum(checksum(targets.clamp(min=0)) for _, targets in own),
            **{phase: number(seconds) for phase, seconds in watch.phases.items()},
        )
        # Or the others would book rank 0's printing as communication.
        if step == 1 or watched:
            trainer.barrier()

    def train(self, first: int, last: int, watches_first: bool = False) -> None:
        trainer = self.trainer
        with ThreadPoolExecutor(1) as loader:

            def load(step: int) -> Any:
                return loader.submit(
                    rank_batches, trainer.recipe, step, trainer.rank, trainer.ranks
                )

            following = load(first)
            for step in range(first, last + 1):
                coming, following = following, load(step + 1)
                self.step(step, coming, watches_first and step == first)

    def end(self) -> None:
        self.say_whole("weights", self.trainer.weights)


def peak_memory(device: Any) -> int | None:
    if device.type == "cpu":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    peak = getattr(getattr(torch, device.type), "max_memory_allocated", None)
    return int(peak()) if peak else None


def best_product_rate(device: Any, precision: str) -> float:
    """FLOP/s, over sizes that double until one product takes 10 ms."""
    best = 0.0
    for size in (128 << doubling for doubling in range(7)):
        matrix = torch.randn(size, size).to(device, HALVES.get(precision, torch.float32))
        times = []
        for _ in range(4):
            synchronize(device)
            began = time.perf_counter()
            matrix @ matrix.T
            synchronize(device)
            times.append(time.perf_counter() - began)
        best = max(best, 2 * size**3 / min(times))
        if min(times) > 0.01:
            break
    return best


def run_twins(request: dict[str, Any], device: Any, group: Any) -> None:
    for twin in range(1, request["twins"] + 1):
        run = Pass(f"twin {twin}", Trainer(request, device, group, twin))
        run.train(1, request["recipe"]["steps"])
        run.end()
        del run
        gc.collect()


def run_and_resume(request: dict[str, Any], device: Any, group: Any) -> None:
    steps = request["recipe"]["steps"]
    run = Pass("main", Trainer(request, device, group))
    weights = sum(checksum(weight) for weight in run.trainer.weights.values())
    run.say("start", weights=weights)
    # It has no name, so nothing is left behind however this process ends.
    folder = request["folder"] if run.trainer.rank == 0 else ""
    with tempfile.TemporaryFile(dir=folder or None) as file:
        run.train(1, steps // 2)
        began = time.perf_counter()
        size = run.trainer.save(file)
        run.say("saved", seconds=time.perf_counter() - began, bytes=size)
        run.train(steps // 2 + 1, steps, watches_first=True)
        run.say("memory", bytes=peak_memory(device))
        run.end()
        del run
        gc.collect()
        run = Pass("resumed", Trainer(request, device, group))
        run.trainer.barrier()
        watch = Stopwatch(device)
        run.trainer.load(file)
        watch.lap("seconds")
        run.say("loaded", **watch.phases)
    run.train(steps // 2 + 1, steps, watches_first=True)
    run.end()


def run_on_fewer(request: dict[str, Any], device: Any, rank: int, size: int) -> None:
    gc.collect()
    group = dist.new_group(list(range(size))) if size > 1 else None
    # Its shapes are new, and a device that compiles for each would flatter the scaling.
    names = ["fewer"] if device.type == "cpu" else ["", "fewer"]
    for name in names if rank < size else []:
        run = Pass(name, Trainer(request, device, group))
        run.train(1, request["scaling_steps"])
        run.end()
        del run
        gc.collect()
    barrier(device)


def main(request: dict[str, Any]) -> None:
    # Ranks wait long while fewer of them train. Shakedown itself watches for a hang.
    device, rank, ranks = join_ranks(24 * 3600) if request["launched"] else (open_device(), 0, 1)
    if ranks > request["recipe"]["batch"]:
        refuse(f"{ranks} ranks can't share a batch of fewer sequences", "Raise `training.batch`.")
    if rank == 0 and not os.access(request["folder"] or tempfile.gettempdir(), os.W_OK):
        refuse(f"no checkpoint can be written in {request['folder']}", "Set `training.folder`.")
    group = dist.group.WORLD if ranks > 1 else None
    # The twins also warm the kernels of every shape for the pass that is timed.
    run_twins(request, device, group)
    run_and_resume(request, device, group)
    for doubling in range((ranks - 1).bit_length()):
        run_on_fewer(request, device, rank, 1 << doubling)
    if rank == 0:
        emit("product", flops_per_s=best_product_rate(device, request["precision"]))
    if ranks > 1:
        barrier(device)
        dist.destroy_process_group()
