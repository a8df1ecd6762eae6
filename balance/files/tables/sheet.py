"""A sheet as rows of cells, before anything is known of its header."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from balance.files.tree import as_text, composed, plain

Cell = tuple[int, int]
"""A row and a column, counted from 0."""

HEADER_ROWS = 100
"""How far down a header is looked for."""

_FORMULA_GUARD = re.compile(r"^'(?=[-=+@])")


@dataclass(eq=False)
class Sheet:
    """Cells, as text or as the numbers that the sheet holds. A subclass can edit its file."""

    rows: Sequence[Sequence[Any]]
    file: str
    name: str = ""
    hidden: bool = False
    delimiter: str = ""
    first_row: int = 1  # what a user calls `rows[0]`
    merged: Mapping[Cell, int] = field(default_factory=dict)
    """For each cell that is merged with one above, the row that holds the value."""

    def holder(self, row: int, column: int) -> int:
        """The row in which the value that shows in this cell is written."""
        return self.merged.get((row, column), row)

    def shown(self, row: int) -> Sequence[Any]:
        """The cells of a row, with merged cells filled in."""
        if not self.merged:
            return self.rows[row]
        cells = self.rows[row]
        width = max(len(cells), *(len(each) for each in self.rows[:HEADER_ROWS]))
        rows = (self.rows[self.holder(row, column)] for column in range(width))
        return [cells[column] if column < len(cells) else None for column, cells in enumerate(rows)]

    def place(self, row: int) -> str:
        return f"{f'sheet {self.name!r}, ' if self.name else ''}row {row + self.first_row}"

    def followers(self, cell: Cell) -> Mapping[Hashable, str]:
        """The cells whose formulas depend on this one: places, by (file, sheet, row, column)."""
        return {}

    def refusal(self, cell: Cell) -> str:
        """Why a cell cannot be changed, as the end of 'because…'; else nothing."""
        return "it is not in a file of the game"

    def edit(self, original: bytes, values: Mapping[Cell, Any], decimal_mark: str) -> bytes:
        """The file's content with these values."""
        raise NotImplementedError


def frame_sheet(frame: pd.DataFrame, name: str = "DataFrame") -> Sheet:
    """A DataFrame, whose index may be one of the columns. An empty cell is absent."""
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return Sheet([list(frame.columns), *plain(cells)], name, first_row=0)


def text(cell: Any) -> str:
    """A cell as it shows."""
    shown = composed(cell if type(cell) is str else as_text(cell)).strip()
    return _FORMULA_GUARD.sub("", shown) if shown.startswith("'") else shown
