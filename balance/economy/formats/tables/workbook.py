"""xlsx workbooks. They are edited inside the archive, which keeps formulas, styles and charts."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from balance import limits
from balance.economy.formats.tables.grid import HEADER_ROWS, Cell, Grid, find_header
from balance.errors import DataError
from balance.files.reading import read_bytes
from balance.files.text_edit import digits

_COLUMNS_READ = 256
_MERGE = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')


class UnreadableWorkbook(DataError):
    """A workbook that does not open, so that nobody can tell whether it holds buildings."""


def read_workbook(path: Path) -> list[Grid]:
    """Each sheet of a workbook, with the values that its formulas had when it was saved."""
    content = read_bytes(path)
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            size = sum(member.file_size for member in archive.infolist())
        limits.refuse_above(limits.UNPACKED_BYTES, size, "unpacked bytes", file=path)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            return _grids(content, path)
    except DataError:
        raise
    except Exception as error:  # openpyxl lets through whatever zipfile and its parsers raise
        cause = f"is not a readable xlsx workbook ({error!s:.100})"
        fix = "Save it again as xlsx, without a password."
        raise UnreadableWorkbook(cause, file=path, fix=fix) from None


def edit_workbook(original: bytes, numbers: Mapping[Cell, float]) -> bytes:
    """`original` with new numbers in some cells."""
    sheets = _sheet_names(original)
    edited = io.BytesIO()
    with ZipFile(io.BytesIO(original)) as source, ZipFile(edited, "w") as target:
        for member in source.infolist():
            content = source.read(member)
            for cell, value in numbers.items():
                if cell.sheet == sheets.get(member.filename):
                    content = _with_number(content, cell, value)
            target.writestr(member, content)
    return edited.getvalue()


def _sheet_names(content: bytes) -> dict[str, str]:
    """The name of each sheet, by its file in the archive."""
    from openpyxl.reader.excel import ExcelReader

    reader = ExcelReader(io.BytesIO(content), read_only=True)
    with reader.archive:
        reader.read_manifest()
        reader.read_workbook()
        return {link.target: sheet.name for sheet, link in reader.parser.find_sheets()}


def _merged(content: bytes, sheet: str, height: int, path: Path) -> dict[tuple[int, int], int]:
    """For `Grid.merged`. Read row by row, openpyxl does not tell which cells are merged."""
    from openpyxl.utils import column_index_from_string

    member = next(member for member, name in _sheet_names(content).items() if name == sheet)
    with ZipFile(io.BytesIO(content)) as archive:
        ranges = _MERGE.findall(archive.read(member))
    merged: dict[tuple[int, int], int] = {}
    for letters, top, bottom in ranges:
        column = column_index_from_string(letters.decode()) - 1
        merged |= {(row, column): int(top) - 1 for row in range(int(top), min(int(bottom), height))}
        limits.refuse_above(limits.TABLE_CELLS, len(merged), "merged cells", file=path)
    return merged


def _grids(content: bytes, path: Path) -> list[Grid]:
    import openpyxl  # slow to import, and most games have no workbook

    grids, cells = [], 0
    with closing(openpyxl.load_workbook(io.BytesIO(content), True, data_only=True)) as workbook:
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # some programs state them wrongly
            remaining = _rows(sheet)
            rows = list(islice(remaining, HEADER_ROWS))
            is_ours = find_header(rows).is_ours
            for row in remaining if is_ours else ():
                rows.append(row)
                cells += len(row) or 1
                limits.refuse_above(limits.TABLE_CELLS, cells, "cells", file=path)
            merged = _merged(content, sheet.title, len(rows), path) if is_ours else {}
            grids.append(Grid(rows, sheet.title, editor=edit_workbook, merged=merged))
    return grids


def _rows(sheet: Any) -> Iterator[list[Any]]:
    return ([_value(cell) for cell in row[:_COLUMNS_READ]] for row in sheet.iter_rows())


def _value(cell: Any) -> Any:
    """The value; but the number 1 in the format 000 is the id 001."""
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value


def _with_number(sheet_xml: bytes, cell: Cell, value: float) -> bytes:
    from openpyxl.utils import get_column_letter

    name = f"{get_column_letter(cell.column + 1)}{cell.row + 1}"
    element = rf'<((?:\w+:)?)c\b((?=[^>]*\br="{name}")[^>]*?)(?:/>|>(.*?)</\1c>)'
    match = re.search(element.encode(), sheet_xml, re.DOTALL)
    place = f"sheet {cell.sheet!r}, cell {name}"
    fix = f"Type {digits(value)} there yourself."
    if not match:
        raise DataError("the cell cannot be found in the workbook", place=place, fix=fix)
    prefix, attributes, inside = (part.decode() for part in match.groups(b""))
    if re.search(rf"<{prefix}f\b[^>]*\bref=", inside):
        raise DataError("other cells share the formula of this one", place=place, fix=fix)
    # The workbook lists its formula cells elsewhere, so a formula stays one: `=12`.
    tags = "fv" if re.search(rf"<{prefix}f\b", inside) else "v"
    inside = "".join(f"<{prefix}{tag}>{digits(value)}</{prefix}{tag}>" for tag in tags)
    attributes = re.sub(r'\st="(?!n")\w+"', "", attributes)
    new = f"<{prefix}c{attributes}>{inside}</{prefix}c>"
    return sheet_xml[: match.start()] + new.encode() + sheet_xml[match.end() :]
