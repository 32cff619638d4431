"""What the simulator offers to drills: metrics, workers, and faults that follow from events."""

import contextlib
import os
import pathlib
import signal
import subprocess
import time
import urllib.request

import pytest

from conftest import started
from test_sim import CHAT, ask, asking, said, send
from test_sim_load import eventually, stream

ENERGY = "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION"


@contextlib.contextmanager
def server(binary, *flags, **options):
    command = [binary, "sim", "--port", "0", *flags]
    with started(command, stdout=subprocess.PIPE, **options) as process:
        yield process, process.stdout.readline().split()[-1]


def scrape(url, path="/metrics"):
    """Each metric's sum over its labels."""
    totals = {}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(url + path, timeout=20) as response:
        for line in response.read().decode().splitlines():
            if not line.startswith("#"):
                name = line.split("{")[0].split()[0]
                totals[name] = totals.get(name, 0) + float(line.split()[-1])
    return totals


def health(url):
    return send(url, "/health")[0]


def stat(pid):
    """The state and the parent of a process, or nothing once it is gone."""
    with contextlib.suppress(OSError):
        state, parent = pathlib.Path(f"/proc/{pid}/stat").read_text().split(")")[-1].split()[:2]
        return state, int(parent)
    return None, None


def children(process):
    pids = [int(path.name) for path in pathlib.Path("/proc").glob("[0-9]*")]
    return [pid for pid in pids if stat(pid)[1] == process.pid]


def test_metrics_count_tokens_in_each_dialect(sim):
    url, llama = sim(), sim("--dialect", "llama")
    body = asking(" the" * 40)
    usage = [ask(each, CHAT, body)["usage"] for each in (url, url, llama, llama)][1]
    prompt, cached = usage["prompt_tokens"], usage["prompt_tokens_details"]["cached_tokens"]
    metrics = scrape(url)
    assert metrics["vllm:prompt_tokens_total"] == 2 * prompt
    assert metrics["vllm:prefix_cache_queries_total"] == 2 * prompt
    assert metrics["vllm:prefix_cache_hits_total"] == cached > 0
    assert metrics["vllm:generation_tokens_total"] == 48
    assert scrape(llama)["llamacpp:tokens_predicted_total"] == 48
    assert scrape(llama)["llamacpp:prompt_tokens_total"] == 2 * prompt - cached
    silent = sim("--no-metrics", "--devices", "0")
    assert [send(silent, path)[0] for path in ("/metrics", "/device-metrics")] == [404, 404]


def test_a_full_kv_cache_shows_and_triggers(sim):
    url = sim("--kv-tokens", "1000", "--ttft", "1h", "--fault", "shed@kv_full")
    with stream(url, max_tokens=600), stream(url, max_tokens=600):
        eventually(lambda: scrape(url)["vllm:num_requests_waiting"] == 1)
        metrics = scrape(url)
        assert metrics["vllm:num_requests_running"] == metrics["vllm:num_preemptions_total"] == 1
        assert metrics["vllm:kv_cache_usage_perc"] == 1
        assert send(url, CHAT, asking())[0] == 429
    eventually(lambda: scrape(url)["vllm:kv_cache_usage_perc"] == 0)


def test_power_follows_the_slots_and_energy_follows_power(sim):
    url = sim("--devices", "2", "--slots", "2", "--ttft", "1h")
    assert scrape(url, "/device-metrics")["DCGM_FI_DEV_POWER_USAGE"] == 200

    def energy():
        return time.monotonic(), scrape(url, "/device-metrics")[ENERGY] / 1000, time.monotonic()

    with stream(url):
        eventually(lambda: scrape(url, "/device-metrics")["DCGM_FI_DEV_POWER_USAGE"] == 500)
        first = energy()
        time.sleep(0.2)
        last = energy()
    assert last[0] - first[2] <= (last[1] - first[1]) / 500 <= last[2] - first[0]


def test_every_route_waits_for_the_startup(sim):
    url = sim("--startup", "1h")
    assert {send(url, path)[0] for path in ("/health", "/v1/models", "/metrics")} == {503}
    assert send(url, CHAT, asking())[0] == 503
    url = sim("--startup", "200ms", "--fault", "error@after_error")
    eventually(lambda: send(url, CHAT, asking())[0] == 200)


