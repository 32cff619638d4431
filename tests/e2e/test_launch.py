"""Servers that shakedown starts are waited for and always stopped, and a run can be resumed."""

import contextlib
import json
import pathlib
import shlex
import signal
import sqlite3
import subprocess
import time

import pytest

from conftest import Pilot, started
from scenarios import FEATURES, NUMERICS, checks, pair, query

# Each notes its id, and ends by itself in case a test fails.
WORKERS = """
sh -c 'echo $$ >> pids; exec sleep 100' &
setsid sh -c 'echo $$ >> pids; exec sleep 100' &
"""
STUBBORN = """setsid sh -c 'trap "" TERM; echo $$ >> pids; exec sleep 100' &"""


@pytest.fixture
def launching(binary, sim, tmp_path):
    """launching(before, flags) is a plan whose candidate is a script that ends in a simulator."""

    def plan(before="", flags="", **keys):
        serve = f"exec {shlex.quote(str(binary))} sim --port $1 {flags}"
        (tmp_path / "serve.sh").write_text(f"echo $$ >> pids\n{before}\n{serve}\n")
        old = {"url": sim(), "dedicated": True}
        return {"platforms": {"old": old, "new": {"launch": "sh serve.sh {port}"}}, **keys}

    return plan


def survivors(folder, at_least):
    pids = (folder / "pids").read_text().split()
    assert len(pids) >= at_least
    return [pid for pid in pids if pathlib.Path("/proc", pid).exists()]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def finished_answers(directory):
    sql = "SELECT id, key FROM units WHERE ended AND platform = 'new' AND key LIKE 'answers%'"
    if (directory / "evidence.sqlite").exists():
        with contextlib.suppress(sqlite3.OperationalError):
            return query(directory, sql)
    return []


