"""CSV and its relatives, whatever separates the cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

from balance import limits
from balance.errors import DataError
from balance.files.numbers import readings, write_number
from balance.files.reading import Span, decode, head, read_bytes, replaced, splice
from balance.files.tables.table import HEADER_ROWS, Cell, Sheet
from balance.files.tree import REMOVED

_DELIMITERS = "\t;,|"


@dataclass(eq=False)
class Delimited(Sheet):
    encoding: str | None = None

    def refusal(self, cell: Cell) -> str:
        return ""

    def edit(self, original: bytes, values: Mapping[Cell, Any], decimal_mark: str) -> bytes:
        text = decode(original, encoding=self.encoding)
        line_starts = [0, *accumulate(map(len, _lines(text)))]
        reader = _reader(text, self.delimiter)
        row_starts = [0, *(line_starts[reader.line_num] for _ in reader)]
        replacements: dict[Span, str] = {}
        widths: dict[int, int] = {}  # a short row gains cells
        added: dict[int, dict[int, str]] = {}
        for (row, column), value in sorted(values.items()):
            if value is REMOVED:
                replacements[row_starts[row], row_starts[row + 1]] = ""
                continue
            if row >= len(self.rows) or not self.rows[row]:
                added.setdefault(row, {})[column] = self._written(value, "", decimal_mark)
                continue
            width = len(self.rows[row])
            start, end = self._span(text, row_starts[row], min(column, width - 1))
            if column < width:
                replacements[start, end] = self._written(value, text[start:end], decimal_mark)
            else:
                gap = self.delimiter * (column + 1 - widths.get(row, width))
                before = replacements.get((end, end), "")
                replacements[end, end] = before + gap + self._written(value, "", decimal_mark)
                widths[row] = column + 1
        edited = replaced(text, replacements)
        return splice(original, {(0, len(text)): self._with_rows(edited, added)}, self.encoding)

    def _with_rows(self, text: str, rows: Mapping[int, Mapping[int, str]]) -> str:
        body = text.rstrip("\r\n")
        newline = match[0] if (match := re.search(r"\r\n?|\n", text)) else "\n"
        lines = (
            self.delimiter.join(cells.get(column, "") for column in range(max(cells) + 1))
            for cells in rows.values()
        )
        return newline.join([body, *lines]) + text[len(body) :]

    def _written(self, value: Any, old: str, decimal_mark: str) -> str:
        if isinstance(value, int | float) and not isinstance(value, bool):
            value = write_number(value, decimal_mark, like=old)
        new = "" if value is None else str(value)
        if (
            isinstance(value, str)
            and re.match(r"[=@]|[-+]\D", new)
            and new[0] != old.strip(' "')[:1]
        ):
            new = f"'{new}"  # A spreadsheet would run it as a formula.
        if old.lstrip().startswith('"') or any(sign in new for sign in self.delimiter + '"\r\n'):
            new = '"' + new.replace('"', '""') + '"'
        return old.replace(old.strip(), new, 1)

    def _span(self, text: str, row_start: int, column: int) -> Span:
        separator = re.escape(self.delimiter)
        field = rf'(?> *"(?:[^"]|"")*")?+[^{separator}\r\n]*+'
        match = re.compile(rf"(?:{field}{separator}){{{column}}}({field})").match(text, row_start)
        assert match, "the cell was read from this text"
        return match.span(1)


def read_delimited(path: Path, encoding: str | None = None) -> Sheet:
    """The one sheet of a text table."""
    try:
        text = decode(read_bytes(path), encoding=encoding)
    except UnicodeError as error:
        before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        place = f"line {len((before + b'.').splitlines())}"
        fix = "Save it as 'CSV UTF-8' or as xlsx, or give its `encoding` in mapping.toml."
        cause = f"is not {encoding or 'UTF-8'} text"
        raise DataError(cause, file=path, place=place, fix=fix) from None
    delimiter = _delimiter(text[: 2**16])
    cells = text.count(delimiter) + max(text.count("\n"), text.count("\r"))
    limits.refuse_above(limits.TABLE_CELLS, cells, "cells", file=path)
    rows = _rows(text, delimiter, path)
    return Delimited(rows, str(path), delimiter=delimiter, encoding=encoding)


def glimpse(path: Path, encoding: str | None = None) -> Sheet:
    """The first rows, however broken the file is: enough to tell what it is about."""
    start = decode(head(path), "replace", encoding)
    return Sheet(_first_rows(start, _delimiter(start)), str(path))


def _delimiter(start: str) -> str:
    """The one that cuts a row of titles, and the rows under it, into the same number of cells."""
    if declared := re.match(r'"?sep=([\t;,|])', start, re.IGNORECASE):
        return declared[1]

    def fit(delimiter: str) -> int:
        rows = [cells for cells in _first_rows(start, delimiter) if len(cells) > 1]
        if not rows:
            return 0
        # Titles hold no lists and no decimal commas, so they count the most.
        titles = max(
            sum(bool(re.match(r"[^\d]*[^\W\d]", cell)) for cell in row) for row in rows[:5]
        )
        width, times = Counter(map(len, rows)).most_common(1)[0]
        return (titles + min(width, titles)) * (len(rows) + times)

    return max(_DELIMITERS, key=lambda each: (fit(each), each == ","))


def _lines(text: str) -> Iterator[str]:
    return io.StringIO(text, newline="")


def _reader(text: str, delimiter: str) -> Any:
    return csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True)


def _first_rows(start: str, delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(islice(_reader(start, delimiter), HEADER_ROWS))
    return rows


def _rows(text: str, delimiter: str, path: Path) -> list[list[str]]:
    # A last line of our own shows whether a quotation mark has swallowed the rest of the file.
    reader = csv.reader([*_lines(text), "\n"], delimiter=delimiter, skipinitialspace=True)
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(reader)
        if not rows.pop():
            if reader.line_num > len(rows) + 1:
                _refuse_swallowed_rows(rows, delimiter, path)
            return rows
    cause = "a quotation mark is never closed, or a cell is far too long"
    raise DataError(cause, file=path, place=f"row {len(rows) + 1}")


def _refuse_swallowed_rows(rows: list[list[str]], delimiter: str, path: Path) -> None:
    """A quotation mark that was left open is closed by the next one, some rows further down."""
    widths = {*map(len, rows[:HEADER_ROWS])}
    for number, cells in enumerate(rows, 1):
        for line in (line for cell in cells for line in cell.splitlines()[1:]):
            parts = line.split(delimiter)
            is_prose = len(parts) not in widths and all(part.startswith(" ") for part in parts[1:])
            has_number = any(readings(part) for part in parts)
            if not is_prose and len(parts) >= 3 and (has_number or len(parts) in widths):
                cause = f"a quotation mark is not closed, so a cell holds the row {line!r:.60}"
                fix = "Close it, or remove it."
                raise DataError(cause, file=path, place=f"row {number}", fix=fix)
