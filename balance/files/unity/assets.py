"""An asset file as it is written, and the way back into it.

It is YAML with headers of its own, in which all values are text, and lists of whole numbers are
packed. The scripted objects of a prefab variant are those of its base, with its overrides.
"""

import re
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from balance.errors import DataError
from balance.files.numbers import digits
from balance.files.reading import Span, decode, replaced, splice
from balance.files.unity.csharp import WHOLE_TYPES
from balance.files.yaml_tree import Members, Passage, Scalar, YamlParser

FORCE_TEXT = (
    "In Unity, set Project Settings > Editor > Asset Serialization to Force Text, and save."
)
LFS_PULL = "Fetch the real files with git lfs pull."

_HEADER = re.compile(r"^---(?: +!u!\d+)?(?: +&(-?\d+))?( +stripped)? *(?=\r|\n|\Z)", re.MULTILINE)
_WANTED = re.compile(r"\s*(MonoBehaviour|GameObject|PrefabInstance):")
_CONFLICT = re.compile(r"^(<{7}|>{7}) ", re.MULTILINE)

_STEP = re.compile(r"Array\.data\[(\d{1,4})\]|(Array\.size)|([^.]+)")
_LONGEST_LIST = 10_000

DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,24})(\.[0-9]+)?([eE][-+][0-9]{1,3})?")
"""As Unity writes a number. `05000000` and `1e000000` are not: they are packed lists."""

_HEXADECIMAL = re.compile(r"[0-9a-fA-F]*")
_SMALL_INTS = re.compile(r"(?:[0-9a-f]{6}(?:00|ff))+")
_LARGEST_FLOAT = 3.4e38


@dataclass(frozen=True)
class Insertion(Passage):
    """The lines that would spell out an absent field, and where in the file they would go."""

    at: int | None  # None inside braces, where no line can be added


@dataclass(frozen=True)
class UnityObject:
    """One object. A file may hold several, each with its own `file_id`."""

    kind: str
    file_id: str
    fields: Members


class _AssetParser(YamlParser):
    def alias(self, event: Any) -> Any:
        raise self.error("uses a YAML alias, which Unity never writes", event.start_mark)


def is_binary(content: bytes) -> bool:
    """Binary assets open with sizes, in which there are runs of zero bytes."""
    return b"\0\0" in content[:32]


def is_lfs_pointer(content: bytes) -> bool:
    """What a clone without Git LFS has in place of the file."""
    return content.startswith(b"version https://git-lfs")


def parse_documents(content: bytes, path: Path) -> list[UnityObject]:
    """The objects of an asset or a prefab that may hold a game's data, or give it a name."""
    if is_binary(content):
        raise DataError("is a binary asset, which cannot be read", file=path, fix=FORCE_TEXT)
    if is_lfs_pointer(content):
        raise DataError("is a Git LFS pointer, not the asset itself", file=path, fix=LFS_PULL)
    try:
        text = re.sub("\r(?!\n)", "\n", decode(content))  # of the same length, for the spans
    except UnicodeDecodeError:
        raise DataError("is not UTF-8 text", file=path, fix="Save it again from Unity.") from None
    if conflict := _CONFLICT.search(text):
        place = f"line {len(text[: conflict.end()].splitlines())}"
        raise DataError("holds a merge conflict", file=path, place=place, fix="Resolve it.")
    passage, objects, line, counted_to = Passage(path, text), [], 1, 0
    for file_id, start, end in _documents(text):
        if kind := _WANTED.match(text, start, end):
            line, counted_to = line + text.count("\n", counted_to, start), start
            document = _AssetParser(passage, (start, end), line).documents()[0]
            if isinstance(document, Members) and isinstance(
                fields := document.get(kind[1]), Members
            ):
                objects.append(UnityObject(kind[1], file_id, fields))
    return objects


def parse_absent(parent: Members, name: str, value: Any) -> Any:
    """What would be read if `parent` had this field. `value` is made of text, lists and dicts."""
    passage, (start, end) = parent.passage, parent.span
    indent = " " * len(passage.lead(start))
    lines = "".join(f"\n{indent}{line}" for line in _written({name: value}))
    insertion = Insertion(passage.path, lines, None if parent.is_flow else passage.line_end(end))
    return _AssetParser(insertion, first_line=parent.line).documents()[0][name]


def _written(value: dict[str, Any]) -> Iterator[str]:
    for name, inner in value.items():
        if not inner or isinstance(inner, str):
            yield f"{name}: {inner}"
            continue
        yield f"{name}:"
        for item in inner if isinstance(inner, list) else [inner]:
            first, *rest = _written(item) if item and isinstance(item, dict) else [str(item)]
            yield ("- " if isinstance(inner, list) else "  ") + first
            yield from (f"  {line}" for line in rest)


def _documents(text: str) -> Iterator[tuple[str, int, int]]:
    """Without the `stripped` ones, which only stand for an object of another prefab."""
    file_id, start, stripped = "", 0, False
    for header in _HEADER.finditer(text):
        if not stripped:
            yield file_id, start, header.start()
        file_id, start, stripped = header[1] or "", header.end(), bool(header[2])
    if not stripped:
        yield file_id, start, len(text)


