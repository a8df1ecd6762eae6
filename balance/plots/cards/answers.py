"""What replaying a card game under other rules, or with other bots, showed."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from balance.cards.analysis.styles import Tournament
from balance.formatting import counted, listing, percent
from balance.plots import inputs
from balance.plots.drawing import shapes
from balance.plots.drawing.frame import EDGE, ORANGE, VERMILION, Frame, Heading, Key
from balance.plots.drawing.rows import PALE_BARS, Ranking, draw_ranking, row_limit
from balance.plots.drawing.text import MET, MISSED, SMALL, shorten, wrap
from balance.plots.tidy import Tidy, drawn_from, measures

_LINE = 0.17
_WORDS = 0.66  # of the width
_WORTH = "points of win rate"
_STATUSES = ("changes", "unclear", "holds")


def _actions(table: object) -> Tidy:
    columns = ("name", "uses", "difference", "low", "high", "without_action")
    actions = inputs.table_from(table, "result.action_values()", columns)
    lost = actions.assign(
        difference=-actions["difference"], low=-actions["high"], high=-actions["low"]
    )
    titles = {_WORTH: "difference", "wins without it": "without_action", "uses": "uses"}
    return Tidy(
        "Every action",
        measures(lost, titles, note=actions.get("note", "")),
        _WORTH,
        shares=["wins without it"],
        points=[_WORTH],
        words={"uses": lambda action: f"about {actions.at[action, 'uses']:.2g} a match"},
        score=lost["difference"],
    )


@drawn_from(_actions)
def action_values(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The win rate that a seat loses when it may not use an action, from `action_values()`."""
    actions, frame = _actions(table), Frame(ax)
    heading = Heading(
        "What each action is worth to a seat", PALE_BARS, table.attrs.get("method", "")
    )
    if table.empty:
        return frame.say(heading, "The rules leave no action to take away.")
    ranking = Ranking(actions, [_WORTH, "wins without it", "uses"], "win rate lost without it")
    return draw_ranking(frame, heading, ranking, len(table))


def _seatings(table: object) -> Tidy:
    columns = ("players", "seat", "win_share", "fair_share", "significant", "timeout_rate")
    seats = inputs.table_from(table, "result.seats_by_players()", columns).reset_index(drop=True)
    names = seats["players"].astype(str) + " players, seat " + seats["seat"].astype(str)

    def fairness(row: int) -> str:
        share, fair, clear = seats.loc[row, ["win_share", "fair_share", "significant"]]
        side = "above" if share > fair else "below"
        return f"{MISSED} {side} {percent(fair)}" if clear else f"near {percent(fair)}"

    shares = {"wins": "win_share", "fair share": "fair_share", "timeouts": "timeout_rate"}
    data = measures(seats, shares, name=names)
    return Tidy("Every seat at every table", data, "wins", shares, words={"fair share": fairness})


