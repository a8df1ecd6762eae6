"""Which parameters a designer would reach for to move a metric.

Each candidate gets a distance: how far upstream of the metric it acts, plus how unusual a change
it is. A key whose supply is tight is near, since that is where trouble comes from.
"""

import heapq
import math
from collections.abc import Collection, Iterable, Iterator, Sequence

from balance.economy.diagnosis.experiments import making
from balance.economy.engine.measures import KEY_COLUMNS
from balance.economy.names import ids
from balance.economy.rules import Recipe, Rules, Unit, bounds
from balance.economy.rules.units import highest
from balance.economy.scenario import exactly
from balance.economy.setup import Entry

Scored = Iterator[tuple[str, float]]

_ORDER_COLUMNS = {"built_rate", "ready_tick", "waiting_rate", "construction_rate", "upgrading_rate"}
# Supply below this multiple of demand leaves no slack for bad luck.
_TIGHT = 1.15
_FAR = 4.0


def levers(
    rules: Rules, parameter_names: Collection[str], metrics: Iterable[str] = ()
) -> list[str]:
    """The parameters that can move these metrics, likeliest first.

    With no metrics, those that bear on any building's shortages or on its being built.
    """
    search = _Search(rules)
    metrics = list(metrics)
    for metric in metrics:
        search.aim_at(metric)
    if not metrics:
        search.aim_at_everything()
    distances = search.run()
    known = set(parameter_names)
    return sorted((name for name in distances if name in known), key=distances.__getitem__)


