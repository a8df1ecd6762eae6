"""Which parameters a designer would reach for to move a metric, and what kind of change each is.

The table of rules says what can act on a metric. A few runs say how much of it each link explains:
a resource weighs the share of time that it was lacking, and a maker its share of the supply.
"""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from balance import tiers
from balance.economy.engine.measures import KEY_COLUMNS
from balance.economy.engine.simulation import ColonySimulation
from balance.economy.names import ids
from balance.economy.parameters import InBuild, InData, InScenario, Place
from balance.economy.rules import ROLES, Recipe, Rules, Unit
from balance.economy.rules.triggers import Change
from balance.economy.scenario import exactly
from balance.economy.trials import TRIAL_WORK, trial_runs, work_per_run
from balance.errors import DataError
from balance.model import Parameter
from balance.montecarlo.runner import play
from balance.tiers import Tier

_ORDER_COLUMNS = {"built_rate", "ready_tick", "waiting_rate", "construction_rate", "upgrading_rate"}
_SHORTAGE_COLUMNS = {"penurie_rate", "penurie_turns", "first_penurie", "starved_rate"}
_GOAL_COLUMNS = {"reached_rate", "reached_tick"}
_LATE_COLUMNS = ("waiting_rate", "construction_rate", "upgrading_rate")
_STOPPED_COLUMNS = ("starved_rate", "idle_rate", "paused_rate")


def tier_of(rules: Rules, place: Place, rises: bool) -> Tier:
    """Fewer or slower users of a resource are a cut in consumption, whichever number says so.

    Where a player decides what stands, the opening position is one of the rules.
    """
    if isinstance(place, InBuild | InData):
        is_user = bool(rules.unit(place.building).takes)
    match place:
        case InBuild(setting="count") if is_user and not rises:
            return tiers.CONSUMPTION
        case InBuild(setting="at" | "upgrade_at") if rises:
            return tiers.DELAY
        case InBuild(setting="speed"):
            return tiers.CONSUMPTION if is_user and not rises else tiers.SUPPLY
        case InData(field="cycle_time"):
            return tiers.CONSUMPTION if is_user and rises else tiers.SUPPLY
        case InBuild() | InScenario(table="capacity") | InScenario(setting="residents"):
            return tiers.RULES if rules.setup.player else tiers.SCENARIO
        case InData(operation=operation) if operation in (ROLES["inputs"], ROLES["upkeep"]):
            return tiers.CONSUMPTION
        case InData(operation=operation, field=field):
            is_rule = operation == ROLES["thresholds"] or field in ("operators", "limit")
            return tiers.RULES if is_rule else tiers.SUPPLY
        case InScenario(table="start") if not rules.setup.player:
            return tiers.SUPPLY
    return tiers.RULES


def levers(
    rules: Rules, parameters: Mapping[str, tuple[Parameter, Place]], metrics: Sequence[str]
) -> list[str]:
    """The parameters that can move these metrics or, with none, any building's work.

    Each metric and each kind of change takes its turn, with the lever that explains most. Those
    that explain nothing in the runs come last, the nearest first.
    """
    walk = _Walk(rules)
    for root, metric in enumerate(metrics):
        walk.aim_at(metric, _Path(1.0, 0, root))
    for name in () if metrics else rules.setup.buildings:
        walk.aim_at(f"uptime.{name}", _Path(1.0, 0, 0))
    offers = walk.run()

    turns: Counter[object] = Counter()
    ranks = {}
    for name in sorted(offers, key=lambda name: offers[name].order):
        if name in parameters:
            (parameter, place), path = parameters[name], offers[name]
            tier = tiers.LUCK if parameter.luck else tier_of(rules, place, not path.is_of_a_user)
            is_last = not path.weight or parameter.luck
            turns[queue := (is_last, path.root, tier)] += 1
            ranks[name] = is_last, turns[queue], tier.rank, path.root
    return sorted(ranks, key=ranks.__getitem__)


class _Path(NamedTuple):
    """The way from a metric to something that acts on it."""

    weight: float  # the share of the metric that it may explain
    steps: int
    root: int  # the position of the metric
    is_of_a_user: bool = False  # it ends at a building that takes the resource in question

    @property
    def order(self) -> tuple[float, int]:
        return -self.weight, self.steps

    def up_to(self, share: float) -> "_Path":
        """One step further, to a cause that accounts for no more than this share."""
        return _Path(max(min(self.weight, share), 0.0), self.steps + 1, self.root)


