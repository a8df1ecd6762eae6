"""Changes values in a JSON file, so that a diff shows those values and nothing else."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from balance.files.text_edit import Span, decode, digits, splice
from balance.files.tree import Steps

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[ \t\r\n]*")
_BETWEEN = re.compile(r"[ \t\r\n]*[,:]?[ \t\r\n]*")
_QUOTED_NUMBER = re.compile(r'" *[-+]?[\d.]+ *"')


class _Child(NamedTuple):
    step: str | int
    key: Span
    value: Span


def edit_json(original: bytes, edits: Mapping[Steps, Any]) -> bytes:
    """`original`, which is valid JSON, with the value at each path replaced.

    A key that its object lacks is added at the end of it. A number keeps the manner of the one
    that it replaces: `4.0` or `"4"`. A path that leads nowhere raises `KeyError`.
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
    children = list(_children(text, span[0]))
    for child in children:
        if child.step in by_step:
            yield from _replacements(text, child.value, by_step.pop(child.step))
    for step, inner in by_step.items():
        if text[span[0]] != "{" or not isinstance(step, str) or list(inner) != [()]:
            raise KeyError(step)
    if by_step:
        members = {str(step): inner[()] for step, inner in by_step.items()}
        yield _addition(text, span[0], children, members)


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


def _addition(
    text: str, opening: int, children: list[_Child], members: Mapping[str, Any]
) -> tuple[Span, str]:
    """New members, laid out like the last one of their object."""
    if not children:
        return (opening + 1, opening + 1), json.dumps(members, ensure_ascii=False)[1:-1]
    last = children[-1]
    before = text[opening : last.key[0]]
    indent, colon = before[len(before.rstrip()) :], text[last.key[1] : last.value[0]]
    added = (f",{indent}{_written(key)}{colon}{_written(value)}" for key, value in members.items())
    return (last.value[1], last.value[1]), "".join(added)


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
