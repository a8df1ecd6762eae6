"""The report of a card game. Without matches, it still shows all that is exact."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from balance import plots
from balance.cards.analysis.combos import combos
from balance.cards.analysis.experiments import affords_studies
from balance.cards.analysis.robustness import summarise
from balance.cards.analysis.styles import survey
from balance.cards.model import CardGame
from balance.cards.result import MatchResult
from balance.formatting import listing, percent
from balance.plots.cards.networks import reaction_network
from balance.reporting.common import game_page
from balance.reporting.page import Block, Page, Picture, Section, Table, Text

_UNFOLDED_ROWS = 12
_ACTIONS_RETESTED = 3
_TOO_SLOW = (
    "This game's matches are too slow for a report to play enough of them again. Call "
    "`result.action_values()`, `result.seats_by_players()`, `result.robustness()` or "
    "`game.best_response()` with `runs=...`."
)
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
    is_slow = playing is not None and not affords_studies(result)
    playing = None if is_slow else playing
    sections.append(Section("Seats and length", _seats(result, playing)))
    if is_slow:
        sections.append(Section("Studies left out", [Text(_TOO_SLOW)]))
    if playing is not None:
        values = result.action_values(**playing)
        sections.append(Section("Actions", _actions(values)))
        sections.append(Section("Styles of play", _styles(result, playing)))
        sections.append(Section("What rests on our reading", _robustness(result, values, playing)))
    bots = () if set(result.bots) == {"greedy"} else result.setup.bots
    return game_page(game, result, _CAVEAT, sections, bots)


def _reactions(game: CardGame, result: MatchResult | None) -> Iterator[Block]:
    yield Text(
        "A reaction is reachable when a match could bring together all its reactants and "
        "conditions. Its depth is the number of reactions that this takes in a row."
    )
    reachability, from_deck = game.reachability(), game.card_set.cards and game.rules.start is None
    yield from (Text(assumed, assumption=True) for assumed in reachability.assumptions)
    if game.rules.start is not None:
        names = [game.card_set.matters[id].name for id in reachability.start]
        yield Text(f"We begin from the start that was given: {listing(names, 12) or 'nothing'}.")
    yield Picture(plots.reaction_reachability, reachability)
    if game.card_set.reactions:
        network = reaction_network(result if result and from_deck else reachability)
        yield Picture(plots.reaction_graph, reachability, network, rows=_UNFOLDED_ROWS)
    yield _blocked(game, has_cures=bool(from_deck))
    depths = reachability.matters["depth"].dropna()
    if len(depths) and depths.max() > 0:
        yield from _route(game, str(depths.idxmax()))
    if result is not None:
        yield Picture(plots.reactions_fired, result)
    yield from _structure(game)
    yield from _reliance(game)


def _blocked(game: CardGame, *, has_cures: bool) -> Table:
    blocked = game.blocked()
    blocked["root_cause"] = blocked["root_cause"].where(blocked["root"] != blocked.index, "")
    table = _headed(blocked[["name", "reason", "root_cause"]], "blocked", "why", "at the root")
    if has_cures:
        table["smallest change"] = blocked["fix"].to_numpy()
    return Table("What is blocked", table, folded=len(table) > _UNFOLDED_ROWS)


def _route(game: CardGame, deepest: str) -> Iterator[Block]:
    steps = game.cheapest_route(deepest)[["action", "name", "times", "cards"]]
    if len(steps) <= _UNFOLDED_ROWS:
        yield Picture(plots.route, game, matter=deepest)
        return
    caption = f"The cheapest route to the deepest matter, {game.card_set.matters[deepest].name}"
    yield Table(caption, _headed(steps, "step", "what", "times", "cards"), folded=True)


def _structure(game: CardGame) -> Iterator[Block]:
    loops = game.loops().sort_values("reachable", ascending=False, kind="stable")
    loops["equations"] = loops["equations"].map("; ".join)
    shown = _headed(loops[["name", "equations"]], "begun by", "reactions")
    if game.card_set.cards:
        shown["reachable"] = loops["reachable"].to_numpy()
    yield Table("Loops that reach the cap of 32 rounds", shown, folded=len(shown) > _UNFOLDED_ROWS)
    hubs = game.hubs().query("reactions > 1")[["name", "used_by", "made_by"]]
    yield Table("Hubs", _headed(hubs, "matter", "reactions use it", "yield it"), folded=True)
    rivals = game.competitions()[["equation", "winner_equation", "relation"]]
    rivals = _headed(rivals, "reaction", "fires after", "relation")
    yield Table("Reactions that compete for reactants", rivals, folded=True)


def _reliance(game: CardGame) -> Iterator[Block]:
    lost = game.knockouts().query("matters > 0 or reactions > 0")
    lost = lost[["name", "matters", "attacks", "reactions"]]
    lost = _headed(lost, "taken out", "matters lost", "of which attacks", "reactions lost")
    yield Table("What is lost without each card, condition, matter or reaction", lost, folded=True)
    ends = game.dead_ends()[["name", "use", "depth", "made_by"]]
    ends["use"] = ends["use"].replace("", "none")
    ends = _headed(ends, "matter", "use", "depth", "reactions yield it")
    yield Table("Dead ends, which no reaction that can fire uses", ends, folded=True)


def _cards(game: CardGame, result: MatchResult | None) -> Iterator[Block]:
    if game.card_set.cards:
        yield Picture(plots.card_frequency, result or game)
        odds = game.odds().matters.query("probability > 0")[["name", "probability"]]
        odds = odds.sort_values("probability", ascending=False, kind="stable")
        odds["probability"] = odds["probability"].map(percent)
        odds = _headed(odds, "matter", "hands that build it")
        yield Table("What a dealt hand can build", odds, folded=True)
    if result is None:
        return
    yield Text(
        "Win lift is how much more often a seat wins when it is dealt a card than when it is not. "
        "The deal is random, so this is the card's own effect."
    )
    yield Picture(plots.win_lift, result)
    yield Picture(plots.idle_cards, result)
    yield Picture(plots.card_zones, result)


def _attacks(game: CardGame, result: MatchResult | None) -> Iterator[Block]:
    if len(sequences := combos(game.card_set, game.rules)):
        yield Picture(plots.combos, sequences)
    if len(game.undefended()):
        yield Picture(plots.defences, game)
        counters = game.counters()
        counters["probability"] = counters["probability"].map(percent)
        shown = counters[["attack_name", "action", "defence_name", "probability"]]
        headed = _headed(shown, "attack", "action", "with", "hands that hold it")
        yield Table("Every defence", headed, folded=True)
    if result is not None:
        yield Picture(plots.matter_damage, result)


def _seats(result: MatchResult, playing: dict[str, Any] | None) -> Iterator[Block]:
    yield Picture(plots.seats, result)
    yield Picture(plots.match_length, result)
    if playing is not None:
        yield Picture(plots.seats_by_players, result.seats_by_players(**playing))
    replay = result.replay(0)
    yield Text(f"The first match: {replay.at[0, 'text']}")
    story = replay[1:].drop(columns=["action", "health"]).rename(columns={"text": "what happens"})
    story.columns = story.columns.str.replace(r"seat(\d)_", r"seat \1 ", regex=True)
    yield Table("The first match, move by move", story, folded=True)


def _actions(values: pd.DataFrame) -> Iterator[Block]:
    yield Text("An action is worth the wins that a seat loses when it alone may not use it.")
    yield Picture(plots.action_values, values)


def _styles(result: MatchResult, playing: dict[str, Any]) -> Iterator[Block]:
    found, played = survey(result, **playing)
    yield Text(
        "We changed the greedy bot's tastes for attack, defence, hoarding and setting up, in "
        f"search of a style that exploits the game. {found.verdict} {found.method}"
    )
    yield Picture(plots.tournament, played)


def _robustness(
    result: MatchResult, values: pd.DataFrame, playing: dict[str, Any]
) -> Iterator[Block]:
    actions = values[values["significant"]].head(_ACTIONS_RETESTED)
    table = result.robustness(search_runs=0, actions=actions, **playing)
    bot = "a better bot, and with " if (table["rule"] == "bots").any() else ""
    yield Text(f"The matches were played again with {bot}each assumed rule moved.")
    if set(result.bots) != {"search"}:
        yield Text("The slow search bot did not play. `result.robustness()` tries it too.")
    yield Table("", _headed(summarise(table)[["statement", "summary"]], "conclusion", "verdict"))
    yield Picture(plots.robustness, table)


def _headed(table: pd.DataFrame, *headings: str) -> pd.DataFrame:
    """Under these headings, and without the index."""
    return table.set_axis(list(headings), axis=1).reset_index(drop=True)
