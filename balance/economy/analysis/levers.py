"""Which parameters a designer would reach for to move a metric.

Each candidate gets a distance: how far upstream of the metric it acts, plus how unusual a change
it is. A key whose supply is tight is near, since that is where trouble comes from.
"""

import heapq
import math
from collections.abc import Collection, Iterable, Iterator

from balance.economy.analysis.plan import Plan
from balance.economy.engine.measures import KEY_COLUMNS
from balance.economy.scenario import exactly
from balance.economy.setup import Entry, Setup

Scored = Iterator[tuple[str, float]]

_ORDER_COLUMNS = {"built_rate", "ready_tick", "waiting_rate", "construction_rate", "upgrading_rate"}
# Supply below this multiple of demand leaves no slack for bad luck.
_TIGHT = 1.15
_FAR = 4.0


def levers(
    setup: Setup, parameter_names: Collection[str], metrics: Iterable[str] = ()
) -> list[str]:
    """The parameters that can move these metrics, likeliest first.

    With no metrics, those that bear on any building's shortages or on its being built.
    """
    search = _Search(Plan(setup))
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

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.distances: dict[str, float] = {}
        self._waiting: list[tuple[float, str, str]] = []
        self._keys = set(plan.setup.catalogue.keys)

    def aim_at(self, metric: str) -> None:
        # No column holds a dot; what follows it is looked up whole.
        column, _, subject = metric.partition(".")
        if column in KEY_COLUMNS and subject in self._keys:
            self._aim_at_key(column, subject)
        elif column == "order_built_rate":
            for entry in self.plan.entries:
                for level in entry.paid_levels:
                    if subject == f"{entry.label}.{level}":
                        self._aim_at_building("built_rate", level)
        elif subject in self.plan.types:
            self._aim_at_building(column, subject)
        else:
            for name, building in self.plan.types.items():
                if subject in (f"{name}.{effect.key}" for effect in building.effects):
                    self._aim_at_building(column, name)

    def aim_at_everything(self) -> None:
        for name in self.plan.setup.buildings:
            self._reach("building", name, 0.0)
            self._offer(_staffing(self.plan, name), 0.0)
            self._offer(_counts(self.plan, name), 0.9)
            self._offer(_amounts(self.plan, name), 1.4)

    def run(self) -> dict[str, float]:
        done = set()
        while self._waiting:
            distance, kind, name = heapq.heappop(self._waiting)
            if (kind, name) not in done:
                done.add((kind, name))
                (self._visit_key if kind == "key" else self._visit_building)(name, distance)
        self._offer(_chances(self.plan), 0.0)
        return self.distances

    def _aim_at_key(self, column: str, key: str) -> None:
        self._reach("key", key, 0.0 if column == "dry_rate" else 0.5)
        for name in self.plan.standing("add", key):
            self._offer(_counts(self.plan, name), 0.0)
            self._offer([(f"{name}.add.{key}", 0.2)], 0.0)
        if key in self.plan.setup.pools:
            self._offer(_storage(self.plan, key), -1.0 if column == "capacity" else 0.4)
        for name in self.plan.standing("sup", key):
            near = 0.3 if column == "consumed" else 0.7
            self._offer(_counts(self.plan, name), near)
            self._offer([(f"{name}.sup.{key}", 0.2)], near)
            self._reach("building", name, near + 0.5)

    def _aim_at_building(self, column: str, name: str) -> None:
        plan = self.plan
        self._offer(_counts(plan, name), 1.6 if plan.entries_of(name) else 0.0)
        if column == "paused_rate":
            self._offer(_staffing(plan, name), 0.0)
            self._offer(_order_ticks(plan, name), 1.5)
        elif column == "damaged_rate":
            self._offer([("chance.breakdown", 0.0), ("chance.repair_ticks", 0.1)], 0.0)
        elif column in _ORDER_COLUMNS or "wait" in column:
            self._pay_for(name, 0.0)
            if target := plan.types[name].upgrade_target:
                self._pay_for(target, 0.5 if column == "waiting_rate" else _FAR)
        else:
            self._reach("building", name, 0.0)
            for key in (key for key in plan.needs(name) if key not in plan.setup.supplied):
                self._offer(
                    [
                        (f"{name}.sup.{key}", 0.7 + _slack(plan, key) / 2),
                        (f"{name}.check.{key}", 2.5),
                    ],
                    0.0,
                )
            if column == "uptime":
                self._offer(_staffing(plan, name), 0.0)
                self._pay_for(name, 0.5)

    def _visit_building(self, name: str, distance: float) -> None:
        """What keeps this building from working."""
        plan, building = self.plan, self.plan.types[name]
        for key, need in plan.needs(name).items():
            if key in plan.setup.supplied:
                continue
            is_threshold = need > building.amounts("sup").get(key, 0)
            unmet = key not in plan.setup.start or need > plan.setup.start[key].min
            if is_threshold and not unmet and not plan.is_drained(key):
                self._offer([(f"{name}.check.{key}", _FAR), (f"start.{key}", _FAR)], distance)
                continue
            step = 0.2 if is_threshold and unmet else _slack(plan, key)
            if need > plan.most_capacity(key):
                step = 0.0
            self._offer([(f"{name}.sup.{key}", 1.0), (f"{name}.check.{key}", 0.3)], distance + step)
            self._reach("key", key, distance + step)
        self._offer(_staffing(plan, name), distance + (0.3 if distance else 1.5))
        self._pay_for(name, distance + 1.5)

    def _visit_key(self, key: str, distance: float) -> None:
        """What makes this key scarce or plentiful."""
        plan = self.plan
        if key in plan.setup.supplied:
            return
        makers = plan.standing("add", key)
        for name in makers:
            minor = _minor(plan, name, key)
            self._offer(_counts(plan, name), distance + minor)
            self._offer([(f"{name}.add.{key}", 0.4)], distance + minor)
            efficiencies = ((f"{entry.label}.efficiency", 2.5) for entry in plan.entries_of(name))
            self._offer(efficiencies, distance + minor)
            self._reach("building", name, distance + minor + 0.1)
        for name in (name for name in plan.in_data("add", key) if not plan.entries_of(name)):
            is_new = makers and not plan.empty_entries_of(name)
            self._offer(_counts(plan, name), distance + (2.0 if is_new else 0.0))
        self._offer([(f"start.{key}", 1.8 if makers else 0.1)], distance)
        if key in plan.setup.pools:
            self._offer(_storage(plan, key), distance + _storage_slack(plan, key))
        for name in plan.standing("sup", key):
            self._offer([(f"{name}.sup.{key}", 1.2)], distance)
            self._offer(_counts(plan, name), distance + 1.4)
        rivals = (name for name in plan.standing("cost", key) if plan.is_paid(name))
        self._offer(((f"{name}.cost.{key}", 2.0) for name in rivals), distance)

    def _pay_for(self, name: str, distance: float) -> None:
        """What decides when this building is ready, the levels before it included."""
        plan = self.plan
        for entry in plan.entries_of(name):
            if name not in entry.paid_levels:
                continue
            levels = entry.paid_levels[: entry.paid_levels.index(name) + 1]
            for behind, level in enumerate(reversed(levels)):
                near = distance + 0.8 * behind
                self._offer(_order_ticks(plan, level), near + 0.2)
                self._offer([(f"{level}.build_time", 0.6)], near)
                for key in sorted(plan.types[level].amounts("cost").keys() - plan.setup.supplied):
                    ease = _ease_of_paying(plan, level, key)
                    self._offer([(f"{level}.cost.{key}", ease)], near)
                    self._reach("key", key, near + ease + 0.5)

    def _reach(self, kind: str, name: str, distance: float) -> None:
        heapq.heappush(self._waiting, (distance, kind, name))

    def _offer(self, scored: Iterable[tuple[str, float]], distance: float) -> None:
        for name, extra in scored:
            total = round(distance + extra, 6)
            self.distances[name] = min(total, self.distances.get(name, math.inf))


