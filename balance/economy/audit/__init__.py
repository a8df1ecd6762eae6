"""What can be told of an economy from its table of rules.

`reach` works out what could ever happen. The other files each hold the checks on one subject.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from typing import NamedTuple

from balance.economy.audit import buildings, goals, keys, loops, playing, pools, rivals
from balance.economy.audit.reach import Survey
from balance.economy.planning.book import RecipeBook
from balance.findings import Finding


class _Check(NamedTuple):
    findings: Callable[[Survey], Iterable[Finding]]
    codes: tuple[str, ...] = ()  # of those of its findings that come with `changes`
    finds_errors: bool = False
    of_recipes: bool = False  # it holds however many of each building stand


_CHECKS = (
    _Check(playing.too_large, finds_errors=True, of_recipes=True),
    _Check(pools.pools_without_container, ("no-container",), finds_errors=True, of_recipes=True),
    _Check(pools.needs_above_capacity, ("need-above-capacity",), finds_errors=True),
    _Check(playing.nothing_happens),
    _Check(keys.similar_keys, of_recipes=True),
    _Check(keys.similar_ids, of_recipes=True),
    _Check(loops.loops_that_cannot_start, ("loop-cannot-start",)),
    _Check(keys.keys_never_produced, ("never-produced",)),
    _Check(buildings.crews_too_large, ("crew-too-large",)),
    _Check(buildings.shut_out_recipes, of_recipes=True),
    _Check(loops.something_from_nothing, ("something-from-nothing",), of_recipes=True),
    _Check(buildings.never_affordable, ("order-never-affordable", "upgrade-never-affordable")),
    _Check(buildings.requirements_never_met),
    _Check(buildings.upgrades_that_never_pay),
    _Check(rivals.dominated_buildings, ("dominated-building",), of_recipes=True),
    _Check(rivals.recipes_never_best, of_recipes=True),
    _Check(playing.long_build_times),
    _Check(playing.long_cycle_times),
    _Check(playing.orders_after_the_end, ("order-after-the-end",)),
    _Check(pools.small_pools, ("small-pool",)),
    _Check(playing.order_dependence),
    _Check(pools.stocks_turned_pools),
    _Check(keys.raw_materials),
    _Check(keys.keys_never_used),
    _Check(goals.goals_out_of_reach, ("goal-out-of-reach",), finds_errors=True),
    _Check(goals.endless_reflexes, ("endless-reflex",)),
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


def _run(survey: Survey, checks: Iterable[_Check]) -> Iterator[Finding]:
    return (survey.names.tidied(finding) for each in checks for finding in each.findings(survey))
