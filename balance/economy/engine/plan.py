"""The engine's tables for one colony: their shapes, and what is the same in every run."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from balance.economy.engine.bounds import refuse_unplayable
from balance.economy.engine.layout import (
    CACHE_LINE,
    LANES,
    ROWS,
    Colony,
    Table,
    narrowed,
    with_attributes,
)
from balance.economy.engine.market import (
    AGENDA_STEPS,
    DEEPEST,
    MARKET_ROWS,
    MIND_ROWS,
    OUTLOOKS,
    Market,
    Mind,
)
from balance.economy.engine.planner import Fields, Planner, Rows, positions
from balance.economy.engine.stocking import MindPlanner, market_rows
from balance.economy.engine.subjects import Subjects
from balance.economy.rules import Rules
from balance.economy.rules.bounds import most_cycles


class Plan:
    """What is the same in every run. Raises a `DataError` if the engine cannot hold the model."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.totals = refuse_unplayable(rules)
        self.subjects = Subjects.of(rules)
        planner = Planner(rules, self.subjects)
        # Work is counted in turns, cycles and ticks of one key.
        self.tick_work = (
            1
            + len(self.subjects.used_keys)
            + sum(
                unit.entry.most_copies * max(most_cycles(unit, 1), len(unit.lines))
                for unit in rules.units
            )
        )
        self._market = _market(planner) if rules.is_interactive else None
        self._mind = _mind(rules) if rules.setup.player else None
        self.has_chance, self.shuffled = planner.has_chance, planner.shuffled
        # A market is slow to compile, so it is not compiled once more without the lines.
        self.timed = rules.is_interactive or bool(planner.rows["lines"])
        accounts = positions(self.subjects.buildings)
        self.shortage_buildings = np.array(
            [accounts[name] for name, _ in self.subjects.shortages], int
        )
        instances = len(planner.rows["instances"])
        shapes = {
            "lives": (instances, LANES),
            "calls": (instances,),
            "pending": (instances * LANES,),
            "accounts": (len(self.subjects.buildings),),
            "orders": (len(self.subjects.orders),),
            "misses": (len(self.subjects.shortages) + len(self.subjects.waits),),
        }
        self._colony = _Tables(ROWS, planner.rows, shapes)
        player, may_buy = rules.setup.player, set(rules.setup.may_buy)
        items = [accounts[name] for name in (player and player.plan) or ()]
        self._plans = np.array([items], np.int32)
        self._barred = np.array([name not in may_buy for name in accounts], bool)

    def rows(self, table: str) -> int:
        return math.prod(self._colony.shapes[table])

    @property
    def batch_bytes(self) -> int:
        return sum(self.rows(name) * row.itemsize for name, row in ROWS.items())

    def allocate(self, batches: int, *, narrow: bool = False) -> Colony:
        """Fresh tables, each with one more axis in front: the batch. `narrow`: of one lane."""
        return Colony(**self._colony.allocate(batches, narrow=narrow))

    def new_market(self, plans: Table | None = None) -> Market | None:
        """For one batch, which follows the scenario's plan unless others are given."""
        if self._market is None:
            return None
        market = Market(**self._market.allocate(), plans=self._plans if plans is None else plans)
        market.runs["until"] = self.rules.setup.ticks
        market.wares["barred"] = self._barred[:, None]
        return market

    def new_mind(self) -> Mind | None:
        return Mind(**self._mind.allocate()) if self._mind else None


class _Tables:
    """Some tables, each with a row for each of `rows` unless it has a shape of its own."""

    def __init__(
        self,
        kinds: Mapping[str, np.dtype[Any]],
        rows: Rows,
        shapes: Mapping[str, tuple[int, ...]],
    ) -> None:
        self._kinds = kinds
        self._fixed = {name: _table(kinds[name], each) for name, each in rows.items() if each}
        self.shapes = {name: shapes.get(name, (len(rows[name]),)) for name in kinds}

    def allocate(self, *axes: int, narrow: bool = False) -> dict[str, Table]:
        tables = {
            name: _zeros((*axes, *self.shapes[name]), narrowed(row) if narrow else row)
            for name, row in self._kinds.items()
        }
        for name, fixed in self._fixed.items():
            tables[name][list(fixed.dtype.names or ())] = fixed
        return {name: with_attributes(table) for name, table in tables.items()}


def _market(planner: Planner) -> _Tables:
    shapes = {
        "runs": (LANES,),
        "shelves": (len(planner.keys),),
        "receipts": (LANES, len(planner.rows["units"])),
    }
    return _Tables(MARKET_ROWS, market_rows(planner), shapes)


def _mind(rules: Rules) -> _Tables:
    planner = MindPlanner(rules)
    shapes = {
        "outlooks": (OUTLOOKS, planner.outlook_size),
        "stack": (DEEPEST,),
        **dict.fromkeys(("route", "draft", "best", "opening"), (AGENDA_STEPS,)),
        "agendas": (LANES, AGENDA_STEPS),
    }
    return _Tables(MIND_ROWS, planner.rows, shapes)


def _zeros(shape: tuple[int, ...], row: np.dtype[Any]) -> Table:
    """A table that starts on a cache line."""
    memory = np.zeros(math.prod(shape) * row.itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(shape, row, memory, -memory.ctypes.data % CACHE_LINE)


def _table(row: np.dtype[Any], rows: list[Fields]) -> Table:
    return np.array(
        [tuple(each.values()) for each in rows], [(name, row[name]) for name in rows[0]]
    )
