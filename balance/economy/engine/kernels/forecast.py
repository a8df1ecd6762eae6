"""How a bot imagines the colony: even flows at their mean rates, which change now and then.

Nothing here reads a run or its luck. Time jumps from one change to the next, so a wait of any
length costs the same.
"""

import numpy as np

from balance.economy.engine.kernels.lanes import rows, signed
from balance.economy.engine.kernels.market import NOTHING
from balance.economy.engine.kernels.outlook import (
    AGENDA_STEPS,
    DEEPEST,
    EVERY,
    NOW,
    RESIDENTS,
    SLACK,
    SPARE,
    STEPS,
    Mind,
    advance,
    next_change,
    reckon,
    ticks_to,
)
from balance.economy.engine.kernels.tables import Row, Table
from balance.montecarlo.compiling import helper

# The answers to a wait, beside the building that must be bought first.
READY, STUCK, _LATER = -1, -2, -3

_MOST_CHANGES = 32  # in one wait
_MOST_MAKERS = 32  # that are bought in a row to get some key flowing
_MOST_STEPS = 20_000
_LONGEST_CHAIN = 8
_FAR = 1e6  # ticks


@helper
def copy(source: Table, target: Table) -> None:
    for position in range(len(source)):
        target[position] = source[position]


@helper
def pursue(mind: Mind, outlook: Table, aim: int) -> bool:
    """Go on to buy a building or to reach a goal, buying first whatever that needs."""
    depth, makers = 0, 0
    mind.stack[0] = aim
    for _ in range(_MOST_STEPS):
        answer = wait_for(mind, outlook, mind.stack[depth], depth)
        if answer == READY:
            _take(mind, outlook, mind.stack[depth])
            depth -= 1
            if depth < 0:
                return True
            continue
        makers = makers + 1 if mind.thought[0].wants_flow else 0
        if answer == STUCK or makers > _MOST_MAKERS or depth + 1 == DEEPEST:
            break
        if _is_in_hand(mind, answer, depth):
            break
        depth += 1
        mind.stack[depth] = answer
    return False


@helper
def _is_in_hand(mind: Mind, aim: int, depth: int) -> bool:
    found = False
    for position in range(depth + 1):
        found |= mind.stack[position] == aim
    return found


@helper
def is_open(aim: Row, outlook: Table) -> bool:
    return outlook[aim.open_at] > 0 and outlook[aim.owned_at] < aim.limit


@helper
def price_factor(aim: Row, outlook: Table) -> float:
    return aim.growth ** outlook[aim.owned_at] if aim.growth != 1 else 1.0


@helper
def wait_for(mind: Mind, outlook: Table, position: int, depth: int) -> int:
    """Let time pass until an aim can be taken. Else: STUCK, or a building that is needed first."""
    aim = mind.aims[position]
    mind.thought[0].wants_flow = False
    if not is_open(aim, outlook):
        return STUCK
    for row in rows(aim.buildings):
        if outlook[mind.aims[mind.flows[row].key].owned_at] < mind.flows[row].level:
            return signed(mind.flows[row].key)
    if aim.is_upgrade and _kind_made(mind, outlook, aim, 1.0) == NOTHING:
        reckon(mind, outlook)
        return _easiest(mind, outlook, aim.lower, 0.0, depth)
    factor = price_factor(aim, outlook)
    for changes in range(_MOST_CHANGES + 1):
        reckon(mind, outlook)
        longest, summed, lacking = 0.0, 0.0, NOTHING
        for row in rows(aim.levels):
            want = mind.flows[row]
            trend, level = mind.trends[want.key], want.level * factor
            is_free = aim.is_building and trend.supplied
            ticks = 0.0 if is_free else ticks_to(trend, outlook[trend.level_at], level)
            if aim.is_building and level > mind.thought[0].largest_price:
                return STUCK
            summed += ticks
            if ticks > longest:
                longest, lacking = ticks, signed(row)
        change = next_change(mind, outlook) if changes < _MOST_CHANGES else np.inf
        awaited = _awaited(mind, outlook, aim)
        if longest == np.inf:
            want = mind.flows[lacking]
            answer = remedy(mind, outlook, signed(want.key), want.level * factor, depth)
            if answer != _LATER:
                return answer
        elif awaited != NOTHING:
            # Or a needless purchase during that work would seem to bring the aim nearer.
            outlook[SPARE] = outlook[mind.aims[awaited].spare_at]
        else:
            ticks = np.ceil(longest - 1e-9)
            if ticks <= change:
                every = outlook[EVERY] if aim.is_building else 1.0
                advance(mind, outlook, ticks + (1 - outlook[NOW] - ticks) % every)
                if longest:
                    outlook[SPARE] = ticks - longest
                    outlook[SLACK] += summed - longest
                if _has_levels(mind, outlook, aim, factor):
                    return READY
                continue  # one level fell while another rose
        if change == np.inf:
            break
        advance(mind, outlook, change)
    return STUCK


