"""The cycles of a line in one tick: it ends a cycle, delivers, and starts the next.

A line counts time in its own work. Each tick puts `pace` on its `clock`, and each cycle takes
its whole work off as it starts. Below 0, the clock is the work that the cycle still needs; above
0, it is the time left in the tick. So working needs no step of its own.
"""

import numpy as np

from balance.economy.engine.kernels.efficiency import expose, rate_cycle
from balance.economy.engine.kernels.goods import deliver, draw_luck, make, take
from balance.economy.engine.kernels.lanes import Lanes, each, flag, rows, sweep
from balance.economy.engine.kernels.tables import Colony, Row
from balance.montecarlo.compiling import helper, inlined
from balance.montecarlo.streams import derive, uniform


@inlined
def run_lines(colony: Colony, unit: Row, instance: Row, lanes: Lanes, tick: int) -> None:
    """Give each line of a unit one tick, in the lanes that are `awake`."""
    batch = colony.batch[0]
    for position in rows(unit.lines):
        line = colony.lines[position]
        if unit.seasonal:
            expose(batch.awake, line, line.pace, instance, lanes)
        ended, first_pass = _add_tick(batch, line, lanes), True
        while ended or first_pass:
            if ended:
                if unit.draws_luck:
                    draw_luck(batch, instance, lanes)
                _end_cycles(colony, unit, instance, line, lanes)
            if line.holds:
                deliver(colony, line.outputs, line.clock, lanes)
            if not _select_free(batch, line, lanes):
                break
            _start_cycles(colony, unit, instance, line, lanes, tick)
            ended, first_pass = line.quick and _end_at_once(batch, line, lanes), False


@inlined
def _end_cycles(colony: Colony, unit: Row, instance: Row, line: Row, lanes: Lanes) -> None:
    batch, keys = colony.batch[0], colony.keys
    for row in rows(line.recipes):
        recipe = colony.recipes[row]
        if len(rows(line.recipes)) > 1 and not _select_ended(batch, line, np.int32(row), lanes):
            continue
        if unit.seasonal:
            rate_cycle(batch, unit, instance, line, recipe, colony.outputs, keys, lanes)
        # The sure outputs come first, so the flags that a draw changes need no restoring.
        for made in rows(recipe.outputs):
            output = colony.outputs[made]
            if output.probability < 1:
                _draw(batch, line, recipe, np.int32(row), output, lanes)
            make(batch, output, instance, keys[output.key], output.holds, lanes)


@inlined
def _start_cycles(
    colony: Colony, unit: Row, instance: Row, line: Row, lanes: Lanes, tick: int
) -> None:
    """Each lane that is `trying` starts the first recipe that it can pay for, or is starved."""
    batch, keys, inputs = colony.batch[0], colony.keys, colony.inputs
    for row in rows(line.recipes):
        recipe, found = colony.recipes[row], True
        if row > line.recipes.start:
            _try_again(batch, lanes)
        for need in rows(recipe.inputs):
            found = _select_having(batch, inputs[need].threshold, keys[inputs[need].key], lanes)
        if not found:
            continue
        for need in rows(recipe.inputs):
            if inputs[need].amount:
                take(batch, inputs[need].amount, keys[inputs[need].key], lanes)
        if unit.seasonal:
            expose(batch.ok, line, recipe.work, instance, lanes)
        if not _start(batch, line, recipe, np.int32(row), lanes):
            return
    _starve(batch, line, np.int32(tick), lanes)
    for row in rows(line.lacks):
        lack = colony.lacks[row]
        _miss(batch, lack, keys[lack.key], lanes)


@sweep
def _add_tick(batch: Row, line: Row, lanes: Lanes) -> bool:
    """Flag the lanes whose cycle has `ended` with this tick's work. Are there any?"""
    pace, found = line.pace, np.int32(0)
    for lane in each(lanes):
        before = line.clock[lane]
        after = before + (pace & batch.awake[lane])
        line.clock[lane], ended = after, np.int32((before & ~after) >> 63)
        batch.ended[lane] = batch.ok[lane] = ended
        found = np.int32(found | ended)
    return bool(found)


