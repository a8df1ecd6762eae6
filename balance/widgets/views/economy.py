"""The views of an economy."""

import re
from functools import partial
from typing import Any

import ipywidgets

from balance import plots
from balance.economy.model import Economy
from balance.economy.spec import Building
from balance.plots.drawing.fitting import told_apart
from balance.plots.economy.chains import chain_graph
from balance.widgets.views.pages import Form, PlotPage, drawn, stacked
from balance.widgets.views.problems import problems_tab
from balance.widgets.views.strategy import strategy_tabs
from balance.widgets.views.view import (
    Kit,
    PanelView,
    Scene,
    Tab,
    choice,
    has_played,
    more_rows_box,
    ranking,
    rows,
    run_number,
)

Options = list[tuple[str, str]]

_WATCHED = 2
_GLANCE_RUNS = 20
_LANES = 5
_NAME_FIELD = re.compile("name|nom|title|titre|label|名", re.IGNORECASE)


def economy_kit(economy: Economy, runs: int) -> Kit:
    names = told_apart({id: each.name for id, each in economy.catalogue.buildings.items()})
    keys, more = [(key, key) for key in economy.catalogue.keys], more_rows_box()
    penurie = [
        ranking("penurie_rates", "By building", plots.penurie_rates, more),
        ranking("shortage_causes", "By cause", plots.shortage_causes, more),
    ]
    pools = [_saturation(more), _levels(keys)]
    readiness = ranking("readiness", "Readiness", plots.readiness, more, 14)
    tabs = [
        Tab("penurie", "Shortages", penurie),
        Tab("pools", "Pools", pools),
        Tab("chain", "Chain", [_chain([*keys, *((name, id) for id, name in names.items())])]),
        Tab("run", "One run", _one_run(keys, runs, more)),
        Tab("states", "States", [ranking("state_shares", "States", plots.state_shares, more, 13)]),
        Tab("readiness", "Readiness", [readiness], _has_orders),
    ]
    aliases = {id: _names_of(each) for id, each in economy.catalogue.buildings.items()}
    headline = [] if economy.targets else _worst_rates(economy)
    return Kit([*strategy_tabs(economy), *tabs, problems_tab()], names, headline, aliases)


def _has_orders(economy: Any) -> bool:
    return any(entry.paid_levels for entry in economy.setup.entries)


def _names_of(building: Building) -> list[str]:
    """Its names in other languages are among the fields that play does not read."""
    others = (value for field, value in building.extra.items() if _NAME_FIELD.search(str(field)))
    return [building.name, *(name for name in others if isinstance(name, str))]


def _worst_rates(economy: Economy) -> list[str]:
    """The keys missed most, the hungriest buildings and the fullest pools, from a few runs.

    Where nothing is short or full, the keys of which most is made.
    """
    glance = economy.simulate(_GLANCE_RUNS, progress=False)
    rankings = {
        "dry_rate": glance.shortages.groupby("key")["rate"].sum(),
        "penurie_rate": glance.buildings["penurie_rate"],
        "saturation_rate": glance.resources.query("pool")["saturation_rate"],
    }
    worst = [
        f"{column}.{id}"
        for column, rates in rankings.items()
        for id in rates[rates > 0].astype(float).nlargest(_WATCHED).index
    ]
    made = glance.resources["produced"].nlargest(2 * _WATCHED)
    return worst or [f"produced.{key}" for key in made.index]


def _saturation(more: ipywidgets.Checkbox) -> PanelView:
    def render(scene: Scene) -> PlotPage:
        result, baseline = scene.played, scene.baseline
        return stacked(
            drawn(plots.pool_saturation, result, baseline=baseline, rows=rows(more, 8)),
            drawn(plots.pool_levels, result, baseline=baseline, rows=_LANES),
        )

    return PanelView("pool_saturation", "Saturation", render, controls={"": more})


def _levels(keys: Options) -> PanelView:
    key = choice("the main pools", keys)

    def render(scene: Scene) -> PlotPage:
        return drawn(
            plots.pool_levels,
            scene.played,
            key=key.value or None,
            rows=_LANES,
            baseline=scene.baseline,
        )

    return PanelView("pool_levels", "Levels", render, controls={"Resource": key})


def _chain(nodes: Options) -> PanelView:
    focus = choice("the whole chain", nodes)

    def render(scene: Scene) -> PlotPage:
        options: dict[str, Any] = {"focus": focus.value or None, "baseline": scene.baseline}
        graph = partial(chain_graph, scene.played, **options)
        page = drawn(plots.chain, scene.played, **options)
        return page._replace(graph=graph, opens_as=Form.GRAPH)

    return PanelView("chain", "Chain", render, controls={"Focus": focus})


def _one_run(keys: Options, runs: int, more: ipywidgets.Checkbox) -> list[PanelView]:
    run, key = run_number(runs), choice("the main pools", keys)

    def states(scene: Scene) -> PlotPage | None:
        number = run.value
        if not has_played(scene.played, number):
            return None
        return drawn(plots.state_timeline, scene.played, run=number, rows=rows(more, 18))

    def levels(scene: Scene) -> PlotPage | None:
        number, baseline = run.value, scene.baseline
        if not all(has_played(result, number) for result in (scene.played, baseline) if result):
            return None
        return drawn(
            plots.run_levels,
            scene.played,
            run=number,
            key=key.value or None,
            rows=_LANES,
            baseline=baseline,
        )

    return [
        PanelView("state_timeline", "Buildings", states, controls={"Run": run, "": more}),
        PanelView("run_levels", "Levels", levels, controls={"Run": run, "Resource": key}),
    ]
