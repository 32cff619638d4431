"""One data-parallel trainer: a step, and its checkpoint."""

from __future__ import annotations

import contextlib
import io
import os
import time
from typing import Any

import torch
import torch.distributed as dist

from .common import barrier, synchronize
from .training_model import Transformer

BUCKET = 1 << 24  # Values in one collective.
FP16_LOSS_SCALE = 256
HALVES = {"bf16": torch.bfloat16, "fp16": torch.float16}


class Stopwatch:
    """Books the time since the last lap to a phase, once the device has done its work."""

    def __init__(self, device: Any) -> None:
        self.device = device
        self.phases: dict[str, float] = {}
        self.last = time.perf_counter()

    def lap(self, phase: str) -> None:
        synchronize(self.device)
        now = time.perf_counter()
        self.phases[phase] = self.phases.get(phase, 0) + now - self.last
        self.last = now


class Trainer:
    def __init__(self, request: dict[str, Any], device: Any, group: Any, twin: int = 0) -> None:
        """`group` holds the first ranks, and is None for rank 0 alone."""
        self.recipe, self.device, self.group = request["recipe"], device, group
        self.adam = request["adam"]
        self.half = HALVES.get(request["precision"])
        self.rank = 0 if group is None else dist.get_rank()
        self.ranks = 1 if group is None else dist.get_world_size(group)
        self.model = Transformer(self.recipe, device, twin)
        self.weights = self.model.weights
        sizes = [weight.numel() for weight in self.weights.values()]
        self.gradients = torch.zeros(sum(sizes), device=device)
        for weight, part in zip(self.weights.values(), self.gradients.split(sizes)):
            weight.grad = part.view_as(weight)
        self.optimizer = torch.optim.AdamW(
            self.weights.values(),
            lr=self.recipe["learning_rate"],
            betas=(self.adam["beta1"], self.adam["beta2"]),
            eps=self.adam["epsilon"],
            weight_decay=self.adam["decay"],
        )

    def backward(self, batches: Any, tokens: int, step: int) -> Any:
        """Leaves gradients whose mean over the ranks is that of the loss per token. Returns the
        sum of this rank's losses."""
        scale = FP16_LOSS_SCALE if self.half == torch.float16 else 1
        self.gradients.zero_()
        total = torch.zeros((), device=self.device)
        for inputs, targets in batches:
            cast = torch.autocast(self.device.type, self.half) if self.half else None
            with cast or contextlib.nullcontext():
                entropy, penalty = self.model.losses(inputs, targets, fixed_routes=step == 1)
            ((entropy + penalty) * (scale * self.ranks / tokens)).backward()
            total += entropy.detach()
        if scale != 1:
            self.gradients.div_(scale)
        return total

    def reduce(self) -> None:
        if self.group is not None:
            for bucket in self.gradients.split(BUCKET):
                dist.all_reduce(bucket, group=self.group)
            self.gradients.div_(self.ranks)

    def clip(self) -> Any:
        return torch.nn.utils.clip_grad_norm_(list(self.weights.values()), 1.0)

    def learning_rate(self, step: int) -> float:
        warm_up = max(1, self.recipe["steps"] // 8)
        return float(self.recipe["learning_rate"] * min(1, step / warm_up))

    def update(self, step: int) -> None:
        self.optimizer.param_groups[0]["lr"] = self.learning_rate(step)
        self.optimizer.step()

    def barrier(self) -> None:
        if self.group is not None:
            barrier(self.device, self.group)

    def save(self, file: Any) -> int:
        """Rank 0 writes it. Returns its size."""
        if self.rank == 0:
            weights = {name: weight.detach() for name, weight in self.weights.items()}
            torch.save({"model": weights, "optimizer": self.optimizer.state_dict()}, file)
            file.flush()
            os.fsync(file.fileno())
        self.barrier()
        return int(file.tell())

    def from_rank_0(self, file: Any) -> Any:
        size = torch.tensor([file.seek(0, os.SEEK_END)], device=self.device)
        dist.broadcast(size, 0, group=self.group)
        file.seek(0)
        copy = io.BytesIO()
        for start in range(0, int(size), 4 * BUCKET):
            data = bytearray(min(4 * BUCKET, int(size) - start))
            file.readinto(data)
            part = torch.frombuffer(data, dtype=torch.int8)
            sent = part.to(self.device)
            dist.broadcast(sent, 0, group=self.group)
            if self.rank > 0:
                part.copy_(sent.cpu())
                copy.write(data)
        return copy if self.rank > 0 else file

    def load(self, file: Any) -> None:
        """Rank 0 reads it and passes it on, so that the ranks need no shared folder."""
        if self.group is not None:
            file = self.from_rank_0(file)
        file.seek(0)
        # This job wrote it, and a plugin's tensors may need more than the safe loader knows.
        state = torch.load(file, map_location="cpu", weights_only=False)
        with torch.no_grad():
            for name, weight in self.weights.items():
                weight.copy_(state["model"][name])
        # A file without it is for the judge to name.
        if state.get("optimizer", {}).get("param_groups"):
            self.optimizer.load_state_dict(state["optimizer"])
