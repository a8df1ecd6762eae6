"""Finds the buildings in JSON, however it holds them, and tells such files from unrelated ones."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from balance import limits
from balance.economy.formats import records
from balance.economy.formats.found import Found, Reading, passed_over
from balance.economy.formats.records import misspelt, spellings
from balance.errors import DataError, Faults
from balance.files.folders import head, mentions
from balance.files.json_edit import Steps, edit_json
from balance.files.reading import read_json
from balance.files.text_edit import decode

_EFFECT_FIELDS = {"cible", "type_objet", "operation", "valeur"}
_FACILITY_FIELDS = {name.casefold() for name in ("facilityId", *records.RULE_FIELDS)}
_TELLING_FIELDS = {"effets", "cible", "facilityid", "dailyoutput", "dailyconsumption"}
_NAMING_FIELDS = {"id", "nom", "facilityid", "displayname"}
_MARKS = ("effets", "cible", "valeur", '"nom"', "facilityId", "dailyOutput", "dailyConsumption")
_KEY = re.compile(r"""(\w{1,40})["']?\s*:""")


def read_json_files(paths: Sequence[Path]) -> Reading:
    """The buildings in those of a folder's JSON files that hold any."""
    likely = {path for path in paths if mentions(path, _MARKS)}
    homes = {path.parent for path in likely}
    reading = Reading()
    with Faults() as faults:
        for path in (path for path in paths if path.parent in homes):
            with faults.caught():
                reading.absorb(_read_file(path, likely=path in likely))
    return reading


def _read_file(path: Path, *, likely: bool) -> Reading:
    """An unlikely file is parsed too, as it may be one that was cut short early."""
    try:
        value = read_json(path)
    except DataError:
        keys = {key.casefold() for key in _KEY.findall(decode(head(path), "replace"))}
        if keys & _TELLING_FIELDS or keys <= _NAMING_FIELDS:
            raise
        reason = "it is not valid JSON, and names no field of a building"
        return Reading(findings=[passed_over(path, reason)])
    return Reading(json_buildings(value, str(path)) if likely else [])


def json_buildings(value: Any, file: str, *, expected: bool = False) -> list[Found]:
    """The buildings in a JSON value. If they are `expected`, a bare name is enough for one."""
    located = list(_locate(value, ()))
    if expected and not located:
        located = [(at, raw) for at, raw in _items(value, ()) if _is_named(raw)]
    limits.refuse_above(limits.BUILDINGS, len(located), "buildings", file=file)
    facilities = any(_is_facility(raw) for _, raw in located)
    found = []
    with Faults(file) as faults:
        for position, (steps, raw) in enumerate(located, 1):
            with faults.caught():
                plain = "effets" in spellings(raw) or "nom" in spellings(raw)
                facility = _is_facility(raw) or "facilityid" in spellings(raw)
                read = _facility if facility or (facilities and not plain) else _effect_building
                found.append(read(raw, steps, file, position))
    return found


def _locate(value: Any, steps: Steps) -> Iterator[tuple[Steps, Any]]:
    if _is_building(value):
        yield steps, value
    elif isinstance(value, list | tuple):
        all_buildings = any(_is_building(item) for item in value)
        for position, item in enumerate(value):
            if not all_buildings or isinstance(item, list):
                yield from _locate(item, (*steps, position))
            elif item is not None:
                yield (*steps, position), item
    elif isinstance(value, Mapping):
        by_id = any(_is_building(item) for item in value.values())
        for key, item in value.items():
            if by_id and _is_bare_building(key, item):
                yield (*steps, key), item
            else:
                yield from _locate(item, (*steps, key))


def _is_building(raw: Any) -> bool:
    if not isinstance(raw, Mapping):
        return False
    written = spellings(raw)
    if "effets" in written:
        # A table of translations may have this key too.
        return _is_named(raw) or not isinstance(raw[written["effets"]], str)
    misnamed_effects = "nom" in written and any(misspelt(raw, ("effets",)))
    return _is_facility(raw) or misnamed_effects or any(map(_are_effects, raw.values()))


def _is_facility(raw: Any) -> bool:
    written = spellings(raw)
    fields = written.keys() & _FACILITY_FIELDS
    if "effets" in written or not fields:
        return False
    if "facilityid" in fields:
        return (
            len(fields) > 1 or "displayname" in written or any(misspelt(raw, records.RULE_FIELDS))
        )
    return any(not isinstance(raw[written[name]], str) for name in fields & _TELLING_FIELDS)


def _are_effects(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return len(spellings(first).keys() & _EFFECT_FIELDS) >= 3


def _is_named(raw: Any) -> bool:
    written = spellings(raw).keys()
    return "facilityid" in written or {"id", "nom"} <= written


def _is_bare_building(key: Any, raw: Any) -> bool:
    written = spellings(raw)
    own_id = any(raw[written[name]] == key for name in written.keys() & _NAMING_FIELDS)
    return own_id or (bool(written) and written.keys() <= _NAMING_FIELDS)


def _effect_building(raw: Any, steps: Steps, file: str, position: int) -> Found:
    raw, place = _identified(raw, "id", steps, position)
    if isinstance(raw, Mapping) and "effets" not in spellings(raw):
        for key in (key for key, value in raw.items() if _are_effects(value)):
            cause = f"has its effects under {key!r}"
            raise DataError(cause, file=file, place=place, fix="Name that field 'effets'.")
    building = records.effect_building(raw, file, place)
    return Found(building, place, edit_json, _slots(raw, steps, "effets", "valeur"))


def _facility(raw: Any, steps: Steps, file: str, position: int) -> Found:
    raw, place = _identified(raw, "facilityId", steps, position)
    building = records.facility(raw, file, place)
    slots = (slot for name in records.AMOUNT_LISTS for slot in _slots(raw, steps, name, "amount"))
    time_slot = (*steps, spellings(raw).get("buildtime", "buildTime"))
    return Found(building, place, edit_json, tuple(slots), (time_slot,))


def _identified(raw: Any, id_field: str, steps: Steps, position: int) -> tuple[Any, str]:
    """The record, with the key that it stands under if it has no id, and its place."""
    if not isinstance(raw, Mapping):
        return raw, f"building {position}"
    key = spellings(raw).get(id_field.casefold(), id_field)
    if raw.get(key) is None and steps and isinstance(steps[-1], str):
        raw = {**raw, key: steps[-1]}
    named = isinstance(raw.get(key), str | int) and raw[key] != ""
    return raw, f"building {raw[key]!r:.80}" if named else f"building {position}"


def _slots(raw: Any, steps: Steps, list_field: str, amount_field: str) -> tuple[Steps, ...]:
    key = spellings(raw).get(list_field.casefold(), list_field)
    items = _items(raw.get(key), (*steps, key))
    return tuple((*at, spellings(item)[amount_field]) for at, item in items)


def _items(value: Any, steps: Steps) -> list[tuple[Steps, Any]]:
    if isinstance(value, list | tuple):
        return [((*steps, position), item) for position, item in enumerate(value)]
    return [] if value is None else [(steps, value)]
