"""The production chain as a graph."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import networkx as nx
import pandas as pd
from matplotlib.axes import Axes

from balance.formatting import counted
from balance.plots import inputs
from balance.plots.drawing.frame import WIDTH, Frame, Heading, Key
from balance.plots.drawing.network import WIDE, Arrow, Box, draw_network, require_radius
from balance.plots.drawing.rows import MISSED
from balance.plots.drawing.theme import GREEN, VERMILION, Theme
from balance.plots.drawing.words import SMALL, fitted, told_apart, width_of
from balance.result import Result

if TYPE_CHECKING:
    from balance.economy.model import Economy
    from balance.economy.result import EconomyResult

Node = tuple[str, str]

_LONGEST_NAME = 1.8  # inches
# Boxes are as narrow as their longest word allows, since a chain is short of width.
_NARROW, _BROAD = 0.62, 0.95
_MOST_NODES = 60
_MOST_EDGES = 110
_MOST_LAYERS = 20
_MOST_IN_FOCUS = 30
_NOTICEABLE = 0.01
_RATES = f"Means are shown. {MISSED}: turns in penurie. Lost: inflow wasted."
# An edge with several operations is drawn as the first of these.
_LINES = {"sup": "-", "add": "-", "keep": ":", "check": "--", "cost": "-."}
_LINE_NAMES = {"-": "flow", ":": "stores", "--": "must be there", "-.": "build cost"}


@dataclass(frozen=True)
class _Rates:
    """What a result adds to the picture."""

    nodes: Mapping[Node, float] = field(default_factory=dict)  # penurie, or a pool's waste
    edges: Mapping[tuple[Node, Node], float] = field(default_factory=dict)

    @classmethod
    def of(cls, result: "EconomyResult | None") -> "_Rates":
        if result is None:
            return cls()
        nodes = {("building", id): rate for id, rate in result.buildings["penurie_rate"].items()}
        wasted = result.resources.loc[result.resources["pool"], "waste_rate"]
        nodes |= {("key", id): rate for id, rate in wasted.items()}
        shortages = result.shortages[["building", "key", "rate"]].itertuples(index=False)
        return cls(nodes, {(("key", key), ("building", id)): rate for id, key, rate in shortages})


def chain(
    data: object,
    focus: str | None = None,
    *,
    radius: int = 1,
    ax: Axes | None = None,
    baseline: object = None,
) -> Axes:
    """Buildings and keys in layers, from maker to user. Given a result, shortages are marked.

    `focus` is a building or a key: only what lies within `radius` buildings upstream and
    downstream of it is drawn. A colony too large to read gets a focus chosen for it.
    """
    economy = inputs.economy(data)
    require_radius(radius)
    played, before = (
        inputs.economy_results(data, baseline) if isinstance(data, Result) else (None, None)
    )
    rates, earlier, everything = _Rates.of(played), _Rates.of(before), economy.graph()
    centre = None if focus is None else _find(everything, focus)
    graph, subtitle = _flows(everything, economy, centre), ""
    if centre is None and _too_large(graph):
        centre = _likely_focus(graph, earlier if before else rates)
        subtitle = f"{counted(len(graph), 'node')} are too many to read, so this is one part. "
    names = _names(everything)
    if centre is not None:
        graph, left_out = _neighbourhood(graph, centre, radius)
        subtitle += f"{counted(left_out, 'more neighbour')} not shown." if left_out else ""

    frame = Frame(ax, WIDTH if centre else WIDE)
    title = "The production chain" + (f" around {names[centre]}" if centre else "")
    footnote = (
        inputs.footnote(played, _RATES) if played else f"{economy.name}: from the data alone."
    )
    if not graph:
        return frame.say(Heading(title, "", footnote), "This scenario has no buildings.")
    boxes = {
        node: _box(frame.theme, node, names[node], node == centre, rates, earlier) for node in graph
    }
    arrows = [_arrow(frame.theme, *edge, rates=rates) for edge in graph.edges(data=True)]
    heading = Heading(title, subtitle, footnote, _legend(frame.theme, arrows))
    return draw_network(frame, heading, boxes, arrows, gap=0.17, may_turn=True)


def _names(graph: nx.DiGraph) -> dict[Node, str]:
    buildings = {id: name for (kind, id), name in graph.nodes(data="name") if kind == "building"}
    names = told_apart(buildings)
    full = [names[id] if kind == "building" else id for kind, id in graph]
    return dict(zip(graph, fitted(full, _LONGEST_NAME, SMALL), strict=True))


def _find(graph: nx.DiGraph, focus: str) -> Node:
    for node in (("building", focus), ("key", focus)):
        if isinstance(focus, str) and node in graph:
            return node
    names = pd.Series({id: name for (_, id), name in graph.nodes(data="name")}, dtype=str)
    return _find(graph, inputs.find(focus, names, "building or key"))


def _flows(graph: nx.DiGraph, economy: "Economy", centre: Node | None) -> nx.DiGraph:
    """The scenario's buildings and their keys. Build costs are drawn for the focus alone."""
    standing = {("building", id) for id in economy.setup.buildings} | {centre}
    flows = nx.DiGraph()
    flows.add_nodes_from(node for node in graph if node in standing)
    for tail, head, operations in graph.edges(data=True):
        building = tail if tail[0] == "building" else head
        if building in standing and (set(operations) != {"cost"} or centre in (tail, head)):
            flows.add_edge(tail, head, **operations)
    return flows


