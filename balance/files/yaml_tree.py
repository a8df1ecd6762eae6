"""YAML with the place of each value, for a game's own files and for Unity's.

Tags are ignored, so nothing in it can run.
"""

import json
import re
import textwrap
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from balance import limits
from balance.errors import DataError
from balance.files.numbers import digits
from balance.files.reading import TOO_DEEP, Span, read_text, refuse_deep_nesting, splice
from balance.files.tree import NO_PLACE, REMOVED, Document, Steps, Typed

# As in YAML 1.2, `no` is a word and `010` is ten.
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"[-+]?([0-9]+(_[0-9]+)*\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_PROPERTIES = re.compile(r"([&!]\S*\s+)*")
_LINE_END = re.compile(r"\r|\n|\Z")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_MERGE = "<<"


@dataclass(frozen=True)
class Passage:
    """The text that values are read from."""

    path: Path
    text: str

    def line_end(self, position: int) -> int:
        """That of the line on which a value ends. A block of text takes its own line end along."""
        while position and self.text[position - 1].isspace():
            position -= 1
        return next(_LINE_END.finditer(self.text, position)).start()

    def lead(self, position: int) -> str:
        """What stands before it on its line."""
        return self.text[self.text.rfind("\n", 0, position) + 1 : position]


class Scalar(str):
    __slots__ = ("passage", "span")
    passage: Passage
    span: Span


class _Collection:
    """`entries` has the start, the end of the name and the end of each of its own children."""

    passage: Passage
    span: Span
    line: int
    is_flow: bool  # it is written in brackets or braces
    entries: dict[str | int, tuple[int, int, int]]


class Members(_Collection, dict[str, Any]):
    pass


class Items(_Collection, list[Any]):
    pass


class YamlParser:
    """Builds values from the library's events, so that nothing past a limit is ever built."""

    def __init__(self, passage: Passage, span: Span | None = None, first_line: int = 1) -> None:
        self._passage, self._first_line = passage, first_line
        self._offset, end = span or (0, None)
        self._text = passage.text[self._offset : end]
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._end = self._size = 0  # of the last value, and of all with their aliases spelt out
        self.has_aliases = False

    def documents(self) -> list[Any]:
        # libyaml is much the faster, but refuses the escaped pairs in which Unity writes emoji.
        is_fast = yaml.__with_libyaml__ and not _SURROGATE.search(self._text)
        try:
            self._next = (yaml.CBaseLoader if is_fast else yaml.BaseLoader)(self._text).get_event
            events = (each for each in iter(self._next, None) if isinstance(each, yaml.NodeEvent))
            return [self._value(event, depth=0) for event in events]
        except DataError:
            raise
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark
            fix = "Indent with spaces." if mark and self._text.startswith("\t", mark.index) else ""
            raise self.error(f"is not valid YAML ({error.problem})", mark, fix) from None
        except (yaml.YAMLError, ValueError, OverflowError):
            raise self.error("is not valid YAML (it holds a forbidden character)", None) from None

    def error(self, cause: str, mark: Any, fix: str = "") -> DataError:
        place = f"line {self._first_line + mark.line}" if mark else ""
        return DataError(cause, file=self._passage.path, place=place, fix=fix)

    def alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            cause = f"*{event.anchor} refers to nothing above it, or to itself"
            raise self.error(cause, event.start_mark)
        value, size = self._anchors[event.anchor]
        self._size, self.has_aliases = self._size + size, True
        limits.refuse_above(limits.TREE_VALUES, self._size, "values", file=self._passage.path)
        return value

    def _value(self, event: Any, depth: int) -> Any:
        if depth > limits.NESTING:
            raise self.error(TOO_DEEP, event.start_mark)
        start, self._end = (
            self._offset + event.start_mark.index,
            self._offset + event.end_mark.index,
        )
        if type(event) is yaml.AliasEvent:
            return self.alias(event)
        size_before = self._size
        self._size += 1
        value: Any
        if type(event) is yaml.ScalarEvent:
            text = event.value
            if not text.isascii():  # an escaped pair becomes one sign
                text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            value = Scalar(text)
        else:
            value = self._collection(event, depth)
        if (event.anchor or event.tag) and (
            properties := _PROPERTIES.match(self._passage.text, start, self._end)
        ):
            start = properties.end()
        value.passage, value.span = self._passage, (start, self._end)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before
        return value

    def _collection(self, opening: Any, depth: int) -> Members | Items:
        found = Members() if type(opening) is yaml.MappingStartEvent else Items()
        found.line, found.is_flow = self._first_line + opening.start_mark.line, opening.flow_style
        found.entries = {}
        step: str | int
        while not isinstance(event := self._next(), yaml.CollectionEndEvent):
            if isinstance(found, Items):
                step = len(found)
                found.append(self._value(event, depth + 1))
            elif type(event) is not yaml.ScalarEvent:
                raise self.error("the name of a field should be plain text", event.start_mark)
            elif (step := event.value) in found:
                cause = f"the key {step!r:.60} is used twice in one object"
                raise self.error(cause, event.start_mark)
            else:
                found[event.value] = self._value(self._next(), depth + 1)
            start, name_end = event.start_mark.index, event.end_mark.index
            found.entries[step] = self._offset + start, self._offset + name_end, self._end
        if found.is_flow:  # A block ends with its last value, before any comment that follows.
            self._end = self._offset + event.end_mark.index
        if isinstance(found, Members) and _MERGE in found:
            merged = found.pop(_MERGE)
            for other in merged if isinstance(merged, Items) else [merged]:
                if not isinstance(other, Members):
                    cause = f"{_MERGE} should be followed by an object"
                    raise self.error(cause, opening.start_mark)
                found.update({name: other[name] for name in other if name not in found})
        return found


