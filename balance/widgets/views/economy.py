"""The views of an economy."""

from typing import cast

import ipywidgets

from balance import plots
from balance.economy.model import Economy
from balance.economy.result import EconomyResult
from balance.plots.drawing.words import told_apart
from balance.result import Result
from balance.widgets.views.problems import problems_tab
from balance.widgets.views.view import (
    Kit,
    Page,
    Scene,
    Tab,
    View,
    choice,
    drawn,
    has_played,
    more_rows_box,
    ranking,
    rows,
    run_number,
    stacked,
)

Options = list[tuple[str, str]]

_WATCHED = 3
_LANES = 5


def economy_kit(economy: Economy, runs: int) -> Kit:
    names = told_apart({id: each.name for id, each in economy.catalogue.buildings.items()})
    keys, more = [(key, key) for key in economy.catalogue.keys], more_rows_box()
    penurie = [
        ranking("penurie_rates", "By building", plots.penurie_rates, more),
        ranking("shortage_causes", "By cause", plots.shortage_causes, more),
    ]
    pools = [_saturation(more), _levels(keys)]
    tabs = [
        Tab("penurie", "Penurie", penurie),
        Tab("pools", "Pools", pools),
        Tab("chain", "Chain", [_chain([*keys, *((name, id) for id, name in names.items())])]),
        Tab("run", "One run", _one_run(keys, runs, more)),
        Tab("states", "States", [ranking("state_shares", "States", plots.state_shares, more)]),
    ]
    if any(entry.paid_levels for entry in economy.setup.entries):
        readiness = ranking("readiness", "Readiness", plots.readiness, more)
        tabs.append(Tab("readiness", "Readiness", [readiness]))
    return Kit([*tabs, problems_tab()], names, _headline)


def _headline(result: Result) -> list[str]:
    """Without targets, the hungriest buildings and the fullest pools."""
    if result.model.targets:
        return []
    played = cast(EconomyResult, result)
    columns = played.buildings["penurie_rate"], played.resources["saturation_rate"]
    return [
        f"{rates.name}.{id}" for rates in columns for id in rates.dropna().nlargest(_WATCHED).index
    ]


def _saturation(more: ipywidgets.Checkbox) -> View:
    def render(scene: Scene) -> Page:
        result, baseline = scene.played, scene.baseline
        return stacked(
            drawn(plots.pool_saturation, result, baseline=baseline, rows=rows(more, 8)),
            drawn(plots.pool_levels, result, baseline=baseline, rows=_LANES),
        )

    return View("pool_saturation", "Saturation", render, controls={"": more})


def _levels(keys: Options) -> View:
    key = choice("the main pools", keys)

    def render(scene: Scene) -> Page:
        return drawn(
            plots.pool_levels,
            scene.played,
            key=key.value or None,
            rows=_LANES,
            baseline=scene.baseline,
        )

    return View("pool_levels", "Levels", render, controls={"Key": key})


def _chain(nodes: Options) -> View:
    focus = choice("the whole chain", nodes)

    def render(scene: Scene) -> Page:
        page = drawn(plots.chain, scene.played, focus=focus.value or None, baseline=scene.baseline)
        return page._replace(whole=True)

    return View("chain", "Chain", render, controls={"Focus": focus})


def _one_run(keys: Options, runs: int, more: ipywidgets.Checkbox) -> list[View]:
    run, key = run_number(runs), choice("the main pools", keys)

    def states(scene: Scene) -> Page | None:
        number = run.value
        if not has_played(scene.played, number):
            return None
        return drawn(plots.state_timeline, scene.played, run=number, rows=rows(more, 20))

    def levels(scene: Scene) -> Page | None:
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
        View("state_timeline", "Buildings", states, controls={"Run": run, "": more}),
        View("run_levels", "Levels", levels, controls={"Run": run, "Key": key}),
    ]
