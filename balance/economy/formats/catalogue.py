"""From any source to a checked `Catalogue`."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from balance import limits
from balance.economy.formats.assembly import Found, Reading
from balance.economy.formats.json_files import json_buildings
from balance.economy.formats.mapped import KINDS, read_mapped
from balance.economy.formats.sheets import read_frame
from balance.economy.formats.sources import CARD_GAME, FORMATS, read_source
from balance.economy.spec import Building, Catalogue, DataOrigin
from balance.errors import MOST_SUGGESTIONS, DataError, Faults, Source, suggest
from balance.files.mapping import FileMapping
from balance.files.opening import memory_tree
from balance.files.paths import shown_name, user_path
from balance.files.reading import Settings
from balance.files.tree import spellings
from balance.findings import Finding, unused_numbers_finding
from balance.formatting import listing
from balance.process import rare_garbage_collection

BuildingSource: TypeAlias = Source | pd.DataFrame | Sequence[Any] | Mapping[str, Any]

READINGS: WeakKeyDictionary[DataOrigin, Reading] = WeakKeyDictionary()
"""The places of each origin's numbers. They stay in this process: workers are sent no trees."""

_IN_MEMORY = "buildings"
_MISSPELT = 0.8
_GENERIC_NAMES = {"buildings", "batiments", "facilities", "assets", "data"}


@rare_garbage_collection()
def read_catalogue(
    source: BuildingSource, base: Catalogue | None = None, mapping: Settings | None = None
) -> Catalogue:
    """The buildings of a file, a folder, a DataFrame, or lists and dicts.

    With `base`, the result holds its buildings and then the new ones. A few new buildings need
    not use every path of their mapping.
    """
    is_mapped = mapping is not None
    if isinstance(source, str | os.PathLike):
        path = _located(source)
        reading, used = read_source(path, mapping, strict=base is None)
        start = base or Catalogue(_name(path), {}, path, origin=_origin(path, mapping, reading))
        is_mapped = used is not None and "buildings" in used.top.written
    else:
        reading = _read_values(source, mapping, strict=base is None)
        start = base or Catalogue("economy", {})
    buildings, unknown = _joined(start.buildings, reading.found)
    unused = unused_numbers_finding(reading.unused, is_mapped=is_mapped)
    findings = (*start.findings, *reading.findings, *unknown, *unused)
    catalogue = replace(start, buildings=buildings, findings=findings)
    limits.refuse_above(limits.KEYS, len(catalogue.keys), "keys", file=catalogue.source)
    return catalogue


def _located(source: Source) -> Path:
    """Absolute, so that an export finds it again after a change of working folder."""
    text = os.path.abspath(user_path(source))  # noqa: PTH100, as links keep their names
    forms = (text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text))
    try:
        return next((Path(form) for form in forms if Path(form).exists()), Path(text))
    except OSError as error:
        raise DataError(f"cannot be read ({error.strerror})", file=text[:200]) from None


def _origin(path: Path, mapping: Settings | None, reading: Reading) -> DataOrigin:
    is_file = mapping is not None and not isinstance(mapping, Mapping)
    kept: Any = user_path(mapping).absolute() if is_file else deepcopy(mapping)
    origin = DataOrigin(path, kept, tuple(found.building for found in reading.found))
    READINGS[origin] = reading
    return origin


def _name(path: Path) -> str:
    name = path.name if path.is_dir() else path.stem
    return shown_name(path.parent.name or name if name.casefold() in _GENERIC_NAMES else name)


def _read_values(source: Any, mapping: Settings | None, *, strict: bool) -> Reading:
    if mapping is not None:
        reading, _ = read_mapped(FileMapping(mapping, source, KINDS), strict=strict)
    elif isinstance(source, pd.DataFrame):
        reading = read_frame(source)
    elif not isinstance(source, Mapping | Sequence | np.ndarray | pd.Series):
        raise DataError(f"a path is needed here, or a table or a list, not {type(source).__name__}")
    else:
        reading = json_buildings(memory_tree(source, _IN_MEMORY), expected=True)
        if not reading.found and _are_rows(source):
            reading = read_frame(pd.DataFrame(list(source), dtype=object))
    if not reading.found and spellings(source).keys() & {"cards", "matters", "reactions"}:
        raise DataError("this is a card game, not buildings", fix=CARD_GAME)
    if not reading.found:
        raise DataError("no buildings were given", fix=FORMATS)
    for found in reading.found:
        found.building = replace(found.building, file="")
    reading.unused = dict.fromkeys(reading.unused, "")
    return reading


