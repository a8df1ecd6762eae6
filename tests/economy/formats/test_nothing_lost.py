"""What a reader might drop or misread in silence, and what an export might break."""

import json
import pickle
import re
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
from openpyxl import Workbook, load_workbook
from openpyxl.workbook.defined_name import DefinedName

import balance
from balance.economy.formats import read_catalogue
from balance.errors import DataError
from tests.economy.formats.samples import building, effect, facility, lines, refusal, write

FAULTS = Path(__file__).parents[2] / "cases" / "faults"
HEAD = "building,operation,key,amount"
MINE = f"{HEAD}\nMine,add,Ore,5\n"


@pytest.mark.parametrize(
    ("folder", "words"),
    [
        ("excel-encoding", "fermes.csv: line 1: is not UTF-8"),
        ("misspelt-header", "Did you mean 'Operation' for 'Opertion'?"),
        ("unquoted-comma", "row 3, amount: 2,5 looks like one number"),
        ("open-quote", "row 2: a quotation mark is not closed"),
        ("second-table", "row 7: A has add x in row 2 too"),
        ("hidden-sheet", "sheet 'old', row 2: this sheet is hidden"),
        ("unsaved-formula", "row 3, building: is a formula with no saved value"),
    ],
)
def test_worked_cases(folder, words):
    assert words in refusal(FAULTS / folder)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", "建筑,操作,资源,数量\n农场,add,粮,2\n".encode("gbk"), "not UTF-8"),
        ("a.csv", "Bâtiment;Entrées;Durée\nFerme;blé;2\n".encode("cp1252"), "not UTF-8"),
        ("a.csv", "Bulding,Opertion,Resource,Amount\nFarm,add,Food,5\n", "Did you mean"),
        ("a.csv", "Farm,add,Food,5\nFarm,sup,Water,1\n", "has no column"),
        ("a.csv", f"{HEAD},build_time,notes\nFarm,add,Food,5,2,5\n", "split over two cells"),
        (
            "a.csv",
            f"{HEAD},name\nA,add,x,1,200\nB,add,x,2,Bee\nC,add,x,2,Sea\nD,add,x,2,Dee",
            "split",
        ),
        ("a.csv", 'Building,Output,Notes\na,x,"big\nb,y,ok\nc,z,"a, b"\n', "not closed"),
        ("a.csv", f"{HEAD}\nA,add,x,10\n\nProposal\nA,add,x,12\n", "A has add x in row 2 too"),
        ("a.csv", f"{HEAD},Cycle tme\nA,add,x,1,60\n", "Did you mean 'cycle_time'"),
        ("a.yaml", "facilityId: F\ndailyOutput: [{type: x, amount: 1}", "not valid YAML"),
    ],
)
def test_their_relatives_stop_a_folder(tmp_path, name, content, words):
    assert words in refusal(write(tmp_path, {name: content, "mines.csv": MINE}))


def test_a_description_of_several_lines_is_no_open_quote(tmp_path):
    text = f'{HEAD},description\nA,add,x,1,"Big.\nHolds 1, 2 or 3, at most"\n'
    assert lines(read_catalogue(write(tmp_path, {"a.csv": text}))) == [("A", "add", "x", 1)]


def test_one_finding_lists_the_numbers_that_are_not_used(tmp_path):
    files = {
        "a.csv": f"{HEAD},Seconds per batch,zero,note,\nA,add,x,1,60,0,ok,7\n",
        "b.json": building("B", {**effect(), "delai": 3}) | {"stats": {"hp": 4}, "icon": "b.png"},
        "c.json": facility(powerDraw="2.5", hidden=True),
    }
    (finding,) = read_catalogue(write(tmp_path, files)).findings
    assert (finding.severity, finding.code) == ("warning", "unused-numbers")
    named = set(re.findall("'(.+?)'", finding.problem))
    assert named == {"Seconds per batch", "column 8", "delai", "stats", "powerDraw"}


def saved(path, rows, *, hidden=None, names=()):
    """A workbook in which each formula was computed as 10."""
    workbook = Workbook()
    for row in rows:
        workbook.active.append(row)
    for row in hidden or ():
        if "old" not in workbook:
            workbook.create_sheet("old").sheet_state = "hidden"
        workbook["old"].append(row)
    for name, cells in dict(names).items():
        workbook.defined_names[name] = DefinedName(name, attr_text=cells)
    workbook.calculation = None
    workbook.save(path.with_suffix(".zip"))
    with ZipFile(path.with_suffix(".zip")) as draft, ZipFile(path, "w") as computed:
        for name in draft.namelist():
            computed.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>10</v>", draft.read(name)))
    return path


def test_a_hidden_sheet_of_other_buildings_is_left_out_with_a_warning(tmp_path):
    head = HEAD.split(",")
    path = saved(
        tmp_path / "t.xlsx", [head, ["A", "add", "x", 1]], hidden=[head, ["B", "add", "x", 1]]
    )
    catalogue = read_catalogue(path)
    assert list(catalogue.buildings) == ["A"]
    assert [(each.severity, each.code) for each in catalogue.findings] == [
        ("warning", "passed-over")
    ]


