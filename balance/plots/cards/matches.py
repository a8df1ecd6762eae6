"""Who wins, and when."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from balance.plots import inputs
from balance.plots.drawing import shapes
from balance.plots.drawing.frame import ORANGE, Frame, Heading, Key
from balance.plots.drawing.rows import Ranking, Scale, baseline_key, draw_ranking
from balance.plots.drawing.strips import Strip, Strips
from balance.plots.tidy import Tidy, compared, drawn_from, measures, target_text

if TYPE_CHECKING:
    from balance.cards.result import MatchResult


def _seats(result: object) -> Tidy:
    played = inputs.match_result(result)
    seats = played.seats.set_axis([f"seat{seat}" for seat in played.seats.index])
    names = seats["name"]
    if seats["team"].duplicated().any():
        names = names + ", team " + seats["team"].astype(str)
    if seats["bot"].nunique() > 1:
        names = names + " (" + seats["bot"] + ")"
    columns = {"wins": "win_rate", "damage dealt": "seat_damage", "kills": "kills"}
    targets = inputs.targets_on(played, "win_rate", seats.index)
    data = measures(seats, columns, name=names)
    return Tidy("Every seat", data, "wins", shares=["wins"], targets=targets)


@drawn_from(_seats)
def seats(result: object, *, ax: Axes | None = None, baseline: object = None) -> Axes:
    """The win rate of each seat, beside an even share of the matches that had a winner."""
    played = inputs.match_result(result)
    table = compared(_seats, played, baseline)
    decided = 1 - played.summary.at["timeout_rate", "mean"]
    heading = Heading(
        "Seats: does the order of play decide the match?",
        f"{played.describe('timeout_rate')} of matches time out, and count for no seat.",
        inputs.footnote(played),
    )
    even = decided / played.seats["team"].nunique(), "an even share"
    ranking = Ranking(table, ["wins", "damage dealt"], "share of matches won", reference=even)
    return draw_ranking(Frame(ax), heading, ranking, len(table.data))


def _lengths(result: object) -> Tidy:
    lengths = inputs.match_result(result).lengths
    ends = lengths["rounds"].astype(str).mask(lengths["timeout"], "timeout")
    data = measures(lengths.set_axis(ends), {"matches": "share"}).rename(columns={"name": "round"})
    return Tidy("The round in which matches end", data, "matches", shares=["matches"])


@drawn_from(_lengths)
def match_length(result: object, *, ax: Axes | None = None, baseline: object = None) -> Axes:
    """The share of matches won in each round, with the timeouts set apart."""
    played, before = inputs.match_results(result, baseline)
    frame = Frame(ax)
    ax, theme = frame.ax, frame.theme
    tables = [each.lengths for each in (played, before) if each]
    last = max(1, *(len(table) - 1 for table in tables))
    apart = last + max(2, round(last / 8))

    legend = [Key("won", theme.main), Key("timed out", ORANGE, hatch="////")]
    legend += [baseline_key(frame)] * bool(before)
    subtitle = f"A match lasts {played.describe('rounds')} rounds on average"
    subtitle += f"{_judged(played, 'rounds')}; {played.describe('timeout_rate')} time out"
    subtitle += f"{_judged(played, 'timeout_rate')}."
    heading = Heading("Match length", subtitle, inputs.footnote(played), legend)
    strip = Strip("share of matches", Scale.around(pd.concat(tables)["high"], share=True))
    across = Scale(0.3, apart + max(0.7, last / 30), "round in which the match was won")
    on = Strips(frame, heading, [strip], across)[0]
    ticks = [int(tick) for tick in ax.get_xticks() if 1 <= tick <= last]
    ax.set_xticks([*ticks, apart], [*map(str, ticks), "timeout"])

    def places(table: pd.DataFrame) -> np.ndarray:
        return np.where(table["timeout"], apart, table["rounds"])

    for table in tables[1:]:
        xs = places(table) - 0.5, places(table) + 0.5
        shapes.boxes(ax, xs, (0, table["share"]), theme.baseline, "baseline", transform=on)
    table, x = tables[0], places(tables[0])
    half = 0.3 if before else 0.42
    for key, role, chosen in zip(
        legend, ("won", "timeouts"), (x < apart, x == apart), strict=False
    ):
        style = {"transform": on, "hatch": key.hatch or None, "edgecolors": theme.background}
        heights = np.where(chosen, table["share"], np.nan)
        shapes.boxes(ax, (x - half, x + half), (0, heights), key.colour, role, **style)
    shapes.segments(
        ax, (x, x), (table["low"], table["high"]), theme.text, "intervals", transform=on
    )
    return ax


def _judged(result: "MatchResult", metric: str) -> str:
    bounds, mean = result.model.targets.get(metric), result.summary.at[metric, "mean"]
    return f" [target: {target_text(bounds, mean, metric != 'rounds')}]" if bounds else ""
