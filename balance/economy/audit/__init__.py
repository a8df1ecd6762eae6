"""What can be told of an economy from its table of rules.

`reach` works out what could ever happen. The other files each hold the checks on one subject.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator

from balance.economy.audit import buildings, keys, loops, playing, pools, rivals
from balance.economy.audit.survey import Survey
from balance.economy.planning.book import RecipeBook
from balance.economy.rules import Rules
from balance.findings import Finding

_CHECKS = (
    playing.too_large,
    pools.pools_without_container,
    pools.needs_above_capacity,
    playing.nothing_happens,
    keys.similar_keys,
    keys.similar_ids,
    loops.loops_that_cannot_start,
    keys.keys_never_produced,
    buildings.crews_too_large,
    buildings.shut_out_recipes,
    loops.something_from_nothing,
    buildings.never_affordable,
    buildings.requirements_never_met,
    buildings.upgrades_that_never_pay,
    rivals.dominated_buildings,
    rivals.recipes_never_best,
    playing.long_build_times,
    playing.long_cycle_times,
    playing.orders_after_the_end,
    pools.small_pools,
    playing.order_dependence,
    pools.stocks_turned_pools,
    keys.raw_materials,
    keys.keys_never_used,
)
# Those that hold however many of each building stand, which are all that a recipe book gets.
_OF_RECIPES = (
    playing.too_large,
    pools.pools_without_container,
    keys.similar_keys,
    keys.similar_ids,
    buildings.shut_out_recipes,
    loops.something_from_nothing,
    rivals.dominated_buildings,
    rivals.recipes_never_best,
)
# The checks that can find an error, and those behind each code that comes with `changes`.
_OF_ERRORS = (playing.too_large, pools.pools_without_container, pools.needs_above_capacity)
_BY_CODE = {
    "loop-cannot-start": loops.loops_that_cannot_start,
    "never-produced": keys.keys_never_produced,
    "crew-too-large": buildings.crews_too_large,
    "something-from-nothing": loops.something_from_nothing,
    "order-never-affordable": buildings.never_affordable,
    "upgrade-never-affordable": buildings.never_affordable,
    "dominated-building": rivals.dominated_buildings,
    "order-after-the-end": playing.orders_after_the_end,
    "small-pool": pools.small_pools,
    "no-container": pools.pools_without_container,
    "need-above-capacity": pools.needs_above_capacity,
}


def audit(rules: Rules, book: RecipeBook) -> Iterable[Finding]:
    """Every finding, starting with those made while the data was read."""
    yield from rules.setup.catalogue.findings
    survey = Survey(rules)
    if book.stands_alone:
        yield from book.findings()
    for check in _OF_RECIPES if book.stands_alone else _CHECKS:
        yield from map(survey.names.tidied, check(survey))


def recheck(rules: Rules, codes: Collection[str]) -> list[Finding]:
    """The errors, and the findings with these codes, from as few checks as can find them."""
    checks = [_BY_CODE[code] for code in codes] if _BY_CODE.keys() >= set(codes) else _CHECKS
    survey = Survey(rules)
    found = (each for check in dict.fromkeys((*_OF_ERRORS, *checks)) for each in check(survey))
    return [
        finding
        for finding in (*rules.setup.catalogue.findings, *found)
        if finding.severity == "error" or finding.code in codes
    ]


def reachable(rules: Rules) -> Iterator[tuple[Hashable, str]]:
    """Each building that could stand and each recipe that could start, with its name."""
    survey = Survey(rules)
    found = {
        (unit.id, recipe.name) if recipe else (unit.id,): (
            survey.names.recipe(recipe) if recipe else survey.names.title(unit.id)
        )
        for unit, recipe in survey.reach.taken
    }
    yield from sorted(found.items())
