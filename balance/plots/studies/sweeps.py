"""How metrics follow parameters: along one axis, over two, or each parameter in turn."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from balance.captions import Captions
from balance.formatting import NO_VALUE, counted, listing, number
from balance.plots import inputs
from balance.plots.drawing import shapes
from balance.plots.drawing.frame import GREEN, ORANGE, Frame, Heading, Key, axis_room, ink_on
from balance.plots.drawing.rows import RowChart, Scale, row_limit
from balance.plots.drawing.strips import Strip, Strips
from balance.plots.drawing.text import MET, SMALL, shorten, width_of
from balance.plots.tidy import Cell, Tidy, drawn_from, signed_text
from balance.studies.sensitivities import Sensitivity
from balance.studies.sweeps import Sweep
from balance.targets import require_metrics

_MOST_DOTS = 40
_TITLES = {"down": "lowered", "up": "raised"}
_SHIFTS = {"down": -0.18, "up": 0.18}


def _points(study: object, metric: str | None = None) -> Tidy:
    study = inputs.made_by(study, Sweep, "balance.sweep()")
    metrics, captions = study.shown if metric is None else [metric], Captions(study.model)
    require_metrics(metrics, study.metrics.names)
    data = study.points[study.parameters].rename(columns=captions.setting).reset_index(drop=True)
    for each in metrics:
        rows, title = study.table[study.table["metric"] == each], captions.metric(each)
        data[[title, f"{title}_low", f"{title}_high"]] = rows[["mean", "low", "high"]].to_numpy()
    if study.targets:
        data["targets met"] = study.points["targets_met"].to_numpy()
    return Tidy(
        "Every point", data, shares=[captions.metric(m) for m in metrics if study.is_share(m)]
    )


@drawn_from(_points)
def sweep(study: object, metric: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Curves with bands for one axis, a heat map for two. Where all targets hold is marked.

    Without `metric`, the curves are of `study.shown`, and the heat map is of its first.
    """
    study = inputs.made_by(study, Sweep, "balance.sweep()")
    metrics = study.shown if metric is None else [metric]
    require_metrics(metrics, study.metrics.names)
    if len(study.axes) == 1:
        return _curves(Frame(ax), study, metrics)
    return _heat_map(Frame(ax), study, metrics[0])


def _curves(frame: Frame, study: Sweep, metrics: list[str]) -> Axes:
    theme, (x, now) = frame.theme, _positions(study)
    grids = {metric: study.grid(metric) for metric in metrics}
    met = study.points["targets_met"].to_numpy()
    # Each point stands for the stretch halfway to its neighbours.
    gaps = np.diff(x) if len(x) > 1 else np.ones(1)
    edges = np.concatenate([[x[0] - gaps[0] / 2], x[:-1] + np.diff(x) / 2, [x[-1] + gaps[-1] / 2]])
    region, current = Key("every target met", theme.tint(GREEN, 0.2)), edges[0] < now < edges[-1]
    legend = [region] * bool(met.any()) + [Key("as it is now", theme.quiet, line=":")] * bool(
        current
    )
    legend += [Key("target", GREEN, line="--")] * any(name in study.targets for name in metrics)
    captions = Captions(study.model)
    label = _axis_title(captions, study.parameters)
    heading = Heading(
        f"Sweep of {label}", inputs.study_verdict(study), inputs.study_footnote(study), legend
    )
    strips = [
        _strip(study, metric, captions.metric(metric), grid) for metric, grid in grids.items()
    ]
    across = Scale(edges[0], edges[-1], label)
    chart = Strips(frame, heading, strips, across, whole=bool((x == x.round()).all()))
    if len(study.parameters) > 1:
        steps = study.steps()
        room = max(width_of(step, SMALL) for step in steps) + 0.15
        every = math.ceil(room * len(steps) / frame.plot_width)
        frame.ax.set_xticks(x[::every], steps[::every])

    for strip, (metric, grid) in enumerate(grids.items()):
        on, tall = chart[strip], (strips[strip].scale.low, strips[strip].scale.high)
        stretches = edges[:-1][met], edges[1:][met]
        shapes.boxes(frame.ax, stretches, tall, region.colour, "region", transform=on, zorder=1)
        if current:
            chart.curve(strip, [now, now], tall, theme.quiet, "now", linestyle=":", linewidth=1)
        for bound in _bounds(study, metric):
            chart.curve(strip, edges[[0, -1]], [bound, bound], GREEN, "target", linestyle="--")
        chart.band(strip, x, grid["low"], grid["high"])
        dots = {"marker": "o" if len(x) <= _MOST_DOTS else "", "markersize": 3.5}
        chart.curve(strip, x, grid["mean"], theme.main, "mean", **dots)
    return frame.ax


