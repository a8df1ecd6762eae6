"""Readings of the rules that the worked cases leave open, each played by hand."""

import pytest

from balance import DataError
from tests.economy.engine.colonies import container, economy, facility, simulate

PANEL = facility("Panel", {"Power": 10}, category="Energy")


def test_the_latest_tech_holds_and_an_id_beats_its_category():
    events = [{"tick": 2, "tech": {"Panel": 3, "Energy": 2}}, {"tick": 3, "tech": {"Energy": 5}}]
    assert list(simulate(PANEL, ticks=3, event=events).levels()["level"]) == [10, 40, 90]


@pytest.mark.parametrize(("operated", "output"), [(True, 5), (False, 10)])
def test_skill_needs_an_operator(operated, output):
    result = simulate(PANEL | {"requiresOperator": operated}, ticks=1, chance={"skill": 0.5})
    assert result.resources.loc["Power", "final"] == output


def test_damage_restarts_a_repair_and_a_pause_outlasts_it():
    events = [
        {"tick": 2, "damage": ["Panel"]},
        {"tick": 3, "damage": ["Panel"], "pause": ["Panel"]},
    ]
    result = simulate(PANEL, ticks=5, chance={"repair_ticks": 2}, event=events)
    assert list(result.replay()["state"]) == ["Operational", *["Damaged"] * 3, "Paused"]


def test_an_idle_building_needs_nothing():
    build = [{"id": "Tank"}, {"id": "Pump", "idle_when_full": True}]
    pump = facility("Pump", {"water": 5}, {"fuel": 1})
    result = simulate(container("Tank", "water", 10), pump, ticks=4, start={"fuel": 3}, build=build)
    assert list(result.buildings.loc["Pump", ["uptime", "idle_rate", "penurie_rate"]]) == [
        0.75,
        0.25,
        0,
    ]


def test_a_start_that_is_cut_is_waste_but_not_wasted_output():
    result = simulate(PANEL, ticks=1, start={"Power": 100}, capacity={"Power": 30})
    assert list(result.resources.loc["Power", ["wasted", "waste_rate"]]) == [80, 1]


def test_runs_without_detail_say_why_they_have_no_timeline():
    with pytest.raises(DataError, match="detail=False"):
        _ = economy(PANEL).simulate(progress=False, detail=False).timeline
