"""A run that an earlier version stored is still judged, whole.

tests/fixtures/format-N.tar.xz is a run directory as written, of the plan beside it. Never write one
again: a new format gets a new fixture."""

import json
import subprocess

import pytest

from conftest import ROOT
from scenarios import query


def known_paths(value, path=""):
    """Where the result holds something. Places in lists are left out, since items may be added."""
    if isinstance(value, dict):
        return {each for key, item in value.items() for each in known_paths(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {each for item in value for each in known_paths(item, path)}
    return set() if value in (None, "", 0) else {path}


def statuses(result):
    return {
        (name, finding["stage"], finding["check"], finding["status"])
        for name, platform in result["platforms"].items()
        for finding in platform["findings"]
    }


def unpacked(fixture, folder):
    subprocess.run(["tar", "xf", ROOT / f"tests/fixtures/{fixture}.tar.xz"], cwd=folder, check=True)
    return folder / fixture


@pytest.mark.parametrize("fixture", ["format-1", "format-2"])
def test_a_stored_run_keeps_its_findings_and_fields(shakedown, tmp_path, fixture):
    result = unpacked(fixture, tmp_path) / "result.json"
    then = json.loads(result.read_text("utf-8"))
    result.unlink()

    judged = shakedown("judge", result.parent)

    assert judged.code == 1, judged.output
    now = json.loads(result.read_text("utf-8"))
    assert statuses(then) - statuses(now) == set()
    assert known_paths(then) - known_paths(now) == set()
    assert now["run"] == now["run"] | then["run"]
    assert shakedown("export", result.parent).code == 0
    assert "capability.json_schema" in shakedown("replay", result.parent).stdout


def test_format_1_is_converted_whole_by_a_command_that_writes(shakedown, sim, tmp_path):
    def requests():
        rows = map(
            json.loads, shakedown("export", run, "--format", "jsonl").stdout.split("\n")[:-1]
        )
        # Scoring anew takes the old scores out of the evidence.
        return [row | {"finished": None} for row in rows]

    run = unpacked("format-1", tmp_path)
    before = requests()
    assert (query(run, "PRAGMA user_version"), len(before) > 1000) == ([(1,)], True)

    scored = shakedown("score", run, "--reference", sim())

    assert (scored.code, query(run, "PRAGMA user_version")) == (1, [(2,)]), scored.output
    assert requests()[: len(before)] == before
