"""Mistakes in reading a stream that other load testers have been reported to make.

Each link leaves out https://github.com/.
"""

import json
import time

import pytest

from scripted import DONE, Scripted, Whole, bench, delta, event


@pytest.fixture
def against(shakedown, tmp_path):
    def run(script, *flags):
        with Scripted(script) as server:
            return bench(shakedown, tmp_path, server.url, *flags)

    return run


def paced(count, gap, **fields):
    began = time.monotonic()
    for number in range(count):
        time.sleep(max(0, began + number * gap - time.monotonic()))
        yield delta(**(fields or {"content": " word"}))


# vllm-project/vllm/issues/3759, ROCm/ATOM/pull/1710
def test_a_role_chunk_is_not_the_first_token(against):
    def script(call):
        yield delta(role="assistant")
        time.sleep(0.2)
        yield from paced(31, 0.01)
        yield call.end(31)

    run = against(script, "--random-output-len", 31)

    assert run.code == 0, run.output
    assert min(run.result["ttfts"]) >= 0.2
    # From the role chunk it would be 16.7.
    assert 7 < run.result["median_tpot_ms"] < 14


# vllm-project/vllm/issues/15106
def test_an_empty_chunk_is_neither_a_token_nor_a_gap(against):
    def script(call):
        for _ in range(3):
            yield delta(role="assistant", content="")
            time.sleep(0.1)
        yield from paced(10, 0.002)
        yield call.end(10)

    run = against(script)

    assert min(run.result["ttfts"]) >= 0.3
    assert [len(gaps) for gaps in run.result["itls"]] == [9] * 4
    assert run.result["median_itl_ms"] < 50


# vllm-project/guidellm/issues/737
@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_reasoning_starts_the_clock_and_the_answer_is_timed_apart(against, field):
    def script(call):
        yield delta(**{field: "hm"})
        time.sleep(0.3)
        yield from paced(9, 0)
        yield call.end(10)

    run = against(script, "--percentile-metrics", "ttft,ttfa")

    assert run.result["median_ttft_ms"] < 200
    assert run.result["median_ttfa_ms"] >= 300
    assert run.own["unanswered"] == 0


# tenstorrent/vllm/pull/377
def test_a_budget_spent_on_reasoning_counts_its_tokens_and_is_unanswered(against):
    def script(call):
        yield from paced(10, 0.002, reasoning_content="hm")
        yield call.end(10)

    run = against(script, "--extra-body", '{"ignore_eos": false}', "--goodput", "ttft:60000")

    assert run.result["total_output_tokens"] == 40
    assert run.result["mean_tpot_ms"] > 0
    assert run.own["unanswered"] == 4
    assert run.warned("unanswered")
    assert run.own["latency_ms"]["ttfa"] is None
    assert run.result["request_goodput"] == 0


# vllm-project/vllm/pull/57519, kubernetes-sigs/inference-perf/issues/713
def test_an_error_after_some_tokens_is_a_failure_with_its_message(against):
    def script(call):
        yield from paced(3, 0)
        yield event({"error": {"message": "the engine died", "code": 500}}) + DONE

    run = against(script)

    assert run.code == 1
    assert (run.result["completed"], run.result["failed"]) == (0, 4)
    assert all("the engine died" in error for error in run.result["errors"])
    assert run.own["failures"]["stream_error"]["count"] == 4
    assert "the engine died" in run.output
    assert run.result["mean_ttft_ms"] is None
    assert run.result["mean_tpot_ms"] is None


# sgl-project/sglang/pull/38868
def test_an_error_before_any_token_is_credited_with_nothing(against):
    run = against(lambda call: [event({"error": {"message": "no room"}}) + DONE])

    assert run.code == 1
    assert run.result["failed"] == 4
    assert run.result["total_output_tokens"] == 0
    assert run.result["output_throughput"] == 0
    assert run.result["output_lens"] == [0] * 4


# kubernetes-sigs/inference-perf/issues/655
def test_a_reply_short_of_its_forced_length_is_marked_truncated(against):
    run = against(lambda call: [*paced(10, 0), call.end(10, "stop")], "--random-output-len", 1024)

    assert run.own["truncated"] == 4
    assert run.warned("truncated")
    assert run.result["total_output_tokens"] == 40


