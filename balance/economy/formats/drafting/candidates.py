"""Picks, among all the kinds of record in a game's files, those that are buildings or recipes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from balance.economy.formats.drafting import words
from balance.economy.formats.drafting.amounts import FLOWS, FoundAmounts
from balance.economy.formats.drafting.groups import FileGroup
from balance.economy.formats.drafting.processes import Process, read_process, take_building_fields
from balance.economy.formats.drafting.shapes import MOSTLY, Shape
from balance.economy.spec import CONSUME, PRODUCE

UNTOLD = "nothing tells their inputs from their outputs"

_DEEPEST = 7
_MOST_LEVELS = 30


class Lookup(NamedTuple):
    """One `[lookups.name]`, which finds a record of `target`."""

    name: str
    target: "RuleCandidate"
    key: str
    by: str


@dataclass(eq=False)
class RuleCandidate:
    """One `[[buildings]]` rule."""

    group: FileGroup
    context: str
    own: Process
    recipes: list[Process] = field(default_factory=list)
    levels: list[Process] = field(default_factory=list)
    lookup: Lookup | None = None

    @property
    def processes(self) -> list[Process]:
        return [self.own, *self.recipes, *self.levels]

    @property
    def amounts(self) -> list[FoundAmounts]:
        return [each for process in self.processes for each in process.amounts]

    @property
    def operations(self) -> set[str | None]:
        return {each.operation for each in self.amounts}

    def names(self, *operations: str) -> set[str]:
        return {name for each in self.processes for name in each.names(*operations)}

    @property
    def only(self) -> str:
        """A building may have all its amounts in its recipes or levels."""
        return "" if self.recipes or self.levels else self.own.only

    @property
    def links(self) -> set[str]:
        """The resources that one record makes and another needs: the mark of an economy."""
        return self.names(PRODUCE, "flow") & self.names(CONSUME, "cost", "upkeep", "flow")

    @property
    def is_guessed(self) -> bool:
        return any(each.is_guessed for each in self.processes)

    @property
    def is_of_another_kind(self) -> bool:
        return words.OTHER_RECORDS(self.context) and not words.is_called_ours(self.context)

    def path_to(self, part: Process) -> str:
        """From the building's record. A level that is kept in series has no record of its own."""
        is_inside = self.own.shape in part.shape.up_to(None)
        return part.shape.path_from(self.own.shape) if is_inside else "$"


def choose(groups: Sequence[FileGroup]) -> tuple[list[RuleCandidate], dict[RuleCandidate, str]]:
    """The candidates to map, the best first; and the others, each with why it is left out."""
    found = [each for group in groups for each in _under(group.shape, group, group.name, _DEEPEST)]
    plausible = sorted(filter(_is_plausible, found), key=_merit, reverse=True)
    chosen: list[RuleCandidate] = []
    left_out: dict[RuleCandidate, str] = {}
    for each in (each for each in plausible if not _is_read_elsewhere(each, plausible)):
        if reason := chosen and _reason_to_leave_out(each, chosen):
            left_out[each] = reason
        else:
            chosen.append(_as_buildings(each))
    _join(chosen, left_out)
    return chosen, left_out


def _under(shape: Shape, group: FileGroup, context: str, depth: int) -> Iterator[RuleCandidate]:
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
    parts = [each for each in inner if not each.own.shape.says(words.BUILDINGS)]
    levels = [each.own for each in parts if each.own.shape.says(words.LEVELS)]
    recipes = [part for each in parts for part in each.processes if part.names(*FLOWS)]
    recipes = [each for each in recipes if each not in levels and not _is_aside(each, shape)]
    if (recipes or levels) and _is_a_building(own, context, recipes, levels):
        yield RuleCandidate(group, context, own, recipes, levels[:1])
    elif series := _levels_in_series(own, context):
        yield RuleCandidate(group, context, own, levels=series)
    else:
        is_heading = is_whole_game and any(map(_is_plausible, inner))
        yield from [RuleCandidate(group, context, own)] if own.amounts and not is_heading else []
        yield from inner


def _collections(shape: Shape, holders: set[Shape], depth: int) -> Iterator[Shape]:
    for each in shape:
        if each in holders or each.says(words.TECHNICAL):
            continue
        if each.repeated:
            is_cited = each.repeated.kind == "reference"
            is_followed = depth > _DEEPEST - 3 and shape.kind != "reference"
            yield from [each] if is_followed or not is_cited else []
        elif each.kind == "object" and depth > 1:
            yield from _collections(each, holders, depth - 1)


