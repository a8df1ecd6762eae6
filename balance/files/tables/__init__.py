"""CSV, xlsx and DataFrames: first sheets of cells, and then tables of rows by column title."""

from pathlib import Path

from balance.files.tables.delimited import read_delimited
from balance.files.tables.table import Sheet, SheetTable, frame_sheet, table_of
from balance.files.tables.workbook import read_workbook

__all__ = ["TABLE_SUFFIXES", "Sheet", "SheetTable", "frame_sheet", "read_sheets", "table_of"]

OTHER_SHEETS = (".xls", ".xlsb", ".ods", ".numbers")  # which are not read
WORKBOOKS = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOKS)


def read_sheets(path: Path, encoding: str | None = None) -> list[Sheet]:
    """The sheets of a workbook, hidden ones too, or the one sheet of a text table."""
    is_workbook = path.suffix.lower() in WORKBOOKS
    return list(read_workbook(path)) if is_workbook else [read_delimited(path, encoding)]
