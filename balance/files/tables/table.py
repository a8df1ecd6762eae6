"""A sheet of cells, and its rows as a tree: a list of objects by column title."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import pandas as pd

from balance.errors import DataError
from balance.files.numbers import MULTIPLES, NumberStyle, readings
from balance.files.tree import (
    REMOVED,
    Steps,
    Tree,
    Typed,
    Unreadable,
    as_text,
    composed,
    folded,
    plain,
)

Cell = tuple[int, int]
"""A row and a column, counted from 0."""

HEADER_ROWS = 100
"""How far down a header is looked for."""

_FORMULA_GUARD = re.compile(r"^'(?=[-=+@])")

Columns = Mapping[str, int]
"""The position of each column, by its title."""

TOTAL = re.compile(
    r"\b(grand |sub|sous-)?tota(ls?|ux)\b|\b(sum|somme|average|moyenne)\b"
    r"|合计|总计|小计|汇总|平均值?"
)
TYPE = re.compile(r"(u?int\d*|long|float|double|number|str(ing)?|text|bool(ean)?)(\[\])?", re.I)

_NOTES = re.compile(r"note|comment|descr|remar|备注|描述|说明", re.IGNORECASE)
_ROWS_OF_TITLES = 4
_EMPTY = ("", "-", "–", "—", "n/a", "N/A")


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


class SheetTable(Tree):
    """Some rows of a sheet, each under its header. An empty cell is absent."""

    format = "table"
    is_list_of_records = True
    takes_new_columns = False  # set by a reader that would find a column by its title alone

    def __init__(self, sheet: Sheet, rows: Sequence[tuple[int, Columns]], header: int) -> None:
        self.sheet, self.header, self._rows = sheet, header, rows
        cells = (cell for row, _ in rows for cell in sheet.rows[row])
        self.headings: list[str] = []  # the lone ids that its reader took for headings
        self.style = NumberStyle(cells, sheet.delimiter)
        super().__init__([_record(sheet.shown(row), columns) for row, columns in rows], sheet.file)

    @cached_property
    def titles(self) -> list[str]:
        return list(dict.fromkeys(title for columns in self._headers for title in columns))

    @cached_property
    def _headers(self) -> list[Columns]:
        found = [columns for _, columns in self._rows]
        return found or [_columns(self.sheet, self.header, {}) if self.sheet.rows else {}]

    @cached_property
    def _has_one_header(self) -> bool:
        return len({*map(id, self._headers)}) == 1

    def row(self, steps: Steps) -> int:
        """The row of the sheet that holds a record or one of its values."""
        return self._rows[int(steps[0])][0]

    def untitled_numbers(self) -> list[str]:
        """The columns with numbers and no title, but for a first one, which counts the rows."""
        found = {
            column
            for row, columns in self._rows
            for column in {*range(1, len(self.sheet.rows[row]))} - {*columns.values()}
            if is_number(self.sheet.rows[row][column])
        }
        return [f"column {column + 1}" for column in sorted(found)]

    def header_of(self, steps: Steps) -> int:
        """Equal for the records that stand under one row of titles."""
        return id(self._rows[int(steps[0])][1])

    def is_merged(self, steps: Steps, title: str) -> bool:
        """Whether a record's cell only shows the value of one above."""
        row, columns = self._rows[int(steps[0])]
        return (row, columns.get(title)) in self.sheet.merged

    def place(self, steps: Steps) -> str:
        if not steps or steps[0] not in range(len(self._rows)):
            return self.sheet.place(self.header)
        return ", ".join([self.sheet.place(self.row(steps)), *map(str, steps[1:])])

    def number(self, steps: Steps, value: Any) -> Any:
        if self.sheet.delimiter == "," and (cell := self._cell(steps)):
            self._refuse_split_number(*cell)
        return self.style.read(value)

    def address(self, steps: Steps) -> Hashable:
        return self.file, self.sheet.name, *(self._cell(steps) or steps)

    def followers(self, steps: Steps) -> Mapping[Hashable, str]:
        return self.sheet.followers(cell) if (cell := self._cell(steps)) else {}

    def refusal(self, steps: Steps, value: Any) -> str:
        if cell := self._cell(steps):
            return self.sheet.refusal(cell)
        is_row = len(steps) == 1 and (value is REMOVED or isinstance(value, dict))
        if is_row or (len(steps) == 2 and self.takes_new_columns and self._has_one_header):
            return self.sheet.refusal((len(self.sheet.rows), 0))
        return f"the table has no column {steps[-1]!r}"

    def edit(self, original: bytes, edits: Mapping[Steps, Any]) -> bytes:
        values = {cell: value for steps, value in edits.items() if (cell := self._cell(steps))}
        growth = {steps: value for steps, value in edits.items() if not self._cell(steps)}
        if growth:
            values |= self._grown(growth)
        return self.sheet.edit(original, values, self.style.decimal_mark)

    def _grown(self, edits: Mapping[Steps, Any]) -> dict[Cell, Any]:
        """The cells of removed rows, of new rows below all else, and of new columns."""
        filled = [
            (row, column)
            for row, cells in enumerate(self.sheet.rows)
            for column, cell in enumerate(cells)
            if text(cell)
        ]
        height, width = (1 + max((cell[axis] for cell in filled), default=-1) for axis in (0, 1))
        columns = dict(self._headers[-1])
        cells: dict[Cell, Any] = {}
        rows: dict[int, dict[str, Any]] = {}
        for (position, *inner), value in edits.items():
            if value is REMOVED:
                row = self.row((position,))
                cells |= {(row, column): REMOVED for column in range(len(self.sheet.rows[row]))}
            elif inner:
                rows.setdefault(self.row((position,)), {})[str(inner[0])] = value
            else:
                rows[height] = value
                cells |= {(height, column): None for column in columns.values()}
                height += 1
        for title in (title for values in rows.values() for title in values):
            if title not in columns:
                columns[title], width = width, width + 1
                kept = {
                    row for row, _ in (*self._rows, *cells) if cells.get((row, 0)) is not REMOVED
                }
                cells |= {(row, columns[title]): None for row in kept}
                cells[self.header, columns[title]] = title
        for row, values in rows.items():
            cells |= {(row, columns[title]): value for title, value in values.items()}
        return cells

    def _cell(self, steps: Steps) -> Cell | None:
        if len(steps) != 2 or steps[0] not in range(len(self._rows)):
            return None
        row, columns = self._rows[int(steps[0])]
        column = columns.get(str(steps[1]))
        return None if column is None else (self.sheet.holder(row, column), column)

    def _refuse_split_number(self, row: int, column: int) -> None:
        """Unquoted, 1,5 is two cells of a comma-separated row, and would read as 1."""
        cells = self.sheet.rows[row]
        if column + 1 >= len(cells) or not cells[column][-1:].isdecimal():
            return
        if not re.fullmatch(r"\d+(\.\d+)?", cells[column + 1]) or "." in cells[column]:
            return
        title = "".join(self.sheet.rows[self.header][column + 1 : column + 2])
        overflows = len(cells) > self._width
        if overflows or not title or _NOTES.search(title) or column + 1 in self._text_columns:
            number = f"{cells[column].strip()},{cells[column + 1]}"
            raise ValueError(
                f"{number} looks like one number, split over two cells by its comma. "
                "Write it with a decimal point and no thousands separator"
            )

    @cached_property
    def _width(self) -> int:
        usual = Counter(len(self.sheet.rows[row]) for row, _ in self._rows).most_common(1)[0][0]
        return max(usual, len(self.sheet.rows[self.header]))

    @cached_property
    def _text_columns(self) -> set[int]:
        """Those in which most filled cells hold no digit."""
        balance: Counter[int] = Counter()
        for row, _ in self._rows:
            for column, cell in enumerate(self.sheet.rows[row]):
                if any(map(str.isalnum, cell)):
                    balance[column] += -2 if any(map(str.isdigit, cell)) else 1
        return {column for column, lead in balance.items() if lead > 0}