def _context(collection: Shape, around: str) -> str:
    """The nearest name that says what kind of thing the records are."""
    is_telling = collection.says(words.BUILDINGS, words.RECIPE, words.OTHER_RECORDS)
    return collection.name if is_telling else f"{around} {collection.name}"


def _is_aside(process: Process, record: Shape) -> bool:
    is_within_another = any(each.says(words.ASIDE) for each in process.shape.up_to(record))
    return is_within_another or process.shape.says(words.OTHER_RECORDS)


def _is_a_building(
    own: Process, context: str, recipes: Sequence[Process], levels: Sequence[Process]
) -> bool:
    """Rather than a mere heading over recipes, or the whole game."""
    is_named = "id" in own.settings
    if len(own.shape) == 1 and own.shape.parent is None:
        return is_named and bool(own.names("cost") or levels)
    has_a_price = bool(own.names("cost", "upkeep"))
    are_nameless = not any("id" in each.settings for each in recipes)
    return has_a_price or (is_named and (words.BUILDINGS(context) or are_nameless))


def _is_plausible(candidate: RuleCandidate) -> bool:
    """A setting may be called `output` or `cost` too, but it shares no names with others."""
    if candidate.own.shape.kind == "reference":
        return False  # Its own asset is a candidate.
    operations, is_called_so = candidate.operations, words.is_called_ours(candidate.context)
    several = max(len(each.shape) for each in candidate.processes) > 1
    if any(each.has_own_names and each.rule.get("amount") != 1 for each in candidate.amounts):
        return operations != {"keep"} and (several or is_called_so or len(operations) > 1)
    return several and bool(candidate.links or {"cost", PRODUCE} <= operations or is_called_so)


def _merit(candidate: RuleCandidate) -> tuple[object, ...]:
    flows = sum(len(each.names) for each in candidate.amounts if each.operation in FLOWS)
    size = sum(len(each.names) for each in candidate.amounts)
    chiefly = not candidate.is_of_another_kind, bool(candidate.links), not candidate.is_guessed
    return *chiefly, flows, words.BUILDINGS(candidate.context), size


def _is_read_elsewhere(candidate: RuleCandidate, all_found: Sequence[RuleCandidate]) -> bool:
    """Recipe assets that buildings refer to are read through those buildings, if most are."""

    def data(one: RuleCandidate) -> set[int]:
        values = (sample.value for each in one.amounts for sample in each.holder.samples)
        return {id(each) for each in values if isinstance(each, list | dict)}

    def refers(one: RuleCandidate) -> bool:
        around = (shape for each in one.amounts for shape in each.holder.up_to(None)[1:])
        return any(shape.kind == "reference" for shape in around)

    own = data(candidate)
    for other in all_found:
        if other is not candidate and (common := own & data(other)):
            outer, inner = sorted((candidate, other), key=refers, reverse=True)
            covers = len(common) >= len(data(inner)) / 2
            if candidate is (inner if covers else outer) and refers(outer):
                return True
    return False


def _reason_to_leave_out(candidate: RuleCandidate, chosen: Sequence[RuleCandidate]) -> str:
    ids = set(candidate.own.ids)
    if not any(candidate.names() & each.names() for each in chosen):
        return "they share no resource with the records above"
    if candidate.is_of_another_kind:
        return "their name says that they are no buildings"
    if any(len(ids & set(each.own.ids)) > len(ids) / 2 for each in chosen):
        return "they repeat the ids of the records above"
    if candidate.names() == candidate.names(PRODUCE) == ids:
        return "each only yields itself, as a deposit does"
    if candidate.is_guessed:
        return UNTOLD
    is_like = any(_holders(candidate) <= _holders(each) for each in chosen)
    if not candidate.names(*FLOWS) and not (is_like or words.BUILDINGS(candidate.context)):
        return "they take and make nothing"
    return ""


def _holders(candidate: RuleCandidate) -> set[str]:
    return {each.holder.name for each in candidate.own.amounts if each.has_own_names}


def _as_buildings(candidate: RuleCandidate) -> RuleCandidate:
    """Complete a candidate that is chosen."""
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
        take_building_fields(process)
    return candidate


