"""Step 5 of a tick: each active instance takes its turn, all or nothing.

Flags stand in for conditions, so that no loop over lanes branches.
"""

import numba
import numpy as np

from balance.economy.engine.lanes import Lanes, first_lanes, flag, lane_step
from balance.economy.engine.layout import Colony, Row, Table
from balance.montecarlo.jit import helper


@helper
def take_turns(colony: Colony, lanes: Lanes, tick: int) -> None:
    """Play the turns in the order of `colony.turns`, in lanes that share that order."""
    batch, keys = colony.batch[0], colony.keys
    for turn in colony.turns:
        unit = colony.units[turn.unit]
        if unit.active_lanes == 0:
            continue
        instance = colony.instances[unit.instance]
        needs = range(np.uint64(unit.needs.start), np.uint64(unit.needs.stop))
        outputs = range(np.uint64(unit.outputs.start), np.uint64(unit.outputs.stop))

        _call_up(batch, unit, lanes)
        if instance.idle_when_full and len(outputs):
            _skip_if_full(batch, colony.outputs[outputs.start : outputs.stop], keys, lanes)
        for row in needs:
            need = colony.needs[row]
            _check(batch, need, keys[need.key], lanes)
        for row in needs:
            need = colony.needs[row]
            if need.amount:
                _take(batch, need.amount, keys[need.key], lanes)
        for row in outputs:
            output = colony.outputs[row]
            _give(batch, output, instance, keys[output.key], lanes)
        _count(batch, unit, np.int32(tick), lanes)


@lane_step
def _call_up(batch: Row, unit: Row, lanes: Lanes) -> None:
    for lane in lanes:
        batch.trying[lane] = batch.ok[lane] = unit.active[lane]


@helper
def _skip_if_full(batch: Row, outputs: Table, keys: Table, lanes: Lanes) -> None:
    for lane in lanes:
        batch.trying[lane] = 0
    for output in outputs:
        key = keys[output.key]
        for lane in lanes:
            batch.trying[lane] |= batch.ok[lane] & flag(key.level[lane] < key.capacity[lane])
    for lane in lanes:
        batch.ok[lane] = batch.trying[lane]


@lane_step
def _check(batch: Row, need: Row, key: Row, lanes: Lanes) -> None:
    threshold = need.threshold
    for lane in lanes:
        missing = batch.trying[lane] & flag(key.level[lane] < threshold)
        batch.ok[lane] &= ~missing
        need.missed[lane] -= missing
        key.dry[lane] |= missing


@lane_step
def _take(batch: Row, amount: int, key: Row, lanes: Lanes) -> None:
    if amount < 2**31:  # twice as many lanes fit in a vector
        for lane in lanes:
            key.level[lane] -= np.uint32(np.int32(amount) & batch.ok[lane])
    else:
        for lane in lanes:
            key.level[lane] -= amount & batch.ok[lane]
    if key.supplied:
        for lane in lanes:
            key.level[lane] = max(key.level[lane], 0)


@lane_step
def _give(batch: Row, output: Row, instance: Row, key: Row, lanes: Lanes) -> None:
    if output.small:
        middle, swing = output.middle, np.int64(output.swing)
        for lane in lanes:
            amount = np.uint32((middle + swing * instance.luck[lane]) >> 32)
            _credit(key, lane, np.uint32(amount & np.uint32(batch.ok[lane])))
    else:
        for lane in lanes:
            varying = int(output.offset[lane] + output.width[lane] * instance.luck[lane])
            _credit(key, lane, (output.whole[lane] + varying) & batch.ok[lane])


@numba.njit(inline="always")  # early, so that it shares what `lane_step` knows
def _credit(key: Row, lane: int, amount: int) -> None:
    offered, capacity = key.level[lane] + amount, key.capacity[lane]
    key.level[lane] = capacity if offered >= capacity else offered
    key.full[lane] |= flag(offered >= capacity)
    key.produced[lane] += amount


@lane_step
def _count(batch: Row, unit: Row, tick: np.int32, lanes: Lanes) -> None:
    if unit.needs.start == unit.needs.stop:
        for lane in lanes:
            unit.ok_turns[lane] -= batch.ok[lane]
        return
    for lane in lanes:
        unit.ok_turns[lane] -= batch.ok[lane]
        # It follows the ticks until there is a penurie.
        first = unit.first_penurie[lane]
        unit.first_penurie[lane] = first if unit.penurie_turns[lane] else tick
        unit.penurie_turns[lane] -= batch.trying[lane] & ~batch.ok[lane]


@helper
def open_turns(keys: Table, lanes: int) -> None:
    for key in keys:
        if key.used & key.pool:
            for lane in first_lanes(lanes):
                key.full[lane] = flag(key.level[lane] == key.capacity[lane])


@helper
def close_turns(keys: Table, lanes: int) -> None:
    for key in keys:
        if key.used:
            for lane in first_lanes(lanes):
                key.dry_ticks[lane] -= key.dry[lane]
                key.dry[lane] = 0
        if key.used & key.pool:
            for lane in first_lanes(lanes):
                key.stretch_full[lane] -= key.full[lane]
            for lane in first_lanes(lanes):  # joined to the loop above, neither is vectorised
                key.stretch_level[lane] += key.level[lane]
