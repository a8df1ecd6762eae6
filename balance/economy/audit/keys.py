"""Keys that are never made or used, that run out, or that look like a slip of the pen."""

import bisect
import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from balance.economy.audit.reach import Step, Survey
from balance.economy.changes import starting_with
from balance.economy.names import ids
from balance.economy.rules import ROLES, Rules, Unit, bounds
from balance.economy.rules.triggers import Change, Switch
from balance.findings import Finding, Severity
from balance.formatting import listing, number

# Past this many, raw materials or end products are the game's nature and get one note.
_NOTES_APART = 5


class _Drain(NamedTuple):
    """The least that a unit's copies take in each tick, from `first` to `last`, at full work."""

    unit: Unit
    rate: float
    first: int
    last: int
    is_sure: bool  # nothing but a shortage can stop it


def keys_never_produced(survey: Survey) -> Iterable[Finding]:
    """Keys that the scenario needs and does not make, and of which too little is given."""
    rules, reach = survey.rules, survey.reach
    lacking: dict[str, list[Step]] = defaultdict(list)
    for step, levels in reach.stuck.items():
        for key in levels if step.recipe else ():
            lacking[key].append(step)
    for key in survey.setup.catalogue.keys:
        if key in survey.setup.supplied or rules.standing("makes", key):
            continue
        # Storage that is too small is a finding of its own.
        room = reach.room(key)
        if stuck := [step for step in lacking[key] if reach.stuck[step][key] <= room]:
            yield _never_enough(survey, key, stuck)
        elif room:
            yield from _running_out(survey, key)


def _never_enough(survey: Survey, key: str, stuck: Sequence[Step]) -> Finding:
    names, levels = survey.names, [survey.reach.stuck[step][key] for step in stuck]
    users = dict.fromkeys(names.recipe(step.recipe) for step in stuck if step.recipe)
    reason = (
        f"It never passes {number(survey.reach.gathered(key))}, so {listing(users, 4)} can never "
        f"start: that needs {number(min(levels))}{' or more' * (len(set(levels)) > 1)}."
    )
    wanted = max(*levels, _taken(_drains(survey.rules, key), survey.setup.ticks))
    # A building with many recipes is seldom meant to run them all.
    taken = survey.reach.taken
    works = all(any(Step(unit, each) in taken for each in unit.recipes) for unit, _ in stuck)
    return _too_little(survey, "info" if works else "warning", key, reason, 0 if works else wanted)


def _running_out(survey: Survey, key: str) -> Iterator[Finding]:
    """A warning if it must run out, and a note if that depends on how the run goes."""
    rules, ticks = survey.rules, survey.setup.ticks
    given = bounds.most_given(rules, key)
    possible = [
        drain
        for drain in _drains(rules, key)
        if any(Step(drain.unit, recipe) in survey.reach.taken for recipe in drain.unit.recipes)
        or (not drain.unit.recipes and Step(drain.unit) in survey.reach.taken)
    ]
    if (wanted := _taken(possible, ticks)) <= given:
        return
    sure = [drain for drain in possible if drain.is_sure]
    is_sure = _taken(sure, ticks) > given
    drains = sure if is_sure else possible
    lasts = bisect.bisect_right(range(1, ticks + 1), given, key=lambda tick: _taken(drains, tick))
    users = survey.names.titles(drain.unit for drain in drains)
    reason = (
        f"The {number(given)} given lasts {lasts:,} of {ticks:,} ticks at most, "
        f"{f'with {users} at work' if is_sure else f'if nothing stops {users}'}."
    )
    if bounds.most_at_start(rules, key) < rules.start(key):
        reason += f" Its start of {number(rules.start(key))} is cut to what the storage holds."
    yield _too_little(survey, "warning" if is_sure else "info", key, reason, wanted)


def _too_little(
    survey: Survey, severity: Severity, key: str, reason: str, wanted: float
) -> Finding:
    rules, names = survey.rules, survey.names
    makers = ids(rules.in_data("makes", key))
    absent = [name for name in makers if not rules.units_of(name)]
    changes = starting_with(rules, {key: math.ceil(wanted)})
    if absent:
        fix, changes = f"Build {names.titles(absent)}", {f"{absent[0]}.count": 1}
    elif makers:
        fix = f"Let {names.titles(makers)} run a recipe that makes it"
    else:
        fix = "Add a building that makes it"
    fix += f", start with {number(math.ceil(wanted))}" * bool(wanted)
    fix += ", or list it in `supplied`."
    problem = f"No building in the scenario makes {key}."
    file = survey.file(rules.standing("needs", key))
    return Finding(
        severity, "never-produced", key, problem, file, reason=reason, fix=fix, changes=changes
    )


def _drains(rules: Rules, key: str) -> list[_Drain]:
    found = []
    for unit in rules.standing("takes", key):
        if unit.id not in unit.entry.listed_levels:  # only a purchase leads there
            continue
        chain = rules.chains[unit.entry.label]
        first = 0
        for level in chain[: unit.level + 1]:
            if level.order:
                # A copy pays at most once in a tick.
                first = max(level.order.when.first.max, first + 1) + level.blueprint.build_ticks
        replaced = (each.order.when.first.min for each in chain[unit.level + 1 :] if each.order)
        last = next(replaced, rules.setup.ticks + 1) - 1
        least = min(unit.rates(mode).used.get(key, 0.0) for mode in unit.modes)
        if (rate := least * unit.entry.count.min) and max(first, 1) <= last:
            found.append(_Drain(unit, rate, max(first, 1), last, _is_steady(rules, unit)))
    return found


