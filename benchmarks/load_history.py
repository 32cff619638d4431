"""Times `shakedown judge` on a long run, which is made by repeating a short one's load."""

import contextlib
import json
import pathlib
import shutil
import sqlite3
import subprocess
import time

from load_commands import BUILD, Load
from load_trial import Figures, run_trial, start_on_client_core, wait_for

INSTANTS = {"due", "sent", "ended", "answered", "first_chunk", "last_chunk"}


def short_bench(folder: pathlib.Path) -> pathlib.Path:
    run_trial("shakedown", Load(streams=500, requests=1000), folder)
    return folder / "run"


def short_pilot(folder: pathlib.Path) -> pathlib.Path:
    """A real pilot of two simulated servers."""
    shakedown = str(BUILD / "shakedown")
    platform = {"launch": f"'{shakedown}' sim --port {{port}}", "devices": 1}
    plan = {
        "workload": {"max_tokens": 32},
        "requirements": {"ttft_p99": "2s", "tpot_p99": "200ms"},
        "reference": "old",
        "platforms": {"old": platform, "new": platform},
    }
    (folder / "plan.yaml").write_text(json.dumps(plan))
    command = [shakedown, "run", "plan.yaml", "--only", "performance", "--quick", "--out", "short"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode > 2:
        raise RuntimeError(done.stderr)
    return folder / "short"


def lengthen(short: pathlib.Path, long: pathlib.Path, requests: int) -> None:
    """Repeats each load step's exchanges, later each time, until there are `requests` in all."""
    shutil.copytree(short, long)
    with contextlib.closing(sqlite3.connect(long / "evidence.sqlite")) as evidence, evidence:
        steps = evidence.execute(
            "SELECT unit, count(*), max(id), max(ended) - min(due), max(session) + 1 FROM exchanges"
            " WHERE unit IN (SELECT unit FROM records WHERE kind IN ('load_step', 'bench'))"
            " GROUP BY unit"
        ).fetchall()
        rounds = -(-requests // sum(count for _, count, *_ in steps))
        evidence.execute(
            "UPDATE records SET body = json_set(body, '$.ended', json_extract(body, '$.ended') * ?)"
            " WHERE kind = 'bench'",
            [rounds],
        )
        shifted = {name: f"{name} + round * :span" for name in INSTANTS}
        shifted |= {"id": "NULL", "session": "session + round * :sessions"}
        names = [column[1] for column in evidence.execute("PRAGMA table_info(exchanges)")]
        for unit, _, last, span, sessions in steps:
            evidence.execute(
                "WITH RECURSIVE rounds(round) AS"
                " (SELECT 1 UNION ALL SELECT round + 1 FROM rounds WHERE round + 1 < :rounds)"
                f" INSERT INTO exchanges SELECT {', '.join(shifted.get(n, n) for n in names)}"
                " FROM rounds CROSS JOIN exchanges WHERE unit = :unit AND id <= :last",
                {"rounds": rounds, "unit": unit, "last": last, "span": span, "sessions": sessions},
            )


def time_judge(run: pathlib.Path) -> Figures:
    began = time.monotonic()
    process = start_on_client_core([str(BUILD / "shakedown"), "judge", "."], run)
    usage = wait_for(process)
    if process.returncode not in (0, 1, 2):
        raise RuntimeError((run / "output.txt").read_text())
    return {"seconds": time.monotonic() - began, "peak_mb": usage.peak_mb}
