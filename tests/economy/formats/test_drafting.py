"""A drafted mapping loads the game that the files hold, or says that it is unsure."""

import shutil
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import balance
from balance.economy.formats import read_catalogue
from balance.economy.formats.drafting import draft_mapping
from balance.errors import DataError
from tests.economy.formats.samples import asset, lines, meta, reference, write

SHAPES = Path(__file__).parents[2] / "cases" / "shapes"
RECIPES = {
    "smelt": ({"ore": 2, "coal": 1}, {"iron": 3}, 4),
    "forge": ({"iron": 5}, {"tool": 2}, 6),
    "dig": ({"tool": 1}, {"ore": 7}, 8),
}
FLOWS = sorted(
    (name, operation, key, amount)
    for name, (taken, made, _) in RECIPES.items()
    for operation, amounts in (("sup", taken), ("add", made))
    for key, amount in amounts.items()
)


def drafted(source, *, sure=True):
    draft = draft_mapping(source)
    assert bool(draft.objections) != sure, draft.text
    return read_catalogue(source, mapping=tomllib.loads(draft.text))


def rows(amounts, key="item", amount="count", **more):
    return [{key: name, amount: number, **more} for name, number in amounts.items()]


def one(amounts, key, amount):
    return rows(amounts, key, amount)[0]


LAYOUTS = {
    "objects": lambda i, o: {"inputs": rows(i, type="item"), "outputs": rows(o, type="item")},
    "one object": lambda i, o: {"Ingredients": rows(i, "id", "n"), "Result": one(o, "id", "n")},
    "plain fields": lambda i, o: {"needs": i, **one(o, "result", "resultCount")},
    "a bare amount": lambda i, o: {"materials": i, **one(o, "product", "quantity")},
    "pairs": lambda i, o: {"in": [[n, k] for k, n in i.items()], "out": [*map(list, o.items())]},
    "tables": lambda i, o: {"inputsPerCycle": i, "outputSlots": o},
    "tables of objects": lambda i, o: {
        "consumes": {k: {"amount": n} for k, n in i.items()},
        "produces": {k: {"amount": n} for k, n in o.items()},
    },
    "small tables": lambda i, o: {"input": [{k: n} for k, n in i.items()], "output": [o]},
    "a struct": lambda i, o: {"production": {"inputs": i, "outputs": o}},
    "nested names": lambda i, o: {
        "inputs": [{"item": {"id": k}, "amount": n} for k, n in i.items()],
        "outputs": [{"item": {"id": k}, "amount": n} for k, n in o.items()],
    },
    "signs": lambda i, o: {"resources": {k: -n for k, n in i.items()} | o},
    "directions": lambda i, o: {"io": rows(i, side="Input") + rows(o, side="Output")},
    "texts": lambda i, o: {
        "entrées": " + ".join(f"{n} {k}" for k, n in i.items()),
        "sorties": [f"{k} x{n}" for k, n in o.items()],
    },
    "parallel": lambda i, o: {
        "inputItems": [*i], "inputAmounts": [*i.values()],
        "outputItems": [*o], "outputAmounts": [*o.values()],
    },
    "chinese": lambda i, o: {"原料": rows(i, "物品", "数量"), "产出": rows(o, "物品", "数量")},
    "a field each": lambda i, o: {f"{k}Consumption": n for k, n in i.items()}
    | {f"{k}_output": n for k, n in o.items()},
    "a cost": lambda i, o: {"cost": i, "yields": o},
}  # fmt: skip


def records(layout):
    return {
        name: {"iconSize": 32, "craftTime": time, **layout(taken, made)}
        for name, (taken, made, time) in RECIPES.items()
    }


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kept_in", ["a list", "a table", "files"])
def test_each_layout_of_amounts(tmp_path, layout, kept_in):
    by_name = records(LAYOUTS[layout])
    files = {
        "a list": {"game.json": {"v": 2, "recipes": [{"id": k, **r} for k, r in by_name.items()]}},
        "a table": {"recipes.yaml": by_name},
        "files": {f"recipes/{name}.json": record for name, record in by_name.items()},
    }[kept_in]
    catalogue = drafted(write(tmp_path, files | {"package.json": {"name": "x", "version": "1"}}))
    assert sorted(lines(catalogue)) == FLOWS
    assert catalogue.buildings["forge"].cycle_times == {"": 6}


