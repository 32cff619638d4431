"""`shakedown storage` and the storage stage, on a few megabytes. bad_disk.c plants the faults."""

import contextlib
import json
import os
import signal
import subprocess
import time

import pytest

from conftest import ROOT, started

SMALL = ["--size", "2MiB", "--duration", "30ms", "--transfer", "64KiB", "--threads", "2"]
SMALL += ["--kv-bytes-per-token", "512", "--checkpoints", "2", "--trials", "2"]
SMALL += ["--profile", "mine,sample_size=200kB,sample_stdev=20kB,batch=2,step=20ms,threads=2"]
SETTINGS = {"size": "2MiB", "duration": "30ms", "transfer": "64KiB", "threads": 2, "trials": 1}
SETTINGS["profiles"] = [{"name": "mine", "sample_size": "200kB", "batch": 2, "step": "20ms"}]
# 2 layers of 2 heads of 32 make 512 bytes a token, and the parameters a checkpoint under 2 MiB.
MODEL = {"model_type": "llama", "hidden_size": 64, "intermediate_size": 128, "vocab_size": 256}
MODEL |= {"num_hidden_layers": 2, "num_attention_heads": 2, "tie_word_embeddings": False}
PARAMETERS = 2 * 256 * 64 + 2 * (4 * 64 * 64 + 3 * 64 * 128 + 2 * 64) + 64
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.fixture(scope="session")
def bad_disk(tmp_path_factory):
    library = tmp_path_factory.mktemp("bad_disk") / "bad_disk.so"
    subprocess.run(
        ["gcc", "-shared", "-fPIC", "-o", library, ROOT / "tests/e2e/bad_disk.c"], check=True
    )
    return lambda fault: {"LD_PRELOAD": str(library), "BAD_DISK": fault}


@pytest.fixture
def disk(tmp_path):
    """A directory with somebody's file in it. Each test must leave it as it was."""
    folder = tmp_path / "a disk's <b>"
    folder.mkdir()
    (folder / "theirs").write_text("mine")
    (tmp_path / "config.json").write_text(json.dumps(MODEL))
    yield folder
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"theirs": "mine"}


@pytest.fixture
def ranks(binary, tmp_path):
    """Starts one process for each (flags, environment), and gives their codes and output."""

    def run(*each):
        with contextlib.ExitStack() as stack:
            children = [
                stack.enter_context(
                    started(
                        [binary, "storage", *flags], cwd=tmp_path, env=os.environ | env, **PIPES
                    )
                )
                for flags, env in each
            ]
            output = ["".join(child.communicate(timeout=120)) for child in children]
            return [child.returncode for child in children], output

    return run


def slurm(rank):
    return {"SLURM_PROCID": str(rank), "SLURM_NTASKS": "2", "SLURM_STEP_ID": "0"}


def test_it_measures_all_parts_and_a_plan_takes_the_result_in(shakedown, pilot, disk, tmp_path):
    run = shakedown("storage", "--dir", disk, *SMALL, "--model", ".", "--out", "disk.json")
    assert run.code == 0, run.output
    words = " ".join(run.stdout.split())
    assert "not official MLPerf results" in words
    assert "5 times the hosts' memory" in words
    result = json.loads((tmp_path / "disk.json").read_text())
    assert result["bad_blocks"] == 0
    assert result["verified_bytes"] > 2 * 14 * PARAMETERS
    assert result["training"][0]["demand_bytes_per_s"] == pytest.approx(20e6)
    assert result["checkpoint"]["whole_bytes"] == 14 * PARAMETERS
    assert not result["checkpoint"]["times_projected"]
    assert result["kv_cache"]["block_bytes"] == 512 * 256
    assert result["kv_cache"]["write_s"]["samples"] > 0
    assert json.loads(shakedown("inspect", "disk.json", "--json").stdout)["kind"] == "storage"
    assert shakedown("storage", "--dir", disk, "--out", "disk.json").code == 64

    plan = {"model_config": "config.json", "platforms": {"a": {"evidence": "disk.json"}}}
    plan["storage"] = {"prefill_tokens_per_s": 0.001}
    judged = pilot(plan | {"requirements": {"storage": {"checkpoint_write": "1h"}}})
    assert judged.code == (0 if result["direct_io"] else 2), judged.output
    metrics = judged.result["platforms"]["a"]["metrics"]
    assert metrics["checkpoint_write_s"]["basis"] == "imported"
    assert metrics["kv_break_even_tokens"]["value"] == 256
    assert metrics["kv_break_even_tokens"]["basis"] == "projected"

    both = plan | {"platforms": plan["platforms"] | {"b": {"storage": disk}}}
    assert "b (candidate)" in pilot(both, "--dry-run").stdout

    (tmp_path / "disk.json").write_text((tmp_path / "disk.json").read_text()[:-99])
    refused = pilot(plan)
    assert (refused.code, "cut off" in refused.stderr) == (64, True), refused.output


