"""What the engine cannot hold, so that such a colony is refused before it runs."""

import math

from balance import limits
from balance.economy.engine.kernels import tables
from balance.economy.rules import Recipe, Rules, Unit
from balance.economy.rules.bounds import Totals, rough_total, totals
from balance.economy.setup import Setup
from balance.economy.spec import MILLION
from balance.errors import DataError, Faults
from balance.formatting import number

# Just under 2**63 millionths.
LARGEST_TOTAL = 9e12
LARGEST_BATCH_BYTES = 2**30
# A line's work in a whole run, which a float must hold exactly.
LONGEST_WORK = 2**53
# For the copies that purchases add to an entry, until a run needs more.
_FIRST_PLACES = 8


def with_first_places(rules: Rules) -> Rules:
    """The table that is laid out at first: one with places for all that could be bought is vast."""
    places = dict.fromkeys(rules.setup.for_sale, _FIRST_PLACES)
    return Rules(rules.setup.with_places(places)) if places else rules


def refuse_unplayable(rules: Rules) -> None:
    """Raise a `DataError` if the colony cannot be played."""
    # How much is bought is not known before a run, which therefore watches its own amounts.
    listed = Rules(rules.setup.without_purchases()) if rules.setup.for_sale else rules
    # Exact bounds are slow, and nearly every colony is within the limits by rough ones.
    if _rough_bytes(rules) > LARGEST_BATCH_BYTES:
        _refuse_memory(rules)
    _refuse_timing(rules)
    if not rough_total(listed) <= LARGEST_TOTAL:
        _refuse_overflow(totals(listed), rules.setup)


def grain(unit: Unit) -> int:
    """The largest amount of work that divides a tick and every cycle of a unit."""
    return math.gcd(unit.pace, *(recipe.work for recipe in unit.recipes))


def _refuse_timing(rules: Rules) -> None:
    setup = rules.setup
    with Faults(setup.file) as faults:
        for unit in rules.units:
            if not unit.recipes or (unit.pace and not unit.is_timed):
                continue
            quickest = min(unit.recipes, key=lambda recipe: recipe.work)
            if not quickest.work or unit.pace > limits.CYCLES_PER_TICK * quickest.work:
                cause, fix = _too_quick(unit, quickest)
                faults.add(cause, fix=fix)
            elif unit.pace // grain(unit) * setup.ticks > LONGEST_WORK:
                cause = f"the time of {unit.id} cannot be counted in millionths over so long a run"
                faults.add(cause, fix="Write cycle times and time_per_tick in a larger unit.")


def _too_quick(unit: Unit, recipe: Recipe) -> tuple[str, str]:
    limit = f"the limit is {limits.CYCLES_PER_TICK:,} cycles a tick"
    if not recipe.work:
        return f"a cycle of {recipe.label} takes no time, and {limit}", "Give it a cycle_time."
    cause = f"{recipe.label} would run {number(unit.cycles_per_tick(recipe))} cycles a tick"
    if recipe.name not in unit.blueprint.data.cycle_times:
        return (
            f"{cause}, and {limit}",
            "Lower its speed, or give it a cycle_time and shorten the tick.",
        )
    longest = limits.CYCLES_PER_TICK * recipe.work / MILLION / unit.entry.speed
    return f"{cause}, and {limit}", f"Shorten the tick: keep time_per_tick within {longest:.6g}."


def _refuse_overflow(most: Totals, setup: Setup) -> None:
    with Faults(setup.file) as faults:
        for key in setup.catalogue.keys:
            # Of a key that is not supplied, no more can leave than came in.
            outflow = most.outflow[key] + most.inflow[key] if key in setup.supplied else 0.0
            total = max(most.inflow[key], outflow, most.capacity[key])
            if total > LARGEST_TOTAL:
                faults.add(
                    f"the amounts of {key} could overflow: a run may add up to {total:.3g}, "
                    f"and the limit is {LARGEST_TOTAL:.0e}",
                    fix="Count it in larger units, or play fewer ticks.",
                )


def _rough_bytes(rules: Rules) -> int:
    """No row is larger than a line's, and an effect makes at most one for each level."""
    rows = (
        unit.entry.most_copies
        * (len(unit.blueprint.data.effects) * len(unit.entry.levels) + 2 * len(unit.recipes) + 4)
        for unit in rules.units
    )
    return sum(rows) * tables.LINE.itemsize


def _refuse_memory(rules: Rules) -> None:
    needed = sum(each.most_copies * _copy_bytes(rules.chains[each.label]) for each in rules.entries)
    if needed > LARGEST_BATCH_BYTES:
        raise DataError(
            f"this colony would need {needed / 2**30:,.1f} GB of memory for each worker, "
            f"and the limit is {LARGEST_BATCH_BYTES // 2**30} GB",
            file=rules.setup.file,
            fix="Lower the counts, or let one building stand for several.",
        )


def _copy_bytes(chain: tuple[Unit, ...]) -> int:
    kept = len({key for unit in chain for key in unit.blueprint.stores})
    size = tables.INSTANCE.itemsize + tables.LANES * (tables.LIFE.itemsize + tables.PLACE.itemsize)
    for unit in chain:
        size += tables.UNIT.itemsize + kept * tables.KEEP.itemsize
        size += (len(unit.blueprint.upkeep) + len(unit.blueprint.price)) * tables.NEED.itemsize
        size += len(unit.lines) * tables.LINE.itemsize * unit.is_timed
        need = tables.LACK if unit.is_timed else tables.NEED
        for recipe in unit.recipes:
            size += tables.RECIPE.itemsize * unit.is_timed + len(recipe.needs) * need.itemsize
            size += len(recipe.draws) * tables.OUTPUT.itemsize
    return size
