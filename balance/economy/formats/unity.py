"""Facilities kept as assets in a Unity project, and `unity.toml`, which renames their fields."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from balance import limits
from balance.economy.formats.assembly import Reading, Statement, assemble, dropped_fields
from balance.economy.formats.layouts import (
    AMOUNT,
    AMOUNT_LISTS,
    FACILITY,
    RULE_FIELDS,
    FieldNames,
    Fields,
    facility,
)
from balance.economy.spec import CONSUME, PRODUCE
from balance.errors import DataError, Faults, suggest
from balance.files.paths import ending_in
from balance.files.reading import head, mentions, read_bytes, read_toml
from balance.files.records import Name, Setting, Whole, validate
from balance.files.tree import Node, Unreadable
from balance.files.unity import BUILT_IN, AssetReference, Assets, UnityTree, plain_name
from balance.files.unity.assets import FORCE_TEXT, LFS_PULL, Scripted, is_binary, is_lfs_pointer
from balance.files.unity.csharp import Type
from balance.files.unity.project import Project
from balance.findings import Finding
from balance.formatting import counted, listing

SETTINGS_FILE = "unity.toml"

_RESTORE = "Restore it, or save it again from Unity, which ends a file with a line break."
_FLOWS = (PRODUCE, CONSUME)
_RENAMEABLE = (
    *(FACILITY[name] for name in ("id", "name", "description", "category", *RULE_FIELDS)),
    *("type", "amount"),
)


def _numbered(names: Any) -> Any:
    if not isinstance(names, list):
        return names
    if len(set(map(str, names))) < len(names):
        raise ValueError("a name is listed twice")
    return {str(name): number for number, name in enumerate(names)}


EnumNames = Annotated[dict[Name, Whole], BeforeValidator(_numbered)]
"""An enum: a list of names counted from 0, or a table of names and numbers."""


class UnitySettings(Setting):
    resources: EnumNames | None = None
    categories: EnumNames | None = None
    resource_enum: Name = "ResourceType"
    category_enum: Name = "FacilityCategory"
    fields: dict[str, Name] = Field(default_factory=dict)

    @field_validator("fields")
    @classmethod
    def _our_names(cls, fields: dict[str, str]) -> dict[str, str]:
        known = {name.casefold(): name for name in _RENAMEABLE}
        for name in fields:
            if name.casefold() in cls.model_fields:
                raise ValueError(f"{name} belongs above the [fields] line")
            if name.casefold() not in known:
                fix = suggest(name, _RENAMEABLE) or 'Each line is: ourName = "theirName"'
                raise ValueError(f"{name!r} is not a field of a facility. {fix}")
        return {known[name.casefold()]: theirs for name, theirs in fields.items()}


class _AssetNames(FieldNames):
    """Those of a layout as a project renames them, be it `amount`, `_amount` or `m_Amount`."""

    def __init__(self, usual: FieldNames, renamed: Mapping[str, str]) -> None:
        super().__init__()
        taken = set(map(plain_name, renamed.values()))  # as when the consumption is called `upkeep`
        for ours, names in usual.spellings.items():
            free = (name for name in names if name in _RENAMEABLE or plain_name(name) not in taken)
            self.spellings[ours] = [renamed.get(name, name) for name in free]

    def written(self, record: Node, ours: str) -> str:
        for theirs in self.spellings[ours]:
            alike = (name for name in record.value if plain_name(name) == plain_name(theirs))
            own = (name for name in alike if name not in BUILT_IN)
            if found := theirs if theirs in record.value else next(own, ""):
                return found
        return ""

    def vacancy(self, record: Node, ours: str) -> Node:
        return Node(record.tree, (*record.steps, f"absent {ours}"), None)


@dataclass(frozen=True, eq=False)
class _Facility:
    """A whole object, or one item of a list in an object."""

    tree: UnityTree
    fields: Fields

    @property
    def is_whole_asset(self) -> bool:
        return len(self.fields.record.steps) == 1

    @property
    def scripted(self) -> Scripted:
        return self.tree.objects[int(self.fields.record.steps[0])]

    @property
    def id(self) -> str:
        own = self.fields.text("id")
        return own or (self.scripted.name if self.is_whole_asset else self.fields.text("name"))


def read_assets(source: Path, files: Sequence[Path]) -> Reading:
    """The facilities among `files`, and the levels that they upgrade to wherever those are."""
    paths, assets = ending_in(files, ".asset"), Assets(source)
    settings = _find_settings(assets.project, files)
    search = _Search(assets, settings)
    reading = _Reader(assets.project, settings, search).read(search.find(paths))
    if not reading.found:
        return Reading()
    reading.findings += dropped_fields(assets.dropped)
    if others := sorted(set(paths) - reading.needed):
        reading.findings.append(_other_assets(others))
    return reading


def no_facilities(source: Path, files: Sequence[Path]) -> DataError:
    """For a source that has assets, none of which is a facility."""
    paths = ending_in(files, ".asset")
    if not any(head(path).strip() for path in paths):
        return DataError("is empty" if source.is_file() else "holds only empty assets", file=source)
    binary = listing((path.name for path in paths if is_binary(head(path))), 3)
    fixes = [
        "If your assets have other fields than dailyOutput, `balance init` drafts a mapping.",
        binary and f"Binary assets cannot be read: {binary}. {FORCE_TEXT}",
        _lfs_fix(paths),
    ]
    cause = f"no facility was found in {counted(len(paths), 'Unity asset')}"
    return DataError(cause, file=source, fix=" ".join(filter(None, fixes)))


class _Search:
    """Picks the facilities out of a project's assets, parsing only those that may hold one."""

    def __init__(self, assets: Assets, settings: UnitySettings) -> None:
        self._assets, self.names = assets, _AssetNames(FACILITY, settings.fields)
        # Units and technologies have a cost too: it only tells if no other list is renamed.
        renamed = [name for name in AMOUNT_LISTS if FACILITY[name] in settings.fields]
        self._telling = (*_FLOWS, "cost") if renamed == ["cost"] else _FLOWS
        self._by_path: dict[Path, list[_Facility]] = {}
        self._broken: set[Path] = set()  # whose fault is told already

    def find(self, paths: Sequence[Path]) -> list[_Facility]:
        """A damaged facility is a fault, never just another asset."""
        names = {plain_name(self.names[name]) for name in ("id", *self._telling)}
        marks = names | self._assets.project.scripts.former_names(names)
        marks |= {self.names[name].encode("utf-16-le").hex() for name in _FLOWS}  # as Odin's bytes
        with Faults() as faults:
            found = self._mentioning(marks, paths, faults)
            # An old asset may have none of the fields, and still be of a facility's script.
            scripts = {f"guid: {each.scripted.script}," for each in found if each.is_whole_asset}
            found = _without_lookalikes(self._mentioning(scripts, paths, faults))
            paths = [path for path in paths if path not in self._broken]
            folders = {each.tree.path.parent for each in found}
            unread = (p for p in paths if p not in self._by_path and p.parent in folders)
            faults.map(self._assets.tree, (path for path in unread if is_lfs_pointer(head(path))))
            for path in _cut_short(found, paths):
                faults.add("is empty or cut short", file=path, fix=_RESTORE)
        return found

    def facilities_in(self, tree: UnityTree) -> list[_Facility]:
        if tree.path not in self._by_path:
            self._by_path[tree.path] = [_Facility(tree, each) for each in self._under(tree.top)]
        return self._by_path[tree.path]

    def _mentioning(
        self, words: set[str], paths: Sequence[Path], faults: Faults
    ) -> list[_Facility]:
        """The facilities found so far, with those of the assets that have one of these words."""

        def look(path: Path) -> None:
            if words and path not in self._by_path and mentions(path, words):
                self._broken.add(path)
                self.facilities_in(self._assets.tree(path))
                self._broken.remove(path)

        faults.map(look, paths)
        return [each for path in paths for each in self._by_path.get(path, ())]

    def _under(self, node: Node) -> Iterator[Fields]:
        """Each object that is a facility, and the facilities that the others list."""
        if type(node.value) is dict and self._is_facility(fields := self._fields(node)):
            yield fields
        elif type(node.value) in (dict, list):
            yield from (fields for child in node.children() for fields in self._under(child))

    def _fields(self, record: Node) -> Fields:
        """A field that holds a rule may also be in just one of the structs that are here."""
        fields = self.names.find(record)
        lacking = [name for name in RULE_FIELDS if name not in fields]
        inner = record.children() if lacking else ()
        structs = [self.names.find(each) for each in inner if type(each.value) is dict]
        inside = {name: [each[name] for each in structs if name in each] for name in lacking}
        return fields.with_nodes({name: one[0] for name, one in inside.items() if len(one) == 1})

    def _is_facility(self, fields: Fields) -> bool:
        record, flows = fields.record, (fields[name] for name in self._telling)
        own = (flow for flow in flows if flow.steps[:-1] == record.steps)
        if any(isinstance(flow.value, list | dict | Unreadable) for flow in own):
            return True
        # An id that is renamed to something as common as `id` says nothing by itself.
        has_id = any(plain_name(name) == "facilityid" for name in record.value)
        rules = RULE_FIELDS if len(record.steps) == 1 else AMOUNT_LISTS
        return has_id and any(name in fields for name in rules)


