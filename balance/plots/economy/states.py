"""How buildings spend their time, across runs or in one, and when they are ready."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from balance.economy.engine.measures import STATE_COLUMNS
from balance.formatting import counted, number
from balance.plots import inputs
from balance.plots.drawing import shapes
from balance.plots.drawing.frame import (
    BLUE,
    GREEN,
    ORANGE,
    PURPLE,
    SKY,
    VERMILION,
    Frame,
    Heading,
    Key,
    Theme,
)
from balance.plots.drawing.rows import RowChart, Scale, baseline_key, row_limit, worst_first
from balance.plots.drawing.text import MISSED, told_apart
from balance.plots.tidy import Cell, Tidy, brief, drawn_from, heading_of, measures

if TYPE_CHECKING:
    from balance.economy.result import EconomyResult

_LABELS = {
    "ok": "working",
    "idle": "idle (full)",
    "penurie": "penurie",
    "waiting": "unpaid",
    "construction": "being built",
    "upgrading": "upgrading",
    "paused": "paused",
    "damaged": "damaged",
}
_WELL = ("ok", "idle")
_WORKING, *_LOSSES = _LABELS.values()
_IDLE_WEIGHT = 0.01  # A building that rests for want of room is listed after those in trouble.
_REPLAYED = {"UnderConstruction": "construction"}
# More stretches than this would make a large SVG.
_MOST_VECTOR_SHAPES = 1500
_HALF, _MOST = "half by", "90 % by"


def _keys(theme: Theme) -> dict[str, Key]:
    paints = {
        "ok": (theme.tint(SKY, 0.45), ""),
        "idle": (theme.tint(GREEN, 0.6), "..."),
        "penurie": (VERMILION, ""),
        "waiting": (ORANGE, "////"),
        "construction": (BLUE, "||||"),
        "upgrading": (GREEN, "----"),
        "paused": (PURPLE, "\\" * 4),
        "damaged": (theme.tint(theme.text, 0.85), ""),
    }
    return {
        state: Key(heading_of(_LABELS[state]), fill, hatch=hatch)
        for state, (fill, hatch) in paints.items()
    }


@inputs.shared
def _shares(result: object) -> Tidy:
    """The buildings that stood or were ordered, and the states that any of them was in."""
    buildings = inputs.economy_result(result).buildings.dropna(subset="uptime")
    columns = {
        label: STATE_COLUMNS[state]
        for state, label in _LABELS.items()
        if state == "ok" or buildings[STATE_COLUMNS[state]].any()
    }
    data = measures(buildings, columns)
    return Tidy("Time in each state", data, _WORKING, columns, score=_trouble(data))


def is_ever_off_work(result: "EconomyResult") -> bool:
    """Whether any building was in a state other than working or short."""
    others = [STATE_COLUMNS[state] for state in _LABELS if state not in ("ok", "penurie")]
    return bool(result.buildings.dropna(subset="uptime")[others].to_numpy().any())


def _lost(data: pd.DataFrame) -> pd.DataFrame:
    return data.reindex(columns=_LOSSES, fill_value=0)


def _trouble(data: pd.DataFrame) -> pd.Series:
    weights = [_IDLE_WEIGHT if label == _LABELS["idle"] else 1 for label in _LOSSES]
    return (_lost(data) * weights).sum(axis=1)


@drawn_from(_shares)
def state_shares(
    result: object, *, ax: Axes | None = None, baseline: object = None, rows: int | None = None
) -> Axes:
    """The share of its time that each building spends in each state, the most lost first."""
    played, before = inputs.economy_results(result, baseline)
    frame, table, earlier = Frame(ax), _shares(played), _shares(before) if before else None
    title, footnote, data = "Where each building's time goes", inputs.footnote(played), table.data
    if data.empty:
        return frame.say(Heading(title, "", footnote), "No building stood or was scheduled.")
    shown, rest = worst_first(table.scores, row_limit(frame, rows), earlier and earlier.scores)
    words, losses = {label: table.cell(label) for label in table.shares}, _lost(data.loc[shown])
    columns = {
        _WORKING: list(map(words[_WORKING], shown)),
        "most lost to": [
            f"{heading_of(label)} {words[label](building)}" if losses.at[building, label] else ""
            for building, label in losses.idxmax(axis=1).items()
        ],
    }
    all_names, working = told_apart(data["name"].to_dict()), table.spread(_WORKING)
    names, drawn = [all_names[id] for id in shown], data.loc[shown, list(words)].to_numpy()
    if rest:
        names.append(f"{len(rest):,} others (mean)")
        drawn = np.vstack([drawn, data.loc[rest, list(words)].mean()])
        # The mean of the bounds holds whatever ties the buildings together.
        columns[_WORKING].append(brief(*working.loc[rest].mean(), share=True))
    parts = {label: part for label, part in zip(words, drawn.T, strict=True) if part.any()}
    keys = {state: key for state, key in _keys(frame.theme).items() if _LABELS[state] in parts}
    mark = Key("working, in the baseline", frame.theme.quiet, marker="d")
    legend = [*keys.values(), *[mark] * (earlier is not None)]
    scale = Scale(0, 1, "share of its ticks, from when it is due", share=True)
    chart = RowChart(frame, Heading(title, "", footnote, legend), names, columns, scale)

    def by_row(values: pd.Series) -> list[float]:
        return [*values.reindex(shown), *[np.nan] * bool(rest)]

    start = np.zeros(len(names))
    for state, key in keys.items():
        end = start + parts[_LABELS[state]]
        chart.bars(end, key.colour, state, starts=start, thickness=0.68, hatch=key.hatch)
        start = end
    chart.intervals(by_row(working["low"]), by_row(working["high"]))
    if earlier is not None:
        chart.marks(by_row(earlier.data[_WORKING]), mark, "baseline")
    return frame.ax


def _run_ticks(result: object, run: int = 0) -> Tidy:
    played = inputs.economy_result(result)
    return _ticks_by_state(played, _stretches(played.replay(run)))


def _ticks_by_state(result: "EconomyResult", stretches: pd.DataFrame) -> Tidy:
    ticks = stretches.groupby(["instance", "state"])["ticks"].sum().unstack(fill_value=0)
    columns = {label: state for state, label in _LABELS.items() if state in ticks}
    data = measures(ticks, columns, name=ticks.index.map(_instance_names(result, stretches)))
    return Tidy("Each building's ticks in this run", data, score=_trouble(data))


@drawn_from(_run_ticks)
def state_timeline(
    result: object, run: int = 0, *, ax: Axes | None = None, rows: int | None = None
) -> Axes:
    """The state of each instance in one run, tick by tick, those that lose most ticks first."""
    played = inputs.economy_result(result)
    replay = played.replay(run)
    frame = Frame(ax)
    title, footnote = "One run, tick by tick", inputs.run_footnote(played, run)
    if replay.empty:
        return frame.say(Heading(title, "", footnote), "No building stood or was scheduled.")
    keys, stretches = _keys(frame.theme), _stretches(replay)
    table = _ticks_by_state(played, stretches)
    lost, names = _lost(table.data).sum(axis=1), table.data["name"]
    shown, rest = worst_first(table.scores, row_limit(frame, rows, 24, 0.15))
    columns = {"ticks lost": list(map(_chief_losses, _lost(table.data.loc[shown]).to_numpy()))}
    stretches["row"] = stretches["instance"].map({id: row for row, id in enumerate(shown)})
    drawn = dict(iter(stretches.dropna(subset="row").groupby("state")))
    most = lost[rest].max()
    loss = f"at most {counted(most, 'tick')} each" if most > 0 else "no tick"
    others = f"{counted(len(rest), 'more copy', 'more copies')} lost {loss}."
    legend = [key for state, key in keys.items() if state in drawn]
    heading = Heading(title, others if rest else "", footnote, legend)
    scale = Scale(0, played.setup.ticks, "tick")
    RowChart(frame, heading, [names[instance] for instance in shown], columns, scale, 0.2)
    for state, part in drawn.items():
        half, key = 0.2 if state in _WELL else 0.4, keys[state]
        xs = part["start"] - 1, part["start"] - 1 + part["ticks"]
        style = {"hatch": key.hatch or None, "edgecolors": frame.theme.background}
        ys, rasterized = (part["row"] - half, part["row"] + half), len(part) > _MOST_VECTOR_SHAPES
        shapes.boxes(frame.ax, xs, ys, key.colour, state, rasterized=rasterized, **style)
    return frame.ax


def _chief_losses(ticks: np.ndarray) -> str:
    worst = np.argsort(-ticks, kind="stable")[:2]
    return ", ".join(
        f"{heading_of(_LOSSES[loss])} {ticks[loss]:,}" for loss in worst if ticks[loss]
    )


def _stretches(replay: pd.DataFrame) -> pd.DataFrame:
    """`instance, building, copy, state, start, ticks` for each unbroken stretch in one state."""
    lifecycle = replay["state"].replace(_REPLAYED).str.lower()
    steps = replay[["tick", "building", "copy", "entry"]].assign(
        state=replay["status"].where(replay["status"] != "", lifecycle),
        instance=replay.groupby(["entry", "copy"], sort=False).ngroup(),
    )
    steps = steps.sort_values("instance", kind="stable")
    marks = steps[["instance", "state"]]
    starts = np.flatnonzero((marks != marks.shift()).any(axis=1))
    first = steps.iloc[starts].rename(columns={"tick": "start"})
    return first.assign(ticks=np.diff(starts, append=len(steps))).reset_index(drop=True)


def _instance_names(result: "EconomyResult", stretches: pd.DataFrame) -> dict[object, str]:
    """Each instance by the type that it began as, numbered where there are several."""
    first = stretches.drop_duplicates("instance").set_index("instance")["building"]
    names = told_apart(result.buildings["name"].to_dict())
    numbers, totals = first.groupby(first).cumcount() + 1, first.value_counts()
    return {
        instance: names[building] + f" #{numbers[instance]}" * bool(totals[building] > 1)
        for instance, building in first.items()
    }


def _orders(result: object) -> Tidy:
    played = inputs.economy_result(result)
    orders, end = played.orders, played.setup.ticks
    names = told_apart(played.buildings["name"].to_dict())
    pairs = orders[["entry", "building"]].to_numpy()
    twins = orders["building"].duplicated(keep=False)
    labels = [
        names[building] + f" ({entry})" * twin
        for (entry, building), twin in zip(pairs, twins, strict=True)
    ]
    waits = list(map(_wait, orders["waited_for"], orders["waited"]))
    orders = orders.assign(name=labels, wait=waits).set_axis([" ".join(pair) for pair in pairs])
    orders = orders[~orders.index.duplicated()]
    columns = {"order": "kind", "from tick": "ordered", _HALF: "median", _MOST: "p90"}
    data = measures(orders, columns | {"built": "built_rate", "waited for": "wait"})

    def ticks(column: str) -> Cell:
        return lambda id: _tick(*(data.at[id, column + end] for end in ("", "_low", "_high")))

    delay = np.minimum(orders["p90"], end) - orders["ordered"]
    return Tidy(
        "When each scheduled build is ready",
        data,
        _HALF,
        shares=["built"],
        words={column: ticks(column) for column in (_HALF, _MOST)},
        score=delay + end * (1 - orders["built_rate"]),
    )


@drawn_from(_orders)
def readiness(
    result: object, *, ax: Axes | None = None, baseline: object = None, rows: int | None = None
) -> Axes:
    """The slowest scheduled builds, in order of time, each from being due to being ready."""
    played, before = inputs.economy_results(result, baseline)
    frame = Frame(ax)
    title, footnote = (
        "Readiness: from a scheduled build to a working building",
        inputs.footnote(played),
    )
    if played.orders.empty:
        sentence = "No construction or upgrade is due in this scenario."
        return frame.say(Heading(title, "", footnote), sentence)
    orders, earlier, end = _orders(played), _orders(before) if before else None, played.setup.ticks
    shown, rest = worst_first(orders.scores, row_limit(frame, rows), earlier and earlier.scores)
    table, theme = orders.data.loc[shown].sort_values(["from tick", "name"]), frame.theme
    late = np.isinf(table[_HALF].to_numpy())
    due = Key("due", theme.text, marker="o")
    tail = Key("until 90 % are ready", theme.tint(theme.main, 0.45))
    legend = [due, Key("until half are ready", theme.main), tail]
    legend += [Key("most never ready", VERMILION, hatch="////")] * bool(late.any())
    legend += [baseline_key(frame)] * (earlier is not None)
    slowest = (orders.data.loc[rest, _MOST] - orders.data.loc[rest, "from tick"]).max()
    within = f"take at most {number(slowest)} ticks" if slowest < math.inf else "are not drawn"
    others = f"{counted(len(rest), 'quicker build')} {within}." if rest else ""
    columns = {
        column: list(map(orders.cell(column), table.index))
        for column in (_HALF, _MOST, "built", "waited for")
    }
    heading = Heading(title, others, footnote, legend)
    chart = RowChart(frame, heading, list(table["name"]), columns, Scale(0, end, "tick"))

    median, p90, low, high = (
        np.minimum(table[column], end) for column in (_HALF, _MOST, f"{_HALF}_low", f"{_HALF}_high")
    )
    if earlier is not None:
        then = earlier.data.reindex(table.index)
        grey = np.minimum(then[_HALF], end)
        chart.bars(grey, theme.baseline, "baseline", starts=then["from tick"], thickness=0.8)
    start = table["from tick"]
    chart.bars(p90, tail.colour, "p90", starts=median)
    chart.bars(np.where(late, np.nan, median), theme.main, "median", starts=start)
    chart.bars(np.where(late, end, np.nan), VERMILION, "never", starts=start, hatch="////")
    chart.intervals(low, high)
    chart.marks(start, due, size=4)
    return frame.ax


def _tick(tick: float, low: float, high: float) -> str:
    if math.isinf(tick):
        return f"{MISSED} never"
    return f"{number(tick)} ({number(low)}–{number(high)})" if high > low else number(tick)


def _wait(resource: str, waited: float) -> str:
    ticks = f"about {counted(round(waited), 'tick')}" if waited >= 1 else "under a tick"
    return f"{resource}, {ticks}" if resource else ""
