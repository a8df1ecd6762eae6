"""A graph as boxes and arrows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.patches import BoxStyle
from matplotlib.path import Path

from balance.errors import DataError
from balance.plots.drawing.frame import (
    EDGE,
    GREEN,
    ORANGE,
    SKY,
    VERMILION,
    Frame,
    Heading,
    Key,
    Theme,
)
from balance.plots.drawing.layout import GraphLayout, Point, layered, stacked
from balance.plots.drawing.text import MISSED, POINTS, SMALL, shorten, width_of, wrap
from balance.plots.graphs import DASHES, FLOW, Graph, GraphLink, GraphNode, Kind

WIDE = 11.0
RIBBON_GAP = 0.55  # between layers
LINE = 0.135
NOTE_SIZE = 7.0

_PADDING = 0.045
_NOTE_ROOM = 0.5
_MOST_DETAIL = 1.3
_NUMBER = re.compile(r"\d[\d,.]*")
_MOST_ENLARGED = 1.15
_LEGIBLE_ZOOM = 0.9
_MARGIN = 0.03


def require_radius(radius: object) -> None:
    """Raise a `DataError` unless it is a number of steps."""
    if not isinstance(radius, Integral) or int(radius) < 1:
        raise DataError(f"radius should be a whole number from 1 up, not {radius!r}")


class NodeText(NamedTuple):
    """A node's words as they fit into its box, and the size of that box."""

    lines: list[str]
    details: list[str]
    size: Point

    @classmethod
    def of(cls, node: GraphNode) -> "NodeText":
        lines, noted = wrap(node.text, node.width, SMALL, most=4) or [""], node.note is not None
        details = (width_of(_NUMBER.sub("00000", line), NOTE_SIZE) for line in node.details)
        rooms = 0.15, _NOTE_ROOM * noted, min(_MOST_DETAIL, max(details, default=0))
        inside = max(*rooms, *(width_of(line, SMALL) for line in lines))
        width = round(inside + 0.04 * (node.kind == "thing") + 2 * _PADDING, 3)
        height = max(LINE * (len(lines) + len(node.details) + noted) + 2 * _PADDING, node.height)
        cut = [shorten(line, width - _PADDING, NOTE_SIZE) for line in node.details]
        return cls(lines, cut, (width, round(height, 3)))


def laid_out(graph: Graph, gap: float, downwards: bool = False) -> GraphLayout:
    numbers = {id: number for number, id in enumerate(graph.nodes)}
    edges = tuple((numbers[link.tail], numbers[link.head]) for link in graph.links)
    sizes = tuple(NodeText.of(node).size for node in graph.nodes.values())
    layout = layered(sizes, edges, gap, downwards)
    return stacked(layout, edges, [link.width for link in graph.links]) if graph.is_flow else layout


def draw_network(
    frame: Frame, heading: Heading, graph: Graph, gap: float = 0.3, may_turn: bool = False
) -> Axes:
    """Lay the boxes out in layers from left to right, scaled to the room, text and all.

    With `may_turn`, they run downwards instead if that saves the text from shrinking.
    """
    layout = laid_out(graph, gap)
    if may_turn and _zoom(frame, layout) < _LEGIBLE_ZOOM:
        layout = max(layout, laid_out(graph, gap, downwards=True), key=partial(_zoom, frame))
    height, zoom = layout.size[1] + 2 * _MARGIN, _zoom(frame, layout)
    frame.arrange(replace(heading, legend=_legend(frame.theme, graph)), height * zoom, top=0.05)
    zoom = min(zoom, frame.plot_height / height)
    for limits, room, side in (
        (frame.ax.set_xlim, frame.plot_width, layout.size[0]),
        (frame.ax.set_ylim, frame.plot_height, layout.size[1]),
    ):
        limits((side - room / zoom) / 2, (side + room / zoom) / 2)
    if graph.is_flow:
        _draw_ribbons(frame, graph, layout, zoom)
    elif graph.links:
        _draw_arrows(frame, graph, layout)
    _draw_boxes(frame, graph, layout)
    for node, centre in zip(graph.nodes.values(), layout.centres, strict=True):
        _write(frame, node, centre, zoom)
    return frame.ax


def _zoom(frame: Frame, layout: GraphLayout) -> float:
    width, height = (side + 2 * _MARGIN for side in layout.size)
    return min(_MOST_ENLARGED, (frame.width - 2 * EDGE) / width, frame.room / height)


def colour_of(theme: Theme, kind: Kind) -> str:
    return {"source": ORANGE, "step": theme.main, "thing": GREEN}[kind]


def _dashes(role: str) -> Any:
    return (0, DASHES[role]) if DASHES[role] else "-"


