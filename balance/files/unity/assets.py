"""An asset file as it is written. Unity's YAML has headers of its own, and all values are text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from balance import limits
from balance.errors import DataError
from balance.files.reading import Span, decode

FORCE_TEXT = (
    "In Unity, set Project Settings > Editor > Asset Serialization to Force Text, and save."
)
LFS_PULL = "Fetch the real files with git lfs pull."

_HEADER = re.compile(r"^---(?: +!u!\d+)?(?: +&(-?\d+))?( +stripped)? *(?=\r|\n|\Z)", re.MULTILINE)
_WANTED = re.compile(r"\s*(MonoBehaviour|GameObject|PrefabInstance):")
_LINE_END = re.compile(r"\r|\n|\Z")
_CONFLICT = re.compile(r"^(<{7}|>{7}) ", re.MULTILINE)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


@dataclass(frozen=True)
class Insertion:
    """The lines that would spell out an absent field, and where in the file they would go."""

    at: int | None  # None inside braces, where no line can be added
    lines: str


@dataclass(frozen=True)
class Passage:
    """The text that values are read from: a file, or an insertion into it."""

    path: Path
    insertion: Insertion | None = None


class Scalar(str):
    """A value, with the span of the page that it was read from."""

    page: Passage
    span: Span


class Fields(dict[str, Any]):
    """A YAML mapping. A further field would go at `end`, after `indent` spaces."""

    page: Passage
    line: int
    indent: int
    end: int | None


@dataclass(frozen=True)
class UnityObject:
    """One object. A file may hold several, each with its own `file_id`."""

    kind: str
    file_id: str
    fields: Fields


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
        place = f"line {_line(text, conflict.start())}"
        raise DataError("holds a merge conflict", file=path, place=place, fix="Resolve it.")
    documents, line, counted_to = [], 1, 0
    for file_id, start, end in _documents(text):
        if kind := _WANTED.match(text, start, end):
            line, counted_to = line + text.count("\n", counted_to, start), start
            document = _Parser(text[start:end], start, line, Passage(path)).read()
            if isinstance(document, Fields) and isinstance(fields := document.get(kind[1]), Fields):
                documents.append(UnityObject(kind[1], file_id, fields))
    return documents


def parse_absent(parent: Fields, name: str, value: Any) -> Any:
    """What would be read if `parent` had this field. `value` is made of text, lists and dicts."""
    lines = "".join(f"\n{' ' * parent.indent}{line}" for line in _written({name: value}))
    page = Passage(parent.page.path, Insertion(parent.end, lines))
    return _Parser(lines, 0, parent.line, page).read()[name]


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


def _line(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


class _Parser:
    """Builds values from the parser's events, so that nothing past a limit is ever built."""

    def __init__(self, text: str, offset: int, first_line: int, page: Passage) -> None:
        self._text, self._offset, self._first_line = text, offset, first_line
        self._page, self._path, self._last_end = page, page.path, 0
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
        scalar.page, self._last_end = self._page, event.end_mark.index
        scalar.span = (self._offset + event.start_mark.index, self._offset + event.end_mark.index)
        return scalar

    def _fields(self, opening: Any, depth: int) -> Fields:
        fields = Fields()
        fields.page, fields.indent = self._page, opening.start_mark.column
        fields.line = self._first_line + opening.start_mark.line
        for event in self._inside():
            name = str(self._value(event, depth + 1))
            if name in fields:
                raise self._fault(f"the field {name!r:.60} is given twice", event.start_mark)
            fields[name] = self._value(next(self._events), depth + 1)
        line_end = next(_LINE_END.finditer(self._text, self._last_end)).start()
        fields.end = None if opening.flow_style else self._offset + line_end
        return fields

    def _inside(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event
        if event.end_mark.index > event.start_mark.index:  # a bracket or a brace
            self._last_end = event.end_mark.index

    def _fault(self, cause: str, mark: Any) -> DataError:
        place = f"line {self._first_line + mark.line}" if mark else ""
        return DataError(cause, file=self._path, place=place)
