"""When constructions and upgrades are ready."""

import math

import numpy as np
from matplotlib.axes import Axes

from balance.formatting import counted, number
from balance.plots import inputs
from balance.plots.drawing.fitting import MISSED, told_apart
from balance.plots.drawing.frame import Frame, Heading, Key
from balance.plots.drawing.ranking import baseline_key
from balance.plots.drawing.rows import RowChart, Scale, row_limit, worst_first
from balance.plots.drawing.theme import VERMILION
from balance.plots.tidy import Cell, Tidy, drawn_from, measures

_HALF, _MOST = "half by", "90 % by"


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
