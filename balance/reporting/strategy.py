"""The sections of a colony's report on its goals and its players."""

from collections.abc import Iterator

import pandas as pd

from balance import plots
from balance.economy.result import EconomyResult
from balance.montecarlo.progress import Progress
from balance.reporting.page import Block, Picture, Section, Text


def strategy_sections(result: EconomyResult, *, quick: bool) -> list[Section]:
    """A quick report has only the scenario's own player, as all else needs searches."""
    sections = [Section("Pacing", _pacing(result, quick)), Section("Walls", _walls(result, quick))]
    if result.setup.goals and not quick:
        sections.append(Section("The best plan", _best_plans(result)))
        sections.append(Section("What each building is worth", _values(result)))
    return sections


def searched_findings(result: EconomyResult, progress: Progress) -> pd.DataFrame | None:
    """It makes every search that the sections show, and the economy keeps them."""
    return result.model.strategy_findings(progress=progress) if result.setup.goals else None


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
        yield Text("A wall is a long wait in which the player can buy nothing that it wants.")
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
        "Without one that is needed, no plan was found that reaches the goal."
    )
    for goal in result.setup.goals:
        if result.model.best_plan(goal).plan:
            yield Picture(plots.building_values, result.model.building_values(goal, progress=False))
