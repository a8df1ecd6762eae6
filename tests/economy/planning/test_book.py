import pytest

import balance
from balance.economy.planning.book import LEAST_RECIPES


def recipe(name, takes, makes):
    return [
        {"building": name, "operation": operation, "key": key, "amount": 1}
        for operation, keys in (("sup", takes), ("add", makes))
        for key in keys.split()
    ]


def ladder(steps):
    """k0 is made into k1, and so on; each step wants twice what the one before it gives."""
    rows = [row for n in range(steps) for row in recipe(f"b{n}", f"k{n}", f"k{n + 1}")]
    return [row | {"amount": 2} if row["operation"] == "sup" else row for row in rows]


DEAD_LOOP = [
    *recipe("smith", "grain k1", "sickle"),
    *recipe("farm", "sickle", "grain"),
    *recipe("bakery", "grain", "bread"),
    *recipe("well", "", "water"),
]


@pytest.fixture(scope="module")
def economy():
    return balance.load_economy([*ladder(LEAST_RECIPES), *DEAD_LOOP])


def test_the_data_alone_gives_roles_depths_and_root_causes(economy):
    table, last = economy.book.resources, f"k{LEAST_RECIPES}"
    roles = ["raw material", "intermediate", "end product", "extracted", "cannot be made"]
    assert list(table.loc[["k0", "k1", last, "water", "bread"], "role"]) == roles
    assert (table.at[last, "depth"], table.at[last, "raw_materials"]) == (LEAST_RECIPES, ["k0"])
    assert table.at["bread", "waits_for"] == ["grain", "sickle"]
    assert economy.book.loops.to_numpy().tolist() == [
        [["grain", "sickle"], ["smith", "farm"], False]
    ]


def test_a_book_is_told_its_dead_loop_and_no_shortage(economy):
    assert list(economy.findings["code"]) == ["cannot-be-made", "recipe-book"]
    assert "bread" in economy.findings.at[0, "reason"]
    result = economy.simulate(progress=False)
    assert list(result.problems["code"]) == ["recipe-book"]
    assert result.verdict.startswith("A recipe book")


def test_a_first_stock_starts_the_loop_and_supplied_limits_the_raw_materials(economy):
    assert economy.with_scenario(start={"grain": 1}).book.with_role("cannot be made") == []
    without_k0 = economy.with_scenario(supplied=["grain"]).findings
    assert list(without_k0.query("code == 'cannot-be-made'")["subject"]) == ["k0"]


def test_a_small_game_or_one_with_a_scenario_is_a_colony(economy):
    small = balance.load_economy(ladder(LEAST_RECIPES - 1))
    assert not small.is_recipe_book
    assert "recipe-book" not in set(small.simulate(progress=False).problems["code"])
    assert not economy.with_scenario(build=[{"id": "b0"}]).is_recipe_book
    assert not economy.with_scenario(targets={"penurie_rate.b1": {"max": 0.1}}).is_recipe_book
    assert economy.with_scenario(ticks=10).is_recipe_book


def test_factorio_is_made_from_its_ores(outside):
    book = balance.load(outside / "factorio" / "buildings.json").book
    assert book.resources.at["electronic-circuit", "raw_materials"] == ["copper-ore", "iron-ore"]
    assert book.with_role("cannot be made") == []
    assert ["uranium-235"] in list(book.loops["resources"])
