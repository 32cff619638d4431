"""The plan's own commands, behind a real sshd too: what may run, and that all of it is undone."""

import contextlib
import functools
import getpass
import json
import os
import pathlib
import shutil
import signal
import socket
import subprocess

import pytest

from conftest import started
from drilling import (
    OPERATIONS,
    SIM,
    drill,
    launched,
    living,
    run_plan,
    running,
    side_by_side,
    wait_until,
)
from scenarios import FEATURES, checks, query

SCENARIOS = {}
# One worker leaves its session, and one its environment. They end by themselves if a test fails.
WORKERS = """echo $$ >> pids
setsid sh -c 'echo $$ >> pids; exec sleep 200' &
(env -i sh -c 'echo $$ >> pids; exec sleep 200' &)
"""
BREAK = {"inject": "touch broken", "repair": "rm broken; touch repaired"}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def ssh(tmp_path_factory):
    """The start of an ssh command to an sshd of this module's own, or None without OpenSSH."""
    sshd = shutil.which("sshd", path=os.environ["PATH"] + ":/usr/sbin")
    if sshd is None:
        assert not os.environ.get("CI"), "CI must test over a real sshd"
        yield None
        return
    folder, port = tmp_path_factory.mktemp("sshd"), free_port()
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / key], check=True)
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {folder}/user.pub\nPasswordAuthentication no\nMaxStartups 100\n"
    )
    if os.geteuid() == 0:
        pathlib.Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
    with started([sshd, "-D", "-f", folder / "config", "-E", folder / "log"]):
        wait_until(lambda: listens(port), 20)
        yield (
            f"ssh -F none -p {port} -i {folder}/user -o IdentitiesOnly=yes -o BatchMode=yes "
            f"-o KexAlgorithms=curve25519-sha256 -o UserKnownHostsFile={folder}/known "
            f"-l {getpass.getuser()}"
        )


def scenario(check):
    """Makes a test of check(binary, folder, ssh), which runs beside the others."""

    def test(outcomes, request):
        outcomes(request.node.name)

    SCENARIOS[check.__name__] = check
    return test


@pytest.fixture(scope="module")
def outcomes(request, tmp_path_factory, binary, ssh):
    scenarios = {n: functools.partial(check, binary, ssh=ssh) for n, check in SCENARIOS.items()}
    with side_by_side(request, tmp_path_factory, scenarios) as result:
        yield result


def remote(binary, folder, ssh, flags="", **keys):
    if ssh is None:
        pytest.skip("OpenSSH's server is not installed")
    serve = SIM.replace("shakedown", f"exec {binary}")
    launch = f'cd {folder}\n{WORKERS}echo "$WORD" > word\n{serve}'
    platform = {"exec": f"{ssh} {flags} 127.0.0.1", "launch": launch, "env": {"WORD": "it's $a  b"}}
    return launched(platform=platform, **keys)


def drilling(folder):
    """Whether the run has got as far as the drills."""
    with contextlib.suppress(Exception):
        return (folder / "out/evidence.sqlite").exists() and query(
            folder / "out", "SELECT 1 FROM units WHERE key = 'operations/ramp'"
        )


def command(binary, folder, *args):
    return subprocess.run([binary, *args], cwd=folder, capture_output=True, text=True, check=False)


@scenario
def test_a_remote_server_is_drilled_and_stopped(binary, folder, ssh):
    run = run_plan(binary, folder, remote(binary, folder, ssh, drills=["kill", "freeze", "soak"]))
    assert run.code == 0, run.output
    assert (folder / "word").read_text() == "it's $a  b\n"
    assert drill(run, "freeze")["detect_s"] > 1
    new = run.result["platforms"]["new"]
    assert new["metrics"]["recovery_s"]["value"] < 20
    assert new["operations"]["soak"]["trends"]["process_memory"]["last"] > 1e6
    assert len((folder / "pids").read_text().split()) == 6
    assert living(folder / "pids") == []


def end_remote_run(binary, folder, plan, number):
    with running(binary, folder, plan) as (process, outcome):
        wait_until(lambda: drilling(folder))
        assert len(living(folder / "pids")) == 3
        process.send_signal(number)
        return outcome()


@scenario
def test_ctrl_c_stops_a_remote_server(binary, folder, ssh):
    assert end_remote_run(binary, folder, remote(binary, folder, ssh), signal.SIGINT).code == 130
    assert living(folder / "pids") == []


