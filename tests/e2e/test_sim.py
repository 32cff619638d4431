"""The simulator on the wire: its dialects, and that each fault does what it says."""

import base64
import concurrent.futures
import http.client
import json
import signal
import struct
import subprocess
import zlib

import pytest

from conftest import started

CHAT, COMPLETIONS = "/v1/chat/completions", "/v1/completions"
STORY = "Write a very long story."
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOLS = [{"type": "function", "function": {"name": n, "parameters": CITY}} for n in ("sky", "time")]
SCHEMA = {"type": "json_schema", "json_schema": {"name": "city", "schema": CITY}}


def send(url, path, body=None, headers=None):
    """The status, and the reply as JSON or as a list of its events."""
    connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=20)
    try:
        connection.request(
            "POST" if body else "GET", path, body and json.dumps(body), headers or {}
        )
        response = connection.getresponse()
        text = response.read().decode()
    finally:
        connection.close()
    if not text.startswith("data: "):
        return response.status, json.loads(text)
    events = [event.removeprefix("data: ") for event in text.split("\n\n") if event]
    return response.status, [e if e == "[DONE]" else json.loads(e) for e in events]


def ask(url, path, body=None):
    status, reply = send(url, path, body)
    assert status == 200, reply
    return reply


def asking(question=STORY, prefill=None, **more):
    messages = [{"role": "user", "content": question}]
    if prefill:
        messages.append({"role": "assistant", "content": prefill})
    return {"model": "sim", "messages": messages, "temperature": 0, "max_tokens": 24} | more


def choice(url, *args, **more):
    return ask(url, CHAT, asking(*args, **more))["choices"][0]


def said(url, *args, **more):
    return choice(url, *args, **more)["message"]["content"]


