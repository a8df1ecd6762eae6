"""From the records of any format to buildings, each number with the place where it is written."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from balance import limits
from balance.economy.formats import quantities
from balance.economy.formats.found import Found, Number, Reading, passed_over
from balance.economy.formats.quantities import Quantity
from balance.economy.spec import OPERATIONS, PRODUCE, RECIPE_OPERATIONS, Building, Effect, Operation
from balance.errors import Faults, suggest
from balance.files.cell_lists import cell_names
from balance.files.tables import SheetTable
from balance.files.tree import Node, Tree, folded
from balance.files.unused import unused_numbers
from balance.files.write_back import Slot
from balance.findings import Finding
from balance.formatting import exact, listing

_NUMBERS: Mapping[str, Callable[[Node], Quantity]] = {
    "operators": quantities.count,
    "cost_growth": quantities.growth,
    "limit": quantities.limit,
}
_OTHERS: Mapping[str, Callable[[Node], Any]] = {
    "name": Node.text,
    "category": Node.text,
    "description": Node.text,
    "upgrade_target": lambda node: None if cell_names(node) == [] else node.text(),
    "requires_operator": Node.flag,
    "parallel": Node.flag,
    "requires": lambda node: tuple(dict.fromkeys(cell_names(node))),
}
BUILDING_FIELDS = (*_OTHERS, "build_time", *_NUMBERS)
TABLE = "table"
"""The format of buildings from tables and mappings, which are exported to a table if need be."""


@dataclass
class EffectLine:
    """An effect as it was read."""

    operation: Operation
    key: str
    amount: Quantity
    probability: Quantity | None = None
    stock: bool = True
    label: str = ""
    period: Node | None = None  # if the amount is a rate


@dataclass
class Part:
    """Lines that go together. If it has no `recipe` name, even an empty one, it gets a number."""

    recipe: str | None
    lines: list[EffectLine] = field(default_factory=list)
    cycle_time: Node | None = None
    speed: float = 1.0

    @property
    def is_recipe(self) -> bool:
        return any(line.operation in RECIPE_OPERATIONS for line in self.lines)


@dataclass
class Draft:
    """What one record says of a building. Several records may have one id."""

    id: str
    record: Node
    fields: dict[str, Node] = field(default_factory=dict)  # of `BUILDING_FIELDS`
    parts: list[Part] = field(default_factory=list)
    extra: Mapping[str, object] = field(default_factory=dict)
    is_continued: bool = False  # its lines add to those of other records, and do not repeat them
    format: str = TABLE


def read_operation(node: Node, *more: str) -> Any:
    """One of the operations, or of `more`."""
    if (operation := folded(node.text())) not in (known := (*OPERATIONS, *more)):
        cause = (
            f"should be {listing(known, 9).replace(' and ', ' or ')} (found {node.text()!r:.60})"
        )
        raise node.error(cause if node.present else "is missing", suggest(operation, known))
    return operation


def assemble(drafts: Sequence[Draft]) -> Reading:
    """One building for each id, in the order of their first records."""
    groups: dict[object, list[Draft]] = {}
    for draft in drafts:
        # In our JSON formats a record is a whole building, so an id that repeats is a fault.
        groups.setdefault(draft.id if draft.format == TABLE else id(draft), []).append(draft)
    limits.refuse_above(limits.BUILDINGS, len(groups), "buildings")
    unit = _finest_unit(drafts)
    reading = Reading(time_units={unit: drafts[0].record.tree.file} if unit else {})
    with Faults() as faults:
        for group in groups.values():
            with faults.caught():
                reading.found.append(_Assembly(group, unit).found())
    reading.unused = unused_numbers(draft.record for draft in drafts)
    reading.findings += _headings(dict.fromkeys(draft.record.tree for draft in drafts))
    return reading


def _headings(trees: Iterable[Tree]) -> Iterator[Finding]:
    for table in (tree for tree in trees if isinstance(tree, SheetTable) and tree.headings):
        reason = "a row with nothing but a name is taken for a heading"
        names = listing(map(repr, table.headings), 12)
        yield passed_over(Path(table.file), reason, "fill in another cell of its row", names)


def _finest_unit(drafts: Sequence[Draft]) -> float:
    """Times that name several units are all counted in the shortest."""
    builds = [(draft.fields.get("build_time"), 1.0) for draft in drafts]
    cycles = [(part.cycle_time, part.speed) for draft in drafts for part in draft.parts]
    units = set()
    for times in (builds, cycles):
        given = [(node, speed) for node, speed in times if node and node.present and node.value]
        units |= {quantities.unit_of(node, titled=speed == 1) for node, speed in given}
        by_unit = {quantities.unit_of(node): node for node, _ in given}
        if 0 in by_unit and (unit := max(by_unit)) > 1:
            cause = f"names no length of time, while another is {by_unit[unit].text()!r}"
            raise by_unit[0].error(cause, "Give each its unit, as in '30 s' and '2 min'.")
    return min(units - {0}, default=0)


class _Assembly:
    """The records of one building. What several of them say must agree."""

    def __init__(self, drafts: Sequence[Draft], unit: float) -> None:
        self._drafts, self._unit = drafts, unit
        self._values: dict[Number, Any] = {}
        self._slots: dict[Number, list[Slot]] = {}
        self._vacant: dict[Number, Slot] = {}
        self._effects: list[tuple[EffectLine, str]] = []
        self._earlier: dict[tuple[str, str, str], list[int]] = {}

    def found(self) -> Found:
        first = self._drafts[0]
        with Faults() as faults:
            for draft in self._drafts:
                for name, node in draft.fields.items():
                    try:
                        self._field(name, node)
                    except ValueError:
                        with faults.caught():
                            raise
            with faults.caught():
                self._parts()
        values = {name: value for (name, of), value in self._values.items() if of == ""}
        values.pop("cycle_time", None)
        values.setdefault("operators", values.pop("requires_operator", 0))
        values |= {name: int(values[name]) for name in ("operators", "limit") if name in values}
        building = Building(
            **{"id": first.id, "name": first.id, **values},
            effects=tuple(self._effect(position) for position in range(len(self._effects))),
            cycle_times={
                str(of): value for (name, of), value in self._values.items() if name == "cycle_time"
            },
            extra=first.extra,
            file=first.record.tree.file,
            format=first.format,
        )
        slots: dict[Number, tuple[Slot, ...]] = {
            number: (slot,) for number, slot in self._vacant.items()
        }
        slots |= {number: tuple(each) for number, each in self._slots.items()}
        return Found(building, first.record, slots)

    def _field(self, name: str, node: Node) -> None:
        if name == "build_time":
            self._note(Number(name), quantities.duration(node, self._unit))
        elif name in _NUMBERS:
            self._note(Number(name), _NUMBERS[name](node))
        elif name == "requires_operator":
            self._note(Number(name), Quantity(node.flag() if node.present else None, Slot(node)))
        elif node.present and (value := _OTHERS[name](node)) not in (None, "", ()):
            self._agree(Number(name), value, node)

    def _parts(self) -> None:
        parts = [(draft, part) for draft in self._drafts for part in draft.parts]
        nameless = [part for _, part in parts if part.recipe is None and part.is_recipe]
        numbers = {id(part): str(number) for number, part in enumerate(nameless, 1)}
        shared: list[Part] = []
        timed: dict[str, list[Part]] = {}
        for draft, part in parts:
            recipe = part.recipe or (numbers.get(id(part), "") if len(nameless) > 1 else "")
            self._lines(part, recipe, draft.is_continued)
            (timed.setdefault(recipe, []) if part.is_recipe or recipe else shared).append(part)
        # A time that stands with no recipe is that of each recipe which has none.
        for recipe, own in timed.items():
            has_lines = any(part.is_recipe for part in own)
            for part in own if has_lines else ():
                self._cycle_time(recipe, part)
            if has_lines and Number("cycle_time", recipe) not in self._values:
                for part in shared:
                    self._cycle_time(recipe, part)
        for part in (part for _, part in parts if part.cycle_time):
            quantities.duration(part.cycle_time, self._unit)  # type: ignore[arg-type]

    def _cycle_time(self, recipe: str, part: Part) -> None:
        if part.cycle_time:
            value, slot = quantities.duration(part.cycle_time, self._unit, part.speed)
            self._note(Number("cycle_time", recipe), Quantity(value or None, slot))

    def _lines(self, part: Part, recipe: str, is_continued: bool) -> None:
        """A cost that each of a building's rows repeats is one cost."""
        own: dict[tuple[str, str, str], list[int]] = {}
        for line in part.lines:
            owner = recipe if line.operation in RECIPE_OPERATIONS else ""
            identity = line.operation, owner, line.key
            positions = own.setdefault(identity, [])
            earlier = [] if is_continued else self._earlier.get(identity, [])[len(positions) :]
            positions.append(earlier[0] if earlier else len(self._effects))
            if not earlier:
                self._effects.append((line, owner))
            self._note(Number("amount", positions[-1]), line.amount)
            if line.probability and line.operation == PRODUCE:
                self._note(Number("probability", positions[-1]), line.probability)
            elif line.probability and line.probability.value not in (None, 1):
                cause = f"only an output can have a probability, and this is a {line.operation!r}"
                raise line.probability.slot.node.error(cause)
        self._earlier = own | self._earlier if self._earlier else own

    def _effect(self, position: int) -> Effect:
        line, recipe = self._effects[position]
        amount = self._values[Number("amount", position)]
        probability = self._values.get(Number("probability", position), 1.0)
        return Effect(line.operation, line.key, amount, line.stock, line.label, recipe, probability)

    def _note(self, number: Number, quantity: Quantity) -> None:
        if quantity.value is None:
            self._vacant.setdefault(number, quantity.slot)
        else:
            self._agree(number, quantity.value, quantity.slot.node)
            self._slots.setdefault(number, []).append(quantity.slot)

    def _agree(self, number: Number, value: Any, node: Node) -> None:
        if (earlier := self._values.setdefault(number, value)) != value:
            new, old = (exact(v) if type(v) is float else repr(v) for v in (value, earlier))
            record = "row" if node.tree.format == "table" else "record"
            cause = f"is {new}, but {old} in an earlier {record} of {self._drafts[0].id}"
            raise node.error(cause, "Give it once. If these are two buildings, give each an id.")
