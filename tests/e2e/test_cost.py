"""Prices a stored run, and holds the arithmetic against a second implementation and the docs."""

import contextlib
import json
import math
import re
import sqlite3

import pytest

from conftest import ROOT
from scenarios import FEATURES, pair, write_rows

LOAD = ("--quick", "--only", "performance")
PRICES = {
    "years": 4,
    "utilization": "60%",
    "electricity_per_kwh": 0.12,
    "pue": 1.3,
    "engineer_day": 900,
}


def rejudge(shakedown, run, plan):
    run.plan.write_text(json.dumps(plan, indent=2))
    return shakedown("judge", run.directory, "--plan", run.plan)


def values(run, platform):
    metrics = run.result["platforms"][platform]["metrics"]
    return {name: metric["value"] for name, metric in metrics.items()}


def spreadsheet(old_replicas, new_replicas, watts):
    """The move below, a row for each month, with the loan's balance carried from row to row."""
    price = new_replicas * 190_000
    payment = price * 0.005 / (1 - 1.005**-60)
    power = new_replicas * watts / 1000 * 1.3 * 730 * 0.12
    rows, owed = [(0, 0)], price
    for month in range(1, 49):
        staying = old_replicas * 18.40 * 730
        moving = staying if month <= 5 else 18.40 * 730 * (month <= 9)
        if month <= 3:
            moving += 30 * 900 / 3
        else:
            moving += payment + power + 4 * 6 * 900 / 12
            owed = owed * 1.005 - payment
        if month == 48:
            moving += owed - price * (1 - 0.8 * 45 / 60)
        rows.append((staying, moving))
    return rows


def test_the_cost_of_a_measured_run_matches_a_hand_calculation(sim, pilot, shakedown):
    workload = {"max_tokens": 8, "concurrency": [4], "context_ladder": [], "time_budget": "15s"}
    workload["demand"] = "90/s"
    plan = pair(sim, "--tpot=12ms", "--tpot=10ms", workload=workload, economics=dict(PRICES))
    plan["platforms"]["old"]["cost"] = {"rental_per_hour": 18.40}
    plan["platforms"]["new"] |= {
        "telemetry": ["/device-metrics"],
        "cost": {"purchase": 190000},
        "engineering": [{"what": "patches", "days": 30, "days_per_upgrade": 4}],
    }
    run = pilot(plan, *LOAD)

    old, new = values(run, "old"), values(run, "new")
    for own in (old, new):
        assert own["replicas_for_demand"] == math.ceil(90 / own["requests_per_s_at_slo"])
    power = new["power_w"] / 1000 * 1.3 * 0.12 * 8760 * 4
    totals = [
        (old, old["replicas_for_demand"] * 18.40 * 8760 * 4),
        (new, new["replicas_for_demand"] * (190000 + power) + 30 * 900),
    ]
    for own, total in totals:
        tokens = own["output_tokens_per_s_at_slo"] / own["requests_per_s_at_slo"]
        millions = 90 * 0.6 * tokens * 3600 * 8760 * 4 / 1e6
        assert own["cost_per_million_output_tokens"] == pytest.approx(total / millions)
    assert "Not counted" in run.stdout
    assert "only if it qualifies" in run.stdout

    plan["workload"]["demand"] = "200/s"
    plan["economics"] |= {"upgrades_per_year": 6, "overlap_months": 2, "discount_rate": "8%"}
    plan["platforms"]["old"]["cost"]["contract"] = {"replicas": 1, "months_left": 9}
    loan = {"life_years": 5, "residual": "20%", "financing": "6%", "delay_months": 3}
    plan["platforms"]["new"]["cost"] |= loan | {"purchase": [150000, 190000, 200000]}
    assert rejudge(shakedown, run, plan).code == run.code

    replicas = [math.ceil(200 / own["requests_per_s_at_slo"]) for own in (old, new)]
    rows = spreadsheet(*replicas, new["power_w"])
    (move,) = run.result["cost"]["migrations"]
    for cash, row in zip(move["cash_flow"], rows, strict=True):
        assert (cash["staying"], cash["moving"]) == pytest.approx(row), cash["month"]
    saving = sum((stay - go) / 1.08 ** (month / 12) for month, (stay, go) in enumerate(rows))
    assert move["saving"]["value"] == pytest.approx(saving)
    assert move["saving"]["low"] < saving < move["saving"]["high"]

    plan["platforms"]["new"]["cost"]["purchase"] = move["highest_price"]["value"]
    rejudge(shakedown, run, plan)
    assert run.result["cost"]["migrations"][0]["saving"]["value"] == pytest.approx(0, abs=1)


def lengthen(directory, requests):
    """Repeats the stored load, later in time. Really sending it would need an idle machine."""
    instants = ["due", "sent", "ended", "first_chunk", "last_chunk", "answered"]
    later = ", ".join(f"{name} = {name} + :span" for name in instants)
    with contextlib.closing(sqlite3.connect(directory / "evidence.sqlite")) as file, file:
        unit = "SELECT max(unit) FROM records WHERE kind = 'load_step'"
        step = f"FROM exchanges WHERE unit = ({unit})"
        while file.execute(f"SELECT count(*) {step}").fetchone()[0] < requests:
            (span,) = file.execute(f"SELECT max(ended) - min(due) {step}").fetchone()
            file.execute(f"CREATE TEMP TABLE again AS SELECT * {step}")
            file.execute(f"UPDATE again SET id = NULL, {later}", {"span": span})
            file.execute("INSERT INTO exchanges SELECT * FROM again")
            file.execute("DROP TABLE again")


