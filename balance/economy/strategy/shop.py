"""What a plan may buy, and what each purchase needs before it."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property

from balance.economy.rules import Rules
from balance.economy.rules.recipes import Amounts
from balance.economy.rules.table import Relation

Plan = tuple[str, ...]


class Shop:
    """The choices of a player who pursues one goal, and may not buy those in `without`."""

    def __init__(self, rules: Rules, goal: str, without: Collection[str] = ()) -> None:
        self.rules, self.goal = rules, rules.setup.goals[goal]
        self.choices = tuple(name for name in rules.setup.may_buy if name not in without)
        self.owned: Counter[str] = Counter()
        for unit in rules.units:
            self.owned[unit.id] += unit.entry.count.min * unit.stands
        ordered = (unit.id for unit in rules.units if unit.order)
        reflexes = (event.buy for event in rules.setup.events if event.buy)
        self.scripted = {*ordered, *reflexes}  # these may come without the player
        self._sources = rules.setup.catalogue.upgraded_from
        self._requires = {name: rules.blueprints[name].data.requires for name in self.choices}
        self.room = dict.fromkeys(self.choices, math.inf)  # how many more its limit allows
        for name in self.choices:
            if (limit := rules.blueprints[name].data.limit) is not None:
                self.room[name] = limit - self.owned[name]
        self._plain = {
            name
            for name, room in self.room.items()
            if room == math.inf and not self._requires[name] and name not in self._sources
        }

    @cached_property
    def essentials(self) -> Plan:
        """The buildings that the goal names, after all that they require."""
        counts = self.goal.built.items()
        return self.completed(name for name, n in counts for _ in range(n - self.owned[name]))

    def completed(self, plan: Iterable[str]) -> Plan:
        """The plan with what each item requires put before it, and with nothing past a limit."""
        done: list[str] = []
        bought = dict.fromkeys(self.choices, 0)
        early = dict.fromkeys(self.choices, 0)  # moved forward, and so left out when they come up

        def buy(name: str, needed_by: tuple[str, ...]) -> None:
            for first in self._lacking(name, bought):
                if first in bought and first not in needed_by:
                    early[first] += 1
                    buy(first, (*needed_by, name))
            if bought[name] < self.room[name]:
                bought[name] += 1
                done.append(name)

        for name in plan:
            if early.get(name):
                early[name] -= 1
            elif name in self._plain:  # most are, and a search completes every plan that it tries
                bought[name] += 1
                done.append(name)
            elif name in bought:
                buy(name, ())
        return tuple(done)

    def next_items(self, plan: Plan) -> list[str]:
        """All that could ever be bought right after this plan."""
        bought = Counter(plan)
        return [
            name
            for name in self.choices
            if bought[name] < self.room[name]
            and all(bought[first] or self._may_stand(first) for first in self._requires[name])
        ]

    def missing(self, plan: Plan, *, certain: bool = False) -> Plan:
        """The essentials that the plan does not buy; if `certain`, those that have no other way."""
        lacking = []
        for name, count in (self._unavoidable if certain else self._essential_counts).items():
            lacking += [name] * (count - plan.count(name))
        return tuple(lacking)

    def price(self, items: Plan, after: Plan) -> Amounts:
        """What these items cost together, after those purchases."""
        owned = self.owned + Counter(after)
        total: Counter[str] = Counter()
        for name in items:
            total.update(self.rules.blueprints[name].price_at(owned[name]))
            owned[name] += 1
        return total

    def suppliers(self, name: str) -> list[list[str]]:
        """For each resource that it costs or uses, the choices that make or store it."""
        keys = (*self.rules.blueprints[name].price, *self.rules.unit(name).needs)
        found = (self.doing("makes", key) + self.doing("stores", key) for key in keys)
        return [names for names in found if names]

    def doing(self, relation: Relation, key: str) -> list[str]:
        """The choices that do this to the resource."""
        return [unit.id for unit in self.rules.in_data(relation, key) if unit.id in self.room]

    @cached_property
    def _essential_counts(self) -> Mapping[str, int]:
        return Counter(self.essentials)

    @cached_property
    def _unavoidable(self) -> Mapping[str, int]:
        """By the goal and `requires` alone, since an upgrade may have several sources."""
        counts = {name: count - self.owned[name] for name, count in self.goal.built.items()}
        waiting = [name for name in counts if counts[name] > 0 and name not in self.scripted]
        for name in waiting:
            for first in self._requires.get(name, ()):
                if first not in waiting and not self._may_stand(first):
                    counts[first] = max(counts.get(first, 0), 1)
                    waiting.append(first)
        return {name: counts[name] for name in waiting}

    def _lacking(self, name: str, bought: Mapping[str, int]) -> Iterator[str]:
        """Lazy, as buying one of them may bring another."""
        for first in self._requires[name]:
            if not bought.get(first) and not self._may_stand(first):
                yield first
        sources = self._sources.get(name, ())
        if sources and self.scripted.isdisjoint(sources):
            had = sum(self.owned[source] + bought.get(source, 0) for source in sources)
            if had <= bought[name]:
                yield next((source for source in sources if source in bought), sources[0])

    def _may_stand(self, name: str) -> bool:
        return self.owned[name] > 0 or name in self.scripted
