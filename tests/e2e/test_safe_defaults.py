"""With no setting changed, a run harms no budget, no other user and no disk."""

import bisect
import contextlib
import json
import random
import re
import threading
import time
import urllib.request

import pytest

from gateway import gateway
from relay import relay
from scenarios import FEATURES, NUMERICS, checks, pair, query, square, write_rows

PRICES = {"per_million_input_tokens": 300, "per_million_output_tokens": 1500}


def most_in_a_second(times):
    return max(bisect.bisect(times, time + 1) - place for place, time in enumerate(times))


def test_a_priced_candidate_gets_little_load_and_a_small_bill(sim, pilot, shakedown, tmp_path):
    plan = pair(sim, f"--record={tmp_path / 'record.jsonl'}", workload={"demand": "10/s"})
    with relay(plan["platforms"]["new"]["url"]) as network:
        plan["platforms"]["new"] = {"url": network.url, "cost": PRICES}
        forecast = pilot(plan, "--quick", "--dry-run").stdout
        run = pilot(plan, "--quick")

    for words in ["requests and", "tokens, which cost", "Disk: ", "a spend of 10.00 (the default)"]:
        assert words in forecast
    assert (run.code, checks(run, "fail")) == (2, {}), run.output
    assert "Raise `budget.spend`" in run.finding("new", "stopped")["next_step"]
    served = [json.loads(line) for line in (tmp_path / "record.jsonl").read_text().splitlines()]
    bill = sum(300 * each["prompt_tokens"] + 1500 * each["output_tokens"] for each in served) / 1e6
    assert 7 < bill <= 10
    assert run.result["platforms"]["new"]["used"]["spend"] == pytest.approx(bill, rel=0.05)
    assert "Used: " in run.stdout
    # Three times the demand, and one burst of the correctness stage's eight streams.
    assert most_in_a_second(network.arrivals) <= 30 + 10


def test_the_forecast_counts_every_turn_of_a_conversation(sim, pilot):
    def tokens(turns):
        synthetic = {"input_tokens": 4000, "output_tokens": 4, "turns": turns}
        told = pilot(pair(sim, workload={"synthetic": synthetic}), "--dry-run").stdout
        return int(re.findall(r"requests and ([\d,]+) tokens", told)[-1].replace(",", ""))

    assert tokens(4) > tokens(1) > 1e6


def test_a_budget_holds_over_a_resume_and_can_be_raised(sim, pilot, shakedown):
    plan = pair(sim, budget={"tokens": "8k"})
    run = pilot(plan, *NUMERICS)
    again = ("run", run.plan, "--out", run.directory, *NUMERICS, "--resume")
    assert (run.code, shakedown(*again).code) == (2, 2), run.output
    used = [platform["used"] for platform in run.result["platforms"].values()]
    assert sum(each["input_tokens"] + each["output_tokens"] for each in used) <= 8192

    run.plan.write_text(json.dumps(plan | {"budget": {"tokens": "20M"}}))
    assert shakedown(*again).code == 0


def test_a_time_budget_ends_the_run_with_a_report(sim, pilot):
    run = pilot(pair(sim, "--tpot=5ms", budget={"time": "3s"}), timeout=60)

    assert (run.code, checks(run, "fail")) == (2, {}), run.output
    assert "time budget of 3 s" in checks(run, "inconclusive")["stopped"]


@pytest.mark.parametrize(("keys", "most"), [({}, 8), ({"dedicated": True}, 24)])
def test_a_hosted_api_is_known_by_its_replies(sim, pilot, keys, most):
    load = {"max_tokens": 4, "concurrency": [2, 8, 24], "context_ladder": [], "time_budget": "9s"}
    plan = pair(sim, "--tpot=5ms", workload=load)
    with relay(plan["platforms"]["new"]["url"]) as network:
        network.extra_header = b"x-ratelimit-remaining-requests: 4999\r\n"
        plan["platforms"]["new"] = {"url": network.url} | keys
        run = pilot(plan, "--quick", "--only", "performance", "--platform", "new")

    assert max(s["concurrency"] for s in run.result["platforms"]["new"]["load_steps"]) == most
    assert ("treated as a hosted API" in run.stdout) == (not keys)