class _Reader:
    """Turns what is particular to assets, such as enums and references, into plain fields."""

    def __init__(self, project: Project, settings: UnitySettings, search: _Search) -> None:
        self._project, self._settings, self._search = project, settings, search
        self._amounts = _AssetNames(AMOUNT, settings.fields)
        self._facilities: list[_Facility] = []
        self._trees: set[UnityTree] = set()
        self._unnamed: set[int] = set()

    def read(self, facilities: list[_Facility]) -> Reading:
        self._facilities, self._trees = facilities, {each.tree for each in facilities}
        with Faults() as faults:
            statements = faults.map(self._statement, facilities)  # which upgrade targets join
            with faults.caught():
                reading = assemble(statements)
        reading.needed = self._project.needed
        reading.findings += [*self._unnamed_resources(), *self._missing_lists()]
        return reading

    def _statement(self, asset: _Facility) -> Statement:
        limits.refuse_above(limits.BUILDINGS, len(self._facilities), "buildings")
        self._project.keep(asset.tree.path)
        fields = asset.fields
        values: dict[str, Any] = {"id": asset.id, "category": self._category(fields["category"])}
        for name in ("name", "description"):
            if type(fields[name].value) in (dict, list):
                values[name] = None  # a text in a localisation package's own form
        if isinstance(fields["upgrade_target"].value, AssetReference):
            values["upgrade_target"] = self._upgrade_target(fields["upgrade_target"])
        asset.tree.assume_float(fields["build_time"].steps)
        with Faults() as faults:
            statement = facility(fields.with_values(**values), self._amount, faults)
        return statement

    def _amount(self, row: Node) -> Fields | None:
        """None for an empty slot, and for a row that was left blank in the Inspector."""
        if isinstance(row.value, Unreadable):
            row.text()  # which says why
        if not row.present:
            return None
        fields = self._amounts.find(row) if isinstance(row.value, dict) else None
        if fields is None or "key" not in fields or "amount" not in fields:
            wanted = f"{self._amounts['key']} and {self._amounts['amount']}"
            has = listing(row.value) if isinstance(row.value, dict) else "neither"
            cause = f"an amount should have {wanted}, but has {has or 'nothing'}"
            raise row.error(cause, "`balance init` drafts a mapping for other names.")
        key, amount = self._resource(fields["key"]), fields["amount"]
        if amount.value == 0 and key in ("", "None"):
            return None
        if not key:
            raise row.error("this amount has no resource")
        if isinstance(amount.value, list) and len(amount.value) == 1:
            fields = fields.with_nodes({"amount": amount.child(0)})
        return fields.with_values(key=key)

    def _resource(self, node: Node) -> str:
        settings, number = self._settings, _number_of(node)
        is_told = settings.model_fields_set & {"resources", "resource_enum"}
        if number is None or not (is_told or isinstance(node.value, int)):
            return node.text()
        names = self._enum(settings.resources, settings.resource_enum)
        if names is None:
            self._unnamed.add(number)
        elif number not in names:
            known = listing((f"{names[each]} = {each}" for each in sorted(names)), most=12)
            cause = f"no resource has the number {number} (there are {known or 'none'})"
            raise node.error(cause, "Choose it again in Unity, or complete the list of names.")
        replace(node, value=number).number()  # so that it counts as used
        return names[number] if names else f"Resource{number}"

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
        levels = self._search.facilities_in(target.tree)
        level = next((each for each in levels if each.fields.record.steps == target.steps), None)
        if level is None:
            raise node.error(f"{name} is not a facility")
        if level.tree not in self._trees:
            self._trees.add(level.tree)
            self._facilities += levels
        return level.id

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
        for name in AMOUNT_LISTS:
            scripts = {each.scripted.script for each in self._facilities if name in each.fields}
            others = (each for each in self._facilities if name not in each.fields)
            if lacking := [each for each in others if each.scripted.script in scripts]:
                theirs = self._search.names[name]
                yield Finding(
                    "warning",
                    "missing-field",
                    theirs,
                    f"{theirs} is taken as empty in {listing(e.scripted.name for e in lacking)}.",
                    lacking[0].tree.file,
                    reason="Other assets of the same script have it, and the script is not here.",
                    fix="Add the script, or change the assets in Unity and save them.",
                )