@helper
def _has_levels(mind: Mind, outlook: Table, aim: Row, factor: float) -> bool:
    for row in rows(aim.levels):
        trend, level = mind.trends[mind.flows[row].key], mind.flows[row].level * factor
        is_free = aim.is_building and trend.supplied
        if outlook[trend.level_at] < level * (1 - 1e-8) - 1e-8 and not is_free:
            return False
    return True


@helper
def _awaited(mind: Mind, outlook: Table, aim: Row) -> int:
    """A building that is paid for, and must be finished before this aim; or NOTHING."""
    for row in rows(aim.buildings):
        if outlook[mind.aims[mind.flows[row].key].built_at] < mind.flows[row].level:
            return signed(mind.flows[row].key)
    if aim.is_upgrade and _kind_made(mind, outlook, aim, 0.0) == NOTHING:
        return signed(mind.kinds[_kind_made(mind, outlook, aim, 1.0) - 1].ware)
    return NOTHING


@helper
def _kind_made(mind: Mind, outlook: Table, aim: Row, soon: float) -> int:
    """The kind that a purchase would make now or, if `soon` is 1, once all work has ended."""
    for row in rows(aim.kinds):
        position = signed(mind.sources[row].kind)
        if not aim.is_upgrade:
            return position
        below = mind.kinds[position - 1]
        if outlook[below.standing_at] + soon * outlook[below.pending_at] > 0:
            return position
    return NOTHING


@helper
def _take(mind: Mind, outlook: Table, position: int) -> None:
    """Pay for a building that can be bought, and note the step."""
    aim = mind.aims[position]
    if outlook[STEPS] < AGENDA_STEPS:
        step = mind.route[int(outlook[STEPS])]
        step.aim, step.goal, step.tick = position, mind.thought[0].goal, outlook[NOW]
    outlook[STEPS] += 1
    if not aim.is_building:
        return
    factor = price_factor(aim, outlook)
    for row in rows(aim.levels):
        at = mind.trends[mind.flows[row].key].level_at
        outlook[at] = max(outlook[at] - mind.flows[row].level * factor, 0.0)
    made = _kind_made(mind, outlook, aim, 0.0)
    if aim.is_upgrade:
        outlook[mind.kinds[made - 1].standing_at] -= 1
    outlook[aim.owned_at] += 1
    outlook[aim.spare_at] = outlook[SPARE]
    # The copies of a kind that are under construction are all ready at their mean time.
    kind = mind.kinds[made]
    pending, ready = outlook[kind.pending_at], outlook[NOW] + kind.build_ticks
    outlook[kind.ready_at] = np.ceil((pending * outlook[kind.ready_at] + ready) / (pending + 1))
    outlook[kind.pending_at] += 1
    advance(mind, outlook, 0.0)


@helper
def remedy(mind: Mind, outlook: Table, key: int, level: float, depth: int) -> int:
    """What to buy if a key never gets to a level: a store, a maker, or what its maker lacks."""
    found = STUCK
    for _ in range(_LONGEST_CHAIN):
        trend = mind.trends[key]
        has_room = level <= trend.capacity - trend.tail
        sources, starved = trend.makers if has_room else trend.stores, NOTHING
        for row in rows(sources):
            kind = mind.kinds[mind.sources[row].kind]
            if outlook[kind.pending_at]:
                return _LATER
            if has_room and kind.active and kind.lacks not in (NOTHING, key):
                starved = signed(mind.sources[row].kind)
        lacking = level - (outlook[trend.level_at] if has_room else trend.capacity)
        easiest = _easiest(mind, outlook, sources, lacking, depth)
        if easiest != STUCK:
            found, mind.thought[0].wants_flow = easiest, has_room
        if starved == NOTHING:
            break
        key, level = mind.kinds[starved].lacks, mind.kinds[starved].lacking
        lacked = mind.trends[key]
        if lacked.gate < np.inf and ticks_to(lacked, outlook[lacked.level_at], level) < np.inf:
            return _LATER
    return found


@helper
def _easiest(mind: Mind, outlook: Table, span: Row, lacking: float, depth: int) -> int:
    """Of these sources, the building that seems nearest."""
    found, least = STUCK, np.inf
    for row in rows(span):
        source = mind.sources[row]
        kind = mind.kinds[source.kind]
        aim = mind.aims[kind.ware]
        if not is_open(aim, outlook) or _is_in_hand(mind, signed(kind.ware), depth):
            continue
        if lacking and kind.operators > outlook[RESIDENTS]:
            continue
        ticks = kind.build_ticks + max(lacking, 0.0) / source.amount
        for position in rows(aim.buildings):
            ticks += _FAR * (outlook[mind.aims[mind.flows[position].key].owned_at] == 0)
        factor = price_factor(aim, outlook)
        for position in rows(aim.levels):
            want = mind.flows[position]
            trend, price = mind.trends[want.key], want.level * factor
            if not trend.supplied:
                ticks += min(ticks_to(trend, outlook[trend.level_at], price), _FAR)
        for position in rows(kind.inputs):
            trend = mind.trends[mind.flows[position].key]
            ticks += _FAR * (not trend.supplied and trend.made == 0)
        ticks += _FAR * (kind.operators > mind.thought[0].unemployed)
        if ticks < least:
            found, least = signed(kind.ware), ticks
    return found
