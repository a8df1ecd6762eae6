"""Step 5 of a tick: each active instance takes its turn, all or nothing.

Flags are 0 or 1 in each lane, and are combined with `&` and `|` so that no loop branches.
"""

import numpy as np

from balance.economy.engine.efficiency import spread_output
from balance.economy.engine.layout import NO_TICK, Colony, Row, Table
from balance.economy.engine.reserves import pour
from balance.montecarlo.jit import helper
from balance.montecarlo.streams import below, derive


@helper
def take_turns(colony: Colony, first_lane: int, last_lane: int, tick: int) -> None:
    """Play the turns in the order of `colony.turns`, in lanes that share that order."""
    # Known not to be negative, a lane needs no test before it indexes.
    lanes = range(max(first_lane, 0), last_lane)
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
        _count(batch, unit, tick, lanes)


@helper
def _skip_if_full(batch: Row, outputs: Table, keys: Table, lanes: range) -> None:
    for lane in lanes:
        batch.trying[lane] = 0
    for output in outputs:
        key = keys[output.key]
        for lane in lanes:
            batch.trying[lane] |= batch.ok[lane] & (key.level[lane] < key.capacity[lane])
    for lane in lanes:
        batch.ok[lane] = batch.trying[lane]


@helper
def _check(batch: Row, need: Row, key: Row, lanes: range) -> None:
    threshold = need.threshold
    for lane in lanes:
        missing = batch.trying[lane] & (key.level[lane] < threshold)
        batch.ok[lane] &= ~missing
        need.missed[lane] += missing
        key.dry[lane] |= missing


@helper
def _take(batch: Row, amount: int, key: Row, lanes: range) -> None:
    for lane in lanes:
        # Only a supplied key can be asked for more than it holds.
        key.level[lane] = max(key.level[lane] - (amount if batch.ok[lane] else 0), 0)


@helper
def _give(batch: Row, output: Row, instance: Row, key: Row, lanes: range) -> None:
    for lane in lanes:
        amount = spread_output(output, instance, lane) & -batch.ok[lane]
        pour(key, lane, amount)
        key.produced[lane] += amount
        key.full[lane] |= key.level[lane] == key.capacity[lane]


@helper
def _count(batch: Row, unit: Row, tick: int, lanes: range) -> None:
    for lane in lanes:
        penurie = batch.trying[lane] - batch.ok[lane]
        unit.ok_turns[lane] += batch.ok[lane]
        unit.penurie_turns[lane] += penurie
        latest = np.int32(tick if penurie else NO_TICK)
        unit.first_penurie[lane] = min(unit.first_penurie[lane], latest)


@helper
def shuffle(turns: Table, units: Table, instances: Table, lane: int, tick: int) -> None:
    """Order the turns by a draw of each instance's own, so that others do not affect it.

    The draws are uniform, so a counting sort on their first bits leaves little to insert.
    """
    count = len(turns)
    for turn in turns:
        turn.bucket = 0
    for unit in units:
        unit.priority = derive(derive(instances[unit.instance].stream[lane], tick), 0)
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
