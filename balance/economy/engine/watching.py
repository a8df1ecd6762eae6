"""What a run keeps an eye on: conditions, goals, its end, and amounts that grow too large."""

from balance.economy.engine.arithmetic import draw_whole
from balance.economy.engine.lanes import first_lanes, rows, signed
from balance.economy.engine.layout import ABSENT, NO_TICK, Colony, Row, Table
from balance.economy.engine.market import AT_LEAST, BELOW, BUILT, NOTHING, TOO_MUCH, Market
from balance.economy.engine.purchases import own
from balance.economy.spec import MILLION
from balance.montecarlo.compiling import helper


@helper
def open_market(colony: Colony, market: Market) -> None:
    """Count what stands before tick 1. The copies of an entry take its first places."""
    batch = colony.batch[0]
    market.shop[0].playing = batch.lanes
    for lane in range(batch.lanes):
        run = market.runs[lane]
        run.wanted = run.obstacle = NOTHING
        run.since, run.next_move = 1, 1 if market.shop[0].every.low else NO_TICK
        for position in range(len(colony.instances)):
            instance, life = colony.instances[position], colony.lives[position, lane]
            if instance.number >= draw_whole(instance.count, batch.stream[lane]):
                continue
            run.copies += 1
            building = signed(colony.units[life.unit].building)
            ware = market.wares[building]
            if len(rows(ware.places)) > instance.number:
                place = market.links[ware.places.start + instance.number].to
                ware.free_place[lane] += place == life.unit
            if life.state != ABSENT:
                own(market, building, lane)
                ware.built[lane] += 1


@helper
def all_hold(span: Row, market: Market, keys: Table, lane: int) -> bool:
    for row in rows(span):
        clause = market.clauses[row]
        if clause.kind == AT_LEAST:
            holds = keys[clause.subject].level[lane] >= clause.amount
        elif clause.kind == BELOW:
            holds = keys[clause.subject].level[lane] < clause.amount
        elif clause.kind == BUILT:
            holds = market.wares[clause.subject].built[lane] >= clause.amount
        else:
            holds = market.shelves[clause.subject].short[lane] != 0
        if not holds:
            return False
    return True


@helper
def close_tick(market: Market, keys: Table, lanes: int, tick: int) -> None:
    """After the turns: note the shortages, judge the goals, and stop the runs that are over."""
    shop = market.shop[0]
    for position in range(len(keys)):
        key, shelf = keys[position], market.shelves[position]
        if key.used:
            for lane in first_lanes(lanes):
                shelf.short[lane] = key.dry[lane]
            if _may_overflow(key, shelf, market.runs, shop.largest_total, lanes):
                shop.fault, shop.faulty_key, shop.playing = TOO_MUCH, position, 0
                return
    for lane in range(lanes):
        run = market.runs[lane]
        if run.stopped:
            continue
        for goal in market.goals:
            if not goal.reached[lane] and all_hold(goal.clauses, market, keys, lane):
                goal.reached[lane] = tick
        has_finished = shop.finish != NOTHING and market.goals[shop.finish].reached[lane] > 0
        has_planned = shop.stops_with_plan and next_item(market.plans, run) == NOTHING
        if has_finished or has_planned or tick >= run.until:
            run.stopped = tick
            shop.playing -= 1
            for position in range(len(keys)):
                market.shelves[position].final[lane] = keys[position].level[lane]


@helper
def next_item(plans: Table, run: Row) -> int:
    return signed(plans[run.plan, run.used]) if run.used < plans.shape[1] else NOTHING


@helper
def _may_overflow(key: Row, shelf: Row, runs: Table, largest: float, lanes: int) -> bool:
    """No tick may add more than the largest total, so a sum that passes 64 bits is negative."""
    for lane in first_lanes(lanes):
        burst = shelf.burst[lane] * (1 + key.boost[lane] * (1 / MILLION))
        most = max(float(key.produced[lane]) + key.start.high, burst, shelf.bulk[lane])
        if (most > largest or key.produced[lane] < 0) and not runs[lane].stopped:
            return True
    return False
