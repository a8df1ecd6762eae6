"""Ranked bars with intervals: the drawing behind most plots."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from balance import formatting
from balance.plots.drawing.frame import Frame, Heading, Key
from balance.plots.drawing.rows import (
    NAME_ROOM,
    ROWS,
    Rows,
    Scale,
    row_limit,
    target_key,
    target_text,
    worst_first,
)
from balance.plots.drawing.theme import VERMILION, Theme
from balance.plots.drawing.words import told_apart
from balance.targets import Bounds

Cell = Callable[[Any], str]

_FEWEST_ROWS = 5
SLIGHT_SHARE = 0.01
PALE_BARS = "Where a bar is pale, its whisker crosses zero: these matches cannot tell."
_NEXT_TO_NOTHING = 0.001  # a share that is surely under this gets no more digits


@dataclass(frozen=True)
class Ranking:
    """What to draw.

    `table` has `name, mean, low, high` by id. It may add `score`, by which rows are chosen and
    ordered in the place of `mean`; `alarm`, for bars in the warning colour; and `mark`, a second
    value. `baseline` is a table of the same form.
    """

    table: pd.DataFrame
    header: str  # over the column that gives each bar's value; without one, there is no column
    share: bool = True
    baseline: pd.DataFrame | None = None
    targets: Mapping[Any, Bounds] = field(default_factory=dict)
    columns: Mapping[str, Cell] = field(default_factory=dict)  # more words for a row, by its id
    axis: str = ""
    up_to: float = 0.0  # the scale reaches at least this far
    mark: Key | None = None
    reference: tuple[float, str] | None = None  # a dashed line, and what it stands for
    signed: bool = False  # differences: the largest of either sign are drawn, in order of value
    in_order: bool = False  # the table's own order is kept
    keep: Sequence[Hashable] = ()  # ids that get a row whatever their score, as targets do
    usual_rows: int = ROWS
    name_room: float = NAME_ROOM


def draw_ranking(frame: Frame, heading: Heading, ranking: Ranking, rows: int | None) -> Axes:
    """Draw the rows that matter most, and one more that spans all the others."""
    shown, rest = _chosen(ranking, row_limit(frame, rows, _usual_rows(ranking)))
    last = [math.nan] * bool(rest)

    def values(table: pd.DataFrame | None, column: str) -> list[float]:
        if table is None or column not in table:
            return [math.nan] * len(shown) + last
        found = table[column].to_dict()
        return [float(found.get(id, math.nan)) for id in shown] + last

    mean, low, high, marks, alarms = (
        values(ranking.table, column) for column in ("mean", "low", "high", "mark", "alarm")
    )
    before = values(ranking.baseline, "mean")
    bounds = [ranking.targets.get(id) for id in shown] + [None] * bool(rest)
    others = ranking.table.loc[rest, "mean"].astype(float)
    span = (others.min(), others.max())

    all_names = told_apart(ranking.table["name"].to_dict())
    names = [all_names[id] for id in shown] + [f"{len(rest):,} others"] * bool(rest)
    texts = [_value_text(ranking, *row) for row in zip(mean, low, high, strict=True)]
    if rest:
        texts[-1] = _span_text(ranking, *span)
    judged = [target_text(*pair, ranking.share) for pair in zip(bounds, mean, strict=True)]
    columns = {ranking.header: texts, "target": judged} if ranking.header else {}
    columns |= {header: [cell(id) for id in shown] for header, cell in ranking.columns.items()}

    ends = [end for each in bounds if each for end in (each.low, each.high)]
    reach = [*mean, *low, *high, *marks, *before, *span, *ends, ranking.up_to]
    scale = Scale.around([*reach, *(ranking.reference or ())[:1]], ranking.axis, ranking.share)
    heading = replace(heading, legend=[*heading.legend, *_keys(frame, ranking, any(bounds))])
    steady = ranking.baseline is not None
    chart = Rows(frame, heading, names, columns, scale, name_room=ranking.name_room, steady=steady)

    chart.targets(bounds, target_key(frame))
    chart.behind(before)
    unsure = [ranking.signed and below < 0 < above for below, above in zip(low, high, strict=True)]
    chart.bars(mean, list(map(partial(_colour, frame.theme), mean, bounds, alarms, unsure)))
    chart.intervals(low, high)
    if rest:
        reaches = np.where(chart.y == len(shown), [[span[0]], [span[1]]], np.nan)
        chart.bars(reaches[1], frame.theme.tint(frame.theme.main, 0.4), "rest", starts=reaches[0])
    if ranking.mark:
        chart.marks(marks, ranking.mark)
    if ranking.reference:
        chart.rule(ranking.reference[0], "--", "reference")
    return frame.ax


def _usual_rows(ranking: Ranking) -> int:
    """Rows of next to nothing are summed up early, unless a slider may yet give them a value."""
    table = ranking.table
    if ranking.baseline is not None or ranking.mark:
        return ranking.usual_rows
    least = SLIGHT_SHARE if ranking.share and not ranking.signed else 0
    telling = ~(table["mean"].abs() <= least) | table.index.isin([*ranking.targets, *ranking.keep])
    return min(ranking.usual_rows, max(_FEWEST_ROWS, int(telling.sum())))


def _chosen(ranking: Ranking, limit: int) -> tuple[list[Hashable], list[Hashable]]:
    def scores(table: pd.DataFrame) -> pd.Series:
        if "score" in table:
            return table["score"]
        return table["mean"].abs() if ranking.signed else table["mean"]

    table, baseline = ranking.table, ranking.baseline
    before = None if baseline is None else scores(baseline)
    shown, rest = worst_first(scores(table), limit, before, [*ranking.targets, *ranking.keep])
    if ranking.in_order:
        shown = list(table.index[table.index.isin(shown)])
    if ranking.signed:
        order = (table if baseline is None else baseline)["mean"].reindex(shown)
        shown = list(order.sort_values(ascending=False, kind="stable").index)
    return shown, rest


def _colour(theme: Theme, mean: float, target: Bounds | None, alarm: float, unsure: bool) -> str:
    if alarm == 1 or (target and not target.holds(mean)):
        return VERMILION
    return theme.tint(theme.main, 0.45) if unsure else theme.main


def _keys(frame: Frame, ranking: Ranking, targeted: bool) -> list[Key]:
    keys = [ranking.mark] if ranking.mark else []
    if ranking.reference:
        keys.append(Key(ranking.reference[1], frame.theme.quiet, line="--"))
    if targeted:
        keys.append(target_key(frame))
    if ranking.baseline is not None:
        keys.append(baseline_key(frame))
    return keys


def interval_columns(table: pd.DataFrame, column: str) -> tuple[str, str]:
    """The names of a column's bounds. Plain `low` and `high` belong to the column before them."""
    names = list(table.columns)
    is_headline = names[names.index(column) + 1 :][:1] == ["low"]
    return ("low", "high") if is_headline else (f"{column}_low", f"{column}_high")