def _legend(theme: Theme, graph: Graph) -> list[Key]:
    kinds, roles = {node.kind for node in graph.nodes.values()}, {each.role for each in graph.links}
    keys = [
        Key(name, colour_of(theme, kind), marker="o" if kind == "thing" else "s")
        for kind, name in graph.kinds.items()
        if kind in kinds
    ]
    if roles != {FLOW}:
        keys += [Key(role, theme.quiet, line=_dashes(role)) for role in DASHES if role in roles]
    if any(link.missed for link in graph.links):
        keys.append(Key("bold: missing 1 % of the time or more", VERMILION, line="-"))
    if any(node.blocked for node in graph.nodes.values()):
        keys.append(Key(f"{MISSED} blocked", VERMILION, line="--"))
    return keys


def _stroke(theme: Theme, graph: Graph, link: GraphLink) -> tuple[str, Any, float]:
    """Its colour, its dashes and its weight."""
    if graph.is_blocked(link):
        return VERMILION, "--", 0.8
    if link.missed:
        return VERMILION, _dashes(link.role), 1.5 + 1.5 * link.missed
    return (
        theme.quiet if link.role == FLOW else theme.tint(theme.text, 0.45),
        _dashes(link.role),
        0.8,
    )


def _paths(layout: GraphLayout) -> list[Path]:
    return [Path(each, [Path.MOVETO, *[Path.CURVE4] * (len(each) - 1)]) for each in layout.curves]


def _draw_ribbons(frame: Frame, graph: Graph, layout: GraphLayout, zoom: float) -> None:
    ribbons = PathCollection(_paths(layout), facecolors="none", edgecolors=SKY, gid="ribbons")
    widths = [link.width * zoom * POINTS for link in graph.links]
    ribbons.set(linewidth=widths, alpha=0.55, capstyle="butt")
    frame.ax.add_collection(ribbons, autolim=False)


def _draw_arrows(frame: Frame, graph: Graph, layout: GraphLayout) -> None:
    strokes = (_stroke(frame.theme, graph, link) for link in graph.links)
    colours, dashes, weights = map(list, zip(*strokes, strict=True))
    lines = PathCollection(_paths(layout), facecolors="none", edgecolors=colours, gid="arrows")
    lines.set(linewidth=weights, linestyle=dashes)
    tips, bases = np.array(layout.tips), np.array([curve[-1] for curve in layout.curves])
    sideways = (tips - bases)[:, ::-1] * (0.42, -0.42)
    corners = np.stack([tips, bases + sideways, bases - sideways], axis=1)
    heads = PolyCollection(list(corners), facecolors=colours, linewidths=0)
    for collection in (lines, heads):
        frame.ax.add_collection(collection, autolim=False)


def _draw_boxes(frame: Frame, graph: Graph, layout: GraphLayout) -> None:
    nodes: Sequence[GraphNode] = list(graph.nodes.values())
    outlines = []
    for node, (x, y), (width, height) in zip(nodes, layout.centres, layout.sizes, strict=True):
        shape = BoxStyle.Round(pad=0, rounding_size=0.105 if node.kind == "thing" else 0.015)
        outlines.append(shape(x - width / 2, y - height / 2, width, height, 1))
    colours = [
        VERMILION if node.troubled or node.blocked else colour_of(frame.theme, node.kind)
        for node in nodes
    ]
    drawn = PathCollection(
        outlines,
        facecolors=[frame.theme.tint(colour, 0.14) for colour in colours],
        edgecolors=colours,
        linewidths=[2.0 if id == graph.focus else 0.8 for id in graph.nodes],
        linestyles=["--" if node.blocked else "-" for node in nodes],
        gid="boxes",
        zorder=2,
    )
    frame.ax.add_collection(drawn, autolim=False)


def _write(frame: Frame, node: GraphNode, centre: Point, zoom: float) -> None:
    (x, y), note, quiet = centre, node.note or "", frame.theme.quiet
    lines, details, (width, _) = NodeText.of(node)
    y += LINE * (len(lines) + len(node.details) + bool(note) - 1) / 2
    for line in lines:
        frame.write(x, y, line, size=SMALL * zoom, align="center", role="node")
        y -= LINE
    for line in details:
        frame.write(x, y, line, size=NOTE_SIZE * zoom, colour=quiet, align="center", role="detail")
        y -= LINE
    colour = frame.theme.alarm if note.startswith(MISSED) else quiet
    size = NOTE_SIZE * min(1, (width - _PADDING) / (width_of(note, NOTE_SIZE) or 1))
    frame.write(x, y, note, size=size * zoom, colour=colour, align="center", role="note")