def test_a_shared_candidate_is_not_flooded_under_another_name(sim, pilot):
    plan = pair(sim, workload={"max_tokens": 8})
    with gateway(sim("--tpot", "200us")) as production:
        plan["platforms"]["live"] = {"url": production.url, "dedicated": False}
        plan["platforms"]["new"] = {"url": production.url.replace("127.0.0.1", "localhost")}
        run = pilot(plan, "--quick", "--only", "performance", "--platform", "new")

    assert 0 < production.most_in_flight <= 2, run.output


@pytest.mark.parametrize("spelling", ["127.1", "0.0.0.0", "tunnel"])
def test_the_shared_reference_is_not_flooded_under_another_name(sim, pilot, spelling):
    with gateway(sim("--tpot", "200us")) as production, relay(production.url) as tunnel:
        alias = production.url.replace("127.0.0.1", spelling)
        urls = {"old": production.url, "new": tunnel.url if spelling == "tunnel" else alias}
        plan = {"platforms": {name: {"url": url} for name, url in urls.items()}}
        run = pilot(plan | {"workload": {"max_tokens": 8}}, "--quick", "--only", "performance")

    assert production.most_in_flight <= 2, run.output
    assert "against itself" in run.result["platforms"]["new"]["scope"]


@contextlib.contextmanager
def customer_of(url):
    body = json.dumps({"model": "sim", "prompt": "Once upon a time", "max_tokens": 30}).encode()
    stop = threading.Event()

    def ask():
        while not stop.wait(0.2):
            urllib.request.urlopen(url + "/v1/completions", body).close()

    thread = threading.Thread(target=ask)
    thread.start()
    time.sleep(0.5)
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_a_candidate_that_serves_somebody_else_is_left_alone(sim, pilot):
    plan = pair(sim, requirements={"features": ["streaming"]})
    with customer_of(plan["platforms"]["new"]["url"]):
        refused = pilot(plan, *FEATURES)
        plan["platforms"]["new"]["dedicated"] = False
        gentle = pilot(plan, *FEATURES)
    del plan["platforms"]["new"]["dedicated"]

    assert (refused.code, "serving somebody else" in refused.stderr) == (64, True), refused.output
    assert ("`dedicated: false`" in refused.stderr, refused.directory.exists()) == (True, False)
    assert (gentle.code, pilot(plan, *FEATURES).code) == (0, 0)


@pytest.mark.parametrize("kind", ["text", "image"])
def test_a_repeated_request_takes_under_a_kilobyte(sim, pilot, shakedown, tmp_path, kind):
    draw = random.Random(1)

    def row():
        noise = draw.randbytes(3500).hex()
        if kind == "text":
            return {"prompt": " ".join(noise[at : at + 6] for at in range(0, 6000, 6))}
        image = {"type": "image_url", "image_url": {"url": square(9, 9, 9) + "#" + noise}}
        return {"messages": [{"role": "user", "content": [image]}]}

    load = {"max_tokens": 16, "concurrency": [8], "context_ladder": [], "time_budget": "20s"}
    plan = pair(sim, workload=write_rows(tmp_path, [row() for _ in range(20)], **load))
    plan["requirements"] = {"errors": "0.1%"}
    run = pilot(plan, "--quick", "--only", "performance", "--platform", "new")

    [(requests,)] = query(run.directory, "SELECT count(*) FROM exchanges")
    assert requests > 2000, run.output
    assert (run.directory / "evidence.sqlite").stat().st_size / requests < 1000
    exported = shakedown("export", run.directory, "--format", "jsonl").stdout.splitlines()
    assert len(json.loads(exported[requests // 2])["request"]) > 7000


def test_a_run_that_cannot_fit_on_the_disk_does_not_start(sim, pilot):
    plan = pair(sim, operations={"drills": ["soak"], "soak": "8000h"})
    plan["workload"] = {"synthetic": {"input_tokens": "1000k"}}
    run = pilot(plan, "--only", "operations", timeout=30)

    assert (run.code, "its disk has" in run.stderr) == (64, True), run.output
