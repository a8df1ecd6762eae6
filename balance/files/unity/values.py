"""From the text of one object to its values, by the types that the C# gives to its fields."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from balance import limits
from balance.errors import DataError
from balance.files.numbers import digits
from balance.files.reading import TOO_DEEP
from balance.files.tree import Steps, Typed, Unreadable
from balance.files.unity.assets import (
    DECIMAL,
    ChangedList,
    Insertion,
    NumberSpot,
    Scripted,
    looks_packed,
    pack,
    parse_absent,
    text_at,
    unpack,
)
from balance.files.unity.csharp import (
    WHOLE_TYPES,
    Member,
    Type,
    TypeLayout,
    declared_name,
    plain_name,
)
from balance.files.unity.project import Project
from balance.files.yaml_tree import Members, Scalar

BUILT_IN = frozenset({
    "m_ObjectHideFlags", "m_CorrespondingSourceObject", "m_PrefabInstance", "m_PrefabAsset",
    "m_PrefabParentObject", "m_PrefabInternal", "m_GameObject", "m_Enabled", "m_EditorHideFlags",
    "m_Script", "m_Name", "m_EditorClassIdentifier",
})  # fmt: skip

_REAL_TYPES = ("float", "double")
_DEEPEST_STRUCT = 10  # where Unity stops too
_SAVE_AGAIN = "Check it in Unity, and save the asset."
_OTHER_SERIALISER = Unreadable(
    "is kept in serializationData by another serialiser, such as Odin, and cannot be read",
    "Keep it in a field that Unity saves itself, such as a List, or export it as JSON.",
)


@dataclass
class Notes:
    """What is known of a tree's values, by their place in it."""

    spots: dict[Steps, NumberSpot] = field(default_factory=dict)
    lines: dict[Steps, int] = field(default_factory=dict)
    enum_numbers: dict[Steps, int] = field(default_factory=dict)
    stale: list[Steps] = field(default_factory=list)  # in the file, but no longer in the script