def _too_large(graph: nx.DiGraph) -> bool:
    if len(graph) > _MOST_NODES or len(graph.edges) > _MOST_EDGES:
        return True
    return bool(nx.dag_longest_path_length(nx.condensation(graph)) >= _MOST_LAYERS)


def _likely_focus(graph: nx.DiGraph, rates: _Rates) -> Node:
    """The building that goes shortest, or else the best connected node."""

    def interest(node: Node) -> tuple[float, int]:
        rate = rates.nodes.get(node, 0) if node[0] == "building" else 0
        return rate if rate > 0 else 0, graph.degree(node)

    return max(graph, key=interest)


def _neighbourhood(graph: nx.DiGraph, centre: Node, radius: int) -> tuple[nx.DiGraph, int]:
    """The nearest nodes upstream and downstream, and how many did not fit."""
    steps = min(2 * radius, len(graph))
    kept, near = {centre}, set()
    for side in (graph.reverse(copy=False), graph):
        reached = list(nx.single_source_shortest_path_length(side, centre, steps))
        kept.update(reached[: _MOST_IN_FOCUS // 2 + 1])
        near.update(reached)
    part = nx.DiGraph()
    part.add_nodes_from(node for node in graph if node in kept)
    part.add_edges_from(edge for edge in graph.edges(data=True) if kept.issuperset(edge[:2]))
    return part, len(near - kept)


def _box(theme: Theme, node: Node, name: str, heavy: bool, rates: _Rates, earlier: _Rates) -> Box:
    rate, was = rates.nodes.get(node, 0), earlier.nodes.get(node, 0)  # NaN where there is none
    building, marked = node[0] == "building", rate >= _NOTICEABLE
    note = f"{rate * 100:.0f} %" + " lost" * (not building) if marked else ""
    if earlier.nodes and abs(rate - was) >= _NOTICEABLE:
        note = f"{was * 100:.0f}→{rate * 100:.0f} %"
    colour = (VERMILION if marked else theme.main) if building else GREEN
    return Box(
        name,
        theme.tint(colour, 0.14),
        colour,
        round=not building,
        heavy=heavy,
        note=f"{MISSED} {note}" if building and marked else note,
        note_room=0.5 if node in rates.nodes else 0,
        width=min(max([_NARROW, *(width_of(word, SMALL) for word in name.split())]), _BROAD),
    )


def _arrow(
    theme: Theme, tail: Node, head: Node, operations: dict[str, Any], *, rates: _Rates
) -> Arrow:
    style = next(style for operation, style in _LINES.items() if operation in operations)
    rate = rates.edges.get((tail, head), 0)
    if rate >= _NOTICEABLE:
        return Arrow(tail, head, VERMILION, style, 1.5 + 1.5 * rate)
    return Arrow(tail, head, theme.quiet if style == "-" else theme.tint(theme.text, 0.4), style)


def _legend(theme: Theme, arrows: list[Arrow]) -> list[Key]:
    styles = {arrow.style for arrow in arrows}
    keys = [Key("building", theme.main, marker="s"), Key("key", GREEN, marker="o")]
    keys += [
        Key(name, theme.quiet, line=line) for line, name in _LINE_NAMES.items() if line in styles
    ]
    if any(arrow.colour == VERMILION for arrow in arrows):
        keys.append(Key("bold: missing in 1 % of turns or more", VERMILION, line="-"))
    return keys
