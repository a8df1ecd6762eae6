"""Finds the buildings in JSON, however it holds them, and tells such files from unrelated ones."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from balance import limits
from balance.economy.formats.assembly import Reading, Statement, assemble, passed_over
from balance.economy.formats.layouts import (
    FACILITY,
    RULE_FIELDS,
    effect_building,
    json_facility,
    misspelt,
)
from balance.economy.formats.sheets.titles import read_title
from balance.economy.spec import PRODUCE
from balance.errors import DataError, Faults
from balance.files.documents import JsonTree
from balance.files.mapping import OUR_FILES
from balance.files.opening import DOCUMENT_SUFFIXES
from balance.files.paths import YAML_SUFFIXES
from balance.files.reading import decode, head, mentions
from balance.files.tree import Node, Tree, spellings

_EFFECT_FIELDS = {"cible", "type_objet", "operation", "valeur"}
_RULE_FIELDS = [FACILITY[name] for name in RULE_FIELDS]
_FACILITY_FIELDS = {name.casefold() for name in ("facilityId", *_RULE_FIELDS)}
_TELLING_FIELDS = {"effets", "cible", "facilityid", "dailyoutput", "dailyconsumption"}
_NAMING_FIELDS = {"id", "nom", "facilityid", "displayname"}
_MARKS = ("effets", "cible", "valeur", '"nom"', "facilityId", "dailyOutput", "dailyConsumption")
_KEY = re.compile(r"""\b(\w{1,40}+)["']?\s*[:=]""")


def read_json_files(paths: Sequence[Path]) -> Reading:
    """The buildings in those of a folder's JSON files that hold any."""
    likely = {path for path in paths if mentions(path, _MARKS)}
    homes = {path.parent for path in likely}
    beside = (path for path in paths if path in likely or path.parent in homes)
    with Faults() as faults:
        readings = faults.map(lambda path: _read_file(path, likely=path in likely), beside)
    return Reading().absorb(*readings)


def holds_json_buildings(path: Path) -> bool:
    """Whether a JSON or YAML file has fields that only our two formats have."""
    if path.suffix.lower() not in (".json", *YAML_SUFFIXES):
        return False
    keys = set(map(str.casefold, _keys(path)))
    return keys >= {"effets", "cible"} or (
        "facilityid" in keys and len(keys & _FACILITY_FIELDS) > 1
    )


def names_flows(path: Path) -> bool:
    """Whether a JSON, YAML or TOML file speaks of what is made, and of what that takes."""
    if path.suffix.lower() not in DOCUMENT_SUFFIXES or path.name in OUR_FILES:
        return False
    return {PRODUCE} < {read_title(key).operation for key in _keys(path)} - {"", "keep", "boost"}


def _keys(path: Path) -> set[str]:
    """The names of the fields at the start of a file, however broken it is."""
    return set(_KEY.findall(decode(head(path), "replace")))


def _read_file(path: Path, *, likely: bool) -> Reading:
    """An unlikely file is parsed too, as it may be one that was cut short early."""
    try:
        tree = JsonTree(path)
    except DataError:
        keys = set(map(str.casefold, _keys(path)))
        if keys & _TELLING_FIELDS or keys <= _NAMING_FIELDS:
            raise
        reason = "it is not valid JSON, and names no field of a building"
        return Reading(findings=[passed_over(path, reason)])
    return json_buildings(tree) if likely else Reading()


def json_buildings(tree: Tree, *, expected: bool = False) -> Reading:
    """The buildings in a tree. If they are `expected`, a bare name is enough for one."""
    located = list(_locate(tree.top))
    if expected and not located:
        located = [node for node in tree.top.items() if _is_named(node.value)]
    limits.refuse_above(limits.BUILDINGS, len(located), "buildings", file=tree.file)
    among_facilities = any(_is_facility(node.value) for node in located)
    with Faults() as faults:
        statements = faults.map(lambda node: _statement(node, among_facilities), located)
        with faults.caught():
            reading = assemble(statements)
    return reading


def _statement(node: Node, among_facilities: bool) -> Statement:
    written = spellings(node.value)
    if "facilityid" in written:
        return json_facility(node)
    if "effets" in written:
        return effect_building(node)
    if _is_facility(node.value) or (among_facilities and "nom" not in written):
        return json_facility(node)
    for field in (field for field in node.children() if _are_effects(field.value)):
        raise node.error(f"has its effects under {field.steps[-1]!r}", "Name that field 'effets'.")
    return effect_building(node)


def _locate(node: Node) -> Iterator[Node]:
    """Beside a building, what could be one is taken for one, so that its faults are told."""
    if _is_building(node.value):
        yield node
        return
    children = [child for child in node.children() if child.value is not None]
    among_buildings = any(_is_building(child.value) for child in children)
    for child in children:
        if isinstance(node.value, list):
            is_one = not isinstance(child.value, list)
        else:
            is_one = _is_bare_building(child.steps[-1], child.value)
        yield from [child] if among_buildings and is_one else _locate(child)


def _is_building(raw: Any) -> bool:
    if not isinstance(raw, dict):
        return False
    written = spellings(raw)
    if "effets" in written:
        # A table of translations may have this key too.
        return _is_named(raw) or not isinstance(raw[written["effets"][-1]], str)
    misnamed_effects = "nom" in written and any(misspelt(raw, ("effets",)))
    return _is_facility(raw) or misnamed_effects or any(map(_are_effects, raw.values()))


def _is_facility(raw: Any) -> bool:
    written = spellings(raw)
    if "effets" in written or not (fields := written.keys() & _FACILITY_FIELDS):
        return False
    if "facilityid" in fields:
        return len(fields) > 1 or "displayname" in written or any(misspelt(raw, _RULE_FIELDS))
    return any(not isinstance(raw[written[name][-1]], str) for name in fields & _TELLING_FIELDS)


def _are_effects(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return len(spellings(first).keys() & _EFFECT_FIELDS) >= 3


def _is_named(raw: Any) -> bool:
    written = spellings(raw).keys()
    return "facilityid" in written or {"id", "nom"} <= written


def _is_bare_building(key: Any, raw: Any) -> bool:
    written = spellings(raw)
    own_id = any(raw[written[name][-1]] == key for name in written.keys() & _NAMING_FIELDS)
    return own_id or (bool(written) and written.keys() <= _NAMING_FIELDS)
