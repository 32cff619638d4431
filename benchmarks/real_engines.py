"""Runs pilots on real engines with known faults and harmless changes, and tabulates them.

real_engines.sh prepares the models and the variables that the launch lines use. The exit code is
1 if a verdict or a cause is not the expected one.
"""

import argparse
import dataclasses
import json
import os
import pathlib
import subprocess
import sys
import time
from collections.abc import Iterable
from typing import Any

from matrix_workloads import CITIES, object_of

PASS, FAIL = "qualified", "not_qualified"
Platform = dict[str, Any]


@dataclasses.dataclass
class Row:
    name: str
    reference: Platform
    candidate: Platform
    expected: str | None  # None where the point is to see where it lands.
    baseline: Platform | None = None
    seed: int = 1
    workload: list[dict[str, Any]] | None = None
    cause: str | None = None  # The one that should be named.


def llama(model: str, flags: str = "") -> Platform:
    common = "--port {port} --parallel 4 --ctx-size 2048 --threads 1 --flash-attn on"
    return {"launch": f'"$SHAKEDOWN_LLAMA_SERVER" --model "$MODELS/{model}.gguf" {common} {flags}'}


HARMLESS = {
    "attention-kernel": "--flash-attn off",
    "threads": "--threads 2",
    "batch-size": "--batch-size 24 --ubatch-size 8 --parallel 2 --ctx-size 1024",
}


def model_rows(model: str, wrong_rope_base: int) -> list[Row]:
    reference = llama(f"{model}-f16")
    faults = {
        "4-bit-weights": llama(f"{model}-q4_0"),
        "rope-base": llama(f"{model}-f16", f"--rope-freq-base {wrong_rope_base}"),
        "chat-template": llama(f"{model}-f16", "--no-jinja --chat-template zephyr"),
        "conversion": llama(f"{model}-f16-broken"),
    }
    return [
        *(Row(name, reference, fault, FAIL) for name, fault in faults.items()),
        *(Row(name, reference, llama(f"{model}-f16", f), PASS) for name, f in HARMLESS.items()),
        Row("4-bit-kv-cache", reference, llama(f"{model}-f16", "-ctk q4_0 -ctv q4_0"), None),
    ]


def dense_rows() -> list[Row]:
    eight_bits = Row("8-bit-weights", llama("smollm2-f16"), llama("smollm2-q8_0"), PASS)
    return [*model_rows("smollm2", 10_000), eight_bits]


def moe_rows() -> list[Row]:
    reference = llama("moe-f16")
    one_expert = llama("moe-f16", "--override-kv llama.expert_used_count=int:1")
    other_kernel = llama("moe-q8_0", HARMLESS["attention-kernel"])
    return [
        *model_rows("moe", 100_000),
        Row("expert-count", reference, one_expert, FAIL),
        Row("8-bit-weights", reference, other_kernel, None),
        Row("8-bit-weights-with-baseline", reference, other_kernel, PASS, llama("moe-q8_0")),
    ]


def mixed_workload() -> list[dict[str, Any]]:
    """Greedy and sampled rows, penalties, stop strings, a schema and later turns."""
    schema = object_of(city="string", coastal="boolean")
    earlier = [
        {"role": "user", "content": "Hello."},
        {"role": "assistant", "content": "Hello! How can I help?"},
    ]
    settings: list[dict[str, Any]] = [
        {},
        {"temperature": 0.7, "top_p": 0.9},
        {"temperature": 1, "top_p": 0.6},
        {"frequency_penalty": 1.5},
        {"temperature": 0.6, "presence_penalty": 0.5, "stop": ["\n"]},
        {
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "city", "schema": schema},
            }
        },
    ]
    return [
        {
            "messages": [
                *earlier[: 2 * (place % 2)],
                {"role": "user", "content": f"Describe {city}."},
            ],
            **each,
        }
        for place, city in enumerate(CITIES)
        for each in settings
    ]


def traffic_rows() -> list[Row]:
    """Faults of the sampler, which greedy answers don't show."""
    candidates = {
        "attention-kernel": (llama("smollm2-f16", HARMLESS["attention-kernel"]), PASS),
        "8-bit-weights": (llama("smollm2-q8_0"), PASS),
        "no-penalties": (llama("smollm2-f16", "--samplers 'top_k;top_p;min_p;temperature'"), FAIL),
        "no-top-p": (llama("smollm2-f16", "--samplers 'penalties;top_k;temperature'"), FAIL),
    }
    return [
        Row(name, llama("smollm2-f16"), candidate, expected, workload=mixed_workload())
        for name, (candidate, expected) in candidates.items()
    ]


def repeat_rows() -> list[Row]:
    """Twenty honest pairs, each on other prompts."""
    changes = list(HARMLESS.items())
    rows = []
    for seed in range(1, 21):
        name, flags = changes[seed % len(changes)]
        pair = llama("moe-f16"), llama("moe-f16", flags)
        rows.append(Row(f"{name}-{seed}", *pair, PASS, seed=seed))
    return rows


