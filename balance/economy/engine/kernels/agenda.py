"""How the greedy bot finds its way to a goal, by forecasts alone.

It strings together the purchases that pay back soonest, unless its earlier agenda is still
better. Then, as far as its effort goes, it adds, drops, swaps or moves single steps while that
brings the goal nearer.
"""

import numpy as np

from balance.economy.engine.kernels.forecast import copy, is_open, price_factor, pursue, remedy
from balance.economy.engine.kernels.lanes import rows, signed
from balance.economy.engine.kernels.market import NOTHING
from balance.economy.engine.kernels.outlook import (
    AGENDA_STEPS,
    BASE,
    BEST,
    CHAIN,
    EFFORT,
    NOW,
    SLACK,
    SPARE,
    START,
    STEPS,
    TRIAL,
    Mind,
    finish,
    reckon,
)
from balance.economy.engine.kernels.tables import Table
from balance.montecarlo.compiling import helper
from balance.montecarlo.streams import below, derive

_DROP, _ADD, _SWAP = range(3)  # how broad a change may be; _ADD also moves a step
# While two resources are both late, a maker of one brings the goal no nearer. So at first a wait
# counts in part even if another is longer. Each weight leads to another way, as effort allows.
_SOFTNESSES = (1.0, 0.4, 2.5)
_DELAY, _GRACE = 1.15, 8  # an agenda may take so many times as long, and so many ticks more
_STEP_COST = 1e-4  # ticks: of two ways that are as quick, the shorter wins
_GAIN = 1e-7
_MOST_WORK = 5_000_000  # on stringing purchases together
_LONGEST_FIX = 6
_MOST_SUPPLIERS = 10  # that are bought for one building
_LONGEST_GUESS, _MOST_GUESSES = 12, 200


@helper
def plan_goal(mind: Mind, goal: int, earlier: Table, is_stirred: bool) -> None:
    """Take the outlook START to the goal, if a way is found, and add that way to the route.

    The rest of an `earlier` agenda is kept if it is hardly late, and nobody has changed the colony.
    """
    thought, start, base = mind.thought[0], mind.outlooks[START], mind.outlooks[BASE]
    aim = thought.buildings + goal
    if not (is_open(mind.aims[aim], start) and mind.aims[aim].helps):
        return
    if start[NOW] > thought.ticks or start[STEPS] >= AGENDA_STEPS:
        return
    thought.goal, thought.softness, thought.best_score = goal, 0.0, np.inf
    start[SPARE] = start[SLACK] = 0.0
    if len(earlier) and _recall(mind, aim, earlier):
        _keep_if_best(mind)
        if not is_stirred and base[NOW] - start[NOW] <= _DELAY * _waits(earlier, goal) + _GRACE:
            copy(base, start)
            return
    thought.work = 0
    for softness in _SOFTNESSES:
        thought.softness = softness
        is_found = _string_together(mind, aim)
        thought.softness = 0.0
        if softness == _SOFTNESSES[0]:  # one way is always looked for, whatever the effort
            thought.work = 0
        if is_found or (thought.best_score == np.inf and _guess(mind, aim)):
            if base[STEPS] <= AGENDA_STEPS:
                _improve(mind, aim)
            _keep_if_best(mind)
        if thought.work >= start[EFFORT]:
            break
    if thought.best_score < np.inf:
        copy(mind.outlooks[BEST], start)
        for place in range(min(int(start[STEPS]), AGENDA_STEPS)):
            mind.route[place] = mind.best[place]


@helper
def _keep_if_best(mind: Mind) -> None:
    thought, base = mind.thought[0], mind.outlooks[BASE]
    if _score(mind, base) < thought.best_score:
        thought.best_score = _score(mind, base)
        copy(base, mind.outlooks[BEST])
        for place in range(min(int(base[STEPS]), AGENDA_STEPS)):
            mind.best[place] = mind.route[place]