def test_a_cell_that_a_formula_reads_is_refused_by_name(tmp_path):
    game = balance.load(FAULTS / "dependent-formula")
    with pytest.raises(DataError, match=r"well\.add\.water: .* formula in sheet 'Sheet', cell D3"):
        game.replace({"well.add.water": 6}).export(tmp_path / "out")
    with pytest.raises(DataError, match=r"farm\.sup\.water: .* holds the formula =D2\*2"):
        game.replace({"farm.sup.water": 6}).export(tmp_path / "out")
    with pytest.raises(DataError, match=r"well\.add\.water: .* formula"):
        balance.tune(game, vary=["well.add.water"])
    tuning = balance.tune(game, runs=20, progress=False)
    assert not {"well.add.water", "farm.sup.water"} & {*tuning.levers}


@pytest.mark.parametrize(
    "formula", ["=SUM($D$1:D2)", "=F2", "=base*2", '=INDIRECT("D"&2)', "=old!A1"]
)
def test_formulas_are_followed_through_ranges_names_and_other_cells(tmp_path, formula):
    rows = [HEAD.split(","), ["A", "add", "x", 5, None, "=D2+5"], ["B", "add", "x", formula]]
    path = saved(tmp_path / "t.xlsx", rows, hidden=[["=Sheet!D2"]], names={"base": "Sheet!$D$2"})
    assert "cell D3" in balance.load(path).unwritable({"A.add.x": 6})["A.add.x"]


def test_a_changed_workbook_asks_to_be_recalculated(tmp_path):
    rows = [
        ["Building", "Input", "Workers", "Output"],
        ["A", "2 ore", None, "x"],
        ["Total", None, "=SUM(C2)"],
    ]
    path = saved(tmp_path / "t.xlsx", rows)
    copy = balance.load(path).replace({"A.sup.ore": 3, "A.operators": 2}).export(tmp_path / "out")
    assert list(load_workbook(copy / "t.xlsx").active.values)[1:] == [
        ("A", "3 ore", 2, "x"),
        ("Total", None, "=SUM(C2)", None),
    ]
    assert load_workbook(copy / "t.xlsx", data_only=True).active["C3"].value is None
    for file, count in ((path, 0), (copy / "t.xlsx", 1)):
        assert ZipFile(file).read("xl/workbook.xml").count(b'fullCalcOnLoad="1"') == count


ROWS = [
    {
        "building": "A",
        "operation": "upkeep",
        "key": "gold",
        "amount": 1,
        "operators": 2,
        "limit": 3,
    },
    {"building": "A", "operation": "boost", "key": "x", "amount": 0.2, "parallel": True},
    {"building": "A", "operation": "sup", "key": "y", "amount": 2, "recipe": "r", "cycle_time": 4},
    {
        "building": "A",
        "operation": "add",
        "key": "x",
        "amount": 1,
        "recipe": "r",
        "probability": 0.5,
    },
    {
        "building": "B",
        "operation": "add",
        "key": "y",
        "amount": 1,
        "requires": "A",
        "cost_growth": 2,
    },
]
CHANGES = {"A.r.cycle_time": 5, "A.r.probability.x": 0.25, "A.operators": 3, "A.upkeep.gold": 2}
CHANGES |= {"B.cycle_time": 2, "B.probability.y": 0.5, "B.operators": 1, "A.boost.x": 0.3}


@pytest.mark.parametrize("format", ["table", "effects", "facility"])
def test_every_field_goes_through_every_format(tmp_path, format):
    game = balance.load_economy(ROWS)
    assert game.catalogue.buildings == balance.load_economy(pd.DataFrame(ROWS)).catalogue.buildings
    buildings = {
        name: replace(each, format=format) for name, each in game.catalogue.buildings.items()
    }
    game = replace(game, catalogue=replace(game.catalogue, buildings=buildings))
    loaded = balance.load(game.export(tmp_path / "game"))
    first, second = loaded.catalogue.buildings.values()
    assert (first.limit, first.parallel, second.requires, second.cost_growth) == (
        3,
        True,
        ("A",),
        2,
    )
    assert loaded.parameters.sort_index().equals(game.parameters.sort_index())
    assert loaded.catalogue.findings == ()
    loaded = pickle.loads(pickle.dumps(loaded))
    assert loaded.unwritable(CHANGES) == {}
    again = balance.load(loaded.replace(CHANGES).export(tmp_path / "out"))
    assert again.parameters[list(CHANGES)].to_dict() == CHANGES


def test_a_crew_of_one_is_written_as_the_flag_that_the_game_knows(tmp_path):
    game = balance.load(write(tmp_path / "game", {"f.json": facility(requiresOperator=False)}))
    copy = game.replace({"Farm.operators": 1}).export(tmp_path / "out")
    assert json.loads((copy / "f.json").read_text()) == facility(requiresOperator=True)


def test_an_id_that_is_typed_in_two_ways_is_named(tmp_path):
    game = balance.load(write(tmp_path, {"a.csv": f"{MINE}MINE,sup,Tool,1"}))
    assert list(game.findings.query("code == 'similar-ids'")["subject"]) == ["MINE"]


def test_an_accent_is_one_letter_however_it_is_stored():
    catalogue = read_catalogue(building("B", effect(cible="ble\N{COMBINING ACUTE ACCENT}")))
    assert catalogue.keys == ("blé",)


def test_times_in_json_are_counted_in_one_unit():
    times = {"a": "2 min", "b": "30 s"}
    game = read_catalogue([building(name) | {"cycle_time": times[name]} for name in times])
    assert [each.cycle_times for each in game.buildings.values()] == [{"": 120}, {"": 30}]


def test_files_with_different_units_of_time(tmp_path):
    files = {f"{unit}.csv": f"Building,Output,Time ({unit})\n{unit},x,2" for unit in ("s", "min")}
    assert "another unit" in refusal(write(tmp_path, files))
