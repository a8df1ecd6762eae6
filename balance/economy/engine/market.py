"""The tables of a colony that has goals, conditions or purchases, and those of its bot.

Other colonies are played with None in their place, so none of this is compiled for them.
"""

from typing import NamedTuple

import numpy as np

from balance.economy.engine.lanes import signed
from balance.economy.engine.layout import (
    AMOUNTS,
    COUNTS,
    INDEX,
    REALS,
    SPAN,
    WHOLE,
    Table,
    row,
    wide_row,
)

NOTHING = signed(-1)
PLAYER = NOTHING  # as a buyer; an event is its own row

AT_LEAST, BELOW, BUILT, SHORT = range(4)
NO_BOT, RANDOM, GREEDY = range(3)
NO_FAULT, TOO_MANY, TOO_MUCH = range(3)

SHOP = row(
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
RUN = row(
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
WARE = wide_row(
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
PRICE = row(key=INDEX, amounts=SPAN)
# The most that one copy adds to a key: in one tick, and to the totals that are kept of it.
LOAD = row(key=INDEX, burst=float, bulk=float)
# A key of the catalogue.
SHELF = wide_row(short=COUNTS, burst=REALS, bulk=REALS, final=AMOUNTS)
CLAUSE = row(kind=np.int64, subject=INDEX, amount=np.int64)
GOAL = wide_row(clauses=SPAN, reached=COUNTS)
RECEIPT = row(tick=np.int32, ware=np.int32, buyer=np.int32, waited=np.int32, obstacle=np.int32)
LINK = row(to=INDEX)
AMOUNT = row(amount=np.int64)


class Market(NamedTuple):
    """What one batch of runs counts and watches."""

    shop: Table  # one row
    runs: Table  # by lane
    wares: Table
    prices: Table
    amounts: Table
    loads: Table
    links: Table
    shelves: Table
    clauses: Table
    goals: Table
    receipts: Table  # (lanes, units), as a unit is paid for once
    plans: Table  # (plans, items) of buildings, padded with NOTHING; all batches share it


MARKET_ROWS = {
    "shop": SHOP,
    "runs": RUN,
    "wares": WARE,
    "prices": PRICE,
    "amounts": AMOUNT,
    "loads": LOAD,
    "links": LINK,
    "shelves": SHELF,
    "clauses": CLAUSE,
    "goals": GOAL,
    "receipts": RECEIPT,
}

# A bot imagines the colony as a row of floats, an *outlook*, which is quick to copy. It begins
# with these. SPARE is the part of the last wait's last tick that was not needed, and SLACK sums
# the waits that a longer one hid. Each field below that ends in `_at` is a further position.
NOW, SPARE, SLACK, STEPS, RESIDENTS, EVERY, EFFORT, HEADER = range(8)
# The outlooks that it keeps.
OPENING, START, BASE, CHAIN, TRIAL, BEST, OUTLOOKS = range(7)
AGENDA_STEPS = 400
DEEPEST = 64

THOUGHT = row(
    ticks=float,
    buildings=np.int64,
    largest_price=float,
    unemployed=float,
    wants_flow=bool,  # the building that a wait asked for is to get a key flowing
    work=np.int64,  # done for the goal in hand
    goal=np.int64,
    softness=float,  # how much it counts that a resource is late, when another is later still
    best_score=float,
    efforts=(
        float,
        3,
    ),  # for the opening, for a first thought after a plan, and for second thoughts
    draft_end=np.int64,  # of its purchases
    draft_score=float,
    opening_steps=np.int64,
)
# The copies of one unit of the table of rules.
KIND = row(
    ware=INDEX,
    turn=INDEX,  # the kind whose turn this is, in run order
    operators=float,
    lines=float,
    build_ticks=float,
    lag=float,  # the ticks of output by which long cycles trail an even flow
    upkeep=SPAN,
    inputs=SPAN,  # the upkeep and those of all its tasks
    tasks=SPAN,
    keeps=SPAN,
    boosts=SPAN,
    standing_at=INDEX,
    pending_at=INDEX,
    ready_at=INDEX,
    tech_at=INDEX,
    active=float,
    worked=float,  # summed over its lines
    lacks=np.int64,  # a key that holds it back, or NOTHING
    lacking=float,  # the level that it needs of that
)
# A recipe. One that `opens` a line has a whole tick, and the others what is left of it.
TASK = row(opens=bool, inputs=SPAN, outputs=SPAN, share=float)
# `amount` is for one copy and tick. It needs `level` at once, and with `gate` all the time.
FLOW = row(key=INDEX, amount=float, level=float, gate=bool)
# A key, and where its level is going.
TREND = row(
    supplied=bool,
    decay=float,
    gift=float,
    makers=SPAN,
    stores=SPAN,
    level_at=INDEX,
    room_at=INDEX,
    short_at=INDEX,
    capacity=float,
    boost=float,
    made=float,
    used=float,
    tail=float,  # what is used after its last maker's turn
    floor=float,  # below this level, or from this gate up, someone's turn changes
    gate=float,
)
SOURCE = row(kind=INDEX, amount=float)
# What a bot may pursue: each building of the catalogue, and then each goal.
AIM = row(
    label=np.uint64,
    limit=float,
    growth=float,
    is_building=bool,
    is_upgrade=bool,
    kinds=SPAN,  # in `sources`, what a purchase makes
    lower=SPAN,  # in `sources`, what it upgrades
    buildings=SPAN,  # in `flows`, those that must be built, and how many
    levels=SPAN,  # in `flows`
    helps=bool,  # a building makes, stores or boosts; a goal can be worked towards
    open_at=INDEX,
    owned_at=INDEX,
    built_at=INDEX,
    spare_at=INDEX,  # SPARE, when it was last bought
    worth=float,  # its price, in ticks of income
)
STEP = row(aim=np.int32, goal=np.int32, tick=float)


class Mind(NamedTuple):
    """What a bot knows of the rules, and the room in which it thinks."""

    thought: Table  # one row
    kinds: Table
    tasks: Table
    flows: Table
    trends: Table
    sources: Table
    aims: Table
    outlooks: Table
    stack: Table  # the aims in hand: each is needed for the one before
    route: Table  # the steps of the latest forecast
    draft: Table  # the route that is being improved
    best: Table  # the route to the outlook BEST
    opening: Table  # the route from the outlook OPENING
    agendas: Table  # (lanes, steps); a step's `tick` is its wait


MIND_ROWS = {
    "thought": THOUGHT,
    "kinds": KIND,
    "tasks": TASK,
    "flows": FLOW,
    "trends": TREND,
    "sources": SOURCE,
    "aims": AIM,
    "outlooks": np.dtype(float),
    "stack": np.dtype(np.int64),
    "route": STEP,
    "draft": STEP,
    "best": STEP,
    "opening": STEP,
    "agendas": STEP,
}
