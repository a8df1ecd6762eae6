"""Writes changed buildings back in the format that they came in."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from balance.economy.formats.catalogue import fingerprint, read_catalogue
from balance.economy.formats.found import Found, Reading
from balance.economy.formats.records import as_effect_record, as_facility_record
from balance.economy.formats.sources import read_source
from balance.economy.formats.tables.grid import OPTIONAL, REQUIRED
from balance.economy.spec import OPERATIONS, Building, Catalogue
from balance.errors import DataError, Faults
from balance.files.folders import natural_order, relative_name, root_of
from balance.files.numbers import write_number
from balance.files.reading import read_bytes
from balance.files.text_edit import digits
from balance.files.writing import write_file
from balance.formatting import listing


def export_catalogue(catalogue: Catalogue, folder: Path) -> None:
    """Fill an empty folder with files that load as `catalogue`.

    The source's files keep their relative paths, and differ only in the changed numbers.
    Buildings that the source lacks go in new files, named so as to load last.
    """
    source = _source_as_loaded(catalogue)
    files: dict[Path, bytes] = {}
    if catalogue.source:
        root = root_of(catalogue.source)
        files = {relative_name(path, root): data for path, data in _edited(source, catalogue)}
    known = source.ids
    added = [building for building in catalogue.buildings.values() if building.id not in known]
    for name, content in (files | dict(_new_files(added, list(files)))).items():
        write_file(folder / name, content)
    _verify(catalogue, read_catalogue(folder))


def _source_as_loaded(catalogue: Catalogue) -> Reading:
    if catalogue.source is None:
        return Reading()
    cause, fix = "has changed since it was loaded", "Load it again, and repeat the change."
    try:
        reading = read_source(catalogue.source)
    except DataError as error:
        raise DataError(f"{cause} ({error.faults[0]})", file=catalogue.source, fix=fix) from None
    if fingerprint(reading) != catalogue.fingerprint:
        raise DataError(cause, file=catalogue.source, fix=fix)
    return reading


def _edited(source: Reading, catalogue: Catalogue) -> list[tuple[Path, bytes]]:
    contents = {path: read_bytes(path) for path in source.needed}
    with Faults() as faults:
        for path, group in groupby(source.found, key=lambda found: found.path):
            numbers: dict[Hashable, float] = {}
            for found in group:
                with faults.caught():
                    numbers |= _changes(found, catalogue.buildings.get(found.building.id))
            content = read_bytes(path)
            contents[path] = found.editor(content, numbers) if numbers and found.editor else content
    return list(contents.items())


def _changes(found: Found, wanted: Building | None) -> dict[Hashable, float]:
    """The new number for each slot. A line that `wanted` no longer has gets 0."""
    if wanted is None:
        return {}
    amounts = defaultdict(list)
    for effect in reversed(wanted.effects):
        amounts[effect.operation, effect.key].append(effect.amount)
    numbers: dict[Hashable, float] = {}
    for effect, slot in zip(found.building.effects, found.amount_slots, strict=True):
        remaining = amounts[effect.operation, effect.key]
        if (amount := remaining.pop() if remaining else 0) != effect.amount:
            _require_room(found, "amount", f"{effect.operation}.{effect.key}", amount)
            numbers[slot] = amount
    if wanted.build_time != found.building.build_time:
        if not found.time_slots:
            raise _no_build_time(wanted)
        _require_room(found, "buildTime", "build_time", wanted.build_time)
        numbers |= dict.fromkeys(found.time_slots, wanted.build_time)
    return numbers


def _require_room(found: Found, field: str, name: str, value: float) -> None:
    fits_an_int = float(value).is_integer() and value < 2**31
    if not fits_an_int and not found.holds_fractions(field):
        raise DataError(
            f"{digits(value)} cannot be written, because the game holds this number as an int",
            file=found.path,
            place=f"{found.building.id}.{name}",
            fix="Use a whole number below 2,147,483,648, or declare the field as a float in C#.",
        )


def _no_build_time(building: Building) -> DataError:
    cause = "cannot be written, because the data has no build time for this building"
    place, fix = f"{building.id}.build_time", "Leave it at 0."
    return DataError(cause, file=building.file, place=place, fix=fix)


def _new_files(
    buildings: Sequence[Building], existing: Sequence[Path]
) -> Iterator[tuple[Path, bytes]]:
    """One file for each run of buildings of one format, which keeps their order."""
    last = max(existing, key=natural_order, default=None)
    stem = f"{Path(last.parts[0]).stem}_added" if last else "buildings"
    for position, (kind, run) in enumerate(groupby(buildings, key=_format), 1):
        name = stem if position == 1 else f"{stem}_{position}"
        if kind == "table":
            yield Path(f"{name}.csv"), _table(list(run)).encode("utf-8-sig")
        else:
            record = as_facility_record if kind == "facility" else as_effect_record
            text = json.dumps(list(map(record, run)), ensure_ascii=False, indent=2, default=str)
            yield Path(f"{name}.json"), f"{text}\n".encode(errors="backslashreplace")


def _format(building: Building) -> str:
    if building.format == "effects" and building.build_time:
        raise _no_build_time(building)
    return building.format or "effects"


def _table(buildings: Sequence[Building]) -> str:
    def details(building: Building) -> dict[str, object]:
        blank = Building(building.id, building.id if building.effects else "")
        values = {name: getattr(building, name) for name in OPTIONAL}
        return {name: value for name, value in values.items() if value != getattr(blank, name)}

    rows: list[dict[str, object]] = []
    for building in buildings:
        effects = [
            {"operation": each.operation, "key": each.key, "amount": write_number(each.amount, ".")}
            for each in building.effects
        ]
        rows += [{"building": building.id, **row, **details(building)} for row in effects or [{}]]
    stream = io.StringIO()
    used = {name for row in rows for name in row}
    writer = csv.DictWriter(stream, [*REQUIRED, *(name for name in OPTIONAL if name in used)])
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    return stream.getvalue()


def _cell(value: object) -> object:
    """A leading apostrophe keeps a name from running as a formula, and is dropped on loading."""
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def _verify(wanted: Catalogue, loaded: Catalogue) -> None:
    ids = dict.fromkeys([*wanted.buildings, *loaded.buildings])
    wrong = [
        name
        for name in ids
        if _meaning(wanted.buildings.get(name)) != _meaning(loaded.buildings.get(name))
    ]
    if wrong or list(wanted.buildings) != list(loaded.buildings):
        what = f"the changes to {listing(wrong)}" if wrong else "this order of buildings"
        fix = "Only amounts, build times and new buildings are written back."
        raise DataError(f"the format cannot hold {what}", file=wanted.source, fix=fix)


def _meaning(building: Building | None) -> object:
    """All that matters of a building. A repeated line at 0 is as good as none."""
    if building is None:
        return None
    amounts = [building.amounts(operation) for operation in OPERATIONS]
    stocks = {effect.key for effect in building.effects if effect.stock}
    return replace(building, effects=()), amounts, stocks
