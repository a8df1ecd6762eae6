"""The report of a colony. A section shows only when it has something to say."""

import math
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from balance import plots
from balance.economy.diagnosis.why import told_causes
from balance.economy.planning.upgrades import BUILDING_TIME
from balance.economy.result import EconomyResult
from balance.economy.trials import work_per_run
from balance.formatting import counted, listing
from balance.montecarlo.progress import Progress
from balance.plots.economy.chains import chain_graph
from balance.plots.economy.flows import flow_graph
from balance.plots.tidy import Tidy, measures, whole
from balance.reporting.book import book_page
from balance.reporting.common import game_page
from balance.reporting.page import Block, Page, Picture, Section, Table, Text
from balance.reporting.strategy import searched_findings, strategy_sections

_CHAINS_TRACED = 6
_UNFOLDED_PRODUCTS = 12
# Instance-ticks. A longer run is slow to replay, and too fine to draw.
_MOST_REPLAYED = 500_000
_NOTABLE_RATE = 0.01
_OFF_WORK = ("waiting_rate", "construction_rate", "upgrading_rate", "paused_rate", "damaged_rate")
_BASES = {
    BUILDING_TIME: "resources are traded for one another, each at the building time that one takes"
}


def economy_page(result: EconomyResult, *, quick: bool, progress: Progress = False) -> Page:
    if result.model.is_recipe_book:
        return book_page(result.model)
    searched = None if quick else searched_findings(result, progress)
    sections = [
        *strategy_sections(result, quick=quick),
        Section("Shortages", _penurie(result)),
        Section("Pools" if result.setup.pools else "Stocks", _pools(result, quick)),
        Section("Production chain", _chain(result)),
        Section("Building and staffing", _lifecycle(result)),
    ]
    caveat, output = _caveat(result), _throughput(result)
    return game_page(result.model, result, caveat, sections, output=output, searched=searched)


def _throughput(result: EconomyResult) -> Iterator[Block]:
    products = result.resources.loc[result.throughput.index]
    columns = {"made a tick": "made_per_tick", "in a run": "produced"}
    columns |= {"wasted": "waste_rate"} if (products["waste_rate"] > 0).any() else {}
    data = measures(products, columns).rename(columns={"name": "end product"})
    table = Tidy("", data, shares=["wasted"], score=products["made_per_tick"])
    if len(data):
        yield Text("What the colony makes that none of its buildings uses up.")
    long = len(data) > _UNFOLDED_PRODUCTS
    if long:
        first = data.loc[table.frame().index[:_UNFOLDED_PRODUCTS]]
        yield Table("", replace(table, data=first))
    yield Table("Every end product" * long, table, folded=long)
    yield Table("The buildings of the scenario", _entries(result), folded=True)


def _entries(result: EconomyResult) -> pd.DataFrame:
    firsts = (result.rules.chains[entry.label][0] for entry in result.rules.entries)
    rows = [
        (
            unit.blueprint.data.name,
            " to ".join(dict.fromkeys(map(str, (unit.entry.count.min, unit.entry.count.max)))),
            unit.entry.speed,
            unit.blueprint.operators,
            [recipe.name for recipe in unit.recipes if recipe.name],
        )
        for unit in firsts
    ]
    table = pd.DataFrame(rows, columns=["building", "copies", "speed", "crew", "recipes"])
    return table.loc[:, table.map(bool).any()]


def _caveat(result: EconomyResult) -> str:
    if not result.assumptions:
        return ""
    defaults = counted(len(result.assumptions), "default")
    return f"These results rest on {defaults}. {' '.join(result.assumptions[:4])}" + (
        " The others are under Assumptions." if len(result.assumptions) > 4 else ""
    )


def _penurie(result: EconomyResult) -> Iterator[Block]:
    yield Text("A building is short (in penurie) when it cannot work because an input is missing.")
    yield Picture(plots.penurie_rates, result)
    buildings = result.buildings.dropna(subset="uptime")
    buildings = buildings.sort_values("penurie_rate", ascending=False, kind="stable")
    short = buildings[buildings["penurie_rate"] >= _NOTABLE_RATE].head(_CHAINS_TRACED)
    told = told_causes(result.estimate, short.index)
    chains = [(name, told[building]) for building, name in short["name"].items()]
    yield Table("Why, followed upstream", pd.DataFrame(chains, columns=["building", "why"]))
    yield Table("Every shortage", whole(plots.shortage_causes, result), folded=True)


def _pools(result: EconomyResult, quick: bool) -> Iterator[Block]:
    touched = set(result.timeline["key"].unique())
    if result.setup.pools:
        yield Text(
            "A pool is saturated in a tick if it stands full at any moment of it. "
            "What is added to a full pool is wasted, unless its maker holds it and waits."
        )
        yield Picture(plots.pool_saturation, result)
    if touched:
        yield Picture(plots.pool_levels, result)
    if touched & result.setup.pools and not quick:
        storage = result.storage()[["capacity", "smallest", "detail"]].rename_axis("pool")
        headings = ["capacity now", "smallest that serves", "what storage can do"]
        yield Table("Would more storage help?", storage.set_axis(headings, axis=1))


def _chain(result: EconomyResult) -> Iterator[Block]:
    yield Picture(plots.chain, result, chain_graph(result))
    if (flows := flow_graph(result)).nodes:
        yield Text("What flows in a tick, on average. A ribbon is as wide as its amount.")
        yield Picture(plots.flow, result, flows)
    budget = result.model.budget().sort_values("ticks_to_empty", kind="stable")
    budget = budget[(budget["supply"] != 0) | (budget["demand"] != 0)].rename_axis("resource")
    budget = budget[["supply", "demand", "net", "ticks_to_empty", "supplied"]]
    caption = "Budget for one tick, if every building ran"
    yield Table(caption, budget.rename(columns={"ticks_to_empty": "ticks to empty"}), folded=True)


def _lifecycle(result: EconomyResult) -> Iterator[Block]:
    buildings = result.buildings.dropna(subset="uptime")
    if buildings[[*_OFF_WORK, "idle_rate"]].to_numpy().any():
        yield Text(
            "A building that is unpaid, unstaffed or damaged is not active, so it is never short. "
            "An idle one holds output that it has no room for."
        )
        yield Picture(plots.state_shares, result)
    if len(result.orders):
        yield Picture(plots.readiness, result)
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
