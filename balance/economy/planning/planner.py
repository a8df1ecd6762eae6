"""Finds the plan for a request by a linear program, or says why there is none."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from balance import limits
from balance.economy.names import in_words
from balance.economy.planning.plans import SAME, ProductionPlan, Request, Site, total
from balance.economy.planning.program import Program
from balance.economy.planning.ways import Way, Ways, interchangeable, really_made
from balance.economy.rules import Rules
from balance.economy.rules.recipes import Amounts
from balance.errors import DataError
from balance.formatting import listing
from balance.montecarlo.moments import Floats

_BARE = Site()


class ProductionPlanner:
    """Makes the plans of one request, from `ways` or else from all in the data."""

    def __init__(self, rules: Rules, request: Request, ways: Iterable[Way] | None = None) -> None:
        self._rules, self._request = rules, request
        self._in_data = Ways.as_listed(rules)
        self._ways = Ways(filter(request.allows, self._in_data.all if ways is None else ways))
        stand_alone = request.using is not None and not request.supplied
        self._free = request.free | (
            interchangeable(self._in_data) if request.using is None else set()
        )
        self._made = really_made(self._ways if stand_alone else self._in_data, self._free)

    def is_raw(self, key: str) -> bool:
        """Whether the key comes from outside: it is supplied, or nothing makes it."""
        return key in self._free or key not in self._made

    def plan(self, wanted: Amounts, site: Site = _BARE, *, most: bool = False) -> ProductionPlan:
        """As `best`, with the boosts and the upkeep of the copies that it takes."""
        while True:
            if (plan := self.best(wanted, site, most=most)) is None:
                raise self._impossible(wanted, site)
            standing = self._standing(plan)
            if standing == site.standing:
                return plan
            limits.refuse_above(limits.INSTANCES, sum(standing.values()), "copies")
            site = replace(site, standing=standing)

    def best(
        self, wanted: Amounts, site: Site = _BARE, *, most: bool = False, also: Iterable[str] = ()
    ) -> ProductionPlan | None:
        """A plan that nets `wanted` or, with `most`, as many times that as the limits allow.

        As a last resort, the keys `also` come from outside, although something makes them.
        """
        request, also = self._request, set(also)
        free, named = self._free - wanted.keys(), {*request.limits, *request.minimize}
        ways = self._ways.leading_to([*wanted, *site.fixed_needs.keys() - free], free)
        taken = [*site.fixed_needs, *(key for way in ways.all for key in way.takes)]
        outside = [
            key
            for key in dict.fromkeys([*wanted, *taken])
            if key in also or (key not in wanted and (self.is_raw(key) or key in named))
        ]
        welcome = free | (named - self._made) | (set(outside) - also if also else set())
        unwelcome = [key for key in outside if key not in welcome]
        plan = _PlanProgram(wanted, ways, outside, request, site, most=most).best(unwelcome)
        is_chain = request.using is not None and not request.minimize and not most
        if plan and is_chain and plan.surplus.keys() & set(taken):
            # Buildings that are named together are meant to use up each other's by-products.
            exact = {*wanted, *taken}
            return (
                _PlanProgram(wanted, ways, outside, request, site, exact=exact).best(unwelcome)
                or plan
            )
        return plan

    def _standing(self, plan: ProductionPlan) -> dict[Way, int]:
        """The copies whose number changes what a copy gives, or what the plan must make."""
        site, standing = plan.site, dict(plan.site.standing)
        for way in self._ways.all:
            blueprint, whole = way.unit.blueprint, plan.wholes.get(way, 0)
            if not blueprint.boosts.keys() & plan.sums.made.keys():
                copies = whole if site.whole_upkeep and blueprint.upkeep else 0
            elif way.gives:
                # More copies boost more, so fewer may do: their number creeps up.
                copies = min(whole, standing.get(way, 0) * 17 // 16 + 1)
            else:
                copies = self._in_scenario(way)
            if copies:
                standing[way] = copies
        return standing

    def _in_scenario(self, way: Way) -> int:
        units = self._rules.units_of(way.building) if way.mode == way.unit.modes[0] else ()
        return math.ceil(sum(unit.entry.count.middle for unit in units if not unit.level))

    def _impossible(self, wanted: Amounts, site: Site) -> DataError:
        """Blames the limits, else keys that nothing allowed makes, else those of a loop."""
        request, start = self._request, f"no mix of buildings nets {in_words(wanted)} per tick"
        loose = ProductionPlanner(self._rules, request.unlimited(), self._ways.all)
        if request.limits and (plan := loose.best(wanted, site)):
            used = {key: plan.sums.used.get(key, 0.0) for key in request.limits}
            cause = f"{start} within the limits: the thriftiest uses {in_words(used)}"
            return DataError(
                cause, fix="Raise a limit, or want less: economy.most() says how much."
            )

        def lacking(keys: set[str]) -> list[str]:
            plan = loose.best(wanted, site, also=keys)
            return [key for key in plan.inputs if key in keys] if plan else []

        keys = {key for key in self._rules.setup.catalogue.keys if not self.is_raw(key)}
        made = {key for way in self._ways.all for key in way.rates.made}
        if missing := lacking({*keys, *wanted} - made):
            makers = [way.label for key in missing for way in self._in_data.makers.get(key, ())]
            if not makers:
                cause = f"{start}: no building makes {listing(missing)}"
                return DataError(cause, fix="Ask for a resource that some building adds.")
            cause = f"{start}: none of the buildings allowed makes {listing(missing)}"
            names = listing(dict.fromkeys(makers))
            allow = (
                f"Take {names} out of `without`" if request.without else f"Add {names} to `using`"
            )
            return DataError(cause, fix=f"{allow}, or supply what is lacking.")
        loop = lacking(keys - wanted.keys()) or wanted
        cause = f"{start}: making {listing(loop)} uses up at least as much as it gives"
        return DataError(cause, fix="List the raw materials in `supplied`, or raise an output.")


class _PlanProgram:
    """Its columns are the ways, then the keys that may come from `outside`.

    With `most`, a last column is the share of the limits that `wanted` takes, and the first aim
    is to make that share small. Nothing may be left over of the `exact` keys.
    """

    def __init__(
        self,
        wanted: Amounts,
        ways: Ways,
        outside: Sequence[str],
        request: Request,
        site: Site,
        *,
        most: bool = False,
        exact: Collection[str] = (),
    ) -> None:
        self._wanted, self._ways, self._outside = wanted, ways, outside
        self._site, self._most = site, most
        brought = [{key: 1.0} for key in outside]
        nets = [*(site.rates(way).net for way in ways.all), *brought]
        drawn = [*(_drawn(way, site) for way in ways.all), *brought]
        columns: list[dict[Any, float]] = [
            {**net, **{("limit", key): -draws[key] for key in draws if key in request.limits}}
            for net, draws in zip(nets, drawn, strict=True)
        ]
        is_way = np.arange(len(columns)) < len(ways.all)
        is_raw = [way.extracts for way in ways.all] + [True] * len(outside)
        weights = request.minimize
        self._costs: list[Floats] = [
            np.array([sum(weights.get(key, 0.0) * each[key] for key in each) for each in drawn]),
            np.array([sum(each.values()) for each in drawn]) * is_raw,
            is_way.astype(float),
            is_way * np.arange(1.0, len(columns) + 1),  # A tie goes to the first in the data.
        ]
        allowed = {("limit", key): amount for key, amount in request.limits.items()}
        fixed = total([(site.fixed_needs, 1), (allowed, -1)])
        if most:
            columns.append(total([(fixed, -1)]))
            self._costs = [np.append(cost, 0.0) for cost in self._costs]
            self._costs[0][-1] = 1.0
        demand = total([(wanted, 1), (fixed, not most)])
        for amounts in (demand, *columns):
            amounts |= {("no more", key): -amounts[key] for key in amounts if key in exact}
        self._program = Program(columns, demand)

    def best(self, unwelcome: Sequence[str]) -> ProductionPlan | None:
        """The best plan that takes none of these keys from outside that it can do without.

        With `most`, it is for an infinite amount if it draws on no limit.
        """
        if (found := self._with_few_of(unwelcome)) is None:
            return None
        counts = {way: count for way, count in zip(self._ways.all, found, strict=False) if count}
        if not self._most:
            return ProductionPlan(self._wanted, counts, self._site)
        if not found[-1]:
            return ProductionPlan(total([(self._wanted, np.inf)]), counts, self._site)
        times = 1 / found[-1]
        return ProductionPlan(total([(self._wanted, times)]), total([(counts, times)]), self._site)

    def _with_few_of(self, keys: Sequence[str]) -> Floats | None:
        if (best := self._solve(())) is None or not self._taken(best, keys):
            return best
        aim = self._costs[0] @ best * (1 + SAME)

        def as_good(barred: Collection[str]) -> Floats | None:
            try:
                found = self._solve(barred)
            except DataError:
                return None  # Doing without takes amounts past all measure.
            return found if found is not None and self._costs[0] @ found <= aim else None

        if (found := as_good(keys)) is not None:
            return found
        stand_ins = self._stand_ins(keys)
        if self._taken(best, stand_ins) and (found := as_good(stand_ins)) is not None:
            best = found
        for key in sorted(self._taken(best, keys), key=lambda key: key not in stand_ins):
            others = set(self._taken(best, keys)) - {key}
            if (found := as_good(set(keys) - others)) is not None:
                best = found
        return best

    def _stand_ins(self, keys: Sequence[str]) -> list[str]:
        """An ore is the only source of something. Scrap and spent fuel merely stand in for it."""
        outside = set(self._outside)
        everything = self._ways.from_scratch(outside)
        return [
            key for key in keys if everything <= self._ways.from_scratch(outside - {key}) | {key}
        ]

    def _taken(self, found: Floats, keys: Collection[str]) -> list[str]:
        amounts = zip(self._outside, found[len(self._ways.all) :], strict=False)
        return [key for key, amount in amounts if amount and key in keys]

    def _solve(self, barred: Collection[str]) -> Floats | None:
        given = [key for key in self._outside if key not in barred]
        if not self._ways.sustained(given).issuperset(self._wanted):
            return None
        usable = [True] * len(self._ways.all) + [key not in barred for key in self._outside]
        return self._program.cheapest(self._costs, np.array(usable + [True] * self._most))


def _drawn(way: Way, site: Site) -> Amounts:
    """What counts against a limit or a weight. A by-product does not: it spares the source."""
    rates = site.rates(way)
    if way.extracts:
        return rates.made
    return {key: rates.net.get(key, 0.0) for key in way.gives} if len(way.gives) == 1 else {}
