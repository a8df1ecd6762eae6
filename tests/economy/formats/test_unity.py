import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import balance
from balance.economy.formats import read_catalogue
from balance.economy.spec import Building, Effect
from balance.errors import DataError
from balance.files.unity.assets import parse_documents
from tests.economy.formats.samples import (
    ENUM,
    HEADER,
    asset,
    lines,
    meta,
    reference,
    refusal,
    unity_object,
    write,
)

CASES = Path(__file__).parents[2] / "cases"
FARM_FIELDS = f"""
facilityId: 001
displayName: "\\u519C\\u573A \\uD83C\\uDF3E"
description: 'It''s long,
  and wrapped'
category: 1
packed: 06000000
buildCost:
- type: 1
  amount: 30
- type: 0
  amount: 0
buildTime: 2.5
dailyOutput:
- type: 2
  amount: 5
dailyConsumption: []
upgradeTarget: {reference("2")}
requiresOperator: 1
"""
FARM2_FIELDS = FARM_FIELDS.replace("facilityId: 001", "facilityId:").replace(reference("2"), "")
FARM = asset("Farm", FARM_FIELDS)
PROJECT = {
    "Assets/Configs/Farm.asset": FARM,
    "Assets/Configs/Farm.asset.meta": meta("1"),
    "Assets/Configs/Library/Farm2.asset": asset("Farm2", FARM2_FIELDS),
    "Assets/Configs/Library/Farm2.asset.meta": meta("2"),
    "Assets/Scripts/R.cs": f"// 资源\n{ENUM}".encode("gbk"),
}
BINARY = b"\0\0\0\0\0\0\0\0\0\0\0\x16" + b"2022.3\0"
LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 9\n"


def project(folder, farm):
    return write(folder, PROJECT | {"Assets/Configs/Farm.asset": farm})


@pytest.mark.parametrize(
    "farm",
    [
        FARM,
        FARM.replace("\n", "\r\n").encode("utf-8-sig"),
        FARM.encode("utf-16"),
        FARM.replace("\n", "\r"),
        FARM.replace("dailyOutput", "<DailyOutput>k__BackingField").replace("amount", "m_Amount"),
        FARM.replace("- type: 2\n    amount", "  type: Food\n    amount"),
    ],
)
def test_a_facility(tmp_path, farm):
    effects = (Effect("cost", "Wood", 30), Effect("add", "Food", 5))
    assert read_catalogue(project(tmp_path, farm)).buildings["001"] == Building(
        "001", "农场 🌾", effects, "Agriculture", "It's long, and wrapped", 2.5, "Farm2", True
    )


def test_the_rest_of_a_project_is_left_out(tmp_path):
    others = {
        "Library/Farm.asset": FARM,
        "Temp/x.json": '{"effets"',
        "Assets/Samples~/Farm.asset": FARM,
        "Assets/Plugins/R.cs": "enum ResourceType { Texture }",
        "Assets/Terrain.asset": BINARY,
        "Assets/Configs/Knight.asset": asset("Knight", "buildCost: 50", script="b" * 32),
        "Assets/Configs/Quest.asset": asset("Quest", "facilityId: 001", script="c" * 32),
        "Assets/Lighting.asset": LFS_POINTER,
        "Assets/Configs/Settler.asset": asset("Settler", "dailyConsumption: []", script="d" * 32),
        "Assets/Odd.asset": "{{{",
    }
    catalogue = read_catalogue(write(tmp_path, PROJECT | others))
    assert list(catalogue.buildings) == ["001", "Farm2"]
    (finding,) = (each for each in catalogue.findings if each.code == "other-assets")
    assert (finding.severity, finding.subject) == ("info", "6 assets")
    assert "Force Text" not in finding.fix
    assert "Git LFS pointers cannot be read: Lighting.asset" in finding.fix


@pytest.mark.parametrize("part", ["Assets/Configs", "Assets/Configs/Farm.asset"])
def test_part_of_a_project_finds_what_it_needs_in_the_rest(tmp_path, part):
    whole = read_catalogue(write(tmp_path, PROJECT))
    assert read_catalogue(tmp_path / part).buildings == whole.buildings


