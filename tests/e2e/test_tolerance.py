"""A named tolerance follows the model. The simulator's noise stands in for published figures."""

import pytest

from scenarios import NUMERICS, checks, flags, pair, write_rows

# The noise that gives each drift, in nats per token.
DENSE_8_BITS = "noise=0.12"  # 0.003
DENSE_4_BITS = "noise=0.25"  # 0.012
EXPERTS_8_BITS = "noise=0.34"  # 0.021


@pytest.mark.parametrize(("old", "new"), [("vllm", "vllm"), ("vllm", "text"), ("text", "text")])
def test_8_bits_on_a_dense_model_qualify(sim, pilot, old, new):
    run = pilot(pair(sim, f"--dialect={new} {DENSE_8_BITS}", f"--dialect={old}"), *NUMERICS)
    assert run.code == 0, run.output
    assert "like 8-bit weights" in checks(run, "pass")["precision"]


@pytest.mark.parametrize("noise", [DENSE_4_BITS, EXPERTS_8_BITS])
@pytest.mark.parametrize("new", ["vllm", "text"])
def test_what_depends_on_the_model_asks_for_a_baseline(sim, pilot, new, noise):
    plan = pair(sim, f"--dialect={new} {noise}")
    plan["platforms"]["new"]["precision"] = "bf16"
    run = pilot(plan, *NUMERICS)
    assert run.code == 2, run.output
    assert "`baseline` with 8-bit weights" in run.finding("new", "precision")["next_step"]
    notes = " ".join(run.result["platforms"]["new"]["notes"])
    assert "stated to run at bf16, but drifts like 4-bit weights" in notes


@pytest.mark.parametrize(
    ("tolerance", "baseline", "new", "code"),
    [
        ("standard", "noise=0.05", DENSE_4_BITS, 1),
        ("standard", EXPERTS_8_BITS, EXPERTS_8_BITS, 0),
        ("strict", "noise=0.02", "noise=0.2", 1),
    ],
)
def test_a_baseline_settles_it(sim, pilot, tolerance, baseline, new, code):
    plan = pair(sim, new, baseline="trusted", requirements={"correctness": tolerance})
    plan["platforms"]["trusted"] = {"url": sim("--seed", "2", *flags(baseline))}
    run = pilot(plan, *NUMERICS)
    assert run.code == code, run.output


@pytest.mark.parametrize("tolerance", ["strict", "standard"])
def test_a_reference_that_is_noisy_itself_shows_a_sensitive_model(sim, pilot, tolerance):
    plan = pair(sim, "--seed=2 noise=0.17", "noise=0.17", requirements={"correctness": tolerance})
    run = pilot(plan, *NUMERICS)
    assert run.code == 0, run.output
    assert run.finding("new", "precision")["limit"] > 0.012


def test_a_number_is_the_same_on_every_model(sim, pilot):
    run = pilot(pair(sim, DENSE_4_BITS, requirements={"correctness": 0.03}), *NUMERICS)
    assert run.code == 0, run.output
    assert "precision" not in checks(run, "pass")


def test_logprobs_on_both_sides_fail_coarse_weights_on_the_first_prompts(sim, pilot):
    run = pilot(pair(sim, "noise=1"), *NUMERICS)
    assert run.code == 1, run.output
    assert run.finding("new", "alone")["samples"] == 8


def test_a_reference_with_only_text_does_not_take_wild_words_for_near_ties(sim, pilot):
    assert pilot(pair(sim, "wild=0.02", "--dialect=text"), *NUMERICS).code != 0


@pytest.mark.parametrize(
    ("model", "code"),
    [("Qwen3-30B-A3B", 0), ("ai/DeepSeek-R1-0528-Qwen3-8B", 2), ("llama-4bit", 2)],
)
def test_a_mixture_of_experts_is_allowed_more(sim, pilot, model, code):
    run = pilot(pair(sim, f"--model={model} noise=0.2", f"--model={model}"), *NUMERICS)
    assert run.code == code, run.output


@pytest.mark.parametrize(("noise", "code"), [("0.2", 0), ("1", 2)])
def test_noise_that_the_reference_shows_only_alone_counts_up_to_a_point(sim, pilot, noise, code):
    old = f"--tpot=1ms noise={noise} noise=0@streams=2 noise=0@feature=prompt_logprobs"
    run = pilot(pair(sim, DENSE_4_BITS, old), *NUMERICS)
    assert run.code == code, run.output


def test_a_reference_with_only_text_allows_for_penalties(sim, pilot, tmp_path):
    rows = [{"prompt": f"Tell story {n}.", "frequency_penalty": 2} for n in range(40)]
    run = pilot(pair(sim, "", "--dialect=text", workload=write_rows(tmp_path, rows)), *NUMERICS)
    assert (run.code, run.finding("new", "traffic")["figure"]["value"]) == (0, 0), run.output