class ObjectReader:
    """Where the project lacks the C#, a value is what it looks like."""

    def __init__(
        self,
        project: Project,
        scripted: Scripted,
        notes: Notes,
        reference: Callable[[Members, Steps], Any],
    ) -> None:
        self._project, self._scripted, self._notes = project, scripted, notes
        self._scripts, self._constants = project.scripts, project.constants
        self._reference = reference
        self._managed = _managed_objects(scripted.fields.get("references"))
        self._managed_read = 0

    def read(self, steps: Steps) -> dict[str, Any]:
        fields = self._scripted.fields
        values = self._struct(fields, self._project.type_of(self._scripted), None, steps)
        hidden = [name for name in _kept_elsewhere(fields) if name not in fields]
        script = {"guid": self._scripted.script}
        built_in = {"m_Name": self._scripted.name, "m_Script": script}
        return built_in | values | dict.fromkeys(hidden, _OTHER_SERIALISER)

    def _value(self, raw: Any, kind: Type | None, steps: Steps, initial: Any = None) -> Any:
        if len(steps) > limits.NESTING:
            return Unreadable(TOO_DEEP)
        if isinstance(raw, list):
            item = kind and kind.item
            return [self._value(each, item, (*steps, at)) for at, each in enumerate(raw)]
        if isinstance(raw, ChangedList):
            return self._changed_list(raw, kind, steps)
        if not isinstance(raw, Members):
            return None if raw is None else self._scalar(raw, kind, steps)
        if "fileID" in raw:
            return None if raw["fileID"] == "0" else self._reference(raw, steps)
        if "m_TableEntryReference" in raw:  # a localised text, which is in a table elsewhere
            return text_at(raw, "m_TableEntryReference", "m_Key") or None
        if self._is_managed(raw, kind):
            return self._managed_object(raw, steps)
        try:
            return self._struct(raw, kind, initial, steps)
        except DataError as error:
            return _unreadable(error)

    def _struct(
        self, raw: Members, kind: Type | None, initial: Any, steps: Steps
    ) -> dict[str, Any]:
        if not isinstance(raw.passage, Insertion):
            self._notes.lines[steps] = raw.line
        written = {name: raw[name] for name in raw if not self._is_unitys_own(raw, name)}
        layout = self._scripts.layout(kind) if kind else None
        if layout:
            return self._declared(raw, written, layout, initial, steps)
        types = {} if kind else self._scripts.likely_types(frozenset(written))
        return {
            name: self._value(value, types.get(plain_name(name)), (*steps, name))
            for name, value in zip(map(declared_name, written), written.values(), strict=True)
        }

    def _is_unitys_own(self, raw: Members, name: str) -> bool:
        is_registry = name == "serializationData" or (name == "references" and self._managed)
        return raw is self._scripted.fields and bool(name in BUILT_IN or is_registry)

    def _declared(
        self, raw: Members, written: dict[str, Any], layout: TypeLayout, initial: Any, steps: Steps
    ) -> dict[str, Any]:
        """Each field under its name or a former one; or else it has its initial value."""
        values = {}
        initial = initial if isinstance(initial, dict) else self._constants.blank(layout)
        for member in layout.saved:
            names = (member.saved_as, *member.former_names)
            found = [written.pop(name) for name in names if name in written]
            here, start = (*steps, member.name), initial.get(member.name)
            if found:
                values[member.name] = self._value(found[0], member.type, here, start)
            elif not isinstance(raw.passage, Insertion) and not member.by_reference:
                values |= self._absent(raw, member, start, here)
        for name, value in written.items():
            here = (*steps, declared_name(name))
            if layout.complete and _holds_number(value):
                self._notes.stale.append(here)
            else:
                values.setdefault(declared_name(name), self._value(value, None, here))
        return values

    def _absent(
        self, parent: Members, member: Member, initial: Any, steps: Steps
    ) -> dict[str, Any]:
        try:
            spelled = self._spelled(member.type, initial, _DEEPEST_STRUCT)
            raw = None if spelled is None else parse_absent(parent, member.saved_as, spelled)
        except DataError as error:
            cause = f"is not in the asset, and its initial value is unknown ({error.faults[0]})"
            return {member.name: Unreadable(cause, "Change the asset in Unity, and save it.")}
        return {} if raw is None else {member.name: self._value(raw, member.type, steps)}

    def _spelled(self, kind: Type, value: Any, depth: int) -> Any:
        """A value as Unity would write it; None for a type that it does not write in place."""
        whole = self._scripts.whole_type(kind)
        layout = self._scripts.layout(kind)
        is_struct = layout and layout.is_serialisable and depth > 0
        if not (whole or is_struct or kind.item or kind.name in (*_REAL_TYPES, "string")):
            return None
        if isinstance(value, DataError):
            raise value
        try:
            if kind.item and (packed := self._scripts.whole_type(kind.item)):
                return pack([each or 0 for each in value or ()], packed)
            if kind.item:
                items = (self._spelled(kind.item, each, depth - 1) for each in value or ())
                return [each for each in items if each is not None]
            if not layout:
                return json.dumps(value or "") if kind.name == "string" else digits(value or 0)
            start = value or self._constants.blank(layout)
            inner = {
                each.saved_as: self._spelled(each.type, start.get(each.name), depth - 1)
                for each in layout.saved
                if not each.by_reference
            }
        except DataError:
            raise
        except (TypeError, ValueError, AttributeError, OverflowError):
            raise DataError(f"its initialiser is no {kind.name}") from None
        return {name: each for name, each in inner.items() if each is not None}

    def _scalar(self, raw: Scalar, kind: Type | None, steps: Steps) -> Any:
        if kind and kind.name == "string":
            return str(raw)
        if kind and kind.item:
            return self._packed(raw, kind.item, steps)
        declared = kind and (
            self._scripts.whole_type(kind) or (kind.name in _REAL_TYPES and kind.name)
        )
        if not declared:
            return self._untyped(raw, steps)
        if not DECIMAL.fullmatch(raw):
            fault = Unreadable(f"is a list in the asset, but one {declared} in C#", _SAVE_AGAIN)
            return fault if looks_packed(raw) else str(raw)
        if declared in WHOLE_TYPES and not float(raw).is_integer():
            return Unreadable(f"is {raw} in the asset, but a whole number in C#", _SAVE_AGAIN)
        return self._number(_parsed(raw), NumberSpot(raw.passage, raw.span, declared), kind, steps)

    def _untyped(self, raw: Scalar, steps: Steps) -> Any:
        """`14000000` may be a list of one 20: the same field in the other assets tells."""
        is_decimal = DECIMAL.fullmatch(raw)
        if not is_decimal and not looks_packed(raw):
            return str(raw)
        name = next(step for step in reversed(steps) if isinstance(step, str))
        others = self._project.spellings(raw.passage.path.parent).get(name, set())
        if looks_packed(raw):
            are_lists = (not DECIMAL.fullmatch(each) or len(each) > 15 for each in {raw, *others})
            if any(are_lists):
                return self._packed(raw, Type(("int",)), steps)
        kind = "float" if any("." in each for each in {raw, *others}) else ""
        return self._number(_parsed(raw), NumberSpot(raw.passage, raw.span, kind), None, steps)

    def _packed(self, raw: Scalar, item: Type, steps: Steps) -> Any:
        """An enum that the project does not declare is taken to be an int, as most are."""
        items = (
            unpack(raw, self._scripts.whole_type(item) or "int")
            if item.name not in _REAL_TYPES
            else None
        )
        if items is None:
            return (
                Unreadable("is one value in the asset, but a list in C#", _SAVE_AGAIN)
                if raw
                else []
            )
        return [self._number(*each, item, (*steps, at)) for at, each in enumerate(items)]

    def _number(self, number: float, spot: NumberSpot, kind: Type | None, steps: Steps) -> Any:
        if (
            kind is None
            or kind.name in (*WHOLE_TYPES, *_REAL_TYPES)
            or not self._scripts.whole_type(kind)
        ):
            self._notes.spots[steps] = spot
            return bool(number) if spot.kind == "bool" else number
        self._notes.enum_numbers[steps] = int(number)
        try:
            return self._constants.enum_name(kind, int(number))
        except DataError as error:
            return _unreadable(error)

    def _changed_list(self, raw: ChangedList, kind: Type | None, steps: Steps) -> Any:
        base = self._value(raw.base, kind, steps) or []
        if not isinstance(base, list):
            return base
        values = []
        for at in range(len(base) if raw.size is None else raw.size):
            if at in raw.items or isinstance(raw.base, list):
                values.append(self._value(raw.item(at), kind and kind.item, (*steps, at)))
            else:
                values.append(base[min(at, len(base) - 1)] if base else None)
        return values

    def _is_managed(self, raw: Members, kind: Type | None) -> bool:
        """A `[SerializeReference]` holds only an id: `rid`, or `id` before Unity 2021."""
        if not self._managed or list(raw) not in (["rid"], ["id"]):
            return False
        layout = self._scripts.layout(kind) if kind else None
        is_struct = layout and [each.saved_as for each in layout.saved] == list(raw)
        is_first_version = text_at(self._scripted.fields, "references", "version") == "1"
        return not is_struct and ("id" in raw) == is_first_version

    def _managed_object(self, raw: Members, steps: Steps) -> Any:
        self._managed_read += 1
        if self._managed_read > limits.DEFINITION_ITEMS + 10 * len(self._managed):
            return Unreadable("is one of many references that go round in circles")
        number = text_at(raw, *raw)
        entry = self._managed.get(number)
        if entry is None and not number.startswith("-"):
            return Unreadable(f"refers to the id {number:.30}, which the asset lacks", _SAVE_AGAIN)
        name = text_at(entry, "type", "class")
        if not entry or not name:
            return None
        path = f"{text_at(entry, 'type', 'ns')}.{name}".replace("/", ".").strip(".")
        data = entry.get("data")
        kind = Type(tuple(path.split(".")))
        values = self._struct(data, kind, None, steps) if isinstance(data, Members) else {}
        return values | {"m_Class": kind.name}


