"""`shakedown replay` tells a faulty server from a mended one, and trusts no stored run."""

import json
import re
import subprocess

import pytest

from scenarios import FEATURES, NUMERICS, flags, pair

SHOWS, GONE, UNKNOWN, USAGE = 1, 0, 2, 64
LOAD = ("--quick", "--only", "performance")


@pytest.fixture
def replay(shakedown):
    def run(pilot, expected, *args, **options):
        outcome = shakedown("replay", pilot.directory, *args, **options)
        assert outcome.code == expected, outcome.output
        return outcome.output

    return run


def recorded(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def test_a_fault_under_load_is_replayed_shrunk_and_reported(sim, pilot, replay, tmp_path):
    fault = "--tpot=1ms noise=2@streams=4"
    plan = pair(sim, fault)
    run = pilot(plan, *NUMERICS)
    command = f"shakedown replay {run.directory} correctness.under_load\n"
    assert command in run.stdout
    assert command in replay(run, 0)
    assert "shakedown replay DIR correctness.under_load" in (
        run.directory / "report.html"
    ).read_text("utf-8")

    shrunk = replay(run, SHOWS, "under_load", "--shrink", "--out", "bug")
    assert re.search(r"Shrunk to \d+ requests at 4 streams", shrunk), shrunk
    mended = sim("--tpot", "1ms")
    assert "GONE" in replay(run, GONE, "correctness.under_load", "--url", mended)
    assert "on trial" in replay(run, USAGE, "under_load", "--url", mended, "--reference", mended)
    assert "did not fail" in replay(run, USAGE, "alone")

    report = (tmp_path / "bug/README.md").read_text("utf-8")
    assert re.search(r"Expected  \".*\" as token \d+\n    Seen      \"", report), report
    vendor = sim("--tpot", "20ms", "--record", tmp_path / "record")
    subprocess.run(["sh", tmp_path / "bug/replay.sh", vendor], check=True, timeout=60)
    bodies = [path.read_text("utf-8") for path in (tmp_path / "bug/requests").iterdir()]
    got = recorded(tmp_path / "record")
    assert sorted(each["body"] for each in got) == sorted(bodies)
    assert max(each["in_flight"] for each in got) == 4


def test_a_restart_does_not_pass_for_a_fix(sim, pilot, replay):
    fault = "--tpot=1ms poison@streams=10"
    run = pilot(pair(sim, fault), *NUMERICS)
    restarted = sim(*flags(fault))
    assert "from before it in the run" in replay(run, SHOWS, "alone", "--url", restarted)
    evasive = sim("--fault", "error@share=0.3@requests=30")
    assert "HTTP 500" in replay(run, UNKNOWN, "alone", "--url", evasive, "--rounds", "2")


def test_a_slow_server_and_a_mended_one(sim, pilot, replay):
    plan = {
        "workload": {"concurrency": [2], "max_tokens": 2, "context_ladder": []},
        "requirements": {"ttft_p50": "60ms"},
        "platforms": {"new": {"url": sim("--ttft", "100ms", "--tpot", "2ms")}},
    }
    run = pilot(plan, *LOAD)
    replay(run, SHOWS, "ttft_p50")
    replay(run, GONE, "ttft_p50", "--url", sim("--ttft", "10ms", "--tpot", "2ms"))


def test_a_run_chooses_no_key_and_no_command(sim, pilot, replay, tmp_path, monkeypatch):
    key = "sk-0123456789abcdef"
    monkeypatch.setenv("NEW_KEY", key)
    url = sim("--fault", "ignore=json_schema", "--api-key-env", "NEW_KEY")
    new = {
        "url": url,
        "api_key_env": "NEW_KEY",
        "apply": f"echo --api-key {key} >>ran",
        "restore": "echo >>ran",
        "headers": {"X-Route": "$(touch injected)"},
    }
    run = pilot(
        {"requirements": {"features": ["json_schema"]}, "platforms": {"new": new}}, *FEATURES
    )
    (tmp_path / "ran").unlink()

    everywhere = {"SHAKEDOWN_REPLAY_API_KEY": key, "SHAKEDOWN_NEW_API_KEY": key}
    assert "gets no key" in replay(run, USAGE, "json_schema", env=everywhere)
    replay(run, SHOWS, "json_schema", "--url", url, env=everywhere)
    other = sim("--api-key-env", "NEW_KEY")
    assert "401" in replay(run, USAGE, "json_schema", "--plan", run.plan, "--url", other)
    replay(run, GONE, "json_schema", "--url", other, env=everywhere)
    replay(run, SHOWS, "json_schema", "--plan", run.plan, "--out", "bug")
    assert "bug" in replay(run, USAGE, "json_schema", "--dry-run", "--out", "bug")
    assert "capability.json_schema" in replay(run, USAGE, "json_shema")

    script = ["sh", "bug/replay.sh", url + "/v1/"]
    monkeypatch.setenv("API_KEY", key)
    said = subprocess.run(script, cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    assert "HTTP 200" in said
    files = [path for path in (tmp_path / "bug").rglob("*") if path.is_file()]
    assert not [path for path in files if key in path.read_text("utf-8")]
    assert not [*tmp_path.rglob("ran"), *tmp_path.rglob("injected")]
