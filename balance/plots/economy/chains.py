"""The production chain as a picture."""

from collections.abc import Hashable
from dataclasses import replace
from itertools import islice

import networkx as nx
from matplotlib.axes import Axes

from balance.formatting import counted
from balance.plots import inputs
from balance.plots.drawing.frame import WIDTH, Frame, Heading
from balance.plots.drawing.network import WIDE, draw_network, require_radius
from balance.plots.drawing.words import MISSED, SMALL, fitted
from balance.plots.economy.chain_graph import chain_graph
from balance.plots.graphs import Graph
from balance.plots.tidy import Tidy, drawn_from
from balance.result import Result

_LONGEST_NAME = 1.8  # inches
_MOST_LAYERS = 20
_MOST_IN_FOCUS = 30
_RATES = f"Means are shown. {MISSED}: time short. Lost: inflow wasted."


def _links(data: object) -> Tidy:
    return replace(chain_graph(data).table(), caption="Every link, for one building")


@drawn_from(_links)
def chain(
    data: object,
    focus: str | None = None,
    *,
    radius: int = 1,
    ax: Axes | None = None,
    baseline: object = None,
) -> Axes:
    """Buildings and resources in layers, from maker to user. A result marks the shortages.

    `focus` is a building or a resource: only what lies within `radius` buildings upstream and
    downstream of it is drawn. A colony too large to read gets a focus chosen for it.
    """
    economy = inputs.economy(data)
    require_radius(radius)
    whole, subtitle = chain_graph(data, focus, baseline=baseline), ""
    graph = whole.plain()
    if focus is None and _too_large(graph):
        subtitle = (
            f"{counted(len(graph.nodes), 'node')} are too many to read, so this is one part. "
        )
        steady = whole if baseline is None else chain_graph(baseline).part(whole.nodes)
        graph = replace(whole, focus=steady.likely_focus()).plain()
    if graph.focus is not None:
        graph, left_out = _neighbourhood(graph, radius)
        subtitle += f"{counted(left_out, 'more neighbour')} not drawn." if left_out else ""

    frame = Frame(ax, WIDTH if graph.focus else WIDE)
    names = fitted([node.text for node in graph.nodes.values()], _LONGEST_NAME, SMALL)
    nodes = {
        id: replace(graph.nodes[id], text=name) for id, name in zip(graph.nodes, names, strict=True)
    }
    title = "The production chain" + (f" around {nodes[graph.focus].text}" if graph.focus else "")
    played = isinstance(data, Result)
    footnote = (
        inputs.footnote(inputs.economy_result(data), _RATES)
        if played
        else f"{economy.name}: from the data alone."
    )
    heading = Heading(title, subtitle, footnote)
    if not nodes:
        return frame.say(heading, "This scenario has no buildings.")
    return draw_network(frame, heading, replace(graph, nodes=nodes), gap=0.17, may_turn=True)


def _joined(graph: Graph) -> nx.DiGraph:
    joined = nx.DiGraph()
    joined.add_nodes_from(graph.nodes)
    joined.add_edges_from(link[:2] for link in graph.links)
    return joined


def _too_large(graph: Graph) -> bool:
    if not graph.is_small:
        return True
    return bool(nx.dag_longest_path_length(nx.condensation(_joined(graph))) >= _MOST_LAYERS)


def _neighbourhood(graph: Graph, radius: int) -> tuple[Graph, int]:
    """The nearest nodes upstream and downstream of the focus, and how many did not fit."""
    joined, steps = _joined(graph), min(2 * radius, len(graph.nodes))
    # A building's recipes are as near as the building itself.
    own: list[Hashable] = [
        link.head for link in graph.links if link.role == "runs" and link.tail == graph.focus
    ]
    kept, near = set(), set()
    for side in (joined.reverse(copy=False), joined):
        layers = islice(nx.bfs_layers(side, [graph.focus, *own]), steps + 1)
        reached = [node for layer in layers for node in layer]
        kept.update(reached[: _MOST_IN_FOCUS // 2 + 1 + len(own)])
        near.update(reached)
    kept.update([link.tail for link in graph.links if link.role == "runs" and link.head in kept])
    return graph.part(kept), len(near - kept)
