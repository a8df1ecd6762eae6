"""The findings that rest on searches. Each change that they offer is played, small and harmless."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import cache, partial
from typing import Any

from balance import limits
from balance.economy.audit.goals import blocked_goals
from balance.economy.changes import as_changes, scaled_output
from balance.economy.rules import Blueprint
from balance.economy.strategy.answers import Strategy
from balance.economy.strategy.plans import Plan, Shop
from balance.economy.strategy.timeline import BestPlan
from balance.errors import DataError
from balance.findings import Finding
from balance.fixes.harm import HarmTest
from balance.fixes.ladders import first_enough
from balance.formatting import counted, estimate, number, percent, rounded
from balance.montecarlo.progress import Progress
from balance.problems import Changes, untried

_Scaling = Callable[[float], Changes]

# A building crowds out its rivals if it is this share of them, and worth this share of the time.
_CROWDING, _DECISIVE, _SEVERAL = 0.8, 0.1, 3
# A wait is a wall if it takes this share of the game, and this many usual waits.
_WALL_SHARE, _WALL_WAITS = 1 / 3, 5
_FAIR = 2  # after a fix, the most copies of a building for each one of its rivals
_NO_WALL_SHARE = 1 / 4
# By which a fix may scale amounts: from 1.1 to 10, with 2 in the middle. Each moves a quarter more.
_FACTORS = [1 + 1.25**power for power in range(-10, 11)]
_STRIDE = 4
_LONGER = 4  # times the run, in which a late goal is looked for
_MOST_FIXES = 5  # of useless buildings, as each costs a search
_TARGET_RUNS = 100
_PLACES = 24  # in a plan, at which one more purchase is tried


def strategy_findings(strategy: Strategy, progress: Progress = False) -> Iterator[Finding]:
    """Goals that come too late, buildings that are too good or too poor, and walls."""
    found = _Checks(strategy, progress)
    checks = (found.late_goals, found.crowding, found.walls, found.never_worth_buying)
    return (found.names.tidied(finding) for check in checks for finding in check())


class _Checks:
    def __init__(self, strategy: Strategy, progress: Progress) -> None:
        self.strategy, self.progress = strategy, progress
        self.rules, self.names = strategy.rules, strategy.survey.names
        self._harm_of = HarmTest(strategy.economy, strategy.seed, _TARGET_RUNS)
        self.best = {goal: strategy.best_plan(goal, progress=progress) for goal in strategy.goals}
        self.reached = [goal for goal, best in self.best.items() if math.isfinite(best.tick)]

    def late_goals(self) -> Iterator[Finding]:
        setup = self.rules.setup
        blocked = {finding.subject: finding for finding in blocked_goals(self.strategy.survey)}
        for goal in (goal for goal in self.best if goal not in self.reached):
            if goal in blocked:
                yield blocked[goal]
                continue
            longer = self.strategy.economy.with_scenario(
                ticks=min(setup.ticks * _LONGER, limits.TICKS)
            )
            late = Strategy(longer, self.strategy.seed).best_plan(goal, progress=self.progress)
            if math.isfinite(late.tick):
                ticks = math.ceil(late.high)
                reason = f"In a longer run, the best plan found needs {counted(ticks, 'tick')}."
                reason += self._longest_wait(late.result)
                fix = f"Raise `ticks` to {ticks:,} or more, or lower what the goal costs."
            else:
                reason = f"Nor was one found in {counted(longer.setup.ticks, 'tick')}."
                reason += self._longest_wait(self.strategy.result("greedy"))
                fix = "Lower what the goal costs, or make more of what it needs."
            problem = self.best[goal].verdict
            yield Finding(
                "warning", "goal-too-late", goal, problem, setup.file, reason=reason, fix=fix
            )

    def crowding(self) -> Iterator[Finding]:
        """Each building once, for the goal at which it matters most."""
        found: dict[str, list[tuple[float, str, list[str]]]] = {}
        for goal in self.reached:
            best = self.best[goal]
            values = self.strategy.building_values(goal, self.progress)
            for name, row in values[
                values["delay"].between(_DECISIVE * best.tick, math.inf, "left")
            ].iterrows():
                rivals = self._crowded_out(str(name), goal, tuple(best.plan))
                if not set(rivals).isdisjoint(row["instead"]):
                    found.setdefault(str(name), []).append((row["delay"] / best.tick, goal, rivals))
        for name, cases in found.items():
            yield self._crowds_out(name, *max(cases)[1:])

    def walls(self) -> Iterator[Finding]:
        """In the plan that takes longest, since a bot may break a wait with idle purchases."""
        if not self.reached:
            return
        best = max((self.best[goal] for goal in self.reached), key=lambda each: each.tick)
        waits = best.result.walls.query("rate >= 0.5")
        if len(waits) >= _WALL_WAITS:
            least = max(_WALL_SHARE * best.tick, _WALL_WAITS * waits["waited"].median())
            yield from (
                self._wall(best, wall) for wall in waits[waits["waited"] >= least].itertuples()
            )

    def never_worth_buying(self) -> Iterator[Finding]:
        """Good plans are the best for each goal, and the best that do without one building."""
        if len(self.reached) < len(self.best):
            return  # A building may serve the goal that no plan reaches.
        good = {goal: self._good_plans(goal) for goal in self.reached}
        bought = {name for plans in good.values() for plan in plans for name in plan}
        unbought = [name for name in self.rules.setup.may_buy if name not in bought]
        useless = [name for name in unbought if not _helps(self.strategy, name, good)]
        for place, name in enumerate(useless):
            changes = self._worthwhile(name, good) if place < _MOST_FIXES else None
            blueprint = self.rules.blueprints[name]
            does = self.rules.unit(name).makes or blueprint.boosts or blueprint.stores
            yield Finding(
                "warning",
                "never-worth-buying",
                name,
                f"No good plan buys {self.names.title(name)}.",
                blueprint.data.file,
                reason="No best plan for any goal has it, even with another building barred, and "
                "a copy of it helps none of them."
                + " It makes, stores and boosts nothing."
                * (not does),
                fix="Make it cheaper or better."
                if changes
                else _no_fix("Let a goal need it or what it makes, or leave it out of `may_buy`."),
                changes=changes,
            )

    def _good_plans(self, goal: str) -> list[Plan]:
        rivals = self.strategy.rivals(goal, self.progress).values()
        return [tuple(self.best[goal].plan), *(each.plan for each in rivals if each.reaches)]

    def _crowded_out(self, name: str, goal: str, plan: Plan) -> list[str]:
        """The other makers of its products, if the plan has next to none of them."""
        shop = Shop(self.rules, goal)
        chosen = Counter(plan) - Counter(shop.essentials)
        makers = (each for key in self.rules.unit(name).makes for each in shop.doing("makes", key))
        rivals = [
            each for each in dict.fromkeys(makers) if each != name and each not in shop.essentials
        ]
        others = sum(chosen[each] for each in rivals)
        is_crowding = chosen[name] >= max(_SEVERAL, _CROWDING * (chosen[name] + others))
        return rivals if is_crowding else []

    def _crowds_out(self, name: str, goal: str, rivals: list[str]) -> Finding:
        best, blueprint = self.best[goal], self.rules.blueprints[name]
        value = self.strategy.building_values(goal).loc[name]
        starts = [tuple(best.plan), self.strategy.rivals(goal)[name].plan]

        def is_fair(changed: Strategy) -> bool:
            plan = changed.best_near(goal, starts).plan
            return plan.count(name) <= _FAIR * sum(map(plan.count, rivals))

        changes = self._least(is_fair, partial(_price, blueprint))
        others = sum(map(best.plan.count, rivals))
        return Finding(
            "warning",
            "crowds-out",
            name,
            f"{self.names.title(name)} crowds out {self.names.titles(rivals)}.",
            blueprint.data.file,
            reason=f"The best plan for the goal {goal} buys {value['bought']:,} of it and "
            f"{others or 'none'} of them, and takes {counted(round(best.tick), 'tick')}. Without "
            f"it, that takes {estimate(value['delay'], value['low'], value['high'])} more. "
            "So a player has no real choice.",
            fix="Raise its price."
            if changes
            else _no_fix("Raise its price or its `cost_growth`, and make its rivals better."),
            changes=changes,
        )

    def _wall(self, best: BestPlan, wall: Any) -> Finding:
        wait, cause = estimate(wall.waited, wall.low, wall.high), self._subject(wall.waited_for)
        fix = "Shorten the build time, or give the player something to buy meanwhile."
        if wall.waited_for in self.rules.setup.catalogue.keys:
            fix = f"Ask for less {cause}, or let the player make it faster."
        changes = self._lower_wall(best, wall)
        return Finding(
            "warning",
            "wall",
            wall.building,
            f"The game stalls for {wait} ticks before {self.names.title(wall.building)}.",
            self.rules.blueprints[wall.building].data.file,
            reason=f"From tick {number(wall.since)} even the best plan for the goal {best.goal} "
            f"buys nothing, and waits for {cause}. That is "
            f"{percent(round(wall.waited / best.tick, 2))} of its time.",
            fix=fix if changes else _no_fix(fix),
            changes=changes,
        )

    def _lower_wall(self, best: BestPlan, wall: Any) -> Changes | None:
        """The smallest cut in the price after which the best plan is well clear of a wall."""
        blueprint, key = self.rules.blueprints[wall.building], wall.waited_for
        if key not in blueprint.price:
            return None

        def is_clear(changed: Strategy) -> bool:
            after = changed.best_near(best.goal, [tuple(best.plan)])
            return not (after.result.walls["waited"] > _NO_WALL_SHARE * after.tick).any()

        return self._least(is_clear, lambda factor: _price(blueprint, 1 / factor, [key]))

    def _worthwhile(self, name: str, plans: dict[str, list[Plan]]) -> Changes | None:
        """The least change after which it helps a good plan: cheaper or better, or else both."""
        blueprint, helps = self.rules.blueprints[name], partial(_helps, name=name, plans=plans)
        cheaper, better = lambda factor: _price(blueprint, 1 / factor), partial(_yield, blueprint)
        alone = self._least(helps, cheaper, better)
        return alone or self._least(helps, lambda factor: cheaper(factor) | better(factor))

    def _least(self, is_cured: Callable[[Strategy], bool], *scalings: _Scaling) -> Changes | None:
        """The harmless cure with the least factor, by any of these ways to scale the game."""
        found = [self._least_by(scaling, is_cured) for scaling in scalings]
        return min(filter(None, found), key=lambda each: each[0], default=(0, None))[1]

    def _least_by(
        self, scaling: _Scaling, is_cured: Callable[[Strategy], bool]
    ) -> tuple[float, Changes] | None:
        # Factors that are close may round to the same changes.
        distinct = {tuple(scaling(factor).items()): factor for factor in reversed(_FACTORS)}
        options = [(factor, dict(changes)) for changes, factor in reversed(distinct.items())]
        game, seed = self.strategy.economy, self.strategy.seed

        def harms(rung: int) -> bool:
            try:
                return not options[rung][1] or bool(self._harm_of(game.replace(options[rung][1])))
            except DataError:
                return True  # past a limit

        @cache
        def cures(rung: int) -> bool:
            try:
                return is_cured(Strategy(game.replace(options[rung][1]), seed))
            except DataError:
                return False

        # Harm is far quicker to tell than a cure, which takes a search.
        harmful = first_enough(harms, range(len(options)), len(options))
        rungs = range(len(options) if harmful is None else harmful)
        found = first_enough(cures, rungs, len(options) // 2, _STRIDE) if rungs else None
        return None if found is None or harms(found) else options[found]

    def _longest_wait(self, result: Any) -> str:
        for wall in result.walls.head(1).itertuples():
            cause = self._subject(wall.waited_for)
            return f" The longest wait is for {cause}, before {self.names.title(wall.building)}."
        return ""

    def _subject(self, cause: str) -> str:
        """What a purchase waited for: a resource or a building."""
        is_building = (
            cause in self.rules.blueprints and cause not in self.rules.setup.catalogue.keys
        )
        return self.names.title(cause) if is_building else cause


def _no_fix(idea: str) -> str:
    return f"No safe fix was found. {untried(idea)}"


def _helps(strategy: Strategy, name: str, plans: dict[str, list[Plan]]) -> bool:
    """Whether a copy, added or put for another item, leaves a plan as good and is of use in it."""
    for goal, hosts in plans.items():
        shop = Shop(strategy.rules, goal)
        for host in hosts:
            places = range(0, len(host) + 1, len(host) // _PLACES + 1)
            edits = ((*host[:at], name, *host[at + gone :]) for at in places for gone in (0, 1))
            having = list(map(shop.completed, edits))
            lacking = [tuple(each for each in plan if each != name) for plan in having]
            ticks = strategy.mean_ticks(goal, [host, *having, *lacking])
            with_it, without = ticks[1:].reshape(2, -1)
            if ((with_it <= ticks[0]) & (with_it <= without - 1)).any():
                return True
    return False


def _price(blueprint: Blueprint, factor: float, keys: Collection[str] = ()) -> Changes:
    """Its price in these resources, or else in all, times a factor."""
    price = blueprint.price
    return _typed({blueprint.parameter("price", key): price[key] * factor for key in keys or price})


def _yield(blueprint: Blueprint, factor: float) -> Changes:
    """All that it makes and boosts, times a factor."""
    amounts = dict(
        scaled_output(each, key, factor) for each in blueprint.recipes for key in each.outputs
    )
    for key, share in blueprint.boosts.items():
        amounts[blueprint.parameter("boosts", key)] = share * factor
    return _typed(amounts)


def _typed(amounts: Changes) -> Changes:
    """To two figures; empty if one is too large."""
    return as_changes({name: rounded(amount) for name, amount in amounts.items()}) or {}
