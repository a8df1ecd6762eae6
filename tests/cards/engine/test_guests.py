"""Users' functions as bots."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import balance
from balance import DataError, Greedy
from tests.cards.analysis.games import chemistry
from tests.cards.analysis.matches import played, rush
from tests.reference.match import Match, Player
from tests.reference.match_bots import Players
from tests.reference.reactions import Instance, Zone

WATCHED = [
    "win_rate.seat1",
    "rounds",
    *(f"uses.{a}" for a in ("attack", "defend", "mulligan", "open")),
]


def assert_same_statistics(copy, built_in):
    ours, theirs = copy.summary.loc[WATCHED], built_in.summary.loc[WATCHED]
    # Both intervals together reach some three standard errors of the difference.
    reach = (ours["high"] - ours["low"] + theirs["high"] - theirs["low"]) / 2
    assert (abs(ours["mean"] - theirs["mean"]) <= reach).all()


def test_a_copy_of_random_gives_its_statistics():
    game = chemistry().with_rules(max_rounds=3)
    copy = played(game, 300, bots=lambda view, moves, rng: rng.choice(moves))
    assert_same_statistics(copy, played(game, 2000, bots="random"))


def test_a_copy_of_greedy_that_knows_only_the_view_makes_its_very_moves():
    game, checked = chemistry(), []
    players = Players(game.card_set, game.rules)

    def copy_of_greedy(view, moves, rng):
        match = Match(players.game, 0, 0)
        match.seat, match.round = view.seat - 1, view.round
        match.used, match.attacks = set(view.used), view.attacks
        for seat, seen in view.players.items():
            lying = [
                Instance(e.matter, e.source, e.settlements_left, [*e.cards]) for e in seen.zone
            ]
            match.players[seat - 1] = Player(seen.health, zone=Zone(lying), opened=seen.opened)
        match.player.hand = Counter(view.hand)
        scores = players.scores(match, match.legal_moves(), Greedy())
        liked = {
            (move.action, move.target + 1, move.matter, tuple(sorted(match.from_hand(move))))
            for move, score in scores.items()
            if score == max(scores.values())
        }
        assert len(moves) == len(scores)
        own = view.greedy_move
        checked.append((own.action, own.target, own.matter, tuple(sorted(own.cards))) in liked)
        return own

    pd.testing.assert_frame_equal(
        played(game, 15, bots=copy_of_greedy).summary, played(game, 15).summary
    )
    assert len(checked) > 200 and all(checked)


def test_a_view_holds_no_other_hand_and_no_order_of_the_deck():
    views = []

    def spy(view, moves, rng):
        views.append(view)
        return moves[0]

    played(chemistry().with_rules(max_rounds=1), 1, bots=[spy, "greedy"])
    [view] = views
    assert (view.seat, len(view.hand), view.enemies, view.deck_size) == (1, 8, [2], 115 - 16)
    assert "card-" not in repr(view.players) + repr(view.discard)


def test_luck_follows_the_seed_and_the_match_so_that_a_replay_is_true():
    def bot(view, moves, rng):
        return rng.choice(moves)

    result = played(rush(), 40, bots=bot, workers=1)
    assert result.summary.equals(played(rush(), 40, bots=bot, workers=2).summary)
    rounds = [result.replay(run)["round"].max() for run in range(40)]
    assert np.mean(rounds) == pytest.approx(result.summary.at["rounds", "mean"])
    assert "bot()" in result.assumptions[0]


def crash(view, moves, rng):
    return moves[0] if view.round < 2 else 1 / 0


def exchange(cards):
    return lambda view, moves, rng: next(m for m in moves if m.action == "mulligan").exchanging(
        cards
    )


@pytest.mark.parametrize(
    ("bot", "message"),
    [
        (crash, r"match 0, the turn of seat 1 in round 2.*crash\(\) raised ZeroDivisionError"),
        (lambda view, moves, rng: None, "round 1.*returned None, which is not a legal move"),
        (lambda view, moves, rng: type(moves[0])("attack", 1, "a"), "not a legal move"),
        (exchange(["A"] * 4), "cannot exchange.*at most 3"),
        (exchange(["B"]), "cannot exchange"),
        ({"atack": 2}, "no taste 'atack'.*'attack'"),
        ({"attack": -1}, "from 0 to 100"),
    ],
)
def test_a_fault_of_a_bot_says_where_it_was(bot, message):
    with pytest.raises(DataError, match=message):
        played(rush(actions={}), 3, bots=bot)


def test_a_report_names_custom_bots_as_code(tmp_path):
    def idle(view, moves, rng):
        return moves[0]

    game = balance.load(balance.example("chemistry")).with_rules({})
    bots = [idle, balance.Greedy(defence=0)]
    page = balance.report(game, tmp_path / "page.html", 2, quick=True, progress=False, bots=bots)
    text = page.read_text(encoding="utf-8")
    assert "bots=[idle, balance.Greedy(defence=0)])" in text
    assert "First define idle" in text
    assert "--bots" not in text
