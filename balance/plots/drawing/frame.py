"""The room around a plot: its colours, title, legend, footnote and margins.

On a figure of its own, a plot's margins are worked out from the widths of its texts, in inches: a
layout pass would keep a slider waiting. Among a user's subplots, matplotlib does the placing.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb, to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.transforms import Bbox, BboxTransformTo, ScaledTranslation, Transform

from balance.errors import DataError
from balance.plots.drawing.text import (
    MAIN_FONT,
    POINTS,
    SIZE,
    SMALL,
    Label,
    plain,
    shorten,
    width_of,
    wrap,
)
from balance.plots.pictures import LIGHT_BACKGROUND, WIDTH, FittingFigure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE = "#0072b2"
SKY = "#56b4e9"
GREEN = "#009e73"
ORANGE = "#e69f00"
VERMILION = "#d55e00"
PURPLE = "#cc79a7"

LINE = 0.18
EDGE = 0.12

_TITLE_SIZE = 11.5
_TITLE_LINE = 0.25
_BOLD_WIDENING = 1.16
_HINTING = 1.03  # text fitted to pixels may be this much wider than it measures
_FOOTNOTE_SIZE = 7.5
_SWATCH = 0.2
_LEAST_SHARE = 0.2  # of the room, which the data keep however much text there is


@lru_cache(maxsize=1024)
def mix(colour: str, other: str, share: float) -> str:
    """`colour`, moved by `share` of the way towards `other`."""
    red, green, blue = (
        mine + (theirs - mine) * share
        for mine, theirs in zip(to_rgb(colour), to_rgb(other), strict=True)
    )
    return to_hex((red, green, blue))


def is_dark(colour: str) -> bool:
    """Whether light text reads better on it than dark text."""
    red, green, blue = to_rgb(colour)
    return 0.299 * red + 0.587 * green + 0.114 * blue < 0.5


def ink_on(colour: str) -> str:
    """The colour of text on this background."""
    return "#f2f2f2" if is_dark(colour) else "#1c1c1c"


@dataclass(frozen=True)
class Theme:
    """The colours of one picture."""

    background: str
    text: str
    quiet: str  # headers and footnotes
    baseline: str  # what is drawn behind for comparison
    grid: str
    main: str
    alarm: str  # vermilion, made dark or light enough to be read as text

    @classmethod
    def of(cls, ax: Axes) -> "Theme":
        """The theme that suits the face colour of the axes, or else of their figure."""
        faces = (ax.get_facecolor(), ax.figure.get_facecolor(), LIGHT_BACKGROUND)
        background = to_hex(next(face for face in faces if to_rgba(face)[3] > 0))
        text = ink_on(background)
        quiet, baseline, grid = (mix(text, background, share) for share in (0.36, 0.74, 0.9))
        main = mix(BLUE, SKY, 0.6 if is_dark(background) else 0.15)
        return cls(background, text, quiet, baseline, grid, main, mix(VERMILION, text, 0.15))

    def tint(self, colour: str, strength: float = 0.2) -> str:
        """A faint form of a colour, for bands and for fills behind text."""
        return mix(self.background, colour, strength)


@dataclass(frozen=True)
class Key:
    """One entry of a legend: a filled box, or else a marker or a line."""

    label: str
    colour: str
    marker: str = ""
    line: Any = ""  # a line style of matplotlib
    hatch: str = ""


@dataclass(frozen=True)
class Heading:
    """The words around a plot."""

    title: str
    subtitle: str = ""
    footnote: str = ""
    legend: Sequence[Key] = ()


class Frame:
    """The axes of one plot, and the room that they have."""

    def __init__(self, ax: Axes | None, width: float = WIDTH) -> None:
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.figure(figsize=(width, 4), FigureClass=FittingFigure).add_axes((0, 0, 1, 1))
        if not isinstance(ax, Axes):
            raise DataError(f"ax should be one matplotlib Axes, not a {type(ax).__name__}")
        self.ax = ax
        self.theme = Theme.of(ax)
        self._fitting = isinstance(ax.figure, FittingFigure) and len(ax.figure.axes) == 1
        self.width, tall = _inches_for(ax)
        self.room = math.inf if self._fitting else tall
        self._text_zoom = 1.0
        self.plot_width, self.plot_height = self.width, self.room
        self._shifted: dict[tuple[int, float, float], Transform] = {}
        for part in (ax.xaxis, ax.yaxis, *ax.spines.values()):
            part.set_visible(False)

    def shifted(self, base: Transform, right: float, up: float) -> Transform:
        """`base`, moved by so many inches."""
        key = id(base), right, up
        if key not in self._shifted:
            self._shifted[key] = base + ScaledTranslation(right, up, self.ax.figure.dpi_scale_trans)
        return self._shifted[key]

    def write(
        self,
        x: float,
        y: float,
        text: str,
        on: Transform | None = None,
        *,
        right: float = 0.0,
        up: float = 0.0,
        size: float = SIZE,
        colour: str = "",
        align: str = "left",
        bold: bool = False,
        role: str | None = None,
    ) -> None:
        """A line of text whose middle is level with `y`. Its `role` becomes the artist's gid."""
        if text:
            size *= self._text_zoom
            label = Label(x, y, plain(text), size=size, bold=bold, horizontalalignment=align)
            label.set_color(colour or self.theme.text)
            label.set_gid(role)
            to_baseline = 0.36 * size / POINTS
            label.set_transform(self.shifted(on or self.ax.transData, right, up - to_baseline))
            self.ax.add_artist(label)

    def arrange(
        self,
        heading: Heading,
        height: float,
        *,
        left: float = 0.0,
        right: float = 0.0,
        top: float = 0.0,
        bottom: float = 0.0,
    ) -> None:
        """Place the axes with these margins for the plot's own labels, and write the heading."""
        start, room = -left, (self.width - 2 * EDGE) / _HINTING
        titles = wrap(heading.title, room / _BOLD_WIDENING, _TITLE_SIZE, 2)
        subtitles = wrap(heading.subtitle, room)
        notes = wrap(heading.footnote, room, _FOOTNOTE_SIZE)
        legend = _legend_lines(heading.legend, room)
        above = top + 0.08 + LINE * len(subtitles) + (LINE + 0.04) * len(legend)
        above += _TITLE_LINE * len(titles)
        below = bottom + 0.05 + 0.15 * len(notes)
        self._place(height, left + EDGE, right + EDGE, above + EDGE, below + EDGE / 2)

        corner, quiet = self.ax.transAxes, self.theme.quiet
        level = above - _TITLE_LINE * len(titles)
        self._title("\n".join(titles), start, level + 0.06)
        for line in subtitles:
            self.write(0, 1, line, corner, right=start, up=level - LINE / 2, colour=quiet)
            level -= LINE
        for keys in legend:
            level -= LINE + 0.04
            for offset, key in keys:
                self._key(key, start + offset, level + LINE / 2)
        for position, line in enumerate(notes):
            down = bottom + 0.12 + 0.15 * position
            self.write(0, 0, line, corner, right=start, up=-down, size=_FOOTNOTE_SIZE, colour=quiet)

    def squeeze_text(self, needed: float) -> None:
        """Make further text smaller, if the Axes are lower than the `needed` inches."""
        self._text_zoom = min(1.0, self.plot_height / needed)

    def say(self, heading: Heading, sentence: str) -> Axes:
        """A sentence in the place of a plot that has nothing to show."""
        lines = wrap(sentence, self.width - 2 * EDGE, 10, most=6)
        self.arrange(Heading(heading.title, "", heading.footnote), 0.2 * len(lines) + 0.15)
        for position, line in enumerate(lines):
            self.write(0, 1, line, self.ax.transAxes, up=-0.12 - 0.2 * position, size=10)
        return self.ax

    def x_axis(
        self,
        low: float,
        high: float,
        label: str = "",
        *,
        share: bool = False,
        whole: bool = False,
        grid: bool = True,
    ) -> None:
        """The scale along the bottom, which needs a margin of `axis_room(label)`."""
        ax, theme = self.ax, self.theme
        ax.xaxis.set_visible(True)
        ax.set_xlim(low, high)
        steps = max(2, min(7, int(self.plot_width / 0.46)))
        ax.xaxis.set_major_locator(MaxNLocator(steps, steps=[1, 2, 5, 10], integer=whole))
        ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: tick_text(value, share)))
        ax.xaxis.set_tick_params(
            length=0, pad=4, labelsize=SMALL, labelcolor=theme.quiet, labelfontfamily=MAIN_FONT
        )
        ax.xaxis.set_tick_params(gridOn=grid, grid_color=theme.grid, grid_linewidth=0.8)
        ax.set_axisbelow(True)
        # With a position given, matplotlib does not measure the ticks to find one.
        ax.xaxis.set_label_coords(0.5, -0.1)
        self.caption(label)

    def caption(self, label: str) -> None:
        """What the bottom scale measures."""
        text = shorten(label, self.plot_width + 2 * EDGE, SMALL)
        style: dict[str, Any] = {"size": SMALL, "colour": self.theme.quiet, "align": "center"}
        self.write(0.5, 0, text, self.ax.transAxes, up=-0.29, **style)

    def _place(self, height: float, left: float, right: float, top: float, bottom: float) -> None:
        ax, figure = self.ax, cast(Figure, self.ax.get_figure(root=True))
        tall = height + top + bottom if self._fitting else self.room
        self.plot_width = max(self.width - left - right, _LEAST_SHARE * self.width)
        self.plot_height = (
            height if self._fitting else max(tall - top - bottom, _LEAST_SHARE * tall)
        )
        if self._fitting:
            figure.set_layout_engine("none")
            figure.set_size_inches(self.width, tall)
        if self._fitting or ax.get_subplotspec() is None:
            inches = Bbox.from_bounds(left, bottom, self.plot_width, self.plot_height)
            shares = Bbox(inches.get_points() / (self.width, tall))
            ax.set_position(shares.transformed(BboxTransformTo(ax.get_position(original=True))))
        elif figure.get_layout_engine() is None:
            figure.set_layout_engine("tight" if ax.figure is figure else "constrained")

    def _title(self, text: str, right: float, up: float) -> None:
        title = self.ax.set_title(text, loc="center", x=0, y=1, parse_math=False, usetex=False)
        font = Label(0, 0, text, size=_TITLE_SIZE, bold=True).get_fontproperties()
        title.set(fontproperties=font, color=self.theme.text, horizontalalignment="left")
        title.set_transform(self.shifted(self.ax.transAxes, right, up))

    def _key(self, key: Key, right: float, up: float) -> None:
        ax = self.ax
        corner = ax.figure.dpi_scale_trans + ScaledTranslation(0, 1, cast(Any, ax.transAxes))
        style: dict[str, Any] = {"transform": corner, "clip_on": False}
        if key.marker:
            style["markeredgewidth"] = 3 if key.marker == "_" else 0
            ax.add_artist(Line2D([right + 0.08], [up], marker=key.marker, c=key.colour, **style))
        elif key.line:
            ends = [right, right + 0.16]
            ax.add_artist(Line2D(ends, [up, up], ls=key.line, lw=1.4, c=key.colour, **style))
        else:
            style |= {"facecolor": key.colour, "edgecolor": self.theme.background, "linewidth": 0}
            ax.add_artist(Rectangle((right, up - 0.06), 0.16, 0.12, hatch=key.hatch, **style))
        text = shorten(key.label, self.width - 2 * EDGE - _SWATCH, SMALL)
        self.write(0, 1, text, ax.transAxes, right=right + _SWATCH, up=up, size=SMALL, role="key")


