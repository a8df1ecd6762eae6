import random
import shutil
import tomllib
from contextlib import chdir, suppress
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import balance
from balance.cli import lab
from balance.cli.commands import app
from balance.errors import DataError
from tests.economy.formats.samples import changed_lines, lines, write

SHAPES = Path(__file__).parents[2] / "cases" / "shapes"
FOLDERS = [each for each in sorted(SHAPES.iterdir()) if each.is_dir() and "card" not in each.name]
GAME = {
    ("forester", "cost", "coin", 10),
    ("forester", "add", "log", 1),
    ("sawmill", "cost", "coin", 25),
    ("sawmill", "sup", "log", 2),
    ("sawmill", "sup", "water", 1),
    ("sawmill", "add", "plank", 4),
}
MAKES = {"operation": "add", "each": "$.makes.*", "key": "~", "amount": "$"}
FARM = {"id": "farm", "time": 2, "makes": {"wheat": 3}}


def mapping(*effects, lookups=None, **fields):
    rule = {"id": "$.id", "effects": list(effects or [MAKES]), **fields}
    return {"buildings": [rule], "lookups": lookups or {}}


def refusal(source, settings):
    with pytest.raises(DataError) as caught:
        balance.load_economy(source, mapping=settings)
    return str(caught.value)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_every_shape_loads_and_takes_changes_back(folder, tmp_path):
    game = balance.load(folder)
    assert set(lines(game.catalogue)) == GAME
    assert game.parameters[["forester.cycle_time", "sawmill.cycle_time"]].tolist() == [3, 5]
    assert all(finding.severity == "info" for finding in game.catalogue.findings)
    for name in ("sawmill.sup.log", "forester.add.log", "sawmill.cycle_time", "sawmill.cost.coin"):
        copy = game.replace({name: 7}).export(tmp_path / name)
        assert balance.load(copy).parameters.equals(game.replace({name: 7}).parameters)
        ((old, new),) = changed_lines(folder, copy)
        assert new.count("7") == old.count("7") + 1


def test_records_with_one_id_are_recipes_and_share_their_cost(tmp_path):
    text = "id,out,n,price,odds\nmill,flour,2,10,\nmill,bran,1,10,25%\n"
    effects = (
        {"operation": "add", "key": "$.out", "amount": "$.n", "probability": "$.odds"},
        {"operation": "cost", "key": "coin", "amount": "$.price", "scale": 0.1},
    )
    folder = write(tmp_path / "game", {"a.csv": text})
    game = balance.load_economy(folder, mapping=mapping(*effects))
    names = ["mill.1.add.flour", "mill.2.probability.bran", "mill.cost.coin"]
    assert game.parameters[names].tolist() == [2, 0.25, 1]
    changes = {
        "mill.cost.coin": 0.7,
        "mill.2.probability.bran": 0.07,
        "mill.1.probability.flour": 0.5,
    }
    copy = game.replace(changes).export(tmp_path / "out")
    assert (
        copy / "a.csv"
    ).read_text() == "id,out,n,price,odds\nmill,flour,2,7,0.5\nmill,bran,1,7,7%\n"
    assert balance.load(copy).parameters["mill.cost.coin"] == 0.7


def test_numbered_fields_may_have_gaps():
    record = {"id": "a", "in": "x", "inN": 1, "in3": "y", "in3N": 2, "in10": "z", "in10N": 3}
    effect = {"operation": "sup", "key": "$.in{n}", "amount": "$.in{n}N"}
    game = balance.load_economy([record], mapping=mapping(effect))
    assert [line[2:] for line in lines(game.catalogue)] == [("x", 1), ("y", 2), ("z", 3)]


def test_a_data_frame_and_default_ids(tmp_path):
    rule = {"effects": [{"operation": "add", "items": "$.Gives"}]}
    folder = write(tmp_path, {"a.csv": "GIVES,x\n2 ore,1\nwood,1\n", "b.yaml": "Gives: [ore x3]"})
    assert list(balance.load(folder, mapping={"buildings": rule}).buildings.index) == [
        "a_1",
        "a_2",
        "b",
    ]
    frame = pd.DataFrame({"id": ["a", "b"], "Gives": ["2 ore", None], "hp": [1, 2]})
    game = balance.load_economy(frame, mapping=mapping(*rule["effects"]))
    assert lines(game.catalogue) == [("a", "add", "ore", 2)]
    assert [(each.code, each.subject) for each in game.catalogue.findings] == [
        ("unused-numbers", "hp")
    ]


