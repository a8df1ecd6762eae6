"""The files that a catalogue was read from: where its changed numbers go, or why they cannot."""

import copy
import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from balance.economy.formats.found import Found, Number, Reading
from balance.economy.formats.sources import read_source
from balance.economy.spec import RECIPE_OPERATIONS, Building
from balance.errors import DataError, Fault
from balance.files.mapping import FileMapping
from balance.files.paths import user_path
from balance.files.reading import Settings
from balance.files.tree import Node
from balance.files.write_back import Slot, refusal
from balance.files.writing import changed_since_loaded
from balance.formatting import listing

_OWN_NUMBERS = ("build_time", "operators", "cost_growth", "limit")
_CREW_FLAG = Number("requires_operator")


class NumberChange(NamedTuple):
    found: Found
    number: Number
    value: float

    @property
    def name(self) -> str:
        return parameter_name(self.found.building, self.number)


class CatalogueChanges:
    """Compares buildings with what their source holds. Its indexes are made once, when needed."""

    def __init__(self, reading: Reading) -> None:
        self._found = {each.building.id: each for each in reading.found}

    def plan(self, buildings: Iterable[Building]) -> tuple[list[tuple[Node, Any]], list[Fault]]:
        """What to write where, and a fault for each number that cannot be, placed by its name."""
        changes = [
            NumberChange(found, number, value)
            for building in buildings
            if (found := self._found.get(building.id)) and found.building != building
            for number, value in _differences(found.building, building)
        ]
        slots = [list(_slots(change)) for change in changes]
        # By owner, since a number that several buildings share may change for all of them at once.
        planned = {
            (change.found.building.id, change.number, slot.node.address): slot.written(change.value)
            for change, own in zip(changes, slots, strict=True)
            for slot, _ in own
        }
        writes: list[tuple[Node, Any]] = []
        faults = []
        for change, own in zip(changes, slots, strict=True):
            reasons = (self._refusal(change, slot, value, planned) for slot, value in own)
            if reason := next(filter(None, reasons), "") if own else no_place(change.number):
                file = own[0][0].node.tree.file if own else change.found.building.file
                faults.append(refused(change.name, reason, file))
            writes += ((slot.node, value) for slot, value in own)
        return writes, faults

    def _refusal(
        self, change: NumberChange, slot: Slot, value: Any, planned: Mapping[Any, float]
    ) -> str:
        node = slot.node
        if reason := refusal(node, value, self._read):
            return reason
        others = [
            parameter_name(self._found[building].building, number)
            for building, number in self._owners[node.address]
            if planned.get((building, number, node.address)) != slot.written(change.value)
            and number != _CREW_FLAG
        ]
        if others:
            return f"the number in {node.place} is also that of {listing(dict.fromkeys(others))}"
        return ""

    @cached_property
    def _owners(self) -> dict[Hashable, list[tuple[str, Number]]]:
        owners = defaultdict(list)
        for building, found in self._found.items():
            for number, slots in found.slots.items():
                for slot in slots:
                    owners[slot.node.address].append((building, number))
        return owners

    @cached_property
    def _read(self) -> set[Hashable]:
        """The address of each value that the buildings rest on."""
        slots = (slot for f in self._found.values() for each in f.slots.values() for slot in each)
        trees = {slot.node.tree for slot in slots}
        return {tree.address(steps) for tree in trees for steps in tree.used}


def parameter_name(building: Building, number: Number) -> str:
    if isinstance(number.of, str):
        return ".".join(filter(None, (building.id, number.of, number.field)))
    effect = building.effects[number.of]
    word = effect.operation if number.field == "amount" else number.field
    recipe = effect.recipe if effect.operation in RECIPE_OPERATIONS else ""
    return ".".join(filter(None, (building.id, recipe, word, effect.key)))


def no_place(number: Number) -> str:
    return f"the data has no {number.field.replace('_', ' ')} for this building"


def refused(name: str, reason: str, file: str) -> Fault:
    fix = "" if reason.endswith(".") else "Change it in your own file, or vary another number."
    return Fault(f"cannot be written, because {reason}", file, name, fix)


def _differences(old: Building, new: Building) -> Iterator[tuple[Number, float]]:
    """The numbers of `old` that `new` has changed. An effect that `new` no longer has gets 0."""
    remaining = defaultdict(list)
    for effect in reversed(new.effects):
        remaining[effect.operation, effect.recipe, effect.key].append(effect)
    for position, effect in enumerate(old.effects):
        same = remaining[effect.operation, effect.recipe, effect.key]
        wanted = same.pop() if same else None
        if (amount := wanted.amount if wanted else 0) != effect.amount:
            yield Number("amount", position), amount
        if wanted and wanted.probability != effect.probability:
            yield Number("probability", position), wanted.probability
    for recipe, time in new.cycle_times.items():
        if time != old.cycle_times.get(recipe):
            yield Number("cycle_time", recipe), time
    for name in _OWN_NUMBERS:
        if getattr(new, name) not in (getattr(old, name), None):
            yield Number(name), getattr(new, name)


def _slots(change: NumberChange) -> Iterator[tuple[Slot, Any]]:
    """Each place of a number, with what has to stand there."""
    slots = change.found.slots.get(change.number, ())
    if change.number.field == "operators" and (flags := change.found.slots.get(_CREW_FLAG, ())):
        # The game may know only the flag, so that is used where it can say enough.
        flag_is_enough = change.value <= 1 and not any(slot.node.present for slot in slots)
        if flag_is_enough or slots:
            for flag in (flag for flag in flags if flag_is_enough or flag.node.present):
                is_number = type(flag.node.value) is not bool and flag.node.text().isdecimal()
                yield flag, float(change.value > 0) if is_number else change.value > 0
        slots = () if flag_is_enough else slots
    yield from ((slot, slot.written(change.value)) for slot in slots)


class Origin:
    """A source on disk and its mapping, with a digest of the buildings that they gave."""

    def __init__(self, source: Path, mapping: Settings | None, reading: Reading) -> None:
        self.source = source
        is_file = mapping is not None and not isinstance(mapping, Mapping)
        self.mapping = user_path(mapping).absolute() if is_file else copy.deepcopy(mapping)
        self._reading: Reading | None = reading
        self._fingerprint = _fingerprint(reading)
        self.ids = reading.ids

    @cached_property
    def changes(self) -> CatalogueChanges:
        return CatalogueChanges(self._reading or self.read_again()[0])

    def read_again(self) -> tuple[Reading, FileMapping | None]:
        """The files as they are now, so that no edit is undone. The buildings must be the same."""
        try:
            reading, mapping = read_source(self.source, self.mapping)
        except DataError as error:
            raise changed_since_loaded(self.source, error) from None
        if _fingerprint(reading) != self._fingerprint:
            raise changed_since_loaded(self.source)
        return reading, mapping

    def __getstate__(self) -> dict[str, Any]:
        """Workers are not sent the files' trees."""
        return {name: value for name, value in vars(self).items() if name != "changes"} | {
            "_reading": None
        }


def _fingerprint(reading: Reading) -> str:
    names = [field.name for field in fields(Building) if field.compare]
    values = [[getattr(found.building, name) for name in names] for found in reading.found]
    return hashlib.sha256(ascii(values).encode()).hexdigest()
