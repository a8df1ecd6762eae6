"""A parameter that is a range keeps its width when it is changed."""

from pathlib import Path

import pandas as pd
import pytest

import balance

CASE = Path(__file__).parents[1] / "cases" / "faults" / "range"
LEVELS = [
    {"building": "a", "operation": "add", "key": "ore", "amount": 1, "upgrade_target": "b"},
    {"building": "b", "operation": "add", "key": "ore", "amount": 2, "upgrade_target": None},
]


def span(low, high):
    return {"min": low, "max": high}


def mine(**settings):
    return balance.load_economy(pd.DataFrame(LEVELS), settings)


@pytest.mark.parametrize(
    ("given", "value", "moved"),
    [
        (span(0.1, 0.3), 0.4, span(0.3, 0.5)),
        (span(0.1, 0.3), 0.05, span(0, 0.1)),
        (span(0.1, 0.3), 0.97, span(0.94, 1)),
        (span(0.1, 0.3), 0, 0),
    ],
)
def test_a_range_moves_and_narrows_only_at_a_bound(given, value, moved):
    changed = mine(chance={"breakdown": given}).replace({"chance.breakdown": value})
    assert changed.settings["chance"]["breakdown"] == moved
    assert changed.parameters["chance.breakdown"] == pytest.approx(value)


@pytest.mark.parametrize(
    ("value", "moved"),
    [(2.5, span(1, 4)), (3, span(1, 4)), (4, span(2, 5)), (4.5, span(3, 6)), (0, 0)],
)
def test_a_whole_range_with_a_half_middle(value, moved):
    changed = mine(build=[{"id": "a", "count": span(1, 4)}]).replace({"a.count": value})
    assert changed.settings["build"][0]["count"] == moved


def test_every_range_survives_its_own_middle_and_moves_with_a_change():
    build = {"count": span(1, 2), "at": span(2, 5), "upgrade_at": [span(9, 20)]}
    economy = mine(
        residents=span(3, 6),
        start={"ore": span(0.1, 0.2)},
        capacity={"ore": span(50, 75)},
        chance={"repair_ticks": span(1, 4), "skill": span(0.7, 1.1)},
        build=[{"id": "a", "efficiency": span(0.9, 1.2), **build}],
    )

    def ranges(model):
        return {name: each.drawn for name, each in model.parameter_specs.items() if each.drawn}

    before = ranges(economy)
    assert len(before) == 9
    assert ranges(economy.replace(economy.parameters)) == before
    after = ranges(economy.replace(economy.parameters[list(before)] + 1))
    for name, (low, high) in before.items():
        assert after[name] == pytest.approx((low + 1, high + 1))


def test_more_water_helps_in_every_study_and_the_range_is_exported(tmp_path):
    economy = balance.load(CASE)
    row = balance.sensitivity(economy, "penurie_rate.user", parameters="start.water").table.iloc[0]
    assert row["up_effect"] < 0 < row["down_effect"]
    tuning = balance.tune(economy, {"penurie_rate.user": {"max": 0.05}}, vary=["start.water"])
    # The rate is (200 - middle)² / 40,000.
    assert 150 < tuning.changes["start.water"] < 175
    exported = balance.load(economy.replace({"start.water": 160}).export(tmp_path / "out"))
    assert exported.settings["start"]["water"] == span(60, 260)


def test_the_scenario_can_still_fix_the_number():
    assert balance.load(CASE).with_scenario(start={"water": 120}).settings["start"]["water"] == 120
