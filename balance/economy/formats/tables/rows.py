"""From the rows of a table to buildings."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any

from pydantic import BeforeValidator

from balance import limits
from balance.economy.formats.found import Editor, Found
from balance.economy.formats.tables.grid import (
    OPTIONAL,
    REQUIRED,
    Cell,
    Grid,
    Header,
    column_names,
    find_header,
    text,
)
from balance.economy.formats.tables.numbers import NumberStyle
from balance.economy.spec import Building, Effect, Operation
from balance.errors import DataError, Faults
from balance.files.records import Amount, Name, Record, Word, validate
from balance.formatting import listing

_EFFECT_COLUMNS = REQUIRED[1:]
_NUMBER_COLUMNS = ("amount", "build_time")
_TOTALS = {"total", "totals", "grand total", "subtotal", "sum", "somme", "合计", "总计"}
_FLAGS = {
    **dict.fromkeys(("x", "oui", "vrai", "是"), True),
    **dict.fromkeys(("non", "faux", "否"), False),
}


class _EffectRow(Record):
    operation: Word[Operation]
    key: Name
    amount: Amount


class _BuildingRow(Record):
    name: str = ""
    category: str = ""
    description: str = ""
    build_time: Amount = 0.0
    upgrade_target: str | None = None
    requires_operator: Annotated[
        bool, BeforeValidator(lambda word: _FLAGS.get(word.casefold(), word))
    ] = False


@dataclass(frozen=True)
class _Row:
    building: str
    place: str
    effect: Effect | None
    details: dict[str, Any]  # those of the optional columns that the row fills
    cells: dict[str, Cell]
    editor: Editor | None


def table_buildings(grids: Sequence[Grid], file: str, *, expected: bool) -> list[Found]:
    """The buildings in all sheets that have our header. A building's rows may be anywhere."""
    sheets = [(grid, find_header(grid.rows)) for grid in grids]
    ours = [(grid, header) for grid, header in sheets if header.is_ours]
    if expected and not ours:
        ours = sorted(sheets, key=lambda sheet: len(sheet[1].missing))[:1]
    by_building: dict[str, list[_Row]] = {}
    with Faults(file) as faults:
        for grid, header in ours:
            with faults.caught():
                _check_header(grid, header, file)
                for row in _rows(grid, header, file, faults):
                    by_building.setdefault(row.building, []).append(row)
        return [_building(rows, file, faults) for rows in by_building.values()]


def _check_header(grid: Grid, header: Header, file: str) -> None:
    filled = [cells for cells in grid.rows[header.row :] if any(map(text, cells))]
    if not filled:
        raise DataError("is empty", file=file)
    place = grid.place(header.row)
    if header.missing:
        seen = listing([repr(text(cell)[:40]) for cell in filled[0] if text(cell)], most=12)
        cause = f"has no column {listing(map(repr, header.missing))} (found {seen})"
        fix = f"The header must name {listing(REQUIRED)}."
        raise DataError(cause, file=file, place=place, fix=fix)
    for name in (*REQUIRED, *OPTIONAL):
        if header.names.count(name) > 1:
            cause = f"has the column {name!r} twice"
            raise DataError(cause, file=file, place=place, fix="Rename one of them.")


def _refuse_too_many(grid: Grid, header: Header, file: str) -> None:
    column = header.names.index("building")
    ids = {str(cells[column] or "") for cells in grid.rows[header.row + 1 :] if len(cells) > column}
    limits.refuse_above(limits.BUILDINGS, len(ids - {""}), "buildings", file=file)


def _rows(grid: Grid, header: Header, file: str, faults: Faults) -> Iterator[_Row]:
    _refuse_too_many(grid, header, file)
    records = dict(_records(grid, header))
    numbers = (record.get(name) for record in records.values() for name in _NUMBER_COLUMNS)
    style = NumberStyle(numbers, grid.delimiter)
    # With merged cells, or typed like an outline, an id stands only in the first of its rows.
    ids = [record.get("building") for record in records.values()]
    outline = not any(above and above == below for above, below in pairwise(ids))
    building = ""
    for row, record in records.items():
        building = record.get("building", building if outline else "")
        if record.keys() == {"building"}:
            continue  # a heading or a note
        with faults.caught():
            if not building:
                raise DataError("is missing", file=file, place=f"{grid.place(row)}, building")
            _refuse_split_number(grid, header, row, file)
            cells = {
                name: Cell(grid.sheet, row, column, grid.delimiter, style.decimal_mark)
                for column, name in enumerate(header.names)
                if name is not None and name in record and name in _NUMBER_COLUMNS
            }
            effect, details = _values(record, style, grid, file, grid.place(row))
            yield _Row(building, grid.place(row), effect, details, cells, grid.editor)


