"""Picks, among all the kinds of record in a game's files, those that are buildings or recipes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from balance.economy.formats.drafting import vocabulary
from balance.economy.formats.drafting.groups import Group
from balance.economy.formats.drafting.processes import FLOWS, Process, own_fields, read_process
from balance.economy.formats.drafting.shapes import MOSTLY, Shape
from balance.economy.spec import CONSUME, PRODUCE

UNTOLD = "nothing tells their inputs from their outputs"

_DEEPEST = 7
_MOST_LEVELS = 30


class Lookup(NamedTuple):
    """One `[lookups.name]`, which finds a record of `target`."""

    name: str
    target: "Candidate"
    key: str
    by: str


@dataclass(eq=False)
class Candidate:
    """One `[[buildings]]` rule."""

    group: Group
    context: str
    own: Process
    recipes: list[Process] = field(default_factory=list)
    levels: list[Process] = field(default_factory=list)
    lookup: Lookup | None = None

    @property
    def processes(self) -> list[Process]:
        return [self.own, *self.recipes, *self.levels]

    @property
    def only(self) -> str:
        """A building may have all its amounts in its recipes or levels."""
        return "" if self.recipes or self.levels else self.own.only

    def names(self, *operations: str) -> set[str]:
        return {name for each in self.processes for name in each.names(*operations)}

    @property
    def operations(self) -> set[str | None]:
        return {each.operation for process in self.processes for each in process.amounts}

    def path_to(self, part: Process) -> str:
        """From the building's record. A level that is kept in series has no record of its own."""
        is_inside = self.own.shape in part.shape.up_to(None)
        return part.shape.path_from(self.own.shape) if is_inside else "$"

    @property
    def lists_both_ways(self) -> bool:
        amounts = (each for process in self.processes for each in process.amounts)
        return {CONSUME, PRODUCE} <= {each.operation for each in amounts if each.has_own_names}

    @property
    def links(self) -> set[str]:
        """The resources that one record makes and another needs: the mark of an economy."""
        return self.names(PRODUCE, "flow") & self.names(CONSUME, "cost", "upkeep", "flow")

    @property
    def values(self) -> set[int]:
        """Tells whether two candidates hold the very same data, as one refers to the other."""
        holders = (each.holder for process in self.processes for each in process.amounts)
        containers = (each.value for holder in holders for each in holder.samples)
        return {id(each) for each in containers if isinstance(each, list | dict)}

    @property
    def merit(self) -> tuple[object, ...]:
        amounts = [each for process in self.processes for each in process.amounts]
        flows = sum(len(each.names) for each in amounts if each.operation in FLOWS)
        is_guessed = any(each.is_guessed for each in self.processes)
        is_wanted = not self.is_of_another_kind
        size = sum(len(each.names) for each in amounts)
        return (
            is_wanted,
            bool(self.links),
            not is_guessed,
            flows,
            vocabulary.BUILDINGS(self.context),
            size,
        )

    @property
    def is_of_another_kind(self) -> bool:
        is_ours = vocabulary.BUILDINGS(self.context) or vocabulary.RECIPE(self.context)
        return vocabulary.OTHER_RECORDS(self.context) and not is_ours


def choose(groups: Sequence[Group]) -> tuple[list[Candidate], dict[Candidate, str]]:
    """The candidates to map, the best first; and the others, each with why it is left out."""
    found = [each for group in groups for each in _under(group.shape, group, group.name, _DEEPEST)]
    plausible = sorted(filter(_is_plausible, found), key=lambda each: each.merit, reverse=True)
    chosen: list[Candidate] = []
    left_out: dict[Candidate, str] = {}
    for each in (each for each in plausible if not _is_read_elsewhere(each, plausible)):
        if reason := chosen and _objection(each, chosen):
            left_out[each] = reason
        else:
            chosen.append(each)
            describe(each)
    return chosen, left_out


def _under(shape: Shape, group: Group, context: str, depth: int) -> Iterator[Candidate]:
    if shape.repeated:
        yield from _under(shape.repeated, group, context, depth - 1) if depth else ()
        return
    if shape.kind not in ("object", "reference") or depth <= 0:
        return
    own = read_process(shape, context)
    is_whole_game = len(shape) == 1 and shape.parent is None and "id" not in own.settings
    holders = set() if is_whole_game else {each.holder for each in own.amounts}
    inner = [
        each
        for collection in _collections(shape, holders, depth)
        for each in _under(collection, group, _context(collection, context), depth - 1)
        if each.names()
    ]
    parts = [each for each in inner if not vocabulary.BUILDINGS(each.own.shape.name)]
    levels = [each.own for each in parts if vocabulary.LEVELS(each.own.shape.name)]
    recipes = [part for each in parts for part in each.processes if part.names(*FLOWS)]
    recipes = [each for each in recipes if each not in levels and not _is_aside(each, shape)]
    if (recipes or levels) and _is_a_building(own, context, recipes, levels):
        yield Candidate(group, context, own, recipes, levels[:1])
    elif series := _levels_in_series(own, context):
        yield Candidate(group, context, own, levels=series)
    else:
        is_heading = is_whole_game and any(map(_is_plausible, inner))
        yield from [Candidate(group, context, own)] if own.amounts and not is_heading else []
        yield from inner