def _are_rows(source: Any) -> bool:
    is_list = isinstance(source, list | tuple) and len(source) > 0
    return is_list and all(isinstance(row, Mapping) and row for row in source)


def _joined(
    known: Mapping[str, Building], new: Sequence[Found]
) -> tuple[dict[str, Building], list[Finding]]:
    limits.refuse_above(limits.BUILDINGS, len(known) + len(new), "buildings")
    buildings = dict(known)
    with Faults() as faults:
        for found in new:
            building = found.building
            if (first := buildings.setdefault(building.id, building)) is not building:
                elsewhere = (
                    f", also in {first.file}" if first.file not in ("", building.file) else ""
                )
                cause = f"the id {building.id!r} is used twice{elsewhere}"
                fix = "Give each building an id of its own."
                faults.add(cause, file=building.file, place=found.record.place, fix=fix)
        unknown = _link(buildings, new, faults)
        for cycle in _upgrade_cycles(buildings):
            cause = f"the upgrades form a cycle: {' -> '.join([*cycle, cycle[0]])}"
            fix = "Leave the upgrade target of the last level empty."
            faults.add(cause, file=buildings[cycle[-1]].file, fix=fix)
    return buildings, list(_unknown_requirements(unknown))


def _link(buildings: dict[str, Building], new: Sequence[Found], faults: Faults) -> dict[str, str]:
    """Turn the names under `upgrade_target` and `requires` into ids.

    A game may require what is no building, such as a level. That is left out, and returned.
    """
    linked = [each for each in new if each.building.upgrade_target or each.building.requires]
    if not linked:
        return {}
    names = Counter(each.name.casefold() for each in buildings.values())
    ids = {b.name.casefold(): b.id for b in buildings.values() if names[b.name.casefold()] == 1}
    unknown: dict[str, str] = {}
    suggestions = 0
    for found in linked:
        building = found.building
        named = filter(None, (building.upgrade_target, *building.requires))
        meant = {name: name if name in buildings else ids.get(name.casefold()) for name in named}
        for name in (name for name in meant if meant[name] is None):
            suggestions += 1
            others = buildings.keys() - {building.id} if suggestions <= MOST_SUGGESTIONS else ()
            is_target = name == building.upgrade_target
            if is_target or get_close_matches(name[:100], others, cutoff=_MISSPELT):
                link = "upgrades to" if is_target else "requires"
                cause = f"{link} {name!r}, which is not in the data"
                faults.add(
                    cause, file=building.file, place=found.record.place, fix=suggest(name, others)
                )
            unknown[name] = building.file
        requires = tuple(filter(None, map(meant.get, building.requires)))
        target = meant.get(building.upgrade_target or "")
        buildings[building.id] = replace(building, upgrade_target=target, requires=requires)
    return unknown


def _unknown_requirements(unknown: Mapping[str, str]) -> Iterable[Finding]:
    if unknown:
        yield Finding(
            "warning",
            "unknown-requirement",
            listing(unknown, 3),
            f"Buildings require {listing(map(repr, unknown), 12)}, which the data does not have.",
            next(iter(unknown.values())),
            reason="The game is played as if these conditions were met from the start.",
            fix="Add each as a building with a limit of 1, as a technology is.",
        )


def _upgrade_cycles(buildings: Mapping[str, Building]) -> Iterable[list[str]]:
    visited: set[str] = set()
    for first in buildings:
        chain: list[str] = []
        level: str | None = first
        while level is not None and level in buildings and level not in visited:
            visited.add(level)
            chain.append(level)
            level = buildings[level].upgrade_target
        if level is not None and level in chain:
            yield chain[chain.index(level) :]
