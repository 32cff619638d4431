"""Stores a run of benchmarks/real_matrix.sh as a small fixture for tests/e2e/test_real_runs.py.

The verdict on numerics reads only the answers and their scores, so the raw exchanges are left out.
So is what describes the machine. Logprobs keep three decimals.
"""

import argparse
import contextlib
import json
import lzma
import pathlib
import sqlite3

FIXTURES = pathlib.Path(__file__).resolve().parents[1] / "tests/fixtures/real"


def rounded(body: str) -> str:
    value = json.loads(body, parse_float=lambda text: round(float(text), 3))
    return json.dumps(value, separators=(",", ":"))


def reduced(run: pathlib.Path) -> bytes:
    with contextlib.closing(sqlite3.connect(run / "evidence.sqlite")) as source:
        copy = sqlite3.connect(":memory:", isolation_level=None)
        source.backup(copy)
    copy.create_function("rounded", 1, rounded)
    copy.execute("UPDATE run SET header = replace(header, ?, '.')", [str(run.resolve())])
    copy.executescript(
        """DELETE FROM exchanges;
        DELETE FROM texts;
        DELETE FROM records WHERE kind IN ('provenance', 'samples');
        UPDATE records SET body = rounded(body) WHERE kind IN ('answer', 'score', 'prefix_probe');
        VACUUM;"""
    )
    return copy.serialize()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=pathlib.Path, metavar="RUN")
    FIXTURES.mkdir(exist_ok=True)
    for run in parser.parse_args().runs:
        packed = lzma.compress(reduced(run), preset=9 | lzma.PRESET_EXTREME)
        (FIXTURES / f"{run.name}.sqlite.xz").write_bytes(packed)


if __name__ == "__main__":
    main()
