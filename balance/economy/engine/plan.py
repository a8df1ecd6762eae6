"""Turns a setup into the fixed part of the engine's tables."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from balance.economy.engine import layout
from balance.economy.engine.bounds import (
    first_tick,
    least_levels,
    most_firings,
    refuse_too_large,
    totals,
)
from balance.economy.engine.layout import CACHE_LINE, LANES, ROWS, UNLIMITED, Colony, Table
from balance.economy.engine.subjects import Subjects, needed
from balance.economy.order import fill_first
from balance.economy.scenario import NEVER, Event, Range, between, exactly
from balance.economy.setup import Entry, Setup
from balance.economy.spec import Building, millionths
from balance.montecarlo.streams import label_key

Name = TypeVar("Name", bound=Hashable)
Fields = dict[str, Any]
Span = tuple[int, int]

_ZERO, _ONE = exactly(0), exactly(1.0)


class Plan:
    """What is the same in every run. Raises a `DataError` if the engine cannot hold the model."""

    def __init__(self, setup: Setup) -> None:
        refuse_too_large(setup)
        self.totals = totals(setup)
        self.subjects = Subjects.of(setup)
        planner = _Planner(setup, self.subjects)
        self.has_chance = planner.has_chance
        accounts = _positions(self.subjects.buildings)
        self.shortage_buildings = np.array(
            [accounts[name] for name, _ in self.subjects.shortages], int
        )
        self.fixed = {name: _table(ROWS[name], rows) for name, rows in planner.rows.items() if rows}
        instances = len(planner.rows["instances"])
        self.shapes: dict[str, tuple[int, ...]] = {
            **{name: (len(planner.rows[name]),) for name in ROWS},
            "lives": (instances, LANES),
            "pending": (instances * LANES,),
            "accounts": (len(self.subjects.buildings),),
            "orders": (len(self.subjects.orders),),
            "misses": (len(self.subjects.shortages) + len(self.subjects.waits),),
        }

    def rows(self, table: str) -> int:
        return math.prod(self.shapes[table])

    @property
    def batch_bytes(self) -> int:
        return sum(self.rows(name) * row.itemsize for name, row in ROWS.items())

    def allocate(self, batches: int) -> Colony:
        """Fresh tables, each with one more axis in front: the batch."""
        tables = {name: _zeros((batches, *self.shapes[name]), ROWS[name]) for name in ROWS}
        for name, fixed in self.fixed.items():
            tables[name][list(fixed.dtype.names or ())] = fixed
        return Colony(**tables)


def _zeros(shape: tuple[int, ...], row: np.dtype[Any]) -> Table:
    """A table that starts on a cache line."""
    memory = np.zeros(math.prod(shape) * row.itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(shape, row, memory, -memory.ctypes.data % CACHE_LINE)


def _table(row: np.dtype[Any], rows: list[Fields]) -> Table:
    return np.array(
        [tuple(each.values()) for each in rows], [(name, row[name]) for name in rows[0]]
    )


def _positions(names: Iterable[Name], start: int = 0) -> dict[Name, int]:
    return {name: position for position, name in enumerate(names, start)}


def _clamped(amount: float) -> int:
    """Millionths. A need beyond 64 bits is as far out of reach as the largest that fits."""
    return min(millionths(amount), UNLIMITED)


@lru_cache
def _rest(factor: float) -> float:
    return float(Decimal(repr(factor)) - Decimal(factor))


class _Planner:
    """Lists the rows of each table, and notices whether chance has any say."""

    def __init__(self, setup: Setup, subjects: Subjects) -> None:
        self.setup = setup
        self.rows: dict[str, list[Fields]] = defaultdict(list)
        self.has_chance = False
        self._keys = _positions(subjects.keys)
        self._buildings = _positions(subjects.buildings)
        self._shortages = _positions(subjects.shortages)
        self._waits = _positions(subjects.waits, len(subjects.shortages))
        self._orders = _positions((order.entry, order.building) for order in subjects.orders)
        self._events = [event for event in setup.events if most_firings(event, setup.ticks)]
        self._damaged = {name for event in self._events for name in event.damage}
        self._least_levels = least_levels(setup)
        self._units_of_entry: dict[str, range] = {}
        self._units_of_building: dict[str, list[range]] = defaultdict(list)
        self._operated = any(
            setup.catalogue.buildings[name].requires_operator for name in setup.buildings
        )

        self._add_keys(set(subjects.used_keys))
        for position, entry in enumerate(setup.entries):
            if entry.count.max:
                self._add_entry(position, entry)
        for entry in fill_first(setup) if setup.order == "fill_first" else setup.entries:
            self._add(
                "turns", [{"unit": unit} for unit in self._units_of_entry.get(entry.label, ())]
            )
        self._add_events()
        self._add_batch()

    def _add(self, table: str, rows: Iterable[Fields]) -> Span:
        start = len(self.rows[table])
        self.rows[table].extend(rows)
        return start, len(self.rows[table])

    def _whole(self, limits: Range[Any], *purpose: str | int) -> tuple[Any, ...]:
        self.has_chance |= not limits.fixed
        return 0 if limits.fixed else label_key(*purpose), limits.min, limits.max

    def _amount(self, limits: Range[Any], *purpose: str | int) -> tuple[Any, ...]:
        stream, low, high = self._whole(limits, *purpose)
        return stream, millionths(low), millionths(high)

    def _factor(self, limits: Range[Any], *purpose: str | int) -> tuple[Any, ...]:
        return *self._whole(limits, *purpose), _rest(limits.min) if limits.fixed else 0.0

    def _add_batch(self) -> None:
        setup = self.setup
        limited = setup.residents is not None or any(event.residents for event in self._events)
        residents = setup.residents if self._operated else None
        shuffled = setup.order == "shuffled" and len(self.rows["instances"]) > 1
        self.has_chance |= shuffled
        row = {
            "ticks": setup.ticks,
            "shuffled": shuffled,
            "staffed": self._operated and limited,
            "start_residents": self._whole(residents or exactly(UNLIMITED), "residents"),
        }
        self._add("batch", [row])

    def _add_keys(self, used: set[str]) -> None:
        setup = self.setup
        for key in self._keys:
            row = {
                "used": key in used,
                "pool": key in setup.pools,
                "supplied": key in setup.supplied,
                "start": self._amount(setup.start.get(key, _ZERO), "start", key),
                "own_capacity": self._amount(setup.capacity.get(key, _ZERO), "capacity", key),
            }
            self._add("keys", [row])

    def _add_entry(self, position: int, entry: Entry) -> None:
        buildings = [self.setup.catalogue.buildings[level] for level in entry.levels]
        produces = any(building.amounts("add") for building in buildings)
        skilled = any(each.requires_operator and each.amounts("add") for each in buildings)
        shared = {"entry": position, **self._entry_fields(entry, produces)}
        first = len(self.rows["units"])
        for copy in range(entry.count.max):
            row = {
                **shared,
                "copy": copy,
                "label": label_key("instance", entry.label, copy),
                "skill": self._factor(entry.skill if skilled else _ONE, "skill", entry.label, copy),
                "units": self._add("units", self._units(entry, buildings)),
            }
            self._add("instances", [row])
        units = self._units_of_entry[entry.label] = range(first, len(self.rows["units"]))
        for level, name in enumerate(entry.levels):
            self._units_of_building[name].append(units[level :: len(entry.levels)])

    def _entry_fields(self, entry: Entry, produces: bool) -> Fields:
        """A range that can change nothing is dropped, so that it does not count as chance."""
        label = entry.label
        spread = entry.output_spread if produces else _ZERO
        breaks = entry.breakdown.max > 0 or not self._damaged.isdisjoint(entry.levels)
        self.has_chance |= spread.max > 0 or 0 < entry.breakdown.max < 1
        cycle = [{"factor": factor, "rest": _rest(factor)} for factor in entry.environment]
        return {
            "idle_when_full": entry.idle_when_full,
            "environment": self._add("environments", cycle),
            "count": self._whole(entry.count, "count", label),
            "repair_ticks": self._whole(entry.repair_ticks if breaks else _ZERO, "repair", label),
            "efficiency": self._factor(entry.efficiency if produces else _ONE, "efficiency", label),
            "breakdown": self._factor(entry.breakdown, "breakdown", label),
            "output_spread": self._factor(spread, "spread", label),
        }

    def _units(self, entry: Entry, buildings: list[Building]) -> list[Fields]:
        kept = (key for building in buildings for key in building.amounts("keep"))
        pools = dict.fromkeys(key for key in kept if key in self.setup.pools)
        vaults = _positions(pools, len(self.rows["keeps"]))
        return [
            {
                "instance": len(self.rows["instances"]),
                "building": self._buildings[building.id],
                "order": self._orders.get((entry.label, building.id), -1),
                "due": self._whole(due or _ZERO, "due", entry.label, level),
                "build_ticks": self._build_ticks(building) if due else 0,
                "operated": building.requires_operator,
                "needs": self._add_needs(
                    building, needed(building), building.amounts("sup"), self._shortages
                ),
                "costs": self._add_needs(
                    building, costs := building.amounts("cost") if due else {}, costs, self._waits
                ),
                "outputs": self._add_outputs(building),
                "keeps": self._add_keeps(building, vaults),
            }
            for level, (building, due) in enumerate(
                zip(buildings, (entry.at, *entry.upgrade_at), strict=True)
            )
        ]

    def _build_ticks(self, building: Building) -> int:
        ticks = Fraction(str(building.build_time)) / Fraction(str(self.setup.time_per_tick))
        return min(math.ceil(ticks), NEVER)

    def _add_needs(
        self,
        building: Building,
        thresholds: Mapping[str, float],
        amounts: Mapping[str, float],
        columns: Mapping[tuple[str, str], int],
    ) -> Span:
        rows = (
            {
                "key": self._keys[key],
                "threshold": 0 if key in self.setup.supplied else _clamped(threshold),
                "amount": _clamped(amounts.get(key, 0)),
                "column": columns[building.id, key],
            }
            for key, threshold in thresholds.items()
            if amounts.get(key) or threshold > self._least_levels.get(key, 0)
        )
        return self._add("needs", rows)

    def _add_outputs(self, building: Building) -> Span:
        amounts = {key: millionths(amount) for key, amount in building.amounts("add").items()}
        rows = (
            {
                "key": self._keys[key],
                "amount": float(exact),
                "amount_rest": exact - int(float(exact)),
            }
            for key, exact in amounts.items()
        )
        return self._add("outputs", rows)

    def _add_keeps(self, building: Building, vaults: Mapping[str, int]) -> Span:
        kept = building.amounts("keep")
        rows = (
            {"key": self._keys[key], "amount": millionths(kept.get(key, 0)), "vault": vault}
            for key, vault in vaults.items()
        )
        return self._add("keeps", rows)

    def _add_events(self) -> None:
        seen: Counter[str] = Counter()
        for event in self.setup.events:
            identity = _identity(event)
            seen[identity] += 1
            name = f"{identity} #{seen[identity]}"
            if not most_firings(event, self.setup.ticks):
                continue
            if actions := list(self._actions(event, name)):
                self.has_chance |= event.probability < 1
                first = between(*first_tick(event))
                row = {
                    "label": label_key("event", name),
                    "first": self._whole(first, "tick" if event.tick else "every", name),
                    "every": self._whole(event.every or _ZERO, "every", name),
                    "probability": event.probability,
                    "actions": self._add("actions", actions),
                }
                self._add("events", [row])

    def _actions(self, event: Event, name: str) -> Iterable[Fields]:
        for key, change in event.add.items():
            amount = self._amount(change, "add", name, key)
            yield _action(layout.ADD, key=self._keys[key], amount=amount)
        for building, group in self._tech_groups(event).items():
            for units in self._units_of_building[building]:
                factor = self._factor(event.tech[group], "tech", name, group)
                yield _action(layout.TECH, units, factor=factor)
        if event.residents is not None and self._operated:
            yield _action(layout.RESIDENTS, amount=self._whole(event.residents, "residents", name))
        kinds = {
            layout.PAUSE: event.pause,
            layout.RESUME: event.resume,
            layout.DAMAGE: event.damage,
        }
        for kind, buildings in kinds.items():
            for building in buildings:
                yield from (_action(kind, units) for units in self._units_of_building[building])

    def _tech_groups(self, event: Event) -> dict[str, str]:
        """By building, the name under which the event sets its tech: its id before its category."""
        return {
            name: group
            for name in (self.setup.buildings if event.tech else ())
            for group in (self.setup.catalogue.buildings[name].category, name)
            if group in event.tech
        }


def _action(kind: int, units: range = range(0), **fields: Any) -> Fields:
    blank = {"key": 0, "amount": (0, 0, 0), "factor": (0, 0.0, 0.0, 0.0)}
    return {"kind": kind, "units": (units.start, units.stop), "step": units.step, **blank, **fields}


def _identity(event: Event) -> str:
    """When an event is due and what it acts on. Editing its amounts leaves its luck as it is."""
    times = [limits and (limits.min, limits.max) for limits in (event.tick, event.every)]
    targets = (event.add, event.tech, event.pause, event.resume, event.damage)
    return ascii([*times, *map(sorted, targets), event.residents is not None])
