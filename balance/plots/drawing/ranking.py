"""Ranked bars with intervals: the drawing behind most plots."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from balance import formatting
from balance.formatting import rounded
from balance.plots.drawing.fitting import told_apart
from balance.plots.drawing.frame import Frame, Heading, Key
from balance.plots.drawing.rows import (
    NAME_ROOM,
    ROWS,
    RowChart,
    Scale,
    row_limit,
    target_key,
    worst_first,
)
from balance.plots.drawing.theme import VERMILION, Theme
from balance.plots.tidy import Tidy
from balance.targets import Bounds

_FEWEST_ROWS = 5
SLIGHT_SHARE = 0.01
PALE_BARS = "Where a bar is pale, its whisker crosses zero: these matches cannot tell."


@dataclass(frozen=True)
class Ranking:
    """How to draw a table: a bar for its main column, and some of the others in words."""

    table: Tidy
    columns: Sequence[str]  # written beside the bars; "target" follows the main one by itself
    axis: str = ""
    up_to: float = 0.0  # the scale reaches at least this far
    mark: tuple[str, Key] | None = None  # a second column, drawn as a marker
    reference: tuple[float, str] | None = None  # a dashed line, and what it stands for
    alarms: Sequence[Hashable] = ()  # ids whose bar is in the warning colour
    keep: Sequence[Hashable] = ()  # ids that get a row whatever their score, as targets do
    usual_rows: int = ROWS
    name_room: float = NAME_ROOM


def draw_ranking(frame: Frame, heading: Heading, ranking: Ranking, rows: int | None) -> Axes:
    """Draw the rows that matter most, and one more that spans all the others."""
    table = ranking.table
    shown, rest = _chosen(ranking, row_limit(frame, rows, _usual_rows(ranking)))
    last = [math.nan] * bool(rest)

    def values(column: pd.Series | None) -> list[float]:
        found = {} if column is None else column.to_dict()
        return [float(found.get(id, math.nan)) for id in shown] + last

    spread = table.spread(table.main)
    mean, low, high = (values(spread[part]) for part in spread)
    marks = values(table.data[ranking.mark[0]] if ranking.mark else None)
    before = values(None if table.baseline is None else table.baseline.data[table.main])
    bounds = [table.targets.get(id) for id in shown] + [None] * bool(rest)
    others = spread.loc[rest, "mean"]
    span = (others.min(), others.max())

    all_names = told_apart(table.data.iloc[:, 0].to_dict())
    names = [all_names[id] for id in shown] + [f"{len(rest):,} others"] * bool(rest)
    columns = {}
    for column in ranking.columns:
        columns[column] = list(map(table.cell(column), shown))
        if column == table.main:
            columns[column] += [_span_text(table, *span)] * bool(rest)
            columns["target"] = list(map(table.judged, shown))

    ends = [end for each in bounds if each for end in (each.low, each.high)]
    reach = [*mean, *low, *high, *marks, *before, *span, *ends, ranking.up_to]
    reach += (ranking.reference or ())[:1]
    scale = Scale.around(reach, ranking.axis, table.is_share(table.main))
    heading = replace(heading, legend=[*heading.legend, *_keys(frame, ranking, any(bounds))])
    steady = table.baseline is not None
    chart = RowChart(
        frame, heading, names, columns, scale, name_room=ranking.name_room, steady=steady
    )

    chart.targets(bounds, target_key(frame))
    chart.behind(before)
    alarms = [id in ranking.alarms for id in shown] + [False] * bool(rest)
    unsure = [below < 0 < above for below, above in zip(low, high, strict=True)]
    chart.bars(mean, list(map(partial(_colour, frame.theme), mean, bounds, alarms, unsure)))
    chart.intervals(low, high)
    if rest:
        reaches = np.where(chart.y == len(shown), [[span[0]], [span[1]]], np.nan)
        chart.bars(reaches[1], frame.theme.tint(frame.theme.main, 0.4), "rest", starts=reaches[0])
    if ranking.mark:
        chart.marks(marks, ranking.mark[1])
    if ranking.reference:
        chart.rule(ranking.reference[0], "--", "reference")
    return frame.ax


def _usual_rows(ranking: Ranking) -> int:
    """Rows of next to nothing are summed up early, unless a slider may yet give them a value."""
    table = ranking.table
    if table.baseline is not None or ranking.mark:
        return ranking.usual_rows
    least = SLIGHT_SHARE if table.main in table.shares else 0
    kept = table.data.index.isin([*table.targets, *ranking.keep])
    telling = ~(table.data[table.main].abs() <= least) | kept
    return min(ranking.usual_rows, max(_FEWEST_ROWS, int(telling.sum())))


def _chosen(ranking: Ranking, limit: int) -> tuple[list[Hashable], list[Hashable]]:
    """Of differences, the largest of either sign are drawn, in order of value."""
    table, baseline = ranking.table, ranking.table.baseline
    keep = [*table.targets, *ranking.keep]
    shown, rest = worst_first(table.scores, limit, baseline and baseline.scores, keep)
    if table.main in table.points:
        order = (baseline or table).data[table.main].reindex(shown)
        shown = list(order.sort_values(ascending=False, kind="stable").index)
    return shown, rest


def _colour(theme: Theme, mean: float, target: Bounds | None, alarm: bool, unsure: bool) -> str:
    if alarm or (target and not target.holds(mean)):
        return VERMILION
    return theme.tint(theme.main, 0.45) if unsure else theme.main


def _keys(frame: Frame, ranking: Ranking, targeted: bool) -> list[Key]:
    keys = [ranking.mark[1]] if ranking.mark else []
    if ranking.reference:
        keys.append(Key(ranking.reference[1], frame.theme.quiet, line="--"))
    if targeted:
        keys.append(target_key(frame))
    if ranking.table.baseline is not None:
        keys.append(baseline_key(frame))
    return keys


def baseline_key(frame: Frame) -> Key:
    """The legend's entry for what is drawn behind."""
    return Key("baseline", frame.theme.baseline)


def _span_text(table: Tidy, least: float, most: float) -> str:
    if math.isnan(least):
        return formatting.NO_VALUE
    first, last = (table.value_text(table.main, *[rounded(x, 2)] * 3) for x in (least, most))
    return f"all {last}" if first == last else f"{first} to {last}"
