"""A plainer layout in layers, for machines without Graphviz."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

import networkx as nx

Point = tuple[float, float]
Edge = tuple[int, int]

_ROW_GAP = 0.09
_SWEEPS = 4


def in_columns(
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
