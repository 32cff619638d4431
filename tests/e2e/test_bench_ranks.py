"""Several processes share one load, and `merge` joins what they saw."""

import contextlib
import os
import shutil
import signal
import statistics
import subprocess
import time

import pytest

from conftest import started
from scripted import Scripted, Whole, bench, strict_json, words

LOAD = ("--backend", "openai-chat", "--isl", 12, "--random-prefix-len", 30, "--osl", 2)
LOAD += ("--request-id-prefix", "0", "--save-detailed", "--num-prompts", 12)


def result_in(folder):
    return strict_json((folder / "result.json").read_text())


@pytest.fixture
def launch(binary, tmp_path):
    """launch(url, [(flags, variables), ...]) runs ranks side by side, and gives their outcomes."""

    def run(url, ranks):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "cwd": tmp_path}
        with contextlib.ExitStack() as stack:
            children = [
                stack.enter_context(
                    started(
                        [binary, "bench", "--base-url", url, *LOAD, *flags],
                        env=os.environ | {name: str(value) for name, value in variables.items()},
                        **pipes,
                    )
                )
                for flags, variables in ranks
            ]
            outputs = [child.communicate(timeout=90)[0] for child in children]
        return [child.returncode for child in children], "".join(outputs)

    return run


def pair(*flags):
    return [(("--rank", rank, "--ranks", 2, *flags), {}) for rank in (0, 1)]


