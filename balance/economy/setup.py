"""A scenario checked against the buildings, with every default filled in and written down."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import takewhile

from balance import limits
from balance.economy.scenario import (
    Build,
    Event,
    Goal,
    Order,
    PlayerSettings,
    Range,
    Scenario,
    check_scenario,
    exactly,
)
from balance.economy.spec import CONSUME, PRODUCE, Catalogue, Operation
from balance.formatting import listing, number

DEFAULT_TICKS = 365
DEFAULT_REPAIR_TICKS = 1

_NONE, _WHOLE = exactly(0.0), exactly(1.0)
_ONCE, _REPAIR = exactly(1), exactly(DEFAULT_REPAIR_TICKS)


@dataclass(frozen=True)
class Entry:
    """One `[[build]]`, with `[chance]` folded in, or the place of a building that has none."""

    label: str  # the building's id, and `<id>#2` for its second entry
    levels: tuple[str, ...]  # the building, one id for each of `upgrade_at`, then those for sale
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
    most_bought: int = 0  # the copies that purchases may add
    most_copies: int = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "most_copies", self.count.max + self.most_bought)

    @property
    def listed_levels(self) -> tuple[str, ...]:
        """The levels that its copies go through without any purchase."""
        return self.levels[: len(self.upgrade_at) + 1]

    @property
    def paid_levels(self) -> tuple[str, ...]:
        """The levels that it orders: one that stands at the start is free."""
        return self.listed_levels[self.at is None :]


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
    goals: Mapping[str, Goal] = field(default_factory=dict)
    player: PlayerSettings | None = None
    may_buy: tuple[str, ...] = ()  # what a bot or a search chooses among
    # By building, the most purchases that the player and the events may make of it.
    for_sale: Mapping[str, int] = field(default_factory=dict)

    @property
    def has_purchases(self) -> bool:
        """Whether there is a player or a `buy`."""
        return self.player is not None or any(event.buy for event in self.events)

    def with_places(self, places: Mapping[str, int]) -> "Setup":
        """The colony with room for at most so many bought copies of each building."""
        entries = (
            replace(entry, most_bought=min(entry.most_bought, places.get(entry.label, 0)))
            for entry in self.entries
        )
        return replace(self, entries=tuple(entries))

    def without_purchases(self) -> "Setup":
        """What stands or is ordered, with the same defaults. It is for bounds, not for playing."""
        entries = (
            replace(entry, most_bought=0, levels=entry.listed_levels) for entry in self.entries
        )
        return replace(self, entries=tuple(entries), for_sale={})

    @cached_property
    def buildings(self) -> tuple[str, ...]:
        """The types that may stand in this colony, in listed order."""
        return _standing(self.entries)


def resolve(catalogue: Catalogue, scenario: Scenario, file: str = "") -> Setup:
    """Apply the defaults. Raises a `DataError` if the scenario names what the data lacks."""
    check_scenario(catalogue, scenario, file)
    written = (*builds(catalogue, scenario), *_unlisted(catalogue, scenario))
    entries = _entries(catalogue, scenario, written)
    instances = sum(entry.count.max for entry in entries)
    limits.refuse_above(limits.INSTANCES, instances, "copies", file=file)

    standing = _standing(entries)
    paid = [level for entry in entries if entry.count.max for level in entry.paid_levels]
    # No default may depend on what is bought, or a plan could escape a cap by buying no store.
    counted = list(catalogue.buildings) if scenario.has_purchases else standing
    costs = _keys(catalogue, counted if scenario.has_purchases else paid, "cost")
    consumed = _keys(catalogue, counted, CONSUME, "upkeep") | costs
    stocks = catalogue.stocks - set(scenario.capacity) - _keys(catalogue, counted, "keep")
    earned = costs if scenario.has_purchases and scenario.build is None else set()
    supplied = (
        _unprovided(catalogue, scenario, stocks & consumed - earned)
        if scenario.supplied is None
        else frozenset(scenario.supplied)
    )
    unset = stocks - consumed - supplied - set(scenario.start)
    thresholds = _highest_thresholds(catalogue, standing, unset)
    if scenario.has_purchases:
        unmade = unset - _keys(catalogue, counted, PRODUCE)
        thresholds |= _highest_thresholds(catalogue, counted, unmade)
    may_buy = _may_buy(catalogue, scenario.player, supplied)
    for_sale = _for_sale(catalogue, scenario, may_buy)
    if scenario.has_purchases:
        entries = tuple(_with_purchases(catalogue, entries, for_sale))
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
            *_default_settings(catalogue, scenario, written, entries, for_sale),
            *_default_amounts(catalogue, scenario, supplied, thresholds, consumed),
        ),
        file=file,
        goals={goal.id: goal for goal in scenario.goal},
        player=scenario.player,
        may_buy=may_buy,
        for_sale=for_sale,
    )


def builds(catalogue: Catalogue, scenario: Scenario) -> tuple[Build, ...]:
    """The `[[build]]` list; by default, one of each building that is no upgrade.

    Where there are purchases, those that have a cost do not stand by default.
    """
    if scenario.build is not None:
        return scenario.build
    must_be_bought = scenario.has_purchases
    return tuple(
        _one_of(name)
        for name, building in catalogue.buildings.items()
        if name not in catalogue.upgraded_from
        and not (must_be_bought and any(building.amounts("cost").values()))
    )


@lru_cache(maxsize=limits.INSTANCES)
def _one_of(building: str) -> Build:
    return Build(id=building)


def _unlisted(catalogue: Catalogue, scenario: Scenario) -> Iterable[Build]:
    """Where there are purchases, an empty entry for each building that could need one."""
    if not scenario.has_purchases:
        return ()
    listed = {build.id for build in builds(catalogue, scenario)} | set(catalogue.upgraded_from)
    return (Build(id=name, count=exactly(0)) for name in catalogue.buildings if name not in listed)


def _entries(
    catalogue: Catalogue, scenario: Scenario, written: Iterable[Build]
) -> tuple[Entry, ...]:
    chance = scenario.chance
    seen: Counter[str] = Counter()
    entries = []
    for build in written:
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


def _may_buy(
    catalogue: Catalogue, player: PlayerSettings | None, supplied: frozenset[str]
) -> tuple[str, ...]:
    if player and player.may_buy is not None:
        return tuple(dict.fromkeys(player.may_buy))
    return tuple(
        name
        for name, building in catalogue.buildings.items()
        if any(cost and key not in supplied for key, cost in building.amounts("cost").items())
    )


def _for_sale(catalogue: Catalogue, scenario: Scenario, may_buy: Iterable[str]) -> dict[str, int]:
    ticks, player = scenario.ticks or DEFAULT_TICKS, scenario.player
    wanted = Counter(player.plan if player else ())
    if player and player.bot:
        wanted.update(dict.fromkeys(may_buy, limits.INSTANCES))
    for event in scenario.event:
        if event.buy:
            repeats = event.every or not event.tick
            wanted[event.buy] += ticks if repeats and not event.once else 1
    most = {
        name: min(wanted[name], limits.INSTANCES if each.limit is None else each.limit)
        for name, each in catalogue.buildings.items()
    }
    return {name: count for name, count in most.items() if count}


def _with_purchases(
    catalogue: Catalogue, entries: Iterable[Entry], for_sale: Mapping[str, int]
) -> Iterable[Entry]:
    """A building's first entry takes its bought copies, and any entry the bought upgrades."""
    for entry in entries:
        name, levels = entry.levels[0], entry.levels
        takes_copies = entry.label == name and name not in catalogue.upgraded_from
        levels += tuple(takewhile(for_sale.__contains__, catalogue.chain(levels[-1])[1:]))
        yield replace(entry, levels=levels, most_bought=for_sale.get(name, 0) * takes_copies)


