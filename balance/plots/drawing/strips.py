"""Small charts one above the other on a shared bottom scale, all within one Axes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.collections import FillBetweenPolyCollection
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D, Transform, blended_transform_factory
from numpy.typing import ArrayLike

from balance.plots.drawing import shapes
from balance.plots.drawing.frame import Frame, Heading, axis_room, tick_text
from balance.plots.drawing.rows import Scale
from balance.plots.drawing.text import MISSED, SMALL, fitted, shorten, width_of

_HEIGHT = 0.9
_TITLE_ROOM = 0.3
_LEAST_HEIGHT = 0.35
_HEIGHT_FOR_SCALE = 0.7  # a lower one has room for one number
_LEAST_TOTAL = 2.2


@dataclass(frozen=True)
class Strip:
    """One chart: its title, its upright scale, and a remark at the right of the title."""

    title: str
    scale: Scale
    note: str = ""


class Strips:
    """Lays out the strips. Draw on strip `n` in its own units, with `transform=strips[n]`."""

    def __init__(
        self,
        frame: Frame,
        heading: Heading,
        strips: Sequence[Strip],
        across: Scale,
        *,
        whole: bool = True,
    ) -> None:
        self.frame, self.ax, self.theme = frame, frame.ax, frame.theme
        self.strips = strips
        height = max(_LEAST_TOTAL, _HEIGHT * len(strips))
        levels = [_levels(strip.scale, 2 if len(strips) > 2 else 4) for strip in strips]
        left = max(width_of(text, SMALL) for each in levels for text in each.values()) + 0.08
        frame.arrange(heading, height, left=left, right=0.2, bottom=axis_room(across.label))
        spread = 0.5 if across.low == across.high else 0
        ends = across.low - spread, across.high + spread
        frame.x_axis(*ends, across.label, share=across.share, whole=whole, grid=False)

        step = 1 / len(strips)
        filled = max(step - _TITLE_ROOM / frame.plot_height, step / 3)
        self._transforms = [
            self._transform(strip.scale, 1 - (position + 1) * step, filled)
            for position, strip in enumerate(strips)
        ]
        # So that what a user adds to the Axes is in the units of the bottom strip.
        last = strips[-1].scale
        self.ax.set_ylim(last.low, last.low + (last.high - last.low) / filled)
        frame.squeeze_text(_LEAST_HEIGHT * len(strips))
        if frame.plot_height < _HEIGHT_FOR_SCALE * len(strips):
            levels = [dict(list(each.items())[-1:]) for each in levels]
        titles = fitted([strip.title for strip in strips], 0.45 * frame.plot_width)
        for position, title in enumerate(titles):
            self._label(position, title, levels[position], ends)

    def __getitem__(self, position: int) -> Transform:
        return self._transforms[position]

    def _transform(self, scale: Scale, bottom: float, height: float) -> Transform:
        stretch = Affine2D().translate(0, -scale.low).scale(1, height / (scale.high - scale.low))
        return blended_transform_factory(
            self.ax.transData, stretch.translate(0, bottom) + self.ax.transAxes
        )

    def _label(
        self, position: int, title: str, levels: dict[float, str], ends: tuple[float, float]
    ) -> None:
        strip, on, theme, write = (
            self.strips[position],
            self[position],
            self.theme,
            self.frame.write,
        )
        write(ends[0], strip.scale.high, title, on, up=0.1, role="lane")
        note = shorten(strip.note, self.frame.plot_width - width_of(title) - 0.2, SMALL)
        colour = theme.alarm if note.startswith(MISSED) else theme.quiet
        write(ends[1], strip.scale.high, note, on, up=0.1, size=SMALL, colour=colour, align="right")
        for level, text in levels.items():
            write(
                ends[0], level, text, on, right=-0.06, size=SMALL, colour=theme.quiet, align="right"
            )
        lines = {"transform": on, "zorder": 1.5, "linewidths": 0.8, "clip_on": False}
        shapes.segments(self.ax, ends, (list(levels), list(levels)), theme.grid, "grid", **lines)

    def curve(
        self, strip: int, x: ArrayLike, y: ArrayLike, colour: str, role: str, **style: object
    ) -> None:
        """A line. One of a single point is drawn as a dot."""
        if np.size(x) == 1:
            style["marker"] = "o"
        shapes.curve(self.ax, x, y, colour, role, transform=self[strip], clip_on=False, **style)

    def band(self, strip: int, x: ArrayLike, low: ArrayLike, high: ArrayLike) -> None:
        """The spread around a curve."""
        colour = self.theme.tint(self.theme.main, 0.3)
        band = FillBetweenPolyCollection("x", x, low, high, transform=self[strip], gid="band")
        band.set(facecolor=colour, linewidth=0, zorder=2)
        self.ax.add_collection(band, autolim=False)

    def behind(self, strip: int, x: ArrayLike, y: ArrayLike) -> None:
        """The baseline's curve."""
        self.curve(strip, x, y, self.theme.baseline, "baseline", linewidth=2.4, zorder=1.8)


def _levels(scale: Scale, steps: int) -> dict[float, str]:
    """Round numbers within a scale, with their text."""
    values = MaxNLocator(steps + 1, steps=[1, 2, 5, 10]).tick_values(scale.low, scale.high)
    within = [value for value in values if scale.low <= value <= scale.high]
    return {value: tick_text(value, scale.share) for value in within or [scale.low]}
