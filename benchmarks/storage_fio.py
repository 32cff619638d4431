"""Runs `shakedown storage` and fio in turns on the same patterns. Fails if they differ by 10%."""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
from typing import Any

THREADS = 8
UNPACED_READERS = 16
Rates = dict[str, float]


def json_of(command: list[str]) -> Any:
    # fio 3.33 can hang as its threads start.
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=300)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return json.loads(done.stdout)


def shakedown(args: argparse.Namespace, *flags: str) -> Any:
    command = [args.shakedown, "storage", "--dir", args.dir, "--json", "--size", f"{args.mib}MiB"]
    result = json_of([*command, "--threads", str(THREADS), *flags])
    if not result["direct_io"]:
        sys.exit(f"There is nothing to compare: {result['cached']}")
    return result


def fio(args: argparse.Namespace, files: list[str], readers: list[list[str]]) -> Rates:
    """Writes and reads in one process, since a pause between them lets a disk catch up."""
    with tempfile.TemporaryDirectory(dir=args.dir) as folder:
        # By default fio would preallocate, and write the same data in every run.
        command = ["fio", "--output-format=json", f"--directory={folder}", "--thread", *files]
        command += ["--direct=1", "--ioengine=psync", "--fallocate=none", "--group_reporting"]
        command += ["--refill_buffers", "--randrepeat=0", "--create_on_open=1"]
        command += ["--name=write", "--rw=write", "--end_fsync=1"]
        for index, flags in enumerate(readers):
            command += ["--name=read", "--rw=read", *flags, *(["--stonewall"] * (index == 0))]
        jobs = json_of(command)["jobs"]
    return {job["jobname"]: float(job[job["jobname"]]["bw_bytes"]) for job in jobs}


def our_checkpoint(args: argparse.Namespace) -> Rates:
    seen = shakedown(args, "--only", "checkpoint", "--checkpoints", "1")["checkpoint"]
    return {"write": seen["write_bytes_per_s"], "read": seen["read_bytes_per_s"]}


def fios_checkpoint(args: argparse.Namespace) -> Rates:
    shards = ["--bs=4M", f"--size={args.mib // THREADS}M", f"--numjobs={THREADS}"]
    return fio(args, [*shards, "--filename_format=file.$jobnum"], [[]])


def our_samples(args: argparse.Namespace) -> Rates:
    flags = ["--only", "training", "--duration", "1s", "--devices", "1"]
    result = shakedown(args, *flags, "--profile", "small,sample_size=1MiB,batch=1,step=100ms")
    return {"random files": result["training"][0]["unpaced_bytes_per_s"]}


def fios_samples(args: argparse.Namespace) -> Rates:
    files = ["--bs=1M", f"--size={args.mib}M", f"--nrfiles={args.mib}", "--openfiles=1"]
    files += ["--filename_format=file.$filenum"]
    # A job each: the clones that --numjobs makes drop shared files, and only the first would read.
    reader = ["--time_based", "--runtime=1", "--invalidate=0", "--file_service_type=random"]
    return {"random files": fio(args, files, [reader] * UNPACED_READERS)["read"]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shakedown")
    parser.add_argument("dir")
    parser.add_argument("--pairs", type=int, default=40)
    parser.add_argument("--mib", type=int, default=256)
    args = parser.parse_args()
    # A shared disk's speed drifts within seconds, so pairs are short and each goes first in turn.
    pairs: dict[str, list[tuple[float, float]]] = {}
    for tools in [(our_checkpoint, fios_checkpoint), (our_samples, fios_samples)]:
        for pair in range(max(2, args.pairs)):
            order = 1 if pair % 2 == 0 else -1
            ours, theirs = [tool(args) for tool in tools[::order]][::order]
            for pattern, rate in ours.items():
                pairs.setdefault(pattern, []).append((rate, theirs[pattern]))

    print("| Pattern | shakedown | fio | Difference (95% interval) |\n|---|---|---|---|")
    worst = 0.0
    for pattern, rates in pairs.items():
        means = [statistics.geometric_mean(each) / 1e6 for each in zip(*rates, strict=True)]
        logs = [math.log(own / other) for own, other in rates]
        margin = 2 * statistics.stdev(logs) / math.sqrt(len(logs))
        low, mean, high = (math.expm1(statistics.mean(logs) + off) for off in (-margin, 0, margin))
        print(
            f"| {pattern} | {means[0]:.0f} MB/s | {means[1]:.0f} MB/s "
            f"| {mean:+.1%} ({low:+.0%} to {high:+.0%}) |"
        )
        worst = max(worst, abs(mean))
    return int(worst > 0.1)


if __name__ == "__main__":
    sys.exit(main())