def _slack(plan: Plan, key: str) -> float:
    """0 for a key in deficit, rising with the room that it has."""
    supply, demand = plan.total("add", key), plan.total("sup", key)
    if supply < demand:
        return 0.0 if (demand - supply) * plan.setup.ticks > plan.start(key) else 1.0
    if key in plan.setup.pools and _swing(plan, key) > plan.capacity(key):
        return 0.0
    return 0.4 if supply <= _TIGHT * demand else 1.0


def _storage_slack(plan: Plan, key: str) -> float:
    """Storage comes before production where supply is enough but cannot be held."""
    supply, demand = plan.total("add", key), plan.total("sup", key)
    if not plan.capacity(key):
        return -0.2
    if supply < demand:
        return 1.0
    return -0.2 if max(_swing(plan, key), demand) > plan.capacity(key) else 0.7


def _swing(plan: Plan, key: str) -> float:
    """How much must be stored to level out the makers' cycles, such as day and night."""
    return sum(
        entry.count.middle * plan.amount(entry.levels[0], "add", key) * _unevenness(entry)
        for entry in plan.entries_of(*plan.standing("add", key))
    )


def _unevenness(entry: Entry) -> float:
    usual = sum(entry.environment) / len(entry.environment)
    return entry.efficiency.middle * sum(max(usual - factor, 0) for factor in entry.environment)


