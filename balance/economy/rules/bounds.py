"""What no run can pass, whatever its luck. A claim that rests on these bounds is certain.

`without` names buildings that are known never to work.
"""

import math
from collections import defaultdict
from collections.abc import Container, Iterable
from typing import NamedTuple

from balance import limits
from balance.economy.rules.recipes import Amounts
from balance.economy.rules.table import Rules
from balance.economy.rules.triggers import Change, SetTech
from balance.economy.rules.units import Unit, highest
from balance.economy.spec import MILLION


class Totals(NamedTuple):
    """By key, upper bounds on one run."""

    inflow: dict[str, float]  # the start as written, and all that is produced
    outflow: dict[str, float]  # by turns and orders
    capacity: dict[str, float]


def most_capacity(rules: Rules, key: str, without: Container[str] = ()) -> float:
    """The most that the key can ever hold; infinite for a stock."""
    if key not in rules.setup.pools:
        return math.inf
    containers = (unit for unit in rules.standing("stores", key) if unit.id not in without)
    return _room(rules, key, containers)


def most_at_start(rules: Rules, key: str) -> float:
    """The highest level before tick 1, when a pool's start has been cut to its capacity."""
    start = rules.setup.start[key].max if key in rules.setup.start else 0.0
    if key not in rules.setup.pools:
        return start
    standing = (unit for unit in rules.standing("stores", key) if unit.stands)
    kept = sum(unit.entry.count.max * unit.blueprint.stores[key] for unit in standing)
    return min(start, round(_own_room(rules, key) + kept, 6))


def most_given(rules: Rules, key: str) -> float:
    """The most that the start and the events can put in the key in one run."""
    room, ticks = most_capacity(rules, key), rules.setup.ticks
    gifts = (
        min(max(change.amount.max, 0), room) * when.most_firings(ticks)
        for when, change in rules.actions(Change, key)
    )
    return round(most_at_start(rules, key) + sum(gifts), 6)


def most_gathered(rules: Rules, key: str, without: Container[str] = ()) -> float:
    """The most that a run can bring in, with nothing spent."""
    makers = (unit for unit in rules.standing("makes", key) if unit.id not in without)
    per_tick = _over_copies((unit, most_made(rules, unit)[key]) for unit in makers)
    return round(most_given(rules, key) + per_tick * rules.setup.ticks, 6)


def most_made(rules: Rules, unit: Unit) -> Amounts:
    """By key, the most that one copy can make for each tick that it has worked."""
    tech, by_mode = _most_tech(rules, unit), []
    for mode in unit.modes:
        made: dict[str, float] = defaultdict(float)
        for recipe in mode:
            for key, amount, _ in recipe.draws:
                best = _rounded(amount * unit.best_efficiency * tech * most_boost(rules, key))
                made[key] += best * unit.cycles_per_tick(recipe)
        by_mode.append(made)
    return defaultdict(float, highest(by_mode))


def most_in_a_tick(rules: Rules, unit: Unit) -> Amounts:
    """By key, the most that one copy can make in any one tick, before boosts."""
    most: dict[str, float] = defaultdict(float)
    for recipe in unit.recipes:
        scale = math.ceil(unit.cycles_per_tick(recipe)) * unit.best_efficiency
        for key, amount, _ in recipe.draws:
            most[key] += amount * scale * _most_tech(rules, unit)
    return most


def _most_tech(rules: Rules, unit: Unit) -> float:
    return max([1.0, *(each.factor.max for _, each in rules.actions(SetTech, unit.id))])


def most_boost(rules: Rules, key: str) -> float:
    """The highest factor that boosts can put on the key's outputs."""
    if not (boosters := rules.standing("boosts", key)):
        return 1.0
    return 1 + _over_copies((unit, unit.blueprint.boosts[key]) for unit in boosters)


