"""Runs honest pairs and planted faults on trained models, and tabulates them.

real_matrix.sh installs the engines and models. The exit code is 1 if a verdict or a cause is not
the expected one.
"""

import argparse
import dataclasses
import pathlib
import sys
import time

import matrix_workloads as workloads
from matrix_servers import (
    KEY_VARIABLE,
    Engine,
    Servers,
    litellm,
    llama,
    sglang,
    vision_checkpoint,
    vllm,
)
from real_engines import FAIL, PASS, Row, tabulate


@dataclasses.dataclass
class Pair:
    name: str
    reference: Engine
    candidate: Engine
    cause: str | None = None  # What the planted fault shows. An honest pair has none.
    workload: workloads.Rows | None = None


def granite_pairs() -> list[Pair]:
    reference = vllm("granite", "--enable-auto-tool-choice --tool-call-parser granite")
    seven_experts = llama("granite", "f16", "--override-kv granitemoe.expert_used_count=int:7")
    tools = workloads.tool_rows()
    return [
        Pair("granite-4-bits", reference, llama("granite", "q4_0"), "weights"),
        Pair("granite-7-experts", reference, seven_experts, "experts"),
        Pair("granite-unparsed-calls", reference, llama("granite", "q8_0"), "tool_parser", tools),
        Pair("granite-other-engine", reference, llama("granite"), workload=workloads.json_rows()),
        Pair("granite-8-bits", reference, llama("granite", "q8_0")),
        Pair("granite-rewritten-tools", reference, litellm(reference), "chat_template", tools),
        Pair(
            "granite-gateway",
            reference,
            litellm(reference),
            workload=workloads.tool_rows(closed=False),
        ),
    ]


def dense_pairs() -> list[Pair]:
    model = "smollm2-360m"
    faults = {
        "template": ("--no-jinja --chat-template zephyr", "chat_template"),
        "rope-base": ("--rope-freq-base 10000", "positions"),
        "4-bit-cache": ("-ctk q4_0 -ctv q4_0", "unknown"),
        "default-penalty": ("--dry-multiplier 3 --dry-allowed-length 1", "sampler"),
    }
    reference = vllm(model)
    return [
        Pair("dense-4-bits", reference, llama(model, "q4_0"), "weights"),
        *(
            Pair(f"dense-{name}", reference, llama(model, "f16", flags), cause)
            for name, (flags, cause) in faults.items()
        ),
        Pair(
            "dense-cache-one-engine",
            llama(model),
            llama(model, "f16", faults["4-bit-cache"][0]),
            "kv_cache",
        ),
        Pair("dense-8-bits", reference, llama(model, "q8_0")),
    ]


def sglang_pairs() -> list[Pair]:
    server = sglang("smollm2")
    return [
        Pair("sglang-scores-4-bits", server, llama("smollm2", "q4_0"), "weights"),
        Pair("sglang-scores-other-engine", server, llama("smollm2")),
        Pair("sglang-candidate", llama("smollm2"), server),
    ]


def vision_pairs() -> list[Pair]:
    def server(checkpoint: str, flags: str = "") -> Engine:
        return vllm(checkpoint, f"--skip-mm-profiling {flags}")

    right = vision_checkpoint("smolvlm-right")
    imagenet = vision_checkpoint(
        "smolvlm-imagenet", image_mean=[0.485, 0.456, 0.406], image_std=[0.229, 0.224, 0.225]
    )
    other_batches = server(right, "--max-num-batched-tokens 128")
    rows = workloads.image_rows()
    return [
        Pair("vision-preprocessing", server(right), server(imagenet), "image_preprocessing", rows),
        Pair("vision-other-batches", server(right), other_batches, workload=rows),
    ]


def pairs() -> list[Pair]:
    thinker = vllm("thinker", "--reasoning-parser deepseek_r1")
    thinking = Pair("thinking-gateway", thinker, litellm(thinker))
    return [*granite_pairs(), *dense_pairs(), *sglang_pairs(), thinking, *vision_pairs()]


def row_of(pair: Pair, servers: Servers) -> Row:
    servers.keep_only(pair.reference, pair.candidate)
    reference, candidate = (
        {
            "url": servers.url_of(engine),
            "model": engine.model,
            "dedicated": True,
            "api_key_env": KEY_VARIABLE,
        }
        for engine in (pair.reference, pair.candidate)
    )
    expected = FAIL if pair.cause else PASS
    return Row(pair.name, reference, candidate, expected, workload=pair.workload, cause=pair.cause)


def main() -> int:
    known = {pair.name: pair for pair in pairs()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", choices=[[], *known], metavar="ROW", help="default: all")
    names = parser.parse_args().rows or known
    servers = Servers(pathlib.Path("runs") / f"matrix-{time.strftime('%Y%m%d-%H%M%S')}")
    servers.logs.mkdir(parents=True)
    try:
        return tabulate((row_of(known[name], servers) for name in names), servers.logs)
    finally:
        servers.keep_only()


if __name__ == "__main__":
    sys.exit(main())
