"""The performance stage against simulated servers whose capacity is known."""

import json
import shlex

import pytest

# A request takes 55 ms, so 8 slots serve 145 a second.
PACE = ["--ttft", "20ms", "--tpot", "5ms"]
CAPACITY = 8 / 0.055


def load_plan(sim, *flags, **requirements):
    return {
        "reference": "old",
        "workload": {"max_tokens": 8, "time_budget": "20s"},
        "requirements": requirements,
        "platforms": {"old": {"url": sim(*PACE)}, "new": {"url": sim("--slots", "8", *flags)}},
    }


def load(pilot, plan):
    return pilot(plan, "--quick", "--only", "performance")


def values(run, platform="new"):
    metrics = run.result["platforms"][platform]["metrics"]
    return {name: metric["value"] for name, metric in metrics.items()}


def notes(run):
    return " ".join(run.result["platforms"]["new"]["notes"])


def test_capacity_and_cost_match_the_server(sim, pilot):
    plan = load_plan(sim, *PACE)
    plan["workload"]["demand"] = "200/s"
    plan["economics"] = {"utilization": "50%"}
    plan["platforms"]["new"]["cost"] = {"rental_per_hour": 14.4}
    run = load(pilot, plan)
    assert run.finding("new", "errors")["status"] == "pass"
    measured = values(run)
    assert 0.7 * CAPACITY < measured["requests_per_s_at_slo"] < 1.1 * CAPACITY
    assert measured["replicas_for_demand"] == 2
    assert measured["cost_per_million_output_tokens"] == pytest.approx(10, rel=0.1)
    assert 0.019 < measured["ttft_p50_alone"] < 0.1


def test_a_shared_reference_gets_little_load_and_no_capacity(sim, pilot):
    run = load(pilot, load_plan(sim, *PACE))
    steps = run.result["platforms"]["old"]["load_steps"]
    assert max(step["concurrency"] for step in steps) == 2
    assert sum(step["requests"] for step in steps) <= 16
    assert "requests_per_s_at_slo" not in values(run, "old")


def test_a_limit_passes_on_a_confirming_step_and_is_judged_again(sim, pilot, shakedown):
    run = load(pilot, load_plan(sim, *PACE, ttft_p99="5s", errors="1%"))
    assert run.code == 0
    assert run.finding("new", "ttft_p99")["samples"] >= 299
    platform = run.result["platforms"]["new"]
    step = platform["load_steps"][platform["performance"]["judged_step"]]
    assert (step["confirms"], step["arrivals"], step["queue_grows"]) == (True, "poisson", False)
    capacity = platform["metrics"]["requests_per_s_at_slo"]
    assert 0.5 * CAPACITY < capacity["value"] == capacity["low"] < CAPACITY
    assert capacity["high"] > capacity["low"]
    before = run.result
    assert shakedown("judge", run.directory).code == 0
    assert run.result == before


def test_a_server_that_is_too_slow_alone_fails(sim, pilot):
    run = load(pilot, load_plan(sim, *PACE, tpot_p99="2ms"))
    assert run.finding("new", "tpot_p99")["status"] == "fail"
    assert "requests_per_s_at_slo" not in values(run)
    assert run.code == 1


def test_a_server_that_does_not_stream_passes_no_latency_limit(sim, pilot):
    run = load(pilot, load_plan(sim, *PACE, "--fault", "ignore=streaming", ttft_p50="5s"))
    assert run.finding("new", "ttft_p50")["status"] == "inconclusive"
    assert run.code == 2


@pytest.mark.parametrize("fault", ["error", "stream_error", "cut", "empty"])
def test_failures_at_any_load_fail(sim, pilot, fault):
    run = load(pilot, load_plan(sim, "--tpot", "1ms", "--fault", f"{fault}@share=0.2@requests=30"))
    assert run.finding("new", "errors")["status"] == "fail"
    assert run.code == 1


def test_shedding_past_capacity_is_no_fault(sim, pilot):
    run = load(pilot, load_plan(sim, *PACE, "--fault", "shed@streams=12"))
    assert run.finding("new", "errors")["status"] == "pass"
    assert "turned away" in notes(run)


def test_a_cliff_is_named_and_fails_nothing(sim, pilot):
    run = load(pilot, load_plan(sim, *PACE, "--fault", "slow=8@streams_exactly=3"))
    assert run.finding("new", "errors")["status"] == "pass"
    assert "cliff" in notes(run)


def test_death_under_load_fails(binary, sim, pilot):
    plan = load_plan(sim)
    command = shlex.join([str(binary), "sim", *PACE, "--fault", "crash@streams=6"])
    plan["platforms"]["new"] = {"launch": command + " --port {port}"}
    run = load(pilot, plan)
    assert "stopped generating under 8 streams" in run.finding("new", "errors")["summary"]
    assert run.code == 1


@pytest.mark.parametrize(("reference_context", "status"), [("256", "pass"), ("8192", "fail")])
def test_the_reference_settles_whose_fault_a_refused_row_is(
    sim, pilot, tmp_path, reference_context, status
):
    prompts = ["Describe the sea.", "Describe a hill.", "Describe a town.", "the dog " * 300]
    (tmp_path / "rows.jsonl").write_text("\n".join(json.dumps({"prompt": p}) for p in prompts))
    plan = load_plan(sim, *PACE, "--context", "256")
    plan["workload"]["file"] = "rows.jsonl"
    plan["platforms"]["old"]["url"] = sim("--context", reference_context)
    assert load(pilot, plan).finding("new", "errors")["status"] == status
