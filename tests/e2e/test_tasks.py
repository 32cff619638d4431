"""The workload's own checks, paired with the reference's answers."""

import json
import urllib.request

import pytest

from scenarios import NUMERICS, checks, pair, square, tool_rows, write_rows

ROWS = 24
VERDICT = {
    "type": "object",
    "properties": {"verdict": {"enum": ["pass", "fail"]}, "score": {"type": "integer"}},
    "required": ["verdict", "score"],
}


def said(url, content):
    """The toy model's answers are arbitrary, so the labels have to come from it."""
    body = {"model": "sim", "temperature": 0, "messages": [{"role": "user", "content": content}]}
    with urllib.request.urlopen(f"{url}/v1/chat/completions", json.dumps(body).encode()) as reply:
        return json.load(reply)["choices"][0]["message"]["content"]


def judge_rows(url):
    prompts = [f"Essay {i} is about the sea. Give your verdict as JSON." for i in range(ROWS)]
    return [
        {
            "prompt": p,
            "schema": VERDICT,
            "expected": {"verdict": json.loads(said(url, p))["verdict"]},
        }
        for p in prompts
    ]


def vision_rows(url):
    rows = []
    for i in range(ROWS):
        content = [
            {"type": "image_url", "image_url": {"url": square(0, 10 * i, 200)}},
            {"type": "text", "text": f"What does figure {i} show? A) sea B) hill C) town D) dog"},
        ]
        rows.append({"messages": [{"role": "user", "content": content}]})
        rows[-1]["expected"] = said(url, content)
    return rows


def sum_rows(_):
    return [{"prompt": f"What is {i} + {3 * i}?", "expected": 4 * i} for i in range(ROWS)]


WORKLOADS = {
    "judge": (judge_rows, "task_answers"),
    "vision": (vision_rows, "task_answers"),
    "numbers": (sum_rows, "task_answers"),
    "tools": (lambda _: tool_rows(ROWS), "task_tools"),
}


def run_rows(sim, pilot, folder, make_rows, **faults):
    plan = pair(sim, **faults, workload=write_rows(folder, make_rows(sim())))
    return pilot(plan, *NUMERICS)


@pytest.mark.parametrize("kind", WORKLOADS)
def test_the_same_answers_qualify(sim, pilot, tmp_path, kind):
    make_rows, check = WORKLOADS[kind]
    run = run_rows(sim, pilot, tmp_path, make_rows)
    assert run.code == 0, run.output
    assert f"on {ROWS} of {ROWS} rows" in checks(run, "pass")[check]
    assert ("task_json" in checks(run, "pass")) == (kind == "judge")


@pytest.mark.parametrize("kind", WORKLOADS)
def test_flipped_answers_fail(sim, pilot, tmp_path, kind):
    make_rows, check = WORKLOADS[kind]
    # Task rows are asked several at a time; a fault alone would end the run before them.
    run = run_rows(sim, pilot, tmp_path, make_rows, new="--tpot=1ms flip@streams=2")
    assert run.code == 1, run.output
    assert "flipped to wrong and 0 to right" in checks(run, "fail")[check]


def test_a_judge_that_always_flips_fails(sim, pilot, tmp_path):
    assert run_rows(sim, pilot, tmp_path, judge_rows, new="flip").code == 1


def test_doing_better_than_the_reference_is_no_pass(sim, pilot, tmp_path):
    def off_by_one(url):
        return [row | {"expected": row["expected"] + 1} for row in sum_rows(url)]

    run = run_rows(sim, pilot, tmp_path, off_by_one, new="--tpot=1ms flip@streams=2")
    assert run.code != 0
    assert "0 flipped to wrong" in checks(run, "inconclusive")["task_answers"]


@pytest.mark.parametrize(("fault", "status"), [("", "pass"), ("wrong=json_schema", "fail")])
def test_a_schema_that_the_server_enforces_is_checked(sim, pilot, tmp_path, fault, status):
    form = {"type": "json_schema", "json_schema": {"name": "verdict", "schema": VERDICT}}
    rows = [{"prompt": f"Your verdict on essay {i}?", "response_format": form} for i in range(ROWS)]
    run = run_rows(sim, pilot, tmp_path, lambda _: rows, new=fault)
    assert run.finding("new", "task_json")["status"] == status
    assert run.code == (1 if fault else 0), run.output


def test_a_small_workload_is_topped_up_and_says_so(sim, pilot, tmp_path):
    rows = [{"prompt": f"Describe the {thing}."} for thing in ["sea", "hill", "town"]]
    run = run_rows(sim, pilot, tmp_path, lambda _: rows)
    assert run.code == 0, run.output
    assert run.finding("new", "alone")["samples"] >= 64
    assert any("3 rows" in n and "topped up" in n for n in run.result["platforms"]["new"]["notes"])
    assert "topped up" in " ".join(run.stdout.split())
