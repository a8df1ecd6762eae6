"""Definitions whose fields stand in cells, anywhere in a record: lists, equations and words."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any

from balance import limits
from balance.cards.formats.contents import Cells, Contents, Written
from balance.cards.formats.layouts import FIELDS, LIST_FIELDS
from balance.cards.formula import read_formula
from balance.errors import DataError
from balance.files.cell_lists import NOTHING, cell_items, cell_names
from balance.files.tables import SheetTable
from balance.files.tree import Document, Node, Reference, Tree, Typed, Unreadable, as_text
from balance.formatting import whole_if_possible

COUNTED = ("composition", "reactants", "products")
HARMLESS = "harmless"

_ARROWS = (re.compile(r"<?[-=–—]+>|[→⟶⇒➔➜⇌⇄↔]"), re.compile(r"[=＝]+"))
# Conditions on the arrow, as in =点燃= and --HEAT-->, or after it, as in our own [HEAT].
_ON_THE_ARROW = re.compile(r"(?:--+|[=＝]+)([^-=＝>→+]{1,60})(?:-*[>→]|[=＝]+>?)")
_AT_THE_END = re.compile(r"(?<=\S)\s\[([^\[\]()\d]{1,60})\]$")


def take_row(kind: str, record: Node, row: Cells, contents: Contents, *, composed: bool) -> None:
    """Take one definition. Unless the source's matters are `composed`, formulas compose them."""
    if isinstance(record.tree, SheetTable):
        record.tree.takes_new_columns = True
    with contents.faults.caught():
        raw = _read_row(row, record)
        if kind == "matter" and not composed and "formula" in raw:
            raw["composition"] = _atoms_of(row["formula"][0])
        stem = "" if record.steps else Path(record.tree.file).stem
        raw = (
            {"id": raw.get("id") or stem or default_id(kind, raw)}
            | raw
            | _unread(record, FIELDS[kind])
        )
        contents.written[kind].append(Written(raw, record, record.place, cells=row))


def default_id(kind: str, raw: Mapping[str, Any]) -> str:
    """What a record with no id goes by. It does not depend on the record's position."""
    if kind != "reaction":
        name = raw.get("formula") or raw.get("name")
        return name if isinstance(name, str) else ""
    if not raw.get("reactants"):
        return ""
    equation = equation_cell(raw["reactants"], raw.get("products", ()))
    return f"{equation} ({', '.join(raw['conditions'])})" if raw.get("conditions") else equation


def uses_equation(row: Cells) -> bool:
    """Whether a reaction's sides are those of its equation, having no cells of their own."""
    sides = (*row.get("reactants", ()), *row.get("products", ()))
    return any_present(row.get("equation", ())) and not any_present(sides)


def any_present(nodes: Iterable[Node]) -> bool:
    return any(node.present for node in nodes)


def _read_row(row: Cells, record: Node) -> dict[str, Any]:
    raw = {}
    for name, nodes in row.items():
        if present := [node for node in nodes if node.present]:
            raw[name] = _read_field(name, present)
        elif name == "damage_type" and any(_is_null(node, record) for node in nodes):
            raw[name] = None
    if uses_equation(row):
        del raw["equation"]
        equation = read_equation(row["equation"][0])
        if "conditions" in equation:
            equation["conditions"] += raw.get("conditions", [])
        raw |= equation
    return raw


def _is_null(node: Node, record: Node) -> bool:
    """Whether a document says null there, as opposed to nothing."""
    is_field = isinstance(node.tree, Document) and node.steps[:-1] == record.steps
    return is_field and node.value is None and node.steps[-1] in record.value


def _unread(record: Node, ours: Sequence[str] = ()) -> dict[str, Any]:
    """The rest of a record, which is kept and shown like the unknown fields of the JSON format."""
    rest = {}
    for field in record.children() if isinstance(record.value, dict) else ():
        name = str(field.steps[-1])
        is_read = field.steps in field.tree.used
        value = (_unread(field) or None) if is_read else _plain(field.value)
        if value is not None:
            rest[f"{name} (not read)" if name.strip().casefold() in ours else name] = value
    return rest


def _plain(value: Any) -> Any:
    if isinstance(value, Reference | Unreadable):
        return getattr(value, "name", None)
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list):
        return [*map(_plain, value)]
    if isinstance(value, Typed):
        return whole_if_possible(float(value))
    return value if isinstance(value, str | int | float | None) else as_text(value)


