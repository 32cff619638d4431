"""Plans, workloads and readings of a result that several test files share."""

import base64
import contextlib
import json
import sqlite3
import struct
import zlib

NUMERICS = ("--quick", "--only", "correctness")
# The cheapest stage, for tests that are not about a verdict on numerics.
FEATURES = ("--quick", "--only", "capability")


def flags(text):
    """Simulator flags from a line such as "--tpot=1ms noise=1", where a bare word is a fault."""
    words = []
    for word in text.split():
        words += word.split("=", 1) if word.startswith("--") else ["--fault", word]
    return words


def pair(sim, new="", old="", **keys):
    """A plan with the dedicated reference `old` and the candidate `new`."""
    platforms = {
        "old": {"url": sim(*flags(old)), "dedicated": True},
        "new": {"url": sim(*flags(new))},
    }
    return {"reference": "old", "platforms": platforms, **keys}


def checks(run, status, platform="new"):
    """The summaries of the findings with that status, by check."""
    findings = run.result["platforms"][platform]["findings"]
    return {f["check"]: f["summary"] for f in findings if f["status"] == status}


def write_rows(folder, rows, **keys):
    """Writes a workload, and gives the plan's entry for it."""
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return {"file": "rows.jsonl", **keys}


def query(directory, sql):
    with contextlib.closing(sqlite3.connect(directory / "evidence.sqlite")) as evidence, evidence:
        return evidence.execute(sql).fetchall()


def sent_bodies(shakedown, directory):
    """The body of each request that a run holds."""
    table = shakedown("export", directory, "--format", "jsonl").stdout
    return [json.loads(line)["request"] for line in table.split("\n") if line]


def square(*rgb):
    """A data URL of a small PNG in one color."""

    def chunk(kind, data):
        body = kind + data
        return struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 8, 8, 8, 2, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes([0, *rgb * 8]) * 8))
    png = b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")
    return "data:image/png;base64," + base64.b64encode(png).decode()


def tool_rows(count):
    def tool(name):
        city = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
        return {"type": "function", "function": {"name": name, "parameters": city}}

    return [
        {
            "prompt": f"what is the weather in Paris on day {day}?",
            "tools": [tool("get_weather"), tool("get_time")],
            "expected": {"tool": "get_weather", "arguments": {"city": "Paris"}},
        }
        for day in range(count)
    ]
