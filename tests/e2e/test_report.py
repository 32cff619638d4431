"""Every rendering of one run, in which a server says hostile things and repeats private ones."""

import base64
import csv
import io
import json
import re
import shutil
import statistics
import subprocess
import xml.etree.ElementTree as ET

import pytest
from markdown_it import MarkdownIt

from browser import chromium
from conftest import started
from drilling import run_plan
from gateway import gateway
from scenarios import query, write_rows

HOSTILE = "<script>alert(1)</script><img src=x onerror=alert(2)>]]>|[a](b) @all `\x1b[2J\uffff"
NAME = f"=1+1 {HOSTILE}"
LONG = "a_" + "long" * 12
PRIVATE = ["zebraprompt", "zebraanswer", "zebralog", "zebraexit"]
SIM = "shakedown sim --port {port} --ttft 4ms --tpot 1ms --slots 2"


def spoil(body):
    said = json.dumps(f"@zebraanswer{HOSTILE}")[1:-1].encode()
    return re.sub(rb'("content": ?")(?= )', lambda found: found[1] + said, body)


def complain(call):
    """As servers do, it repeats the prompt that it fails on."""
    prompt = json.dumps((call.body or {}).get("messages"))
    fails = re.search(r"zebraprompt \d*[05]\b", prompt)
    return (500, {"error": {"message": f"{fails[0]} {HOSTILE} {'x' * 300}"}}) if fails else None


