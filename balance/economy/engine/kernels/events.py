"""Step 1 of a tick: the events that are due."""

from balance.economy.engine.kernels.arithmetic import draw_factor, draw_whole
from balance.economy.engine.kernels.efficiency import set_tech
from balance.economy.engine.kernels.goods import pour
from balance.economy.engine.kernels.lifecycle import damage, is_ordered
from balance.economy.engine.kernels.market import NOTHING, Market, all_hold, buy, is_at_limit
from balance.economy.engine.kernels.tables import (
    ADD,
    DAMAGE,
    DAMAGED,
    NO_TICK,
    OPERATIONAL,
    PAUSE,
    RESIDENTS,
    TECH,
    Colony,
    Row,
    Table,
)
from balance.montecarlo.compiling import helper
from balance.montecarlo.streams import derive, uniform


@helper
def fire_events(colony: Colony, market: Market | None, tick: int) -> None:
    batch = colony.batch[0]
    for event in colony.events:
        if tick < event.first.low or (event.every.high == 0 and tick > event.first.high):
            continue
        for lane in range(batch.lanes):
            if event.due[lane] != tick or not _happens(event, batch, lane, tick):
                continue
            if market is not None:  # noqa: SIM102 - the compiler drops only a whole branch
                if not _is_allowed(event, colony, market, lane, tick):
                    continue
            for row in range(event.actions.start, event.actions.stop):
                action = colony.actions[row]
                if action.kind == ADD:
                    amount = draw_whole(action.amount, batch.stream[lane])
                    _change_level(colony.keys[action.key], lane, amount)
                elif action.kind == RESIDENTS:
                    batch.residents[lane] = draw_whole(action.count, batch.stream[lane])
                    batch.restaff[lane] = 1
                else:
                    _act(action, batch, lane, tick, colony.units, colony.instances, colony.lives)


@helper
def _happens(event: Row, batch: Row, lane: int, tick: int) -> bool:
    """Schedule the next time of an event that is due, and draw for this one."""
    run = batch.stream[lane]
    every = draw_whole(event.every, run)
    event.due[lane] = tick + every if every else NO_TICK
    return uniform(derive(derive(run, event.label), tick)) < event.probability


@helper
def _is_allowed(event: Row, colony: Colony, market: Market, lane: int, tick: int) -> bool:
    """Whether its conditions hold, and it has made its purchase."""
    run = market.runs[lane]
    if run.stopped or not all_hold(event.clauses, market, colony.keys, lane):
        return False
    if event.buys != NOTHING:
        ware = market.wares[event.buys]
        if ware.owned[lane] > ware.built[lane] or is_at_limit(ware, lane):
            return False
        if buy(colony, market, event.buys, event.number, lane, tick) != NOTHING:
            return False
        run.stirred = True
    if event.once:
        event.due[lane] = NO_TICK
    for row in range(event.actions.start, event.actions.stop):
        run.stirred |= colony.actions[row].kind not in (ADD, DAMAGE)
    return True


@helper
def _change_level(key: Row, lane: int, change: int) -> None:
    if change >= 0:
        key.produced[lane] += change
        pour(key, lane, change)
    else:
        taken = min(-change, key.level[lane])
        key.consumed[lane] += taken
        key.level[lane] -= taken


@helper
def _act(
    action: Row, batch: Row, lane: int, tick: int, units: Table, instances: Table, lives: Table
) -> None:
    """Tech holds for a type, whenever it is built; the rest for the instances now of that type."""
    run = batch.stream[lane]
    for row in range(action.units.start, action.units.stop, action.step):
        unit = units[row]
        instance, life = instances[unit.instance], lives[unit.instance, lane]
        if action.kind == TECH:
            set_tech(unit, instance, lane, run, draw_factor(action.factor, run))
            batch.rated = False
        elif life.unit == row and is_ordered(instance, life, lane, tick):
            instance.wake[lane] = tick
            if action.kind != DAMAGE:
                life.paused = action.kind == PAUSE
            elif life.phase == OPERATIONAL or life.phase == DAMAGED:
                damage(instance, life, run, tick)
