"""The columns of a wide sheet: what each holds, and which go together as one effect."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from balance.economy.formats.quantities import MONEY, SECONDS
from balance.economy.formats.sheets.titles import nearly, read_title
from balance.economy.spec import CONSUME, PRODUCE, RECIPE_OPERATIONS, SHARE_OPERATIONS
from balance.errors import DataError
from balance.files.cell_lists import NOTHING, cell_items, cell_rate
from balance.files.mapping import path_to
from balance.files.tables import SheetTable
from balance.files.tables.table import is_number
from balance.files.tree import Node, Unreadable, as_text, folded
from balance.findings import Finding, Severity

_LISTED_AMOUNT = re.compile(r"(^\+?|[,;+]\s*)\d+x?\s+\w|( x|[×*:：])\s*\d")
_SIGNS = "$€£¥￥× "

_INCOME = re.compile(r"income|revenu|收入", re.IGNORECASE)
_SEVERAL = re.compile(r"\s\+\s|[;；、|\n]")
_NEGATIVE = re.compile(r"(^|[\s,;:])[-−]\d")
_POWER = ("power", "energy", "electricity", "energie", "electricite", "电力", "能量", "电")
_RANK = re.compile(
    r"[a-h]|main|primary|secondary|first|second|third|raw|required|extra|principale?s?"
    r"|secondaires?|premieres?|finis?|final|finished|requise?s?|主|副|所需"
)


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


@dataclass
class ColumnGroup:
    """The columns of one effect. Without a `quantity`, its `names` are lists."""

    operation: str
    label: str = ""  # what tells it from others of its operation, as in `Input 2`
    names: Column | None = None
    quantity: Column | None = None
    chance: Column | None = None
    is_one: bool = False  # each of its names is one item, whatever it looks like

    @property
    def rate(self) -> Column | None:
        """Its column whose title names a period."""
        return next((c for c in (self.names, self.quantity) if c and c.title.period), None)


def effect_groups(columns: Sequence[Column]) -> list[ColumnGroup]:
    """A bare `Qty` or `Chance` goes with the column of names before it, or else after it."""
    groups: list[ColumnGroup] = []
    early: Column | None = None
    for column in columns:
        title = column.title
        if title.kind in ("quantity", "chance") or _counts_the_names_before(column, groups):
            if not _attach(column, groups) and title.kind == "quantity":
                early = column
        elif title.operation and column.is_numeric and (title.resource or not title.kind):
            if not _is_derived(column, groups):
                groups.append(ColumnGroup(title.operation, quantity=column))
        elif title.operation or (title.kind == "item" and title.number):
            _add_names(column, groups, early, columns)
            early = None
    _add_item_column(columns, groups, early)
    outputs = [group for group in groups if group.operation == PRODUCE]
    chances = [column for column in columns if column.title.kind == "chance"]
    if len(outputs) == len(chances) == 1 and chances[0].title.operation in ("", PRODUCE):
        outputs[0].chance = chances[0]  # wherever it stands
    return groups


def _has_operation(groups: Sequence[ColumnGroup], operation: str) -> bool:
    return any(group.operation == operation for group in groups)


def _is_derived(column: Column, groups: Sequence[ColumnGroup]) -> bool:
    """As `Output per min` is, beside the amounts of a cycle."""
    title = column.title
    return bool(title.period and not title.resource and _has_operation(groups, title.operation))


def _counts_the_names_before(column: Column, groups: Sequence[ColumnGroup]) -> bool:
    """As `Output per min` does after `Output`."""
    title, last = column.title, groups[-1] if groups else None
    if not (last and last.names and title.operation == last.operation and column.is_numeric):
        return False
    return not (title.resource or title.number or last.quantity or last.names.lists_amounts)


def _attach(column: Column, groups: list[ColumnGroup]) -> bool:
    """Give a column of amounts or chances to its group; to a new one if it names an operation."""
    title = column.title
    part = title.kind or "quantity"
    free = [group for group in groups if group.names and not getattr(group, part)]
    free = [each for each in free if not (title.period and each.names and each.names.lists_amounts)]
    free = [group for group in free if title.operation in ("", group.operation)]
    free = [group for group in free if part != "chance" or group.operation == PRODUCE]
    same = [group for group in free if (group.label or "1") == (column.label or "1")]
    # What seems a resource may be a unit, as in `Input qty (kg)`.
    is_bare = not title.number and (not title.operation or f"({title.resource})" in title.text)
    beside = [group for group in free if group is groups[-1] and is_bare]
    last = [each for each in free if each is groups[-1] and not column.label]
    if fitting := beside or (same if title.operation or title.number else []) or last:
        setattr(fitting[-1], part, column)
    elif title.operation and part == "quantity" and not _is_derived(column, groups):
        groups.append(ColumnGroup(title.operation, column.label, quantity=column))
    return bool(fitting or title.operation)


def _add_names(
    column: Column, groups: list[ColumnGroup], early: Column | None, columns: Sequence[Column]
) -> None:
    title, operation = column.title, column.title.operation or CONSUME
    if title.resource and not column.cells:
        return
    if title.resource and not (_RANK.fullmatch(column.label) or column.lists_amounts):
        partners = (each.title for each in columns if each.label == column.label)
        if not any(each.kind == "quantity" and each.operation == operation for each in partners):
            column.note("a remark", "a list of resources", "Input 2")
            return
    others = (group.names for group in groups if group.operation == operation and group.names)
    if (
        title.resource
        and column.lists_amounts
        and (first := next(filter(column.repeats, others), None))
    ):
        column.note(f"another version of {first.title.text!r}, and left out", "more of it", "Notes")
        return
    for group in groups:
        is_waiting = not group.names and group.quantity and group.quantity.title.kind == "quantity"
        if is_waiting and (group.operation, group.label) == (operation, column.label):
            group.names = column
            return
    is_in_front = not groups or groups[-1].quantity is not None
    groups.append(ColumnGroup(operation, column.label, column, early if is_in_front else None))


def _add_item_column(
    columns: Sequence[Column], groups: list[ColumnGroup], early: Column | None
) -> None:
    """A column such as `Item` names what a bare `Output` counts, or what the inputs make."""
    items = (
        c for c in columns if c.title.kind == "item" and not (c.title.operation or c.title.number)
    )
    if (item := next(items, None)) is None:
        return
    outputs = [group for group in groups if group.operation == PRODUCE]
    for group in outputs:
        if not group.names and group.quantity and not group.quantity.title.resource:
            group.names = item
            return
    if not outputs and _has_operation(groups, CONSUME):
        item.note("what is made", "something else", "Output")
        after = [c for c in columns[columns.index(item) + 1 :][:1] if c.title.kind == "quantity"]
        quantity = after[0] if after and not after[0].title.operation else early
        for group in (group for group in groups if group.quantity is quantity):
            group.quantity = None
        groups.append(ColumnGroup(PRODUCE, names=item, quantity=quantity))


def effect_rules(groups: Sequence[ColumnGroup], *, has_cycles: bool) -> list[dict[str, Any]]:
    """The `[[buildings.effects]]` of a mapping."""
    rules = [rule for group in groups for rule in _rule(group, groups, has_cycles)]
    rates = [group.rate for group in groups if group.operation in RECIPE_OPERATIONS and group.rate]
    if rates and has_cycles:
        fix = "Give the amounts of one cycle, or rename the column of times."
        raise rates[0].error("is a rate, but with a cycle time, amounts are for one cycle", fix)
    periods = [SECONDS.get(column.title.period, column.title.period) for column in rates]
    for column in (c for c, period in zip(rates, periods, strict=True) if period != periods[0]):
        raise column.error(f"counts in another unit of time than {rates[0].title.text!r}")
    return rules


def _rule(
    group: ColumnGroup, groups: Sequence[ColumnGroup], has_cycles: bool
) -> Iterator[dict[str, Any]]:
    rule: dict[str, Any] = {"operation": group.operation}
    names, quantity = group.names, group.quantity
    if group.chance:
        rule["probability"] = group.chance.path
        rule |= {"probability_scale": 0.01} if "%" in group.chance.title.text else {}
    if quantity is None:
        if names and group.is_one:
            yield {**rule, "key": names.path, "amount": 1}
        elif names:
            is_signed = group.operation == PRODUCE and any(map(_NEGATIVE.search, names.texts))
            yield {**rule, "items": names.path} | ({"operation": "flow"} if is_signed else {})
        return
    if names and quantity.cells and names.lists_amounts:
        cause = f"holds an amount too, beside those under {quantity.title.text!r}"
        raise names.error(cause, "Keep the amounts in one of the two.")
    if names and quantity.cells and (several := next(filter(_SEVERAL.search, names.texts), "")):
        cause = f"lists {several!r:.60}, but {quantity.title.text!r} has one amount"
        raise names.error(cause, "Give each resource its own columns, or write '2 Wood + 3 Stone'.")
    title = quantity.title
    if group.operation in SHARE_OPERATIONS and "%" in title.text:
        rule["scale"] = 0.01
    if min(quantity.numbers, default=0) < 0:  # what is used may have a minus sign
        if group.operation == PRODUCE:
            rule["operation"] = "flow"
        elif max(quantity.numbers) <= 0:
            rule["scale"] = -1
    if has_cycles and group.operation == CONSUME and folded(title.resource) in _POWER:
        quantity.note("an upkeep, paid in each tick", "used in each cycle", "Upkeep (power)")
        rule["operation"] = group.operation = "upkeep"
    elif has_cycles and group.operation == "upkeep" and SECONDS.get(title.period, 0) != 0:
        quantity.note("paid in each tick", "paid less often, if a tick is shorter", "Upkeep")
    if key := names.path if names else _resource(group.operation, quantity, groups):
        yield {**rule, "key": key, "amount": quantity.path}


def _resource(operation: str, column: Column, groups: Sequence[ColumnGroup]) -> str:
    """That of a column of bare numbers."""
    title = column.title
    if title.resource:
        return _spelling(title.resource, groups)
    if not column.cells or operation in ("keep", "boost"):
        return ""  # the finding on unused numbers names it
    if operation in ("cost", "upkeep") or _INCOME.search(title.text):
        column.note(f"an amount of {MONEY!r}", "another resource", f"{title.text} (gold)", "info")
        return MONEY
    fix = f"Add a column for the resource, or name it in the title, as '{title.text} (wood)'."
    raise column.error("holds amounts, but names no resource", fix)


def _spelling(resource: str, groups: Sequence[ColumnGroup]) -> str:
    """`Wood cost` and `cost_wood` both mean the `wood` that cells name, or the first title."""
    pattern = re.compile(rf"(?<![^\W\d]){re.escape(resource)}(?![^\W\d])", re.IGNORECASE)
    cells = (as_text(cell) for group in groups if group.names for cell in group.names.cells)
    in_cells = pattern.findall("\n".join(dict.fromkeys(cells)))
    titled = (group.quantity.title.resource for group in groups if group.quantity)
    in_titles = [each for each in titled if folded(each) == folded(resource)]
    if in_cells:
        return resource if resource in in_cells else in_cells[0]
    # A header in capitals says nothing of how its resources are spelt.
    is_shouted = all(each.title.text.isupper() for g in groups if (each := g.quantity or g.names))
    return in_titles[0].lower() if is_shouted and in_titles[0].isalpha() else in_titles[0]
