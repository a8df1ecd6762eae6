"""A table with a chart in it: names on the left, marks in the middle, words on the right.

`draw_ranking` makes the commonest one, of ranked bars with their intervals, from a `Tidy`.
"""

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FixedFormatter, FixedLocator
from numpy.typing import ArrayLike

from balance import formatting
from balance.errors import DataError
from balance.formatting import rounded
from balance.plots.drawing import shapes
from balance.plots.drawing.frame import (
    EDGE,
    GREEN,
    VERMILION,
    Frame,
    Heading,
    Key,
    Theme,
    axis_room,
)
from balance.plots.drawing.text import MET, MISSED, SMALL, fitted, shorten, told_apart, width_of
from balance.plots.tidy import Tidy, heading_of
from balance.targets import Bounds

ROWS = 16
ROW_HEIGHT = 0.25
NAME_ROOM = 0.27  # of the width

_MOST_ROWS = 1000
_GAP = 0.16
_LEAST_ROW = 0.14
_STEADY_COLUMN = 1.0
_HEADING_ROOM = 1.6
_LEAST_CHART = 0.25  # of the width
_LEAST_WORDS = 0.9
_MOST_WORDS = 0.22  # of the width, for a last column that may be cut short
_FEWEST_ROWS = 5
SLIGHT_SHARE = 0.01
PALE_BARS = "Where a bar is pale, its whisker crosses zero: these matches cannot tell."


def row_limit(frame: Frame, rows: int | None, usual: int = ROWS, height: float = 0.17) -> int:
    """How many rows to draw: as asked, or else as many of the usual number as there is room for."""
    if rows is None:
        return int(max(2, min(usual, (frame.room - _HEADING_ROOM) / height)))
    if not isinstance(rows, Integral) or not 1 <= rows <= _MOST_ROWS:
        raise DataError(f"rows should be a whole number from 1 to {_MOST_ROWS:,}, not {rows!r}")
    return int(rows)


def worst_first(
    scores: pd.Series,
    limit: int,
    baseline: pd.Series | None = None,
    keep: Collection[Hashable] = (),
) -> tuple[list[Hashable], list[Hashable]]:
    """The ids to draw, highest score first, and the rest. Those in `keep` get a row first.

    With a baseline the order is the baseline's, so that rows stay put while a slider moves. A row
    that is bad in either version is drawn.
    """
    now = scores.to_numpy(dtype=float)
    before = now if baseline is None else baseline.reindex(scores.index).to_numpy(dtype=float)
    urgency = np.nan_to_num(np.fmax(now, before), nan=-math.inf)
    chosen = np.lexsort((-urgency, ~scores.index.isin(list(keep))))
    # A last row that summed up one thing would take the room of the thing itself.
    count = len(scores) if len(scores) <= limit + 1 else limit
    shown = np.sort(chosen[:count])
    shown = shown[np.argsort(-np.nan_to_num(before[shown], nan=-math.inf), kind="stable")]
    return list(scores.index[shown]), list(scores.index[chosen[count:]])


@dataclass(frozen=True)
class Scale:
    """The axis under the rows."""

    low: float
    high: float
    label: str = ""
    share: bool = False

    @classmethod
    def around(cls, values: ArrayLike, label: str = "", share: bool = False) -> "Scale":
        """From zero to a little beyond the values, on either side."""
        numbers = np.asarray(values, dtype=float).ravel()
        numbers = np.append(numbers[np.isfinite(numbers)], 0)
        low, high = numbers.min(), numbers.max()
        if low == high:
            return cls(0, 1, label, share)
        margin = (high - low) * 0.04
        top = min(high + margin, 1) if share and high <= 1 else high + margin
        return cls(low - margin if low else 0, top, label, share)


