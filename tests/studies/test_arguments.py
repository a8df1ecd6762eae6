from pathlib import Path

import numpy as np
import pytest

import balance
from balance import DataError

METRIC, PUMPS = "penurie_rate.B_TAVERNE", "B_POMPE.count"


@pytest.fixture(scope="module")
def colony():
    return balance.load(balance.example("colony"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda game: game.replace([PUMPS, 4]), "changes must be a dict"),
        (lambda game: game.replace({PUMPS: np.arange(2)}), "should be a number"),
        (lambda game: game.export(None), "a path is needed"),
        (lambda game: balance.load(game), "a path is needed"),
        (lambda game: balance.load(game.source, 3), "a path is needed"),
        (lambda game: balance.load_economy("~absent.json"), "~absent.json"),
        (lambda game: balance.report(game, None), "a path is needed"),
        (lambda game: balance.save_tables({"a": 1}, "a.csv"), "int has no tables"),
        (lambda game: balance.sweep(game, {PUMPS: [1]}, metrics=3), "metrics must be a name"),
        (lambda game: balance.sensitivity(game, [METRIC]), "there is no metric"),
        (lambda game: balance.tune(game, vary=[[PUMPS]]), "vary must be a name"),
        (lambda game: balance.tune(game, {METRIC: 0.05}), "a target names its bounds"),
    ],
)
def test_an_argument_of_the_wrong_type_is_explained(colony, call, message):
    with pytest.raises(DataError, match=message):
        call(colony)


@pytest.mark.parametrize("side", ["min", "max"])
@pytest.mark.parametrize(
    "use",
    [
        lambda model: model.simulate(),
        lambda model: balance.compare(model, model),
        lambda model: balance.sweep(model, {"start.water": [1, 2]}),
        lambda model: balance.sensitivity(model, "produced.work"),
        lambda model: balance.tune(model),
        lambda model: balance.explore(model),
    ],
)
def test_a_percentage_as_the_target_of_a_share_is_refused_everywhere(use, side):
    model = balance.load(Path(__file__).parents[1] / "cases" / "faults" / "range")
    with pytest.raises(balance.DataError, match=r"write 0\.05"):
        use(model.with_scenario(targets={"penurie_rate.user": {side: 5}}))