@pytest.mark.parametrize("fault", ["corrupt", "zeroed", "misplaced", "stale", "missing"])
def test_wrong_data_is_named(shakedown, disk, bad_disk, fault):
    run = shakedown("storage", "--dir", disk, *SMALL, "--only", "kv_cache", env=bad_disk(fault))
    assert run.code == 1, run.output
    assert f"the first was {fault}" in run.stdout


@pytest.mark.parametrize("part", ["training", "checkpoint"])
def test_every_part_checks_what_it_reads(shakedown, disk, bad_disk, part):
    run = shakedown("storage", "--dir", disk, *SMALL, "--only", part, env=bad_disk("corrupt"))
    assert run.code == 1, run.output


@pytest.mark.parametrize(
    ("fault", "code", "cause"), [("broken", 1, "Input/output"), ("full", 64, "No space left")]
)
def test_an_error_ends_it_cleanly(shakedown, disk, bad_disk, fault, code, cause):
    run = shakedown("storage", "--dir", disk, *SMALL, "--json", env=bad_disk(fault))
    assert run.code == code, run.output
    assert cause in json.loads(run.stdout)["unfinished"]


@pytest.mark.parametrize("fault", ["refuses_direct", "ignores_direct"])
def test_the_page_cache_never_qualifies(pilot, disk, bad_disk, fault):
    plan = {"storage": SETTINGS | {"only": "checkpoint"}}
    plan["requirements"] = {"storage": {"read_bandwidth": "1kB/s"}}
    run = pilot(plan | {"platforms": {"a": {"storage": disk, "env": bad_disk(fault)}}})
    assert run.code == 2, run.output
    assert "page cache could not be bypassed" in run.finding("a", "read_bandwidth")["summary"]


def test_ctrl_c_leaves_nothing(binary, disk):
    command = [binary, "storage", "--dir", disk, "--size", "2MiB", "--duration", "1min"]
    with started([*command, "--only", "training"], **PIPES) as child:
        while "full speed" not in (line := child.stderr.readline()):
            assert line
        child.send_signal(signal.SIGINT)
        assert child.wait(timeout=50) == 130


def test_mistakes_are_refused_before_any_writing(shakedown, disk):
    for flags, cause in [
        (["--size", "9PB"], "free, and this needs"),
        (["--size", "2G"], "2GiB"),
        (["--size", "2MiB"], "two KV blocks"),
        (["--transfer", "1MB"], "multiple of 4 KiB"),
        (["--profile", "unet"], "no built-in profile"),
        (["--profile", "unet3d,bach=2"], "The keys are"),
        (["--only", "kv"], "kv_cache"),
        (["--model", "absent.json"], "absent.json"),
        (["--ranks", "2", "--rank", "1", "--rendezvous-timeout", "50ms"], "not all 2 ranks"),
    ]:
        refused = shakedown("storage", "--dir", disk, *flags)
        assert (refused.code, cause in refused.stderr) == (64, True), refused.output
    assert "is no directory" in shakedown("storage", "--dir", disk / "theirs").stderr


def test_ranks_share_the_work_and_the_result(ranks, disk, tmp_path):
    flags = ["--dir", disk, *SMALL, "--devices", "3", "--checkpoint-size", "3MiB", "--out", "out"]
    codes, output = ranks((flags, slurm(0)), (flags, slurm(1)))
    assert codes == [0, 0], output
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["storage.json"]
    result = json.loads((tmp_path / "out/storage.json").read_text())
    assert result["checkpoint"]["written_bytes"] == 3 << 20
    first = [rank["input"][0]["trials"][0] for rank in result["evidence"]["ranks"]]
    assert [trial["own_devices"] for trial in first] == [2, 1]


