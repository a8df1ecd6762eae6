"""Shows an asset's fields to the reader of facilities, under the names that it knows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from balance import limits
from balance.economy.formats import json_records
from balance.economy.formats.assembly import assemble
from balance.economy.formats.found import Reading, dropped_fields
from balance.economy.formats.unity.search import (
    Facility,
    asset_paths,
    facilities_in,
    find_facilities,
    lfs_fix,
)
from balance.economy.formats.unity.settings import SETTINGS_FILE, UnitySettings, find_settings
from balance.errors import DataError, Faults
from balance.files.tree import Node, Unreadable
from balance.files.unity import AssetReference, Assets, UnityTree
from balance.files.unity.csharp import Type
from balance.findings import Finding
from balance.formatting import counted, listing

_NAMING_FIELDS = ("facilityId", "displayName")


def read_assets(source: Path, files: Sequence[Path]) -> Reading:
    """The facilities among `files`, and the levels that they upgrade to wherever those are."""
    paths = asset_paths(files)
    if not paths:
        return Reading()
    assets = Assets(source)
    settings = find_settings(assets.project, files)
    reader = _Reader(assets, settings, find_facilities(assets, settings, paths))
    reading = reader.read()
    reading.findings += dropped_fields(assets)
    if others := reading.found and sorted(set(paths) - reading.needed):
        reading.findings.append(_other_assets(others))
    return reading if reading.found else Reading()


@dataclass(eq=False, kw_only=True)
class _Renamed(Node):
    """A part of a facility, in which `field` takes our names."""

    reader: "_Reader"
    facility: Facility
    real: Node

    def field(self, *names: str) -> Node:
        return self.reader.field(self.facility, self.real, names)

    def items(self) -> list[Node]:
        return self.reader.rows(self.facility, self.real)


class _Reader:
    def __init__(self, assets: Assets, settings: UnitySettings, facilities: list[Facility]) -> None:
        self._project, self._settings, self._facilities = assets.project, settings, facilities
        self._trees = {each.tree for each in facilities}
        self._unnamed: set[int] = set()

    def read(self) -> Reading:
        drafts = []
        with Faults() as faults:
            for facility in self._facilities:  # which grows as upgrade targets turn up
                limits.refuse_above(limits.BUILDINGS, len(self._facilities), "buildings")
                self._project.keep(facility.tree.path)
                with faults.caught():
                    record = replace(self._renamed(facility, facility.record), value={})
                    drafts.append(replace(json_records.facility(record), record=facility.record))
            with faults.caught():
                reading = assemble(drafts)
        reading.needed = self._project.needed
        reading.findings += [*self._unnamed_resources(), *self._missing_lists()]
        return reading

    def field(self, facility: Facility, holder: Node, names: Sequence[str]) -> Node:
        options = [self._settings.find(holder, name) for name in names]
        node = next((each for each in options if each.value is not None), options[0])
        match names[0]:
            case "facilityId":
                return replace(node, value=self._id(facility))
            case "displayName" | "description" if type(node.value) in (dict, list):
                return replace(node, value=None)  # a text in a localisation package's own form
            case "category":
                return replace(node, value=self._category(node))
            case "upgradeTarget" if isinstance(node.value, AssetReference):
                return replace(node, value=self._upgrade_target(node))
            case "buildTime":
                facility.tree.assume_float(node.steps)
            case "type":
                return replace(node, value=self._resource(node))
            case "amount" if isinstance(node.value, list) and len(node.value) == 1:
                return node.child(0)
        return self._renamed(facility, node)

    def rows(self, facility: Facility, amounts: Node) -> list[Node]:
        """Without empty slots, and rows that were left blank in the Inspector."""
        rows = []
        for row in (each for each in amounts.items() if each.present):
            if isinstance(row.value, Unreadable):
                row.text()  # which says why
            resource, amount = (self._settings.find(row, name) for name in ("type", "amount"))
            if not all(self._settings.has(row, name) for name in ("type", "amount")):
                raise self._not_an_amount(row)
            key = self._resource(resource)
            if amount.value != 0 and not key:
                raise row.error("this amount has no resource")
            if amount.value != 0 or key not in ("", "None"):
                rows.append(self._renamed(facility, row))
        return rows

    def _renamed(self, facility: Facility, node: Node) -> Node:
        return _Renamed(
            node.tree, node.steps, node.value, reader=self, facility=facility, real=node
        )

    def _not_an_amount(self, row: Node) -> DataError:
        wanted = f"{self._settings.theirs('type')} and {self._settings.theirs('amount')}"
        has = listing(row.value) if isinstance(row.value, dict) else "neither"
        cause = f"an amount should have {wanted}, but has {has or 'nothing'}"
        return row.error(cause, "`balance init` drafts a mapping for other names.")

    def _id(self, facility: Facility) -> str:
        own, shown = (self._settings.find(facility.record, each) for each in _NAMING_FIELDS)
        return own.text() or (facility.scripted.name if facility.is_whole_asset else shown.text())

    def _resource(self, node: Node) -> str:
        settings, number = self._settings, _number_of(node)
        is_told = settings.model_fields_set & {"resources", "resource_enum"}
        if number is None or not (is_told or isinstance(node.value, int)):
            return node.text()
        replace(node, value=number).number()  # so that it counts as used
        names = self._enum(settings.resources, settings.resource_enum)
        if names is None:
            self._unnamed.add(number)
            return f"Resource{number}"
        if number not in names:
            known = listing((f"{names[each]} = {each}" for each in sorted(names)), most=12)
            cause = f"no resource has the number {number} (there are {known or 'none'})"
            raise node.error(cause, "Choose it again in Unity, or complete the list of names.")
        return names[number]

    def _category(self, node: Node) -> str:
        settings, number = self._settings, _number_of(node)
        is_told = settings.model_fields_set & {"categories", "category_enum"}
        if number is None or (isinstance(node.value, str) and not is_told):
            return node.text()
        names = self._enum(settings.categories, settings.category_enum) or {}
        return names.get(number, str(number))

    def _enum(self, given: Mapping[str, int] | None, name: str) -> Mapping[int, str] | None:
        if given is None:
            return self._project.constants.enum(Type((name,)))
        return {number: member for member, number in reversed(list(given.items()))}

    def _upgrade_target(self, node: Node) -> str:
        target: Any = node.value
        name = target.label or target.name  # which raises if it leads nowhere
        levels = list(facilities_in(target.tree, self._settings))
        level = next((each for each in levels if each.record.steps == target.steps), None)
        if level is None:
            raise node.error(f"{name} is not a facility")
        if level.tree not in self._trees:
            self._trees.add(level.tree)
            self._facilities += levels
        return self._id(level)

    def _unnamed_resources(self) -> Iterator[Finding]:
        if self._unnamed:
            names = listing(f"Resource{number}" for number in sorted(self._unnamed))
            yield Finding(
                "warning",
                "unnamed-resources",
                self._settings.resource_enum,
                f"The resources go by their numbers: {names}.",
                reason="No C# in the project declares their enum.",
                fix=f'Add the script, or write resources = ["None", "Wood", …] in {SETTINGS_FILE}.',
            )

    def _missing_lists(self) -> Iterator[Finding]:
        """Only the script knows what an absent list holds."""
        for name in json_records.AMOUNT_LISTS:
            having = [each for each in self._facilities if self._settings.has(each.record, name)]
            scripts, theirs = {each.scripted.script for each in having}, self._settings.theirs(name)
            others = set(self._facilities) - set(having)
            lacking = [e for e in self._facilities if e in others and e.scripted.script in scripts]
            if lacking:
                yield Finding(
                    "warning",
                    "missing-field",
                    theirs,
                    f"{theirs} is taken as empty in {listing(e.scripted.name for e in lacking)}.",
                    lacking[0].tree.file,
                    reason="Other assets of the same script have it, and the script is not here.",
                    fix="Add the script, or change the assets in Unity and save them.",
                )


def _number_of(node: Node) -> int | None:
    """The number that stands for an enum's member in the file."""
    known = node.tree.notes.enum_numbers if isinstance(node.tree, UnityTree) else {}
    return known.get(node.steps, node.value if type(node.value) is int else None)


def _other_assets(paths: Sequence[Path]) -> Finding:
    """Terrain and lighting are always binary. A binary facility was refused, by its fields."""
    count, names = counted(len(paths), "asset"), listing(path.name for path in paths)
    fix = lfs_fix(paths) or "If one holds buildings, `balance init` on its folder drafts a mapping."
    return Finding(
        "info", "other-assets", count, f"Passed over {count} of other kinds: {names}.", fix=fix
    )