def _find_settings(project: Project, files: Sequence[Path]) -> UnitySettings:
    """From `unity.toml` among the files, or else in a folder of the project above them."""
    paths = sorted(path for path in files if path.name.lower() == SETTINGS_FILE)
    if not paths:
        last = project.top.parent if project.top.name == "Assets" else project.top
        above = (
            each / SETTINGS_FILE for each in project.source.parents if each.is_relative_to(last)
        )
        paths = [path for path in above if path.is_file()][:1]
    read = [validate(UnitySettings, read_toml(path), path) for path in paths]
    if different := [path for path, each in zip(paths, read, strict=True) if each != read[0]]:
        cause = f"differs from {paths[0]}, and one source can only have one"
        raise DataError(cause, file=different[0], fix="Keep one, or load one folder at a time.")
    project.needed.update(paths[:1])
    return read[0] if read else UnitySettings()


def _without_lookalikes(found: list[_Facility]) -> list[_Facility]:
    """A resident eats daily too. Beside facilities with ids, flows alone do not make one."""
    if not any("id" in each.fields for each in found):
        return found
    marks = {"id", *RULE_FIELDS} - {*_FLOWS}
    scripts = {each.scripted.script for each in found if marks & each.fields.given.keys()}
    return [each for each in found if each.scripted.script in scripts]


