"""The datasets of `bench`, as the server sees them."""

import json

import pytest

from scripted import Scripted, bench


@pytest.fixture
def sent(shakedown, tmp_path):
    """sent(*flags) gives the run, and its requests in the order of the schedule."""

    def run(*flags, backend=None):
        with Scripted() as server:
            flags += ("--request-id-prefix", "0")
            done = bench(shakedown, tmp_path, server.url, *flags, small=(), backend=backend)
        assert done.result["failed"] == 0, done.output
        return done, sorted(server.measured, key=lambda c: [int(n) for n in c.id.split("-")])

    return run


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_prefix_repetition_shares_only_its_prefixes(sent):
    flags = ("--dataset-name", "prefix_repetition", "--prefix-repetition-num-prefixes", 3)
    flags += ("--prefix-repetition-prefix-len", 40, "--prefix-repetition-suffix-len", 20)

    done, calls = sent(*flags, "--output-len", 2, "--num-prompts", 12, "--random-input-len", 9)

    assert done.result["input_lens"] == [60] * 12
    assert len({tuple(call.prompt.split()[:36]) for call in calls}) == 3
    assert len({call.prompt for call in calls}) == 12
    assert "ignore_eos" not in calls[0].body
    assert done.warned("--random-input-len has no effect")


def test_random_images_go_to_the_chat_api(sent, shakedown):
    flags = ("--dataset-name", "random-mm", "--random-mm-base-items-per-request", 2)
    flags += ("--random-mm-bucket-config", "{(32, 64, 1): 1.0}", "--num-prompts", 2, "--osl", 2)

    _, calls = sent(*flags)
    refused = shakedown("bench", *flags, "--backend", "openai")

    parts = calls[0].body["messages"][-1]["content"]
    assert sorted(part["type"] for part in parts) == ["image_url", "image_url", "text"]
    assert refused.code == 64
    assert "openai-chat" in refused.stderr


def test_custom_rows_come_round_again_or_end(sent, tmp_path):
    rows = [{"prompt": f"Question {n}?", "output_tokens": n + 1} for n in range(3)]
    flags = ("--dataset-name", "custom", "--dataset-path", write_lines(tmp_path / "a.jsonl", rows))
    flags += ("--num-prompts", 7, "--disable-shuffle")

    done, calls = sent(*flags, "--custom-output-len", -1)
    _, once = sent(*flags, "--no-oversample", "--same-prompts", "--ignore-eos")

    assert [call.max_tokens for call in calls] == [1, 2, 3, 1, 2, 3, 1]
    assert len({call.prompt for call in calls}) == 7
    assert done.warned("without the chat template")
    assert [(call.prompt, call.max_tokens) for call in once] == [(r["prompt"], 256) for r in rows]
    assert once[0].body["ignore_eos"]
    assert "ignore_eos" not in calls[0].body


def test_sharegpt_sends_openings_and_a_plain_file_whole_conversations(sent, tmp_path):
    turns = [("human", "First?"), ("gpt", "word " * 40), ("human", "Second?"), ("gpt", "Two.")]
    talk = [{"from": who, "value": text} for who, text in turns]
    path = tmp_path / "share.json"
    path.write_text(json.dumps([{"id": name, "conversations": talk} for name in "ab"]))

    _, openings = sent("--dataset-name", "sharegpt", "--dataset-path", path, "--num-prompts", 3)
    done, whole = sent("--dataset-path", path)

    assert [call.body["prompt"].endswith("First?") for call in openings] == [True] * 3
    assert 30 <= openings[0].max_tokens <= 70
    assert [len(call.body["messages"]) for call in whole] == [1, 3, 1, 3]
    assert done.result["num_prompts"] == done.result["completed"] == 4


def test_synthetic_conversations_grow_pause_and_carry_their_id(sent):
    flags = ("--turns", 3, "--turn-pause", "100ms", "--session-header", "X-Chat")

    _, calls = sent(*flags, "--isl", 20, "--osl", 4, "--num-prompts", 2)

    assert [len(call.body["messages"]) for call in calls] == [1, 3, 5] * 2
    assert calls[2].prompt.startswith(calls[1].prompt)
    assert calls[1].arrived - calls[0].arrived >= 0.1
    ids = [call.headers["x-chat"] for call in calls]
    assert ids == [ids[0]] * 3 + [ids[3]] * 3
    assert ids[0] != ids[3]


def test_a_trace_keeps_its_times_at_any_speed_and_in_the_stated_unit(sent, shakedown, tmp_path):
    rows = [
        {"timestamp": at, "input_length": 40, "output_length": 3, "hash_ids": [1, 2, at + 3]}
        for at in (0, 200, 600)
    ]
    path = write_lines(tmp_path / "trace.jsonl", rows)
    as_vllm = ("--dataset-name", "timed_trace", "--dataset-path", path)

    fast, calls = sent("--dataset-path", path, "--speed", 4)
    stated, _ = sent(*as_vllm, "--timed-trace-sec-multiplier", 0.0005)
    in_seconds, _ = sent(*as_vllm, "--speed", 4000)
    untimed, _ = sent(*as_vllm, "--no-self-timed", "--request-rate", 100, "--arrivals", "constant")
    both = shakedown("bench", *as_vllm, "--request-rate", 1)

    assert fast.result["start_times"] == pytest.approx([0, 0.05, 0.15])
    assert in_seconds.result["start_times"] == pytest.approx([0, 0.05, 0.15])
    assert stated.result["start_times"] == pytest.approx([0, 0.1, 0.3])
    assert untimed.result["start_times"] == pytest.approx([0, 0.01, 0.02])
    assert fast.result["input_lens"] == [40] * 3
    assert calls[0].body["ignore_eos"]
    assert len({tuple(call.prompt.split()[:24]) for call in calls}) == 1
    assert both.code == 64
    assert "--no-self-timed" in both.stderr


def test_burstgpt_gives_lengths_and_the_flags_the_pace(sent, tmp_path):
    head = "Timestamp,Model,Request tokens,Response tokens,Total tokens,Log Type\n"
    path = tmp_path / "burst.csv"
    path.write_text(head + "5,GPT-4,30,4,34,API log\n9000,GPT-4,50,6,56,API log\n")

    done, _ = sent("--dataset-name", "burstgpt", "--dataset-path", path, "--num-prompts", 4)

    assert sorted(done.result["input_lens"]) == [30, 30, 50, 50]
    assert done.result["total_output_tokens"] == 20
    assert done.own["arrivals"] == "closed"
