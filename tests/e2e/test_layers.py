"""Holds the one-way dependencies between the folders of src/; see docs/architecture.md."""

import pathlib
import re

import pytest

SOURCE = pathlib.Path(__file__).resolve().parents[2] / "src"
PURE = ["base", "stats", "plan", "workload", "evidence", "protocol", "readers", "probe"]
PURE += ["measure", "cost", "sizing", "judge", "report"]
LAYERS = [*PURE, "io", "store", "run", "replay", "sim", "cli"]
# A run stores no verdict, and the simulator must not share the client's mistakes.
BANNED = {("run", "report"), ("sim", "protocol")}

# Only .cpp files include these.
BOOST_HEADERS = re.compile(r"base/json\.hpp|report/json_parts\.hpp|store/fields_\w+\.hpp")

WORLD_HEADERS = re.compile(
    r"(sys|netinet|arpa|linux|boost/(asio|beast|process))[/.].*"
    r"|(unistd|fcntl|poll|netdb|spawn|signal|time|stdio|dirent|pthread|sqlite3|openssl/ssl)\.h"
    r"|fstream|iostream|cstdio|csignal|ctime|thread|future|fmt/os\.h"
)
# <chrono>, <filesystem> and <cstdlib> have harmless parts too, so their other parts go by name.
WORLD_CALLS = re.compile(
    r"\b(?:\w+_clock::now|std::(?:getenv|system|random_device)|fmt::print"
    r"|filesystem::(?!path\b)\w+)\b"
)


def problem_with_include(path, header, quoted):
    folder = path.parts[0]
    is_boost = header.startswith("boost/") or header == "base/json.hpp"
    if is_boost and path.suffix == ".hpp" and not BOOST_HEADERS.fullmatch(path.as_posix()):
        return "Boost belongs in .cpp files"
    if not quoted and header.split("/")[0] not in LAYERS:
        return "touches the world" if folder in PURE and WORLD_HEADERS.fullmatch(header) else None
    target = header.split("/")[0]
    if target not in LAYERS or ".." in header:
        return "name it from src/"
    if LAYERS.index(target) > LAYERS.index(folder) or (folder, target) in BANNED:
        return f"{folder} may not use {target}"
    return None


def problems(path, text):
    if path.parts[0] not in LAYERS:
        return [f"{path}: its folder is no layer"]
    found = []
    for mark, header in re.findall(r'^\s*#\s*include\s*([<"])(.+?)[>"]', text, re.MULTILINE):
        if problem := problem_with_include(path, header, quoted=mark == '"'):
            found.append(f"{path}: {header}: {problem}")
    if path.parts[0] in PURE:
        code = re.sub(r"//.*", "", text)
        found += [f"{path}: {call}: touches the world" for call in WORLD_CALLS.findall(code)]
    return found


def test_the_source_keeps_to_its_layers():
    files = sorted(SOURCE.rglob("*.[ch]pp"))
    assert files
    found = [p for f in files for p in problems(f.relative_to(SOURCE), f.read_text("utf-8"))]
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("path", "text", "complaint"),
    [
        ("plan/a.cpp", '#include "judge/finding.hpp"', "plan may not use judge"),
        ("plan/a.cpp", "#include <judge/finding.hpp>", "plan may not use judge"),
        ("plan/a.cpp", '#include "base/../io/clock.hpp"', "name it from src/"),
        ("run/a.cpp", '#include "report/html.hpp"', "run may not use report"),
        ("sim/a.cpp", '#include "protocol/sse.hpp"', "sim may not use protocol"),
        ("judge/a.cpp", "#include <sys/socket.h>", "touches the world"),
        ("report/a.cpp", "#include <fstream>", "touches the world"),
        ("measure/a.cpp", "auto t = std::chrono::steady_clock::now();", "touches the world"),
        ("plan/a.cpp", "bool b = std::filesystem::exists(p);", "touches the world"),
        ("io/a.hpp", "#include <boost/asio.hpp>", "Boost belongs"),
        ("probe/a.hpp", '#include "base/json.hpp"', "Boost belongs"),
        ("misc/a.cpp", "", "no layer"),
    ],
)
def test_a_breach_is_noticed(path, text, complaint):
    [problem] = problems(pathlib.Path(path), text)
    assert complaint in problem