def estimates(table: pd.DataFrame, column: str, share: bool = True) -> Cell:
    """The words for a simulated column of a result's table, with its interval."""
    parts = (table[name].to_numpy() for name in (column, *interval_columns(table, column)))
    values = dict(zip(table.index, zip(*parts, strict=True), strict=True))
    return lambda id: brief(*values[id], share=share)


def brief(mean: float, low: float, high: float, *, share: bool) -> str:
    """'41 ± 2 %' where the interval is about even, which is shorter than giving both ends."""
    if share and 0 <= low < high < _NEXT_TO_NOTHING:
        bound = f"< {formatting.percent(_NEXT_TO_NOTHING)}"
        return bound if mean else f"0 % ({bound})"
    near, far = sorted((mean - low, high - mean))
    if not 0 < far <= 1.5 * near:
        return formatting.estimate(mean, low, high, share=share)
    factor, unit, finest = (100, " %", 0.1) if share else (1, "", 0)
    step = max(far * factor / 2, finest if finest <= mean * factor <= 100 - finest else 0)
    places = 10 ** max(0, -math.floor(math.log10(step)))
    error = math.ceil(round(far * factor * places, 6)) / places  # Rounding never narrows it.
    return f"{formatting.number(mean * factor, step)} ± {formatting.number(error, step)}{unit}"


def baseline_key(frame: Frame) -> Key:
    """The legend's entry for what is drawn behind."""
    return Key("baseline", frame.theme.baseline)


def signed_text(mean: float, low: float, high: float, share: bool = True) -> str:
    """A difference with its sign and its interval. That of two shares is in points."""
    factor = 100 if share else 1
    return "+" * bool(mean > 0) + formatting.estimate(mean * factor, low * factor, high * factor)


def _value_text(ranking: Ranking, mean: float, low: float, high: float) -> str:
    if ranking.signed:
        return signed_text(mean, low, high, ranking.share)
    return brief(mean, low, high, share=ranking.share)


def _span_text(ranking: Ranking, least: float, most: float) -> str:
    if math.isnan(least):
        return formatting.NO_VALUE
    first, last = (_value_text(ranking, *[float(f"{end:.2g}")] * 3) for end in (least, most))
    return f"all {last}" if first == last else f"{first} to {last}"
