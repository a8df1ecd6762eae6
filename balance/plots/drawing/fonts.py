"""Fonts that cover Chinese, and a text artist that is quick to draw."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.ft2font import FT2Font, LoadFlags
from matplotlib.text import Text
from numpy.typing import NDArray

_MAIN_FONT = "DejaVu Sans"  # comes with matplotlib
_FALLBACKS = (
    *("Microsoft YaHei", "SimHei", "Microsoft JhengHei", "Malgun Gothic", "Yu Gothic"),
    *("PingFang SC", "Hiragino Sans GB", "Heiti TC", "Arial Unicode MS"),
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans SC", "Source Han Sans SC"),
    *("WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Droid Sans Fallback"),
)
_FIRST_CJK = "\u2e80"
_SUBPIXELS = 64
_SHARE_BEFORE_ANCHOR = {"left": 0.0, "center": 0.5, "right": 1.0}


@cache
def families() -> tuple[str, ...]:
    """The fonts to try for each glyph. One that is not installed would be logged at every use."""
    installed = {font.name for font in fontManager.ttflist}
    return (_MAIN_FONT, *(name for name in _FALLBACKS if name in installed))


def _font(names: tuple[str, ...], weight: str | int, size: float, dpi: float) -> FT2Font:
    """Matplotlib keeps a font object for each thread."""
    font = get_font([findfont(FontProperties(family=[name], weight=weight)) for name in names])
    font.set_size(size, dpi)
    return font


@lru_cache(maxsize=8192)
def advance(character: str) -> float:
    """The width of a character, as a multiple of the font's size."""
    if character >= _FIRST_CJK:
        return 1.0
    size = 100
    glyph = _font(families(), "normal", size, 72).load_char(ord(character), LoadFlags.NO_HINTING)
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


class Label(Text):
    """One line of plain text, which never turns into mathematics.

    A table of numbers is mostly text, and `Text` lays out and rasterises it glyph by glyph in
    Python. A label is stamped whole into a bitmap, and handed to a vector format as it is.
    """

    def __init__(
        self, x: float, y: float, text: str, *, size: float, bold: bool = False, **style: Any
    ) -> None:
        # Few Chinese fonts have a bold face, and asking for one is logged.
        bold = bold and max(text, default="") < _FIRST_CJK
        font = FontProperties(
            family=families()[:1] if bold else families(),
            size=size,
            weight="bold" if bold else "normal",
        )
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
