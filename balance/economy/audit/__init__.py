"""What can be told of an economy from its table of rules.

`reach` works out what could ever happen. The other files each hold the checks on one subject.
"""

from collections.abc import Iterable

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


def audit(rules: Rules, book: RecipeBook) -> Iterable[Finding]:
    """Every finding, starting with those made while the data was read."""
    yield from rules.setup.catalogue.findings
    survey = Survey(rules)
    if book.stands_alone:
        yield from book.findings()
    for check in _OF_RECIPES if book.stands_alone else _CHECKS:
        yield from map(survey.names.tidied, check(survey))
