"""Boxes and arrows."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.patches import BoxStyle
from matplotlib.path import Path

from balance.errors import DataError
from balance.plots.drawing.frame import EDGE, Frame, Heading
from balance.plots.drawing.layout import Layout, Point, layered
from balance.plots.drawing.rows import MISSED
from balance.plots.drawing.words import SMALL, width_of, wrap

WIDE = 11.0

_LINE = 0.135
_PADDING = 0.045
_NOTE_SIZE = 7.0
_MOST_ENLARGED = 1.15
_LEGIBLE_ZOOM = 0.9
_MARGIN = 0.03


@dataclass(frozen=True)
class Box:
    """A node. Its size depends on `text` and `note_room` alone, so new numbers move nothing."""

    text: str
    fill: str
    outline: str
    round: bool = False
    dashed: bool = False
    heavy: bool = False
    note: str = ""
    note_room: float = 0.0  # the width kept for a note under the text
    width: float = 0.95  # where the text wraps

    @property
    def lines(self) -> list[str]:
        return wrap(self.text, self.width, SMALL, most=4) or [""]

    @property
    def size(self) -> Point:
        lines = self.lines
        width = max(self.note_room, 0.15, *(width_of(line, SMALL) for line in lines))
        height = _LINE * (len(lines) + bool(self.note_room))
        return round(width + 2 * _PADDING + 0.04 * self.round, 3), round(height + 2 * _PADDING, 3)


@dataclass(frozen=True)
class Arrow:
    """An edge between two keys of the boxes."""

    tail: Hashable
    head: Hashable
    colour: str
    style: str = "-"
    weight: float = 0.8


def require_radius(radius: object) -> None:
    """Raise a `DataError` unless it is a number of steps."""
    if not isinstance(radius, Integral) or int(radius) < 1:
        raise DataError(f"radius should be a whole number from 1 up, not {radius!r}")


def draw_network(
    frame: Frame,
    heading: Heading,
    boxes: Mapping[Any, Box],
    arrows: Sequence[Arrow],
    gap: float = 0.3,
    may_turn: bool = False,
) -> Axes:
    """Lay the boxes out in layers from left to right, scaled to the room, text and all.

    With `may_turn`, they run downwards instead if that saves the text from shrinking.
    """
    numbers = {node: number for number, node in enumerate(boxes)}
    sizes = tuple(box.size for box in boxes.values())
    edges = tuple((numbers[arrow.tail], numbers[arrow.head]) for arrow in arrows)
    layout = layered(sizes, edges, gap, False)
    if may_turn and _zoom(frame, layout) < _LEGIBLE_ZOOM:
        layout = max(layout, layered(sizes, edges, gap, True), key=partial(_zoom, frame))
    height, zoom = layout.size[1] + 2 * _MARGIN, _zoom(frame, layout)
    frame.arrange(heading, height * zoom, top=0.05)
    zoom = min(zoom, frame.plot_height / height)
    for limits, room, side in (
        (frame.ax.set_xlim, frame.plot_width, layout.size[0]),
        (frame.ax.set_ylim, frame.plot_height, layout.size[1]),
    ):
        limits((side - room / zoom) / 2, (side + room / zoom) / 2)
    if arrows:
        _draw_arrows(frame.ax, arrows, layout)
    _draw_boxes(frame.ax, list(boxes.values()), sizes, layout)
    for box, centre, size in zip(boxes.values(), layout.centres, sizes, strict=True):
        _write(frame, box, centre, size[0], zoom)
    return frame.ax


def _zoom(frame: Frame, layout: Layout) -> float:
    width, height = (side + 2 * _MARGIN for side in layout.size)
    return min(_MOST_ENLARGED, (frame.width - 2 * EDGE) / width, frame.room / height)


def _draw_arrows(ax: Axes, arrows: Sequence[Arrow], layout: Layout) -> None:
    paths = [
        Path(curve, [Path.MOVETO, *[Path.CURVE4] * (len(curve) - 1)]) for curve in layout.curves
    ]
    colours = [arrow.colour for arrow in arrows]
    lines = PathCollection(paths, facecolors="none", edgecolors=colours, gid="arrows")
    lines.set(linewidth=[each.weight for each in arrows], linestyle=[each.style for each in arrows])
    tips, bases = np.array(layout.tips), np.array([curve[-1] for curve in layout.curves])
    sideways = (tips - bases)[:, ::-1] * (0.42, -0.42)
    corners = np.stack([tips, bases + sideways, bases - sideways], axis=1)
    heads = PolyCollection(list(corners), facecolors=colours, linewidths=0)
    for collection in (lines, heads):
        ax.add_collection(collection, autolim=False)


def _draw_boxes(ax: Axes, boxes: list[Box], sizes: Sequence[Point], layout: Layout) -> None:
    outlines = []
    for box, (x, y), (width, height) in zip(boxes, layout.centres, sizes, strict=True):
        shape = BoxStyle.Round(pad=0, rounding_size=0.105 if box.round else 0.015)
        outlines.append(shape(x - width / 2, y - height / 2, width, height, 1))
    drawn = PathCollection(
        outlines,
        facecolors=[box.fill for box in boxes],
        edgecolors=[box.outline for box in boxes],
        linewidths=[2.0 if box.heavy else 0.8 for box in boxes],
        linestyles=["--" if box.dashed else "-" for box in boxes],
        gid="boxes",
        zorder=2,
    )
    ax.add_collection(drawn, autolim=False)


def _write(frame: Frame, box: Box, centre: Point, width: float, zoom: float) -> None:
    (x, y), lines = centre, box.lines
    y += _LINE * (len(lines) + bool(box.note) - 1) / 2
    for line in lines:
        frame.write(x, y, line, size=SMALL * zoom, align="center", role="node")
        y -= _LINE
    colour = frame.theme.alarm if box.note.startswith(MISSED) else frame.theme.quiet
    size = _NOTE_SIZE * min(1, (width - _PADDING) / (width_of(box.note, _NOTE_SIZE) or 1))
    frame.write(x, y, box.note, size=size * zoom, colour=colour, align="center", role="note")
