"""The run order in which pools are filled before they are drawn."""

import networkx as nx

from balance.economy.rules import Blueprint
from balance.economy.setup import Entry, Setup


def run_order(setup: Setup) -> tuple[Entry, ...]:
    """The entries as they take their turns, unless they are shuffled."""
    return fill_first(setup) if setup.order == "fill_first" else setup.entries


def fill_first(setup: Setup) -> tuple[Entry, ...]:
    """The entries, each time the earliest that no waiting entry supplies, cycles aside."""
    flows = _pool_flows(setup)
    cycle_of = {
        node: cycle
        for cycle, nodes in enumerate(nx.strongly_connected_components(flows))
        for node in nodes
    }
    waits = nx.DiGraph()
    waits.add_nodes_from(range(len(setup.entries)))
    for pool in setup.pools & set(flows):
        # Entries meet through a node for the pool, as an edge for each pair would be too many.
        inside, outside = (pool, "inside"), (pool, "outside")
        waits.add_edge(outside, inside)
        for supplier in flows.predecessors(pool):
            waits.add_edge(supplier, inside if cycle_of[supplier] == cycle_of[pool] else outside)
        for user in flows.successors(pool):
            waits.add_edge(outside if cycle_of[user] == cycle_of[pool] else inside, user)
    nodes = nx.lexicographical_topological_sort(
        waits, key=lambda node: node if isinstance(node, int) else -1
    )
    return tuple(setup.entries[node] for node in nodes if isinstance(node, int))


def _pool_flows(setup: Setup) -> nx.DiGraph:
    """Edges from an entry's position to the pools that it fills, and from those that it draws."""
    flows, all_count = nx.DiGraph(), setup.has_purchases
    for position, entry in enumerate(setup.entries):
        levels = entry.levels if entry.count.max else ()
        # Whatever is bought, the order is the same.
        for level in setup.catalogue.chain(entry.levels[0]) if all_count else levels:
            blueprint = Blueprint(setup.catalogue.buildings[level], setup.time_per_tick)
            filled, drawn = blueprint.keys("outputs"), blueprint.keys("inputs", "upkeep")
            flows.add_edges_from((position, key) for key in filled if key in setup.pools)
            flows.add_edges_from((key, position) for key in drawn if key in setup.pools)
    return flows