@pytest.mark.parametrize("shape", [each.parent.name for each in SHAPES.glob("*/mapping.toml")])
def test_the_shapes_that_need_a_mapping(tmp_path, shape):
    game = shutil.copytree(SHAPES / shape, tmp_path / shape, ignore=lambda *_: ["mapping.toml"])
    found, wanted = drafted(game), read_catalogue(SHAPES / shape)
    assert sorted(lines(found)) == sorted(lines(wanted))
    assert [each.cycle_times for each in found.buildings.values()] == [{"": 3}, {"": 5}]


def test_names_in_an_unknown_language_give_an_unsure_draft(tmp_path):
    by_name = records(
        lambda i, o: {"zutaten": rows(i, "ding", "menge"), "ertrag": rows(o, "ding", "menge")}
    )
    game = write(tmp_path, {"spiel.json": by_name})
    assert sorted(lines(drafted(game, sure=False))) == FLOWS
    assert draft_mapping(game).text.startswith("# UNSURE: ")


def test_an_item_that_lists_its_ingredients_makes_itself(tmp_path):
    items = """
        [items.ore]
        stack = 50
        [items.iron]
        recipe = { ore = 2 }
        yield = 3
        [items.tool]
        recipe = { iron = 5 }
    """
    assert lines(drafted(write(tmp_path, {"items.toml": items}))) == [
        ("iron", "sup", "ore", 2), ("iron", "add", "iron", 3),
        ("tool", "sup", "iron", 5), ("tool", "add", "tool", 1),
    ]  # fmt: skip


def test_buildings_with_recipes_and_levels_beside_other_records(tmp_path):
    levels = [{"cost": {"iron": 4 * n}, "output": {"ore": n}} for n in (1, 2)]
    game = {
        "buildings.json": [
            {"id": "mine", "levels": levels},
            {
                "id": "works",
                "cost": {"ore": 9},
                "workers": 2,
                "recipes": records(LAYOUTS["tables"]),
            },
        ],
        "quests.json": [
            {"id": n, "requires": {"ore": 1}, "gives": {"tool": 1}} for n in "abcdefgh"
        ],
    }
    catalogue = drafted(write(tmp_path, game))
    works = catalogue.buildings["works"]
    assert (list(catalogue.buildings), catalogue.chain("mine")[1]) == (
        ["mine", "mine_2", "works"],
        "mine_2",
    )
    assert (works.cycle_times, works.operators) == ({"smelt": 4, "forge": 6, "dig": 8}, 2)
    assert "Left out: 8 records in quests.json" in draft_mapping(tmp_path).account[-1]


def test_levels_that_are_kept_field_by_field(tmp_path):
    game = {
        "mine": {
            "cost": [{"ore": 5}, {"ore": 9}],
            "production": {"ore": [2, 3]},
            "build_time": [1, 4],
        },
        "hut": {"cost": [{"ore": 1}], "production": {"ore": [0]}, "build_time": [2]},
    }
    catalogue = drafted(write(tmp_path, {"buildings.json": game}))
    assert lines(catalogue) == [
        ("mine", "cost", "ore", 5), ("mine", "add", "ore", 2),
        ("mine_2", "cost", "ore", 9), ("mine_2", "add", "ore", 3),
        ("hut", "cost", "ore", 1),
    ]  # fmt: skip
    assert [each.build_time for each in catalogue.buildings.values()] == [1, 4, 2]


def test_flags_and_conditions_are_no_amounts(tmp_path):
    others = "isProducer: 1\nrequiredClass: 3\nnpcCapacity: 2\nupgradeOreCost: 9\n"
    files = {
        name: asset(name, f"{others}oreCost: 4\noreConsumption: {taken}\noreProduction: {made}")
        for name, taken, made in [("A.asset", 1, 0), ("B.asset", 0, 2)]
    }
    assert [line[1:] for line in lines(drafted(write(tmp_path, files), sure=False))] == [
        ("cost", "ore", 4), ("sup", "ore", 1), ("cost", "ore", 4), ("add", "ore", 2),
    ]  # fmt: skip


def test_a_cycle_beside_a_time_and_rates_beside_a_bare_price(tmp_path):
    record = {"price": 9, "time": 8, "cycle": 14, "bonuses": {"gold_rate": 2}, "fireRate": 3}
    game = write(tmp_path, {"buildings.json": {"a": record, "b": record}})
    building = drafted(game, sure=False).buildings["a"]
    assert (building.amounts("cost"), building.amounts("add")) == ({"gold": 9}, {"gold": 2})
    assert (building.cycle_times, building.build_time) == ({"": 14}, 8)
    assert "# UNSURE: cycle is taken as the cycle time, and not time." in draft_mapping(game).text


