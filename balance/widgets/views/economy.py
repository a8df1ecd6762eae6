"""The views of an economy."""

from typing import cast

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
    compared,
    drawn,
    has_played,
    run_number,
)

_WATCHED = 3


def economy_kit(economy: Economy, runs: int) -> Kit:
    names = told_apart({id: each.name for id, each in economy.catalogue.buildings.items()})
    keys = {key: key for key in economy.catalogue.keys}
    penurie = [
        compared("penurie_rates", "By building", plots.penurie_rates),
        compared("shortage_causes", "By cause", plots.shortage_causes),
    ]
    pools = [compared("pool_saturation", "Saturation", plots.pool_saturation), _levels(keys)]
    tabs = [
        Tab("penurie", "Penurie", penurie),
        Tab("pools", "Pools", pools),
        Tab("chain", "Chain", [_chain(names | keys)]),
        Tab("run", "One run", _one_run(keys, runs)),
        Tab("states", "States", [compared("state_shares", "States", plots.state_shares)]),
    ]
    if any(entry.paid_levels for entry in economy.setup.entries):
        readiness = compared("readiness", "Readiness", plots.readiness)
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


def _levels(keys: dict[str, str]) -> View:
    key = choice("the main pools", keys)

    def render(scene: Scene) -> Page:
        return drawn(plots.pool_levels, scene.played, key=key.value, baseline=scene.baseline)

    return View("pool_levels", "Levels and bands", render, controls={"Key": key})


def _chain(names: dict[str, str]) -> View:
    focus = choice("the whole chain", names)

    def render(scene: Scene) -> Page:
        return drawn(plots.chain, scene.played, focus=focus.value, baseline=scene.baseline)

    return View("chain", "Chain", render, controls={"Focus": focus})


def _one_run(keys: dict[str, str], runs: int) -> list[View]:
    run, key = run_number(runs), choice("the main pools", keys)

    def states(scene: Scene) -> Page | None:
        number = run.value
        if not has_played(scene.played, number):
            return None
        return drawn(plots.state_timeline, scene.played, run=number)

    def levels(scene: Scene) -> Page | None:
        number, baseline = run.value, scene.baseline
        if not all(has_played(result, number) for result in (scene.played, baseline) if result):
            return None
        return drawn(plots.run_levels, scene.played, run=number, key=key.value, baseline=baseline)

    return [
        View("state_timeline", "Buildings", states, controls={"Run": run}),
        View("run_levels", "Levels", levels, controls={"Run": run, "Key": key}),
    ]
