"""The buildings and keys of an economy as a networkx graph."""

import networkx as nx

from balance.economy.rules import ROLES, Role, Rules, Unit
from balance.economy.rules.units import highest

_FROM_BUILDING: tuple[Role, ...] = ("outputs", "stores", "boosts")


def economy_graph(rules: Rules) -> nx.DiGraph:
    """A bipartite graph of `("building", id)` and `("key", id)` nodes.

    An edge has one attribute for each operation between its ends, holding the amount over all
    recipes. `add`, `keep` and `boost` run from the building to the key, and the others the other
    way. Where a tick moves another amount than `add` or `sup`, `made_per_tick` or `used_per_tick`
    is the mean rate at speed 1, in the recipe where it is highest. An upgrade or a prerequisite
    would join two buildings, so they are the node attributes `upgrade_target` and `requires`.
    """
    setup = rules.setup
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
            operators=building.operators,
            parallel=building.parallel,
            recipes=", ".join(filter(None, building.recipes)),
            upgrade_target=building.upgrade_target or "",
            requires=", ".join(building.requires),
            cost_growth=float(building.cost_growth),
            for_sale=building.id in setup.for_sale,
            **({} if building.limit is None else {"limit": building.limit}),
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
    for name in setup.catalogue.buildings:
        _add_edges(graph, rules.unit(name))
    return graph


def _add_edges(graph: nx.DiGraph, unit: Unit) -> None:
    building, data = ("building", unit.id), unit.blueprint.data
    for role, operation in ROLES.items():
        for key, amount in data.amounts(operation).items():
            ends = building, ("key", key)
            graph.add_edge(*(ends if role in _FROM_BUILDING else ends[::-1]), **{operation: amount})
    rates = [unit.rates(mode) for mode in unit.modes]
    for key, rate in highest(each.made for each in rates).items():
        if rate != data.amounts(ROLES["outputs"]).get(key):
            graph.add_edge(building, ("key", key), made_per_tick=rate)
    for key, rate in highest(each.used for each in rates).items():
        if rate != data.amounts(ROLES["inputs"]).get(key):
            graph.add_edge(("key", key), building, used_per_tick=rate)
