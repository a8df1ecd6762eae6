import json
import re
from dataclasses import replace
from zipfile import ZipFile

import pandas as pd
import pytest
from openpyxl import Workbook, load_workbook

import balance
from balance.economy.formats import read_catalogue
from balance.economy.formats.export import export_catalogue
from balance.errors import DataError
from tests.economy.formats.samples import ENUM, asset, building, effect, facility, write

COLUMNS = ["building", "operation", "key", "amount"]


@pytest.fixture
def game(tmp_path):
    return tmp_path / "game"


@pytest.fixture
def export(tmp_path):
    """Exports a model, checks that it loads back, and gives the files by relative path."""

    def exported(model):
        folder = tmp_path / "out"
        folder.mkdir()
        export_catalogue(model.catalogue, folder)
        loaded = read_catalogue(folder).buildings
        assert list(loaded.items()) == list(model.catalogue.buildings.items())
        files = (path for path in folder.rglob("*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}

    return exported


def changed(source, changes):
    return balance.load_economy(source, {}).replace(changes)


def test_effect_json(game, export):
    effects = effect(valeur=11), effect("keep", 50), effect(valeur="22")
    text = json.dumps({"v": 1.10, "all": [building("A", *effects)]}, indent="\t")
    text = text.replace("\n", "\r\n").replace("valeur", "Valeur")
    write(game, {"a/a.json": text.encode("utf-16"), "b.json": building("B"), "x.json": {}})
    assert export(changed(game, {"A.add.biere": 7})) == {
        "a/a.json": text.replace("11", "7").replace("22", "0").encode("utf-16"),
        "b.json": (game / "b.json").read_bytes(),
    }


def test_a_dropped_repeat_is_written_as_zero(game, tmp_path):
    catalogue = read_catalogue(write(game, {"a.json": building("A", effect(), effect())}))
    shorter = replace(catalogue.buildings["A"], effects=catalogue.buildings["A"].effects[:1])
    export_catalogue(replace(catalogue, buildings={"A": shorter}), tmp_path / "out")
    effects = read_catalogue(tmp_path / "out").buildings["A"].effects
    assert [each.amount for each in effects] == [10, 0]


def test_facility_json(game, export):
    write(game, {"f.json": facility(buildCost={"type": "Wood", "amount": 3})})
    files = export(changed(game / "f.json", {"Farm.cost.Wood": 4, "Farm.build_time": 1.5}))
    expected = facility(buildCost={"type": "Wood", "amount": 4}, buildTime=1.5)
    assert files == {"f.json": json.dumps(expected, indent=2).encode()}


def test_the_outpost(export):
    source = balance.example("outpost")
    files = export(changed(source, {"lab_2.add.Science": 9, "lab_2.build_time": 6.5}))
    lab = "Assets/Resources/Configs/Facility/Lab2.asset"
    assert [name for name in files if files[name] != (source / name).read_bytes()] == [lab]
    original = (source / lab).read_bytes()
    assert files[lab] == original.replace(b"amount: 7", b"amount: 9").replace(b"e: 8", b"e: 6.5")
    assert "Assets/Scripts/ResourceType.cs" in files
    assert "Assets/Scripts/FacilityConfig.cs" in files


def test_one_asset_takes_along_what_it_needs(export):
    source = balance.example("outpost") / "Assets/Resources/Configs/Facility/Lab2.asset"
    files = export(changed(source, {"lab_3.cost.Metal": 9}))
    assert {"Lab2.asset", "Lab3.asset.meta", "referenced/Scripts/ResourceType.cs"} <= files.keys()


def test_a_unity_number_holds_a_fraction_only_if_it_is_a_float(game, export, tmp_path):
    text = asset("农场 🌾").replace("\n", "\r\n")
    model = changed(write(game, {"A.asset": text, "R.cs": ENUM}), {"农场 🌾.add.Food": 2.5})
    with pytest.raises(DataError, match="as an int"):
        model.export(tmp_path / "refused")
    assert not (tmp_path / "refused").exists()
    write(game, {"S.cs": "struct S { public ResourceType type; public float amount; }"})
    assert export(model)["A.asset"] == text.replace("amount: 5", "amount: 2.5").encode()


def test_resources_that_are_assets(outside, export):
    files = export(changed(outside / "unity" / "drenayo", {"粮食图谱.add.粮食": 12}))
    assert {"unity.toml", "粮食.asset", "粮食.asset.meta"} <= files.keys()
    assert "建筑列表.asset" not in files


@pytest.mark.parametrize(
    ("delimiter", "old", "value", "new"),
    [
        (";", "7", 2.5, "2,5"),
        (";", " 7,5 ", 3, " 3,0 "),
        (",", "7", 1.125, "1.1250"),
        (",", '"7,5"', 2.5, '"2,5"'),
    ],
)
def test_csv(game, export, delimiter, old, value, new):
    text = 'Titre\r\nnote|building|operation|key|amount\r\n"a|""b""\n"|Bière|add|x|{}|7 \r\n\r\n'
    text = text.replace("|", delimiter)
    write(game, {"t.csv": text.format(old).encode("utf-8-sig")})
    files = export(changed(game, {"Bière.add.x": value}))
    assert files == {"t.csv": text.format(new).encode("utf-8-sig")}


def test_a_workbook_keeps_its_other_cells_and_computed_values(tmp_path, game, export):
    workbook = Workbook()
    workbook.active["A1"] = "=1+2"
    sheet = workbook.create_sheet("Données")
    for row in (
        ["T"],
        [],
        COLUMNS,
        *(["A", "add", k, v] for k, v in zip("xyz", ["1", "=2*2", "=4"], strict=True)),
    ):
        sheet.append(row)
    workbook.save(tmp_path / "draft.xlsx")
    game.mkdir()
    with ZipFile(tmp_path / "draft.xlsx") as draft, ZipFile(game / "t.xlsx", "w") as computed:
        for name in draft.namelist():
            computed.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>4</v>", draft.read(name)))
    export(changed(game, {"A.add.x": 2.5, "A.add.z": 6}))
    written = load_workbook(tmp_path / "out" / "t.xlsx")
    assert [cell.value for cell in written["Données"]["D"][3:]] == [2.5, "=2*2", "=6"]
    assert written.active["A1"].value == "=1+2"


def test_new_buildings_load_last_each_in_its_own_format(game, export):
    model = balance.load_economy(write(game, {"矿场.json": building("A")}))
    model = model.extend([facility(icon="f.png"), building("B", effect("check", 1, "p", "POP"))])
    model = model.extend(pd.DataFrame([["=C", "keep", "x", 1.125]], columns=COLUMNS))
    files = export(model.replace({"=C.build_time": 2}))
    assert len(files) == 4
    assert b"f.png" in files["矿场_added.json"]
    assert b"\n'=C," in files["矿场_added_3.csv"]


def test_buildings_from_memory(export):
    data = [building("B", effect("sup", 1, "prod_ressource", "R001"))]
    assert json.loads(export(balance.load_economy(data))["buildings.json"]) == data


def test_what_cannot_be_written(game, tmp_path):
    model = changed(write(game, {"a.json": building("A")}), {"A.add.biere": 1})
    with pytest.raises(DataError, match="no build time"):
        model.replace({"A.build_time": 2}).export(tmp_path / "out")
    renamed = {"A": replace(model.catalogue.buildings["A"], name="Other")}
    with pytest.raises(DataError, match="cannot hold the changes to A"):
        export_catalogue(replace(model.catalogue, buildings=renamed), tmp_path / "renamed")
    write(game, {"a.json": building("A", effect(valeur=3))})
    with pytest.raises(DataError, match="changed since it was loaded"):
        model.export(tmp_path / "out")
