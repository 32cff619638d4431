"""The client must own up to its own delays, and blame none of them on the server."""

import contextlib
import http.server
import json
import signal
import sqlite3
import subprocess
import threading
import time

import pytest

from conftest import started


@pytest.fixture
def load(binary, tmp_path):
    """load(url, flags, files=limit, meanwhile=function) gives bench's exit code and result."""

    def run(url, flags, files=1024, meanwhile=lambda _: None):
        command = ["sh", "-c", f'ulimit -n {files} && exec "$@"', "sh", binary, "bench"]
        command += ["--base-url", url, "--model", "sim", "--out", "run", "--isl", "16"]
        with started(command + flags.split(), cwd=tmp_path, stdout=subprocess.PIPE) as process:
            meanwhile(process)
            output, _ = process.communicate(timeout=60)
        return process.returncode, json.loads((tmp_path / "run/result.json").read_text()), output

    return run


def wait_for_load(record):
    deadline = time.monotonic() + 30
    while not record.exists() or record.read_text().count("\n") < 10:
        assert time.monotonic() < deadline, "the load did not start"
        time.sleep(0.02)


def pause(process, seconds):
    process.send_signal(signal.SIGSTOP)
    time.sleep(seconds)
    process.send_signal(signal.SIGCONT)


def test_a_light_load_is_valid(sim, load):
    url = sim("--ttft", "100ms", "--tpot", "5ms")
    code, result, output = load(url, "--request-rate 40 --num-prompts 40 --osl 10")
    assert code == 0, output
    assert result["shakedown"]["clients"][0]["file_limit"] == 1024


def test_a_stopped_client_blames_itself(sim, load, tmp_path):
    url = sim("--tpot", "10ms", "--record", "record.jsonl")

    def stop_once(process):
        wait_for_load(tmp_path / "record.jsonl")
        pause(process, 1.5)

    code, result, output = load(
        url, "--concurrency 8 --num-prompts 48 --osl 30", meanwhile=stop_once
    )
    assert (code, result["failed"]) == (2, 0), output
    assert "paused" in output
    with contextlib.closing(sqlite3.connect(tmp_path / "run/evidence.sqlite")) as evidence:
        assert evidence.execute("SELECT max(longest_gap) FROM exchanges").fetchone()[0] < 1e9


def test_a_starved_client_blames_itself(sim, load, tmp_path):
    url = sim("--ttft", "20ms", "--record", "record.jsonl")

    def throttle(process):
        wait_for_load(tmp_path / "record.jsonl")
        while process.poll() is None:
            pause(process, 0.09)
            time.sleep(0.02)

    code, _, output = load(url, "--request-rate 50 --num-prompts 100 --osl 2", meanwhile=throttle)
    assert code == 2, output


def test_a_low_file_limit_is_not_the_servers_failure(sim, load):
    url = sim("--ttft", "500ms", "--slots", "256")
    code, result, output = load(url, "--concurrency 200 --num-prompts 200 --osl 2", files=64)
    assert code == 2, output
    assert "ulimit -n" in output
    assert result["completed"] > 0


class NeverCloses(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        event = {"choices": [{"text": "a", "finish_reason": "length"}]}
        body = f"data: {json.dumps(event)}\n\ndata: [DONE]\n\n".encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n" + body)
        with contextlib.suppress(ConnectionError):
            self.rfile.read()

    def log_message(self, *_):
        pass


def test_a_server_that_never_closes_uses_up_no_files(load):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), NeverCloses) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        _, result, output = load(url, "--concurrency 2 --num-prompts 200 --osl 1", files=64)
        server.shutdown()
    assert result["completed"] == 200, output
