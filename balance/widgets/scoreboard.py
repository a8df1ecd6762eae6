"""The row of numbers above the picture: each target, and whatever else is watched."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from balance.captions import Captions
from balance.errors import suggest
from balance.formatting import NO_VALUE
from balance.result import Result
from balance.targets import judge, status_text
from balance.widgets.parts import html


class Tile(NamedTuple):
    """One metric in words. `state` is met, missed or watched."""

    metric: str
    subject: str
    measure: str
    id: str = ""  # of the subject, where its name does not give it away
    target: str = ""
    measured: str = NO_VALUE
    state: str = "watched"
    judgement: str = ""
    before: str = ""


def scoreboard(
    metrics: Iterable[str],
    captions: Captions,
    result: Result | None = None,
    baseline: Result | None = None,
) -> str:
    """A tile for each metric, empty without a result."""
    tiles = [_named(metric, captions) for metric in dict.fromkeys(metrics)]
    if result is not None:
        targets = {name: to for name, to in result.model.targets.items() if _has(result, name)}
        judged = judge(targets, result.summary)
        tiles = [_measured(tile, result, baseline, judged) for tile in tiles]
    return html("tiles", tiles)


def _has(result: Result, metric: str) -> bool:
    return metric in result.estimate.simulation.metrics.positions


def _named(metric: str, captions: Captions) -> Tile:
    (name, measure), subject = captions.subject_and_measure(metric), metric.partition(".")[2]
    id = "" if _letters(subject) in _letters(name) else subject
    return Tile(metric, name, measure, id)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _measured(tile: Tile, result: Result, baseline: Result | None, judged: pd.DataFrame) -> Tile:
    metric, metrics = tile.metric, result.estimate.simulation.metrics
    if not _has(result, metric):
        judgement = f"No such metric. {suggest(metric, metrics.names)}"
        return tile._replace(state="missed", judgement=judgement)
    tile = tile._replace(measured=result.describe(metric))
    if baseline is not None and _has(baseline, metric):
        tile = tile._replace(before=baseline.describe(metric))
    if metric not in judged.index:
        return tile
    met, sure = judged.at[metric, "met"], judged.at[metric, "sure"]
    return tile._replace(
        target=result.model.targets[metric].describe(share=metrics.is_share(metric)),
        state="met" if met else "missed",
        judgement=("✓ " if met else "✗ ") + status_text(met, sure),
    )
