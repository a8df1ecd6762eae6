"""What can be told of an economy from its data and scenario."""

from collections.abc import Iterable

from balance.economy.analysis.plan import Plan
from balance.economy.audit import buildings, keys, loops, run_order, size
from balance.economy.setup import Setup
from balance.findings import Finding

_CHECKS = (
    size.too_large,
    keys.pools_without_container,
    keys.needs_above_capacity,
    keys.similar_keys,
    keys.similar_ids,
    loops.loops_that_cannot_start,
    keys.keys_never_produced,
    loops.something_from_nothing,
    buildings.never_affordable,
    buildings.upgrades_that_never_pay,
    buildings.dominated_buildings,
    buildings.long_build_times,
    buildings.orders_after_the_end,
    run_order.order_dependence,
    keys.stocks_turned_pools,
    keys.keys_never_used,
)


def audit(setup: Setup) -> Iterable[Finding]:
    """Every finding, starting with those made while the data was read."""
    yield from setup.catalogue.findings
    plan = Plan(setup)
    for check in _CHECKS:
        for finding in check(plan):
            yield finding.reworded(plan.ids_once)
