"""A failure names its likely cause, or says that the evidence does not show one."""

import pytest

from scenarios import NUMERICS, checks, pair, square, tool_rows, write_rows


def cause(run):
    return run.result["platforms"]["new"]["correctness"]["cause"]


@pytest.mark.parametrize(
    ("fault", "named", "words"),
    [
        ("noise=1", "weights", "the weights"),
        ("noise=1@prompt=3", "positions", "the position encoding"),
        ("noise=1@prompt=2", "kv_cache", "the KV cache"),
        ("noise=1@after=2", "kv_cache", "only decoding goes wrong"),
        ("noise=1@prompt=21", "chat_template", "on plain text"),
        ("wild=0.3", "sampler", "Its logprobs are right"),
        ("--dialect=text noise=1", "unknown", "does not show its cause"),
    ],
)
def test_what_is_wrong_even_alone(sim, pilot, fault, named, words):
    run = pilot(pair(sim, fault), *NUMERICS)
    assert (run.code, cause(run)) == (1, named), run.output
    assert words in run.finding("new", "alone")["next_step"]
    assert "picks another token than the reference at" in checks(run, "fail")["alone"]


def test_experts_are_named_only_on_a_model_that_has_them(sim, pilot):
    name = "--model=Qwen3-30B-A3B"
    assert cause(pilot(pair(sim, f"{name} noise=1", name), *NUMERICS)) == "experts"


@pytest.mark.parametrize(("fault", "named"), [("template", "chat_template"), ("greedy", "sampler")])
def test_a_check_of_its_own_names_the_cause(sim, pilot, fault, named):
    assert cause(pilot(pair(sim, fault), *NUMERICS)) == named


def test_wild_tokens_with_images_are_not_blamed_on_a_kernel(sim, pilot, tmp_path):
    rows = [{"prompt": f"Describe scene {i}.", "image": square(200, 0, i)} for i in range(24)]
    run = pilot(pair(sim, "corrupt@images", workload=write_rows(tmp_path, rows)), *NUMERICS)
    assert (run.code, cause(run)) == (1, "image_preprocessing"), run.output
    assert "race" not in run.stdout
    assert "parser" not in run.stdout


def test_calls_that_come_as_text_name_the_parser(sim, pilot, tmp_path):
    run = pilot(pair(sim, "call_as_text", workload=write_rows(tmp_path, tool_rows(40))), *NUMERICS)
    assert (run.code, cause(run)) == (1, "tool_parser"), run.output


def test_a_sound_candidate_has_no_cause(sim, pilot):
    run = pilot(pair(sim), *NUMERICS)
    assert (run.code, cause(run)) == (0, None), run.output
