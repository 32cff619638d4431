"""Runs `shakedown storage` and fio in turns on the same patterns. Fails if they differ by 10%."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from typing import Any

THREADS = 8
SECONDS = 2
FILE_MIB = 1
UNPACED_READERS = 16


def json_of(command: list[str]) -> Any:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return json.loads(done.stdout)


def by_shakedown(program: str, folder: str, mib: int) -> dict[str, float]:
    result = json_of(
        [
            *[program, "storage", "--dir", folder, "--json", "--only", "training,checkpoint"],
            *["--size", f"{mib}MiB", "--threads", str(THREADS), "--checkpoints", "1"],
            *["--duration", f"{SECONDS}s", "--devices", "1"],
            *["--profile", f"small,sample_size={FILE_MIB}MiB,batch=1,step=100ms"],
        ]
    )
    if not result["direct_io"]:
        sys.exit(f"There is nothing to compare: {result['cached']}")
    return {
        "write": result["checkpoint"]["write_bytes_per_s"],
        "read": result["checkpoint"]["read_bytes_per_s"],
        "random files": result["training"][0]["unpaced_bytes_per_s"],
    }


def fio(folder: str, direction: str, *flags: str) -> float:
    # By default fio would preallocate, and write one buffer again and again.
    command = ["fio", "--name=job", f"--directory={folder}", "--output-format=json", "--thread"]
    command += ["--direct=1", "--ioengine=psync", "--fallocate=none", "--group_reporting"]
    command += [f"--rw={direction}", "--refill_buffers", *flags]
    return float(json_of(command)["jobs"][0][direction]["bw_bytes"])


def by_fio(parent: str, mib: int) -> dict[str, float]:
    rates = {}
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        files = [f"--bs={FILE_MIB}M", f"--size={mib}M", f"--nrfiles={mib // FILE_MIB}"]
        files += ["--filename_format=file.$filenum", "--openfiles=1"]
        fio(folder, "write", *files, "--create_on_open=1", "--end_fsync=1")
        readers = [f"--numjobs={UNPACED_READERS}", "--time_based", f"--runtime={SECONDS}"]
        rates["random files"] = fio(
            folder, "read", *files, *readers, "--file_service_type=random", "--invalidate=0"
        )
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        shards = ["--bs=4M", f"--size={mib // THREADS}M", f"--numjobs={THREADS}"]
        rates["write"] = fio(folder, "write", *shards, "--create_on_open=1", "--end_fsync=1")
        rates["read"] = fio(folder, "read", *shards)
    return rates


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shakedown")
    parser.add_argument("dir")
    parser.add_argument("--pairs", type=int, default=5)
    parser.add_argument("--mib", type=int, default=1024)
    args = parser.parse_args()
    ours: list[dict[str, float]] = []
    theirs: list[dict[str, float]] = []
    for pair in range(args.pairs):
        # Each goes first in turn, in case the storage has a burst allowance.
        if pair % 2 == 1:
            theirs.append(by_fio(args.dir, args.mib))
        ours.append(by_shakedown(args.shakedown, args.dir, args.mib))
        if pair % 2 == 0:
            theirs.append(by_fio(args.dir, args.mib))

    print("| Pattern | shakedown, MB/s | fio, MB/s | Difference |\n|---|---|---|---|")
    worst = 0.0
    for pattern in ours[0]:
        rates = [[run[pattern] / 1e6 for run in runs] for runs in (ours, theirs)]
        cells = [f"{statistics.median(r):.0f} ({min(r):.0f} to {max(r):.0f})" for r in rates]
        difference = statistics.median(rates[0]) / statistics.median(rates[1]) - 1
        print(f"| {pattern} | {' | '.join(cells)} | {difference:+.1%} |")
        worst = max(worst, abs(difference))
    return int(worst > 0.1)


if __name__ == "__main__":
    sys.exit(main())
