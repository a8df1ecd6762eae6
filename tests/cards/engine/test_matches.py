"""Whole matches: against the reference, and what must hold in any of them."""

from collections import Counter
from itertools import compress
from random import Random

import numpy as np
import pytest

from balance import limits
from balance.cards.analysis.reachability import reachability
from balance.cards.bots import Greedy
from balance.cards.engine.game import MOVES
from balance.cards.engine.simulation import MatchSimulation
from balance.cards.engine.state import MatchEvent
from balance.cards.rules import ACTIONS
from balance.montecarlo.runner import play
from tests.cards.engine.games import (
    atom,
    card_set,
    chemistry,
    condition,
    matter,
    random_game,
    reaction,
    rules_of,
)
from tests.cards.engine.table import Table
from tests.reference.match import Match
from tests.reference.match_bots import Players


def seated(rules, *bots):
    return (bots * 4)[: rules.players]


def assert_same_state(table, match):
    assert (table.deck, table.discard) == (Counter(match.deck), Counter(match.discard))
    for seat, player in enumerate(match.players):
        assert (table.health[seat], table.opened(seat)) == (player.health, player.opened)
        assert table.hand(seat) == player.hand
        assert table.conditions(seat) == Counter(player.zone.conditions)
        assert table.instances(seat) == [
            (each.matter, each.source, each.settlements_left, sorted(each.cards))
            for each in player.zone.matters
        ]


def play_side_by_side(cards, rules, bots, run):
    """Both engines list the same moves, choose the same one, and reach the same state."""
    players, table = Players(cards, rules, bots), Table(cards, rules, bots, run=run)
    match = Match(players.game, 0, run)
    while match.winners is None:
        assert (table.round, table.seat, table.finished) == (match.round, match.seat, False)
        assert table.legal_moves() == set(match.legal_moves())
        move = players.choose(bots[match.seat], match)
        assert table.bots_move() == move
        table.make(move)
        match.make(move)
        assert_same_state(table, match)
    assert table.finished
    return {move.action for *_, move in match.history}


def test_random_games_agree_with_the_reference_move_for_move():
    seen = set()
    for seed in range(80):
        cards, rules = random_game(seed)
        tasteful = Greedy(*Random(seed).choices([0, 0.3, 1, 2.5], k=4))
        bots = seated(rules, *Random(seed).sample(["random", "greedy", tasteful], 3))
        seen |= play_side_by_side(cards, rules, bots, seed)
    assert seen == set(MOVES)


def test_the_search_bot_agrees_with_the_reference_move_for_move():
    seen = set()
    for seed in range(600, 612):
        cards, rules = random_game(seed)
        rules = rules.changed({"max_rounds": 2, "hand_size": min(rules.hand_size, 4)})
        seen |= play_side_by_side(cards, rules, seated(rules, "search", Greedy(defence=2)), seed)
    seen |= play_side_by_side(chemistry(), rules_of(max_rounds=1), ("search", "greedy"), 0)
    assert seen >= {"attack", "assist", "mulligan", "open", "covert"}


@pytest.mark.parametrize("bot", ["random", "greedy"])
@pytest.mark.parametrize(
    "settings", [{}, {"players": 3}, {"players": 4, "teams": [[1, 3], [2, 4]]}]
)
def test_the_bundled_game_agrees_with_the_reference_move_for_move(bot, settings):
    rules = rules_of(max_rounds=8, **settings)
    for run in range(2):
        assert len(play_side_by_side(chemistry(), rules, seated(rules, bot), run)) > 2


def expected_ratio(match, column, subject):
    counts, seats = match.counts, len(match.players)
    turns = Counter((what, card) for what, card, _ in match.seen)
    landed, defended = counts["landed", subject], counts["defended", subject]
    cleared = counts["cleared", subject] * bool(match.game.kind.get(subject))
    special = {
        "usable_rate": (turns["usable", subject], turns["held", subject]),
        "cleared_rate": (cleared, landed),
        "answered_rate": (defended + cleared, landed),
        "win_rate": (subject in [f"seat{seat + 1}" for seat in match.winners], 1),
        "rounds": (match.round, 1),
        "timeout_rate": (not match.winners, 1),
        "opening_rate": (sum(subject in hand for hand in match.dealt), seats),
        "play_rate": (counts["played", subject], counts["drawn", subject]),
        "idle_per_draw": (counts["idle_turns", subject], counts["drawn", subject]),
        "defended_rate": (defended, landed),
        "fire_rate": (counts["fired", subject] > 0, 1),
    }
    return special.get(column, (counts[column, subject], 1))


