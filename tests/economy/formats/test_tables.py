from datetime import date

import pandas as pd
import pytest
from openpyxl import Workbook

import balance
from balance import limits
from balance.economy.formats import read_catalogue
from tests.economy.formats.samples import lines, refusal, write

COLUMNS = ["building", "operation", "key", "amount"]
HEAD = "building,operation,key,amount\n"
ROWS = [("001", "add", "NA", 1.5), ("001", "cost", "Bière", 1200), ("矿场", "sup", "NA", 2)]
CLEAN = HEAD + "001,add,NA,1.5\n001,cost,Bière,1200\n矿场,sup,NA,2\n"


def table(tmp_path, content):
    return write(tmp_path, {"t.csv": content}) / "t.csv"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", " , "),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace(",", ";").replace("1200", "1\u202f200,00"),
        CLEAN.replace("1200", '"1,200"'),
        CLEAN.replace("1.5", '"1,5"'),
        "My game, v2\n\n" + CLEAN.replace("\n", "\n,,,\n") + "Total,,,1203.5\nSaved on Monday\n",
        CLEAN.replace(HEAD, "Building,OPERATION, Key ,Amount (a day)\n").replace("add", "Add"),
        CLEAN.replace("001,cost", ",cost"),
        CLEAN.replace(HEAD, HEAD + ",,,(tonnes)\n").replace("add", "ａｄｄ"),
        CLEAN.replace("è", "e\N{COMBINING GRAVE ACCENT}"),
        CLEAN.replace("矿场", f"{HEAD}# mines, and pits\n矿场"),
        CLEAN.replace(HEAD, "Bâtiment,Opération,Ressource,Quantité\n"),
        CLEAN.replace(HEAD, "建筑,操作,资源,数量（每日）\n"),
        CLEAN.replace(HEAD, f"建筑,操作,资源,数量\n{HEAD}string,string,string,float\n"),
        CLEAN.replace(HEAD, HEAD.replace("\n", ",Resource\n")),
        CLEAN.replace("矿场", "Total 001,,,1201.5\n矿场") + ",,,2\nTotal général,,,1203.5\n",
        CLEAN.replace("矿场,sup,NA,2", "\nkey,operation,building,amount\nNA,sup,矿场,2"),
        'amount,note,key,operation,building\n1.5,"a\nb",NA,add,001\n1200,,Bière,cost,001\n'
        "2,,NA,sup,矿场",
    ],
)
def test_ordinary_forms_give_the_same_rows(tmp_path, content):
    assert lines(read_catalogue(table(tmp_path, content))) == ROWS
    assert lines(read_catalogue(tmp_path)) == ROWS


@pytest.mark.parametrize(
    ("delimiter", "cells", "amounts"),
    [
        (",", ["1.125"], [1.125]),
        (";", ["1,125"], [1.125]),
        (";", ["1.125", "0.5"], [1.125, 0.5]),
        (";", ["1,125", "1,000,000"], [1125, 1e6]),
        (";", ["1'250.5", "1,5E+03", "１２"], [1250.5, 1500, 12]),
    ],
)
def test_the_other_numbers_settle_the_decimal_mark(tmp_path, delimiter, cells, amounts):
    rows = [COLUMNS, *(["A", "add", "x", cell] for cell in cells)]
    path = table(tmp_path, "\n".join(map(delimiter.join, rows)))
    assert [row[3] for row in lines(read_catalogue(path))] == amounts


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        (HEAD, "no buildings"),
        (HEAD + 'A,add,x,"1,200"', "row 2, amount: '1,200' could have decimals"),
        (HEAD.replace(",", ";") + "A;add;x;1.200", "Write 1,2 or 1200"),
        (HEAD + "A,add,x,1,5", "split over two cells"),
        (HEAD + "A,add,#REF!,1", "row 2, key: its formula gives #REF!"),
        (HEAD + "A,add,x,1\nTotal Recall,add,x,", "row 3, amount: is missing"),
        (HEAD.replace("\n", ",Build tme\n") + "A,add,x,1,2", "Did you mean 'build_time'?"),
        (HEAD + "A,make,x,1", "row 2, operation"),
        (HEAD + "A,add,x,NaN", "finite"),
        (HEAD + "A,add,x,-1\nA,add,,1\nA,add,x", "3 problems"),
        (HEAD + "A,add,x,1\nA,add,y,1\n,add,z,1", "row 4, building: is missing"),
        (HEAD + '"A,add,x,1\nB,add,x,1\n', "row 2: a quotation mark is never closed"),
        ("building,operation,key,amont\nA,add,x,1", "no column 'amount'"),
        ("building,operation,key,amount,Amount\nA,add,x,1,2", "twice"),
        ((HEAD + "Bière,add,x,1").encode("cp1252"), "line 2: is not UTF-8"),
        ("building,operation,key,amount,build_time\nA,add,x,1,2\nA,add,y,1,3", "earlier row"),
    ],
)
def test_broken_tables(tmp_path, content, words):
    assert words in refusal(table(tmp_path, content))
    assert words in refusal(tmp_path)