class RowChart:
    """Lays out the rows, which count from 0 at the top, and draws marks on them."""

    def __init__(
        self,
        frame: Frame,
        heading: Heading,
        names: Sequence[str],
        columns: Mapping[str, Sequence[str]],
        scale: Scale,
        height: float = ROW_HEIGHT,
        *,
        name_room: float = NAME_ROOM,
        steady: bool = False,
    ) -> None:
        """With `steady`, the words get room to spare, so that new numbers do not move the chart."""
        self.frame, self.scale = frame, scale
        self.ax, self.theme = frame.ax, frame.theme
        self.y = np.arange(len(names), dtype=float)
        labels = fitted(names, name_room * frame.width)
        left = max(map(width_of, labels)) + 0.12
        room = (1 - _LEAST_CHART) * frame.width - left - 2 * EDGE
        widths = _column_widths(columns, room, _MOST_WORDS * frame.width)
        spare = min(room, _STEADY_COLUMN * len(widths)) if steady else 0
        frame.arrange(
            heading,
            height * len(names),
            left=left,
            right=max(0.2, spare, sum(widths.values()) + _GAP * len(widths)),
            top=0.2 if widths else 0.02,
            bottom=axis_room(scale.label),
        )
        self.ax.set_ylim(len(names) - 0.5, -0.5)
        frame.x_axis(scale.low, scale.high, scale.label, share=scale.share)
        frame.squeeze_text(_LEAST_ROW * len(names))
        # The axis knows its rows, but plain texts show them: ticks are slow to draw.
        self.ax.yaxis.set_major_locator(FixedLocator(list(self.y)))
        self.ax.yaxis.set_major_formatter(FixedFormatter(labels))
        beside = self.ax.get_yaxis_transform()
        for row, label in enumerate(labels):
            frame.write(0, row, label, beside, right=-0.1, align="right", role="row")
        offset = _GAP
        for header, width in widths.items():
            self._column(header, columns[header], offset, width)
            offset += width + _GAP
        if scale.low <= 0:
            self.rule(0)

    def _column(self, header: str, cells: Sequence[str], offset: float, width: float) -> None:
        write, theme = self.frame.write, self.theme
        title = shorten(heading_of(header), width, SMALL)
        write(1, 1, title, self.ax.transAxes, right=offset, up=0.09, size=SMALL, colour=theme.quiet)
        beside = self.ax.get_yaxis_transform()
        for row, cell in enumerate(cells):
            colour = theme.alarm if cell.startswith(MISSED) else theme.text
            text = shorten(cell, width, SMALL)
            write(1, row, text, beside, right=offset, size=SMALL, colour=colour, role=header)

    def rule(self, x: float, style: str = "-", role: str = "rule") -> None:
        """A line down all the rows."""
        ends = (-0.5, len(self.y) - 0.5)
        line = {"linewidths": 0.8, "linestyles": style, "clip_on": False}
        shapes.segments(self.ax, (x, x), ends, self.theme.quiet, role, **line)

    def bars(
        self,
        ends: ArrayLike,
        colours: str | list[str],
        role: str = "bars",
        *,
        starts: ArrayLike = 0.0,
        thickness: float = 0.5,
        shift: float = 0.0,
        hatch: str = "",
    ) -> None:
        """A bar on each row that has a value."""
        ys = self.y + shift - thickness / 2, self.y + shift + thickness / 2
        pattern = {"hatch": hatch or None, "edgecolors": self.theme.background}
        shapes.boxes(self.ax, (starts, ends), ys, colours, role, **pattern)

    def behind(self, ends: ArrayLike) -> None:
        """The baseline: broader bars in grey, to be drawn first."""
        self.bars(ends, self.theme.baseline, "baseline", thickness=0.8)

    def intervals(self, lows: ArrayLike, highs: ArrayLike, shift: float = 0.0) -> None:
        """A whisker on each row whose interval has a width."""
        low, high = np.asarray(lows, dtype=float), np.asarray(highs, dtype=float)
        y = np.where(high > low, self.y + shift, np.nan)
        shapes.segments(self.ax, (low, high), (y, y), self.theme.text, "intervals")
        ends, y = np.concatenate([low, high]), np.tile(y, 2)
        shapes.segments(self.ax, (ends, ends), (y - 0.11, y + 0.11), self.theme.text, "caps")

    def marks(self, values: ArrayLike, key: Key, role: str = "marks", size: float = 6) -> None:
        """The key's marker on each row."""
        edge = {
            "markeredgecolor": self.theme.background,
            "markeredgewidth": 0.6,
            "markersize": size,
        }
        shapes.markers(self.ax, values, self.y, key.marker, key.colour, role, **edge)

    def targets(self, bounds: Sequence[Bounds | None], key: Key) -> None:
        """The range that each row's target allows, shaded, with a stroke at each bound."""
        low = np.array([each.low if each else math.nan for each in bounds])
        high = np.array([each.high if each else math.nan for each in bounds])
        allowed = np.maximum(low, self.scale.low), np.minimum(high, self.scale.high)
        ys = self.y - 0.46, self.y + 0.46
        shapes.boxes(self.ax, allowed, ys, key.colour, "allowed", zorder=1)
        for ends in (low, high):
            shapes.segments(self.ax, (ends, ends), ys, GREEN, "targets", linewidths=1.8)


def target_key(frame: Frame) -> Key:
    """The legend's entry for the range that a target allows."""
    return Key("target", frame.theme.tint(GREEN, 0.25))


def _column_widths(
    columns: Mapping[str, Sequence[str]], room: float, most_words: float
) -> dict[str, float]:
    """The columns that fit. A last one of words keeps its place, and is cut short if need be.

    An empty column is left out, and so are columns of numbers, from the right.
    """
    filled = {header: cells for header, cells in columns.items() if any(cells)}
    widths = {
        header: max(width_of(text, SMALL) for text in (heading_of(header), *cells))
        for header, cells in filled.items()
    }
    *numbers, last = list(widths) or [""]
    if not numbers or all(cell[:1] in f"0123456789+-–<{MET}" for cell in filled[last]):
        numbers, last = list(widths), ""

    def spare() -> float:
        return room - sum(widths[header] + _GAP for header in numbers) - _GAP * bool(last)

    least = min(widths[last], _LEAST_WORDS) if last else 0
    while len(numbers) > bool(last) and spare() < least:
        numbers.pop()
    kept = {header: widths[header] for header in numbers}
    return kept | {last: min(widths[last], spare(), most_words)} if 0 < least <= spare() else kept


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
