"""A scenario checked against the buildings, with every default filled in and written down."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from balance import limits
from balance.economy.scenario import Build, Event, Order, Range, Scenario, exactly
from balance.economy.spec import Catalogue, Operation
from balance.errors import Faults, suggest
from balance.formatting import listing, number

DEFAULT_TICKS = 365
DEFAULT_REPAIR_TICKS = 1

_NONE, _WHOLE = exactly(0.0), exactly(1.0)
_ONCE, _REPAIR = exactly(1), exactly(DEFAULT_REPAIR_TICKS)


@dataclass(frozen=True)
class Entry:
    """One `[[build]]`, with `[chance]` folded in."""

    label: str  # the building's id, and `<id>#2` for its second entry
    levels: tuple[str, ...]  # the building, then one id for each of `upgrade_at`
    count: Range[int] = _ONCE
    at: Range[int] | None = None
    upgrade_at: tuple[Range[int], ...] = ()
    efficiency: Range[float] = _WHOLE
    environment: tuple[float, ...] = (1.0,)  # never empty
    speed: float = 1.0
    recipes: tuple[str, ...] = ()  # none: all
    idle_when_full: bool = False
    breakdown: Range[float] = _NONE
    repair_ticks: Range[int] = _REPAIR
    output_spread: Range[float] = _NONE
    skill: Range[float] = _WHOLE

    @property
    def paid_levels(self) -> tuple[str, ...]:
        """The levels whose cost is paid: one that stands at the start is free."""
        return self.levels if self.at is not None else self.levels[1:]


@dataclass(frozen=True)
class Setup:
    """All that an engine or an analysis needs to know of one colony."""

    catalogue: Catalogue
    ticks: int
    order: Order
    residents: Range[int] | None  # None: enough for everyone
    time_per_tick: float
    entries: tuple[Entry, ...]  # in listed order, those with a count of 0 too
    events: tuple[Event, ...]
    pools: frozenset[str]
    supplied: frozenset[str]  # never pools
    start: Mapping[str, Range[float]]  # a key that is absent starts at 0
    capacity: Mapping[str, Range[float]]
    decay: Mapping[str, float]
    assumptions: tuple[str, ...]
    file: str

    @cached_property
    def buildings(self) -> tuple[str, ...]:
        """The types that may stand in this colony, in listed order."""
        return _standing(self.entries)


def resolve(catalogue: Catalogue, scenario: Scenario, file: str = "") -> Setup:
    """Apply the defaults. Raises a `DataError` if the scenario names what the data lacks."""
    _check_names(catalogue, scenario, file)
    entries = _entries(catalogue, scenario)
    instances = sum(entry.count.max for entry in entries)
    limits.refuse_above(limits.INSTANCES, instances, "instances", file=file)

    standing = _standing(entries)
    paid = [level for entry in entries if entry.count.max for level in entry.paid_levels]
    consumed = _keys(catalogue, standing, "sup", "upkeep") | _keys(catalogue, paid, "cost")
    stocks = catalogue.stocks - set(scenario.capacity) - _keys(catalogue, standing, "keep")
    supplied = (
        _unprovided(catalogue, scenario, stocks & consumed)
        if scenario.supplied is None
        else frozenset(scenario.supplied)
    )
    unset = stocks - consumed - supplied - set(scenario.start)
    thresholds = _highest_thresholds(catalogue, standing, unset)
    return Setup(
        catalogue=catalogue,
        ticks=scenario.ticks or DEFAULT_TICKS,
        order=scenario.order or "listed",
        residents=scenario.residents,
        time_per_tick=scenario.time_per_tick or 1.0,
        entries=entries,
        events=scenario.event,
        pools=frozenset(catalogue.keys) - stocks - supplied,
        supplied=supplied,
        start={key: exactly(level) for key, level in thresholds.items()} | scenario.start,
        capacity=scenario.capacity,
        decay=scenario.decay,
        assumptions=(
            *_default_settings(catalogue, scenario, entries),
            *_default_amounts(catalogue, scenario, supplied, thresholds, consumed),
        ),
        file=file,
    )


def builds(catalogue: Catalogue, scenario: Scenario) -> tuple[Build, ...]:
    """The `[[build]]` list; by default, one of each building that is not an upgrade."""
    if scenario.build is not None:
        return scenario.build
    upgrades = {building.upgrade_target for building in catalogue.buildings.values()}
    return tuple(Build(id=name) for name in catalogue.buildings if name not in upgrades)


def _entries(catalogue: Catalogue, scenario: Scenario) -> tuple[Entry, ...]:
    chance = scenario.chance
    seen: Counter[str] = Counter()
    entries = []
    for build in builds(catalogue, scenario):
        seen[build.id] += 1
        idles = scenario.idle_when_full if build.idle_when_full is None else build.idle_when_full
        entries.append(
            Entry(
                label=build.id if seen[build.id] == 1 else f"{build.id}#{seen[build.id]}",
                levels=catalogue.chain(build.id)[: len(build.upgrade_at) + 1],
                count=build.count,
                at=build.at,
                upgrade_at=build.upgrade_at,
                efficiency=build.efficiency,
                environment=build.environment or (1.0,),
                speed=build.speed,
                recipes=tuple(dict.fromkeys(build.recipes)),
                idle_when_full=idles,
                breakdown=build.breakdown or chance.breakdown or _NONE,
                repair_ticks=build.repair_ticks or chance.repair_ticks or _REPAIR,
                output_spread=build.output_spread or chance.output_spread or _NONE,
                skill=build.skill or chance.skill or _WHOLE,
            )
        )
    return tuple(entries)


def _standing(entries: Iterable[Entry]) -> tuple[str, ...]:
    levels = (level for entry in entries if entry.count.max for level in entry.levels)
    return tuple(dict.fromkeys(levels))


def _keys(catalogue: Catalogue, buildings: Iterable[str], *operations: Operation) -> set[str]:
    types = [catalogue.buildings[building] for building in buildings]
    amounts = (building.amounts(operation) for building in types for operation in operations)
    return {key for by_key in amounts for key in by_key}


def _unprovided(catalogue: Catalogue, scenario: Scenario, keys: frozenset[str]) -> frozenset[str]:
    given = {key for event in scenario.event for key, change in event.add.items() if change.max > 0}
    return keys - _keys(catalogue, catalogue.buildings, "add") - set(scenario.start) - given


def _highest_thresholds(
    catalogue: Catalogue, standing: Iterable[str], keys: frozenset[str]
) -> dict[str, float]:
    highest: dict[str, float] = {}
    for building in standing:
        for key, threshold in catalogue.buildings[building].amounts("check").items():
            if key in keys:
                highest[key] = max(threshold, highest.get(key, 0.0))
    return highest


def _default_settings(
    catalogue: Catalogue, scenario: Scenario, entries: tuple[Entry, ...]
) -> Iterable[str]:
    standing = [catalogue.buildings[name] for name in _standing(entries)]
    if scenario.build is None:
        yield "With no [[build]] listed, one of each building stands, upgrades aside."
    if scenario.ticks is None:
        yield f"With ticks not set, a run lasts {DEFAULT_TICKS} ticks."
    if scenario.order is None:
        yield "With order not set, buildings take their turns in listed order."
    if scenario.residents is None and any(building.requires_operator for building in standing):
        yield "With residents not set, there are enough operators for everyone."
    timed = (catalogue.buildings[level].build_time for e in entries for level in e.paid_levels)
    if scenario.time_per_tick is None and any(timed):
        yield "With time_per_tick not set, a build time of 1 is one tick."
    if scenario.time_per_tick is None and any(building.cycle_times for building in standing):
        yield "With time_per_tick not set, a cycle time of 1 is one tick."
    damaged = {building for event in scenario.event for building in event.damage}
    unrepaired = (
        build.repair_ticks is None and (entry.breakdown.max > 0 or damaged & set(entry.levels))
        for build, entry in zip(builds(catalogue, scenario), entries, strict=True)
    )
    if scenario.chance.repair_ticks is None and any(unrepaired):
        yield f"With repair_ticks not set, a repair takes {DEFAULT_REPAIR_TICKS} tick."


def _default_amounts(
    catalogue: Catalogue,
    scenario: Scenario,
    supplied: frozenset[str],
    thresholds: Mapping[str, float],
    consumed: set[str],
) -> Iterable[str]:
    if scenario.supplied is None and supplied:
        names = listing([key for key in catalogue.keys if key in supplied], most=len(supplied))
        yield f"Taken as supplied, never running out, because nothing provides them: {names}."
    for key, level in thresholds.items():
        yield f"{key} is never consumed: it starts at its highest threshold, {number(level)}."
    known = supplied | set(scenario.start)
    if empty := [key for key in catalogue.keys if key in consumed and key not in known]:
        yield f"Not in [start], and so starting at 0: {listing(empty, most=20)}."


def _check_names(catalogue: Catalogue, scenario: Scenario, file: str) -> None:
    buildings, keys = catalogue.buildings.keys(), set(catalogue.keys)
    groups = {building.category for building in catalogue.buildings.values()} - {""} | buildings

    with Faults(file) as faults:

        def require(names: Iterable[str], known: Iterable[str], what: str, place: str) -> None:
            for name in names:
                if name not in known:
                    cause = f"the data has no {what} {name!r}"
                    faults.add(cause, place=place, fix=suggest(name, known))

        require(scenario.start, keys, "key", "start")
        require(scenario.capacity, keys, "key", "capacity")
        require(scenario.decay, keys, "key", "decay")
        require(scenario.supplied or (), keys, "key", "supplied")
        for position, build in enumerate(scenario.build or (), 1):
            require([build.id], buildings, "building", f"build {position}")
            if build.id in buildings:
                _check_build(catalogue, build, f"build {position}", faults)
        for position, event in enumerate(scenario.event, 1):
            place = f"event {position}"
            require(event.add, keys, "key", place)
            require(event.tech, groups, "category or building", place)
            require((*event.pause, *event.resume, *event.damage), buildings, "building", place)


def _check_build(catalogue: Catalogue, build: Build, place: str, faults: Faults) -> None:
    chain = catalogue.chain(build.id)
    if len(build.upgrade_at) >= len(chain):
        cause = f"lists {len(build.upgrade_at)} upgrades, but {build.id} has {len(chain) - 1}"
        faults.add(cause, place=f"{place}, upgrade_at")
    known = [name for level in chain for name in catalogue.buildings[level].recipes if name]
    for name in build.recipes:
        if name not in known:
            fix = suggest(name, known) if known else "Its data names no recipe: leave this out."
            faults.add(f"{build.id} has no recipe {name!r}", place=f"{place}, recipes", fix=fix)
