"""The most that a run can reach, so that a model too large for the engine is refused at once."""

from collections import Counter, defaultdict
from typing import NamedTuple

from balance.economy.engine import layout
from balance.economy.scenario import Event
from balance.economy.setup import Entry, Setup
from balance.economy.spec import Building
from balance.errors import DataError, Faults

# Just under 2**63 millionths.
LARGEST_TOTAL = 9e12
LARGEST_BATCH_BYTES = 2**30


class Totals(NamedTuple):
    """By key, upper bounds on one run."""

    inflow: dict[str, float]  # the start and all that is produced
    outflow: dict[str, float]
    capacity: dict[str, float]


def first_tick(event: Event) -> tuple[int, int]:
    """The earliest and the latest tick in which an event may first be due."""
    first = event.tick or event.every
    assert first is not None
    return first.min, first.max


def most_firings(event: Event, ticks: int) -> int:
    after = ticks - first_tick(event)[0]
    if after < 0 or event.probability == 0:
        return 0
    return 1 + (after // event.every.min if event.every else 0)


def least_levels(setup: Setup) -> dict[str, float]:
    """The start of each stock that nothing lowers: a threshold up to it needs no checking."""
    effects = (each for name in setup.buildings for each in setup.catalogue.buildings[name].effects)
    lowered = {effect.key for effect in effects if effect.operation in ("sup", "cost")}
    lowered.update(setup.pools, *(event.add for event in setup.events))
    return {key: start.min for key, start in setup.start.items() if key not in lowered}


def totals(setup: Setup) -> Totals:
    """Raises a `DataError` that names each key whose amounts could overflow."""
    most = Totals(defaultdict(float), defaultdict(float), defaultdict(float))
    for key, start in setup.start.items():
        most.inflow[key] += start.max
    for key, capacity in setup.capacity.items():
        most.capacity[key] += capacity.max
    tech: dict[str, float] = defaultdict(lambda: 1.0)
    for event in setup.events:
        if firings := most_firings(event, setup.ticks):
            for key, change in event.add.items():
                most.inflow[key] += max(change.max, 0) * firings
            for group, factor in event.tech.items():
                tech[group] = max(tech[group], factor.max)
    for entry in setup.entries:
        _add_entry(most, setup, entry, tech)
    _refuse_overflow(most, setup)
    return most


def _add_entry(most: Totals, setup: Setup, entry: Entry, tech: dict[str, float]) -> None:
    # An instance is at one level at a time, so its levels count by their largest.
    gives, takes, keeps = Counter[str](), Counter[str](), Counter[str]()
    for level in entry.levels:
        building = setup.catalogue.buildings[level]
        factor = _best_efficiency(entry, building) * max(tech[level], tech[building.category])
        gives |= Counter({key: add * factor for key, add in building.amounts("add").items()})
        takes |= Counter(building.amounts("sup"))
        keeps |= Counter(building.amounts("keep"))
        for key, cost in building.amounts("cost").items() if level in entry.paid_levels else ():
            most.outflow[key] += cost * entry.count.max
    turns = entry.count.max * setup.ticks
    for total, amounts, times in zip(
        most, (gives, takes, keeps), (turns, turns, entry.count.max), strict=True
    ):
        for key, amount in amounts.items():
            total[key] += amount * times


def _best_efficiency(entry: Entry, building: Building) -> float:
    labour = entry.skill.max if building.requires_operator else 1.0
    return entry.efficiency.max * labour * max(entry.environment) * (1 + entry.output_spread.max)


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


def refuse_too_large(setup: Setup) -> None:
    """Raise a `DataError` if one batch of runs would need unreasonable memory."""
    needed = sum(entry.count.max * _instance_bytes(setup, entry) for entry in setup.entries)
    if needed > LARGEST_BATCH_BYTES:
        raise DataError(
            f"this colony would need {needed / 2**30:,.1f} GB of memory for each worker, "
            f"and the limit is {LARGEST_BATCH_BYTES // 2**30} GB",
            file=setup.file,
            fix="Lower the counts, or let one building stand for several.",
        )


def _instance_bytes(setup: Setup, entry: Entry) -> int:
    buildings = [setup.catalogue.buildings[level] for level in entry.levels]
    kept = len({key for building in buildings for key in building.amounts("keep")})
    size = layout.INSTANCE.itemsize + layout.LANES * (layout.LIFE.itemsize + layout.PLACE.itemsize)
    for building in buildings:
        needs = len({*building.amounts("check"), *building.amounts("sup")})
        size += layout.UNIT.itemsize + kept * layout.KEEP.itemsize
        size += (needs + len(building.amounts("cost"))) * layout.NEED.itemsize
        size += len(building.amounts("add")) * layout.OUTPUT.itemsize
    return size
