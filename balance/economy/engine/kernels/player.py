"""The player's move, between the lifecycle and the staffing: a plan, and then a bot.

A bot sees the colony as it is, and of its luck only the mean.
"""

import numpy as np

from balance.economy.engine.kernels.agenda import plan_fix, plan_goal
from balance.economy.engine.kernels.arithmetic import draw_factor, draw_whole
from balance.economy.engine.kernels.forecast import READY, copy, wait_for
from balance.economy.engine.kernels.lanes import rows, signed
from balance.economy.engine.kernels.market import (
    GREEDY,
    NOTHING,
    PLAYER,
    RANDOM,
    Market,
    buy,
    is_at_limit,
    next_item,
    obstacle_to,
)
from balance.economy.engine.kernels.outlook import (
    AGENDA_STEPS,
    EFFORT,
    EVERY,
    NOW,
    OPENING,
    RESIDENTS,
    START,
    STEPS,
    TRIAL,
    Mind,
)
from balance.economy.engine.kernels.tables import (
    CONSTRUCTION,
    DAMAGED,
    OPERATIONAL,
    UPGRADING,
    Colony,
    Row,
    Table,
)
from balance.economy.spec import MILLION
from balance.montecarlo.compiling import helper
from balance.montecarlo.streams import derive


@helper
def move(colony: Colony, market: Market, mind: Mind | None, tick: int) -> bool:
    """In each run, buy what is wanted next while that can be done. Was anything bought?"""
    batch, shop, has_bought = colony.batch[0], market.shop[0], False
    for lane in range(batch.lanes):
        run = market.runs[lane]
        if run.stopped or run.next_move != tick:
            continue
        run.next_move += draw_whole(shop.every, batch.stream[lane])
        while not shop.fault:
            wanted = item = next_item(market.plans, run)
            if item != NOTHING and is_at_limit(market.wares[item], lane):
                run.used += 1
                continue
            if mind is not None:
                if item == NOTHING and shop.bot == RANDOM:
                    wanted = _careless_wish(colony, market, mind, lane, tick)
                elif item == NOTHING and shop.bot == GREEDY:
                    wanted = _sensible_wish(colony, market, mind, lane, tick)
            if wanted != run.wanted:
                run.wanted, run.obstacle = wanted, NOTHING
            if wanted == NOTHING:
                break
            # Most ticks end here, which spares passing the whole colony.
            obstacle = obstacle_to(market, colony.keys, wanted, lane)
            if obstacle == NOTHING:
                obstacle = buy(colony, market, wanted, PLAYER, lane, tick)
            if obstacle != NOTHING:
                run.obstacle = obstacle
                break
            has_bought = True
            run.wanted, run.obstacle, run.since, run.latest = NOTHING, NOTHING, tick, wanted
            run.used += item != NOTHING
            run.step += item == NOTHING
            run.deadline = run.pause = 0
    return has_bought


@helper
def _careless_wish(colony: Colony, market: Market, mind: Mind, lane: int, tick: int) -> int:
    """One of the buildings that waiting would pay for before the run ends, drawn evenly."""
    run = market.runs[lane]
    saves = run.wanted != NOTHING and not is_at_limit(market.wares[run.wanted], lane)
    if saves and tick <= run.deadline:
        return run.wanted
    if run.step and run.since == tick and _was_free(colony, market, lane):
        return NOTHING
    _look(colony, market, mind, lane, tick)
    if saves and _could_afford(mind, run, run.wanted, tick):
        return run.wanted
    # Each building has a draw of its own, so one more building changes no other's luck.
    stream = derive(derive(colony.batch[0].stream[lane], market.shop[0].label), run.draws)
    chosen, highest = NOTHING, np.uint64(0)
    for building in range(len(market.wares)):
        draw = derive(stream, mind.aims[building].label)
        if draw > highest and _could_afford(mind, run, building, tick):
            chosen, highest = building, draw
    run.draws += chosen != NOTHING
    return chosen


@helper
def _was_free(colony: Colony, market: Market, lane: int) -> bool:
    """Whether the last purchase took nothing from the colony, so that it could go on for ever."""
    ware = market.wares[market.runs[lane].latest]
    for row in rows(ware.prices):
        if not colony.keys[market.prices[row].key].supplied:
            return ware.growth < 1
    return True


@helper
def _could_afford(mind: Mind, run: Row, building: int, tick: int) -> bool:
    """If so, the run's deadline is set."""
    outlook = mind.outlooks[TRIAL]
    copy(mind.outlooks[START], outlook)
    if wait_for(mind, outlook, building, NOTHING) != READY or outlook[NOW] > mind.thought[0].ticks:
        return False
    run.deadline = _deadline(tick, outlook[NOW] - tick)
    return True


@helper
def _deadline(tick: int, wait: float) -> int:
    return tick + 2 + tick // 32 + int(min(1.25 * wait, 2.0**40))