def _positions(study: Sweep) -> tuple[np.ndarray, float]:
    """Of the points, and of the game as it is. Steps of several parameters are evenly spaced."""
    (steps,) = study.values.values()
    now = tuple(study.model.parameter_specs[name].value for name in study.parameters)
    if len(now) == 1:
        return np.array(steps, dtype=float), now[0]
    return np.arange(len(steps), dtype=float), steps.index(now) if now in steps else math.nan


def _axis_title(captions: Captions, parameters: Sequence[str]) -> str:
    return listing(map(captions.setting, parameters))


def _bounds(study: Sweep, metric: str) -> list[float]:
    target = study.targets.get(metric)
    return [bound for bound in (target.min, target.max) if bound is not None] if target else []


def _strip(study: Sweep, metric: str, title: str, grid: pd.DataFrame) -> Strip:
    share, target = study.is_share(metric), study.targets.get(metric)
    scale = Scale.around([*grid.to_numpy().ravel(), *_bounds(study, metric)], share=share)
    return Strip(title, scale, f"target: {target.describe(share=share)}" if target else "")


def _heat_map(frame: Frame, study: Sweep, metric: str) -> Axes:
    theme, ax = frame.theme, frame.ax
    mean, low, high = (study.grid(metric, part).to_numpy(float) for part in ("mean", "low", "high"))
    met = study.points["targets_met"].to_numpy().reshape(mean.shape)
    known = mean[np.isfinite(mean)]
    least, most = (known.min(), known.max()) if known.size else (math.nan, math.nan)

    def colour(value: float) -> str:
        strength = (value - least) / (most - least) if most > least else 0
        return (
            theme.background if math.isnan(value) else theme.tint(theme.main, 0.1 + 0.9 * strength)
        )

    ends = {"lowest": least, "highest": most} if most > least else {}
    legend = [
        Key(f"{word}: {study.value_text(metric, value)}", colour(value))
        for word, value in ends.items()
    ]
    legend += [Key(f"{MET} every target met", theme.text, line="-")] * bool(met.any())
    names, captions = [study.steps(0), study.steps(1)], Captions(study.model)
    titles = [_axis_title(captions, axis) for axis in study.axes]
    heading = Heading(
        f"{captions.metric(metric)} over {len(study.parameters)} parameters",
        inputs.study_verdict(study),
        inputs.study_footnote(study),
        legend,
    )
    height = min(max(0.48 * len(mean), 1.0), 5.0)
    left = max(width_of(name, SMALL) for name in names[0]) + 0.1
    frame.arrange(heading, height, left=left, right=0.1, top=0.2, bottom=axis_room(titles[1]))
    ax.set(xlim=(0, mean.shape[1]), ylim=(0, mean.shape[0]))
    cell = frame.plot_width / mean.shape[1], frame.plot_height / mean.shape[0]
    _scales(frame, names, cell, titles, left)

    y, x = (places.ravel() for places in np.indices(mean.shape))
    colours = [colour(value) for value in mean.ravel()]
    edges = {"edgecolors": theme.background, "linewidths": 1 if min(cell) > 0.15 else 0}
    shapes.boxes(ax, (x, x + 1), (y, y + 1), colours, "cells", **edges)
    _outline(frame, met)
    if cell[0] > 0.6 and cell[1] > 0.3:
        for row, column, fill in zip(y, x, colours, strict=True):
            at = row, column
            texts = _cell_texts(study, metric, mean[at], (high[at] - low[at]) / 2, met[at])
            for text, up in zip(texts, (0.07 if texts[1] else 0, -0.08), strict=True):
                frame.write(
                    column + 0.5,
                    row + 0.5,
                    shorten(text, cell[0], SMALL),
                    up=up,
                    size=SMALL,
                    colour=ink_on(fill),
                    align="center",
                    role="cell",
                )
    else:
        inside = met.ravel()
        shapes.markers(ax, x[inside] + 0.5, y[inside] + 0.5, ".", theme.text, "met", markersize=2)
    return ax


def _cell_texts(study: Sweep, metric: str, mean: float, error: float, met: bool) -> tuple[str, str]:
    if math.isnan(mean):
        return NO_VALUE, ""
    spread = f"± {study.value_text(metric, error, error)}" if error > 0 else ""
    return f"{MET} " * bool(met) + study.value_text(metric, mean, error), spread


