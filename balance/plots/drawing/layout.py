"""A graph in layers, by Graphviz's dot, which is told sizes and numbers but never a name.

Where Graphviz is not installed, a plainer layout in columns takes its place.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from statistics import fmean
from threading import Lock

import networkx as nx
import numpy as np
from matplotlib.bezier import BezierSegment

from balance.plots.drawing.text import POINTS

Point = tuple[float, float]
Edge = tuple[int, int]

_ARROW = 0.07  # the length of its head
_GRAPHVIZ_LOCK = Lock()  # it keeps global state
_ROW_GAP = 0.09
_SWEEPS = 4


@dataclass(frozen=True)
class GraphLayout:
    """Places in inches, from the lower left corner."""

    size: Point
    sizes: tuple[Point, ...]  # of each node
    centres: tuple[Point, ...]
    curves: tuple[tuple[Point, ...], ...]  # for each edge, the points of a cubic spline
    tips: tuple[Point, ...]  # where each edge's arrowhead ends


@lru_cache(maxsize=64)
def layered(
    sizes: tuple[Point, ...], edges: tuple[Edge, ...], gap: float, downwards: bool
) -> GraphLayout:
    """Lay out nodes of these sizes. Edges join positions in `sizes`; `gap` parts the layers."""
    try:
        import pygraphviz
    except ImportError:  # it has no wheel for Windows on Arm
        return _without_graphviz(sizes, edges, gap, downwards)
    with _GRAPHVIZ_LOCK:
        graph = pygraphviz.AGraph(directed=True, strict=False)
        try:
            graph.graph_attr.update(rankdir="TB" if downwards else "LR", ranksep=gap, nodesep=0.07)
            graph.node_attr.update(shape="box", fixedsize="true", label="")
            graph.edge_attr.update(arrowsize=0.5)
            for node, (width, height) in enumerate(sizes):
                graph.add_node(node, width=f"{width:.3f}", height=f"{height:.3f}")
            for key, (tail, head) in enumerate(edges):
                graph.add_edge(tail, head, key=str(key))
            graph.layout("dot")
            corner = graph.graph_attr["bb"].split(",", 2)[2]
            nodes = [graph.get_node(node).attr["pos"] for node in range(len(sizes))]
            splines = [
                graph.get_edge(*edge, key=str(key)).attr["pos"] for key, edge in enumerate(edges)
            ]
        finally:
            graph.close()
    # A spline reads "e,<tip> <point> <point> ...".
    points = [tuple(map(_point, spline.removeprefix("e,").split())) for spline in splines]
    curves, tips = tuple(each[1:] for each in points), tuple(each[0] for each in points)
    return GraphLayout(_point(corner), sizes, tuple(map(_point, nodes)), curves, tips)


def stacked(layout: GraphLayout, edges: Sequence[Edge], widths: Sequence[float]) -> GraphLayout:
    """The edges as ribbons, which lie side by side where they leave and enter a node.

    In each layer that they cross, they run level where dot left room. One that runs backwards
    keeps its curve.
    """
    halves: dict[float, float] = defaultdict(float)
    for (x, _), (width, _) in sorted(zip(layout.centres, layout.sizes, strict=True)):
        halves[x] = max(halves[x], width / 2)
    knots = []
    for (tail, head), curve in zip(edges, layout.curves, strict=True):
        crossed = [x for x in halves if layout.centres[tail][0] < x < layout.centres[head][0]]
        levels = _heights(curve, crossed)
        level_runs = [
            (x + way * halves[x], y)
            for x, y in zip(crossed, levels, strict=True)
            for way in (-1, 1)
        ]
        knots.append([layout.centres[tail], *level_runs, layout.centres[head]])
    forwards = [at for at, (a, b) in enumerate(edges) if layout.centres[a] < layout.centres[b]]
    for side, end, next_to_it in ((0, 0, 1), (1, -1, -2)):
        meeting = defaultdict(list)
        for edge in forwards:
            meeting[edges[edge][side]].append((knots[edge][next_to_it][1], edge))
        for node, ribbons in meeting.items():
            (x, y), half = layout.centres[node], layout.sizes[node][0] / 2
            y -= sum(widths[edge] for _, edge in ribbons) / 2
            for _, edge in sorted(ribbons):
                knots[edge][end] = x - half if side else x + half, y + widths[edge] / 2
                y += widths[edge]
    curves = [(*curve[:-1], tip) for curve, tip in zip(layout.curves, layout.tips, strict=True)]
    for edge in forwards:
        curves[edge] = _level_spline(knots[edge])
    return replace(layout, curves=tuple(curves), tips=tuple(curve[-1] for curve in curves))


def _heights(curve: Sequence[Point], xs: Sequence[float]) -> list[float]:
    """Where a spline that runs from left to right passes each x."""
    pieces = (BezierSegment(curve[at : at + 4]) for at in range(0, len(curve) - 1, 3))
    points = np.concatenate([piece(np.linspace(0, 1, 20)) for piece in pieces])
    return list(np.interp(xs, points[:, 0], points[:, 1]))


def _level_spline(knots: Sequence[Point]) -> tuple[Point, ...]:
    """Through these points, and level at each."""
    points = [knots[0]]
    for (x0, y0), (x1, y1) in pairwise(knots):
        points += [((x0 + x1) / 2, y0), ((x0 + x1) / 2, y1), (x1, y1)]
    return tuple(points)


def _point(text: str) -> Point:
    x, y = text.split(",")
    return float(x) / POINTS, float(y) / POINTS


def _without_graphviz(
    sizes: tuple[Point, ...], edges: Sequence[Edge], gap: float, downwards: bool
) -> GraphLayout:
    boxes = [(height, width) for width, height in sizes] if downwards else sizes
    (length, breadth), centres, routes = _in_columns(boxes, edges, gap)

    def placed(points: Sequence[Point]) -> tuple[Point, ...]:
        return tuple((breadth - y, length - x) if downwards else (x, y) for x, y in points)

    curves = []
    for *points, (x, y) in routes:
        short_of_tip = x - math.copysign(_ARROW, x - points[0][0]), y
        before = [each for each in points if abs(each[0] - x) > _ARROW] or points[:1]
        curves.append(placed(_level_spline([*before, short_of_tip])))
    size = (breadth, length) if downwards else (length, breadth)
    return GraphLayout(
        size, sizes, placed(centres), tuple(curves), placed([end for *_, end in routes])
    )


def _in_columns(
    sizes: Sequence[Point], edges: Sequence[Edge], gap: float
) -> tuple[Point, list[Point], list[list[Point]]]:
    """From left to right: the whole size, each node's centre, and the points that each edge passes.

    An edge gets a place of its own in each column that it crosses, so it passes no box.
    """
    column_of, boxes = _columns(len(sizes), edges), list(sizes)
    routes = []
    for tail, head in edges:
        way = 1 if column_of[tail] < column_of[head] else -1
        crossed = range(column_of[tail] + way, column_of[head], way)
        routes.append([tail, *range(len(boxes), len(boxes) + len(crossed)), head])
        boxes += [(0.0, 0.0)] * len(crossed)
        column_of += crossed
    columns: list[list[int]] = [[] for _ in range(max(column_of, default=-1) + 1)]
    for node, column in enumerate(column_of):
        columns[column].append(node)

    levels = _levels(columns, boxes, routes)
    height = max((2 * abs(y) + boxes[node][1] for node, y in levels.items()), default=0.0)
    centres, halves, left = [(0.0, 0.0)] * len(boxes), [0.0] * len(boxes), 0.0
    for nodes in columns:
        half = max(boxes[node][0] for node in nodes) / 2
        for node in nodes:
            centres[node], halves[node] = (left + half, height / 2 + levels[node]), half
        left += 2 * half + gap

    def passed(route: list[int]) -> list[Point]:
        way, sides = 1 if centres[route[0]] < centres[route[-1]] else -1, []
        for node in route:
            (x, y), column, box = centres[node], halves[node], boxes[node][0] / 2
            sides += [(x + way * reach, y) for reach in (-column, -box, box, column)]
        # An edge from a node to itself crosses the node.
        return list(dict.fromkeys(sides[2:-2])) if route[0] != route[-1] else sides[1:3]

    return (max(left - gap, 0.0), height), centres[: len(sizes)], list(map(passed, routes))


def _columns(count: int, edges: Sequence[Edge]) -> list[int]:
    """Each node stands right of what leads to it, but for the edges that close a circle."""
    graph = nx.DiGraph()
    graph.add_nodes_from(range(count))
    graph.add_edges_from(edges)
    order = list(nx.dfs_postorder_nodes(graph))[::-1]
    rank = {node: position for position, node in enumerate(order)}
    columns = [0] * count
    for node in order:
        earlier = (each for each in nx.all_neighbors(graph, node) if rank[each] < rank[node])
        columns[node] = max((columns[each] + 1 for each in earlier), default=0)
    return columns


def _levels(
    columns: list[list[int]], boxes: Sequence[Point], routes: Sequence[list[int]]
) -> dict[int, float]:
    """Heights above the middle. Sorting each column by its neighbours' undoes most crossings."""
    neighbours = defaultdict(list)
    for route in routes:
        for one, other in pairwise(route):
            neighbours[one].append(other)
            neighbours[other].append(one)
    levels = dict.fromkeys(range(len(boxes)), 0.0)
    for nodes in [*columns, *reversed(columns)] * _SWEEPS:
        nodes.sort(key=lambda node: -fmean(levels[each] for each in neighbours[node] or [node]))
        top = (sum(boxes[node][1] + _ROW_GAP for node in nodes) - _ROW_GAP) / 2
        for node in nodes:
            levels[node] = top - boxes[node][1] / 2
            top -= boxes[node][1] + _ROW_GAP
    return levels
