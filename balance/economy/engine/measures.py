"""Each metric of a colony, as a numerator and a denominator for every run."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from balance.economy.engine.kernels import tables
from balance.economy.engine.kernels.market import Market
from balance.economy.engine.kernels.tables import LANES, NO_TICK, Colony, Table
from balance.economy.rules import Rules
from balance.economy.rules.bounds import most_cycles, totals
from balance.economy.rules.triggers import Buy
from balance.economy.scenario import Range
from balance.economy.spec import MILLION
from balance.montecarlo.metrics import Block, Kind, Metrics

Ratios = dict[str, tuple[Table, Table | int]]

# The shares of a building's time, which sum to 1.
STATE_COLUMNS = {
    "ok": "uptime",
    "penurie": "starved_rate",
    "idle": "idle_rate",
    "waiting": "waiting_rate",
    "construction": "construction_rate",
    "upgrading": "upgrading_rate",
    "paused": "paused_rate",
    "damaged": "damaged_rate",
}
BUILDING_COLUMNS = (
    *("penurie_rate", "ok_turns", "penurie_turns", "first_penurie"),
    *STATE_COLUMNS.values(),
    *("built_rate", "ready_tick", "cycles"),
)
KEY_COLUMNS = (
    *("saturation_rate", "produced", "consumed", "wasted", "parked", "final"),
    *("fill", "dry_rate", "waste_rate", "capacity", "made_per_tick", "used_per_tick"),
)
GOAL_COLUMNS = ("reached_rate", "reached_tick")
_SHARES = ("_rate", "uptime", "fill")  # how their names end


class OrderedLevel(NamedTuple):
    """A construction or an upgrade that a `[[build]]` asks of each of its copies."""

    entry: str
    building: str
    kind: str
    due: Range[int]


@dataclass(frozen=True)
class Subjects:
    """What the rows of the books stand for: all of the catalogue, used by the scenario or not."""

    buildings: tuple[str, ...]
    keys: tuple[str, ...]
    used_keys: tuple[str, ...]  # those that the scenario touches
    shortages: tuple[tuple[str, str], ...]  # building, key
    waits: tuple[tuple[str, str], ...]
    orders: tuple[OrderedLevel, ...]

    @classmethod
    def of(cls, rules: Rules) -> "Subjects":
        setup, blueprints = rules.setup, rules.blueprints
        used = {effect.key for name in setup.buildings for effect in blueprints[name].data.effects}
        used.update(setup.start, setup.capacity, *(event.add for event in setup.events))
        used.update(clause.subject for clause in rules.clauses if clause.kind != "built")
        return cls(
            buildings=tuple(blueprints),
            keys=setup.catalogue.keys,
            used_keys=tuple(key for key in setup.catalogue.keys if key in used),
            shortages=tuple(
                (name, key) for name, each in blueprints.items() for key in each.missable
            ),
            waits=tuple(
                (name, key)
                for name, each in blueprints.items()
                for key in each.data.amounts("cost")
            ),
            orders=tuple(
                OrderedLevel(*action, order.when.first)
                for order in rules.orders
                for action in order.actions
                if isinstance(action, Buy)
            ),
        )

    @cached_property
    def short_buildings(self) -> Table:
        """For each of `shortages`, the position of its building."""
        positions = {name: position for position, name in enumerate(self.buildings)}
        return np.array([positions[name] for name, _ in self.shortages], int)


def colony_metrics(rules: Rules, subjects: Subjects) -> Metrics:
    columns = {
        **dict.fromkeys(BUILDING_COLUMNS, subjects.buildings),
        **dict.fromkeys(KEY_COLUMNS, subjects.keys),
        "shortage_rate": subjects.shortages,
        "wait_ticks": subjects.waits,
        "order_built_rate": tuple((order.entry, order.building) for order in subjects.orders),
        **dict.fromkeys(GOAL_COLUMNS if rules.goals else (), tuple(rules.goals)),
        **({"bought": subjects.buildings} if rules.setup.has_purchases else {}),
    }
    blocks = (
        Block(column, names, Kind.SHARE if column.endswith(_SHARES) else Kind.AMOUNT)
        for column, names in columns.items()
    )
    return Metrics(blocks, partial(_scales, rules, subjects))


def _scales(rules: Rules, subjects: Subjects) -> dict[str, Table]:
    """The most that each amount can be in one run."""
    setup = rules.setup
    turns, lines, cycles = (dict.fromkeys(subjects.buildings, 0.0) for _ in range(3))
    for unit in rules.units:
        copies = unit.entry.most_copies
        turns[unit.id] += copies * setup.ticks
        lines[unit.id] += copies * setup.ticks * len(unit.lines)
        cycles[unit.id] += copies * most_cycles(unit, setup.ticks)
    inflow, outflow, capacity = (
        np.array([most[key] for key in subjects.keys]) for most in totals(rules)
    )
    used = np.where([key in setup.supplied for key in subjects.keys], outflow, inflow)
    holders = (unit for unit in rules.units if unit.entry.idle_when_full)
    held = setup.pools & {key for unit in holders for key in unit.makes}
    return {
        **dict.fromkeys(("ok_turns", "penurie_turns"), np.array(list(lines.values()))),
        "cycles": np.array(list(cycles.values())),
        **dict.fromkeys(("first_penurie", "ready_tick", "reached_tick"), np.array(setup.ticks)),
        **dict.fromkeys(("produced", "final"), inflow),
        "consumed": used,
        "made_per_tick": inflow / setup.ticks,
        "used_per_tick": used / setup.ticks,
        "wasted": inflow
        * [key in setup.pools or setup.decay.get(key, 0) > 0 for key in subjects.keys],
        "parked": np.where(
            [key in held for key in subjects.keys], inflow, np.minimum(capacity, inflow)
        ),
        "capacity": capacity,
        "wait_ticks": np.array([turns[building] for building, _ in subjects.waits]),
        "bought": np.array(
            [turns[name] / setup.ticks * (name in setup.for_sale) for name in subjects.buildings]
        ),
    }


def measure(
    played: Colony, market: Market | None, subjects: Subjects, metrics: Metrics, runs: int
) -> NDArray[np.float64]:
    """Shape (2, runs, metrics), from closed books whose tables have the batch as first axis.

    With a market, there is one batch.
    """
    batches, lanes = len(played.batch), min(runs, LANES)
    accounts, keys, orders = (
        _Lanes(each, lanes) for each in (played.accounts, played.keys, played.orders)
    )
    ratios = _of_buildings(accounts) | _of_keys(
        keys, played.keys["pool"], played.batch["ticks"][0, 0]
    )
    misses, shortages = played.misses["ticks"][..., :lanes], len(subjects.shortages)
    ratios |= {
        "shortage_rate": (
            misses[:, :shortages],
            np.take(ratios["penurie_rate"][1], subjects.short_buildings, axis=1),
        ),
        "wait_ticks": (misses[:, shortages:], 1),
        "order_built_rate": (orders["built"], orders["ordered"]),
    }
    if market:
        reached = market.goals["reached"][None, :, :lanes]
        ratios |= {
            "reached_rate": (reached > 0, 1),
            "reached_tick": (reached, reached > 0),
            "bought": (market.wares["bought"][None, :, :lanes], 1),
        }
    samples = np.empty((2, batches, lanes, len(metrics)))
    by_metric = samples.transpose(0, 1, 3, 2)
    for column, span in metrics.spans.items():
        by_metric[0, :, span], by_metric[1, :, span] = ratios[column]
    return samples.reshape(2, batches * lanes, len(metrics))[:, :runs]


class _Lanes:
    """The fields of a table, in the lanes that were played."""

    def __init__(self, table: Table, lanes: int) -> None:
        self._table, self._lanes = table, lanes

    def __getitem__(self, field: str) -> Table:
        # Rows are far apart, so it pays to gather a field once.
        return np.ascontiguousarray(self._table[field][..., : self._lanes])


def _of_buildings(accounts: _Lanes) -> Ratios:
    ok, penurie, first = accounts["ok_turns"], accounts["penurie_turns"], accounts["first_penurie"]
    spent = np.moveaxis(accounts["state_ticks"], 2, 0)
    lifetime = spent[tables.WAITING :].sum(axis=0)
    return {
        "penurie_rate": (penurie, ok + penurie),
        "ok_turns": (ok, 1),
        "penurie_turns": (penurie, 1),
        "first_penurie": (np.where(first == NO_TICK, 0, first), first != NO_TICK),
        "uptime": (accounts["worked"], lifetime),
        "starved_rate": (accounts["starved"], lifetime),
        "idle_rate": (accounts["idle"], lifetime),
        "waiting_rate": (spent[tables.WAITING], lifetime),
        "construction_rate": (spent[tables.CONSTRUCTION], lifetime),
        "upgrading_rate": (spent[tables.UPGRADING], lifetime),
        "paused_rate": (spent[tables.PAUSED], lifetime),
        "damaged_rate": (spent[tables.DAMAGED], lifetime),
        "built_rate": (accounts["built"], accounts["ordered"]),
        "ready_tick": (accounts["summed_ready"], accounts["built"]),
        "cycles": (accounts["cycles"], 1),
    }


def _of_keys(keys: _Lanes, pools: Table, ticks: int) -> Ratios:
    # A start value that is cut is waste without having been produced.
    wasted, history = keys["wasted"], keys["history"]
    produced, consumed = keys["produced"] / MILLION, keys["consumed"] / MILLION
    return {
        "saturation_rate": (history["saturated_ticks"], ticks),
        "produced": (produced, 1),
        "consumed": (consumed, 1),
        "wasted": (wasted / MILLION, 1),
        "parked": (keys["parked"] / MILLION, 1),
        "final": (keys["level"] / MILLION, 1),
        "fill": (history["summed_fill"], history["capacity_ticks"]),
        "dry_rate": (keys["dry_ticks"], ticks),
        "waste_rate": (np.minimum(wasted - keys["cut"], keys["produced"]), keys["produced"]),
        "capacity": (history["summed_capacity"] / MILLION, ticks * pools[..., None]),
        "made_per_tick": (produced / ticks, 1),
        "used_per_tick": (consumed / ticks, 1),
    }