def _scales(
    frame: Frame, names: list[list[str]], cell: tuple[float, float], titles: list[str], left: float
) -> None:
    """The values of both parameters, thinned out where they would touch."""
    write, quiet = frame.write, frame.theme.quiet
    every = math.ceil(0.16 / cell[1])
    for row, name in list(enumerate(names[0]))[::every]:
        write(0, row + 0.5, name, right=-0.07, size=SMALL, colour=quiet, align="right", role="row")
    every = math.ceil((max(width_of(name, SMALL) for name in names[1]) + 0.1) / cell[0])
    for column, name in list(enumerate(names[1]))[::every]:
        write(column + 0.5, 0, name, up=-0.11, size=SMALL, colour=quiet, align="center")
    title = shorten(f"↓ {titles[0]}", frame.plot_width, SMALL)
    write(0, 1, title, frame.ax.transAxes, right=-left, up=0.1, size=SMALL, colour=quiet)
    frame.caption(titles[1])


def _outline(frame: Frame, met: np.ndarray) -> None:
    """A line between the cells that meet the targets and those that do not."""
    padded = np.pad(met, 1)
    style = {"linewidths": 2, "clip_on": False, "capstyle": "projecting"}
    y, x = np.nonzero(np.diff(padded, axis=1)[1:-1])
    shapes.segments(frame.ax, (x, x), (y, y + 1), frame.theme.text, "region", **style)
    y, x = np.nonzero(np.diff(padded, axis=0)[:, 1:-1])
    shapes.segments(frame.ax, (x, x + 1), (y, y), frame.theme.text, "region", **style)


def _swings(study: object) -> Tidy:
    study = inputs.made_by(study, Sensitivity, "balance.sensitivity()")
    table, share, captions = study.table, study.is_share(study.metric), Captions(study.model)

    def effect(side: str) -> Cell:
        parts = [side, f"{side}_effect", f"{side}_low", f"{side}_high"]
        return lambda name: _effect(*table.loc[name, parts], share=share)

    data = pd.DataFrame({"name": table.index.map(captions.setting), "now": table["value"]})
    for side, title in _TITLES.items():
        parts = {"": "effect", "_low": "low", "_high": "high"}
        data = data.assign(**{title + end: table[f"{side}_{part}"] for end, part in parts.items()})
    words = {title: effect(side) for side, title in _TITLES.items()}
    return Tidy("Every parameter tried", data.assign(parameter=table.index), words=words)


@drawn_from(_swings)
def tornado(study: Sensitivity, *, ax: Axes | None = None, rows: int | None = None) -> Axes:
    """How far the metric moves when each parameter goes down and up, the widest swing first."""
    swings, frame, share = _swings(study), Frame(ax), study.is_share(study.metric)
    captions, footnote = Captions(study.model), inputs.study_footnote(study)
    title = f"What moves “{captions.metric(study.metric)}”"
    if not (study.table["swing"] > 0).any():
        return frame.say(Heading(title, "", footnote), inputs.study_verdict(study))
    limit = row_limit(frame, rows, 12, 0.25)
    table, rest = study.table.iloc[:limit], study.table.iloc[limit:]
    keys = {"down": Key("lowered", ORANGE, hatch="////"), "up": Key("raised", frame.theme.main)}
    subtitle = captions.told(" ".join(study.details), [study.metric])
    if len(rest):
        swing = rest["swing"].max() * (100 if share else 1)
        largest = number(swing, swing / 10) + " points" * share
        subtitle += (
            f" The swing of {counted(len(rest), 'other parameter')} is up to about {largest}."
        )
    columns = {
        each: list(map(swings.cell(each), table.index)) for each in ("now", *_TITLES.values())
    }
    ends = table[[f"{side}_{part}" for side in keys for part in ("effect", "low", "high")]]
    scale = Scale.around(ends, "change, in points" if share else "change", share)
    heading = Heading(title, subtitle, footnote, list(keys.values()))
    chart = RowChart(frame, heading, list(swings.data["name"][:limit]), columns, scale, 0.34)
    for side, key in keys.items():
        effects, shift = table[f"{side}_effect"], _SHIFTS[side]
        chart.bars(effects, key.colour, side, thickness=0.34, shift=shift, hatch=key.hatch)
        chart.intervals(table[f"{side}_low"], table[f"{side}_high"], shift)
    return frame.ax


def _effect(value: float, effect: float, low: float, high: float, *, share: bool) -> str:
    return (
        "" if math.isnan(value) else f"at {number(value)}: {signed_text(effect, low, high, share)}"
    )
