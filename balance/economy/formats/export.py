"""Writes changed buildings back into copies of the files that they came from."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from balance.economy.formats.catalogue import read_catalogue
from balance.economy.formats.found import Number, Reading
from balance.economy.formats.json_records import as_effect_record, as_facility_record
from balance.economy.formats.origin import CatalogueChanges, Origin, no_place, refused
from balance.economy.formats.sheets.long import as_long_table
from balance.economy.spec import Building, Catalogue, millionths
from balance.errors import DataError, Fault, Faults
from balance.files.mapping import MAPPING_FILE
from balance.files.paths import natural_order, relative_name, root_of
from balance.files.reading import read_bytes
from balance.files.write_back import rewritten
from balance.files.writing import write_file
from balance.formatting import listing


def export_catalogue(catalogue: Catalogue, folder: Path) -> None:
    """Fill an empty folder with files that load as `catalogue`.

    The source's files keep their relative paths, and differ only in the changed numbers.
    Buildings that the source lacks go in new files, named so as to load last.
    """
    origin: Origin | None = catalogue.origin
    source, mapping = origin.read_again() if origin else (Reading(), None)
    writes, faults = CatalogueChanges(source).plan(catalogue.buildings.values())
    known = source.ids
    added = [building for building in catalogue.buildings.values() if building.id not in known]
    with Faults() as gathered:
        for cause, file, place, fix in (*faults, *_unwritable_in_new_files(added)):
            gathered.add(cause, file=file, place=place, fix=fix)
    files: dict[Path, bytes] = {}
    if origin:
        paths = {*source.needed, *(found.path for found in source.found)}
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
    buildings = list(buildings)
    if catalogue.origin is None:
        return list(_unwritable_in_new_files(buildings))
    added = [each for each in buildings if each.id not in catalogue.origin.ids]
    return [*catalogue.origin.changes.plan(buildings)[1], *_unwritable_in_new_files(added)]


def _unwritable_in_new_files(buildings: Sequence[Building]) -> Iterator[Fault]:
    for building in buildings:
        if building.format == "effects" and building.build_time:
            reason = no_place(Number("build_time"))
            yield refused(f"{building.id}.build_time", reason, building.file)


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
