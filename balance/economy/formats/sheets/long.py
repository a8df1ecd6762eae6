"""The long table: one row for each effect."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from balance.economy.formats.assembly import (
    BUILDING_FIELDS,
    TABLE,
    Part,
    Statement,
)
from balance.economy.formats.layouts import FieldNames, Fields, misspelt, read_line
from balance.economy.formats.sheets.titles import FIELD_TITLES, plain_title
from balance.economy.spec import CONSUME, OPERATIONS, PRODUCE, RECIPE_OPERATIONS, Building
from balance.errors import DataError, Faults
from balance.files.numbers import NumberStyle, write_number
from balance.files.tables import Sheet, SheetTable
from balance.files.tables.table import HEADER_ROWS, TOTAL, TYPE, Columns, text, titled_columns
from balance.files.tree import folded
from balance.formatting import listing

REQUIRED = ("building", "operation", "key", "amount")
OPTIONAL = ("recipe", "cycle_time", "probability", *BUILDING_FIELDS)

_NAMES = FieldNames(*REQUIRED, *OPTIONAL)
_OF_AN_EFFECT = {*REQUIRED[1:]}
_NUMBERS = {
    "amount",
    "probability",
    "build_time",
    "cycle_time",
    "operators",
    "cost_growth",
    "limit",
}
_WORTH_A_SUGGESTION = (
    *("build_time", "upgrade_target", "requires_operator"),
    *("cycle_time", "probability", "cost_growth"),
)
_OWN_TITLES = {folded(name): name for name in (*REQUIRED, *OPTIONAL)}
_OTHER_TITLES = {
    **{title: name for title, name in FIELD_TITLES.items() if name in ("building", *OPTIONAL)},
    **dict.fromkeys(("操作",), "operation"),
    **dict.fromkeys(("resource", "ressource", "cle", "资源"), "key"),
    **dict.fromkeys(("quantity", "qty", "quantite", "montant", "valeur", "数量", "数值"), "amount"),
    **dict.fromkeys(("chance", "probabilite", "概率"), "probability"),
}


class LongHeader(NamedTuple):
    row: int
    names: tuple[str | None, ...]  # ours, for each column
    translated: int = 0  # how many required columns go by another title

    @property
    def missing(self) -> list[str]:
        return [name for name in REQUIRED if name not in self.names]


def find_header(sheet: Sheet) -> LongHeader:
    """The first row that names the most of the required columns, by our own titles if one does."""
    headers = (_header(row, cells) for row, cells in enumerate(sheet.rows[:HEADER_ROWS]))
    return min(
        headers, key=lambda each: (len(each.missing), each.translated), default=LongHeader(0, ())
    )


def is_long(sheet: Sheet) -> bool:
    """A title may be misspelt or missing, if the rest or the operations below leave no doubt."""
    header = find_header(sheet)
    if len(header.missing) <= 1 and ("operation" in header.names or not header.translated):
        return True
    rows = [cells for cells in sheet.rows[:HEADER_ROWS] if sum(map(bool, map(text, cells))) > 3]
    effects = sum(any(text(cell).casefold() in OPERATIONS for cell in cells) for cells in rows[1:])
    words = {text(cell).casefold() for cells in rows for cell in cells}
    is_sure = CONSUME in words or (PRODUCE in words and len(header.missing) < len(REQUIRED))
    return 2 * effects >= len(rows) and is_sure


def missing_columns(sheet: Sheet, header: LongHeader) -> DataError:
    titles = [text(cell) for cell in sheet.rows[header.row] if text(cell)]
    seen = listing([repr(title[:40]) for title in titles], most=12)
    cause = f"has no column {listing(map(repr, header.missing))} (found {seen})"
    fix = f"The header must name {listing(REQUIRED)}."
    for title, meant in misspelt(dict.fromkeys(titles), header.missing):
        fix = f"Did you mean {meant.capitalize() if title.istitle() else meant!r} for {title!r}?"
    return DataError(cause, file=sheet.file, place=sheet.place(header.row), fix=fix)


def long_statements(sheet: Sheet) -> list[Statement]:
    """A statement for each row. A building's rows may be anywhere."""
    header = find_header(sheet)
    table = SheetTable(sheet, list(_data_rows(sheet, header)), header.row)
    numbers = (text(row.get(name)) for row in table.root for name in _NUMBERS & {*table.titles})
    table.style = NumberStyle(numbers, sheet.delimiter)
    table.takes_new_columns = True
    records = table.records()
    # Typed like an outline, or saved from merged cells, an id is only in the first of its rows.
    ids = [
        None if table.is_merged(each.steps, "building") else each.value.get("building")
        for each in records
    ]
    is_outline = not any(above and above == below for above, below in pairwise(ids))
    statements, building, recipe, lone = [], "", "", []
    with Faults() as faults:
        for row in map(_NAMES.find, records):
            with faults.caught():
                own = row.text("building")
                building = own or (building if is_outline else "")
                if row.given.keys() <= {"building"}:
                    lone += [own] if own else []
                    continue
                if not building:
                    raise row["building"].error("is missing")
                part = _part(row, above="" if own else recipe)
                statements.append(row.statement(building, [part], TABLE))
                recipe = part.recipe or ""
    seen = {each.id for each in statements}
    table.headings = [name for name in lone if name not in seen]
    return statements


