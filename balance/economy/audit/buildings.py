"""Buildings, recipes and upgrades that cannot be had, or are not worth having."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import networkx as nx

from balance.economy.audit.reach import Reach, Step, Survey, most_residents, shut_out_by
from balance.economy.changes import more_room, starting_with
from balance.economy.names import ids, in_words, recipes_called
from balance.economy.planning.upgrades import BUILDING_TIME, appraise
from balance.economy.rules import Recipe, Rules, Unit
from balance.economy.scenario import exactly
from balance.findings import Finding
from balance.formatting import counted, listing, number
from balance.problems import Changes


def never_affordable(survey: Survey) -> Iterable[Finding]:
    """Orders and upgrades that cost more than the colony could hold or gather without them."""
    yield from _unpaid(survey, survey.reach, survey.rules.units)
    if eager := _with_every_upgrade(survey.rules):
        unordered = [unit for unit in eager.units if not survey.rules.units_of(unit.id)]
        yield from _unpaid(survey, Reach(eager), unordered)


def _with_every_upgrade(rules: Rules) -> Rules | None:
    """The colony that also orders the upgrades which the scenario leaves out, if there are any."""
    setup = rules.setup
    entries = []
    for entry in rules.entries:
        levels = setup.catalogue.chain(entry.levels[0])
        more = (exactly(1),) * (len(levels) - len(entry.listed_levels))
        eager = replace(entry, levels=levels, upgrade_at=entry.upgrade_at + more)
        entries.append(entry if levels == entry.levels else eager)
    if tuple(entries) == rules.entries:
        return None
    # A price in a key that the scenario knows nothing of would be supplied, once it is ordered.
    unknown = {
        key
        for key in setup.catalogue.keys
        if not (key in setup.start or key in setup.pools or rules.standing("makes", key))
    }
    return Rules(replace(setup, entries=tuple(entries), supplied=setup.supplied | unknown))


def _unpaid(survey: Survey, reach: Reach, among: Iterable[Unit]) -> Iterator[Finding]:
    stuck = {unit: levels for (unit, recipe), levels in reach.stuck.items() if recipe is None}
    for unit in {unit.id: unit for unit in among if unit in stuck}.values():
        limits, fixes = [], []
        changes: Changes = {}
        for key, price in stuck[unit].items():
            if price == math.inf:
                limits.append(f"more {key} than any colony can count, as its price has grown")
                fixes.append("lower its cost_growth")
                continue
            if price > (room := reach.room(key)):
                held = f"the storage that can be had before it holds {number(room)}"
                limits.append(f"{number(price)} {key}, and {held}")
                fixes.append(f"add room for {number(price - room)} more {key}")
                changes |= more_room(reach.rules, key, price - room) or {}
            if price > (most := reach.gathered(key)):
                limits.append(f"{number(price)} {key}, and a run yields {number(most)} at best")
                fixes.append(f"start with {number(price)} {key}")
                changes |= starting_with(reach.rules, {key: price}) or {}
        yield Finding(
            "warning",
            "upgrade-never-affordable" if unit.level else "order-never-affordable",
            unit.id,
            _never_paid(survey, unit),
            survey.file([unit]),
            reason=f"It costs {'; and '.join(limits)}.",
            fix=f"Lower its cost, or {listing(fixes)}.",
            changes=changes or None,
        )


def _never_paid(survey: Survey, unit: Unit) -> str:
    what = "upgrade to" if unit.level else "scheduled build of" if unit.order else "purchase of"
    return f"The {what} {survey.names.title(unit.id)} can never be paid."


def requirements_never_met(survey: Survey) -> Iterable[Finding]:
    """Orders and purchases that wait for a building which is absent, or which waits for them.

    What only waits for one of those, or for one that is unaffordable, is not told again.
    """
    rules, names, locked = survey.rules, survey.names, survey.reach.locked
    waits = nx.DiGraph((unit.id, name) for unit, lacking in locked.items() for name in lacking)
    upgrades = (unit for unit in rules.units if unit.level and Step(unit) not in survey.reach.taken)
    waits.add_edges_from((unit.id, unit.entry.levels[unit.level - 1]) for unit in upgrades)
    circles = {name: each for each in nx.strongly_connected_components(waits) for name in each}
    for name, unit in {unit.id: unit for unit in locked}.items():
        required = [each for each in unit.blueprint.data.requires if each in locked[unit]]
        if absent := [each for each in required if not rules.units_of(each)]:
            reason = f"It requires {names.titles(absent)}, which the scenario never builds."
            fix = (
                f"Give {names.titles(absent)} a [[build]] or an upgrade_at, or let a player buy it."
            )
        elif circular := [each for each in required if each in circles[name]]:
            reason = f"It requires {names.titles(circular)}, which cannot be built before it."
            fix = "Take one building of that circle out of `requires`."
        else:
            continue
        problem, file = _never_paid(survey, unit), survey.file([unit])
        yield Finding(
            "warning", "requirement-never-met", name, problem, file, reason=reason, fix=fix
        )


def crews_too_large(survey: Survey) -> Iterable[Finding]:
    """Buildings that need more operators than the colony ever has residents."""
    residents = most_residents(survey.rules)
    if unstaffed := [unit for unit in survey.rules.units if unit.blueprint.operators > residents]:
        with_purchases = " with one of each building for sale" * bool(survey.setup.for_sale)
        crews = sorted({unit.blueprint.operators for unit in unstaffed})
        yield Finding(
            "warning",
            "crew-too-large",
            listing(ids(unstaffed), 3),
            f"{survey.names.titles(unstaffed)} can never be staffed.",
            survey.setup.file,
            reason=f"A crew is {counted(crews[0], 'operator')}{' or more' * (len(crews) > 1)}, "
            f"and the colony never has more than {counted(int(residents), 'resident')}.",
            fix=f"Set residents to {survey.rules.posts:,}, which fills every post{with_purchases}.",
            changes={"residents": survey.rules.posts},
        )


def shut_out_recipes(survey: Survey) -> Iterable[Finding]:
    """Recipes that no copy ever starts, as an earlier one can start whenever they can."""
    rules = survey.rules
    for name in ids(unit for unit in rules.units if len(unit.modes) > 1):
        shut_out: dict[Recipe, Recipe] = {}
        live: set[Recipe] = set()
        for unit in rules.units_of(name):
            shut_out |= (found := shut_out_by(rules, unit))
            live.update(recipe for recipe in unit.recipes if recipe not in found)
        by_rival = defaultdict(list)
        for recipe in (recipe for recipe in shut_out if recipe not in live):
            by_rival[shut_out[recipe].name or "unnamed"].append(recipe.name or "unnamed")
        for rival, losers in by_rival.items():
            yield Finding(
                "warning",
                "shut-out-recipe",
                name,
                f"{survey.names.title(name)} never runs its {recipes_called(losers)}.",
                rules.blueprints[name].data.file,
                reason=f"It starts the first recipe that it can. Its {recipes_called([rival])} "
                "comes earlier, and needs nothing more that could be missing.",
                fix="Choose or reorder them with `recipes` in its [[build]], or make the "
                "building `parallel`.",
            )


def upgrades_that_never_pay(survey: Survey) -> Iterable[Finding]:
    """Upgrades that never win back their cost, or not within a run."""
    names, ticks = survey.names, survey.setup.ticks
    for step in appraise(survey.rules):
        upgrade = f"The upgrade from {names.title(step.building)} to {names.title(step.target)}"
        if step.payback == math.inf:
            gain = in_words(step.net_gain, signed=True)
            found = Finding("warning", "upgrade-never-pays", "", f"{upgrade} never pays back.")
            reason = f"Its net output changes by {gain} a tick." if gain else "It makes no more."
        elif step.time + step.payback > ticks:
            problem = f"{upgrade} cannot pay back in a run of {counted(ticks, 'tick')}."
            found = Finding("info", "upgrade-pays-late", "", problem)
            reason = (
                f"It takes {counted(step.time, 'tick')} to build and "
                f"{math.ceil(step.payback):,} more to pay back."
            )
        else:
            continue
        if step.basis == BUILDING_TIME:
            reason += " Each resource is valued at the building time that it takes to make."
        yield replace(
            found,
            subject=step.target,
            file=survey.rules.blueprints[step.target].data.file,
            reason=reason,
            fix="Raise its output, or lower its inputs, its upkeep or its cost.",
        )
