"""Picks the facilities out of a project's assets, parsing only those that may hold one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from balance.economy.formats.records import AMOUNT_LISTS, RULE_FIELDS
from balance.economy.formats.unity.assets import Asset, Fields, is_lfs_pointer, plain_name
from balance.economy.formats.unity.project import Project
from balance.economy.formats.unity.settings import UnitySettings
from balance.errors import Faults
from balance.files.folders import head, mentions
from balance.files.reading import read_bytes

_FLOWS = ("dailyOutput", "dailyConsumption")


@dataclass(frozen=True)
class Facility:
    """A whole asset, or one item of a list in an asset."""

    asset: Asset
    fields: Fields

    @property
    def is_whole_asset(self) -> bool:
        return self.fields is self.asset.fields

    @property
    def place(self) -> str:
        return f"{self.asset.name}, from line {self.fields.line}"


def asset_paths(files: Sequence[Path]) -> list[Path]:
    return sorted(path for path in files if path.name.lower().endswith(".asset"))


def find_facilities(project: Project, paths: Sequence[Path]) -> list[Facility]:
    """The facilities in these assets. A damaged one is a fault, never just another asset."""
    names = ("facilityId", *_telling_lists(project.settings))
    marks = [plain_name(project.settings.theirs(name)) for name in names]
    with Faults() as faults:
        assets: list[Asset] = []
        for path in paths:
            with faults.caught():
                assets += project.assets(path) if mentions(path, marks) else []
        found = [each for asset in assets for each in facilities_in(asset, project.settings)]
        found = _without_lookalikes(found, project.settings)
        folders = {each.asset.path.parent for each in found}
        for path in paths:
            if path.parent in folders and is_lfs_pointer(head(path)):
                with faults.caught():
                    project.assets(path)
        for path in _cut_short(found, paths):
            fix = "Restore it, or save it again from Unity."
            faults.add("is empty or cut short", file=path, fix=fix)
    return found


def facilities_in(asset: Asset, settings: UnitySettings) -> Iterator[Facility]:
    """The asset itself if it is a facility, or else the facilities that it lists."""
    waiting: list[Any] = [asset.fields]
    while waiting:
        value = waiting.pop()
        if isinstance(value, Fields) and _is_facility(value, settings):
            yield Facility(asset, value)
        elif isinstance(value, Fields | list):
            waiting += reversed(value.values() if isinstance(value, Fields) else value)


def _without_lookalikes(found: list[Facility], settings: UnitySettings) -> list[Facility]:
    """A resident eats daily too. Beside facilities with ids, flows alone do not make one."""

    def has(facility: Facility, *names: str) -> bool:
        return any(facility.fields.find(settings.theirs(name)) is not None for name in names)

    if not any(has(each, "facilityId") for each in found):
        return found
    marks = {"facilityId", *RULE_FIELDS} - {*_FLOWS}
    scripts = {each.asset.script for each in found if has(each, *marks)}
    return [each for each in found if each.asset.script in scripts]


def _telling_lists(settings: UnitySettings) -> tuple[str, ...]:
    """Units and technologies have a cost too: it only tells if nothing else is mapped."""
    only_cost = settings.fields.keys() & AMOUNT_LISTS.keys() == {"buildCost"}
    return (*_FLOWS, "buildCost") if only_cost else _FLOWS


def _is_facility(fields: Fields, settings: UnitySettings) -> bool:
    flows = (fields.find(settings.theirs(name)) for name in _telling_lists(settings))
    if any(isinstance(flow, list | Fields) for flow in flows):
        return True
    # An id that is mapped to something as common as `id` says nothing by itself.
    if fields.find("facilityId") is None:
        return False
    rules = RULE_FIELDS if "m_Script" in fields else AMOUNT_LISTS
    return any(fields.find_inside(settings.theirs(name)) is not None for name in rules)


def _cut_short(found: Sequence[Facility], paths: Sequence[Path]) -> Iterator[Path]:
    """YAML that stops early often still parses. But Unity ends every file with a line break."""
    most_fields: dict[str, int] = {}
    for asset in (each.asset for each in found if each.is_whole_asset):
        most_fields[asset.script] = max(len(asset.fields), most_fields.get(asset.script, 0))
    last_in_file = {each.asset.path: each.asset for each in found}
    folders = {folder for path in last_in_file for folder in path.parents}
    scripts = [script.encode() for script in most_fields if script]
    for path in paths:
        if last := last_in_file.get(path):
            lacking = len(last.fields) < most_fields.get(last.script, 0)
            if lacking and not read_bytes(path).rstrip(b"\0").endswith(b"\n"):
                yield path
        elif path.parent in folders and _is_a_stump(head(path), scripts):
            yield path


def _is_a_stump(content: bytes, scripts: Sequence[bytes]) -> bool:
    """It ends before it names its script, or has the script of a facility and not its fields."""
    if not content.startswith(b"%YAML"):
        return b"%YAML".startswith(content.strip())
    if b"m_Name" not in content:
        return content.count(b"\n") < 4 or b"MonoBehaviour:" in content
    lines = [line for line in content.splitlines() if b"m_Script:" in line]
    return any(script in line for line in lines for script in scripts)