def test_recipes_with_no_id_go_by_their_product(tmp_path):
    ways = [("bar", "ore"), ("bar", "scrap"), ("nail", "bar")]
    listed = [{"output": made, "requiredItem": taken} for made, taken in ways]
    buildings = drafted(write(tmp_path, {"recipes.json": listed})).buildings
    assert {name: len(each.recipes) for name, each in buildings.items()} == {"bar": 2, "nail": 1}


@pytest.mark.parametrize("cited_by", ["recipes", "buildings"])
def test_recipes_and_their_buildings_in_lists_apart(tmp_path, cited_by):
    homes = {"smelt": "works", "forge": "works", "dig": "mine"}
    recipes = [{"id": name, **record} for name, record in records(LAYOUTS["tables"]).items()]
    buildings = [
        {"id": "works", "cost": {"gold": 9}, "craftingSpeed": 2},
        {"id": "mine", "cost": {"gold": 1}, "craftingSpeed": 1},
    ]
    for each in recipes if cited_by == "recipes" else ():
        each["where"] = homes[each["id"]]
    for each in buildings if cited_by == "buildings" else ():
        each["runs"] = [name for name in homes if homes[name] == each["id"]]
    game = write(tmp_path, {"recipes.json": recipes, "buildings.json": buildings})
    found = drafted(game).buildings
    assert {name: (each.amounts("cost"), each.cycle_times) for name, each in found.items()} == {
        "works": ({"gold": 9}, {"smelt": 2, "forge": 3}),
        "mine": ({"gold": 1}, {"dig": 8}),
    }


@pytest.mark.parametrize(
    "more",
    [{"makes_tools": 2}, {"catalyst": {"coal": 1}}, {"extra": [["iron", 2]]}, {"coalBurn": 1}],
)
def test_an_amount_that_is_left_out_makes_the_draft_unsure(tmp_path, more):
    by_name = records(LAYOUTS["tables"])
    by_name["forge"] |= more
    (objection,) = draft_mapping(write(tmp_path, {"recipes.json": by_name})).objections
    assert next(iter(more)) in objection


@pytest.mark.parametrize(
    "layout",
    [
        lambda i, o: {"inputs": i, "outputs": rows(o, amount="min", max=9)},
        lambda i, o: {"inputs": i, "outputs": {k: [n, 9] for k, n in o.items()}},
        lambda i, o: {"inputs": rows(i, consumed=False), "outputs": o},
        lambda i, o: {"inputs": i, "outputs": rows(o, weight=3)},
        lambda i, o: {"inputs": i, "output": min(o), "batch": 4},
        lambda i, o: {"inputsPerMinute": i, "outputsPerMinute": o},
        lambda i, o: {"inputs": i, "outputs": o, "speed": 2},
        lambda i, o: {"inputs": i, "outputs": o, "power": 20},
        lambda i, o: {"inputs": i, "outputs": o, "goldCost": 5},
    ],
)
def test_what_a_draft_cannot_follow_makes_it_unsure(tmp_path, layout):
    assert draft_mapping(write(tmp_path, {"recipes.json": records(layout)})).objections


def test_tables_with_a_row_for_each_ingredient_are_unsure(tmp_path):
    files = {
        "uses.json": [{"recipe": n, "inputs": {k: 1}} for n, r in RECIPES.items() for k in r[0]],
        "yields.json": [{"recipe": n, "outputs": r[1]} for n, r in RECIPES.items()],
    }
    assert draft_mapping(write(tmp_path, files)).objections


def test_a_chance_in_percent(tmp_path):
    by_name = records(lambda i, o: {"inputs": rows(i), "outputs": rows(o, chance=25)})
    effects = drafted(write(tmp_path, {"recipes.json": by_name})).buildings["dig"].effects
    assert [each.probability for each in effects] == [1, 0.25]


