"""When constructions and upgrades are ready."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from balance.formatting import counted, estimate, number
from balance.plots import inputs
from balance.plots.drawing.frame import Frame, Heading, Key
from balance.plots.drawing.ranking import baseline_key
from balance.plots.drawing.rows import MISSED, Rows, Scale, row_limit, worst_first
from balance.plots.drawing.theme import VERMILION
from balance.plots.drawing.words import told_apart

if TYPE_CHECKING:
    from balance.economy.result import EconomyResult


def readiness(
    result: object, *, ax: Axes | None = None, baseline: object = None, rows: int | None = None
) -> Axes:
    """The slowest orders, in order of time, each from its falling due to its being ready."""
    played, before = inputs.economy_results(result, baseline)
    frame = Frame(ax)
    title, footnote = "Readiness: from each order to a working building", inputs.footnote(played)
    if played.orders.empty:
        sentence = "No construction or upgrade falls due in this scenario."
        return frame.say(Heading(title, "", footnote), sentence)
    orders, end = _orders(played), played.setup.ticks
    earlier = _orders(before) if before else None
    shown, rest = worst_first(
        orders["score"], row_limit(frame, rows), None if earlier is None else earlier["score"]
    )
    table, theme = orders.loc[shown].sort_values(["ordered", "name"]), frame.theme
    late = np.isinf(table["median"].to_numpy())
    due = Key("ordered", theme.text, marker="o")
    tail = Key("until 90 % are ready", theme.tint(theme.main, 0.45))
    legend = [due, Key("until half are ready", theme.main), tail]
    legend += [Key("most never ready", VERMILION, hatch="////")] * bool(late.any())
    legend += [baseline_key(frame)] * (earlier is not None)
    slowest = (orders.loc[rest, "p90"] - orders.loc[rest, "ordered"]).max()
    within = f"take at most {number(slowest)} ticks" if slowest < math.inf else "are not shown"
    others = f"{counted(len(rest), 'quicker order')} {within}." if rest else ""
    heading = Heading(title, others, footnote, legend)
    chart = Rows(frame, heading, list(table["name"]), _columns(table), Scale(0, end, "tick"))

    median, p90, low, high = (
        np.minimum(table[column], end) for column in ("median", "p90", "median_low", "median_high")
    )
    if earlier is not None:
        then = earlier.reindex(table.index)
        grey = np.minimum(then["median"], end)
        chart.bars(grey, theme.baseline, "baseline", starts=then["ordered"], thickness=0.8)
    start = table["ordered"]
    chart.bars(p90, tail.colour, "p90", starts=median)
    chart.bars(np.where(late, np.nan, median), theme.main, "median", starts=start)
    chart.bars(np.where(late, end, np.nan), VERMILION, "never", starts=start, hatch="////")
    chart.intervals(low, high)
    chart.marks(start, due, size=4)
    return frame.ax


def _orders(result: "EconomyResult") -> pd.DataFrame:
    orders, end = result.orders, result.setup.ticks
    names = told_apart(result.buildings["name"].to_dict())
    ids = [f"{entry} {building}" for entry, building in orders[["entry", "building"]].to_numpy()]
    twins = orders["building"].duplicated(keep=False)
    labels = [
        names[building] + f" ({entry})" * twin
        for entry, building, twin in zip(orders["entry"], orders["building"], twins, strict=True)
    ]
    delay = np.minimum(orders["p90"], end) - orders["ordered"]
    score = delay + end * (1 - orders["built_rate"])
    table = orders.assign(name=labels, score=score).set_axis(ids)
    return table[~table.index.duplicated()]


def _columns(table: pd.DataFrame) -> dict[str, list[str]]:
    rows = list(table.itertuples())
    return {
        "half by": [_tick(row.median, row.median_low, row.median_high) for row in rows],
        "90 % by": [_tick(row.p90, row.p90_low, row.p90_high) for row in rows],
        "built": [estimate(row.built_rate, row.low, row.high, share=True) for row in rows],
        "waited for": [_wait(row) for row in rows],
    }


def _tick(tick: float, low: float, high: float) -> str:
    if math.isinf(tick):
        return f"{MISSED} never"
    return f"{number(tick)} ({number(low)}–{number(high)})" if high > low else number(tick)


def _wait(row: Any) -> str:
    ticks = f"about {counted(round(row.waited), 'tick')}" if row.waited >= 1 else "under a tick"
    return f"{row.waited_for}, {ticks}" if row.waited_for else ""
