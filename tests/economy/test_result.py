import math

import numpy as np
import pytest

import balance
from balance.economy.engine.measures import BUILDING_COLUMNS, KEY_COLUMNS
from tests.economy.engine.colonies import economy, facility, simulate
from tests.reference.colony import Colony

QUARRY = facility("Quarry", {"Stone": 10})
FARM = facility("Farm", {"Food": 5}, cost={"Stone": 30}, buildTime=2, upgradeTarget="Ranch")
RANCH = facility("Ranch", {"Food": 9}, cost={"Stone": 10, "Food": 999})
BUILD = [{"id": "Quarry"}, {"id": "Farm", "at": 1, "count": 2, "upgrade_at": [8]}]


@pytest.fixture(scope="module")
def outpost():
    return balance.load_economy(balance.example("outpost")).simulate(40, seed=2, progress=False)


@pytest.fixture(scope="module")
def farms():
    return simulate(QUARRY, FARM, RANCH, ticks=12, build=BUILD)


def test_each_measured_column_is_a_metric_with_its_interval(outpost):
    for table, columns in ((outpost.buildings, BUILDING_COLUMNS), (outpost.resources, KEY_COLUMNS)):
        for column in columns:
            prefix = "" if column == columns[0] else f"{column}_"
            metrics = outpost.summary.loc[[f"{column}.{name}" for name in table.index]]
            np.testing.assert_array_equal(table[[column, f"{prefix}low", f"{prefix}high"]], metrics)


def test_the_shares_of_time_sum_to_one(outpost):
    assert outpost.states.groupby("building")["share"].sum().to_numpy() == pytest.approx(1)


def test_the_replays_add_up_to_the_result():
    chance = {"breakdown": 0.2, "output_spread": 0.5}
    result = simulate(QUARRY, FARM, RANCH, runs=5, ticks=30, build=BUILD, chance=chance)
    turns = sum(
        len(result.replay(run).query("building == 'Farm' and status == 'ok'")) for run in range(5)
    )
    assert result.buildings.loc["Farm", "ok_turns"] == pytest.approx(turns / 5)
    levels = np.mean([result.levels(run)["level"] for run in range(5)], axis=0)
    assert result.timeline["mean"].to_numpy() == pytest.approx(levels)
    with pytest.raises(balance.DataError, match="no run 5"):
        result.replay(5)


def test_orders_say_when_they_were_ready_and_what_they_waited_for(farms):
    columns = ["building", "kind", "ordered", "built_rate", "median", "p90", "waited_for", "waited"]
    assert farms.orders[columns].to_numpy().tolist() == [
        ["Farm", "construction", 1, 1, 6, 9, "Stone", (3 + 6) / 2],
        ["Ranch", "upgrade", 8, 0, math.inf, math.inf, "Food", (5 + 4) / 2],
    ]
    assert farms.waits[["building", "key", "ticks"]].to_numpy().tolist() == [
        ["Farm", "Stone", 9],
        ["Ranch", "Food", 9],
    ]
    ready = farms.readiness.query("building == 'Farm'")["ready"]
    assert list(ready) == [0] * 5 + [0.5] * 3 + [1] * 4


def test_ready_ticks_are_percentiles_over_all_runs_finished_or_not():
    build = [{"id": "Quarry", "breakdown": 0.6}, {"id": "Farm", "at": 1}]
    model = economy(QUARRY, FARM, RANCH, ticks=14, build=build)
    ready = [Colony(model.setup, 0, run).orders()[0][2] or math.inf for run in range(100)]
    order = model.simulate(100, progress=False).orders.iloc[0]
    assert [order["median"], order["p90"]] == [sorted(ready)[49], sorted(ready)[89]]
    assert order["median_low"] <= order["median"] <= order["median_high"] < math.inf
    assert order["low"] < order["built_rate"] == np.isfinite(ready).mean() < order["high"]


def test_a_replay_names_what_an_order_lacks(farms):
    row = farms.replay().query("tick == 2 and building == 'Farm'").iloc[0]
    assert (row["state"], row["status"], row["missing"]) == ("Waiting", "", ("Stone",))


def test_a_target_on_a_building_that_is_not_there_is_missed():
    targets = {"penurie_rate.Farm": {"max": 0.1}}
    result = simulate(QUARRY, FARM, RANCH, build=[{"id": "Quarry"}], targets=targets)
    assert math.isnan(result.buildings.loc["Farm", "penurie_rate"])
    assert not result.targets["met"].any()


def test_a_shortage_that_was_never_seen_has_an_upper_bound_and_no_row():
    user = facility("Mason", takes={"Stone": 1})
    result = simulate(QUARRY, user, runs=50, ticks=9, chance={"output_spread": 0.1})
    assert result.shortages.empty
    assert result.summary.loc["shortage_rate.Mason.Stone", "high"] > 0


@pytest.mark.parametrize(
    "scenario", [{"build": []}, {"order": "shuffled", "build": [{"id": "Statue", "count": 2}]}]
)
def test_the_tables_of_a_colony_without_keys_keep_their_columns(scenario, farms):
    result = simulate(facility("Statue"), runs=3, **scenario)
    for name in (*farms.tables, "readiness"):
        assert getattr(result, name).dtypes.equals(getattr(farms, name).dtypes), name
    assert list(result.replay()) == list(farms.replay())
    assert result.levels().empty
