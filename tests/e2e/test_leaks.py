"""Keys and private text go only where they were meant to."""

import json
import os
import subprocess

import pytest

from gateway import gateway
from scenarios import FEATURES, NUMERICS, pair, write_rows

SECRET = "q7Zt0pVx93LmAa41"


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("ending", ["exit 1 # {port}", "exec BINARY sim --port {port}"])
@pytest.mark.parametrize("set_by", ["shell", "plan"])
def test_a_variable_that_a_server_prints_is_masked(sim, pilot, shakedown, binary, ending, set_by):
    plan = pair(sim)
    serve = "sh -c 'echo \"ERROR: started with $1 $2\"' server"
    launch = f'{serve} --hub "$HUB_LOGIN"; {ending}'.replace("BINARY", str(binary))
    versions = {"hub": {"command": 'echo "v1 $HUB_LOGIN"'}}
    plan["platforms"]["new"] = {"launch": launch, "versions": versions}
    env = {"HUB_LOGIN": f"first line\n{SECRET}"}
    if set_by == "plan":
        plan["platforms"]["new"]["env"], env = env, {}
    run = pilot(plan, *FEATURES, env=env)
    shakedown("judge", run.directory, "--share", run.directory / "logs/copy")

    # The run itself records the plan's `env`.
    written = everything_in(run.directory / ("logs" if set_by == "plan" else ""))
    assert b"started with --hub" in written
    assert SECRET.encode() not in written + run.output.encode()


def test_a_shared_copy_and_a_bug_report_hold_only_what_is_listed(
    sim, pilot, shakedown, binary, tmp_path
):
    plan = pair(sim)
    plan["platforms"]["new"] = {
        "launch": f"{binary} sim --port {{port}} --fault noise=2",
        "env": {"CUSTOMER": "acme-bank", "USE_GRAPHS": "1"},
        "extra_body": {"user": "acme-bank", "metadata": {"account": 4711471147}, "top_k": 1},
        "explanations": {"canaries-1": "acme-bank pulled the plug"},
    }
    run = pilot(plan, *NUMERICS)
    shared = shakedown("judge", run.directory, "--share", "copy")
    server = sim("--fault", "noise=2")
    bug = shakedown("replay", run.directory, "alone", "--url", server, "--out", "bug")

    assert (run.code, shared.code, bug.code) == (1, 1, 1), bug.output
    assert b"acme-bank" in (run.directory / "result.json").read_bytes()
    for folder in ["copy", "bug"]:
        sent = everything_in(tmp_path / folder)
        assert (b"acme-bank" in sent, b"4711471147" in sent) == (False, False), folder
        assert b"USE_GRAPHS" in sent


@pytest.mark.parametrize("named", [False, True])
def test_a_tenants_key_does_not_go_to_a_platform_with_its_own(sim, pilot, tmp_path, named):
    write_rows(tmp_path, [{"prompt": "Hello"}])
    tenant = {"file": "rows.jsonl", "headers": {"Authorization": "Bearer ${CHAT_KEY}"}}
    load = {"max_tokens": 4, "concurrency": [1], "context_ladder": [], "time_budget": "2s"}
    env = {"CHAT_KEY": SECRET, "VENDOR_KEY": "vendor-key-0123"}
    with gateway(sim()) as ours, gateway(sim()) as vendor:
        theirs = {"url": vendor.url, "api_key_env": "VENDOR_KEY"}
        theirs |= {"tenant_keys": ["chat"]} if named else {}
        plan = {"platforms": {"old": {"url": ours.url}, "new": theirs}}
        plan["workload"] = load | {"tenants": {"chat": tenant}}
        told = pilot(plan, "--dry-run", env=env).stdout
        plan["operations"] = {"drills": ["context_limit"]}
        pilot(plan, "--quick", "--only", "performance,operations", env=env)

    def keys(server):
        return {call.headers.get("authorization") for call in server.calls}

    assert f"Bearer {SECRET}" in keys(ours)
    assert keys(vendor) == {"Bearer vendor-key-0123"} | ({f"Bearer {SECRET}"} if named else set())
    assert ("does not get the key of the tenant chat" in told) == (not named)
    assert ("${VENDOR_KEY}" in told, SECRET in told) == (True, False)


def test_a_key_in_a_url_works_and_is_masked(sim, pilot):
    plan = pair(sim)
    for platform in plan["platforms"].values():
        platform["url"] += f"/v1?api_key={SECRET}"
        platform.pop("dedicated", None)
    run = pilot(plan, *NUMERICS)

    assert run.code == 0, run.output
    assert SECRET.encode() not in everything_in(run.directory) + run.output.encode()


def test_a_read_only_run_is_still_judged(sim, pilot, binary):
    run = pilot(pair(sim, "noise=2"), *NUMERICS)
    for path in [*run.directory.iterdir(), run.directory]:
        path.chmod(0o555)
    # Permissions do not bind root until it gives up that power.
    powerless = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    judged = subprocess.run([*powerless, binary, "judge", run.directory], capture_output=True)
    run.directory.chmod(0o755)

    assert (judged.returncode, b"new: NOT QUALIFIED" in judged.stdout) == (1, True), judged.stderr
    assert b"No report was written" in judged.stdout
    assert json.loads((run.directory / "result.json").read_text())["verdict"] == "not_qualified"