def test_several_objects_in_a_file_and_lists_of_facilities(tmp_path):
    output = f"dailyOutput:\n- type: {reference('3', 8)}\n  amount: 1"
    files = {
        "All.asset": HEADER
        + unity_object("One", f"{output}\nupgradeTarget: {{fileID: -5}}")
        + "--- !u!4 &6 stripped\nTransform:\n  m_Father: {fileID: 0}\n"
        + unity_object("Two", output, -5)
        + unity_object("List", "all:\n- facilityId: Three\n  buildCost: []", 7, "b" * 32),
        "Ores.asset": asset("Iron", "x: 1", script="c") + unity_object("Tin", "x: 1", 8, "c"),
        "Ores.asset.meta": meta("3"),
    }
    catalogue = read_catalogue(write(tmp_path, files))
    assert list(catalogue.buildings) == ["One", "Two", "Three"]
    assert (catalogue.chain("One"), catalogue.keys) == (("One", "Two"), ("Tin",))


@pytest.mark.parametrize(
    ("files", "key", "codes"),
    [
        ({}, "Resource2", ["unnamed-resources"]),
        ({"unity.toml": 'resources = ["a", "b", "c"]', "R.cs": ENUM}, "c", []),
        ({"R.CS": ENUM}, "Food", []),
        ({"unity.toml": "resources = { Fish = 2 }"}, "Fish", []),
        ({"unity.toml": 'resource_enum = "Good"', "G.cs": "enum Good { Tea = 2 }"}, "Tea", []),
    ],
)
def test_where_resource_names_come_from(tmp_path, files, key, codes):
    catalogue = read_catalogue(write(tmp_path, {"A.asset": asset("A"), **files}))
    assert catalogue.keys == (key,)
    assert [finding.code for finding in catalogue.findings] == codes


@pytest.mark.parametrize(
    "output", ["public List<Stack> dailyOutput", "[A] Game.Stack[] m_DailyOutput"]
)
def test_the_enum_is_the_one_that_the_amounts_are_declared_with(tmp_path, output):
    files = {
        "Assets/Data/A.asset": asset("A"),
        "Assets/Config.cs": f"class Config {{ public Size type; {output}; }}",
        "Assets/Stack.cs": "struct Stack { public Good type; public int amount; }",
        "Assets/Loader.cs": "enum ResourceType { Mesh, Texture, Audio }",
        "Packages/core/Good.cs": "enum Good { Tea = 2 }",
    }
    economy = balance.load_economy(write(tmp_path, files) / "Assets" / "Data")
    folder = economy.replace({"A.add.Tea": 6}).export(tmp_path / "out")
    assert lines(read_catalogue(folder)) == [("A", "add", "Tea", 6)]


@pytest.mark.parametrize(
    "body",
    [
        "facilityId: A\nbuildTime: 1\nflows:\n  dailyOutput:\n  - type: 2\n    amount: 5",
        "facilityId: A\nflows:\n  dailyOutput:\n  - type: 2\n    amount: 5",
        "dailyOutput:\n- rid: 70\nreferences:\n  version: 2\n  RefIds:\n  - rid: 70\n"
        "    type: {class: ResourceAmount, ns: , asm: Assembly-CSharp}\n"
        "    data:\n      type: 2\n      amount: 5",
    ],
)
def test_amounts_in_a_struct_or_behind_a_managed_reference(tmp_path, body):
    game = write(tmp_path / "game", {"A.asset": asset("A", body), "R.cs": ENUM})
    economy = balance.load_economy(game)
    assert lines(economy.catalogue) == [("A", "add", "Food", 5)]
    folder = economy.replace({"A.add.Food": 6}).export(tmp_path / "out")
    assert (folder / "A.asset").read_text() == asset("A", body.replace("amount: 5", "amount: 6"))


def test_numbers_that_are_not_read_are_reported(tmp_path):
    levels = "  levels:\n  - dailyOutput:\n    - type: 2\n      amount: 9\n"
    catalogue = read_catalogue(project(tmp_path, FARM.replace("dailyOutput", "harvest") + levels))
    assert [(each.code, each.subject) for each in catalogue.findings] == [
        ("missing-field", "dailyOutput"),
        ("unused-numbers", "packed, harvest and levels"),
    ]


