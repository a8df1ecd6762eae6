"""From Unity's numbers and guids to the names that the facility format uses."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from balance import limits
from balance.economy.formats import records
from balance.economy.formats.found import Found, Reading
from balance.economy.formats.unity.assets import Asset, Fields, Scalar, edit_asset
from balance.economy.formats.unity.hints import amount_lists, lfs_fix, member_fix
from balance.economy.formats.unity.project import Project
from balance.economy.formats.unity.references import References
from balance.economy.formats.unity.search import (
    Facility,
    asset_paths,
    facilities_in,
    find_facilities,
)
from balance.economy.formats.unity.settings import SETTINGS_FILE
from balance.errors import DataError, Faults
from balance.files.tree import Tree
from balance.findings import Finding
from balance.formatting import counted, listing

_INTEGER = re.compile(r"-?[0-9]{1,20}")
_PLAIN_FIELDS = ("displayName", "description", "buildTime", "requiresOperator")


def read_assets(source: Path, files: Sequence[Path]) -> Reading:
    """The facilities among `files`, and the levels that they upgrade to wherever those are."""
    paths = asset_paths(files)
    if not paths:
        return Reading()
    project = Project(source, files)
    reader = _Reader(project, find_facilities(project, paths))
    found = reader.read()
    if not found:
        return Reading()
    others = sorted(set(paths) - project.needed)
    return Reading(found, [*reader.findings(), *_other_assets(others)], project.needed)


class _Spans(Tree):
    """A facility's fields, with the span of each number in its asset."""

    def __init__(self, raw: Any, file: str, place: str, spans: Any, fractions: Any) -> None:
        super().__init__(raw, file)
        self._place, self._spans, self._fractions = place, spans, fractions

    def place(self, steps: Any) -> str:
        return self._place + "".join(f" {s + 1}" if isinstance(s, int) else f", {s}" for s in steps)

    def address(self, steps: Any) -> Any:
        return self.file, self._place, steps

    def refusal(self, steps: Any, value: Any) -> str:
        if steps not in self._spans:
            return "the asset has no such field"
        is_int = float(value).is_integer() and value < 2**31
        return "" if is_int or self._fractions(steps[-1]) else "the game holds it as an int"

    def edit(self, original: bytes, edits: Any) -> bytes:
        return edit_asset(original, {self._spans[steps]: edits[steps] for steps in edits})


