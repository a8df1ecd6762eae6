import math

import numpy as np
import pytest

from balance import DataError
from balance.studies import sensitivity
from tests.studies.toy import Toy, real, shop_model, whole


def test_effects_match_the_formula_and_are_ranked():
    study = sensitivity(shop_model(), "output", seed=1)
    table = study.table
    assert list(table.index[:2]) == ["mines", "ore"]
    assert table.loc["mines", ["down", "up"]].tolist() == [2, 4]
    assert table.loc["ore", ["down", "up"]].tolist() == [3.6, 4.4]
    assert table.loc["mines", "up_low"] < 4 < table.loc["mines", "up_high"]
    assert table.loc["ore", "down_low"] < -1.2 < table.loc["ore", "down_high"]
    assert table["significant"].tolist() == [True, True, False, False]
    assert (table.loc[["risk", "paint"], "swing"] == 0).all()
    assert study.verdict.startswith("mines matters most for output")
    assert "As the game stands" in study._repr_html_()


def test_limits_and_refusals_leave_a_side_out():
    def game(values, luck):
        if values["b"] == 6:
            raise DataError("not that")
        return {"y": 2 * values["a"] + values["b"]}

    specs = {"a": whole(0), "b": whole(5), "unset": whole(math.nan)}
    table = sensitivity(Toy(game, specs, exact=True), "y").table
    assert table["effect"].to_dict() == {"a": 2, "b": -1}
    assert math.isnan(table.loc["a", "down"]) and math.isnan(table.loc["b", "up"])


def test_many_levers_are_screened_and_the_leaders_get_all_the_runs():
    def game(values, luck):
        return {"y": sum(int(name) * value for name, value in values.items()) * luck("y")}

    study = sensitivity(Toy(game, {str(n): real(1.0) for n in range(1, 21)}), "y", runs=400)
    assert list(study.table.index) == [str(n) for n in range(20, 0, -1)]
    assert study.table["runs"].tolist() == [400] * 12 + [40] * 8
    assert "40 runs for those that matter least" in study.method


@pytest.mark.parametrize("parameters", [[], "paint"])
def test_when_nothing_matters_it_says_so(parameters):
    study = sensitivity(shop_model(), "output", runs=20, parameters=parameters)
    assert "none clearly moves output" in study.verdict
    assert study.verdict in study._repr_html_()


def test_bad_arguments_are_explained():
    with pytest.raises(DataError, match="Did you mean 'output'"):
        sensitivity(shop_model(), "outptu")
    with pytest.raises(DataError, match="step must be"):
        sensitivity(shop_model(), "output", step=10)


def test_a_significant_row_shows_the_side_that_is_significant():
    def lopsided(values, luck):
        """Up is a small sure gain. Down is a huge one in the first two runs."""
        first = np.arange(luck.first, luck.first + luck.count) < 2
        return {"y": luck("y") + (values["a"] > 1) * 0.1 + (values["a"] < 1) * 500 * first}

    row = sensitivity(Toy(lopsided, {"a": real(1.0)}), "y", runs=100).table.iloc[0]
    assert row["down_effect"] > row["up_effect"]
    assert row["significant"] and row["low"] > 0
