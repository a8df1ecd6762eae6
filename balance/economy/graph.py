"""The buildings and keys of an economy as a networkx graph."""

import networkx as nx

from balance.economy.setup import Setup
from balance.economy.spec import OPERATIONS


def economy_graph(setup: Setup) -> nx.DiGraph:
    """A bipartite graph of `("building", id)` and `("key", id)` nodes.

    An edge has one attribute for each operation between its ends, holding the amount. `check`,
    `sup` and `cost` run from the key to the building; `add` and `keep` run the other way. An
    upgrade would join two buildings, so it is the node attribute `upgrade_target`.
    """
    graph = nx.DiGraph(name=setup.catalogue.name)
    counts = dict.fromkeys(setup.catalogue.buildings, 0.0)
    for entry in setup.entries:
        counts[entry.levels[0]] += entry.count.middle
    for building in setup.catalogue.buildings.values():
        graph.add_node(
            ("building", building.id),
            kind="building",
            bipartite=0,
            name=building.name,
            category=building.category,
            count=counts[building.id],
            build_time=float(building.build_time),
            requires_operator=building.requires_operator,
            upgrade_target=building.upgrade_target or "",
        )
    for key in setup.catalogue.keys:
        graph.add_node(
            ("key", key),
            kind="key",
            bipartite=1,
            name=key,
            pool=key in setup.pools,
            supplied=key in setup.supplied,
        )
    for building in setup.catalogue.buildings.values():
        for operation in OPERATIONS:
            for key, amount in building.amounts(operation).items():
                ends = ("building", building.id), ("key", key)
                tail, head = ends if operation in ("add", "keep") else ends[::-1]
                graph.add_edge(tail, head, **{operation: amount})
    return graph
