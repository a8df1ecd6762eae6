"""Steps 2 to 4 of a tick: orders, breakdowns and repairs; staffing; and what follows a change.

Most instances have nothing to do in most ticks, so only those that are due are looked at.
"""

import numpy as np

from balance.economy.engine.kernels.arithmetic import draw_whole, own_draw, spread_luck
from balance.economy.engine.kernels.books import book_life
from balance.economy.engine.kernels.efficiency import shift_boosts
from balance.economy.engine.kernels.goods import bring_back, park
from balance.economy.engine.kernels.lanes import Lanes, each, prefetch, signed, sweep
from balance.economy.engine.kernels.market import Market, pay_order
from balance.economy.engine.kernels.tables import (
    ABSENT,
    CONSTRUCTION,
    DAMAGED,
    LANES,
    NO_TICK,
    OPERATIONAL,
    PAUSED,
    UPGRADING,
    WAITING,
    Colony,
    Row,
    Table,
)
from balance.montecarlo.compiling import helper
from balance.montecarlo.streams import derive

# De Bruijn's sequence: times each power of two, it has another number in its top five bits.
_SEQUENCE = np.uint32(0x077CB531)
_LANE_OF_BIT = np.argsort(_SEQUENCE << np.arange(LANES, dtype=np.uint32) >> 27)


@helper
def roll(colony: Colony, lanes: Lanes, tick: int) -> int:
    """Draw this tick's luck, list the places that are due or break down, and count them."""
    batch, calls, pending = colony.batch[0], colony.calls, colony.pending
    for lane in each(lanes):
        batch.dice[lane] = derive(batch.stream[lane], tick)
    called = 0
    for watched in colony.watched:
        instance = colony.instances[watched.instance]
        if instance.vacant:
            continue
        flagged = _roll_instance(batch, instance, np.int32(tick), lanes)
        # Written without asking, which costs less than a mispredicted branch.
        calls[called].instance, calls[called].lanes = watched.instance, flagged
        called += flagged != 0
    count = 0
    for call in calls[:called]:
        flagged = call.lanes
        while flagged:
            others = np.uint32(flagged & (flagged - 1))
            lane = _LANE_OF_BIT[np.uint32((flagged ^ others) * _SEQUENCE) >> 27]
            pending[count].instance, pending[count].lane = call.instance, lane
            prefetch(colony.lives[call.instance, lane])
            flagged, count = others, count + 1
    return count


@sweep
def _roll_instance(batch: Row, instance: Row, tick: np.int32, lanes: Lanes) -> np.uint32:
    """Returns a bit for each lane that needs a look."""
    label, flagged = instance.label, np.uint32(0)
    for lane in each(lanes):
        draw = own_draw(batch.dice[lane], label)
        instance.luck[lane] = spread_luck(draw)
        due = (instance.wake[lane] <= tick) | _breaks(instance, lane, draw)
        flagged = np.uint32(flagged | batch.lane_bit[lane] * due)
    return flagged


@helper
def _breaks(instance: Row, lane: int, draw: np.uint32) -> bool:
    return np.int32(draw >> np.uint32(1)) <= instance.risk[lane]


@helper
def live(colony: Colony, market: Market | None, count: int, tick: int) -> None:
    """Move each pending place on through its lifecycle."""
    batch, units = colony.batch[0], colony.units
    for place in colony.pending[:count]:
        lane, run = signed(place.lane), batch.stream[place.lane]
        instance, life = colony.instances[place.instance], colony.lives[place.instance, lane]
        if life.phase == ABSENT:
            if not is_ordered(instance, life, lane, tick):
                continue
            life.phase = WAITING
        _finish_if_due(life, units[life.unit], market, lane, tick)

        target = life.unit if life.phase == WAITING else life.unit + 1
        due = NO_TICK
        if (
            life.phase in (WAITING, OPERATIONAL)
            and target < instance.units.stop
            and not life.bought
        ):
            due = draw_whole(units[target].due, run)
        if due <= tick and _pay(units[target], life, market, lane, tick, colony.costs, colony.keys):
            life.phase = CONSTRUCTION if life.phase == WAITING else UPGRADING
            life.unit, life.until = target, tick + units[target].build_ticks
            _finish_if_due(life, units[target], market, lane, tick)

        draw = own_draw(batch.dice[lane], instance.label)
        if life.phase == OPERATIONAL and _breaks(instance, lane, draw):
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
def _finish_if_due(life: Row, unit: Row, market: Market | None, lane: int, tick: int) -> None:
    if life.until <= tick:
        if life.phase != DAMAGED:
            unit.ready[lane] = tick
            if market is not None:
                market.wares[unit.building].built[lane] += 1
        life.phase, life.until = OPERATIONAL, NO_TICK


