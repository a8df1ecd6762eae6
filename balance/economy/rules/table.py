"""`Rules`: a colony's units and triggers, looked up by key and by building; and its run order."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import repeat
from typing import Literal, NamedTuple, TypeVar

import networkx as nx

from balance.economy.rules.recipes import Blueprint
from balance.economy.rules.triggers import (
    Action,
    Change,
    Clause,
    Condition,
    SetResidents,
    SetTech,
    Switch,
    Trigger,
    clauses_of,
    events_of,
    order_of,
)
from balance.economy.rules.units import Mode, Rates, Unit
from balance.economy.scenario import exactly
from balance.economy.setup import Entry, Setup

ActionT = TypeVar("ActionT", bound=Action)
Relation = Literal["makes", "takes", "needs", "stores", "boosts", "costs"]

_KEYS_OF: dict[Relation, Callable[[Unit], Iterable[str]]] = {
    "makes": lambda unit: unit.makes,
    "takes": lambda unit: unit.takes,
    "needs": lambda unit: unit.needs,
    "stores": lambda unit: unit.blueprint.stores,
    "boosts": lambda unit: unit.blueprint.boosts,
    "costs": lambda unit: unit.blueprint.price,
}
_NOTHING = exactly(0.0)


class Flow(NamedTuple):
    """Of one key, in a tick."""

    supply: float
    demand: float


class Rules:
    """One colony's rules. Each part is worked out when it is first read, so making one is free.

    What it expects is a mean, with every copy active and lacking nothing. Copies are at their
    first level or, with `upgraded`, at their last. Tech is as it is in `tick`. Purchases, and
    events that have conditions, are not foreseen; but `units` has all that could be bought.
    """

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self._indexes: dict[tuple[Relation, bool], dict[str, list[Unit]]] = {}
        self._flows: dict[tuple[bool, int], dict[str, Flow]] = {}
        self._techs: dict[tuple[object, ...], float] = {}

    @cached_property
    def blueprints(self) -> Mapping[str, Blueprint]:
        """Every building of the data, by id."""
        buildings, time_per_tick = self.setup.catalogue.buildings, self.setup.time_per_tick
        return {name: Blueprint.of(each, time_per_tick) for name, each in buildings.items()}

    @cached_property
    def chains(self) -> Mapping[str, tuple[Unit, ...]]:
        """By label, the levels of each entry. Entries with a count of 0 are here too."""
        return {entry.label: self._chain(entry) for entry in self.setup.entries}

    def _chain(self, entry: Entry) -> tuple[Unit, ...]:
        chain = []
        for level, name in enumerate(entry.levels):
            is_sold = name in self.setup.for_sale if level else entry.most_bought > 0
            chain.append(Unit(entry, level, self.blueprints[name], order_of(entry, level), is_sold))
        return tuple(chain)

    @cached_property
    def entries(self) -> tuple[Entry, ...]:
        """Those that may have a copy, in listed order."""
        return tuple(entry for entry in self.setup.entries if entry.most_copies)

    @cached_property
    def units(self) -> tuple[Unit, ...]:
        """Every level of `entries`."""
        return tuple(unit for entry in self.entries for unit in self.chains[entry.label])

    @cached_property
    def orders(self) -> tuple[Trigger, ...]:
        """The constructions and upgrades of `chains`."""
        return tuple(unit.order for chain in self.chains.values() for unit in chain if unit.order)

    @cached_property
    def events(self) -> tuple[Trigger, ...]:
        """Those that may happen in a run, in file order."""
        return tuple(events_of(self.setup))

    @cached_property
    def goals(self) -> Mapping[str, tuple[Clause, ...]]:
        """By id, in file order."""
        return {name: clauses_of(goal) for name, goal in self.setup.goals.items()}

    @cached_property
    def clauses(self) -> tuple[Clause, ...]:
        """Those of all the goals and events."""
        asked = (*self.goals.values(), *(event.when.clauses for event in self.events))
        return tuple(clause for clauses in asked for clause in clauses)

    @cached_property
    def asked_for(self) -> frozenset[str]:
        """The buildings that another requires, or that a goal or an event counts."""
        required = (name for each in self.blueprints.values() for name in each.data.requires)
        return frozenset((*required, *(c.subject for c in self.clauses if c.kind == "built")))

    @cached_property
    def is_interactive(self) -> bool:
        """Whether a run must count what is owned and built, or watch for any condition."""
        setup = self.setup
        ordered = (unit.blueprint.data for unit in self.units if unit.order)
        return (
            bool(setup.goals or setup.has_purchases)
            or any(event.when.clauses or event.when.once for event in self.events)
            or any(building.requires or building.cost_growth != 1 for building in ordered)
        )

    def unit(self, building: str, entry: Entry | None = None) -> Unit:
        """Any building of the data, run with the settings of `entry` or else with the defaults."""
        if entry is None:
            return self._default_units[building]
        return Unit(entry, 0, self.blueprints[building])

    def units_of(self, building: str) -> Sequence[Unit]:
        """The `units` that are this building."""
        return self._units_by_building.get(building, ())

    def standing(self, relation: Relation, key: str) -> Sequence[Unit]:
        """The `units` that do this to the key with the recipes that they run.

        One that "takes" a key uses it up; one that "needs" it takes or checks it. Only a unit
        that is ordered or for sale "costs" anything.
        """
        return self._index(relation, in_data=False).get(key, ())

    def in_data(self, relation: Relation, key: str) -> Sequence[Unit]:
        """As `standing`, for each building of the data with the default settings."""
        return self._index(relation, in_data=True).get(key, ())

    def actions(
        self, kind: type[ActionT], subject: str | None = None
    ) -> Sequence[tuple[Condition, ActionT]]:
        """The events' actions of one kind: all, or those on one key or building."""
        return self._actions.get((kind, subject), ())  # type: ignore[return-value]

    def is_drained(self, key: str) -> bool:
        """Whether any turn, payment or event may take from the key."""
        losses = (change.amount.min < 0 for _, change in self.actions(Change, key))
        return key in self._taken or any(losses) or bool(self.setup.decay.get(key))

    @cached_property
    def posts(self) -> int:
        """The residents that it takes to staff every listed copy, and one of each for sale."""
        return self.posts_for(lambda entry: entry.count.max + min(entry.most_bought, 1))

    def posts_for(self, copies: Callable[[Entry], int]) -> int:
        """With so many copies of each entry, all at its most demanding level."""
        return sum(
            copies(entry) * max(unit.blueprint.operators for unit in self.chains[entry.label])
            for entry in self.entries
        )

    @cached_property
    def fewest_residents(self) -> int | None:
        """At the start or after any event; None if there are always enough."""
        counts = [self.setup.residents, *(each.residents for _, each in self.actions(SetResidents))]
        return min((count.min for count in counts if count is not None), default=None)

    @cached_property
    def is_understaffed(self) -> bool:
        """Whether some copy may find too few residents."""
        fewest = self.fewest_residents
        return fewest is not None and fewest < self.posts_for(lambda entry: entry.most_copies)

    def staffed(self) -> Iterator[tuple[Entry, float]]:
        """Each entry, and how many of its copies the mean residents staff at its first level."""
        left = self.setup.residents.middle if self.setup.residents else math.inf
        for entry in self.entries:
            crew, copies = self.blueprints[entry.levels[0]].operators, entry.count.middle
            if crew * copies > left:
                copies = left // crew
            left -= crew * copies
            yield entry, copies

    def start(self, key: str) -> float:
        """The mean level that the scenario gives, before any cut to the capacity."""
        return self.setup.start.get(key, _NOTHING).middle

    def base_capacity(self, key: str) -> float:
        """The mean of the key's `[capacity]`."""
        return self.setup.capacity.get(key, _NOTHING).middle

    def capacity(self, key: str, *, upgraded: bool = False) -> float:
        """The room to expect; infinite for a stock."""
        if key not in self.setup.pools:
            return math.inf
        containers = self._at_stage(self.standing("stores", key), upgraded)
        kept = sum(unit.entry.count.middle * unit.blueprint.stores[key] for unit in containers)
        return round(self.base_capacity(key) + kept, 9)

    def boost(self, key: str, *, upgraded: bool = False) -> float:
        """The factor on every output of the key: 1 + its boosts."""
        boosters = self._at_stage(self.standing("boosts", key), upgraded)
        return 1 + sum(unit.entry.count.middle * unit.blueprint.boosts[key] for unit in boosters)

    def tech(self, building: str, tick: int = 1) -> float:
        """The mean tech factor in the turns of this tick."""
        settings = tuple((when, each.factor) for when, each in self.actions(SetTech, building))
        if (settings, tick) not in self._techs:
            firings = (
                zip(when.usual_ticks(tick), repeat(position))
                for position, (when, _) in enumerate(settings)
            )
            mean = 1.0
            for _, position in heapq.merge(*firings):
                when, factor = settings[position]
                mean = when.probability * factor.middle + (1 - when.probability) * mean
            self._techs[settings, tick] = mean
        return self._techs[settings, tick]

    def rates(
        self, unit: Unit, mode: Mode | None = None, *, upgraded: bool = False, tick: int = 1
    ) -> Rates:
        """What one copy makes and uses in a tick, with this colony's tech and boosts."""
        made, used = unit.rates(mode)
        tech = self.tech(unit.id, tick)
        boosted = {key: made[key] * tech * self.boost(key, upgraded=upgraded) for key in made}
        return Rates(boosted, used)

    def flow(self, key: str, *, upgraded: bool = False, tick: int = 1) -> Flow:
        """The sum of `rates` over all copies. Decay, prices and events' gifts are left out."""
        if (upgraded, tick) not in self._flows:
            sums: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
            for unit in self._at_stage(self.units, upgraded):
                for side, amounts in enumerate(self.rates(unit, upgraded=upgraded, tick=tick)):
                    for name, amount in amounts.items():
                        sums[name][side] += unit.entry.count.middle * amount
            self._flows[upgraded, tick] = {
                name: Flow(round(supply, 9), round(demand, 9))
                for name, (supply, demand) in sums.items()
            }
        return self._flows[upgraded, tick].get(key, Flow(0.0, 0.0))

    @cached_property
    def end_products(self) -> tuple[str, ...]:
        """The keys that the colony makes and that none of its turns uses up, in data order."""
        return tuple(
            key
            for key in self.setup.catalogue.keys
            if self.standing("makes", key) and not self.standing("takes", key)
        )

    @staticmethod
    def _at_stage(units: Iterable[Unit], upgraded: bool) -> list[Unit]:
        return [unit for unit in units if unit.level == upgraded * len(unit.entry.upgrade_at)]

    @cached_property
    def _taken(self) -> set[str]:
        """By any turn or payment."""
        inputs = [recipe.inputs for unit in self.units for recipe in unit.recipes]
        prices = [unit.blueprint.price for unit in self.units if unit.is_paid]
        return set().union(*inputs, *prices, *(unit.blueprint.upkeep for unit in self.units))

    @cached_property
    def _default_units(self) -> dict[str, Unit]:
        return {name: Unit(Entry(name, (name,)), 0, each) for name, each in self.blueprints.items()}

    @cached_property
    def _units_by_building(self) -> dict[str, list[Unit]]:
        found = defaultdict(list)
        for unit in self.units:
            found[unit.id].append(unit)
        return found

    def _index(self, relation: Relation, in_data: bool) -> dict[str, list[Unit]]:
        if (relation, in_data) not in self._indexes:
            index = defaultdict(list)
            for unit in self._default_units.values() if in_data else self.units:
                if in_data or unit.is_paid or relation != "costs":
                    for key in _KEYS_OF[relation](unit):
                        index[key].append(unit)
            self._indexes[relation, in_data] = index
        return self._indexes[relation, in_data]

    @cached_property
    def _actions(self) -> dict[tuple[type, str | None], list[tuple[Condition, Action]]]:
        found: dict[tuple[type, str | None], list[tuple[Condition, Action]]] = defaultdict(list)
        for event in self.events:
            for action in event.actions:
                found[type(action), None].append((event.when, action))
                if isinstance(action, Change):
                    found[Change, action.key].append((event.when, action))
                elif isinstance(action, SetTech | Switch):
                    found[type(action), action.building].append((event.when, action))
        return found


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
            blueprint = Blueprint.of(setup.catalogue.buildings[level], setup.time_per_tick)
            filled, drawn = blueprint.keys("outputs"), blueprint.keys("inputs", "upkeep")
            flows.add_edges_from((position, key) for key in filled if key in setup.pools)
            flows.add_edges_from((key, position) for key in drawn if key in setup.pools)
    return flows
