"""The cheapest way to a matter: fewest cards, then fewest steps.

Routes are compared as if each intermediate were made separately. A route whose matters are kept
never costs more than the plain one, but in a tangled network a shorter one may exist.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, reduce
from itertools import combinations, product
from operator import add, or_
from typing import NamedTuple

import pandas as pd

from balance.cards.analysis.reachability.closure import (
    Closure,
    Reasons,
    copies_lacking,
)
from balance.cards.names import equation, find_matters
from balance.cards.rules import Rules
from balance.cards.rules.firing import shadows
from balance.cards.rules.supply import NameList, condition_cards
from balance.cards.spec import CardSet, Reaction
from balance.cards.tables import table
from balance.errors import DataError

Cost = tuple[int, ...]  # shadowed reactions, cards, steps

_FEW_REACTANTS = 8
_COLUMNS = {
    **dict.fromkeys(("action", "id", "name"), str),
    **dict.fromkeys(("inputs", "conditions", "outputs", "spent"), object),
    "times": None,
    "cards": None,
    "shadowed_by": str,
}


# A matter, and whether it must be yielded, as where the deck is too small to build it too.
Need = tuple[str, bool]


class RouteStep(NamedTuple):
    """One way to meet needs."""

    action: str  # build, start or react
    id: str
    takes: tuple[Need, ...]
    gives: tuple[Need, ...]
    spent: tuple[str, ...]  # cards
    shadowed_by: str = ""


def cheapest_route(
    cards: CardSet,
    rules: Rules,
    matter: str,
    start: NameList = None,
    conditions: NameList = None,
    *,
    kept: bool = False,
) -> pd.DataFrame:
    """The steps to `matter`, given by id or name, in order.

    A step's `action` is "build", "react" or, with `start`, "start". It turns the matters `inputs`
    into `outputs`, `times` times, and each time takes the cards `spent`; `cards` counts them all.
    A shadowed reaction is used only if there is no other way. A blocked matter is a `DataError`.
    With `kept`, a matter once made is a discovery that is never used up, so no step is repeated.
    """
    (target,) = find_matters(cards, [matter])
    reasons = Reasons(cards, rules, start, conditions)
    if target not in (reached := reasons.reached).matters:
        reason = reasons.of(("matter", target))
        cause = f"there is no route to {cards.matters[target].name}. {reason}"
        raise DataError(cause, fix="game.blocked() gives the root cause and the smallest fix.")
    shadowed = shadows(cards, rules, by_cards=reached.supply.conditions_on_cards)
    steps = list(_steps(cards, reached, shadowed))
    plan = _plan(_cheapest_ways(steps, _UsedUp(steps)), (target, False))
    if kept:
        # The cheapest such route is a Steiner tree, too hard to find: take the better of two.
        plans = plan, _plan(_cheapest_ways(steps, _Kept(steps)), (target, False))
        best = min(plans, key=lambda each: _sum(_price(step) for step, _ in each))
        plan = [(step, 1) for step, _ in best]
    route = table([_row(cards, step, times) for step, times in plan], _COLUMNS)
    return route.set_axis(pd.RangeIndex(1, len(route) + 1, name="step"))


def _steps(cards: CardSet, reached: Closure, shadowed: Mapping[str, str]) -> Iterator[RouteStep]:
    for id in reached.supply.matters:
        if reached.supply.copies is None:
            yield RouteStep("start", id, (), ((id, False),), ())
        else:
            yield RouteStep("build", id, (), ((id, False),), cards.matters[id].composition)
    # A condition that was given, and that no card supplies, counts as one card.
    fewest_cards = cache(lambda needed: (condition_cards(cards, needed) or [needed])[0])
    for id in reached.reactions:
        reaction = cards.reactions[id]
        spent = fewest_cards(reaction.conditions)
        gives = tuple(product(reaction.products, (False, True)))
        for yielded in _to_be_yielded(cards, reaction, reached):
            takes = tuple([(each, each in yielded) for each in reaction.reactants])
            yield RouteStep("react", id, takes, gives, spent, shadowed.get(id, ""))


def _to_be_yielded(cards: CardSet, reaction: Reaction, reached: Closure) -> list[tuple[str, ...]]:
    """The sets of reactants which, if yielded, leave enough copies to build the others."""
    copies = reached.supply.copies
    if not copies_lacking(cards, reaction, copies):
        return [()]
    able = tuple(each for each in dict.fromkeys(reaction.reactants) if each in reached.first_maker)
    sizes = range(1, len(able) + 1) if len(able) <= _FEW_REACTANTS else [len(able)]
    choices = (chosen for size in sizes for chosen in combinations(able, size))
    return [chosen for chosen in choices if not copies_lacking(cards, reaction, copies, chosen)]


def _price(step: RouteStep) -> Cost:
    return int(bool(step.shadowed_by)), len(step.spent), 1


def _sum(costs: Iterable[Cost]) -> Cost:
    return tuple(map(sum, zip(*costs, strict=True)))


class _UsedUp:
    """Prices a step with those that supply it, each as often as it does. Steps go by position."""

    def __init__(self, steps: list[RouteStep]) -> None:
        self._costs = [_price(step) for step in steps]

    def __call__(self, step: int, suppliers: list[int]) -> Cost:
        costs = self._costs
        for supplier in suppliers:
            costs[step] = tuple(map(add, costs[step], costs[supplier]))
        return costs[step]


class _Kept:
    """Prices a step with all those that it rests on, once each. A set of steps is a bit mask."""

    def __init__(self, steps: list[RouteStep]) -> None:
        self._routes: dict[int, int] = {}
        self._priced_at: dict[Cost, int] = defaultdict(int)
        for position, step in enumerate(steps):
            self._priced_at[_price(step)] |= 1 << position

    def __call__(self, step: int, suppliers: list[int]) -> Cost:
        route = self._routes[step] = reduce(
            or_, map(self._routes.__getitem__, suppliers), 1 << step
        )
        counts = ((price, (route & steps).bit_count()) for price, steps in self._priced_at.items())
        return _sum(tuple(part * count for part in price) for price, count in counts)


def _cheapest_ways(
    steps: list[RouteStep], cost: Callable[[int, list[int]], Cost]
) -> dict[Need, RouteStep]:
    """Knuth's form of Dijkstra's search: a step is priced once all that it takes is."""
    users = defaultdict(list)
    for position, step in enumerate(steps):
        for need in step.takes:
            users[need].append(position)
    unpriced = [len(step.takes) for step in steps]
    heap = sorted((cost(at, []), at) for at, step in enumerate(steps) if not step.takes)
    ways: dict[Need, int] = {}
    while heap:
        _, position = heapq.heappop(heap)
        for need in steps[position].gives:
            if need in ways:
                continue
            ways[need] = position
            for user in users[need]:
                unpriced[user] -= 1
                if not unpriced[user]:
                    suppliers = [ways[each] for each in steps[user].takes]
                    heapq.heappush(heap, (cost(user, suppliers), user))
    return {need: steps[position] for need, position in ways.items()}


def _plan(ways: Mapping[Need, RouteStep], target: Need) -> list[tuple[RouteStep, int]]:
    """The steps that the target rests on, and how often each is taken."""
    demand = Counter([target])
    plan = []
    for step in reversed(dict.fromkeys(ways.values())):
        if demand.keys().isdisjoint(step.gives):
            continue
        wanted: Counter[str] = Counter()
        for need in set(step.gives):
            wanted[need[0]] += demand[need] if ways[need] == step else 0
        times = max(-(-count // step.gives.count((each, False))) for each, count in wanted.items())
        if times:
            plan.append((step, times))
            for need in step.takes:
                demand[need] += times
    return plan[::-1]


def _row(cards: CardSet, step: RouteStep, times: int) -> tuple[object, ...]:
    sides: tuple[tuple[str, ...], ...] = ((), (), (step.id,))
    if step.action == "react":
        reaction = cards.reactions[step.id]
        name = equation(cards, reaction)
        sides = (reaction.reactants, reaction.conditions, reaction.products)
    else:
        name = cards.matters[step.id].name
    cost = times * len(step.spent)
    return step.action, step.id, name, *sides, step.spent, times, cost, step.shadowed_by
