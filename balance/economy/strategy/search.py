"""The search for the best plan: improve the bots' plans, and try to prove the best of them.

A plan is improved by small edits, in a walk that goes on through equal and slightly worse ones.
The budget counts simulations, so the answer is the same on any machine; a few batches may pass it.
The search ends early when a quarter of it brings no gain. A run that fails counts as very late.
"""

import math
import random
from collections.abc import Callable, Iterable
from itertools import combinations
from typing import NamedTuple

from balance.economy.engine.race import Race
from balance.economy.strategy.plans import Judge, JudgedPlan, Plan, Shop
from balance.economy.strategy.proof import prove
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
_Rank = Callable[[JudgedPlan], tuple[float, ...]]

_BROOD = 32  # edits of one plan that are played together
_DETOUR = 0.01  # a step of the walk may be this much later than the best plan
_PATIENCE = 25  # steps without a better plan, before the walk starts again elsewhere
_FRUITLESS = 0.25  # of the simulations, after which a search that gains nothing ends
_PAIRS = 0.05  # of the simulations so far, which trimming pairs may add
_RESTARTS = 6  # plans that the bot finishes, for each new start
_LONGEST_CHAIN = 4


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


def improve(judge: Judge, luck: random.Random, simulations: int, walks: float = math.inf) -> None:
    """Spend at most about so many simulations and walks on bettering the judge's best plan."""
    editor, end = _Editor(judge.shop, luck), judge.simulations + simulations
    done, gained = 0, judge.simulations
    while judge.shop.choices and done < walks:
        if judge.simulations >= min(end, gained + _FRUITLESS * simulations):
            break
        before = judge.best.tick
        _walk(judge, editor, _new_start(judge, editor, luck) if done else judge.best, end, _by_tick)
        done, gained = done + 1, judge.simulations if judge.best.tick < before else gained


def shorten(judge: Judge, luck: random.Random, simulations: int) -> None:
    """Look for a plan as quick as the best, with fewer purchases."""
    trim(judge)
    if judge.shop.choices and judge.has_reached:
        end = judge.simulations + simulations
        _walk(judge, _Editor(judge.shop, luck), judge.best, end, _by_tick_and_length)
        trim(judge)


def trim(judge: Judge) -> None:
    """Take purchases out of the best plan, singly or in pairs, as long as that costs no time."""
    before = None
    while judge.best != before:
        before, places = judge.best, range(judge.best.purchases)
        cuts: list[tuple[int, ...]] = [(place,) for place in places]
        if math.comb(len(places), 2) * judge.runs < _PAIRS * judge.simulations:
            cuts += combinations(places, 2)
        shorter = (
            tuple(before.plan[place] for place in places if place not in cut) for cut in cuts
        )
        judge.tried(shorter, _cut(judge, before))


def _walk(judge: Judge, editor: "_Editor", start: JudgedPlan, end: int, rank: _Rank) -> None:
    here = record = start
    seen = {start.plan}
    idle = 0
    while idle < _PATIENCE and judge.simulations < end:
        edits = [plan for _ in range(_BROOD) if (plan := editor.edited(here.plan)) not in seen]
        seen.update(edits)
        idle += 1
        others = (each for each in judge.tried(edits, _cut(judge, record)) if each != here)
        step = min(others, key=rank, default=here)
        may_stray = rank is _by_tick
        if step.tick <= record.tick + may_stray * (record.tick * _DETOUR + (idle % 5 == 0)):
            here = step
        if rank(step) < rank(record):
            record, idle = step, 0


def _by_tick(tried: JudgedPlan) -> tuple[float, ...]:
    """Blind to length, so that purchases which each gain under a tick can add up."""
    return (tried.tick,)


def _by_tick_and_length(tried: JudgedPlan) -> tuple[float, ...]:
    return tried.tick, tried.purchases


def _new_start(judge: Judge, editor: "_Editor", luck: random.Random) -> JudgedPlan:
    """The best plan, shaken: with several edits at once, or with a new ending by the bot."""
    plan = judge.best.plan
    if luck.random() < 0.25:
        openings = [editor.edited(plan[: luck.randint(0, len(plan))]) for _ in range(_RESTARTS)]
        return min(judge.tried(judge.finished_by("greedy", openings)))
    shaken = (editor.edited(editor.edited(editor.edited(plan))) for _ in range(_RESTARTS))
    return min(judge.tried(shaken))


def _cut(judge: Judge, record: JudgedPlan) -> float:
    """The tick after which a plan is of no more interest. With chance, some runs are slow."""
    return record.tick * (1 + _DETOUR if judge.runs == 1 else 2) + 1


class _Editor:
    """Makes one random edit to a plan."""

    def __init__(self, shop: Shop, luck: random.Random) -> None:
        self.shop, self.luck = shop, luck
        self._suppliers = {name: shop.suppliers(name) for name in shop.choices}
        weights: dict[Callable[[list[str]], None], int] = {
            self._move: 6,
            self._move_several: 2,
            self._swap: 2,
            self._remove: 3,
            self._replace: 2,
            self._repeat: 3,
            self._add: 2,
            self._add_with_suppliers: 2,
            self._change_kind: 1,
        }
        self._edits = [edit for edit, weight in weights.items() for _ in range(weight)]

    def edited(self, plan: Plan) -> Plan:
        items = list(plan)
        for _ in range(1 if self.luck.random() < 0.7 else 2):
            self.luck.choice(self._edits if items else [self._add_with_suppliers])(items)
        edited = self.shop.completed(items)
        return edited + self.shop.missing(edited)

    def _place(self, items: list[str]) -> int:
        return self.luck.randrange(len(items))

    def _near(self, place: int, items: list[str]) -> int:
        reach = self.luck.choice((2, 6, len(items)))
        return self.luck.randint(max(place - reach, 0), min(place + reach, len(items)))

    def _insert(self, items: list[str], names: list[str]) -> None:
        place = self.luck.randint(0, len(items))
        items[place:place] = names

    def _move(self, items: list[str], count: int = 1) -> None:
        place = self._place(items)
        moved = items[place : place + count]
        del items[place : place + count]
        target = self._near(min(place, len(items)), items)
        items[target:target] = moved

    def _move_several(self, items: list[str]) -> None:
        self._move(items, self.luck.randint(2, 4))

    def _swap(self, items: list[str]) -> None:
        one = self._place(items)
        other = min(self._near(one, items), len(items) - 1)
        items[one], items[other] = items[other], items[one]

    def _remove(self, items: list[str]) -> None:
        del items[self._place(items)]

    def _replace(self, items: list[str]) -> None:
        items[self._place(items)] = self.luck.choice(self.shop.choices)

    def _repeat(self, items: list[str]) -> None:
        place = self._place(items)
        items.insert(self._near(place, items), items[place])

    def _add(self, items: list[str]) -> None:
        self._insert(items, [self.luck.choice(self.shop.choices)])

    def _add_with_suppliers(self, items: list[str]) -> None:
        """A chain pays only as a whole."""
        chain = [self.luck.choice(self.shop.choices)]
        for name in chain:
            for names in self._suppliers[name]:
                is_new = not any(each in items or each in chain for each in names)
                if len(chain) < _LONGEST_CHAIN and (is_new or self.luck.random() < 0.3):
                    chain.append(self.luck.choice(names))
        self._insert(items, chain[::-1])

    def _change_kind(self, items: list[str]) -> None:
        """Every copy of one building goes, or becomes another."""
        old = self.luck.choice(items)
        new = self.luck.choice([[], [self.luck.choice(self.shop.choices)]])
        items[:] = [name for item in items for name in (new if item == old else [item])]
