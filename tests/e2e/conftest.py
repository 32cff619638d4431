"""Fixtures that drive the built program as a user would, against servers on loopback."""

import contextlib
import dataclasses
import functools
import itertools
import json
import os
import pathlib
import re
import select
import shutil
import subprocess
import sys

import pytest

ROOT = pathlib.Path(__file__).resolve().parents[2]
CACHE = pathlib.Path(os.environ.get("XDG_CACHE_HOME", pathlib.Path.home() / ".cache"), "shakedown")
TIMEOUT_S = 240


@dataclasses.dataclass
class Outcome:
    code: int
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr


@dataclasses.dataclass
class Pilot(Outcome):
    plan: pathlib.Path
    directory: pathlib.Path

    @property
    def result(self):
        """result.json as it is now, so a later `judge` shows through."""
        path = self.directory / "result.json"
        assert path.exists(), f"exit {self.code} and no result.json:\n{self.output}"
        return json.loads(path.read_text(encoding="utf-8"))

    def finding(self, platform, check):
        """The one finding of a platform that is named `check` or `stage.check`."""
        findings = self.result["platforms"][platform]["findings"]
        names = [f"{f['stage']}.{f['check']}" for f in findings]
        found = [f for f, name in zip(findings, names, strict=True) if check in (f["check"], name)]
        assert len(found) == 1, f"{platform} has {len(found)} findings named {check}: {names}"
        return found[0]


def stop(process):
    """Asks first, so that shakedown can stop the servers that it launched."""
    process.terminate()
    try:
        process.wait(timeout=20)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


@contextlib.contextmanager
def started(command, **options):
    with subprocess.Popen(
        [str(word) for word in command], stdin=subprocess.DEVNULL, encoding="utf-8", **options
    ) as process:
        try:
            yield process
        finally:
            stop(process)


@pytest.fixture(scope="session")
def binary():
    path = pathlib.Path(os.environ.get("SHAKEDOWN_BIN", ROOT / "build/shakedown")).resolve()
    if not path.is_file():
        pytest.fail(f"{path} is missing: run scripts/build")
    return path


@pytest.fixture
def shakedown(binary, tmp_path):
    """shakedown(*args, env={}, timeout=seconds) runs the program in tmp_path."""

    def run(*args, env=None, timeout=TIMEOUT_S):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with started([binary, *args], cwd=tmp_path, env=os.environ | (env or {}), **pipes) as child:
            stdout, stderr = child.communicate(timeout=timeout)
        return Outcome(child.returncode, stdout, stderr)

    return run


@pytest.fixture
def sim(binary, tmp_path):
    """sim(*flags) starts a simulated server for the length of the test and gives its URL."""
    with contextlib.ExitStack() as servers:

        def start(*flags):
            command = [binary, "sim", "--port", "0", *flags]
            server = servers.enter_context(started(command, cwd=tmp_path, stdout=subprocess.PIPE))
            ready, _, _ = select.select([server.stdout], [], [], 30)
            line = server.stdout.readline() if ready else ""
            match = re.search(r"listening on (https?://127\.0\.0\.1:\d+)", line)
            assert match, f"sim {flags} did not start; it printed {line!r}"
            return match[1]

        yield start


@pytest.fixture
def pilot(shakedown, tmp_path):
    """pilot(plan, *flags, env={}, timeout=seconds) runs a plan, each into a new directory."""
    numbers = itertools.count(1)

    def run(plan, *flags, **options):
        number = next(numbers)
        path, directory = tmp_path / f"plan-{number}.yaml", tmp_path / f"run-{number}"
        path.write_text(json.dumps(plan, indent=2, ensure_ascii=False, default=str), "utf-8")
        outcome = shakedown("run", path, "--out", directory, *flags, **options)
        return Pilot(outcome.code, outcome.stdout, outcome.stderr, path, directory)

    return run


def needed(path, reason):
    """Without the real thing a test skips, but CI must have it."""
    if path is None or not pathlib.Path(path).exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return pathlib.Path(path).absolute()


@pytest.fixture(scope="session")
def llama_server():
    path = shutil.which(os.environ.get("SHAKEDOWN_LLAMA_SERVER") or "llama-server")
    return needed(path, "no llama-server in SHAKEDOWN_LLAMA_SERVER or on PATH")


@pytest.fixture(scope="session")
def torch_python():
    path = os.environ.get("SHAKEDOWN_TORCH_PYTHON", CACHE / "torch/bin/python")
    return needed(path, "no Python with PyTorch in SHAKEDOWN_TORCH_PYTHON")


@pytest.fixture(scope="session")
def smollm2():
    folder = pathlib.Path(os.environ.get("SHAKEDOWN_SMOLLM2", CACHE / "smollm2"))
    return needed(folder / "model.safetensors", "no checkpoint in SHAKEDOWN_SMOLLM2").parent


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """tiny_model(precision, experts=0) gives the path of a small generated GGUF model."""
    folder = tmp_path_factory.mktemp("models")

    @functools.cache
    def generate(precision, experts=0):
        path = folder / f"tiny-{precision}-{experts}.gguf"
        flags = ["--precision", precision, "--experts", str(experts)]
        subprocess.run([sys.executable, ROOT / "tools/tiny_model.py", path, *flags], check=True)
        return path

    return generate
