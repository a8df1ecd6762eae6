"""Conditions, goals and purchases: their tables, which are the *market*, and their rules.

Other colonies are played with None in its place, so none of this is compiled for them.
"""

from typing import Annotated, NamedTuple

import numpy as np

from balance.economy.engine.kernels.arithmetic import draw_whole, own_draw, spread_luck
from balance.economy.engine.kernels.lanes import first_lanes, rows, signed
from balance.economy.engine.kernels.tables import (
    ABSENT,
    AMOUNTS,
    BOUGHT,
    CONSTRUCTION,
    COUNTS,
    INDEX,
    NO_TICK,
    OPERATIONAL,
    REALS,
    SPAN,
    UNLIMITED,
    UPGRADING,
    WHOLE,
    Colony,
    Row,
    Table,
    record,
    wide_record,
)
from balance.economy.spec import MILLION
from balance.montecarlo.compiling import helper

NOTHING = -1
PLAYER = NOTHING  # as a buyer; an event is its own row

AT_LEAST, BELOW, BUILT, SHORT = range(4)
NO_BOT, RANDOM, GREEDY = range(3)
NO_FAULT, TOO_MANY, TOO_MUCH = range(3)

SHOP = record(
    every=WHOLE,  # 0 without a player
    most_copies=np.int64,
    largest_total=float,
    bot=np.int64,  # who goes on after the plan
    label=np.uint64,
    finish=np.int64,  # the goal at which a run stops, or NOTHING
    stops_with_plan=bool,
    playing=np.int64,  # the runs that have not stopped
    crowded=bool,  # some run bought a copy for which there is no place: all must be replayed
    fault=np.int64,
    faulty_key=np.int64,
)

# One run. An obstacle is a key, or the number of keys plus a building, or NOTHING.
RUN = record(
    plan=np.int64,  # its row in `Market.plans`
    until=np.int64,
    stopped=np.int64,  # the tick, or 0
    copies=np.int64,
    receipts=np.int64,
    next_move=np.int64,
    used=np.int64,  # items of the plan
    wanted=np.int64,  # the building that the player saves for
    obstacle=np.int64,
    since=np.int64,
    # Of the bot.
    stirred=bool,  # an event or another buyer has changed the colony
    draws=np.int64,
    latest=np.int64,  # the building that it bought last
    thought=np.int64,  # the tick of its last choice
    pause=np.int64,  # the ticks until it may choose again
    deadline=np.int64,  # after which it stops believing that it gets what it waits for
    step=np.int64,  # in its agenda
    steps=np.int64,
)

# A building of the catalogue.
WARE = wide_record(
    limit=np.int64,
    growth=float,
    requires=SPAN,  # buildings, in `links`
    prices=SPAN,
    loads=SPAN,
    upgrade_of=np.int64,  # a building that upgrades to it, or NOTHING
    places=SPAN,  # in `links`, the units that a purchase may fill, in listed order
    free_place=COUNTS,  # for a new copy, counted from the first of those
    owned=COUNTS,
    built=COUNTS,
    bought=COUNTS,
    barred=COUNTS,  # from the bot
)
# `amounts` has its price for each number owned, as far as the places go.
PRICE = record(key=INDEX, amounts=SPAN)
# The most that one copy adds to a key: in one tick, and to the totals that are kept of it.
LOAD = record(key=INDEX, burst=float, bulk=float)
# A key of the catalogue.
SHELF = wide_record(short=COUNTS, burst=REALS, bulk=REALS, final=AMOUNTS)
CLAUSE = record(kind=np.int64, subject=INDEX, amount=np.int64)
GOAL = wide_record(clauses=SPAN, reached=COUNTS)
RECEIPT = record(tick=np.int32, ware=np.int32, buyer=np.int32, waited=np.int32, obstacle=np.int32)
LINK = record(to=INDEX)
AMOUNT = record(amount=np.int64)


class Market(NamedTuple):
    """What one batch of runs counts and watches."""

    shop: Annotated[Table, SHOP]  # one row
    runs: Annotated[Table, RUN]  # by lane
    wares: Annotated[Table, WARE]
    prices: Annotated[Table, PRICE]
    amounts: Annotated[Table, AMOUNT]
    loads: Annotated[Table, LOAD]
    links: Annotated[Table, LINK]
    shelves: Annotated[Table, SHELF]
    clauses: Annotated[Table, CLAUSE]
    goals: Annotated[Table, GOAL]
    receipts: Annotated[Table, RECEIPT]  # (lanes, units), as a unit is paid for once
    plans: Table  # (plans, items) of buildings, padded with NOTHING; all batches share it


@helper
def obstacle_to(market: Market, keys: Table, building: int, lane: int) -> int:
    """What keeps a building from being paid for: a prerequisite, or the key that lacks most."""
    ware = market.wares[building]
    for row in rows(ware.requires):
        if not market.wares[market.links[row].to].built[lane]:
            return len(keys) + signed(market.links[row].to)
    obstacle, least = NOTHING, 2.0
    for row in rows(ware.prices):
        price = market.prices[row]
        key, amount = keys[price.key], _amount(ware, price, market.amounts, lane)
        if _lacks(key, amount, lane) and key.level[lane] / amount < least:
            obstacle, least = signed(price.key), key.level[lane] / amount
    return obstacle


