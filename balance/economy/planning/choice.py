"""The linear program of a plan, and the order of its aims."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from balance.economy.planning.plans import SAME, ProductionPlan, Site, total
from balance.economy.planning.program import Floats, Program
from balance.economy.planning.requests import Request
from balance.economy.planning.ways import Way, Ways
from balance.economy.rules.recipes import Amounts
from balance.errors import DataError


class Choice:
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
