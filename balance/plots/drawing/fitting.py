"""Fitting a game's own names into a picture. Widths are in inches and sizes in points."""

import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from typing import TypeVar

from balance.plots.drawing.fonts import advance

SIZE = 9.0
SMALL = 8.0
POINTS = 72
MISSED = "✗"
MET = "✓"

# Line breaks, and what XML cannot hold.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+")
# Where a line may start, best first: at a word but not at a percent sign, or at a part of an id.
_BREAKS = re.compile(r"(?<=\s)(?=[^\s%])"), re.compile(r"(?<=\w[-_]|[^\W\d]\.)(?=\w)")
_MOST_PACKED = 60

IdT = TypeVar("IdT", bound=Hashable)


def plain(text: object) -> str:
    """Any name as one printable line."""
    return _UNPRINTABLE.sub(" ", str(text))


@lru_cache(maxsize=4096)
def width_of(text: str, size: float = SIZE) -> float:
    """How wide a line is drawn."""
    return sum(map(advance, plain(text))) * size / POINTS


@lru_cache(maxsize=4096)
def _fitting(text: str, width: float, size: float) -> int:
    """How many of the first characters fit."""
    room = width * POINTS / size + 1e-6
    for count, character in enumerate(text):
        room -= advance(character)
        if room < 0:
            return count
    return len(text)


def shorten(text: str, width: float, size: float = SIZE, *, tail: float = 0.0) -> str:
    """`text`, cut to fit. `tail` is the share of the width that is kept for its end."""
    text = plain(text)
    if _fitting(text, width, size) == len(text):
        return text
    room = width - width_of("…", size)
    start = text[: _fitting(text, room * (1 - tail), size)]
    end = text[len(text) - _fitting(text[::-1], room * tail, size) :]
    return f"{start.rstrip()}…{end.lstrip()}"


def wrap(text: str, width: float, size: float = SIZE, most: int = 3) -> list[str]:
    """At most `most` lines that fit. Text without spaces is broken where the line ends."""
    lines: list[str] = []
    rest = plain(text).strip()
    while len(lines) < most - 1 and (fits := max(1, _fitting(rest, width, size))) < len(rest):
        cut = _last_break(rest, fits)
        lines.append(rest[:cut].rstrip())
        rest = rest[cut:]
    return [*lines, shorten(rest, width, size)] if rest else lines


def _last_break(text: str, fits: int) -> int:
    for pattern in _BREAKS:
        starts = [found.start() for found in pattern.finditer(text[: fits + 2])]
        if starts := [start for start in starts if len(text[:start].rstrip()) <= fits]:
            return starts[-1]
    return fits


def told_apart(names: Mapping[IdT, str]) -> dict[IdT, str]:
    """Each name, with its id after it where two things share the name."""
    uses = Counter(names.values())
    return {
        id: f"{name} ({id})" if name and uses[name] > 1 and name != id else name or str(id)
        for id, name in names.items()
    }


def fitted(names: Sequence[str], width: float, size: float = SIZE) -> list[str]:
    """Names shortened in the middle, and numbered where that makes two of them alike."""
    short = [shorten(name, width, size, tail=0.4) for name in names]
    distinct = Counter(cut for cut, _ in set(zip(short, names, strict=True)))
    seen: Counter[str] = Counter()
    for position, cut in enumerate(short):
        if distinct[cut] > 1:
            seen[cut] += 1
            number = f" #{seen[cut]}"
            room = width - width_of(number, size)
            short[position] = shorten(names[position], room, size, tail=0.4) + number
    return short


def packed(names: Sequence[str], width: float, most: int, size: float = SIZE) -> list[str]:
    """As many names as fit in `most` lines, the last of which counts the others."""
    lines: list[list[str]] = []
    for name in fitted(names[:_MOST_PACKED], width, size):
        if lines and width_of(", ".join([*lines[-1], name]), size) <= width:
            lines[-1].append(name)
        else:
            lines.append([name])
    if len(lines) > most or len(names) > _MOST_PACKED:
        lines = lines[: most - 1]
        lines.append([f"+ {len(names) - sum(map(len, lines)):,} more"])
    return [", ".join(line) for line in lines]
