"""A written requirement is decided, or named as left out, whichever command judges."""

import json

import pytest

from scenarios import NUMERICS, checks, flags, pair, query, write_rows
from test_plan_files import SCHEMA, places

SLOW = "--ttft=60ms --slots=2"
LOAD = {"max_tokens": 4, "concurrency": [1], "context_ladder": []}


def sample_requirements():
    """For each key under `requirements` in the schema, a `requirements` that sets only that."""
    of_numerics = ("correctness", "faulty_requests")  # A run of the numerics alone examines these.
    for path, forms in places(SCHEMA):
        values = [value for form in forms for value in form.get("examples", form.get("enum", []))]
        kinds = [form.get("type") for form in forms]
        values += [True] if "boolean" in kinds else []
        if path[:1] != ("requirements",) or path[-1] in of_numerics or not values:
            continue
        # A default is no written requirement, and the simulator's context is short.
        own = {"error": 0.5, "slowdown": 1.5, "roofline": "90%", "context": 1024}
        value = own.get(path[-1], values[0])
        value = [value] if "array" in kinds else value
        for key in reversed(path[1:]):
            value = {key: value}
        yield ".".join(path[1:]), value


def merged(first, second):
    if not isinstance(first, dict) or not isinstance(second, dict):
        return second
    return first | {key: merged(first.get(key), value) for key, value in second.items()}


def statuses(directory, platform="new"):
    result = json.loads((directory / "result.json").read_text("utf-8"))
    return result["platforms"][platform]["requirements"]


def verdict_lines(outcome, directory):
    """The line that gives the verdict on `new`, in each format."""

    def line(text, mark):
        return next(line for line in text.splitlines() if mark in line).replace("\\", "")

    def file(name):
        return (directory / name).read_text("utf-8")

    return [
        line(outcome.stdout, "new: QUALIFIED"),
        line(file("report.md"), "| new |"),
        line(file("report.md"), "### new:"),
        line(file("report.html"), "is qualified").partition("</h2>")[0],
        line(file("junit.xml"), 'classname="new.verdict"'),
        json.loads(file("result.json"))["platforms"]["new"]["scope"],
    ]


@pytest.fixture
def rejudge(shakedown, tmp_path):
    def judge(run, plan):
        (tmp_path / "terms.yaml").write_text(json.dumps(plan))
        return shakedown("judge", run.directory, "--plan", "terms.yaml")

    return judge


def test_no_requirement_in_the_schema_passes_unexamined(sim, pilot, shakedown, rejudge, tmp_path):
    plan = pair(sim, new="--no-metrics", workload=LOAD)
    numerics = pilot(plan, *NUMERICS)
    assert numerics.code == 0, numerics.output

    keys, everything = set(), {}
    for name, requirements in sample_requirements():
        judged = rejudge(numerics, plan | {"requirements": requirements})
        decided = statuses(numerics.directory)
        assert judged.code in (1, 2), name + judged.output
        assert decided, name
        assert set(decided.values()) <= {"fail", "inconclusive"}, name
        # Any visit to a server decides this one, so --only can't leave it out.
        if name != "observability":
            keys |= decided.keys()
            everything = merged(everything, requirements)
    assert len(keys) > 60

    def names_all_as_left_out(outcome, directory):
        assert outcome.code == 0, outcome.output
        assert statuses(directory) == dict.fromkeys(keys, "skipped")
        for line in verdict_lines(outcome, directory):
            assert [key for key in keys if key not in line] == [], line

    strict = plan | {"requirements": everything}
    whole = pilot(strict, *NUMERICS)
    names_all_as_left_out(whole, whole.directory)
    resumed = shakedown("run", whole.plan, "--out", whole.directory, *NUMERICS, "--resume")
    names_all_as_left_out(resumed, whole.directory)
    names_all_as_left_out(rejudge(whole, plan), whole.directory)

    apart = pilot(strict, *NUMERICS, "--platform", "new")
    scored = shakedown("score", apart.directory, "--reference", plan["platforms"]["old"]["url"])
    names_all_as_left_out(scored, apart.directory)

    plan["platforms"]["other"] = plan["platforms"].pop("new")
    lax = pilot(plan, "--quick", "--only", "correctness,performance")
    joined = shakedown("merge", lax.directory, whole.directory, "--out", "both")
    assert joined.code == 2, joined.output
    assert statuses(tmp_path / "both").keys() == keys
    assert statuses(tmp_path / "both")["ttft_p99"] == "inconclusive"