def table_of(
    sheet: Sheet,
    titles: Iterable[str] = (),
    header: int | None = None,
    columns: Columns | None = None,
) -> SheetTable:
    """The rows under a sheet's header, without comments, totals and rows of units or types.

    Unless the `header` and its `columns` are given, it is the first row with the most of the
    `titles` that are sought, whose spelling its columns then take. A later row that repeats it
    may put them in another order.
    """
    sought = {folded(title): title for title in titles if folded(title)}
    header = _find_header(sheet, sought) if header is None else header
    if not sheet.rows:
        return SheetTable(sheet, [], 0)
    first = columns = columns or _columns(sheet, header, sought)
    own = {folded(title): title for title in _columns(sheet, header, sought)}
    rows = []
    for row in _data_rows(sheet, header):
        cells = sheet.rows[row]
        is_header = folded(text(next(filter(text, cells)))) in own and (
            sum(folded(text(cell)) in own for cell in cells) >= max(2, len(own) - 1)
        )
        if is_header:
            is_same = [*map(text, cells)] == [*map(text, sheet.rows[header])]
            columns = dict(first) if is_same else _columns(sheet, row, own)
        elif sheet.delimiter == "," and _overflows(cells, sheet.rows[header], columns):
            cause = f"has {text(cells[-1])!r:.40} beyond the last title"
            fix = "Put quotes around a cell that holds a comma, or give the column a title."
            raise DataError(cause, file=sheet.file, place=sheet.place(row), fix=fix)
        else:
            rows.append((row, columns))
    return SheetTable(sheet, rows, header)