@scenario
def test_sigkill_stops_a_remote_server(binary, folder, ssh):
    end_remote_run(binary, folder, remote(binary, folder, ssh), signal.SIGKILL)
    wait_until(lambda: living(folder / "pids") == [], 40)


@scenario
def test_sigkill_stops_a_remote_server_that_has_no_stdin(binary, folder, ssh):
    end_remote_run(binary, folder, remote(binary, folder, ssh, "-n"), signal.SIGKILL)
    wait_until(lambda: living(folder / "pids") == [], 40)


def drop_connection(binary, folder, plan):
    # After the check of the host, it notes the client's id and lets no other connection through.
    (folder / "once.sh").write_text(
        'test -e client && exit 255; test -e checked && echo $$ > client; : > checked; exec "$@"\n'
    )
    plan["platforms"]["new"]["exec"] = "sh once.sh " + plan["platforms"]["new"]["exec"]
    with running(binary, folder, plan):
        wait_until(lambda: drilling(folder))
        os.kill(int((folder / "client").read_text()), signal.SIGKILL)
        wait_until(lambda: living(folder / "pids") == [], 40)


@scenario
def test_a_dropped_connection_stops_a_remote_server(binary, folder, ssh):
    drop_connection(binary, folder, remote(binary, folder, ssh))


@scenario
def test_a_dropped_connection_stops_one_that_has_no_stdin(binary, folder, ssh):
    drop_connection(binary, folder, remote(binary, folder, ssh, "-n"))


@scenario
def test_sigkill_ends_a_frozen_server(binary, folder, ssh):
    plan = launched(drills=["freeze"], platform={"launch": f"{WORKERS}exec {SIM}"})
    plan["operations"]["hold"] = "1min"
    with running(binary, folder, plan) as (process, _):
        wait_until(lambda: drilling(folder))
        stat = pathlib.Path("/proc", living(folder / "pids")[0], "stat")
        wait_until(lambda: ") T " in stat.read_text())
        process.kill()
    wait_until(lambda: living(folder / "pids") == [], 40)


@scenario
def test_the_plans_own_drill_is_timed(binary, folder, ssh):
    own = {"drills": {"unplug": BREAK, "typo": {"inject": "exit 7", "repair": "touch anyway"}}}
    plan = launched("--fault error@file=broken", ["custom"], platform=own | {"health": "none"})
    plan["operations"]["hold"] = "1s"
    run = run_plan(binary, folder, plan)
    assert run.code == 2, run.output
    unplug = drill(run, "unplug")
    assert (unplug["status"], unplug["answers"]) == ("pass", "right")
    assert unplug["detect_s"] < 1.5
    assert unplug["recover_s"] < 3
    assert "status 7" in checks(run, "inconclusive")["typo"]
    assert (folder / "anyway").exists()


@scenario
def test_a_server_that_stays_slower_is_still_spot_checked(binary, folder, ssh):
    faults = "--fault slow=4@file=lame --fault error@file=lame@share=0.1"
    drills = {"lose_one": {"inject": "touch lame", "hold": "1s"}}
    own = {"drills": drills, "replicas": 2, "health": "none"}
    run = run_plan(binary, folder, launched(faults, ["custom"], platform=own))
    assert drill(run, "lose_one")["capacity_after"] < 0.6
    assert "short requests failed" in checks(run, "fail")["lose_one"]


def interrupt_fault(binary, folder, number):
    plan = launched(drills=["custom"], platform={"drills": {"unplug": BREAK | {"hold": "1min"}}})
    with running(binary, folder, plan) as (process, outcome):
        wait_until((folder / "broken").exists)
        process.send_signal(number)
        return outcome()


@scenario
def test_a_repair_runs_on_ctrl_c(binary, folder, ssh):
    assert interrupt_fault(binary, folder, signal.SIGINT).code == 130
    assert not (folder / "broken").exists()
    assert command(binary, folder, "repair", "out").returncode == 0


