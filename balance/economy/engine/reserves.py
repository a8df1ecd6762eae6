"""Levels and capacities: what enters a key, and the reserves that follow their containers."""

from balance.economy.engine.arithmetic import share_of
from balance.economy.engine.layout import Row, Table
from balance.montecarlo.jit import helper


@helper
def pour(key: Row, lane: int, amount: int) -> None:
    """Raise the level; what exceeds the capacity is waste."""
    offered = key.level[lane] + amount
    level = min(offered, key.capacity[lane])
    key.level[lane] = level
    key.wasted[lane] += offered - level


@helper
def park(unit: Row, lane: int, keeps: Table, keys: Table) -> None:
    """A container that stops takes its share of each pool out of reach."""
    for row in range(unit.keeps.start, unit.keeps.stop):
        keep = keeps[row]
        key = keys[keep.key]
        if keep.amount:
            share = share_of(key.level[lane], keep.amount, key.capacity[lane])
            keeps[keep.vault].parked[lane] = share
            key.level[lane] -= share
            key.capacity[lane] -= keep.amount


@helper
def bring_back(unit: Row, lane: int, keeps: Table, keys: Table) -> None:
    """A container that starts adds its keep, and returns what it parked at any level."""
    for row in range(unit.keeps.start, unit.keeps.stop):
        keep = keeps[row]
        key, vault = keys[keep.key], keeps[keep.vault]
        key.capacity[lane] += keep.amount
        pour(key, lane, vault.parked[lane])
        vault.parked[lane] = 0
