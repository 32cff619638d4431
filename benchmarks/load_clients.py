"""Measures shakedown as a load client, beside a bare recv loop and whichever peers are installed.

Run it through load_clients.sh, on an idle machine. docs/benchmarks.md explains the figures.
"""

import argparse
import json
import os
import pathlib
import resource
import statistics
import sys
import tempfile
from collections.abc import Iterator

from load_commands import CLIENTS, Load
from load_history import lengthen, short_bench, short_pilot, time_judge
from load_trial import CLIENT_CORE, SERVER_CORE, Figures, trial

# The measurement, its subject, and the figures of one run.
Row = tuple[str, str, Figures]

# For each table, its columns as (title, measurement, figure, format).
TABLES = {
    "Client": [
        ("CPU per event under load, µs", "cost", "load_us", ".1f"),
        ("Times the floor", "cost", "load_ratio", ".2f"),
        ("Start to exit, µs", "cost", "whole_us", ".1f"),
        ("Times the floor", "cost", "whole_ratio", ".2f"),
        ("First-token error p50, ms", "cost", "error_p50_ms", ".3f"),
        ("p99, ms", "cost", "error_p99_ms", ".3f"),
        ("Open of 1,000", "open", "open_share", ".1%"),
        ("With 20 ms between tokens", "roomy", "open_share", ".1%"),
        ("Start to first request, ms", "start", "start_ms", ",.0f"),
    ],
    "At 10,000 streams": [
        ("Peak MB under load", "memory", "load_mb", ".0f"),
        ("With the result", "memory", "peak_mb", ".0f"),
        ("Open", "memory", "open_share", ".1%"),
        ("Marked client-bound (1 is yes)", "memory", "client_bound", ".0f"),
    ],
    "`judge` on": [("Seconds", "judge", "seconds", ".2f"), ("Peak MB", "judge", "peak_mb", ".0f")],
}


def measure_cost(options: argparse.Namespace) -> Iterator[Row]:
    load = Load(streams=500, requests=500 * options.waves)
    for _ in range(options.runs):
        floor = trial("floor", load)
        for name in options.clients:
            figures = floor if name == "floor" else trial(name, load)
            ratios = {
                f"{k}_ratio": figures[f"{k}_us"] / floor[f"{k}_us"] for k in ("load", "whole")
            }
            yield "cost", name, figures | ratios


def measure_open(options: argparse.Namespace) -> Iterator[Row]:
    for name in options.clients * options.runs:
        yield "open", name, trial(name, Load(streams=1000, requests=1000 * options.waves))


def measure_roomy(options: argparse.Namespace) -> Iterator[Row]:
    """Half the events a second, which leaves both cores time to spare."""
    load = Load(streams=1000, requests=1000 * options.waves, gap_ms=20)
    for name in options.clients * options.runs:
        yield "roomy", name, trial(name, load)


def measure_start(options: argparse.Namespace) -> Iterator[Row]:
    load = Load(streams=10, requests=20)
    for name in options.clients:
        trial(name, load)  # A fresh Python compiles its modules.
        for _ in range(options.runs):
            yield "start", name, trial(name, load)


def measure_memory(options: argparse.Namespace) -> Iterator[Row]:
    for requests in [20_000, 200_000] * options.runs:
        load = Load(streams=10_000, requests=requests, tokens=12, gap_ms=300, prompt_tokens=512)
        yield "memory", f"{requests:,} requests", trial("shakedown", load)


def measure_judge(options: argparse.Namespace) -> Iterator[Row]:
    for kind, short_run in [("A pilot", short_pilot), ("A `bench`", short_bench)]:
        with tempfile.TemporaryDirectory() as folder:
            short = short_run(pathlib.Path(folder))
            for requests in (100_000, 1_000_000):
                long = short.with_name(str(requests))
                lengthen(short, long, requests)
                for _ in range(options.runs):
                    yield "judge", f"{kind} of {requests:,} requests", time_judge(long)


MEASUREMENTS = {
    "start": measure_start,
    "cost": measure_cost,
    "open": measure_open,
    "roomy": measure_roomy,
    "memory": measure_memory,
    "judge": measure_judge,
}


def median_cell(rows: list[Row], subject: str, measurement: str, figure: str, form: str) -> str:
    values = [
        row[2][figure] for row in rows if row[:2] == (measurement, subject) and figure in row[2]
    ]
    return format(statistics.median(values), form) if values else "-"


def print_tables(rows: list[Row]) -> None:
    for title, columns in TABLES.items():
        shown = {column[1] for column in columns}
        subjects = dict.fromkeys(subject for kind, subject, _ in rows if kind in shown)
        lines = [[title, *(column[0] for column in columns)], ["---"] * (len(columns) + 1)]
        for subject in subjects:
            lines.append([subject, *(median_cell(rows, subject, *c[1:]) for c in columns)])
        if subjects:
            print(*(f"| {' | '.join(line)} |" for line in lines), "", sep="\n")


def main() -> None:
    installed = [name for name, client in CLIENTS.items() if client.program.exists()]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=MEASUREMENTS, default=list(MEASUREMENTS))
    parser.add_argument("--clients", nargs="+", choices=installed, default=installed)
    parser.add_argument("--runs", type=int, default=3, help="the tables give their medians")
    parser.add_argument("--waves", type=int, default=6, help="requests for each stream, 2 or more")
    parser.add_argument("--log", type=pathlib.Path, help="adds to this file, and prints all of it")
    options = parser.parse_args()
    if SERVER_CORE == CLIENT_CORE or options.waves < 2:
        parser.error("it takes two cores, and at least two waves")
    os.sched_setaffinity(0, {SERVER_CORE})
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with options.log.open("a+") if options.log else tempfile.TemporaryFile("a+") as log:
        for measurement in options.only:
            for row in MEASUREMENTS[measurement](options):
                print(json.dumps(row), file=log, flush=True)
                print(f"{measurement}: {row[1]}", file=sys.stderr)
        log.seek(0)
        print_tables([tuple(json.loads(line)) for line in log])


if __name__ == "__main__":
    main()
