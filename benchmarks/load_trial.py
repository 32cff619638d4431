"""One client against the server of known timing, each on a core of its own."""

import contextlib
import csv
import dataclasses
import os
import pathlib
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable

from load_commands import BUILD, CLIENTS, OFFLINE, Load

Figures = dict[str, float]
SERVER_CORE, CLIENT_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
LONGEST_TRIAL_S = 300


@dataclasses.dataclass
class Usage:
    cpu_s: float = 0
    peak_mb: float = 0


def usage_so_far(pid: int) -> Usage:
    """Of a process and its descendants."""
    usage = Usage()
    folder = pathlib.Path(f"/proc/{pid}")
    with contextlib.suppress(OSError):
        fields = (folder / "stat").read_text().rpartition(")")[2].split()
        usage.cpu_s = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
        for line in (folder / "status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                usage.peak_mb = int(line.split()[1]) * 1024 / 1e6
        for task in (folder / "task").iterdir():
            for child in map(usage_so_far, map(int, (task / "children").read_text().split())):
                usage.cpu_s += child.cpu_s
                usage.peak_mb += child.peak_mb
    return usage


def start_on_client_core(command: list[str], folder: pathlib.Path) -> subprocess.Popen[bytes]:
    with (folder / "output.txt").open("w") as output:
        return subprocess.Popen(
            ["taskset", "-c", str(CLIENT_CORE), *command],
            cwd=folder,
            env=os.environ | OFFLINE,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )


def wait_for(process: subprocess.Popen[bytes]) -> Usage:
    """Its usage from start to exit. Whatever it leaves running is ended."""
    limit = threading.Timer(LONGEST_TRIAL_S, os.killpg, [process.pid, signal.SIGKILL])
    limit.start()
    try:
        _, status, used = os.wait4(process.pid, 0)
    finally:
        limit.cancel()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.returncode = os.waitstatus_to_exitcode(status)
    return Usage(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)


def note_usage(lines: Iterable[str], pid: int, marks: list[Usage]) -> None:
    for _ in lines:
        marks.append(usage_so_far(pid))


def mean_open(answers: list[dict[str, str]]) -> float:
    """From the end of the first answer until the last request came."""
    spans = [(int(answer["asked"]), int(answer["last"])) for answer in answers]
    start, end = min(last for _, last in spans), max(asked for asked, _ in spans)
    return sum(max(0, min(last, end) - max(asked, start)) for asked, last in spans) / (end - start)


def first_token_errors(answers: list[dict[str, str]], reported: dict[str, float]) -> Figures:
    errors = [
        abs(reported[key] * 1e3 - (int(answer["first"]) - int(answer["asked"])) / 1e6)
        for answer in answers
        if (key := answer["number"]) in reported or (key := answer["request_id"]) in reported
    ]
    if len(errors) < 0.99 * len(answers):
        return {}
    p99 = statistics.quantiles(errors, n=100, method="inclusive")[98]
    return {"error_p50_ms": statistics.median(errors), "error_p99_ms": p99}


def run_trial(name: str, load: Load, folder: pathlib.Path) -> Figures:
    client = CLIENTS[name]
    record = folder / "server.csv"
    timing = [str(load.first_token_ms), str(load.gap_ms), str(record)]
    command = ["taskset", "-c", str(SERVER_CORE), str(BUILD / "load_server"), *timing]
    marks: list[Usage] = []
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        assert server.stdin
        assert server.stdout
        arguments = client.arguments(load, int(server.stdout.readline()))
        started = time.time_ns()
        process = start_on_client_core([str(client.program), *arguments], folder)
        noting = threading.Thread(target=note_usage, args=[server.stdout, process.pid, marks])
        noting.start()
        try:
            whole = wait_for(process)
        finally:
            server.stdin.close()
            noting.join()
    with record.open() as lines:
        everything = sorted(csv.DictReader(lines), key=lambda answer: int(answer["asked"]))
    # Some clients try a request or two before the load.
    answers = everything[-load.requests :]
    events = sum(int(answer["tokens"]) for answer in answers)
    client_bound = name == "shakedown" and process.returncode == 2
    if (process.returncode != 0 and not client_bound) or events != load.requests * load.tokens:
        output = (folder / "output.txt").read_text()[-2000:]
        raise RuntimeError(
            f"{name} exited with {process.returncode} after {events} events\n{output}"
        )
    figures = {
        "client_bound": float(client_bound),
        "whole_us": whole.cpu_s / events * 1e6,
        "open_share": mean_open(answers) / load.streams,
        "start_ms": (int(everything[0]["asked"]) - started) / 1e6,
        "peak_mb": max(whole.peak_mb, marks[-1].peak_mb),
    }
    # A client that has nothing to report may be gone by the time that the server falls idle.
    gone = marks[-1].peak_mb == 0
    figures["load_us"] = ((whole if gone else marks[-1]).cpu_s - marks[0].cpu_s) / events * 1e6
    if not gone:
        figures["load_mb"] = marks[-1].peak_mb
    return figures | first_token_errors(answers, client.first_tokens(folder))


def trial(name: str, load: Load) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        return run_trial(name, load, pathlib.Path(folder))