class _Search:
    """A shortest-path search upstream from the metrics, which scores parameters on its way."""

    def __init__(self, rules: Rules) -> None:
        self.rules, self.setup = rules, rules.setup
        self.distances: dict[str, float] = {}
        self._waiting: list[tuple[float, str, str]] = []
        self._keys = set(rules.setup.catalogue.keys)
        self._emptied: dict[str, list[str]] = {}  # by building, its entries with a count of 0
        for entry in (entry for entry in self.setup.entries if not entry.count.max):
            for level in entry.levels:
                self._emptied.setdefault(level, []).append(entry.label)

    def aim_at(self, metric: str) -> None:
        # No column holds a dot; what follows it is looked up whole.
        column, _, subject = metric.partition(".")
        if column in KEY_COLUMNS and subject in self._keys:
            self._aim_at_key(column, subject)
        elif column == "order_built_rate":
            for unit in self.rules.units:
                if unit.order and subject == f"{unit.entry.label}.{unit.id}":
                    self._aim_at_building("built_rate", unit.id)
        elif subject in self.rules.blueprints:
            self._aim_at_building(column, subject)
        else:
            for name, building in self.setup.catalogue.buildings.items():
                if subject in (f"{name}.{effect.key}" for effect in building.effects):
                    self._aim_at_building(column, name)

    def aim_at_everything(self) -> None:
        for name in self.setup.buildings:
            self._reach("building", name, 0.0)
            self._offer(_staffing(self.rules, name), 0.0)
            self._offer(self._counts(name), 0.9)
            self._offer(_amounts(self.rules, name), 1.4)

    def run(self) -> dict[str, float]:
        done = set()
        while self._waiting:
            distance, kind, name = heapq.heappop(self._waiting)
            if (kind, name) not in done:
                done.add((kind, name))
                (self._visit_key if kind == "key" else self._visit_building)(name, distance)
        self._offer(_chances(self.rules), 0.0)
        return self.distances

    def _aim_at_key(self, column: str, key: str) -> None:
        self._reach("key", key, 0.0 if column == "dry_rate" else 0.5)
        for unit in self.rules.standing("makes", key):
            self._offer(self._counts(unit.id), 0.0)
            self._offer(_outputs(unit, key), 0.2)
        if key in self.setup.pools:
            self._offer(self._storage(key), -1.0 if column == "capacity" else 0.4)
        for unit in self.rules.standing("takes", key):
            near = 0.3 if column in ("consumed", "used_per_tick") else 0.7
            self._offer(self._counts(unit.id), near)
            self._offer(_uses([unit], key), near + 0.2)
            self._reach("building", unit.id, near + 0.5)

    def _aim_at_building(self, column: str, name: str) -> None:
        rules, units = self.rules, _units(self.rules, name)
        self._offer(self._counts(name), 1.6 if rules.units_of(name) else 0.0)
        if column == "paused_rate":
            self._offer(_staffing(rules, name), 0.0)
            self._offer(_order_ticks(rules, name), 1.5)
        elif column == "damaged_rate":
            self._offer([("chance.breakdown", 0.0), ("chance.repair_ticks", 0.1)], 0.0)
        elif column in _ORDER_COLUMNS or "wait" in column:
            self._pay_for(name, 0.0)
            if target := rules.blueprints[name].data.upgrade_target:
                self._pay_for(target, 0.5 if column == "waiting_rate" else _FAR)
        elif column == "idle_rate":
            self._make_room(units, 0.0)
        else:
            self._reach("building", name, 0.0)
            for key in _needs(rules, units):
                self._offer(_uses(units, key), 0.7 + _slack(rules, key) / 2)
                self._offer(_thresholds(units, key), 2.5)
            for unit in units:
                self._offer(_pace(unit, unit.recipes), 0.0 if column == "cycles" else 1.6)
            if column == "uptime":
                self._offer(_staffing(rules, name), 0.0)
                self._pay_for(name, 0.5)
                self._make_room(units, 0.5)

    def _visit_building(self, name: str, distance: float) -> None:
        """What keeps this building from working."""
        rules, units = self.rules, _units(self.rules, name)
        for key, need in _needs(rules, units).items():
            recipes = (recipe for unit in units for recipe in unit.recipes)
            is_threshold = any(r.needs.get(key, 0) > r.inputs.get(key, 0) for r in recipes)
            if is_threshold and need <= bounds.least_level(rules, key):
                self._offer([*_thresholds(units, key), (f"start.{key}", 0.0)], distance + _FAR)
                continue
            unmet = key not in self.setup.start or need > self.setup.start[key].min
            step = 0.2 if is_threshold and unmet else _slack(rules, key)
            if need > bounds.most_capacity(rules, key):
                step = 0.0
            self._offer(_uses(units, key), distance + step + 1.0)
            self._offer(_thresholds(units, key), distance + step + 0.3)
            self._reach("key", key, distance + step)
        self._offer(_staffing(rules, name), distance + (0.3 if distance else 1.5))
        self._pay_for(name, distance + 1.5)
        if distance:  # A building that waits for room misses nothing itself.
            self._make_room(units, distance + 1.0)

    def _visit_key(self, key: str, distance: float) -> None:
        """What makes this key scarce or plentiful."""
        rules = self.rules
        if key in self.setup.supplied:
            return
        makers = rules.standing("makes", key)
        minor = _minor_makers(makers, key)
        for unit in makers:
            near = distance + minor[unit.id]
            self._offer(self._counts(unit.id), near)
            self._offer(_outputs(unit, key), near + 0.4)
            self._offer([(f"{unit.entry.label}.efficiency", 2.5)], near)
            self._reach("building", unit.id, near + 0.1)
        for name in (name for name in ids(rules.in_data("makes", key)) if not rules.units_of(name)):
            is_new = makers and name not in self._emptied
            self._offer(self._counts(name), distance + (2.0 if is_new else 0.0))
        for unit in rules.standing("boosts", key) or rules.in_data("boosts", key):
            self._offer(self._counts(unit.id), distance + 0.6)
            self._offer([(unit.blueprint.parameter("boosts", key), 0.7)], distance)
        self._offer([(f"start.{key}", 1.8 if makers else 0.1)], distance)
        if self.setup.decay.get(key):
            self._offer([(f"decay.{key}", 0.6)], distance)
        if key in self.setup.pools:
            self._offer(self._storage(key), distance + _storage_slack(rules, key))
        for unit in rules.standing("takes", key):
            self._offer(_uses([unit], key), distance + 1.2)
            self._offer(self._counts(unit.id), distance + 1.4)
        rivals = rules.standing("costs", key)
        self._offer(((unit.blueprint.parameter("price", key), 2.0) for unit in rivals), distance)

    def _pay_for(self, name: str, distance: float) -> None:
        """What decides when this building is ready, the levels before it included."""
        rules = self.rules
        for unit in (unit for unit in rules.units_of(name) if unit.order):
            levels = [
                each for each in rules.chains[unit.entry.label][: unit.level + 1] if each.order
            ]
            for behind, level in enumerate(reversed(levels)):
                near, blueprint = distance + 0.8 * behind, level.blueprint
                self._offer(_order_ticks(rules, level.id), near + 0.2)
                self._offer([(f"{level.id}.build_time", 0.6)], near)
                for key in sorted(blueprint.price.keys() - self.setup.supplied):
                    ease = _ease_of_paying(rules, blueprint.price[key], key)
                    self._offer([(blueprint.parameter("price", key), ease)], near)
                    self._reach("key", key, near + ease + 0.5)

    def _make_room(self, units: Sequence[Unit], distance: float) -> None:
        """What lets held output get away."""
        for unit in (unit for unit in units if unit.entry.idle_when_full):
            for key in (key for key in unit.makes if key in self.setup.pools):
                for user in self.rules.standing("takes", key):
                    self._offer(self._counts(user.id), distance)
                self._offer(self._storage(key), distance + 0.3)
                self._offer(_outputs(unit, key), distance + 0.4)

    def _counts(self, building: str) -> Scored:
        units, emptied = self.rules.units_of(building), self._emptied.get(building, [])
        for position, unit in enumerate(units):
            yield f"{unit.entry.label}.count", 0.7 if position else 0.0
        for label in emptied if units or emptied else [building]:
            yield f"{label}.count", 0.0

    def _storage(self, key: str) -> Scored:
        containers = self.rules.standing("stores", key)
        for unit in containers:
            # A producer that also stores is not what one builds for room.
            mixed = 0.3 if unit.makes else 0.0
            yield from ((count, extra + mixed) for count, extra in self._counts(unit.id))
            yield unit.blueprint.parameter("stores", key), 0.6 + mixed
        for name in ids(self.rules.in_data("stores", key)):
            if not self.rules.units_of(name):
                yield f"{name}.count", 1.5 if containers else 0.0
        yield f"capacity.{key}", 1.5 if containers and key not in self.setup.capacity else 0.05

    def _reach(self, kind: str, name: str, distance: float) -> None:
        heapq.heappush(self._waiting, (distance, kind, name))

    def _offer(self, scored: Iterable[tuple[str, float]], distance: float) -> None:
        for name, extra in scored:
            total = round(distance + extra, 6)
            self.distances[name] = min(total, self.distances.get(name, math.inf))


