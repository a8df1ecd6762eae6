import math

import balance
from tests.economy.planning.factories import maker
from tests.economy.sketch import building, economy
from tests.economy.troubled import NIGHTS, played, town


def test_the_night_needs_exactly_its_own_demand_and_one_turn():
    game = town(pump=NIGHTS)
    row = played(game).storage().loc["water"]
    assert list(row[["capacity", "for_shortage", "for_waste", "extra"]]) == [20, 110, 110, 90]
    dry = [
        played(game.replace({"capacity.water": size})).resources.loc["water", "dry_rate"]
        for size in (row["smallest"] - 1, row["smallest"])
    ]
    assert dry[0] > 0 == dry[1]


def test_a_pool_without_a_container_needs_one_turn_of_room():
    game = economy(building("TAP", add={"beer": 0.25}), building("BAR", sup={"beer": 0.25}))
    assert played(game).storage().loc["beer", "smallest"] == 0.25


def test_no_storage_holds_a_lasting_surplus():
    row = played(town(pump={"count": 2})).storage().loc["water"]
    assert math.isnan(row["smallest"])
    assert "lasting surplus" in row["detail"]


def test_no_storage_fills_a_lasting_deficit():
    row = played(town(bar={"count": 2})).storage().loc["beer"]
    assert math.isnan(row["smallest"])
    assert "less is made" in row["detail"]


def test_a_healthy_colony_has_no_rows():
    table = played(town()).storage()
    assert table.empty
    assert table.index.name == "key"


def test_the_size_holds_on_other_luck():
    game = balance.load_economy(balance.example("outpost"))
    size = played(game).storage().loc["Power", "smallest"]
    mended = game.replace({"capacity.Power": size}).simulate(200, seed=9, progress=False)
    assert size < 300
    assert mended.resources.loc["Power", "dry_rate"] < 0.02


def test_a_batch_needs_room_for_all_of_it():
    game = economy(
        maker("vat", add={"ale": 30}, time=10),
        maker("inn", upkeep={"ale": 3}),
        start={"ale": 27},
        capacity={"ale": 12},
    )
    size = played(game).storage().loc["ale", "smallest"]
    dry = [
        played(game.replace({"capacity.ale": n})).resources.loc["ale", "dry_rate"]
        for n in (size - 1, size)
    ]
    assert size == 30 and dry[0] > 0 == dry[1]


def test_no_storage_stops_decay():
    game = economy(maker("farm", add={"fish": 1}), capacity={"fish": 50}, decay={"fish": 0.1})
    assert "10 % spoils" in played(game).storage().loc["fish", "detail"]
