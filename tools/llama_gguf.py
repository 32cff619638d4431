"""Writes a Llama-architecture model as a GGUF file that llama-server can load."""

import dataclasses
import pathlib
from collections.abc import Iterable

import gguf
import numpy as np
import numpy.typing as npt

Weights = npt.NDArray[np.float32]

PRECISIONS = {
    "f16": gguf.GGMLQuantizationType.F16,
    "q8_0": gguf.GGMLQuantizationType.Q8_0,
    "q4_0": gguf.GGMLQuantizationType.Q4_0,
}


@dataclasses.dataclass(frozen=True)
class Shape:
    layers: int
    hidden: int
    intermediate: int
    heads: int
    kv_heads: int
    context: int
    rope_base: float
    norm_epsilon: float
    experts: int = 0
    experts_used: int = 0


@dataclasses.dataclass(frozen=True)
class Vocabulary:
    """A byte-level BPE vocabulary, spelled as in a Hugging Face tokenizer.json."""

    tokens: list[str]
    merges: list[str]
    special: set[int]
    begin: int
    end: int
    chat_template: str


def interleave(rows: Weights, heads: int) -> Weights:
    """transformers rotates the two halves of a head; llama.cpp rotates neighboring pairs."""
    halves = rows.reshape(heads, 2, -1, rows.shape[1])
    return np.ascontiguousarray(halves.transpose(0, 2, 1, 3)).reshape(rows.shape)


def _add_shape(writer: gguf.GGUFWriter, shape: Shape) -> None:
    writer.add_block_count(shape.layers)
    writer.add_embedding_length(shape.hidden)
    writer.add_feed_forward_length(shape.intermediate)
    writer.add_head_count(shape.heads)
    writer.add_head_count_kv(shape.kv_heads)
    writer.add_context_length(shape.context)
    writer.add_rope_freq_base(shape.rope_base)
    writer.add_rope_dimension_count(shape.hidden // shape.heads)
    writer.add_layer_norm_rms_eps(shape.norm_epsilon)
    if shape.experts:
        writer.add_expert_count(shape.experts)
        writer.add_expert_used_count(shape.experts_used)


def _add_vocabulary(writer: gguf.GGUFWriter, vocabulary: Vocabulary) -> None:
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(vocabulary.tokens)
    writer.add_token_merges(vocabulary.merges)
    writer.add_token_types(
        [
            gguf.TokenType.CONTROL if index in vocabulary.special else gguf.TokenType.NORMAL
            for index in range(len(vocabulary.tokens))
        ]
    )
    writer.add_bos_token_id(vocabulary.begin)
    writer.add_eos_token_id(vocabulary.end)
    writer.add_add_bos_token(False)
    writer.add_chat_template(vocabulary.chat_template)


def write(
    path: pathlib.Path,
    shape: Shape,
    vocabulary: Vocabulary,
    tensors: Iterable[tuple[str, Weights]],
    precision: str,
) -> None:
    """Writes under another name first, so an interrupted run leaves no half model at `path`."""
    partial = path.with_name(path.name + ".partial")
    writer = gguf.GGUFWriter(partial, "llama")
    _add_shape(writer, shape)
    _add_vocabulary(writer, vocabulary)
    kind = PRECISIONS[precision]
    for name, weights in tensors:
        # llama.cpp's own quantizer also keeps norms and expert routers at full precision.
        if weights.ndim == 1 or "gate_inp" in name:
            writer.add_tensor(name, weights)
        else:
            writer.add_tensor(name, gguf.quants.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(path)
