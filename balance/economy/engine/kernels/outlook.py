"""A bot's tables, and the rates in its outlook: who is staffed, who starves, where levels go."""

from typing import Annotated, NamedTuple

import numpy as np

from balance.economy.engine.kernels.lanes import rows
from balance.economy.engine.kernels.market import NOTHING
from balance.economy.engine.kernels.tables import INDEX, SPAN, Row, Table, record
from balance.montecarlo.compiling import helper

# A bot imagines the colony as a row of floats, an *outlook*, which is quick to copy. It begins
# with these. SPARE is the part of the last wait's last tick that was not needed, and SLACK sums
# the waits that a longer one hid. Each field below that ends in `_at` is a further position.
NOW, SPARE, SLACK, STEPS, RESIDENTS, EVERY, EFFORT, HEADER = range(8)
# The outlooks that it keeps.
OPENING, START, BASE, CHAIN, TRIAL, BEST, OUTLOOKS = range(7)
AGENDA_STEPS = 400
DEEPEST = 64

THOUGHT = record(
    ticks=float,
    buildings=np.int64,
    largest_price=float,
    unemployed=float,
    wants_flow=bool,  # the building that a wait asked for is to get a key flowing
    work=np.int64,  # done for the goal in hand
    goal=np.int64,
    softness=float,  # how much it counts that a resource is late, when another is later still
    best_score=float,
    efforts=(float, 3),  # for the opening, a first thought after a plan, and second thoughts
    draft_end=np.int64,  # of its purchases
    draft_score=float,
    opening_steps=np.int64,
)
# The copies of one unit of the table of rules.
KIND = record(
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
TASK = record(opens=bool, inputs=SPAN, outputs=SPAN, share=float)
# `amount` is for one copy and tick. It needs `level` at once, and with `gate` all the time.
FLOW = record(key=INDEX, amount=float, level=float, gate=bool)
# A key, and where its level is going.
TREND = record(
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
SOURCE = record(kind=INDEX, amount=float)
# What a bot may pursue: each building of the catalogue, and then each goal.
AIM = record(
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
STEP = record(aim=np.int32, goal=np.int32, tick=float)


class Mind(NamedTuple):
    """What a bot knows of the rules, and the room in which it thinks."""

    thought: Annotated[Table, THOUGHT]  # one row
    kinds: Annotated[Table, KIND]
    tasks: Annotated[Table, TASK]
    flows: Annotated[Table, FLOW]
    trends: Annotated[Table, TREND]
    sources: Annotated[Table, SOURCE]
    aims: Annotated[Table, AIM]
    outlooks: Annotated[Table, np.dtype(float)]
    stack: Annotated[
        Table, np.dtype(np.int64)
    ]  # the aims in hand: each is needed for the one before
    route: Annotated[Table, STEP]  # the steps of the latest forecast
    draft: Annotated[Table, STEP]  # the route that is being improved
    best: Annotated[Table, STEP]  # the route to the outlook BEST
    opening: Annotated[Table, STEP]  # the route from the outlook OPENING
    agendas: Annotated[Table, STEP]  # (lanes, steps); a step's `tick` is its wait


# Each pass carries a flow at least one building further down a chain that has no stock.
_MOST_PASSES = 8
_TINY = 1e-9


@helper
def reckon(mind: Mind, outlook: Table) -> None:
    """Work out `mind.trends`. A key in stock serves everyone; any other, as far as it is made."""
    kinds, trends, flows, tasks = mind.kinds, mind.trends, mind.flows, mind.tasks
    thought = mind.thought[0]
    thought.work += len(kinds) + len(trends)
    for trend in trends:
        trend.capacity, trend.boost, trend.made = outlook[trend.room_at], 1.0, trend.gift
    free = outlook[RESIDENTS]
    for kind in kinds:
        kind.active = outlook[kind.standing_at]
        if not kind.active:
            continue
        if kind.operators * kind.active > free:
            kind.active = np.floor(free / kind.operators)
        free -= kind.operators * kind.active
        for row in rows(kind.keeps):
            trends[flows[row].key].capacity += kind.active * flows[row].amount
        for row in rows(kind.boosts):
            trends[flows[row].key].boost += kind.active * flows[row].amount
        for row in rows(kind.tasks):
            tasks[row].share = 0.0
    thought.unemployed = free
    for _ in range(_MOST_PASSES):
        for trend in trends:
            trend.used, trend.tail, trend.floor, trend.gate = 0.0, 0.0, 0.0, np.inf
        starves = changes = False
        for place in kinds:
            kind = kinds[place.turn]
            if kind.active:
                changes |= _turn(kind, tasks, flows, trends, outlook)
                starves |= kind.lacks != NOTHING
        if not (starves and changes):
            break


@helper
def _turn(kind: Row, tasks: Table, flows: Table, trends: Table, outlook: Table) -> bool:
    """Returns whether it makes other amounts than in the last pass."""
    kind.lacks, changes = NOTHING, False
    time = paid = _draw(kind, kind.upkeep, 1.0, flows, trends, outlook)
    kind.worked = 0.0 if len(rows(kind.tasks)) else paid
    for position in rows(kind.tasks):
        task = tasks[position]
        time = paid if task.opens else time
        share = _draw(kind, task.inputs, time, flows, trends, outlook) if time else 0.0
        more = (share - task.share) * kind.active * outlook[kind.tech_at]
        changes |= abs(share - task.share) > _TINY
        time, task.share = time - share, share
        kind.worked += share
        for row in rows(task.outputs):
            trend = trends[flows[row].key]
            trend.made += more * flows[row].amount * trend.boost
            trend.tail = 0.0 if share else trend.tail
    return changes


@helper
def _draw(kind: Row, span: Row, time: float, flows: Table, trends: Table, outlook: Table) -> float:
    """Use these inputs for as much of `time` as they allow, and return that."""
    share = time
    for row in rows(span):
        flow = flows[row]
        trend, most = trends[flow.key], time
        is_stocked = outlook[trend.level_at] >= flow.level - _TINY
        if trend.supplied:
            continue
        if flow.level > trend.capacity:
            most = 0.0
        elif flow.gate and not is_stocked:
            most, trend.gate = 0.0, min(trend.gate, flow.level)
        elif flow.amount:
            there = trend.capacity if is_stocked else min(trend.made, trend.capacity)
            most = max(there - trend.used, 0.0) / (flow.amount * kind.active)
        if is_stocked:
            trend.floor = max(trend.floor, flow.level)
        if most < share - _TINY:
            share, kind.lacks, kind.lacking = most, flow.key, flow.level
    for row in rows(span):
        trend, used = trends[flows[row].key], share * flows[row].amount * kind.active
        trend.used += used
        trend.tail += used
    return share


@helper
def _net(trend: Row) -> float:
    net = trend.made - trend.used
    return net if abs(net) > _TINY * trend.made else 0.0


@helper
def ticks_to(trend: Row, level: float, wanted: float) -> float:
    """Until a level has risen so far, at today's rates."""
    if level >= wanted - _TINY:
        return 0.0
    return _ticks_between(trend, level, wanted) if wanted <= _ceiling(trend) + _TINY else np.inf


@helper
def _ceiling(trend: Row) -> float:
    """The most that a player finds, as those who come after the last maker have drawn."""
    return max(trend.capacity - trend.tail, 0.0)


@helper
def _ticks_between(trend: Row, level: float, other: float) -> float:
    net = _net(trend)
    if trend.decay:
        settled = net / trend.decay
        left = (other - settled) / (level - settled) if level != settled else 0.0
        return np.log(left) / np.log(max(1 - trend.decay, _TINY)) if 0 < left <= 1 else np.inf
    return (other - level) / net if net and (other - level) * net >= 0 else np.inf


@helper
def next_change(mind: Mind, outlook: Table) -> float:
    """The whole ticks until a work ends, a stock runs out or a threshold is passed."""
    soonest = np.inf
    for kind in mind.kinds:
        if outlook[kind.pending_at]:
            soonest = min(soonest, outlook[kind.ready_at] - outlook[NOW])
    for trend in mind.trends:
        level = outlook[trend.level_at]
        if trend.floor and _net(trend) < trend.decay * trend.floor:
            falls = _ticks_between(trend, max(level, trend.floor), trend.floor)
            soonest = min(soonest, np.floor(falls + _TINY) + 1)
        if trend.gate < np.inf:
            soonest = min(soonest, np.ceil(ticks_to(trend, level, trend.gate)))
    return max(soonest, 1.0)


@helper
def advance(mind: Mind, outlook: Table, ticks: float) -> None:
    """Let time pass at the rates that were last reckoned, and end the work that is then due."""
    if ticks:
        outlook[NOW] += ticks
        for trend in mind.trends:
            level, net = outlook[trend.level_at], _net(trend)
            later = level + net * ticks
            if trend.decay:
                settled = net / trend.decay
                later = settled + (level - settled) * (1 - trend.decay) ** ticks
            outlook[trend.level_at] = min(max(later, min(level, 0.0)), _ceiling(trend))
    for kind in mind.kinds:
        if outlook[kind.pending_at] and outlook[kind.ready_at] <= outlook[NOW]:
            finish(mind, outlook, kind)


@helper
def finish(mind: Mind, outlook: Table, kind: Row) -> None:
    copies, outlook[kind.pending_at], outlook[kind.ready_at] = outlook[kind.pending_at], 0.0, 0.0
    outlook[kind.standing_at] += copies
    outlook[mind.aims[kind.ware].built_at] += copies
    if kind.lag:
        for row in rows(mind.tasks[kind.tasks.start].outputs):
            flow = mind.flows[row]
            outlook[mind.trends[flow.key].level_at] -= copies * flow.amount * kind.lag
