"""CSV and its relatives, whatever separates the cells."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import accumulate, islice
from pathlib import Path

from balance import limits
from balance.economy.formats.tables.grid import HEADER_ROWS, Cell, Grid, Header, find_header
from balance.errors import DataError
from balance.files.folders import head
from balance.files.numbers import write_number
from balance.files.reading import read_bytes
from balance.files.text_edit import Span, decode, splice

_DELIMITERS = ",;\t|"


def read_delimited(path: Path, *, expected: bool) -> list[Grid]:
    """The one sheet of a text table; none if it is unrelated and was not `expected` to be ours."""
    start = decode(head(path), "replace")
    headers = {delimiter: _header(start, delimiter) for delimiter in _DELIMITERS}
    delimiter = min(headers, key=lambda each: (len(headers[each].missing), -start.count(each)))
    if not expected and not headers[delimiter].is_ours:
        return []
    try:
        text = decode(read_bytes(path))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        fix = "Save it as 'CSV UTF-8', or as xlsx."
        raise DataError("is not UTF-8 text", file=path, place=f"line {line}", fix=fix) from None
    cells = text.count(delimiter) + max(text.count("\n"), text.count("\r"))
    limits.refuse_above(limits.TABLE_CELLS, cells, "cells", file=path)
    return [Grid(_rows(text, delimiter, path), delimiter=delimiter, editor=edit_delimited)]


def edit_delimited(original: bytes, numbers: Mapping[Cell, float]) -> bytes:
    """`original` with new numbers in some cells, written in the manner of the table."""
    text, delimiter = decode(original), next(iter(numbers)).delimiter
    line_starts = [0, *accumulate(map(len, _lines(text)))]
    reader = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True)
    row_starts = [0, *(line_starts[reader.line_num] for _ in reader)]
    replacements = {}
    for cell, value in numbers.items():
        start, end = _cell_span(text, row_starts[cell.row], cell)
        old = text[start:end]
        new = write_number(value, cell.decimal_mark, like=old)
        new = f'"{new}"' if '"' in old or delimiter in new else new
        replacements[start, end] = old.replace(old.strip(), new, 1)
    return splice(original, replacements)


def _lines(text: str) -> Iterator[str]:
    return io.StringIO(text, newline="")


def _header(start: str, delimiter: str) -> Header:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        reader = csv.reader(_lines(start), delimiter=delimiter, skipinitialspace=True)
        rows.extend(islice(reader, HEADER_ROWS))
    return find_header(rows)


def _rows(text: str, delimiter: str, path: Path) -> list[list[str]]:
    # A last line of our own shows whether a quotation mark has swallowed the rest of the file.
    reader = csv.reader([*_lines(text), "\n"], delimiter=delimiter, skipinitialspace=True)
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(reader)
        if not rows.pop():
            return rows
    cause = "a quotation mark is never closed, or a cell is far too long"
    raise DataError(cause, file=path, place=f"row {len(rows) + 1}")


def _cell_span(text: str, row_start: int, cell: Cell) -> Span:
    separator = re.escape(cell.delimiter)
    field = rf'(?> *"(?:[^"]|"")*")?+[^{separator}\r\n]*+'
    match = re.compile(rf"(?:{field}{separator}){{{cell.column}}}({field})").match(text, row_start)
    assert match, "the cell was read from this text"
    return match.span(1)
