"""Plans for the operations stage, and a way to run several at once, since they mostly wait."""

import concurrent.futures
import contextlib
import json
import pathlib
import subprocess
import time

from conftest import Pilot, started

OPERATIONS = ("--quick", "--only", "operations")
SIM = "shakedown sim --port {port} --tpot 10ms --slots 4"


def launched(flags="", drills=None, soak="3s", platform=None, **keys):
    """A plan whose only platform, `new`, is a launched simulator."""
    operations = {"soak": soak} | ({"drills": drills} if drills else {})
    new = {"launch": f"{SIM} {flags}"} | (platform or {})
    return {"operations": operations, "platforms": {"new": new}, **keys}


@contextlib.contextmanager
def running(binary, folder, plan, *flags):
    """Gives the process of a run into folder/out, and a function that waits for its outcome."""
    path, directory = folder / "plan.yaml", folder / "out"
    path.write_text(json.dumps(plan))
    command = [binary, "run", path, "--out", directory, *(flags or OPERATIONS)]
    with started(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:

        def outcome():
            stdout, stderr = process.communicate(timeout=300)
            return Pilot(process.returncode, stdout, stderr, path, directory)

        yield process, outcome


def run_plan(binary, folder, plan, *flags):
    with running(binary, folder, plan, *flags) as (_, outcome):
        return outcome()


@contextlib.contextmanager
def side_by_side(request, tmp_path_factory, scenarios, workers=6):
    """Starts scenario(folder) for each selected test that is named after one.

    Gives a function from a test's name to its scenario's result."""
    selected = {item.name for item in request.session.items if item.module is request.module}
    with concurrent.futures.ThreadPoolExecutor(workers) as pool:
        futures = {
            name: pool.submit(scenario, tmp_path_factory.mktemp("drill"))
            for name, scenario in scenarios.items()
            if name in selected
        }
        yield lambda name: futures[name].result()


def drill(run, name, platform="new"):
    drills = run.result["platforms"][platform]["operations"]["drills"]
    return next(each for each in drills if each["name"] == name)


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def living(pid_file):
    """The processes noted in the file that still run. Nobody may be collecting orphans."""

    def runs(pid):
        try:
            return pathlib.Path("/proc", pid, "stat").read_text().rpartition(") ")[2][0] != "Z"
        except OSError:
            return False

    pids = pid_file.read_text().split()
    assert pids
    return [pid for pid in pids if runs(pid)]