def _measures(rules: Rules) -> Callable[[str], float]:
    """Each metric's mean in a few runs. All are 0 for a colony too large to play at once."""
    if work_per_run(rules.setup) <= TRIAL_WORK:
        with suppress(DataError):
            simulation = ColonySimulation(rules, detail=False)
            mean = play(simulation, trial_runs(rules.setup), 0, workers=1).mean
            return lambda metric: 0.0 if math.isnan(value := mean(metric)) else value
    return lambda metric: 0.0


class _Walk:
    """Goes upstream from the metrics, the heaviest path first, and visits each thing once."""

    def __init__(self, rules: Rules) -> None:
        self.rules, self.setup, self._mean = rules, rules.setup, _measures(rules)
        self._keys = set(self.setup.catalogue.keys)
        self._offers: dict[str, _Path] = {}
        self._waiting: list[tuple[object, int, Callable[[str, _Path], None], str, _Path]] = []
        self._arrivals = count()
        self._labels: dict[str, list[str]] = {}  # by building, its entries, even with no copies
        for entry in self.setup.entries:
            for level in entry.levels:
                self._labels.setdefault(level, []).append(entry.label)

    def run(self) -> dict[str, _Path]:
        """The best path to each parameter."""
        done = set()
        while self._waiting:
            *_, visit, name, path = heapq.heappop(self._waiting)
            if (visit, name) not in done:
                done.add((visit, name))
                visit(name, path)
        return self._offers

    def aim_at(self, metric: str, path: _Path) -> None:
        # No column holds a dot; what follows it is looked up whole.
        column, _, subject = metric.partition(".")
        if column in KEY_COLUMNS and subject in self._keys:
            self._aim_at_key(column, subject, path)
        elif column in _GOAL_COLUMNS and subject in self.rules.goals:
            for clause in self.rules.goals[subject]:
                visit = self._purchase if clause.kind == "built" else self._supply
                self._reach(visit, clause.subject, path)
        elif column == "order_built_rate":
            for unit in self.rules.units:
                if subject == f"{unit.entry.label}.{unit.id}":
                    self._aim_at_building("built_rate", unit.id, path)
        elif subject in self.rules.blueprints:
            self._aim_at_building(column, subject, path)
        else:
            for name, building in self.setup.catalogue.buildings.items():
                if subject in (f"{name}.{effect.key}" for effect in building.effects):
                    self._aim_at_building(column, name, path)

    def _aim_at_key(self, column: str, key: str, path: _Path) -> None:
        if column == "capacity":
            self._offer(self._storage(key), path)
            path = path.up_to(0)
        self._reach(self._supply, key, path)
        if column not in ("produced", "made_per_tick", "dry_rate"):
            for unit in self.rules.standing("takes", key):
                self._offer(self._counts(unit.id), path.up_to(1))
                self._reach(self._work, unit.id, path.up_to(1))

    def _aim_at_building(self, column: str, name: str, path: _Path) -> None:
        if not self.rules.units_of(name):
            self._offer(self._counts(name), path)
        if column == "paused_rate":
            self._offer(self._staffing(name), path)
            self._offer(self._order_ticks(name), path.up_to(0))
        elif column == "damaged_rate":
            self._offer(["chance.breakdown", "chance.repair_ticks"], path)
        elif column in _ORDER_COLUMNS or column in ("wait_ticks", "bought"):
            self._reach(self._purchase, name, path)
            if target := self.rules.blueprints[name].data.upgrade_target:
                self._reach(self._purchase, target, path.up_to(column == "waiting_rate"))
        elif column == "idle_rate":
            self._reach(self._room, name, path)
        elif column in _SHORTAGE_COLUMNS or column == "shortage_rate":
            self._reach(self._needs, name, path)
        else:
            self._offer([*self._counts(name), *_paces(self._units(name))], path.up_to(1))
            self._reach(self._work, name, path)
        self._offer(self._counts(name), path.up_to(0))

    def _work(self, name: str, path: _Path) -> None:
        """What keeps this building from working, each by the time that it took."""
        self._reach(self._needs, name, path)
        self._reach(self._room, name, path.up_to(self._time(name, "idle_rate")))
        self._reach(self._purchase, name, path.up_to(self._time(name, *_LATE_COLUMNS)))
        if name in self.setup.for_sale:
            self._reach(self._purchase, name, path.up_to(self._mean(f"bought.{name}")))
        self._offer(self._staffing(name), path.up_to(self._time(name, "paused_rate")))
        self._offer(_luck(self._units(name)), path.up_to(self._time(name, "damaged_rate")))

    def _needs(self, name: str, path: _Path) -> None:
        """What this building lacks."""
        for unit in self._units(name):
            for key in (key for key in unit.needs if key not in self.setup.supplied):
                lack = path.up_to(self._mean(f"shortage_rate.{name}.{key}"))
                self._reach(self._supply, key, lack)
                self._offer(_amounts_needed(unit, key), lack)

    def _supply(self, key: str, path: _Path) -> None:
        """What makes this resource scarce or plentiful."""
        if key in self.setup.supplied:
            return
        rules, makers = self.rules, self.rules.standing("makes", key)
        for unit, share in self._shares(makers, lambda unit: _most_made(unit, key)):
            # More of a maker helps only as far as its own stops do not explain the lack.
            own = path.up_to(share * (path.weight - self._time(unit.id, *_STOPPED_COLUMNS)))
            self._offer([*self._counts(unit.id), *_outputs(unit, key)], own)
            self._reach(self._work, unit.id, path.up_to(share * path.weight))
        for relation in ("makes", "boosts"):
            for unit in rules.in_data(relation, key):
                self._offer(self._counts(unit.id), path.up_to(not makers))
        for unit in rules.standing("boosts", key):
            boost = unit.blueprint.parameter("boosts", key)
            self._offer([*self._counts(unit.id), boost], path.up_to(self._boosted(unit, key)))
            self._reach(self._work, unit.id, path.up_to(self._boosted(unit, key)))
        start, made = rules.start(key), self._mean(f"produced.{key}")
        self._offer(
            [f"start.{key}"], path.up_to(path.weight * start / (start + made) if made else 1)
        )
        if self.setup.decay.get(key):
            self._offer([f"decay.{key}"], path.up_to(self._mean(f"waste_rate.{key}")))
        if key in self.setup.pools:
            full = self._mean(f"saturation_rate.{key}") if rules.capacity(key) else 1
            self._offer(self._storage(key), path.up_to(full))
        self._users(key, path)

    def _users(self, key: str, path: _Path) -> None:
        users = self.rules.standing("takes", key)
        for unit, share in self._shares(users, lambda unit: _most_used(unit, key)):
            names = [*_amounts_needed(unit, key), *self._counts(unit.id), *_paces([unit])]
            self._offer(names, path.up_to(share * path.weight)._replace(is_of_a_user=True))
        for unit in self.rules.standing("costs", key):
            spent = unit.blueprint.price[key] / (self._mean(f"consumed.{key}") or math.inf)
            names = [unit.blueprint.parameter("price", key), *self._order_ticks(unit.id)]
            self._offer(names, path.up_to(spent * path.weight))
        for event in self.rules.events:
            if any(isinstance(each, Change) and each.key == key for each in event.actions):
                self._offer([f"{event.label}.add.{key}"], path.up_to(0))

    def _purchase(self, name: str, path: _Path) -> None:
        """What decides when this building is ready."""
        ticks, blueprint = self.setup.ticks, self.rules.blueprints[name]
        for unit in (unit for unit in self.rules.units_of(name) if unit.is_paid):
            if unit.order:
                due = unit.order.when.first.middle
                self._offer([unit.order_parameter], path.up_to(due / ticks))
            self._offer([f"{name}.build_time"], path.up_to(blueprint.build_ticks / ticks))
            for key in (key for key in blueprint.price if key not in self.setup.supplied):
                # A player's saving is not counted as a wait, and may be for any part of the price.
                waited = 1 if unit.is_for_sale else self._mean(f"wait_ticks.{name}.{key}") / ticks
                self._offer([blueprint.parameter("price", key)], path.up_to(waited))
                self._reach(self._supply, key, path.up_to(waited))
            if blueprint.data.cost_growth != 1:
                self._offer([f"{name}.cost_growth"], path.up_to(self._mean(f"bought.{name}") - 1))
            earlier = unit.entry.levels[: unit.level][-1:]
            for building in (*earlier, *blueprint.data.requires):
                self._reach(self._purchase, building, path.up_to(1))

    def _room(self, name: str, path: _Path) -> None:
        """What lets held output get away."""
        for unit in (unit for unit in self._units(name) if unit.entry.idle_when_full):
            for key in (key for key in unit.makes if key in self.setup.pools):
                full = path.up_to(self._mean(f"saturation_rate.{key}"))
                for user in self.rules.standing("takes", key):
                    self._offer(self._counts(user.id), full)
                    self._reach(self._work, user.id, full)
                self._offer([*self._storage(key), *_outputs(unit, key)], full)

    def _shares(
        self, units: Sequence[Unit], rate: Callable[[Unit], float]
    ) -> Iterator[tuple[Unit, float]]:
        """Each unit's share of a flow, if it never lacked anything. Equal where nothing ran."""
        flows = [rate(u) * self._time(u.id, "ok_turns", "penurie_turns") for u in units]
        total = sum(flows)
        return zip(
            units, (flow / total if total else 1 / len(units) for flow in flows), strict=True
        )

    def _boosted(self, unit: Unit, key: str) -> float:
        return unit.entry.count.middle * unit.blueprint.boosts[key] / self.rules.boost(key)

    def _time(self, building: str, *columns: str) -> float:
        return sum(self._mean(f"{column}.{building}") for column in columns)

    def _units(self, building: str) -> Sequence[Unit]:
        """As the scenario has it, or else as it would be."""
        return self.rules.units_of(building) or [self.rules.unit(building)]

    def _counts(self, building: str) -> list[str]:
        """How many there are of what is only bought is for the player to decide."""
        if building in self.setup.for_sale and not any(u.stands for u in self._units(building)):
            return []
        return [f"{label}.count" for label in self._labels.get(building, [building])]

    def _order_ticks(self, building: str) -> list[str]:
        return [unit.order_parameter for unit in self.rules.units_of(building) if unit.order]

    def _storage(self, key: str) -> Iterator[str]:
        containers = self.rules.standing("stores", key)
        if key in self.setup.capacity or not containers:
            yield f"capacity.{key}"
        for name in ids([*containers, *self.rules.in_data("stores", key)]):
            yield from self._counts(name)
        yield from (unit.blueprint.parameter("stores", key) for unit in containers)
        yield f"capacity.{key}"

    def _staffing(self, building: str) -> Iterator[str]:
        rules = self.rules
        if rules.setup.residents is not None and rules.blueprints[building].operators:
            yield from ("residents", f"{building}.operators")
            if rules.is_understaffed:
                yield from (f"{u.entry.label}.count" for u in rules.units if u.blueprint.operators)

    def _reach(self, visit: Callable[[str, _Path], None], name: str, path: _Path) -> None:
        heapq.heappush(self._waiting, (path.order, next(self._arrivals), visit, name, path))

    def _offer(self, names: Iterable[str], path: _Path) -> None:
        for name in names:
            if name not in self._offers or path.order < self._offers[name].order:
                self._offers[name] = path


