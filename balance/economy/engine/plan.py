"""The engine's tables for one colony: their shapes, and what is the same in every run."""

import math
from typing import Any

import numpy as np

from balance.economy.engine.bounds import refuse_unplayable
from balance.economy.engine.layout import CACHE_LINE, LANES, ROWS, Colony, Table, with_attributes
from balance.economy.engine.planner import Fields, Planner, positions
from balance.economy.engine.subjects import Subjects
from balance.economy.rules import Rules
from balance.economy.rules.bounds import most_cycles


class Plan:
    """What is the same in every run. Raises a `DataError` if the engine cannot hold the model."""

    def __init__(self, rules: Rules) -> None:
        self.totals = refuse_unplayable(rules)
        self.subjects = Subjects.of(rules)
        planner = Planner(rules, self.subjects)
        self.turn_work = sum(
            unit.entry.count.max * max(most_cycles(unit, 1), len(unit.lines))
            for unit in rules.units
        )
        self.has_chance = planner.has_chance
        accounts = positions(self.subjects.buildings)
        self.shortage_buildings = np.array(
            [accounts[name] for name, _ in self.subjects.shortages], int
        )
        self.fixed = {name: _table(ROWS[name], rows) for name, rows in planner.rows.items() if rows}
        instances = len(planner.rows["instances"])
        self.shapes: dict[str, tuple[int, ...]] = {
            **{name: (len(planner.rows[name]),) for name in ROWS},
            "lives": (instances, LANES),
            "calls": (instances,),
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
        return Colony(**{name: with_attributes(table) for name, table in tables.items()})


def _zeros(shape: tuple[int, ...], row: np.dtype[Any]) -> Table:
    """A table that starts on a cache line."""
    memory = np.zeros(math.prod(shape) * row.itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(shape, row, memory, -memory.ctypes.data % CACHE_LINE)


def _table(row: np.dtype[Any], rows: list[Fields]) -> Table:
    return np.array(
        [tuple(each.values()) for each in rows], [(name, row[name]) for name in rows[0]]
    )
