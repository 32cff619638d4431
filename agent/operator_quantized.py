"""The quantized paths that PyTorch itself has. Activations and outputs are bf16."""

from __future__ import annotations

from typing import Any, Callable

import torch
from torch.nn import functional

from .operator_inputs import COLUMNS, ROWS, Input, Source
from .operator_kernels import Builder, Kernel, Sizes, product, weight_scale

GROUP = 32
FP4 = [sign * size for sign in (1, -1) for size in (0, 0.5, 1, 1.5, 2, 3, 4, 6)]


def native_fp8(x: Any) -> Any:
    """MI300 multiplies another 8-bit format, which holds the same values up to 240."""
    on_rocm = x.device.type == "cuda" and torch.version.hip
    if on_rocm and "gfx94" in torch.cuda.get_device_properties(x.device).gcnArchName:
        return x.float().to(torch.float8_e4m3fnuz)
    return x


def fp8_product(x: Any, w: Any, x_scale: Any, w_scale: Any) -> Any:
    y = torch._scaled_mm(x, w.T, scale_a=x_scale, scale_b=w_scale, out_dtype=torch.bfloat16)
    return y[0] if isinstance(y, tuple) else y  # Before 2.5 it also gave the largest value.


def fp8_values(source: Source, shape: list[int], period: int) -> Input:
    return source.given((source.uniform(shape, [period]) * 128).to(torch.float8_e4m3fn), shape)


def fp8_linear(n: Sizes, source: Source) -> Kernel:
    x = fp8_values(source, [n["rows"], n["inner"]], ROWS)
    w = fp8_values(source, [n["columns"], n["inner"]], COLUMNS)
    scales = [source.given(torch.tensor(each, dtype=torch.float32)) for each in (0.011, 0.0007)]
    shape = [n["rows"], n["columns"]]
    return Kernel([x, w, *scales], fp8_product, lambda x, w, a, b: product(x, w) * a * b, shape)


def int8_linear(n: Sizes, source: Source) -> Kernel:
    x = source.integers([n["rows"], n["inner"]], [ROWS], range(-127, 128), torch.int8)
    w = source.integers([n["columns"], n["inner"]], [COLUMNS], range(-127, 128), torch.int8)
    by_row = source.floats([n["rows"], 1], [ROWS], 2**-8, 2**-7)
    by_column = source.floats([n["columns"]], [COLUMNS], 2**-12, 2**-11)
    return Kernel(
        [x, w, by_row, by_column],
        lambda x, w, a, b: (torch._int_mm(x, w.T).float() * a * b).bfloat16(),
        lambda x, w, a, b: product(x.double(), w.double()) * a * b,
        [n["rows"], n["columns"]],
    )


def weight_only(
    n: Sizes, source: Source, w: Input, unpack: Callable[..., Any], exact: Callable[..., Any]
) -> Kernel:
    """Weights with a scale for each group, widened before an ordinary product."""
    x, scale = source.floats([n["rows"], n["inner"]]), weight_scale(n["inner"]) / 16
    scales = source.floats([n["columns"], n["inner"] // GROUP, 1], [COLUMNS], scale, 2 * scale)

    def scaled(values: Any, scales: Any) -> Any:
        return (values.reshape(len(values), -1, GROUP) * scales).flatten(1)

    return Kernel(
        [x, w, scales],
        lambda x, w, scales: functional.linear(x, scaled(unpack(w), scales)),
        lambda x, w, scales: product(x, scaled(exact(w), scales)),
        [n["rows"], n["columns"]],
    )


def four_bits(decode: Callable[[Any], Any], values: list[float]) -> Builder:
    def build(n: Sizes, source: Source) -> Kernel:
        packed = source.integers(
            [n["columns"], n["inner"] // 2], [COLUMNS], range(256), torch.uint8
        )
        known = torch.tensor(values, dtype=torch.float64)
        return weight_only(
            n,
            source,
            packed,
            lambda w: decode(torch.stack([w & 15, w >> 4], -1)),
            lambda w: known[torch.stack([w % 16, w // 16], -1)],
        )

    return build


def fp8_weights(n: Sizes, source: Source) -> Kernel:
    w = fp8_values(source, [n["columns"], n["inner"]], COLUMNS)
    return weight_only(n, source, w, lambda w: w.bfloat16(), lambda w: w)


def int8_quantize(n: Sizes, source: Source) -> Kernel:
    x = source.floats([n["rows"], n["columns"]], scale=4)
    return Kernel(
        [x],
        lambda x: torch.round(x * 64).clamp(-128, 127).to(torch.int8),
        lambda x: (x * 64).round().clip(-128, 127),
        x.shape,
    )


def fp8_quantize(n: Sizes, source: Source) -> Kernel:
    def truth(x: Any) -> Any:
        step = (x.frexp().exponent.clamp(min=-5) - 4).double().exp2()
        return (x / step).round() * step

    x = source.floats([n["rows"], n["columns"]], scale=256)
    return Kernel([x], lambda x: x.to(torch.float8_e4m3fn), truth, x.shape)


QUANTIZED: dict[str, Builder] = {
    "int4_weights": four_bits(lambda codes: codes.bfloat16() - 8, [*map(float, range(-8, 8))]),
    "fp4_weights": four_bits(
        lambda codes: torch.tensor(FP4, dtype=torch.bfloat16, device=codes.device)[codes.int()], FP4
    ),
    "fp8_weights": fp8_weights,
    "fp8_linear": fp8_linear,
    "int8_linear": int8_linear,
    "fp8_quantize": fp8_quantize,
    "int8_quantize": int8_quantize,
}
