"""Goals that no run can reach, and reflexes that never stop. These checks need no search."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from balance.economy.audit.reach import Step, Survey
from balance.economy.changes import as_changes, more_room, starting_with
from balance.economy.engine.simulation import ColonySimulation
from balance.economy.readouts import purchases
from balance.economy.rules import Rules, bounds
from balance.economy.scenario import Event, event_names
from balance.errors import DataError
from balance.findings import Finding
from balance.formatting import counted, listing, number
from balance.problems import Changes

_WATCHED_TICKS, _WATCHED_RUNS = 2_000, 4
_MANY_PURCHASES = 8
# A reflex has not stopped if the last quarter of the run has this share of its purchases.
_STILL_BUYING = 0.1


def goals_out_of_reach(survey: Survey) -> list[Finding]:
    """With no player, a goal may be there for the searches, so it must be beyond those too."""
    blocked = list(blocked_goals(survey))
    if not blocked or survey.setup.player:
        return blocked
    goals = {finding.subject for finding in blocked}
    for_any_plan = blocked_goals(survey.in_scenario(survey.scenario.played_by(bot="greedy")))
    return [finding for finding in for_any_plan if finding.subject in goals]


class _Obstacle(NamedTuple):
    causes: list[str]  # from the goal down to the root
    fix: str
    changes: Changes | None = None

    def after(self, cause: str) -> "_Obstacle":
        return self._replace(causes=[cause, *self.causes])


def blocked_goals(survey: Survey) -> Iterator[Finding]:
    """Each is certain, whatever is bought and whatever the luck."""
    for name, goal in survey.setup.goals.items():
        obstacles = _Obstacles(survey)
        found = (
            *(obstacles.building(each, count, "It needs") for each, count in goal.built.items()),
            *(obstacles.level(key, level, "It needs") for key, level in goal.at_least.items()),
        )
        if obstacle := next(filter(None, found), None):
            yield Finding(
                "error",
                "goal-out-of-reach",
                name,
                f"The goal {name} cannot be reached.",
                survey.setup.file,
                reason=" ".join(obstacle.causes),
                fix=obstacle.fix,
                changes=obstacle.changes,
            )


class _Obstacles:
    """Follows what cannot be had down to its first cause. None means that it may be had."""

    def __init__(self, survey: Survey) -> None:
        self.rules, self.names, self.reach = survey.rules, survey.names, survey.reach
        self._standing = {step.unit.id for step in self.reach.taken}

    def building(
        self, name: str, count: int, asker: str, path: tuple[str, ...] = ()
    ) -> _Obstacle | None:
        title, most = self.names.title(name), bounds.most_owned(self.rules, name)
        if count <= most and (name in self._standing or not count):
            return None
        asked = f"{asker} {f'{count:,} of ' * (count > 1)}{title}."
        if name in path:
            return _Obstacle(
                [asked, "So these wait for one another."], "Let one of them need less."
            )
        if count > most:
            return self._too_few(name, count, most).after(asked)
        return self._never_stands(name, (*path, name)).after(asked)

    def level(
        self, key: str, level: float, asker: str, path: tuple[str, ...] = ()
    ) -> _Obstacle | None:
        room, most = self.reach.room(key), self.reach.gathered(key)
        asked = f"{asker} {number(level)} {key}."
        if level > room:
            cause = f"The storage that can be had holds {number(room)}."
            fix = f"Ask for less, or add room for {number(level - room)} more {key}."
            return _Obstacle([asked, cause], fix, more_room(self.rules, key, level - room))
        if level <= most:
            return None
        idle = () if key in self.reach.made else self.rules.in_data("makes", key)
        for maker in (each.id for each in idle if each.id not in path):
            found = self.building(maker, 1, "That is made by", path) or self._never_works(
                maker, path
            )
            if found:
                return found.after(asked)
        cause = (
            f"A run yields {number(most)} at best."
            if most
            else f"Nothing can make {key} before that."
        )
        fix = f"Ask for less, or let a building make {'more ' * bool(most)}{key}, or start with it."
        return _Obstacle([asked, cause], fix, starting_with(self.rules, {key: level}))

    def _too_few(self, name: str, count: int, most: int) -> _Obstacle:
        setup, limit = self.rules.setup, self.rules.blueprints[name].data.limit
        if limit is not None and limit < count:
            changes = as_changes({f"{name}.limit": count})
            return _Obstacle([f"Its `limit` is {limit:,}."], "Raise the limit.", changes)
        if name in setup.for_sale and name in setup.catalogue.upgraded_from:
            sources = self.names.titles(setup.catalogue.upgraded_from[name])
            return _Obstacle(
                [f"It is an upgrade of {sources}, of which too few can be had."],
                "Let more of those stand or be bought.",
            )
        had = f"Only {most:,} can be had" if most else "It does not stand, and nobody buys it"
        if setup.player and setup.player.plan is not None:
            return _Obstacle([f"{had} with this plan."], "Add it to the player's `plan`.")
        return _Obstacle([f"{had}."], "Give it a cost, or list it in the player's `may_buy`.")

    def _never_stands(self, name: str, path: tuple[str, ...]) -> _Obstacle:
        found = [
            self.building(each, 1, "That requires", path)
            for each in self.rules.blueprints[name].data.requires
        ]
        for unit in self.rules.units_of(name):
            if unit.level:
                source = unit.entry.levels[unit.level - 1]
                found.append(self.building(source, 1, "That is an upgrade of", path))
            price = self.reach.stuck.get(Step(unit), {})
            found += [self.level(key, cost, "That costs", path) for key, cost in price.items()]
        return next(
            filter(None, found), _Obstacle(["It can never be paid for."], "Lower its cost.")
        )

    def _never_works(self, name: str, path: tuple[str, ...]) -> _Obstacle | None:
        asker = f"That is made by {self.names.title(name)}, which needs"
        found = (
            self.level(key, level, asker, (*path, name))
            for (unit, recipe), levels in self.reach.stuck.items()
            for key, level in levels.items()
            if recipe and unit.id == name
        )
        return next(filter(None, found), None)


def _is_reflex(event: Event) -> bool:
    return bool(event.buy and event.has_conditions and not event.once)


def endless_reflexes(survey: Survey) -> Iterator[Finding]:
    """Plays a few runs, if any event buys on a condition."""
    rules, events = survey.rules, survey.setup.events
    if not any(map(_is_reflex, events)):
        return
    ticks = min(rules.setup.ticks, _WATCHED_TICKS)
    try:
        watched = ColonySimulation(Rules(replace(rules.setup, ticks=ticks)), detail=False)
        runs = 1 if watched.deterministic else _WATCHED_RUNS
        log = purchases(watched, 0, range(runs)).query("bought")
    except DataError:
        return  # Playing it says why.
    for label, event in zip(event_names(events), events, strict=True):
        if (
            not (event.buy and _is_reflex(event))
            or rules.blueprints[event.buy].data.limit is not None
        ):
            continue
        paid = log.loc[log["buyer"] == label, "tick"]
        count, late = round(len(paid) / runs), (paid > 0.75 * ticks).mean()
        net = rules.unit(event.buy).rates().net
        unhelped = [key for key in (*event.short, *event.below) if net.get(key, 0) <= 0]
        if count < _MANY_PURCHASES or not (late >= _STILL_BUYING or (unhelped and late)):
            continue
        title = survey.names.title(event.buy)
        cause, fix = _why_endless(rules, event, title, unhelped)
        yield Finding(
            "warning",
            "endless-reflex",
            label,
            f"The event {label} buys {title} without end.",
            rules.setup.file,
            reason=f"It buys {'about ' * (not watched.deterministic)}{count:,} in "
            f"{counted(ticks, 'tick')}, and is still buying at the end. {cause}",
            fix=f"{fix} give the building a `limit`, or the event `once = true`.",
            changes=as_changes({f"{event.buy}.limit": _a_few(rules, event.buy)})
            if rules.blueprints[event.buy].keys("price")
            else None,
        )


def _why_endless(rules: Rules, event: Event, title: str, unhelped: list[str]) -> tuple[str, str]:
    """The cause, and how its fix begins."""
    lacking = listing((*event.short, *event.below))
    if unhelped:
        return f"{title} adds no {listing(unhelped)}, so the lack goes on.", "Buy what makes it, or"
    if not lacking:
        return "Its condition comes true again after each purchase.", "If that is not meant,"
    if needs := listing(rules.unit(event.buy or "").needs):
        return (
            f"More copies do not end the lack of {lacking}: each needs {needs}.",
            f"Supply more {needs}, or",
        )
    return (
        f"More copies do not end the lack of {lacking}.",
        "Check its storage, its operators and the run `order`, or",
    )


def _a_few(rules: Rules, building: str) -> int:
    standing = sum(unit.entry.count.max for unit in rules.units_of(building) if unit.stands)
    return standing + _MANY_PURCHASES // 2