@pytest.mark.parametrize("event", ["error", "cancel", "freeze"])
def test_garbage_follows_an_event_and_stays(binary, event):
    with server(binary, "--tpot", "1ms", "--fault", f"corrupt@after_{event}") as (process, url):
        right = said(url)
        assert send(url, "/props")[0] == 404
        assert said(url) == right
        if event == "error":
            assert send(url, CHAT, asking(n=99))[0] == 400
        elif event == "cancel":
            with stream(url, max_tokens=3000) as connection:
                connection.getresponse().close()
        else:
            process.send_signal(signal.SIGSTOP)
            eventually(lambda: stat(process.pid)[0] == "T")
            process.send_signal(signal.SIGCONT)
        assert right not in (said(url), said(url))


def test_a_file_injects_a_hang_that_only_honest_health_admits(sim, tmp_path):
    path = tmp_path / "broken"
    flags = ("--fault", f"hang@file={path}")
    lying, honest = sim(*flags), sim(*flags, "--health", "honest")
    assert health(honest) == 200
    path.touch()
    with stream(honest) as connection:
        eventually(lambda: scrape(honest)["vllm:num_requests_running"] == 1)
        assert (health(lying), health(honest)) == (200, 503)
        path.unlink()
        assert b"[DONE]" in connection.getresponse().read()
    assert health(honest) == 200


def test_poison_and_a_crash_come_with_uptime(binary, sim):
    url = sim("--health", "honest", "--fault", "poison@uptime=50ms")
    eventually(lambda: health(url) == 503)
    assert said(url) == "GGGG"
    with server(binary, "--fault", "crash@uptime=50ms") as (process, _):
        assert process.wait(20) == 1


@pytest.mark.parametrize(("victim", "code"), [("worker", 1), ("server", -signal.SIGKILL)])
def test_a_server_and_its_workers_end_together(binary, victim, code):
    with server(binary, "--workers", "2") as (process, url):
        workers = children(process)
        assert len(workers) == 2
        assert said(url)
        os.kill(workers[0] if victim == "worker" else process.pid, signal.SIGKILL)
        assert process.wait(20) == code
        eventually(lambda: all(stat(pid)[0] in (None, "Z") for pid in workers))


@pytest.mark.parametrize(("kind", "status"), [("always", 200), ("honest", 503)])
def test_a_dead_worker_can_hang_the_server(binary, kind, status):
    flags = ("--workers", "2", "--fault", "worker_hang", "--health", kind)
    with server(binary, *flags) as (process, url):
        os.kill(children(process)[0], signal.SIGKILL)
        eventually(lambda: len(children(process)) == 1)
        with stream(url):
            eventually(lambda: scrape(url)["vllm:num_requests_running"] == 1)
            assert health(url) == status
            assert scrape(url)["vllm:generation_tokens_total"] == 0


@pytest.mark.parametrize(("flags", "grown"), [((), 0), (("--fault", "memory_leak=1MiB"), 20)])
def test_memory_grows_only_with_a_leak(sim, flags, grown):
    url = sim(*flags)
    sizes = []
    for number in range(22):
        said(url, f"{number}" + " the" * 4000)
        sizes.append(scrape(url)["process_resident_memory_bytes"] / 2**20)
    assert sizes[-1] - sizes[1] == pytest.approx(grown, abs=4)


def test_a_log_line_repeats_and_an_xid_comes_once(binary, tmp_path):
    path, log = tmp_path / "broken", tmp_path / "log"
    flags = ("--fault", f"log=code=507015@file={path}", "--fault", f"xid=79@file={path}")
    with log.open("w") as file, server(binary, *flags, "--devices=2", stderr=file) as (_, url):
        assert scrape(url, "/device-metrics")["DCGM_FI_DEV_XID_ERRORS"] == 0
        assert not log.read_text()
        began = time.monotonic()
        path.touch()
        eventually(lambda: log.read_text().count("code=507015\n") >= 2)
        assert time.monotonic() - began >= 1
        assert scrape(url, "/device-metrics")["DCGM_FI_DEV_XID_ERRORS"] == 79
    assert log.read_text().count("NVRM: Xid (PCI:0000:01:00): 79,") == 1


@pytest.mark.parametrize(
    ("flag", "hint"),
    [
        ("--health=yes", "honest"),
        ("--fault=worker_hang", "--workers"),
        ("--fault=crash@kv_full", "--kv-tokens"),
    ],
)
def test_a_flag_that_could_do_nothing_is_refused(shakedown, flag, hint):
    outcome = shakedown("sim", "--port", "0", flag)
    assert outcome.code == 64
    assert hint in outcome.stderr
