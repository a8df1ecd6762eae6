"""Step 2 of a tick: orders, upgrades, breakdowns and repairs.

Most instances have nothing to do in most ticks, so only those that are due are looked at.
"""

import numpy as np

from balance.economy.engine.arithmetic import draw_whole
from balance.economy.engine.layout import (
    ABSENT,
    CONSTRUCTION,
    DAMAGED,
    NO_TICK,
    OPERATIONAL,
    UPGRADING,
    WAITING,
    Colony,
    Row,
    Table,
)
from balance.montecarlo.jit import helper
from balance.montecarlo.streams import derive

_HALF = np.uint64(32)
_LOW_HALF = np.uint64(2**32 - 1)


@helper
def roll(instances: Table, pending: Table, lanes: int, tick: int) -> int:
    """Draw this tick's luck, list the places that are due or unlucky, and count them.

    One draw serves twice: its high half for the spread, its low half for a breakdown.
    """
    count = np.uint64(0)
    for position in range(len(instances)):
        instance = instances[position]
        if not instance.lucky and _earliest(instance.wake, lanes) > tick:
            continue
        for lane in range(lanes):
            bits = derive(instance.stream[lane], tick)
            instance.luck[lane] = np.int32(bits >> _HALF)
            if instance.wake[lane] <= tick or _breaks(instance, lane, bits):
                pending[count].instance, pending[count].lane = position, lane
                count += np.uint64(1)
    return int(np.int64(count))


@helper
def _earliest(ticks: Table, lanes: int) -> int:
    earliest = ticks[0]
    for lane in range(lanes):
        earliest = min(earliest, ticks[lane])
    return earliest


@helper
def _breaks(instance: Row, lane: int, bits: np.uint64) -> bool:
    return np.int64(bits & _LOW_HALF) < instance.risk[lane]


@helper
def live(colony: Colony, count: int, tick: int) -> None:
    """Move each pending place on through its lifecycle."""
    units = colony.units
    for place in colony.pending[:count]:
        lane, run = np.int64(place.lane), colony.batch[0].stream[place.lane]
        instance, life = colony.instances[place.instance], colony.lives[place.instance, lane]
        if life.phase == ABSENT:
            if not is_ordered(instance, life, lane, tick):
                continue
            life.phase = WAITING
        _finish_if_due(life, units[life.unit], lane, tick)

        target = life.unit if life.phase == WAITING else life.unit + 1
        due = NO_TICK
        if life.phase in (WAITING, OPERATIONAL) and target < instance.units.stop:
            due = draw_whole(units[target].due, run)
        if due <= tick and _pay(units[target], lane, colony.needs, colony.keys):
            life.phase = CONSTRUCTION if life.phase == WAITING else UPGRADING
            life.unit, life.until = target, tick + units[target].build_ticks
            _finish_if_due(life, units[target], lane, tick)

        if life.phase == OPERATIONAL and _breaks(
            instance, lane, derive(instance.stream[lane], tick)
        ):
            damage(instance, life, run, tick)
        instance.wake[lane] = due if life.until == NO_TICK else life.until


@helper
def is_ordered(instance: Row, life: Row, lane: int, tick: int) -> bool:
    """An absent instance wakes first in the tick of its order."""
    return life.phase != ABSENT or instance.wake[lane] <= tick


@helper
def damage(instance: Row, life: Row, run: np.uint64, tick: int) -> None:
    life.phase = DAMAGED
    life.until = tick + draw_whole(instance.repair_ticks, run)


@helper
def _finish_if_due(life: Row, unit: Row, lane: int, tick: int) -> None:
    if life.until <= tick:
        if life.phase != DAMAGED:
            unit.ready[lane] = tick
        life.phase, life.until = OPERATIONAL, NO_TICK


@helper
def _pay(unit: Row, lane: int, needs: Table, keys: Table) -> bool:
    """Pay the whole cost of a unit, or note what is missing."""
    costs = needs[unit.costs.start : unit.costs.stop]
    affordable = True
    for cost in costs:
        if keys[cost.key].level[lane] < cost.threshold:
            cost.missed[lane] += 1
            affordable = False
    if affordable:
        for cost in costs:
            key = keys[cost.key]
            key.level[lane] = max(key.level[lane] - cost.amount, 0)
            key.consumed[lane] += cost.amount
    return affordable