def _most_made(unit: Unit, key: str) -> float:
    return max(unit.rates(mode).made.get(key, 0.0) for mode in unit.modes)


def _most_used(unit: Unit, key: str) -> float:
    return max(unit.rates(mode).used.get(key, 0.0) for mode in unit.modes)


def _outputs(unit: Unit, key: str) -> Iterator[str]:
    recipes = [recipe for recipe in unit.recipes if key in recipe.outputs]
    for recipe in recipes:
        yield recipe.parameter("outputs", key)
        if any(draw.key == key and draw.probability < 1 for draw in recipe.draws):
            yield f"{recipe.label}.probability.{key}"
    yield from _pace(unit, recipes)
    yield f"{unit.entry.label}.efficiency"


def _amounts_needed(unit: Unit, key: str) -> Iterator[str]:
    for recipe in unit.recipes:
        if key in recipe.inputs:
            yield recipe.parameter("inputs", key)
        if key in recipe.thresholds:
            yield recipe.parameter("thresholds", key)
    if key in unit.blueprint.upkeep:
        yield unit.blueprint.parameter("upkeep", key)


def _paces(units: Iterable[Unit]) -> list[str]:
    return [name for unit in units for name in _pace(unit, unit.recipes)]


def _pace(unit: Unit, recipes: Iterable[Recipe]) -> Iterator[str]:
    """Only in a game that has cycle times or speeds of its own."""
    timed = [recipe for recipe in recipes if recipe.name in unit.blueprint.data.cycle_times]
    yield from (f"{recipe.label}.cycle_time" for recipe in timed)
    if timed or unit.entry.speed != 1:
        yield f"{unit.entry.label}.speed"


def _luck(units: Iterable[Unit]) -> Iterator[str]:
    for unit in units:
        if unit.entry.breakdown.max:
            yield from ("chance.breakdown", "chance.repair_ticks")
        if unit.entry.output_spread.max:
            yield "chance.output_spread"
        if unit.blueprint.operators and unit.entry.skill != exactly(1.0):
            yield "chance.skill"