def _join(chosen: list[RuleCandidate], left_out: dict[RuleCandidate, str]) -> None:
    """Join recipes to buildings that are listed apart, if a field of one has the other's ids."""
    flat = [each for each in (*chosen, *left_out) if each.own.ids and len(each.processes) == 1]
    books = [each for each in flat if each in chosen and each.names(*FLOWS)]
    priced = [each for each in flat if each.names("cost", "upkeep") and not each.names(PRODUCE)]
    for book in books:
        for machines in (each for each in priced if not each.is_of_another_kind):
            name = "machine" + "s" * sum(each.lookup is not None for each in books)
            if machines is not book and _joined(book, machines, name):
                if left_out.pop(machines, None):
                    chosen.append(_as_buildings(machines))
                break


def _joined(book: RuleCandidate, machines: RuleCandidate, name: str) -> bool:
    recipe, machine = book.own, machines.own
    own_id, machine_id = recipe.settings["id"], machine.settings["id"]
    if set(recipe.ids) & set(machine.ids):
        return False  # Buildings are then what the recipes make, and one id would mean both.
    if link := _citing(recipe, machine.ids):
        recipe.used.add(link)
        by = link.path_from(recipe.shape).replace("[*]", "[0]")
        is_shared = len(link) > len(link.owners(recipe.shape))
        building, lookup = by, Lookup(name, machines, machine_id, by)
    elif (link := _citing(machine, recipe.ids)) and machine_id != "~":
        machine.used.add(link)
        is_shared = len(link.names) > len(set(link.names))
        building = f"${name}{machine_id[1:]}"
        lookup = book.lookup = Lookup(name, machines, link.path_from(machine.shape), own_id)
    else:
        return False
    for setting in ("name", "category"):  # which would be the building's
        recipe.settings.pop(setting, None)
    recipe.settings |= {"id": [building, own_id], "recipe": own_id}
    if is_shared:
        recipe.guesses.append("A recipe that several buildings can run is given to the first only.")
    speeds = (each for each in machine.free_fields if each.says(words.SPEED) and each.numbers)
    if (speed := next(speeds, None)) and "cycle_time" in recipe.settings:
        machine.used.add(speed)
        book.lookup = lookup
        recipe.settings["speed"] = f"${name}{speed.path_from(machine.shape)[1:]}"
    return True


def _citing(process: Process, ids: Sequence[str]) -> Shape | None:
    """The field, or the items of the list, whose values are among these ids."""
    known = set(ids)
    for shape in process.free_fields:
        cited = shape.single
        is_code = cited.kind == "number" and words.is_called_ours(shape.name)
        is_link = (is_code or cited.kind in ("text", "reference")) and not shape.says(words.ASIDE)
        if is_link and sum(name in known for name in cited.names) >= MOSTLY * len(cited) > 0:
            return cited
    return None


class _AtLevel(Shape):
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
            elif each.kind == "object" and any(map(_is_a_series, each)):
                found[name] = _AtLevel(each, self._index, self)
        return found


def _levels_in_series(own: Process, context: str) -> list[Process]:
    """A process for each level, if the record has several series, and they are of one length.

    Such levels are kept field by field: `cost: [10, 20, 40]` beside `output: [1, 2, 3]`.
    """
    telling = (each for each in own.shape if each.operation or each.says(words.TIME))
    inner = (one for each in telling for one in (each if each.kind == "object" else [each]))
    series = list(filter(_is_a_series, inner))
    lengths: dict[object, set[int]] = {}
    for each in series:
        for sample, owner in each.within(own.shape):
            lengths.setdefault(owner, set()).update([len(sample.value)] if sample.value else [])
    if len(series) < 2 or own.names(PRODUCE, "flow") or any(len(n) > 1 for n in lengths.values()):
        return []
    count = min(max(max(each, default=0) for each in lengths.values()), _MOST_LEVELS)
    views = (_AtLevel(own.shape, index, own.shape.parent) for index in range(count))
    levels = [level for view in views if (level := read_process(view, context)).amounts]
    for level in levels:
        level.settings.pop("id", None)
    if levels:
        if not any(level.names("cost") for level in levels):
            own.guesses.append("Lists of numbers are taken as levels, though none has a price.")
        own.amounts = [each for each in own.amounts if each.holder not in series]
    return levels


def _is_a_series(shape: Shape) -> bool:
    """A list of numbers, or of tables that all have the same resources."""
    items = shape.items
    if not all(isinstance(each.value, list) for each in shape.samples) or len(items) <= len(shape):
        return False
    is_full = len(items.entries) >= MOSTLY * len(items) * len(items.fields)
    is_table = items.entries.kind == "number" and not any(map(words.AMOUNT, items.fields))
    return items.kind == "number" or (items.kind == "object" and is_table and is_full)
