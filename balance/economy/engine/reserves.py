"""Levels and capacities: what enters a key, and the reserves that follow their containers."""

from balance.economy.engine.arithmetic import share_of
from balance.economy.engine.layout import Row, Table
from balance.montecarlo.compiling import helper


@helper
def pour(key: Row, lane: int, amount: int) -> None:
    """Raise the level, up to the capacity."""
    key.level[lane] = min(key.level[lane] + amount, key.capacity[lane])


@helper
def end_stretch(key: Row, lane: int, tick: int) -> None:
    """Book the ticks before this one at the present capacity, which spares a division a tick."""
    capacity, ticks = key.capacity[lane], tick - key.stretch_start[lane]
    if key.pool and capacity > 0:
        key.capacity_ticks[lane] += ticks
        key.saturated_ticks[lane] += key.stretch_full[lane]
        key.summed_fill[lane] += min(key.stretch_level[lane] / capacity, ticks)
        key.summed_capacity[lane] += float(capacity) * ticks
    key.stretch_start[lane], key.stretch_full[lane], key.stretch_level[lane] = tick, 0, 0.0


@helper
def park(unit: Row, lane: int, tick: int, keeps: Table, keys: Table) -> None:
    """A container that stops takes its share of each pool out of reach."""
    for row in range(unit.keeps.start, unit.keeps.stop):
        keep = keeps[row]
        key = keys[keep.key]
        if keep.amount:
            end_stretch(key, lane, tick)
            share = share_of(key.level[lane], keep.amount, key.capacity[lane])
            keeps[keep.vault].parked[lane] = share
            key.level[lane] -= share
            key.capacity[lane] -= keep.amount


@helper
def bring_back(unit: Row, lane: int, tick: int, keeps: Table, keys: Table) -> None:
    """A container that starts adds its keep, and returns what it parked at any level."""
    for row in range(unit.keeps.start, unit.keeps.stop):
        keep = keeps[row]
        key, vault = keys[keep.key], keeps[keep.vault]
        end_stretch(key, lane, tick)
        key.capacity[lane] += keep.amount
        pour(key, lane, vault.parked[lane])
        vault.parked[lane] = 0