@pytest.fixture
def interrupt(binary, tmp_path):
    """interrupt(plan, signal, when) signals a run once `when` holds, by default in mid-sample."""
    path, directory = tmp_path / "plan.yaml", tmp_path / "out"

    def run(plan, number, when=lambda: len(finished_answers(directory)) >= 3):
        path.write_text(json.dumps(plan))
        # The tests may themselves run under nohup.
        command = ["env", "--default-signal=HUP", binary, "run", path, "--out", directory]
        with started(
            [*command, *NUMERICS], stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as process:
            wait_until(when)
            process.send_signal(number)
            stdout, stderr = process.communicate(timeout=60)
        return Pilot(process.returncode, stdout, stderr, path, directory)

    return run


def test_nothing_outlives_a_run_that_qualifies(launching, pilot, tmp_path):
    run = pilot(launching(WORKERS + STUBBORN, requirements={"features": ["stop"]}), *FEATURES)
    assert run.code == 0, run.output
    assert survivors(tmp_path, 4) == []


def test_nothing_outlives_a_crash(launching, pilot, tmp_path):
    run = pilot(launching(WORKERS, "--fault crash@requests=40"), *NUMERICS)
    assert run.code == 1
    assert "simulated engine has crashed" in run.finding("new", "availability")["log"]
    assert survivors(tmp_path, 3) == []


def test_nothing_outlives_a_refusal(launching, pilot, tmp_path):
    run = pilot(launching(WORKERS, "--model other", model="sim"), *NUMERICS)
    assert run.code == 64
    assert survivors(tmp_path, 3) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_run_stops_its_servers(launching, interrupt, tmp_path, number):
    run = interrupt(launching(WORKERS, "--tpot 2ms"), number)
    assert run.code == 130
    assert survivors(tmp_path, 3) == []
    assert run.result["verdict"] == "inconclusive"
    assert "--resume" in run.stderr


def test_an_interruption_ends_the_wait_for_a_launch(launching, interrupt, tmp_path):
    plan = launching(WORKERS + "touch loading; sleep 100")
    run = interrupt(plan, signal.SIGINT, (tmp_path / "loading").exists)
    assert run.code == 130
    assert run.result["verdict"] == "inconclusive"
    assert survivors(tmp_path, 1) == []


def test_nothing_outlives_sigkill(launching, interrupt, shakedown, tmp_path):
    run = interrupt(launching(WORKERS + STUBBORN, "--tpot 2ms"), signal.SIGKILL)
    wait_until(lambda: survivors(tmp_path, 4) == [])
    assert shakedown("judge", run.directory).code == 2


def test_a_failed_start_shows_the_end_of_its_log(launching, pilot):
    run = pilot(launching("seq 1000 3000; echo 'no kernel for this device' >&2; exit 3"), *NUMERICS)
    assert run.code == 1
    assert "status 3" in checks(run, "fail")["availability"]
    assert "no kernel for this device" in run.stdout
    assert "1001" not in run.finding("new", "availability")["log"]
    assert (run.directory / "logs/new.log").read_text().count("\n") > 2000


def test_a_reference_that_fails_to_start_blames_no_candidate(launching, pilot):
    run = pilot(launching("echo 'out of memory'; exit 1", reference="new"), *NUMERICS)
    assert run.code == 2
    assert "out of memory" in run.stdout


def test_a_slow_loader_is_waited_for(launching, pilot):
    run = pilot(launching("sleep 2", requirements={"features": ["stop"]}), *FEATURES)
    assert run.code == 0, run.output


def test_a_server_that_is_healthy_but_never_generates_times_out(launching, pilot, tmp_path):
    run = pilot(launching(flags="--fault hang", timeouts={"launch": "2s"}), *NUMERICS)
    assert "generated nothing" in checks(run, "fail")["availability"]
    assert survivors(tmp_path, 1) == []


def test_a_port_that_is_taken_is_refused(launching, sim, pilot, tmp_path):
    plan = launching()
    plan["platforms"]["new"]["url"] = sim()
    run = pilot(plan, *NUMERICS)
    assert run.code == 64
    assert "before the launch" in run.stderr
    assert not (tmp_path / "pids").exists()
    assert not run.directory.exists()


def resume(shakedown, run, *flags):
    return shakedown("run", run.plan, "--out", run.directory, "--resume", *(flags or NUMERICS))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_resume_keeps_what_was_finished(sim, interrupt, shakedown, number):
    run = interrupt(pair(sim, "--tpot=1ms"), number)
    before = finished_answers(run.directory)
    resumed = resume(shakedown, run)
    assert resumed.code == 0, resumed.output
    after = finished_answers(run.directory)
    assert set(before) < set(after)
    asked = query(
        run.directory,
        "SELECT json_extract(body, '$.asked.prompt.messages') FROM records WHERE platform = 'new'"
        " AND kind = 'answer'"
        " AND json_extract(body, '$.asked.condition') IN ('alone', 'under_load')",
    )
    assert len(asked) == len(set(asked)) >= 128
    assert resume(shakedown, run).code == 0
    assert finished_answers(run.directory) == after


@pytest.mark.parametrize("stage", ["correctness", "performance"])
def test_resume_does_not_forget_a_crash(launching, pilot, shakedown, stage):
    only = ("--quick", "--only", stage)
    run = pilot(launching(flags="--tpot 1ms --fault crash@streams=3"), *only)
    assert run.code == 1
    launching()
    assert resume(shakedown, run, *only).code == 1


def test_resume_tries_a_failed_start_again(launching, pilot, shakedown):
    run = pilot(launching("exit 3", requirements={"features": ["stop"]}), *FEATURES)
    assert run.code == 1
    launching()
    assert resume(shakedown, run, *FEATURES).code == 0


@pytest.mark.parametrize(
    ("prefix", "cause"), [("false", "no command can be run"), ("env", "no-engine is not found")]
)
def test_a_wrong_remote_host_stops_the_run_before_the_reference_is_launched(
    pilot, tmp_path, prefix, cause
):
    new = {"exec": prefix, "launch": "no-engine --port {port}", "url": "http://127.0.0.1:{port}"}
    run = pilot({"platforms": {"old": {"launch": "touch launched {port}"}, "new": new}})
    assert (run.code, cause in run.stderr) == (64, True), run.output
    assert not (tmp_path / "launched").exists()