def _units(rules: Rules, building: str) -> Sequence[Unit]:
    """As the scenario has it, or else as it would be."""
    return rules.units_of(building) or [rules.unit(building)]


def _needs(rules: Rules, units: Sequence[Unit]) -> dict[str, float]:
    needs = highest(unit.needs for unit in units)
    return {key: need for key, need in needs.items() if key not in rules.setup.supplied}


def _slack(rules: Rules, key: str) -> float:
    """0 for a key in deficit, rising with the room that it has."""
    supply, demand = rules.flow(key)
    if supply < demand:
        return 0.0 if (demand - supply) * rules.setup.ticks > rules.start(key) else 1.0
    if key in rules.setup.pools and _swing(rules, key) > rules.capacity(key):
        return 0.0
    return 0.4 if supply <= _TIGHT * demand else 1.0


def _storage_slack(rules: Rules, key: str) -> float:
    """Storage comes before production where supply is enough but cannot be held."""
    supply, demand = rules.flow(key)
    if not rules.capacity(key):
        return -0.2
    if supply < demand:
        return 1.0
    return -0.2 if max(_swing(rules, key), demand) > rules.capacity(key) else 0.7


def _swing(rules: Rules, key: str) -> float:
    """How much must be stored to level out the makers' long cycles, and their day and night."""
    swing = 0.0
    for unit in (unit for unit in rules.standing("makes", key) if not unit.level and unit.pace):
        cycle = max(unit.cycle_ticks(recipe) for recipe in making(unit, key))
        output = unit.entry.count.middle * rules.rates(unit).made.get(key, 0.0)
        swing += output * (_lean_ticks(unit.entry) + max(cycle - 1, 0))
    return swing


