"""The paths that only an accelerator and Slurm take, with stand-ins for both."""

import shutil

import pytest

from conftest import ROOT

# Starts the tasks here, with Slurm's variables, and cuts their lines as srun does.
SRUN = """#!/bin/bash
set -o pipefail
tasks=$2
shift 2
for ((task = 0; task < tasks; task++)); do
  PYTHONPATH=$NODE SLURM_PROCID=$task SLURM_LOCALID=$task SLURM_NTASKS=$tasks SLURM_JOB_ID=$$ \\
    SLURM_STEP_NODELIST='127.0.0.[1-3,7],other' "$@" | stdbuf -oL fold -b -w 1023 &
  started+=($!)
done
for each in "${started[@]}"; do wait "$each" || exit; done
"""


@pytest.fixture
def npu(tmp_path, torch_python):
    (tmp_path / "node").mkdir()
    shutil.copy(ROOT / "tests/e2e/pretend_npu.py", tmp_path / "node/torch_npu.py")
    return {"python": torch_python, "env": {"PYTHONPATH": tmp_path / "node"}}


def test_too_few_devices_stop_the_run_at_its_start(pilot, npu):
    run = pilot({"stages": ["training"], "platforms": {"box": npu | {"devices": 16}}})
    assert run.code == 64
    assert "16 ranks need a device each, and PyTorch sees 2" in run.stderr
    assert not run.directory.exists()


@pytest.mark.slow
def test_every_stage_runs_on_a_device_behind_srun(pilot, npu, torch_python, smollm2, tmp_path):
    (tmp_path / "srun").write_text(SRUN)
    # As on a login host, only the tasks see the device.
    node = {"env": {"NODE": tmp_path / "node"}, "launcher": "bash srun -n {ranks}", "devices": 2}
    plan = {
        "stages": ["operators", "fabric", "training"],
        "operators": {"precisions": ["bf16"], "compile": False},
        "requirements": {"operators": {"roofline": "0.001%"}, "rank_slowdown": 100},
        "layers": {"model": smollm2, "depth": 1},
        "fabric": {"largest": "1 KiB"},
        "training": {"steps": 8},
        "platforms": {"cpu": {"python": torch_python, "device": "cpu"}, "box": npu | node},
    }
    run = pilot(plan, "--quick", timeout=1200)
    assert run.code == 0, run.output
    box = run.result["platforms"]["box"]
    assert box["operators"]["device_name"] == "Pretend NPU"
    assert "the fabric of 2 npu ranks" in box["scope"]
    assert run.finding("box", "layers")["status"] == "pass"
    assert box["metrics"]["usable_memory_gb"]["value"] == pytest.approx(2**26 / 1e9)
    assert "host_to_device_gb_s" in box["metrics"]
