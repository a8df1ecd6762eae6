"""xlsx workbooks. They are edited inside the archive, which keeps formulas, styles and charts."""

import io
import math
import re
import warnings
from collections.abc import Hashable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

from balance import limits
from balance.errors import DataError
from balance.files.numbers import digits, readings
from balance.files.reading import read_bytes
from balance.files.tables.table import Cell, Sheet
from balance.files.tree import REMOVED, Unreadable

Address = tuple[str, int, int]
"""A sheet, a row and a column, counted from 0."""

_UNKNOWABLE = ("INDIRECT(", "OFFSET(")

_COLUMNS_READ = 1024
_MERGE = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_ROW = r'<((?:\w+:)?)row\b[^>]*\br="{number}"[^>]*>(.*?)</\1row>'
_CELL = r'<{prefix}c\b([^>]*?\br="([A-Z]+)\d+"[^>]*?)(?:/>|>(.*?)</{prefix}c>)'
_UNSAVED = Unreadable(
    "is a formula with no saved value",
    "Open the workbook in a spreadsheet program and save it, to compute it.",
)
# What the standard puts after <calcPr>.
_AFTER_CALCULATION = (
    "oleSize|customWorkbookViews|pivotCaches|smartTagPr|smartTagTypes|webPublishing"
    "|fileRecoveryPr|webPublishObjects|extLst"
)


class _Area(NamedTuple):
    sheet: str | None = None  # none stands for all
    rows: tuple[float, float] = (0, math.inf)
    columns: tuple[float, float] = (0, math.inf)

    def holds(self, cell: Address) -> bool:
        sheet, row, column = cell
        return (
            self.rows[0] <= row <= self.rows[1]
            and self.columns[0] <= column <= self.columns[1]
            and self.sheet in (None, sheet.casefold())
        )


class Formulas:
    """The formulas of a workbook. One whose inputs cannot be told counts as reading every cell."""

    def __init__(self, texts: Mapping[Address, str], names: Mapping[str, str]) -> None:
        self.texts = texts
        self._names = {name.casefold(): meaning for name, meaning in names.items()}

    def followers(self, cell: Address) -> set[Address]:
        """The cells that would change with this one."""
        by_cell, by_area = self._readers
        found: set[Address] = set()
        waiting, areas = [cell], dict(by_area)
        while waiting:
            sheet, row, column = changed = waiting.pop()
            readers = {*by_cell.get((sheet.casefold(), row, column), ())}
            for area in [area for area in areas if area.holds(changed)]:
                readers.update(areas.pop(area))
            waiting += readers - found
            found |= readers
        return found - {cell}

    @cached_property
    def _readers(self) -> tuple[dict[object, list[Address]], dict[_Area, list[Address]]]:
        by_cell: dict[object, list[Address]] = {}
        by_area: dict[_Area, list[Address]] = {}
        for reader, formula in self.texts.items():
            for area in self._areas(formula, reader):
                if area.rows[0] == area.rows[1] and area.columns[0] == area.columns[1]:
                    cell = area.sheet, area.rows[0], area.columns[0]
                    by_cell.setdefault(cell, []).append(reader)
                else:
                    by_area.setdefault(area, []).append(reader)
        return by_cell, by_area

    def _areas(self, formula: str, reader: Address) -> Iterator[_Area]:
        from openpyxl.formula.tokenizer import Tokenizer, TokenizerError

        try:
            tokens = Tokenizer(formula).items
        except (TokenizerError, IndexError):
            yield _Area()
            return
        for token in tokens:
            if token.value.upper() in _UNKNOWABLE:
                yield _Area()
            elif token.subtype == "RANGE":
                yield _area(self._names.get(token.value.casefold(), token.value), reader)


def _area(reference: str, reader: Address) -> _Area:
    from openpyxl.utils import range_boundaries

    if re.search(r"\[#This Row\]|\[@", reference):
        return _Area(reader[0].casefold(), (reader[1], reader[1]))
    sheet, _, cells = reference.rpartition("!")
    try:
        left, top, right, bottom = range_boundaries(cells)
    except ValueError:
        return _Area()
    if ":" in sheet:
        return _Area()
    sheet = sheet.removeprefix("'").removesuffix("'").replace("''", "'") or reader[0]
    rows = (top or 1) - 1, (bottom or math.inf) - 1
    return _Area(sheet.casefold(), rows, ((left or 1) - 1, (right or math.inf) - 1))


class UnreadableWorkbook(DataError):
    """A workbook that does not open, so that nobody can tell what it holds."""


