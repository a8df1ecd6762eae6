"""What becomes of each card."""

from typing import TYPE_CHECKING

import pandas as pd
from matplotlib.axes import Axes

from balance.formatting import percent
from balance.plots import inputs
from balance.plots.drawing.frame import ORANGE, Frame, Heading, Key
from balance.plots.drawing.rows import PALE_BARS, Ranking, Scale, baseline_key, draw_ranking
from balance.plots.drawing.strips import Strip, Strips
from balance.plots.drawing.text import told_apart
from balance.plots.tidy import Tidy, compared, drawn_from, measures
from balance.result import Result

if TYPE_CHECKING:
    from balance.cards.result import MatchResult

_FREQUENCY = "Card frequency: the chance of a copy in the opening hand"
_USUAL_CARDS = 30
_DEALT, _IN_DECK, _PLAYED, _LIFT = "dealt", "in the deck", "played when drawn", "points of win rate"


def _frequencies(data: object) -> Tidy:
    """Of a game that cannot be played, `dealt` is exact."""
    game, targets = inputs.card_game(data), {}
    if not isinstance(data, Result) and game.unplayable:
        cards = game.odds().cards
        odds, columns = cards["probability"], {_DEALT: "probability", _IN_DECK: "copies"}
    else:
        played = inputs.match_result(data)
        cards, odds = played.cards, played.cards["opening_odds"]
        columns = {_DEALT: "opening_rate", "exact": "opening_odds", _IN_DECK: "copies"}
        columns |= {_PLAYED: "play_rate", "drawn a match": "drawn", "played a match": "played"}
        targets = inputs.targets_on(played, "opening_rate", cards.index)
    copies, shares = cards["copies"].to_dict(), cards["deck_share"].to_dict()
    return Tidy(
        "Every card",
        measures(cards, columns),
        _DEALT,
        shares=(_DEALT, "exact", _PLAYED),
        words={_IN_DECK: lambda card: f"{copies[card]:,} = {percent(shares[card])}"},
        score=odds,
        targets=targets,
    )


@drawn_from(_frequencies)
def card_frequency(
    data: object, *, ax: Axes | None = None, baseline: object = None, rows: int | None = None
) -> Axes:
    """Each card's opening odds, exact beside simulated, its share of the deck and its play rate.

    A game that cannot be played gets the exact odds alone.
    """
    game = inputs.card_game(data)
    obstacle = None if isinstance(data, Result) else game.unplayable
    played = None if obstacle else inputs.match_result(data)
    table = compared(_frequencies, played or game, baseline)
    frame = Frame(ax)
    if table.data.empty:
        return frame.say(Heading(_FREQUENCY), "This game has no cards.")
    if played is None:
        footnote = f"{game.name}: exact, for {game.odds().headline}."
        heading, mark = Heading(_FREQUENCY, f"No match was played. {obstacle}", footnote), None
    else:
        legend = [Key("simulated", frame.theme.main)]
        heading = Heading(_FREQUENCY, "", inputs.footnote(played), legend)
        mark = "exact", Key("exact odds", ORANGE, marker="D")
    columns = [each for each in (_DEALT, "exact", _IN_DECK, _PLAYED) if each in table.data]
    ranking = Ranking(table, columns, "share of opening hands", mark=mark, usual_rows=_USUAL_CARDS)
    return draw_ranking(frame, heading, ranking, rows)


def _lifts(result: object) -> Tidy:
    played = inputs.match_result(result)
    cards = played.cards
    return Tidy(
        "Every card's win lift",
        measures(cards, {_LIFT: "win_lift"}),
        _LIFT,
        points=[_LIFT],
        score=cards["win_lift"].abs(),
        targets=inputs.targets_on(played, "win_lift", cards.index),
    )


