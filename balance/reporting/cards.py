"""The report of a card game. Without matches, it still shows all that is exact."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from balance import plots
from balance.cards.analysis.robustness import summarise
from balance.cards.model import CardGame
from balance.cards.result import MatchResult
from balance.formatting import estimate, percent
from balance.reporting.common import game_page, measured
from balance.reporting.page import Block, Page, Picture, Section, Table, Text

_HUBS_SHOWN = 10
_CAVEAT = (
    "The rulebook is only partly known. Bots played these matches under our reading of it, "
    "which is not the official game; Assumptions lists each assumed rule."
)


def cards_page(game: CardGame, result: MatchResult | None, playing: dict[str, Any] | None) -> Page:
    """`playing` is how to run the studies that need more matches; None leaves them out."""
    sections = [
        Section("Reactions", _reactions(game, result)),
        Section("Cards", _cards(game, result)),
        Section("Attack and defence", _attacks(game, result)),
    ]
    if result is None:
        return game_page(game, None, "", sections)
    sections.append(Section("Seats and length", _seats(result, playing)))
    if playing is not None:
        sections.append(Section("Actions", _actions(result, playing)))
        sections.append(Section("What rests on our reading", _robustness(result, playing)))
    bots = "" if set(result.bots) == {"greedy"} else f" --bots {','.join(result.bots)}"
    return game_page(game, result, _CAVEAT, sections, bots)


def _reactions(game: CardGame, result: MatchResult | None) -> Iterator[Block]:
    yield Text(
        "A reaction is reachable when a match could bring together all its reactants and "
        "conditions. Its depth is the number of reactions that this takes in a row."
    )
    reachability = game.reachability()
    yield Picture(plots.reaction_reachability, reachability)
    blocked = game.blocked()[["name", "reason", "fix"]]
    yield Table("What is blocked", _headed(blocked, "blocked", "why", "smallest change"))
    depths = reachability.matters["depth"].dropna()
    if len(depths) and depths.max() > 1:
        yield Picture(plots.route, game, matter=depths.idxmax())
    if result is not None:
        yield Picture(plots.reactions_fired, result)
        fired = result.reactions.sort_values("fire_rate", ascending=False, kind="stable")
        columns = {"share of matches": "fire_rate", "times a match": "fired"}
        yield Table("Every reaction", measured(result, fired, columns), folded=True)
    yield from _structure(game, anything_reachable=len(depths) > 0)


def _structure(game: CardGame, *, anything_reachable: bool) -> Iterator[Block]:
    loops = game.loops()[["equations", "reachable"]]
    yield Table("Loops that reach the cap of 32 rounds", loops.reset_index(drop=True))
    hubs = game.hubs().query("reactions > 1").head(_HUBS_SHOWN)[["name", "used_by", "made_by"]]
    yield Table("Hubs", _headed(hubs, "matter", "reactions use it", "yield it"), folded=True)
    rivals = game.competitions().query("relation in ('shadowed', 'same reactants')")
    rivals = _headed(
        rivals[["equation", "relation", "winner_equation"]], "reaction", "is", "beside"
    )
    yield Table("Reactions that compete for the same reactants", rivals, folded=True)
    if anything_reachable:
        lost = game.knockouts().query("matters > 0")[["name", "matters", "attacks", "reactions"]]
        lost = _headed(lost, "taken out", "matters lost", "of which attacks", "reactions lost")
        yield Table("What is lost without each card, condition or reaction", lost, folded=True)
        ends = game.dead_ends()[["name", "depth", "made_by"]]
        yield Table(
            "Dead ends", _headed(ends, "matter", "depth", "reactions yield it"), folded=True
        )


def _cards(game: CardGame, result: MatchResult | None) -> Iterator[Block]:
    if game.card_set.cards:
        yield Picture(plots.card_frequency, result or game)
    if result is None:
        return
    yield Text(
        "Win lift is how much more often a seat wins when it is dealt a card than when it is not. "
        "The deal is random, so this is the card's own effect."
    )
    yield Picture(plots.win_lift, result)
    yield Picture(plots.idle_cards, result)
    yield Picture(plots.card_zones, result)
    columns = {
        "in the deal": "opening_rate",
        "drawn": "drawn",
        "played": "played",
        "turns idle": "idle_turns",
        "win lift": "win_lift",
    }
    table = measured(result, result.cards, columns)
    before = len(table.columns) - len(columns)
    table.insert(before, "exact odds", result.cards["opening_odds"].map(percent))
    table.insert(before, "of the deck", result.cards["deck_share"].map(percent))
    yield Table("Every card", table, folded=True)


def _attacks(game: CardGame, result: MatchResult | None) -> Iterator[Block]:
    if len(game.undefended()):
        yield Picture(plots.defences, game)
        counters = game.counters()
        counters["probability"] = counters["probability"].map(percent)
        shown = counters[["attack_name", "defence_name", "conditions", "probability"]]
        headed = _headed(shown, "attack", "defence", "with", "hands that hold it")
        yield Table("Every defence", headed, folded=True)
    if result is not None:
        yield Picture(plots.matter_damage, result)
        matters = result.matters.query("built > 0 or damage > 0")
        matters = matters.sort_values(["damage", "built"], ascending=False)
        columns = {
            "built a match": "built",
            "damage a match": "damage",
            "defended": "defended_rate",
        }
        yield Table("Every matter played", measured(result, matters, columns), folded=True)


def _seats(result: MatchResult, playing: dict[str, Any] | None) -> Iterator[Block]:
    yield Picture(plots.seats, result)
    yield Picture(plots.match_length, result)
    if playing is not None:
        yield Picture(plots.seats_by_players, result.seats_by_players(**playing))
    story = result.replay(0)[["round", "seat", "text"]].rename(columns={"text": "what happens"})
    yield Table("The first match, move by move", story, folded=True)


def _actions(result: MatchResult, playing: dict[str, Any]) -> Iterator[Block]:
    yield Text("An action is worth the wins that a seat loses when it alone may not use it.")
    values = result.action_values(**playing)
    yield Picture(plots.action_values, values)
    rows = [
        (
            result.describe(f"uses.{row.Index}"),
            estimate(
                row.without_action, row.without_action_low, row.without_action_high, share=True
            ),
            row.note,
        )
        for row in values.itertuples()
    ]
    table = pd.DataFrame(rows, values.index, ["uses a match", "win rate without it", "note"])
    yield Table("Every action", table, folded=True)


def _robustness(result: MatchResult, playing: dict[str, Any]) -> Iterator[Block]:
    yield Text("The matches were played again with a better bot, and with each assumed rule moved.")
    table = result.robustness(**playing)
    yield Table("", _headed(summarise(table)[["statement", "summary"]], "conclusion", "verdict"))
    yield Picture(plots.robustness, table)


def _headed(table: pd.DataFrame, *headings: str) -> pd.DataFrame:
    """Under these headings, and without the index."""
    return table.set_axis(list(headings), axis=1).reset_index(drop=True)