@helper
def _recall(mind: Mind, goal: int, earlier: Table) -> bool:
    """Take BASE to the goal along the rest of an earlier agenda, if that still leads there."""
    base = mind.outlooks[BASE]
    copy(mind.outlooks[START], base)
    for step in earlier:
        building = signed(step.aim)
        is_step = step.goal == mind.thought[0].goal and building != goal
        if is_step and is_open(mind.aims[building], base) and not pursue(mind, base, building):
            return False
    return pursue(mind, base, goal)


@helper
def _waits(earlier: Table, goal: int) -> float:
    """How long the rest of the way to a goal was to take."""
    ticks = 0.0
    for step in earlier:
        ticks += step.tick * (step.goal == goal)
    return ticks


@helper
def _score(mind: Mind, outlook: Table) -> float:
    """The tick, with the part of it that was not needed taken off."""
    late = outlook[NOW] - 0.99 * outlook[SPARE] + mind.thought[0].softness * outlook[SLACK]
    return late + _STEP_COST * outlook[STEPS]


@helper
def _string_together(mind: Mind, goal: int) -> bool:
    """Leave BASE at the goal, after purchases chosen one by one.

    A purchase is worth its while if the goal then comes sooner. Of those, the best takes the
    least time for each share by which it shortens the rest of the way. With one resource, that
    is the least price / gain + price / income. If none is, one may be with its suppliers.
    """
    thought, base, trial = mind.thought[0], mind.outlooks[BASE], mind.outlooks[TRIAL]
    copy(mind.outlooks[START], base)
    while base[STEPS] < AGENDA_STEPS and base[NOW] <= thought.ticks and thought.work < _MOST_WORK:
        copy(base, trial)
        plain = _score(mind, trial) if pursue(mind, trial, goal) else np.inf
        chosen = signed(mind.route[int(base[STEPS])].aim) if plain < np.inf else goal
        begun, least = base[NOW] + thought.softness * base[SLACK], np.inf
        _appraise(mind, base)
        for building in range(thought.buildings):
            aim = mind.aims[building]
            if not (aim.helps and is_open(aim, base)):
                continue
            copy(base, trial)
            if not pursue(mind, trial, building) or trial[NOW] >= plain:
                continue
            paid = trial[NOW] + thought.softness * trial[SLACK]
            rank = _score(mind, trial) if pursue(mind, trial, goal) else np.inf
            if rank >= plain - _GAIN:
                continue
            if plain < np.inf:
                shortened = 1 - (rank - paid) / max(plain - begun, _GAIN)
                spent = aim.worth if paid - begun <= aim.worth + 1 else paid - begun
                rank = (spent + _GAIN) / max(shortened, _GAIN)
            if rank < least:
                chosen, least = building, rank
        if least == np.inf and plain < np.inf and _add_chain(mind, goal, plain):
            continue
        if chosen == goal or not pursue(mind, base, chosen):
            break
    return pursue(mind, base, goal)


@helper
def _add_chain(mind: Mind, goal: int, plain: float) -> bool:
    """Take BASE on by the building and suppliers that beat the `plain` score most, if any do."""
    base, chain, trial = mind.outlooks[BASE], mind.outlooks[CHAIN], mind.outlooks[TRIAL]
    chosen, length, least = NOTHING, 0, plain - _GAIN
    for building in range(mind.thought[0].buildings):
        if not (mind.aims[building].helps and is_open(mind.aims[building], base)):
            continue
        copy(base, chain)
        for suppliers in range(_MOST_SUPPLIERS if _has_inputs(mind, building) else 0):
            if suppliers == 0 and not pursue(mind, chain, building):
                break
            if chain[NOW] >= least or not _supply(mind, chain, building):
                break
            copy(chain, trial)
            if pursue(mind, trial, goal) and _score(mind, trial) < least:
                chosen, length, least = building, suppliers + 1, _score(mind, trial)
    if chosen != NOTHING:
        pursue(mind, base, chosen)
        for _ in range(length):
            _supply(mind, base, chosen)
    return chosen != NOTHING


