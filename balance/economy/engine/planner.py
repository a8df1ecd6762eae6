"""Lays the table of rules out as the rows that the kernels read, copy by copy."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeVar

from balance.economy.engine import layout, market
from balance.economy.engine.bounds import LONGEST_WORK, grain
from balance.economy.engine.layout import NO_TICK, UNLIMITED
from balance.economy.engine.subjects import Subjects
from balance.economy.order import run_order
from balance.economy.rules import Recipe, Rules, Unit
from balance.economy.rules.bounds import least_level
from balance.economy.rules.recipes import Amounts
from balance.economy.rules.triggers import Action, Change, Clause, SetResidents, SetTech, Switch
from balance.economy.rules.units import Line, highest
from balance.economy.scenario import Range, exactly
from balance.economy.setup import Entry
from balance.economy.spec import millionths
from balance.montecarlo.streams import label_key

Name = TypeVar("Name", bound=Hashable)
Fields = dict[str, Any]
Span = tuple[int, int]

_ZERO, _ONE, _NEVER = exactly(0), exactly(1.0), exactly(NO_TICK)
_ENDLESS = 2 * LONGEST_WORK
_SWITCHES = {"pause": layout.PAUSE, "resume": layout.RESUME, "damage": layout.DAMAGE}
_CLAUSES = {
    "at_least": market.AT_LEAST,
    "below": market.BELOW,
    "built": market.BUILT,
    "short": market.SHORT,
}


class Rows(defaultdict[str, list[Fields]]):
    """By table, the fields that are the same in every run."""

    def __init__(self) -> None:
        super().__init__(list)

    def add(self, table: str, rows: Iterable[Fields]) -> Span:
        listed = self[table]
        start = len(listed)
        listed += rows
        return start, len(listed)


class Planner:
    """Lists the rows of each table, and notices whether chance has any say."""

    def __init__(self, rules: Rules, subjects: Subjects) -> None:
        self.rules, self.setup = rules, rules.setup
        self.rows, self.market_rows = Rows(), Rows()
        self.has_chance = self.shuffled = False
        self.keys = positions(subjects.keys)
        self.buildings = positions(subjects.buildings)
        self._kinds = positions(rules.units)
        self._shortages = positions(subjects.shortages)
        self._waits = positions(subjects.waits, len(subjects.shortages))
        self._orders = positions((order.entry, order.building) for order in subjects.orders)
        self._least_levels = {key: least_level(rules, key) for key in self.setup.start}
        self._units_of_entry: dict[str, range] = {}
        self._units_of_building: dict[str, list[range]] = defaultdict(list)

        self._add_keys(set(subjects.used_keys))
        for position, entry in enumerate(self.setup.entries):
            if entry.most_copies:
                self._add_entry(position, entry)
        self._add_turns()
        self._add_events()
        self._add_batch()

    def rows_of(self, unit: Unit) -> range:
        """In the table of units, one for each copy."""
        return self._units_of_entry[unit.entry.label][unit.level :: len(unit.entry.levels)]

    def clauses(self, clauses: Iterable[Clause]) -> Span:
        rows = (
            {
                "kind": _CLAUSES[kind],
                "subject": (self.buildings if kind == "built" else self.keys)[subject],
                "amount": amount if kind == "built" else millionths(amount),
            }
            for kind, subject, amount in clauses
        )
        return self.market_rows.add("clauses", rows)

    def whole(self, limits: Range[Any], *purpose: str | int) -> tuple[Any, ...]:
        if limits.fixed:
            return 0, limits.min, limits.max
        self.has_chance = True
        return label_key(*purpose), limits.min, limits.max

    def _amount(self, limits: Range[Any], *purpose: str | int) -> tuple[Any, ...]:
        stream, low, high = self.whole(limits, *purpose)
        return stream, millionths(low), millionths(high)

    def _factor(self, limits: Range[Any], *purpose: str | int) -> tuple[Any, ...]:
        if limits.fixed:
            return 0, limits.min, limits.max, _rest(limits.min)
        return *self.whole(limits, *purpose), 0.0

    def _add_turns(self) -> None:
        labels = (self.rows["instances"][unit["instance"]]["label"] for unit in self.rows["units"])
        ordered = (self._units_of_entry.get(entry.label, ()) for entry in run_order(self.setup))
        pairs = zip((unit for units in ordered for unit in units), labels, strict=True)
        self.rows.add("turns", ({"unit": unit, "label": label} for unit, label in pairs))

    def _add_batch(self) -> None:
        setup, operated = self.setup, self.rules.posts > 0
        residents = setup.residents if operated else None
        self.shuffled = setup.order == "shuffled" and len(self.rows["instances"]) > 1
        self.has_chance |= self.shuffled
        row = {
            "ticks": setup.ticks,
            "staffed": operated and self.rules.fewest_residents is not None,
            "start_residents": self.whole(residents or exactly(UNLIMITED), "residents"),
        }
        self.rows.add("batch", [row])

    def _add_keys(self, used: set[str]) -> None:
        setup = self.setup
        for key in self.keys:
            row = {
                "used": key in used,
                "pool": key in setup.pools,
                "supplied": key in setup.supplied,
                "start": self._amount(setup.start.get(key, _ZERO), "start", key),
                "own_capacity": self._amount(setup.capacity.get(key, _ZERO), "capacity", key),
                "decay": _share(setup.decay.get(key, 0)),
            }
            self.rows.add("keys", [row])

    def _add_entry(self, position: int, entry: Entry) -> None:
        chain = self.rules.chains[entry.label]
        skilled = any(unit.blueprint.operators and unit.makes for unit in chain)
        switches = [each for unit in chain for _, each in self.rules.actions(Switch, unit.id)]
        watched = bool(entry.breakdown.max or switches or any(unit.is_paid for unit in chain))
        shared = {"entry": position, **self._entry_fields(entry, chain, switches)}
        draws_luck = entry.output_spread.max > 0 and not watched
        levels = [self._unit_fields(unit) | {"draws_luck": draws_luck} for unit in chain]
        stored = (key for unit in chain for key in unit.blueprint.stores)
        pools = [key for key in dict.fromkeys(stored) if key in self.setup.pools]
        first = len(self.rows["units"])
        for copy in range(entry.most_copies):
            vaults = positions(pools, len(self.rows["keeps"]))
            units = [
                fields | self._own_fields(unit, copy, vaults)
                for unit, fields in zip(chain, levels, strict=True)
            ]
            row = {
                **shared,
                "number": copy,
                "vacant": copy >= entry.count.max,
                "label": label_key("instance", entry.label, copy),
                "skill": self._factor(entry.skill if skilled else _ONE, "skill", entry.label, copy),
                "units": self.rows.add("units", units),
            }
            if watched:
                self.rows["watched"].append({"instance": len(self.rows["instances"])})
            self.rows["instances"].append(row)
        self._units_of_entry[entry.label] = range(first, len(self.rows["units"]))
        for unit in chain:
            self._units_of_building[unit.id].append(self.rows_of(unit))

    def _entry_fields(
        self, entry: Entry, chain: tuple[Unit, ...], switches: list[Switch]
    ) -> Fields:
        """A range that can change nothing is dropped, so that it does not count as chance."""
        label, produces = entry.label, any(unit.makes for unit in chain)
        spread = entry.output_spread if produces else _ZERO
        breaks = entry.breakdown.max > 0 or any(each.kind == "damage" for each in switches)
        self.has_chance |= spread.max > 0 or 0 < entry.breakdown.max < 1
        cycle = [{"factor": factor, "rest": _rest(factor)} for factor in entry.environment]
        return {
            "environment": self.rows.add("environments", cycle),
            "count": self.whole(entry.count, "count", label),
            "repair_ticks": self.whole(entry.repair_ticks if breaks else _ZERO, "repair", label),
            "efficiency": self._factor(entry.efficiency if produces else _ONE, "efficiency", label),
            "breakdown": self._factor(entry.breakdown, "breakdown", label),
            "output_spread": self._factor(spread, "spread", label),
        }

    def _unit_fields(self, unit: Unit) -> Fields:
        """What all the copies of a unit have in common."""
        label, blueprint = unit.entry.label, unit.blueprint
        due = unit.order.when.first if unit.order else _NEVER if unit.level else _ZERO
        boosts = (
            {"key": self.keys[key], "amount": millionths(share)}
            for key, share in blueprint.boosts.items()
        )
        return {
            "building": self.buildings[unit.id],
            "kind": self._kinds[unit],
            "order": self._orders.get((label, unit.id), -1),
            "due": self.whole(due, "due", label, unit.level),
            "build_ticks": blueprint.build_ticks if unit.is_paid else 0,
            "operators": blueprint.operators,
            "cycling": bool(unit.recipes),
            "timed": unit.is_timed,
            "holds": not unit.is_timed and self._holds(unit, unit.makes),
            "seasonal": unit.is_timed and len(set(unit.entry.environment)) > 1,
            "boosts": self.rows.add("boosts", boosts),
        }

    def _own_fields(self, unit: Unit, copy: int, vaults: Mapping[str, int]) -> Fields:
        """The rows in which one copy keeps its state and its counts."""
        blueprint, first_output = unit.blueprint, len(self.rows["outputs"])
        needs = amounts = blueprint.upkeep
        lines = []
        if unit.is_timed:
            lines = [self._line(unit, copy, line) for line in unit.lines]
        elif unit.recipes:
            (recipe,) = unit.recipes
            needs, amounts = recipe.needs, recipe.inputs
            self.rows.add("outputs", self._outputs(unit, copy, recipe))
        price = blueprint.price if unit.order else {}
        keeps = (
            {
                "key": self.keys[key],
                "amount": millionths(blueprint.stores.get(key, 0)),
                "vault": row,
            }
            for key, row in vaults.items()
        )
        return {
            "instance": len(self.rows["instances"]),
            "lines": self.rows.add("lines", lines),
            "needs": self.rows.add("needs", self._counted(unit, needs, amounts, self._shortages)),
            "costs": self.rows.add("needs", self._counted(unit, price, price, self._waits)),
            "outputs": (first_output, len(self.rows["outputs"])),
            "keeps": self.rows.add("keeps", keeps),
        }

    def _line(self, unit: Unit, copy: int, line: Line) -> Fields:
        first_output, step = len(self.rows["outputs"]), grain(unit)
        recipes = [
            {
                # At speed 0 time passes, but no cycle ever ends.
                "work": min(recipe.work // step, _ENDLESS) if unit.pace else _ENDLESS,
                "inputs": self.rows.add(
                    "inputs", self._needs(recipe.needs, recipe.inputs).values()
                ),
                "outputs": self.rows.add("outputs", self._outputs(unit, copy, recipe)),
            }
            for recipe in line
        ]
        needs = self._needs(highest(recipe.needs for recipe in line), {})
        lacks = (
            {
                "key": row["key"],
                "threshold": row["threshold"],
                "column": self._shortages[unit.id, key],
            }
            for key, row in needs.items()
        )
        return {
            "pace": unit.pace // step or 1,
            "holds": self._holds(unit, (key for recipe in line for key in recipe.outputs)),
            "quick": any(recipe.work <= unit.pace for recipe in line),
            "recipes": self.rows.add("recipes", recipes),
            "outputs": (first_output, len(self.rows["outputs"])),
            "lacks": self.rows.add("lacks", lacks),
        }

    def _holds(self, unit: Unit, keys: Iterable[str]) -> bool:
        return unit.entry.idle_when_full and not self.setup.pools.isdisjoint(keys)

    def _needs(self, levels: Amounts, amounts: Amounts) -> dict[str, Fields]:
        """By key. A level that is always there, and of which nothing is taken, needs no row."""
        thresholds = {key: 0 if key in self.setup.supplied else levels[key] for key in levels}
        return {
            key: {
                "key": self.keys[key],
                "threshold": _clamped(threshold),
                "amount": _clamped(amounts.get(key, 0)),
            }
            for key, threshold in thresholds.items()
            if key in amounts or threshold > self._least_levels.get(key, 0)
        }

    def _counted(
        self, unit: Unit, levels: Amounts, amounts: Amounts, columns: Mapping[tuple[str, str], int]
    ) -> Iterator[Fields]:
        for key, row in self._needs(levels, amounts).items():
            yield row | {"column": columns[unit.id, key]}

    def _outputs(self, unit: Unit, copy: int, recipe: Recipe) -> Iterator[Fields]:
        drawn: dict[str, int] = {}
        for key, amount, probability in recipe.draws:
            exact, label = millionths(amount), 0
            if probability < 1:
                self.has_chance = True
                drawn[key] = drawn.get(key, 0) + 1
                purpose = unit.entry.label, copy, unit.id, recipe.name, key, drawn[key]
                label = int(label_key("output", *purpose))
            yield {
                "key": self.keys[key],
                "amount": float(exact),
                "amount_rest": exact - int(float(exact)),
                "probability": probability,
                "label": label,
                "holds": self._holds(unit, [key]),
            }

    def _add_events(self) -> None:
        for number, event in enumerate(self.rules.events):
            name, when = event.name, event.when
            actions = [row for each in event.actions for row in self._actions(each, name)]
            if actions or when.buys:
                self.has_chance |= when.probability < 1
                row = {
                    "label": label_key("event", name),
                    "first": self.whole(when.first, "tick" if when.tick else "every", name),
                    "every": self.whole(when.every or _ZERO, "every", name),
                    "number": number,
                    "probability": when.probability,
                    "clauses": self.clauses(when.clauses),
                    "buys": self.buildings[when.buys] if when.buys else market.NOTHING,
                    "once": when.once,
                    "actions": self.rows.add("actions", actions),
                }
                self.rows.add("events", [row])

    def _actions(self, action: Action, event: str) -> Iterator[Fields]:
        match action:
            case Change(key, change):
                amount = self._amount(change, "add", event, key)
                yield _action(layout.ADD, key=self.keys[key], amount=amount)
            case SetTech(building, group, tech):
                for units in self._units_of_building[building]:
                    factor = self._factor(tech, "tech", event, group)
                    yield _action(layout.TECH, units, factor=factor)
            case SetResidents(residents) if self.rules.posts:
                yield _action(layout.RESIDENTS, amount=self.whole(residents, "residents", event))
            case Switch(building, kind):
                for units in self._units_of_building[building]:
                    yield _action(_SWITCHES[kind], units)


def positions(names: Iterable[Name], start: int = 0) -> dict[Name, int]:
    return {name: position for position, name in enumerate(names, start)}


def _action(kind: int, units: range = range(0), **fields: Any) -> Fields:
    blank = {"key": 0, "amount": (0, 0, 0), "factor": (0, 0.0, 0.0, 0.0)}
    return {"kind": kind, "units": (units.start, units.stop), "step": units.step, **blank, **fields}


def _clamped(amount: float) -> int:
    """Millionths. A need beyond 64 bits is as far out of reach as the largest that fits."""
    return min(millionths(amount), UNLIMITED)


@lru_cache
def _rest(factor: float) -> float:
    return float(Decimal(repr(factor)) - Decimal(factor))


@lru_cache
def _share(share: float) -> tuple[int, int]:
    return Fraction(str(share)).limit_denominator(10**18).as_integer_ratio()