def test_the_columns_of_a_facility(tmp_path):
    content = (
        "building;operation;key;amount;Name;Build time;upgradeTarget;requires_operator\n"
        "A;add;x;1;Ferme;2,5;B;VRAI\nA;sup;y;1\nB;;;;Ruine\n"
    )
    first, second = read_catalogue(table(tmp_path, content)).buildings.values()
    assert (first.name, first.build_time, first.upgrade_target) == ("Ferme", 2.5, "B")
    assert first.requires_operator
    assert (second.name, second.effects) == ("Ruine", ())


def test_a_workbook_with_several_sheets(tmp_path):
    workbook = Workbook()
    workbook.active.append(["Read me"])
    first, second = workbook.create_sheet("一"), workbook.create_sheet("Deux")
    for row in (["Title"], [], COLUMNS, [1, "add", "NA", 1.5], [None, "cost", "Bière", "1 200"]):
        first.append(row)
    first["A4"].number_format = "000"
    first.merge_cells("A4:A5")
    second.append([None, *COLUMNS])
    second.append([None, *ROWS[2]])
    workbook.save(tmp_path / "t.xlsx")
    assert lines(read_catalogue(tmp_path)) == ROWS

    second["E2"] = "=1+1"
    workbook.save(tmp_path / "t.xlsx")
    assert "sheet 'Deux', row 2, amount: is a formula with no saved value" in refusal(tmp_path)


def workbook_of(rows, *merges):
    workbook = Workbook()
    for row in rows:
        workbook.active.append(row)
    for cells in merges:
        workbook.active.merge_cells(cells)
    return workbook


def test_a_merged_cell_holds_for_all_of_its_rows(tmp_path):
    rows = [
        [*COLUMNS, "Needs operator", "建造时间"],
        [None, None, None, None, None, "days"],
        ["A", "add", "x", 1, "yes", 4],
        [None, None, "y", 2],
        ["B", None, "x", 3, None, 5],
    ]
    merges = ("A1:A2", "B1:B2", "C1:C2", "D1:D2", "E1:E2", "A3:A4", "B3:B5", "E3:E5", "F3:F4")
    workbook_of(rows, *merges).save(tmp_path / "t.xlsx")
    economy = balance.load_economy(tmp_path / "t.xlsx")
    assert lines(economy.catalogue) == [
        ("A", "add", "x", 1),
        ("A", "add", "y", 2),
        ("B", "add", "x", 3),
    ]
    assert economy.buildings.requires_operator.all()
    folder = economy.replace({"A.build_time": 9}).export(tmp_path / "out")
    assert balance.load_economy(folder).buildings.build_time.tolist() == [9, 5]


def test_a_copied_sheet_is_not_added_to_the_original(tmp_path):
    workbook = workbook_of([COLUMNS, *ROWS])
    workbook.copy_worksheet(workbook.active).sheet_state = "hidden"
    workbook.save(tmp_path / "t.xlsx")
    assert "'Sheet Copy', row 2: 001 has add NA in sheet 'Sheet', row 2 too" in refusal(tmp_path)


def test_an_amount_that_became_a_date(tmp_path):
    workbook_of([COLUMNS, ["A", "add", "x", date(2025, 5, 1)]]).save(tmp_path / "t.xlsx")
    assert "row 2, amount: is a date" in refusal(tmp_path)


def test_sheets_in_other_formats_are_named(tmp_path):
    assert "t.ods: buildings are not read from .ods" in refusal(write(tmp_path, {"t.ods": "PK"}))
    (finding,) = read_catalogue(write(tmp_path, {"t.csv": CLEAN})).findings
    assert (finding.code, finding.subject) == ("passed-over", "t.ods")


def test_a_table_about_something_else_is_left_out(tmp_path):
    files = {"t.csv": CLEAN, "log.csv": "Building,Resource,Quantity\nA,x,1\n"}
    assert lines(read_catalogue(write(tmp_path, files))) == ROWS


def test_a_damaged_workbook(tmp_path):
    assert "not a readable xlsx" in refusal(write(tmp_path, {"t.xlsx": "PK"}))


@pytest.mark.parametrize(
    ("limit", "name"),
    [("UNPACKED_BYTES", "t.xlsx"), ("TABLE_CELLS", "t.csv"), ("TABLE_CELLS", "t.xlsx")],
)
def test_limits(tmp_path, monkeypatch, limit, name):
    frame = pd.DataFrame(ROWS * 40, columns=COLUMNS)
    (frame.to_csv if name.endswith("csv") else frame.to_excel)(tmp_path / name)
    monkeypatch.setattr(limits, limit, 10)
    assert "limit of 10" in refusal(tmp_path)


def test_data_frames():
    frame = pd.DataFrame(ROWS, columns=COLUMNS)
    with_a_gap = frame.reindex([0, 9, 1, 2]).convert_dtypes()
    for each in (frame, frame.set_index(COLUMNS[:2]), with_a_gap):
        assert lines(read_catalogue(each)) == ROWS
    assert list(read_catalogue(frame.assign(building=7.0)).buildings) == ["7"]
    assert "no column 'key'" in refusal(frame.drop(columns="key"))


def test_the_effects_table_loads_back():
    economy = balance.load_economy(balance.example("colony"))
    assert lines(read_catalogue(economy.effects)) == lines(economy.catalogue)
