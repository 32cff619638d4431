"""A run that is killed, or whose disk fills, keeps what it has and can be finished."""

import json
import os
import random
import resource
import signal
import sqlite3
import stat
import subprocess
import time

import pytest

from conftest import started
from scenarios import sent_bodies

KILLS = [*range(3), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 50))]
COMMAND = ("run", "plan.yaml", "--quick", "--out", "run")
RESUME = (*COMMAND, "--resume")
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@pytest.fixture
def _plan(sim, tmp_path):
    timing = ("--ttft", "5ms", "--tpot", "2ms")
    plan = {
        "workload": {"max_tokens": 8, "concurrency": [1, 4], "context_ladder": []},
        "requirements": {"correctness": "lenient"},
        "stages": ["correctness", "performance"],
        "platforms": {
            "reference": {"url": sim()},
            "new": {"url": sim(*timing, "--record", tmp_path / "record")},
        },
    }
    (tmp_path / "plan.yaml").write_text(json.dumps(plan))


def rows(folder, query):
    with sqlite3.connect(f"file:{folder / 'run/evidence.sqlite'}?mode=ro", uri=True) as evidence:
        return evidence.execute(query).fetchall()


def served(folder):
    """Only whole lines, since the simulator may be writing one."""
    return [json.loads(line) for line in (folder / "record").read_text().split("\n")[:-1]]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.mark.usefixtures("_plan")
@pytest.mark.parametrize("seed", KILLS)
def test_sigkill_loses_no_finished_work(binary, shakedown, tmp_path, seed):
    requests = random.Random(seed).randrange(5, 300)
    with started([binary, *COMMAND], cwd=tmp_path, **QUIET) as run:
        wait_for(lambda: (tmp_path / "run/evidence.sqlite").exists())
        wait_for(lambda: (tmp_path / "record").read_bytes().count(b"\n") >= requests)
        killed = time.time()
        run.kill()
    assert run.returncode == -signal.SIGKILL

    assert shakedown("judge", "run").code == 2
    assert rows(tmp_path, "PRAGMA integrity_check") == [("ok",)]
    # The promise is one second, which only a quiet host can show. First contact is not stored.
    grace = float(os.environ.get("SHAKEDOWN_KILL_GRACE", "5"))
    [(began,)] = rows(tmp_path, "SELECT min(began) / 1e9 FROM units")
    stored = set(sent_bodies(shakedown, "run"))
    for request in served(tmp_path):
        if began and request["arrived"] > began and (request["last"] or killed) < killed - grace:
            assert request["body"] in stored

    work = "SELECT platform, key FROM units WHERE ended AND id IN (SELECT unit FROM exchanges)"
    # Each start takes the fingerprints, and timing that is taken up again needs a new warm-up.
    work += " AND key NOT IN ('fingerprint', 'performance/warm-up')"
    finished = rows(tmp_path, work + " AND key NOT LIKE 'score%'")
    resumed = shakedown(*RESUME)
    assert resumed.code == 0, resumed.output
    in_the_end = rows(tmp_path, work)
    assert [in_the_end.count(unit) for unit in finished] == [1] * len(finished)


@pytest.mark.usefixtures("_plan")
def test_a_full_disk_stops_the_run_with_what_it_has(binary, shakedown, tmp_path):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    full = subprocess.run(
        [binary, *COMMAND], cwd=tmp_path, preexec_fn=little_room, capture_output=True, text=True
    )
    assert full.returncode == 70, full.stderr
    assert "the disk is full" in full.stderr
    assert "--resume" in full.stderr
    assert "INCONCLUSIVE" in full.stdout
    assert shakedown(*RESUME).code == 0


@pytest.mark.usefixtures("_plan")
def test_a_run_is_private_and_is_neither_shared_nor_overwritten(binary, shakedown, tmp_path):
    with started([binary, *COMMAND], cwd=tmp_path, umask=0, **QUIET) as first:
        wait_for(lambda: (tmp_path / "run/evidence.sqlite-wal").exists())
        first.send_signal(signal.SIGSTOP)
        second = shakedown(*RESUME)
        modes = {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "run").glob("evid*")}
        first.send_signal(signal.SIGCONT)
    assert second.code == 64
    assert "another shakedown is writing here" in second.stderr
    assert modes == {0o600}
    assert "holds a run already" in shakedown(*COMMAND).stderr