@drawn_from(_seatings)
def seats_by_players(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each seat's share of the wins for each number of players, from `seats_by_players()`."""
    seats, frame = _seatings(table), Frame(ax)
    absent = " ".join(f"{n} players: {why}" for n, why in table.attrs.get("left_out", {}).items())
    heading = Heading("Seats, for each number of players", absent, table.attrs.get("method", ""))
    if table.empty:
        return frame.say(heading, f"No match could be played. {absent}")
    ranking = Ranking(
        seats,
        list(seats.shares),
        "share of the matches that had a winner",
        mark=("fair share", Key("fair share", frame.theme.text, marker="d")),
        alarms=list(np.flatnonzero(table["significant"])),
    )
    return draw_ranking(frame, heading, ranking, len(table))


def _conclusions(table: object) -> Tidy:
    """For each conclusion, how many variants gave each status, and which."""
    columns = ("conclusion", "statement", "variant", "status")
    trials = inputs.table_from(table, "result.robustness()", columns)
    rows = {}
    for conclusion, group in trials.groupby("conclusion", sort=False):
        variants = [list(group.loc[group["status"] == each, "variant"]) for each in _STATUSES]
        named = (listing(each, len(each)) for each in variants[:2])
        rows[conclusion] = (group["statement"].iloc[0], *map(len, variants), *named)
    titles = ["conclusion", *_STATUSES, "changes with", "unclear with"]
    data = pd.DataFrame(list(rows.values()), list(rows), titles)
    frail_first = data.sort_values(list(_STATUSES), ascending=False, kind="stable")
    return Tidy("Every conclusion, in every variant", frail_first)


@drawn_from(_conclusions)
def robustness(table: pd.DataFrame, *, ax: Axes | None = None, rows: int | None = None) -> Axes:
    """In how many variants of the rules each conclusion holds, from `robustness()`.

    The conclusions that change most often come first, each with the variants that change it.
    """
    conclusions = _conclusions(table).data
    frame, title = Frame(ax), "Robustness: which conclusions rest on an assumed rule or on the bot"
    footnote, theme = table.attrs.get("method", ""), frame.theme
    if conclusions.empty:
        return frame.say(Heading(title, "", footnote), "There was no conclusion to test.")
    keys = [
        Key("changes", VERMILION),
        Key("unclear", ORANGE, hatch="////"),
        Key("holds", theme.tint(theme.main, 0.45)),
    ]
    shown = conclusions.head(row_limit(frame, rows, 12, 0.5))
    changed = (conclusions["changes"] > 0).sum()
    subtitle = f"Of {counted(len(conclusions), 'conclusion')}, {changed:,} changed in some variant."
    if firmest := len(conclusions) - len(shown):
        subtitle += f" The {firmest:,} firmest are not drawn."

    width = frame.width - 2 * EDGE
    statements = [wrap(text, _WORDS * width - 0.2, most=2) for text in shown["conclusion"]]
    tops = np.cumsum([0.1, *(_LINE * (len(lines) + 1.6) for lines in statements)])
    frame.arrange(Heading(title, subtitle, footnote, keys), tops[-1] - 0.1)
    frame.squeeze_text(0.8 * tops[-1])
    frame.ax.set(xlim=(0, width), ylim=(tops[-1] - 0.1, 0))
    for (_, row), lines, top in zip(shown.iterrows(), statements, tops, strict=False):
        _write_conclusion(frame, row, lines, top, width)
    _stack(frame, shown[list(_STATUSES)], keys, tops[:-1], width)
    return frame.ax


def _write_conclusion(
    frame: Frame, row: pd.Series, statement: list[str], top: float, width: float
) -> None:
    for number, line in enumerate(statement):
        frame.write(0, top + number * _LINE, line, role="row")
    remark, colour = f"{MET} holds in every variant", frame.theme.quiet
    if row["changes"]:
        remark, colour = f"{MISSED} changes with {row['changes with']}", frame.theme.alarm
    elif row["unclear"]:
        remark = f"unclear with {row['unclear with']}"
    remark = shorten(remark, width, SMALL)
    frame.write(0, top + len(statement) * _LINE, remark, size=SMALL, colour=colour, role="remark")
    held = f"{row['holds']} of {row[list(_STATUSES)].sum()}"
    frame.write(width, top, held, size=SMALL, align="right", role="holds in")


def _stack(
    frame: Frame, counts: pd.DataFrame, keys: list[Key], y: np.ndarray, width: float
) -> None:
    """A bar for each conclusion, shared out among the statuses of its variants."""
    start, room = np.full(len(counts), _WORDS * width), max(0.1, (1 - _WORDS) * width - 0.6)
    for key in reversed(keys):
        end = start + room * (counts[key.label] / counts.sum(axis=1)).to_numpy()
        style = {"hatch": key.hatch or None, "edgecolors": frame.theme.background}
        shapes.boxes(frame.ax, (start, end), (y - 0.07, y + 0.07), key.colour, key.label, **style)
        start = end


def _duels(data: object) -> Tidy:
    played = inputs.made_by(data, Tournament, "balance.tournament()")
    strongest_first = played.table.mean(axis=1).sort_values(ascending=False, kind="stable").index
    rows = []
    for bot in strongest_first:
        for rival in strongest_first.drop(bot):
            rates = (table.at[bot, rival] for table in (played.table, played.low, played.high))
            otherwise = "loses" if played.beats.at[rival, bot] else "too close"
            outcome = "wins" if played.beats.at[bot, rival] else otherwise
            rows.append((f"{bot} against {rival}", *rates, outcome))
    columns = ["pair", "win rate", "win rate_low", "win rate_high", "outcome"]
    return Tidy("Every pair", pd.DataFrame(rows, columns=columns), "win rate", ["win rate"])


@drawn_from(_duels)
def tournament(data: object, *, ax: Axes | None = None, rows: int | None = None) -> Axes:
    """Each bot's win rate against each other, the strongest first, from `balance.tournament`."""
    played, duels = inputs.made_by(data, Tournament, "balance.tournament()"), _duels(data)
    heading = Heading("Styles against each other", played.verdict, played.method)
    ranking = Ranking(
        duels,
        ["win rate", "outcome"],
        "share of matches won",
        up_to=1,
        reference=(played.fair_share, f"a fair share, {percent(played.fair_share)}"),
        usual_rows=20,
        name_room=0.45,
    )
    return draw_ranking(Frame(ax), heading, ranking, rows)
