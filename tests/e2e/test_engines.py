"""Healthy servers qualify, whatever their engine's or gateway's habits on the wire."""

import json

import pytest

from front_end import entries, front_end, refusal, said
from gateway import Call, forward, gateway
from scenarios import NUMERICS, checks, flags, pair, tool_rows, write_rows

LOAD = ("--quick", "--only", "performance")


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def plan_of(old, new, **keys):
    platforms = {"old": {"url": old, "dedicated": True}, "new": {"url": new}}
    return {"reference": "old", "platforms": platforms, **keys}


def expect_clean(run):
    assert run.code == 0, run.output
    assert run.finding("new", "alone")["figure"]["value"] == 0
    assert run.finding("new", "wild_tokens")["summary"].startswith("0 of")


@pytest.mark.parametrize("thinks", ["", "--reasoning-tokens=20"])
@pytest.mark.parametrize("dialect", ["vllm", "llama", "ollama", "text"])
def test_the_references_own_answers_are_clean(sim, pilot, dialect, thinks):
    both = f"--dialect={dialect} {thinks}"
    run = pilot(pair(sim, both, both), *NUMERICS)
    conditions = run.result["platforms"]["new"]["correctness"]["conditions"]
    assert {row["floor"] for row in conditions} == {0}, run.output
    assert {row["drift"]["value"] for row in conditions if row["drift"]} == {0}, run.output


def generates(call):
    return call.path.endswith("completions")


def hide_call_markers(blank):
    """The markers of a call are special tokens: never in the text, and in logprobs maybe blank."""

    def tell(_, message):
        for part in said(message):
            for marker in ("<tool_call>", "</tool_call>"):
                part["content"] = part.get("content", "").replace(marker, "")
        for entry in entries(message):
            if blank and entry["token"].endswith("tool_call>"):
                entry.update(token="", bytes=[])

    return tell


@pytest.mark.parametrize(
    ("old", "new"),
    [("llama", "llama"), slow("llama", "vllm"), ("vllm", "llama"), slow("llama", "text")],
)
def test_a_special_token_that_shows_as_nothing(sim, pilot, tmp_path, old, new):
    def server(dialect):
        url = sim(*flags(f"--dialect={dialect} call_as_text"))
        return front_end(url, tell=hide_call_markers(dialect == "llama"))

    rows = [{"prompt": row["prompt"], "tools": row["tools"]} for row in tool_rows(12)]
    with server(old) as reference, server(new) as candidate:
        run = pilot(plan_of(reference, candidate, workload=write_rows(tmp_path, rows)), *NUMERICS)
    expect_clean(run)


@pytest.mark.parametrize("old", ["vllm", slow("llama"), slow("ollama")])
@pytest.mark.parametrize("new", ["vllm", "text"])
def test_an_answer_without_thinking_whose_delimiters_are_stripped(sim, pilot, old, new):
    empty = "--reasoning-tokens=0 --dialect="
    expect_clean(pilot(pair(sim, empty + new, empty + old), *NUMERICS))


@pytest.mark.parametrize(("fault", "code"), [("", 0), ("flip", 1)])
@pytest.mark.parametrize("new", ["vllm", "text"])
def test_a_workload_of_only_tool_calls(sim, pilot, tmp_path, new, fault, code):
    def hold_back_cut_calls(_, message):
        for choice, part in zip(message.get("choices", []), said(message), strict=True):
            if choice["finish_reason"] == "length" and part.pop("tool_calls", None):
                part["content"] = None

    workload = write_rows(tmp_path, tool_rows(200))
    with front_end(sim(*flags(f"--dialect={new} {fault}")), tell=hold_back_cut_calls) as candidate:
        run = pilot(plan_of(sim(), candidate, workload=workload), *NUMERICS)
    assert run.code == code, run.output