@pytest.fixture(scope="module")
def run(binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    rows = [{"prompt": f"=zebraprompt {n}, \u4f60\u597d;\n{HOSTILE}"} for n in range(1, 81)]
    workload = write_rows(folder, rows, max_tokens=8, demand="2000/s", concurrency=[1, 4])
    command = [binary, "sim", "--port", "0", "--dialect", "text"]
    with (
        started(command, stdout=subprocess.PIPE) as server,
        gateway(server.stdout.readline().split()[-1], complain, spoil) as hostile,
    ):
        # The quotes keep the word out of the launch line, which a shared copy shows.
        log = "--fault 'log=ERROR zeb''ralog <b>'"
        plan = {
            "name": NAME,
            "stages": ["capability", "correctness", "performance", "operations"],
            "workload": workload | {"time_budget": "2s", "context_ladder": []},
            "requirements": {"correctness": "lenient", "ttft_p50": "2s"},
            "operations": {"drills": ["kill"]},
            "signatures": [{"name": "odd", "pattern": "ERROR z", "meaning": "Odd."}],
            "economics": {"years": 3, "engineer_day": 900},
            "platforms": {
                "old": {"launch": SIM, "cost": {"rental_per_hour": 41.17}},
                "good": {
                    "launch": f"{SIM} {log}",
                    "telemetry": ["/device-metrics"],
                    "cost": {"rental_per_hour": [20, 30]},
                    "engineering": [{"what": HOSTILE, "days": 20}],
                },
                LONG: {
                    "url": hostile.url,
                    "precision": HOSTILE,
                    "versions": {HOSTILE: HOSTILE},
                    "checklist": {"roadmap": HOSTILE, "fallback": "zebraexit"},
                    "extra_body": {"system": "You are zebraprompt.", "top_k": 1},
                    "drilled": False,
                },
            },
        }
        outcome = run_plan(binary, folder, plan, "--quick")
    assert outcome.code == 1, outcome.output
    return outcome


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as opened:
        yield opened


# What sticks out of the window, unless it scrolls within a box of its own.
OVERFLOWING = """[...document.querySelectorAll('html, body *')].filter(each =>
    !each.parentElement?.closest('.scroll') && (each.getBoundingClientRect().right > innerWidth + 1
      || (each.tagName == 'HTML' && each.scrollWidth > innerWidth))
  ).map(each => each.outerHTML.slice(0, 100))"""


def test_the_page_in_a_browser(run, browser):
    page = run.directory / "report.html"
    browser.open(page)
    browser.value_of("document.querySelectorAll('details').forEach(each => each.open = true)")
    sections = browser.value_of("[...document.querySelectorAll('section')].map(each => each.id)")
    drawn = {"correctness", "answers", "capability", "performance", "operations", "telemetry"}
    assert drawn | {"verdict", "findings", "cost", "reproduce"} <= set(sections)

    backgrounds = {}
    for name, view in {
        "desktop": (1280, 800),
        "phone": (320, 640),
        "tablet": (720, 1000),
        "dark": (390, 844, "dark"),
        "paper": (688, 1000, "dark", "print"),
    }.items():
        browser.show_as(*view)
        assert browser.value_of(OVERFLOWING) == [], name
        backgrounds[name] = browser.value_of("getComputedStyle(document.body).backgroundColor")
    assert backgrounds["paper"] == backgrounds["desktop"] != backgrounds["dark"]
    assert base64.b64decode(browser.ask("Page.printToPDF")["data"]).startswith(b"%PDF")

    browser.show_as(1920, 1080)
    lowest = """Math.max(...[...document.querySelectorAll('.verdict, #ranking, #unexamined')]
        .map(each => each.getBoundingClientRect().bottom))"""
    assert browser.value_of(lowest) < 1080
    assert browser.value_of("document.querySelectorAll('#ranking li').length") == 2

    assert browser.value_of("document.querySelectorAll('script, img').length") == 0
    for place in ["h1", "#findings", "#answers", "#checklist", "#setup"]:
        text = browser.value_of(f"document.querySelector('{place}').textContent")
        assert "<script>alert(1)</script>" in text, place
    links = "[...document.links].filter(a => !document.getElementById(a.hash.slice(1))).length"
    assert browser.value_of(links) == 0
    timeline = browser.value_of("document.querySelector('.timelines svg').textContent")
    assert "power" in timeline
    assert browser.requested() == [page.as_uri()]
    assert browser.problems() == []


def test_the_browser_notices_a_bad_page(browser, tmp_path):
    (tmp_path / "bad.html").write_text('<img src="missing.png"><p style="width:900px">wide')
    browser.show_as(320, 640)
    browser.open(tmp_path / "bad.html")
    assert browser.value_of(OVERFLOWING)
    assert len(browser.requested()) == 2
    assert browser.problems()


def test_markdown_keeps_foreign_text_as_text(run):
    text = (run.directory / "report.md").read_text("utf-8")
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    inline = [part for token in tokens for part in token.children or []]
    kinds = {token.type for token in tokens + inline}
    assert "table_open" in kinds
    assert not kinds & {"html_block", "html_inline", "link_open", "image", "fence"}
    shown = "".join(part.content for part in inline)
    assert shown.count("<script>alert(1)</script>") > 1
    assert "@all" not in shown
    assert f"{LONG}: not qualified" in shown


def test_junit_has_every_finding_of_every_candidate(run):
    suites = ET.parse(run.directory / "junit.xml").getroot()
    assert [suite.get("name") for suite in suites] == ["good (simulated)", f"{LONG} (simulated)"]
    for suite, name in zip(suites, ["good", LONG], strict=True):
        platform = run.result["platforms"][name]
        failed = {f["check"] for f in platform["findings"] if f["status"] == "fail"}
        failed |= {"qualified"} if platform["verdict"] == "not_qualified" else set()
        assert {case.get("name") for case in suite.findall("testcase[failure]")} == failed
        assert int(suite.get("tests")) == len(suite) > len(platform["findings"])
    assert int(suites.get("failures")) == len(suites.findall(".//failure")) > 0


def test_a_shared_copy_has_the_verdicts_and_nothing_private(run, shakedown, tmp_path):
    def files(folder):
        names = ["result.json", "report.html", "report.md", "junit.xml"]
        return {name: (folder / name).read_text("utf-8") for name in names}

    before = files(run.directory)
    assert all(word in before["report.html"] for word in [*PRIVATE, "41.17"])
    shared = shakedown("judge", run.directory, "--share", "vendor")
    assert shared.code == 1, shared.output
    assert files(run.directory) == before
    assert {path.name for path in (tmp_path / "vendor").iterdir()} == before.keys()

    texts = files(tmp_path / "vendor") | {"terminal": shared.output}
    for table in ["requests", "findings", "metrics", "steps", "telemetry"]:
        texts[table] = shakedown("export", run.directory, "--table", table, "--no-text").stdout
        assert texts[table].count("\n") > 3, table
    assert [name for name, text in texts.items() if "zebra" in text] == []
    assert "41.17" not in texts["report.html"]
    assert '"cost_' not in texts["result.json"]

    def statuses(result):
        platforms = json.loads(result)["platforms"].values()
        return [
            (p["verdict"], [(f["check"], f["status"]) for f in p["findings"]]) for p in platforms
        ]

    assert statuses(texts["result.json"]) == statuses(before["result.json"])
    shakedown("judge", run.directory, "--share", "vendor", "--with-prices")
    assert "41.17" in files(tmp_path / "vendor")["report.html"]
    refused = shakedown("judge", run.directory, "--share", run.directory)
    assert (refused.code, files(run.directory)) == (64, before)


def test_export_gives_every_request_in_both_formats(run, shakedown, tmp_path):
    assert shakedown("export", run.directory, "--out", "all.csv").code == 0
    with (tmp_path / "all.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    lines = shakedown("export", run.directory, "--format", "jsonl").stdout.split("\n")[:-1]
    objects = [json.loads(line) for line in lines]
    assert (
        [(len(rows),)]
        == [(len(objects),)]
        == query(run.directory, "SELECT count(*) FROM exchanges")
    )
    assert list(rows[0]) == list(objects[0])

    assert objects[0]["run"] == NAME
    assert any(each["answer"].startswith(f"@zebraanswer{HOSTILE}") for each in objects)
    assert any(row["answer"].startswith("'@zebraanswer") for row in rows)
    assert any("\u4f60\u597d" in row["prompt"] for row in rows)
    assert not [cell for row in rows for cell in row.values() if re.match(r"\s*[=+@-]", cell)]
    failed = [each for each in objects if each["status"] == 500]
    assert {each["ttft_s"] for each in failed} == {None}
    served = [each["tpot_s"] for each in objects if each["platform"] == "old" and each["tpot_s"]]
    assert 0.0005 < statistics.median(served) < 0.02

    table = shakedown("export", run.directory, "--table", "findings").stdout
    findings = [(row["platform"], row["check"]) for row in csv.DictReader(io.StringIO(table))]
    platforms = run.result["platforms"].items()
    assert findings == [(name, f["check"]) for name, each in platforms for f in each["findings"]]


def test_export_harms_no_file(run, shakedown, tmp_path):
    shutil.copy(run.directory / "result.json", tmp_path / "mine.csv")
    for words, cause in [
        ([run.directory, "--out", "mine.csv"], "exists already"),
        ([run.directory, "--out", "new.xlsx"], "which format"),
        ([run.directory, "--table", "finding"], "Did you mean `findings`"),
        ([tmp_path, "--out", "new.csv"], "no evidence.sqlite"),
    ]:
        refused = shakedown("export", *words)
        assert (refused.code, cause in refused.stderr) == (64, True), refused.output
    assert [path.name for path in tmp_path.iterdir()] == ["mine.csv"]
    assert json.loads((tmp_path / "mine.csv").read_text("utf-8")) == run.result


def test_export_of_a_bench(sim, shakedown):
    load = ["--num-prompts", "20", "--input-len", "64", "--output-len", "4", "--out", "load"]
    assert shakedown("bench", "--base-url", sim(), *load).code in (0, 2)
    rows = list(csv.DictReader(io.StringIO(shakedown("export", "load").stdout)))
    sent = [(row["rank"], row["output_tokens"]) for row in rows if row["work"] == "load"]
    assert sent == [("0", "4")] * 20
    assert shakedown("export", "load", "--table", "findings").code == 64
