"""What becomes of each card."""

from typing import TYPE_CHECKING

import pandas as pd
from matplotlib.axes import Axes

from balance.formatting import percent
from balance.plots import inputs
from balance.plots.drawing.frame import Frame, Heading, Key
from balance.plots.drawing.lanes import Lane, Lanes
from balance.plots.drawing.ranking import (
    PALE_BARS,
    Cell,
    Ranking,
    baseline_key,
    draw_ranking,
    estimates,
)
from balance.plots.drawing.rows import Scale
from balance.plots.drawing.theme import ORANGE
from balance.plots.drawing.words import told_apart
from balance.result import Result

if TYPE_CHECKING:
    from balance.cards.model import CardGame
    from balance.cards.result import MatchResult

_FREQUENCY = "Card frequency: the chance of a copy in the opening hand"
_USUAL_CARDS = 30


def card_frequency(
    data: object, *, ax: Axes | None = None, baseline: object = None, rows: int | None = None
) -> Axes:
    """Each card's opening odds, exact beside simulated, its share of the deck and its play rate.

    A game that cannot be played gets the exact odds alone.
    """
    game = inputs.card_game(data)
    earlier = None if baseline is None else inputs.card_game(baseline)
    if not isinstance(data, Result) and (obstacle := game.unplayable):
        return _exact_frequency(Frame(ax), game, earlier, obstacle, rows)
    played = inputs.match_result(data)
    cards, table = played.cards, _dealt(played)
    before = earlier and _exact(earlier)
    if isinstance(baseline, Result):
        before = _dealt(inputs.match_result(baseline))
    exact = cards["opening_odds"].to_dict()
    ranking = Ranking(
        table,
        "simulated",
        baseline=before,
        targets=inputs.targets_on(played, "opening_rate", table.index),
        columns={
            "exact": lambda card: percent(exact[card]),
            "in the deck": _deck_share(cards),
            "played when drawn": estimates(cards, "play_rate"),
        },
        axis="share of opening hands",
        mark=Key("exact odds", ORANGE, marker="D"),
        usual_rows=_USUAL_CARDS,
    )
    frame = Frame(ax)
    heading = Heading(_FREQUENCY, "", inputs.footnote(played), [Key("simulated", frame.theme.main)])
    return draw_ranking(frame, heading, ranking, rows)


def _dealt(result: "MatchResult") -> pd.DataFrame:
    odds = result.cards["opening_odds"]
    return inputs.measure(result.cards, "opening_rate", mark=odds, score=odds)


def _exact(game: "CardGame") -> pd.DataFrame:
    cards = game.odds().cards
    return cards.assign(**dict.fromkeys(("mean", "low", "high"), cards["probability"]))


def _deck_share(cards: pd.DataFrame) -> Cell:
    copies, shares = cards["copies"].to_dict(), cards["deck_share"].to_dict()
    return lambda card: f"{copies[card]:,} = {percent(shares[card])}"


def _exact_frequency(
    frame: Frame, game: "CardGame", earlier: "CardGame | None", obstacle: str, rows: int | None
) -> Axes:
    table = _exact(game)
    footnote = f"{game.name}: exact, for {game.odds().headline}."
    heading = Heading(_FREQUENCY, f"No match was played. {obstacle}", footnote)
    if table.empty:
        return frame.say(Heading(_FREQUENCY), "This game has no cards.")
    ranking = Ranking(
        table,
        "exact",
        baseline=earlier and _exact(earlier),
        columns={"in the deck": _deck_share(table)},
        axis="share of opening hands",
        usual_rows=_USUAL_CARDS,
    )
    return draw_ranking(frame, heading, ranking, rows)


def win_lift(
    result: object, *, ax: Axes | None = None, baseline: object = None, rows: int | None = None
) -> Axes:
    """What being dealt each card is worth: the win rate with it minus the win rate without."""
    played, before = inputs.match_results(result, baseline)
    table = inputs.measure(played.cards, "win_lift")
    heading = Heading(
        "Win lift: what being dealt each card is worth",
        PALE_BARS,
        inputs.footnote(played),
    )
    ranking = Ranking(
        table,
        "points of win rate",
        baseline=before and inputs.measure(before.cards, "win_lift"),
        targets=inputs.targets_on(played, "win_lift", table.index),
        axis="win rate when dealt the card, minus when not",
        signed=True,
        usual_rows=_USUAL_CARDS,
    )
    return draw_ranking(Frame(ax), heading, ranking, rows)


def idle_cards(
    result: object, *, ax: Axes | None = None, baseline: object = None, rows: int | None = None
) -> Axes:
    """The turns that a drawn copy of each card lies in a hand, and how often it is played."""
    played, before = inputs.match_results(result, baseline)
    table = inputs.measure(played.cards, "idle_per_draw")
    heading = Heading(
        "Idle cards: how long a drawn copy stays in hand", "", inputs.footnote(played)
    )
    ranking = Ranking(
        table,
        "turns",
        share=False,
        baseline=before and inputs.measure(before.cards, "idle_per_draw"),
        targets=inputs.targets_on(played, "idle_per_draw", table.index),
        columns={"played when drawn": estimates(played.cards, "play_rate")},
        axis="turns ended in a hand, for each copy drawn",
    )
    return draw_ranking(Frame(ax), heading, ranking, rows)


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
    summed = "" if id else " The bands add up those of each card, so they are on the wide side."
    heading = Heading(
        f"Where {subject} lie, round by round",
        "Mean copies in each zone, each on its own scale.",
        inputs.footnote(played, f"A finished match keeps its last state.{summed}"),
        [baseline_key(frame)] * bool(then),
    )
    lanes = [
        Lane(zone, Scale.around([*rows["high"], *(then[zone]["mean"] if zone in then else ())]))
        for zone, rows in now.items()
    ]
    last = max(rows.index.max() for rows in (*now.values(), *then.values()))
    chart = Lanes(frame, heading, lanes, Scale(0, last, "round (0 is the deal)"))
    for lane, (zone, rows) in enumerate(now.items()):
        if zone in then:
            chart.behind(lane, then[zone].index, then[zone]["mean"])
        chart.band(lane, rows.index, rows["low"], rows["high"])
        chart.curve(lane, rows.index, rows["mean"], frame.theme.main, "copies")
    return frame.ax


def _zones(result: "MatchResult", card: str | None) -> dict[str, pd.DataFrame]:
    zones = result.zones if card is None else result.zones[result.zones["card"] == card]
    totals = zones.groupby(["zone", "round"], sort=False)[["mean", "low", "high"]].sum()
    return {zone: rows.droplevel("zone") for zone, rows in totals.groupby("zone", sort=False)}