def _collections(shape: Shape, holders: set[Shape], depth: int) -> Iterator[Shape]:
    for each in shape.fields.values():
        if each in holders or vocabulary.TECHNICAL(each.name):
            continue
        if each.repeated:
            is_cited = each.repeated.kind == "reference"
            is_followed = depth > _DEEPEST - 3 and shape.kind != "reference"
            yield from [each] if is_followed or not is_cited else []
        elif each.kind == "object" and depth > 1:
            yield from _collections(each, holders, depth - 1)


def _context(collection: Shape, around: str) -> str:
    """The nearest name that says what kind of thing the records are."""
    kinds = (vocabulary.BUILDINGS, vocabulary.RECIPE, vocabulary.OTHER_RECORDS)
    is_telling = any(kind(collection.name) for kind in kinds)
    return collection.name if is_telling else f"{around} {collection.name}"


def _is_aside(process: Process, record: Shape) -> bool:
    is_within_another = any(vocabulary.ASIDE(each.name) for each in process.shape.up_to(record))
    return is_within_another or vocabulary.OTHER_RECORDS(process.shape.name)


def _is_a_building(
    own: Process, context: str, recipes: Sequence[Process], levels: Sequence[Process]
) -> bool:
    """Rather than a mere heading over recipes, or the whole game."""
    is_named = "id" in own.settings
    if len(own.shape) == 1 and own.shape.parent is None:
        return is_named and bool(own.names("cost") or levels)
    has_a_price = bool(own.names("cost", "upkeep"))
    are_nameless = not any("id" in each.settings for each in recipes)
    return has_a_price or (is_named and (vocabulary.BUILDINGS(context) or are_nameless))


def _is_plausible(candidate: Candidate) -> bool:
    """A setting may be called `output` or `cost` too, but it shares no names with others."""
    amounts = [each for process in candidate.processes for each in process.amounts]
    listed = [each for each in amounts if each.has_own_names and each.rule.get("amount") != 1]
    operations = candidate.operations
    several = max(len(each.shape) for each in candidate.processes) > 1
    is_called_so = vocabulary.BUILDINGS(candidate.context) or vocabulary.RECIPE(candidate.context)
    if candidate.own.shape.kind == "reference":
        return False  # Its own asset is a candidate.
    if listed:
        return operations != {"keep"} and (several or is_called_so or len(operations) > 1)
    is_priced_producer = {"cost", PRODUCE} <= operations
    return several and bool(candidate.links or is_priced_producer or is_called_so)


def _is_read_elsewhere(candidate: Candidate, all_found: Sequence[Candidate]) -> bool:
    """Recipe assets that buildings refer to are read through those buildings, if most are."""
    own = candidate.values
    for other in all_found:
        if other is not candidate and own & other.values:
            outer, inner = sorted((candidate, other), key=_follows_references, reverse=True)
            covers = len(outer.values & inner.values) >= len(inner.values) / 2
            if candidate is (inner if covers else outer) and _follows_references(outer):
                return True
    return False


def _follows_references(candidate: Candidate) -> bool:
    holders = (each.holder for process in candidate.processes for each in process.amounts)
    return any(each.kind == "reference" for holder in holders for each in holder.up_to(None)[1:])


def _objection(candidate: Candidate, chosen: Sequence[Candidate]) -> str:
    ids = set(candidate.own.ids)
    if not any(candidate.names() & each.names() for each in chosen):
        return "they share no resource with the records above"
    if candidate.is_of_another_kind:
        return "their name says that they are no buildings"
    if any(len(ids & set(each.own.ids)) > len(ids) / 2 for each in chosen):
        return "they repeat the ids of the records above"
    if candidate.names() == candidate.names(PRODUCE) == ids:
        return "each only yields itself, as a deposit does"
    if any(each.is_guessed for each in candidate.processes):
        return UNTOLD
    is_like = any(_holders(candidate) <= _holders(each) for each in chosen)
    if not candidate.names(*FLOWS) and not (is_like or vocabulary.BUILDINGS(candidate.context)):
        return "they take and make nothing"
    return ""


def _holders(candidate: Candidate) -> set[str]:
    return {each.holder.name for each in candidate.own.amounts if each.has_own_names}


def describe(candidate: Candidate) -> None:
    """Take the fields that only a building has."""
    own = candidate.own
    products = [
        each.holder for each in own.amounts if each.operation == PRODUCE and "key" in each.rule
    ]
    is_nameless = "id" not in own.settings and own.shape.parent and len(products) == 1
    if is_nameless and products[0].kind == "text" and len(products[0]) == len(own.shape):
        own.take("id", products[0])  # two ways to make one thing become two recipes
    for level in candidate.levels:
        if level.identity is None or level.identity.kind == "number":
            level.settings.pop("id", None)  # 1, 2 and 3 would be the same for every building
    for process in (candidate.own, *candidate.levels):
        for shape in list(own_fields(process)):
            setting = _setting(shape, process)
            if setting and setting[0] not in process.settings:
                process.take(*setting)


