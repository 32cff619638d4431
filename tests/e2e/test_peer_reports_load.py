"""Mistakes in making and pacing a load that other load testers have been reported to make.

Each link leaves out https://github.com/.
"""

import contextlib
import json
import os
import pathlib
import signal
import statistics
import subprocess
import threading
import time

import pytest

from conftest import started
from scenarios import sent_bodies
from scripted import Scripted, bench, strict_json, words


@pytest.fixture
def run(shakedown, tmp_path):
    return lambda url, *flags, **options: bench(shakedown, tmp_path, url, *flags, **options)


def slowly(seconds):
    def script(call):
        time.sleep(seconds)
        return words(call)

    return script


# vllm-project/vllm/issues/52884, vllm-project/vllm/issues/54227
def test_one_seed_twice_finds_nothing_in_the_cache_unless_asked_to(run, sim):
    url, flags = sim(), ("--random-input-len", 400, "--random-range-ratio", 0.5, "--seed", 7)

    first, second = run(url, *flags), run(url, *flags)
    run(url, *flags, "--same-prompts")
    repeated = run(url, *flags, "--same-prompts")

    assert first.result["input_lens"] == second.result["input_lens"]
    assert second.own["cache_hit_rate"] == 0
    assert repeated.own["cache_hit_rate"] > 0.9
    assert repeated.warned("from the server's cache")


# kubernetes-sigs/inference-perf/pull/340
def test_workers_with_one_seed_send_no_prompt_twice(binary, tmp_path):
    with Scripted() as server, contextlib.ExitStack() as stack:
        command = [binary, "bench", "--url", server.url, "--isl", 40, "--osl", 2, "--seed", 1]
        command += ["--num-prompts", 60, "--concurrency", 6, "--out", tmp_path, "--ranks", 3]
        ranks = [stack.enter_context(started([*command, "--rank", n])) for n in range(3)]
        assert [rank.wait(60) for rank in ranks] == [0, 0, 0]

    assert len({" ".join(call.prompt.split()[:8]) for call in server.measured}) == 60


# vllm-project/vllm/issues/54101
def test_a_queue_behind_the_cap_is_in_the_latency(run):
    with Scripted(slowly(0.25)) as server:
        flags = ("--num-prompts", 8, "--request-rate", 20, "--burstiness", "inf")
        done = run(server.url, *flags, "--max-concurrency", 1, "--percentile-metrics", "e2el")

    # Request n waits n * 200 ms and is served in 250.
    assert 950 <= done.result["mean_e2el_ms"] < 1500
    assert 690 <= done.result["mean_client_queue_time_ms"] < 1200
    assert done.own["sent_rate"] < 4.1
    assert done.warned("held back by --max-concurrency")
    assert done.code == 0, done.output


def test_a_stall_shows_in_every_request_that_it_delayed_and_the_client_catches_up(run):
    def script(call):
        began = server.measured[0].arrived
        if call.arrived > began + 0.3:
            time.sleep(max(0, began + 1.3 - time.time()))
        return words(call)

    with Scripted(script) as server:
        flags = ("--num-prompts", 80, "--request-rate", 40, "--burstiness", "inf")
        done = run(server.url, *flags, "--max-concurrency", 4, "--metric-percentiles", "90")

    # Half are due during the stall, but only four are on the wire.
    assert done.result["p90_ttft_ms"] > 700
    assert done.result["p90_client_queue_time_ms"] > 500
    assert done.result["duration"] < 2.7


# vllm-project/guidellm/issues/487
def test_all_the_streams_asked_for_are_on_the_wire(run):
    together = threading.Barrier(128)

    def script(call):
        together.wait(30)
        return words(call)

    with Scripted(script) as server:
        done = run(server.url, "--num-prompts", 128, "--max-concurrency", 128)

    assert done.result["completed"] == 128
    assert done.result["max_concurrent_requests"] == done.own["peak_streams"] == 128


# sgl-project/sglang/issues/7253
def test_the_range_ratio_has_one_rule_and_the_real_lengths_are_shown(run, sim):
    url, flags = sim(), ("--num-prompts", 60, "--random-input-len", 200, "--max-concurrency", 8)

    fixed = run(url, *flags, "--random-range-ratio", 0)
    spread = run(url, *flags, "--random-range-ratio", 0.5)

    assert set(fixed.result["input_lens"]) == {200}
    assert "200.0 (200 to 200)" in fixed.output
    lengths = spread.result["input_lens"]
    assert 100 <= min(lengths) < 130
    assert 270 < max(lengths) <= 300
    assert 175 < statistics.mean(lengths) < 225
    assert set(spread.result["output_lens"]) <= set(range(5, 16))


# vllm-project/vllm/pull/17408
@pytest.mark.parametrize("backend", ["openai", "openai-chat"])
def test_a_prompt_that_just_fits_the_context_is_not_refused(run, sim, backend):
    url = sim("--context", 4010)

    done = run(url, "--random-input-len", 4000, backend=backend)

    assert done.code == 0, done.output
    assert done.result["input_lens"] == [4000] * 4


