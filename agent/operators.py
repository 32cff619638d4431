"""Runs the cases of the operators stage, and prints what each did.

A case's number is printed before it starts, so that a crash or a hang has a name.
"""

from __future__ import annotations

import contextlib
import time
import warnings
from typing import Any, Callable

import torch

from .common import beat, emit, open_device, synchronize
from .operator_device import PROBES, best_time, model_name, processor_share, release, steady, timed
from .operator_inputs import FLOATS, Source, errors, sketch, tiled
from .operator_kernels import KERNELS, Kernel
from .operator_quantized import QUANTIZED, native_fp8

GRAPHS = {"cuda": "CUDAGraph", "npu": "NPUGraph", "xpu": "XPUGraph"}


def plain_arithmetic() -> None:
    """cuBLAS may otherwise round a long sum to 16 bits on the way, by default and by design."""
    with contextlib.suppress(AttributeError, RuntimeError):
        torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False
        torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch.set_grad_enabled(False)
    # Once it has freed so large a block, glibc stops mapping fresh pages for each smaller one.
    torch.empty(31 << 20, dtype=torch.uint8)


def copies_to_host(call: Callable[[], Any]) -> bool:
    """PyTorch's fallback for a missing kernel goes through this operator, and may be silent."""
    with contextlib.suppress(Exception):
        with torch.autograd.profiler.profile() as profile:
            call()
        return any(event.name == "aten::_to_cpu" for event in profile.function_events)
    return False


def severity(found: dict[str, Any]) -> float:
    return float(found.get("element", "inf"))


def eager(case: Any, kernel: Kernel, device: Any, seen: dict[str, Any]) -> None:
    strided = bool(case["sizes"].get("strided"))
    inputs = [each.on(device, strided and i == 0) for i, each in enumerate(kernel.inputs)]
    if case["op"] == "fp8_linear":
        inputs[:2] = map(native_fp8, inputs[:2])

    def call() -> Any:
        return kernel.run(*inputs)

    first = call()
    synchronize(device)
    beat()
    seen["on_host"] = first.device.type != device.type
    with steady(device):
        seen["seconds"] = best_time(call, device, case["seconds"], 4 if case["again"] else 2)
    if case["again"]:
        # An accelerator works on while the host serves others.
        seen["share"] = processor_share(seen["seconds"]) if device.type == "cpu" else 1
        return
    if device.type != "cpu":
        seen["on_host"] |= copies_to_host(call)
    last = call()
    synchronize(device)
    beat()
    seen["checking"] = True
    truth = kernel.truth(*(each.exact() for each in kernel.inputs))
    seen["truth"] = sketch(truth)
    beat()
    # A kernel that keeps state may go wrong only once it has run before.
    same = first.element_size() > 1 and first.shape == last.shape and torch.equal(first, last)
    found = [errors(each, truth, kernel.shape) for each in ([first] if same else [first, last])]
    seen["errors"] = max(found, key=severity)


def captured(run: Callable[..., Any], inputs: list[Any], device: Any) -> Callable[[], Any]:
    backend = getattr(torch, device.type)
    side = backend.Stream()
    side.wait_stream(backend.current_stream())
    with backend.stream(side):
        for _ in range(3):
            run(*inputs)
    backend.current_stream().wait_stream(side)
    graph = getattr(backend, GRAPHS[device.type])()
    with backend.graph(graph):
        output = run(*inputs)

    def replay() -> Any:
        graph.replay()
        return output

    return replay


def compiled(case: Any, kernel: Kernel, device: Any, seen: dict[str, Any]) -> None:
    inputs = [each.on(device) for each in kernel.inputs]
    began = time.perf_counter()
    if case["op"] == "graph":
        if not hasattr(getattr(torch, device.type, None), GRAPHS.get(device.type, "")):
            seen["absent"] = True
            return
        call = captured(kernel.run, inputs, device)
    else:
        from torch import _dynamo

        # Some vendors' builds fall back to eager mode without a word.
        _dynamo.config.suppress_errors = False
        backend = case["backend"] or ("hpu_backend" if device.type == "hpu" else "inductor")
        function = torch.compile(kernel.run, backend=backend, fullgraph=True, dynamic=False)

        def call() -> Any:
            return function(*inputs)

    timed(call, device)
    seen["first_seconds"] = time.perf_counter() - began
    # Other values, so that a replay of stale ones shows.
    inputs[0].neg_()
    output, plain = call().clone(), kernel.run(*inputs)
    seen["seconds"] = best_time(call, device, case["seconds"])
    seen["eager_seconds"] = best_time(lambda: kernel.run(*inputs), device, case["seconds"])
    seen["checking"] = True
    x, *weights = (each.exact() for each in kernel.inputs)
    seen["errors"] = errors(output, kernel.truth(-x, *weights), kernel.shape)
    seen["gap"] = errors(output, tiled(plain.cpu().double(), kernel.shape), kernel.shape)


def attempt(case: Any, device: Any, seen: dict[str, Any]) -> None:
    op, precision = case["op"], case["precision"]
    source = Source(case["seed"], FLOATS.get(precision, torch.bfloat16))
    if op in PROBES:
        seen.update(PROBES[op](case["sizes"], precision, source, device))
        return None
    whole = op in ("compile", "graph")
    kernel = {**KERNELS, **QUANTIZED}["block" if whole else op](case["sizes"], source)
    seen["digest"] = source.digest
    if not whole:
        return eager(case, kernel, device, seen)
    with steady(device):
        return compiled(case, kernel, device, seen)


def is_alive(device: Any) -> bool:
    try:
        return float(torch.ones(2, device=device).sum()) == 2
    except RuntimeError:
        return False


def main(request: Any) -> None:
    device = open_device()
    plain_arithmetic()
    emit("identity", device=device.type, name=model_name(device), torch=str(torch.__version__))
    for number, asked in enumerate(request["cases"]):
        case = {**request, **asked}
        emit("begin", case=number)
        seen: dict[str, Any] = {"case": number}
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                attempt(case, device, seen)
            except Exception as error:
                seen["raised"] = f"{type(error).__name__}: {error}"[:400]
        seen["warnings"] = sorted({str(each.message)[:400] for each in caught})[:8]
        if "raised" in seen and not is_alive(device):
            # After an illegal access every call fails, so the rest need a new process.
            emit("end", fatal=True, **seen)
            return
        emit("end", **seen)
        release(device)
