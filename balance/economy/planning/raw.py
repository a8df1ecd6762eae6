"""Raw materials that the data seems to make.

A recipe book seldom lists its mines and wells. It does list recipes that give ore or water, but
only from ore or water, and a plan must not take those for the source.

Unpacking does not count as making, nor does a by-product that only comes back from its own use.
Splitting a resource that has its own source does. Four or more ores that one agent turns into one
another, by several routes, count as supplied if they have no sources of their own.
"""

from collections import defaultdict
from collections.abc import Collection
from math import isclose

import networkx as nx

from balance.economy.planning.ways import Way, Ways


def interchangeable(ways: Ways) -> set[str]:
    """The keys that one agent turns into one another, by more routes than a single loop has.

    Goods that a market trades are not among them, as they have sources of their own.
    """
    by_agent: dict[str, nx.DiGraph] = defaultdict(nx.DiGraph)
    for way in ways.all:
        if len(way.takes) == 2 and len(way.gives) == 1:
            for agent, source in (tuple(way.takes), tuple(way.takes)[::-1]):
                by_agent[agent].add_edge(source, *way.gives)
    found: set[str] = set()
    mined = ways.from_scratch(key for way in ways.all if way.extracts for key in way.gives)

    def has_sources(keys: set[str]) -> bool:
        made = sum(any(keys.isdisjoint(way.takes) for way in ways.makers[key]) for key in keys)
        return 2 * made >= len(keys) or not keys.isdisjoint(mined)

    for graph in by_agent.values():
        for keys in nx.strongly_connected_components(graph):
            if graph.subgraph(keys).number_of_edges() > len(keys) > 3 and not has_sources(keys):
                found |= keys
    return found


def really_made(ways: Ways, given: Collection[str]) -> set[str]:
    """The keys that these ways are a source of.

    Unpacking is no source. Nor is a by-product that only comes back from its own use.
    """
    unpacking = {way for way in ways.all if _unpacks(way, ways, given)}
    sources = Ways(way for way in ways.all if way not in unpacking)
    made = {key for way in sources.all for key in way.gives or way.rates.made}
    raw = {*given, *(key for way in ways.all for key in way.rates.used if key not in made)}
    had = sources.from_scratch(raw)
    main = {next(iter(way.gives)) for way in sources.all if way.gives}

    def only_comes_back(key: str) -> bool:
        seeded = sources.from_scratch({*had, key})
        return any(seeded.issuperset(way.rates.used) for way in sources.makers[key])

    return made - {key for key in sources.makers.keys() - main - had if only_comes_back(key)}


def _unpacks(way: Way, ways: Ways, given: Collection[str]) -> bool:
    """Whether it splits one thing into just what that is made of, and that has no other source."""
    if len(way.takes) != 1 or len(way.gives) < 2:
        return False
    ((packed, count),) = way.takes.items()

    def packs(maker: Way) -> bool:
        times = count / maker.gives[packed]
        return maker.takes.keys() == way.gives.keys() and all(
            isclose(times * amount, way.gives[key]) for key, amount in maker.takes.items()
        )

    return packed not in given and packed in ways.makers and all(map(packs, ways.makers[packed]))
