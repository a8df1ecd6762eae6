"""The report of a colony. A section shows only when it has something to say."""

import math
from collections.abc import Iterator

import pandas as pd

from balance import plots
from balance.economy.diagnosis.why import told_causes
from balance.economy.planning.upgrades import BUILDING_TIME
from balance.economy.result import EconomyResult
from balance.economy.trials import work_per_run
from balance.formatting import counted, estimate, listing, number
from balance.reporting.common import game_page, measured
from balance.reporting.page import Block, Page, Picture, Section, Table, Text

_CHAINS_TRACED = 6
# Instance-ticks. A longer run is slow to replay, and too fine to draw.
_MOST_REPLAYED = 500_000
_NOTABLE_RATE = 0.01
_OFF_WORK = ("waiting_rate", "construction_rate", "upgrading_rate", "paused_rate", "damaged_rate")
_BASES = {
    BUILDING_TIME: "keys are traded for one another, each at the building time that one unit takes"
}


def economy_page(result: EconomyResult, *, quick: bool) -> Page:
    sections = [
        Section("Penurie", _penurie(result)),
        Section("Pools" if result.setup.pools else "Stocks", _pools(result, quick)),
        Section("Production chain", _chain(result)),
        Section("Building and staffing", _lifecycle(result)),
    ]
    return game_page(result.model, result, _caveat(result), sections)


def _caveat(result: EconomyResult) -> str:
    if not result.assumptions:
        return ""
    defaults = counted(len(result.assumptions), "default")
    return f"These results rest on {defaults}. {' '.join(result.assumptions[:4])}" + (
        " The others are under Assumptions." if len(result.assumptions) > 4 else ""
    )


def _penurie(result: EconomyResult) -> Iterator[Block]:
    yield Text(
        "A building is in penurie when its turn fails because something that it needs is missing."
    )
    yield Picture(plots.penurie_rates, result)
    buildings = result.buildings.dropna(subset="uptime")
    buildings = buildings.sort_values("penurie_rate", ascending=False, kind="stable")
    short = buildings[buildings["penurie_rate"] >= _NOTABLE_RATE].head(_CHAINS_TRACED)
    told = told_causes(result.estimate, short.index)
    chains = [(name, told[building]) for building, name in short["name"].items()]
    yield Table("Why, followed upstream", pd.DataFrame(chains, columns=["building", "why"]))
    columns = {
        "penurie": "penurie_rate",
        "working": "uptime",
        "turns made": "ok_turns",
        "turns missed": "penurie_turns",
        "first penurie, tick": "first_penurie",
    }
    yield Table("Every building", measured(result, buildings, columns), folded=True)
    missing = [
        (row.building, row.key, estimate(row.rate, row.low, row.high, share=True))
        for row in result.shortages.itertuples()
    ]
    shortages = pd.DataFrame(missing, columns=["building", "missing key", "share of its turns"])
    yield Table("Every shortage", shortages, folded=True)


def _pools(result: EconomyResult, quick: bool) -> Iterator[Block]:
    resources = result.resources[result.resources.index.isin(result.timeline["key"])]
    pools = resources[resources["pool"]].sort_values("waste_rate", ascending=False, kind="stable")
    if result.setup.pools:
        yield Text(
            "A pool is saturated in a tick if it stands full at any moment of it. "
            "What is added to a full pool is wasted."
        )
        yield Picture(plots.pool_saturation, result)
    if len(resources):
        yield Picture(plots.pool_levels, result)
    if len(pools) and not quick:
        storage = result.storage()[["capacity", "smallest", "detail"]]
        headings = ["capacity now", "smallest that serves", "what storage can do"]
        yield Table("Would more storage help?", storage.set_axis(headings, axis=1))
    shares = {"full": "saturation_rate", "fill": "fill", "wasted": "waste_rate", "dry": "dry_rate"}
    yield Table("Every pool", measured(result, pools, shares), folded=True)
    flows = {name: name for name in ("produced", "consumed", "wasted", "parked", "final")}
    yield Table("Amounts in a run", measured(result, resources, flows), folded=True)


def _chain(result: EconomyResult) -> Iterator[Block]:
    yield Picture(plots.chain, result, wide=True)
    budget = result.model.budget().sort_values("ticks_to_empty", kind="stable")
    budget = budget[(budget["supply"] != 0) | (budget["demand"] != 0)]
    budget = budget[["supply", "demand", "net", "ticks_to_empty", "supplied"]]
    caption = "Budget for one tick, if every building ran"
    yield Table(caption, budget.rename(columns={"ticks_to_empty": "ticks to empty"}), folded=True)


def _lifecycle(result: EconomyResult) -> Iterator[Block]:
    buildings = result.buildings.dropna(subset="uptime")
    if buildings[[*_OFF_WORK, "idle_rate"]].to_numpy().any():
        yield Text(
            "A building that is unpaid, unstaffed or damaged has no turn, and so no penurie."
        )
        yield Picture(plots.state_shares, result)
        shares = {column.removesuffix("_rate"): column for column in (*_OFF_WORK, "idle_rate")}
        yield Table("Time in each state", measured(result, buildings, shares), folded=True)
    if len(result.orders):
        yield Picture(plots.readiness, result)
        yield Table("When each order is ready", _orders(result), folded=True)
        if work_per_run(result.setup) <= _MOST_REPLAYED:
            yield Picture(plots.state_timeline, result)
    yield from _upgrades(result.model.upgrades())


def _upgrades(upgrades: pd.DataFrame) -> Iterator[Block]:
    def payback(ticks: float) -> str:
        if math.isnan(ticks):
            return "cannot tell"
        return "never" if math.isinf(ticks) else f"in {counted(math.ceil(ticks), 'tick')}"

    table = upgrades[["target", "cost", "time", "net_gain"]]
    table = table.set_axis(["upgrades to", "cost", "time", "gain a tick"], axis=1)
    table["pays back"] = upgrades["payback"].map(payback)
    yield Table("Does each upgrade pay?", table)
    for basis, same in upgrades.groupby("basis", sort=False):
        explained = _BASES.get(basis, basis)
        yield Text(f"Payback of {listing(same.index, 12)}: {explained}.", assumption=True)


def _orders(result: EconomyResult) -> pd.DataFrame:
    def tick(value: float, low: float, high: float) -> str:
        if math.isinf(value):
            return "not by the end"
        return number(value) + ("" if low == high else f" ({number(low)}–{number(high)})")

    rows = [
        (
            order.building,
            order.kind,
            order.ordered,
            estimate(order.built_rate, order.low, order.high, share=True),
            tick(order.median, order.median_low, order.median_high),
            tick(order.p90, order.p90_low, order.p90_high),
            order.waited_for,
        )
        for order in result.orders.itertuples()
    ]
    headings = ["building", "order", "from tick", "built", "median tick", "90th percentile"]
    return pd.DataFrame(rows, columns=[*headings, "waited for"])
