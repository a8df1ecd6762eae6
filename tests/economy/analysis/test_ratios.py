import pytest

import balance
from balance.economy.analysis.ratios import whole_count
from tests.economy.analysis.sketch import building, economy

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


@pytest.mark.parametrize("using", [None, list(OIL)])
def test_the_oil_chain(factorio, using):
    table = factorio.ratios({"petroleum-gas": 23_400}, using)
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
    assert table.attrs == {"inputs": {"ore": 3}, "surplus": {"iron": 1}}


def test_supplied_keys_need_no_buildings():
    assert list(CHAIN.ratios({"chip": 2}, supplied=["wire", "iron"]).index) == ["CHIP"]


def test_least_surplus_comes_before_fewest_buildings():
    dirty = building("DIRTY", add={"steel": 100, "slag": 1})
    slow, fast = building("SLOW", add={"steel": 1}), building("FAST", add={"steel": 2})
    assert economy(dirty, slow, fast).ratios({"steel": 100})["count"].to_dict() == {"FAST": 50}
    dump = building("DUMP", sup={"slag": 1})
    assert set(economy(dirty, slow, dump).ratios({"steel": 100}).index) == {"DIRTY", "DUMP"}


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
