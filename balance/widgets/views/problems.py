"""What is wrong with a game of either kind, in sentences, each with its fix to try."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from balance.display import prose, severity_text
from balance.findings import varied_first
from balance.model import Model
from balance.widgets.markup import html
from balance.widgets.views.pages import PlotPage
from balance.widgets.views.view import Needs, PanelView, Scene, Tab


class _Row(NamedTuple):
    severity: str
    problem: Markup
    reason: Markup
    fix: Markup
    changes: Mapping[str, float] | None = None
    obstacle: str = ""  # why the changes cannot be tried


def problems_tab(as_chosen: Callable[[Model[Any]], Model[Any]] = lambda model: model) -> Tab:
    """`as_chosen` gives the game with what was chosen in other views."""

    def render(scene: Scene) -> PlotPage:
        model, result = as_chosen(scene.model), scene.result
        in_play = [] if result is None else _rows(result.problems, model)
        if result and sum(bool(row.changes) for row in in_play) > 1 and result.fix.changes:
            together = "All the fixes together.", "", result.fix.text
            in_play.insert(0, _row("fix", together, result.fix.changes, model))
        sections = [
            ("In play", in_play, scene.unplayable or "No problem found."),
            ("In the data", _rows(model.findings, model), "No findings."),
        ]
        return PlotPage(html=html("findings", sections))

    return Tab("problems", "Problems", [PanelView("problems", "Problems", render, Needs.ALL_RUNS)])


def findings_page(title: str, findings: pd.DataFrame, model: Model[Any] | None = None) -> PlotPage:
    """One table of findings. Given their `model`, their fixes can be tried."""
    return PlotPage(html=html("findings", [(title, _rows(findings, model), "No findings.")]))


def _rows(findings: pd.DataFrame, model: Model[Any] | None) -> list[_Row]:
    return [
        _row(severity_text(row.severity), (row.problem, row.reason, row.fix), row.changes, model)
        for row in varied_first(findings).itertuples()
    ]


def _row(
    severity: str,
    sentences: tuple[str, str, str],
    changes: Mapping[str, float] | None,
    model: Model[Any] | None,
) -> _Row:
    problem, reason, fix = map(prose, sentences)
    if not changes or model is None:
        return _Row(severity, problem, reason, fix)
    obstacle = " ".join(f"{name} {why}" for name, why in model.unwritable(changes).items())
    plain = {name: float(value) for name, value in changes.items()}
    return _Row(severity, problem, reason, fix, plain, obstacle)
