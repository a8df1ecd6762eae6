"""A comparison leads with what the game was changed for."""

from pathlib import Path

import pytest

import balance
from balance import plots
from tests.economy.sketch import building, economy
from tests.plots.reading import draw, text_faults, texts

FLUORINE = Path(__file__).parents[1] / "cases" / "faults" / "fluorine" / "expansion.json"


def works(*more, **scenario):
    mine = building("MINE", add={"ore": 4})
    forge = building("FORGE", sup={"ore": 4}, add={"steel": 1})
    press = building("PRESS", sup={"steel": 2}, add={"nail": 10})
    return economy(mine, forge, press, *more, **scenario)


@pytest.fixture(scope="module")
def expansion():
    game = balance.load(balance.example("chemistry"))
    return balance.compare(game, game.extend(FLUORINE), runs=500)


def test_end_products_and_unit_costs_lead():
    game = works()
    comparison = balance.compare(game, game.replace({"FORGE.add.steel": 2}))
    assert comparison.verdict == "made_per_tick.nail 5 → 10; one steel takes 4 → 2 ore."
    assert comparison.table["about"].head(2).to_dict()["made_per_tick.nail"] == "end product"
    assert comparison.unit_costs.loc[("nail", "ore")].tolist() == [0.8, 0.4]
    rows = texts(draw(plots.comparison, comparison), "row")
    assert rows[:2] == ["nail: made per tick", "steel: ore in one unit"]


def test_a_target_that_flips_comes_before_larger_moves():
    game = works(targets={"produced.ore": {"min": 1}, "produced.nail": {"min": 520}}, ticks=100)
    comparison = balance.compare(game, game.replace({"PRESS.add.nail": 11, "MINE.count": 9}))
    assert list(comparison.table.index[:3]) == [
        "produced.nail",
        "produced.ore",
        "made_per_tick.nail",
    ]
    assert comparison.verdict.startswith("1 more target met; 2 of 2 targets now met; produced.nail")


def test_rows_without_a_difference_never_head_the_others():
    game = works(building("SHOP", sup={"ore": 1}), build=["MINE", "FORGE", "PRESS"])
    comparison = balance.compare(game, game.replace({"SHOP.count": 1, "MINE.count": 2}))
    moved = comparison.table["difference"].fillna(0) != 0
    assert comparison.table["difference"].isna().any() and moved.head(5).all()
    assert comparison.unit_costs.empty


def test_a_new_product_has_a_cost_only_after():
    smith = building("SMITH", sup={"steel": 3}, add={"axe": 1})
    costs = balance.compare(works(), works(smith)).unit_costs
    assert costs.loc[("axe", "ore"), "after"] == 12 and costs["before"].isna().all()


def test_new_cards_and_matters_are_ranked_among_the_old(expansion):
    ranked = expansion.rankings
    cards = ranked[ranked["kind"] == "card"]
    assert len(cards) == len(expansion.after.cards) and cards["mean"].is_monotonic_decreasing
    assert list(cards.index[cards["new"]]) == ["win_lift.card-f"]
    assert list(cards["rank"]) == list(cards["mean"].rank(method="min", ascending=False))
    assert ranked.eval("best_rank <= rank <= worst_rank").all()
    assert ranked["new"].sum() == 7
    assert f"new card F ranks {cards.at['win_lift.card-f', 'rank']} of 26" in expansion.verdict
    assert "New among the old" in expansion._repr_html_()


def test_the_new_card_is_in_the_pictures(expansion):
    assert "F: win lift" in texts(draw(plots.comparison, expansion, rows=8), "row")
    ax = draw(plots.newcomers, expansion, "matter")
    assert {"HF", "KF", "CO"} <= set(texts(ax, "row"))
    assert text_faults(ax.figure) == []