@helper
def _has_inputs(mind: Mind, building: int) -> bool:
    found = False
    for row in rows(mind.aims[building].kinds):
        found |= len(rows(mind.kinds[mind.sources[row].kind].inputs)) > 0
    return found


@helper
def _supply(mind: Mind, outlook: Table, building: int) -> bool:
    """Buy one supplier of what a building would lack with no stock. Was there any?"""
    trial = mind.outlooks[TRIAL]
    _end_work(mind, outlook, trial)
    for trend in mind.trends:
        trial[trend.level_at] = 0.0
    reckon(mind, trial)
    for row in rows(mind.aims[building].kinds):
        kind = mind.kinds[mind.sources[row].kind]
        if kind.active and kind.lacks != NOTHING:
            supplier = remedy(mind, trial, kind.lacks, kind.lacking, NOTHING)
            return supplier >= 0 and pursue(mind, outlook, supplier)
    return False


@helper
def _end_work(mind: Mind, outlook: Table, trial: Table) -> None:
    """Make `trial` this outlook with all that is under construction finished."""
    copy(outlook, trial)
    for kind in mind.kinds:
        if trial[kind.pending_at]:
            finish(mind, trial, kind)


@helper
def _guess(mind: Mind, goal: int) -> bool:
    """Look for any way to the goal by trying odd openings, and leave BASE at its end.

    The plain way may be a trap, as when a mill eats all the wood that a camp would cost.
    """
    thought, start, base = mind.thought[0], mind.outlooks[START], mind.outlooks[BASE]
    trial, stream = mind.outlooks[TRIAL], np.uint64(start[NOW])
    most_work = thought.work + start[EFFORT]
    for guess in range(_MOST_GUESSES):
        copy(start, base)
        for step in range(_LONGEST_GUESS):
            if thought.work > most_work:
                return False
            building = below(derive(derive(stream, guess), step), thought.buildings)
            copy(base, trial)
            if not (mind.aims[building].helps and pursue(mind, trial, building)):
                continue
            copy(trial, base)
            if pursue(mind, trial, goal):
                copy(trial, base)
                return True
    return False


@helper
def _appraise(mind: Mind, outlook: Table) -> None:
    reckon(mind, outlook)
    for aim in mind.aims:
        aim.worth, factor = 0.0, price_factor(aim, outlook)
        for row in rows(aim.levels):
            trend = mind.trends[mind.flows[row].key]
            if trend.made > trend.used * (1 + _GAIN) and not trend.supplied:
                ticks = mind.flows[row].level * factor / (trend.made - trend.used)
                aim.worth = max(aim.worth, ticks)


@helper
def _improve(mind: Mind, goal: int) -> None:
    """BASE is at the goal by the route; leave it there by a route that is no worse.

    The cheaper kinds of change come first, and a step that does not help is always dropped.
    """
    thought, start, base = mind.thought[0], mind.outlooks[START], mind.outlooks[BASE]
    _keep_route(mind, base)
    breadth = _ADD
    while True:
        _sweep(mind, goal, _DROP)
        if thought.work >= start[EFFORT]:
            break
        if not _sweep(mind, goal, breadth):
            if breadth == _SWAP:
                break
            breadth = _SWAP
    copy(start, base)
    _try(mind, goal, int(start[STEPS]), NOTHING, NOTHING, np.inf)
    copy(mind.outlooks[TRIAL], base)


@helper
def _sweep(mind: Mind, goal: int, breadth: int) -> bool:
    """Make the best change at each place of the draft in turn. Was there any?"""
    thought, start, base = mind.thought[0], mind.outlooks[START], mind.outlooks[BASE]
    place, has_gained = int(start[STEPS]), False
    copy(start, base)
    while place <= thought.draft_end and (breadth == _DROP or thought.work < start[EFFORT]):
        added, dropped = _best_change(mind, goal, place, breadth)
        if added != NOTHING or dropped != NOTHING:
            _try(mind, goal, place, added, dropped, np.inf)
            _keep_route(mind, mind.outlooks[TRIAL])
            has_gained = True
        elif place < thought.draft_end and pursue(mind, base, signed(mind.draft[place].aim)):
            place += 1
        else:
            break
    return has_gained


