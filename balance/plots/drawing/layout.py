"""A graph in layers, by Graphviz's dot. It is told sizes and numbers, never a name."""

from dataclasses import dataclass
from functools import lru_cache
from threading import Lock

import pygraphviz

from balance.plots.drawing.words import POINTS

Point = tuple[float, float]

_GRAPHVIZ_LOCK = Lock()  # it keeps global state


@dataclass(frozen=True)
class Layout:
    """Places in inches, from the lower left corner."""

    size: Point
    sizes: tuple[Point, ...]  # of each node
    centres: tuple[Point, ...]
    curves: tuple[tuple[Point, ...], ...]  # for each edge, the points of a cubic spline
    tips: tuple[Point, ...]  # where each edge's arrowhead ends


@lru_cache(maxsize=64)
def layered(
    sizes: tuple[Point, ...], edges: tuple[tuple[int, int], ...], gap: float, downwards: bool
) -> Layout:
    """Lay out nodes of these sizes. Edges join positions in `sizes`; `gap` parts the layers."""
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
    return Layout(_point(corner), sizes, tuple(map(_point, nodes)), curves, tips)


def _point(text: str) -> Point:
    x, y = text.split(",")
    return float(x) / POINTS, float(y) / POINTS
