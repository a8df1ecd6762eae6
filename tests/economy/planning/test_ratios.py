from itertools import permutations

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import balance
from balance.economy.planning.plans import whole_count
from tests.economy.planning.factories import case, maker, satisfactory
from tests.economy.sketch import building, economy

OIL = {"advanced-oil-processing": 20, "heavy-oil-cracking": 5, "light-oil-cracking": 17}
SCIENCE = dict(automation=5, logistic=6, military=5, chemical=12, production=7, utility=7)  # noqa: C408

CHAIN = economy(
    building("WIRE", sup={"copper": 1}, add={"wire": 2}),
    building("CHIP", sup={"wire": 3, "iron": 1}, add={"chip": 1}),
    building("SMELT", sup={"ore": 1}, add={"copper": 1, "iron": 1}),
)


@pytest.fixture(scope="module")
def factorio(outside):
    return balance.load_economy(outside / "factorio" / "buildings.json")


@pytest.mark.parametrize("using", [None, ["copper-cable", "electronic-circuit"]])
def test_three_cables_to_two_circuits(factorio, using):
    counts = factorio.ratios({"electronic-circuit": 240}, using)["count"]
    assert list(counts[["copper-cable", "electronic-circuit"]]) == pytest.approx([3, 2])


@pytest.mark.parametrize(
    "choice", [{"using": list(OIL)}, {"minimize": {"crude-oil": 1}, "without": "coal-liquefaction"}]
)
def test_the_oil_chain(factorio, choice):
    table = factorio.ratios({"petroleum-gas": 23_400}, **choice)
    assert table["count"].to_dict() == pytest.approx(OIL)
    assert table["whole"].to_dict() == OIL


@pytest.mark.parametrize("alone", [False, True])
def test_the_six_science_packs(factorio, alone):
    packs = {f"{kind}-science-pack": count for kind, count in SCIENCE.items()}
    table = factorio.ratios(dict.fromkeys(packs, 60), list(packs) if alone else None)
    assert table["whole"][list(packs)].to_dict() == packs
    assert table.attrs["surplus"] == {}


def test_a_surplus_is_not_hidden_in_unwanted_goods(factorio):
    table = factorio.ratios({"uranium-235": 1})
    assert set(table.index) == {"uranium-processing", "kovarex-enrichment-process"}


def test_by_products_are_reported():
    table = CHAIN.ratios({"chip": 2})
    assert table["count"].to_dict() == {"WIRE": 3, "CHIP": 2, "SMELT": 3}
    assert (table.attrs["inputs"], table.attrs["surplus"]) == ({"ore": 3}, {"iron": 1})
    flows = pd.DataFrame(table.attrs["flows"]).set_index(["building", "key", "direction"])["rate"]
    assert (
        len(flows) == 8 and flows["SMELT", "iron", "out"] == 3 and flows["CHIP", "iron", "in"] == 2
    )


def test_supplied_keys_need_no_buildings():
    assert list(CHAIN.ratios({"chip": 2}, supplied=["wire", "iron"]).index) == ["CHIP"]


@pytest.mark.parametrize(
    ("name", "wanted", "counts"),
    [
        ("dominated-recipe", {"steel": 6}, {"thrifty": 2}),
        ("surplus-chasing", {"oil": 1}, {"press": 1}),
        ("small-target", {"watts": 1e7, "science": 1}, {"plant": 100 / 9, "lab": 1}),
        ("small-target", {"watts": 1e12, "science": 1e-6}, {"plant": 1e7 / 9, "lab": 1e-6}),
    ],
)
def test_the_least_raw_input_wins(name, wanted, counts):
    assert case(name).ratios(wanted)["count"].to_dict() == pytest.approx(counts, rel=1e-9)


def test_what_is_extracted_is_raw_and_a_tie_goes_to_the_fewest_buildings():
    game = economy(
        building("MINE", add={"ore": 100}),
        building("WASTEFUL", sup={"ore": 30}, add={"steel": 10}),
        building("SLOW", sup={"ore": 1}, add={"steel": 1}),
        building("FAST", sup={"ore": 2}, add={"steel": 2}),
    )
    table = game.ratios({"steel": 100})
    assert table["count"].to_dict() == {"MINE": 1, "FAST": 50}
    assert table.attrs["extracted"] == {"ore": 100}
    assert "SLOW" in game.ratios({"steel": 100}, without=["FAST"]).index


@pytest.mark.parametrize("mines", [[], [building("MINE", add={"ore": 1})]])
def test_what_nothing_makes_is_used_only_if_no_plan_can_do_without(mines):
    smelter = building("SMELT", sup={"ore": 5}, add={"plate": 1})
    recycler = building("RECYCLE", sup={"reactor": 1, "ore": 1}, add={"plate": 500})
    game = economy(*mines, smelter, recycler)
    assert "RECYCLE" not in game.ratios({"plate": 1}).index
    assert "RECYCLE" in game.ratios({"plate": 1}, supplied="reactor").index


