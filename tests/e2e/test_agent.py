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


def test_a_serving_stage_needs_a_server(pilot):
    run = pilot(plan_with(device="cpu"), "--only", "performance")
    assert run.code == 64
    assert "the performance stage needs a server" in run.stderr
