"""Ways to play: what one hand can do in a turn, and how styles fare against each other."""

import pandas as pd
from matplotlib.axes import Axes

from balance.cards.analysis.styles import Tournament
from balance.formatting import one_in, percent
from balance.plots import inputs
from balance.plots.drawing.frame import Frame, Heading
from balance.plots.drawing.ranking import Ranking, draw_ranking
from balance.plots.tidy import Tidy, drawn_from, measures


def _found(data: object) -> pd.DataFrame:
    if not isinstance(data, pd.DataFrame):
        return inputs.card_game(data).combos()
    columns = ("name", "cards", "damage", "total_damage", "probability", "wins")
    return inputs.table_from(data, "game.combos()", columns)


def _sequences(data: object) -> Tidy:
    found = _found(data)
    titles = {"damage": "damage", "in all": "total_damage", "hands": "probability"}
    return Tidy(
        "Every sequence",
        measures(found, titles, cards=found["cards"].map(len), wins=found["wins"]),
        "damage",
        words={
            "hands": lambda at: one_in(found.at[at, "probability"]),
            "wins": lambda at: "wins" if found.at[at, "wins"] else "",
        },
    )


@drawn_from(_sequences)
def combos(data: object, *, ax: Axes | None = None, rows: int | None = None) -> Axes:
    """The most damaging sequences of one turn, from a game or its `combos()`."""
    found, frame = _found(data), Frame(ax)
    subtitle = "A marked bar takes a full health, unless it is answered." * any(found["wins"])
    heading = Heading("What one hand can do in one turn", subtitle, found.attrs.get("method", ""))
    if found.empty:
        return frame.say(heading, "No hand can do any damage.")
    ranking = Ranking(
        _sequences(found),
        ["damage", "cards", "hands"],
        "damage at the next settlement",
        alarms=list(found.index[found["wins"]]),
        name_room=0.45,
    )
    return draw_ranking(frame, heading, ranking, rows)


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