def _unreadable(error: DataError) -> Unreadable:
    cause, file, place, fix = error.faults[0]
    return Unreadable(": ".join(filter(None, (file, place, cause))), fix)


def _parsed(text: str) -> float:
    return int(text) if text.lstrip("-").isdecimal() else Typed.of(float(text), str(text))


def _holds_number(raw: Any) -> bool:
    if isinstance(raw, Members | list):
        is_reference = isinstance(raw, Members) and raw.keys() & {"fileID", "m_TableReference"}
        inner = raw.values() if isinstance(raw, Members) else raw
        return not is_reference and any(map(_holds_number, inner))
    return isinstance(raw, str) and bool(DECIMAL.fullmatch(raw) or looks_packed(raw))


def _managed_objects(registry: Any) -> Mapping[str, Members]:
    """Version 2 lists them with a `rid`. Version 1 has their ids as keys, in hexadecimal."""
    if not isinstance(registry, Members) or "version" not in registry:
        return {}
    if isinstance(listed := registry.get("RefIds"), list):
        return {"-2": registry} | {text_at(each, "rid"): each for each in listed}
    keys = (key for key in registry if re.fullmatch("[0-9a-fA-F]{8}", key))
    return {"-2": registry} | {str(int(key, 16)): registry[key] for key in keys}


def _kept_elsewhere(fields: Members) -> Iterator[str]:
    """The names of the fields that Odin keeps: as nodes, as JSON, or as bytes with UTF-16 names."""
    data = fields.get("serializationData")
    nodes = data.get("SerializationNodes") if isinstance(data, Members) else None
    depth = 0
    for node in nodes if isinstance(nodes, list) else ():
        if depth == 0 and text_at(node, "Name"):
            yield declared_name(text_at(node, "Name"))
        depth += {"7": 1, "8": -1}.get(text_at(node, "Entry"), 0)
    yield from re.findall(r'"(\w+)"\s*:', text_at(data, "SerializedBytesString"))
    for run in re.findall("(?:[3-7][0-9a-f]00){2,}", text_at(data, "SerializedBytes")):
        yield bytes.fromhex(run).decode("utf-16-le")