def _standing(entries: Iterable[Entry]) -> tuple[str, ...]:
    levels = (level for entry in entries if entry.most_copies for level in entry.levels)
    return tuple(dict.fromkeys(levels))


def _keys(catalogue: Catalogue, buildings: Iterable[str], *operations: Operation) -> set[str]:
    effects = (catalogue.buildings[building].effects for building in buildings)
    return {each.key for some in effects for each in some if each.operation in operations}


def _unprovided(catalogue: Catalogue, scenario: Scenario, keys: frozenset[str]) -> frozenset[str]:
    given = {key for event in scenario.event for key, change in event.add.items() if change.max > 0}
    unset = keys - set(scenario.start) - given
    return unset and unset - _keys(catalogue, catalogue.buildings, PRODUCE)


def _highest_thresholds(
    catalogue: Catalogue, standing: Iterable[str], keys: frozenset[str]
) -> dict[str, float]:
    highest: dict[str, float] = {}
    for building in standing if keys else ():
        for key, threshold in catalogue.buildings[building].amounts("check").items():
            if key in keys:
                highest[key] = max(threshold, highest.get(key, 0.0))
    return highest


def _default_settings(
    catalogue: Catalogue,
    scenario: Scenario,
    written: Iterable[Build],
    entries: tuple[Entry, ...],
    for_sale: Iterable[str],
) -> Iterable[str]:
    standing = [catalogue.buildings[name] for name in _standing(entries)]
    if scenario.build is None and scenario.has_purchases:
        yield "With no [[build]] listed, one of each free building stands, except upgrades."
    elif scenario.build is None:
        yield "With no [[build]] listed, one of each building stands, except upgrades."
    if scenario.ticks is None:
        yield f"With ticks not set, a run lasts {DEFAULT_TICKS} ticks."
    if scenario.order is None:
        yield "With order not set, buildings work in listed order."
    if scenario.residents is None and any(building.requires_operator for building in standing):
        yield "With residents not set, there are enough operators for everyone."
    paid = (*(level for entry in entries for level in entry.paid_levels), *for_sale)
    timed = (catalogue.buildings[level].build_time for level in paid)
    if scenario.time_per_tick is None and any(timed):
        yield "With time_per_tick not set, a build time of 1 is one tick."
    if scenario.time_per_tick is None and any(building.cycle_times for building in standing):
        yield "With time_per_tick not set, a cycle time of 1 is one tick."
    damaged = {building for event in scenario.event for building in event.damage}
    unrepaired = (
        build.repair_ticks is None and (entry.breakdown.max > 0 or damaged & set(entry.levels))
        for build, entry in zip(written, entries, strict=True)
    )
    if scenario.chance.repair_ticks is None and any(unrepaired):
        yield f"With repair_ticks not set, a repair takes {DEFAULT_REPAIR_TICKS} tick."
    if scenario.player and scenario.player.bot == "greedy" and not scenario.goal:
        yield "With no [[goal]], the greedy player only buys to fix shortages."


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
