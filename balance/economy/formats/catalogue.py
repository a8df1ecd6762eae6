"""From any source to a checked `Catalogue`."""

import hashlib
import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from balance import limits
from balance.economy.formats.found import Found, Reading
from balance.economy.formats.json_files import json_buildings
from balance.economy.formats.records import spellings
from balance.economy.formats.sources import CARD_GAME, FORMATS, read_source
from balance.economy.formats.tables import read_frame
from balance.economy.spec import Building, Catalogue
from balance.errors import MOST_SUGGESTIONS, DataError, Faults, Source, suggest
from balance.files.paths import user_path
from balance.files.reading import refuse_deep_nesting

BuildingSource: TypeAlias = Source | pd.DataFrame | Sequence[Any] | Mapping[str, Any]

_IN_MEMORY = "buildings"
_GENERIC_NAMES = {"buildings", "batiments", "facilities", "assets", "data"}


def read_catalogue(source: BuildingSource, base: Catalogue | None = None) -> Catalogue:
    """The buildings of a file, a folder, a DataFrame, or a list or dict shaped like the JSON.

    With `base`, the result holds its buildings and then the new ones.
    """
    if isinstance(source, str | os.PathLike):
        path = _located(source)
        reading = read_source(path)
        start = Catalogue(_name(path), {}, path, fingerprint=fingerprint(reading))
    else:
        reading = _read_values(source)
        start = Catalogue("economy", {})
    start = base or start
    catalogue = replace(
        start,
        buildings=_joined(start.buildings, reading.found),
        findings=(*start.findings, *reading.findings),
    )
    limits.refuse_above(limits.KEYS, len(catalogue.keys), "keys", file=catalogue.source)
    return catalogue


def fingerprint(reading: Reading) -> str:
    """A digest that changes when any building of a source does."""
    names = [field.name for field in fields(Building) if field.compare]
    values = [[getattr(found.building, name) for name in names] for found in reading.found]
    return hashlib.sha256(ascii(values).encode()).hexdigest()


def _located(source: Source) -> Path:
    """Absolute, so that an export finds it again after a change of working folder."""
    text = os.path.abspath(user_path(source))  # noqa: PTH100, as links keep their names
    forms = (text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text))
    try:
        return next((Path(form) for form in forms if Path(form).exists()), Path(text))
    except OSError as error:
        raise DataError(f"cannot be read ({error.strerror})", file=text[:200]) from None


def _name(path: Path) -> str:
    name = path.name if path.is_dir() else path.stem
    name = path.parent.name or name if name.casefold() in _GENERIC_NAMES else name
    # In an ASCII locale, Python hands over a Chinese file name as escaped bytes.
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def _read_values(source: Any) -> Reading:
    if isinstance(source, pd.DataFrame):
        found = read_frame(source)
    else:
        refuse_deep_nesting(source, _IN_MEMORY)
        found = json_buildings(source, _IN_MEMORY, expected=True)
    if not found and spellings(source).keys() & {"cards", "matters", "reactions"}:
        raise DataError("this is a card game, not buildings", fix=CARD_GAME)
    if not found:
        raise DataError("no buildings were given", fix=FORMATS)
    return Reading([replace(each, building=replace(each.building, file="")) for each in found])


def _joined(known: Mapping[str, Building], new: Sequence[Found]) -> dict[str, Building]:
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
                faults.add(cause, file=building.file, place=found.place, fix=fix)
        targets = {None, *buildings}
        dangling = (found for found in new if found.building.upgrade_target not in targets)
        for position, found in enumerate(dangling):
            name, target = found.building.id, found.building.upgrade_target
            cause = f"upgrades to {target!r}, which is not in the data"
            fix = suggest(target, buildings.keys() - {name}) if position < MOST_SUGGESTIONS else ""
            faults.add(cause, file=found.building.file, place=found.place, fix=fix)
        for cycle in _upgrade_cycles(buildings):
            cause = f"the upgrades form a cycle: {' -> '.join([*cycle, cycle[0]])}"
            fix = "Leave the upgrade target of the last level empty."
            faults.add(cause, file=buildings[cycle[-1]].file, fix=fix)
    return buildings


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
