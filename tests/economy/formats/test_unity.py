import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import balance
from balance.economy.formats import read_catalogue
from balance.economy.formats.unity.assets import parse_assets
from balance.economy.spec import Building, Effect
from balance.errors import DataError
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
    (finding,) = catalogue.findings
    assert (finding.severity, finding.subject) == ("info", "6 assets")
    assert "Force Text" not in finding.message
    assert "Git LFS pointers cannot be read: Lighting.asset" in finding.message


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


def test_levels_inside_a_facility_are_reported(tmp_path):
    farm = FARM + "  levels:\n  - dailyOutput:\n    - type: 2\n      amount: 9\n"
    (finding,) = read_catalogue(project(tmp_path, farm)).findings
    assert (finding.code, finding.subject) == ("unread-field", "levels")


def test_a_list_of_amounts_that_is_not_read_is_reported(tmp_path):
    catalogue = read_catalogue(project(tmp_path, FARM.replace("dailyOutput", "harvest")))
    assert [(each.code, each.subject) for each in catalogue.findings] == [
        ("unread-field", "harvest"),
        ("missing-field", "dailyOutput"),
    ]


def test_the_suggested_settings_load_the_project(tmp_path):
    body = "upkeep:\n- qty: 1\n  item: 1\nproducts:\n- qty: 4\n  item: 2"
    message = refusal(write(tmp_path, {"A.asset": asset("A", body), "R.cs": ENUM}))
    assert "A.asset: upkeep and products" in message
    write(tmp_path, {"unity.toml": message[message.index("[fields]") :]})
    assert lines(read_catalogue(tmp_path)) == [("A", "sup", "Wood", 1), ("A", "add", "Food", 4)]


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
            "dailyOutput, line 21: no resource has the number",
        ),
        (FARM.replace("- type: 2", "- type: {fileID: 0}"), "has no resource"),
        (FARM.replace("amount: 5", "count: 5"), 'amount = "count"'),
        (FARM.replace("amount: 5", "amount: -5"), "dailyOutput 1, amount"),
        (FARM.replace("2.5", "NaN"), "finite"),
        (FARM + "  buildTime: 3\n", "given twice"),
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
        assert all(each.name for each in parse_assets(content, Path("A.asset")))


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
    assert "no facility was found" in refusal(outside / "unity" / name)
    shutil.copytree(outside / "unity" / name, tmp_path / "Assets" / name)
    assert len(read_catalogue(write(tmp_path, PROJECT)).buildings) == 2
