"""Which cells of a workbook are computed from which."""

import math
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

Address = tuple[str, int, int]
"""A sheet, a row and a column, counted from 0."""

_UNKNOWABLE = ("INDIRECT(", "OFFSET(")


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