def _lean_ticks(entry: Entry) -> float:
    """How many ticks of usual output its environment takes away before it gives them back."""
    usual = sum(entry.environment) / len(entry.environment)
    return sum(1 - factor / usual for factor in entry.environment if factor < usual)


def _minor_makers(makers: Sequence[Unit], key: str) -> dict[str, float]:
    """0 for the maker that gives most of the key, up to 0.6 for one that gives next to none."""
    outputs = dict.fromkeys(ids(makers), 0.0)
    for unit in makers:
        made = max(unit.rates(mode).made.get(key, 0.0) for mode in unit.modes)
        outputs[unit.id] += unit.entry.count.middle * made
    most = max(outputs.values(), default=0.0) or 1.0
    return {name: 0.6 * (1 - output / most) for name, output in outputs.items()}


def _ease_of_paying(rules: Rules, price: float, key: str) -> float:
    """0 for a price that takes all that a run brings in, up to 0.5 for a trifle."""
    supply, demand = rules.flow(key)
    gathered = rules.start(key) + max(supply - demand, 0.0) * rules.setup.ticks
    means = min(gathered, bounds.most_capacity(rules, key))
    return 0.5 * (1 - min(price / means, 1.0)) if means else 0.0


def _outputs(unit: Unit, key: str) -> Scored:
    recipes = making(unit, key)
    for recipe in recipes:
        yield recipe.parameter("outputs", key), 0.0
        if any(draw.key == key and draw.probability < 1 for draw in recipe.draws):
            yield f"{recipe.label}.probability.{key}", 0.1
    yield from ((name, extra + 0.2) for name, extra in _pace(unit, recipes))


def _pace(unit: Unit, recipes: Iterable[Recipe]) -> Scored:
    """Only in a game that has cycle times or speeds of its own."""
    timed = [recipe for recipe in recipes if recipe.name in unit.blueprint.data.cycle_times]
    yield from ((f"{recipe.label}.cycle_time", 0.0) for recipe in timed)
    if timed or unit.entry.speed != 1:
        yield f"{unit.entry.label}.speed", 0.1


def _uses(units: Sequence[Unit], key: str) -> Scored:
    for unit in units:
        yield from ((r.parameter("inputs", key), 0.0) for r in unit.recipes if key in r.inputs)
        if key in unit.blueprint.upkeep:
            yield unit.blueprint.parameter("upkeep", key), 0.0


def _thresholds(units: Sequence[Unit], key: str) -> Scored:
    recipes = (recipe for unit in units for recipe in unit.recipes if key in recipe.thresholds)
    yield from ((recipe.parameter("thresholds", key), 0.0) for recipe in recipes)


def _amounts(rules: Rules, building: str) -> Scored:
    for unit in rules.units_of(building):
        for key in (key for key in unit.makes if key not in rules.setup.supplied):
            yield from _outputs(unit, key)
        yield from ((unit.blueprint.parameter("stores", k), 0.0) for k in unit.blueprint.stores)


def _staffing(rules: Rules, building: str) -> Scored:
    crew = rules.blueprints[building].operators
    if rules.setup.residents is None or not crew:
        return
    if not rules.is_understaffed:
        yield "residents", _FAR
        return
    yield "residents", 0.0
    if crew > 1:
        yield f"{building}.operators", 1.0
    yield from ((f"{u.entry.label}.count", 1.5) for u in rules.units if u.blueprint.operators)


def _order_ticks(rules: Rules, building: str) -> Scored:
    yield from ((unit.order_parameter, 0.0) for unit in rules.units_of(building) if unit.order)


def _chances(rules: Rules) -> Scored:
    if any(entry.breakdown.max for entry in rules.entries):
        yield "chance.breakdown", 2.2
        yield "chance.repair_ticks", 2.3
    if any(entry.output_spread.max for entry in rules.entries):
        yield "chance.output_spread", _FAR
    if rules.posts and any(entry.skill != exactly(1.0) for entry in rules.entries):
        yield "chance.skill", 2.0
