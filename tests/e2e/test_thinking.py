"""A model that thinks for hundreds of tokens is followed to the end of its answer."""

import re

import pytest

from front_end import front_end
from scenarios import NUMERICS, checks, flags, pair

THINKS = "--reasoning-tokens=400"


@pytest.mark.parametrize(("old", "new"), [("vllm", "vllm"), ("vllm", "text"), ("llama", "vllm")])
def test_an_honest_pair_qualifies_on_whole_answers(sim, pilot, old, new):
    plan = pair(sim, f"{THINKS} --dialect={new} noise=0.05", f"{THINKS} --dialect={old}")
    run = pilot(plan, *NUMERICS)
    assert run.code == 0, run.output
    assert "were scored to their end" in checks(run, "pass")["after_thinking"]
    assert run.finding("new", "thinking_length")["figure"]["value"] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("new", ["vllm", "text"])
@pytest.mark.parametrize("fault", ["corrupt@after=403", "noise=1@after=403", "loop@after=420"])
def test_a_fault_after_the_thinking_fails(sim, pilot, new, fault):
    run = pilot(pair(sim, f"{THINKS} --dialect={new} {fault}", THINKS), *NUMERICS)
    assert run.code == 1, run.output
    assert "after_thinking" in checks(run, "fail")


def test_thinking_that_never_stops_fails(sim, pilot):
    run = pilot(pair(sim, "--reasoning-tokens=100000", THINKS), *NUMERICS)
    assert run.code == 1, run.output
    assert "did not stop within 2048 tokens" in checks(run, "fail")["thinking_length"]


def test_a_lower_effort_fails_and_is_replayed(sim, pilot, shakedown):
    plan = pair(sim, "--reasoning-tokens=100 --dialect=text", THINKS)
    plan["platforms"]["old"]["extra_body"] = {"reasoning_effort": "high"}
    run = pilot(plan, *NUMERICS)
    assert run.code == 1, run.output
    finding = run.finding("new", "thinking_length")
    assert finding["figure"]["value"] == pytest.approx(0.26, abs=0.03)
    assert re.search(r"10\d tokens, and the reference for \d+ at high effort", finding["summary"])

    replay = ("replay", run.directory, "thinking_length")
    assert shakedown(*replay).code == 1
    assert shakedown(*replay, "--url", sim(*flags(THINKS))).code == 0


def test_answers_are_cut_later_where_the_thinking_opens_by_rote(sim, pilot):
    def without_close_choices(call, message):
        for choice in message.get("choices", []):
            for entry in (choice.get("logprobs") or {}).get("content", [])[:32]:
                for rival in entry["top_logprobs"][1:]:
                    rival["logprob"] -= 3

    plan = pair(sim, THINKS, THINKS)
    with front_end(plan["platforms"]["old"]["url"], tell=without_close_choices) as url:
        plan["platforms"]["old"]["url"] = url
        run = pilot(plan, *NUMERICS)
    assert run.code == 0, run.output
    alone = run.result["platforms"]["new"]["correctness"]["conditions"][0]
    assert alone["tokens"] == 128 * alone["prompts"]


def test_answers_that_no_context_has_room_for_are_inconclusive(sim, pilot):
    cramped = "--reasoning-tokens=1500 --context=1024"
    run = pilot(pair(sim, cramped, cramped), *NUMERICS)
    assert run.code == 2, run.output
    assert "0 of" in checks(run, "inconclusive")["after_thinking"]


@pytest.mark.parametrize(("limit", "code"), [("10s", 2), ("5ms", 1)])
def test_answers_that_the_plan_cuts_off_break_no_limit_by_themselves(sim, pilot, limit, code):
    plan = {
        "platforms": {"new": {"url": sim("--reasoning-tokens", "400", "--ttft", "10ms")}},
        "workload": {"concurrency": [1], "context_ladder": []},
        "requirements": {"e2e_p50": limit},
    }
    run = pilot(plan, "--quick", "--only", "performance")
    assert run.code == code, run.output
    assert "max_tokens" in run.finding("new", "e2e_p50")["next_step"]
