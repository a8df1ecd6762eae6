"""The views of an economy's goals and players. Those that search never hold up a slider."""

from typing import cast

from balance import plots
from balance.economy.model import Economy
from balance.widgets.views.pages import PlotPage, drawn
from balance.widgets.views.problems import findings_page
from balance.widgets.views.view import Needs, PanelView, Scene, Tab, choice

_SEARCHES = "This is searched for, which takes some seconds after each change."


def strategy_tabs(economy: Economy) -> list[Tab]:
    """Nothing for a game with no goal and no player."""
    goals = list(economy.setup.goals)
    views = [PanelView("pacing", "Goals", _pacing)] * bool(goals)
    views += [PanelView("walls", "Walls", _walls)] * bool(economy.scenario.player)
    if goals:
        views += _searched(goals)
    return [Tab("pace", "Pace", views)] if views else []


def _pacing(scene: Scene) -> PlotPage:
    return drawn(plots.pacing, scene.played, baseline=scene.baseline)


def _walls(scene: Scene) -> PlotPage:
    return drawn(plots.walls, scene.played, baseline=scene.baseline)


def _searched(goals: list[str]) -> list[PanelView]:
    goal = choice("the last", [(name, name) for name in goals])

    def players(scene: Scene) -> PlotPage:
        return drawn(plots.pacing, scene.model, baseline=scene.original)

    def plan(scene: Scene) -> PlotPage:
        return drawn(plots.best_plan, _economy(scene).best_plan(goal.value or None, progress=False))

    def values(scene: Scene) -> PlotPage:
        table = _economy(scene).building_values(goal.value or None, progress=False)
        return drawn(plots.building_values, table)

    def findings(scene: Scene) -> PlotPage:
        found = _economy(scene).strategy_findings(progress=False)
        return findings_page("In the best plans", found, scene.model)

    slow = Needs.ALL_RUNS
    return [
        PanelView("players", "Three players", players, slow, hint=_SEARCHES),
        PanelView("best_plan", "Best plan", plan, slow, {"Goal": goal}, _SEARCHES),
        PanelView("building_values", "Worth", values, slow, {"Goal": goal}, _SEARCHES),
        PanelView("strategy_findings", "Findings", findings, slow, hint=_SEARCHES),
    ]


def _economy(scene: Scene) -> Economy:
    return cast(Economy, scene.model)
