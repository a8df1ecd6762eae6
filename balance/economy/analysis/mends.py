"""Concrete changes for the root of a chain, smallest first."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from balance.economy.analysis.evidence import Evidence
from balance.economy.analysis.links import Cause, Link
from balance.economy.analysis.plan import Plan
from balance.economy.analysis.remedies import head_start, never_told_to, without_cause
from balance.economy.analysis.trials import (
    rounded,
    with_amount,
    with_entries,
    with_more_capacity,
    with_more_copies,
)
from balance.economy.scenario import exactly
from balance.economy.setup import Setup
from balance.economy.spec import Operation
from balance.formatting import listing, number

_GROWTH = (1.5, 2, 2.5, 3, 5, 10)
_CUTS = (0.75, 0.5, 0.4, 0.25, 0.1)


class Mend(NamedTuple):
    """A change in words, and the colony with that change where it can be tried."""

    advice: str
    setup: Setup | None = None


def mends(evidence: Evidence, root: Link) -> Iterator[Mend]:
    """At least one."""
    plan, building, key = evidence.plan, root.building, root.key
    setup, title = plan.setup, plan.title(building)
    match root.cause:
        case Cause.PRODUCTION:
            yield from _more_makers(evidence, key)
        case Cause.STORAGE | Cause.NO_CONTAINER:
            yield from _more_storage(plan, building, key)
        case Cause.RUN_ORDER:
            makers = plan.titles(plan.standing("add", key))
            how = "Set order to listed, and list" if setup.order != "listed" else "List"
            advice = f"{how} {makers} before the buildings that use {key}"
            yield Mend(advice, without_cause(plan, root.cause, key))
        case Cause.THRESHOLD:
            yield from _lower_threshold(plan, building, key)
        case Cause.UNAFFORDABLE:
            yield from _lower(plan, building, "cost", key)
        case Cause.STOCK_RAN_OUT | Cause.NO_PRODUCER:
            makers = plan.titles(plan.in_data("add", key)) or f"something that makes {key}"
            yield Mend(f"Build {makers}, give more {key} in [start], or list it in `supplied`")
        case Cause.LOW_START:
            advice = f"Start with {number(head_start(plan, key))} {key}"
            yield Mend(advice, without_cause(plan, root.cause, key))
        case Cause.LOOP:
            lacking = filter(None, map(evidence.missing, plan.standing("add", key)))
            keys = min(lacking, key=len, default=[key])
            yield Mend(f"Give more {listing(keys)} in [start], or add a producer outside the loop")
        case Cause.UNSTAFFED:
            yield from _more_residents(plan)
        case Cause.PAUSED:
            yield Mend(
                f"Shorten or drop the pause of {title}", never_told_to(plan, "pause", [building])
            )
        case Cause.BREAKDOWN:
            quick = (replace(entry, repair_ticks=exactly(1)) for entry in plan.entries_of(building))
            yield Mend(f"Set repair_ticks to 1 for {title}", with_entries(setup, quick))
            yield Mend(f"Make {title} break less often")
        case Cause.NOT_BUILT:
            yield Mend(f"Order {title} earlier, or shorten its build time")
        case _:
            yield Mend(f"Give {title} a [[build]] or an upgrade_at in the scenario")


def _more_makers(evidence: Evidence, key: str) -> Iterator[Mend]:
    plan = evidence.plan
    outputs = {
        entry: (plan.amount(level, "add", key) * plan.efficiency(entry, level))
        - plan.amount(level, "sup", key)
        for entry in plan.entries_of(*plan.standing("add", key))
        for level in entry.levels[:1]
        if key not in evidence.missing(level)
    }
    best = max(outputs, key=outputs.__getitem__, default=None)
    if best is None or outputs[best] <= 0:
        yield Mend(f"Make more {key}, or use less of it")
        return
    deficit = evidence.demand(key) - evidence.supply(key)
    least = max(1, math.ceil(deficit / outputs[best] - 1e-6))
    for extra in dict.fromkeys((least, least + 1, 2 * least)):
        advice = f"Build {extra:,} more {plan.title(best.levels[0])}"
        yield Mend(advice, with_more_copies(plan.setup, best, extra))


def _more_storage(plan: Plan, building: str, key: str) -> Iterator[Mend]:
    setup, capacity = plan.setup, plan.capacity(key)
    need = max(plan.needs(building).get(key, 0), plan.amount(building, "cost", key))
    least = max(need, plan.total("sup", key))
    sizes = [least] * (least > capacity)
    sizes += [rounded(max(capacity, least) * growth) for growth in _GROWTH]
    stores = [
        entry
        for entry in plan.entries_of(*plan.standing("keep", key))
        if plan.amount(entry.levels[0], "keep", key)
        and not plan.amount(entry.levels[0], "add", key)
    ]
    if not stores:
        for size in sizes:
            base = plan.base_capacity(key) + size - capacity
            advice = f"Set the [capacity] of {key} to {number(base)}"
            if plan.total("keep", key):
                advice += f", which with its containers makes {number(size)}"
            yield Mend(advice, with_more_capacity(setup, key, size - capacity))
        return
    store = stores[0]
    each = plan.amount(store.levels[0], "keep", key)
    for extra in dict.fromkeys(math.ceil((size - capacity) / each) for size in sizes):
        advice = f"Build {extra:,} more {plan.title(store.levels[0])}"
        yield Mend(advice, with_more_copies(setup, store, extra))


def _lower_threshold(plan: Plan, building: str, key: str) -> Iterator[Mend]:
    start = plan.start(key)
    if 0 < start < plan.amount(building, "check", key):
        advice = f"Lower the {key} that {plan.title(building)} requires to {number(start)}"
        yield Mend(advice, with_amount(plan.setup, building, "check", key, start))
    yield from _lower(plan, building, "check", key)


def _lower(plan: Plan, building: str, operation: Operation, key: str) -> Iterator[Mend]:
    verb = "costs" if operation == "cost" else "requires"
    for cut in _CUTS:
        amount = rounded(plan.amount(building, operation, key) * cut)
        advice = f"Lower the {key} that {plan.title(building)} {verb} to {number(amount)}"
        yield Mend(advice, with_amount(plan.setup, building, operation, key, amount))


def _more_residents(plan: Plan) -> Iterator[Mend]:
    setup, fewest = plan.setup, plan.fewest_residents or 0
    for count in dict.fromkeys(
        min(each, setup.posts) for each in (fewest + 1, fewest + 2, setup.posts)
    ):
        events = tuple(
            event.model_copy(update={"residents": exactly(count)})
            if event.residents and event.residents.min < count
            else event
            for event in setup.events
        )
        too_few = setup.residents is not None and setup.residents.min < count
        residents = exactly(count) if too_few else setup.residents
        advice = f"Keep residents at {count:,} or more"
        yield Mend(advice, replace(setup, residents=residents, events=events))