@pytest.fixture
def factory(tmp_path):
    recipes = [{**FARM, "id": name, "kind": kind} for name, kind in ("ax", "bx", "cy", "dz")]
    files = {"r.json": recipes, "m.csv": "kind,speed,power\nx,4,30\ny,0.5,10\n"}
    machine = {"files": "m.csv", "key": "$.kind", "by": "$.kind"}
    power = {"operation": "upkeep", "key": "power", "amount": "$machine.power"}
    fields = {"cycle_time": "$.time", "speed": "$machine.speed", "lookups": {"machine": machine}}
    source = write(tmp_path / "game", files) / "r.json"
    return balance.load_economy(source, mapping=mapping(MAKES, power, **fields))


def test_a_lookup(factory, tmp_path):
    names = ["a.cycle_time", "c.cycle_time", "d.cycle_time", "b.upkeep.power"]
    assert factory.parameters[names].tolist() == [0.5, 4, 2, 30]
    assert [each.problem for each in factory.catalogue.findings] == [
        "The lookup machine has no record for z."
    ]
    copy = factory.replace({"a.cycle_time": 2, "c.upkeep.power": 11}).export(tmp_path / "out")
    changed = {new.strip() for _, new in changed_lines(tmp_path / "game", copy)}
    assert changed == {'"time": 8,', "y,0.5,11"}
    assert balance.load(copy).parameters["a.cycle_time"] == 2


def test_a_shared_number_changes_for_all_or_for_none(factory, tmp_path):
    one, both = {"a.upkeep.power": 5}, {"a.upkeep.power": 5, "b.upkeep.power": 5}
    assert "also that of b.upkeep.power" in factory.unwritable(one)["a.upkeep.power"]
    with pytest.raises(DataError, match=r"m\.csv: a\.upkeep\.power: cannot be written"):
        factory.replace(one).export(tmp_path / "out")
    assert factory.unwritable({**both, "a.count": 3}) == {}
    assert "x,4,5" in (factory.replace(both).export(tmp_path / "out") / "m.csv").read_text()


def test_a_default_is_added_to_its_record_and_a_constant_is_refused(tmp_path):
    files = {"a.yaml": "id: a # mine\nmakes: {ore: 1}\n", "b.json": FARM}
    settings = mapping(cycle_time=["$.time", 1], operators=2)
    game = balance.load_economy(write(tmp_path / "game", files), mapping=settings)
    copy = game.replace({"a.cycle_time": 4}).export(tmp_path / "out")
    assert (copy / "a.yaml").read_text() == "id: a # mine\ntime: 4\nmakes: {ore: 1}\n"
    reasons = game.unwritable({"a.operators": 1, "a.build_time": 1})
    assert "constant of the mapping" in reasons["a.operators"]
    assert "no build time" in reasons["a.build_time"]


def test_a_yaml_alias_is_shared(tmp_path):
    text = "- {id: a, makes: &m {ore: 1}}\n- {id: b, makes: *m}\n"
    game = balance.load_economy(write(tmp_path, {"a.yaml": text}), mapping=mapping())
    assert "a.add.ore" in game.unwritable({"b.add.ore": 2})["b.add.ore"]


def test_an_extended_game_is_exported_with_its_mapping(tmp_path):
    source = SHAPES / "yaml-pairs"
    extra = write(tmp_path / "more", {"well.yaml": "line: {produces: [[water, 2]]}"})
    game = balance.load(source).extend(extra, mapping=source / "mapping.toml")
    copy = game.export(tmp_path / "out")
    assert (copy / "mapping.toml").read_text().startswith((source / "mapping.toml").read_text())
    assert lines(balance.load(copy).catalogue) == lines(game.catalogue)


def test_edits_on_disk_are_never_undone(tmp_path):
    folder = Path(shutil.copytree(SHAPES / "yaml-pairs", tmp_path / "game"))
    game = balance.load(folder).replace({"sawmill.sup.log": 3})
    for name in ("sawmill.yaml", "mapping.toml"):
        (folder / name).write_text("# new\n" + (folder / name).read_text())
    copy = game.export(tmp_path / "out")
    assert changed_lines(folder, copy) == [("  - [log, -2]", "  - [log, -3]")]
    (folder / "mapping.toml").write_text((folder / "mapping.toml").read_text().replace("-1", "-2"))
    with pytest.raises(DataError, match="changed since it was loaded"):
        game.export(tmp_path / "again")


