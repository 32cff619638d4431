"""A server whose every byte a test writes, and a way to run `bench` against it."""

import contextlib
import dataclasses
import email.utils
import json
import socket
import socketserver
import threading
import time

DONE = b"data: [DONE]\n\n"


def event(value):
    return b"data: " + json.dumps(value, ensure_ascii=False).encode() + b"\n\n"


def delta(**fields):
    return event({"choices": [{"index": 0, "delta": fields}]})


@dataclasses.dataclass
class Call:
    """One request. Scripts may sleep, and yield the bytes of the stream or one `Whole`."""

    path: str
    headers: dict
    raw: bytes
    arrived: float
    in_flight: int = 0

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def id(self):
        return self.headers.get("x-request-id", "")

    @property
    def warms_up(self):
        return "warmup-" in self.id

    @property
    def measured(self):
        return bool(self.id) and not self.warms_up and "trial-" not in self.id

    @property
    def prompt(self):
        body = self.body
        if "prompt" in body:
            return body["prompt"]
        return " ".join(str(message["content"]) for message in body["messages"])

    @property
    def max_tokens(self):
        return self.body.get("max_tokens") or self.body["max_completion_tokens"]

    def usage(self, tokens):
        return {"prompt_tokens": len(self.prompt.split()), "completion_tokens": tokens}

    def end(self, tokens, reason="length"):
        last = event({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
        return last + event({"choices": [], "usage": self.usage(tokens)}) + DONE


@dataclasses.dataclass
class Whole:
    status: int
    value: object


def words(call, count=None):
    count = count or call.max_tokens
    yield b"".join(delta(content=" word") for _ in range(count)) + call.end(count)


class Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            if line := self.rfile.readline().decode():
                self.answer(*line.split()[:2])

    def answer(self, method, path):
        lines = iter(lambda: self.rfile.readline().decode().strip(), "")
        headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}
        raw = self.rfile.read(int(headers.get("content-length", 0)))
        if method == "GET":
            return self.send(self.server.get(path))
        call = Call(path, headers, raw, time.time())
        with self.server.lock:
            self.server.in_flight += 1
            call.in_flight = self.server.in_flight
            self.server.calls.append(call)
        try:
            script = self.server.script if call.measured or call.warms_up else self.server.before
            self.play(script(call))
        finally:
            with self.server.lock:
                self.server.in_flight -= 1

    def play(self, parts):
        head = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n"
        for part in parts:
            if isinstance(part, Whole):
                return self.send(part)
            self.wfile.write(head + part)
            head = b""
        self.request.shutdown(socket.SHUT_WR)
        return None

    def send(self, whole):
        text = whole.value if isinstance(whole.value, str) else json.dumps(whole.value)
        date = email.utils.formatdate(time.time() + self.server.clock_ahead, usegmt=True)
        head = f"HTTP/1.1 {whole.status} X\r\nDate: {date}\r\nContent-Length: {len(text)}\r\n\r\n"
        self.wfile.write((head + text).encode())


def list_models(path):
    return Whole(200, {"data": [{"id": "org/mock"}]}) if "/models" in path else Whole(404, {})


class Scripted(socketserver.ThreadingTCPServer):
    """`script` answers the load and its warm-up, and `before` the trial requests."""

    request_queue_size = 1024
    daemon_threads = True

    def __init__(self, script=words, before=words, get=list_models, clock_ahead=0):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.before, self.get, self.clock_ahead = script, before, get, clock_ahead
        self.calls, self.lock, self.in_flight = [], threading.Lock(), 0
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *failure):
        self.shutdown()
        super().__exit__(*failure)

    @property
    def measured(self):
        return [call for call in self.calls if call.measured]


@dataclasses.dataclass
class Bench:
    code: int
    output: str
    result: dict

    @property
    def own(self):
        return self.result["shakedown"]

    def latency(self, metric, percentile="p50"):
        return self.own["latency_ms"][metric][percentile]["value"]

    def warned(self, text):
        return any(text in warning for warning in self.own["warnings"]) and text in self.output


def strict_json(text):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    return json.loads(text, parse_constant=refuse)


SMALL = ("--num-prompts", 4, "--random-input-len", 16, "--random-output-len", 10)


def bench(shakedown, folder, url, *flags, small=SMALL, backend="openai-chat", **options):
    """A few short requests, unless `flags` say otherwise. The result is saved in detail."""
    path = folder / "bench.json"
    path.unlink(missing_ok=True)
    saving = ("--save-detailed", "--result-filename", path)
    api = ("--backend", backend) if backend else ()
    outcome = shakedown("bench", "--base-url", url, *api, *small, *saving, *flags, **options)
    assert path.exists(), f"exit {outcome.code} and no result:\n{outcome.output}"
    return Bench(outcome.code, outcome.output, strict_json(path.read_text("utf-8")))
