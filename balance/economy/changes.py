"""Changes to a colony: as parameters, to offer as a fix, and as a setup, to play."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from balance import limits
from balance.economy.rules import Recipe, Rules
from balance.economy.scenario import between, exactly
from balance.economy.setup import Entry, Setup
from balance.formatting import whole_if_possible
from balance.problems import Changes

_NOTHING = exactly(0.0)


def as_changes(amounts: Mapping[str, float]) -> Changes | None:
    """Amounts as a designer would type them; None if `replace` would refuse one."""
    if not amounts or max(amounts.values()) > limits.AMOUNT:
        return None
    return {name: whole_if_possible(round(amount, 6)) for name, amount in amounts.items()}


def more_room(rules: Rules, key: str, extra: float) -> Changes | None:
    """So much more `[capacity]` for a pool."""
    return as_changes({f"capacity.{key}": rules.base_capacity(key) + extra})


def starting_with(rules: Rules, levels: Mapping[str, float]) -> Changes | None:
    """At least these levels before tick 1 in every run, with the room for them."""
    changes = {}
    for key, level in levels.items():
        start = rules.setup.start.get(key, _NOTHING)
        if level > start.min:
            changes[f"start.{key}"] = level + start.middle - start.min
        if key in rules.setup.pools and (lacking := level - _least_room(rules, key)) > 0:
            changes[f"capacity.{key}"] = rules.base_capacity(key) + lacking
    return as_changes(changes)


def scaled_output(recipe: Recipe, key: str, factor: float) -> tuple[str, float]:
    """The parameter for what a recipe makes of the key, and its value times `factor`."""
    written = sum(draw.amount for draw in recipe.draws if draw.key == key)
    return recipe.parameter("outputs", key), written * factor


def _least_room(rules: Rules, key: str) -> float:
    standing = (unit for unit in rules.standing("stores", key) if unit.stands)
    kept = sum(unit.entry.count.min * unit.blueprint.stores[key] for unit in standing)
    return rules.setup.capacity.get(key, _NOTHING).min + kept


def with_more_capacity(setup: Setup, key: str, extra: float) -> Setup:
    """The same colony with this much more `[capacity]` for one pool."""
    base = setup.capacity.get(key, exactly(0.0))
    low, high = (min(round(end + extra, 6), limits.AMOUNT) for end in (base.min, base.max))
    return replace(setup, capacity={**setup.capacity, key: between(low, high)})


def with_entries(setup: Setup, entries: Iterable[Entry]) -> Setup:
    """The same colony with these entries in the place of those with their labels."""
    changed = {entry.label: entry for entry in entries}
    return replace(setup, entries=tuple(changed.get(each.label, each) for each in setup.entries))