def test_a_mapping_elsewhere_and_another_version_of_its_file(tmp_path):
    text = (SHAPES / "tables-by-resource" / "mapping.toml").read_text()
    data = (SHAPES / "tables-by-resource" / "game.json").read_text()
    files = {"m.toml": text.replace("game.json", "data/game.json"), "data/game.json": data}
    write(tmp_path, {**files, "data/new.json": data.replace("25", "26")})
    for source, price in (("data", 25), ("data/game.json", 25), ("data/new.json", 26)):
        game = balance.load(tmp_path / source, mapping=tmp_path / "m.toml")
        copy = game.export(tmp_path / "out" / source.replace("/", "-"))
        assert balance.load(copy).parameters["sawmill.cost.coin"] == price


def test_an_encoding(tmp_path):
    text = "Bâtiment;Sortie\nFerme;2 blé\n"
    files = {"a.csv": text.encode("cp1252"), "mapping.toml": 'encoding = "cp1252"'}
    game = balance.load(write(tmp_path / "game", files))
    copy = game.replace({"Ferme.add.blé": 3}).export(tmp_path / "out")
    assert (copy / "a.csv").read_bytes() == text.replace("2", "3").encode("cp1252")


def test_a_table_that_the_mapping_leaves_out_is_named(tmp_path):
    folder = write(tmp_path, {"a.json": FARM, "b.csv": "Building,Output\nwell,2 water\n"})
    game = balance.load(folder, mapping=mapping(files="a.json", cycle_time="$.time"))
    assert [(each.code, each.subject) for each in game.catalogue.findings] == [
        ("passed-over", "b.csv")
    ]


PAIRS = {"operation": "sup", "key": "$.a[*]", "amount": "$.b[*]"}


@pytest.mark.parametrize(
    ("settings", "record", "words"),
    [
        (
            mapping(cycle_time="$.tiem"),
            {},
            "cycle_time: $.tiem matches in no record. Did you mean 'time'",
        ),
        (mapping(cycle_time=["$.tiem", 1]), {}, "$.tiem matches in no record"),
        (mapping(id="$.nom"), {}, "$.nom"),
        (mapping(cycle_tim=1), {}, "Did you mean 'cycle_time'"),
        (mapping(each="recipes"), {}, "each: should be a path"),
        (mapping(cycle_time="$.Cycle time"), {}, "$['Cycle time']"),
        (mapping(cycle_time="$machine.time"), {}, "no [lookups.machine]"),
        (mapping(PAIRS), {"a": ["x", "y"], "b": [1]}, "has 2 of $.a[*], but 1 of $.b[*]"),
        (
            mapping(PAIRS),
            {"a": ["x", "y"], "b": [1, None]},
            "$.b[1] (in 'farm'): 'y' has no amount",
        ),
        (mapping(), {"makes": {"x": None, "y": 1}}, "'x' has no amount"),
        (mapping(), {"makes": {"x": -1}}, "a.json: $.makes.x (in 'farm'): should be 0 or more"),
        (mapping(), {"makes": {"x": "many"}}, "not 'many'"),
        (mapping({**MAKES, "operation": "ad"}), {}, "Did you mean 'add'"),
        (mapping({**MAKES, "probability": 50}), {}, "write 50%"),
        (mapping(cycle_time="$.*"), {}, "finds 3 values"),
        (mapping(files="../*.json"), {}, "leads out of the project"),
        (mapping(files="/game/*.json"), {}, "leads out of the project"),
        (mapping(files="C:\\game\\a.json"), {}, "leads out of the project"),
        (mapping(files="b.json"), {}, "Did you mean 'a.json'"),
        ({**mapping(), "encoding": "rot13"}, {}, "encoding: 'rot13' is not known"),
    ],
)
def test_bad_input_gets_its_place_and_cause(tmp_path, settings, record, words):
    assert words in refusal(write(tmp_path, {"a.json": {**FARM, **record}}), settings)


def test_a_pattern_in_a_filter_has_a_bound_on_its_time():
    records = [FARM, {**FARM, "id": "a" * 60 + "!"}]
    game = balance.load_economy(records, mapping=mapping(each="$[?match(@.id, 'f.*')]"))
    assert list(game.catalogue.buildings) == ["farm"]
    assert "timed out" in refusal(records, mapping(each="$[?match(@.id, '(a|aa)+')]"))


