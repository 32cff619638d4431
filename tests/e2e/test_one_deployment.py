"""One verdict is about one deployment, and says who scored it."""

import json
import signal
import subprocess
import time

import pytest

from conftest import started
from relay import at_request, relay
from scenarios import FEATURES, NUMERICS, checks, flags, pair, query

WRONG = "noise=1"


def resume(shakedown, run, *more):
    return shakedown("run", run.plan, "--out", run.directory, "--resume", *more)


def test_a_fast_wrong_build_and_a_slow_right_one_make_no_verdict(sim, shakedown, binary, tmp_path):
    load = {"max_tokens": 4, "concurrency": [1], "context_ladder": [], "time_budget": "5s"}
    plan = pair(sim, new=WRONG, workload=load, requirements={"ttft_p50": "40ms"})
    # With a launched reference there is no smoke test, so the load comes before any answer.
    plan["platforms"]["old"] = {"launch": f"{binary} sim --port {{port}}"}
    command = ["run", "plan.yaml", "--out", "run", "--quick", "--only", "performance,correctness"]
    with relay(plan["platforms"]["new"]["url"]) as network:
        plan["platforms"]["new"]["url"] = network.url
        (tmp_path / "plan.yaml").write_text(json.dumps(plan))
        with started([binary, *command], cwd=tmp_path, stdout=subprocess.DEVNULL) as first:
            done = "SELECT 1 FROM records WHERE platform = 'new' AND kind = 'stage_done'"

            def loaded():
                time.sleep(0.3)  # The evidence is written a few times a second.
                return query(tmp_path / "run", done)

            def stop_after_the_load(request):
                if b"logprobs" in request and len(network.arrivals) > 40 and loaded():
                    first.send_signal(signal.SIGINT)
                    network.hold(1)

            network.hook = stop_after_the_load
            assert first.wait(120) == 130
        assert len(query(tmp_path / "run", done)) == 1

        network.hook, network.upstream = (lambda request: None), sim("--ttft", "80ms")
        second = shakedown(*command, "--resume")

    assert (second.code, "new has changed since" in second.stderr) == (64, True), second.output
    assert shakedown("judge", "run").code == 2


@pytest.mark.parametrize(
    ("change", "told"),
    [(WRONG, "stored answers"), ("--context=4096", "its context was"), ("template", "template")],
)
def test_a_finished_run_is_not_resumed_on_another_server(sim, pilot, shakedown, change, told):
    plan = pair(sim)
    with relay(plan["platforms"]["new"]["url"]) as network:
        plan["platforms"]["new"]["url"] = network.url
        run = pilot(plan, *NUMERICS)
        network.upstream = sim()
        same = resume(shakedown, run, *NUMERICS)
        network.upstream = sim(*flags(change))
        other = resume(shakedown, run, *NUMERICS)

    assert (run.code, same.code, "tested nothing" in same.stderr) == (0, 0, True), same.output
    assert (other.code, told in other.stderr, other.stdout) == (64, True, ""), other.output


@pytest.mark.parametrize("file", ["flags.txt", "patches.txt"])
def test_a_launched_platform_is_checked_though_it_is_finished(sim, pilot, shakedown, binary, file):
    plan = pair(sim)
    launch = f"touch flags.txt patches.txt; exec {binary} sim --port {{port}} $(cat flags.txt)"
    plan["platforms"]["new"] = {"launch": launch, "patches": [{"command": "cat patches.txt"}]}
    run = pilot(plan, *NUMERICS)
    assert (run.code, resume(shakedown, run, *NUMERICS).code) == (0, 0), run.output

    (run.plan.parent / file).write_text(f"--fault {WRONG}")
    changed = resume(shakedown, run, *NUMERICS)

    assert (changed.code, "new has changed since" in changed.stderr) == (64, True), changed.output


@pytest.mark.parametrize(
    ("first", "second", "told"),
    [
        (f"{WRONG} --no-metrics", "--no-metrics", "stored answers"),
        ("--no-metrics", "--no-metrics --tpot=5ms", "a token takes"),
        ("", "", "started anew"),
    ],
)
def test_a_server_that_is_replaced_during_the_run_is_noticed(sim, pilot, first, second, told):
    load = {"max_tokens": 4, "concurrency": [1], "context_ladder": [], "time_budget": "5s"}
    plan = pair(sim, new=first, workload=load, requirements={"ttft_p50": "2s"})
    with relay(plan["platforms"]["new"]["url"]) as network:
        network.hook = at_request(60, lambda: setattr(network, "upstream", sim(*flags(second))))
        plan["platforms"]["new"]["url"] = network.url
        run = pilot(plan, "--quick", "--only", "performance")

    assert (run.code, told in checks(run, "inconclusive")["same_deployment"]) == (2, True)


def test_resume_needs_a_run(sim, pilot):
    run = pilot(pair(sim), *FEATURES, "--resume")

    assert (run.code, "holds no run" in run.stderr) == (64, True), run.output
    assert not run.directory.exists()


def test_score_records_its_scorer_refuses_the_candidate_and_can_be_corrected(sim, pilot, shakedown):
    plan = pair(sim)
    own, right = (plan["platforms"][name]["url"] for name in ["new", "old"])
    run = pilot(plan, *NUMERICS, "--platform", "new")

    with relay(own) as tunnel:
        for url in [own, own.replace("127.0.0.1", "localhost") + "/v1/", tunnel.url]:
            itself = shakedown("score", run.directory, "--reference", url)
            assert (itself.code, "new itself" in itself.stderr) == (64, True), itself.output

    mistaken = sim(*flags("template noise=2"))
    assert shakedown("score", run.directory, "--reference", mistaken).code != 0
    assert run.result["platforms"]["new"]["scored_by"] == mistaken
    page = (run.directory / "report.html").read_text("utf-8")
    assert (mistaken in page, right in page) == (True, False)

    corrected = shakedown("score", run.directory, "--reference", right)
    assert corrected.code == 0, corrected.output
    assert run.result["platforms"]["new"]["scored_by"] == right


def test_a_scorer_that_is_not_the_runs_reference_is_named_in_the_verdict(sim, pilot, shakedown):
    run = pilot(pair(sim, "template"), *NUMERICS)
    twin = sim("--fault", "template")
    scored = shakedown("score", run.directory, "--reference", twin)

    assert run.code == 1
    assert f"as scored by {twin}, whose answers are not" in scored.stdout.splitlines()[1]