def test_prompts_that_miss_their_length_are_reported(run, sim):
    done = run(sim("--fault", "truncate=300"), "--random-input-len", 500, "--no-calibration")

    assert done.result["total_input_tokens"] == 1200
    assert done.warned("300 tokens on average by the server's count, for 500 stated")


# sgl-project/sglang/pull/39398
def test_the_warm_up_keeps_to_the_cap_and_is_over_before_the_load(run):
    def script(call):
        with count:
            overlaps.append(len(busy))
            busy.add(call.id)
        time.sleep(0.02)
        busy.remove(call.id)
        return words(call)

    count, busy, overlaps = threading.Lock(), set(), []
    with Scripted(script) as server:
        done = run(server.url, "--num-warmups", 40, "--max-concurrency", 4, "--same-prompts")

    load = [call for call in server.calls if call.warms_up or call.measured]
    assert [call.warms_up for call in load] == [True] * 40 + [False] * 4
    assert 1 <= max(overlaps) <= 3
    assert len({call.prompt for call in load}) == 44
    assert done.result["completed"] == 4


# AISBench/benchmark/issues/375
def test_two_servers_get_the_same_bodies_and_the_evidence_has_them(run, shakedown):
    with Scripted() as one, Scripted() as other:
        run(one.url, "--same-prompts", "--out", "one")
        run(other.url, "--same-prompts")

    sent = sorted(call.raw.decode() for call in one.measured)
    assert sent == sorted(call.raw.decode() for call in other.measured)
    assert set(one.measured[0].body) == {
        *("model", "messages", "max_completion_tokens", "stream", "stream_options", "ignore_eos")
    }
    assert sorted(sent_bodies(shakedown, "one")) == sent


# ai-dynamo/aiperf/issues/1424
def test_a_client_that_was_held_up_says_so_and_records_its_host(binary, tmp_path):
    with Scripted() as server:
        command = [binary, "bench", "--url", server.url, "--isl", 8, "--osl", 2, "--out", tmp_path]
        with started([*command, "--request-rate", 40, "--num-prompts", 60]) as client:
            while len(server.measured) < 5 and client.poll() is None:
                time.sleep(0.01)
            client.send_signal(signal.SIGSTOP)
            time.sleep(0.9)
            client.send_signal(signal.SIGCONT)
            code = client.wait(60)

    own = strict_json((tmp_path / "result.json").read_text())["shakedown"]
    assert code == 2
    assert own["client_bound"]
    [host] = own["clients"]
    assert host["lag_max_ms"] > 500
    assert host["cores"] == len(os.sched_getaffinity(0))
    governor = pathlib.Path("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor")
    assert (host["governor"] is not None) == governor.exists()


# ai-dynamo/dynamo/pull/12046
def test_hash_ids_that_differ_only_in_their_high_bits_share_no_prefix(run, tmp_path):
    ids = [5, 5 + 2**32, 5 + 2**63, 5]
    rows = [
        {"timestamp": n, "input_length": 64, "output_length": 2, "hash_ids": [first, 100 + n]}
        for n, first in enumerate(ids)
    ]
    (tmp_path / "trace.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    flags = ("--dataset-name", "timed_trace", "--dataset-path", "trace.jsonl")
    flags += ("--timed-trace-sec-multiplier", 0.001, "--timed-trace-chunk-hash-size", 32)

    with Scripted() as server:
        run(server.url, *flags, small=(), backend="openai")

    starts = [call.prompt.split()[:24] for call in sorted(server.measured, key=lambda c: c.id)]
    assert starts[0] == starts[3]
    assert len({tuple(start[:6]) for start in starts[:3]}) == 3


# vllm-project/vllm/issues/28325
def test_the_program_alone_is_enough(binary, tmp_path, sim):
    command = [binary, "bench", "--url", sim(), "--num-prompts", "2", "--isl", "32", "--osl", "4"]
    command += ["--tokenizer", "org/never-downloaded", "--trust-remote-code"]
    bare = {"PATH": "", "HOME": str(tmp_path)}

    done = subprocess.run(command, env=bare, cwd=tmp_path, capture_output=True, timeout=60)

    assert done.returncode == 0, done.stderr
    assert done.stdout.split(b"Total input tokens:")[1].split()[0] == b"64"
    assert not list(tmp_path.iterdir())


# vllm-project/guidellm/issues/1033
def test_a_workload_file_gives_the_same_prompts_and_has_a_digest(run, tmp_path):
    rows = "".join(json.dumps({"prompt": f"Question {n}?"}) + "\n" for n in range(6))
    for name, text in {
        "a.jsonl": rows,
        "copy.jsonl": rows,
        "other.jsonl": rows[:-4] + '!"}',
    }.items():
        (tmp_path / name).write_text(text)

    def play(name, concurrency):
        with Scripted() as server:
            flags = ("--dataset-path", name, "--same-prompts", "--max-concurrency", concurrency)
            done = run(server.url, *flags, "--request-id-prefix", "n", small=("--output-len", 2))
        return done.own["workload"]["digest"], {call.id: call.raw for call in server.measured}

    first, copy, other = play("a.jsonl", 1), play("copy.jsonl", 4), play("other.jsonl", 1)
    assert first == copy
    assert len(first[1]) == 6
    assert first[0] != other[0]