@helper
def _amount(ware: Row, price: Row, amounts: Table, lane: int) -> int:
    wanted, last = (
        signed(price.amounts.start) + ware.owned[lane],
        signed(price.amounts.stop) - 1,
    )
    if wanted <= last or ware.growth == 1 or amounts[last].amount == UNLIMITED:
        return amounts[min(wanted, last)].amount
    # Only a run that will be replayed with more places gets here.
    return int(min(amounts[last].amount * ware.growth ** float(wanted - last), 2.0**62))


@helper
def _lacks(key: Row, amount: int, lane: int) -> bool:
    return amount == UNLIMITED or (key.level[lane] < amount and not key.supplied)


@helper
def _pay(market: Market, keys: Table, building: int, lane: int) -> None:
    ware = market.wares[building]
    for row in rows(ware.prices):
        price = market.prices[row]
        key, amount = keys[price.key], _amount(ware, price, market.amounts, lane)
        key.level[lane] = max(key.level[lane] - amount, 0)
        key.consumed[lane] += amount
        market.shelves[price.key].bulk[lane] += amount * key.supplied
    own(market, building, lane)


@helper
def own(market: Market, building: int, lane: int) -> None:
    ware = market.wares[building]
    ware.owned[lane] += 1
    for row in rows(ware.loads):
        load = market.loads[row]
        market.shelves[load.key].burst[lane] += load.burst
        market.shelves[load.key].bulk[lane] += load.bulk


@helper
def pay_order(market: Market, unit: Row, lane: int, costs: Table, keys: Table) -> bool:
    """Pay today's price for an `at` or an `upgrade_at`, or note the keys that are missing."""
    building = signed(unit.building)
    ware = market.wares[building]
    if obstacle_to(market, keys, building, lane) == NOTHING:
        _pay(market, keys, building, lane)
        market.runs[lane].stirred = True
        return True
    for row in rows(ware.prices):
        price = market.prices[row]
        missing = _lacks(keys[price.key], _amount(ware, price, market.amounts, lane), lane)
        costs[unit.costs.start + (row - ware.prices.start)].missed[lane] += missing
    return False


@helper
def is_at_limit(ware: Row, lane: int) -> bool:
    return ware.owned[lane] >= ware.limit


@helper
def buy(colony: Colony, market: Market, building: int, buyer: int, lane: int, tick: int) -> int:
    """Make a purchase that is under its limit. Returns NOTHING, or else the obstacle."""
    ware, run, shop = market.wares[building], market.runs[lane], market.shop[0]
    obstacle = obstacle_to(market, colony.keys, building, lane)
    if obstacle != NOTHING:
        return obstacle
    if ware.upgrade_of != NOTHING:
        place = _place_for_upgrade(colony, ware, market.links, lane, tick)
        if place == NOTHING:
            return len(colony.keys) + ware.upgrade_of
    else:
        if run.copies >= shop.most_copies:
            shop.fault, shop.playing = TOO_MANY, 0
            return len(colony.keys) + building
        link = signed(ware.places.start) + ware.free_place[lane]
        place = signed(market.links[link].to) if link < ware.places.stop else NOTHING
        ware.free_place[lane] += 1
        run.copies += 1
    _pay(market, colony.keys, building, lane)
    ware.bought[lane] += 1
    if place == NOTHING:
        # The run goes on as if it stood, to tell how many places the replay will need.
        shop.crowded = True
        ware.built[lane] += 1
        return NOTHING
    ware.built[lane] += _begin_work(colony, place, lane, tick)
    receipt = market.receipts[lane, run.receipts]
    receipt.tick, receipt.ware, receipt.buyer, receipt.obstacle = tick, building, buyer, NOTHING
    if buyer == PLAYER:
        receipt.waited, receipt.obstacle = tick - run.since, run.obstacle
    run.receipts += 1
    return NOTHING


@helper
def _place_for_upgrade(colony: Colony, ware: Row, links: Table, lane: int, tick: int) -> int:
    for row in rows(ware.places):
        place = signed(links[row].to)
        life = colony.lives[colony.units[place].instance, lane]
        if life.unit == place - 1 and life.phase == OPERATIONAL and life.paid != tick:
            return place
    return NOTHING


@helper
def _begin_work(colony: Colony, place: int, lane: int, tick: int) -> bool:
    """Start a construction or an upgrade. Returns whether it is finished at once."""
    unit, batch = colony.units[place], colony.batch[0]
    instance, life = colony.instances[unit.instance], colony.lives[unit.instance, lane]
    is_new = place == instance.units.start
    if instance.vacant:
        instance.vacant = batch.rated = False
        # This tick's draws passed it over.
        for other in range(batch.lanes):
            instance.luck[other] = spread_luck(own_draw(batch.dice[other], instance.label))
    life.bought |= is_new
    life.unit, life.paid, instance.wake[lane], batch.restaff[lane] = place, tick, tick, 1
    unit.ordered[lane] = unit.ordered[lane] or BOUGHT
    if unit.build_ticks:
        life.phase, life.until = CONSTRUCTION if is_new else UPGRADING, tick + unit.build_ticks
    else:
        life.phase, life.until, unit.ready[lane] = OPERATIONAL, NO_TICK, tick
    return unit.build_ticks == 0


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
