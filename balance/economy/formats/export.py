"""Writes changed buildings back into copies of the files that they came from, or tells why not."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from balance.economy.formats.assembly import Found, NumberKey, Reading
from balance.economy.formats.catalogue import READINGS, read_catalogue
from balance.economy.formats.layouts import as_effect_record, as_facility_record
from balance.economy.formats.quantities import Quantity
from balance.economy.formats.sheets.long import as_long_table
from balance.economy.formats.sources import read_source
from balance.economy.spec import RECIPE_OPERATIONS, Building, Catalogue, DataOrigin, millionths
from balance.errors import DataError, Fault, Faults
from balance.files.mapping import MAPPING_FILE, FileMapping
from balance.files.paths import natural_order, relative_name, root_of
from balance.files.reading import read_bytes
from balance.files.tree import Node
from balance.files.write_back import refusal, rewritten
from balance.files.writing import changed_since_loaded, write_file
from balance.formatting import listing

_OWN_NUMBERS = ("build_time", "operators", "cost_growth", "limit")
_CREW_FLAG = NumberKey("requires_operator")
_PLACES: WeakKeyDictionary[DataOrigin, "_Places"] = WeakKeyDictionary()


def export_catalogue(catalogue: Catalogue, folder: Path) -> None:
    """Fill an empty folder with files that load as `catalogue`.

    The source's files keep their relative paths, and differ only in the changed numbers.
    Buildings that the source lacks go in new files, named so as to load last.
    """
    origin = catalogue.origin
    source, mapping = _read_again(origin) if origin else (Reading(), None)
    writes, faults = _Places(source).plan(catalogue.buildings.values())
    known = source.ids
    added = [building for building in catalogue.buildings.values() if building.id not in known]
    with Faults() as gathered:
        for cause, file, place, fix in faults:
            gathered.add(cause, file=file, place=place, fix=fix)
    files: dict[Path, bytes] = {}
    if origin:
        paths = {*source.needed, *map(Path, source.files)}
        contents = {path: read_bytes(path) for path in paths} | rewritten(writes)
        files = {relative_name(path, root_of(origin.source)): contents[path] for path in contents}
    new_files = dict(_new_files(added, list(files)))
    name = None
    if mapping:
        rules = [{"files": path.as_posix()} for path in new_files]
        name = mapping.exported_name
        files[name] = mapping.exported({"buildings": rules})
    for path, content in (files | new_files).items():
        write_file(folder / path, content)
    is_usual = name is None or (name.name.casefold() == MAPPING_FILE and len(name.parts) == 1)
    _verify(catalogue, read_catalogue(folder, mapping=None if is_usual else folder / str(name)))


def unwritable(catalogue: Catalogue, buildings: Iterable[Building]) -> list[Fault]:
    """Why an export of these buildings would be refused, judged without opening a file."""
    if (origin := catalogue.origin) is None:
        return _Places(Reading()).plan(buildings)[1]
    if origin not in _PLACES:
        _PLACES[origin] = _Places(READINGS.get(origin) or _read_again(origin)[0])
    return _PLACES[origin].plan(buildings)[1]


def _read_again(origin: DataOrigin) -> tuple[Reading, FileMapping | None]:
    """The files as they are now, so that no edit is undone. The buildings must be the same."""
    try:
        reading, mapping = read_source(origin.source, origin.mapping)
    except DataError as error:
        raise changed_since_loaded(origin.source, error) from None
    if tuple(found.building for found in reading.found) != origin.buildings:
        raise changed_since_loaded(origin.source)
    return reading, mapping


class _Write(NamedTuple):
    """One place of a changed number, with what has to stand there."""

    place: Quantity
    number: float
    value: Any


class _Places:
    """Where the numbers of a source are written. Its indexes are made once, when needed."""

    def __init__(self, reading: Reading) -> None:
        self._found = {each.building.id: each for each in reading.found}

    def plan(self, buildings: Iterable[Building]) -> tuple[list[tuple[Node, Any]], list[Fault]]:
        """What to write where, and a fault for each number that cannot be, placed by its name."""
        changes: dict[tuple[Found, NumberKey], list[_Write]] = {}
        in_new_files = []
        for building in buildings:
            if (found := self._found.get(building.id)) is None:
                if building.format == "effects" and building.build_time:
                    in_new_files.append(_refused(building, NumberKey("build_time")))
            elif found.building != building:
                for key, number in _differences(found.building, building):
                    changes[found, key] = list(_writes(found, key, number))
        faults = []
        for (found, key), writes in changes.items():
            if not writes:
                faults.append(_refused(found.building, key))
            elif reason := next(filter(None, (self._refusal(w, changes) for w in writes)), ""):
                faults.append(_refused(found.building, key, reason, writes[0].place.node.tree.file))
        values = [(each.place.node, each.value) for writes in changes.values() for each in writes]
        return values, faults + in_new_files

    def _refusal(
        self, write: _Write, changes: Mapping[tuple[Found, NumberKey], list[_Write]]
    ) -> str:
        """A number that several buildings share may change, if it does so for all of them."""
        node = write.place.node
        read = self._read if node.tree.followers(node.steps) else ()
        if reason := refusal(node, write.value, read):
            return reason
        others = [
            _name(found.building, key)
            for found, key in self._owners[node.address]
            if key != _CREW_FLAG
            and _outcome(write) not in map(_outcome, changes.get((found, key), ()))
        ]
        if others:
            return f"the number in {node.place} is also that of {listing(dict.fromkeys(others))}"
        return ""

    @cached_property
    def _owners(self) -> dict[Hashable, list[tuple[Found, NumberKey]]]:
        owners = defaultdict(list)
        for found in self._found.values():
            for key in found.numbers():
                for place in found.places(key):
                    owners[place.node.address].append((found, key))
        return owners

    @cached_property
    def _read(self) -> set[Hashable]:
        """The address of each value that the buildings rest on."""
        places = (p for f in self._found.values() for key in f.numbers() for p in f.places(key))
        trees = {place.node.tree for place in places}
        return {tree.address(steps) for tree in trees for steps in tree.used}


def _outcome(write: _Write) -> tuple[Hashable, float]:
    return write.place.node.address, write.place.written(write.number)


def _differences(old: Building, new: Building) -> Iterator[tuple[NumberKey, float]]:
    """The numbers of `old` that `new` has changed. An effect that `new` no longer has gets 0."""
    remaining = defaultdict(list)
    for effect in reversed(new.effects):
        remaining[effect.operation, effect.recipe, effect.key].append(effect)
    for position, effect in enumerate(old.effects):
        same = remaining[effect.operation, effect.recipe, effect.key]
        wanted = same.pop() if same else None
        if (amount := wanted.amount if wanted else 0) != effect.amount:
            yield NumberKey("amount", position), amount
        if wanted and wanted.probability != effect.probability:
            yield NumberKey("probability", position), wanted.probability
    for recipe, time in new.cycle_times.items():
        if time != old.cycle_times.get(recipe):
            yield NumberKey("cycle_time", recipe), time
    for name in _OWN_NUMBERS:
        if getattr(new, name) not in (getattr(old, name), None):
            yield NumberKey(name), getattr(new, name)


def _writes(found: Found, key: NumberKey, number: float) -> Iterator[_Write]:
    places = found.places(key)
    if key.field == "operators" and (flags := found.places(_CREW_FLAG)):
        # The game may know only the flag, so that is used where it can say enough.
        flag_is_enough = number <= 1 and not any(place.node.present for place in places)
        for flag in flags:
            if flag_is_enough or (places and flag.node.present):
                is_number = type(flag.node.value) is not bool and flag.node.text().isdecimal()
                yield _Write(flag, number, float(number > 0) if is_number else number > 0)
        places = [] if flag_is_enough else places
    yield from (_Write(place, number, place.written(number)) for place in places)


def _name(building: Building, key: NumberKey) -> str:
    """That of its parameter."""
    if isinstance(key.of, str):
        return ".".join(filter(None, (building.id, key.of, key.field)))
    effect = building.effects[key.of]
    word = effect.operation if key.field == "amount" else key.field
    recipe = effect.recipe if effect.operation in RECIPE_OPERATIONS else ""
    return ".".join(filter(None, (building.id, recipe, word, effect.key)))


def _refused(building: Building, key: NumberKey, reason: str = "", file: str = "") -> Fault:
    reason = reason or f"the data has no {key.field.replace('_', ' ')} for this building"
    fix = "" if reason.endswith(".") else "Change it in your own file, or vary another number."
    cause = f"cannot be written, because {reason}"
    return Fault(cause, file or building.file, _name(building, key), fix)


def _new_files(
    buildings: Sequence[Building], existing: Sequence[Path]
) -> Iterator[tuple[Path, bytes]]:
    """One file for each run of buildings of one format, which keeps their order."""
    last = max(existing, key=natural_order, default=None)
    stem = f"{Path(last.parts[0]).stem}_added" if last else "buildings"
    runs = groupby(buildings, key=lambda building: building.format or "effects")
    for position, (kind, run) in enumerate(runs, 1):
        name = stem if position == 1 else f"{stem}_{position}"
        if kind in ("effects", "facility"):
            record = as_facility_record if kind == "facility" else as_effect_record
            text = json.dumps(list(map(record, run)), ensure_ascii=False, indent=2, default=str)
            yield Path(f"{name}.json"), f"{text}\n".encode(errors="backslashreplace")
        else:
            yield Path(f"{name}.csv"), as_long_table(list(run)).encode("utf-8-sig")


def _verify(wanted: Catalogue, loaded: Catalogue) -> None:
    ids = dict.fromkeys([*wanted.buildings, *loaded.buildings])
    wrong = [
        name
        for name in ids
        if _meaning(wanted.buildings.get(name)) != _meaning(loaded.buildings.get(name))
    ]
    if wrong or list(wanted.buildings) != list(loaded.buildings):
        what = f"the changes to {listing(wrong)}" if wrong else "this order of buildings"
        fix = "Only numbers and new buildings are written back."
        raise DataError(f"the format cannot hold {what}", file=wanted.source, fix=fix)


def _meaning(building: Building | None) -> object:
    """All that matters of a building, as finely as the engine counts. An amount of 0 is none."""
    if building is None:
        return None
    effects = [effect for effect in building.effects if millionths(effect.amount)]
    lines = sorted(
        (
            each.recipe,
            each.operation,
            each.key,
            each.stock,
            millionths(each.amount),
            round(each.probability, 12),
        )
        for each in effects
    )
    recipes = {each.recipe for each in effects if each.recipe in building.recipes}
    times = {
        name: millionths(time) for name, time in building.cycle_times.items() if name in recipes
    }
    rest = replace(
        building, effects=(), cycle_times=times, build_time=millionths(building.build_time)
    )
    return rest, lines
