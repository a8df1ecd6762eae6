"""Tables with one row for each effect: CSV, xlsx and DataFrames."""

from pathlib import Path

import pandas as pd

from balance.economy.formats.found import Found
from balance.economy.formats.tables.delimited import read_delimited
from balance.economy.formats.tables.grid import Grid
from balance.economy.formats.tables.rows import table_buildings
from balance.economy.formats.tables.workbook import read_workbook

_WORKBOOKS = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *_WORKBOOKS)


def read_table_file(path: Path, *, expected: bool = False) -> list[Found]:
    """The buildings in a file. Unless they are `expected`, an unrelated table has none."""
    is_workbook = path.suffix.lower() in _WORKBOOKS
    grids = read_workbook(path) if is_workbook else read_delimited(path, expected=expected)
    return table_buildings(grids, str(path), expected=expected)


def read_frame(frame: pd.DataFrame) -> list[Found]:
    """The buildings in a DataFrame, whose index may be one of the columns."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    grid = Grid([list(frame.columns), *cells], first_row=0)
    return table_buildings([grid], "DataFrame", expected=True)
