"""Whatever a server sends, the run ends in bounded memory with a finding or a clear error."""

import itertools
import json
import math
import resource
import subprocess
import time

import pytest

from gateway import gateway
from scripted import DONE, delta, event, strict_json

OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"
STOP = event({"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}) + DONE
PAGE = b"<!DOCTYPE html>\n<html><head><title>Gateway sorrow</title></head><body>" + b"<p>" * 999
ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b31m"


def once(*parts):
    yield from parts


def endless(start, part, pause=0.0):
    yield start
    while True:
        yield part
        time.sleep(pause)


def status(code, body, header=b""):
    return once(b"HTTP/1.1 %d X\r\n%s\r\n%s" % (code, header, body))


def pick(logprob, other="b"):
    top = [{"token": "a", "logprob": logprob}, {"token": other, "logprob": -1}]
    logprobs = {"content": [{"token": "a", "logprob": logprob, "top_logprobs": top}]}
    return event({"choices": [{"index": 0, "delta": {"content": "a"}, "logprobs": logprobs}]})


# Each with the words that must name it. Some are well-formed, and only wrong.
REPLIES = {
    "endless line": (lambda: endless(OK + b"data: ", b"x" * 65536), "does not end"),
    "endless body": (lambda: endless(OK + b"[", b"0," * 32768), "does not end"),
    "endless tokens": (lambda: endless(OK, delta(content="x" * 999) * 64), "far more output"),
    "endless rivals": (lambda: endless(OK, pick(-0.5, "x" * 500_000)), "far more output"),
    "endless comments": (lambda: endless(OK, b": alive\n\n", 0.01), "no first token in time"),
    "endless 100": (lambda: endless(b"", b"HTTP/1.1 100 Go\r\n\r\n", 0.01), "no first token"),
    "trickled head": (lambda: endless(b"HTTP/1.1 200 OK\r\nX: ", b"x", 0.05), "no first token"),
    "trickled tokens": (lambda: endless(OK, delta(content="x"), 0.05), "no end in time"),
    "huge headers": (lambda: endless(b"HTTP/1.1 200 OK\r\n", b"X: y\r\n" * 9999), "over 64 KiB"),
    "deep JSON": (lambda: once(OK, b"data: " + b'{"a":[' * 99_999 + b"\n\n"), "not a JSON object"),
    "NaN logprobs": (lambda: once(OK, pick(math.nan) * 8, STOP), ""),
    "invalid UTF-8": (lambda: once(OK, delta(content="@").replace(b"@", b"\xff\xc0"), STOP), ""),
    "escapes": (lambda: status(500, ESCAPES.encode() + b"\xff"), "HTTP 500"),
    "error page": (lambda: status(502, PAGE), "Gateway sorrow"),
    "page as success": (lambda: status(200, PAGE), "Gateway sorrow"),
    "401": (lambda: status(401, b'{"error": "the key has expired"}'), "the key has expired"),
    "429": (lambda: status(429, b"", b"Retry-After: 3600\r\n"), "retry after 60 min"),
}
# A server that is bad from the start is given ten seconds to recover.
MOMENTS = [
    ("new", 40),
    pytest.param("new", 0, marks=pytest.mark.slow),
    pytest.param("reference", 40, marks=pytest.mark.slow),
    pytest.param("reference", 0, marks=pytest.mark.slow),
]


def little_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


def run_plan(binary, folder, platforms, **more):
    plan = {"workload": {"max_tokens": 8}, "stages": ["correctness"], "platforms": platforms}
    (folder / "plan.yaml").write_text(json.dumps(plan | more))
    command = [binary, "run", "plan.yaml", "--quick", "--out", "run"]
    return subprocess.run(
        command, cwd=folder, preexec_fn=little_memory, capture_output=True, timeout=200, check=False
    )


@pytest.mark.parametrize(("culprit", "sound_calls"), MOMENTS)
@pytest.mark.parametrize("kind", REPLIES)
def test_a_bad_reply_is_named_and_never_qualifies(
    binary, sim, tmp_path, kind, culprit, sound_calls
):
    reply, words = REPLIES[kind]
    url, calls = sim(), itertools.count()
    with gateway(url, lambda _: reply() if next(calls) >= sound_calls else None) as bad:
        platforms = {"reference": {"url": url}, "new": {"url": url}} | {culprit: {"url": bad.url}}
        timeouts = (
            {"first_token": "500ms", "total": "700ms"}
            if " in time" in words or "first" in words
            else {}
        )
        run = run_plan(binary, tmp_path, platforms, timeouts=timeouts)

    said = (run.stdout + run.stderr).decode("utf-8")
    assert run.returncode in ((1, 2, 64) if culprit == "new" else (2, 64)), said
    assert words in " ".join(said.split())
    assert not set(said) & set("\x1b\x07\x9b")
    if run.returncode != 64:
        strict_json((tmp_path / "run/result.json").read_text("utf-8"))
        assert (tmp_path / "run/evidence.sqlite").stat().st_size < 100e6


# At first contact, and while it scores. Under load, a refusal is evidence and is not retried.
@pytest.mark.parametrize("first_refused", [1, 200])
def test_a_reference_that_asks_for_a_wait_gets_it(binary, sim, tmp_path, first_refused):
    url, calls, closed_until, too_early = sim(), itertools.count(), [0.0], []

    def limit(_call):
        if next(calls) == first_refused:
            closed_until[0] = time.monotonic() + 6
        if time.monotonic() >= closed_until[0]:
            return None
        too_early.append(1)
        return status(429, b"", b"Retry-After: 6\r\n")

    with gateway(url, limit) as busy:
        run = run_plan(binary, tmp_path, {"reference": {"url": busy.url}, "new": {"url": url}})
    assert run.returncode == 0, run.stdout + run.stderr
    assert 1 <= len(too_early) <= 8  # Once for each stream that scores.