@pytest.mark.parametrize("seed", [None, *range(100, 112)])
def test_the_kernel_plays_and_measures_the_matches_of_the_reference(seed):
    cards, rules = (chemistry(), rules_of()) if seed is None else random_game(seed)
    bots = seated(rules, "greedy", "greedy" if seed is None else "random")
    simulation, players = MatchSimulation(cards, rules, bots), Players(cards, rules)
    samples = simulation.play(7, 3, 10 if seed is None else 3, {})
    for run, sample in enumerate(samples.transpose(1, 2, 0).tolist(), 3):
        match, log = players.play(bots, 7, run), simulation.record(7, run)[0]
        acted = log[log["event"] == MatchEvent.ACTED][
            ["in_round", "turn", "subject", "seat"]
        ].tolist()
        assert acted == [(*when, MOVES.index(m.action), m.target) for *when, m in match.history]
        simulation.play(7, run, 1, tallies := simulation.new_tallies())
        assert set(compress(cards.reactions, tallies["possible"])) == match.possible
        for name, ratio in zip(simulation.metrics.names, sample, strict=True):
            column, _, subject = name.partition(".")
            if column != "win_lift":
                assert tuple(ratio) == expected_ratio(match, column, subject), name


@pytest.mark.parametrize("seed", range(200, 260))
def test_cards_are_conserved_and_every_turn_ends(seed):
    cards, rules = random_game(seed)
    table, moves_this_turn = Table(cards, rules, seated(rules, "random", "greedy", "search")), 0
    while not table.finished:
        move = table.bots_move()
        assert move.action == "end" or rules.actions.allows(move.action, table.seat + 1)
        table.make(move)
        assert table.all_cards() == table.full_deck
        assert all(table.hand(seat).total() <= rules.hand_size for seat in table.seats)
        moves_this_turn = 0 if move.action == "end" else moves_this_turn + 1
        assert moves_this_turn <= cards.deck_size + rules.oxygen_draw + 2
    assert table.round <= rules.max_rounds


def test_nothing_called_blocked_is_ever_made():
    blocked = fired = 0
    for seed in range(300, 500):
        cards, rules = random_game(seed)
        simulation = MatchSimulation(cards, rules, seated(rules, "random", "greedy"))
        totals = simulation.play(0, 0, 40, {})[0].sum(axis=0)
        reach = reachability(cards, rules)
        for column, found in (("fired", reach.reactions), ("built", reach.matters)):
            is_blocked = ~found["reachable"]
            names = [f"{column}.{id}" for id in found.index[is_blocked]]
            assert not any(totals[simulation.metrics.positions[name]] for name in names), seed
            blocked += len(names)
        fired += np.count_nonzero(totals[simulation.metrics.spans["fired"]])
    assert min(blocked, fired) > 100


def test_a_zone_that_grows_without_end_stops_at_its_limit():
    cards = card_set([atom("A", 30)], [matter("a", "A")], [reaction("split", "a", "a a a a")])
    rules = rules_of(max_rounds=2, hand_size=4)
    table = Table(cards, rules)
    for _ in range(3):
        table.play("covert", 1, "a")
    assert limits.ZONE - 3 < len(table.zone(1)) <= limits.ZONE
    play_side_by_side(cards, rules, ("random", "random"), 0)


def test_many_kinds_of_card_matter_and_condition_can_be_played():
    names = [f"k{number}" for number in range(150)]
    cards = card_set(
        [*(atom(name, 1) for name in names), *(condition(f"c{n}", f"E{n}") for n in range(70))],
        [
            matter(name, name, "GENERAL" if number % 2 else None)
            for number, name in enumerate(names)
        ],
        [reaction(f"r{n}", names[2 * n], names[2 * n + 1], f"E{n}") for n in range(70)],
    )
    rules = rules_of(players=4, hand_size=limits.HAND, health=12, max_rounds=1)
    play_side_by_side(cards, rules, seated(rules, "greedy"), 0)
    fired = play(MatchSimulation(cards, rules), 200).block("fired")["mean"]
    assert (fired > 0).all()


def test_greedy_finds_a_use_for_every_action():
    uses = play(MatchSimulation(chemistry(), rules_of()), 500).block("uses")["mean"]
    assert list(uses[uses > 0].index) == list(ACTIONS)