def test_a_clean_close_without_a_finish_reason_is_a_failure(against):
    run = against(lambda call: paced(10, 0), "--random-output-len", 100)

    assert run.code == 1
    assert run.result["completed"] == 0
    assert run.own["failures"]["cut"]["count"] == 4


def test_an_empty_200_is_a_failure_and_has_no_latency(against):
    run = against(lambda call: [b""])

    assert run.code == 1
    assert run.result["failed"] == 4
    assert run.result["median_ttft_ms"] is None
    assert run.result["ttfts"] == [None] * 4


def split_at_every_byte(pieces):
    """Request n gets its stream in two reads, cut after byte n."""
    stream = b"".join(delta(content=piece) for piece in pieces)

    def script(call):
        cut = int(call.id.rsplit("-", 1)[1])
        yield stream[:cut]
        time.sleep(0.02)
        yield stream[cut:] + call.end(len(pieces))

    return script, ("--num-prompts", len(stream), "--output-len", 2, "--max-concurrency", 32)


# vllm-project/vllm/pull/38732
def test_a_character_split_between_reads_arrives_whole(against):
    script, flags = split_at_every_byte(["你好", "世界🙂"])

    run = against(script, *flags)

    assert run.result["failed"] == 0
    assert set(run.result["generated_texts"]) == {"你好世界🙂"}


# vllm-project/vllm/pull/51172
def test_spaces_survive_any_split_between_reads(against):
    script, flags = split_at_every_byte([" a  b ", " data: c "])

    run = against(script, *flags)

    assert run.result["failed"] == 0
    assert set(run.result["generated_texts"]) == {" a  b  data: c "}


# vllm-project/vllm/pull/27412
def test_events_with_names_ids_comments_and_no_space_are_read(against):
    def script(call):
        for number, chunk in enumerate([*paced(10, 0), call.end(10)]):
            yield b": ping\n\nevent: message\nid: %d\n" % number + chunk.replace(
                b"data: ", b"data:"
            )

    run = against(script)

    assert (run.code, run.result["total_output_tokens"]) == (0, 40)
    assert set(run.result["generated_texts"]) == {" word" * 10}


# modelscope/evalscope/pull/1102
def test_several_crlf_events_in_one_read_all_count(against):
    def script(call):
        time.sleep(0.05)
        yield b"".join([*paced(10, 0), call.end(10)]).replace(b"\n", b"\r\n")

    run = against(script)

    assert (run.code, run.own["chunks"]) == (0, 40)
    assert min(run.result["latencies"]) >= 0.05


# vllm-project/vllm/issues/37666, vllm-project/vllm/pull/35471
def test_tokens_are_counted_and_not_chunks(against):
    def script(call):
        yield from paced(33, 0.03, content=" a b c")
        yield call.end(99)

    def with_a_straggler(call):
        time.sleep(0.9 if call.id.endswith("-3") else 0)
        return script(call)

    run = against(with_a_straggler, "--random-output-len", 99)

    assert run.result["output_lens"] == [99] * 4
    assert 8 < run.result["median_tpot_ms"] < 13
    assert 20 < run.result["median_itl_ms"] < 40
    # All four streams have only 132 chunks.
    assert run.result["max_output_tokens_per_s"] > max(200, run.result["output_throughput"])


# AISBench/benchmark/issues/430
def test_a_reply_that_is_not_streamed_has_no_time_to_first_token(against):
    def script(call):
        assert call.body["stream"] is False
        assert "stream_options" not in call.body
        time.sleep(0.05)
        choice = {"index": 0, "message": {"content": "ten words"}, "finish_reason": "length"}
        yield Whole(200, {"choices": [choice], "usage": call.usage(10)})

    run = against(script, "--extra-body", json.dumps({"stream": False}), "--goodput", "ttft:9999")

    assert (run.code, run.result["total_output_tokens"]) == (0, 40)
    assert [run.result[f"mean_{name}_ms"] for name in ("ttft", "tpot", "itl")] == [None] * 3
    assert run.result["request_goodput"] is None
    assert run.latency("e2el") >= 50
    assert run.warned("not streamed")
