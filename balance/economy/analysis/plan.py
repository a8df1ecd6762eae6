"""What a scenario holds on paper, looked up by key and by building."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping
from functools import cached_property
from statistics import fmean

from balance.economy.rules import Rules
from balance.economy.rules.triggers import Change
from balance.economy.scenario import Range, exactly
from balance.economy.setup import Entry, Setup
from balance.economy.spec import OPERATIONS, Building, Operation
from balance.formatting import listing, number


class Plan:
    """Indexes over a setup. `entries` are those that may have an instance."""

    def __init__(self, setup: Setup) -> None:
        self.setup, self.rules = setup, Rules(setup)
        self.types = setup.catalogue.buildings
        self.entries = tuple(entry for entry in setup.entries if entry.count.max)
        self.positions = {entry.label: at for at, entry in enumerate(self.entries)}
        self._standing = _by_key(self.types[name] for name in setup.buildings)
        self._known = _by_key(self.types.values())
        self._totals: dict[tuple[Operation, str, bool], float] = {}
        self._entries_of: dict[str, list[Entry]] = defaultdict(list)
        for entry in self.entries:
            for level in entry.levels:
                self._entries_of[level].append(entry)
        self._empty_entries_of: dict[str, list[Entry]] = defaultdict(list)
        for entry in (entry for entry in setup.entries if not entry.count.max):
            for level in entry.levels:
                self._empty_entries_of[level].append(entry)

    def standing(self, operation: Operation, key: str) -> list[str]:
        """The scenario's buildings that do this to the key."""
        return self._standing.get((operation, key), [])

    def in_data(self, operation: Operation, key: str) -> list[str]:
        """The buildings that do this to the key, in the scenario or not."""
        return self._known.get((operation, key), [])

    def needing(self, key: str) -> list[str]:
        """The scenario's buildings whose turn takes or checks the key."""
        return list(dict.fromkeys([*self.standing("sup", key), *self.standing("check", key)]))

    def suppliers(self, key: str) -> list[str]:
        """The scenario's buildings that make or store the key."""
        return list(dict.fromkeys([*self.standing("add", key), *self.standing("keep", key)]))

    def entries_of(self, *buildings: str) -> list[Entry]:
        """The entries that are one of these buildings at some level."""
        found = (entry for name in buildings for entry in self._entries_of.get(name, ()))
        return list({entry.label: entry for entry in found}.values())

    def empty_entries_of(self, building: str) -> list[Entry]:
        """The entries that would be this building at some level, but have a count of 0."""
        return self._empty_entries_of.get(building, [])

    def is_paid(self, building: str) -> bool:
        """Whether the scenario orders this building or upgrades to it."""
        return any(building in entry.paid_levels for entry in self.entries_of(building))

    def orders_of(self, building: str) -> list[tuple[Entry, Range[int]]]:
        """Each entry that orders this building or upgrades to it, and from which tick."""
        return [
            (entry, due)
            for entry in self.entries_of(building)
            if (due := (entry.at, *entry.upgrade_at)[entry.levels.index(building)]) is not None
        ]

    def needs(self, building: str) -> dict[str, float]:
        """The level that each key must have for one turn."""
        return dict(self.rules.unit(building).needs)

    def start(self, key: str) -> float:
        """The mean starting level."""
        return self.setup.start.get(key, exactly(0.0)).middle

    def base_capacity(self, key: str) -> float:
        """The mean of the key's `[capacity]`."""
        return self.setup.capacity.get(key, exactly(0.0)).middle

    def capacity(self, key: str) -> float:
        """A pool's mean capacity with every container active, at its first level."""
        return self.base_capacity(key) + self.total("keep", key)

    def most_capacity(self, key: str) -> float:
        """The most that the key can ever hold, in any run."""
        if key not in self.setup.pools:
            return math.inf
        kept = (
            entry.count.max * max(self.amount(level, "keep", key) for level in entry.levels)
            for entry in self.entries_of(*self.standing("keep", key))
        )
        return round(self.setup.capacity.get(key, exactly(0.0)).max + sum(kept), 6)

    def amount(self, building: str, operation: Operation, key: str) -> float:
        return self.types[building].amounts(operation).get(key, 0.0)

    def total(self, operation: Operation, key: str, *, upgraded: bool = False) -> float:
        """The sum over the scenario's instances, with outputs at their mean efficiency."""
        if (operation, key, upgraded) not in self._totals:
            self._totals[operation, key, upgraded] = self._total(operation, key, upgraded)
        return self._totals[operation, key, upgraded]

    def _total(self, operation: Operation, key: str, upgraded: bool) -> float:
        total = 0.0
        for entry in self.entries_of(*self.standing(operation, key)):
            level = entry.levels[-1 if upgraded else 0]
            factor = self.efficiency(entry, level) if operation == "add" else 1.0
            total += entry.count.middle * factor * self.amount(level, operation, key)
        return round(total, 9)

    def efficiency(self, entry: Entry, level: str) -> float:
        """Base x labour x environment, each at its mean."""
        labour = entry.skill.middle if self.types[level].requires_operator else 1.0
        return entry.efficiency.middle * labour * fmean(entry.environment)

    def most_given(self, key: str) -> float:
        """The most that the start and the events can give in one run."""
        gifts = (
            max(change.amount.max, 0) * when.most_firings(self.setup.ticks)
            for when, change in self.rules.actions(Change, key)
        )
        return round(self.setup.start.get(key, exactly(0.0)).max + sum(gifts), 6)

    def most_gathered(self, key: str, without: Container[str] = ()) -> float:
        """The most that a run can bring in, with the best of luck and nothing spent."""
        most = self.most_given(key)
        for entry in self.entries_of(*self.standing("add", key)):
            outputs = (
                self.amount(name, "add", key) for name in entry.levels if name not in without
            )
            turns = self.setup.ticks * entry.count.max
            most += turns * self._best_efficiency(entry) * max(outputs, default=0)
        return round(most, 6)

    def _best_efficiency(self, entry: Entry) -> float:
        groups = {name for level in entry.levels for name in (level, self.types[level].category)}
        events = self.setup.events
        tech = max([1.0, *(e.tech[name].max for e in events for name in groups & e.tech.keys())])
        luck = max(entry.skill.max, 1.0) * (1 + entry.output_spread.max)
        return entry.efficiency.max * max(entry.environment) * tech * luck

    def is_drained(self, key: str) -> bool:
        """Whether anything ever takes from the key."""
        events = (event.add[key].min < 0 for event in self.setup.events if key in event.add)
        paid = (self.is_paid(name) for name in self.standing("cost", key))
        return bool(self.standing("sup", key)) or any(events) or any(paid)

    @cached_property
    def fewest_residents(self) -> int | None:
        """At the start or after any event; None if there are always enough."""
        counts = [self.setup.residents, *(event.residents for event in self.setup.events)]
        return min((count.min for count in counts if count is not None), default=None)

    @property
    def is_understaffed(self) -> bool:
        return self.fewest_residents is not None and self.fewest_residents < self.setup.posts

    def is_paused_by_event(self, building: str) -> bool:
        levels = {level for entry in self.entries_of(building) for level in entry.levels}
        return any(levels.intersection(event.pause) for event in self.setup.events)

    def build_ticks(self, building: str) -> int:
        """Ticks from the payment to the first turn."""
        return math.ceil(round(self.types[building].build_time / self.setup.time_per_tick, 9))

    def title(self, building: str) -> str:
        """The building as a sentence names it: 'Taverne (B_TAVERNE)'."""
        name = self.types[building].name
        if name not in ("", building):
            return f"{name} ({building})"
        # A recipe often has the name of its product.
        return f"{building} maker" if self.amount(building, "add", building) else building

    def titles(self, buildings: Iterable[str], most: int = 4) -> str:
        return listing(map(self.title, buildings), most)

    def ids_once(self, text: str) -> str:
        """`text` with each title's id at its first mention only, unless the name is shared."""
        seen: set[str] = set()

        def shorten(bracket: re.Match[str]) -> str:
            building = self.types.get(bracket[1])
            if not building or not text.endswith(building.name, 0, bracket.start()):
                return bracket[0]
            is_known = building.id in seen and self._namesakes[building.name] == 1
            seen.add(building.id)
            return "" if is_known else bracket[0]

        return re.sub(r" \(([^()]+)\)", shorten, text)

    @cached_property
    def _namesakes(self) -> Counter[str]:
        return Counter(building.name for building in self.types.values())


def net_amounts(building: Building) -> dict[str, float]:
    """Output less input for one turn, without the keys that come out even."""
    made, used = building.amounts("add"), building.amounts("sup")
    return difference(made, used)


def difference(more: Mapping[str, float], less: Mapping[str, float]) -> dict[str, float]:
    """`more - less` by key, without the zeros."""
    changes = {key: round(more.get(key, 0) - less.get(key, 0), 6) for key in {**more, **less}}
    return {key: change for key, change in changes.items() if change}


def in_words(amounts: Mapping[str, float], *, signed: bool = False) -> str:
    """'40 Metal, 5 Parts', or with `signed` '+4 Water, -5 Power'."""
    return ", ".join(
        f"{'+' if signed and amount > 0 else ''}{number(amount)} {key}"
        for key, amount in amounts.items()
        if amount
    )


def _by_key(buildings: Iterable[Building]) -> dict[tuple[Operation, str], list[str]]:
    index: dict[tuple[Operation, str], list[str]] = defaultdict(list)
    for building in buildings:
        for operation in OPERATIONS:
            for key, amount in building.amounts(operation).items():
                if amount > 0:
                    index[operation, key].append(building.id)
    return dict(index)
