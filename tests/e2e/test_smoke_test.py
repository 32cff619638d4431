"""A plainly broken candidate is found before any load, and a run shows what it knows as it goes."""

import json
import subprocess
import time

import pytest

from conftest import started
from scenarios import checks, pair, query

LIGHT = {"concurrency": [1, 4], "max_tokens": 32, "context_ladder": []}


def loaded(run):
    units = query(run.directory, "SELECT platform FROM units WHERE key LIKE 'performance/%'")
    return {platform for (platform,) in units}


@pytest.mark.parametrize(
    ("fault", "failed"), [("noise=2", "alone"), ("ignore=json_schema", "json_schema")]
)
def test_a_broken_candidate_gets_no_load_until_asked(sim, pilot, shakedown, fault, failed):
    requirements = {"ttft_p50": "1s", "features": ["json_schema"]}
    plan = pair(sim, fault, workload=LIGHT | {"arrivals": "closed"}, requirements=requirements)
    run = pilot(plan, "--quick")

    assert (run.code, loaded(run)) == (1, set()), run.output
    assert failed in checks(run, "fail")
    assert not checks(run, "inconclusive")
    assert "performance" in run.result["platforms"]["new"]["not_examined"]
    assert "--resume --keep-going" in " ".join(run.stdout.split())

    again = ("run", run.plan, "--quick", "--out", run.directory, "--resume", "--keep-going")
    assert (shakedown(*again).code, loaded(run)) == (1, {"old", "new"})
    assert "ttft_p50" in checks(run, "pass")


def test_the_other_candidates_go_on(sim, pilot):
    plan = pair(sim, workload=LIGHT)
    plan["platforms"]["broken"] = {"url": sim("--fault", "noise=2")}
    run = pilot(plan, "--quick")
    assert (run.code, loaded(run)) == (1, {"old", "new"}), run.output
    assert run.result["platforms"]["new"]["verdict"] == "qualified"


def test_every_step_that_the_plan_names_runs(sim, pilot):
    server = sim("--ttft", "100ms", "--tpot", "10ms", "--slots", "128")
    workload = LIGHT | {"concurrency": [1, 64, 170], "time_budget": "10s"}
    run = pilot(
        {"platforms": {"new": {"url": server}}, "workload": workload},
        "--quick",
        "--only",
        "performance",
    )
    steps = query(
        run.directory, "SELECT body ->> '$.shape.streams' FROM records WHERE kind = 'load_step'"
    )
    assert set(steps) == {(1,), (64,), (170,)}, run.output


def test_a_live_run_keeps_its_report_and_its_log_current(sim, binary, shakedown, tmp_path):
    plan = pair(sim, "--tpot=25ms", workload=LIGHT)
    plan["platforms"]["broken"] = {"url": sim("--fault", "noise=2")}
    (tmp_path / "plan.yaml").write_text(json.dumps(plan), "utf-8")
    command = [binary, "run", "plan.yaml", "--quick", "--out", "live"]
    report = tmp_path / "live/report.html"
    with started(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
        assert "broken: failed correctness.alone\n" in run.stderr
        while not report.exists() and run.poll() is None:
            time.sleep(0.05)
        assert "was still going" in report.read_text("utf-8")
        assert "was still going" in shakedown("judge", "live").stdout
    assert "still going" not in shakedown("judge", "live").stdout


def test_a_feature_that_works_at_first_is_tried_again_after_the_load(sim, pilot):
    plan = pair(sim, "ignore=json_schema@after_overload=4", workload=LIGHT)
    plan["requirements"] = {"features": ["json_schema"]}
    run = pilot(plan, "--quick", "--only", "performance,capability")
    assert "json_schema" in checks(run, "fail"), run.output
