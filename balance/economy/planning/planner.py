"""Finds the plan for a request, or says why there is none."""

import math
from collections.abc import Iterable
from dataclasses import replace

from balance import limits
from balance.economy.names import in_words
from balance.economy.planning.choice import Choice
from balance.economy.planning.plans import ProductionPlan, Site
from balance.economy.planning.raw import interchangeable, really_made
from balance.economy.planning.requests import Request
from balance.economy.planning.ways import Way, Ways
from balance.economy.rules import Rules
from balance.economy.rules.recipes import Amounts
from balance.errors import DataError
from balance.formatting import listing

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
        plan = Choice(wanted, ways, outside, request, site, most=most).best(unwelcome)
        is_chain = request.using is not None and not request.minimize and not most
        if plan and is_chain and plan.surplus.keys() & set(taken):
            # Buildings that are named together are meant to use up each other's by-products.
            exact = {*wanted, *taken}
            return Choice(wanted, ways, outside, request, site, exact=exact).best(unwelcome) or plan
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
