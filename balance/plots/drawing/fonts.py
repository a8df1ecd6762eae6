"""Fonts for the names of any game, and a text artist that is quick to draw."""

import warnings
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontEntry, FontProperties, findfont, fontManager, get_font
from matplotlib.ft2font import FT2Font, LoadFlags
from matplotlib.text import Text
from numpy.typing import NDArray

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
_SUBPIXELS = 64
_SHARE_BEFORE_ANCHOR = {"left": 0.0, "center": 0.5, "right": 1.0}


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


def _font(names: tuple[str, ...], weight: str | int, size: float, dpi: float) -> FT2Font:
    """Matplotlib keeps a font object for each thread."""
    font = get_font([findfont(FontProperties(family=[name], weight=weight)) for name in names])
    font.set_size(size, dpi)
    return font


@lru_cache(maxsize=8192)
def advance(character: str) -> float:
    """The width of a character, as a multiple of the font's size."""
    if character >= _FIRST_CJK or missing_from_fonts(character):
        return 1.0
    size = 100
    font = _font(families_for(character), "normal", size, 72)
    glyph = font.load_char(ord(character), LoadFlags.NO_HINTING)
    return glyph.linearHoriAdvance / 65536 / size


@lru_cache(maxsize=1024)
def _stamp(
    text: str, names: tuple[str, ...], weight: str | int, size: float, dpi: float
) -> tuple[NDArray[np.uint8], float, int]:
    """The coverage of a line of text, bottom row first, and where it starts from its origin."""
    font = _font(names, weight, size, dpi)
    font.set_text(text, 0, flags=LoadFlags.NO_HINTING)
    font.draw_glyphs_to_bitmap()
    coverage = np.array(font.get_image())[::-1]
    ascent = (font.get_width_height()[1] - font.get_descent()) // _SUBPIXELS + 1
    return coverage, font.get_bitmap_offset()[0] / _SUBPIXELS, len(coverage) - ascent


@lru_cache(maxsize=256)
def _properties(families: tuple[str, ...], size: float, bold: bool) -> FontProperties:
    # Few Chinese fonts have a bold face, and asking for one is logged.
    weight = "bold" if bold and len(families) == 1 else "normal"
    return FontProperties(family=families, size=size, weight=weight)


class Label(Text):
    """One line of plain text, which never turns into mathematics.

    A table of numbers is mostly text, and `Text` lays out and rasterises it glyph by glyph in
    Python. A label is stamped whole into a bitmap, and handed to a vector format as it is.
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
        text = self.get_text()
        restyled = self.get_rotation() or self.get_bbox_patch() or "\n" in text
        if restyled or self.get_verticalalignment() != "baseline":
            super().draw(renderer)
        elif self.get_visible() and text.strip():
            x, y = self.get_transform().transform(self.get_unitless_position())
            if isinstance(renderer, RendererAgg):
                self._draw_stamp(renderer, x, y)
            else:
                self._draw_vector(renderer, x, y)
            self.stale = False

    def _draw_vector(self, renderer: RendererBase, x: float, y: float) -> None:
        text, font, style = self.get_text(), self.get_fontproperties(), renderer.new_gc()
        width = font.get_size_in_points() * sum(map(advance, text))  # Vector formats count points.
        x -= width * _SHARE_BEFORE_ANCHOR[self.get_horizontalalignment()]
        y = renderer.get_canvas_width_height()[1] - y if renderer.flipy() else y
        style.set_foreground(to_rgba(self.get_color(), self.get_alpha()))
        renderer.draw_text(style, x, y, text, font, 0, mtext=self)
        style.restore()

    def _draw_stamp(self, renderer: RendererAgg, x: float, y: float) -> None:
        if missing_from_fonts(self.get_text()):
            _hint_once()
        font = self.get_fontproperties()
        face = tuple(font.get_family()), font.get_weight(), font.get_size_in_points()
        coverage, left, descent = _stamp(self.get_text(), *face, renderer.dpi)
        shift = {"left": left, "center": -coverage.shape[1] / 2, "right": -coverage.shape[1]}
        *colour, alpha = to_rgba(self.get_color(), self.get_alpha())
        image = np.empty((*coverage.shape, 4), np.uint8)
        image[..., :3] = np.multiply(colour, 255)
        image[..., 3] = coverage * alpha
        x += shift[self.get_horizontalalignment()]
        renderer.draw_image(renderer.new_gc(), round(x), round(y) - descent, image)
