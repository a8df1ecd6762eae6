"""Which rows of a sheet hold data, and under which header."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from balance.economy.formats.records import misspelt
from balance.economy.formats.tables.grid import (
    OPTIONAL,
    REQUIRED,
    Grid,
    Header,
    plain_title,
    read_header,
    text,
)
from balance.economy.spec import OPERATIONS
from balance.errors import DataError
from balance.formatting import listing

EFFECT_COLUMNS = REQUIRED[1:]
NUMBER_COLUMNS = ("amount", "build_time")

_RULE_COLUMNS = ("build_time", "upgrade_target", "requires_operator")
_TOTAL = re.compile(r"\b(grand |sub|sous-)?totals?\b|\b(sum|somme)\b|合计|总计|小计|汇总")
_NUMBER_TYPES = {"int", "float", "double", "number"}


class Line(NamedTuple):
    """A row of data: its filled cells, by our names for their columns."""

    row: int
    header: Header
    values: dict[str, Any]


def data_lines(grid: Grid, header: Header, file: str) -> Iterator[Line]:
    """The rows under a header. A later header may put the columns in another order."""
    _check_header(grid, header, file)
    for row in range(header.row + 1, len(grid.rows)):
        cells = grid.rows[row]
        in_header = grid.holder(row, header.names.index("operation")) == header.row
        if in_header or not any(map(text, cells)):
            continue
        values = {
            name: cell if name in NUMBER_COLUMNS else text(cell)
            for name, cell in zip(header.names, grid.shown(row, len(header.names)), strict=True)
            if name and text(cell)
        }
        is_effect = values.get("operation", "").casefold() in OPERATIONS
        if not is_effect and (later := read_header(row, cells)).is_ours:
            if row > header.row + 1:  # right under a header, it is that header's translation
                _check_header(grid, later, file)
                header = later
        elif values and not _is_aside(values, cells):
            yield Line(row, header, values)


def _check_header(grid: Grid, header: Header, file: str) -> None:
    titles = next((cells for cells in grid.rows[header.row :] if any(map(text, cells))), None)
    if titles is None:
        raise DataError("is empty", file=file)
    place = grid.place(header.row)
    if header.missing:
        seen = listing([repr(text(cell)[:40]) for cell in titles if text(cell)], most=12)
        cause = f"has no column {listing(map(repr, header.missing))} (found {seen})"
        fix = f"The header must name {listing(REQUIRED)}."
        raise DataError(cause, file=file, place=place, fix=fix)
    for name in (*REQUIRED, *OPTIONAL):
        if header.names.count(name) > 1:
            cause = f"has the column {name!r} twice"
            raise DataError(cause, file=file, place=place, fix="Rename one of them.")
    unknown = {plain_title(cell): cell for cell in titles}
    for title, meant in misspelt(unknown, (n for n in _RULE_COLUMNS if n not in header.names)):
        cause = f"has a column {text(unknown[title])!r}"
        raise DataError(cause, file=file, place=place, fix=f"Did you mean {meant!r}?")


def _is_aside(values: dict[str, Any], cells: Sequence[Any]) -> bool:
    """A note, a comment, a total, or a row of units or types."""
    if text(values.get("amount")).casefold() in _NUMBER_TYPES:
        return True
    if values.keys() >= {*EFFECT_COLUMNS}:
        return False
    first, *others = filter(None, map(text, cells))
    note = not others and bool(text(cells[0])) and "building" not in values
    comment = first.startswith("#") and "amount" not in values
    numbers_only = values.keys() <= {*NUMBER_COLUMNS}
    sum_or_units = numbers_only and ("amount" in values or not any(map(str.isdigit, first)))
    return note or comment or sum_or_units or _is_total(first.casefold(), values)


def _is_total(label: str, values: dict[str, Any]) -> bool:
    """A longer label, such as "Total farms", counts only beside a number with no operation."""
    if "amount" in values and "operation" not in values:
        return bool(_TOTAL.search(label))
    return bool(_TOTAL.fullmatch(label.rstrip(":： ")))