def test_calls_that_never_show_are_empty_where_the_references_end(sim, pilot, tmp_path):
    def tell(_, message):
        for choice, part in zip(message.get("choices", []), said(message), strict=True):
            part.pop("tool_calls", None)
            if choice["finish_reason"] == "tool_calls":
                choice["finish_reason"] = "length"
        if message.get("usage"):
            message["usage"]["completion_tokens"] = 256

    rows = [{"prompt": row["prompt"], "tools": row["tools"]} for row in tool_rows(24)]
    with front_end(sim("--dialect", "text"), tell=tell) as candidate:
        run = pilot(plan_of(sim(), candidate, workload=write_rows(tmp_path, rows)), *NUMERICS)
    assert run.code == 1, run.output


def test_content_as_a_list_of_parts(sim, pilot):
    def as_parts(_, message):
        for part in said(message):
            thought = [{"type": "text", "text": part.pop("reasoning_content", "")}]
            text = {"type": "text", "text": part.get("content", "")}
            part["content"] = [{"type": "thinking", "thinking": thought}, text]

    with front_end(sim("--reasoning"), tell=as_parts) as candidate:
        expect_clean(pilot(plan_of(sim("--reasoning"), candidate), *NUMERICS))


@pytest.mark.parametrize("behind_gateway", [False, True])
@pytest.mark.parametrize("is_reference", [False, True])
def test_tgi_gets_no_presence_penalty_of_zero(sim, pilot, is_reference, behind_gateway):
    def ask(call):
        if call.path == "/info" and not behind_gateway:
            return 200, {"router": "text-generation-router", "version": "3.3.6"}
        if call.path == "/api/version":
            return refusal(404, "Not Found")
        if generates(call) and "presence_penalty" in call.body:
            call.body["repetition_penalty"] = call.body.pop("presence_penalty") + 2
        return None

    def tell(_, message):
        if behind_gateway:
            message["system_fingerprint"] = "3.3.6-sha-efb94e0"

    with front_end(sim("--dialect", "ollama"), ask, tell) as tgi:
        run = pilot(plan_of(*[sim(), tgi][:: -1 if is_reference else 1]), *NUMERICS)
    expect_clean(run)


def test_a_checkpoints_top_k_is_overridden(sim, pilot):
    def ask(call):
        if generates(call):
            call.body.setdefault("top_k", 1)

    with front_end(sim(), ask) as candidate:
        run = pilot(plan_of(sim(), candidate), *NUMERICS)
    assert run.code == 0, run.output
    assert run.finding("new", "sampler")["status"] == "pass"


def test_sglang_describes_itself_and_detokenizes(sim, pilot):
    def ask(call):
        if call.path == "/server_info":
            return 200, {"version": "1.0.1", "kv_cache_dtype": "fp8_e4m3", "api_key": "hunter2222"}
        return refusal(404, "Not Found") if call.path == "/version" else None

    def tell(call, message):
        if call.path == "/detokenize":
            text = message.pop("prompt")
            hides = call.body.get("skip_special_tokens", True)
            message["text"] = text.replace("<|im_start|>", "") if hides else text

    with front_end(sim("--fault", "template"), ask, tell) as candidate:
        run = pilot(plan_of(sim(), candidate), *NUMERICS)
    assert "<|im_start|>system" in checks(run, "fail")["prompt_parity"]
    described = json.dumps(run.result["platforms"]["new"])
    assert "fp8_e4m3" in described
    assert "1.0.1" in described
    assert "hunter2222" not in described


def test_templates_that_differ_only_in_blank_lines(sim, pilot):
    upstream = sim()
    blank = json.loads(forward(upstream, Call("/tokenize", {}, {"prompt": "\n\n"}))[2])["tokens"]

    def tell(call, message):
        roles = [each["role"] for each in (call.body or {}).get("messages", [])]
        if "system" in roles and call.path == "/tokenize":
            message["tokens"][3:3] = blank * 2
        elif "system" in roles and message.get("usage"):
            message["usage"]["prompt_tokens"] += 2

    with front_end(upstream, tell=tell) as candidate:
        run = pilot(plan_of(sim(), candidate), *NUMERICS)
    assert run.code == 0, run.output
    assert "only in spacing" in checks(run, "skipped")["prompt_parity"]


