"""What replaying a card game under other rules showed."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from balance.formatting import counted, listing, percent
from balance.plots import inputs
from balance.plots.drawing import shapes
from balance.plots.drawing.frame import EDGE, Frame, Heading, Key
from balance.plots.drawing.ranking import PALE_BARS, Ranking, draw_ranking, estimates
from balance.plots.drawing.rows import MET, MISSED, row_limit
from balance.plots.drawing.theme import ORANGE, VERMILION
from balance.plots.drawing.words import SMALL, shorten, wrap

_LINE = 0.17
_WORDS = 0.66  # of the width


def action_values(table: object, *, ax: Axes | None = None) -> Axes:
    """The win rate that a seat loses when it may not use an action, from `action_values()`."""
    columns = ("name", "uses", "difference", "low", "high", "without_action")
    actions = inputs.table_from(table, "result.action_values()", columns)
    frame = Frame(ax)
    heading = Heading(
        "What each action is worth to a seat",
        PALE_BARS,
        actions.attrs.get("method", ""),
    )
    if actions.empty:
        return frame.say(heading, "The rules leave no action to take away.")
    worth = {"mean": -actions["difference"], "low": -actions["high"], "high": -actions["low"]}
    ranking = Ranking(
        actions[["name"]].assign(**worth),
        "points of win rate",
        columns={
            "wins without it": estimates(actions, "without_action"),
            "uses": lambda action: f"about {actions.at[action, 'uses']:.2g} a match",
        },
        axis="win rate lost without it",
        signed=True,
    )
    return draw_ranking(frame, heading, ranking, len(actions))


def seats_by_players(table: object, *, ax: Axes | None = None) -> Axes:
    """Each seat's share of the wins for each number of players, from `seats_by_players()`."""
    columns = ("players", "seat", "win_share", "fair_share", "significant", "timeout_rate")
    seats = inputs.table_from(table, "result.seats_by_players()", columns).reset_index(drop=True)
    frame = Frame(ax)
    absent = " ".join(f"{n} players: {why}" for n, why in seats.attrs.get("left_out", {}).items())
    heading = Heading("Seats, for each number of players", absent, seats.attrs.get("method", ""))
    if seats.empty:
        return frame.say(heading, f"No match could be played. {absent}")
    names = seats["players"].astype(str) + " players, seat " + seats["seat"].astype(str)

    def fairness(row: int) -> str:
        share, fair, clear = seats.loc[row, ["win_share", "fair_share", "significant"]]
        side = "above" if share > fair else "below"
        return f"{MISSED} {side} {percent(fair)}" if clear else f"near {percent(fair)}"

    more = {"name": names, "mark": seats["fair_share"], "alarm": seats["significant"]}
    ranking = Ranking(
        inputs.measure(seats, "win_share", **more),
        "wins",
        columns={"fair share": fairness, "timeouts": estimates(seats, "timeout_rate")},
        axis="share of the matches that had a winner",
        mark=Key("fair share", frame.theme.text, marker="d"),
        in_order=True,
    )
    return draw_ranking(frame, heading, ranking, len(seats))


def robustness(table: object, *, ax: Axes | None = None, rows: int | None = None) -> Axes:
    """In how many variants of the rules each conclusion holds, from `robustness()`.

    The conclusions that change most often come first, each with the variants that change it.
    """
    columns = ("conclusion", "statement", "variant", "status")
    trials = inputs.table_from(table, "result.robustness()", columns)
    frame, title = Frame(ax), "Robustness: which conclusions rest on an assumed rule or on the bot"
    footnote, theme = trials.attrs.get("method", ""), frame.theme
    if trials.empty:
        return frame.say(
            Heading(title, "", footnote), "There was no conclusion to put to the test."
        )
    keys = {
        "changes": Key("changes", VERMILION),
        "unclear": Key("unclear", ORANGE, hatch="////"),
        "holds": Key("holds", theme.tint(theme.main, 0.45)),
    }
    groups = [group for _, group in trials.groupby("conclusion", sort=False)]
    groups.sort(key=lambda group: [-(group["status"] == status).sum() for status in keys])
    shown = groups[: row_limit(frame, rows, 12, 0.5)]
    changed = sum((group["status"] == "changes").any() for group in groups)
    subtitle = f"Of {counted(len(groups), 'conclusion')}, {changed:,} changed in some variant."
    if len(shown) < len(groups):
        subtitle += f" The {len(groups) - len(shown):,} firmest are not shown."

    width = frame.width - 2 * EDGE
    statements = [wrap(group["statement"].iloc[0], _WORDS * width - 0.2, most=2) for group in shown]
    tops = np.cumsum([0.1, *(_LINE * (len(lines) + 1.6) for lines in statements)])
    frame.arrange(Heading(title, subtitle, footnote, list(keys.values())), tops[-1] - 0.1)
    frame.squeeze_text(0.8 * tops[-1])
    frame.ax.set(xlim=(0, width), ylim=(tops[-1] - 0.1, 0))
    for group, lines, top in zip(shown, statements, tops, strict=False):
        _write_conclusion(frame, group, lines, top, width)
    _stack(frame, shown, keys, tops[:-1], width)
    return frame.ax


def _write_conclusion(
    frame: Frame, trials: pd.DataFrame, statement: list[str], top: float, width: float
) -> None:
    for number, line in enumerate(statement):
        frame.write(0, top + number * _LINE, line, role="row")
    variants = {status: list(part) for status, part in trials.groupby("status")["variant"]}
    remark, colour = f"{MET} holds in every variant", frame.theme.quiet
    if "changes" in variants:
        remark, colour = f"{MISSED} changes with {listing(variants['changes'])}", frame.theme.alarm
    elif "unclear" in variants:
        remark = f"unclear with {listing(variants['unclear'])}"
    remark = shorten(remark, width, SMALL)
    frame.write(0, top + len(statement) * _LINE, remark, size=SMALL, colour=colour, role="remark")
    held = f"{len(variants.get('holds', ()))} of {len(trials)}"
    frame.write(width, top, held, size=SMALL, align="right", role="holds in")


def _stack(
    frame: Frame, groups: list[pd.DataFrame], keys: dict[str, Key], y: np.ndarray, width: float
) -> None:
    """A bar for each conclusion, shared out among the statuses of its variants."""
    start, room = np.full(len(groups), _WORDS * width), max(0.1, (1 - _WORDS) * width - 0.6)
    for status, key in reversed(keys.items()):
        end = start + room * np.array([(group["status"] == status).mean() for group in groups])
        style = {"hatch": key.hatch or None, "edgecolors": frame.theme.background}
        shapes.boxes(frame.ax, (start, end), (y - 0.07, y + 0.07), key.colour, status, **style)
        start = end
