"""One column of a wide sheet: its title, and what its cells hold."""

import re
from functools import cached_property
from typing import Any

from balance.economy.formats.sheets.titles import nearly, read_title
from balance.errors import DataError
from balance.files.cell_lists import NOTHING, cell_items, cell_rate
from balance.files.mapping import path_to
from balance.files.tables import SheetTable
from balance.files.tables.table import is_number
from balance.files.tree import Node, Unreadable, folded
from balance.findings import Finding, Severity

_LISTED_AMOUNT = re.compile(r"(^\+?|[,;+]\s*)\d+x?\s+\w|( x|[×*:：])\s*\d")
_SIGNS = "$€£¥￥× "


class Column:
    def __init__(self, table: SheetTable, title: str) -> None:
        self._table = table
        self.title, self.path = read_title(title), path_to(title)
        self.notes: list[Finding] = []

    @property
    def label(self) -> str:
        """What ties `Input 2` to `Input 2 qty`, and `Main output` to `Main output qty`."""
        return self.title.number or folded(self.title.resource)

    @cached_property
    def cells(self) -> list[Any]:
        """Those that are filled, in rows that are no headings."""
        cells = (row.get(self.title.text) for row in self._table.root if len(row) > 1)
        filled = (cell for cell in cells if cell is not None)
        return [cell for cell in filled if type(cell) is not str or cell.casefold() not in NOTHING]

    @cached_property
    def texts(self) -> list[str]:
        return [cell for cell in self.cells if type(cell) is str]

    @cached_property
    def numbers(self) -> list[float]:
        return [cell for cell in self.cells if isinstance(cell, int | float)]

    @cached_property
    def is_numeric(self) -> bool:
        """Half is enough, so that a slip in one cell is reported as such."""
        amounts = (cell_rate(Node(self._table, (), cell))[0].value for cell in self.cells)
        bare = (cell.strip(_SIGNS) if type(cell) is str else cell for cell in amounts)
        count = sum(is_number(cell) or isinstance(cell, Unreadable) for cell in bare)
        return count > 0 and 2 * count >= len(self.cells)

    @cached_property
    def lists_amounts(self) -> bool:
        return any(map(_LISTED_AMOUNT.search, self.texts))

    def repeats(self, other: "Column") -> bool:
        """Whether a row lists one resource in both, as under `Output` and `Output (level 2)`."""

        def names(record: Node, column: Column) -> set[str]:
            return {item.name for item in cell_items(record.child(column.title.text))}

        records = (each for each in self._table.records() if len(each.value) > 1)
        return other.lists_amounts and any(names(e, self) & names(e, other) for e in records)

    @property
    def meant(self) -> str:
        """The usual title that it may be a slip for."""
        return nearly(self.title.text, is_numeric=self.is_numeric)

    def error(self, cause: str, fix: str = "") -> DataError:
        return self._table.top.error(f"the column {self.title.text!r} {cause}", fix)

    def note(self, taken: str, other: str, clear: str, severity: Severity = "warning") -> None:
        """Say that the title has two readings, and which `clear` one would have only one."""
        finding = Finding(
            severity,
            "two-readings",
            self.title.text,
            f"The column {self.title.text!r} is read as {taken}.",
            self._table.file,
            reason=f"It could also be {other}.",
            fix=f"A title such as {clear!r} leaves no doubt, and so does a mapping.",
        )
        self.notes.append(finding)
