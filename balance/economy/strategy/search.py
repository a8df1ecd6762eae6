"""The search for the best plan: improve the bots' plans, and try to prove the best of them.

The budget counts simulations, so the answer is the same on any machine; a few batches may pass it.
The search ends early when a quarter of it brings no gain. A run that fails counts as very late.
"""

import random
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from balance.economy.engine.race import Race
from balance.economy.strategy.earliest import Earliest
from balance.economy.strategy.improving import improve, shorten, trim
from balance.economy.strategy.judge import Judge
from balance.economy.strategy.shop import Plan, Shop
from balance.montecarlo.progress import Advance

# With chance, each plan is played in a few runs, and the last few best plans in many.
_RUNS = 4
_FINAL_RUNS = 64
_FINALISTS = 12
# Shares of the budget.
_BEFORE_PROOF = 0.3
_PROOF = 0.5
_SHORTENING = 0.15
# In turns of one copy: some seconds.
_USUAL_WORK = 500_000_000
_LEAST_BUDGET, _MOST_BUDGET = 1_000, 40_000
T = TypeVar("T")

_BATCH = 256


class FoundPlan(NamedTuple):
    plan: Plan
    reaches: bool  # whether it reached the goal in the search's own runs
    exhaustive: bool
    simulations: int


def search(
    race: Race, shop: Shop, seed: int, budget: int, advance: Advance, starts: Iterable[Plan] = ()
) -> FoundPlan:
    """The best plan that about `budget` simulations find. `starts` are plans known to be good."""
    judge, luck = Judge(race, shop, seed, _RUNS, advance), random.Random(seed)
    known = (shop.completed(plan) for plan in starts)
    by_bots = (*judge.finished_by("greedy", [()]), *judge.finished_by("random", [()]))
    judge.tried([*by_bots, shop.essentials, *known])
    improve(judge, luck, int(budget * _BEFORE_PROOF), walks=1)
    trim(judge)
    exhaustive = _prove(judge, int(budget * _PROOF))
    if not exhaustive:
        improve(judge, luck, int(budget * (1 - _SHORTENING)) - judge.simulations)
        shorten(judge, luck, int(budget * _SHORTENING))
    if race.deterministic:
        return FoundPlan(judge.best.plan, judge.has_reached, exhaustive, judge.simulations)
    final = Judge(race, shop, seed, _FINAL_RUNS, advance)
    final.tried([*by_bots, *(each.plan for each in judge.records[-_FINALISTS:])])
    reaches = final.best.tick < 2 * final.ticks
    return FoundPlan(final.best.plan, reaches, False, judge.simulations + final.simulations)


def usual_budget(race: Race, shop: Shop, seed: int) -> int:
    """Fewer simulations where each is long, judged by the bot's run, so the same on any machine."""
    outcome = race.play(race.encode([()]), seed, then="greedy")
    copies = shop.owned.total() + int(outcome.bought[0, 0]) + 1
    work = copies * int(outcome.stopped[0, 0])
    return min(max(_USUAL_WORK // work, _LEAST_BUDGET), _MOST_BUDGET)


class _Opening(NamedTuple):
    plan: Plan
    ticks: tuple[int, ...]  # in which its items are paid


def _prove(judge: Judge, simulations: int) -> bool:
    """Whether the judge's best plan is now surely the best. It gives up if that costs more.

    It tries every plan that could still be better, the shortest first. Every plan that starts with
    an opening plays just as the opening does until its last purchase. So an opening is dropped,
    with all that could follow it, if that purchase comes too late, or if `Earliest` shows that the
    rest cannot be in time.
    """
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
