"""Installed away from the checkout, it runs a pilot and completes its commands."""

import subprocess

import pytest

from conftest import ROOT


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def packages(binary):
    if binary != ROOT / "build/shakedown":
        pytest.skip("the packages are made of build/, and SHAKEDOWN_BIN names another program")
    return output_of(ROOT / "scripts/package").split()[-2:]


def run_a_pilot(program, folder, sim):
    pair = ["--reference", sim(), "--candidate", sim()]
    said = output_of(program, "run", *pair, "--quick", "--only", "correctness", cwd=folder, env={})
    assert "QUALIFIED" in said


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