def test_a_stored_unity_toml_opens_whole(tmp_path):
    settings = """
        resource_enum = "Good"
        categories = { Civil = 4 }
        [fields]
        facilityId = "code"
        displayName = "title"
        description = "blurb"
        category = "kind"
        buildCost = "price"
        dailyConsumption = "upkeep"
        dailyOutput = "dailyOutputs"
        buildTime = "days"
        upgradeTarget = "next"
        requiresOperator = "staffed"
        type = "item"
        amount = "qty"
    """
    lists = "".join(
        f"{name}:\n- item: {item}\n  qty: {item + 1}\n"
        for item, name in enumerate(["price", "upkeep", "dailyOutputs"], 1)
    )
    body = f"code: a\ntitle: Mill\nblurb: Turns\nkind: 4\n{lists}days: 2\nstaffed: 1\n"
    files = {
        "unity.toml": settings,
        "G.cs": "enum Good { None, Coin, Grain, Flour }",
        "A.asset": asset("A", f"{body}next: {reference('2')}"),
        "B.asset": asset("B", body.replace("code: a", "code: b") + "next: {fileID: 0}"),
        "B.asset.meta": meta("2"),
    }
    economy = balance.load_economy(write(tmp_path / "game", files))
    effects = (Effect("cost", "Coin", 2), Effect("sup", "Grain", 3), Effect("add", "Flour", 4))
    assert economy.catalogue.buildings["a"] == Building(
        "a", "Mill", effects, "Civil", "Turns", 2, "b", 1
    )
    assert not economy.catalogue.findings
    folder = economy.replace({"a.build_time": 2.5}).export(tmp_path / "out")
    assert (folder / "A.asset").read_text() == files["A.asset"].replace("days: 2", "days: 2.5")
    assert (folder / "unity.toml").read_text() == settings


@pytest.mark.parametrize(
    ("case", "name", "build_time", "operators"),
    [
        ("packed", "Farm", 0, 0),
        ("defaults", "Old", 4, 1),
        ("renamed", "Old", 7, 0),
        ("null-slot", "Farm", 0, 0),
    ],
)
def test_a_facility_is_read_as_unity_reads_it(case, name, build_time, operators):
    catalogue = read_catalogue(CASES / "faults" / f"unity-{case}")
    effects = (Effect("add", "Food", 5),)
    wanted = Building(name, name, effects, build_time=build_time, operators=operators)
    assert (catalogue.buildings[name], catalogue.findings) == (wanted, ())


@pytest.mark.parametrize(
    ("case", "change", "old", "new"),
    [
        ("faults/unity-packed", {"Farm.add.Food": 258}, "05000000", "02010000"),
        ("faults/unity-renamed", {"Old.build_time": 1.5}, "days: 7", "days: 1.5"),
        ("faults/unity-defaults", {"Old.build_time": 6}, "amount: 5", "amount: 5\n  buildTime: 6"),
        ("shapes/unity-parallel-lists", {"sawmill.sup.log": 3}, "02000000010", "03000000010"),
        ("shapes/unity-recipe-apart", {"sawmill.sup.log": 3}, "flow: -2", "flow: -3"),
    ],
)
def test_a_change_comes_back_in_one_place(tmp_path, case, change, old, new):
    folder = balance.load_economy(CASES / case).replace(change).export(tmp_path / "out")
    copies = (path.relative_to(folder) for path in folder.rglob("*.*"))
    pairs = [((CASES / case / path).read_text(), (folder / path).read_text()) for path in copies]
    ((before, after),) = [pair for pair in pairs if pair[0] != pair[1]]
    assert after == before.replace(old, new)


