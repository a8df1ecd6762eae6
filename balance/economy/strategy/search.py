"""The search for the best plan: improve the bots' plans, and try to prove the best of them.

The budget counts simulations, so the answer is the same on any machine; a few batches may pass it.
The search ends early when a quarter of it brings no gain. A run that fails counts as very late.
"""

import random
from collections.abc import Iterable
from typing import NamedTuple

from balance.economy.engine.race import Race
from balance.economy.strategy.improving import improve, shorten, trim
from balance.economy.strategy.judge import Judge
from balance.economy.strategy.proof import prove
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
    exhaustive = prove(judge, int(budget * _PROOF))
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
