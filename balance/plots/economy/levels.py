"""How full the pools are, and levels over time: across runs or in one."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from balance.formatting import counted
from balance.plots import inputs
from balance.plots.drawing.frame import ORANGE, Frame, Heading, Key
from balance.plots.drawing.rows import (
    Ranking,
    Scale,
    baseline_key,
    draw_ranking,
    row_limit,
    worst_first,
)
from balance.plots.drawing.strips import Strip, Strips
from balance.plots.tidy import Tidy, compared, drawn_from, measures

if TYPE_CHECKING:
    from balance.economy.result import EconomyResult

Keys = str | Iterable[str] | None

_USUAL_STRIPS = 6


@inputs.shared
def _pools(result: object) -> Tidy:
    played = inputs.economy_result(result)
    pools = played.resources[played.resources["pool"]]
    shares = {
        "full": "saturation_rate",
        "wasted": "waste_rate",
        "dry": "dry_rate",
        "mean fill": "fill",
    }
    return Tidy(
        "Every pool",
        measures(pools, shares),
        "full",
        shares,
        score=pools["waste_rate"].fillna(0) + 1e-9 * pools["saturation_rate"],
        targets=inputs.targets_on(played, "saturation_rate", pools.index),
    )


@drawn_from(_pools)
def pool_saturation(
    result: object, *, ax: Axes | None = None, baseline: object = None, rows: int | None = None
) -> Axes:
    """The share of ticks in which each pool is full, with its waste, its fill and its dry spells.

    The pools that waste the largest share of their inflow come first.
    """
    played = inputs.economy_result(result)
    frame, table = Frame(ax), compared(_pools, played, baseline)
    heading = Heading(
        "Pool saturation: how often each pool is full",
        "The pools that waste most of their inflow come first.",
        inputs.footnote(played, "Dry: ticks in which a building missed it."),
    )
    if table.data.empty:
        return frame.say(heading, "This colony has no pool: no resource has a cap.")
    mark = "wasted", Key("share of inflow wasted", ORANGE, marker="D")
    ranking = Ranking(table, list(table.shares), "share of ticks full", up_to=1, mark=mark)
    return draw_ranking(frame, heading, ranking, rows)


def _amounts(result: object) -> Tidy:
    played = inputs.economy_result(result)
    touched = played.resources[played.resources.index.isin(played.timeline["key"].unique())]
    columns = {
        "at the end": "final",
        "made a tick": "made_per_tick",
        "used a tick": "used_per_tick",
    }
    columns |= {name: name for name in ("wasted", "parked")}
    data = measures(touched, columns | {"dry": "dry_rate"})
    return Tidy("Every resource", data, "at the end", ["dry"], score=_interest(played))


@drawn_from(_amounts)
def pool_levels(
    result: object,
    key: Keys = None,
    *,
    ax: Axes | None = None,
    baseline: object = None,
    rows: int | None = None,
) -> Axes:
    """The median level of each key over time, the band of 90 % of runs, and the capacity.

    Without `key`, the pools come first, and among them those most often full or dry.
    """
    played, before = inputs.economy_results(result, baseline)
    keys = _asked(played, key)
    frame = Frame(ax)
    legend = [Key("level" if played.deterministic else "median run", frame.theme.main, line="-")]
    if not played.deterministic:
        legend.append(Key("90 % of runs", frame.theme.tint(frame.theme.main, 0.3)))
    heading = Heading("Levels at the end of each tick", "", inputs.footnote(played), legend)
    tables = played.timeline, before and before.timeline
    return _draw(frame, heading, (played, before), tables, "p50", keys, rows)


def _run_amounts(result: object, run: int = 0) -> Tidy:
    played = inputs.economy_result(result)
    levels = played.levels(run).groupby("key", sort=False)["level"]
    columns = {"at the end": "last", "lowest": "min", "mean": "mean", "highest": "max"}
    data = measures(levels.agg(list(columns.values())), columns)
    return Tidy("Every resource in this run", data, "at the end", score=_interest(played))


@drawn_from(_run_amounts)
def run_levels(
    result: object,
    run: int = 0,
    key: Keys = None,
    *,
    ax: Axes | None = None,
    baseline: object = None,
    rows: int | None = None,
) -> Axes:
    """The level of each key in one run, tick by tick. The baseline is its run on the same luck."""
    played, before = inputs.economy_results(result, baseline)
    keys, levels = _asked(played, key), played.levels(run)
    comparable = before is not None and (run < before.runs or before.deterministic)
    tables = levels, before.levels(run) if before and comparable else None
    frame = Frame(ax)
    legend = [Key("level", frame.theme.main, line="-")]
    footnote = inputs.run_footnote(played, run)
    heading = Heading("Levels in one run, at the end of each tick", "", footnote, legend)
    return _draw(frame, heading, (played, before), tables, "level", keys, rows)


def _asked(result: "EconomyResult", key: Keys) -> list[str]:
    typed = key if isinstance(key, Iterable) and not isinstance(key, str) else [key]
    known = list(result.resources.index)
    return [] if key is None else [inputs.known(each, known, "resource") for each in typed]


@inputs.shared
def _interest(result: "EconomyResult") -> pd.Series:
    keys = result.resources
    trouble = np.fmax(keys["waste_rate"], keys["dry_rate"]).fillna(0)
    # A key that ends every tick at 0 is in trouble, but its line shows nothing.
    timeline = result.timeline
    flat = ~keys.index.isin(timeline.loc[timeline["mean"] > 0, "key"].unique())
    return trouble + keys["pool"] - flat - 2 * keys["supplied"]


def _draw(
    frame: Frame,
    heading: Heading,
    results: tuple["EconomyResult", "EconomyResult | None"],
    tables: tuple[pd.DataFrame, pd.DataFrame | None],
    column: str,
    keys: list[str],
    rows: int | None,
) -> Axes:
    (played, before), (table, earlier) = results, tables
    touched = set(table["key"].unique())
    rest: list[Hashable] = []
    if keys:
        shown = [key for key in keys if key in touched]
    else:
        interest = _interest(played)
        limit = row_limit(frame, rows, _USUAL_STRIPS, 0.55)
        chosen, rest = worst_first(
            interest[interest.index.isin(touched)], limit, _interest(before) if before else None
        )
        shown = list(map(str, chosen))
    if not shown:
        return frame.say(heading, "Nothing in this scenario adds to or draws on such a resource.")

    now, then = _by_key(table, shown), {} if earlier is None else _by_key(earlier, shown)
    legend = list(heading.legend)
    if any(np.isfinite(now[key]["capacity"]).any() for key in shown):
        legend.append(Key("capacity", frame.theme.quiet, line="--"))
    legend += [baseline_key(frame)] * bool(then)
    more = f"{counted(len(rest), 'more resource')} not drawn." if rest else ""
    heading = replace(heading, legend=legend, footnote=f"{heading.footnote} {more}")
    drawn = [column, "capacity", *["p95"] * ("p95" in table)]
    strips = []
    for key in shown:
        values = [now[key][name] for name in drawn] + ([then[key][column]] if key in then else [])
        strips.append(Strip(key, Scale.around(np.concatenate(values)), _note(played, key, column)))
    last = max(curves["tick"].max(initial=1) for curves in (*now.values(), *then.values()))
    chart = Strips(frame, heading, strips, Scale(1, last, "tick"))
    for strip, key in enumerate(shown):
        if key in then:
            chart.behind(strip, then[key]["tick"], then[key][column])
        _draw_strip(chart, strip, now[key], column)
    return frame.ax


def _by_key(table: pd.DataFrame, keys: list[str]) -> dict[str, dict[str, np.ndarray]]:
    columns = {name: table[name].to_numpy() for name in table.columns}
    masks = {key: columns["key"] == key for key in keys}
    return {key: {name: all[mask] for name, all in columns.items()} for key, mask in masks.items()}


def _note(result: "EconomyResult", key: str, column: str) -> str:
    """A level at the end of a tick may never look full, so the rates are given in words."""
    keys = result.resources
    if keys.at[key, "supplied"]:
        return "supplied: never runs out"
    if column == "level":
        return ""
    full = f"full in {result.describe(f'saturation_rate.{key}')} of ticks, "
    dry = result.describe(f"dry_rate.{key}")
    return f"{full}dry in {dry}" if keys.at[key, "pool"] else f"stock, dry in {dry} of ticks"


def _draw_strip(chart: Strips, strip: int, curves: dict[str, np.ndarray], column: str) -> None:
    ticks, theme = curves["tick"], chart.theme
    if "p05" in curves:
        chart.band(strip, ticks, curves["p05"], curves["p95"])
    if np.isfinite(curves["capacity"]).any():
        dashes = {"linestyle": "--", "linewidth": 0.9}
        chart.curve(strip, ticks, curves["capacity"], theme.quiet, "capacity", **dashes)
    chart.curve(strip, ticks, curves[column], theme.main, "level", linewidth=1.0)
