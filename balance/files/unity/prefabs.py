"""The scripted objects of a file. Those of a prefab variant are its base's, with its overrides."""

import re
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

from balance.files.unity.assets import Fields, UnityObject

_STEP = re.compile(r"Array\.data\[(\d{1,4})\]|(Array\.size)|([^.]+)")
_LONGEST_LIST = 10_000


@dataclass(frozen=True)
class Scripted:
    """A ScriptableObject, or a component, which goes by the name of its GameObject."""

    file_id: str
    name: str
    fields: Fields

    @property
    def script(self) -> str:
        return text_at(self.fields, "m_Script", "guid").lower()


def scripted_objects(
    documents: Sequence[UnityObject], stem: str, base: Callable[[Fields], Sequence[Scripted]]
) -> Iterator[Scripted]:
    """`base` gives the objects of the prefab that a reference points to."""
    names = {each.file_id: text_at(each.fields, "m_Name") for each in documents}
    for each in documents:
        if each.kind == "MonoBehaviour":
            holder = names.get(text_at(each.fields, "m_GameObject", "fileID"))
            yield Scripted(each.file_id, names[each.file_id] or holder or stem, each.fields)
        elif text_at(each.fields, "m_Modification", "m_TransformParent", "fileID") == "0":
            source = each.fields.get("m_SourcePrefab")
            yield from _variant(each, stem, base(source) if isinstance(source, Fields) else ())


def text_at(value: Any, *names: str) -> str:
    for name in names:
        value = value.get(name) if isinstance(value, Fields) else None
    return str(value) if isinstance(value, str) else ""


def _variant(instance: UnityObject, name: str, bases: Sequence[Scripted]) -> Iterator[Scripted]:
    modification = instance.fields["m_Modification"]
    removed = {text_at(each, "fileID") for each in modification.get("m_RemovedComponents", ())}
    for base in (each for each in bases if each.file_id not in removed):
        fields = base.fields
        for change in modification.get("m_Modifications", ()):
            steps = _STEP.findall(text_at(change, "propertyPath"))
            if steps and text_at(change, "target", "fileID") == base.file_id:
                fields = _overridden(fields, steps, change)
        yield Scripted(_derived_id(instance.file_id, base.file_id), name, fields)


def _derived_id(instance: str, base: str) -> str:
    """The id by which other files refer to an object of a variant."""
    return str((int(instance or 0) ^ int(base or 0)) & (2**63 - 1))


def _overridden(value: Any, steps: Sequence[tuple[str, str, str]], change: Fields) -> Any:
    """A copy of `value` with one change. A packed list keeps its changes beside it, by index."""
    if not steps:
        target = change.get("objectReference")
        is_reference = text_at(target, "fileID") not in ("", "0") or text_at(value, "fileID")
        return target if is_reference else change.get("value")
    (index, size, name), *rest = steps
    if name:
        fields = copy(value if isinstance(value, Fields) else change)
        if not isinstance(value, Fields):
            fields.clear()
            fields.end = None
        fields[name] = _overridden(fields.get(name), rest, change)
        return fields
    changed = ChangedList(value)
    if size and text_at(change, "value").isdecimal():
        changed.size = min(int(change["value"][:9]), _LONGEST_LIST)
    elif index:
        changed.items[int(index)] = _overridden(changed.item(int(index)), rest, change)
    return changed


class ChangedList:
    """A list with a variant's changes. They wait, since only the C# can unpack a packed list."""

    def __init__(self, base: Any) -> None:
        again = isinstance(base, ChangedList)
        self.base: Any = base.base if again else base
        self.items: dict[int, Any] = dict(base.items) if again else {}
        self.size: int | None = base.size if again else None

    def item(self, index: int) -> Any:
        listed = self.base if isinstance(self.base, list) else []
        return self.items.get(index, listed[min(index, len(listed) - 1)] if listed else None)
