"""Holds `shakedown size` against published measurements, on rows that it was not calibrated on.

SHAKEDOWN_SAMPLE_DATA=DIR python3 benchmarks/size_accuracy.py [--splits N] [--seed N]

DIR holds `models/` and `tables/`; docs/sizing.md says where they come from. With AICONFIGURATOR set
to a checkout of ai-dynamo/aiconfigurator, it also takes the serving rows there that DIR lacks.
"""

import argparse
import collections
import csv
import functools
import io
import json
import os
import pathlib
import random
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator

Row = dict[str, str]

ROOT = pathlib.Path(__file__).resolve().parents[1]
BINARY = os.environ.get("SHAKEDOWN_BIN", str(ROOT / "build/shakedown"))
DATA = pathlib.Path(os.environ.get("SHAKEDOWN_SAMPLE_DATA", "")).resolve()
CHECKOUT = os.environ.get("AICONFIGURATOR")
POINTS = 8
SERVING_TABLES = ("llama", "gptoss", "deepseek_r1")
RESULTS = ("ttft_ms", "tpot_ms", "step_s")
CONFIGS = {
    "8B": "meta-llama--Meta-Llama-3.1-8B.json",
    "70B": "meta-llama--Meta-Llama-3.1-70B.json",
    "405B": "meta-llama--Meta-Llama-3.1-405B.json",
    "gpt-oss-120b": "openai--gpt-oss-120b.json",
    "DeepSeek-R1": "deepseek-ai--DeepSeek-V3.json",
}


def has_tables() -> bool:
    return (DATA / "tables").is_dir()


