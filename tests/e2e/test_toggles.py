"""The toggles stage on launched simulators."""

import json
import shlex
import signal
import subprocess

import pytest

from conftest import started


@pytest.fixture
def plan_of(binary, sim):
    def plan(faults, toggles, tpot="1ms", **more):
        launch = (
            f"{shlex.quote(str(binary))} sim --port {{port}} --tpot {tpot} {{toggles}} {faults}"
        )
        young = {"launch": launch, "toggles": toggles, "cost": {"rental_per_hour": 3}}
        return {
            "workload": {"max_tokens": 8, "concurrency": [1, 8]},
            "requirements": {"correctness": "lenient"},
            "platforms": {"reference": {"url": sim()}, "young": young},
        } | more

    return plan


def switches(*names):
    return {name: {"args": f"--option {name}"} for name in names}


def test_a_resumed_search_finds_the_sets_and_later_stages_use_its_choice(
    plan_of, binary, shakedown, sim, tmp_path
):
    faults = (
        "--fault no_start@with=compile --fault corrupt@streams=3@with=graph@with=fused "
        "--speedup 2@with=graph --speedup 1.4@with=fused"
    )
    toggles = switches("graph", "compile") | {"fused": {"env": {"FUSED": "fused"}}}
    plan = plan_of(faults + ' --option "${FUSED:-plain}"', toggles, tpot="3ms")
    (tmp_path / "plan.yaml").write_text(json.dumps(plan))
    command = ["run", "plan.yaml", "--quick", "--out", "run", "--only", "toggles,performance"]
    with started([binary, *command], cwd=tmp_path, stderr=subprocess.PIPE) as first:
        assert any("launch 4," in line for line in first.stderr)
        first.send_signal(signal.SIGINT)
        first.communicate(timeout=30)
        assert first.returncode == 130

    run = shakedown(*command, "--resume", timeout=120)

    assert run.code == 0, run.output
    assert "launch 3," not in run.stderr
    text = (tmp_path / "run/result.json").read_text()
    result = json.loads(text)
    found = result["platforms"]["young"]["toggles"]
    assert found["recommended"] == ["graph"]
    assert found["failing"] == [["compile"], ["graph", "fused"]]
    assert [each["kind"] for each in found["failures"]] == ["fails_to_start", "wrong_under_load"]
    assert found["features"]["graph"]["with"]["fused"] == "fails"
    assert found["features"]["compile"]["gain"] is None
    assert found["gain_over_all_off"]["value"] > 1.3
    assert "--option graph" in found["launch_line"]
    later = result["platforms"]["young"]["metrics"]["output_tokens_per_s_at_slo"]["value"]
    assert later > 1.2 * found["history"][0]["rate"]
    assert "graph + fused: wrong output under load" in run.stdout
    assert 'id="toggles"' in (tmp_path / "run/report.html").read_text()
    assert shakedown("judge", "run").code == 0
    assert (tmp_path / "run/result.json").read_text() == text
    assert [each["name"] for each in result["cost"]["ranking"][0]["disabled_features"]] == ["fused"]

    assert "shakedown replay run toggles.graph+fused --url URL" in run.stdout
    replay = ["replay", "run", "toggles.graph+fused", "--url"]
    faulty = shakedown(
        *replay, sim("--tpot", "1ms", "--fault", "corrupt@streams=3"), "--out", "bug"
    )
    assert faulty.code == 1, faulty.output
    report = (tmp_path / "bug/README.md").read_text()
    assert "--option graph" in report
    assert "FUSED: fused" in report
    mended = shakedown(*replay, sim("--tpot", "1ms"))
    assert mended.code == 0, mended.output
    assert shakedown("replay", "run", "toggles.compile", "--dry-run", "--out", "start").code == 2
    assert "--option compile" in (tmp_path / "start/README.md").read_text()


def test_crashes_hangs_and_what_only_the_full_check_sees_are_told_apart(
    plan_of, pilot, shakedown, sim
):
    faults = (
        "--fault crash@streams=4@with=a --fault hang@streams=4@with=b "
        "--fault corrupt@prompt=500@with=c --speedup 2@with=c"
    )
    mode = {"args": "--option {value}", "values": ["safe", "a", "b", "c"]}
    plan = plan_of(faults, {"mode": mode}, timeouts={"first_token": "500ms", "gap": "500ms"})
    run = pilot(plan, "--quick", "--only", "toggles", timeout=120)

    assert run.code == 0, run.output
    found = run.result["platforms"]["young"]["toggles"]
    assert found["recommended"] == ["mode=safe"]
    assert {each["toggles"][0]: each["kind"] for each in found["failures"]} == {
        "mode=a": "crashes",
        "mode=b": "hangs",
        "mode=c": "wrong_output",
    }
    sound = sim("--tpot", "1ms")
    for value, fault in zip(
        "abc", ["crash@streams=4", "hang@streams=4", "corrupt@prompt=500"], strict=True
    ):
        for url, code in [(sim("--tpot", "1ms", "--fault", fault), 1), (sound, 0)]:
            replayed = shakedown("replay", run.directory, f"toggles.mode={value}", "--url", url)
            assert replayed.code == code, replayed.output


def test_a_toggle_that_inflates_its_token_counts_is_not_taken_for_faster(plan_of, pilot):
    faults = "--fault wrong=usage@with=liar --speedup 0.7@with=liar"
    run = pilot(plan_of(faults, switches("liar"), tpot="3ms"), "--quick", "--only", "toggles")

    assert run.result["platforms"]["young"]["toggles"]["recommended"] == [], run.output


def test_a_platform_on_which_nothing_works_is_not_qualified(plan_of, pilot):
    run = pilot(plan_of("--fault no_start", switches("a")), "--quick", "--only", "toggles")

    assert run.code == 1, run.output
    assert "failed to start" in run.finding("young", "recommendation")["summary"]
    assert not run.result["platforms"]["young"]["toggles"]["confirmed"]


def test_a_dry_run_lists_the_toggles_and_launches_nothing(plan_of, pilot):
    run = pilot(plan_of("", switches("a", "b")), "--dry-run")

    assert "of 4 combinations" in run.stdout
    assert "b: --option b" in run.stdout
    assert not run.directory.exists()


@pytest.mark.parametrize(
    ("toggle", "cause"),
    [
        ({"args": "--a # why"}, "would not read `# why`"),
        ({"args": "--a; true"}, "would not read `; true`"),
        ({"args": "--a '{"}, "Close each quote"),
        ({"args": "--a {value}"}, "no `values`"),
        ({"env": {"FAST": "1"}}, "FAST is set as the toggle a sets it"),
    ],
)
def test_a_toggle_that_would_hide_another_or_never_be_off_is_refused(plan_of, pilot, toggle, cause):
    run = pilot(plan_of("", {"a": toggle}), "--dry-run", env={"FAST": "1"})
    assert run.code == 64
    assert cause in run.stderr


def test_arguments_on_several_lines_stay_in_one_command(plan_of, pilot):
    run = pilot(plan_of("", {"a": {"args": '--x \\\n  \'{"k": "a;b"}\'\n--y\n'}}), "--dry-run")
    assert """a: --x '{"k": "a;b"}' --y\n""" in run.stdout
