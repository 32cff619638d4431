"""Each drill catches its fault in the simulator, and a sound server passes them all."""

import functools
import json

import pytest

from drilling import SIM, drill, launched, run_plan, side_by_side
from scenarios import checks

PLANS = {}


def on(plan):
    """The test gets the finished run of this plan as `run`."""

    def register(test):
        PLANS[test.__name__] = plan
        return test

    return register


@pytest.fixture(scope="module")
def runs(request, tmp_path_factory, binary):
    scenarios = {n: functools.partial(run_plan, binary, plan=plan) for n, plan in PLANS.items()}
    with side_by_side(request, tmp_path_factory, scenarios) as result:
        yield result


@pytest.fixture
def run(runs, request):
    return runs(request.node.name)


@on(
    launched(
        "--workers 2 --startup 1s --health honest --queue 6 --fault noise=0.05",
        soak="5s",
        platform={"drills": {"rotation": {"launch": f"{SIM} --model next", "model": "next"}}},
        requirements={"recovery": "30s", "availability": "5%"},
    )
)
def test_a_sound_server_passes(run, shakedown, tmp_path):
    assert run.code == 0, run.output
    assert checks(run, "skipped") == {}
    new = run.result["platforms"]["new"]
    assert 1 <= new["metrics"]["recovery_s"]["value"] < 10
    assert 1 <= new["metrics"]["cold_start_s"]["value"] < 10
    assert drill(run, "overload")["requests"]["shed"] > 0
    assert drill(run, "freeze")["detect_s"] > 1
    assert {each["answers"] for each in new["operations"]["drills"]} == {"right"}
    assert all(incident["provoked"] for incident in new["operations"]["incidents"])
    assert "weak evidence" in run.finding("new", "soak")["summary"]
    assert "supervisor" in run.stdout
    assert (run.directory / "logs/new.log").read_text().count("listening on") >= 6
    assert (run.directory / "report.html").read_text().count("The timeline of") == 13

    for needs, code in [({"recovery": "500ms"}, 1), ({"availability": "99.9%"}, 2)]:
        terms = json.loads(run.plan.read_text()) | {"requirements": needs}
        (tmp_path / "terms.yaml").write_text(json.dumps(terms))
        assert shakedown("judge", run.directory, "--plan", "terms.yaml").code == code


@on(launched("--workers 2 --fault worker_hang", ["kill_worker"]))
def test_a_lying_health_check_is_caught(run):
    assert run.code == 1, run.output
    assert "lying" in checks(run, "fail")["health"]
    assert drill(run, "kill_worker")["detect_s"] < 20


@on(launched("--workers 2 --fault worker_hang --health honest", ["kill_worker"]))
def test_an_honest_health_check_passes(run):
    assert run.code == 0, run.output
    assert "health" in checks(run, "pass")


@on(launched("--fault corrupt@after_error", ["context_limit", "overload"]))
def test_garbage_after_a_failed_request_is_caught(run):
    assert "wrong answers" in checks(run, "fail")["context_limit"]
    assert drill(run, "context_limit")["answers"] == "wrong"
    assert "overload" in checks(run, "pass")


@on(launched("--fault memory_leak=64k", ["soak"], soak="8s"))
def test_a_slow_leak_is_caught(run):
    assert "like a leak" in checks(run, "fail")["soak"]
    assert run.result["platforms"]["new"]["operations"]["soak"]["trends"]["process_memory"]["fails"]


@on(launched("--fault slow=5@streams=12", ["overload"]))
def test_a_throughput_collapse_is_caught(run):
    assert "collapses" in checks(run, "fail")["overload"]


@on(launched("--fault slot_leak", ["cancellation"]))
def test_slots_that_cancellation_never_frees_are_caught(run):
    assert "cancellation" in checks(run, "fail"), run.output


@on(launched("--fault noise=0.7@after_freeze", ["freeze"]))
def test_drift_after_a_fault_is_caught(run):
    assert drill(run, "freeze")["answers"] == "wrong"
    assert run.code == 1


@on(launched("--fault error@share=0.15@after_freeze", ["freeze"]))
def test_errors_that_a_fault_leaves_behind_are_caught(run):
    assert "afterwards" in checks(run, "fail")["freeze"], run.output


@on(launched("--kv-tokens 20000 --fault corrupt@kv_full", ["kv_fill"]))
def test_garbage_while_the_cache_is_full_is_caught(run):
    assert "kv_fill" in checks(run, "fail"), run.output


@on(launched("--fault crash@after_error", ["context_limit", "soak"]))
def test_a_crash_from_mere_requests_fails_and_later_drills_run(run):
    assert "crash" in run.finding("new", "context_limit")["log"]
    assert list(checks(run, "fail")) == ["context_limit"]
    assert "soak" in checks(run, "pass")
    incidents = run.result["platforms"]["new"]["operations"]["incidents"]
    assert {(each["drill"], each["provoked"]) for each in incidents} == {("context_limit", False)}


@on(launched("--fault hang@uptime=14s", ["soak"], soak="14s", requirements={"availability": "99%"}))
def test_a_hang_in_the_soak_costs_availability(run):
    assert {"soak", "health", "availability"} <= set(checks(run, "fail")), run.output
    assert run.result["platforms"]["new"]["operations"]["soak"]["failures"] >= 1


@on(launched("--fault poison", ["kill"], requirements={"recovery": "1min"}))
def test_a_server_that_was_always_wrong_has_not_recovered(run):
    assert run.code == 2, run.output
    assert {"canaries", "kill", "recovery"} <= set(checks(run, "inconclusive"))
    assert drill(run, "kill")["answers"] == "unknown"


@on(
    {
        "operations": {"drills": ["kill"]},
        "platforms": {"old": {"launch": SIM}, "new": {"launch": f"{SIM} --fault leak"}},
    }
)
def test_the_reference_shows_what_was_wrong_from_the_start(run):
    assert "reference" in checks(run, "fail")["canaries"]
    assert run.result["platforms"]["old"]["operations"] is None


@on(
    launched(
        drills=["kill"],
        platform={"launch": f"test -e once && exit 3; touch once; exec {SIM}"},
        requirements={"recovery": "1min"},
    )
)
def test_a_server_that_never_comes_back_fails_its_recovery(run):
    assert {"kill", "recovery"} <= set(checks(run, "fail")), run.output