def test_ranks_leave_alone_what_lies_where_they_meet(binary, shakedown, disk, tmp_path):
    flags = ["storage", "--dir", disk, "--meet", tmp_path, "--ranks", "2", "--rank", "0"]
    with started([binary, *flags], **PIPES) as child:
        while not (found := list(tmp_path.glob("shakedown-ranks-*"))):
            assert child.poll() is None
            time.sleep(0.01)
        (found[0] / "theirs").write_text("mine")
        child.send_signal(signal.SIGINT)
        child.wait(timeout=50)
    assert [path.name for path in found[0].iterdir()] == ["theirs"]
    found[0].rename(tmp_path / "elsewhere")
    found[0].symlink_to(tmp_path / "elsewhere")
    assert "is no folder" in shakedown(*flags).stderr


def test_one_failing_rank_stops_the_other(ranks, disk, bad_disk):
    flags = ["--dir", disk, *SMALL]
    codes, output = ranks((flags, slurm(0)), (flags, slurm(1) | bad_disk("broken")))
    assert codes == [1, 1], output
    assert "on rank 1" in output[0]


def test_ranks_that_never_meet_are_merged(ranks, shakedown, disk):
    flags = ["--dir", disk, *SMALL, "--only", "checkpoint", "--start-at", str(int(time.time()))]
    codes, output = ranks(*[([*flags, "--out", f"host-{n}"], slurm(n)) for n in (0, 1)])
    assert codes == [0, 0], output
    assert "only 1 of 2 ranks" in shakedown("merge", "host-0").stderr
    merged = shakedown("merge", "host-1", "host-0", "--out", "both.json")
    assert merged.code == 0, merged.output
    assert json.loads(shakedown("inspect", "both.json", "--json").stdout)["ranks"] == 2


def test_the_stage_runs_behind_exec_and_fails_slow_storage(pilot, shakedown, disk, bad_disk):
    slow = {"storage": disk, "exec": "env FAR=1", "env": bad_disk("slow")}
    plan = {"model_config": "config.json", "storage": SETTINGS | {"checkpoints": 1}}
    plan["requirements"] = {"storage": {"devices": 2, "write_bandwidth": "1kB/s"}}
    plan["platforms"] = {"a": slow}
    assert "--devices 2" in pilot(plan, "--dry-run").stdout
    run = pilot(plan)
    assert run.code == 1, run.output
    # Eight readers get 64 KiB in 50 ms, and two devices want 40 MB/s.
    assert run.finding("a", "devices_mine")["figure"]["value"] < 0.35
    assert run.result["platforms"]["a"]["metrics"]["storage_read_gb_s"]["basis"] == "measured"
    page = (run.directory / "report.html").read_text("utf-8")
    assert "Training input" in page
    assert "s <b>" not in page

    plan["requirements"] = {"storage": {"checkpoint_read": "1ms"}}
    run.plan.write_text(json.dumps(plan, default=str))
    assert shakedown("judge", run.directory, "--plan", run.plan).code == 1
    assert run.finding("a", "checkpoint_read")["status"] == "fail"


def test_the_stage_says_why_it_could_not_start(pilot, disk):
    for site, cause in [
        (disk / "absent", "is no directory"),
        ({"dir": disk, "program": "no-such-program"}, "storage.program"),
    ]:
        refused = pilot({"platforms": {"a": {"storage": site}}})
        assert (refused.code, cause in refused.stderr) == (64, True), refused.output


def test_the_break_even_takes_the_pilots_prefill_speed(pilot, sim, disk):
    plan = {"model_config": "config.json", "storage": SETTINGS | {"only": "kv_cache"}}
    plan["workload"] = {"max_tokens": 2, "concurrency": [1], "context_ladder": [256, 1024]}
    plan["platforms"] = {"a": {"url": sim(), "storage": disk, "telemetry": ["/device-metrics"]}}
    run = pilot(plan, "--quick", "--only", "performance,storage")
    own = run.result["platforms"]["a"]
    speed = own["metrics"]["prefill_tokens_per_s"]["value"]
    assert own["storage"][0]["kv_cache"]["prefill_tokens_per_s"] == speed
    assert "(measured)" in run.stdout
