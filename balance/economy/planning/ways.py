"""The steady ways to run the data's buildings, what leads to what, and what is raw.

A recipe book seldom lists its mines and wells. It does list recipes that give ore or water, but
only from ore or water, and a plan must not take those for the source. So unpacking does not count
as making, nor does a by-product that only comes back from its own use. Splitting a resource that
has its own source does. Four or more ores that one agent turns into one another, by several routes,
count as supplied if they have no sources of their own.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import isclose

import networkx as nx

from balance.economy.rules import Mode, Rates, Rules, Unit


@dataclass(frozen=True, eq=False)
class Way:
    """A building in one of its modes, at efficiency 1."""

    unit: Unit
    mode: Mode

    @property
    def building(self) -> str:
        return self.unit.id

    @property
    def recipe(self) -> str:
        """The recipe chosen; empty if the building has no choice."""
        return self.mode[0].name if len(self.unit.modes) > 1 else ""

    @property
    def label(self) -> str:
        return f"{self.building}.{self.recipe}" if self.recipe else self.building

    @property
    def speed(self) -> float:
        return self.unit.entry.speed

    def as_listed(self, rules: Rules) -> "Way":
        """At the speed of the quickest `[[build]]` that runs it, if any does."""
        speeds = (
            unit.entry.speed
            for unit in rules.units_of(self.building)
            if unit.pace and all(recipe in unit.recipes for recipe in self.mode)
        )
        entry = replace(self.unit.entry, speed=max(speeds, default=self.speed))
        return (
            self if entry.speed == self.speed else Way(rules.unit(self.building, entry), self.mode)
        )

    @cached_property
    def rates(self) -> Rates:
        return self.unit.rates(self.mode)

    @cached_property
    def gives(self) -> dict[str, float]:
        """Net, in a tick."""
        return {key: amount for key, amount in self.rates.net.items() if amount > 0}

    @cached_property
    def takes(self) -> dict[str, float]:
        """Net, in a tick, with its upkeep."""
        return {key: -amount for key, amount in self.rates.net.items() if amount < 0}

    @cached_property
    def extracts(self) -> bool:
        """Whether its cycles take nothing, so that what it makes is a raw material."""
        return not any(recipe.inputs for recipe in self.mode)


class Ways:
    """Some ways, in data order, by the keys that they give."""

    def __init__(self, ways: Iterable[Way]) -> None:
        self.all = list(ways)
        makers = defaultdict(list)
        for way in self.all:
            for key in way.gives:
                makers[key].append(way)
        self.makers: Mapping[str, list[Way]] = dict(makers)

    @classmethod
    def in_data(cls, rules: Rules) -> "Ways":
        """At speed 1."""
        return cls(
            Way(unit, mode) for unit in map(rules.unit, rules.blueprints) for mode in unit.modes
        )

    @classmethod
    def as_listed(cls, rules: Rules) -> "Ways":
        """All in the data, at the scenario's speeds."""
        return cls(way.as_listed(rules) for way in cls.in_data(rules).all)

    @cached_property
    def graph(self) -> nx.DiGraph:
        """From each way to the keys that it gives, and from each key to the ways that take it."""
        graph = nx.DiGraph()
        for way in self.all:
            graph.add_node(way)
            graph.add_edges_from(
                [*((key, way) for key in way.takes), *((way, key) for key in way.gives)]
            )
        return graph

    def leading_to(self, keys: Iterable[str], given: Collection[str] = ()) -> "Ways":
        """Those that give these keys, or what those take, short of the `given` keys."""
        waiting, found = list(keys), set()
        seen = {*waiting, *given}
        while waiting:
            for way in self.makers.get(waiting.pop(), ()):
                found.add(way)
                waiting += way.takes.keys() - seen
                seen.update(way.takes)
        return Ways(way for way in self.all if way in found)

    def from_scratch(self, given: Iterable[str]) -> set[str]:
        """The keys to be had with nothing in stock but the `given` ones."""
        had, waiting = set(given), self.all
        while ready := {way for way in waiting if had.issuperset(way.rates.used)}:
            had.update(key for way in ready for key in way.gives)
            waiting = [way for way in waiting if way not in ready]
        return had

    def sustained(self, given: Collection[str]) -> set[str]:
        """No other keys can be had for long from the `given` ones, even by a loop that runs."""
        running = self.all
        while True:
            had = {*given, *(key for way in running for key in way.gives)}
            fed = [way for way in running if had.issuperset(way.takes)]
            if len(fed) == len(running):
                return had
            running = fed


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
