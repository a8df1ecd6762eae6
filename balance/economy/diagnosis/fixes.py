"""Proposes concrete changes for the root of a chain, smallest first. Nothing is played here."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from balance.economy import changes as change
from balance.economy.changes import Changes, as_changes, rounded
from balance.economy.diagnosis import experiments
from balance.economy.diagnosis.causes import Cause, Waste, cause_of_waste
from balance.economy.diagnosis.evidence import Evidence
from balance.economy.diagnosis.why import Link
from balance.economy.names import ids, in_words
from balance.economy.rules import Rules, Unit
from balance.economy.rules.triggers import SetResidents
from balance.economy.scenario import exactly
from balance.economy.setup import Setup
from balance.economy.trials import TRIAL_WORK, with_entries, work_per_run
from balance.formatting import listing, number, percent

_GROWTH = (1.5, 2, 2.5, 3, 5, 10)
_CUTS = (0.75, 0.5, 0.4, 0.25, 0.1)
# Output that is cut back stays this far above the demand.
_SLACK = 1.1


class Fix(NamedTuple):
    """A change in words, and as parameters or, where none can express it, as a changed colony."""

    advice: str
    changes: Changes | None = None
    setup: Setup | None = None
    is_slow: bool = False  # to play


def propose(evidence: Evidence, root: Link) -> Iterator[Fix]:
    """At least one."""
    rules, building, key = evidence.rules, root.building, root.key
    title, units = evidence.names.title(building), rules.units_of(building)
    match root.cause:
        case Cause.PRODUCTION:
            yield from _more_makers(evidence, key)
        case Cause.STORAGE | Cause.NO_CONTAINER:
            yield from _more_storage(evidence, building, key)
        case Cause.DECAY:
            yield from _less_decay(rules, key)
        case Cause.RUN_ORDER:
            how = "List" if rules.setup.order == "listed" else "Set order to listed, and list"
            makers = evidence.names.titles(evidence.makers(key))
            advice = f"{how} {makers} before the buildings that use {key}"
            yield Fix(advice, setup=experiments.makers_first(rules, key))
        case Cause.THRESHOLD:
            yield from _lower_threshold(evidence, building, key)
        case Cause.UNAFFORDABLE:
            blueprint = rules.blueprints[building]
            for price in (rounded(blueprint.price[key] * cut) for cut in _CUTS):
                advice = f"Lower the {key} that {title} costs to {number(price)}"
                yield Fix(advice, as_changes({blueprint.parameter("price", key): price}))
        case Cause.STOCK_RAN_OUT | Cause.NO_PRODUCER:
            yield from _a_source(evidence, building, key)
        case Cause.LOW_START:
            level = experiments.head_start(rules, key)
            advice = f"Start with {number(level)} {key}"
            yield Fix(advice, change.starting_with(rules, {key: level}))
        case Cause.LOOP:
            yield from _seeds(evidence, key)
        case Cause.OTHER_RECIPE:
            yield _own_copy(evidence, building, key)
        case Cause.NO_ROOM:
            wasteful = (replace(unit.entry, idle_when_full=False) for unit in units)
            advice = f"Use up more {key}, or let {title} waste it with idle_when_full = false"
            yield Fix(advice, setup=with_entries(rules.setup, wasteful))
        case Cause.UNSTAFFED:
            yield from _more_residents(rules, building)
        case Cause.PAUSED:
            advice = f"Shorten or drop the pause of {title}"
            yield Fix(advice, setup=experiments.spared(rules, "pause", units))
        case Cause.BREAKDOWN:
            yield from _fewer_repairs(evidence, building)
        case Cause.NOT_BUILT:
            yield from _sooner(evidence, building)
        case _ if building in _upgrades(rules):
            yield Fix(f"Give {title} a [[build]] or an upgrade_at in the scenario")
        case _:
            yield Fix(f"Build {title}", {f"{building}.count": 1})


def less_waste(evidence: Evidence, key: str) -> Fix:
    """A first change for a key that is wasted."""
    rules, supply = evidence.rules, evidence.supply(key)
    match cause_of_waste(evidence, key):
        case Waste.NO_CONTAINER:
            size = rounded(supply * rules.setup.ticks * _SLACK)
            advice = f"Build a container, or set the [capacity] of {key} to {number(size)}"
            return Fix(advice, change.more_room(rules, key, size))
        case Waste.UNEVEN:
            advice = "Add storage, such as twice as much: result.storage() says how much is enough"
            return Fix(advice, change.more_room(rules, key, rules.capacity(key)))
        case Waste.USERS_HELD_BACK:
            return Fix("Fix the shortages of its users first")
    taken = evidence.value("consumed", key) / rules.setup.ticks
    share = _SLACK * max(taken, evidence.demand(key)) / supply
    recipes = (r for u in rules.standing("makes", key) for r in experiments.making(u, key))
    outputs = (change.scaled_output(recipe, key, share) for recipe in recipes)
    if 0 < share < 1 and (less := as_changes({name: rounded(at, 3) for name, at in outputs})):
        return Fix(f"Give it more uses, or make {percent(1 - share, 0.01)} less", less)
    if rules.setup.decay.get(key):
        return list(_less_decay(rules, key))[1]
    return Fix("Make less, or give it more uses")


def _more_copies(evidence: Evidence, unit: Unit, extra: int) -> Fix:
    setup = evidence.setup
    return Fix(
        f"Build {extra:,} more {evidence.names.title(unit.id)}",
        change.more_copies(evidence.rules, unit.entry, extra),
        is_slow=extra * setup.ticks > max(TRIAL_WORK, work_per_run(setup)),
    )


def _more_makers(evidence: Evidence, key: str) -> Iterator[Fix]:
    outputs = {
        unit: evidence.output(unit, key) - unit.rates().used.get(key, 0)
        for unit in evidence.rules.standing("makes", key)
        if not unit.level and key not in evidence.missing(unit.id, key)
    }
    best = max(outputs, key=outputs.__getitem__, default=None)
    if best is None or outputs[best] <= 0:
        yield Fix(f"Make more {key}, or use less of it")
        return
    deficit = evidence.demand(key) - evidence.supply(key)
    least = max(1, math.ceil(deficit / outputs[best] - 1e-6))
    for extra in dict.fromkeys((least, least + 1, 2 * least)):
        yield _more_copies(evidence, best, extra)


def _more_storage(evidence: Evidence, building: str, key: str) -> Iterator[Fix]:
    rules, capacity = evidence.rules, evidence.rules.capacity(key)
    needs = (unit.needs.get(key, 0) for unit in rules.units_of(building))
    least = max(*needs, rules.blueprints[building].price.get(key, 0), rules.flow(key).demand)
    sizes = [least] * (least > capacity)
    sizes += [rounded(max(capacity, least) * growth) for growth in _GROWTH]
    containers = [unit for unit in rules.standing("stores", key) if not unit.level]
    if store := next((unit for unit in containers if key not in unit.makes), None):
        each = store.blueprint.stores[key]
        for extra in dict.fromkeys(math.ceil((size - capacity) / each) for size in sizes):
            yield _more_copies(evidence, store, extra)
        return
    for size in sizes:
        base = rules.base_capacity(key) + size - capacity
        advice = f"Set the [capacity] of {key} to {number(base)}"
        if containers:
            advice += f", which with its containers makes {number(size)}"
        yield Fix(advice, change.more_room(rules, key, size - capacity))


def _less_decay(rules: Rules, key: str) -> Iterator[Fix]:
    for share in (*(rounded(rules.setup.decay[key] * cut) for cut in _CUTS), 0):
        advice = f"Lower the decay of {key} to {percent(share)}"
        yield Fix(advice, as_changes({f"decay.{key}": share}))


def _lower_threshold(evidence: Evidence, building: str, key: str) -> Iterator[Fix]:
    recipe = evidence.easiest(building, key)
    assert recipe is not None
    start, threshold = evidence.rules.start(key), recipe.thresholds[key]
    levels = [start] * (0 < start < threshold) + [rounded(threshold * cut) for cut in _CUTS]
    for level in levels:
        advice = f"Lower the {key} that {evidence.names.recipe(recipe)} requires to {number(level)}"
        yield Fix(advice, as_changes({recipe.parameter("thresholds", key): level}))


def _a_source(evidence: Evidence, building: str, key: str) -> Iterator[Fix]:
    rules, upgrades = evidence.rules, _upgrades(evidence.rules)
    makers = ids(rules.in_data("makes", key))
    for name in [name for name in makers if not rules.units_of(name) and name not in upgrades][:1]:
        yield Fix(f"Build {evidence.names.title(name)}", {f"{name}.count": 1})
    prices = (u.entry.count.max * u.blueprint.price[key] for u in rules.standing("costs", key))
    needs = (unit.needs.get(key, 0) for unit in rules.units_of(building))
    level = math.ceil(evidence.demand(key) * rules.setup.ticks + sum(prices) + max(needs))
    advice = f"List {key} in `supplied`, or start with {number(level)}"
    yield Fix(advice, change.starting_with(rules, {key: level}))


def _seeds(evidence: Evidence, key: str) -> Iterator[Fix]:
    lacking = {name: evidence.missing(name, key) for name in evidence.makers(key)}
    starved = [name for name in lacking if lacking[name]]
    if not starved:
        yield Fix(f"Give more {key} in [start], or add a producer outside the loop")
        return
    maker, rules = min(starved, key=lambda name: len(lacking[name])), evidence.rules
    for turns in (1, 10, 100):
        seed = {k: rules.start(k) + turns * evidence.need(maker, k).level for k in lacking[maker]}
        advice = f"Give more {listing(seed)} in [start] ({in_words(seed)})"
        yield Fix(advice, change.starting_with(rules, seed))


def _own_copy(evidence: Evidence, building: str, key: str) -> Fix:
    setup = evidence.setup
    unit = next(each for each in evidence.rules.units_of(building) if key in each.makes)
    name = experiments.making(unit, key)[0].name
    entry = replace(unit.entry, label=f"{unit.entry.label}#{name}", recipes=(name,))
    entries = list(setup.entries)
    entries.insert(entries.index(unit.entry), replace(entry, count=exactly(1)))
    advice = (
        f"List one more {evidence.names.title(building)} before it, which runs only its "
        f"{name or 'unnamed'} recipe"
    )
    return Fix(advice, setup=replace(setup, entries=tuple(entries)))


def _more_residents(rules: Rules, building: str) -> Iterator[Fix]:
    setup, fewest = rules.setup, rules.fewest_residents or 0
    crew = rules.blueprints[building].operators
    counts = (*range(fewest + 1, fewest + crew + 1)[-3:], fewest + 2 * crew, rules.posts)
    for count in dict.fromkeys(min(each, rules.posts) for each in counts):
        advice = f"Keep residents at {count:,} or more"
        given = setup.residents
        if given and all(e.residents.min >= count for _, e in rules.actions(SetResidents)):
            yield Fix(advice, as_changes({"residents": count + given.middle - given.min}))
            continue
        events = tuple(
            event.model_copy(update={"residents": exactly(count)})
            if event.residents and event.residents.min < count
            else event
            for event in setup.events
        )
        residents = exactly(count) if given and given.min < count else given
        yield Fix(advice, setup=replace(setup, residents=residents, events=events))


def _fewer_repairs(evidence: Evidence, building: str) -> Iterator[Fix]:
    units, title = evidence.rules.units_of(building), evidence.names.title(building)
    # A value that all entries share is taken to come from [chance].
    repairs = {entry.repair_ticks for entry in evidence.rules.entries}
    if len(repairs) == 1 and repairs != {exactly(1)}:
        yield Fix("Set repair_ticks to 1 in [chance]", {"chance.repair_ticks": 1})
    if any(unit.entry.repair_ticks != exactly(1) for unit in units):
        quick = (replace(unit.entry, repair_ticks=exactly(1)) for unit in units)
        yield Fix(f"Set repair_ticks to 1 for {title}", setup=with_entries(evidence.setup, quick))
    risks = {entry.breakdown for entry in evidence.rules.entries}
    if len(risks) == 1 and (risk := risks.pop().middle):
        for lower in (rounded(risk * cut) for cut in _CUTS[1:]):
            advice = f"Lower breakdown to {number(lower)} in [chance]"
            yield Fix(advice, as_changes({"chance.breakdown": lower}))
    yield Fix(f"Make {title} break less often")


def _sooner(evidence: Evidence, building: str) -> Iterator[Fix]:
    title, blueprint = evidence.names.title(building), evidence.rules.blueprints[building]
    at_once = {unit.order_parameter: 1.0 for unit in evidence.ordered(building)}
    if evidence.due(building) > 1:
        yield Fix(f"Order {title} from tick 1", as_changes(at_once))
    for time in (rounded(blueprint.data.build_time * cut) for cut in _CUTS[1:]):
        if time:
            advice = f"Lower the build time of {title} to {number(time)}"
            yield Fix(advice, as_changes({f"{building}.build_time": time}))
    if evidence.due(building) <= 1 and not blueprint.build_ticks:
        yield Fix(f"Let {title} stand from the start")


def _upgrades(rules: Rules) -> set[str | None]:
    return {building.upgrade_target for building in rules.setup.catalogue.buildings.values()}