def is_number(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(readings(cell[:-1] if cell.endswith(("%", *MULTIPLES)) else cell))
    return isinstance(cell, int | float) and not isinstance(cell, bool)


def _overflows(cells: Sequence[str], titles: Sequence[str], columns: Columns) -> bool:
    """A comma in a cell pushes the rest of its row along."""
    beyond = [cell for cell in cells[len(titles) :] if text(cell)]
    last = max(columns, key=columns.__getitem__, default="")
    return bool(beyond) and not _NOTES.search(last) and not beyond[0].lstrip().startswith("#")


def _find_header(sheet: Sheet, sought: Mapping[str, str]) -> int:
    rows = [[cell for cell in cells if text(cell)] for cells in sheet.rows[:HEADER_ROWS]]
    matches = [len({folded(text(cell)) for cell in cells} & sought.keys()) for cells in rows]
    widest = max(map(len, rows), default=0)
    full = [2 * len(cells) > widest and not all(map(is_number, cells)) for cells in rows]
    return max(range(len(rows)), key=lambda row: (matches[row], full[row], -row), default=0)


def titled_columns(titles: Sequence[str]) -> Columns:
    """A title that repeats is numbered, as in `Qty`, `Qty #2`."""
    columns: dict[str, int] = {}
    for column, title in enumerate(titles):
        name, count = title, 1
        while name in columns:
            count += 1
            name = f"{title} #{count}"
        if title:
            columns[name] = column
    return columns


def _columns(sheet: Sheet, row: int, spellings: Mapping[str, str]) -> Columns:
    typed = [" ".join(text(cell).split()) for cell in sheet.shown(row)]
    respelt = (spellings.get(folded(title), title) for title in typed)
    titles = [old if new in typed else new for old, new in zip(typed, respelt, strict=True)]
    for title, count in Counter(titles).items():
        if count > 1 and folded(title) in spellings and f"{title} #2" not in spellings.values():
            cause, fix = f"has the column {title!r} twice", "Rename one of them."
            raise DataError(cause, file=sheet.file, place=sheet.place(row), fix=fix)
    return titled_columns(titles)


def _data_rows(sheet: Sheet, header: int) -> Iterator[int]:
    below = range(header + 1, len(sheet.rows))
    filled = [row for row in below if any(map(text, sheet.rows[row]))]
    first, rest = filled[:_ROWS_OF_TITLES], filled[_ROWS_OF_TITLES:]
    while first and _says_more_of_titles(sheet, first[0], [*first[1:], *rest[:20]]):
        first.pop(0)
    for row in (*first, *rest):
        label, *others = filter(None, map(text, sheet.rows[row]))
        is_comment = label.startswith(("#", "//")) and not label.endswith(("!", "?", "/A"))
        if is_comment and not any(map(is_number, others)):
            continue
        sums = (cell for cell in sheet.rows[row] if text(cell) not in ("", label))
        is_total = TOTAL.fullmatch(label.casefold().rstrip(":： "))
        if not (is_total and all(is_number(cell) or isinstance(cell, Unreadable) for cell in sums)):
            yield row


def _says_more_of_titles(sheet: Sheet, row: int, later: Sequence[int]) -> bool:
    """Whether a row under the header holds types, units or translations."""
    texts = enumerate(map(text, sheet.rows[row]))
    cells = {column: cell for column, cell in texts if cell not in _EMPTY}
    if any(is_number(cell) or isinstance(cell, Unreadable) for cell in sheet.rows[row]):
        return False
    if _lists_types(sheet.rows[row]) or (later and _lists_types(sheet.rows[later[0]])):
        return True
    if all(re.fullmatch(r"[(（\[].*[])）]", cell) for cell in cells.values()):
        return True
    numeric = {
        column for each in later for column, cell in enumerate(sheet.rows[each]) if is_number(cell)
    }
    worded = [column for column in numeric if re.fullmatch(r"[^\d–—-]+", cells.get(column, ""))]
    # One word among numbers is a slip, unless the row holds nothing else.
    is_enough = len(worded) >= 2 or len(worded) == len(cells)
    return is_enough and len(worded) == len(numeric & cells.keys())


def _lists_types(cells: Sequence[Any]) -> bool:
    filled = list(filter(None, map(text, cells)))
    return 2 * sum(bool(TYPE.fullmatch(cell)) for cell in filled) > len(filled)


def _record(cells: Sequence[Any], columns: Columns) -> dict[str, Any]:
    width = len(cells)
    values = ((title, cells[column]) for title, column in columns.items() if column < width)
    values = ((title, _value(cell) if type(cell) is str else cell) for title, cell in values)
    return {title: value for title, value in values if value is not None}


@lru_cache(maxsize=2**14)
def _value(cell: str) -> Any:
    """Text that can only be one number is that number, so that a filter can compare it."""
    shown = text(cell)
    values = set(readings(shown).values())
    return Typed.of(values.pop(), shown) if len(values) == 1 else None if shown in _EMPTY else shown