def _read_field(name: str, cells: Sequence[Node]) -> Any:
    """A field as the JSON format has it, from the cells that hold it. None of them is empty."""
    if name in LIST_FIELDS:
        return [item for cell in cells for item in read_list(cell, counted=name in COUNTED)]
    cell = cells[0]
    if name == "name" and isinstance(cell.value, dict):
        return {str(locale.steps[-1]): locale.text() for locale in cell.children()}
    if name in ("count", "priority"):
        return whole_if_possible(cell.number())
    is_nothing = cell.text().casefold() in NOTHING
    if name.startswith("is_"):
        return not is_nothing and cell.flag()
    return HARMLESS if name == "damage_type" and is_nothing else cell.text()


def read_list(cell: Node, *, counted: bool) -> list[str]:
    """The names in a cell, with repeats if they are `counted`, as in `2 H + O`."""
    if isinstance(cell.value, list) or not (counted or _quoted_names(cell.value)):
        return cell_names(cell)
    if isinstance(cell.value, dict):
        return repeated((str(amount.steps[-1]), amount) for amount in cell.children())
    if (text := cell.text()).isdecimal():  # an id, as no name follows
        return [text]
    return _quoted_names(text) or repeated((item.name, item.amount) for item in cell_items(cell))


def repeated(items: Iterable[tuple[str, Node]]) -> list[str]:
    """Each name as many times as its amount."""
    names: list[str] = []
    for name, amount in items:
        times = amount.number()
        if times < 0 or not times.is_integer():
            cause = f"{name} should come a whole number of times, not {times:g}"
            raise amount.error(cause, "Multiply all the amounts to make them whole.")
        if len(names) + times > limits.DEFINITION_ITEMS:
            raise amount.error(f"has more than the limit of {limits.DEFINITION_ITEMS:,} items")
        names += [name] * int(times)
    return names


def read_equation(cell: Node) -> dict[str, list[str]]:
    """The reactants, the products and any conditions of `2 H2 + O2 -> 2 H2O [IGNITE]`."""
    text, conditions = cell.text(), []
    for pattern, stand_in in ((_ON_THE_ARROW, " -> "), (_AT_THE_END, "")):
        if found := pattern.search(text):
            conditions += cell_names(Node(cell.tree, cell.steps, found[1]))
            text = pattern.sub(stand_in, text, count=1)
    sides = next((arrow.split(text) for arrow in _ARROWS if arrow.search(text)), [])
    if len(sides) != 2:
        fix = "Write it as 2 H2 + O2 -> 2 H2O, with its conditions in a column of their own."
        raise cell.error(f"{cell.text()!r:.80} should have one arrow", fix)
    left, right = (Node(cell.tree, cell.steps, side.strip()) for side in sides)
    read = {"reactants": read_list(left, counted=True), "products": read_list(right, counted=True)}
    return read | {"conditions": conditions} if conditions else read


def _atoms_of(cell: Node) -> list[str]:
    """The composition that a formula gives; nothing if it is unreadable, which the audit says."""
    try:
        atoms, *others = read_formula(cell.text())
    except DataError:
        return []
    if others:
        cause = f"in {cell.text()!r}, the last digit could count atoms or be the charge"
        raise cell.error(cause, "Put ^ before the charge, as in NH4^+ or Fe^3+.")
    return repeated((atom, Node(cell.tree, cell.steps, count)) for atom, count in atoms.items())


def field_cell(name: str, value: Any) -> Any:
    """What a cell holds for a field that has this value."""
    if name == "damage_type":
        return value or HARMLESS
    if name in LIST_FIELDS:
        return _list_text(list(value), counted=name in COUNTED) or None
    return None if value == "" else value


def equation_cell(reactants: Sequence[str], products: Sequence[str]) -> str:
    return " -> ".join(_list_text(list(side), counted=True) for side in (reactants, products))


def _list_text(names: list[str], *, counted: bool) -> str:
    """As a designer would type it, unless that would read as other names."""
    text = ", ".join(names)
    if counted:
        runs = ((name, len(list(run))) for name, run in groupby(names))
        text = " + ".join(f"{times} {name}" if times > 1 else name for name, times in runs)
    with suppress(DataError):
        if read_list(Tree(text, "").top, counted=counted) == names:
            return text
    return repr(names)


def _quoted_names(text: Any) -> list[str]:
    """Those of `['a, b', 'c']`, which is also how pandas saves a list."""
    if isinstance(text, str) and text.startswith(("['", '["')):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return [as_text(name) for name in ast.literal_eval(text)]
    return []
