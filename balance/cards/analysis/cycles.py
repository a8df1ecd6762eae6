"""Zones worth trying in the engine, because a cycle of reactions might keep them going."""

from collections import Counter
from collections.abc import Iterator

import networkx as nx

from balance.cards.analysis.shadows import Side
from balance.cards.spec import Reaction

# A group of up to this many reactions is also tried with all its reactants at once.
_SMALL_GROUP = 12


def candidate_zones(reactions: list[Reaction]) -> list[Side]:
    """Smallest first: for each reaction on a cycle, its reactants and what one lap takes."""
    graph = nx.DiGraph()
    for reaction in reactions:
        graph.add_edges_from((matter, reaction) for matter in reaction.reactants)
        graph.add_edges_from((reaction, matter) for matter in reaction.products)
    zones = {
        zone for group in nx.strongly_connected_components(graph) for zone in _zones(graph, group)
    }
    return sorted(zones, key=lambda zone: (len(zone), zone))


def _zones(graph: nx.DiGraph, group: set[str | Reaction]) -> Iterator[Side]:
    members = [node for node in group if isinstance(node, Reaction)]
    if len(group) == 1:
        return
    if len(members) <= _SMALL_GROUP:
        yield tuple(sorted({matter for each in members for matter in each.reactants}))
    for reaction in members:
        yield tuple(sorted(reaction.reactants))
        for product in group.intersection(reaction.products):
            way_back = nx.bidirectional_shortest_path(graph, product, reaction)
            yield _needed([reaction, *way_back[1:-1:2]])


def _needed(lap: list[Reaction]) -> Side:
    """The least that must be in a zone for these reactions to fire one after another."""
    needed: Counter[str] = Counter()
    zone: Counter[str] = Counter()
    for reaction in lap:
        reactants = Counter(reaction.reactants)
        needed += reactants - zone
        zone = zone - reactants + Counter(reaction.products)
    return tuple(sorted(needed.elements()))