@dataclass(eq=False)
class Worksheet(Sheet):
    member: str = ""  # its file in the archive
    formulas: Formulas = field(default_factory=lambda: Formulas({}, {}))

    def followers(self, cell: Cell) -> Mapping[Hashable, str]:
        return {
            (self.file, sheet, row, column): f"sheet {sheet!r}, cell {_name((row, column))}"
            for sheet, row, column in sorted(self.formulas.followers((self.name, *cell)))
        }

    def refusal(self, cell: Cell) -> str:
        formula = self.formulas.texts.get((self.name, *cell))
        if formula is None or readings(formula.removeprefix("=")):
            return ""
        return f"cell {_name(cell)} holds the formula {formula:.60}"

    def edit(self, original: bytes, values: Mapping[Cell, Any], decimal_mark: str) -> bytes:
        edited = io.BytesIO()
        sheets = {member: name for name, member in _members(original).items()}
        outdated = {each for cell in values for each in self.formulas.followers((self.name, *cell))}
        with ZipFile(io.BytesIO(original)) as source, ZipFile(edited, "w") as target:
            for member in source.infolist():
                content = source.read(member)
                if member.filename == self.member:
                    xml = content.decode()
                    for cell, value in values.items():
                        # A removed row is emptied, so that no formula loses what it refers to.
                        if value is not REMOVED:
                            xml = self._with_value(self._with_cell(xml, cell), cell, value)
                        elif (self.name, *cell) not in self.formulas.texts:
                            xml = self._with_value(xml, cell, None)
                    content = xml.encode()
                elif member.filename.endswith("workbook.xml"):
                    content = _asking_to_recalculate(content.decode()).encode()
                if stale := {
                    _name(each[1:]) for each in outdated if each[0] == sheets.get(member.filename)
                }:
                    content = _without_saved_values(content.decode(), stale).encode()
                target.writestr(member, content)
        return edited.getvalue()

    def _with_cell(self, xml: str, cell: Cell) -> str:
        """The sheet with room for a cell that lies outside its filled rows or its columns."""
        row, column = cell
        if row < len(self.rows) and any(self.rows[row][column:]):
            return xml
        xml = re.sub(r"<(\w+:)?dimension\b[^>]*/>", "", xml, count=1)  # It is optional.
        end = re.search(r"</((?:\w+:)?)sheetData>", xml)
        if not end or (row < len(self.rows) and any(self.rows[row])):
            return xml
        prefix, start = end[1], end.start()
        new = f'<{prefix}row r="{row + 1}"><{prefix}c r="{_name(cell)}"/></{prefix}row>'
        rows = rf'<{prefix}row\b[^>]*?\br="(\d+)"[^>]*?(?:/>|>(.*?)</{prefix}row>)'
        for old in re.finditer(rows, xml, re.DOTALL):
            if int(old[1]) == row + 1:
                return xml if old[2] else xml[: old.start()] + new + xml[old.end() :]
            if int(old[1]) > row + 1:
                start = old.start()
                break
        return xml[:start] + new + xml[start:]

    def _with_value(self, xml: str, cell: Cell, value: Any) -> str:
        from openpyxl.utils import column_index_from_string

        row = re.search(_ROW.format(number=cell[0] + 1), xml, re.DOTALL)
        prefix = row[1] if row else ""
        element = re.compile(_CELL.format(prefix=prefix), re.DOTALL)
        cells = list(element.finditer(xml, *row.span(2))) if row else []
        if not cells:
            place, fix = f"sheet {self.name!r}, cell {_name(cell)}", f"Type {value} there yourself."
            raise DataError("the cell cannot be found", file=self.file, place=place, fix=fix)
        start = end = cells[-1].end()
        attributes, inside = f' r="{_name(cell)}"', ""
        for old in cells:
            if (column := column_index_from_string(old[2]) - 1) >= cell[1]:
                start = end = old.start()
                if column == cell[1]:
                    end, attributes, inside = old.end(), old[1], old[3] or ""
                break
        is_formula = bool(_FORMULA.search(inside.encode()))
        return xml[:start] + _element(prefix, attributes, value, is_formula) + xml[end:]


def read_workbook(path: Path) -> list[Worksheet]:
    """Each sheet of a workbook, with the values that its formulas had when it was saved."""
    content = read_bytes(path)
    try:
        with ZipFile(io.BytesIO(content)) as archive, warnings.catch_warnings():
            size = sum(member.file_size for member in archive.infolist())
            limits.refuse_above(limits.UNPACKED_BYTES, size, "unpacked bytes", file=path)
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            return _sheets(content, archive, path)
    except DataError:
        raise
    except Exception as error:  # openpyxl lets through whatever zipfile and its parsers raise
        cause = f"is not a readable xlsx workbook ({error!s:.100})"
        fix = "Save it again as xlsx, without a password."
        raise UnreadableWorkbook(cause, file=path, fix=fix) from None