def color_question(*rgb):
    def chunk(kind, data):
        body = kind + data
        return struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 8, 8, 8, 2, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes([0, *rgb * 8]) * 8))
    png = base64.b64encode(b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")).decode()
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{png}"}}
    return [image, {"type": "text", "text": "What color is this?"}]


def margins(reference, candidate, question=STORY, tokens=24):
    """How far below the reference's best each of the candidate's tokens lies."""
    reply = ask(candidate, CHAT, asking(question, max_tokens=tokens, return_token_ids=True))
    made = reply["choices"][0]["token_ids"]
    body = {"prompt": reply["prompt_token_ids"] + made, "max_tokens": 1, "prompt_logprobs": 1}
    scores = ask(reference, COMPLETIONS, body)["choices"][0]["prompt_logprobs"][-len(made) :]
    logprobs = [[entry["logprob"] for entry in score.values()] for score in scores]
    return [max(each) - each[0] for each in logprobs]


def test_every_way_of_scoring_agrees(sim):
    url = sim()
    made = choice(url, logprobs=True, return_token_ids=True)
    text, logprobs = made["message"]["content"], [e["logprob"] for e in made["logprobs"]["content"]]
    prompt = ask(url, "/tokenize", asking())["tokens"]
    assert ask(url, "/tokenize", {"prompt": text})["tokens"] == made["token_ids"]
    raw = ask(url, "/detokenize", {"tokens": prompt})["prompt"]
    for whole in (prompt + made["token_ids"], raw + text):
        body = {"prompt": whole, "max_tokens": 0, "echo": True, "logprobs": 1}
        echoed = ask(url, COMPLETIONS, body)["choices"][0]["logprobs"]["token_logprobs"]
        assert echoed[0] is None
        assert echoed[len(prompt) :] == logprobs
    body = asking(prefill=text, continue_final_message=True, prompt_logprobs=2)
    scores = ask(url, CHAT, body)["prompt_logprobs"]
    assert [next(iter(s.values()))["logprob"] for s in scores[len(prompt) :]] == logprobs


def test_a_stream_has_the_same_text_and_then_usage(sim):
    url = sim()
    body = asking(stream=True, stream_options={"include_usage": True})
    *chunks, usage, done = ask(url, CHAT, body)
    assert "".join(c["choices"][0]["delta"]["content"] for c in chunks) == said(url)
    assert chunks[-1]["choices"][0]["finish_reason"] == "length"
    assert (usage["usage"]["completion_tokens"], done) == (24, "[DONE]")


@pytest.mark.parametrize(
    ("dialect", "end_entry", "prefilled", "routes", "takes_ids"),
    [
        ("vllm", "<|im_end|>", "42", ["/version"], True),
        ("llama", "", "42", ["/props"], True),
        ("ollama", "2", "2", ["/api/version"], False),
        ("text", None, "2", [], False),
    ],
)
def test_dialects_differ_as_the_engines_do(sim, dialect, end_entry, prefilled, routes, takes_ids):
    url = sim("--dialect", dialect)
    logprobs = choice(url, "What is 40 + 2?", logprobs=True)["logprobs"]
    assert (logprobs and logprobs["content"][-1]["token"]) == end_entry
    assert said(url, "What is 40 + 2?", prefill="4") == prefilled
    assert [r for r in ("/version", "/props", "/api/version") if send(url, r)[0] == 200] == routes
    assert (send(url, COMPLETIONS, {"prompt": [1, 2], "max_tokens": 1})[0] == 200) == takes_ids
    assert ("[DONE]" in ask(url, CHAT, asking(stream=True))) == (dialect != "text")
    assert send(url, CHAT, asking(model="other"))[0] == (200 if dialect == "llama" else 404)
    assert ask(url, "/v1/models")["data"][0]["owned_by"] == "shakedown-sim"


def test_llama_forces_a_token_and_reports_its_raw_logprob(sim):
    url = sim("--dialect", "llama")
    prompt = ask(url, "/apply-template", asking())["prompt"]
    ids = ask(url, "/tokenize", {"content": prompt})["tokens"]
    third = choice(url, logprobs=True, top_logprobs=3)["logprobs"]["content"][0]["top_logprobs"][2]
    body = {"prompt": ids, "max_tokens": 1, "logprobs": 0, "logit_bias": {third["id"]: 100}}
    forced = ask(url, COMPLETIONS, body)["choices"][0]["logprobs"]["content"]
    assert forced == [third | {"top_logprobs": []}]


def test_tools_schemas_images_and_reasoning(sim):
    url = sim("--reasoning")
    question, room = "Is it warm in Oslo and São Paulo?", {"max_tokens": 200}
    message = choice(url, question, tools=TOOLS, **room)["message"]
    assert message["reasoning_content"]
    cities = [json.loads(call["function"]["arguments"])["city"] for call in message["tool_calls"]]
    assert cities == ["Oslo", "São Paulo"]
    named = {"type": "function", "function": {"name": "time"}}
    forced = choice(url, question, tools=TOOLS, tool_choice=named, **room)["message"]
    assert forced["tool_calls"][0]["function"]["name"] == "time"
    assert choice(url, question, tools=TOOLS, tool_choice="none", **room)["finish_reason"] == "stop"
    assert list(json.loads(said(url, response_format=SCHEMA, **room))) == ["city"]
    assert said(url, color_question(0, 255, 0), **room) == "green"
    assert "<think>" in ask(url, COMPLETIONS, {"prompt": "Hello"})["choices"][0]["text"]


def test_refusals_name_their_cause(sim, monkeypatch):
    url = sim("--context", "32")
    for body, cause in [
        (asking("dog " * 40), "context length is 32"),
        (asking(logprobs=True, top_logprobs=21), "top_logprobs"),
        (asking(temperature="hot"), "temperature"),
        (asking(messages=[]), "messages"),
        (asking(tool_choice="required"), "tool_choice"),
    ]:
        status, reply = send(url, CHAT, body)
        assert status == 400
        assert cause in reply["error"]["message"]
    assert ask(url, CHAT, asking(max_tokens=99))["usage"]["total_tokens"] == 32
    monkeypatch.setenv("SIM_KEY", "open-sesame")
    url = sim("--api-key-env", "SIM_KEY")
    assert [send(url, path)[0] for path in ("/v1/models", "/health")] == [401, 200]
    assert send(url, "/v1/models", headers={"Authorization": "Bearer open-sesame"})[0] == 200


@pytest.mark.parametrize("flag", ["--fault=nois", "--dialect=tgi", "--tpot=5", "--slots=0"])
def test_a_wrong_flag_is_refused(shakedown, flag):
    outcome = shakedown("sim", "--port", "0", flag)
    assert outcome.code == 64
    assert flag.split("=")[0] in outcome.stderr


@pytest.mark.parametrize(("sigma", "drift"), [(0, 0), (0.3, 0.017), (1, 0.17)])
def test_noise_drifts_as_documented(sim, sigma, drift):
    found = margins(sim(), sim("--fault", f"noise={sigma}"), tokens=3000)
    assert sum(found) / len(found) == pytest.approx(drift, rel=0.25)


@pytest.mark.parametrize("effect", ["wild=1", "corrupt", "early_stop"])
def test_wild_tokens_begin_where_the_trigger_says(sim, effect):
    found = margins(sim(), sim("--fault", f"{effect}@after=10"))
    assert found[:9] == [0] * 9
    assert min(found[9:]) > 12


def test_a_fault_can_show_only_under_load(sim):
    right, url = said(sim()), sim("--tpot", "20ms", "--fault", "corrupt@streams=3")
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(said, [url] * 2)) == [right] * 2
        assert right not in list(pool.map(said, [url] * 4))


