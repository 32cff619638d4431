"""Generates a small Llama model with seeded random weights, so tests need no download."""

import argparse
import itertools
import pathlib
import string
from collections.abc import Iterator

import numpy as np

import llama_gguf
from llama_gguf import Shape, Vocabulary, Weights

TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m['role'] }}\n{{ m['content'] }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SPACE = "\u0120"  # How byte-level BPE spells a space.


def make_vocabulary() -> Vocabulary:
    """Two control tokens, the 256 bytes, and words of a space and one or two letters."""
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    single_bytes = [chr(code) for code in [*visible, *range(256, 512 - len(visible))]]
    letters = string.ascii_lowercase
    pairs = [(SPACE, a) for a in letters]
    pairs += [(SPACE + a, b) for a, b in itertools.product(letters, letters)]
    return Vocabulary(
        tokens=["<|im_start|>", "<|im_end|>", *single_bytes, *(a + b for a, b in pairs)],
        merges=[f"{a} {b}" for a, b in pairs],
        special={0, 1},
        begin=0,
        end=1,
        chat_template=TEMPLATE,
    )


def tensors(shape: Shape, vocabulary: Vocabulary, *, broken: bool) -> Iterator[tuple[str, Weights]]:
    random = np.random.default_rng(1)

    def matrix(*size: int, gain: float = 1.0) -> Weights:
        scale = gain / np.sqrt(size[-1])
        return random.normal(0, scale, size).astype(np.float32)

    def rotated(heads: int) -> Weights:
        rows = matrix(heads * shape.hidden // shape.heads, shape.hidden, gain=1.4)
        return llama_gguf.interleave(rows, heads) if broken else rows

    hidden, inner = shape.hidden, shape.intermediate
    kv = hidden // shape.heads * shape.kv_heads
    ones = np.ones(hidden, dtype=np.float32)
    yield "token_embd.weight", matrix(len(vocabulary.tokens), hidden, gain=16)
    for layer in range(shape.layers):
        block = f"blk.{layer}"
        yield f"{block}.attn_norm.weight", ones
        yield f"{block}.attn_q.weight", rotated(shape.heads)
        yield f"{block}.attn_k.weight", rotated(shape.kv_heads)
        yield f"{block}.attn_v.weight", matrix(kv, hidden)
        yield f"{block}.attn_output.weight", matrix(hidden, hidden)
        yield f"{block}.ffn_norm.weight", ones
        stack, suffix = ((shape.experts,), "_exps") if shape.experts else ((), "")
        if shape.experts:
            yield f"{block}.ffn_gate_inp.weight", matrix(shape.experts, hidden)
        yield f"{block}.ffn_gate{suffix}.weight", matrix(*stack, inner, hidden)
        yield f"{block}.ffn_up{suffix}.weight", matrix(*stack, inner, hidden)
        yield f"{block}.ffn_down{suffix}.weight", matrix(*stack, hidden, inner)
    yield "output_norm.weight", ones
    # Only whole words can win: stray bytes would be invalid UTF-8, which llama-server refuses to
    # return, and words split the same way when their text is tokenized again.
    output = matrix(len(vocabulary.tokens), hidden, gain=4)
    output[[not (token.startswith(SPACE) and len(token) > 1) for token in vocabulary.tokens]] = 0
    yield "output.weight", output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=pathlib.Path)
    parser.add_argument("--precision", choices=llama_gguf.PRECISIONS, default="f16")
    parser.add_argument("--experts", type=int, default=0, help="make it a mixture of experts")
    parser.add_argument("--broken", action="store_true", help="put the RoPE rows in a wrong order")
    args = parser.parse_args()
    shape = Shape(
        layers=4,
        hidden=128,
        intermediate=256,
        heads=2,
        kv_heads=1,
        context=8192,
        rope_base=10000,
        norm_epsilon=1e-5,
        experts=args.experts,
        experts_used=min(2, args.experts),
    )
    vocabulary = make_vocabulary()
    weights = tensors(shape, vocabulary, broken=args.broken)
    llama_gguf.write(args.output, shape, vocabulary, weights, args.precision)


if __name__ == "__main__":
    main()
