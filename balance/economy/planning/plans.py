"""What a user asks of a plan, checked against the data; and the plan: copies at work."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any

import pandas as pd

from balance.economy.planning.ways import Way, Ways
from balance.economy.rules import Rates, Rules
from balance.economy.rules.recipes import Amounts
from balance.errors import DataError, Faults, suggest
from balance.limits import AMOUNT

# Of what is made of a key: a smaller difference is the solver's.
SAME = 1e-9


@dataclass(frozen=True)
class Request:
    """The choices that hold for a plan, whatever it is to make."""

    using: frozenset[str] | None = None
    supplied: frozenset[str] = frozenset()
    free: frozenset[str] = frozenset()  # `supplied`, and what the scenario itself names as such
    minimize: Amounts = field(default_factory=dict)
    limits: Amounts = field(default_factory=dict)
    without: frozenset[str] = frozenset()

    def unlimited(self) -> "Request":
        """The same, sparing what it limits in place of limiting it."""
        return replace(self, limits={}, minimize=dict.fromkeys(self.limits, 1.0))

    def allows(self, way: Way) -> bool:
        names = {way.building, way.label}
        return not names & self.without and (self.using is None or bool(names & self.using))


def read_request(
    rules: Rules,
    always_supplied: Iterable[str],
    using: Iterable[str] | None,
    supplied: Iterable[str],
    minimize: Amounts | None,
    limits: Amounts | None,
    without: Iterable[str],
) -> Request:
    """Raises a `DataError` for a name that the data lacks."""
    ways = {name for way in Ways.in_data(rules).all for name in (way.building, way.label)}
    given = frozenset(read_names(supplied, rules.setup.catalogue.keys, "resource", "supplied"))
    return Request(
        using=None if using is None else frozenset(read_names(using, ways, "building", "using")),
        supplied=given,
        free=given.union(always_supplied),
        minimize=read_amounts(rules, {} if minimize is None else minimize, "minimize", "weights"),
        limits=read_amounts(rules, {} if limits is None else limits, "limits", "most per tick"),
        without=frozenset(read_names(without, ways, "building", "without")),
    )


def read_wanted(rules: Rules, wanted: Amounts) -> dict[str, float]:
    """The amounts above 0."""
    amounts = read_amounts(rules, wanted, "wanted", "net amounts per tick")
    return {key: amount for key, amount in amounts.items() if amount}


def read_amounts(rules: Rules, given: Any, argument: str, meaning: str) -> dict[str, float]:
    if not isinstance(given, Mapping | pd.Series):
        raise DataError(f"{argument} takes the {meaning}, by resource", fix='Write {"ore": 10}.')
    read_names(given.keys(), rules.setup.catalogue.keys, "resource", argument)
    with Faults() as faults:
        for key, amount in given.items():
            if not isinstance(amount, Real) or not 0 <= float(amount) <= AMOUNT:
                cause = f"should be a number from 0 to {AMOUNT:,}, not {amount!r}"
                faults.add(cause, place=f"{argument}, {key}")
    return {key: float(amount) for key, amount in given.items()}


def read_names(given: Any, known: Iterable[str], what: str, argument: str) -> list[str]:
    """One name or several, each once."""
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    known = set(known)
    with Faults() as faults:
        for name in names:
            if not isinstance(name, str) or name not in known:
                cause = f"the data has no {what} {name!r}"
                faults.add(cause, place=argument, fix=suggest(name, known))
    return list(dict.fromkeys(names))


@dataclass(frozen=True)
class Site:
    """What a plan must allow for besides its own cycles."""

    standing: Mapping[Way, int] = field(default_factory=dict)  # copies, at work or not
    whole_upkeep: bool = False  # whether it is they that pay upkeep, and not the share at work
    losses: Amounts = field(default_factory=dict)  # in a tick

    @cached_property
    def boosts(self) -> Amounts:
        return total((way.unit.blueprint.boosts, copies) for way, copies in self.standing.items())

    def rates(self, way: Way) -> Rates:
        """Of one copy at work."""
        made = {key: each * (1 + self.boosts.get(key, 0)) for key, each in way.rates.made.items()}
        upkeep = way.unit.blueprint.upkeep if self.whole_upkeep else {}
        return Rates(made, total([(way.rates.used, 1), (upkeep, -1)]))

    @cached_property
    def overheads(self) -> Mapping[Way, Amounts]:
        """What the standing copies use in a tick, however much is made."""
        return {
            way: total([(way.unit.blueprint.upkeep if way.gives else way.rates.used, copies)])
            for way, copies in self.standing.items()
            if self.whole_upkeep or not way.gives
        }

    @cached_property
    def fixed_needs(self) -> Amounts:
        return total((amounts, 1) for amounts in (*self.overheads.values(), self.losses))


@dataclass(frozen=True)
class ProductionPlan:
    """Copies at work, and what they make and use in a tick."""

    wanted: Amounts
    counts: Mapping[Way, float]
    site: Site

    @cached_property
    def wholes(self) -> dict[Way, int]:
        """The copies to build, with those that stand only for their boost."""
        counts = {way: whole_count(count) for way, count in self.counts.items()}
        standing = self.site.standing.items()
        return counts | {way: max(copies, counts.get(way, 0)) for way, copies in standing}

    @cached_property
    def flows(self) -> dict[Way, Rates]:
        """Of all the copies of each way."""
        flows = {}
        for way in self.wholes:
            (made, used), count = self.site.rates(way), self.counts.get(way, 0.0)
            overhead = self.site.overheads.get(way, {})
            flows[way] = Rates(total([(made, count)]), total([(used, count), (overhead, 1)]))
        return flows

    @cached_property
    def sums(self) -> Rates:
        made = total((flow.made, 1) for flow in self.flows.values())
        return Rates(made, total((flow.used, 1) for flow in self.flows.values()))

    @cached_property
    def left_over(self) -> dict[str, float]:
        """By key, beyond what is wanted. It is negative for what comes from outside."""
        made, used = self.sums
        left = total([(made, 1), (used, -1), (self.wanted, -1), (self.site.losses, -1)])
        return {key: each for key, each in left.items() if abs(each) > SAME * made.get(key, 0)}

    @property
    def inputs(self) -> dict[str, float]:
        return {key: -amount for key, amount in self.left_over.items() if amount < 0}

    @property
    def surplus(self) -> dict[str, float]:
        return {key: amount for key, amount in self.left_over.items() if amount > 0}

    @property
    def extracted(self) -> dict[str, float]:
        return total((flow.made, 1) for way, flow in self.flows.items() if way.extracts)


def total(terms: Iterable[tuple[Mapping[Any, float], float]]) -> dict[Any, float]:
    """The sum of amounts, each times its factor, without the zeros."""
    sums: dict[Any, float] = defaultdict(float)
    for amounts, factor in terms:
        for key, amount in amounts.items():
            sums[key] += amount * factor
    return {key: amount for key, amount in sums.items() if amount}


def whole_count(count: float) -> int:
    """Rounded up, forgiving the error of amounts that were written to six decimals."""
    return max(1, math.ceil(count - min(max(count, 1.0) * 1e-6, 1e-3)))