def _minor(plan: Plan, maker: str, key: str) -> float:
    """0 for the maker that gives most of the key, up to 0.6 for one that gives next to none."""
    outputs = {
        name: plan.amount(name, "add", key) * sum(e.count.middle for e in plan.entries_of(name))
        for name in plan.standing("add", key)[:50]
    }
    return 0.6 * (1 - outputs.get(maker, 0.0) / max(outputs.values()))


def _ease_of_paying(plan: Plan, building: str, key: str) -> float:
    """0 for a cost that takes all that a run brings in, up to 0.5 for a trifle."""
    net = max(plan.total("add", key) - plan.total("sup", key), 0.0)
    means = min(plan.start(key) + net * plan.setup.ticks, plan.most_capacity(key))
    return 0.5 * (1 - min(plan.amount(building, "cost", key) / means, 1.0)) if means else 0.0


def _counts(plan: Plan, building: str) -> Scored:
    entries = plan.entries_of(building)
    for position, entry in enumerate(entries):
        yield f"{entry.label}.count", 0.7 if position else 0.0
    empty = plan.empty_entries_of(building)
    yield from ((f"{entry.label}.count", 0.0) for entry in empty)
    if not entries and not empty:
        yield f"{building}.count", 0.0


def _amounts(plan: Plan, building: str) -> Scored:
    for effect in plan.types[building].effects:
        if effect.operation in ("add", "keep") and effect.key not in plan.setup.supplied:
            yield f"{building}.{effect.operation}.{effect.key}", 0.0


def _storage(plan: Plan, key: str) -> Scored:
    containers = plan.standing("keep", key)
    for name in containers:
        # A producer that also stores is not what one builds for room.
        mixed = 0.3 if plan.types[name].amounts("add") else 0.0
        yield from ((count, extra + mixed) for count, extra in _counts(plan, name))
        yield f"{name}.keep.{key}", 0.6 + mixed
    for name in plan.in_data("keep", key):
        if name not in containers:
            yield f"{name}.count", 1.5 if containers else 0.0
    yield f"capacity.{key}", 1.5 if containers and key not in plan.setup.capacity else 0.05


def _staffing(plan: Plan, building: str) -> Scored:
    if plan.setup.residents is None or not plan.types[building].requires_operator:
        return
    if not plan.is_understaffed:
        yield "residents", _FAR
        return
    yield "residents", 0.0
    for entry in plan.entries:
        if any(plan.types[level].requires_operator for level in entry.levels):
            yield f"{entry.label}.count", 1.5


def _order_ticks(plan: Plan, building: str) -> Scored:
    for entry in plan.entries_of(building):
        if level := entry.levels.index(building):
            yield f"{entry.label}.upgrade_at.{level}", 0.0
        elif entry.at is not None:
            yield f"{entry.label}.at", 0.0


def _chances(plan: Plan) -> Scored:
    if any(entry.breakdown.max for entry in plan.entries):
        yield "chance.breakdown", 2.2
        yield "chance.repair_ticks", 2.3
    if any(entry.output_spread.max for entry in plan.entries):
        yield "chance.output_spread", _FAR
    if plan.setup.posts and any(entry.skill != exactly(1.0) for entry in plan.entries):
        yield "chance.skill", 2.0
