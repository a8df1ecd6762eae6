import os
import pickle
import subprocess
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from balance.cards.engine.simulation import MatchSimulation, why_unplayable
from balance.cards.engine.state import MatchEvent
from balance.cards.rules import ACTIONS
from balance.errors import DataError
from balance.montecarlo.runner import play
from tests.cards.engine.games import (
    SMALL,
    atom,
    card_set,
    chemistry,
    matter,
    random_game,
    reaction,
    rules_of,
)


def test_the_numbers_are_the_same_for_any_workers_and_after_pickling():
    simulation = MatchSimulation(chemistry(), rules_of(players=3))
    runs = 3 * simulation.chunk_runs + 5
    alone = play(simulation, runs, seed=3, workers=1)
    shared = play(pickle.loads(pickle.dumps(simulation)), runs, seed=3, workers=3)
    assert alone.summary.equals(shared.summary)
    assert all(np.array_equal(alone.tallies[name], shared.tallies[name]) for name in alone.tallies)
    assert not alone.summary.equals(play(simulation, runs, seed=4).summary)


@pytest.mark.parametrize("bots", ["greedy", "search"])
def test_a_match_does_not_depend_on_those_before_it_or_on_detail(bots):
    rules = rules_of(discard_unused_conditions=False)
    simulation = MatchSimulation(chemistry(), rules, bots)
    together = simulation.play(0, 0, 6, simulation.new_tallies())
    plain = MatchSimulation(chemistry(), rules, bots, detail=False)
    assert np.array_equal(together[:, 5:], plain.play(0, 5, 1, plain.new_tallies()))


def test_a_changed_deck_keeps_the_order_of_its_other_cards():
    def dealt(cards, run):
        log, ids = MatchSimulation(cards, rules_of()).record(0, run)[0], list(cards.cards)
        drawn = log["subject"][(log["event"] == MatchEvent.DRAWN) & (log["in_round"] == 0)]
        return [ids[card] for card in drawn]

    before = chemistry()
    reordered = dict(reversed(before.cards.items()))
    after = replace(before, cards=reordered | {"card-h": replace(reordered["card-h"], count=0)})
    for run in range(3):
        others = [card for card in dealt(before, run) if card != "card-h"]
        assert dealt(after, run)[: len(others)] == others


@pytest.mark.parametrize(
    ("bots", "message"),
    [("gready", "no bot 'gready'.*'greedy'"), (["random"], "1 bot for 2 seats"), (None, "no bot")],
)
def test_unusable_bots_are_refused(bots, message):
    with pytest.raises(DataError, match=message):
        MatchSimulation(chemistry(), rules_of(), bots)


@pytest.mark.parametrize(
    ("cards", "reason"),
    [
        (card_set([], []), "has no cards"),
        (card_set([atom("A", 15)], [matter("a", "A")]), "has 15 cards.* takes 16"),
        (card_set([atom("A", 20)], [matter("a", "B"), matter("b", "A " * 9)]), "No matter can be"),
    ],
)
def test_a_source_too_thin_to_play_says_why(cards, reason):
    with pytest.raises(DataError, match=reason) as refusal:
        MatchSimulation(cards, rules_of())
    assert why_unplayable(cards, rules_of()) in str(refusal.value)


def test_a_harmless_deck_plays_and_times_out():
    cards = card_set([atom("A", 16)], [matter("a", "A")])
    assert why_unplayable(cards, rules_of()) is None
    means = play(MatchSimulation(cards, rules_of()), 5).summary["mean"]
    assert list(means[["timeout_rate", "rounds", "win_rate.seat1"]]) == [1, 50, 0]
    assert np.isnan(means["win_lift.A"])


def test_a_reaction_too_large_for_a_zone_is_refused():
    cards = card_set([atom("A", 16)], [matter("a", "A")], [reaction("burst", "a", "a " * 201)])
    with pytest.raises(DataError, match=r"201 matters on one side of 'burst'"):
        MatchSimulation(cards, rules_of())


def test_the_engine_plays_the_same_matches_without_the_compiler():
    code = "from tests.cards.engine.test_simulation import short_matches; print(short_matches())"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    root = Path(__file__).parents[3]
    stepped = subprocess.run(
        [sys.executable, "-c", code], env=environment, cwd=root, capture_output=True, text=True
    )
    assert (stepped.stdout.strip(), stepped.stderr) == (str(short_matches()), "")


def short_matches():
    games = [
        MatchSimulation(chemistry(), rules_of(max_rounds=3), ["greedy", "random"]),
        MatchSimulation(SMALL, rules_of(max_rounds=1, hand_size=3), ["search", "greedy"]),
    ]
    return [game.play(0, 0, 1, game.new_tallies()).round(6).tolist() for game in games]


@pytest.mark.parametrize("seed", [None, "crowded", *range(800, 812)])
def test_skipping_matches_that_a_barred_action_cannot_change_gives_the_same_wins(seed):
    special = {None: (chemistry(), rules_of()), "crowded": (crowded(), rules_of(max_rounds=1))}
    cards, rules = special.get(seed) or random_game(seed)
    bots = (["greedy", "random"] * 2)[: rules.players]
    whole, runs = MatchSimulation(cards, rules, bots), np.arange(60)
    for seat, action in product((1, 2), ["covert"] if seed == "crowded" else ACTIONS):
        barred = rules.changed({"actions": {f"seat{seat}": {action: False}}})
        game = MatchSimulation(cards, barred, bots)
        played = game.measures.counted(game.counts(3, runs), MatchEvent.WON)[:, seat - 1]
        assert np.array_equal(whole.wins(3, runs, seat, action), played), (seat, action)


def crowded():
    """Without its harmless plays, greedy has few enough moves to see that a leads on to a kill."""
    idle = [matter(f"idle{number}", "A") for number in range(200)]
    parts = [matter("a", "B", "GENERAL"), matter("b", "C", "GENERAL"), matter("made", "")]
    reactions = [reaction("turn", "a", "made"), reaction("kill", "made b", "c c c c")]
    cards = [atom("A", 40), atom("B", 4), atom("C", 4)]
    return card_set(cards, [*idle, *parts, matter("c", "", "GENERAL")], reactions)
