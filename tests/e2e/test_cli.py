"""The commands as a user types them."""

import contextlib
import html.parser
import json
import os
import pty
import re
import shlex
import socket
import subprocess

import pytest

from gateway import gateway
from scenarios import FEATURES, NUMERICS, checks, flags, pair, query


def result_in(directory):
    return json.loads((directory / "result.json").read_text("utf-8"))


@pytest.fixture
def compare(shakedown):
    """compare(reference, candidate, *flags) runs without a plan, into `out`."""
    return lambda old, new, *more: shakedown(
        "run", "--reference", old, "--candidate", new, "--out", "out", *more
    )


@pytest.fixture
def closed_url():
    """An address on which nothing listens, held so that nothing else takes it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def test_two_urls_are_enough_and_the_reference_is_spared(sim, shakedown, tmp_path):
    risky = [f"crash@feature={name}" for name in ["prompt_logprobs", "n", "context_refusal"]]
    with gateway(sim(*flags(" ".join(risky))), delay=0.001) as old:
        new = sim("--slots", "4", "--tpot", "1ms")
        run = shakedown("run", "--reference", old.url, "--candidate", new, "--quick")
    assert run.code == 0, run.output
    assert "candidate: QUALIFIED for numerics only, on built-in prompts" in run.stdout
    assert old.most_in_flight == 2
    [directory] = (tmp_path / "runs").iterdir()
    assert f"Report: runs/{directory.name}/report.html" in run.stdout
    platforms = result_in(directory)["platforms"]
    assert "requests_per_s_at_slo" in platforms["candidate"]["metrics"]
    assert "requests_per_s_at_slo" not in platforms["reference"]["metrics"]


@pytest.mark.parametrize("ending", ["/", "/v1", "/v1/", "/v1/chat/completions"])
def test_url_spellings_and_the_model_is_found(sim, compare, tmp_path, ending):
    old, new = sim("--model", "one"), sim("--model", "other", "--fault", "corrupt")
    assert compare(old + ending, new + ending, *NUMERICS).code == 1
    platforms = result_in(tmp_path / "out")["platforms"]
    assert [platform["profile"]["model"] for platform in platforms.values()] == ["one", "other"]


def test_several_models_need_a_name(sim, compare):
    listing = (200, {"data": [{"id": "small"}, {"id": "sim"}]})
    url = sim("--fault", "corrupt")
    with gateway(url, lambda call: listing if call.path == "/v1/models" else None) as new:
        run = compare(sim(), new.url, *NUMERICS)
        assert run.code == 64
        assert re.search(r"several models: small, sim\n.*--model", run.stderr)
        assert compare(sim(), new.url, "--model", "sim", *NUMERICS).code == 1


PLAN = "platforms:\n  old:\n    url: URL\n  new:\n    url: URL/v1\n"
ROWS = "workload: {file: rows.jsonl}\n"
# The plan, then the place, the cause and the fix that the error must give.
WRONG_PLANS = {
    "key": (PLAN + "requirments: {}", "plan.yaml:6", "unknown key", "`requirements`"),
    "yaml": (PLAN + "name: a: b", "plan.yaml:6", "not YAML", "quote"),
    "unit": (PLAN + "requirements:\n  ttft_p99: 2", "plan.yaml:7", "duration", "50ms"),
    "tolerance": (PLAN + "requirements: {correctness: x}", "plan.yaml:6", "tolerance", "strict"),
    "reference": (PLAN + "reference: olde", "plan.yaml:6", "no platform", "`old`"),
    "empty": ("", "plan.yaml:1", "no platforms", "Add `platforms:`"),
    "url": (PLAN + "  x:\n    url: ftp://127.0.0.1", "plan.yaml:7", "ftp", "http"),
    "no_file": (PLAN + "workload: {file: no.jsonl}", "plan.yaml:6", "no file", "plan's folder"),
    "row": (PLAN + ROWS, "rows.jsonl:2", "no `prompt`", "Write a row like"),
    "no_key": (PLAN + "    api_key_env: UNSET_KEY", "plan.yaml:4", "UNSET_KEY", "Export"),
    "program": (PLAN + "  x:\n    launch: ./no {port}", "plan.yaml:6", "not found", "Install"),
    "authority": (
        PLAN + "  x:\n    url: https://127.0.0.1:CLOSED\n    ca_file: no.pem",
        "plan.yaml:6",
        "no.pem",
        "PEM",
    ),
}


@pytest.mark.parametrize("kind", WRONG_PLANS)
def test_a_wrong_plan_is_refused_before_any_request(sim, shakedown, closed_url, tmp_path, kind):
    text, place, cause, fix = WRONG_PLANS[kind]
    (tmp_path / "rows.jsonl").write_text('{"prompt": "Hello."}\n{"promt": "Hello."}\n')
    with gateway(sim()) as server:
        text = text.replace("URL", server.url).replace("CLOSED", closed_url.split(":")[-1])
        (tmp_path / "plan.yaml").write_text(text)
        run = shakedown("run", "plan.yaml")
    assert (run.code, run.stdout, len(server.calls)) == (64, "", 0), run.output
    assert re.search(f"{place}: .*{cause}.*\n.*{fix}", run.stderr), run.stderr
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run", "nothing to compare"),
        ("run missing.yaml", "missing.yaml"),
        ("run plan.yaml --quik", "The nearest is --quick"),
        ("run plan.yaml --api-key hunter2", "Keys come from the environment"),
        ("jugde runs/pilot", "Did you mean `judge`"),
        ("plan.yaml", "Did you mean `run plan.yaml`"),
        ("run plan.yaml --only corectness", "Did you mean `correctness`"),
        ("run plan.yaml --platform nwe", "Did you mean `new`"),
        ("run plan.yaml --model sim", "without a plan"),
        ("run plan.yaml --reference accepted", "there is no directory accepted"),
        ("run plan.yaml --resume", "--out"),
        ("run plan.yaml --out plan.yaml", "plan.yaml"),
        ("judge nowhere", "nowhere"),
        ("merge nowhere --out runs", "nowhere"),
    ],
)
def test_a_wrong_command_is_refused(sim, shakedown, tmp_path, words, message):
    (tmp_path / "plan.yaml").write_text(PLAN.replace("URL", sim()))
    run = shakedown(*words.split())
    assert run.code == 64, run.output
    assert message in run.stderr
    assert "hunter2" not in run.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["plan.yaml"]


@pytest.mark.parametrize("mistake", ["address", "model", "not_an_api"])
def test_a_wrong_server_is_refused_before_any_load(sim, compare, closed_url, tmp_path, mistake):
    with gateway(sim()) as old, gateway("", lambda call: (404, "no such page")) as site:
        new, message = {
            "address": (closed_url, "that the server is running"),
            "model": (sim("--model", "other"), "It serves other"),
            "not_an_api": (site.url, "OpenAI-compatible"),
        }[mistake]
        run = compare(old.url, new, "--model", "sim")
    assert run.code == 64, run.output
    assert re.search(f"--candidate: .*\n.*{message}", run.stderr), run.stderr
    assert sum((call.body or {}).get("max_tokens", 0) for call in old.calls) < 32
    assert not (tmp_path / "out").exists()


def test_a_dry_run_contacts_and_starts_nothing(sim, pilot, tmp_path):
    with gateway(sim()) as old:
        platforms = {"old": {"url": old.url}, "new": {"launch": "touch started-{port}"}}
        run = pilot({"platforms": platforms}, "--dry-run")
    assert (run.code, old.calls) == (0, [])
    for expected in [old.url, "touch started-{port}", "correctness: about", "Time: roughly"]:
        assert expected in run.stdout
    assert list(tmp_path.iterdir()) == [run.plan]


def test_only_limits_the_work_and_the_verdicts_scope(sim, pilot):
    run = pilot(pair(sim, "noise=1", requirements={"features": ["stop"]}), *FEATURES)
    assert "new: QUALIFIED for the required features only" in run.stdout
    assert re.search("Not examined:.*correctness, performance", run.stdout)
    kinds = {kind for (kind,) in query(run.directory, "SELECT kind FROM records")}
    assert not kinds & {"answer", "load_step"}


@pytest.mark.parametrize("stage", ["capability", "storage"])
def test_a_run_that_judges_nothing_does_not_qualify(sim, pilot, stage):
    assert pilot(pair(sim), "--quick", "--only", stage).code == 2


def test_judge_repeats_the_result_with_no_server(binary, pilot, shakedown):
    launch = f"{shlex.quote(str(binary))} sim --port {{port}}"
    platforms = {"old": {"launch": launch}, "new": {"launch": launch + " --fault noise=1"}}
    run = pilot({"platforms": platforms}, *NUMERICS)
    files = [run.directory / name for name in ["result.json", "report.html"]]
    before = [path.read_bytes() for path in files]
    for path in [*files, run.plan]:
        path.unlink()
    again = shakedown("judge", run.directory)
    assert (again.code, again.stdout, again.stderr) == (1, run.stdout, "")
    assert [path.read_bytes() for path in files] == before


def test_judge_takes_stricter_limits(sim, pilot, shakedown):
    plan = pair(sim, "noise=0.4", requirements={"correctness": "lenient"})
    run = pilot(plan, *NUMERICS)
    assert run.code == 0, run.output
    for needs, code in [
        ({"correctness": "strict"}, 1),
        ({"correctness": "lenient", "ttft_p99": "1s"}, 2),
        ({"correctness": "lenient", "context": 4096}, 2),
        ({"correctness": "lenient"}, 0),
    ]:
        run.plan.write_text(json.dumps(plan | {"requirements": needs}))
        assert shakedown("judge", run.directory, "--plan", run.plan).code == code, needs


def test_judge_refuses_a_plan_for_other_weights(sim, pilot, shakedown):
    plan = pair(sim, requirements={"features": ["stop"]})
    plan["platforms"]["new"]["precision"] = "fp8"
    run = pilot(plan, *FEATURES)
    for change, code in [({"model": "sim"}, 0), ({"model": "big"}, 64), ({"precision": "fp4"}, 64)]:
        platforms = plan["platforms"] | {"new": plan["platforms"]["new"] | change}
        run.plan.write_text(json.dumps(plan | {"platforms": platforms}))
        again = shakedown("judge", run.directory, "--plan", run.plan)
        assert (again.code, "in the run" in again.stderr) == (code, code == 64), again.output


def test_judge_takes_new_prices(sim, pilot, shakedown):
    plan = pair(sim, "--slots=2 --tpot=2ms", workload={"max_tokens": 8, "concurrency": [1, 2]})
    plan["platforms"]["new"]["cost"] = {"rental_per_hour": 2}
    run = pilot(plan, "--quick", "--only", "performance")

    def cost():
        return run.result["platforms"]["new"]["metrics"]["cost_per_million_output_tokens"]["value"]

    before = cost()
    plan["platforms"]["new"]["cost"] = {"rental_per_hour": 6}
    run.plan.write_text(json.dumps(plan))
    shakedown("judge", run.directory, "--plan", run.plan)
    assert cost() == pytest.approx(3 * before)


def test_an_existing_run_is_not_overwritten(sim, compare, tmp_path):
    old, new = sim(), sim("--fault", "corrupt")
    assert compare(old, new, *NUMERICS).code == 1
    before = result_in(tmp_path / "out")
    for more, message in [((), "holds a run already"), (("--resume",), "another plan")]:
        run = compare(old, old, *NUMERICS, *more)
        assert run.code == 64
        assert message in run.stderr
    assert result_in(tmp_path / "out") == before


def test_progress_is_plain_lines_in_a_log(sim, pilot):
    run = pilot(pair(sim, "corrupt"), *NUMERICS)
    assert "new: answering 8 prompts\n" in run.stderr
    assert "\x1b" not in run.output
    assert "answering" not in run.stdout


def test_progress_is_a_bar_on_a_terminal(binary, sim, tmp_path):
    new = sim(*flags("--tpot=3ms corrupt"))
    command = [binary, "run", "--reference", sim(), "--candidate", new, *NUMERICS]
    screen, terminal = pty.openpty()
    options = {"stdout": terminal, "stderr": terminal, "env": {"TERM": "xterm"}, "cwd": tmp_path}
    shown = b""
    with subprocess.Popen(command, **options), os.fdopen(screen, "rb", buffering=0) as reader:
        os.close(terminal)
        with contextlib.suppress(OSError):
            while chunk := reader.read(4096):
                shown += chunk
    assert re.search(rb"\r\x1b\[Kcandidate: answering 8 prompts \[#+-+\] \d+%, .* left", shown)
    assert re.search(rb"\x1b\[[\d;]+mNOT QUALIFIED", shown)


MARKUP = "<script>alert(1)</script><img src=x onerror=alert(1)>\x1b[2J\x1b]0;title\x07"


def tags_in(page):
    tags = set()
    parser = html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.feed(page)
    return tags


@pytest.mark.parametrize("place", ["answer", "error"])
def test_a_servers_text_stays_text(sim, pilot, place):
    def speak(body):
        return body.replace(b'"content":" ', b'"content":' + json.dumps(MARKUP).encode()[:-1])

    def complain(call):
        fails = (call.body or {}).get("max_tokens", 0) > 16
        return (500, {"error": {"message": MARKUP}}) if fails else None

    plan = pair(sim, "--dialect=text")
    meddling = {"rewrite": speak} if place == "answer" else {"intercept": complain}
    with gateway(plan["platforms"]["new"]["url"], **meddling) as new:
        plan["platforms"]["new"]["url"] = new.url
        run = pilot(plan | {"name": MARKUP}, *NUMERICS)
    assert ("alone" if place == "answer" else "answered") in checks(run, "fail"), run.output
    page = (run.directory / "report.html").read_text("utf-8")
    assert not tags_in(page) & {"script", "img"}
    assert not re.search("[\x1b\x07]", run.output + page)
    assert re.sub("<[^>]*>", "", page).count("&lt;script&gt;") > 2