@pytest.mark.parametrize("odd", [{"n": "y", "q": 2}, [{"N": "y", "q": 2}], [["y", 2]], 5, "2 y"])
def test_a_record_of_another_shape_is_named(odd):
    effect = {"operation": "add", "each": "$.out[*]", "key": "$.n", "amount": "$.q"}
    records = [{"id": "a", "out": [{"n": "x", "q": 1}]}, {"id": "b", "out": odd}]
    (finding,) = balance.load_economy(records, mapping=mapping(effect)).catalogue.findings
    assert (finding.code, "$[1].out" in finding.subject) == ("unused-numbers", True)


def test_a_link_out_of_the_project_is_not_followed(tmp_path):
    write(tmp_path, {"other/b.json": FARM, "game/a.json": FARM})
    (tmp_path / "game" / "more").symlink_to(tmp_path / "other")
    for settings in (mapping(files="more/*.json"), mapping()):
        assert "link that leads out" in refusal(tmp_path / "game", settings)


def test_any_mapping_loads_or_is_a_data_error(tmp_path):
    odd = [
        *(
            None,
            True,
            0,
            -1,
            1e308,
            float("nan"),
            10**400,
            "",
            "~",
            "$",
            "$..*",
            "$.*",
            "$[*]",
            "$[0]",
        ),
        *(
            "$[-9]",
            "$[",
            "$.{n}",
            "$[{n}]",
            "$parent.*",
            "$file",
            "$x",
            "$[?@ > 1]",
            "*",
            "**",
            "\0",
        ),
        *(
            "flow",
            "boost",
            "a.b",
            "10%",
            [],
            {},
            [[]],
            ["$.no", "~"],
            [{}],
            {"x": {}},
            "$.line.time",
        ),
    ]
    names = (
        "files sheet each id name recipe recipes effects speed cycle_time limit requires parallel"
    )
    names += " cost_growth operation key amount items scale probability encoding lookups buildings"
    draw = random.Random(1)
    folders = [each for each in FOLDERS if (each / "mapping.toml").exists()]
    loaded = 0
    for number in range(500):
        folder = draw.choice(folders)
        settings = tomllib.loads((folder / "mapping.toml").read_text(encoding="utf-8"))
        tables = [settings, *settings["buildings"] * 3, *settings["buildings"][0]["effects"]]
        for table in draw.choices(tables, k=draw.choice([1, 1, 2])):
            table[draw.choice([*table, *table, *table, *draw.sample(names.split(), 9)])] = (
                draw.choice(odd)
            )
        with suppress(DataError):
            game = balance.load_economy(folder, mapping=settings)
            loaded += 1
            game.export(tmp_path / str(number))
    assert loaded > 20


FACTORIO = """
[lookups.machine]
each = "$['crafting_machines', 'rocket_silo'][?@.key != 'assembling-machine-1']"
key = "$.crafting_categories[*]"
by = "$.category"
[[buildings]]
each = "$.recipes[*]"
id = "$.key"
name = "$.localized_name.en"
cycle_time = "$.energy_required"
speed = "$machine.crafting_speed"
effects = [
  { operation = "sup", each = "$.ingredients[*]", key = "$.name", amount = "$.amount" },
  { operation = "add", each = "$.results[*]", key = "$.name", amount = "$.amount", probability = "$.probability" },
  { operation = "upkeep", key = "kW", amount = "$machine.energy_usage", scale = 0.001 },
]
"""  # noqa: E501


def test_factorio(outside):
    source = outside / "factorio" / "vanilla-1.1.110.json"
    game = balance.load(source, mapping=tomllib.loads(FACTORIO))
    assert len(game.buildings) == 198
    assert game.parameters["uranium-processing.probability.uranium-235"] == pytest.approx(0.007)
    assert game.parameters["copper-cable.cycle_time"] == pytest.approx(0.5 / 0.75)
    assert game.parameters["copper-cable.upkeep.kW"] == 150
    counts = game.ratios({"electronic-circuit": 3}, supplied=["kW"])["count"]
    assert counts["copper-cable"] / counts["electronic-circuit"] == pytest.approx(3 / 2)


def pairs(operation, each, **more):
    return {"operation": operation, "each": each, "key": "$[0]", "amount": "$[1]", **more}