def test_a_run_of_10000_requests_is_repriced_with_ranges(sim, pilot, shakedown):
    workload = {"max_tokens": 4, "concurrency": [2], "context_ladder": [], "time_budget": "3s"}
    plan = pair(sim, "--tpot=10ms", "--tpot=10ms", workload=workload)
    run = pilot(plan, *LOAD)
    lengthen(run.directory, 10_000)

    plan["workload"]["demand"] = "500/s"
    plan["economics"] = PRICES | {"discount_rate": ["5%", "12%"]}
    plan["platforms"]["old"]["cost"] = {"rental_per_hour": [15, 20], "capacity": "60/s"}
    plan["platforms"]["new"]["cost"] = {"purchase": [150000, 200000], "capacity": "60/s"}
    rejudge(shakedown, run, plan)
    steps = [step for each in run.result["platforms"].values() for step in each["load_steps"]]
    assert sum(step["requests"] for step in steps) >= 10_000
    assert len(run.result["cost"]["migrations"]) == 1


def test_the_worked_example_in_the_docs_is_true(sim, shakedown, tmp_path):
    page = (ROOT / "docs/cost.md").read_text(encoding="utf-8")
    example = re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1]
    plan = re.sub(r"url: \S+", lambda _: f"url: {sim()}", example)
    (tmp_path / "plan.yaml").write_text(plan)
    run = shakedown("run", "plan.yaml", "--out", "out", *FEATURES)
    quoted = re.search(r"```text\n(.*?)```", page, re.DOTALL)[1]
    assert quoted in run.stdout, run.output

    for demand in ("20/s", "400/s"):
        (tmp_path / "plan.yaml").write_text(plan.replace("20/s", demand))
        shakedown("judge", "out", "--plan", "plan.yaml")
        ranking = json.loads((tmp_path / "out/result.json").read_text())["cost"]["ranking"]
        assert ranking[0]["name"] == ("current" if demand == "20/s" else "cheaper")
        for cost in ranking:
            lines = {part["line"]: part["over_term"]["value"] for part in cost["breakdown"]}
            amounts = [lines.pop("hardware"), lines.pop("power"), sum(lines.values())]
            figures = [
                cost["replicas"]["value"],
                *amounts,
                cost["over_term"]["value"],
                cost["rank"],
            ]
            cells = [demand, cost["name"], *(f"{figure:,.0f}" for figure in figures)]
            assert f"| {' | '.join(cells)} |" in page


def test_an_earlier_run_can_be_repriced(sim, pilot, shakedown):
    def rented(price):
        return {"cost": {"rental_per_hour": price, "capacity": "1/s"}}

    def price_of_reference():
        return values(run, "stored-run")["cost_per_thousand_requests"] * 3.6

    plan = {"platforms": {"prod": {"url": sim()} | rented(2)}}
    earlier = {"run": str(pilot(plan, *FEATURES).directory)}
    run = pilot(plan | {"reference": earlier | rented(3)}, *FEATURES)
    assert price_of_reference() == pytest.approx(3)
    for given, price in [(rented(5), 5), ({}, 3)]:
        rejudge(shakedown, run, plan | {"reference": earlier | given})
        assert price_of_reference() == pytest.approx(price)
    priceless = earlier | {"cost": {"capacity": "2/s"}}
    assert "has no price" in rejudge(shakedown, run, plan | {"reference": priceless}).stderr


def test_judge_refuses_another_workload(sim, pilot, shakedown, tmp_path):
    rows = [{"prompt": f"question {number}"} for number in range(8)]
    workload = write_rows(tmp_path, rows, max_tokens=8)
    plan = pair(sim, workload=workload)
    run = pilot(plan, *FEATURES)
    before = run.result
    text = (tmp_path / "rows.jsonl").read_text()
    (tmp_path / "other.jsonl").write_text(text.replace("question 3", "another"))
    (tmp_path / "copy.jsonl").write_text(text)

    for change, key in [
        ({"workload": workload | {"max_tokens": 256}}, "workload.max_tokens"),
        ({"workload": workload | {"file": "other.jsonl"}}, "workload.file"),
        ({"workload": workload | {"file": "absent.jsonl"}}, "workload.file"),
        ({"workload": workload | {"rate": "5/s"}}, "workload.rate"),
        ({"workload": {"max_tokens": 8}}, "workload.file"),
        ({"workload": {"max_tokens": 8, "synthetic": {"input_tokens": 64}}}, "workload.synthetic"),
        ({"seed": 2}, "seed"),
    ]:
        refused = rejudge(shakedown, run, plan | change)
        assert (refused.code, f"{key}: this is not" in refused.stderr) == (64, True), refused.output
    (tmp_path / "rows.jsonl").write_text(text + text)
    assert rejudge(shakedown, run, plan).code == 64
    assert run.result == before

    (tmp_path / "rows.jsonl").unlink()
    assert "only its name was compared" in rejudge(shakedown, run, plan).stderr
    for demand, same in enumerate([workload | {"file": "copy.jsonl"}, {}], start=1):
        accepted = rejudge(shakedown, run, plan | {"workload": same | {"demand": f"{demand}/s"}})
        assert (accepted.code, run.result["cost"]["demand_per_s"]) == (run.code, demand)