@dataclass(frozen=True)
class Scripted:
    """A ScriptableObject, or a component, which goes by the name of its GameObject."""

    file_id: str
    name: str
    fields: Members

    @property
    def script(self) -> str:
        return text_at(self.fields, "m_Script", "guid").lower()


def scripted_objects(
    documents: Sequence[UnityObject], stem: str, base: Callable[[Members], Sequence[Scripted]]
) -> Iterator[Scripted]:
    """`base` gives the objects of the prefab that a reference points to."""
    names = {each.file_id: text_at(each.fields, "m_Name") for each in documents}
    for each in documents:
        if each.kind == "MonoBehaviour":
            holder = names.get(text_at(each.fields, "m_GameObject", "fileID"))
            yield Scripted(each.file_id, names[each.file_id] or holder or stem, each.fields)
        elif text_at(each.fields, "m_Modification", "m_TransformParent", "fileID") == "0":
            source = each.fields.get("m_SourcePrefab")
            yield from _variant(each, stem, base(source) if isinstance(source, Members) else ())


def text_at(value: Any, *names: str) -> str:
    for name in names:
        value = value.get(name) if isinstance(value, Members) else None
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


def _overridden(value: Any, steps: Sequence[tuple[str, str, str]], change: Members) -> Any:
    """A copy of `value` with one change. A packed list keeps its changes beside it, by index."""
    if not steps:
        target = change.get("objectReference")
        is_reference = text_at(target, "fileID") not in ("", "0") or text_at(value, "fileID")
        return target if is_reference else change.get("value")
    (index, size, name), *rest = steps
    if name:
        fields = copy(value if isinstance(value, Members) else change)
        if not isinstance(value, Members):
            fields.clear()
            fields.is_flow = True  # so that no line is added to it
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


class NumberSpot(NamedTuple):
    """Where a number is written, and its C# type: empty if the project does not tell."""

    passage: Passage
    span: Span
    kind: str = ""
    packed: bool = False

    def refusal(self, value: float) -> str:
        """Why `value` cannot be written here, as the end of 'because…'; else nothing."""
        if isinstance(self.passage, Insertion) and self.passage.at is None:
            return "the asset lacks this field until it is set in Unity"
        if self.kind in ("float", "double"):
            is_too_large = self.kind == "float" and abs(value) > _LARGEST_FLOAT
            return "it is too large for a float" if is_too_large else ""
        code = WHOLE_TYPES[self.kind or "int"]
        count = 2 if self.kind == "bool" else 256 ** struct.calcsize(f"<{code}")
        least = -count // 2 if code.islower() else 0
        if value.is_integer() and least <= value < least + count:
            return ""
        if not self.kind:
            return "no script declares this field, and the assets hold it as an int"
        article = "an" if self.kind in ("int", "sbyte") else "a"
        whole = f"a whole number from {least:,} to {least + count - 1:,}"
        return f"the C# holds this number as {article} {self.kind}: {whole}"

    def text(self, value: float) -> str:
        return pack([int(value)], self.kind) if self.packed else digits(value)


def looks_packed(text: str) -> bool:
    """Whether it reads as a list of ints of an everyday size, which a guid or a hash does not."""
    return bool(_SMALL_INTS.fullmatch(text))


def pack(values: list[int], kind: str) -> str:
    try:
        return struct.pack(f"<{len(values)}{WHOLE_TYPES[kind]}", *values).hex()
    except struct.error as error:
        raise ValueError(error) from None


def unpack(scalar: Scalar, kind: str) -> list[tuple[int, NumberSpot]] | None:
    """The items of a list of whole numbers, which is little-endian hexadecimal."""
    code = f"<{WHOLE_TYPES[kind]}"
    width = 2 * struct.calcsize(code)
    if len(scalar) % width or not _HEXADECIMAL.fullmatch(scalar):
        return None
    start = (sum(scalar.span) - len(scalar)) // 2  # past a quote, if it has them
    return [
        (
            int(value),
            NumberSpot(scalar.passage, (start + at * width, start + (at + 1) * width), kind, True),
        )
        for at, (value,) in enumerate(struct.iter_unpack(code, bytes.fromhex(scalar)))
    ]


def edit_asset(original: bytes, numbers: Mapping[NumberSpot, float]) -> bytes:
    """`original` with a new number in each spot. A field that was absent is added."""
    replacements: dict[Span, str] = {}
    added: dict[Insertion, dict[Span, str]] = defaultdict(dict)
    for spot, value in numbers.items():
        edits = added[spot.passage] if isinstance(spot.passage, Insertion) else replacements
        edits[spot.span] = spot.text(value)
    line_break = next(iter(re.findall(r"\r\n?|\n", decode(original))), "\n")
    # Where a struct ends with its parent, the struct's own new field has to come first.
    for insertion in sorted(added, key=lambda each: len(each.text.lstrip()) - len(each.text)):
        lines = replaced(insertion.text, added[insertion]).replace("\n", line_break)
        place = (insertion.at or 0,) * 2
        replacements[place] = replacements.get(place, "") + lines
    return splice(original, replacements)
