"""The player's move, between the lifecycle and the staffing: a plan, and then a bot."""

from balance.economy.engine.arithmetic import draw_whole
from balance.economy.engine.bots import careless_wish, sensible_wish
from balance.economy.engine.layout import Colony
from balance.economy.engine.market import GREEDY, NOTHING, PLAYER, RANDOM, Market, Mind
from balance.economy.engine.purchases import buy, is_at_limit, obstacle_to
from balance.economy.engine.watching import next_item
from balance.montecarlo.compiling import helper


@helper
def move(colony: Colony, market: Market, mind: Mind, tick: int) -> bool:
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
            if item == NOTHING and shop.bot == RANDOM:
                wanted = careless_wish(colony, market, mind, lane, tick)
            elif item == NOTHING and shop.bot == GREEDY:
                wanted = sensible_wish(colony, market, mind, lane, tick)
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