def _inches_for(ax: Axes) -> tuple[float, float]:
    """The size of the part of the figure that a plot may fill, its labels included."""
    share = np.array(ax.get_position(original=True).size)
    if (spec := ax.get_subplotspec()) and spec.get_topmost_subplotspec() is spec:
        grid = spec.get_gridspec()
        widths, heights = np.array(grid.get_width_ratios()), np.array(grid.get_height_ratios())
        share = np.array(
            [widths[spec.colspan].sum() / widths.sum(), heights[spec.rowspan].sum() / heights.sum()]
        )
    wide, tall = share * ax.figure.bbox.size / ax.figure.dpi
    return float(wide), float(tall)


def axis_room(label: str) -> float:
    """The margin that the bottom scale needs."""
    return 0.38 if label else 0.22


def tick_text(value: float, share: bool = False) -> str:
    """A round number on a scale."""
    value = round(value, 12) + 0.0
    if share:
        return f"{value * 100:.6g} %"
    for size, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M")):
        if abs(value) >= size:
            return f"{value / size:.6g} {suffix}"
    return f"{value:,.8g}"


def _legend_lines(keys: Sequence[Key], width: float) -> list[list[tuple[float, Key]]]:
    """The keys in lines, each with its distance from the left."""
    lines: list[list[tuple[float, Key]]] = []
    used = math.inf
    for key in keys:
        needed = _SWATCH + width_of(key.label, SMALL)
        if used + needed > width:
            lines.append([])
            used = 0.0
        lines[-1].append((used, key))
        used += needed + 0.2
    return lines
