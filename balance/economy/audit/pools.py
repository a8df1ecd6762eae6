"""Pools that hold too little for what passes through them."""

import math
from collections.abc import Iterable, Sequence

from balance.economy.audit.reach import Step, Survey, levels_for
from balance.economy.changes import more_room
from balance.economy.names import ids, rough
from balance.economy.rules import Rules, bounds
from balance.findings import Finding, Severity
from balance.formatting import listing, number


def pools_without_container(survey: Survey) -> Iterable[Finding]:
    """Pools that the scenario uses and that can hold nothing."""
    rules, names = survey.rules, survey.names
    for key in _pools(rules):
        users, makers = rules.standing("needs", key), rules.standing("makes", key)
        if bounds.most_capacity(rules, key) > 0 or not (users or makers):
            continue
        severity: Severity = "warning"
        if users:
            severity, effect = _shut_down(survey, _needs_above(rules, key, 0))
        elif holders := [unit for unit in makers if unit.entry.idle_when_full]:
            effect = f"{names.titles(holders)} stops for good once it has made some"
        else:
            effect = f"all the output of {names.titles(makers)} is wasted"
        containers = names.titles(rules.in_data("stores", key))
        other_way = f"build {containers}" if containers else "give a building a keep for it"
        size = _ample_room(rules, key)
        yield Finding(
            severity,
            "no-container",
            key,
            f"Nothing stores {key}, so {effect}.",
            survey.file([*users, *makers]),
            reason="A pool holds only what its containers keep, and its [capacity].",
            fix=f"Set the [capacity] of {key} to {number(size)} or more, or {other_way}.",
            changes=more_room(rules, key, size),
        )


def needs_above_capacity(survey: Survey) -> Iterable[Finding]:
    """Recipes that need more of a pool at once than it can ever hold."""
    rules = survey.rules
    for key in _pools(rules):
        room = bounds.most_capacity(rules, key)
        if room > 0 and (stuck := _needs_above(rules, key, room)):
            severity, effect = _shut_down(survey, stuck)
            need = max(step.unit.blueprint.needs(step.recipe)[key] for step in stuck)
            yield Finding(
                severity,
                "need-above-capacity",
                key,
                f"There is too little storage for {key}, so {effect}.",
                survey.file(step.unit for step in stuck),
                reason=f"A cycle needs {number(need)} at once, and all the storage holds "
                f"{number(room)}.",
                fix=f"Add room for {number(need - room)} more {key}, or lower the need.",
                changes=more_room(rules, key, need - room),
            )


def small_pools(survey: Survey) -> Iterable[Finding]:
    """Pools that hold less than one tick moves through them."""
    rules, reach = survey.rules, survey.reach
    used = {key for unit, recipe in reach.taken if recipe for key in unit.takes}
    for key in (key for key in _pools(rules) if key in reach.made and key in used):
        if any(unit.is_for_sale for unit in rules.standing("stores", key)):
            continue
        stages = (
            (min(rules.flow(key, upgraded=upgraded)), rules.capacity(key, upgraded=upgraded))
            for upgraded in (False, True)
        )
        flow, room = max(stages, key=lambda stage: stage[0] - stage[1])
        if 0 < room < round(flow, 6):
            lacking = _rounded_up(flow - room)
            yield Finding(
                "warning",
                "small-pool",
                key,
                f"The storage for {key} holds less than one tick moves through it.",
                survey.file(rules.standing("stores", key)) or survey.setup.file,
                reason=f"It holds {number(room)}, and about {rough(flow)} is made and used in a "
                "tick at full work. So the length of a tick decides the result.",
                fix=f"Add room for {number(lacking)} more {key}, or shorten the tick.",
                changes=more_room(rules, key, lacking),
            )


def stocks_turned_pools(survey: Survey) -> Iterable[Finding]:
    """Keys that the data leaves without a cap, and to which the scenario gives one."""
    rules, setup = survey.rules, survey.setup
    for key in (key for key in _pools(rules) if key in setup.catalogue.stocks):
        keepers = (rules.in_data if setup.has_purchases else rules.standing)("stores", key)
        cause = f"{survey.names.titles(keepers)} can store it" if keepers else "[capacity] lists it"
        grows = any(unit.is_for_sale for unit in rules.standing("stores", key))
        cap = (
            ", which grows as storage is bought"
            if grows
            else f" of at most {number(bounds.most_capacity(rules, key))}"
        )
        yield Finding(
            "info",
            "stock-turned-pool",
            key,
            f"{key} has a cap{cap}.",
            survey.file(keepers) or setup.file,
            reason=f"It would have none, but {cause}.",
            fix="If you want no cap, remove that.",
        )


def _pools(rules: Rules) -> list[str]:
    return [key for key in rules.setup.catalogue.keys if key in rules.setup.pools]


def _needs_above(rules: Rules, key: str, room: float) -> list[Step]:
    """A step without a recipe stands here for the upkeep of a building that has none."""
    found = []
    for unit in rules.standing("needs", key):
        steps = (Step(unit, recipe) for recipe in unit.recipes)
        found += [step for step in steps if levels_for(rules, step).get(key, 0) > room]
        if not unit.recipes and unit.needs[key] > room:
            found.append(Step(unit))
    return found


def _shut_down(survey: Survey, stuck: Sequence[Step]) -> tuple[Severity, str]:
    """It is an error if a building has no other recipe to run."""
    steps = set(stuck)
    dead = [
        name
        for name in ids(step.unit for step in stuck)
        if all(
            Step(unit, recipe) in steps
            for unit in survey.rules.units_of(name)
            for recipe in unit.recipes
        )
    ]
    if dead:
        return "error", f"{survey.names.titles(dead)} can never work"
    recipes = dict.fromkeys(step.recipe for step in stuck if step.recipe)
    return "warning", f"{listing(map(survey.names.recipe, recipes), 4)} can never start"


def _ample_room(rules: Rules, key: str) -> float:
    """Enough for a tick's flow, for any need, and for what any cycle makes."""
    needs = (unit.needs[key] for unit in rules.standing("needs", key))
    batches = (
        draw.amount
        for unit in rules.standing("makes", key)
        for recipe in unit.recipes
        for draw in recipe.draws
        if draw.key == key
    )
    return _rounded_up(max(*rules.flow(key), *needs, *batches))


def _rounded_up(amount: float) -> float:
    return math.ceil(round(amount, 6))
