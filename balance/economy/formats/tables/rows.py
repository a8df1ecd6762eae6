"""From the rows of a table to buildings."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, time
from itertools import pairwise
from typing import Annotated, Any

from pydantic import BeforeValidator

from balance import limits
from balance.economy.formats.found import Editor, Found
from balance.economy.formats.tables.grid import OPTIONAL, Cell, Grid, Header, find_header, text
from balance.economy.formats.tables.layout import EFFECT_COLUMNS, NUMBER_COLUMNS, Line, data_lines
from balance.economy.spec import Building, Effect, Operation
from balance.errors import DataError, Faults
from balance.files.numbers import NumberStyle
from balance.files.records import Amount, Name, Record, Word, validate

_FAILED_FORMULA = re.compile(r"#(REF!|N/A|NAME\?|NOM\?|VALUE!|VALEUR!|DIV/0!)")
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
    sheet: str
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
                for row in _rows(grid, header, file, faults):
                    by_building.setdefault(row.building, []).append(row)
        return [_building(rows, file, faults) for rows in by_building.values()]


def _refuse_too_many(grid: Grid, header: Header, file: str) -> None:
    if header.missing:
        return
    column = header.names.index("building")
    ids = {str(cells[column] or "") for cells in grid.rows[header.row + 1 :] if len(cells) > column}
    limits.refuse_above(limits.BUILDINGS, len(ids - {""}), "buildings", file=file)


def _rows(grid: Grid, header: Header, file: str, faults: Faults) -> Iterator[_Row]:
    _refuse_too_many(grid, header, file)
    lines = list(data_lines(grid, header, file))
    numbers = (line.values.get(name) for line in lines for name in NUMBER_COLUMNS)
    style = NumberStyle(numbers, grid.delimiter)
    # Typed like an outline, or saved from merged cells, an id is only in the first of its rows.
    ids = [_typed_id(grid, line) for line in lines]
    outline = not any(above and above == below for above, below in pairwise(ids))
    building = ""
    for line in lines:
        place = grid.place(line.row)
        building = line.values.get("building", building if outline else "")
        if line.values.keys() == {"building"}:
            continue  # a heading or a note
        with faults.caught():
            if not building:
                raise DataError("is missing", file=file, place=f"{place}, building")
            _refuse_split_number(grid, line, file)
            effect, details = _values(line.values, style, grid, file, place)
            cells = _number_cells(grid, line, style.decimal_mark)
            yield _Row(building, grid.sheet, place, effect, details, cells, grid.editor)


def _typed_id(grid: Grid, line: Line) -> str | None:
    is_merged = (line.row, line.header.names.index("building")) in grid.merged
    return None if is_merged else line.values.get("building")


def _number_cells(grid: Grid, line: Line, mark: str) -> dict[str, Cell]:
    return {
        name: Cell(grid.sheet, grid.holder(line.row, column), column, grid.delimiter, mark)
        for column, name in enumerate(line.header.names)
        if name in NUMBER_COLUMNS and name in line.values
    }


def _refuse_split_number(grid: Grid, line: Line, file: str) -> None:
    """Unquoted, 1,5 is two cells of a comma-separated row, and would read as 1."""
    cells, after = grid.rows[line.row], line.header.names.index("amount") + 1
    titles = grid.rows[line.header.row]
    if grid.delimiter != "," or after >= len(cells) or not cells[after].isdecimal():
        return
    if len(cells) > len(titles) or not text(titles[after]):
        cause = f"the amount {cells[after - 1]},{cells[after]} is split over two cells by its comma"
        fix = "Write it with a decimal point and no thousands separator."
        raise DataError(cause, file=file, place=grid.place(line.row), fix=fix)


def _values(
    record: dict[str, Any], style: NumberStyle, grid: Grid, file: str, place: str
) -> tuple[Effect | None, dict[str, Any]]:
    values = dict(record)
    if "operation" in values:  # a Chinese keyboard may type full-width letters
        values["operation"] = unicodedata.normalize("NFKC", values["operation"])
    for name, cell in values.items():
        try:
            values[name] = _cell_value(name, cell, style)
        except ValueError as error:
            raise DataError(str(error), file=file, place=f"{place}, {name}") from None
    if grid.sheet and "amount" not in values and {"operation", "key"} <= values.keys():
        fix = "If it is a formula, save the workbook from a spreadsheet program, to compute it."
        raise DataError("is missing", file=file, place=f"{place}, amount", fix=fix)
    effect = None
    if values.keys() & EFFECT_COLUMNS:
        line = validate(_EffectRow, values, file, place)
        effect = Effect(line.operation, line.key, line.amount)
    details = {name: values[name] for name in OPTIONAL if name in values}
    if details:
        details = validate(_BuildingRow, details, file, place).model_dump(exclude_unset=True)
    return effect, details


def _cell_value(column: str, cell: Any, style: NumberStyle) -> Any:
    if column != "description" and _FAILED_FORMULA.fullmatch(text(cell)):
        raise ValueError(f"its formula gives {text(cell)}. Mend the formula")
    if isinstance(cell, date | time):
        raise ValueError("is a date or a time. Format the cell as a number, and type it again")
    return style.read(cell) if column in NUMBER_COLUMNS else cell


def _refuse_copied_sheets(rows: list[_Row], faults: Faults) -> None:
    """A sheet that was duplicated to try other numbers would add to the original."""
    firsts: dict[tuple[str, str], _Row] = {}
    for row in rows:
        if effect := row.effect:
            first = firsts.setdefault((effect.operation, effect.key), row)
            if first.sheet != row.sheet:
                cause = f"{row.building} has {effect.operation} {effect.key} in {first.place} too"
                fix = "If one sheet is a copy, hidden or not, move it to another workbook."
                faults.add(cause, place=row.place, fix=fix)
                return


def _building(rows: list[_Row], file: str, faults: Faults) -> Found:
    _refuse_copied_sheets(rows, faults)
    first = rows[0]
    details: dict[str, Any] = {}
    for row in rows:
        for name, value in row.details.items():
            if details.setdefault(name, value) != value:
                cause = f"is {value!r}, but {details[name]!r} in an earlier row of {first.building}"
                faults.add(cause, place=f"{row.place}, {name}", fix="Give it once.")
    details["operators"] = int(details.pop("requires_operator", False))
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
