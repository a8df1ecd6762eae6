"""The rates in a bot's outlook: who is staffed, who starves, and where each level is going."""

import numpy as np

from balance.economy.engine.lanes import rows
from balance.economy.engine.layout import Row, Table
from balance.economy.engine.market import NOTHING, NOW, RESIDENTS, Mind
from balance.montecarlo.compiling import helper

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