def test_a_template_that_adds_to_a_continued_message(sim, pilot):
    def tell(call, message):
        if (call.body or {}).get("continue_final_message") and message.get("usage"):
            message["usage"]["prompt_tokens"] += 4

    with front_end(sim("--dialect", "ollama"), tell=tell) as reference:
        run = pilot(plan_of(reference, sim("--fault", "noise=0.05")), *NUMERICS)
    assert run.code == 0, run.output
    assert run.result["platforms"]["new"]["correctness"]["scoring"] == "first_split"


@pytest.mark.parametrize("is_reference", [False, True])
def test_a_server_that_takes_only_its_own_temperature(sim, pilot, is_reference):
    def ask(call):
        if generates(call) and call.body.get("temperature", 1) != 1:
            return refusal(400, "invalid temperature: only 1 is allowed for this model")
        return None

    with front_end(sim(), ask) as fixed:
        run = pilot(plan_of(*[sim(), fixed][:: -1 if is_reference else 1]), *NUMERICS)
    assert run.code == 2, run.output
    assert "refuses temperature 0" in checks(run, "inconclusive")["reference"]


def test_a_load_test_asks_for_no_logprobs(sim, pilot):
    with gateway(sim()) as seen:
        workload = {"concurrency": [1], "context_ladder": [], "max_tokens": 8}
        pilot({"platforms": {"new": {"url": seen.url}}, "workload": workload}, *LOAD)
    bodies = [call.body for call in seen.calls if generates(call)]
    assert len(bodies) > 8
    assert not any("logprobs" in body for body in bodies)


def test_a_server_that_logprobs_bring_down_is_named(sim, pilot):
    run = pilot(pair(sim, "crash@feature=logprobs"), *NUMERICS)
    assert run.code == 1, run.output
    assert "when it was asked for logprobs" in run.stdout


@pytest.mark.parametrize(
    ("flaw", "change"),
    [
        ("the same at every token", lambda logprob, temperature: 0),
        ("after the sampler", lambda logprob, temperature: logprob / max(temperature, 0.002)),
    ],
)
@pytest.mark.parametrize(("fault", "code"), [("", 0), ("noise=1", 1)])
def test_logprobs_that_are_not_the_models_are_not_used(sim, pilot, flaw, change, fault, code):
    def tell(call, message):
        for entry in entries(message):
            entry["logprob"] = change(entry["logprob"], call.body["temperature"])

    with front_end(sim("--dialect", "ollama"), tell=tell) as reference:
        run = pilot(plan_of(reference, sim(*flags(fault))), *NUMERICS)
    assert run.code == code, run.output
    assert flaw in " ".join(run.result["platforms"]["new"]["notes"])


def test_an_api_that_refuses_a_low_token_limit(sim, pilot):
    def ask(call):
        if generates(call) and call.body["max_tokens"] < 16:
            return refusal(400, "Invalid 'max_output_tokens': integer below minimum value.")
        return None

    with front_end(sim(), ask) as candidate:
        expect_clean(pilot(plan_of(sim(), candidate), *NUMERICS))


def test_an_azure_deployment(sim, pilot):
    route = "/openai/deployments/d/chat/completions?api-version=2025-04-01"

    def ask(call):
        if call.path != route:
            return refusal(404, "Resource not found")
        call.path = "/v1/chat/completions"
        return None

    with front_end(sim(), ask) as candidate:
        expect_clean(pilot(plan_of(sim(), candidate + route), *NUMERICS))


@pytest.mark.parametrize(
    "answer", [refusal(500, "Internal server error"), refusal(400, "No connected db.")]
)
def test_litellm_without_a_key_is_no_verdict(sim, pilot, answer):
    with front_end(sim(), lambda call: answer) as candidate:
        run = pilot(plan_of(sim(), candidate), *NUMERICS)
    assert run.code > 2, run.output
    assert "missing or wrong key" in run.stderr
