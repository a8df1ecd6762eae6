"""JSON and TOML files as trees. A diff of an edited file shows the new values and nothing else."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from balance.files.numbers import digits
from balance.files.reading import Span, decode, read_json, read_toml, splice
from balance.files.tree import REMOVED, Document, Steps
from balance.formatting import whole_if_possible

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[ \t\r\n]*")
_BETWEEN = re.compile(r"[ \t\r\n]*[,:]?[ \t\r\n]*")
_QUOTED_NUMBER = re.compile(r'" *[-+]?[\d.]+ *"')


class _Child(NamedTuple):
    step: str | int
    key: Span
    value: Span


class JsonTree(Document):
    format = "JSON"

    def __init__(self, path: Path) -> None:
        super().__init__(read_json(path), str(path))

    def edit(self, original: bytes, edits: Mapping[Steps, Any]) -> bytes:
        return edit_json(original, edits)


def edit_json(original: bytes, edits: Mapping[Steps, Any]) -> bytes:
    """`original`, which is valid JSON, with the value at each path replaced.

    A key that its object lacks is added at the end of it, as is a record past the end of a list.
    A number keeps the manner of the one that it replaces: `4.0` or `"4"`.
    """
    text = decode(original, "surrogatepass")
    start = _skip(_SPACE, text, 0)
    return splice(original, dict(_replacements(text, (start, len(text.rstrip())), edits)))


def _replacements(text: str, span: Span, edits: Mapping[Steps, Any]) -> Iterator[tuple[Span, str]]:
    if () in edits:
        yield span, _written(edits[()], like=text[slice(*span)])
        return
    by_step: dict[str | int, dict[Steps, Any]] = defaultdict(dict)
    for steps, value in edits.items():
        by_step[steps[0]][steps[1:]] = value
    children, kept = list(_children(text, span[0])), []
    for child in children:
        inner = by_step.pop(child.step, {})
        if inner.get(()) is not REMOVED:
            kept.append(child)
            yield from _replacements(text, child.value, inner) if inner else ()
    added = {step: inner[()] for step, inner in by_step.items() if inner[()] is not REMOVED}
    yield from _additions_and_removals(text, span, children, kept, added)


def _children(text: str, opening: int) -> Iterator[_Child]:
    if text[opening] not in "[{":
        return
    position, count = _skip(_SPACE, text, opening + 1), 0
    while text[position] not in "]}":
        step: str | int = count
        key = (position, position)
        if text[opening] == "{":
            step, end = _DECODER.raw_decode(text, position)
            key, position = (position, end), _skip(_BETWEEN, text, end)
        _, end = _DECODER.raw_decode(text, position)
        yield _Child(step, key, (position, end))
        position, count = _skip(_BETWEEN, text, end), count + 1


def _additions_and_removals(
    text: str, span: Span, children: list[_Child], kept: list[_Child], added: Mapping[Any, Any]
) -> Iterator[tuple[Span, str]]:
    """New children are laid out like the last one, and removed ones take their comma along."""
    if not children:
        whole = added if text[span[0]] == "{" else list(added.values())
        if added:
            yield (span[0] + 1, span[0] + 1), _written(whole)[1:-1]
        return
    last, staying = children[-1], set(kept)
    before = text[span[0] : last.key[0]]
    indent = before[len(before.rstrip()) :]
    if len(children) == 1 and not indent and ": " in text[slice(*span)]:
        indent = " "
    new = "".join(f",{indent}{_like(text, last, indent, *member)}" for member in added.items())
    if not kept:
        yield (span[0] + 1, last.value[1]), new.removeprefix(",")
        return
    for child, following in pairwise(children):
        if child not in staying and child.key < kept[-1].key:
            yield (child.key[0], following.key[0]), ""
    if new or kept[-1] != last:
        yield (kept[-1].value[1], last.value[1]), new


def _like(text: str, model: _Child, indent: str, step: str | int, value: Any) -> str:
    """A new field or item, which takes several lines if its neighbour does."""
    name = _written(step) + text[model.key[1] : model.value[0]] if isinstance(step, str) else ""
    inner = re.match(r"\{\r?\n([ \t]*)", text[slice(*model.value)])
    if not (inner and isinstance(value, dict) and "\n" in indent):
        return name + _written(value)
    newline = "\r\n" if "\r" in indent else "\n"
    fields = (
        f"{newline}{inner[1]}{_written(key)}: {_written(each)}" for key, each in value.items()
    )
    return f"{name}{{{','.join(fields)}{newline}{indent.rpartition(newline)[2]}}}"


def _written(value: Any, like: str = "") -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return json.dumps(value, ensure_ascii=False)
    number = str(value) if isinstance(value, int) else digits(value)
    if like.rstrip('"').endswith(".0") and "." not in number:
        number += ".0"
    return f'"{number}"' if _QUOTED_NUMBER.fullmatch(like) else number


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


class TomlTree(Document):
    format = "TOML"

    def __init__(self, path: Path) -> None:
        super().__init__(read_toml(path), str(path))

    def edit(self, original: bytes, edits: Mapping[Steps, Any]) -> bytes:
        import tomlkit

        text = decode(original)
        document = tomlkit.parse(text)
        removed = []
        for (*steps, last), value in edits.items():
            holder: Any = document
            for step in steps:
                holder = holder[step]
            if value is REMOVED:
                removed.append((holder, last))
                continue
            if isinstance(holder, list) and int(last) >= len(holder):
                holder.append(value)
                continue
            old = holder.get(last) if isinstance(holder, dict) else holder[last]
            # A game that reads TOML may tell 4 from 4.0.
            is_plain = isinstance(value, float) and not isinstance(old, float)
            holder[last] = whole_if_possible(value) if is_plain else value
        # From the end, since taking an item out moves those after it.
        for holder, last in sorted(removed, key=lambda each: f"{each[1]:>12}", reverse=True):
            del holder[last]
        return splice(original, {(0, len(text)): tomlkit.dumps(document)})
