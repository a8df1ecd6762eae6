"""The numbers of production as parameters."""

import pytest

import balance
from tests.economy.engine.test_production import row

MILL = [
    row("mill", "sup", "rye", 2, recipe="dark", cycle_time=3),
    row("mill", "add", "flour", 1, recipe="dark", cycle_time=3),
    row("mill", "add", "flour", 3, recipe="dark", cycle_time=3, probability=0.5),
    row("mill", "add", "flour", 5),
    row("mill", "upkeep", "coin", 1),
    row("mill", "boost", "flour", 0.1),
]
GAME = balance.load_economy(MILL, {"time_per_tick": 2})
VALUES = {
    "mill.dark.sup.rye": 2,
    "mill.dark.add.flour": 4,
    "mill.dark.probability.flour": 0.5,
    "mill.dark.cycle_time": 3,
    "mill.add.flour": 5,
    "mill.probability.flour": 1,
    "mill.cycle_time": 2,
    "mill.upkeep.coin": 1,
    "mill.boost.flour": 0.1,
    "mill.operators": 0,
    "mill.speed": 1,
    "decay.flour": 0,
}


@pytest.mark.parametrize(("name", "value"), VALUES.items())
def test_each_changes_alone(name, value):
    before, new = GAME.parameters.dropna(), 2 if name == "mill.operators" else 0.25
    after = GAME.replace({name: new}).parameters.dropna()
    assert before[name] == value
    assert after[after != before].to_dict() == {name: new}


def test_the_present_values_change_nothing():
    assert GAME.replace(GAME.parameters).catalogue == GAME.catalogue


def test_outputs_with_draws_of_their_own_keep_their_proportions():
    effects = GAME.replace({"mill.dark.add.flour": 8}).effects
    dark = effects.query("recipe == 'dark' and operation == 'add'")
    assert dark[["amount", "probability", "cycle_time"]].to_numpy().tolist() == [
        [2, 1, 3],
        [6, 0.5, 3],
    ]


def test_the_graph_gives_rates_where_they_are_not_the_amounts():
    graph = GAME.graph()
    used = graph.edges[("key", "rye"), ("building", "mill")]
    assert used == pytest.approx({"sup": 2, "used_per_tick": 4 / 3})
    made = graph.edges[("building", "mill"), ("key", "flour")]
    assert made == {"add": 9, "boost": 0.1, "made_per_tick": 5}