def test_unpacking_and_what_comes_back_are_no_source():
    game = economy(
        building("PACK", sup={"oil": 2, "can": 2}, add={"canned": 2}),
        building("UNPACK", sup={"canned": 1}, add={"oil": 1, "can": 1}),
        building("WASH", sup={"oil": 1, "rain": 4}, add={"slurry": 1}),
        building("DRY", sup={"slurry": 1}, add={"wax": 1, "rain": 1}),
    )
    assert game.ratios({"wax": 1}).attrs["inputs"] == {"oil": 1, "rain": 3}


def test_splitting_what_is_pumped_is_a_source():
    game = economy(
        building("PUMP", add={"water": 2}),
        building("SPLIT", sup={"water": 2}, add={"hydrogen": 2, "oxygen": 1}),
        building("BURN", sup={"hydrogen": 2, "oxygen": 1}, add={"water": 2}),
    )
    assert game.unit_costs(["oxygen"]).loc["oxygen"].to_dict() == {"building_ticks": 2, "water": 2}


@pytest.mark.parametrize(("sources", "sup"), [(1, {}), (4, {"land": 1})])
def test_what_a_market_trades_is_still_made(sources, sup):
    goods = ["wood", "stone", "clay", "wool"]
    trades = [
        building(f"{paid} for {got}", sup={paid: 4, "fee": 1}, add={got: 1})
        for paid, got in permutations(goods, 2)
    ]
    camps = [building(f"{key} camp", sup=sup, add={key: 1}) for key in goods[:sources]]
    game = economy(*camps, *trades, building("SAW", sup={"wood": 2}, add={"plank": 1}))
    assert game.ratios({"plank": 1})["count"].to_dict() == {"wood camp": 2, "SAW": 1}


def test_a_loop_that_lives_on_one_input_is_still_a_source():
    steps = [("grain", "cow"), ("cow", "dung"), ("dung", "soil"), ("soil", "grain")]
    farms = [building(made, sup={used: 1, "rain": 9}, add={made: 2}) for used, made in steps]
    game = economy(*farms, building("BAKE", sup={"grain": 1}, add={"bread": 1}))
    assert list(game.ratios({"bread": 1}).attrs["inputs"]) == ["rain"]


def test_weights_and_limits_choose_the_recipes():
    game, wanted = case("least-crude"), {"gas": 100}
    assert game.ratios(wanted).attrs["inputs"] == pytest.approx({"crude": 2000 / 9})
    assert game.ratios(wanted, minimize={"crude": 1}).attrs["inputs"]["crude"] == pytest.approx(
        4000 / 39
    )
    assert game.ratios(wanted, limits={"crude": 150}).attrs["inputs"]["crude"] <= 150
    with pytest.raises(balance.DataError, match=r"thriftiest uses 102\.6 crude"):
        game.ratios(wanted, limits={"crude": 100})


@pytest.mark.parametrize(
    ("limits", "gas"),
    [
        ({"crude": 100}, 97.5),
        ({"crude": 100, "water": 0}, 45),
        ({"crude": 0}, 0),
        ({"crude": 1e-6, "water": 1e12}, 97.5e-8),
    ],
)
def test_the_most_that_limits_yield(limits, gas):
    assert case("least-crude").most("gas", limits).attrs["output"] == pytest.approx(
        {"gas": gas}, rel=1e-9
    )


def test_a_limit_holds_for_what_is_extracted_or_made():
    game = economy(
        building("MINE", add={"ore": 4}), building("SMELT", sup={"ore": 2}, add={"bar": 1})
    )
    assert game.most("bar", {"ore": 10})["count"].to_dict() == {"MINE": 2.5, "SMELT": 5}
    assert CHAIN.most("chip", {"wire": 6}).attrs["output"] == {"chip": 2}


def test_limits_that_bind_nothing_are_refused():
    with pytest.raises(balance.DataError, match="no bound on gas: it is made from crude by basic"):
        case("least-crude").most("gas", {"water": 5})


@pytest.mark.parametrize("listed", [True, False])
def test_satisfactory(outside, listed):
    game, raw, alternates = satisfactory(outside)
    raw = raw if listed else []
    plates = game.ratios({"iron-plate": 20}, supplied=raw, without=alternates)
    assert plates["count"].to_dict() == {"iron-ingot": 1, "iron-plate": 1}
    assert plates.attrs["inputs"] == {"iron-ore": 30}
    plastic = game.ratios({"plastic": 90}, supplied=raw, minimize={"crude-oil": 1})
    assert plastic.attrs["inputs"]["crude-oil"] == pytest.approx(30)
    assert game.most("plastic", {"crude-oil": 30}, supplied=raw).attrs["output"] == {"plastic": 90}


