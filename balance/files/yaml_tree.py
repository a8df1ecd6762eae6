"""A YAML file as a tree. Tags are ignored, so nothing in it can run."""

import json
import re
import textwrap
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from balance import limits
from balance.errors import DataError
from balance.files.numbers import digits
from balance.files.reading import Span, read_text, refuse_deep_nesting, splice
from balance.files.tree import NO_PLACE, REMOVED, Document, Steps, Typed

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# As in YAML 1.2, `no` is a word and `010` is ten.
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"[-+]?([0-9]+(_[0-9]+)*\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_PROPERTIES = re.compile(r"([&!]\S*\s+)*")
_LINE_END = re.compile(r"\r\n?|\n|$")
_MERGE = "<<"


class YamlTree(Document):
    """Several documents in one file read as a list of them."""

    format = "YAML"

    def __init__(self, path: Path) -> None:
        super().__init__(None, str(path))
        self._text = read_text(path)
        # Inside this class, steps begin with the number of the document.
        self._spans: dict[Steps, Span] = {}
        self._origins: dict[Steps, Steps] = {}  # of aliases and merged fields
        self._ends: dict[Steps, tuple[int, int | None]] = {}  # for a new field: where, and indent
        # Of each field or item of a block: its start, the end of its name, and its end.
        self._entries: dict[Steps, tuple[int, int, int]] = {}
        self._last_end = 0
        self._anchors: dict[str, tuple[Steps, Any, int]] = {}
        self._size = 0
        try:
            documents = self._documents(yaml.parse(self._text, _LOADER))
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            cause = getattr(error, "problem", None) or getattr(error, "reason", error)
            place = f"line {mark.line + 1}" if mark else ""
            is_tab = mark and self._text[mark.index :].startswith("\t")
            cause, fix = f"is not valid YAML ({cause})", "Indent with spaces." if is_tab else ""
            raise DataError(cause, file=path, place=place, fix=fix) from None
        self.is_list_of_records = len(documents) != 1
        self.root = documents if self.is_list_of_records else documents[0]
        if self._origins:
            refuse_deep_nesting(self.root, path)

    def address(self, steps: Steps) -> Hashable:
        return self.file, self._origin(steps)

    def refusal(self, steps: Steps, value: Any) -> str:
        origin = self._origin(steps)
        if value is REMOVED:
            return "" if origin in self._entries and self._lines(origin) else NO_PLACE
        if isinstance(value, dict):
            return "" if self._last_entry(origin[:-1]) else NO_PLACE
        has_place = origin in self._spans or origin in self._entries or origin[:-1] in self._ends
        return "" if has_place else NO_PLACE

    def edit(self, original: bytes, edits: Mapping[Steps, Any]) -> bytes:
        replacements: dict[Span, str] = {}
        for origin, value in {self._origin(steps): new for steps, new in edits.items()}.items():
            if value is REMOVED and (span := self._lines(origin)):
                replacements[span] = ""
            elif span := self._spans.get(origin):
                replacements[span] = _written(value, like=self._text[slice(*span)])
            elif entry := self._entries.get(origin):
                replacements[entry[1:]] = f": {_written(value)}"
            else:
                span, added = self._addition(origin, value)
                replacements[span] = replacements.get(span, "") + added
        return splice(original, replacements)

    def _lines(self, steps: Steps) -> Span | None:
        """The lines of an entry, each with the line end before it, unless it shares one."""
        start, _, end = self._entries[steps]
        line_start = self._text.rfind("\n", 0, start) + 1
        lead = self._text[line_start:start].strip()
        if lead != ("-" if isinstance(steps[-1], int) else ""):
            return None
        return len(self._text[:line_start].rstrip("\r\n")), self._line_end(end)

    def _line_end(self, position: int) -> int:
        position = len(self._text[:position].rstrip())  # A block of text ends with its line end.
        return next(_LINE_END.finditer(self._text, position)).start()

    def _last_entry(self, holder: Steps) -> Steps | None:
        return next((steps for steps in reversed(self._entries) if steps[:-1] == holder), None)

    def _record(self, steps: Steps, last: Steps, record: dict[str, Any]) -> tuple[Span, str]:
        start, _, end = self._entries[last]
        line = self._text[self._text.rfind("\n", 0, start) + 1 : start]
        whole = [record] if isinstance(steps[-1], int) else {steps[-1]: record}
        block = yaml.safe_dump(json.loads(json.dumps(whole)), allow_unicode=True, sort_keys=False)
        block = "\n" + textwrap.indent(block.rstrip(), line[: len(line) - len(line.lstrip())])
        end = self._line_end(end)
        return (end, end), block.replace("\n", "\r\n" if "\r\n" in self._text else "\n")

    def _addition(self, steps: Steps, value: Any) -> tuple[Span, str]:
        if isinstance(value, dict) and (last := self._last_entry(steps[:-1])):
            return self._record(steps, last, value)
        name = str(steps[-1])
        field = f"{name if name.isidentifier() else _written(name)}: {_written(value)}"
        end, indent = self._ends[steps[:-1]]
        if indent is None:
            return (end, end), f", {field}"
        line_end = _LINE_END.search(self._text, end)
        assert line_end
        return (line_end.start(),) * 2, (line_end[0] or "\n") + " " * indent + field

    def _origin(self, steps: Steps) -> Steps:
        origin: Steps = ()
        for step in steps if self.is_list_of_records else (0, *steps):
            origin = (*origin, step)
            while origin in self._origins:
                origin = self._origins[origin]
        return origin

    def _documents(self, events: Iterator[Any]) -> list[Any]:
        documents: list[Any] = []
        for event in events:
            if isinstance(event, yaml.NodeEvent):
                documents.append(self._value(event, events, (len(documents),)))
        while documents and documents[-1] is None:
            documents.pop()
        return documents

    def _value(self, event: Any, events: Iterator[Any], steps: Steps) -> Any:
        if len(steps) > limits.NESTING + 1:
            raise self._fault(event, f"is nested more than {limits.NESTING} levels deep")
        self._last_end = event.end_mark.index
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, steps)
        size_before = self._size
        self._size += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event, steps)
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._fields(event, events, steps)
        else:
            value = []
            while not isinstance(item := next(events), yaml.SequenceEndEvent):
                value.append(self._value(item, events, (*steps, len(value))))
                self._note_entry(event, (*steps, len(value) - 1), item)
            self._note_end(event, item)
            if event.flow_style:
                self._spans[steps] = event.start_mark.index, self._last_end
        if event.anchor:
            self._anchors[event.anchor] = steps, value, self._size - size_before
        return value

    def _note_entry(self, holder: Any, steps: Steps, first: Any) -> None:
        if not holder.flow_style:
            self._entries[steps] = first.start_mark.index, first.end_mark.index, self._last_end

    def _note_end(self, holder: Any, closing: Any) -> None:
        """A block ends with its last value, before any comment that follows."""
        if holder.flow_style:
            self._last_end = closing.end_mark.index

    def _alias(self, event: Any, steps: Steps) -> Any:
        if event.anchor not in self._anchors:
            raise self._fault(event, f"*{event.anchor} refers to nothing above it, or to itself")
        self._origins[steps], value, size = self._anchors[event.anchor]
        self._size += size
        limits.refuse_above(limits.TREE_VALUES, self._size, "values", file=self.file)
        return value

    def _scalar(self, event: Any, steps: Steps) -> Any:
        start, end = event.start_mark.index, event.end_mark.index
        if (event.anchor or event.tag) and (before := _PROPERTIES.match(self._text, start, end)):
            start = before.end()
        self._spans[steps] = start, end
        text = event.value
        if event.style:
            return text
        if _NUMBER.fullmatch(text):
            return Typed.of(float(text), text)
        return _WORDS.get(text.lower(), text)

    def _fields(self, start: Any, events: Iterator[Any], steps: Steps) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        while not isinstance(key := next(events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise self._fault(key, "the name of a field should be plain text")
            if key.value in fields:
                raise self._fault(key, f"the key {key.value!r} is used twice in one object")
            event = next(events)
            fields[key.value] = self._value(event, events, (*steps, key.value))
            self._note_entry(start, (*steps, key.value), key)
            if isinstance(event, yaml.ScalarEvent) and event.style not in ("|", ">"):
                indent = None if start.flow_style else key.start_mark.column
                self._ends[steps] = event.end_mark.index, indent
        self._note_end(start, key)
        merged = fields.pop(_MERGE, [])
        for position, other in enumerate(merged) if isinstance(merged, list) else [(None, merged)]:
            if not isinstance(other, dict):
                raise self._fault(start, f"{_MERGE} should be followed by an object")
            home = (*steps, _MERGE) if position is None else (*steps, _MERGE, position)
            home = self._origins.get(home, home)
            for name in [name for name in other if name not in fields]:
                fields[name], self._origins[*steps, name] = other[name], (*home, name)
        return fields

    def _fault(self, event: Any, cause: str) -> DataError:
        return DataError(cause, file=self.file, place=f"line {event.start_mark.line + 1}")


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