@helper
def _keep_route(mind: Mind, outlook: Table) -> None:
    """Make the route that led to a goal the draft."""
    thought = mind.thought[0]
    thought.draft_end, thought.draft_score = int(outlook[STEPS]) - 1, _score(mind, outlook)
    for place in range(thought.draft_end):
        mind.draft[place] = mind.route[place]


@helper
def _best_change(mind: Mind, goal: int, place: int, breadth: int) -> tuple[int, int]:
    """The building to add at a place of the draft, and the place to drop; each may be NOTHING."""
    thought = mind.thought[0]
    found, least = (NOTHING, NOTHING), thought.draft_score
    for added in range(NOTHING, 0 if breadth == _DROP else thought.buildings):
        if added != NOTHING and not is_open(mind.aims[added], mind.outlooks[BASE]):
            continue
        later = NOTHING
        for other in range(thought.draft_end - 1, place, -1):
            later = other if mind.draft[other].aim == added else later
        is_new = added != NOTHING and mind.aims[added].helps
        is_other = place < thought.draft_end and mind.draft[place].aim != added
        for dropped, is_tried in (
            (NOTHING, is_new),
            (place, is_other and (added == NOTHING or (is_new and breadth == _SWAP))),
            (later, is_other and later != NOTHING),
        ):
            score = _try(mind, goal, place, added, dropped, least) if is_tried else np.inf
            if score < least - _GAIN:
                found, least = (added, dropped), score
    return found


@helper
def _try(mind: Mind, goal: int, place: int, added: int, dropped: int, bound: float) -> float:
    """Take TRIAL from BASE along the rest of the draft, with one change. Returns its score."""
    trial = mind.outlooks[TRIAL]
    copy(mind.outlooks[BASE], trial)
    if added != NOTHING and not pursue(mind, trial, added):
        return np.inf
    for position in range(place, mind.thought[0].draft_end):
        building = signed(mind.draft[position].aim)
        if position == dropped or not is_open(mind.aims[building], trial):
            continue
        if not pursue(mind, trial, building) or trial[NOW] - 1 > bound:
            return np.inf
    if not pursue(mind, trial, goal) or trial[STEPS] > AGENDA_STEPS:
        return np.inf
    return _score(mind, trial)


@helper
def plan_fix(mind: Mind) -> None:
    """Take START on by the purchases that ease the first shortage that any can ease."""
    start, base = mind.outlooks[START], mind.outlooks[BASE]
    mind.thought[0].goal = NOTHING
    for key in range(len(mind.trends)):
        if not start[mind.trends[key].short_at]:
            continue
        copy(start, base)
        before, needed = _starved_of(mind, base, key)
        for _fix in range(_LONGEST_FIX if before else 0):
            building = remedy(mind, mind.outlooks[TRIAL], key, needed, NOTHING)
            if building < 0 or not pursue(mind, base, building):
                break
            after, _ = _starved_of(mind, base, key)
            if after < before - _GAIN and base[NOW] <= mind.thought[0].ticks:
                copy(base, start)
                return


@helper
def _starved_of(mind: Mind, outlook: Table, key: int) -> tuple[float, float]:
    """Once all work has ended: the time of those who lack a key, and the level that they need."""
    trial = mind.outlooks[TRIAL]
    _end_work(mind, outlook, trial)
    # Stock only hides a shortage for a while.
    for trend in mind.trends:
        level = mind.outlooks[START, trend.level_at]
        trial[trend.level_at] = 0.0 if trial[trend.short_at] else level
    reckon(mind, trial)
    starved, needed, trend = 0.0, 0.0, mind.trends[key]
    if trend.gate < np.inf and trend.made > trend.used:  # a threshold that it rises to
        return starved, needed
    for kind in mind.kinds:
        if kind.active and kind.lacks == key:
            starved += kind.active * max(kind.lines - kind.worked, 0.0)
            needed = max(needed, kind.lacking)
    return starved, needed
