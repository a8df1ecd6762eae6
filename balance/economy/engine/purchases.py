"""Buying: prices, prerequisites and limits, and the counts of what is owned and built."""

from balance.economy.engine.arithmetic import own_draw, spread_luck
from balance.economy.engine.lanes import rows, signed
from balance.economy.engine.layout import (
    BOUGHT,
    CONSTRUCTION,
    NO_TICK,
    OPERATIONAL,
    UNLIMITED,
    UPGRADING,
    Colony,
    Row,
    Table,
)
from balance.economy.engine.market import NOTHING, PLAYER, TOO_MANY, Market
from balance.montecarlo.compiling import helper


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
def pay_order(market: Market, unit: Row, lane: int, needs: Table, keys: Table) -> bool:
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
        needs[unit.costs.start + (row - ware.prices.start)].missed[lane] += missing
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