def test_a_failed_limit_outlives_a_merge_and_a_plan_of_prices(sim, pilot, shakedown, rejudge):
    plan = pair(sim, new=SLOW, workload=LOAD | {"time_budget": "5s"})
    only = ("--quick", "--only", "performance")
    failed = pilot(plan | {"requirements": {"ttft_p50": "20ms"}}, *only)
    assert (failed.code, list(checks(failed, "fail"))) == (1, ["ttft_p50"]), failed.output

    plan["platforms"]["new"]["cost"] = {"rental_per_hour": 3}
    assert rejudge(failed, plan).code == 1
    assert failed.result["requirements"]["latencies_s"] == {"ttft_p50": 0.02}

    loosened = rejudge(failed, plan | {"requirements": {"ttft_p50": "2s"}})
    assert loosened.code == 0, loosened.output
    for line in verdict_lines(loosened, failed.directory):
        assert "loosened since the run (ttft_p50 2 s in place of 20 ms)" in line

    swapped = rejudge(failed, plan | {"requirements": {"features": ["tools"]}})
    assert swapped.code == 2, swapped.output
    assert "ttft_p50 dropped" in failed.result["platforms"]["new"]["scope"]

    plan["platforms"]["other"] = {"url": sim("--slots", "2")}
    del plan["platforms"]["new"]
    lax = pilot(plan | {"requirements": {"ttft_p90": "5s"}}, *only)
    joined = shakedown("merge", lax.directory, failed.directory, "--out", "both")
    assert (joined.code, "new: NOT QUALIFIED" in joined.stdout) == (1, True), joined.output


def test_stages_cannot_leave_a_requirement_out(sim, pilot):
    requirements = {"ttft_p50": "20ms", "features": ["json_mode"]}
    plan = pair(sim, new="ignore=json_mode", stages=["correctness"], requirements=requirements)
    plan["platforms"]["new"]["url"] = sim(*flags("--ttft=30ms ignore=json_mode"))
    run = pilot(plan | {"workload": LOAD | {"time_budget": "5s"}}, "--quick", "--keep-going")

    assert run.code == 1, run.output
    assert checks(run, "fail").keys() == {"ttft_p50", "json_mode", "faulty_requests"}


@pytest.mark.parametrize("stage", ["correctness", "performance"])
@pytest.mark.parametrize("new", ["--context=1024", "error@prompt=1024"])
def test_a_workload_that_is_mostly_refused_decides_nothing(sim, pilot, tmp_path, stage, new):
    rows = [{"prompt": f"Row {n}. " + "word " * (3000 if n < 35 else 5)} for n in range(50)]
    plan = pair(sim, new, "--context=1024")
    plan["workload"] = write_rows(tmp_path, rows, **LOAD, time_budget="10s")
    plan["requirements"] = {"ttft_p50": "2s"} if stage == "performance" else {}
    run = pilot(plan, "--quick", "--only", stage)

    assert (run.code, checks(run, "fail")) == (2, {}), run.output
    assert "refused by the reference too" in checks(run, "inconclusive")["workload"]


def test_a_check_that_throws_costs_one_finding(sim, pilot, shakedown, binary):
    plan = pair(sim, workload=LOAD, stages=["toggles", "correctness"])
    launch = f"{binary} sim --port {{port}} {{toggles}}"
    plan["platforms"]["new"] = {"launch": launch, "toggles": {"graph": {"args": "--option graph"}}}
    run = pilot(plan, "--quick")
    assert run.code == 0, run.output
    damaged = "json_remove(body, '$.combination')"
    query(run.directory, f"UPDATE records SET body = {damaged} WHERE kind = 'toggle_launch'")
    (run.directory / "report.html").unlink()

    judged = shakedown("judge", run.directory)

    assert judged.code == 2, judged.output
    assert list(checks(run, "inconclusive")) == ["check_failed"]
    assert "alone" in checks(run, "pass")
    assert (run.directory / "report.html").exists()
