"""Telemetry, power and logs beside real runs, with sources that work and sources that don't."""

import base64
import contextlib
import http.server
import json
import os
import pathlib
import shlex
import shutil
import socket
import subprocess
import threading
import time
import urllib.request

import pytest

from conftest import started
from test_transport import certificate

# Four streams keep the simulator's four slots busy, and each device then draws 400 W.
SIM = ["--slots", "4", "--ttft", "10ms", "--tpot", "10ms", "--devices", "2"]
WORKLOAD = {"max_tokens": 12, "concurrency": [4], "context_ladder": [], "time_budget": "15s"}
LOAD = ["--quick", "--only", "performance"]


def load(pilot, platform, env=None, **plan):
    return pilot({"workload": WORKLOAD, "platforms": {"box": platform}} | plan, *LOAD, env=env)


def box(run):
    return run.result["platforms"]["box"]


def sources(run):
    return {source["name"]: source for source in box(run)["telemetry"]["sources"]}


def script(path, text):
    path.write_text("#!/bin/sh\n" + text)
    path.chmod(0o755)
    return path


def processes_with(word):
    found = []
    for path in pathlib.Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            found += [path] if word.encode() in path.read_bytes() else []
    return found


@contextlib.contextmanager
def serving(documents, tls=None):
    """Answers each path with its document; one that is None hangs. Gives the URL and the calls."""
    calls, over = [], threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            calls.append((self.path, self.headers.get("Authorization")))
            document = documents.get(self.path, "")
            if document is None:
                over.wait(60)
                return
            self.send_response(200 if document else 404)
            self.end_headers()
            self.wfile.write(json.dumps(document).encode())

        def log_message(self, *args):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}", calls
        over.set()
        server.shutdown()


def test_energy_is_measured_while_other_sources_fail(sim, pilot, shakedown, tmp_path):
    url = sim(*SIM)
    stuck = script(tmp_path / "stuck-meter", "trap '' TERM\nwhile sleep 1; do :; done\n")
    with serving({"/metrics": None}) as (hung, _):
        broken = [
            f"{url}/absent",
            hung,
            {"command": str(stuck)},
            {"command": "head -c 5000000 /dev/zero"},
            {"command": "echo no driver >&2; exit 9"},
            {"file": "absent.csv"},
        ]
        again = {"url": "/device-metrics", "name": "again"}
        telemetry = [f"{url}/device-metrics", again, "host", *broken]
        run = load(pilot, {"url": url, "devices": 2, "telemetry": telemetry})

    metrics = {name: metric["value"] for name, metric in box(run)["metrics"].items()}
    assert 700 < metrics["power_w"] <= 800.01, run.output
    assert "device boundary, 2 devices" in run.stdout
    rate = metrics["output_tokens_per_s_at_slo"]
    assert metrics["joules_per_output_token"] == pytest.approx(metrics["power_w"] / rate, rel=0.1)
    (energy,) = box(run)["telemetry"]["energy"]
    assert energy["counter_j"] == pytest.approx(energy["joules"], rel=0.1)

    read = sources(run)
    assert sum(source["samples"] == 0 for source in read.values()) == len(broken)
    assert "no driver" in read["echo no driver >&2; exit 9"]["last_error"]
    assert (read["engine"]["formats"], read["host"]["formats"]) == (["vllm"], ["proc"])
    assert processes_with(str(stuck)) == []
    assert "Power over time" in (run.directory / "report.html").read_text()

    first = (run.directory / "result.json").read_bytes()
    shakedown("judge", run.directory)
    assert (run.directory / "result.json").read_bytes() == first


