"""The device and the ranks, which every program opens in the same way."""

from __future__ import annotations

import contextlib
import datetime
import importlib
import os
import platform
import re
import socket
import sys
from typing import Any

import torch

from .wire import beat, emit, refuse, settings

__all__ = ["barrier", "beat", "emit", "join_ranks", "open_device", "refuse", "synchronize"]

VERSION = tuple(int(part) for part in torch.__version__.split(".")[:2])

# Each kind of accelerator, and the plugin that teaches it to PyTorch.
PLUGINS = {
    "cuda": None,
    "npu": "torch_npu",
    "xpu": "intel_extension_for_pytorch",
    "hpu": "habana_frameworks.torch.core",
    "mps": None,
}
BACKENDS = {"cuda": "nccl", "npu": "hccl", "xpu": "xccl", "hpu": "hccl"}
# A process sees one of these, which has no number.
UNNUMBERED = ("cpu", "mps", "hpu")

# The variables of torchrun, and what Slurm and Open MPI call them.
RANK_VARIABLES = {
    "RANK": ("SLURM_PROCID", "OMPI_COMM_WORLD_RANK"),
    "WORLD_SIZE": ("SLURM_NTASKS", "OMPI_COMM_WORLD_SIZE"),
    "LOCAL_RANK": ("SLURM_LOCALID", "OMPI_COMM_WORLD_LOCAL_RANK"),
}


def _count(kind: str) -> int:
    plugin = PLUGINS[kind]
    if plugin:
        with contextlib.suppress(ModuleNotFoundError):
            importlib.import_module(plugin)
    if kind == "mps":
        return int(torch.backends.mps.is_available())
    module = getattr(torch, kind, None)
    return int(module.device_count()) if module and module.is_available() else 0


def _choose_kind() -> str:
    kind = settings.get("device") or next((each for each in PLUGINS if _count(each)), "")
    seen = f"PyTorch {torch.__version__} in {sys.executable} sees no"
    if not kind:
        refuse(f"{seen} accelerator", "Check `exec` and `python`, or write `device: cpu`.")
    if kind != "cpu" and not _count(kind):
        plugin = f" and {PLUGINS[kind]}" if PLUGINS[kind] else ""
        refuse(f"{seen} {kind} device", f"Check `exec`, `python`, the driver{plugin}.")
    return kind


def _name_of(device: torch.device) -> str:
    with contextlib.suppress(AttributeError, RuntimeError, TypeError):
        return str(getattr(torch, device.type).get_device_name(device.index))
    return f"{platform.machine()} {device.type}"


def _keep_fp32_whole() -> None:
    """Convolutions drop fp32's last 13 bits by default, and products in NVIDIA's containers."""
    torch.set_float32_matmul_precision("highest")
    with contextlib.suppress(AttributeError, RuntimeError):
        torch.backends.cudnn.allow_tf32 = False
    with contextlib.suppress(AttributeError, RuntimeError):
        torch.npu.conv.allow_hf32 = False
        torch.npu.matmul.allow_hf32 = False


def open_device(index: int = 0, ranks_here: int = 1) -> torch.device:
    """Opens the plan's device, and prints a `platform` line about it."""
    kind = _choose_kind()
    count = 1 if kind == "cpu" else _count(kind)
    if kind != "cpu" and ranks_here > count:
        refuse(
            f"{ranks_here} ranks need a device each, and PyTorch sees {count} on that host",
            "Set `devices` or the stage's `ranks`, or give a `launcher` that spans hosts.",
        )
    # A scheduler may show each rank only its own device.
    device = torch.device(kind) if kind in UNNUMBERED else torch.device(kind, index % count)
    if device.index is not None:
        getattr(torch, kind).set_device(device.index)
    _keep_fp32_whole()
    emit(
        "platform",
        rank=int(os.environ.get("RANK", "0")),
        host=socket.gethostname(),
        device=kind,
        index=device.index,
        devices=count,
        name=_name_of(device),
        torch=str(torch.__version__),
        python=platform.python_version(),
        threads=torch.get_num_threads(),
    )
    return device


def synchronize(device: torch.device) -> None:
    """Returns once the device has done all that it was given."""
    if device.type != "cpu":
        getattr(torch, device.type).synchronize()


def barrier(device: torch.device, group: Any = None) -> None:
    # Left to itself, NCCL guesses the device from the global rank.
    options = {"device_ids": [device.index]} if device.type == "cuda" else {}
    torch.distributed.barrier(group, **options)


def first_host(hosts: str) -> str:
    """Of a list of Slurm's, as `gpu-[07-09,12],big`. Containers have no `scontrol` to ask."""
    return re.sub(r"\[(\d+)[^\]]*\]", r"\1", hosts).split(",")[0]


def _adopt_scheduler() -> None:
    # Inside a Slurm job, Open MPI's variables describe the ranks, and Slurm's only its daemons.
    source = int("OMPI_COMM_WORLD_RANK" in os.environ)
    if "RANK" not in os.environ and RANK_VARIABLES["RANK"][source] in os.environ:
        for name, others in RANK_VARIABLES.items():
            os.environ[name] = os.environ[others[source]]
    hosts = os.environ.get("SLURM_STEP_NODELIST", "127.0.0.1")
    os.environ.setdefault("MASTER_ADDR", first_host(hosts))
    # Jobs may share a host.
    job = int(os.environ.get("SLURM_JOB_ID", "9500"))
    os.environ.setdefault("MASTER_PORT", str(20000 + job % 10000))


def _backend_of(device: torch.device) -> str:
    if device.type == "hpu":
        importlib.import_module("habana_frameworks.torch.distributed.hccl")
    has_xccl = getattr(torch.distributed, "is_xccl_available", lambda: False)
    if device.type == "xpu" and not has_xccl():
        importlib.import_module("oneccl_bindings_for_pytorch")
        return "ccl"
    return BACKENDS.get(device.type, "gloo")


def join_ranks(timeout_s: float = 600) -> tuple[torch.device, int, int]:
    """Opens this rank's device and the group. Gives the device, the rank and their count."""
    _adopt_scheduler()
    if "RANK" not in os.environ:
        refuse("`launcher` started no ranks", "Use torchrun, srun or mpirun there.")
    here = int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
    device = open_device(int(os.environ.get("LOCAL_RANK", "0")), here)
    dist = torch.distributed
    dist.init_process_group(_backend_of(device), timeout=datetime.timedelta(seconds=timeout_s))
    rank, ranks = dist.get_rank(), dist.get_world_size()
    emit("joined", rank=rank, ranks=ranks, backend=str(dist.get_backend()))
    return device, rank, ranks
