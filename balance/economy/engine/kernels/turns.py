"""Step 5 of a tick: keys spoil, then each active instance takes its turn.

A turn pays for the whole tick, all or nothing. Where a cycle is exactly that tick, the turn pays
its inputs and makes its outputs. Any other turn pays the upkeep, and `lines` plays the cycles.
"""

from functools import partial

import numpy as np

from balance.economy.engine.kernels.arithmetic import share_of
from balance.economy.engine.kernels.goods import deliver, draw_luck, make, take
from balance.economy.engine.kernels.lanes import Lanes, Needed, each, flag, prefetch, rows, sweep
from balance.economy.engine.kernels.lines import run_lines
from balance.economy.engine.kernels.tables import Colony, Row, Table
from balance.montecarlo.compiling import helper, inlined
from balance.montecarlo.streams import below, derive

# The rows of more outgrow the processor's cache.
_CACHED_TURNS = 300


@partial(helper, apart=True)
def take_turns(colony: Colony, lanes: Lanes, timed: Needed, tick: int) -> None:
    """Play the turns in the order of `colony.turns`, in lanes that share that order."""
    batch = colony.batch[0]
    for position in range(len(colony.turns)):
        if len(colony.turns) > _CACHED_TURNS and not isinstance(lanes, tuple):
            _look_ahead(colony, position)
        unit = colony.units[colony.turns[position].unit]
        if unit.active_lanes == 0:
            continue
        instance = colony.instances[unit.instance]
        if timed is not None:  # noqa: SIM102 - the compiler drops only a whole branch
            if unit.timed:
                _pay_upkeep(colony, unit, lanes, tick)
                run_lines(colony, unit, instance, lanes, tick)
                continue
        if unit.holds:
            _call_up(batch, unit, lanes)
            deliver(colony, unit.outputs, batch.free, lanes)
            _idle_if_blocked(batch, unit, lanes)
            _play_cycle(colony, unit, instance, batch.trying, True, lanes, tick)
            deliver(colony, unit.outputs, batch.free, lanes)
        else:
            _play_cycle(colony, unit, instance, unit.active, False, lanes, tick)


@inlined
def _play_cycle(
    colony: Colony, unit: Row, instance: Row, trying: Table, may_hold: bool, lanes: Lanes, tick: int
) -> None:
    """The lanes that are `trying`, and can pay for a cycle of one tick, make its outputs."""
    batch = colony.batch[0]
    _pay_needs(colony, unit, trying, lanes, tick)
    if unit.draws_luck:
        draw_luck(batch, instance, lanes)
    for row in rows(unit.outputs):
        output = colony.outputs[row]
        make(batch, output, instance, colony.keys[output.key], may_hold & output.holds, lanes)


@inlined
def _look_ahead(colony: Colony, position: int) -> None:
    """Fetch what the next turns touch, in stages: a row tells where the next ones are."""
    turns, units, keys = colony.turns, colony.units, colony.keys
    if position + 6 >= len(turns):
        return
    prefetch(units[turns[position + 6].unit])
    unit = units[turns[position + 4].unit]
    for row in rows(unit.needs):
        prefetch(colony.needs[row])
    for row in rows(unit.outputs):
        prefetch(colony.outputs[row])
    unit = units[turns[position + 2].unit]
    prefetch(unit.active)
    prefetch(unit.penurie_turns)
    prefetch(unit.first_penurie)
    prefetch(colony.instances[unit.instance].luck)
    for row in rows(unit.needs):
        need = colony.needs[row]
        key = keys[need.key]
        prefetch(need.missed)
        prefetch(key)
        prefetch(key.level)
        prefetch(key.dry)
    for row in rows(unit.outputs):
        key = keys[colony.outputs[row].key]
        prefetch(key.level)
        prefetch(key.capacity)
        prefetch(key.produced)
        prefetch(key.full)


@inlined
def _pay_needs(colony: Colony, unit: Row, trying: Table, lanes: Lanes, tick: int) -> None:
    """The lanes that are `trying` pay for the tick, and are `ok` if they could."""
    batch, keys = colony.batch[0], colony.keys
    _copy_flags(trying, batch.ok, lanes)
    for row in rows(unit.needs):
        need = colony.needs[row]
        _check(trying, batch.ok, need, keys[need.key], lanes)
    for row in rows(unit.needs):
        need = colony.needs[row]
        if need.amount:
            take(batch, need.amount, keys[need.key], lanes)
    if unit.needs.start < unit.needs.stop:
        _count_penurie(
            trying, batch.ok, unit.penurie_turns, unit.first_penurie, np.int32(tick), lanes
        )