@helper
def _pay(
    unit: Row, life: Row, market: Market | None, lane: int, tick: int, costs: Table, keys: Table
) -> bool:
    """Pay the whole cost of a unit, or note what is missing."""
    if market is not None:
        if life.paid == tick or not pay_order(market, unit, lane, costs, keys):
            return False
        life.paid = tick
        return True
    price = costs[unit.costs.start : unit.costs.stop]
    affordable = True
    for cost in price:
        if keys[cost.key].level[lane] < cost.threshold:
            cost.missed[lane] += 1
            affordable = False
    if affordable:
        for cost in price:
            key = keys[cost.key]
            key.level[lane] = max(key.level[lane] - cost.amount, 0)
            key.consumed[lane] += cost.amount
    return affordable


@helper
def _state(life: Row) -> int:
    if life.phase == OPERATIONAL and (life.paused or life.unstaffed):
        return PAUSED
    return life.phase


@helper
def _has_changed(life: Row) -> bool:
    return _state(life) != life.state or life.unit != life.booked_unit


@helper
def staff(colony: Colony, count: int) -> int:
    """Hand out the residents anew in each lane where something changed.

    As that may change any instance, the pending places are replaced. Returns their count.
    """
    batch, pending = colony.batch[0], colony.pending
    for place in pending[:count]:
        batch.restaff[place.lane] |= _has_changed(colony.lives[place.instance, place.lane])
    count = 0
    for lane in range(batch.lanes):
        if not batch.restaff[lane]:
            continue
        batch.restaff[lane] = 0
        free = batch.residents[lane]
        for position in range(len(colony.instances)):
            life = colony.lives[position, lane]
            asks = life.phase == OPERATIONAL and not life.paused
            crew = colony.units[life.unit].operators if asks else 0
            life.unstaffed = crew > free
            free -= 0 if life.unstaffed else crew
            if _has_changed(life):
                pending[count].instance, pending[count].lane = position, lane
                count += 1
    return count


@helper
def settle(colony: Colony, count: int, tick: int) -> None:
    """Stop all the pending units that are no longer active, then start those that now are."""
    batch = colony.batch[0]
    for place in colony.pending[:count]:
        lane, life = signed(place.lane), colony.lives[place.instance, place.lane]
        if life.state == OPERATIONAL and _has_changed(life):
            unit = colony.units[life.booked_unit]
            unit.active[lane] = 0
            unit.active_lanes -= 1
            park(unit, lane, tick, colony.keeps, colony.keys)
            shift_boosts(batch, unit, lane, -1.0, tick, colony.boosts, colony.keys)
    for place in colony.pending[:count]:
        lane, life = signed(place.lane), colony.lives[place.instance, place.lane]
        if not _has_changed(life):
            continue
        life.spent[life.state] += tick - life.since
        if life.unit != life.booked_unit:
            book_life(life, colony.units[life.booked_unit], colony.accounts, lane)
        life.state, life.booked_unit, life.since = _state(life), life.unit, tick
        if life.state == OPERATIONAL:
            unit = colony.units[life.unit]
            unit.active[lane] = -1
            unit.active_lanes += 1
            bring_back(unit, lane, tick, colony.keeps, colony.keys)
            shift_boosts(batch, unit, lane, 1.0, tick, colony.boosts, colony.keys)
