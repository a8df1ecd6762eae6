"""A sheet as rows of cells, and the search for its header."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from balance.economy.formats.found import Editor

REQUIRED = ("building", "operation", "key", "amount")
OPTIONAL = ("name", "category", "description", "build_time", "upgrade_target", "requires_operator")
HEADER_ROWS = 100
"""How far down a header is looked for."""

_COLUMNS = {name.replace("_", ""): name for name in (*REQUIRED, *OPTIONAL)}
_FORMULA_GUARD = re.compile(r"^'(?=[-=+@])")


@dataclass(frozen=True)
class Grid:
    """The cells of one sheet, as text or as the numbers that the sheet holds."""

    rows: Sequence[Sequence[Any]]
    sheet: str = ""
    delimiter: str = ""
    editor: Editor | None = None
    first_row: int = 1  # what a user calls `rows[0]`

    def place(self, row: int) -> str:
        return f"{f'sheet {self.sheet!r}, ' if self.sheet else ''}row {row + self.first_row}"


class Cell(NamedTuple):
    """Where a number stands, counted from 0, and how its table writes numbers."""

    sheet: str
    row: int
    column: int
    delimiter: str
    decimal_mark: str


class Header(NamedTuple):
    row: int
    names: tuple[str | None, ...]  # ours, for each column

    @property
    def missing(self) -> list[str]:
        return [name for name in REQUIRED if name not in self.names]

    @property
    def is_ours(self) -> bool:
        """One column may be misspelt. Result tables share two at most: building and key."""
        return len(self.missing) <= 1


def find_header(rows: Sequence[Sequence[Any]]) -> Header:
    """The first row that names the most of the required columns."""
    headers = (Header(row, column_names(cells)) for row, cells in enumerate(rows[:HEADER_ROWS]))
    return min(headers, key=lambda header: len(header.missing), default=Header(0, ()))


def column_names(cells: Sequence[Any]) -> tuple[str | None, ...]:
    """Our name for each cell of a header, whatever its case, accents, spaces and unit."""
    plain = (unicodedata.normalize("NFKD", text(cell)[:60]).casefold() for cell in cells)
    return tuple(_COLUMNS.get(re.sub(r"\(.*\)|[\W_]", "", name)) for name in plain)


def text(cell: Any) -> str:
    """A cell as it shows. Spreadsheets and pandas hold the id 7 as 7.0."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    typed = "" if cell is None else unicodedata.normalize("NFC", str(cell))
    return _FORMULA_GUARD.sub("", typed.replace("\N{NO-BREAK SPACE}", " ").strip())
