"""What moves in and out of keys: inputs, outputs, and the reserves that follow their containers.

A step over lanes acts in those that `batch.ok` flags. Flags stand in for conditions, so that no
such loop branches.
"""

import numpy as np

from balance.economy.engine.kernels.arithmetic import own_draw, share_of, spread_luck
from balance.economy.engine.kernels.lanes import Lanes, each, flag, rows, sweep
from balance.economy.engine.kernels.tables import Colony, Row, Table
from balance.montecarlo.compiling import helper, inlined


@sweep
def take(batch: Row, amount: int, key: Row, lanes: Lanes) -> None:
    for lane in each(lanes):
        key.level[lane] -= amount & batch.ok[lane]
    if key.supplied:
        for lane in each(lanes):
            key.level[lane] = max(key.level[lane], 0)


@helper
def draw_luck(batch: Row, instance: Row, lanes: Lanes) -> None:
    """For the spread of an instance that is not `watched`, and so has not drawn in this tick."""
    label = instance.label
    for lane in each(lanes):
        instance.luck[lane] = spread_luck(own_draw(batch.dice[lane], label))


@sweep
def make(batch: Row, output: Row, instance: Row, key: Row, holds: bool, lanes: Lanes) -> None:
    """Make one output. One who `holds` it does so until `deliver` finds room for it."""
    if holds:
        output.in_hand = True
    if output.small:
        middle, swing = output.middle, np.int64(output.swing)
        for lane in each(lanes):
            amount = np.uint32((middle + swing * instance.luck[lane]) >> 32)
            _credit(output, holds, key, lane, np.uint32(amount & np.uint32(batch.ok[lane])))
    else:
        for lane in each(lanes):
            varying = int(output.offset[lane] + output.width[lane] * instance.luck[lane])
            _credit(output, holds, key, lane, (output.whole[lane] + varying) & batch.ok[lane])


@helper
def _credit(output: Row, holds: bool, key: Row, lane: int, amount: int | np.uint32) -> None:
    key.produced[lane] += amount
    if holds:
        output.held[lane] += amount
    else:
        offered, capacity = key.level[lane] + amount, key.capacity[lane]
        key.level[lane] = capacity if offered >= capacity else offered
        key.full[lane] |= flag(offered >= capacity)


@inlined
def deliver(colony: Colony, span: Row, time: Table, lanes: Lanes) -> None:
    """The lanes that are `awake` hand over what fits. One that still holds any has no `time`."""
    for row in rows(span):
        output = colony.outputs[row]
        if output.in_hand:
            _deliver(colony.batch[0].awake, output, colony.keys[output.key], time, lanes)


@sweep
def _deliver(awake: Table, output: Row, key: Row, time: Table, lanes: Lanes) -> None:
    left = 0
    for lane in each(lanes):
        held, level, capacity = output.held[lane], key.level[lane], key.capacity[lane]
        offered = level + (held & awake[lane])
        reached = capacity if offered > capacity else offered
        key.level[lane], output.held[lane] = reached, held - (reached - level)
        key.full[lane] |= flag(offered >= capacity)
        time[lane] &= ~flag(offered > capacity)
        left |= output.held[lane]
    # A step on one lane knows nothing of the others.
    output.in_hand = left != 0 or isinstance(lanes, tuple)


@helper
def pour(key: Row, lane: int, amount: int) -> None:
    """Raise the level, up to the capacity."""
    key.level[lane] = min(key.level[lane] + amount, key.capacity[lane])


@helper
def end_stretch(key: Row, lane: int, tick: int) -> None:
    """Book the ticks before this one at the present capacity, which spares a division a tick."""
    history, capacity = key.history[lane], key.capacity[lane]
    ticks = tick - 1 - history.ticks_booked
    if key.pool and capacity > 0:
        history.capacity_ticks += ticks
        history.saturated_ticks += key.stretch_full[lane]
        history.summed_fill += min(key.stretch_level[lane] / capacity, ticks)
        history.summed_capacity += float(capacity) * ticks
    history.ticks_booked, key.stretch_full[lane], key.stretch_level[lane] = tick - 1, 0, 0.0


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
