"""What is wrong with a game of either kind, in sentences."""

import pandas as pd

from balance.display import prose, replace_call
from balance.findings import varied_first
from balance.widgets.markup import html
from balance.widgets.views.pages import Page
from balance.widgets.views.view import Needs, Scene, Tab, View


def problems_tab() -> Tab:
    return Tab("problems", "Problems", [View("problems", "Problems", _render, Needs.ALL_RUNS)])


def _render(scene: Scene) -> Page:
    in_play = [] if scene.result is None else _rows(scene.result.problems)
    sections = [
        ("In play", in_play, scene.unplayable or "No problem found."),
        ("In the data", _rows(scene.model.findings), "No findings."),
    ]
    return Page(html=html("findings", sections))


def _rows(findings: pd.DataFrame) -> list[tuple[str, ...]]:
    return [
        (
            row.severity,
            *map(prose, (row.problem, row.reason, row.fix)),
            replace_call(row.changes) if row.changes else "",
        )
        for row in varied_first(findings).itertuples()
    ]