def _taken(drains: Iterable[_Drain], tick: int) -> float:
    """By the end of this tick."""
    return round(sum(d.rate * max(min(d.last, tick) - d.first + 1, 0) for d in drains), 6)


def _is_steady(rules: Rules, unit: Unit) -> bool:
    """Whether it is paid for on time, and is never paused, broken, blocked or upgraded early."""
    setup, entry = rules.setup, unit.entry
    so_far = rules.chains[entry.label][: unit.level + 1]
    return not (
        entry.breakdown.max
        or (unit.blueprint.operators and rules.is_understaffed)
        or (entry.idle_when_full and setup.pools.intersection(unit.makes))
        or any(rules.actions(Switch, level.id) for level in so_far)
        or any(level.order and _may_wait(rules, level) for level in so_far)
        or any(level.is_for_sale for level in rules.chains[entry.label][1:])
    )


def _may_wait(rules: Rules, unit: Unit) -> bool:
    building, earned = unit.blueprint.data, unit.blueprint.price.keys() - rules.setup.supplied
    return bool(earned or building.requires or building.cost_growth > 1)


def raw_materials(survey: Survey) -> Iterable[Finding]:
    """Keys that nothing in the data makes, and that come from outside."""
    rules = survey.rules
    raw = [
        key
        for key in survey.setup.catalogue.keys
        if key in survey.setup.supplied
        and rules.standing("needs", key)
        and not rules.in_data("makes", key)
    ]
    for keys in _apart_or_together(raw):
        yield Finding(
            "info",
            "never-produced",
            listing(keys, 3),
            f"No building makes {listing(keys, 12)}.",
            survey.file(rules.standing("needs", keys[0])),
            reason="That is taken as raw material, which never runs out.",
            fix="If it is not meant, add a producer or check the spelling.",
        )


def keys_never_used(survey: Survey) -> Iterable[Finding]:
    """Keys that are made, and that nothing in the data or the scenario takes or checks."""
    rules = survey.rules
    unused = [
        key
        for key in survey.setup.catalogue.keys
        if rules.in_data("makes", key)
        and not (rules.in_data("needs", key) or rules.in_data("costs", key))
        and not any(change.amount.min < 0 for _, change in rules.actions(Change, key))
        and not any(clause.subject == key for clause in rules.clauses)
    ]
    for keys in _apart_or_together(unused):
        yield Finding(
            "info",
            "never-used",
            listing(keys, 3),
            f"No building uses {listing(keys, 12)}.",
            survey.file(rules.in_data("makes", keys[0])),
            reason="That is fine for an end product or a score.",
            fix="Otherwise, add a consumer or check the spelling.",
        )


def similar_keys(survey: Survey) -> Iterable[Finding]:
    """Keys that differ only by case, accent or space."""
    groups = _lookalikes(survey.setup.catalogue.keys)
    users = defaultdict(list)
    for blueprint in survey.rules.blueprints.values() if groups else ():
        for key in blueprint.keys(*ROLES):
            users[key].append(blueprint.data)
    for keys in groups:
        places = (f"{key!r} is in {listing((each.id for each in users[key]), 3)}" for key in keys)
        rarest = min(reversed(keys), key=lambda key: len(users[key]))
        yield Finding(
            "warning",
            "similar-keys",
            rarest,
            f"{listing(map(repr, keys))} are separate resources.",
            users[rarest][0].file,
            reason=f"They differ only by case, accent or space: {'; '.join(places)}.",
            fix="If they are one thing, spell them alike.",
        )


def similar_ids(survey: Survey) -> Iterable[Finding]:
    """Ids that differ as little. In a table, such a slip cuts one building in two."""
    for alike in _lookalikes(survey.rules.blueprints):
        yield Finding(
            "warning",
            "similar-ids",
            alike[-1],
            f"{listing(map(repr, alike))} are separate buildings.",
            survey.rules.blueprints[alike[-1]].data.file,
            reason="Their ids differ only by case, accent or space.",
            fix="If they are one building, spell them alike.",
        )


def _apart_or_together(keys: list[str]) -> list[list[str]]:
    return [keys] if len(keys) > _NOTES_APART else [[key] for key in keys]


def _lookalikes(names: Iterable[str]) -> list[list[str]]:
    spellings: dict[str, list[str]] = defaultdict(list)
    for name in names:
        spellings[_folded(name)].append(name)
    return [alike for alike in spellings.values() if len(alike) > 1]


def _folded(key: str) -> str:
    letters = unicodedata.normalize("NFKD", key.casefold())
    # Only Latin accents go: the marks of other scripts, such as kana, make different words.
    return "".join(
        letter
        for letter in letters
        if not (letter.isspace() or "\u0300" <= letter <= "\u036f")
        and unicodedata.category(letter) != "Cf"
    )