@scenario
def test_a_repair_is_offered_after_a_crash_and_runs_only_from_a_plan(binary, folder, ssh):
    run = interrupt_fault(binary, folder, signal.SIGKILL)
    for offer in (
        command(binary, folder, "repair", "out"),
        command(binary, folder, "judge", "out"),
    ):
        assert offer.returncode in (1, 2)
        assert "`rm broken;" in " ".join(offer.stdout.split())
    assert (folder / "broken").exists()
    run.plan.write_text(run.plan.read_text().replace("touch repaired", "touch mended"))
    assert command(binary, folder, "repair", "out", "--plan", run.plan).returncode == 0
    assert (folder / "mended").exists()
    assert not (folder / "repaired").exists()


@scenario
def test_resume_repairs_first(binary, folder, ssh):
    plan = json.loads(interrupt_fault(binary, folder, signal.SIGKILL).plan.read_text())
    with running(binary, folder, plan, *OPERATIONS, "--resume"):
        wait_until((folder / "repaired").exists)
        wait_until((folder / "broken").exists)
    assert len(query(folder / "out", "SELECT 1 FROM units WHERE key = 'operations/ramp'")) == 1


@scenario
def test_a_soak_is_resumed(binary, folder, ssh):
    plan = launched(drills=["soak"], soak="8s")
    sql = "SELECT 1 FROM units WHERE key = 'operations/soak window' AND ended"
    with running(binary, folder, plan) as (process, outcome):
        wait_until(lambda: drilling(folder) and len(query(folder / "out", sql)) >= 12)
        process.terminate()
        assert "not finished" in checks(outcome(), "inconclusive")["soak"]
    run = run_plan(binary, folder, plan, *OPERATIONS, "--resume")
    assert run.code == 0, run.output
    assert len(query(folder / "out", sql)) < 42
    assert run.result["platforms"]["new"]["operations"]["soak"]["up_s"] >= 8
    assert "with a soak over 2 launches" in run.result["platforms"]["new"]["scope"]


@scenario
def test_a_deployment_is_applied_killed_by_command_and_restored(binary, folder, ssh):
    port = free_port()
    serve = SIM.replace("{port}", str(port)).replace("shakedown", str(binary))
    start = f"cd {folder}; timeout 200 {serve} --startup 1s & echo $! > pid; echo $! >> pids"
    gone = "while grep -qv ') Z' /proc/$pid/stat; do sleep 0.02; done"
    stop = f"pid=$(cat {folder}/pid); kill $pid; {gone}"
    new = {
        "url": f"http://127.0.0.1:{port}",
        "exec": f"{ssh} 127.0.0.1" if ssh else "env",
        "apply": start,
        "restore": stop,
        "drills": {"kill": {"inject": stop, "repair": start}},
    }
    plan = {"operations": {"drills": ["kill", "freeze"]}, "platforms": {"new": new}}
    run = run_plan(binary, folder, plan | {"requirements": {"recovery": "30s"}})
    assert run.code == 0, run.output
    assert run.result["platforms"]["new"]["metrics"]["recovery_s"]["value"] >= 0.9
    assert "did not launch it" in checks(run, "skipped")["freeze"]
    assert living(folder / "pids") == []


def test_the_reference_and_its_alias_are_not_drilled(sim, pilot):
    url = sim("--record", "seen.jsonl")
    plan = {"platforms": {"old": {"url": url}, "new": {"url": url}}}
    run = pilot(plan | {"requirements": {"recovery": "1min"}}, *OPERATIONS)
    assert run.code == 2, run.output
    assert {"drills", "recovery"} <= set(checks(run, "inconclusive"))
    assert "others may be using it" in checks(run, "skipped")["overload"]
    seen = (run.plan.parent / "seen.jsonl").read_text().splitlines()
    assert max(json.loads(line)["in_flight"] for line in seen) <= 2


def test_a_dry_run_lists_every_command_and_signal(pilot, tmp_path):
    own = {
        "exec": "env",
        "drills": {"unplug": {"inject": "touch a", "repair": "X_TOKEN=hunter22 b"}},
    }
    run = pilot(launched(platform=own, requirements={"recovery": "1min"}), "--dry-run")
    assert run.code == 0, run.output
    for word in ("SIGKILL", "SIGSTOP", "SIGTERM", "GET /health", "`touch a` behind `env`"):
        assert word in run.stdout
    assert "hunter22" not in run.stdout
    assert not (tmp_path / "a").exists()


def test_a_wrong_model_leaves_no_run_behind(pilot):
    run = pilot(launched("--model other", model="sim"), *FEATURES)
    assert run.code == 64
    assert not run.directory.exists()
