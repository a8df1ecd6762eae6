"""The cycles of a line in one tick: it ends a cycle, delivers, and starts the next.

A line counts time in its own work. Each tick puts `pace` on its `clock`, and each cycle takes
its whole work off as it starts. Below 0, the clock is the work that the cycle still needs; above
0, it is the time left in the tick. So working needs no step of its own.
"""

import numpy as np

from balance.economy.engine.efficiency import expose, rate_cycle
from balance.economy.engine.goods import deliver, make, take
from balance.economy.engine.lanes import Lanes, each, flag, rows, step
from balance.economy.engine.layout import Row, Table
from balance.montecarlo.jit import helper
from balance.montecarlo.streams import derive, uniform


@step
def run_lines(
    batch: Row,
    unit: Row,
    instance: Row,
    tables: tuple[Table, Table, Table, Table, Table, Table],
    lanes: Lanes,
    tick: int,
) -> None:
    """Give each line of a unit one tick, in the lanes that are `awake`."""
    lines, recipes, inputs, lacks, outputs, keys = tables
    for position in rows(unit.lines):
        line = lines[position]
        if unit.seasonal:
            expose(batch.awake, line, line.pace, instance, lanes)
        ended, first_pass = _add_tick(batch, line, lanes), True
        while ended or first_pass:
            first_pass = False
            for row in rows(line.recipes):
                recipe = recipes[row]
                if not (ended and _select_ended(batch, line, np.int32(row), lanes)):
                    continue
                if unit.seasonal:
                    rate_cycle(batch, unit, instance, line, recipe, outputs, keys, lanes)
                # The sure outputs come first, so the flags that a draw changes need no restoring.
                for output in outputs[recipe.outputs.start : recipe.outputs.stop]:
                    if output.probability < 1:
                        _draw(batch, recipe, output, lanes)
                    make(batch, output, instance, keys[output.key], lanes)
            if line.holds:
                deliver(batch, line.outputs, outputs, keys, lanes)

            ended, trying = False, _select_free(batch, line, lanes)
            for row in rows(line.recipes):
                if not trying:
                    break
                recipe = recipes[row]
                _pay(batch, recipe, inputs, keys, lanes)
                if unit.seasonal:
                    expose(batch.ok, line, recipe.work, instance, lanes)
                ended, trying = _start(batch, line, recipe, np.int32(row), lanes)
            if trying:
                for row in rows(line.lacks):
                    _miss(batch, line, lacks[row], keys[lacks[row].key], lanes)
                _starve(batch, line, np.int32(tick), lanes)


@helper
def _add_tick(batch: Row, line: Row, lanes: Lanes) -> bool:
    """Flag the lanes whose cycle has `ended` with this tick's work. Are there any?"""
    pace, found = line.pace, np.int32(0)
    for lane in each(lanes):
        before = line.clock[lane]
        after = before + (pace & batch.awake[lane])
        line.clock[lane], ended = after, np.int32((before & ~after) >> 63)
        batch.ended[lane], found = ended, np.int32(found | ended)
    return bool(found)


@helper
def _select_ended(batch: Row, line: Row, row: np.int32, lanes: Lanes) -> bool:
    """Flag as `ok` the lanes that have ended a cycle of this recipe. Are there any?"""
    found = np.int32(0)
    for lane in each(lanes):
        ok = batch.ended[lane] & flag(line.recipe[lane] == row)
        batch.trying[lane] = batch.ok[lane] = ok
        found = np.int32(found | ok)
    return bool(found)


@helper
def _draw(batch: Row, recipe: Row, output: Row, lanes: Lanes) -> None:
    for lane in each(lanes):
        if batch.trying[lane]:
            bits = derive(derive(batch.stream[lane], output.label), recipe.started[lane])
            batch.ok[lane] = flag(uniform(bits) < output.probability)


@helper
def _select_free(batch: Row, line: Row, lanes: Lanes) -> bool:
    """A blocked lane idles away its time. Flag as `trying` those with time left. Are there any?"""
    holds, found = np.int32(flag(line.holds)), np.int32(0)
    for lane in each(lanes):
        clock = line.clock[lane] & ~(batch.blocked[lane] & holds)
        line.clock[lane], free = clock, np.int32(flag(clock > 0))
        batch.trying[lane] = batch.ok[lane] = free
        batch.ended[lane], found = 0, np.int32(found | free)
    return bool(found)


@helper
def _pay(batch: Row, recipe: Row, inputs: Table, keys: Table, lanes: Lanes) -> None:
    """The lanes that have all that the recipe needs stay `ok`, and pay."""
    for row in rows(recipe.inputs):
        key, threshold = keys[inputs[row].key], inputs[row].threshold
        for lane in each(lanes):
            batch.ok[lane] &= flag(key.level[lane] >= threshold)
    for row in rows(recipe.inputs):
        if inputs[row].amount:
            take(batch, inputs[row].amount, keys[inputs[row].key], lanes)


@helper
def _start(batch: Row, line: Row, recipe: Row, row: np.int32, lanes: Lanes) -> tuple[bool, bool]:
    """Start a cycle in the `ok` lanes. Has any lane `ended` one, and is any still `trying`?"""
    work, any_ended, any_trying = recipe.work, np.int32(0), np.int32(0)
    for lane in each(lanes):
        ok = batch.ok[lane]
        clock = line.clock[lane] - (work & ok)
        ended = np.int32(batch.ended[lane] | (ok & flag(clock >= 0)))
        trying = np.int32(batch.trying[lane] & ~ok)
        line.clock[lane], line.recipe[lane] = clock, (row & ok) | (line.recipe[lane] & ~ok)
        recipe.started[lane] -= ok
        batch.ended[lane], batch.trying[lane], batch.ok[lane] = ended, trying, trying
        any_ended, any_trying = np.int32(any_ended | ended), np.int32(any_trying | trying)
    return bool(any_ended), bool(any_trying)


@helper
def _miss(batch: Row, line: Row, lack: Row, key: Row, lanes: Lanes) -> None:
    threshold = lack.threshold
    for lane in each(lanes):
        missing = batch.trying[lane] & flag(key.level[lane] < threshold)
        lack.missed[lane] += line.clock[lane] & missing
        key.dry[lane] |= missing


@helper
def _starve(batch: Row, line: Row, tick: np.int32, lanes: Lanes) -> None:
    """The lanes that are still `trying` are starved for the rest of the tick."""
    for lane in each(lanes):
        trying, first = batch.trying[lane], line.first_penurie[lane]
        line.first_penurie[lane] = first if first else tick & trying
        line.starved[lane] += line.clock[lane] & trying
        line.clock[lane] &= ~trying
