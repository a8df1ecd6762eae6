"""What a user asks of a plan, checked against the data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import pandas as pd

from balance.economy.planning.ways import Way, Ways
from balance.economy.rules import Rules
from balance.economy.rules.recipes import Amounts
from balance.errors import DataError, Faults, suggest
from balance.limits import AMOUNT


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
