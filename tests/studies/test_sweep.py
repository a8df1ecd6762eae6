import itertools

import numpy as np
import pytest

from balance import DataError
from balance.studies import sweep
from tests.studies.toy import shop_model


def test_each_point_is_the_simulation_of_that_model():
    model = shop_model()
    table = sweep(model, {"mines": range(4)}, runs=200, seed=3).table
    assert list(table.columns) == ["mines", "metric", "mean", "low", "high", "targets_met"]
    for mines, rows in table.groupby("mines"):
        alone = model.replace({"mines": mines}).simulate(200, seed=3).summary
        assert rows.set_index("metric")[list(alone)].equals(alone)


def test_the_region_that_meets_the_targets():
    model = shop_model({"output": {"min": 7, "max": 17}, "per_mine": {"max": 5}})
    line = sweep(model, {"mines": [5, 4, 3, 2, 1, 0]}, runs=300)
    assert line.region["mines"].tolist() == [2, 3, 4]
    assert line.verdict == "Every target is met where mines is 2 to 4."
    assert line.points["missed"].tolist()[:2] == ["output, per_mine", "output"]
    assert line.shown == ["output"]


def test_a_target_that_no_point_meets_is_named():
    model = shop_model({"output": {"min": 7}, "weather": {"min": 0.9}})
    verdict = sweep(model, {"mines": [1, 3]}, runs=50, metrics="output").verdict
    assert verdict.endswith("meets every target: weather is missed throughout.")


def test_two_parameters_make_a_grid():
    values = {"mines": range(1, 4), "ore": np.array([1.5, 4.5])}
    grid = sweep(shop_model(), values, 300, metrics="output", targets={"per_mine": {"min": 2}})
    assert set(grid.table["metric"]) == {"output"}
    np.testing.assert_allclose(grid.grid("output"), np.outer([1, 2, 3], [1.5, 4.5]), rtol=0.06)
    assert grid.region.to_numpy().tolist() == [[1, 4.5], [2, 4.5], [3, 4.5]]
    assert "3 of 6 points" in grid.verdict
    assert "targets met" in grid._repr_html_()


def test_parameters_in_a_tuple_move_together():
    model = shop_model({"output": {"min": 7}})
    line = sweep(model, {("mines", "ore"): [(3, 3.5), (1, 2), (2, 4.5)]}, runs=300)
    assert line.grid("per_mine")["mean"].to_dict() == {(1, 2): 2, (2, 4.5): 4.5, (3, 3.5): 3.5}
    assert line.verdict == "Every target is met where (mines, ore) is (2, 4.5) to (3, 3.5)."
    assert sweep(model, **line.arguments).table.equals(line.table)


def test_one_number_stands_for_every_parameter_of_an_axis():
    grid = sweep(shop_model(), {"risk": [0, 1], ("mines", "ore"): range(1, 4)}, runs=300)
    np.testing.assert_allclose(grid.grid("output"), [[1, 4, 9]] * 2, rtol=0.06)
    assert list(grid.grid("output").columns) == [(1, 1), (2, 2), (3, 3)]


def test_without_targets_the_metrics_that_move_are_shown():
    line = sweep(shop_model(), {"risk": [0.1, 0.9]}, runs=100)
    assert line.shown == ["failure_rate"]
    assert line.region.empty


def test_one_bar_counts_all_the_runs():
    done = []
    sweep(shop_model(), {"mines": range(3)}, runs=700, progress=done.append)
    assert sum(done) == 2100


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({}, "one or two axes"),
        ({"mines": [1], "ore": [1], "risk": [1]}, "one or two axes"),
        ({"mine": [1]}, "Did you mean 'mines'"),
        ({"mines": 3}, "not a list"),
        ({("mines", "ore"): [(1, 2, 3)]}, "3 values for 2 parameters"),
        ({("mines", "ore"): [1], "ore": [2]}, "named twice"),
        ({("mines", "or"): [1]}, "Did you mean 'ore'"),
        ({"mines": []}, "no values"),
        ({"mines": [1, 2.5]}, "whole number"),
        ({"mines": itertools.count()}, "limit"),
        ({"mines": range(200), "ore": range(200)}, "limit"),
    ],
)
def test_bad_values_are_explained(values, message):
    with pytest.raises(DataError, match=message):
        sweep(shop_model(), values)


def test_an_unknown_metric_is_explained():
    with pytest.raises(DataError, match="Did you mean 'output'"):
        sweep(shop_model(), {"mines": [1]}, metrics=["outptu"])