def test_a_tool_behind_exec_and_redfish_keep_their_boundaries_and_keys(sim, pilot, tmp_path):
    remote = tmp_path / "remote"
    remote.mkdir()
    rows = "index, power.draw [W]\\n0, 300 W\\n1, 250 W\\n2, 70 W\\n"
    script(remote / "nvidia-smi", f"printf '{rows}'\n")
    hop = script(tmp_path / "hop", f'PATH={shlex.quote(str(remote))}:$PATH exec "$@"\n')
    chassis = "/redfish/v1/Chassis"
    documents = {
        chassis: {"Members": [{"@odata.id": f"{chassis}/gpu"}, {"@odata.id": f"{chassis}/1"}]},
        f"{chassis}/gpu": {"ChassisType": "Module", "Power": {"@odata.id": f"{chassis}/gpu/Power"}},
        f"{chassis}/gpu/Power": {"PowerControl": [{"PowerConsumedWatts": 300}]},
        f"{chassis}/1": {"EnvironmentMetrics": {"@odata.id": f"{chassis}/1/EnvironmentMetrics"}},
        f"{chassis}/1/EnvironmentMetrics": {"PowerWatts": {"Reading": 1500}},
    }
    env = {"BOX_KEY": "platform-key-1", "BMC_USER": "viewer", "BMC_PASSWORD": "bmc-secret-2"}
    with (
        serving(documents, certificate(tmp_path, "127.0.0.1")) as (bmc, bmc_calls),
        serving({}) as (other, other_calls),
    ):
        login = {"user_env": "BMC_USER", "password_env": "BMC_PASSWORD", "ca_file": "ca.pem"}
        telemetry = [
            {"tool": "nvidia-smi", "devices": [0, 1]},
            {"redfish": bmc} | login,
            f"{other}/m?token=url-secret-3",
        ]
        platform = {"url": sim(*SIM), "exec": str(hop), "api_key_env": "BOX_KEY"}
        run = load(pilot, platform | {"telemetry": telemetry}, env)

    watts = {row["boundary"]: row["power_w"] for row in box(run)["telemetry"]["energy"]}
    assert watts == pytest.approx({"device": 550, "node": 1500}), run.output
    basic = base64.b64encode(b"viewer:bmc-secret-2")
    assert {key for _, key in bmc_calls} == {f"Basic {basic.decode()}"}
    assert {key for _, key in other_calls} == {None}
    stored = b"".join(path.read_bytes() for path in run.directory.rglob("*") if path.is_file())
    assert not any(
        secret in stored for secret in (b"platform-key-1", b"bmc-secret-2", b"url-secret-3", basic)
    )


def test_logs_are_matched_and_can_be_matched_again(pilot, shakedown, tmp_path):
    (tmp_path / "host.log").write_text("CUDA out of memory. That was yesterday.\n")
    (tmp_path / "ours.yaml").write_text("- {name: fan, pattern: 'fan \\d+ stopped', meaning: Hot.}")
    rotate = "mv host.log host.1; echo 'fan 3 stopped' > host.log"
    late = f"echo history; sleep 1; {rotate}; echo 'ERROR pump dry, key s3cret-value'; sleep 600"
    faults = ["--fault", "xid=79@requests=8", "--fault", "log=enforce_eager=False"]
    platform = {
        "launch": shlex.join(["shakedown", "sim", *SIM, *faults]) + " --port {port}",
        "api_key_env": "BOX_KEY",
        "telemetry": ["/device-metrics"],
        "logs": ["host.log", {"command": late, "name": "journal"}],
    }
    needs = {"observability": ["kernel_errors", "queue"]}
    env = {"BOX_KEY": "s3cret-value"}
    run = load(pilot, platform, env, signatures="ours.yaml", requirements=needs)

    def found():
        logs = box(run)["telemetry"]["logs"]
        return {row["signature"]: (row["count"], row["earlier"]) for row in logs}

    assert found() == {"nvidia_xid 79": (1, 0), "fan": (1, 0), "out_of_memory": (0, 1)}, run.output
    assert "fell off the bus" in " ".join(run.stdout.split())
    assert run.finding("box", "observability")["status"] == "pass"

    plan = json.loads(run.plan.read_text())
    plan["signatures"] = [{"name": "pump", "pattern": "pump dry", "meaning": "No coolant."}]
    plan["requirements"] = {"observability": ["per_tenant"]}
    run.plan.write_text(json.dumps(plan))
    assert shakedown("judge", run.directory, "--plan", run.plan).code == 1
    assert found()["pump"] == (1, 0)
    assert "s3cret-value" not in (run.directory / "result.json").read_text()


def test_a_server_without_metrics_is_asked_once_and_nothing_is_said(sim, pilot):
    run = load(pilot, {"url": sim("--no-metrics", "--tpot", "1ms")})

    assert sources(run)["engine"]["failures"] == 1
    assert "power_w" not in box(run)["metrics"]
    said = run.stdout.partition("Report:")[0].lower()
    assert not any(word in said for word in ("metrics", "power", "telemetry"))


