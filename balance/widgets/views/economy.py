"""The views of an economy."""

import re
from typing import cast

from balance.economy.model import Economy
from balance.economy.spec import Building
from balance.plots import economy as plots
from balance.plots.drawing.text import told_apart
from balance.widgets.views.content import Content, drawn
from balance.widgets.views.problems import findings_content, problems_view
from balance.widgets.views.view import (
    Kit,
    Needs,
    PanelView,
    Scene,
    choice,
    run_number,
    tabs_of,
)

_TABS = {
    "pace": "Pace",
    "penurie": "Shortages",
    "pools": "Pools",
    "chain": "Chain",
    "run": "One run",
    "states": "States",
    "readiness": "Readiness",
    "problems": "Problems",
}
_WATCHED = 2
_GLANCE_RUNS = 20
_NAME_FIELD = re.compile("name|nom|title|titre|label|名", re.IGNORECASE)
_SEARCHES = "This is searched for, which takes some seconds after each change."


def economy_kit(economy: Economy, runs: int) -> Kit:
    buildings = economy.catalogue.buildings
    names = told_apart({id: each.name for id, each in buildings.items()})
    keys, named = (
        [(key, key) for key in economy.catalogue.keys],
        [(n, id) for id, n in names.items()],
    )
    controls = {
        "run": ("Run", run_number(runs)),
        "key": ("Resource", choice("the main ones", keys)),
        "focus": ("Focus", choice("the whole chain", [*keys, *named])),
    }
    goals = list(economy.setup.goals)
    own = {"pace": _searched(goals) if goals else [], "problems": [problems_view()]}
    headline = [] if economy.targets else _worst_rates(economy)
    aliases = {id: _names_of(each) for id, each in buildings.items()}
    return Kit(tabs_of(_TABS, plots.EXHIBITS, controls, own), headline, aliases)


def _names_of(building: Building) -> list[str]:
    """Its names in other languages are among the fields that play does not read."""
    others = (value for field, value in building.extra.items() if _NAME_FIELD.search(str(field)))
    return [building.name, *(name for name in others if isinstance(name, str))]


def _worst_rates(economy: Economy) -> list[str]:
    """The resources missed most, the hungriest buildings and the fullest pools, from a few runs.

    Where nothing is short or full, the resources of which most is made.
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


def _searched(goals: list[str]) -> list[PanelView]:
    """They are slow, and never hold up a slider."""
    goal = choice("the last", [(name, name) for name in goals])

    def players(scene: Scene) -> Content:
        return drawn(plots.pacing, scene.model, baseline=scene.original)

    def plan(scene: Scene) -> Content:
        return drawn(plots.best_plan, _economy(scene).best_plan(goal.value or None, progress=False))

    def values(scene: Scene) -> Content:
        table = _economy(scene).building_values(goal.value or None, progress=False)
        return drawn(plots.building_values, table)

    def findings(scene: Scene) -> Content:
        found = _economy(scene).strategy_findings(progress=False)
        return findings_content("In the best plans", found, scene.model)

    slow = Needs.ALL_RUNS
    return [
        PanelView("players", "Three players", players, slow, hint=_SEARCHES),
        PanelView("best_plan", "Best plan", plan, slow, {"Goal": goal}, _SEARCHES),
        PanelView("building_values", "Worth", values, slow, {"Goal": goal}, _SEARCHES),
        PanelView("strategy_findings", "Findings", findings, slow, hint=_SEARCHES),
    ]


def _economy(scene: Scene) -> Economy:
    return cast(Economy, scene.model)
