"""How buildings spend their time, across runs or in one."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from balance.economy.engine.measures import STATE_COLUMNS
from balance.formatting import counted
from balance.plots import inputs
from balance.plots.drawing import shapes
from balance.plots.drawing.fitting import told_apart
from balance.plots.drawing.frame import Frame, Heading, Key
from balance.plots.drawing.rows import RowChart, Scale, row_limit, worst_first
from balance.plots.drawing.theme import BLUE, GREEN, ORANGE, PURPLE, SKY, VERMILION, Theme
from balance.plots.tidy import Tidy, brief, drawn_from, measures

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
        state: Key(_LABELS[state], fill, hatch=hatch) for state, (fill, hatch) in paints.items()
    }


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
            f"{label} {words[label](building)}" if losses.at[building, label] else ""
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
    keys = {state: key for state, key in _keys(frame.theme).items() if key.label in parts}
    mark = Key("working, in the baseline", frame.theme.quiet, marker="d")
    legend = [*keys.values(), *[mark] * (earlier is not None)]
    scale = Scale(0, 1, "share of its ticks, from when it is due", share=True)
    chart = RowChart(frame, Heading(title, "", footnote, legend), names, columns, scale)

    def by_row(values: pd.Series) -> list[float]:
        return [*values.reindex(shown), *[np.nan] * bool(rest)]

    start = np.zeros(len(names))
    for state, key in keys.items():
        end = start + parts[key.label]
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
    return ", ".join(f"{_LOSSES[loss]} {ticks[loss]:,}" for loss in worst if ticks[loss])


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
