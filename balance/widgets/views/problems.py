"""What is wrong with a game of either kind, in sentences, each with its fix to try."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from balance.display import prose, severity_text
from balance.findings import varied_first
from balance.model import Model
from balance.widgets.parts import html
from balance.widgets.views.content import Content
from balance.widgets.views.view import Needs, PanelView, Scene


class _Row(NamedTuple):
    severity: str
    problem: Markup
    reason: Markup
    fix: Markup
    changes: Mapping[str, float] | None = None
    obstacle: str = ""  # why the changes cannot be tried


def problems_view(as_chosen: Callable[[Model[Any]], Model[Any]] = lambda model: model) -> PanelView:
    """`as_chosen` gives the game with what was chosen in other views."""

    def render(scene: Scene) -> Content:
        model, result = as_chosen(scene.model), scene.result
        in_play = [] if result is None else _rows(result.problems, model)
        if result and sum(bool(row.changes) for row in in_play) > 1 and result.fix.changes:
            together = "All the fixes together.", "", result.fix.text
            in_play.insert(0, _row("fix", together, result.fix.changes, model))
        sections = [
            ("In play", in_play, scene.unplayable or "No problem found."),
            ("In the data", _rows(model.findings, model), "No findings."),
        ]
        return Content(html=html("findings", sections))

    return PanelView("problems", "Problems", render, Needs.ALL_RUNS)


def findings_content(title: str, findings: pd.DataFrame, model: Model[Any]) -> Content:
    """One table of findings, whose fixes can be tried."""
    return Content(html=html("findings", [(title, _rows(findings, model), "No findings.")]))


def _rows(findings: pd.DataFrame, model: Model[Any]) -> list[_Row]:
    return [
        _row(severity_text(row.severity), (row.problem, row.reason, row.fix), row.changes, model)
        for row in varied_first(findings).itertuples()
    ]


def _row(
    severity: str,
    sentences: tuple[str, str, str],
    changes: Mapping[str, float] | None,
    model: Model[Any],
) -> _Row:
    problem, reason, fix = map(prose, sentences)
    if not changes:
        return _Row(severity, problem, reason, fix)
    obstacle = " ".join(f"{name} {why}" for name, why in model.unwritable(changes).items())
    plain = {name: float(value) for name, value in changes.items()}
    return _Row(severity, problem, reason, fix, plain, obstacle)