def sheet_names(path: Path) -> list[str]:
    """Without reading their cells; none if the workbook does not open."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return list(_members(read_bytes(path)))
    except Exception:  # as in `read_workbook`, which tells why
        return []


def _sheets(content: bytes, archive: ZipFile, path: Path) -> list[Worksheet]:
    import openpyxl  # slow to import, and most games have no workbook

    members = _members(content)
    has_formulas = any(_FORMULA.search(archive.read(member)) for member in members.values())
    formulas = _formulas(content, path) if has_formulas else Formulas({}, {})
    sheets = []
    with closing(openpyxl.load_workbook(io.BytesIO(content), True, data_only=True)) as workbook:
        for name, cells in _cells(workbook, path).items():
            rows = [
                [_value(cell, (name, row, at) in formulas.texts) for at, cell in enumerate(line)]
                for row, line in enumerate(cells)
            ]
            hidden = workbook[name].sheet_state != "visible"
            sheet = Worksheet(
                rows, str(path), name, hidden, member=members[name], formulas=formulas
            )
            sheet.merged = _merged(archive.read(sheet.member), len(rows), path)
            sheets.append(sheet)
    return sheets


def _cells(workbook: Any, path: Path) -> dict[str, list[Any]]:
    by_sheet: dict[str, list[Any]] = {}
    count = 0
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # some programs state them wrongly
        rows = by_sheet[sheet.title] = []
        for row in sheet.iter_rows():
            rows.append(row[:_COLUMNS_READ])
            count += len(rows[-1]) or 1
            limits.refuse_above(limits.TABLE_CELLS, count, "cells", file=path)
    return by_sheet


def _formulas(content: bytes, path: Path) -> Formulas:
    import openpyxl

    with closing(openpyxl.load_workbook(io.BytesIO(content), True)) as workbook:
        texts: dict[Address, str] = {
            (name, row, column): str(getattr(cell.value, "text", cell.value))
            for name, rows in _cells(workbook, path).items()
            for row, cells in enumerate(rows)
            for column, cell in enumerate(cells)
            if cell.data_type == "f"
        }
        return Formulas(texts, {name: each.value for name, each in workbook.defined_names.items()})


def _members(content: bytes) -> dict[str, str]:
    """The file in the archive of each sheet."""
    from openpyxl.reader.excel import ExcelReader

    reader = ExcelReader(io.BytesIO(content), read_only=True)
    with reader.archive:
        reader.read_manifest()
        reader.read_workbook()
        return {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}


def _merged(xml: bytes, height: int, path: Path) -> dict[Cell, int]:
    """Read row by row, openpyxl does not tell which cells are merged."""
    from openpyxl.utils import column_index_from_string

    merged: dict[Cell, int] = {}
    for letters, top, bottom in _MERGE.findall(xml):
        column = column_index_from_string(letters.decode()) - 1
        merged |= {(row, column): int(top) - 1 for row in range(int(top), min(int(bottom), height))}
        limits.refuse_above(limits.TABLE_CELLS, len(merged), "merged cells", file=path)
    return merged


def _value(cell: Any, is_formula: bool) -> Any:
    """The value; but the number 1 in the format 000 is the id 001."""
    if is_formula and cell.value is None and cell.data_type == "n":
        return _UNSAVED
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value


def _name(cell: Cell) -> str:
    from openpyxl.utils import get_column_letter

    return f"{get_column_letter(cell[1] + 1)}{cell[0] + 1}"


def _element(prefix: str, attributes: str, value: Any, is_formula: bool) -> str:
    def tag(name: str, inside: str, attributes: str = "") -> str:
        return f"<{prefix}{name}{attributes}>{inside}</{prefix}{name}>"

    attributes = re.sub(r'\st="\w+"', "", attributes)
    if value is None:
        return tag("c", "", attributes)
    if isinstance(value, bool):
        return tag("c", tag("v", str(int(value))), f'{attributes} t="b"')
    if isinstance(value, str):
        text = tag("t", escape(value, quote=False), ' xml:space="preserve"')
        return tag("c", tag("is", text), f'{attributes} t="inlineStr"')
    # The workbook lists its formula cells elsewhere, so `=4` stays a formula.
    return tag(
        "c", "".join(tag(name, digits(value)) for name in "fv"[not is_formula :]), attributes
    )


def _without_saved_values(xml: str, cells: set[str]) -> str:
    """LibreOffice does not recalculate when asked to, but computes a formula that has no value."""

    def emptied(cell: re.Match[str]) -> str:
        if cell[2] not in cells:
            return cell[0]
        return re.sub(r'\st="(str|b|e)"|<((?:\w+:)?)v>[^<]*</\2v>', "", cell[0])

    return re.sub(
        r'<((?:\w+:)?)c\b[^>]*?\br="(\w+)"[^>]*?(?:/>|>.*?</\1c>)', emptied, xml, flags=re.S
    )


def _asking_to_recalculate(xml: str) -> str:
    """The saved values of formulas are out of date once a cell has changed."""
    xml = re.sub(r'\sfullCalcOnLoad="\w+"', "", xml)
    asked, count = re.subn(r"<(\w+:)?calcPr\b", r'\g<0> fullCalcOnLoad="1"', xml)
    following = rf"<(\w+:)?(?:{_AFTER_CALCULATION})\b|</(\w+:)?workbook>"
    added = r'<\1\2calcPr fullCalcOnLoad="1"/>\g<0>'
    return asked if count else re.sub(following, added, xml, count=1)
