"""The cycles of a line in one tick: it works, ends a cycle, delivers, and starts the next.

Time is counted in the line's own work, of which a tick holds `line.pace`. `batch.time` is what
each lane has left of the tick. A lane that has time left after working has no cycle under way.
"""

import numpy as np

from balance.economy.engine.efficiency import expose, rate_cycle
from balance.economy.engine.goods import deliver, make, take
from balance.economy.engine.lanes import Lanes, flag, lane_step, rows
from balance.economy.engine.layout import Row, Table
from balance.montecarlo.jit import helper
from balance.montecarlo.streams import derive, uniform

# What `_work` found in any lane.
_ENDED, _TIME_LEFT = 1, 2


@helper
def run_lines(
    batch: Row,
    unit: Row,
    instance: Row,
    works: tuple[Table, Table, Table, Table],
    outputs: Table,
    keys: Table,
    lanes: Lanes,
    tick: int,
) -> None:
    """Give each line of a unit one tick, in the lanes that are `awake`."""
    lines, recipes, inputs, lacks = works
    for position in rows(unit.lines):
        line = lines[position]
        _open(batch, line, lanes)
        while True:
            if unit.seasonal:
                expose(batch, line, instance, lanes)
            found = _work(batch, line, lanes)
            if not found:
                break
            if found & _ENDED:
                for row in rows(line.recipes):
                    recipe = recipes[row]
                    if _ends(batch, line, recipe, np.int32(row), lanes):
                        _make_outputs(batch, unit, instance, line, recipe, outputs, keys, lanes)
            if line.holds:
                deliver(batch, line.outputs, outputs, keys, lanes)
            if not _free(batch, line, lanes):
                break
            if _start_any(batch, line, recipes, inputs, keys, lanes):
                continue
            for row in rows(line.lacks):
                lack = lacks[row]
                _miss(batch, lack, keys[lack.key], lanes)
            _starve(batch, line, np.int32(tick), lanes)


@lane_step
def _open(batch: Row, line: Row, lanes: Lanes) -> None:
    pace = line.pace
    for lane in lanes:
        batch.time[lane] = pace & batch.awake[lane]


@lane_step
def _work(batch: Row, line: Row, lanes: Lanes) -> int:
    """Work until the cycle or the tick ends, and flag the lanes whose cycle has `ended`."""
    ended, time_left = np.int32(0), np.int64(0)
    for lane in lanes:
        time, left = batch.time[lane], line.left[lane]
        step = time if time < left else left
        batch.time[lane], line.left[lane] = time - step, left - step
        line.worked[lane] += step
        batch.ended[lane] = flag((step == left) & (left != 0))
        ended = np.int32(ended | batch.ended[lane])
        time_left |= time - step
    return _ENDED * (ended != 0) | _TIME_LEFT * (time_left != 0)


@lane_step
def _ends(batch: Row, line: Row, recipe: Row, row: np.int32, lanes: Lanes) -> bool:
    """Flag as `ok` the lanes that have ended a cycle of this recipe. Are there any?"""
    found = np.int32(0)
    for lane in lanes:
        ok = batch.ended[lane] & flag(line.recipe[lane] == row)
        batch.trying[lane] = batch.ok[lane] = ok
        recipe.finished[lane] -= ok
        found = np.int32(found | ok)
    return bool(found != 0)


@helper
def _make_outputs(
    batch: Row,
    unit: Row,
    instance: Row,
    line: Row,
    recipe: Row,
    outputs: Table,
    keys: Table,
    lanes: Lanes,
) -> None:
    """The sure outputs come first, so the flags that a draw changes need no restoring."""
    if unit.seasonal:
        rate_cycle(batch, unit, instance, line, recipe, outputs, keys, lanes)
    for row in rows(recipe.outputs):
        output = outputs[row]
        if output.probability < 1:
            for lane in lanes:
                stream = derive(batch.stream[lane], output.label)
                won = uniform(derive(stream, recipe.finished[lane])) < output.probability
                batch.ok[lane] = batch.trying[lane] & flag(won)
        make(batch, output, instance, keys[output.key], lanes)


@lane_step
def _free(batch: Row, line: Row, lanes: Lanes) -> bool:
    """A blocked lane idles away its time. Flag as `trying` those with time left. Are there any?"""
    holds, found = np.int32(flag(line.holds)), np.int32(0)
    for lane in lanes:
        time = batch.time[lane] & ~(batch.blocked[lane] & holds)
        batch.time[lane] = time
        batch.trying[lane] = batch.ok[lane] = flag(time != 0)
        found = np.int32(found | batch.trying[lane])
    return bool(found != 0)


@helper
def _start_any(
    batch: Row, line: Row, recipes: Table, inputs: Table, keys: Table, lanes: Lanes
) -> bool:
    """Start the first recipe that has all it needs. Has every lane that was `trying` started?"""
    for row in rows(line.recipes):
        recipe = recipes[row]
        for each in rows(recipe.inputs):
            _require(batch, inputs[each].threshold, keys[inputs[each].key], lanes)
        for each in rows(recipe.inputs):
            if inputs[each].amount:
                take(batch, inputs[each].amount, keys[inputs[each].key], lanes)
        if not _start(batch, line, recipe, np.int32(row), lanes):
            return True
    return False


@lane_step
def _require(batch: Row, threshold: int, key: Row, lanes: Lanes) -> None:
    for lane in lanes:
        batch.ok[lane] &= flag(key.level[lane] >= threshold)


@lane_step
def _start(batch: Row, line: Row, recipe: Row, row: np.int32, lanes: Lanes) -> bool:
    """Start a cycle in the lanes that are `ok`. The others go on `trying`. Are there any?"""
    work, found = recipe.work, np.int32(0)
    for lane in lanes:
        ok = batch.ok[lane]
        line.left[lane] |= work & ok
        line.recipe[lane] = (row & ok) | (line.recipe[lane] & ~ok)
        recipe.started[lane] -= ok
        batch.trying[lane] = batch.ok[lane] = batch.trying[lane] & ~ok
        found = np.int32(found | batch.trying[lane])
    return bool(found != 0)


@lane_step
def _miss(batch: Row, lack: Row, key: Row, lanes: Lanes) -> None:
    threshold = lack.threshold
    for lane in lanes:
        missing = batch.trying[lane] & flag(key.level[lane] < threshold)
        lack.missed[lane] += batch.time[lane] & missing
        key.dry[lane] |= missing


@lane_step
def _starve(batch: Row, line: Row, tick: np.int32, lanes: Lanes) -> None:
    """The lanes that are still `trying` are starved for the rest of the tick."""
    for lane in lanes:
        # It follows the ticks until there is a penurie.
        first = line.first_penurie[lane]
        line.first_penurie[lane] = first if line.starved[lane] else tick
        line.starved[lane] += batch.time[lane] & batch.trying[lane]
        batch.time[lane] &= ~batch.trying[lane]