def _cut_short(found: Sequence[_Facility], paths: Sequence[Path]) -> Iterator[Path]:
    """YAML that stops early often still parses. But Unity ends every file with a line break."""
    assets = (each.scripted for each in found if each.is_whole_asset)
    by_size = sorted(assets, key=lambda asset: len(asset.fields))
    last_field = {asset.script: next(reversed(asset.fields)) for asset in by_size}
    last_in_file = {each.tree.path: each.scripted for each in found}
    homes = {path.parent for path in last_in_file}
    folders = {folder for home in homes for folder in (home, *home.parents)}
    scripts = [script.encode() for script in last_field if script]
    for path in paths:
        if last := last_in_file.get(path):
            lacking = last.script in last_field and last_field[last.script] not in last.fields
            if lacking and not read_bytes(path).rstrip(b"\0").endswith((b"\n", b"\r")):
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


def _number_of(node: Node) -> int | None:
    """The number that stands for an enum's member in the file."""
    known = node.tree.notes.enum_numbers if isinstance(node.tree, UnityTree) else {}
    return known.get(node.steps, node.value if type(node.value) is int else None)


def _other_assets(paths: Sequence[Path]) -> Finding:
    """Terrain and lighting are always binary. A binary facility was refused, by its fields."""
    count, names = counted(len(paths), "asset"), listing(path.name for path in paths)
    fix = (
        _lfs_fix(paths) or "If one holds buildings, `balance init` on its folder drafts a mapping."
    )
    return Finding(
        "info", "other-assets", count, f"Passed over {count} of other kinds: {names}.", fix=fix
    )


def _lfs_fix(paths: Sequence[Path]) -> str:
    """What to do about the Git LFS pointers among these assets; nothing if there are none."""
    names = [path.name for path in paths if is_lfs_pointer(head(path))]
    return f"Git LFS pointers cannot be read: {listing(names, 3)}. {LFS_PULL}" if names else ""
