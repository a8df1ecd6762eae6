"""The report of a card game. Without matches, it still shows all that is exact."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import pandas as pd

from balance.cards.analysis.combos import combos
from balance.cards.analysis.experiments import affords_studies
from balance.cards.analysis.reachability import Reachability
from balance.cards.analysis.robustness import summarise
from balance.cards.analysis.styles import BestResponse, Tournament, survey
from balance.cards.bots import bot_code
from balance.cards.model import CardGame
from balance.cards.result import MatchResult
from balance.formatting import listing, percent
from balance.plots import cards as plots
from balance.plots.cards.networks import played_facts, reaction_network
from balance.reporting.outline import Outline, exhibited
from balance.reporting.page import Block, Page, Picture, Section, Table, Text
from balance.reporting.plays import Plays
from balance.reporting.repeating import Origin, luck_of, repeating_report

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


def cards_page(game: CardGame, plays: Plays[MatchResult] | None) -> Page:
    """What is exact is worked out first, while the matches play."""
    if plays is not None:
        studies = plays.ask(lambda result: _studies(result, plays))
        problems = plays.ask(lambda result: result.problems)
    outline, reach = Outline(game), game.reachability()
    depths, routes, odds = list(_depths(game, reach)), list(_routes(game, reach)), list(_odds(game))
    structure, attacks = [*_structure(game), *_reliance(game)], list(_attacks(game))
    network = [_network(game, reach, plays)] if game.card_set.reactions else []

    result = plays.result() if plays else None
    shown = partial(exhibited, plots.EXHIBITS, result or game)
    sections = [
        Section("Reactions", [*depths, *network, *routes, *shown("reachability"), *structure]),
        Section("Cards", [*shown("frequency"), *odds] if game.card_set.cards else ()),
        Section("Attack and defence", [*attacks, *shown("attacks")]),
    ]
    if plays is None or result is None:
        return outline.page(None, "", sections, repeating_report(outline.origin))
    seats, story, found = list(shown("seats")), list(_first_match(result)), studies()
    if found is None:
        sections.append(Section("Seats and length", [*seats, *story]))
        sections.append(Section("Studies left out", [] if plays.quick else [Text(_TOO_SLOW)]))
    else:
        by_players = Picture(plots.seats_by_players, found.seats)
        sections.append(Section("Seats and length", [*seats, by_players, *story]))
        sections.append(Section("Actions", _actions(found.actions)))
        sections.append(Section("Styles of play", _styles(found)))
        sections.append(Section("What rests on our reading", _robustness(result, found.robustness)))
    problems()
    return outline.page(result, _CAVEAT, sections, _repeat(outline.origin, result))


class _Studies(NamedTuple):
    actions: pd.DataFrame
    seats: pd.DataFrame
    best_response: BestResponse
    tournament: Tournament
    robustness: pd.DataFrame


def _studies(result: MatchResult, plays: Plays[MatchResult]) -> _Studies | None:
    if plays.quick or not affords_studies(result):
        return None
    playing = plays.options
    seats, values = result.seats_by_players(**playing), result.action_values(**playing)
    found, played = survey(result, **playing)
    actions = values[values["significant"]].head(_ACTIONS_RETESTED)
    table = result.robustness(search_runs=0, actions=actions, **playing)
    return _Studies(values, seats, found, played, table)


def _starts_from_deck(game: CardGame) -> bool:
    return bool(game.card_set.cards) and game.rules.start is None


def _depths(game: CardGame, reach: Reachability) -> Iterator[Block]:
    yield Text(
        "A reaction is reachable when a match could bring together all its reactants and "
        "conditions. Its depth is the number of reactions that this takes in a row."
    )
    yield from (Text(assumed, assumption=True) for assumed in reach.assumptions)
    if game.rules.start is not None:
        names = [game.card_set.matters[id].name for id in reach.start]
        yield Text(f"We begin from the start that was given: {listing(names, 12) or 'nothing'}.")
    yield Picture(plots.reaction_reachability, reach)


def _network(game: CardGame, reach: Reachability, plays: Plays[MatchResult] | None) -> Picture:
    """Only the facts of its nodes wait for the matches, and they are read last."""
    graph = exact = reaction_network(reach)
    if plays is not None and _starts_from_deck(game):
        result = cache(plays.result)
        graph = replace(exact, facts=lambda id: [*exact.facts(id), *played_facts(result(), id)])
    return Picture(plots.reaction_graph, reach, graph, rows=_UNFOLDED_ROWS)


def _routes(game: CardGame, reach: Reachability) -> Iterator[Block]:
    yield _blocked(game, has_cures=_starts_from_deck(game))
    depths = reach.matters["depth"].dropna()
    if len(depths) and depths.max() > 0:
        yield from _route(game, str(depths.idxmax()))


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


def _odds(game: CardGame) -> Iterator[Block]:
    if game.card_set.cards:
        odds = game.odds().matters.query("probability > 0")[["name", "probability"]]
        odds = odds.sort_values("probability", ascending=False, kind="stable")
        odds["probability"] = odds["probability"].map(percent)
        odds = _headed(odds, "matter", "hands that build it")
        yield Table("What a dealt hand can build", odds, folded=True)


def _attacks(game: CardGame) -> Iterator[Block]:
    if len(sequences := combos(game.card_set, game.rules)):
        yield Picture(plots.combos, sequences)
    if len(game.undefended()):
        yield Picture(plots.defences, game)
        counters = game.counters()
        counters["probability"] = counters["probability"].map(percent)
        shown = counters[["attack_name", "action", "defence_name", "probability"]]
        headed = _headed(shown, "attack", "action", "with", "hands that hold it")
        yield Table("Every defence", headed, folded=True)


def _first_match(result: MatchResult) -> Iterator[Block]:
    replay = result.replay(0)
    yield Text(f"The first match: {replay.at[0, 'text']}")
    story = replay[1:].drop(columns=["action", "health"]).rename(columns={"text": "what happens"})
    story.columns = story.columns.str.replace(r"seat(\d)_", r"seat \1 ", regex=True)
    yield Table("The first match, move by move", story, folded=True)


def _actions(values: pd.DataFrame) -> Iterator[Block]:
    yield Text("An action is worth the wins that a seat loses when it alone may not use it.")
    yield Picture(plots.action_values, values)


def _styles(studies: _Studies) -> Iterator[Block]:
    found = studies.best_response
    yield Text(
        "We changed the greedy bot's tastes for attack, defence, hoarding and setting up, in "
        f"search of a style that exploits the game. {found.verdict} {found.method}"
    )
    yield Picture(plots.tournament, studies.tournament)


def _robustness(result: MatchResult, table: pd.DataFrame) -> Iterator[Block]:
    bot = "a better bot, and with " if (table["rule"] == "bots").any() else ""
    yield Text(f"The matches were played again with {bot}each assumed rule moved.")
    if set(result.bots) != {"search"}:
        yield Text("The slow search bot did not play. `result.robustness()` tries it too.")
    yield Table("", _headed(summarise(table)[["statement", "summary"]], "conclusion", "verdict"))
    yield Picture(plots.robustness, table)


def _repeat(origin: Origin, result: MatchResult) -> Iterator[Block]:
    keywords, options = luck_of(result)
    bots = () if set(result.bots) == {"greedy"} else result.setup.bots
    if bots:
        keywords += f", bots=[{', '.join(map(bot_code, bots))}]"
        names = [bot for bot in bots if isinstance(bot, str)]
        options = f"{options} --bots {','.join(names)}" if len(names) == len(bots) else ""
    own = dict.fromkeys(bot_code(bot) for bot in bots if callable(bot))
    remarks = [f"# First define {name}, your own bot, as it played." for name in own]
    return repeating_report(origin, keywords, options, remarks)


def _headed(table: pd.DataFrame, *headings: str) -> pd.DataFrame:
    """Under these headings, and without the index."""
    return table.set_axis(list(headings), axis=1).reset_index(drop=True)
