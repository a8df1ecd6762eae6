"""From what the records of any format state to buildings, each number with its place in a file."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from balance import limits
from balance.economy.formats import quantities
from balance.economy.formats.quantities import Quantity
from balance.economy.spec import OPERATIONS, PRODUCE, RECIPE_OPERATIONS, Building, Effect, Operation
from balance.errors import Faults, suggest
from balance.files.cell_lists import cell_names
from balance.files.tables import SheetTable
from balance.files.tree import Node, Tree, folded
from balance.files.unused import unused_numbers
from balance.findings import Finding
from balance.formatting import capitalised, exact, listing

_NUMBERS: Mapping[str, Callable[[Node], Quantity]] = {
    "requires_operator": quantities.flag,
    "operators": quantities.count,
    "cost_growth": quantities.growth,
    "limit": quantities.limit,
}
_OTHERS: Mapping[str, Callable[[Node], Any]] = {
    "name": Node.text,
    "category": Node.text,
    "description": Node.text,
    "upgrade_target": lambda node: None if cell_names(node) == [] else node.text(),
    "parallel": Node.flag,
    "requires": lambda node: tuple(dict.fromkeys(cell_names(node))),
}
BUILDING_FIELDS = (
    *("name", "category", "description", "upgrade_target", "requires_operator", "parallel"),
    *("requires", "build_time", "operators", "cost_growth", "limit"),
)
TABLE = "table"
"""The format of buildings from tables and mappings, which are exported to a table if need be."""

Vacancy = Callable[[str], Node | None]
"""The place in a record where a field that it lacks would go, if its format has that field."""


@dataclass(slots=True)
class EffectLine:
    """An effect as it was read."""

    operation: Operation
    key: str
    amount: Quantity
    probability: Quantity | None = None
    vacancy: Vacancy | None = None
    stock: bool = True
    label: str = ""
    period: Node | None = None  # if the amount is a rate


@dataclass(slots=True)
class Part:
    """Lines that go together. If it has no `recipe` name, even an empty one, it gets a number."""

    recipe: str | None
    lines: list[EffectLine] = field(default_factory=list)
    cycle_time: Node | None = None
    speed: float = 1.0

    @property
    def is_recipe(self) -> bool:
        return any(line.operation in RECIPE_OPERATIONS for line in self.lines)

    @property
    def is_timed(self) -> bool:
        return self.cycle_time is not None and self.cycle_time.present


@dataclass(slots=True)
class Statement:
    """What one record says of a building. Several records may have one id."""

    id: str
    record: Node
    fields: dict[str, Node] = field(default_factory=dict)  # of `BUILDING_FIELDS`
    parts: list[Part] = field(default_factory=list)
    vacancy: Vacancy | None = None
    is_continued: bool = False  # its lines add to those of other records, and do not repeat them
    format: str = TABLE
    extra: Mapping[str, object] = field(default_factory=dict)


class NumberKey(NamedTuple):
    """One number of a building: its own, that of a recipe, or that of the effect at a position."""

    field: str
    of: str | int = ""


class Found:
    """The building that some statements make. What several of them say must agree."""

    def __init__(self, statements: Sequence[Statement], unit: float) -> None:
        self._first, self._unit = statements[0], unit
        self.record = self._first.record
        self._numbers: dict[NumberKey, list[Quantity]] = {}  # but for those of effects
        self._lines: list[list[EffectLine]] = []  # for each effect, all that state it
        with Faults() as faults:
            values = self._own_values(statements, faults)
            with faults.caught():
                parts = _by_recipe(statements)
                values["effects"] = self._effects(parts)
                values["cycle_times"] = self._cycle_times(parts)
        self.building = Building(
            **{"id": self._first.id, "name": self._first.id, **values},
            extra=self._first.extra,
            file=self.record.tree.file,
            format=self._first.format,
        )

    def numbers(self) -> Iterator[NumberKey]:
        yield from dict.fromkeys([*self._numbers, *map(NumberKey, ("build_time", *_NUMBERS))])
        for position, effect in enumerate(self.building.effects):
            yield NumberKey("amount", position)
            if effect.operation == PRODUCE:
                yield NumberKey("probability", position)

    def places(self, key: NumberKey) -> list[Quantity]:
        """Wherever the data gives a number; or else one place where it could, if there is any."""
        if isinstance(key.of, str):
            given, vacancy = self._numbers.get(key, []), self._first.vacancy
        else:
            lines = self._lines[key.of]
            given = [each for line in lines if (each := getattr(line, key.field))]
            vacancy = lines[0].vacancy
        if not given and vacancy and key.field != "cycle_time" and (node := vacancy(key.field)):
            return [Quantity(None, node)]
        return [each for each in given if each.value is not None] or given[:1]

    def _own_values(self, statements: Sequence[Statement], faults: Faults) -> dict[str, Any]:
        values: dict[str, Any] = {}

        def take(field: tuple[str, Node]) -> None:
            name, node = field
            if name in _NUMBERS or name == "build_time":
                read = _NUMBERS.get(name)
                quantity = read(node) if read else quantities.duration(node, self._unit)
                self._numbers.setdefault(NumberKey(name), []).append(quantity)
                value = quantity.value
            else:
                value = _OTHERS[name](node) if node.present else None
            if value not in (None, "", ()):
                self._agree(value, values.setdefault(name, value), node)

        faults.map(take, (each for statement in statements for each in statement.fields.items()))
        values["operators"] = int(values.get("operators", values.pop("requires_operator", 0)))
        if "limit" in values:
            values["limit"] = int(values["limit"])
        return values

    def _effects(self, parts: Sequence[tuple[str, Part, bool]]) -> tuple[Effect, ...]:
        """A cost that each of a building's rows repeats is one cost."""
        stated: dict[tuple[Any, int], list[EffectLine]] = {}
        running: dict[Any, int] = {}
        for recipe, part, is_continued in parts:
            counts = running if is_continued else {}
            for line in part.lines:
                what = (
                    recipe if line.operation in RECIPE_OPERATIONS else "",
                    line.operation,
                    line.key,
                )
                count = counts[what] = counts.get(what, 0) + 1
                stated.setdefault((what, count), []).append(line)
        self._lines = list(stated.values())
        return tuple([self._effect(what[0], lines) for (what, _), lines in stated.items()])

    def _effect(self, recipe: str, lines: Sequence[EffectLine]) -> Effect:
        first = lines[0]
        amount: Any = first.amount.value
        probability = None
        for line in lines:
            if line is not first:
                self._agree(line.amount.value, amount, line.amount.node)
            if (chance := line.probability) is None or chance.value is None:
                continue
            if line.operation != PRODUCE and chance.value != 1:
                cause = f"only an output can have a probability, and this is a {line.operation!r}"
                raise chance.node.error(cause)
            probability = chance.value if probability is None else probability
            self._agree(chance.value, probability, chance.node)
        probability = 1.0 if probability is None else probability
        return Effect(
            first.operation, first.key, amount, first.stock, first.label, recipe, probability
        )

    def _cycle_times(self, parts: Sequence[tuple[str, Part, bool]]) -> dict[str, float]:
        """A time that stands with no recipe is that of each recipe which has none."""
        shared: list[Quantity] = []
        own: dict[str, list[Quantity]] = {}
        with_lines = set()
        for recipe, part, _ in parts:
            if is_recipe := part.is_recipe:
                with_lines.add(recipe)
            times = own.setdefault(recipe, []) if is_recipe or recipe else shared
            if part.cycle_time:
                times.append(quantities.cycle_time(part.cycle_time, self._unit, part.speed))
        values: dict[str, float] = {}
        for recipe, times in own.items():
            if recipe in with_lines:
                times += () if any(time.value for time in times) else shared
                self._numbers[NumberKey("cycle_time", recipe)] = times
                for value, node, _, _ in times:
                    if value:
                        self._agree(value, values.setdefault(recipe, value), node)
        return values

    def _agree(self, value: Any, earlier: Any, node: Node) -> None:
        if value != earlier:
            new, old = (exact(v) if type(v) is float else repr(v) for v in (value, earlier))
            record = "row" if node.tree.format == "table" else "record"
            cause = f"is {new}, but {old} in an earlier {record} of {self._first.id}"
            raise node.error(cause, "Give it once. If these are two buildings, give each an id.")


