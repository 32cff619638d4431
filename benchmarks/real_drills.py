"""Holds shakedown's times to recover on a real llama-server against a separate poller's.

The poller shares no code with shakedown. It asks its own question again and again, and reads the
moments of the kill and of the resumption from /proc. Only the end of a flood is taken from the
result. The exit code is 1 if a time is off by more than 10% and half a second, or a drill fails.
"""

import argparse
import http.client
import json
import pathlib
import shlex
import socket
import subprocess
import sys
import tempfile
import threading
import time

DRILLS = ["kill", "freeze", "overload", "cancellation"]
QUESTION = {
    "messages": [{"role": "user", "content": "What is the capital of France?"}],
    "max_tokens": 4,
    "temperature": 0,
}


class Poller:
    def __init__(self, port: int, pid_file: pathlib.Path) -> None:
        self.port, self.pid_file = port, pid_file
        self.done = threading.Event()
        self.answers: list[tuple[float, str]] = []
        self.origins: dict[str, float] = {}

    def ask(self) -> None:
        while not self.done.wait(0.05):
            connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
            try:
                connection.request("POST", "/v1/chat/completions", json.dumps(QUESTION))
                text = json.load(connection.getresponse())["choices"][0]["message"]["content"]
                self.answers.append((time.time(), text))
            except (OSError, KeyError, ValueError, http.client.HTTPException):
                continue
            finally:
                connection.close()

    def watch(self) -> None:
        last_pid, last_state = "", "X"
        while not self.done.wait(0.005):
            pid = self.pid_file.read_text().strip() if self.pid_file.exists() else ""
            try:
                stat = pathlib.Path("/proc", last_pid or "none", "stat").read_text()
                state = stat.rpartition(") ")[2][0]
            except OSError:
                state = "X"
            if state in "XZ" and last_state not in "XZ":
                self.origins.setdefault("kill", time.time())
            if last_state == "T" and state != "T":
                self.origins.setdefault("freeze", time.time())
            last_pid, last_state = pid or last_pid, state

    def recovery(self, origin: float) -> float:
        right = self.answers[0][1]
        return next(at for at, text in self.answers if at > origin and text == right) - origin


def measure(args: argparse.Namespace, folder: pathlib.Path) -> bool:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    program = shlex.join([str(args.server), "--model", str(args.model), "--port", str(port)])
    launch = f"echo $$ > pid; exec {program} --parallel 4 --ctx-size 2048 --threads 1"
    platform = {"launch": launch, "url": f"http://127.0.0.1:{port}"}
    plan = {"operations": {"drills": DRILLS}, "platforms": {"llama": platform}}
    (folder / "plan.yaml").write_text(json.dumps(plan))
    poller = Poller(port, folder / "pid")
    threads = [threading.Thread(target=work) for work in (poller.ask, poller.watch)]
    for thread in threads:
        thread.start()
    try:
        flags = ["--quick", "--only", "operations", "--out", "run"]
        run = subprocess.run(
            [args.shakedown, "run", "plan.yaml", *flags], cwd=folder, stdout=sys.stderr, check=False
        )
    finally:
        poller.done.set()
        for thread in threads:
            thread.join()
    result = json.loads((folder / "run/result.json").read_text())
    good = run.returncode == 0
    for drill in result["platforms"]["llama"]["operations"]["drills"]:
        name = drill["name"]
        if name not in DRILLS:
            continue
        if drill.get("recover_s") is None:
            print(f"| {name} | {drill['status']} | not measured | | | |")
            good = False
            continue
        ours, theirs = (
            drill["recover_s"],
            poller.recovery(poller.origins.get(name, drill["released"])),
        )
        good &= abs(ours - theirs) <= max(0.5, 0.1 * theirs)
        lost = "{lost} and {hung} of {sent}".format(**drill["requests"])
        cells = [name, drill["status"], f"{ours:.2f} s", f"{theirs:.2f} s", lost, drill["answers"]]
        print("| " + " | ".join(cells) + " |", flush=True)
    return good


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("shakedown", "server", "model"):
        parser.add_argument(name, type=lambda path: pathlib.Path(path).absolute())
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--keep", type=pathlib.Path, help="a folder to leave the runs in")
    args = parser.parse_args()
    print("| Drill | Result | shakedown | Poller | Lost and hung | Answers |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        folders = [tempfile.mkdtemp(dir=args.keep or scratch) for _ in range(args.runs)]
        results = [measure(args, pathlib.Path(folder)) for folder in folders]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
