"""Timing, and what the device achieves at best."""

from __future__ import annotations

import contextlib
import pathlib
import platform
import re
import statistics
import time
from typing import Any, Callable, Iterator

import torch

from .common import beat, synchronize
from .operator_inputs import Source
from .operator_kernels import Sizes, linear
from .operator_quantized import fp8_linear, int8_linear, native_fp8

Call = Callable[[], Any]


def timed(call: Call, device: Any, calls: int = 1) -> float:
    synchronize(device)
    began = time.perf_counter()
    for _ in range(calls):
        call()
    synchronize(device)
    return (time.perf_counter() - began) / calls


def best_time(call: Call, device: Any, seconds: float, samples: int = 2) -> float:
    """The least of several samples, since noise only ever adds. Short ones escape it best."""
    end = time.perf_counter() + seconds
    best = timed(call, device)
    span = 1e-4 if device.type == "cpu" else 2e-3
    while samples > 1 or time.perf_counter() < end:
        best = min(best, timed(call, device, max(1, min(200, int(span / best)))))
        samples -= 1
    return best


def processor_share(seconds: float) -> float:
    """How much of a processor this thread gets, at best, over so long a time."""
    shares = []
    for _ in range(3):
        ticks = [time.perf_counter()]
        while len(ticks) < 3 or ticks[-1] - ticks[0] < min(seconds, 0.1):
            sum(range(1000))
            ticks.append(time.perf_counter())
        usual = statistics.median_low(b - a for a, b in zip(ticks, ticks[1:]))
        shares.append(usual * (len(ticks) - 1) / (ticks[-1] - ticks[0]))
    return min(1.0, max(shares))


@contextlib.contextmanager
def steady(device: Any) -> Iterator[None]:
    """One thread on a CPU: a team waits for its slowest member, which on a busy host takes ages."""
    threads = torch.get_num_threads()
    changes = device.type == "cpu" and threads > 1
    if changes:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        if changes:
            torch.set_num_threads(threads)


def rates(measure: Callable[[], float], device: Any) -> dict[str, Any]:
    """`rate` is the whole device's, and `roof` what the operators' times are held against."""
    with steady(device):
        roof = measure()
    shared = device.type == "cpu" and torch.get_num_threads() > 1
    return {"rate": max(roof, measure()) if shared else roof, "roof": roof}


def square_products(size: int, precision: str, source: Source, device: Any) -> list[Call]:
    build = {"fp8": fp8_linear, "int8": int8_linear}.get(precision, linear)
    kernel = build({"rows": size, "inner": size, "columns": size}, source)
    x, w, *scales = (each.on(device) for each in kernel.inputs)
    if precision == "fp8":
        x, w = native_fp8(x), native_fp8(w)
        return [lambda: kernel.run(x, w, *scales)]
    if precision == "int8":
        return [lambda: torch._int_mm(x, w.T)]
    # Two ways in, so that a slow one does not lower the roof above itself.
    return [lambda: kernel.run(x, w), lambda: torch.mm(x, w.T)]


def peak_matmul(n: Sizes, precision: str, source: Source, device: Any) -> dict[str, Any]:
    seconds = n["milliseconds"] / 1000

    def measure() -> float:
        best, size = 0.0, 64
        while size <= n["size"]:
            calls = square_products(size, precision, source, device)
            took = min(best_time(call, device, seconds / 4) for call in calls)
            best = max(best, 2 * size**3 / took)
            beat()
            # On an accelerator, a small product that takes so long has only been held up.
            if 4 * took > seconds and (device.type == "cpu" or size >= 1024):
                break
            size *= 2
        return best

    return rates(measure, device)


def copy_rate(target: Any, origin: Any, n: Sizes, device: Any) -> float:
    took = best_time(lambda: target.copy_(origin), device, n["milliseconds"] / 1000, 4)
    return n["megabytes"] * 2**20 / took


def filled(n: Sizes, device: Any) -> Any:
    return torch.ones(n["megabytes"] << 18, dtype=torch.float32, device=device)


def peak_bandwidth(n: Sizes, _precision: str, _source: Source, device: Any) -> dict[str, Any]:
    if device.type == "cpu":  # Its memory is shared with everything else on the host.
        n = {**n, "megabytes": n["megabytes"] // 4}
    target, origin = filled(n, device), filled(n, device)
    return rates(lambda: 2 * copy_rate(target, origin, n, device), device)


def transfer(n: Sizes, _precision: str, _source: Source, device: Any) -> dict[str, Any]:
    if device.type == "cpu":
        return {"absent": True}
    host, there = filled(n, "cpu"), filled(n, device)
    with contextlib.suppress(RuntimeError):  # Not every backend pins memory.
        host = host.pin_memory()
    target, origin = (there, host) if n["inward"] else (host, there)
    return {"rate": copy_rate(target, origin, n, device)}


def launch(n: Sizes, _precision: str, _source: Source, device: Any) -> dict[str, Any]:
    x = torch.zeros(8, device=device)
    return {"seconds": best_time(lambda: x + x, device, n["milliseconds"] / 1000, 5)}


def numbers_in(path: str, pattern: str) -> list[int]:
    try:
        return [int(each) for each in re.findall(pattern, pathlib.Path(path).read_text())]
    except OSError:
        return []


def free_memory(device: Any) -> int | None:
    if device.type == "cpu":
        sizes = [1024 * each for each in numbers_in("/proc/meminfo", r"MemAvailable:\s*(\d+)")]
        for limit in ("memory.max", "memory/memory.limit_in_bytes"):
            sizes += numbers_in("/sys/fs/cgroup/" + limit, r"\d+")
        return min(sizes, default=None)
    backend = getattr(torch, device.type)
    with contextlib.suppress(AttributeError, RuntimeError, TypeError):
        return int(backend.mem_get_info()[0])
    with contextlib.suppress(AttributeError, RuntimeError):
        return int(backend.recommended_max_memory())
    return None


def release(device: Any) -> None:
    getattr(getattr(torch, device.type, None), "empty_cache", lambda: None)()


def memory(n: Sizes, _precision: str, _source: Source, device: Any) -> dict[str, Any]:
    release(device)
    free = free_memory(device)
    if free is None:
        return {"absent": True}
    # Filling the host's own memory would wake the kernel's killer.
    unified = device.type in ("cpu", "mps") or (
        device.type == "cuda"
        and getattr(torch.cuda.get_device_properties(device), "is_integrated", False)
    )
    if unified or not n["fill"]:
        return {"free": free}
    held, total = [], 0
    for size in (1 << 30, 1 << 26):
        with contextlib.suppress(RuntimeError):
            while total + size <= free:
                held.append(torch.ones(size, dtype=torch.uint8, device=device))
                total += size
    synchronize(device)
    return {"free": free, "filled": total}


def model_name(device: Any) -> str:
    """Devices of one name are expected to be equally fast."""
    name = f"{device.type} on {platform.machine()}"
    with contextlib.suppress(AttributeError, OSError, RuntimeError, TypeError, IndexError):
        if device.type == "cpu":
            name = re.findall(r"model name\s*: (.*)", pathlib.Path("/proc/cpuinfo").read_text())[0]
        else:
            name = getattr(torch, device.type).get_device_name()
    return name


PROBES = {each.__name__: each for each in (peak_matmul, peak_bandwidth, transfer, launch, memory)}
