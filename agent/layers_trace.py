"""One forward pass, with a sketch of what enters and leaves each module."""

from __future__ import annotations

import functools
import weakref
from typing import Any

import torch

from .common import beat, emit
from .sketch import by_token, digits, seeded_like, signs, sketch_rows

# Large enough to survive rounding to bf16, and small enough for the model to answer linearly.
NUDGE = 2.0**-7


def is_routed(module: torch.nn.Module) -> bool:
    """The shapes inside a mixture of experts depend on the routing, so it is taken as a whole."""
    return any(name == "experts" or name == "router" for name, _ in module.named_children())


def watched(module: torch.nn.Module, name: str = "") -> list[tuple[str, torch.nn.Module]]:
    found = [(name, module)] if name else []
    if not is_routed(module):
        for part, child in module.named_children():
            found += watched(child, f"{name}.{part}" if name else part)
    return found


class Trace:
    """`isolated` puts seeded values in place of every output, so that no error travels on.

    With `clean`, the sums of an earlier pass, it nudges every output instead and prints only how
    far each sketch moved. That shows how this model accumulates rounding.
    """

    def __init__(self, tokens: int, isolated: bool, clean: dict[str, torch.Tensor] | None) -> None:
        self.tokens = tokens
        self.isolated = isolated
        self.clean = clean
        self.sums: dict[str, torch.Tensor] = {}
        self.gains: dict[str, float] = {}
        self.stack: list[str] = []
        self.calls: dict[str, int] = {}
        self.outputs: weakref.WeakValueDictionary[int, torch.Tensor] = weakref.WeakValueDictionary()

    def run(self, model: torch.nn.Module, ids: torch.Tensor) -> None:
        handles = []
        for name, module in watched(model):
            handles.append(module.register_forward_pre_hook(functools.partial(self.enter, name)))
            handles.append(module.register_forward_hook(functools.partial(self.leave, name)))
        try:
            with torch.no_grad():
                model(input_ids=ids, use_cache=False)
        finally:
            for handle in handles:
                handle.remove()

    def is_activation(self, value: Any) -> bool:
        return torch.is_tensor(value) and value.is_floating_point() and self.tokens in value.shape

    def enter(self, name: str, module: torch.nn.Module, args: tuple[Any, ...]) -> None:
        self.calls[name] = self.calls.get(name, 0) + 1
        # Attention, gating and residual sums are no modules. They show in the next one's input.
        if args and self.is_activation(args[0]) and self.outputs.get(id(args[0])) is not args[0]:
            self.tap(name, "in", args[0], False)
        self.stack.append(name)

    def leave(self, name: str, module: torch.nn.Module, _args: Any, output: Any) -> Any:
        if torch.is_tensor(output):
            output = self.pass_on(name, "out", output, module)
        elif type(output) is tuple and output:
            # Only a rotary table has a second result that is the same in every implementation.
            count = 2 if "rotary" in type(module).__name__.lower() else 1
            sides = zip(("out", "out2"), output[:count])
            output = (*(self.pass_on(name, *side, module) for side in sides), *output[count:])
        self.stack.pop()
        return output

    def pass_on(self, name: str, side: str, value: Any, module: torch.nn.Module) -> Any:
        if not self.is_activation(value):
            return value
        key = self.tap(name, side, value, is_routed(module))
        if self.isolated:
            value = seeded_like(value, key)
        if self.clean is not None:
            noise = signs(1, value.numel() + 64, 5)[0, len(self.gains) % 64 :][: value.numel()]
            factor = 1 + NUDGE * noise.view(value.shape).float()
            value = (value.float() * factor.to(value.device)).to(value.dtype)
        self.outputs[id(value)] = value
        return value

    def tap(self, name: str, side: str, value: torch.Tensor, routed: bool) -> str:
        key = f"{name}:{side}:{self.calls[name]}"
        rows = by_token(value, self.tokens)
        sums = self.sums[key] = sketch_rows(rows)
        norms = rows.norm(dim=1)
        if self.clean is None:
            emit(
                "tap",
                isolated=self.isolated,
                key=key,
                module=name,
                inside=self.stack[-1] if side == "in" and self.stack else None,
                routed=routed,
                width=rows.shape[1],
                sums=digits(sums, 7),
                norms=digits(norms, 2),
            )
        elif key in self.clean:
            beat()
            moved = (sums - self.clean[key]).square().mean(1) / norms.square().clamp_min(1e-60)
            gain = (moved.median() if routed else moved.mean()).sqrt() / NUDGE
            self.gains[key] = digits(gain, 3)[0]
        return key