def most_cycles(unit: Unit, ticks: int) -> int:
    """The most cycles that one copy can finish in so many ticks."""
    quickest = (min(recipe.work for recipe in line) for line in unit.lines if line)
    return sum(unit.pace * ticks // max(work, 1) for work in quickest)


def least_level(rules: Rules, key: str) -> float:
    """The level below which the key never falls."""
    setup = rules.setup
    if key not in setup.start or key in setup.pools or rules.is_drained(key):
        return 0.0
    return setup.start[key].min


def totals(rules: Rules) -> Totals:
    """Bounds on the books of a run, which count what is wasted too."""
    setup = rules.setup
    most = Totals(defaultdict(float), defaultdict(float), defaultdict(float))
    for key, start in setup.start.items():
        most.inflow[key] += start.max
    for key, capacity in setup.capacity.items():
        most.capacity[key] += capacity.max
    for when, change in rules.actions(Change):
        most.inflow[change.key] += max(change.amount.max, 0) * when.most_firings(setup.ticks)
    for entry in rules.entries:
        # A copy is at one level at a time, so its levels count by their largest.
        chain, copies = rules.chains[entry.label], entry.most_copies
        for key, amount in highest(most_made(rules, unit) for unit in chain).items():
            most.inflow[key] += amount * copies * setup.ticks
        for key, amount in highest(most_used(unit, setup.ticks) for unit in chain).items():
            most.outflow[key] += amount * copies
        for key, amount in highest(unit.blueprint.stores for unit in chain).items():
            most.capacity[key] += amount * copies
        for unit in chain:
            for key, amount in _highest_price(rules, unit).items() if unit.is_paid else ():
                most.outflow[key] += amount * copies
    return most


def rough_total(rules: Rules) -> float:
    """At least the sum of all the `totals`, and far quicker to find."""
    setup, entries = rules.setup, rules.entries
    written = boosts = 0.0
    for unit in rules.units:
        copies, blueprint = unit.entry.most_copies, unit.blueprint
        if unit.is_paid and blueprint.data.cost_growth > 1:
            return math.inf
        cycles = sum(map(unit.cycles_per_tick, unit.recipes)) + 1 if unit.is_timed else 1
        written += copies * blueprint.bulk * cycles
        boosts += copies * sum(blueprint.boosts.values())
    factors = (
        [entry.efficiency.max for entry in entries],
        [entry.skill.max for entry in entries],
        [factor for entry in entries for factor in entry.environment],
        [each.factor.max for _, each in rules.actions(SetTech)],
    )
    # The spread may double an output, and so may its rounding.
    scale = 4 * (1 + boosts) * math.prod(max([1.0, *each]) for each in factors)
    gifts = sum(max(change.amount.max, 0) for _, change in rules.actions(Change))
    given = sum(each.max for each in (*setup.start.values(), *setup.capacity.values()))
    return given + (written * scale + gifts) * setup.ticks


def most_owned(rules: Rules, building: str) -> int:
    """The most that can be owned at the end of a run."""
    return sum(unit.entry.most_copies for unit in rules.units_of(building))


def least_price(rules: Rules, unit: Unit) -> Amounts:
    """By key, the least that an order or a purchase can pay for it."""
    blueprint = unit.blueprint
    if blueprint.data.cost_growth < 1:
        return blueprint.price_at(max(most_owned(rules, unit.id) - 1, 0))
    free = sum(each.entry.count.min for each in rules.units_of(unit.id) if each.stands)
    return blueprint.price_at(free)


def _highest_price(rules: Rules, unit: Unit) -> Amounts:
    blueprint = unit.blueprint
    if blueprint.data.cost_growth <= 1:
        return blueprint.price
    last = blueprint.price_at(max(most_owned(rules, unit.id) - 1, 0))
    return {key: max(min(last[key], limits.AMOUNT), cost) for key, cost in blueprint.price.items()}


def most_used(unit: Unit, ticks: int) -> Amounts:
    """By one copy in a run. A cycle pays as it starts, so an unfinished one counts."""
    most = defaultdict(float, {key: each * ticks for key, each in unit.blueprint.upkeep.items()})
    for line in unit.lines:
        for recipe in line:
            starts = max(math.ceil(unit.cycles_per_tick(recipe) * ticks), 1)
            for key, amount in recipe.inputs.items():
                most[key] += amount * starts
    return most


def _room(rules: Rules, key: str, containers: Iterable[Unit]) -> float:
    kept = _over_copies((unit, unit.blueprint.stores[key]) for unit in containers)
    return round(_own_room(rules, key) + kept, 6)


def _own_room(rules: Rules, key: str) -> float:
    return rules.setup.capacity[key].max if key in rules.setup.capacity else 0.0


def _over_copies(amounts: Iterable[tuple[Unit, float]]) -> float:
    """The sum over all copies, each at the level where its amount is largest."""
    by_entry = highest(
        {unit.entry.label: amount * unit.entry.most_copies} for unit, amount in amounts
    )
    return sum(by_entry.values())


def _rounded(amount: float) -> float:
    """No less than the engine makes of it, which rounds to a millionth."""
    return math.floor(amount * MILLION * (1 + 1e-15) + 0.5) / MILLION
