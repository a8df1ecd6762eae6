"""The studies on the real engines, where the answer is known."""

import math

import pytest

import balance
from balance.montecarlo.runner import play


@pytest.fixture(scope="module")
def colony():
    return balance.load(balance.example("colony"))


@pytest.fixture(scope="module")
def chemistry():
    return balance.load(balance.example("chemistry"))


def maker(name, key, amount):
    effect = {"cible": "prod_ressource", "type_objet": key, "operation": "add", "valeur": amount}
    return {"id": name, "effets": [effect]}


def two_mines(chance):
    buildings = [maker("MINE", "R001", 200), maker("PIT", "R002", 5)]
    return balance.load_economy(buildings, {"ticks": 50, "chance": chance})


def test_half_a_percent_is_seen_and_an_unrelated_building_is_exactly_still():
    model = two_mines({"breakdown": 0.05, "repair_ticks": 3, "output_spread": 0.3})
    table = balance.compare(model, model.replace({"MINE.add.R001": 201}), runs=100).table
    assert table.loc["produced.R001", "significant"]
    assert table.loc["produced.R001", "relative"] == pytest.approx(0.005, rel=1e-3)
    unrelated = table[table.index.str.contains("PIT|R002")].dropna(subset=["before"])
    assert len(unrelated) > 5
    assert (unrelated[["difference", "low", "high"]] == 0).all(axis=None)


def test_a_model_without_chance_is_compared_with_one_that_has_it():
    exact = two_mines({})
    row = balance.compare(exact, exact.replace({"chance.breakdown": 0.1}), runs=50).table
    assert row.loc["produced.R001", "before"] == 200 * 50
    assert row.loc["produced.R001", "high"] < 0


def test_the_economy_intervals_cover_a_known_mean():
    simulation = two_mines({"output_spread": 0.3}).prepare(detail=False)
    rows = [play(simulation, 30, seed).summary.loc["produced.R001"] for seed in range(200)]
    assert 180 <= sum(row["low"] <= 200 * 50 <= row["high"] for row in rows) < 200


def test_the_match_intervals_cover_the_exact_opening_odds(chemistry):
    simulation = chemistry.prepare(detail=False, bots="random")
    odds = chemistry.odds().cards["probability"]
    covered = []
    for seed in range(20):
        measured = play(simulation, 100, seed).block("opening_rate")
        covered += ((measured["low"] <= odds) & (odds <= measured["high"])).tolist()
    assert 0.93 <= sum(covered) / len(covered) < 1


def test_a_game_against_itself_on_other_luck_rarely_raises_an_alarm(chemistry):
    comparisons = (
        balance.compare(chemistry, chemistry, 60, s, independent=True) for s in range(30)
    )
    assert sum(not comparison.moved.empty for comparison in comparisons) <= 3


def test_an_added_building_is_one_row_of_the_changes(colony):
    well = [maker("B_PUITS.v2", "eau", 20)]
    bigger = colony.extend(well).replace({"B_PUITS.v2.count": 1})
    added, removed = (
        balance.compare(*pair, runs=20) for pair in [(colony, bigger), (bigger, colony)]
    )
    assert [name for name in added.changes.index if "PUITS" in name] == ["B_PUITS.v2"]
    assert "add.eau 20" in added.changes.loc["B_PUITS.v2", "after"]
    assert removed.changes.loc["B_PUITS.v2", "change"] == "removed"
    assert added.table.loc["penurie_rate.B_PUITS.v2", "note"] == "only after"
    assert added.table.loc["penurie_rate.B_TAVERNE", "high"] < 0


def test_a_sweep_may_start_where_the_building_is_absent(colony):
    line = balance.sweep(colony, {"B_TAVERNE.count": [0, 1]}, runs=10)
    rates = line.grid("penurie_rate.B_TAVERNE")["mean"]
    assert math.isnan(rates[0]) and rates[1] >= 0
    assert "penurie_rate.B_TAVERNE" in line.points["missed"][0]


def test_the_pumps_matter_for_the_taverns(colony):
    names = ["B_UNIVERSITE.check.population", "B_POMPE.count"]
    table = balance.sensitivity(colony, "penurie_rate.B_TAVERNE", 20, parameters=names).table
    assert table.index[0] == "B_POMPE.count"
    assert table["up_high"].iloc[0] < 0 < table["down_low"].iloc[0]


def test_the_colony_gets_its_known_cure(colony):
    vary = {"B_POMPE.count": (1, 6), "B_ACCUMULATEUR.count": (1, 6)}
    tuning = balance.tune(colony, vary=vary, runs=100)
    assert tuning.met and tuning.exhaustive
    assert tuning.changes == {"B_POMPE.count": 4, "B_ACCUMULATEUR.count": 3}


def test_the_first_seat_is_evened_out_with_levers_of_its_own_choice(chemistry):
    tuning = balance.tune(chemistry, {"win_rate.seat1": {"min": 0.45, "max": 0.55}})
    assert tuning.met and len(tuning.changes) == 1
    assert tuning.model.simulate(2000, seed=99).targets.loc["win_rate.seat1", "met"]


def test_an_action_that_is_off_is_turned_on_when_a_target_needs_it(chemistry):
    defenceless = chemistry.replace({"rules.actions.defend": 0})
    tuning = balance.tune(defenceless, {"uses.defend": {"min": 1}}, runs=50)
    assert tuning.changes == {"rules.actions.defend": 1}