SAMPLED = {"temperature": 1, "seed": 1}
CALLS = {"question": "Is it warm in Oslo and Rome?", "tools": TOOLS, "max_tokens": 200}
LONG = {"question": "dog " * 150}
# What uses each feature; a plain greedy request uses none of them.
USES = {
    "streaming": {"stream": True},
    "usage": {"stream": True, "stream_options": {"include_usage": True}},
    "logprobs": {"logprobs": True},
    "prompt_logprobs": {"prompt_logprobs": 1},
    "seed": SAMPLED,
    "top_k": SAMPLED | {"top_k": 1},
    "stop": {"stop": [" "]},
    "n": {"n": 2},
    "ignore_eos": {"question": "What is 1 + 1?", "ignore_eos": True},
    "json_mode": {"response_format": {"type": "json_object"}},
    "json_schema": {"response_format": SCHEMA},
    "tools": CALLS,
    "tools_streamed": CALLS | {"stream": True},
    "tools_parallel": CALLS,
    "tools_forced": CALLS | {"tool_choice": "required"},
    "images": {"question": color_question(255, 0, 0)},
    "context": LONG,
    "context_refusal": {"question": "dog " * 300},
    "prefix_caching": LONG,
    "reasoning": {},
}
NO_MEANING = {"wrong=seed", "wrong=ignore_eos", "refuse=prefix_caching", "refuse=context_refusal"}
CHANGES = {
    f"{effect}={feature}": use
    for feature, use in USES.items()
    for effect in ("ignore", "refuse", "wrong")
    if f"{effect}={feature}" not in NO_MEANING
} | {
    "loop": {},
    "template": {},
    "tokenizer": {"return_token_ids": True},
    "greedy": SAMPLED,
    "hot": SAMPLED,
    "logprob_slice": {"logprobs": True},
    "truncate=8": {},
    "empty": {},
    "flip": {"question": "Give a verdict."},
    "flip@images": {"question": color_question(255, 0, 0)},
    "flip@feature=tools": CALLS,
}


@pytest.mark.parametrize("fault", CHANGES)
def test_a_fault_changes_the_reply(sim, fault):
    flags = ["--context", "280"] + (["--reasoning"] if "reasoning" in fault else [])
    if "tools" in fault:
        flags = []

    def observed(url):
        send(url, CHAT, asking(**LONG))  # Warms the cache.
        status, reply = send(url, CHAT, asking(**CHANGES[fault]))
        for event in reply if isinstance(reply, list) else [reply]:
            if isinstance(event, dict):
                event.pop("created", None)
        return status, reply

    honest, faulty = observed(sim(*flags)), observed(sim(*flags, "--fault", fault))
    assert faulty != honest
    assert honest == observed(sim(*flags))
    assert (faulty[0] == 400) == fault.startswith("refuse")


def test_a_leak_and_poison_outlast_their_request(sim):
    url = sim("--fault", "leak")
    assert "kazu" in said(url, "My code word is kazu.")
    assert "kazu" in said(url, "My code word is bodi.")
    url = sim("--fault", "poison@feature=n")
    assert said(url) != "GGGG"
    said(url, n=2)
    assert said(url) == "GGGG"


def test_requests_fail_in_each_way(sim):
    stream = asking(stream=True)
    assert send(sim("--fault", "error"), CHAT, stream)[0] == 500
    assert send(sim("--fault", "shed"), CHAT, stream)[0] == 429
    assert "error" in ask(sim("--fault", "stream_error"), CHAT, stream)[-1]
    with pytest.raises(http.client.IncompleteRead):
        send(sim("--fault", "cut"), CHAT, stream)


def test_a_hang_holds_its_slot_until_the_client_leaves(sim):
    url = sim("--slots", "1", "--fault", "hang@feature=n")
    connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=0.3)
    connection.request("POST", CHAT, json.dumps(asking(n=2)))
    with pytest.raises(TimeoutError):
        connection.getresponse()
    assert send(url, "/health")[0] == 200
    connection.close()
    assert said(url)


@pytest.mark.parametrize(("ending", "code"), [(signal.SIGTERM, 0), (signal.SIGINT, 0), (None, 1)])
def test_it_exits_on_a_signal_or_a_crash(binary, ending, code):
    command = [binary, "sim", "--port", "0", "--fault", "crash"]
    with started(command, stdout=subprocess.PIPE) as server:
        url = server.stdout.readline().split()[-1]
        if ending:
            server.send_signal(ending)
        else:
            with pytest.raises(ConnectionError):
                said(url)
        assert server.wait(timeout=20) == code
