import openpyxl
import pandas as pd
import pytest

import balance

TABLE = pd.DataFrame(
    {"=heading": ["酒馆", "@x"], "net": [-1.5, 2.0], "keys": [("a", "b"), ()]},
    pd.Index(["=1+1", "bière"], name="building"),
)


def test_a_workbook_holds_no_formula(tmp_path):
    file = balance.save_tables({"a/b": TABLE, "other": TABLE}, tmp_path / "t.xlsx")
    book = openpyxl.load_workbook(file)
    assert book.sheetnames == ["a_b", "other"]
    assert [cell.value for cell in book["other"][2]] == ["=1+1", "酒馆", -1.5, "a, b"]
    assert "f" not in {cell.data_type for row in book["other"].rows for cell in row}


def test_csv_keeps_text_as_text_and_numbers_as_numbers(tmp_path):
    lines = balance.save_tables(TABLE, tmp_path / "t.csv").read_text("utf-8").splitlines()
    assert lines == [
        "\ufeffbuilding,'=heading,net,keys",
        '\'=1+1,酒馆,-1.5,"a, b"',
        "bière,'@x,2.0,",
    ]


def test_a_result_gives_a_sheet_for_each_table(tmp_path):
    result = balance.load(balance.example("colony"), {"ticks": 5}).simulate()
    file = balance.save_tables(result, tmp_path / "result.xlsx")
    assert openpyxl.load_workbook(file).sheetnames == list(result.tables)
    with pytest.raises(balance.DataError, match="already exists"):
        balance.save_tables(result, file)
