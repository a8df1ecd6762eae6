import tracemalloc

import numpy as np
import pytest

from balance import DataError
from balance.studies import compare
from tests.studies.toy import Toy, real, shop, shop_model, whole


def test_half_a_percent_is_seen_in_100_runs_and_the_rest_is_exactly_still():
    model = shop_model()
    table = compare(model, model.replace({"ore": 4.02}), runs=100).table
    assert list(table.index[table["significant"]]) == list(table.index[:2])
    assert table.loc["output", "significant"]
    assert table.loc["output", "relative"] == pytest.approx(0.005)
    assert table.loc["output", "low"] < 0.06 < table.loc["output", "high"]
    still = table.loc[["weather", "failure_rate"]]
    assert (still[["difference", "low", "high"]] == 0).all(axis=None)
    assert not still["significant"].any()


def test_the_largest_move_comes_first():
    model = shop_model()
    comparison = compare(model, model.replace({"ore": 4.1, "risk": 0.6}))
    assert comparison.table.index[0] == "failure_rate"
    assert comparison.table.index[-1] == "weather"
    assert comparison.changes.to_dict("index") == {
        "ore": {"change": "changed", "before": 4.0, "after": 4.1},
        "risk": {"change": "changed", "before": 0.3, "after": 0.6},
    }


def test_next_to_nothing_does_not_head_the_list():
    def game(values, luck):
        return {"crumbs": values["x"] / 1000, "bread": 4 + values["x"]}

    model = Toy(game, {"x": whole(0)}, exact=True)
    sizes = compare(model, model.replace({"x": 1})).table["size"]
    assert list(sizes.items()) == [("bread", 0.2), ("crumbs", pytest.approx(0.01))]


def test_a_model_does_not_differ_from_itself():
    comparison = compare(shop_model(), shop_model(), runs=50)
    assert comparison.changes.empty and comparison.moved.empty
    assert comparison.verdict == "No metric moved beyond noise."


def test_a_metric_that_loses_its_value_is_labelled():
    model = shop_model()
    empty = model.replace({"mines": 0})
    row = compare(model, empty, runs=50).table.loc["per_mine"]
    assert (row["note"], row["significant"], row["before"]) == ("no value after", True, 4)
    assert compare(empty, model, runs=50).table.loc["per_mine", "note"] == "no value before"


def test_metrics_of_one_side_keep_their_value():
    def bigger(values, luck):
        return {"new": 2.0} | {k: v for k, v in shop(values, luck).items() if k != "per_mine"}

    before = shop_model()
    comparison = compare(before, Toy(bigger, before.specs | {"extra": whole(1)}), runs=20)
    table = comparison.table
    assert table.loc["new", ["after", "note"]].tolist() == [2, "only after"]
    assert table.loc["per_mine", ["before", "note"]].tolist() == [4, "only before"]
    assert not table["significant"].any()
    assert comparison.changes["change"].to_dict() == {"formula": "changed", "extra": "added"}


@pytest.mark.parametrize(("order", "changed"), [(("a", "c", "b"), []), (("b", "a"), ["order"])])
def test_an_order_changes_only_when_things_swap_places(order, changed):
    def ordered(things):
        class Ordered(Toy):
            def facts(self):
                return {"order": things}

        return Ordered(shop, shop_model().specs)

    assert list(compare(ordered(("a", "b")), ordered(order), runs=2).changes.index) == changed


def test_targets_are_judged_on_both_sides():
    model = shop_model({"output": {"min": 14}, "failure_rate": {"max": 0.4}})
    comparison = compare(model, model.replace({"mines": 4, "risk": 0.5}))
    assert comparison.describe_targets()["status"].tolist() == ["now met", "now missed"]
    assert "1 of 2 targets" in comparison.verdict
    assert "Toy &lt;b&gt;" in comparison._repr_html_()
    assert comparison.verdict in repr(comparison)


def test_a_loosened_or_dropped_target_is_a_change():
    strict = shop_model({"output": {"min": 20}, "weather": {"max": 1}})
    changes = compare(strict, shop_model({"output": {"min": 5}}), runs=10).changes
    assert list(changes.loc["targets.output"]) == ["changed", "at least 20", "at least 5"]
    assert changes.loc["targets.weather", "change"] == "removed"


def test_without_chance_any_difference_is_exact():
    model = Toy(lambda values, luck: {"y": values["x"], "z": 1}, {"x": real(1.0)}, exact=True)
    comparison = compare(model, model.replace({"x": 1.25}))
    assert comparison.runs == 1
    assert comparison.table.loc["y", ["difference", "low", "high"]].tolist() == [0.25] * 3
    assert comparison.table["significant"].tolist() == [True, False]


def test_five_runs_prove_nothing():
    model = shop_model()
    assert compare(model, model.replace({"mines": 9}), runs=5).moved.empty


def many_metrics(values, luck):
    draws = [luck(index) for index in range(6)]
    metrics = {}
    for index, draw in enumerate(draws):
        metrics[f"rate{index}"] = draw < 0.5 / 3**index
        metrics[f"skewed{index}"] = (-np.log(draw)) ** (1 + index / 2)
        metrics[f"ratio{index}"] = (draw * (draws[index - 1] < 0.2), draws[index - 1] < 0.2)
    return metrics


@pytest.mark.parametrize("runs", [12, 300])
def test_equivalent_models_on_independent_luck_rarely_raise_an_alarm(runs):
    model = Toy(many_metrics, {})
    comparisons = [compare(model, model, runs, seed, independent=True) for seed in range(100)]
    assert all((each.table["difference"].abs() > 0).any() for each in comparisons)
    assert sum(not each.moved.empty for each in comparisons) <= 7


def test_memory_does_not_grow_with_the_runs():
    def peak(runs):
        tracemalloc.start()
        compare(model, other, runs, workers=1, progress=False)
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    model = shop_model()
    other = model.replace({"ore": 5})
    few = peak(5_000)
    assert peak(200_000) < few + 500_000


def test_options_reach_both_simulations_and_the_assumptions():
    comparison = compare(shop_model(), shop_model(), runs=10, ore=1.0)
    assert comparison.table.loc["per_mine", ["before", "after"]].tolist() == [1, 1]
    assert "ore=1.0" in comparison.assumptions[-1]


def test_a_path_is_not_a_model():
    with pytest.raises(DataError, match="after must be a model"):
        compare(shop_model(), "data/colony")