@dataclass
class Reading:
    """The buildings of a source, and the other files without which they would not load."""

    found: list[Found] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    needed: set[Path] = field(default_factory=set)
    unused: dict[str, str] = field(default_factory=dict)  # fields with numbers, and a file of each
    time_units: dict[float, str] = field(default_factory=dict)  # in seconds, and a file of each

    @property
    def ids(self) -> set[str]:
        return {each.building.id for each in self.found}

    @property
    def files(self) -> set[str]:
        return {each.building.file for each in self.found}

    def absorb(self, *others: "Reading") -> "Reading":
        for other in others:
            self.found += other.found
            self.findings += other.findings
            self.needed |= other.needed
            self.time_units |= other.time_units
            self.unused = other.unused | self.unused
        return self


def assemble(statements: Sequence[Statement]) -> Reading:
    """One building for each id, in the order of their first records."""
    groups: dict[object, list[Statement]] = {}
    for each in statements:
        # In our JSON formats a record is a whole building, so an id that repeats is a fault.
        groups.setdefault(each.id if each.format == TABLE else id(each), []).append(each)
    limits.refuse_above(limits.BUILDINGS, len(groups), "buildings")
    unit = _finest_unit(statements)
    reading = Reading(time_units={unit: statements[0].record.tree.file} if unit else {})
    with Faults() as faults:
        reading.found = faults.map(lambda group: Found(group, unit), groups.values())
    reading.unused = unused_numbers(each.record for each in statements)
    reading.findings += _headings(dict.fromkeys(each.record.tree for each in statements))
    return reading


