"""Tables as CSV or xlsx, in which a user's text stays text."""

from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd

from balance.display import cell_text
from balance.errors import DataError, Source
from balance.files.paths import user_path
from balance.files.writing import write_file

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SHEET_NAME_LENGTH = 31
_SHEET_ROWS = 1_048_575


def save_tables(data: Any, path: Source, *, overwrite: bool = False) -> Path:
    """Save a DataFrame, a dict of them, a result or a study as `.csv` or `.xlsx`.

    A workbook gets a sheet for each table; a CSV file holds the first table alone. An existing
    file is replaced only with `overwrite`.
    """
    tables = {name: _flat(table) for name, table in _tables(data).items()}
    suffix = user_path(path).suffix.lower()
    if suffix == ".csv":
        return write_file(path, _csv(next(iter(tables.values()))), overwrite=overwrite)
    if suffix == ".xlsx":
        return write_file(path, _workbook(tables, path), overwrite=overwrite)
    raise DataError("is neither a .csv nor an .xlsx file", file=path)


def _tables(data: Any) -> Mapping[str, pd.DataFrame]:
    if isinstance(data, pd.DataFrame | pd.Series):
        return {"table": pd.DataFrame(data)}
    if isinstance(data, Mapping) and data:
        return {name: next(iter(_tables(table).values())) for name, table in data.items()}
    if hasattr(data, "tables"):
        return data.tables
    fix = "Pass a DataFrame, a dict of them, a result or a study."
    raise DataError(f"{type(data).__name__} has no tables to save", fix=fix)


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    numbered = table.index.names == [None] and pd.api.types.is_integer_dtype(table.index)
    flat = table.reset_index(drop=numbered, allow_duplicates=True)
    return flat.map(lambda cell: cell if pd.api.types.is_scalar(cell) else cell_text(cell))


def _csv(table: pd.DataFrame) -> bytes:
    def as_text(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell

    # The byte-order mark makes Excel read Chinese and French as UTF-8.
    return table.map(as_text).rename(columns=as_text).to_csv(index=False).encode("utf-8-sig")


def _workbook(tables: Mapping[str, pd.DataFrame], path: Source) -> bytes:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.workbook.child import INVALID_TITLE_REGEX

    def printable(cell: object) -> object:
        return ILLEGAL_CHARACTERS_RE.sub("\ufffd", cell) if isinstance(cell, str) else cell

    if long := [name for name, table in tables.items() if len(table) > _SHEET_ROWS]:
        raise DataError(f"the table {long[0]!r} is too long for a sheet", file=path, fix="Use CSV.")
    content = BytesIO()
    with pd.ExcelWriter(content, engine="openpyxl") as writer:
        for position, (name, table) in enumerate(tables.items(), 1):
            title = INVALID_TITLE_REGEX.sub("_", str(name))[:_SHEET_NAME_LENGTH]
            if not title or title.lower() in map(str.lower, writer.sheets):
                title = f"table {position}"
            table = table.map(printable).rename(columns=printable)
            table.to_excel(writer, sheet_name=title, index=False, freeze_panes=(1, 0))
            for row in writer.sheets[title].iter_rows():
                for cell in row:
                    if isinstance(cell.value, str):
                        cell.data_type = "s"  # openpyxl takes a leading = for a formula
    return content.getvalue()
