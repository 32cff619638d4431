"""Pilots on a real llama-server, with a small generated model."""

import shlex

import pytest


@pytest.fixture
def served(llama_server, tiny_model):
    def platform(precision, flags=""):
        program = shlex.join([str(llama_server), "--model", str(tiny_model(precision))])
        return {"launch": f"{program} --port {{port}} --parallel 4 -c 2048 --threads 1 {flags}"}

    return platform


def test_a_harmless_change_qualifies_and_four_bit_weights_do_not(pilot, served, shakedown):
    platforms = {
        "reference": served("f16", "--flash-attn on"),
        "other-kernel": served("f16", "--flash-attn off") | {"cost": {"rental_per_hour": 2}},
        "four-bits": served("q4_0", "--flash-attn on"),
    }
    run = pilot(
        {"workload": {"max_tokens": 16, "concurrency": [1, 3]}, "platforms": platforms}, "--quick"
    )

    assert run.code == 1, run.output
    result = run.result
    assert not result["simulated"]
    honest, faulty = result["platforms"]["other-kernel"], result["platforms"]["four-bits"]
    assert honest["verdict"] == "qualified", run.output
    assert honest["correctness"]["scoring"] == "output_logprobs"
    assert honest["metrics"]["cost_per_million_output_tokens"]["value"] > 0
    assert faulty["verdict"] == "not_qualified"
    assert run.finding("four-bits", "alone")["status"] == "fail"
    assert run.finding("four-bits", "prompt_parity")["status"] == "pass"

    first = (run.directory / "result.json").read_bytes()
    assert shakedown("judge", run.directory).code == 1
    assert (run.directory / "result.json").read_bytes() == first


def test_a_wrong_chat_template_is_named(pilot, served):
    wrong = served("f16", "--no-jinja --chat-template zephyr")
    platforms = {"reference": served("f16"), "candidate": wrong}
    run = pilot({"platforms": platforms}, "--quick", "--only", "correctness")

    parity = run.finding("candidate", "prompt_parity")
    assert (run.code, parity["status"]) == (1, "fail")
    assert "<|user|>" in parity["summary"]


def test_a_missing_model_file_shows_the_servers_log(pilot, served, llama_server):
    broken = {"launch": f"{shlex.quote(str(llama_server))} --model absent.gguf --port {{port}}"}
    platforms = {"reference": served("f16"), "candidate": broken}
    run = pilot({"platforms": platforms}, "--quick", "--only", "correctness")

    assert run.code == 1
    assert "absent.gguf" in run.stdout