class _Reader:
    def __init__(self, project: Project, facilities: list[Facility]) -> None:
        self._project, self._settings, self._facilities = project, project.settings, facilities
        self._paths = {each.asset.path for each in facilities}
        self._references = References(project)
        self._unnamed: set[int] = set()

    def read(self) -> list[Found]:
        found = []
        with Faults() as faults:
            for facility in self._facilities:  # which grows as upgrade targets turn up
                limits.refuse_above(limits.BUILDINGS, len(self._facilities), "buildings")
                self._project.keep(facility.asset.path)
                with faults.caught():
                    found.append(self._found(facility))
        return found

    def findings(self) -> Iterator[Finding]:
        if self._unnamed:
            names = listing(f"Resource{number}" for number in sorted(self._unnamed))
            enum = self._project.resource_enum
            message = (
                f"No C# declares enum {enum}, so the resources go by their numbers: {names}. Add "
                f'the script, or write resources = ["None", "Wood", …] in {SETTINGS_FILE}.'
            )
            yield Finding("warning", "unnamed-resources", enum, message)
        unread = {
            name: (each, fix) for each in self._facilities for name, fix in self._unread_lists(each)
        }
        for name, (facility, fix) in unread.items():
            message = f"The field {name} lists amounts, but is not read. {fix}"
            yield Finding("warning", "unread-field", name, message, str(facility.asset.path))
        yield from self._missing_lists()

    def _missing_lists(self) -> Iterator[Finding]:
        """Unity writes every field, so an asset that lacks one is stale or cut short."""
        for name in records.AMOUNT_LISTS:
            absent = [(each, self._value(each.fields, name) is None) for each in self._facilities]
            scripts = {each.asset.script for each, lacks in absent if not lacks}
            lacking = [
                each.asset for each, lacks in absent if lacks and each.asset.script in scripts
            ]
            if lacking:
                theirs = self._settings.theirs(name)
                message = (
                    f"{theirs} is taken as empty in {listing(each.name for each in lacking)}, "
                    "though other assets of the same script have it. Save them again from Unity."
                )
                yield Finding("warning", "missing-field", theirs, message, str(lacking[0].path))

    def _unread_lists(self, facility: Facility) -> Iterator[tuple[str, str]]:
        """Each field with amounts that the model lacks, and what to do about it."""
        read = [self._value(facility.fields, name) for name in records.AMOUNT_LISTS]
        for name, item in amount_lists(facility.fields).items():
            is_read = any(facility.fields[name] is value for value in read)
            if not is_read and self._value(item, "amount") is not None:
                where = f'under [fields] in {SETTINGS_FILE}: dailyOutput = "{name}"'
                yield name, f"If it is a cost, an output or a consumption, say so {where}."
        for name, value in facility.fields.items():
            level = value[0] if value and isinstance(value, list) else None
            if any(self._value(level, ours) for ours in records.AMOUNT_LISTS):
                yield name, "If these are levels, make each a facility, linked by upgradeTarget."

    def _holds_fractions(self, field: str) -> bool:
        """By the field's type in C#. Without C#, an amount is an int until one has decimals."""
        types = self._declared_types[field]
        return types <= {"float", "double"} if types else field != "amount" or self._has_decimals

    @cached_property
    def _declared_types(self) -> dict[str, set[str]]:
        return {field: self._project.declared_types(field) for field in ("amount", "buildTime")}

    @cached_property
    def _has_decimals(self) -> bool:
        lists = (
            self._items(each, name) for each in self._facilities for name in records.AMOUNT_LISTS
        )
        return any("." in str(self._value(item, "amount")) for items in lists for item in items)

    def _found(self, facility: Facility) -> Found:
        fields, file = facility.fields, str(facility.asset.path)
        raw = {name: _plain(self._value(fields, name)) for name in _PLAIN_FIELDS}
        raw["facilityId"] = self._id(facility)
        spans: dict[Any, Any] = {}
        with Faults() as faults:
            for name in records.AMOUNT_LISTS:
                raw[name] = []
                for item in self._items(facility, name):
                    with faults.caught():
                        for key, amount in self._amount(facility, name, item):
                            raw[name].append({"type": key, "amount": str(amount)})
                            spans[name, len(raw[name]) - 1, "amount"] = amount.span
            with faults.caught():
                raw["upgradeTarget"] = self._upgrade_target(facility)
            with faults.caught():
                found = records.facility(
                    _Spans(raw, file, facility.place, spans, self._holds_fractions).top
                )
        if time := self._value(fields, "buildTime"):
            spans["buildTime",] = time.span
        building = replace(found.building, category=self._category(facility))
        return Found(building, facility.place, found.slots)

    def _value(self, fields: Any, ours: str) -> Any:
        if not isinstance(fields, Fields):
            return None
        find = fields.find_inside if ours in records.RULE_FIELDS else fields.find
        return find(self._settings.theirs(ours))

    def _items(self, facility: Facility, ours: str) -> list[Any]:
        value = self._value(facility.fields, ours)
        items = value if isinstance(value, list) else [value] if value else []
        return [facility.asset.resolved(item) for item in items]

    def _id(self, facility: Facility) -> Any:
        shown = _plain(self._value(facility.fields, "displayName"))
        fallback = facility.asset.name if facility.is_whole_asset else shown
        return _plain(self._value(facility.fields, "facilityId")) or fallback

    def _category(self, facility: Facility) -> str:
        value = self._value(facility.fields, "category")
        if isinstance(value, Fields):
            return self._references.name(value, facility.asset, "category") or ""
        if isinstance(value, str) and _INTEGER.fullmatch(value):
            return self._project.categories.get(int(value), str(value))
        return str(value or "")

    def _amount(self, facility: Facility, ours: str, item: Any) -> list[tuple[str, Scalar]]:
        """One amount with its resource; or none, for a row left blank in the Inspector."""
        name, path = self._settings.theirs(ours), facility.asset.path
        resource, amount = self._value(item, "type"), self._value(item, "amount")
        place = f"{name}, line {item.line}" if isinstance(item, Fields) else name
        if resource is None or not isinstance(amount, Scalar):
            cause, fix = member_fix(item, self._settings)
            raise DataError(cause, file=path, place=place, fix=fix)
        key = self._resource(resource, facility.asset, place)
        if amount == "0" and key in (None, "None"):
            return []
        if key is None:
            raise DataError(f"the amount {amount} has no resource", file=path, place=place)
        return [(key, amount)]

    def _resource(self, value: Any, owner: Asset, place: str) -> str | None:
        if isinstance(value, Fields):
            return self._references.name(value, owner, place)
        if not isinstance(value, str):
            raise DataError("a list stands where a resource should", file=owner.path, place=place)
        if not _INTEGER.fullmatch(value):
            return str(value) or None
        names = self._project.resources
        if names is None:
            self._unnamed.add(int(value))
            return f"Resource{int(value)}"
        if int(value) not in names:
            known = listing((f"{name} = {number}" for number, name in names.items()), most=12)
            cause = f"no resource has the number {value} (there are {known or 'none'})"
            fix = "Choose the resource again in Unity, or complete the list of names."
            raise DataError(cause, file=owner.path, place=place, fix=fix)
        return names[int(value)]

    def _upgrade_target(self, facility: Facility) -> Any:
        place, owner = self._settings.theirs("upgradeTarget"), facility.asset
        reference = self._value(facility.fields, "upgradeTarget")
        if not isinstance(reference, Fields):
            return _plain(reference)
        path = self._references.file(reference, owner, place)
        if path is None:
            return None
        levels: list[Facility] = []
        if path.suffix.lower() == ".asset":
            target = self._references.asset(path, reference, owner, place)
            levels = [each for each in facilities_in(target, self._settings) if each.is_whole_asset]
        if not levels:
            raise DataError(f"{path.name} is not a facility", file=owner.path, place=place)
        if path not in self._paths:
            self._paths.add(path)
            for asset in self._project.assets(path):
                self._facilities.extend(facilities_in(asset, self._settings))
        return self._id(levels[0])


def _plain(value: Any) -> Any:
    """A scalar as an ordinary string, and an empty one as left out."""
    return str(value) or None if isinstance(value, str) else value


def _other_assets(paths: Sequence[Path]) -> Iterator[Finding]:
    """Terrain and lighting are always binary. A binary facility was refused, by its fields."""
    if paths:
        count, names = counted(len(paths), "asset"), listing(path.name for path in paths)
        fix = lfs_fix(paths) or f"If one is a facility, name its fields in {SETTINGS_FILE}."
        message = f"Passed over {count} of other kinds: {names}. {fix}"
        yield Finding("info", "other-assets", count, message)
