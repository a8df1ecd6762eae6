"""Plays plans for a search, keeps the best one, and counts the simulations."""

import math
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from balance.economy.engine.race import Outcome, Race
from balance.economy.strategy.shop import Plan, Shop
from balance.montecarlo.progress import Advance
from balance.montecarlo.stopping import stop_if_abandoned


class Tried(NamedTuple):
    """A plan, cut after its last purchase that counts. The least one is the best."""

    tick: float  # a mean, in which a run that fails counts as far later than any that succeeds
    purchases: int
    plan: Plan


class Judge:
    """Every plan meets the same luck."""

    def __init__(self, race: Race, shop: Shop, seed: int, runs: int, advance: Advance) -> None:
        self.race, self.shop, self.seed = race, shop, seed
        self.runs = 1 if race.deterministic else runs
        self.ticks = shop.rules.setup.ticks
        self.simulations = 0
        self.best = Tried(math.inf, 0, ())
        self.records: list[Tried] = []  # each that was the best so far
        self._advance = advance
        self._barred = np.array([name not in shop.choices for name in race.buildings], bool)

    @property
    def has_reached(self) -> bool:
        """Whether the best plan reaches the goal."""
        return self.best.tick <= self.ticks

    def play(
        self,
        plans: Sequence[Plan],
        until: ArrayLike | None = None,
        then: Literal["stop", "greedy", "random"] | None = None,
        runs: int | None = None,
    ) -> Outcome:
        stop_if_abandoned()
        runs = runs or self.runs
        self.simulations += len(plans) * runs
        self._advance(len(plans) * runs)
        encoded = self.race.encode(plans)
        return self.race.play(encoded, self.seed, runs, until, then, self._barred)

    def tried(self, plans: Iterable[Plan], until: float = math.inf) -> list[Tried]:
        """The plans that differ, judged. One that needs more ticks than `until` fails."""
        plans = list(dict.fromkeys(plans))
        if not plans:
            return []
        last = int(min(until, self.ticks))
        outcome = self.play(plans, last)
        failed = np.isinf(outcome.ticks)
        ticks = np.where(failed, 3.0 * self.ticks, outcome.ticks)
        if last == self.ticks:
            for place, run in np.argwhere(failed):
                bought = plans[place][: outcome.used[place, run]]
                ticks[place, run] -= self.ticks * self._progress(bought, outcome.levels[place, run])
        # What a plan has not bought in a run that failed may still be on its way to the goal.
        lengths = np.where(failed, max(map(len, plans)), outcome.used).max(axis=1)
        cut = (plan[:length] for plan, length in zip(plans, lengths.tolist(), strict=True))
        means = ticks.mean(axis=1).tolist()
        tried = [Tried(mean, len(plan), plan) for mean, plan in zip(means, cut, strict=True)]
        if (least := min(tried))[:2] < self.best[:2]:
            self.best = least
            self.records.append(least)
        return tried

    def finished_by(self, bot: Literal["greedy", "random"], openings: Sequence[Plan]) -> list[Plan]:
        """Each opening with all that the bot goes on to buy, and the essentials that it leaves."""
        outcome = self.play(openings, then=bot, runs=1)
        plans = (tuple(outcome.plan(place)) for place in range(len(openings)))
        return [plan + self.shop.missing(plan) for plan in plans]

    def _progress(self, bought: Plan, levels: Sequence[float]) -> float:
        """From 0 to 1: how near a run came. It leads a search to the first plan that succeeds."""
        missing = self.shop.missing(bought)
        amounts = self.shop.price(missing[:1], bought) if missing else self.shop.goal.at_least
        level = dict(zip(self.race.keys, levels, strict=True))
        shares = [min(level.get(key, 0) / amount, 1) for key, amount in amounts.items() if amount]
        saved = sum(shares) / (len(shares) + 1)
        essentials = len(self.shop.essentials)
        return (essentials - len(missing) + saved) / (essentials + 1)
