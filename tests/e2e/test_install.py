"""Installed away from the checkout, it runs a pilot and completes its commands."""

import shutil
import subprocess

import pytest

from conftest import ROOT, needed


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def packages(binary):
    if binary != ROOT / "build/shakedown":
        pytest.skip("the packages are made of build/, and SHAKEDOWN_BIN names another program")
    return output_of(ROOT / "scripts/package").split()[-2:]


def run_a_pilot(program, folder, sim, emulator=()):
    reference = ["--reference", sim(), "--quick", "--only", "correctness"]
    for candidate, code in ((sim(), 0), (sim("--fault", "corrupt"), 1)):
        command = [*emulator, program, "run", *reference, "--candidate", candidate]
        done = subprocess.run(command, cwd=folder, env={}, capture_output=True, check=False)
        assert done.returncode == code, done.stdout + done.stderr


def test_every_way_of_installing_gives_a_program_that_runs_a_pilot(packages, sim, tmp_path):
    archive, debian = packages
    output_of("tar", "xf", archive, cwd=tmp_path)
    output_of("dpkg-deb", "-x", debian, tmp_path / "debian")
    output_of("cmake", "--install", ROOT / "build", "--prefix", tmp_path / "local")
    [unpacked] = tmp_path.glob("shakedown-*")
    for prefix in (unpacked, tmp_path / "debian/usr", tmp_path / "local"):
        run_a_pilot(prefix / "bin/shakedown", tmp_path, sim)
        assert (prefix / "share/doc/shakedown/docs/plan.md").is_file()
    assert "INTERP" not in output_of("readelf", "-l", unpacked / "bin/shakedown")


@pytest.mark.slow
def test_a_clone_installs_a_program_that_outlives_it(sim, tmp_path):
    clone = tmp_path / "clone"
    output_of("git", "clone", ROOT.as_uri(), clone)
    output_of(clone / "scripts/build")
    output_of("cmake", "--install", clone / "build", "--prefix", tmp_path / "local")
    shutil.rmtree(clone)
    run_a_pilot(tmp_path / "local/bin/shakedown", tmp_path, sim)


@pytest.mark.slow
def test_the_arm_package_runs_a_pilot(sim, tmp_path):
    emulator = needed(shutil.which("qemu-aarch64"), "qemu-user is not installed")
    archive, _ = output_of(ROOT / "scripts/package", "arm64").split()[-2:]
    output_of("tar", "xf", archive, "--strip-components=1", cwd=tmp_path)
    run_a_pilot(tmp_path / "bin/shakedown", tmp_path, sim, [emulator])


@pytest.mark.parametrize(
    ("typed", "offers"),
    [
        ("ju", "judge"),
        ("run --re", "--reference --resume"),
        ("run --only correctness,perf", "correctness,performance"),
        ("bench --base", "--base-url"),
        ("run pl", ""),
    ],
)
def test_bash_completes_commands_flags_and_stages(binary, typed, offers):
    script = """source <("$0" completion bash)
        COMP_WORDS=("$0" "$@") COMP_CWORD=$#
        _shakedown "$0"
        echo "${COMPREPLY[@]}" """
    assert output_of("bash", "-c", script, binary, *typed.split()).strip() == offers


def test_every_command_has_help_with_an_example(shakedown):
    commands = shakedown("__complete", "").stdout.split()
    assert "run" in commands
    for command in commands:
        if not command.startswith("-"):
            assert f"  shakedown {command} " in shakedown(command, "--help").stdout, command
