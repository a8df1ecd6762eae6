"""The plots of an economy, and where reports and the panel show them."""

from typing import TYPE_CHECKING

from balance.economy.trials import work_per_run
from balance.plots.economy.chains import chain, chain_graph
from balance.plots.economy.flows import flow, flow_graph
from balance.plots.economy.levels import pool_levels, pool_saturation, run_levels
from balance.plots.economy.shortages import penurie_rates, shortage_causes
from balance.plots.economy.states import is_ever_off_work, readiness, state_shares, state_timeline
from balance.plots.economy.strategy import best_plan, building_values, pacing, walls
from balance.plots.exhibits import Exhibit, never

if TYPE_CHECKING:
    from balance.economy.result import EconomyResult

__all__ = [
    "best_plan",
    "building_values",
    "chain",
    "flow",
    "pacing",
    "penurie_rates",
    "pool_levels",
    "pool_saturation",
    "readiness",
    "run_levels",
    "shortage_causes",
    "state_shares",
    "state_timeline",
    "walls",
]

# Instance-ticks. A longer run is slow to replay, and too fine to draw.
_MOST_REPLAYED = 500_000


def _has_a_run_to_tell(result: "EconomyResult") -> bool:
    return not result.orders.empty and work_per_run(result.setup) <= _MOST_REPLAYED


_LEVELS = Exhibit(pool_levels, "pools", "Levels", reported=lambda r: len(r.timeline), rows=5)

EXHIBITS = (
    # A report shows these two for several players, beside its searches.
    Exhibit(pacing, "pace", "Goals", applies=lambda game: game.setup.goals, reported=never),
    Exhibit(walls, "pace", "Walls", applies=lambda game: game.scenario.player, reported=never),
    Exhibit(
        penurie_rates,
        "penurie",
        "By building",
        "A building has a shortage (penurie) when it cannot work because an input is missing.",
    ),
    Exhibit(shortage_causes, "penurie", "By cause", reported=never),
    Exhibit(
        pool_saturation,
        "pools",
        "Saturation",
        "A pool is saturated in a tick if it stands full at any moment of it. "
        "What is added to a full pool is wasted, unless its maker holds it and waits.",
        applies=lambda game: game.setup.pools,
        rows=8,
        beneath=_LEVELS,
    ),
    _LEVELS,
    Exhibit(chain, "chain", "Chain", graph=chain_graph),
    Exhibit(
        flow,
        "chain",
        caption="What flows in a tick, on average. A ribbon is as wide as its amount.",
        graph=flow_graph,
    ),
    Exhibit(
        state_shares,
        "states",
        "States",
        "A building that is unpaid, unstaffed or damaged is not active, so it is never short. "
        "An idle one holds output that it has no room for.",
        reported=is_ever_off_work,
        rows=13,
    ),
    Exhibit(
        readiness,
        "readiness",
        "Readiness",
        applies=lambda game: any(entry.paid_levels for entry in game.setup.entries),
        reported=lambda result: len(result.orders),
        rows=14,
    ),
    Exhibit(state_timeline, "run", "Buildings", reported=_has_a_run_to_tell, rows=18),
    Exhibit(run_levels, "run", "Levels", reported=never, rows=5),
)
