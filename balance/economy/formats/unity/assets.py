"""The objects in an asset file. Unity's YAML has headers of its own, and no types: all is text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from balance import limits
from balance.errors import DataError
from balance.files.text_edit import Span, decode, digits, splice

FORCE_TEXT = (
    "In Unity, set Project Settings > Editor > Asset Serialization to Force Text, and save."
)
LFS_PULL = "Fetch the real files with git lfs pull."

_HEADER = re.compile(r"^---(?: +!u!\d+)?(?: +&(-?\d+))?(?: +stripped)? *(?=\r|\n|\Z)", re.MULTILINE)
_SCRIPTED = re.compile(r"\s*MonoBehaviour:")
_CONFLICT = re.compile(r"^(<{7}|>{7}) ", re.MULTILINE)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_BACKING_FIELD = re.compile(r"<(.+)>k__BackingField")
_BUILT_IN = {
    "m_ObjectHideFlags", "m_CorrespondingSourceObject", "m_PrefabInstance", "m_PrefabAsset",
    "m_PrefabParentObject", "m_PrefabInternal", "m_GameObject", "m_Enabled", "m_EditorHideFlags",
    "m_Script", "m_Name", "m_EditorClassIdentifier",
}  # fmt: skip


class Scalar(str):
    """A value, with the span of the file that it was read from."""

    span: Span


class Fields(dict[str, Any]):
    """The fields of an object or a struct, by their names in C#."""

    line = 0

    def find(self, name: str) -> Any:
        """The value of a field, whether C# calls it `amount`, `Amount`, `_amount` or `m_Amount`."""
        if name in self:
            return self[name]
        wanted = plain_name(name)
        return next((self[key] for key in self.own() if plain_name(key) == wanted), None)

    def find_inside(self, name: str) -> Any:
        """The value of a field that is here, or in just one of the structs that are here."""
        if (value := self.find(name)) is not None:
            return value
        inner = (struct.find(name) for struct in self.values() if isinstance(struct, Fields))
        values = [value for value in inner if value is not None]
        return values[0] if len(values) == 1 else None

    def own(self) -> list[str]:
        """The names that the game's script declares, without Unity's."""
        return [key for key in self if key not in _BUILT_IN]


@dataclass(frozen=True)
class Asset:
    """One scripted object. A file may hold several, each with its own `file_id`."""

    path: Path
    file_id: str
    fields: Fields

    @property
    def name(self) -> str:
        name = self.fields.get("m_Name")
        return str(name) if isinstance(name, str) and name else self.path.stem

    @property
    def script(self) -> str:
        script = self.fields.get("m_Script")
        return str(script.get("guid", "")) if isinstance(script, Fields) else ""

    def resolved(self, item: Any) -> Any:
        """An item of a `[SerializeReference]` list is only a `rid`: its fields are further down."""
        match item, self.fields.get("references"):
            case {"rid": rid}, {"RefIds": [*entries]}:
                for entry in entries:
                    if isinstance(entry, Fields) and entry.get("rid") == rid:
                        return entry.get("data")
        return item


def plain_name(name: str) -> str:
    """A field's name without the prefix and letter case of a coding style."""
    return _declared(name).removeprefix("m_").lstrip("_").casefold()


def is_binary(content: bytes) -> bool:
    """Binary assets open with sizes, in which there are runs of zero bytes."""
    return b"\0\0" in content[:32]


def is_lfs_pointer(content: bytes) -> bool:
    """What a clone without Git LFS has in place of the file."""
    return content.startswith(b"version https://git-lfs")


def parse_assets(content: bytes, path: Path) -> list[Asset]:
    """The scripted objects in the content of an asset file."""
    if is_binary(content):
        raise DataError("is a binary asset, which cannot be read", file=path, fix=FORCE_TEXT)
    if is_lfs_pointer(content):
        raise DataError("is a Git LFS pointer, not the asset itself", file=path, fix=LFS_PULL)
    try:
        text = re.sub("\r(?!\n)", "\n", decode(content))  # of the same length, for the spans
    except UnicodeDecodeError:
        raise DataError("is not UTF-8 text", file=path, fix="Save it again from Unity.") from None
    if conflict := _CONFLICT.search(text):
        place = f"line {_line(text, conflict.start())}"
        raise DataError("holds a merge conflict", file=path, place=place, fix="Resolve it.")
    assets, line, counted_to = [], 1, 0
    for file_id, start, end in _documents(text):
        if _SCRIPTED.match(text, start, end):
            line, counted_to = line + text.count("\n", counted_to, start), start
            document = _Document(text[start:end], start, line, path).read()
            fields = document.get("MonoBehaviour") if isinstance(document, Fields) else None
            assets += [Asset(path, file_id, fields)] if isinstance(fields, Fields) else []
    return assets


def edit_asset(original: bytes, numbers: Mapping[Span, float]) -> bytes:
    """`original` with a new number in each span."""
    return splice(original, {span: digits(value) for span, value in numbers.items()})


def _documents(text: str) -> Iterator[tuple[str, int, int]]:
    file_id, start = "", 0
    for header in _HEADER.finditer(text):
        yield file_id, start, header.start()
        file_id, start = header[1] or "", header.end()
    yield file_id, start, len(text)


def _line(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _declared(name: str) -> str:
    backing = _BACKING_FIELD.fullmatch(name)
    return backing[1] if backing else name


class _Document:
    """Builds values from the parser's events, so that nothing past a limit is ever built."""

    def __init__(self, text: str, offset: int, first_line: int, path: Path) -> None:
        self._offset, self._first_line, self._path = offset, first_line, path
        # libyaml is much the faster, but refuses the escaped pairs in which Unity writes emoji.
        fast = yaml.__with_libyaml__ and not _SURROGATE.search(text)
        self._events = yaml.parse(text, yaml.CBaseLoader if fast else yaml.BaseLoader)

    def read(self) -> Any:
        try:
            first = next(event for event in self._events if isinstance(event, yaml.NodeEvent))
            return self._value(first, depth=0)
        except yaml.MarkedYAMLError as error:
            raise self._fault(f"is not valid YAML ({error.problem})", error.problem_mark) from None
        except DataError:
            raise
        except (yaml.YAMLError, ValueError, OverflowError):
            raise DataError("holds a character that YAML does not allow", file=self._path) from None

    def _value(self, event: Any, depth: int) -> Any:
        if depth > limits.NESTING:
            cause = f"is nested more than {limits.NESTING} levels deep"
            raise self._fault(cause, event.start_mark)
        if isinstance(event, yaml.AliasEvent):
            raise self._fault("uses a YAML alias, which Unity never writes", event.start_mark)
        if isinstance(event, yaml.SequenceStartEvent):
            return [self._value(item, depth + 1) for item in self._inside()]
        if isinstance(event, yaml.MappingStartEvent):
            return self._fields(event, depth)
        text = event.value
        if not text.isascii():
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        scalar = Scalar(text)
        scalar.span = (self._offset + event.start_mark.index, self._offset + event.end_mark.index)
        return scalar

    def _fields(self, opening: Any, depth: int) -> Fields:
        fields = Fields()
        fields.line = self._first_line + opening.start_mark.line
        for event in self._inside():
            name = _declared(str(self._value(event, depth + 1)))
            if name in fields:
                raise self._fault(f"the field {name!r:.60} is given twice", event.start_mark)
            fields[name] = self._value(next(self._events), depth + 1)
        return fields

    def _inside(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _fault(self, cause: str, mark: Any) -> DataError:
        place = f"line {self._first_line + mark.line}" if mark else ""
        return DataError(cause, file=self._path, place=place)
