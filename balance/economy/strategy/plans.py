"""Plans of purchases: what the `Shop` lets one buy, and how the `Judge` plays and ranks them."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from balance.economy.engine.race import Outcome, Race
from balance.economy.rules import Rules
from balance.economy.rules.recipes import Amounts
from balance.economy.rules.table import Relation
from balance.montecarlo.progress import Advance
from balance.process import stop_if_abandoned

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


class JudgedPlan(NamedTuple):
    """A plan, cut after its last purchase that counts. The least one is the best."""

    tick: float  # a mean, in which a run that fails counts as far later than any that succeeds
    purchases: int
    plan: Plan


class Judge:
    """Every plan meets the same luck."""

    def __init__(self, race: Race, shop: Shop, seed: int, runs: int, advance: Advance) -> None:
        self.race, self.shop, self.seed = race, shop, seed
        self.runs = 1 if race.deterministic else runs
        self.ticks = shop.rules.setup.ticks
        self.simulations = 0
        self.best = JudgedPlan(math.inf, 0, ())
        self.records: list[JudgedPlan] = []  # each that was the best so far
        self._advance = advance
        self._barred = np.array([name not in shop.choices for name in race.buildings], bool)

    @property
    def has_reached(self) -> bool:
        """Whether the best plan reaches the goal."""
        return self.best.tick <= self.ticks

    def play(
        self,
        plans: Sequence[Plan],
        until: ArrayLike | None = None,
        then: Literal["stop", "greedy", "random"] | None = None,
        runs: int | None = None,
    ) -> Outcome:
        stop_if_abandoned()
        runs = runs or self.runs
        self.simulations += len(plans) * runs
        self._advance(len(plans) * runs)
        encoded = self.race.encode(plans)
        return self.race.play(encoded, self.seed, runs, until, then, self._barred)

    def tried(self, plans: Iterable[Plan], until: float = math.inf) -> list[JudgedPlan]:
        """The plans that differ, judged. One that needs more ticks than `until` fails."""
        plans = list(dict.fromkeys(plans))
        if not plans:
            return []
        last = int(min(until, self.ticks))
        outcome = self.play(plans, last)
        failed = np.isinf(outcome.ticks)
        ticks = np.where(failed, 3.0 * self.ticks, outcome.ticks)
        if last == self.ticks:
            for place, run in np.argwhere(failed):
                bought = plans[place][: outcome.used[place, run]]
                ticks[place, run] -= self.ticks * self._progress(bought, outcome.levels[place, run])
        # What a plan has not bought in a run that failed may still be on its way to the goal.
        lengths = np.where(failed, max(map(len, plans)), outcome.used).max(axis=1)
        cut = (plan[:length] for plan, length in zip(plans, lengths.tolist(), strict=True))
        means = ticks.mean(axis=1).tolist()
        tried = [JudgedPlan(mean, len(plan), plan) for mean, plan in zip(means, cut, strict=True)]
        if (least := min(tried))[:2] < self.best[:2]:
            self.best = least
            self.records.append(least)
        return tried

    def finished_by(self, bot: Literal["greedy", "random"], openings: Sequence[Plan]) -> list[Plan]:
        """Each opening with all that the bot goes on to buy, and the essentials that it leaves."""
        outcome = self.play(openings, then=bot, runs=1)
        plans = (tuple(outcome.plan(place)) for place in range(len(openings)))
        return [plan + self.shop.missing(plan) for plan in plans]

    def _progress(self, bought: Plan, levels: Sequence[float]) -> float:
        """From 0 to 1: how near a run came. It leads a search to the first plan that succeeds."""
        missing = self.shop.missing(bought)
        amounts = self.shop.price(missing[:1], bought) if missing else self.shop.goal.at_least
        level = dict(zip(self.race.keys, levels, strict=True))
        shares = [min(level.get(key, 0) / amount, 1) for key, amount in amounts.items() if amount]
        saved = sum(shares) / (len(shares) + 1)
        essentials = len(self.shop.essentials)
        return (essentials - len(missing) + saved) / (essentials + 1)
