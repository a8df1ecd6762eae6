"""The whole graph behind a chain or a reaction picture: what it says, apart from how it looks."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import networkx as nx
import pandas as pd

from balance.plots.tidy import Tidy

Kind = Literal["source", "step", "thing"]

FLOW = "flow"
# How each role of a link is drawn, as lengths of dashes and gaps.
DASHES: dict[str, tuple[float, ...]] = {
    FLOW: (),
    "must be there": (4, 2),
    "upkeep": (8, 2),
    "boosts": (2, 2, 2, 5),
    "stores": (1, 2),
    "runs": (1, 4),
    "build cost": (6, 2, 1, 2),
}

_MOST_NODES = 60
_MOST_LINKS = 110


class GraphNode(NamedTuple):
    """A box. Its size depends on no number, so that a slider moves nothing."""

    text: str
    kind: Kind
    details: Sequence[str] = ()  # short lines under the text
    note: str | None = None  # a last line; room is kept for an empty one
    troubled: bool = False
    blocked: bool = False
    via: Sequence[Hashable] = ()  # the nodes just before it on its route
    width: float = 0.95  # inches, at which the text wraps
    height: float = 0.0  # the least, for the ribbons that meet it


class GraphLink(NamedTuple):
    tail: Hashable
    head: Hashable
    role: str = FLOW
    amount: str = ""
    missed: float = 0.0  # the share of the time in which the head lacked it
    minor: bool = False  # drawn only beside the focus
    width: float = 0.0  # inches, of a ribbon; 0 for an arrow


@dataclass(frozen=True)
class Graph:
    """Nodes and links, those that matter most first."""

    nodes: Mapping[Any, GraphNode]
    links: Sequence[GraphLink]
    kinds: Mapping[Kind, str]  # what each kind of node is called
    facts: Callable[[Any], Sequence[str]] = lambda _: ()  # a node's numbers, in sentences
    focus: Hashable | None = None

    @property
    def is_small(self) -> bool:
        """Whether all of it can be read in one picture."""
        return len(self.nodes) <= _MOST_NODES and len(self.links) <= _MOST_LINKS

    @property
    def is_flow(self) -> bool:
        """Whether its links are ribbons."""
        return any(link.width for link in self.links)

    def plain(self) -> Self:
        """Without the minor links that do not touch the focus, and what only they join."""
        if not any(link.minor for link in self.links):
            return self
        links = [each for each in self.links if not each.minor or self.focus in each[:2]]
        joined = {end for link in links for end in link[:2]}
        ends = (end for link in self.links if link.minor for end in link[:2])
        aside = {end for end in ends if self.nodes[end].kind == "thing"} - joined - {self.focus}
        return replace(self, links=links).part(self.nodes.keys() - aside)

    def is_blocked(self, link: GraphLink) -> bool:
        """Whether the step at one of its ends is."""
        ends = self.nodes[link.tail], self.nodes[link.head]
        return any(node.blocked and node.kind != "thing" for node in ends)

    def likely_focus(self) -> Hashable:
        """The step that goes shortest, or else the thing with the longest route."""
        worst = max(self.links, key=lambda link: link.missed, default=None)
        if worst and worst.missed:
            return worst.head
        routes = nx.DiGraph((each, id) for id, node in self.nodes.items() for each in node.via)
        routes.add_nodes_from(self.nodes)
        parts = nx.condensation(routes)
        deepest_first = reversed(list(nx.topological_generations(parts)))
        ids = (
            id
            for layer in deepest_first
            for part in layer
            for id in sorted(parts.nodes[part]["members"])
        )
        open_ = (id for id in ids if id in self.nodes and not self.nodes[id].blocked)
        return next((id for id in open_ if self.nodes[id].kind == "thing"), next(iter(self.nodes)))

    def part(self, kept: Collection[Hashable]) -> Self:
        nodes = {id: node for id, node in self.nodes.items() if id in kept}
        links = [link for link in self.links if link.tail in nodes and link.head in nodes]
        return replace(self, nodes=nodes, links=links)

    def table(self) -> Tidy:
        """A row for each link."""
        rows = [
            (self.nodes[link.tail].text, self.nodes[link.head].text, link.role, link.amount)
            for link in self.links
        ]
        return Tidy("Every link", pd.DataFrame(rows, columns=["from", "to", "link", "amount"]))