SETTINGS = {
    "Assets/Font.asset": asset(
        "Font",
        "m_GlyphTable:\n" + "".join(f"- m_Index: {n}\n  m_Scale: 1\n  value: {n}\n" for n in (1, 2))
        + "material: {fileID: 2}\nfontWeights:\n- name: bold\n  value: 700",
        script="f",
    ),
    "Assets/Low.asset": asset("Low", "m_RequireDepthTexture: 1\nm_CascadeCount: 2", script="e"),
    "Assets/High.asset": asset("High", "m_RequireDepthTexture: 1\nm_OutputGain: 4", script="e"),
    "Assets/Terrain.asset": b"\0\0\0\0MonoBehaviour:",
    "action.yaml": {"inputs": {"depth": {"default": 1}}, "outputs": {"ref": {"value": "x"}}},
    "tasks.json": [{"name": n, "inputs": ["a.c"], "outputs": ["a.o"]} for n in "ab"],
}  # fmt: skip


def test_settings_are_never_offered(tmp_path):
    with pytest.raises(DataError, match="nothing that looks like buildings"):
        draft_mapping(write(tmp_path, SETTINGS))


def test_unity_buildings_that_list_recipe_assets(tmp_path):
    def amounts(name, values):
        return f"{name}:\n" + "".join(f"- item: {k}\n  count: {n}\n" for k, n in values.items())

    files = dict(SETTINGS)
    for digit, (name, (taken, made, time)) in enumerate(RECIPES.items(), 1):
        body = f"{amounts('inputs', taken)}{amounts('outputs', made)}duration: {time}"
        files |= {
            f"Assets/{name}.asset": asset(name, body),
            f"Assets/{name}.asset.meta": meta(str(digit)),
        }
    for name, digits in {"Works": "12", "Mine": "3"}.items():
        body = "goldCost: 5\nrecipes:\n" + "".join(f"- {reference(digit)}\n" for digit in digits)
        files[f"Assets/{name}.asset"] = asset(name, body, script="b")
    buildings = drafted(write(tmp_path, files)).buildings
    assert {name: each.cycle_times for name, each in buildings.items()} == {
        "Mine": {"dig": 8},
        "Works": {"smelt": 4, "forge": 6},
    }
    assert buildings["Mine"].amounts("cost") == {"gold": 5}


def test_an_input_that_cannot_be_read_makes_the_draft_unsure(tmp_path):
    hidden = "serializationData:\n  SerializationNodes:\n  - Name: inputs\n    Entry: 7\n"
    files = {f"{name}.asset": asset(name, f"{hidden}oreCost: 2\noreOutput: 3") for name in "AB"}
    (objection,) = draft_mapping(write(tmp_path, files)).objections
    assert objection.startswith("inputs is left out: it is kept in serializationData")


def test_the_outpost_is_drafted_as_it_loads():
    def meaning(catalogue):
        parts = ("name", "category", "build_time", "upgrade_target", "operators")
        found = {
            name: [getattr(each, part) for part in parts]
            for name, each in catalogue.buildings.items()
        }
        return found, sorted(lines(catalogue))

    outpost = balance.example("outpost")
    assert meaning(drafted(outpost)) == meaning(read_catalogue(outpost))


@pytest.mark.parametrize("game", ["drenayo", "sunnyvalley"])
def test_other_peoples_unity_games(outside, tmp_path, game):
    source = outside / "unity" / game
    copy = shutil.copytree(source, tmp_path / game, ignore=lambda *_: ["unity.toml"])
    names = {"1": "Wood", "2": "Food", "3": "Gold"}  # its C# is not there
    found = [(id, does, names.get(key, key), n) for id, does, key, n in lines(drafted(copy))]
    assert sorted(found) == sorted(lines(read_catalogue(source)))


names = st.sampled_from(
    [
        "inputs",
        "output",
        "cost",
        "id",
        "name",
        "amount",
        "time",
        "recipes",
        "levels",
        "ore",
        "a'b",
        "",
        "1",
    ]
)
values = st.recursive(
    st.sampled_from([0, 2, -1, 0.5, None, True, "ore", "2 ore", "", "$", "~", float("inf")]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=4),
    max_leaves=20,
)


@settings(max_examples=150)
@given(st.lists(st.dictionaries(names, values, max_size=4), max_size=3) | values)
def test_any_data_gives_a_draft_or_a_data_error(tmp_path_factory, data):
    folder = write(tmp_path_factory.getbasetemp() / "drafts", {"buildings.json": [data]})
    with suppress(DataError):
        assert tomllib.loads(draft_mapping(folder).text)["buildings"]