def test_an_asset_with_only_former_names_or_no_fields_is_found(tmp_path):
    game = shutil.copytree(CASES / "faults" / "unity-renamed", tmp_path / "game")
    new = game / "Assets" / "Data" / "New.asset"
    new.write_text(new.read_text().partition("  dailyOutput")[0] + "  gone: 3\n")
    catalogue = read_catalogue(game)
    assert (list(catalogue.buildings), lines(catalogue)) == (
        ["New", "Old"],
        [("Old", "add", "Food", 5)],
    )
    assert [(each.code, each.subject) for each in catalogue.findings] == [("dropped-field", "gone")]


def test_a_field_that_the_script_dropped_is_named_with_a_mapping_too(tmp_path):
    game = shutil.copytree(CASES / "shapes" / "unity-parallel-lists", tmp_path / "game")
    mill = game / "Assets" / "Data" / "sawmill.asset"
    mill.write_text(mill.read_text() + "  gone: 3\n")
    findings = read_catalogue(game).findings
    assert ("dropped-field", "gone") in [(each.code, each.subject) for each in findings]


def test_an_older_asset_needs_no_last_line_break(tmp_path):
    flows = "dailyOutput:\n- type: 2\n  amount: 5"
    files = {"A.asset": asset("A", f"buildTime: 2\n{flows}"), "B.asset": asset("B", flows).rstrip()}
    assert list(read_catalogue(write(tmp_path, files)).buildings) == ["A", "B"]


def test_an_output_that_another_serialiser_keeps_stops_the_load():
    message = refusal(CASES / "faults" / "unity-other-serialiser")
    assert "Farm.asset: Farm.dailyOutput" in message
    assert "another serialiser" in message


def test_an_export_fits_the_types_and_stays_out_of_assets(tmp_path):
    game = shutil.copytree(CASES / "faults" / "unity-tune", tmp_path / "game")
    economy = balance.load_economy(game / "Assets" / "Data")
    with pytest.raises(DataError, match="as a byte: a whole number from 0 to 255"):
        economy.replace({"Farm.add.Food": 300}).export(tmp_path / "out")
    with pytest.raises(DataError, match="is inside Assets"):
        economy.export(game / "Assets" / "Tuned")
    assert not (tmp_path / "out").exists()


def test_levels_listed_in_one_asset(tmp_path):
    def level(price, made):
        return f"- price: {price}\n  makes:\n  - good: Food\n    count: {made}\n"

    body = f"title: Farm\nwater: 2\nlevels:\n{level(10, 5)}{level(30, 9)}"
    made = {"operation": "add", "each": "$.makes[*]", "key": "$.good", "amount": "$.count"}
    price = {"operation": "cost", "key": "Gold", "amount": "$.price"}
    rule = {
        "name": "$.title",
        "effects": [{"operation": "sup", "key": "Water", "amount": "$.water"}],
        "levels": {"each": "$.levels[*]", "effects": [price, made]},
    }
    game = write(tmp_path / "game", {"farm.asset": asset("farm", body)})
    economy = balance.load_economy(game, mapping={"buildings": [rule]})
    effects = (Effect("sup", "Water", 2), Effect("cost", "Gold", 30), Effect("add", "Food", 9))
    assert economy.catalogue.chain("farm") == ("farm", "farm_2")
    assert economy.catalogue.buildings["farm_2"] == Building("farm_2", "Farm 2", effects)
    folder = economy.replace({"farm_2.add.Food": 8}).export(tmp_path / "out")
    assert (folder / "farm.asset").read_text() == asset("farm", body.replace(": 9", ": 8"))