@sweep
def _select_ended(batch: Row, line: Row, row: np.int32, lanes: Lanes) -> bool:
    """Flag as `ok` the lanes that have ended a cycle of this recipe. Are there any?"""
    found = np.int32(0)
    for lane in each(lanes):
        ok = batch.ended[lane] & flag(line.recipe[lane] == row)
        batch.ok[lane] = ok
        found = np.int32(found | ok)
    return bool(found)


@sweep
def _draw(batch: Row, line: Row, recipe: Row, row: np.int32, output: Row, lanes: Lanes) -> None:
    label, probability = output.label, output.probability
    for lane in each(lanes):
        bits = derive(derive(batch.stream[lane], label), recipe.started[lane])
        ended = batch.ended[lane] & flag(line.recipe[lane] == row)
        batch.ok[lane] = ended & flag(uniform(bits) < probability)


@sweep
def _select_free(batch: Row, line: Row, lanes: Lanes) -> bool:
    """Flag as `trying` the lanes with time left. Are there any?"""
    found = np.int32(0)
    for lane in each(lanes):
        free = np.int32(flag(line.clock[lane] > 0))
        batch.trying[lane] = batch.ok[lane] = batch.ended[lane] = free
        found = np.int32(found | free)
    return bool(found)


@helper
def _try_again(batch: Row, lanes: Lanes) -> None:
    for lane in each(lanes):
        batch.ok[lane] = batch.trying[lane]


@sweep
def _select_having(batch: Row, threshold: int, key: Row, lanes: Lanes) -> bool:
    """The lanes that have so much of the key stay `ok`. Are there any?"""
    found = np.int32(0)
    for lane in each(lanes):
        ok = np.int32(batch.ok[lane] & flag(key.level[lane] >= threshold))
        batch.ok[lane], found = ok, np.int32(found | ok)
    return bool(found)


@sweep
def _start(batch: Row, line: Row, recipe: Row, row: np.int32, lanes: Lanes) -> bool:
    """Start a cycle in the `ok` lanes. Is any other still `trying`?"""
    work, found = recipe.work, np.int32(0)
    for lane in each(lanes):
        ok = batch.ok[lane]
        line.clock[lane] -= work & ok
        trying = np.int32(batch.trying[lane] & ~ok)
        line.recipe[lane] = (row & ok) | (line.recipe[lane] & ~ok)
        recipe.started[lane] -= ok
        batch.trying[lane], found = trying, np.int32(found | trying)
    return bool(found)


@sweep
def _starve(batch: Row, line: Row, tick: np.int32, lanes: Lanes) -> None:
    """The lanes that are still `trying` have `lost` the rest of the tick."""
    for lane in each(lanes):
        trying, first = batch.trying[lane], line.first_penurie[lane]
        line.first_penurie[lane] = first | (tick & trying & flag(first == 0))
        batch.lost[lane] = lost = line.clock[lane] & trying
        line.starved[lane] += lost
        line.clock[lane] -= lost


@sweep
def _miss(batch: Row, lack: Row, key: Row, lanes: Lanes) -> None:
    threshold = lack.threshold
    for lane in each(lanes):
        missing = flag(key.level[lane] < threshold)
        lack.missed[lane] += batch.lost[lane] & missing
        key.dry[lane] |= batch.trying[lane] & missing


@sweep
def _end_at_once(batch: Row, line: Row, lanes: Lanes) -> bool:
    """Of the lanes that were free, keep as `ended` those whose new cycle has. Are there any?"""
    found = np.int32(0)
    for lane in each(lanes):
        ended = np.int32(batch.ended[lane] & ~batch.trying[lane] & flag(line.clock[lane] >= 0))
        batch.ended[lane] = batch.ok[lane] = ended
        found = np.int32(found | ended)
    return bool(found)
