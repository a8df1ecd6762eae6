"""How buildings spend their time, across runs or in one."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from balance.formatting import counted
from balance.plots import inputs
from balance.plots.drawing import shapes
from balance.plots.drawing.frame import Frame, Heading, Key
from balance.plots.drawing.ranking import brief
from balance.plots.drawing.rows import Rows, Scale, row_limit, worst_first
from balance.plots.drawing.theme import BLUE, GREEN, ORANGE, PURPLE, SKY, VERMILION, Theme
from balance.plots.drawing.words import told_apart

if TYPE_CHECKING:
    from balance.economy.result import EconomyResult

_WELL = ("ok", "idle")
_REPLAYED = {"UnderConstruction": "construction"}
# More stretches than this would make a large SVG.
_MOST_VECTOR_SHAPES = 1500


def _keys(theme: Theme) -> dict[str, Key]:
    return {
        "ok": Key("working", theme.tint(SKY, 0.45)),
        "idle": Key("idle (full)", theme.tint(GREEN, 0.6), hatch="..."),
        "penurie": Key("penurie", VERMILION),
        "waiting": Key("unpaid", ORANGE, hatch="////"),
        "construction": Key("being built", BLUE, hatch="||||"),
        "upgrading": Key("upgrading", GREEN, hatch="----"),
        "paused": Key("paused", PURPLE, hatch="\\\\\\\\"),
        "damaged": Key("damaged", theme.tint(theme.text, 0.85)),
    }


def state_shares(
    result: object, *, ax: Axes | None = None, baseline: object = None, rows: int | None = None
) -> Axes:
    """The share of its time that each building spends in each state, the most lost first."""
    played, before = inputs.economy_results(result, baseline)
    frame = Frame(ax)
    title, footnote = "Where each building's time goes", inputs.footnote(played)
    if played.states.empty:
        return frame.say(Heading(title, "", footnote), "No building stood or was ordered.")
    keys = _keys(frame.theme)
    share, low, high = (_wide(played, column) for column in ("share", "low", "high"))
    earlier = before and _wide(before, "share")
    shown, rest = worst_first(
        _lost(share), row_limit(frame, rows), None if earlier is None else _lost(earlier)
    )

    def words(building: object, state: str) -> str:
        return brief(*(part.at[building, state] for part in (share, low, high)), share=True)

    losses = share.loc[shown].drop(columns=list(_WELL))
    columns = {
        "working": [words(building, "ok") for building in shown],
        "most lost to": [
            f"{keys[state].label} {words(building, state)}" if losses.at[building, state] else ""
            for building, state in losses.idxmax(axis=1).items()
        ],
    }
    all_names = told_apart(played.buildings["name"].to_dict())
    names, drawn = [all_names[building] for building in shown], share.loc[shown].to_numpy()
    if rest:
        names.append(f"{len(rest):,} others (mean)")
        drawn = np.vstack([drawn, share.loc[rest].mean()])
        # The mean of the bounds holds whatever ties the buildings together.
        means = [part.loc[rest, "ok"].mean() for part in (share, low, high)]
        columns["working"].append(brief(*means, share=True))
    parts = {state: drawn[:, share.columns.get_loc(state)] for state in keys}
    parts = {state: part for state, part in parts.items() if part.any()}
    mark = Key("working, in the baseline", frame.theme.quiet, marker="d")
    legend = [keys[state] for state in parts] + [mark] * (earlier is not None)
    scale = Scale(0, 1, "share of its ticks, from its order on", share=True)
    chart = Rows(frame, Heading(title, "", footnote, legend), names, columns, scale)

    def working(table: pd.DataFrame) -> list[float]:
        return [*table["ok"].reindex(shown), *[np.nan] * bool(rest)]

    start = np.zeros(len(names))
    for state, part in parts.items():
        key = keys[state]
        chart.bars(start + part, key.colour, state, starts=start, thickness=0.68, hatch=key.hatch)
        start = start + part
    chart.intervals(working(low), working(high))
    if earlier is not None:
        chart.marks(working(earlier), mark, "baseline")
    return frame.ax


def _wide(result: "EconomyResult", column: str) -> pd.DataFrame:
    """By building and state. Every building has a row for every state, in one order."""
    states = result.states
    buildings, names = states["building"].unique(), states["state"].unique()
    values = states[column].to_numpy().reshape(len(buildings), len(names))
    return pd.DataFrame(values, buildings, names).reindex(
        columns=[*dict.fromkeys([*_WELL, *names])]
    )


def _lost(shares: pd.DataFrame) -> pd.Series:
    return shares.drop(columns=list(_WELL)).sum(axis=1)


def state_timeline(
    result: object, run: int = 0, *, ax: Axes | None = None, rows: int | None = None
) -> Axes:
    """The state of each instance in one run, tick by tick, those that lose most ticks first."""
    played = inputs.economy_result(result)
    replay = played.replay(run)
    frame = Frame(ax)
    title, footnote = "One run, tick by tick", inputs.run_footnote(played, run)
    if replay.empty:
        return frame.say(Heading(title, "", footnote), "No building stood or was ordered.")
    keys, stretches = _keys(frame.theme), _stretches(replay)
    troubled = stretches[~stretches["state"].isin(_WELL)]
    ticks = troubled.groupby(["instance", "state"])["ticks"].sum().sort_values(ascending=False)
    names = _instance_names(played, stretches)
    lost = ticks.groupby("instance").sum().reindex(list(names), fill_value=0)
    shown, rest = worst_first(lost, row_limit(frame, rows, 24, 0.15))

    remarks: dict[object, list[str]] = {instance: [] for instance in names}
    for (instance, state), count in ticks.items():
        remarks[instance].append(f"{keys[state].label} {count:,}")
    columns = {"ticks lost": [", ".join(remarks[instance][:2]) for instance in shown]}
    stretches["row"] = stretches["instance"].map({id: row for row, id in enumerate(shown)})
    drawn = dict(iter(stretches.dropna(subset="row").groupby("state")))
    most = lost[rest].max()
    loss = f"at most {counted(most, 'tick')} each" if most > 0 else "no tick"
    others = f"{counted(len(rest), 'more instance')} lost {loss}."
    legend = [key for state, key in keys.items() if state in drawn]
    heading = Heading(title, others if rest else "", footnote, legend)
    scale = Scale(0, played.setup.ticks, "tick")
    Rows(frame, heading, [names[instance] for instance in shown], columns, scale, 0.2)
    for state, part in drawn.items():
        half, key = 0.2 if state in _WELL else 0.4, keys[state]
        xs = part["start"] - 1, part["start"] - 1 + part["ticks"]
        style = {"hatch": key.hatch or None, "edgecolors": frame.theme.background}
        ys, rasterized = (part["row"] - half, part["row"] + half), len(part) > _MOST_VECTOR_SHAPES
        shapes.boxes(frame.ax, xs, ys, key.colour, state, rasterized=rasterized, **style)
    return frame.ax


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