@pytest.mark.parametrize(
    ("farm", "words"),
    [
        (BINARY + b"dailyOutput\0", "Force Text"),
        ("", "empty or cut short"),
        (FARM[: FARM.index("buildCost")], "cut short"),
        (FARM[: FARM.index("u573A")], "line 9: is not valid YAML"),
        (FARM.replace("2" * 32, "9" * 32), f"the guid {'9' * 32}"),
        (FARM.replace("2" * 32, "1" * 32), "cycle: 001 -> 001"),
        (FARM.replace("fileID: 11400000", "fileID: 7"), "does not hold"),
        (
            FARM.replace("- type: 2", "- type: 9"),
            "Farm.dailyOutput[0].type, line 21: no resource has the number",
        ),
        (FARM.replace("- type: 2", "- type: {fileID: 0}"), "has no resource"),
        (FARM.replace("amount: 5", "count: 5"), "but has type and count. `balance init`"),
        (FARM.replace("amount: 5", "amount: -5"), "dailyOutput[0].amount, line 21"),
        (FARM.replace("2.5", "NaN"), "finite"),
        (FARM + "  buildTime: 3\n", "used twice"),
        (FARM + "<<<<<<< HEAD\n", "merge conflict"),
        (FARM + "  a: &a [1]\n  b: [*a, *a]\n", "alias"),
        (FARM + "  a: " + "[" * 5000, "nested"),
    ],
    ids=lambda value: value if len(value) < 25 else "",
)
def test_broken_assets(tmp_path, farm, words):
    message = refusal(project(tmp_path, farm))
    assert "Farm.asset" in message
    assert words in message
    assert ("cut short" in message) == ("cut short" in words)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"A.asset": BINARY}, "Force Text"),
        ({"A.asset": LFS_POINTER}, "Git LFS pointers cannot be read: A.asset"),
        ({"B.asset": LFS_POINTER}, "B.asset: is a Git LFS pointer"),
        ({"R.cs": "enum ResourceType { 无, 木材, 食物 }".encode("gbk")}, "is not UTF-8"),
        ({"unity.toml": '[fields]\ndailyOuput = "x"'}, "Did you mean 'dailyOutput'"),
        ({"unity.toml": '[fields]\nresources = "x"'}, "above the [fields] line"),
        ({"a.cs": ENUM, "b.cs": "enum ResourceType { X }"}, "otherwise than"),
    ],
)
def test_broken_projects(tmp_path, files, words):
    assert words in refusal(write(tmp_path, {"A.asset": asset("A"), **files}))


pieces = st.sampled_from(
    [*"[]{}:-?&*!|>'\"#%\n\r\t\0\\ ", "\n--- !u!114 &1\n", "\n...\n", "\\uD800", "\\UFFFFFFFF", ""]
)


@st.composite
def damaged(draw):
    text = draw(st.sampled_from([FARM, FARM.replace("\\uD83C\\uDF3E", "")]))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(pieces | st.text(max_size=2)) + text[at + draw(st.integers(0, 9)) :]
    return text.encode()


@settings(max_examples=300)
@given(damaged() | st.binary())
def test_any_bytes_parse_or_are_a_data_error(content):
    with suppress(DataError):
        assert all(each.kind for each in parse_documents(content, Path("A.asset")))


@given(damaged())
def test_a_damaged_project_loads_or_is_a_data_error(tmp_path_factory, content):
    with suppress(DataError):
        assert read_catalogue(project(tmp_path_factory.getbasetemp() / "fuzz", content)).buildings


def test_the_outpost():
    catalogue = read_catalogue(balance.example("outpost"))
    assert catalogue.chain("lab_1") == ("lab_1", "lab_2", "lab_3")
    assert len({each.category for each in catalogue.buildings.values()}) == 6
    assert not catalogue.findings


def test_sunnyvalley(outside):
    buildings = read_catalogue(outside / "unity" / "sunnyvalley").buildings
    assert len(buildings) == 4
    assert buildings["FarmData"].amounts("cost") == {"Gold": 10, "Wood": 10}
    assert buildings["FarmData"].amounts("add") == {"Food": 10}


def test_drenayo(outside):
    buildings = read_catalogue(outside / "unity" / "drenayo").buildings
    assert len(buildings) == 6
    assert "镰刀" in buildings["粮食图谱"].amounts("sup")
    assert "粮食" in buildings["镰刀图谱"].amounts("sup")
    made = {key for each in buildings.values() for key in each.amounts("add")}
    assert all(made & each.amounts("sup").keys() for each in buildings.values())


@pytest.mark.parametrize("name", ["minipigs", "unityparser"])
def test_projects_without_facilities(outside, tmp_path, name):
    assert "`balance init` drafts a mapping" in refusal(outside / "unity" / name)
    shutil.copytree(outside / "unity" / name, tmp_path / "Assets" / name)
    assert len(read_catalogue(write(tmp_path, PROJECT)).buildings) == 2