@pytest.fixture
def mpirun(binary, tmp_path):
    if not shutil.which("mpirun"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("mpirun is not on PATH")

    def run(*flags):
        command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 3, binary, "bench"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with started([*command, *LOAD, *flags], cwd=tmp_path, **pipes) as child:
            output = child.communicate(timeout=90)[0]
        return child.returncode, output

    return run


def test_mpirun_ranks_send_the_one_schedule_between_them(mpirun, shakedown, tmp_path):
    flags = ("--num-prompts", 31, "--request-rate", 60, "--seed", 5)
    with Scripted() as server, Scripted() as other:
        _, output = mpirun("--base-url", server.url, *flags, "--out", "run")
        alone = bench(shakedown, tmp_path, other.url, *flags, small=LOAD)

    merged = result_in(tmp_path / "run")
    assert output.count("Serving Benchmark Result") == 1
    assert "Clock skew" in output
    assert sorted(int(call.id) for call in server.measured) == list(range(31))
    assert merged["start_times"] == pytest.approx(alone.result["start_times"], abs=1e-6)
    assert len({tuple(call.prompt.split()[:26]) for call in server.measured}) == 1
    assert len({call.prompt for call in server.measured}) == 31
    assert merged["median_ttft_ms"] == pytest.approx(1000 * statistics.median(merged["ttfts"]))
    own = merged["shakedown"]
    assert [client["requests"] for client in own["clients"]] == [11, 10, 10]
    # One host has one clock.
    assert own["clock_skew_ms"] <= own["clock_skew_uncertainty_ms"] + 0.1

    shakedown("merge", *(f"run/rank-{rank}" for rank in (2, 0, 1)), "--out", "joined")
    assert result_in(tmp_path / "joined") == merged
    shutil.rmtree(tmp_path / "run")
    (tmp_path / "joined/result.json").unlink()
    shakedown("judge", "joined")
    assert result_in(tmp_path / "joined") == merged


def test_one_ranks_failure_does_not_make_mpirun_end_the_others(mpirun, tmp_path):
    def script(call):
        if int(call.id) % 3 == 1:
            return [Whole(500, {"error": "broken"})]
        time.sleep(0.3 if int(call.id) % 3 == 2 else 0)
        return words(call)

    with Scripted(script) as server:
        flags = ("--max-concurrency", 3, "--result-dir", "results", "--result-filename", "r.json")
        code, output = mpirun("--base-url", server.url, *flags)

    result = strict_json((tmp_path / "results/r.json").read_text())
    assert (code, result["completed"], result["failed"]) == (1, 8, 4), output
    assert result["max_concurrency"] == 3
    assert result["max_concurrent_requests"] <= 3


@pytest.mark.parametrize(
    ("index", "common"),
    [
        ("SLURM_PROCID", {"SLURM_JOB_ID": 9, "SLURM_STEP_ID": 0, "SLURM_STEP_NUM_TASKS": 2}),
        ("JOB_COMPLETION_INDEX", {"JOB_COMPLETIONS": 2}),
    ],
)
def test_a_launchers_variables_make_ranks(launch, tmp_path, index, common):
    with Scripted(lambda call: (time.sleep(0.05), words(call))[1]) as server:
        flags = ("--out", "run", "--max-concurrency", 4)
        _, output = launch(server.url, [(flags, common | {index: rank}) for rank in (0, 1)])

    result = result_in(tmp_path / "run")
    assert (result["completed"], len(server.measured)) == (12, 12), output
    assert 2 <= result["max_concurrent_requests"] <= 4


def test_ranks_with_no_shared_disk_start_on_time_and_ask_the_server_for_its_clock(
    launch, shakedown, tmp_path
):
    start = time.time() + 1
    with Scripted(clock_ahead=30) as server:
        flags = ("--ranks", 2, "--start-at", start)
        launch(server.url, [((*flags, "--rank", n, "--out", f"host-{n}"), {}) for n in (0, 1)])

    outcome = shakedown("merge", "host-0", "host-1", "--out", "load.json")

    assert min(call.arrived for call in server.measured) >= start
    assert len({tuple(call.prompt.split()[:26]) for call in server.measured}) == 1
    own = strict_json((tmp_path / "load.json").read_text())["shakedown"]
    assert own["clock_skew_ms"] <= own["clock_skew_uncertainty_ms"] < 1000, outcome.output
    for client in own["clients"]:
        assert client["clock_ahead_ms"]["low"] <= -30000 <= client["clock_ahead_ms"]["high"]
    assert "share alone" in str(result_in(tmp_path / "host-0/rank-0")["shakedown"]["warnings"])


def test_ranks_that_never_overlapped_are_no_valid_load(launch, shakedown):
    with Scripted() as server:
        for rank in pair("--out", "run", "--rendezvous-timeout", "300ms"):
            codes, output = launch(server.url, [rank])
            assert codes == [0]
            assert "started alone" in output

    outcome = shakedown("merge", "run")

    assert outcome.code == 2
    assert "never had their whole load" in outcome.stdout


def test_ranks_with_different_loads_send_nothing(launch):
    with Scripted() as server:
        ranks = [pair("--out", "run", "--seed", seed)[seed] for seed in (0, 1)]
        codes, output = launch(server.url, ranks)

    assert (codes, server.measured) == ([64, 64], [])
    assert "rank 1 was given another load" in output


def test_merge_names_a_missing_doubled_foreign_or_unfinished_shard(
    launch, shakedown, binary, tmp_path
):
    with Scripted() as server:
        launch(server.url, pair("--out", "a"))
        launch(server.url, pair("--out", "b"))
    with Scripted(lambda call: (time.sleep(5), [])[1]) as server:
        command = [binary, "bench", "--url", server.url, "--out", tmp_path / "killed"]
        with started([*command, "--num-prompts", 1]) as client:
            while not server.measured and client.poll() is None:
                time.sleep(0.01)
            client.send_signal(signal.SIGKILL)

    for folders, complaint in {
        "a/rank-0": "rank 1 is missing",
        "a a/rank-1": "rank 1 is here and in a/rank-1",
        "a/rank-0 b/rank-1": "b/rank-1: this shard is of another run",
        "a/rank-0 killed": "killed: this `bench` is unfinished",
        "a nowhere": "nowhere: there is no shard here",
    }.items():
        outcome = shakedown("merge", *folders.split(), "--out", "joined")
        assert outcome.code == 64, outcome.output
        assert complaint in outcome.stderr
    assert not (tmp_path / "joined").exists()
    assert "holds a run already" in shakedown("merge", "a", "--out", "b").stderr
