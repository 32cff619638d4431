"""Clusters that can't see each other: `run --platform`, `score` and `merge`."""

import json

import pytest

from gateway import gateway
from scenarios import NUMERICS, checks, pair, query, write_rows


def score(shakedown, run, plan):
    return shakedown("score", run.directory, "--reference", plan["platforms"]["old"]["url"])


@pytest.mark.parametrize(
    ("fault", "code", "check"),
    [
        ("noise=0.05", 0, None),
        ("noise=1", 1, "alone"),
        ("noise=2@prompt=400", 1, "long_prompts"),
        ("greedy", 1, "sampler"),
    ],
)
def test_the_verdict_is_that_of_a_connected_run(sim, pilot, shakedown, fault, code, check):
    plan = pair(sim, fault)
    connected = pilot(plan, *NUMERICS)
    apart = pilot(plan, *NUMERICS, "--platform", "new")
    scored = score(shakedown, apart, plan)
    assert (connected.code, scored.code) == (code, code), scored.output
    assert check is None or check in set(checks(connected, "fail")) & set(checks(apart, "fail"))


def test_unscored_answers_are_inconclusive(sim, pilot):
    plan = pair(sim)
    with gateway(plan["platforms"]["old"]["url"]) as old:
        plan["platforms"]["old"]["url"] = old.url
        run = pilot(plan, *NUMERICS, "--platform", "new")
    assert (run.code, old.calls) == (2, [])
    assert "shakedown score" in run.stdout


def test_merged_runs_keep_each_candidates_verdict(sim, pilot, shakedown, tmp_path):
    plan = pair(sim)
    plan["platforms"]["bad"] = {"url": sim("--fault", "noise=1")}
    runs = {name: pilot(plan, *NUMERICS, "--platform", name) for name in ["new", "bad"]}
    folders = [run.directory for run in runs.values()]

    def verdicts(out):
        platforms = json.loads((tmp_path / out / "result.json").read_text())["platforms"]
        return platforms["new"]["verdict"], platforms["bad"]["verdict"]

    assert score(shakedown, runs["new"], plan).code == 2
    assert shakedown("merge", *folders, "--out", "half").code == 2
    assert verdicts("half") == ("qualified", "inconclusive")
    assert shakedown("score", "half", "--reference", plan["platforms"]["old"]["url"]).code == 1
    assert verdicts("half") == ("qualified", "not_qualified")
    assert score(shakedown, runs["bad"], plan).code == 1
    assert shakedown("merge", *folders, "--out", "both").code == 1
    assert verdicts("both") == ("qualified", "not_qualified")


def test_the_references_own_run_can_be_merged_in(sim, pilot, shakedown):
    plan = pair(sim)
    old, new = (pilot(plan, *NUMERICS, "--platform", name) for name in ["old", "new"])
    assert score(shakedown, new, plan).code == 0
    merged = shakedown("merge", old.directory, new.directory, "--out", "both")
    assert merged.code == 0, merged.output


def test_runs_that_do_not_belong_together_are_refused(sim, pilot, shakedown, tmp_path):
    plan = pair(sim, "corrupt")
    first = pilot(plan, *NUMERICS)
    changes = {
        "workload": {"workload": write_rows(tmp_path, [{"prompt": "Describe the sea."}])},
        "seed": {"seed": 2},
        "reference": {"reference": "new"},
        "evidence on new too": {},
    }
    for cause, change in changes.items():
        other = pilot(plan | change, *NUMERICS)
        run = shakedown("merge", first.directory, other.directory, "--out", "both")
        assert run.code == 64
        assert cause in run.stderr
        assert not (tmp_path / "both").exists()


def test_a_second_reference_replaces_the_firsts_scores(sim, pilot, shakedown):
    run = pilot(pair(sim, "corrupt"), *NUMERICS)
    scores = "SELECT unit FROM records JOIN units ON units.id = unit WHERE kind = 'score' AND ended"
    first = set(query(run.directory, scores))

    assert shakedown("score", run.directory, "--reference", sim("--model", "other")).code == 1
    second = set(query(run.directory, scores))
    assert (bool(first), bool(second), first & second) == (True, True, set())