def engine_rows() -> list[Row]:
    """VLLM names the program, and VLLM_URL a server that runs already; the others alike."""
    engines: dict[str, Platform] = {
        "llama": llama("smollm2-f16"),
        "ollama": {
            "launch": '"$BENCHMARKS/serve_ollama.sh" {port} "$MODELS/smollm2-f16.gguf"',
            "model": "smollm2",
        },
        "transformers": {
            "launch": '"${TRANSFORMERS:-transformers}" serve {model} --host 127.0.0.1'
            " --port {port} --device cpu --dtype float32",
            "model": os.environ["CHECKPOINT"],
        },
        "vllm": {
            "launch": '"${VLLM:-vllm}" serve "$CHECKPOINT" --host 127.0.0.1 --port {port}'
            " --dtype float32 --max-model-len 512 --enforce-eager"
        },
    }
    for name, engine in engines.items():
        if url := os.environ.get(f"{name.upper()}_URL"):
            del engine["launch"]
            engine.update(url=url, dedicated=True)
    pairs = [
        ("ollama", "llama"),
        ("transformers", "llama"),
        ("vllm", "llama"),
        ("llama", "ollama"),
        ("llama", "transformers"),
        ("llama", "vllm"),
    ]
    # transformers serve ignores the temperature unless the checkpoint turns sampling on.
    rows = [
        Row(f"{a}-against-{b}", engines[b], engines[a], FAIL if a == "transformers" else PASS)
        for a, b in pairs
    ]
    four_bits = llama("smollm2-q4_0")
    return rows + [
        Row(f"4-bit-against-{name}", engines[name], four_bits, FAIL) for name in ("ollama", "vllm")
    ]


SUITES = {
    "dense": dense_rows,
    "moe": moe_rows,
    "traffic": traffic_rows,
    "repeats": repeat_rows,
    "engines": engine_rows,
}


def run_row(row: Row, folder: pathlib.Path) -> dict[str, Any]:
    plan: dict[str, Any] = {
        "seed": row.seed,
        "workload": {"max_tokens": 32},
        "platforms": {"reference": row.reference, "candidate": row.candidate},
    }
    if row.baseline:
        plan["baseline"] = "baseline"
        plan["platforms"]["baseline"] = row.baseline
    folder.mkdir(parents=True)
    if row.workload:
        plan["workload"]["file"] = "rows.json"
        (folder / "rows.json").write_text(json.dumps(row.workload), encoding="utf-8")
    (folder / "plan.yaml").write_text(json.dumps(plan, indent=2), encoding="utf-8")
    command = [os.environ["SHAKEDOWN_BIN"], "run", "plan.yaml", "--quick", "--only", "correctness"]
    with (folder / "output.txt").open("w", encoding="utf-8") as output:
        run = subprocess.run([*command, "--out", "."], cwd=folder, stdout=output, stderr=output)
    if run.returncode > 2:
        raise SystemExit(f"{row.name} ended with exit code {run.returncode}; see {output.name}")
    result = json.loads((folder / "result.json").read_text(encoding="utf-8"))
    candidate: dict[str, Any] = result["platforms"]["candidate"]
    return candidate


def table_line(name: str, candidate: dict[str, Any]) -> str:
    correctness = candidate["correctness"]
    drift = next((row["drift"] for row in correctness["conditions"]), None)
    cells = [
        name,
        candidate["verdict"],
        "{value:.2g} ({low:.2g} to {high:.2g})".format(**drift) if drift else "",
        str(sum(part["tokens"] for part in correctness["parts"])),
        str(correctness["scoring"]),
        correctness["cause"] or "",
        ", ".join(
            f["check"] for f in candidate["findings"] if f["status"] in ("fail", "inconclusive")
        ),
    ]
    return "| " + " | ".join(cells) + " |"


def tabulate(rows: Iterable[Row], folder: pathlib.Path) -> int:
    """Runs each row, and gives the exit code."""
    print("| Candidate | Verdict | Drift alone | Tokens | Scoring | Cause | Not passed |")
    print("|---" * 7 + "|", flush=True)
    surprises = []
    for row in rows:
        candidate = run_row(row, folder / row.name)
        print(table_line(row.name, candidate), flush=True)
        named = candidate["correctness"]["cause"]
        if row.expected not in (None, candidate["verdict"]) or row.cause not in (None, named):
            surprises.append(row.name)
    print(f"\nNot as expected: {', '.join(surprises) or 'none'}. The runs are in {folder}.")
    return 1 if surprises else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("rows", nargs="*", help="default: all")
    args = parser.parse_args()
    rows = {row.name: row for row in SUITES[args.suite]()}
    if unknown := set(args.rows) - set(rows):
        parser.error(f"no row {', '.join(unknown)}; the rows are {', '.join(rows)}")
    folder = pathlib.Path("runs") / f"{args.suite}-{time.strftime('%Y%m%d-%H%M%S')}"
    return tabulate((rows[name] for name in args.rows or rows), folder)


if __name__ == "__main__":
    sys.exit(main())
