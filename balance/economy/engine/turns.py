"""Step 5 of a tick: each active instance takes its turn, all or nothing.

A flag is 0 or -1, all bits set, so that no loop branches: `amount & flag` is the amount or
nothing, and `count -= flag` counts.
"""

import numpy as np

from balance.economy.engine.arithmetic import lane_range
from balance.economy.engine.layout import Colony, Row, Table
from balance.montecarlo.jit import helper
from balance.montecarlo.streams import below, derive


@helper
def take_turns(colony: Colony, first_lane: int, last_lane: int, tick: int) -> None:
    """Play the turns in the order of `colony.turns`, in lanes that share that order."""
    lanes = lane_range(first_lane, last_lane)
    batch, keys = colony.batch[0], colony.keys
    for turn in colony.turns:
        unit = colony.units[turn.unit]
        if unit.active_lanes == 0:
            continue
        instance = colony.instances[unit.instance]
        needs = colony.needs[unit.needs.start : unit.needs.stop]
        outputs = colony.outputs[unit.outputs.start : unit.outputs.stop]

        for lane in lanes:
            batch.trying[lane] = batch.ok[lane] = unit.active[lane]
        if instance.idle_when_full and len(outputs):
            _skip_if_full(batch, outputs, keys, lanes)
        for need in needs:
            _check(batch, need, keys[need.key], lanes)
        for need in needs:
            if need.amount:
                _take(batch, need.amount, keys[need.key], lanes)
        for output in outputs:
            _give(batch, output, instance, keys[output.key], lanes)
        for lane in lanes:
            unit.ok_turns[lane] -= batch.ok[lane]
        if len(needs):
            _count_penurie(batch, unit, tick, lanes)


@helper
def _skip_if_full(batch: Row, outputs: Table, keys: Table, lanes: range) -> None:
    for lane in lanes:
        batch.trying[lane] = 0
    for output in outputs:
        key = keys[output.key]
        for lane in lanes:
            batch.trying[lane] |= batch.ok[lane] & _flag(key.level[lane] < key.capacity[lane])
    for lane in lanes:
        batch.ok[lane] = batch.trying[lane]


@helper
def _check(batch: Row, need: Row, key: Row, lanes: range) -> None:
    threshold = need.threshold
    for lane in lanes:
        missing = batch.trying[lane] & _flag(key.level[lane] < threshold)
        batch.ok[lane] &= ~missing
        need.missed[lane] -= missing
        key.dry[lane] |= missing


@helper
def _take(batch: Row, amount: int, key: Row, lanes: range) -> None:
    for lane in lanes:
        key.level[lane] -= amount & batch.ok[lane]
    if key.supplied:
        for lane in lanes:
            key.level[lane] = max(key.level[lane], 0)


@helper
def _give(batch: Row, output: Row, instance: Row, key: Row, lanes: range) -> None:
    alike, whole, offset, width = output.alike, output.whole[0], output.offset[0], output.width[0]
    for lane in lanes:
        if not alike:
            whole, offset, width = output.whole[lane], output.offset[lane], output.width[lane]
        amount = (whole + int(offset + width * instance.luck[lane])) & batch.ok[lane]
        offered, capacity = key.level[lane] + amount, key.capacity[lane]
        key.level[lane] = offered if offered < capacity else capacity
        key.full[lane] |= ~_flag(offered < capacity)
        key.produced[lane] += amount


@helper
def _count_penurie(batch: Row, unit: Row, tick: int, lanes: range) -> None:
    for lane in lanes:
        # It follows the ticks until there is a penurie.
        first = unit.first_penurie[lane]
        unit.first_penurie[lane] = first if unit.penurie_turns[lane] else np.int32(tick)
        unit.penurie_turns[lane] -= batch.trying[lane] & ~batch.ok[lane]


@helper
def _flag(holds: bool) -> int:
    return -1 if holds else 0


@helper
def open_turns(keys: Table, lanes: int) -> None:
    for key in keys:
        if key.used & key.pool:
            for lane in lane_range(0, lanes):
                key.full[lane] = _flag(key.level[lane] == key.capacity[lane])


@helper
def close_turns(keys: Table, lanes: int) -> None:
    for key in keys:
        if key.used:
            for lane in lane_range(0, lanes):
                key.dry_ticks[lane] -= key.dry[lane]
                key.dry[lane] = 0
                key.stretch_full[lane] -= key.full[lane]
        if key.used & key.pool:
            for lane in lane_range(0, lanes):
                key.stretch_level[lane] += key.level[lane]


@helper
def shuffle(turns: Table, units: Table, instances: Table, stream: np.uint64) -> None:
    """Order the turns by a draw of each instance's own, so that others do not affect it.

    The draws are uniform, so a counting sort on their first bits leaves little to insert.
    """
    count = len(turns)
    for turn in turns:
        turn.bucket = 0
    for unit in units:
        unit.priority = derive(stream, instances[unit.instance].label)
        turns[below(unit.priority, count)].bucket += 1
    start = 0
    for turn in turns:
        start, turn.bucket = start + turn.bucket, start
        turn.priority = 0
    for row in range(count):
        priority = units[row].priority
        bucket = turns[below(priority, count)]
        place = bucket.bucket
        bucket.bucket += 1
        while place > 0 and turns[place - 1].priority > priority:
            turns[place].unit, turns[place].priority = (
                turns[place - 1].unit,
                turns[place - 1].priority,
            )
            place -= 1
        turns[place].unit, turns[place].priority = row, priority
