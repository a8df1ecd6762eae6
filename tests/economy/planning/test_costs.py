import pytest

import balance
from tests.economy.planning.factories import case, maker
from tests.economy.sketch import economy

MINE = maker("mine", add={"ore": 4})
SMELTER = maker("smelter", sup={"ore": 2}, add={"bar": 1}, time=3)
PRESS = maker("press", sup={"bar": 1, "oil": 1}, add={"gear": 2})


def never_best(*buildings):
    findings = economy(*buildings).findings
    return findings[findings["code"] == "never-best"].set_index("subject")["reason"].to_dict()


def test_a_unit_holds_raw_materials_and_building_time():
    lossy = maker("lossy", sup={"gem": 2}, add={"gem": 1})
    table = economy(MINE, SMELTER, PRESS, lossy).unit_costs()
    assert list(table.columns) == ["building_ticks", "ore", "oil"]
    assert table.loc[["ore", "bar", "oil", "gear"]].to_numpy().tolist() == [
        [0.25, 1, 0],
        [3.5, 2, 0],
        [0, 0, 1],
        [2.25, 1, 0.5],
    ]
    assert table.loc["gem"].isna().all()


def test_a_unit_is_made_by_the_plan_that_was_asked_for():
    costs = case("least-crude").unit_costs("gas", minimize={"crude": 1})
    assert costs.loc["gas", "crude"] == pytest.approx(40 / 39)


def test_the_published_cost_of_a_circuit(outside):
    book = balance.load_economy(outside / "factorio" / "buildings.json")
    row = book.unit_costs(["electronic-circuit"]).iloc[0]
    assert row[["iron-ore", "copper-ore"]].tolist() == pytest.approx([1, 1.5])


def test_a_recipe_that_a_chain_beats_is_found():
    caster = maker("caster", sup={"ore": 4, "oil": 1}, add={"gear": 2}, time=4)
    assert never_best(MINE, SMELTER, PRESS, caster) == {
        "caster": "With smelter and press, the same takes 50 % less ore, and no more of anything."
    }


@pytest.mark.parametrize(
    "caster",
    [
        maker("caster", sup={"ore": 4, "oil": 1}, add={"gear": 2}, time=3),
        maker("caster", sup={"ore": 40}, add={"gear": 2}, time=9),
        maker("caster", sup={"ore": 4, "oil": 1}, add={"gear": 2, "slag": 1}, time=9),
    ],
    ids=["quicker", "needs no oil", "has a by-product"],
)
def test_a_recipe_that_is_best_in_anything_is_not(caster):
    assert "caster" not in never_best(MINE, SMELTER, PRESS, caster)


def test_using_up_a_by_product_is_no_waste():
    assert "never-best" not in set(case("least-crude").findings["code"])