class YamlTree(Document):
    """Several documents in one file read as a list of them."""

    format = "YAML"

    def __init__(self, path: Path) -> None:
        self._passage = Passage(path, read_text(path))
        self._text = self._passage.text
        self._plain: dict[int, Any] = {}  # An alias is the same value, not a copy.
        parser = YamlParser(self._passage)
        documents = parser.documents()
        while documents and self._read(documents[-1]) is None:
            documents.pop()
        self.is_list_of_records = len(documents) != 1
        self._top = documents if self.is_list_of_records else documents[0]
        super().__init__(self._read(self._top), str(path))
        if parser.has_aliases:
            refuse_deep_nesting(self.root, path)

    def address(self, steps: Steps) -> Hashable:
        if span := getattr(self._at(steps), "span", None):
            return self.file, span
        return (self.address(steps[:-1]), steps[-1]) if steps else self.file

    def refusal(self, steps: Steps, value: Any) -> str:
        return "" if self._replacement(steps, value) else NO_PLACE

    def edit(self, original: bytes, edits: Mapping[Steps, Any]) -> bytes:
        replacements: dict[Span, str] = {}
        by_address = {self.address(steps): (steps, value) for steps, value in edits.items()}
        for span, text in filter(None, (self._replacement(*edit) for edit in by_address.values())):
            replacements[span] = replacements.get(span, "") + text
        return splice(original, replacements)

    def _read(self, written: Any) -> Any:
        if isinstance(written, Scalar):
            if self._text.startswith(("'", '"', "|", ">"), *written.span):
                return str(written)
            if _NUMBER.fullmatch(written):
                return Typed.of(float(written), str(written))
            return _WORDS.get(written.lower(), str(written))
        if id(written) not in self._plain:
            self._plain[id(written)] = (
                {name: self._read(each) for name, each in written.items()}
                if isinstance(written, dict)
                else list(map(self._read, written))
            )
        return self._plain[id(written)]

    def _at(self, steps: Steps) -> Any:
        written: Any = self._top
        for step in steps:
            try:
                written = None if isinstance(written, Scalar) else written[step]
            except (LookupError, TypeError):
                return None
        return written

    def _replacement(self, steps: Steps, value: Any) -> tuple[Span, str] | None:
        """The stretch of the file that has to change, and its new text; none if there is no way."""
        old, holder = self._at(steps), self._at(steps[:-1]) if steps else None
        in_block = isinstance(holder, _Collection) and not holder.is_flow
        entry = holder.entries.get(steps[-1]) if holder and in_block else None
        if value is REMOVED:
            return self._removal(steps[-1], entry[0], entry[2]) if entry else None
        if isinstance(value, dict) and not in_block:
            return None
        if isinstance(old, Scalar) or (isinstance(old, _Collection) and old.is_flow):
            return old.span, _written(value, like=self._text[slice(*old.span)])
        if entry and isinstance(holder, Members):
            return entry[1:], f": {_written(value)}"
        if old is None and isinstance(value, dict):
            return self._new_record(holder, steps[-1], value)
        return (
            self._new_field(holder, str(steps[-1]), value) if isinstance(holder, Members) else None
        )

    def _removal(self, step: str | int, start: int, end: int) -> tuple[Span, str] | None:
        """The lines of an entry, each with the line end before it, unless it shares one."""
        lead = self._passage.lead(start)
        if lead.strip() != ("-" if isinstance(step, int) else ""):
            return None
        above = self._text[: start - len(lead)].rstrip("\r\n")
        return (len(above), self._passage.line_end(end)), ""

    def _new_record(self, holder: Any, step: str | int, record: dict[str, Any]) -> tuple[Span, str]:
        start, _, end = next(reversed(holder.entries.values()))
        whole = [record] if isinstance(step, int) else {step: record}
        block = yaml.safe_dump(json.loads(json.dumps(whole)), allow_unicode=True, sort_keys=False)
        lead = self._passage.lead(start)
        return self._below(end, textwrap.indent(block.rstrip(), lead.removesuffix(lead.lstrip())))

    def _new_field(self, holder: Members, name: str, value: Any) -> tuple[Span, str] | None:
        """It goes after the last field that has a plain value of its own."""
        field = f"{name if name.isidentifier() else _written(name)}: {_written(value)}"
        for step, (start, _, end) in reversed(holder.entries.items()):
            old = holder.get(str(step))
            is_own = isinstance(old, Scalar) and old.span[1] == end
            if old is not None and is_own and not self._text.startswith(("|", ">"), *old.span):
                indent = " " * len(self._passage.lead(start))
                return (
                    ((end, end), f", {field}")
                    if holder.is_flow
                    else self._below(end, indent + field)
                )
        return None

    def _below(self, position: int, lines: str) -> tuple[Span, str]:
        end = self._passage.line_end(position)
        return (end, end), f"\n{lines}".replace("\n", "\r\n" if "\r\n" in self._text else "\n")


def _written(value: Any, like: str = "?") -> str:
    """`value` in the manner of the scalar that it replaces."""
    quote = like[:1] if like.startswith(("'", '"')) else ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        text = digits(value)
        text = quote + text + (".0" if like.endswith(".0") and "." not in text else "") + quote
    elif isinstance(value, str) and quote == "'" and "\n" not in value:
        text = "'" + value.replace("'", "''") + "'"
    elif isinstance(value, str) and not quote and like != "?" and _stays_plain(value, like):
        text = value
    else:
        text = json.dumps(value, ensure_ascii=False)
    # An empty value ends right after its colon, and a block takes its line end along.
    return (" " if not like else "") + text + like[len(like.rstrip("\r\n")) :]


def _stays_plain(text: str, like: str) -> bool:
    """Whether it differs only in its numbers from text that needed no quotes."""
    return re.sub(r"[\d. x]", "", text) == re.sub(r"[\d. x]", "", like) != ""
