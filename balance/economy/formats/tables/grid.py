"""A sheet as rows of cells, and the search for its header."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from balance.economy.formats.found import Editor

REQUIRED = ("building", "operation", "key", "amount")
OPTIONAL = ("name", "category", "description", "build_time", "upgrade_target", "requires_operator")
HEADER_ROWS = 100
"""How far down a header is looked for."""

_COLUMNS = {name.replace("_", ""): name for name in (*REQUIRED, *OPTIONAL)}
_OTHER_TITLES = {
    "building": "buildingid facility facilityid batiment 建筑 建筑id 设施 设施id",
    "operation": "操作",
    "key": "resource ressource cle 资源",
    "amount": "quantity quantite montant valeur 数量 数值",
    "name": "displayname nom 名称",
    "category": "categorie 类别 分类",
    "description": "描述",
    "build_time": "constructiontime tempsdeconstruction dureedeconstruction 建造时间",
    "upgrade_target": "upgradeto upgradesto amelioration 升级目标",
    "requires_operator": "needsoperator operateurrequis 需要操作员",
}
_SYNONYMS = {title: name for name, titles in _OTHER_TITLES.items() for title in titles.split()}
_FORMULA_GUARD = re.compile(r"^'(?=[-=+@])")


@dataclass(frozen=True)
class Grid:
    """The cells of one sheet, as text or as the numbers that the sheet holds."""

    rows: Sequence[Sequence[Any]]
    sheet: str = ""
    delimiter: str = ""
    editor: Editor | None = None
    first_row: int = 1  # what a user calls `rows[0]`
    merged: Mapping[tuple[int, int], int] = field(default_factory=dict)
    """For each (row, column) that is merged with a cell above, the row that holds the value."""

    def holder(self, row: int, column: int) -> int:
        """The row in which the value that shows in this cell is written."""
        return self.merged.get((row, column), row)

    def shown(self, row: int, width: int) -> list[Any]:
        """The first cells of a row, with merged cells filled in."""
        rows = (self.rows[self.holder(row, column)] for column in range(width))
        return [cells[column] if column < len(cells) else None for column, cells in enumerate(rows)]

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
    translated: int = 0  # how many required columns go by another title

    @property
    def missing(self) -> list[str]:
        return [name for name in REQUIRED if name not in self.names]

    @property
    def is_ours(self) -> bool:
        """One column may be misspelt. Result tables share two at most: building and key."""
        if self.translated:  # such titles are common in tables about other things
            return len(self.missing) <= 1 and "operation" in self.names
        return len(self.missing) <= 1


def find_header(rows: Sequence[Sequence[Any]]) -> Header:
    """The first row that names the most of the required columns, by our own titles if one does."""
    headers = (read_header(row, cells) for row, cells in enumerate(rows[:HEADER_ROWS]))
    return min(
        headers, key=lambda header: (len(header.missing), header.translated), default=Header(0, ())
    )


def read_header(row: int, cells: Sequence[Any]) -> Header:
    """A row taken as a header. Another title counts only where our own is absent."""
    titles = [plain_title(cell) for cell in cells]
    own = {_COLUMNS[title] for title in titles if title in _COLUMNS}
    known = _COLUMNS | {title: name for title, name in _SYNONYMS.items() if name not in own}
    names = tuple(map(known.get, titles))
    return Header(row, names, len({*names} & {*REQUIRED} - own))


def plain_title(cell: Any) -> str:
    """A title without its letter case, accents, spaces and unit."""
    title = unicodedata.normalize("NFKD", text(cell)[:60]).casefold()
    return re.sub(r"\(.*\)|[\W_]", "", title)


def text(cell: Any) -> str:
    """A cell as it shows. Spreadsheets and pandas hold the id 7 as 7.0."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    typed = "" if cell is None else unicodedata.normalize("NFC", str(cell))
    return _FORMULA_GUARD.sub("", typed.replace("\N{NO-BREAK SPACE}", " ").strip())
