"""A game's own names in a picture: their fonts, and fitting them. Widths are in inches."""

import re
import warnings
from bisect import bisect
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeVar

from matplotlib import font_manager
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontEntry, FontProperties, findfont, fontManager, get_font
from matplotlib.ft2font import FT2Font, LoadFlags
from matplotlib.text import Text

MAIN_FONT = "DejaVu Sans"  # comes with matplotlib
_PREFERRED = (
    MAIN_FONT,
    *("Microsoft YaHei", "SimHei", "Microsoft JhengHei", "Malgun Gothic", "Yu Gothic"),
    *("PingFang SC", "Hiragino Sans GB", "Heiti TC", "Arial Unicode MS"),
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans SC", "Source Han Sans SC"),
    *("WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Droid Sans Fallback"),
)
_NO_FONT = (
    "No font on this machine has some letters of the game's names, so a PNG shows boxes for them. "
    "Notebooks, reports and SVG pictures use the browser's fonts. For Chinese on Debian or Ubuntu, "
    "install fonts-noto-cjk."
)
_FIRST_CJK = "\u2e80"
_SHARE_BEFORE_ANCHOR = {"left": 0.0, "center": 0.5, "right": 1.0}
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


@lru_cache(maxsize=8192)
def _family_with(character: str) -> str | None:
    """The font to draw a character in. Matplotlib's list may be older than the machine's fonts."""
    for fonts in (_listed_fonts, _all_fonts):
        for font in fonts():
            if ord(character) in _characters(font.fname):
                return font.name
    return None


def _ranked_fonts() -> list[FontEntry]:
    def rank(font: FontEntry) -> tuple[object, ...]:
        place = _PREFERRED.index(font.name) if font.name in _PREFERRED else len(_PREFERRED)
        return place, font.style != "normal", font.weight != 400, font.name, font.fname

    # A font of last resort has a box for every character.
    usable = (font for font in fontManager.ttflist if "resort" not in font.name.lower())
    regular = {font.name: font for font in sorted(usable, key=rank, reverse=True)}
    return sorted((font for font in regular.values() if Path(font.fname).exists()), key=rank)


_listed_fonts = cache(_ranked_fonts)


@cache
def _all_fonts() -> list[FontEntry]:
    listed = {font.fname for font in fontManager.ttflist}
    for file in sorted(set(font_manager.findSystemFonts()) - listed):
        with suppress(OSError, RuntimeError):  # not every file is a font that matplotlib can use
            fontManager.addfont(file)
    return _ranked_fonts()


@cache
def _characters(file: str) -> frozenset[int]:
    return frozenset(FT2Font(file).get_charmap())


def families_for(text: str) -> tuple[str, ...]:
    """The fonts that a text needs. One that is not installed would be logged at every use."""
    others = () if text.isascii() else filter(None, map(_family_with, text))
    return tuple(dict.fromkeys((MAIN_FONT, *others)))


def missing_from_fonts(text: str) -> list[str]:
    """The characters that no font on this machine has."""
    return [] if text.isascii() else [each for each in text if _family_with(each) is None]


@cache
def _hint_once() -> None:
    warnings.warn(_NO_FONT, stacklevel=2)


@lru_cache(maxsize=8192)
def advance(character: str) -> float:
    """The width of a character, as a multiple of the font's size."""
    if character >= _FIRST_CJK or missing_from_fonts(character):
        return 1.0
    size, family = 100, families_for(character)[-1]
    font = get_font(findfont(FontProperties(family=[family], weight="normal")))  # one a thread
    font.set_size(size, POINTS)
    glyph = font.load_char(ord(character), LoadFlags.NO_HINTING)
    return glyph.linearHoriAdvance / 65536 / size


@lru_cache(maxsize=256)
def _properties(families: tuple[str, ...], size: float, bold: bool) -> FontProperties:
    # Few Chinese fonts have a bold face, and asking for one is logged.
    weight = "bold" if bold and len(families) == 1 else "normal"
    return FontProperties(family=families, size=size, weight=weight)


class Label(Text):
    """One line of plain text, which never turns into mathematics.

    A table of numbers is mostly text, and `Text` measures it glyph by glyph, which would keep a
    slider waiting. A label is handed to a vector format as it is.
    """

    def __init__(
        self, x: float, y: float, text: str, *, size: float, bold: bool = False, **style: Any
    ) -> None:
        for character in missing_from_fonts(text):
            # One hint stands for the warnings that matplotlib gives for each letter.
            warnings.filterwarnings("ignore", rf"Glyph {ord(character)} ")
        font = _properties(families_for(text), size, bold)
        super().__init__(x, y, text, fontproperties=font, parse_math=False, usetex=False, **style)
        self.set_clip_on(False)

    def set_clip_path(self, path: Any, transform: Any = None) -> None:
        """A label is never clipped, and working out a path for each takes as long as drawing."""

    def draw(self, renderer: RendererBase) -> None:
        text, font = self.get_text(), self.get_fontproperties()
        is_bitmap = isinstance(renderer, RendererAgg)
        if is_bitmap and missing_from_fonts(text):
            _hint_once()
        restyled = self.get_rotation() or self.get_bbox_patch() or "\n" in text
        if is_bitmap or restyled or self.get_verticalalignment() != "baseline":
            super().draw(renderer)
        elif self.get_visible() and text.strip():
            x, y = self.get_transform().transform(self.get_unitless_position())
            width = font.get_size_in_points() * sum(map(advance, text))  # in points, as x is
            x -= width * _SHARE_BEFORE_ANCHOR[self.get_horizontalalignment()]
            y = renderer.get_canvas_width_height()[1] - y if renderer.flipy() else y
            style = renderer.new_gc()
            style.set_foreground(to_rgba(self.get_color(), self.get_alpha()))
            renderer.draw_text(style, x, y, text, font, 0, mtext=self)
            style.restore()
            self.stale = False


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
    return bisect(list(accumulate(map(advance, text))), width * POINTS / size + 1e-6)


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