@pytest.fixture
def prometheus(tmp_path):
    """prometheus(*urls) starts a real one that scrapes them, and gives its URL."""
    program = shutil.which(os.environ.get("SHAKEDOWN_PROMETHEUS") or "prometheus")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "no prometheus in SHAKEDOWN_PROMETHEUS or on PATH"
        )

    def job(name, url):
        host, _, path = url.removeprefix("http://").partition("/")
        return {
            "job_name": name,
            "metrics_path": f"/{path}",
            "static_configs": [{"targets": [host]}],
        }

    def start(**jobs):
        scrapes = [job(name, url) for name, url in jobs.items()]
        config = {"global": {"scrape_interval": "250ms"}, "scrape_configs": scrapes}
        (tmp_path / "prometheus.yml").write_text(json.dumps(config))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=series"]
        command = [program, *flags, f"--web.listen-address={address}"]
        stack.enter_context(started(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            query = f"http://{address}/api/v1/query?query=up"
            with contextlib.suppress(OSError), urllib.request.urlopen(query, timeout=5) as reply:
                if len(json.load(reply)["data"]["result"]) == len(jobs):
                    return f"http://{address}"
            time.sleep(0.2)
        pytest.fail("Prometheus scraped nothing in a minute")

    with contextlib.ExitStack() as stack:
        yield start


def test_through_a_real_prometheus(prometheus, sim, pilot):
    url, neighbor = sim(*SIM), sim("--devices", "8")
    server = prometheus(
        gpus=f"{url}/device-metrics", engine=f"{url}/metrics", other=f"{neighbor}/device-metrics"
    )
    source = {"prometheus": server, "selector": 'job=~"gpus|engine"', "name": "prometheus"}
    run = load(pilot, {"url": url, "devices": 2, "telemetry": [source], "engine_metrics": False})

    assert sources(run)["prometheus"]["formats"] == ["dcgm-exporter", "vllm"]
    assert "2 devices" in box(run)["metrics"]["power_w"]["note"], run.output
    assert 600 < box(run)["metrics"]["power_w"]["value"] <= 820
    assert box(run)["telemetry"]["readings"]["engine"]["running"]["highest"] == 4


def test_a_real_llama_server_shows_its_queue(pilot, llama_server, tiny_model):
    program = shlex.join([str(llama_server), "--model", str(tiny_model("f16"))])
    launch = f"{program} --port {{port}} --parallel 1 -c 2048 --threads 1 --metrics"
    run = load(pilot, {"launch": launch}, telemetry_period="100ms")

    telemetry = box(run)["telemetry"]
    assert 1 <= telemetry["readings"]["engine"]["queue"]["highest"] <= 4
    assert telemetry["readings"]["engine"]["output_tokens"]["growth"] > 0
    assert telemetry["scorecard"]["queue"]["status"] == "shown"
    assert telemetry["scorecard"]["memory_pressure"]["status"] != "shown"
    assert sources(run)["server log at launch"]["lines"] > 0
    assert telemetry["logs"] == []


def test_a_crash_counts_until_its_log_explains_it(pilot, shakedown):
    faults = "--fault 'log=ERROR pump dry@uptime=4.2s' --fault crash@uptime=4.5s"
    sound = f"shakedown sim {shlex.join(SIM)} --port {{port}}"
    plan = {
        "operations": {"drills": ["soak"], "soak": "4s"},
        "requirements": {"unexplained_failures": 0},
        "platforms": {
            "box": {"launch": f"test -e once && exec {sound}; touch once; exec {sound} {faults}"}
        },
    }
    run = pilot(plan | {"stages": ["operations"]}, "--quick")

    def judged(**terms):
        run.plan.write_text(json.dumps(plan | terms))
        shakedown("judge", run.directory, "--plan", run.plan)
        return run.finding("box", "unexplained_failures")["status"]

    assert run.finding("box", "unexplained_failures")["status"] == "fail", run.output
    assert judged(signatures=[{"pattern": "pump dry", "meaning": "No coolant."}]) == "pass"
    stated = {row["id"]: "A switch was rebooted." for row in box(run)["telemetry"]["failures"]}
    plan["platforms"]["box"]["explanations"] = stated
    assert judged() == "inconclusive"
    assert "A switch was rebooted." in (run.directory / "report.html").read_text()