def test_satisfactory(outside):
    machine = {"each": "$.buildings[*]", "key": "$.category", "by": "$.category"}
    settings = mapping(
        pairs("sup", "$.ingredients[*]"),
        pairs("add", "$.products[*]"),
        {"operation": "upkeep", "key": "power", "amount": "$machine.power"},
        **{"each": "$.recipes[*]", "id": "$.key_name", "cycle_time": "$.time"},
        lookups={"machine": machine},
    )
    game = balance.load(outside / "satisfactory", mapping=settings)
    assert len(game.buildings) == 272
    names = [
        f"iron-plate.{n}"
        for n in ("sup.iron-ingot", "add.iron-plate", "cycle_time", "upkeep.power")
    ]
    assert game.parameters[names].tolist() == [3, 2, 6, 4]


def test_unknown_horizons(outside, tmp_path):
    lines_ = {
        "each": "$.components[*].ProducerComponent.productionlines.*",
        "id": "~",
        "cycle_time": ["$.time", 1],
        "effects": [pairs("flow", "$['consumes', 'produces'][*]")],
    }
    cost = {"operation": "cost", "each": "$.buildingcosts.*", "key": "~", "amount": "$"}
    source = outside / "unknown-horizons"
    game = balance.load(
        source, mapping=mapping(cost, name="$.name", parallel=True, recipes=[lines_])
    )
    assert len(game.buildings) == 63
    line = "BUILDINGS.LUMBERJACK.BOARDS"
    names = [f"{line}.{name}" for name in ("sup.RES.TREES", "add.RES.BOARDS", "cycle_time")]
    assert game.parameters[names].tolist() == [2, 1, 15]
    copy = game.replace({names[0]: 3}).export(tmp_path / "out")
    assert changed_lines(source, copy) == [
        ("        - [RES.TREES, -2]", "        - [RES.TREES, -3]")
    ]


def test_a_field_that_one_rule_forgets_is_named_though_another_reads_it():
    first, second = mapping(each="$.a[?@.tier > 0]", cycle_time="$.time"), mapping(each="$.b[*]")
    data = {"a": [{**FARM, "tier": 1}], "b": [{**FARM, "id": "mine"}]}
    settings = {"buildings": first["buildings"] + second["buildings"]}
    (finding,) = balance.load_economy(data, mapping=settings).catalogue.findings
    assert (finding.code, finding.subject) == ("unused-numbers", "time")


def test_a_recipe_without_a_time_takes_that_of_its_building():
    recipes = [{"each": "$.lines.*", "id": "~", "cycle_time": "$.time", "effects": [MAKES]}]
    data = {**FARM, "lines": {"a": {"makes": {"x": 1}}, "b": {"makes": {"x": 1}, "time": 5}}}
    game = balance.load_economy(data, mapping=mapping(cycle_time="$.time", recipes=recipes))
    assert game.catalogue.buildings["farm"].cycle_times == {"": 2, "a": 2, "b": 5}


def test_the_option_of_the_commands(tmp_path):
    shape = SHAPES / "tables-by-resource"
    source = shutil.copy(shape / "game.json", tmp_path)
    option = ["--mapping", str(shape / "mapping.toml")]
    assert CliRunner().invoke(app, ["check", source, "--runs", "1", *option]).exit_code == 0
    assert CliRunner().invoke(app, ["check", source]).exit_code != 0
    with chdir(tmp_path):
        notebook = lab.copy_notebooks(source, shape / "mapping.toml").read_text(encoding="utf-8")
    assert "load(SOURCE, mapping=MAPPING)" in notebook


def test_a_suffix_in_capitals_hides_no_file(tmp_path):
    write(tmp_path, {"a.json": FARM, "b.JSON": FARM | {"id": "field"}})
    game = balance.load_economy(tmp_path, mapping=mapping(files="*.json"))
    assert list(game.catalogue.buildings) == ["farm", "field"]


def test_a_sheet_is_chosen_by_its_name(tmp_path):
    file = tmp_path / "game.xlsx"
    with pd.ExcelWriter(file) as book:
        for sheet, id in (("Old", "hut"), ("Bâtiments", "farm")):
            pd.DataFrame({"id": [id], "n": [3]}).to_excel(book, sheet_name=sheet, index=False)
    wheat = {"operation": "add", "key": "wheat", "amount": "$.n"}
    game = balance.load_economy(file, mapping=mapping(wheat, sheet="bâtiments"))
    assert list(game.catalogue.buildings) == ["farm"]
    assert "has no sheet 'Units'" in refusal(file, mapping(wheat, sheet="Units"))
