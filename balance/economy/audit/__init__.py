"""What can be told of an economy from its table of rules.

`reach` works out what could ever happen. The other files each hold the checks on one subject.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import NamedTuple

from balance.economy.audit import buildings, goals, keys, loops, playing, pools, rivals
from balance.economy.audit.reach import AuditCheck, Survey
from balance.economy.planning.book import RecipeBook
from balance.findings import Finding


class _Listed(NamedTuple):
    check: AuditCheck
    codes: tuple[str, ...] = ()  # of those of its findings that come with `changes`
    finds_errors: bool = False
    of_recipes: bool = False  # it holds however many of each building stand


_CHECKS = (
    _Listed(playing.too_large, finds_errors=True, of_recipes=True),
    _Listed(pools.pools_without_container, ("no-container",), finds_errors=True, of_recipes=True),
    _Listed(pools.needs_above_capacity, ("need-above-capacity",), finds_errors=True),
    _Listed(playing.nothing_happens),
    _Listed(keys.similar_keys, of_recipes=True),
    _Listed(keys.similar_ids, of_recipes=True),
    _Listed(loops.loops_that_cannot_start, ("loop-cannot-start",)),
    _Listed(keys.keys_never_produced, ("never-produced",)),
    _Listed(buildings.crews_too_large, ("crew-too-large",)),
    _Listed(buildings.shut_out_recipes, of_recipes=True),
    _Listed(loops.something_from_nothing, ("something-from-nothing",), of_recipes=True),
    _Listed(buildings.never_affordable, ("order-never-affordable", "upgrade-never-affordable")),
    _Listed(buildings.requirements_never_met),
    _Listed(buildings.upgrades_that_never_pay),
    _Listed(rivals.dominated_buildings, ("dominated-building",), of_recipes=True),
    _Listed(rivals.recipes_never_best, of_recipes=True),
    _Listed(playing.long_build_times),
    _Listed(playing.long_cycle_times),
    _Listed(playing.orders_after_the_end, ("order-after-the-end",)),
    _Listed(pools.small_pools, ("small-pool",)),
    _Listed(playing.order_dependence),
    _Listed(pools.stocks_turned_pools),
    _Listed(keys.raw_materials),
    _Listed(keys.keys_never_used),
    _Listed(goals.goals_out_of_reach, ("goal-out-of-reach",), finds_errors=True),
    _Listed(goals.endless_reflexes, ("endless-reflex",)),
)


def audit(survey: Survey, book: RecipeBook) -> Iterator[Finding]:
    """Every finding, starting with those made while the data was read."""
    yield from survey.setup.catalogue.findings
    if book.stands_alone:
        yield from book.findings()
    yield from _run(survey, (each for each in _CHECKS if each.of_recipes or not book.stands_alone))


def recheck(survey: Survey, codes: Collection[str]) -> list[Finding]:
    """The errors, and the findings with these codes, from as few checks as can find them."""
    checks = [each for each in _CHECKS if each.finds_errors or set(codes) & set(each.codes)]
    is_enough = set(codes) <= {code for each in checks for code in each.codes}
    found = (*survey.setup.catalogue.findings, *_run(survey, checks if is_enough else _CHECKS))
    return [finding for finding in found if finding.severity == "error" or finding.code in codes]


def reachable(survey: Survey) -> Iterator[tuple[Hashable, str]]:
    """Each building that could stand and each recipe that could start, with its name."""
    found = {
        (unit.id, recipe.name) if recipe else (unit.id,): (
            survey.names.recipe(recipe) if recipe else survey.names.title(unit.id)
        )
        for unit, recipe in survey.reach.taken
    }
    yield from sorted(found.items())


def _run(survey: Survey, checks: Iterable[_Listed]) -> Iterator[Finding]:
    return (finding for each in checks for finding in survey.found_by(each.check))
