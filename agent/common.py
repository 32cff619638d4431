"""The device and the ranks, which every program opens in the same way."""

from __future__ import annotations

import contextlib
import datetime
import importlib
import os
import platform
import socket
import subprocess
import sys

import torch

from .wire import beat, emit, refuse, settings

__all__ = ["beat", "emit", "join_ranks", "open_device", "refuse", "synchronize"]

# Each kind of accelerator, and the plugin that teaches it to PyTorch.
PLUGINS = {
    "cuda": None,
    "npu": "torch_npu",
    "xpu": "intel_extension_for_pytorch",
    "hpu": "habana_frameworks.torch.core",
    "mps": None,
}
BACKENDS = {"cuda": "nccl", "npu": "hccl", "xpu": "xccl", "hpu": "hccl"}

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


def open_device(index: int = 0) -> torch.device:
    """Opens the plan's device, and prints a `platform` line about it."""
    kind = _choose_kind()
    count = 1 if kind == "cpu" else _count(kind)
    # A scheduler may show each rank only its own device.
    device = torch.device(kind) if kind in ("cpu", "mps") else torch.device(kind, index % count)
    if device.index is not None:
        getattr(torch, kind).set_device(device.index)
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


def _adopt_scheduler() -> None:
    # Inside a Slurm job, Open MPI's variables describe the ranks, and Slurm's only its daemons.
    source = int("OMPI_COMM_WORLD_RANK" in os.environ)
    if "RANK" not in os.environ and RANK_VARIABLES["RANK"][source] in os.environ:
        for name, others in RANK_VARIABLES.items():
            os.environ[name] = os.environ[others[source]]
    hosts = os.environ.get("SLURM_STEP_NODELIST")
    if hosts and "MASTER_ADDR" not in os.environ:
        listed = subprocess.check_output(["scontrol", "show", "hostnames", hosts], text=True)
        os.environ["MASTER_ADDR"] = listed.split()[0]
    os.environ.setdefault("MASTER_ADDR", "127.0.0.1")
    os.environ.setdefault("MASTER_PORT", "29500")


def join_ranks(timeout_s: float = 600) -> tuple[torch.device, int, int]:
    """Opens this rank's device and the group. Gives the device, the rank and their count."""
    _adopt_scheduler()
    if "RANK" not in os.environ:
        refuse("`launcher` started no ranks", "Use torchrun, srun or mpirun there.")
    device = open_device(int(os.environ.get("LOCAL_RANK", "0")))
    if device.type == "hpu":
        importlib.import_module("habana_frameworks.torch.distributed.hccl")
    torch.distributed.init_process_group(
        BACKENDS.get(device.type, "gloo"), timeout=datetime.timedelta(seconds=timeout_s)
    )
    return device, torch.distributed.get_rank(), torch.distributed.get_world_size()