@helper
def _sensible_wish(colony: Colony, market: Market, mind: Mind, lane: int, tick: int) -> int:
    """The next step of its agenda. It thinks again when that is done, late or out of date."""
    run = market.runs[lane]
    while True:
        wanted = _next_step(market, mind, lane, tick)
        is_stale = run.stirred and tick >= run.thought + 4 + tick // 8
        is_due = run.step >= run.steps or tick > run.deadline or is_stale
        if not is_due or tick < run.thought + run.pause:
            return wanted
        # Thinking that leads to no purchase is done less and less often.
        run.pause = min(max(2 * run.pause, 1), 4 + tick // 8)
        is_rough = False
        if _has_cares(market, lane):
            _look(colony, market, mind, lane, tick)
            occasion = 2 if run.thought else min(run.used, 1)
            mind.outlooks[START, EFFORT] = mind.thought[0].efforts[occasion]
            is_rough = occasion == 0 and _assume_mean_start(colony.keys, mind, lane)
            _think(market, mind, lane, tick)
        run.thought, run.stirred = tick, is_rough


@helper
def _assume_mean_start(keys: Table, mind: Mind, lane: int) -> bool:
    """So that all runs share an opening, which each soon revises. Is any start a range?"""
    is_drawn = False
    for position in range(len(keys)):
        key = keys[position]
        if key.start.low != key.start.high:
            level = min((key.start.low + key.start.high) // 2, key.capacity[lane])
            mind.outlooks[START, mind.trends[position].level_at], is_drawn = level / MILLION, True
    return is_drawn


@helper
def _next_step(market: Market, mind: Mind, lane: int, tick: int) -> int:
    """NOTHING while it saves for a goal, or when the agenda is done."""
    run = market.runs[lane]
    while run.step < run.steps:
        step = mind.agendas[lane, run.step]
        is_purchase = step.aim < len(market.wares)
        if step.goal != NOTHING and market.goals[step.goal].reached[lane]:
            is_open = False
        elif is_purchase:
            is_open = not is_at_limit(market.wares[step.aim], lane)
        else:
            is_open = len(rows(mind.aims[step.aim].levels)) > 0
        if is_open:
            run.deadline = run.deadline or _deadline(tick, step.tick)
            return signed(step.aim) if is_purchase else NOTHING
        run.step, run.deadline = run.step + 1, 0
    return NOTHING


@helper
def _has_cares(market: Market, lane: int) -> bool:
    found = False
    for goal in market.goals:
        found |= goal.reached[lane] == 0
    for shelf in market.shelves:
        found |= shelf.short[lane] != 0
    return found


@helper
def _think(market: Market, mind: Mind, lane: int, tick: int) -> None:
    """Plan the goals that are left, in file order; or, if that buys nothing, fix a shortage."""
    run, thought = market.runs[lane], mind.thought[0]
    start, opening = mind.outlooks[START], mind.outlooks[OPENING]
    # Most runs begin alike, so the opening is worked out once.
    is_known = tick == 1 and thought.opening_steps != NOTHING
    for position in range(len(start)):
        is_known &= start[position] == opening[position]
    steps = thought.opening_steps
    if not is_known:
        if tick == 1:
            copy(start, opening)
        for goal in range(len(market.goals)):
            plan_goal(mind, goal, mind.agendas[lane][run.step : run.steps], run.stirred)
        if start[STEPS] == 0:
            plan_fix(mind)
        steps = min(int(start[STEPS]), AGENDA_STEPS)
    route, before = mind.opening if is_known else mind.route, float(tick)
    for position in range(steps):
        found, step = route[position], mind.agendas[lane, position]
        step.aim, step.goal, step.tick = found.aim, found.goal, found.tick - before
        before = found.tick
        if tick == 1:
            mind.opening[position] = found
    if tick == 1:
        thought.opening_steps = steps
    run.step, run.steps, run.deadline = 0, steps, 0


@helper
def _look(colony: Colony, market: Market, mind: Mind, lane: int, tick: int) -> None:
    """Put the run as it is into the outlook START."""
    batch, shop, outlook = colony.batch[0], market.shop[0], mind.outlooks[START]
    stream = batch.stream[lane]
    for position in range(len(outlook)):
        outlook[position] = 0.0
    outlook[NOW], outlook[RESIDENTS] = tick, batch.residents[lane]
    for position in range(len(colony.keys)):
        key, trend = colony.keys[position], mind.trends[position]
        outlook[trend.level_at] = key.level[lane] / MILLION
        room = draw_whole(key.own_capacity, stream) / MILLION
        outlook[trend.room_at] = room if key.pool else np.inf
        outlook[trend.short_at] = market.shelves[position].short[lane] != 0
    for position in range(len(market.wares)):
        ware, aim = market.wares[position], mind.aims[position]
        outlook[aim.open_at] = not ware.barred[lane]
        outlook[aim.owned_at], outlook[aim.built_at] = ware.owned[lane], ware.built[lane]
    for position in range(len(market.goals)):
        is_open = not market.goals[position].reached[lane] and shop.finish in (NOTHING, position)
        outlook[mind.aims[len(market.wares) + position].open_at] = is_open
    for position in range(len(colony.instances)):
        instance, life = colony.instances[position], colony.lives[position, lane]
        if instance.number == 0:
            for row in rows(instance.units):
                _look_at_tech(colony.units[row], instance, mind, lane, stream)
        kind = mind.kinds[colony.units[life.unit].kind]
        if life.phase in (CONSTRUCTION, UPGRADING):
            outlook[kind.pending_at] += 1
            outlook[kind.ready_at] = max(outlook[kind.ready_at], life.until)
        elif life.phase == OPERATIONAL or (life.phase == DAMAGED and life.until <= batch.ticks):
            outlook[kind.standing_at] += not life.paused
    outlook[EVERY] = draw_whole(shop.every, stream)


@helper
def _look_at_tech(unit: Row, instance: Row, mind: Mind, lane: int, stream: np.uint64) -> None:
    own = draw_factor(instance.efficiency, stream)[0]
    if unit.operators:
        own *= draw_factor(instance.skill, stream)[0]
    mind.outlooks[START, mind.kinds[unit.kind].tech_at] = unit.scale[lane] / own if own else 1.0