@drawn_from(_lifts)
def win_lift(
    result: object, *, ax: Axes | None = None, baseline: object = None, rows: int | None = None
) -> Axes:
    """What being dealt each card is worth: the win rate with it minus the win rate without."""
    played = inputs.match_result(result)
    table = compared(_lifts, played, baseline)
    title = "Win lift: what being dealt each card is worth"
    axis = "win rate when dealt the card, minus when not"
    ranking = Ranking(table, [_LIFT], axis, usual_rows=_USUAL_CARDS)
    return draw_ranking(
        Frame(ax), Heading(title, PALE_BARS, inputs.footnote(played)), ranking, rows
    )


def _idleness(result: object) -> Tidy:
    played = inputs.match_result(result)
    cards = played.cards
    columns = {"turns": "idle_per_draw", _PLAYED: "play_rate", "turns a match": "idle_turns"}
    return Tidy(
        "Every card's idle turns",
        measures(cards, columns),
        "turns",
        shares=[_PLAYED],
        score=cards["idle_per_draw"],
        targets=inputs.targets_on(played, "idle_per_draw", cards.index),
    )


@drawn_from(_idleness)
def idle_cards(
    result: object, *, ax: Axes | None = None, baseline: object = None, rows: int | None = None
) -> Axes:
    """The turns that a drawn copy of each card lies in a hand, and how often it is played."""
    played = inputs.match_result(result)
    table = compared(_idleness, played, baseline)
    title = "Idle cards: how long a drawn copy stays in hand"
    ranking = Ranking(table, ["turns", _PLAYED], "turns ended in a hand, for each copy drawn")
    return draw_ranking(Frame(ax), Heading(title, "", inputs.footnote(played)), ranking, rows)


def _copies_by_round(result: object, card: str | None = None) -> Tidy:
    played = inputs.match_result(result)
    zones = _zones(
        played, None if card is None else inputs.find(card, played.cards["name"], "card")
    )
    parts = [measures(rows, {zone: "mean"}).iloc[:, 1:] for zone, rows in zones.items()]
    data = pd.concat(parts, axis=1)
    data.insert(0, "round", data.index.astype(str))
    return Tidy("Copies in each zone, by round", data)


@drawn_from(_copies_by_round)
def card_zones(
    result: object, card: str | None = None, *, ax: Axes | None = None, baseline: object = None
) -> Axes:
    """Where the copies of one card lie round by round; without `card`, the whole deck."""
    played, before = inputs.match_results(result, baseline)
    names = played.cards["name"]
    id = None if card is None else inputs.find(card, names, "card")
    now, then = _zones(played, id), _zones(before, id) if before else {}
    frame = Frame(ax)
    subject = "the cards" if id is None else f"the copies of {told_apart(names.to_dict())[id]}"
    summed = "" if id else " The bands add up those of each card, so they are a little too wide."
    heading = Heading(
        f"Where {subject} lie, round by round",
        "Mean copies in each zone, each on its own scale.",
        inputs.footnote(played, f"A finished match keeps its last state.{summed}"),
        [baseline_key(frame)] * bool(then),
    )
    strips = [
        Strip(zone, Scale.around([*rows["high"], *(then[zone]["mean"] if zone in then else ())]))
        for zone, rows in now.items()
    ]
    last = max(rows.index.max() for rows in (*now.values(), *then.values()))
    chart = Strips(frame, heading, strips, Scale(0, last, "round (0 is the deal)"))
    for strip, (zone, rows) in enumerate(now.items()):
        if zone in then:
            chart.behind(strip, then[zone].index, then[zone]["mean"])
        chart.band(strip, rows.index, rows["low"], rows["high"])
        chart.curve(strip, rows.index, rows["mean"], frame.theme.main, "copies")
    return frame.ax


def _zones(result: "MatchResult", card: str | None) -> dict[str, pd.DataFrame]:
    zones = result.zones if card is None else result.zones[result.zones["card"] == card]
    totals = zones.groupby(["zone", "round"], sort=False)[["mean", "low", "high"]].sum()
    return {zone: rows.droplevel("zone") for zone, rows in totals.groupby("zone", sort=False)}
