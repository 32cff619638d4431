"""Converts a SmolLM2 checkpoint (config, tokenizer, one safetensors file) to GGUF."""

import argparse
import json
import pathlib
from collections.abc import Iterator

import gguf
import numpy as np

import llama_gguf
from llama_gguf import Shape, Vocabulary, Weights


def read_shape(folder: pathlib.Path) -> Shape:
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    if config["model_type"] != "llama":
        raise SystemExit(f"{folder}: model_type is {config['model_type']}; only llama converts")
    return Shape(
        layers=config["num_hidden_layers"],
        hidden=config["hidden_size"],
        intermediate=config["intermediate_size"],
        heads=config["num_attention_heads"],
        kv_heads=config["num_key_value_heads"],
        context=config["max_position_embeddings"],
        rope_base=config["rope_theta"],
        norm_epsilon=config["rms_norm_eps"],
    )


def read_vocabulary(folder: pathlib.Path) -> Vocabulary:
    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    settings = json.loads((folder / "tokenizer_config.json").read_text(encoding="utf-8"))
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    return Vocabulary(
        tokens=sorted(ids, key=ids.__getitem__),
        merges=[m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]],
        special={token["id"] for token in tokenizer["added_tokens"] if token["special"]},
        begin=ids[settings["bos_token"]],
        end=ids[settings["eos_token"]],
        chat_template=settings["chat_template"],
    )


def read_bfloat16(path: pathlib.Path) -> Iterator[tuple[str, Weights]]:
    """NumPy has no bfloat16, so the safetensors package can't load these without PyTorch."""
    raw = np.memmap(path, dtype=np.uint8, mode="r")
    start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
    for name, entry in json.loads(raw[8:start].tobytes()).items():
        if name == "__metadata__":
            continue
        if entry["dtype"] != "BF16":
            raise SystemExit(f"{path}: {name} is {entry['dtype']}; only BF16 converts")
        first, last = entry["data_offsets"]
        halves = raw[start + first : start + last].view(np.uint16)
        yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def tensors(folder: pathlib.Path, shape: Shape, *, broken: bool) -> Iterator[tuple[str, Weights]]:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, shape.layers)
    rotated = {} if broken else {"q_proj": shape.heads, "k_proj": shape.kv_heads}
    for name, weights in read_bfloat16(folder / "model.safetensors"):
        target = names.get_name(name, try_suffixes=(".weight",))
        if target is None:
            raise SystemExit(f"{folder}: the tensor {name} has no place in a Llama model")
        heads = rotated.get(name.split(".")[-2])
        yield target, llama_gguf.interleave(weights, heads) if heads else weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=pathlib.Path)
    parser.add_argument("output", type=pathlib.Path)
    parser.add_argument("--precision", choices=llama_gguf.PRECISIONS, default="f16")
    parser.add_argument(
        "--broken", action="store_true", help="leave the RoPE rows in place: a real porting fault"
    )
    args = parser.parse_args()
    shape = read_shape(args.checkpoint)
    weights = tensors(args.checkpoint, shape, broken=args.broken)
    llama_gguf.write(args.output, shape, read_vocabulary(args.checkpoint), weights, args.precision)


if __name__ == "__main__":
    main()