@inlined
def _pay_upkeep(colony: Colony, unit: Row, lanes: Lanes, tick: int) -> None:
    """Leave `awake` the lanes in which the unit is active, and has paid any upkeep."""
    batch = colony.batch[0]
    if unit.needs.start == unit.needs.stop:
        _copy_flags(unit.active, batch.awake, lanes)
    else:
        _pay_needs(colony, unit, unit.active, lanes, tick)
        _copy_flags(batch.ok, batch.awake, lanes)


@sweep
def _copy_flags(source: Table, target: Table, lanes: Lanes) -> None:
    for lane in each(lanes):
        target[lane] = source[lane]


@sweep
def _call_up(batch: Row, unit: Row, lanes: Lanes) -> None:
    for lane in each(lanes):
        batch.awake[lane] = batch.free[lane] = unit.active[lane]


@sweep
def _idle_if_blocked(batch: Row, unit: Row, lanes: Lanes) -> None:
    for lane in each(lanes):
        unit.idle_turns[lane] -= batch.awake[lane] & ~batch.free[lane]
        batch.trying[lane] = batch.free[lane]


@sweep
def _check(trying: Table, ok: Table, need: Row, key: Row, lanes: Lanes) -> None:
    threshold = need.threshold
    for lane in each(lanes):
        missing = trying[lane] & flag(key.level[lane] < threshold)
        ok[lane] &= ~missing
        need.missed[lane] -= missing
        key.dry[lane] |= missing


@sweep
def _count_penurie(
    trying: Table, ok: Table, turns: Table, first: Table, tick: np.int32, lanes: Lanes
) -> None:
    for lane in each(lanes):
        # It follows the ticks until there is a penurie.
        earlier = first[lane]
        first[lane] = earlier if turns[lane] else tick
        turns[lane] -= trying[lane] & ~ok[lane]


@helper
def open_turns(keys: Table, lanes: Lanes) -> None:
    for key in keys:
        if key.decay.parts:
            for lane in each(lanes):
                _spoil(key, lane)
        if key.used & key.pool:
            for lane in each(lanes):
                key.full[lane] = flag(key.level[lane] == key.capacity[lane])


@helper
def _spoil(key: Row, lane: int) -> None:
    level, parts, whole = key.level[lane], key.decay.parts, key.decay.whole
    lost = level // whole * parts + share_of(level % whole, parts, whole)
    key.level[lane] -= lost
    key.wasted[lane] += lost


@helper
def close_turns(keys: Table, lanes: Lanes) -> None:
    for key in keys:
        if key.used:
            for lane in each(lanes):
                key.dry_ticks[lane] -= key.dry[lane]
                key.dry[lane] = 0
        if key.used & key.pool:
            for lane in each(lanes):
                key.stretch_full[lane] -= key.full[lane]
            for lane in each(lanes):  # joined to the loop above, neither is vectorised
                key.stretch_level[lane] += key.level[lane]


@helper
def shuffle(turns: Table, stream: np.uint64) -> None:
    """Order the turns by a draw of each instance's own, so that others do not affect it.

    The draws are uniform, so a counting sort on their first bits leaves little to insert.
    """
    count = len(turns)
    for turn in turns:
        turn.bucket = 0
    for turn in turns:
        turn.draw = derive(stream, turn.label)
        turns[np.uint64(below(turn.draw, count))].bucket += 1
    start = 0
    for turn in turns:
        start, turn.bucket = start + turn.bucket, start
        turn.priority = 0
    for row in range(count):
        priority = turns[row].draw
        bucket = turns[np.uint64(below(priority, count))]
        place = bucket.bucket
        bucket.bucket += 1
        while place > 0 and turns[np.uint64(place - 1)].priority > priority:
            earlier, later = turns[np.uint64(place - 1)], turns[np.uint64(place)]
            later.unit, later.priority = earlier.unit, earlier.priority
            place -= 1
        turns[np.uint64(place)].unit, turns[np.uint64(place)].priority = row, priority
