"""What the simulator offers to load tests: chunks, a queue, a cache, and its own record."""

import base64
import contextlib
import http.client
import json
import random
import time

import pytest

from test_sim import CHAT, COMPLETIONS, TOOLS, ask, asking, choice, color_question, said, send

RUNNING_USAGE = {"include_usage": True, "continuous_usage_stats": True}


@contextlib.contextmanager
def stream(url, **more):
    """A streamed request whose client hangs up at the end of the block."""
    connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=20)
    with contextlib.closing(connection):
        connection.request("POST", CHAT, json.dumps(asking(stream=True, **more)))
        yield connection


def eventually(read):
    deadline = time.monotonic() + 20
    while not (value := read()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_chunks_carry_several_tokens_and_running_usage(sim):
    url = sim("--chunk-tokens", "4")
    events = ask(url, CHAT, asking(stream=True, max_tokens=10, stream_options=RUNNING_USAGE))
    assert [event["usage"]["completion_tokens"] for event in events[:-1]] == [4, 8, 10, 10]
    text = "".join(event["choices"][0]["delta"]["content"] for event in events[:3])
    assert text == said(url, max_tokens=10)


@pytest.mark.parametrize(("dialect", "status"), [("vllm", 429), ("ollama", 503)])
def test_the_role_comes_before_the_queue_and_a_full_queue_refuses(sim, dialect, status):
    url = sim("--early-role", "--slots", "1", "--queue", "1", "--ttft", "1h", "--dialect", dialect)
    with stream(url) as running, stream(url) as waiting:
        for connection in (running, waiting):
            event = json.loads(connection.getresponse().readline().removeprefix(b"data: "))
            assert event["choices"][0]["delta"] == {"role": "assistant", "content": ""}
        assert send(url, CHAT, asking())[0] == status


def test_the_record_has_each_request_and_no_key(sim, tmp_path):
    path = tmp_path / "record.jsonl"
    url = sim("--record", path, "--prefill", "1000", "--tpot", "10ms")
    body = asking("the dog" * 50, stream=True, max_tokens=5)
    before = time.time()
    for _ in range(2):
        send(url, CHAT, body, {"Authorization": "Bearer secret", "X-Session": "a"})
    cold, warm = lines(path)
    assert before - 1 < cold["arrived"] < cold["first"] <= cold["last"] < time.time() + 1
    assert cold["first"] - cold["arrived"] >= cold["prompt_tokens"] / 1000
    assert (cold["cached_tokens"], cold["output_tokens"], cold["in_flight"]) == (0, 5, 1)
    assert warm["cached_tokens"] >= warm["prompt_tokens"] - 16
    assert json.loads(cold["body"]) == body
    assert cold["headers"]["x-session"] == "a"
    assert "secret" not in path.read_text()
    with stream(url, max_tokens=3000) as connection:
        connection.getresponse().readline()
    (left,) = eventually(lambda: lines(path)[2:])
    assert left["abandoned"]
    assert not cold["abandoned"]
    assert 0 < left["output_tokens"] < 3000


def test_reasoning_can_use_up_a_budget(sim):
    url = sim("--reasoning-tokens", "50")
    spent = choice(url, max_tokens=40)
    assert (spent["finish_reason"], spent["message"]["content"] or "") == ("length", "")
    ids = choice(url, max_tokens=60, return_token_ids=True)["token_ids"]
    assert ask(url, "/detokenize", {"tokens": [ids[0], ids[51]]})["prompt"] == "<think></think>"


def test_it_takes_histories_large_images_and_long_prompts(sim):
    url = sim("--context", "128k", "--cache-tokens", "0")
    call = {"id": "c", "type": "function", "function": {"name": "sky", "arguments": "{}"}}
    body = asking("How is the sky in Oslo?", tools=TOOLS)
    body["messages"] += [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "clear"},
    ]
    assert ask(url, CHAT, body)["choices"][0]["message"]["content"]
    question = color_question(230, 20, 20)
    image = question[0]["image_url"]
    image["url"] += base64.b64encode(random.Random(1).randbytes(3 << 20)).decode()
    assert said(url, question) == "red"
    body = asking("What is 1 + 1?", min_tokens=30, max_completion_tokens=30)
    assert ask(url, CHAT, body)["usage"]["completion_tokens"] == 30
    for _ in range(2):
        usage = ask(url, COMPLETIONS, {"prompt": " the" * 100_000, "max_tokens": 1})["usage"]
        assert usage["prompt_tokens"] == 100_000
        assert usage["prompt_tokens_details"]["cached_tokens"] == 0


@pytest.mark.parametrize(
    "flag", ["--prefill=0", "--batch-cost=x", "--chunk-tokens=0", "--record=missing/file"]
)
def test_a_wrong_load_flag_is_refused(shakedown, flag):
    outcome = shakedown("sim", "--port", "0", flag)
    assert outcome.code == 64
    assert flag.split("=")[0] in outcome.stderr
