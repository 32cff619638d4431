"""What the stages under PyTorch say when the platform lacks what they need."""

import sys

import pytest


def plan_with(**settings):
    return {"platforms": {"box": settings}}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"python": "no-such-python"}, "no-such-python: not found"),
        ({"python": f"{sys.executable} -S"}, "has no PyTorch"),
        ({"python": f"{sys.executable} -S", "exec": "env"}, "behind `env`"),
        ({"python": "true"}, "before the agent started"),
    ],
)
def test_a_missing_python_or_pytorch_is_named(pilot, settings, cause):
    run = pilot(plan_with(device="cpu", **settings))
    assert run.code == 64
    assert cause in run.stderr
    assert not run.directory.exists()


def test_a_missing_device_is_named(pilot, torch_python):
    run = pilot(plan_with(python=torch_python, device="npu"))
    assert run.code == 64
    assert "sees no npu device" in run.stderr
    assert "torch_npu" in run.stderr


# Stands in for Python. It says that it has a device, begins a case, and then ends as it is told.
BEGINS = """
echo '@shakedown a line {"kind":"platform"}|'
test -e checked || exec touch checked
echo '@shakedown a line {"kind":"begin","case":0}|'
echo "$1" >&2
exit "$2"
"""


@pytest.mark.parametrize(
    ("ending", "code", "words"),
    [
        ("'Connection to gpu-1 closed by remote host.' 255", 64, "--resume"),
        ("'*** STEP 7.0 ON n1 CANCELLED AT 2026-01-01 DUE TO TIME LIMIT ***' 143", 64, "cut off"),
        ("'' 0", 2, "no report"),
        ("'' 255", 1, "crashes"),
    ],
)
def test_only_the_platforms_own_ending_is_held_against_it(pilot, tmp_path, ending, code, words):
    (tmp_path / "python.sh").write_text(BEGINS)
    plan = {"operators": {"precisions": ["fp32"], "compile": False}}
    run = pilot(plan | plan_with(python=f"sh python.sh {ending}", device="cpu"), "--quick")
    assert run.code == code, run.output
    assert words in " ".join(run.output.split())
    assert run.directory.exists()


def test_a_serving_stage_needs_a_server(pilot):
    run = pilot(plan_with(device="cpu"), "--only", "performance")
    assert run.code == 64
    assert "the performance stage needs a server" in run.stderr
