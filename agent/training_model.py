"""A decoder of Llama's kind, dense or with experts, from operators that every PyTorch has."""

from __future__ import annotations

import math
from typing import Any

import torch
import torch.nn.functional as functional

from .training_data import PADDING, starting_weights, uniform

BALANCE_WEIGHT = 0.01


def weight_shapes(recipe: dict[str, Any]) -> dict[str, tuple[int, ...]]:
    hidden, ffn, experts = recipe["hidden"], recipe["ffn"], recipe["experts"]
    shared = hidden // recipe["heads"] * recipe["kv_heads"]
    stack = (experts,) if experts else ()
    layer = {
        "attention_norm": (hidden,),
        "query": (hidden, hidden),
        "key": (shared, hidden),
        "value": (shared, hidden),
        "attention_output": (hidden, hidden),
        "mlp_norm": (hidden,),
        **({"router": (experts, hidden)} if experts else {}),
        "gate": (*stack, ffn, hidden),
        "up": (*stack, ffn, hidden),
        "down": (*stack, hidden, ffn),
    }
    shapes: dict[str, tuple[int, ...]] = {"embedding": (recipe["vocabulary"], hidden)}
    for index in range(recipe["layers"]):
        shapes.update({f"layers.{index}.{name}": shape for name, shape in layer.items()})
    return {**shapes, "final_norm": (hidden,), "head": (recipe["vocabulary"], hidden)}


def rms_norm(x: Any, gain: Any) -> Any:
    x = x.float()
    return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * gain


def swiglu(x: Any, gate: Any, up: Any, down: Any) -> Any:
    inner = functional.silu(functional.linear(x, gate)) * functional.linear(x, up)
    return functional.linear(inner, down)


class Transformer:
    def __init__(self, recipe: dict[str, Any], device: Any, twin: int = 0) -> None:
        """A twin's weights are off by about as much as rounding to bf16 would put them."""
        self.recipe = recipe
        self.weights = {}
        for name, shape in weight_shapes(recipe).items():
            values = starting_weights(recipe["seed"], name, shape)
            if twin:
                values = values * (1 + uniform(f"twin/{twin}/{name}", shape) / 256)
            self.weights[name] = values.to(device).requires_grad_()
        half = recipe["hidden"] // recipe["heads"] // 2
        speeds = torch.tensor([math.pow(1e4, -index / half) for index in range(half)]).double()
        angles = torch.arange(recipe["sequence"]).double()[:, None] * speeds
        self.cos, self.sin = angles.cos().float().to(device), angles.sin().float().to(device)

    def rotated(self, x: Any) -> Any:
        cos, sin = self.cos[: x.shape[2]], self.sin[: x.shape[2]]
        first, second = x.chunk(2, dim=-1)
        return torch.cat([first * cos - second * sin, first * sin + second * cos], -1).to(x.dtype)

    def attention(self, x: Any, layer: str) -> Any:
        rows, length, hidden = x.shape
        heads = self.recipe["heads"]
        query, key, value = (
            functional.linear(x, self.weights[layer + name])
            .view(rows, length, -1, hidden // heads)
            .transpose(1, 2)
            for name in ("query", "key", "value")
        )
        group = heads // self.recipe["kv_heads"]
        mixed = functional.scaled_dot_product_attention(
            self.rotated(query),
            self.rotated(key).repeat_interleave(group, dim=1),
            value.repeat_interleave(group, dim=1),
            is_causal=True,
        )
        joined = mixed.transpose(1, 2).reshape(rows, length, hidden)
        return functional.linear(joined, self.weights[layer + "attention_output"])

    def experts(self, x: Any, layer: str, tokens: Any | None) -> tuple[Any, Any]:
        """Also gives each token's penalty for an uneven router. With `tokens`, these choose the
        experts: a choice that rounding flips would hide small errors in the gradients."""
        count, active = self.recipe["experts"], self.recipe["active_experts"]
        flat = x.reshape(-1, x.shape[-1])
        scores = functional.linear(flat, self.weights[layer + "router"]).float().log_softmax(-1)
        if tokens is None:
            chosen = scores.topk(active, dim=-1).indices
        else:
            chosen = (tokens.reshape(-1, 1) + torch.arange(active, device=x.device)) % count
        shares = scores.gather(1, chosen).exp()
        output = torch.zeros_like(flat)
        stacks = (self.weights[layer + name].unbind() for name in ("gate", "up", "down"))
        for expert, matrices in enumerate(zip(*stacks)):
            rows, slots = torch.where(chosen == expert)
            if len(rows):
                part = swiglu(flat[rows], *matrices) * shares[rows, slots, None]
                output = output.index_add(0, rows, part)
        # The usual balance loss is over a micro-batch, so it would depend on the number of ranks.
        return output.view_as(x), -scores.mean(-1).view(x.shape[:2])

    def losses(self, inputs: Any, targets: Any, fixed_routes: bool) -> tuple[Any, Any]:
        """The cross entropy and the routers' penalty, each summed over the real tokens."""
        x = functional.embedding(inputs, self.weights["embedding"])
        penalty = torch.zeros(inputs.shape, device=x.device)
        for index in range(self.recipe["layers"]):
            layer = f"layers.{index}."
            x = x + self.attention(rms_norm(x, self.weights[layer + "attention_norm"]), layer)
            normed = rms_norm(x, self.weights[layer + "mlp_norm"])
            if self.recipe["experts"]:
                mixed, uneven = self.experts(normed, layer, inputs if fixed_routes else None)
                x, penalty = x + mixed, penalty + uneven
            else:
                x = x + swiglu(normed, *(self.weights[layer + n] for n in ("gate", "up", "down")))
        logits = functional.linear(rms_norm(x, self.weights["final_norm"]), self.weights["head"])
        entropy = functional.cross_entropy(
            logits.float().flatten(0, 1), targets.flatten(), ignore_index=PADDING, reduction="sum"
        )
        return entropy, BALANCE_WEIGHT * (penalty * (targets != PADDING)).sum()