def _setting(shape: Shape, process: Process) -> tuple[str, Shape] | None:
    name = shape.name
    is_all_text = all(isinstance(each.value, str) for each in shape.samples)
    if shape.kind == "number" and any(shape.numbers) and min(shape.numbers) >= 0:
        if vocabulary.BUILD(name) and vocabulary.TIME(name) and not vocabulary.ASIDE(name):
            return "build_time", shape
        is_whole = all(number.is_integer() for number in shape.numbers)
        if (
            vocabulary.WORKERS(name)
            and not vocabulary.subject(vocabulary.WORKERS.without(name))
            and is_whole
        ):
            return "operators", shape
    elif shape.parent is not process.shape or name == "m_Name" or vocabulary.TECHNICAL(name):
        return None
    elif vocabulary.NAME(name) and shape.kind == "object" and "en" in shape.fields:
        return "name", shape.fields["en"]
    elif vocabulary.NAME(name) and is_all_text and len(set(shape.names)) > len(shape) / 2:
        return "name", shape
    elif vocabulary.CATEGORY(name) and (is_all_text or shape.kind == "reference"):
        return "category", shape
    elif vocabulary.WORKERS(name) and vocabulary.NEED(name) and shape.kind == "flag":
        return "requires_operator", shape
    elif (
        vocabulary.NEXT(name) and not vocabulary.NEED(name) and "from" not in vocabulary.words(name)
    ):
        return _upgrade_target(shape, process)
    return None


def _upgrade_target(shape: Shape, process: Process) -> tuple[str, Shape] | None:
    """A field that names another of the records, in all but the last levels."""
    if shape.kind == "reference" and process.identity:
        shape = shape.fields.get(process.identity.name, shape)
    is_a_chain = 0 < len(shape.names) < len(process.shape) and set(shape.names) <= set(process.ids)
    return ("upgrade_target", shape) if is_a_chain else None


class _Level(Shape):
    """A record as it is at one level: each series in it reads as its item for that level."""

    def __init__(self, whole: Shape, index: int, parent: Shape | None) -> None:
        super().__init__(whole.samples, whole.name, whole.step, parent)
        self._whole, self._index = whole, index

    @cached_property
    def fields(self) -> dict[str, Shape]:
        """Only those that differ by level."""
        found: dict[str, Shape] = {}
        for name, each in self._whole.fields.items():
            if _is_a_series(each):
                long_enough = (one for one in each.samples if len(one.value) > self._index)
                items = (replace(one, value=one.value[self._index]) for one in long_enough)
                found[name] = Shape(items, name, f"{each.step}[{self._index}]", self)
            elif each.kind == "object" and any(map(_is_a_series, each.fields.values())):
                found[name] = _Level(each, self._index, self)
        return found


def _levels_in_series(own: Process, context: str) -> list[Process]:
    """A process for each level, if the record has several series, and they are of one length.

    Such levels are kept field by field: `cost: [10, 20, 40]` beside `output: [1, 2, 3]`.
    """
    series = list(_series(own.shape))
    lengths: dict[object, set[int]] = {}
    for each in series:
        for sample, owner in zip(each.samples, each.owners(own.shape), strict=True):
            lengths.setdefault(owner, set()).update([len(sample.value)] if sample.value else [])
    if len(series) < 2 or own.names(PRODUCE, "flow") or any(len(n) > 1 for n in lengths.values()):
        return []
    count = min(max(max(each, default=0) for each in lengths.values()), _MOST_LEVELS)
    views = (_Level(own.shape, index, own.shape.parent) for index in range(count))
    levels = [level for view in views if (level := read_process(view, context)).amounts]
    for level in levels:
        level.settings.pop("id", None)
    if levels:
        if not any(level.names("cost") for level in levels):
            own.guesses.append("Lists of numbers are taken as levels, though none has a price.")
        own.amounts = [each for each in own.amounts if each.holder not in series]
    return levels


def _series(record: Shape) -> Iterator[Shape]:
    for each in record.fields.values():
        inner = each.fields.values() if each.kind == "object" else [each]
        if vocabulary.operation(each.name) or vocabulary.TIME(each.name):
            yield from filter(_is_a_series, inner)


def _is_a_series(shape: Shape) -> bool:
    """A list of numbers, or of tables that all have the same resources."""
    items = shape.items
    if not all(isinstance(each.value, list) for each in shape.samples) or len(items) <= len(shape):
        return False
    is_full = len(items.entries) >= MOSTLY * len(items) * len(items.fields)
    is_table = items.entries.kind == "number" and not any(map(vocabulary.AMOUNT, items.fields))
    return items.kind == "number" or (items.kind == "object" and is_table and is_full)
