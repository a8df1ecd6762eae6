"""Tries every plan that could still be better, the shortest first.

Every plan that starts with an opening plays just as the opening does until its last purchase. So an
opening is dropped, with all that could follow it, if that purchase comes too late, or if
`Earliest` shows that the rest cannot be in time.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from balance.economy.strategy.earliest import Earliest
from balance.economy.strategy.judge import Judge
from balance.economy.strategy.shop import Plan

T = TypeVar("T")

_BATCH = 256


class _Opening(NamedTuple):
    plan: Plan
    ticks: tuple[int, ...]  # in which its items are paid


def prove(judge: Judge, simulations: int) -> bool:
    """Whether the judge's best plan is now surely the best. It gives up if that costs more."""
    shop, end = judge.shop, judge.simulations + simulations
    # An item that a script may push to its limit is a way to wait, which openings do not show.
    is_timer = any(shop.room.get(name, np.inf) < np.inf for name in shop.scripted)
    if not judge.race.deterministic or is_timer:
        return False
    earliest = None if shop.scripted else Earliest(shop, judge.race.keys)
    judge.tried([()])
    openings = [_Opening((), ())]
    while openings:
        longer = [(each, item) for each in openings for item in shop.next_items(each.plan)]
        if judge.simulations + 2 * len(longer) > end:
            return False
        # Purchases in one tick have the same effect in any order.
        alike: dict[tuple[tuple[int, str], ...], _Opening] = {}
        for batch in _batches(longer):
            for opening in _in_time(judge, batch):
                alike.setdefault(tuple(sorted(zip(*opening[::-1], strict=True))), opening)
        openings = []
        for found in _batches(list(alike.values())):
            hopeful = list(_hopeful(judge, earliest, found) if earliest else found)
            whole = (each.plan for each in hopeful if not shop.missing(each.plan, certain=True))
            judge.tried(whole, judge.best.tick)
            openings += hopeful
    return True


def _deadline(judge: Judge, purchases: int) -> int:
    """The last tick in which a plan of this many purchases, or more, would be a better one."""
    if not judge.has_reached:
        return judge.ticks
    return int(judge.best.tick) - (purchases >= judge.best.purchases)


def _in_time(judge: Judge, longer: Sequence[tuple[_Opening, str]]) -> Iterator[_Opening]:
    plans = [(*opening.plan, item) for opening, item in longer]
    if deadline := _deadline(judge, len(plans[0])):
        outcome = judge.play(plans, deadline, "stop")
        for place in np.flatnonzero(outcome.used[:, 0] == len(plans[0])).tolist():
            yield _Opening(plans[place], (*longer[place][0].ticks, int(outcome.stopped[place, 0])))


def _hopeful(judge: Judge, earliest: Earliest, openings: Sequence[_Opening]) -> Iterator[_Opening]:
    deadline = _deadline(judge, len(openings[0].plan))
    eves = np.array([opening.ticks[-1] - 1 for opening in openings])
    levels = judge.play([opening.plan for opening in openings], np.maximum(eves, 1)).levels[:, 0]
    for opening, eve, held in zip(openings, eves.tolist(), levels, strict=True):
        paid = opening.ticks.index(eve + 1)
        if not eve or earliest.tick(opening.plan, paid, held, eve + 1, deadline) <= deadline:
            yield opening


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[first : first + _BATCH] for first in range(0, len(items), _BATCH))