def as_long_table(buildings: Sequence[Building]) -> str:
    """The text of a CSV file that loads as these buildings."""
    rows = [row for building in buildings for row in _as_rows(building)]
    used = {name for row in rows for name in row}
    stream = io.StringIO()
    writer = csv.DictWriter(stream, [*REQUIRED, *(name for name in OPTIONAL if name in used)])
    writer.writeheader()
    writer.writerows({name: _as_cell(value) for name, value in row.items()} for row in rows)
    return stream.getvalue()


def _header(row: int, cells: Sequence[Any]) -> LongHeader:
    """A row taken as a header. Another title counts only where our own is absent."""
    titles = [plain_title(text(cell)) for cell in cells]
    own = {_OWN_TITLES[title] for title in titles if title in _OWN_TITLES}
    others = (_OTHER_TITLES.get(title) for title in titles)
    names = tuple(
        _OWN_TITLES.get(title) or (None if other in own else other)
        for title, other in zip(titles, others, strict=True)
    )
    return LongHeader(row, names, len({*names} & {*REQUIRED} - own))


def _data_rows(sheet: Sheet, header: LongHeader) -> Iterator[tuple[int, Columns]]:
    """The rows under a header. A later header may put the columns in another order."""
    columns = _columns(sheet, header)
    for row in range(header.row + 1, len(sheet.rows)):
        cells, shown = sheet.rows[row], sheet.shown(row)
        operation = shown[columns["operation"]] if columns["operation"] < len(shown) else None
        if sheet.holder(row, columns["operation"]) == header.row or not any(map(text, cells)):
            continue
        is_effect = text(operation).casefold() in OPERATIONS
        if not is_effect and len((later := _header(row, cells)).missing) <= 1:
            if row > header.row + 1:  # right under a header, it is that header's translation
                header, columns = later, _columns(sheet, later)
            continue
        if sum(map(bool, map(text, cells))) == 1:
            columns = dict(columns)  # a heading starts another table, as a header does
        named = zip(header.names, map(text, shown), strict=False)
        values = {name: cell for name, cell in named if name and cell}
        if values and not _is_aside(values, cells):
            yield row, columns


def _columns(sheet: Sheet, header: LongHeader) -> Columns:
    if header.missing:
        raise missing_columns(sheet, header)
    cells, place = sheet.rows[header.row], sheet.place(header.row)
    for name in (name for name in (*REQUIRED, *OPTIONAL) if header.names.count(name) > 1):
        cause = f"has the column {name!r} twice"
        raise DataError(cause, file=sheet.file, place=place, fix="Rename one of them.")
    titles = list(zip(header.names, map(text, cells), strict=True))
    unknown = {plain_title(title): title for name, title in titles if not name}
    for title, meant in misspelt(
        unknown, (n for n in _WORTH_A_SUGGESTION if n not in header.names)
    ):
        cause, fix = f"has a column {unknown[title]!r}", f"Did you mean {meant!r}?"
        raise DataError(cause, file=sheet.file, place=place, fix=fix)
    return titled_columns([name or title for name, title in titles])


def _is_aside(values: dict[str, str], cells: Sequence[Any]) -> bool:
    """A note, a comment, a total, or a row of units or types."""
    if TYPE.fullmatch(values.get("amount", "")):
        return True
    if values.keys() >= _OF_AN_EFFECT:
        return False
    first, *others = filter(None, map(text, cells))
    note = not others and bool(text(cells[0])) and "building" not in values
    comment = first.startswith("#") and "amount" not in values
    numbers_only = values.keys() <= _NUMBERS
    sum_or_units = numbers_only and ("amount" in values or not any(map(str.isdigit, first)))
    return note or comment or sum_or_units or _is_total(first.casefold(), values)


def _is_total(label: str, values: dict[str, str]) -> bool:
    """A longer label, such as "Total farms", counts only beside a number with no operation."""
    if "amount" in values and "operation" not in values:
        return bool(TOTAL.search(label))
    return bool(TOTAL.fullmatch(label.rstrip(":： ")))


def _part(row: Fields, above: str) -> Part:
    """In an outline, a line of a recipe that names none belongs to the recipe `above`."""
    part = Part(row.text("recipe"), [], row["cycle_time"])
    if not _OF_AN_EFFECT.isdisjoint(row.given):
        part.lines.append(read_line(row))
        if above and not part.recipe and part.is_recipe:
            part.recipe = above
    return part


def _as_rows(building: Building) -> Iterator[dict[str, object]]:
    blank = Building(building.id, building.id if building.effects else "")
    names = (name for name in BUILDING_FIELDS if name != "requires_operator")
    details = {n: getattr(building, n) for n in names if getattr(building, n) != getattr(blank, n)}
    if not building.effects:
        yield {"building": building.id, **details}
    for effect in building.effects:
        row: dict[str, object] = {"building": building.id, "operation": effect.operation}
        row |= {"key": effect.key, "amount": float(effect.amount), **details}
        if effect.recipe:
            row["recipe"] = effect.recipe
        if effect.probability != 1:
            row["probability"] = float(effect.probability)
        if effect.operation in RECIPE_OPERATIONS and effect.recipe in building.cycle_times:
            row["cycle_time"] = float(building.cycle_times[effect.recipe])
        yield row


def _as_cell(value: object) -> object:
    """A leading apostrophe keeps a name from running as a formula, and is dropped on loading."""
    if isinstance(value, float):
        return write_number(value, ".")
    value = ", ".join(value) if isinstance(value, tuple) else value
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value
