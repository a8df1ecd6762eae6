"""`Strategy`: the searches and plays behind each answer, each made once."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from balance import limits
from balance.economy.audit.goals import blocked_goals
from balance.economy.audit.reach import Survey
from balance.economy.engine.race import Race
from balance.economy.strategy.plans import Plan, Shop
from balance.economy.strategy.search import FoundPlan, search, usual_budget
from balance.economy.strategy.timeline import BestPlan
from balance.errors import DataError, suggest
from balance.findings import Finding
from balance.formatting import listing
from balance.montecarlo.intervals import student
from balance.montecarlo.progress import Progress, progress_bar
from balance.montecarlo.runner import require_whole

PLAYERS = {"best": "best plan", "greedy": "sensible player", "random": "careless player"}
RUNS = 200

# A search that starts from a neighbour of its answer gets this share of the budget.
_NEARBY = 0.08
_FEW_RUNS = 8


class Strategy:
    """For one economy and seed. What it reports is measured on `seed`, and searched on another."""

    def __init__(self, economy: Any, seed: int = 0) -> None:
        self.economy, self.seed = economy, seed
        greedy = economy.played_by(bot="greedy")
        self.rules, self.survey = greedy.rules, Survey(greedy.rules, greedy.scenario)
        self._search_seed = int.from_bytes(blake2b(str(seed).encode(), digest_size=7).digest())
        self._races: dict[str, Race] = {}
        self._budgets: dict[str, int] = {}
        self._plans: dict[tuple[str, int, tuple[str, ...]], BestPlan] = {}
        self._rivals: dict[str, dict[str, FoundPlan]] = {}
        self._results: dict[str | None, Any] = {}
        self.findings: list[Finding] | None = None

    @property
    def goals(self) -> list[str]:
        """In file order. Raises a `DataError` if there is none."""
        if not self.rules.setup.goals:
            fix = 'Add one, such as [[goal]] with id = "rich" and at_least = { coin = 500 }.'
            raise DataError("has no goal", file=self.rules.setup.file, fix=fix)
        return list(self.rules.setup.goals)

    def goal(self, goal: str | None) -> str:
        """The goal with this id; by default, the last."""
        goals = self.goals
        if goal is not None and (not isinstance(goal, str) or goal not in goals):
            fix = f"Choose one of {listing(goals, 12)}."
            raise DataError(f"the scenario has no goal {goal!r}", fix=fix)
        return goal or goals[-1]

    def race(self, goal: str) -> Race:
        if goal not in self._races:
            self._races[goal] = Race(self.rules, goal)
        return self._races[goal]

    def budget(self, goal: str) -> int:
        """The simulations that a search gets by default."""
        if goal not in self._budgets:
            shop = Shop(self.rules, goal)
            self._budgets[goal] = usual_budget(self.race(goal), shop, self._search_seed)
        return self._budgets[goal]

    def search(
        self,
        goal: str,
        budget: int,
        without: Sequence[str] = (),
        starts: Iterable[Plan] = (),
        progress: Progress = False,
    ) -> FoundPlan:
        shop = Shop(self.rules, goal, without)
        with progress_bar(progress, budget, f"Planning {goal}", "simulations") as advance:
            return search(self.race(goal), shop, self._search_seed, budget, advance, starts)

    def best_plan(
        self,
        goal: str | None = None,
        budget: int | None = None,
        without: Iterable[str] = (),
        progress: Progress = False,
    ) -> BestPlan:
        goal, barred = self.goal(goal), self._buildings(without)
        budget = self.budget(goal) if budget is None else budget
        require_whole("budget", budget, 1, limits.RUNS)
        if (goal, budget, barred) not in self._plans:
            found = self.search(goal, budget, barred, progress=progress)
            self._plans[goal, budget, barred] = self._measured(goal, found, barred)
        return self._plans[goal, budget, barred]

    def best_near(self, goal: str, starts: Iterable[Plan]) -> BestPlan:
        """By a short search, from plans that were good before a change."""
        return self._measured(goal, self.search(goal, self._nearby_budget(goal), starts=starts))

    def _measured(self, goal: str, found: FoundPlan, without: tuple[str, ...] = ()) -> BestPlan:
        plan = list(found.plan) if found.reaches else []
        result = self.economy.played_by(plan=plan).simulate(RUNS, self.seed, progress=False)
        return BestPlan(goal, plan, found.exhaustive, found.simulations, result, without)

    def rivals(self, goal: str, progress: Progress = False) -> dict[str, FoundPlan]:
        """For each building of the best plan, the best plan that may not buy it."""
        if goal not in self._rivals:
            best = tuple(self.best_plan(goal, progress=progress).plan)
            rivals = dict.fromkeys(best, FoundPlan((), False, True, 0))
            others = [name for name in rivals if not self._is_needed(name, goal)]
            budget = self._nearby_budget(goal)
            with progress_bar(
                progress, budget * len(others), f"Valuing {goal}", "simulations"
            ) as advance:
                for name in others:
                    known = [best, *(each.plan for each in rivals.values() if each.reaches)]
                    rivals[name] = self.search(goal, budget, [name], known, advance)
            self._rivals[goal] = rivals
        return self._rivals[goal]

    def _nearby_budget(self, goal: str) -> int:
        return int(self.budget(goal) * _NEARBY)

    def building_values(self, goal: str | None = None, progress: Progress = False) -> pd.DataFrame:
        goal = self.goal(goal)
        best, rivals = self.best_plan(goal, progress=progress), self.rivals(goal, progress)
        bought, blueprints = Counter(best.plan), self.rules.blueprints
        unbought = 0.0 if math.isfinite(best.tick) else math.nan
        rows = {}
        for name, blueprint in blueprints.items():
            delay = (unbought,) * 3
            instead: Iterable[str] = ()
            if name in rivals:
                delay = self._delay(best, rivals[name])
                instead = Counter(rivals[name].plan) - bought if rivals[name].reaches else ()
            if name in self.rules.setup.may_buy:
                rows[name] = (blueprint.data.name or name, bought[name], *delay, list(instead))
        columns = ["name", "bought", "delay", "low", "high", "instead"]
        table = pd.DataFrame(rows.values(), pd.Index(rows, name="building"), columns)
        table = table.sort_values(["delay", "bought"], ascending=False, kind="stable")
        table.attrs = {"game": self.economy.name, "goal": goal, "verdict": best.verdict}
        table.attrs["proved"] = best.exhaustive and all(each.exhaustive for each in rivals.values())
        return table

    def result(self, player: str | None, progress: Progress = False) -> Any:
        """The economy as one of `PLAYERS` plays it, or else its own player if it has one.

        The best plan is that for the last goal.
        """
        if player is None and not self.economy.scenario.player:
            player = "greedy"
        if player not in (None, *PLAYERS):
            fix = f"Choose one of {listing(PLAYERS)}."
            raise DataError(f"there is no player {player!r}", fix=fix)
        if player == "best":
            return self.best_plan(progress=progress).result
        if player not in self._results:
            played = self.economy.played_by(bot=player) if player else self.economy
            self._results[player] = played.simulate(RUNS, self.seed, progress=progress)
        return self._results[player]

    def pacing(self, progress: Progress = False) -> pd.DataFrame:
        rows = {}
        for goal in self.goals:
            for player in PLAYERS:
                if player == "best":
                    result = self.best_plan(goal, progress=progress).result
                else:
                    result = self.result(player, progress)
                rows[goal, player] = result.goals.loc[goal]
        index = pd.MultiIndex.from_tuples(rows, names=["goal", "player"])
        return pd.DataFrame(rows.values(), index)

    def mean_ticks(self, goal: str, plans: Sequence[Plan]) -> NDArray[np.float64]:
        """When each plan reaches the goal, over a few runs."""
        return self._ticks(goal, plans, _FEW_RUNS).mean(axis=1)

    def _ticks(self, goal: str, plans: Sequence[Plan], runs: int) -> NDArray[np.float64]:
        race = self.race(goal)
        return race.play(race.encode(plans), self.seed, 1 if race.deterministic else runs).ticks

    def _is_needed(self, name: str, goal: str) -> bool:
        """Whether the goal is surely out of reach for a player who may not buy it."""
        others = [each for each in self.rules.setup.may_buy if each != name]
        barred = self.survey.scenario.changed({"player": {"may_buy": others}})
        return any(
            finding.subject == goal for finding in blocked_goals(self.survey.in_scenario(barred))
        )

    def _delay(self, best: BestPlan, rival: FoundPlan) -> tuple[float, float, float]:
        """With its interval, over the runs in which both reach the goal. It is never below 0."""
        if not rival.reaches:
            return (math.inf,) * 3
        ours, theirs = self._ticks(best.goal, [tuple(best.plan), rival.plan], RUNS)
        both = np.isfinite(ours) & np.isfinite(theirs)
        if not both.any():
            return (math.inf,) * 3
        lost = pd.Series(theirs[both] - ours[both])
        margin = student(np.array([len(lost)], float))[0] * lost.sem() if len(lost) > 1 else 0.0
        mean = float(lost.mean())
        return max(mean, 0), max(mean - margin, 0), max(mean + margin, 0)

    def _buildings(self, names: Iterable[str]) -> tuple[str, ...]:
        listed = (names,) if isinstance(names, str) else tuple(names)
        for name in listed:
            if name not in self.rules.blueprints:
                fix = suggest(name, self.rules.blueprints)
                raise DataError(f"the data has no building {name!r}", place="without", fix=fix)
        return listed