def read_operation(node: Node, *more: str) -> Any:
    """One of the operations, or of `more`."""
    if (operation := node.text()) in OPERATIONS:
        return operation
    if (operation := folded(operation)) not in (known := (*OPERATIONS, *more)):
        choices = listing(known, 9).replace(" and ", " or ")
        cause = f"should be {choices} (found {node.text()!r:.60})"
        raise node.error(cause if node.present else "is missing", suggest(operation, known))
    return operation


def passed_over(
    path: Path, reason: str, fix: str = "load it on its own", part: str = ""
) -> Finding:
    """The note that a file, a folder or a `part` of a file may hold buildings, but was left out."""
    subject = f"{path.name}, {part}" if part else path.name
    return Finding(
        "info",
        "passed-over",
        subject,
        f"{subject} was passed over.",
        str(path),
        reason=f"{capitalised(reason)}.",
        fix=f"If you meant it, {fix}.",
    )


def dropped_fields(dropped: Mapping[str, str]) -> Iterator[Finding]:
    """The note on the fields of Unity assets that their script no longer has."""
    if dropped:
        yield Finding(
            "warning",
            "dropped-field",
            listing(dropped, 3),
            f"The numbers under {listing(map(repr, dropped), 12)} are ignored, as in Unity.",
            next(iter(dropped.values())),
            reason="They are in the assets, but the script no longer has these fields.",
            fix="If a field was renamed, give it [FormerlySerializedAs] in the C#.",
        )


def _by_recipe(statements: Sequence[Statement]) -> list[tuple[str, Part, bool]]:
    """Each part with the name of its recipe, and whether its statement is continued."""
    parts = [(part, each.is_continued) for each in statements for part in each.parts]
    nameless = [part for part, _ in parts if part.recipe is None and part.is_recipe]
    numbers = {id(part): str(n) for n, part in enumerate(nameless, 1)} if nameless[1:] else {}
    return [(part.recipe or numbers.get(id(part), ""), part, goes_on) for part, goes_on in parts]


def _headings(trees: Iterable[Tree]) -> Iterator[Finding]:
    for table in (tree for tree in trees if isinstance(tree, SheetTable) and tree.headings):
        reason = "a row with nothing but a name is taken for a heading"
        names = listing(map(repr, table.headings), 12)
        yield passed_over(Path(table.file), reason, "fill in another cell of its row", names)


def _finest_unit(statements: Sequence[Statement]) -> float:
    """Times that name several units are all counted in the shortest."""
    builds = [(each.fields.get("build_time"), 1.0) for each in statements]
    cycles = [(part.cycle_time, part.speed) for each in statements for part in each.parts]
    units = set()
    for times in (builds, cycles):
        given = [(node, speed) for node, speed in times if node and node.present and node.value]
        units |= {quantities.unit_of(node, titled=speed == 1) for node, speed in given}
        by_unit = {quantities.unit_of(node): node for node, _ in given}
        if 0 in by_unit and (unit := max(by_unit)) > 1:
            cause = f"names no length of time, while another is {by_unit[unit].text()!r}"
            raise by_unit[0].error(cause, "Give each its unit, as in '30 s' and '2 min'.")
    return min(units - {0}, default=0)
