"""Exits 0 only if the candidates in a result.json have exactly the given verdicts."""

import argparse
import json
import pathlib


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("result", type=pathlib.Path)
    parser.add_argument("expected", nargs="+", metavar="PLATFORM=VERDICT")
    args = parser.parse_args()
    platforms = json.loads(args.result.read_text(encoding="utf-8"))["platforms"]
    found = [
        f"{name}={platform['verdict']}"
        for name, platform in platforms.items()
        if platform["role"] == "candidate"
    ]
    if sorted(found) != sorted(args.expected):
        raise SystemExit(f"error: expected {', '.join(args.expected)}; got {', '.join(found)}")


if __name__ == "__main__":
    main()
