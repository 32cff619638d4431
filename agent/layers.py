"""Runs a Hugging Face model on fixed tokens, and prints sketches of its weights and activations."""

from __future__ import annotations

import importlib.util
import json
import os
import threading
import time
import traceback
from pathlib import Path
from typing import Any

from .wire import beat, emit

# These say where a configuration came from, and nothing of the model.
INCIDENTAL = ("dtype", "torch_dtype", "transformers_version", "use_cache", "architectures")


class UnusableError(Exception):
    """The checkpoint can't be had here. That is no fault of the device."""


def folder_of(name: str) -> Path | None:
    folder = Path(name).expanduser()
    if not (folder / "config.json").is_file():
        try:
            hub = importlib.import_module("huggingface_hub")
            folder = Path(hub.hf_hub_download(name, "config.json", local_files_only=True)).parent
        except (OSError, ValueError):
            return None
    return folder if any(folder.glob("*.safetensors")) or any(folder.glob("*.bin")) else None


def locate(request: dict[str, Any]) -> str:
    """Without PyTorch, whose import takes seconds."""
    if importlib.util.find_spec("transformers") is None:
        raise UnusableError("its Python has no transformers")
    names: list[str] = request["models"]
    if request["download"]:
        return names[0]
    os.environ["HF_HUB_OFFLINE"] = "1"
    for name in names:
        if folder := folder_of(name):
            return str(folder)
    raise UnusableError(
        f"{names[0]} is no folder with weights there, and is not in the hub's cache"
    )


def cut_to_depth(config: Any, request: dict[str, Any]) -> tuple[int, int]:
    """Gives the layers kept, and all. Both platforms must arrive at the same number."""
    import torch
    import transformers

    text = config.get_text_config() if hasattr(config, "get_text_config") else config
    total = int(getattr(text, "num_hidden_layers", 0))
    depth = min(request["depth"], total)
    if total and not depth:
        with torch.device("meta"):
            hollow = transformers.AutoModelForCausalLM.from_config(config, trust_remote_code=False)
        parameters = sum(weight.numel() for weight in hollow.parameters())
        depth = min(total, max(1, total * request["most_parameters"] // parameters))
    if depth < total:
        text.num_hidden_layers = depth
        if isinstance(vars(text).get("layer_types"), list):
            text.layer_types = text.layer_types[:depth]
    return depth, total


def settings_of(values: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat = {}
    for key, value in values.items():
        if isinstance(value, dict):
            flat.update(settings_of(value, f"{prefix}{key}."))
        elif not str(key).startswith("_") and key not in INCIDENTAL:
            flat[f"{prefix}{key}"] = json.dumps(value, default=str)[:200]
    return flat


def load(source: str, request: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    import torch
    import transformers

    # Or it lists every weight of the layers that are left out.
    transformers.logging.set_verbosity_error()
    kinds = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
    options = {"local_files_only": not request["download"], "trust_remote_code": False}
    version = tuple(int(part) for part in transformers.__version__.split(".")[:2])
    dtype = {"dtype" if version >= (4, 56) else "torch_dtype": kinds[request["precision"]]}
    try:
        config = transformers.AutoConfig.from_pretrained(source, **options)
        settings = settings_of(config.to_dict())
        depth, total = cut_to_depth(config, request)
        model, loaded = transformers.AutoModelForCausalLM.from_pretrained(
            source, config=config, output_loading_info=True, **options, **dtype
        )
    except Exception as error:
        raise UnusableError(f'transformers can\'t load it: "{str(error)[:400]}"') from error
    # transformers fills those with random values.
    if loaded["missing_keys"]:
        raise UnusableError(f"the checkpoint lacks {min(loaded['missing_keys'])}")
    facts = {"depth": depth, "layers": total, "settings": settings}
    return model.eval(), {**facts, "transformers": transformers.__version__}


def beat_while_loading(loaded: threading.Event, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not loaded.wait(5) and time.monotonic() < deadline:
        beat()


def trace_all(model: Any, device: Any, request: dict[str, Any]) -> None:
    from .layers_trace import Trace
    from .sketch import hashed, sketch_weight

    tokens = request["tokens"]
    # Low numbers are a vocabulary's common tokens.
    ids = hashed(tokens, request["seed"]) % min(model.get_input_embeddings().weight.shape[0], 8000)
    trace = Trace(tokens, False, None)
    try:
        model.to(device)
        # From the device, since the copy may be what is wrong.
        sketches: dict[int, dict[str, Any]] = {}
        for name, weight in model.named_parameters(remove_duplicate=False):
            if weight.numel():
                sketches[id(weight)] = sketches.get(id(weight)) or sketch_weight(weight)
                emit("weight", name=name, shape=list(weight.shape), **sketches[id(weight)])
        for isolated in (False, True):
            trace = Trace(tokens, isolated, None)
            trace.run(model, ids.view(1, -1).to(device))
            trace = Trace(tokens, isolated, trace.sums)
            trace.run(model, ids.view(1, -1).to(device))
            emit("gains", isolated=isolated, gains=trace.gains)
    except Exception as error:
        emit(
            "raised",
            module=trace.stack[-1] if trace.stack else "",
            isolated=trace.isolated,
            error=traceback.format_exception_only(type(error), error)[-1].strip()[:600],
        )


def main(request: dict[str, Any]) -> None:
    loaded = threading.Event()
    threading.Thread(
        target=beat_while_loading, args=(loaded, request["load_s"]), daemon=True
    ).start()
    try:
        source = locate(request)
        from .common import open_device

        device = open_device()
        model, facts = load(source, request)
    except UnusableError as error:
        emit("unusable", cause=str(error))
        return
    finally:
        loaded.set()
    emit("model", **facts)
    trace_all(model, device, request)
