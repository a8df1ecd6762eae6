"""Colonies whose results were worked out without the engine."""

import json
from pathlib import Path

import pytest

import balance

CASES = [
    case
    for name in ("economy.json", "production.json", "players.json")
    for case in json.loads((Path(__file__).parents[1] / "cases" / name).read_text("utf-8"))
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_worked_case(case):
    result = balance.load_economy(case["data"], case["scenario"]).simulate(progress=False)
    assert result.deterministic
    for name, rows in case["expected"].items():
        if name == "metrics":
            assert result.summary.loc[list(rows), "mean"].to_dict() == rows, case["why"]
            continue
        table = getattr(result, name)
        for row, expected in rows.items():
            if name == "shortages":
                found = table[table["building"] == row].set_index("key")["rate"]
            else:
                found = table.loc[row, list(expected)]
            assert found.to_dict() == pytest.approx(expected, rel=1e-12), case["why"]


def test_the_published_oil_ratio_runs_without_penurie(outside):
    counts = {"advanced-oil-processing": 20, "heavy-oil-cracking": 5, "light-oil-cracking": 17}
    scenario = {
        "ticks": 100,
        "supplied": ["water", "crude-oil"],
        "build": [{"id": name, "count": count} for name, count in counts.items()],
    }
    economy = balance.load_economy(outside / "factorio" / "buildings.json", scenario)
    result = economy.simulate(progress=False)
    assert list(result.buildings.loc[list(counts), "penurie_rate"]) == [0, 0, 0]
    final = result.resources.loc[["petroleum-gas", "heavy-oil", "light-oil"], "final"]
    assert list(final) == [23_400 * 100, 0, 0]
