"""The report of a colony. A section shows only when it has something to say."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from balance.economy.diagnosis.why import told_causes
from balance.economy.model import Economy
from balance.economy.planning.upgrades import BUILDING_TIME
from balance.economy.result import EconomyResult
from balance.formatting import counted, listing
from balance.plots import economy as plots
from balance.plots.tidy import Tidy, measures, whole
from balance.reporting.book import book_page
from balance.reporting.outline import Outline, exhibited
from balance.reporting.page import Block, Page, Picture, Section, Table, Text
from balance.reporting.plays import Plays
from balance.reporting.repeating import luck_of, repeating_report

_CHAINS_TRACED = 6
_UNFOLDED_PRODUCTS = 12
_NOTABLE_RATE = 0.01
_BASES = {
    BUILDING_TIME: "resources are traded for one another, each at the building time that one takes"
}


def economy_page(economy: Economy, plays: Plays[EconomyResult] | None) -> Page:
    """A quick one has only the scenario's own player, as all else needs searches."""
    if plays is None or economy.is_recipe_book:
        return book_page(economy)
    quick, progress = plays.quick, plays.options["progress"]
    searches = bool(economy.setup.goals) and not quick
    # It makes every search that the sections show, and the economy keeps them.
    searched = plays.ask(
        lambda _: economy.strategy_findings(progress=progress) if searches else None
    )
    problems = plays.ask(lambda result: result.problems)
    causes = plays.ask(_causes)
    storage = plays.ask(lambda result: None if quick else _storage(result))
    outline, budget, upgrades = Outline(economy), _budget(economy), list(_upgrades(economy))

    result = plays.result()
    shown = partial(exhibited, plots.EXHIBITS, result)
    rates, pools, output = list(shown("penurie")), list(shown("pools")), list(_throughput(result))
    shortages = Table("Every shortage", whole(plots.shortage_causes, result), folded=True)
    chain = Section("Production chain", [*shown("chain"), budget])
    states = Section("Building and staffing", [*shown("states", "readiness", "run"), *upgrades])
    findings = searched()
    sections = [
        Section("Pacing", [*_pacing(result, quick), *shown("pace")]),
        Section("Walls", _walls(result, quick)),
        Section("The best plan", _best_plans(result) if searches else ()),
        Section("What each building is worth", _values(result) if searches else ()),
        Section("Shortages", [*rates, causes(), shortages]),
        Section("Pools" if economy.setup.pools else "Stocks", filter(None, [*pools, storage()])),
        chain,
        states,
    ]
    problems()
    repeat = repeating_report(outline.origin, *luck_of(result))
    return outline.page(result, _caveat(result), sections, repeat, output, findings)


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


def _causes(result: EconomyResult) -> Table:
    buildings = result.buildings.dropna(subset="uptime")
    buildings = buildings.sort_values("penurie_rate", ascending=False, kind="stable")
    short = buildings[buildings["penurie_rate"] >= _NOTABLE_RATE].head(_CHAINS_TRACED)
    told = told_causes(result.estimate, short.index)
    chains = [(name, told[building]) for building, name in short["name"].items()]
    return Table("Why, followed upstream", pd.DataFrame(chains, columns=["building", "why"]))


def _storage(result: EconomyResult) -> Table | None:
    if result.setup.pools.isdisjoint(result.timeline["key"].unique()):
        return None
    storage = result.storage()[["capacity", "smallest", "detail"]].rename_axis("pool")
    headings = ["capacity now", "capacity needed", "what storage can do"]
    return Table("Would more storage help?", storage.set_axis(headings, axis=1))


def _budget(economy: Economy) -> Table:
    budget = economy.budget().sort_values("ticks_to_empty", kind="stable")
    budget = budget[(budget["supply"] != 0) | (budget["demand"] != 0)].rename_axis("resource")
    budget = budget[["supply", "demand", "net", "ticks_to_empty", "supplied"]]
    caption = "Budget for one tick, if every building ran"
    return Table(caption, budget.rename(columns={"ticks_to_empty": "ticks to empty"}), folded=True)


def _upgrades(economy: Economy) -> Iterator[Block]:
    def payback(ticks: float) -> str:
        if math.isnan(ticks):
            return "cannot tell"
        return "never" if math.isinf(ticks) else f"in {counted(math.ceil(ticks), 'tick')}"

    upgrades = economy.upgrades()
    table = upgrades[["target", "cost", "time", "net_gain"]]
    table = table.set_axis(["upgrades to", "cost", "time", "gain a tick"], axis=1)
    table["pays back"] = upgrades["payback"].map(payback)
    yield Table("Does each upgrade pay?", table)
    for basis, same in upgrades.groupby("basis", sort=False):
        explained = _BASES.get(basis, basis)
        yield Text(f"Payback of {listing(same.index, 12)}: {explained}.", assumption=True)


def _pacing(result: EconomyResult, quick: bool) -> Iterator[Block]:
    if not result.setup.goals:
        return
    player = result.model.scenario.player
    if quick or not (player and player.bot):
        yield Text("As the scenario is played.")
        yield Picture(plots.pacing, result)
    if not quick:
        yield Text(
            "The sensible player buys what brings the next goal nearest. The careless one saves "
            "for anything that it could afford. Real players are likely to be between the two."
        )
        yield Picture(plots.pacing, result.model)


def _walls(result: EconomyResult, quick: bool) -> Iterator[Block]:
    if result.model.scenario.player:
        yield Text("A wall is a long wait for a purchase. These are the waits of your player.")
        yield Picture(plots.walls, result)
    elif result.setup.goals and not quick:
        yield Text("The scenario has no player, so these are the waits of the sensible one.")
        yield Picture(plots.walls, result.model)
    if result.setup.goals and not quick:
        best = result.model.best_plan()
        yield Text(f"These are the waits of the best plan for the goal {best.goal}.")
        yield Picture(plots.walls, best.result)


def _best_plans(result: EconomyResult) -> Iterator[Block]:
    for goal in result.setup.goals:
        yield Picture(plots.best_plan, result.model.best_plan(goal))


def _values(result: EconomyResult) -> Iterator[Block]:
    yield Text(
        "A building is worth the ticks that the best plan loses when it may not buy it. "
        "“Needed” means that no plan was found that reaches the goal without it."
    )
    for goal in result.setup.goals:
        if result.model.best_plan(goal).plan:
            yield Picture(plots.building_values, result.model.building_values(goal, progress=False))