def table(name: str) -> list[Row]:
    with (DATA / "tables" / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def config_of(model: str) -> str:
    return str(DATA / "models" / next(file for part, file in CONFIGS.items() if part in model))


def predict(folder: pathlib.Path, measured: list[Row], held_out: list[Row]) -> list[Row]:
    blank = [{key: "" if key in RESULTS else row[key] for key in row} for row in held_out]
    for name, rows in (("measured.csv", measured), ("rows.csv", blank)):
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
    command = [BINARY, "size", "--calibrate", "measured.csv", "--predict", "rows.csv"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return list(csv.DictReader(io.StringIO(done.stdout)))


def further_rows(checkout: pathlib.Path) -> dict[str, list[Row]]:
    """By table, the rows of the models and devices that the sample tables don't pair."""
    core = checkout.resolve() / "aic-core/src/aiconfigurator_core"
    tables = (table(f"infer_silicon_{name}") for name in SERVING_TABLES if has_tables())
    seen = {(row["model_path"], row["system"]) for rows in tables for row in rows}
    found = collections.defaultdict(list)
    with (core / "systems/silicon_sample.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            name = re.sub(r"(Llama-3\.1-\d+B).*", r"Meta-\1", row["model_path"]).replace("/", "--")
            config = core / "model_configs" / f"{name}_config.json"
            if row["mode"] != "agg" or (row["model_path"], row["system"]) in seen:
                continue
            if config.exists() and (kind := kind_of(config)):
                times = {column: row[f"silicon_{column}"] for column in ("ttft_ms", "tpot_ms")}
                found[f"further {kind}"].append(row | times | {"config": str(config)})
    return dict(sorted(found.items()))


@functools.cache
def kind_of(config: pathlib.Path) -> str:
    """Empty for an architecture that shakedown refuses."""
    done = subprocess.run([BINARY, "size", config, "--json"], capture_output=True, check=False)
    if done.returncode != 0:
        return ""
    return "MoE" if json.loads(done.stdout)["model"]["experts"] else "dense"


def serving_groups(rows: list[Row], by: tuple[str, ...]) -> dict[str, list[Row]]:
    """Rows of one replica on one host. The others' `tp_size` counts devices in other ways."""
    groups = collections.defaultdict(list)
    for row in rows:
        if row["attention_dp_size"] not in ("", "1") or int(row["tp_size"]) > 8:
            continue
        key = " ".join([row["model_path"].split("/")[-1], *(row[c] for c in by if row[c])])
        groups[key].append(
            {
                "model": row.get("config") or config_of(row["model_path"]),
                "device": row["system"],
                "precision": row["precision"] or "bf16",
                "tp": row["tp_size"],
                "isl": row["isl"],
                "osl": row["osl"],
                "concurrency": row["batch_size"],
                "ttft_ms": row["ttft_ms"],
                "tpot_ms": row["tpot_ms"],
            }
        )
    return {key: group for key, group in sorted(groups.items()) if len(group) >= 2 * POINTS}


class Score:
    def __init__(self) -> None:
        self.errors: dict[str, list[float]] = {"tpot_ms": [], "ttft_ms": []}
        self.in_band: dict[str, list[bool]] = {"tpot_ms": [], "ttft_ms": []}
        self.split_medians: list[float] = []

    def add(self, truths: list[Row], answers: list[Row]) -> None:
        for column, errors in self.errors.items():
            for truth, answer in zip(truths, answers, strict=True):
                real = float(truth[column])
                errors.append(abs(float(answer[column]) / real - 1))
                low, high = float(answer[f"{column}_low"]), float(answer[f"{column}_high"])
                self.in_band[column].append(low <= real <= high)
        self.split_medians.append(statistics.median(self.errors["tpot_ms"][-len(truths) :]))

    def __str__(self) -> str:
        parts = [
            f"{column[:4]} {statistics.median(errors):5.1%}"
            f" (p90 {statistics.quantiles(errors, n=10)[-1]:4.0%},"
            f" in band {statistics.mean(self.in_band[column]):4.0%})"
            for column, errors in self.errors.items()
        ]
        good = statistics.mean(median <= 0.06 for median in self.split_medians)
        return f"{'  '.join(parts)}  splits within 6%: {good:4.0%}"


def check_serving(folder: pathlib.Path, by: tuple[str, ...], splits: int, seed: int) -> None:
    print(f"Median errors from {POINTS} random points of one model, {', '.join(by)}")
    tables = {name: table(f"infer_silicon_{name}") for name in SERVING_TABLES if has_tables()}
    if CHECKOUT:
        tables |= further_rows(pathlib.Path(CHECKOUT))
    for name, whole in tables.items():
        pooled = Score()
        for key, rows in serving_groups(whole, by).items():
            score = Score()
            draw = random.Random(f"{seed} {key}")
            for _ in range(splits):
                draw.shuffle(rows)
                answers = predict(folder, rows[:POINTS], rows[POINTS:])
                score.add(rows[POINTS:], answers)
                pooled.add(rows[POINTS:], answers)
            print(f"  {key:52} {len(rows):3}  {score}")
        print(f"  {'ALL ' + name:56}  {pooled}")


def step_row(model: str, device: str, precision: str, row: Row, **others: object) -> Row:
    columns = ("tp", "pp", "cp", "interleave", "microbatch", "global_batch", "seq", "step_s")
    cells = {"model": model, "device": device, "precision": precision, "devices": row["gpus"]}
    cells |= {column: row.get(column, "1") for column in columns}
    return cells | {column: str(value) for column, value in others.items()}


def gpt_row(folder: pathlib.Path, device: str, row: Row, passes: int = 3, **others: object) -> Row:
    """A table that gives TFLOPS counts them by Megatron's formula."""
    hidden, layers, vocabulary = (
        int(row["hidden"]),
        int(row["layers"]),
        int(row.get("vocab", 51200)),
    )
    shape = {"n_embd": hidden, "n_layer": layers, "n_head": int(row.get("heads", hidden // 128))}
    path = folder / f"gpt-{hidden}-{layers}-{vocabulary}.json"
    path.write_text(json.dumps({"model_type": "gpt2", "vocab_size": vocabulary, **shape}), "utf-8")
    if "tflops_per_gpu" in row:
        seq = int(row["seq"])
        token = passes * layers * hidden * (24 * hidden + 4 * seq) + 6 * hidden * vocabulary
        rate = float(row["tflops_per_gpu"]) * 1e12 * int(row["gpus"])
        others["step_s"] = token * seq * int(row["global_batch"]) / rate
    return step_row(str(path), device, "bf16", row, **others)


def training_series(folder: pathlib.Path) -> Iterator[tuple[str, list[Row]]]:
    mlperf = table("train_mlperf_v5.0_llama405b")
    for device in ("H100", "H200"):
        rows = [
            step_row(config_of("405B"), device, "fp8", row, step_s=row["median_step_s"])
            for row in mlperf
            if row["device"] == device
        ]
        yield f"MLPerf 5.0 Llama 405B, {device}", rows
    titan = [row for row in table("train_torchtitan") if "8b" in row["model"]]
    for small, large in zip(titan[:3], titan[3:], strict=True):
        rows = [
            step_row(config_of("8B"), "h100", row["precision"], row, microbatch=2, seq=8192)
            | {"global_batch": str(2 * int(row["gpus"]))}
            | {"step_s": str(2 * 8192 / float(row["tokens_per_s_per_gpu"]))}
            for row in (small, large)
        ]
        yield f"torchtitan Llama 8B, {small['precision']}, compile {small['compile']}", rows
    for system in ("Megatron-LM", "MegaScale"):
        runs = [row for row in table("train_megascale_175b") if row["system"] == system]
        yield f"{system} 175B", [gpt_row(folder, "a100", row, seq=2048) for row in runs]
    rows = [
        gpt_row(folder, "a100", row, 4, tp=row["tp_derived"], pp=row["pp_derived"])
        for row in table("train_megatron2021_a100")
    ]
    yield "Megatron 2021, a larger model at each size", rows
    rows = [gpt_row(folder, "h100", row) for row in table("train_megatron_core_h100")]
    yield "Megatron Core, a larger model at each size", rows
    runs = [row for row in table("train_korthikanti_a100") if row["mode"] == "seqsel"]
    yield (
        "Korthikanti et al., a larger model at each size",
        [gpt_row(folder, "a100", row) for row in runs],
    )


def check_training(folder: pathlib.Path) -> None:
    print("Errors of the step from the smallest run alone, by the multiple of its devices")
    for name, rows in training_series(folder):
        smallest, *larger = sorted(rows, key=lambda row: int(row["devices"]))
        errors = [
            f"{int(truth['devices']) / int(smallest['devices']):.3g}x "
            f"{float(answer['step_s']) / float(truth['step_s']) - 1:+.1%}"
            for truth, answer in zip(larger, predict(folder, [smallest], larger), strict=True)
        ]
        print(f"  {name}: {', '.join(errors)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--mixed", action="store_true", help="mix precisions and engine versions")
    flags = parser.parse_args()
    if not has_tables() and not CHECKOUT:
        sys.exit("Set SHAKEDOWN_SAMPLE_DATA to the folder that holds models/ and tables/.")
    by = ("system", "backend") + (() if flags.mixed else ("backend_version", "precision"))
    with tempfile.TemporaryDirectory() as folder:
        if has_tables():
            check_training(pathlib.Path(folder))
        if flags.splits > 0:
            check_serving(pathlib.Path(folder), by, flags.splits, flags.seed)


if __name__ == "__main__":
    main()
