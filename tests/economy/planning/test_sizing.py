"""What `sized_for` returns must deliver when it is played."""

import random

import pytest

import balance
from tests.economy.planning.factories import case, factorio, maker, netted, satisfactory
from tests.economy.sketch import economy

KINDS = ("automation", "logistic", "military", "chemical", "production", "utility")
PACKS = [f"{kind}-science-pack" for kind in KINDS]


def assert_delivers(game, wanted, **choices):
    sized = game.sized_for(wanted, **choices)
    longer = sized.with_scenario(ticks=3 * sized.setup.ticks)
    assert sized.simulate(20, progress=False).targets["met"].all()
    assert {key: netted(longer, key) for key in wanted} == pytest.approx(wanted, rel=0.02)
    return sized


def test_rivals_for_one_input_each_get_their_share():
    sized = assert_delivers(case("whole-counts"), {"sausage": 1.2, "soap": 0.5})
    assert sized.settings["build"] == [
        {"id": "farm", "count": 2, "speed": 0.85},
        {"id": "butcher", "count": 2, "speed": 0.6},
        {"id": "soapworks", "count": 1, "speed": 0.5},
    ]


def test_by_products_are_used():
    assert_delivers(case("least-crude"), {"gas": 100}, minimize={"crude": 1})


def test_a_loop_is_given_its_seed():
    farm = maker("farm", sup={"tool": 1}, add={"grain": 4}, time=7)
    smith = maker("smith", check={"anvil": 1}, sup={"grain": 2}, add={"tool": 1}, time=3)
    assert_delivers(economy(farm, smith), {"grain": 1.3})


def test_a_catalyst_held_by_its_cycles_does_not_eat_the_output():
    enricher = maker("enricher", sup={"fuel": 40, "ore": 3}, add={"fuel": 41})
    assert_delivers(economy(enricher), {"fuel": 0.9})


def test_what_no_run_can_show_is_refused():
    with pytest.raises(balance.DataError, match="too slow for a run"):
        economy(maker("forge", add={"crown": 1}, time=10**7)).sized_for({"crown": 1e-7})


def test_the_bundled_colony_with_its_pools():
    assert_delivers(balance.load(balance.example("colony")), {"biere": 34})


def test_the_six_science_packs_from_the_recast_book(outside):
    book = balance.load_economy(outside / "factorio" / "buildings.json")
    assert_delivers(book, dict.fromkeys(PACKS, 45))


def test_the_six_science_packs_with_cycle_times(outside):
    assert_delivers(factorio(outside, 60), dict.fromkeys(PACKS, 45), minimize={"crude-oil": 1})


def test_plastic_from_a_loop_of_recycling(outside):
    game, raw, _ = satisfactory(outside)
    assert_delivers(game, {"plastic": 90}, supplied=raw, minimize={"crude-oil": 1})


def random_book(seed):
    """A chain in which each step may have any rule of production."""
    draw, makers = random.Random(seed), [maker("dynamo", sup={"k0": 1}, add={"power": 50})]
    for step in range(1, 6):
        inputs = {f"k{each}": draw.randint(1, 4) for each in draw.sample(range(step), min(step, 2))}
        outputs = {f"k{step}": (draw.randint(2, 9), draw.choice([1, 1, 1, 0.6]))}
        if draw.random() < 0.3:
            outputs[f"k{step - 1}"] = 0.5
        main = {
            "name": "main",
            "sup": inputs,
            "add": outputs,
            "time": draw.choice([0.3, 1, 2.5, 7]),
        }
        other = {"name": "other", "sup": {"k0": 1}, "add": {"junk": 1}}
        extras = {
            "upkeep": {"power": draw.choice([0, 2])},
            "boost": {f"k{draw.randint(1, 5)}": draw.choice([0, 0, 0.05])},
            "parallel": draw.random() < 0.2,
            "operators": draw.randint(0, 2),
        }
        makers.append(maker(f"b{step}", *[other, main][draw.randint(0, 1) :], **extras))
    decay = {f"k{draw.randint(1, 4)}": draw.choice([0, 0.02, 0.3])}
    return economy(*makers, decay=decay, residents=1), {"k5": draw.uniform(0.2, 9), "k3": 1}


@pytest.mark.parametrize("seed", [*range(8), 100, 119, 132])
def test_any_chain_delivers(seed):
    game, wanted = random_book(seed)
    sized = game.sized_for(wanted)
    longer = sized.with_scenario(ticks=2 * sized.setup.ticks)
    assert netted(longer, "k5") >= 0.98 * wanted["k5"] and netted(longer, "k3") >= 0.98


@pytest.mark.parametrize(("speed", "ovens"), [(0.5, 10), (4, 1.25), (0, 5)])
def test_a_plan_counts_the_speed_of_the_scenario(speed, ovens):
    bun = {"name": "bun", "sup": {"flour": 1}, "add": {"bun": 2}, "time": 2}
    pie = {"name": "pie", "sup": {"flour": 1}, "add": {"pie": 1}}
    listed = [
        {"id": "oven", "recipes": ["pie"], "speed": 8},
        {"id": "oven", "recipes": ["bun"], "speed": speed},
    ]
    game = economy(maker("mill", add={"flour": 5}), maker("oven", bun, pie), build=listed)
    table = game.ratios({"bun": 5})
    assert table["count"].to_dict() == {"mill": 0.5, "oven": ovens}
    assert table.attrs["speeds"] == ({"oven.bun": speed} if speed else {})
    sized = game.sized_for({"bun": 5})
    assert sized.parameters["oven.count"] == table.loc["oven", "whole"]
    assert netted(sized, "bun") == pytest.approx(5, rel=0.02)