def test_cycles_recipes_lines_chance_upkeep_and_crews_count():
    game = economy(
        maker("plant", add={"power": 6}, time=2),
        maker(
            "oven",
            {"name": "bun", "sup": {"flour": 1}, "add": {"bun": (4, 0.5)}, "time": 4},
            {"name": "pie", "sup": {"flour": 2}, "add": {"pie": 1}},
            upkeep={"power": 3},
            operators=2,
        ),
        maker(
            "mill",
            {"name": "a", "add": {"flour": 1}},
            {"name": "b", "add": {"flour": 2}},
            parallel=True,
        ),
    )
    table = game.ratios({"bun": 2, "pie": 1})
    assert table[["recipe", "count", "operators"]].reset_index().to_numpy().tolist() == [
        ["plant", "", 5, 0],
        ["oven", "bun", 4, 8],
        ["oven", "pie", 1, 2],
        ["mill", "", 1, 0],
    ]


def test_boosts_count_for_the_scenarios_boosters_and_the_plans_own():
    farm, shrine = (
        maker("farm", add={"grain": 10}),
        maker("shrine", boost={"grain": 0.25}, upkeep={"gold": 1}),
    )
    table = economy(farm, shrine, build=[{"id": "shrine", "count": 2}]).ratios({"grain": 30})
    assert table["count"].to_dict() == {"farm": 2, "shrine": 2} and table.attrs["inputs"] == {
        "gold": 2
    }
    guild = economy(maker("guild", add={"cloth": 10}, boost={"cloth": 0.5}))
    assert guild.ratios({"cloth": 75}).loc["guild", ["count", "whole"]].tolist() == [3, 3]


SIZES = st.integers(-5, 9).map(lambda power: 3 * 10.0**power)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(SIZES, SIZES), min_size=1, max_size=4), SIZES, SIZES)
def test_the_thriftier_recipe_and_exact_counts_whatever_the_scales(steps, wanted, watts):
    buildings = [building("plant", sup={"coal": 1}, add={"watts": 900_000})]
    expected, needed = {"plant": watts / 900_000}, wanted
    for step, (made, used) in enumerate(steps):
        for name, waste in ((f"bad{step}", 2), (f"good{step}", 1)):
            buildings.append(
                building(name, sup={f"k{step + 1}": used * waste}, add={f"k{step}": made})
            )
        expected[f"good{step}"] = needed / made
        needed *= used / made
    counts = economy(*buildings).ratios({"k0": wanted, "watts": watts})["count"]
    assert counts.to_dict() == pytest.approx(expected, rel=1e-8, abs=0)


def test_a_loop_feeds_itself():
    farm = building("FARM", sup={"tool": 1}, add={"grain": 4})
    smith = building("SMITH", sup={"grain": 2}, add={"tool": 1})
    assert list(economy(farm, smith).ratios({"grain": 10})["count"]) == [5, 5]


@pytest.mark.parametrize(("count", "whole"), [(3.0000001, 3), (3, 3), (3.001, 4), (1e-8, 1)])
def test_rounding_up_forgives_noise(count, whole):
    assert whole_count(count) == whole


@pytest.mark.parametrize("amount", [1e-6, 1e11])
def test_any_scale(amount):
    assert CHAIN.ratios({"chip": amount}).loc["WIRE", "count"] == pytest.approx(1.5 * amount)


def test_wanting_nothing_takes_nothing():
    assert CHAIN.ratios({}).empty
    assert CHAIN.ratios({"chip": 0}).empty


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (({"ore": 1},), "no building makes ore"),
        (({"chip": 1}, ["CHIP"], ["iron"]), "makes wire. Add WIRE"),
        (({"chip": 1}, []), "makes chip"),
        (({"chips": 1},), "Did you mean 'chip'"),
        (({"chip": 1}, ["CHOP"]), "Did you mean 'CHIP'"),
        (({"chip": -1},), "should be a number"),
        (({"chip": float("nan")},), "should be a number"),
        (("chip",), "net amounts"),
    ],
)
def test_an_impossible_target_names_its_cause(arguments, words):
    with pytest.raises(balance.DataError, match=words):
        CHAIN.ratios(*arguments)


def test_a_losing_loop_is_named():
    game = economy(
        building("BAKE", sup={"grain": 1}, add={"bread": 1}),
        building("FARM", sup={"grain": 3}, add={"grain": 2}),
    )
    with pytest.raises(balance.DataError, match="making grain uses up"):
        game.ratios({"bread": 1})
