"""What the performance stage sends, as the servers themselves record it."""

import itertools
import json

import pytest

PACE = ["--ttft", "20ms", "--tpot", "5ms"]


def platform_of(run, name="new"):
    return run.result["platforms"][name]


def metric(run, name, platform="new"):
    return platform_of(run, platform)["metrics"][name]


def records(path):
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    return sorted(rows, key=lambda row: row["arrived"])


def perform(pilot, platforms, requirements=None, **workload):
    usual = {"max_tokens": 8, "concurrency": [1, 3], "time_budget": "12s", "context_ladder": []}
    plan = {
        "workload": usual | workload,
        "requirements": requirements or {},
        "platforms": {name: {"dedicated": True} | each for name, each in platforms.items()},
    }
    return pilot(plan, "--quick", "--only", "performance")


def test_platforms_get_the_same_bodies_on_the_same_schedule(sim, pilot, tmp_path):
    servers = {name: {"url": sim(*PACE, "--record", name)} for name in ("old", "new")}
    run = perform(pilot, servers, rate="30/s", time_budget="8s")
    [step] = [each for each in platform_of(run)["load_steps"] if each["arrivals"] == "poisson"]
    assert step["requests"] == 60
    arrivals = [{r["body"]: r["arrived"] for r in records(tmp_path / name)} for name in servers]
    # The scheduled bodies are those that both saw, with the same gaps between them.
    shifts = sorted(
        arrivals[1][body] - at for body, at in arrivals[0].items() if body in arrivals[1]
    )
    assert any(late - early < 0.25 for early, late in zip(shifts, shifts[59:], strict=False))
    assert all(not row["unequal"] for row in platform_of(run)["performance"]["work"])


def test_no_step_or_run_meets_a_warm_cache_unless_it_means_to(sim, pilot):
    server = {"new": {"url": sim(*PACE)}}
    for _ in range(2):
        run = perform(pilot, server, synthetic={"input_tokens": 200}, time_budget="3s")
        assert all(step["cached_share"] == 0 for step in platform_of(run)["load_steps"])
        assert run.finding("new", "stated_lengths")["status"] == "pass"
    shared = {"input_tokens": 400, "prefix_tokens": 320}
    run = perform(pilot, server, synthetic=shared, time_budget="3s")
    assert 0.5 < metric(run, "cached_share_at_slo")["value"] < 0.85


def test_a_trace_is_replayed_at_its_speed(sim, pilot, tmp_path):
    times = [0, 1000, 1200, 3000, 3100, 4000]
    rows = [{"timestamp": at, "input_length": 77, "output_length": 4} for at in times]
    (tmp_path / "trace.jsonl").write_text("\n".join(map(json.dumps, rows)))
    server = {"new": {"url": sim(*PACE, "--record", "seen")}}
    run = perform(pilot, server, file="trace.jsonl", speed=2, concurrency=[1])
    [step] = [each for each in platform_of(run)["load_steps"] if each["arrivals"] == "trace"]
    assert (step["speed"], step["requests"], step["mean_prompt_tokens"]) == (2, 6, 77)
    seen = [row["arrived"] for row in records(tmp_path / "seen")]
    wanted = pytest.approx([(b - a) / 2000 for a, b in itertools.pairwise(times)], abs=0.12)
    gaps = [b - a for a, b in itertools.pairwise(seen)]
    assert any(gaps[start : start + 5] == wanted for start in range(len(gaps)))


def test_a_server_that_cuts_forced_answers_short_passes_no_limit(sim, pilot):
    servers = {"old": {"url": sim(*PACE)}, "new": {"url": sim(*PACE, "--fault", "early_stop")}}
    lengths = {"input_tokens": 60, "output_tokens": 12}
    run = perform(pilot, servers, {"e2e_p50": "5s"}, synthetic=lengths, arrivals="closed")
    assert run.finding("new", "stated_lengths")["status"] == "inconclusive"
    assert "unequal work" in run.stdout
    assert run.code == 2


def test_reasoning_that_never_answers_fails_the_answer_limit_alone(sim, pilot):
    server = {"new": {"url": sim(*PACE, "--reasoning-tokens", "50")}}
    run = perform(pilot, server, {"ttft_p50": "5s", "ttfa_p50": "5s"})
    assert run.finding("new", "ttft_p50")["status"] == "pass"
    assert run.finding("new", "ttfa_p50")["status"] == "fail"
    assert "reasoning" in run.finding("new", "ttfa_p50")["summary"]


def test_prefill_speed_and_the_size_of_the_cache(sim, pilot):
    url = sim(*PACE, "--prefill", "20000", "--cache-tokens", "14000")
    run = perform(
        pilot,
        {"new": {"url": url}},
        context_ladder=[2000, 6000],
        time_budget="60s",
        concurrency=[1],
    )
    assert metric(run, "prefill_tokens_per_s")["value"] == pytest.approx(20000, rel=0.25)
    assert metric(run, "warm_cache_gain")["value"] > 2
    assert 8000 < metric(run, "cache_working_set_tokens")["value"] <= 14000
    assert platform_of(run)["performance"]["cache"][-1]["hit_share"] < 0.5


def test_tenants_and_sizes_of_one_system(sim, pilot):
    servers = {
        name: {"url": sim(*PACE, "--slots", slots), "devices": devices, "family": "x"}
        for name, slots, devices in [("old", "2", 1), ("new", "6", 4)]
    }
    tenants = {
        "chat": {"weight": 3, "synthetic": {"input_tokens": 50}},
        "batch": {"weight": 1, "synthetic": {"input_tokens": 300}},
    }
    run = perform(pilot, servers, tenants=tenants, concurrency=[2, 6, 12], time_budget="8s")
    assert metric(run, "scaling_efficiency")["value"] == pytest.approx(0.75, abs=0.2)
    chat, batch = platform_of(run)["performance"]["tenants"]
    assert (chat["mean_prompt_tokens"], batch["mean_prompt_tokens"]) == (50, 300)
    assert chat["requests"] / batch["requests"] == pytest.approx(3, rel=0.3)


@pytest.mark.parametrize(
    ("workload", "complaint"),
    [
        ({"speed": 2}, "no times"),
        ({"rate": "5/s", "arrivals": "closed"}, "a closed loop has no"),
        ({"burstiness": 0.5, "arrivals": "constant"}, "gamma"),
        ({"rate": ["5/s", "2/s"]}, "don't rise"),
    ],
)
def test_a_shape_that_cannot_be_sent_is_refused(sim, pilot, workload, complaint):
    run = perform(pilot, {"new": {"url": sim()}}, **workload)
    assert (run.code, complaint in run.stderr) == (64, True), run.output