def _records(grid: Grid, header: Header) -> Iterator[tuple[int, dict[str, Any]]]:
    """The filled cells of each row, by column."""
    for row in range(header.row + 1, len(grid.rows)):
        cells = grid.rows[row]
        record = {
            name: cell if name in _NUMBER_COLUMNS else text(cell)
            for name, cell in zip(header.names, cells, strict=False)
            if name and text(cell)
        }
        if record and not _is_aside(record, cells, under_header=row == header.row + 1):
            yield row, record


def _is_aside(record: dict[str, Any], cells: Sequence[Any], *, under_header: bool) -> bool:
    """A repeat of the header, a note, a comment, a total, or a row of units."""
    if "operation" in column_names([record.get("operation")]):
        return True
    first, *others = filter(None, map(text, cells))
    if record.keys() >= {*_EFFECT_COLUMNS}:
        return False
    note = not others and bool(text(cells[0])) and "building" not in record
    comment = first.startswith("#") and "amount" not in record
    numbers_only = record.keys() <= {*_NUMBER_COLUMNS}
    units = under_header and numbers_only and not any(map(str.isdigit, first))
    return note or comment or units or first.casefold().rstrip(": ") in _TOTALS


def _refuse_split_number(grid: Grid, header: Header, row: int, file: str) -> None:
    """Unquoted, 1,5 is two cells of a comma-separated row, and would read as 1."""
    cells, after = grid.rows[row], header.names.index("amount") + 1
    titles = grid.rows[header.row]
    if grid.delimiter != "," or after >= len(cells) or not cells[after].isdecimal():
        return
    if len(cells) > len(titles) or not text(titles[after]):
        cause = f"the amount {cells[after - 1]},{cells[after]} is split over two cells by its comma"
        fix = "Write it with a decimal point and no thousands separator."
        raise DataError(cause, file=file, place=grid.place(row), fix=fix)


def _values(
    record: dict[str, Any], style: NumberStyle, grid: Grid, file: str, place: str
) -> tuple[Effect | None, dict[str, Any]]:
    values = dict(record)
    if "operation" in values:  # a Chinese keyboard may type full-width letters
        values["operation"] = unicodedata.normalize("NFKC", values["operation"])
    for name in values.keys() & _NUMBER_COLUMNS:
        try:
            values[name] = style.read(values[name])
        except ValueError as error:
            raise DataError(str(error), file=file, place=f"{place}, {name}") from None
    if grid.sheet and "amount" not in values and {"operation", "key"} <= values.keys():
        fix = "If it is a formula, save the workbook from a spreadsheet program, to compute it."
        raise DataError("is missing", file=file, place=f"{place}, amount", fix=fix)
    effect = None
    if values.keys() & _EFFECT_COLUMNS:
        line = validate(_EffectRow, values, file, place)
        effect = Effect(line.operation, line.key, line.amount)
    details = {name: values[name] for name in OPTIONAL if name in values}
    if details:
        details = validate(_BuildingRow, details, file, place).model_dump(exclude_unset=True)
    return effect, details


def _building(rows: list[_Row], file: str, faults: Faults) -> Found:
    first = rows[0]
    details: dict[str, Any] = {}
    for row in rows:
        for name, value in row.details.items():
            if details.setdefault(name, value) != value:
                cause = f"is {value!r}, but {details[name]!r} in an earlier row of {first.building}"
                faults.add(cause, place=f"{row.place}, {name}", fix="Give it once.")
    building = Building(
        id=first.building,
        effects=tuple(row.effect for row in rows if row.effect),
        file=file,
        format="table",
        **{"name": first.building, **details},
    )
    amount_slots = tuple(row.cells["amount"] for row in rows if row.effect)
    time_slots = tuple(row.cells["build_time"] for row in rows if "build_time" in row.cells)
    return Found(building, first.place, first.editor, amount_slots, time_slots)
