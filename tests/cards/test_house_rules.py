"""House rules, and the measures that tell a declined move from an impossible one."""

from tests.cards.analysis.games import game
from tests.cards.analysis.matches import only, played, rush


def test_attacks_stop_at_the_most_for_a_turn():
    result = played(rush(max_rounds=1).replace({"rules.max_attacks": 3}), 5)
    assert result.actions.at["attack", "uses"] == 6


def test_no_one_attacks_before_the_first_round_for_it():
    told = played(rush().replace({"rules.first_attack_round": 3}), 1).replay(0)
    assert told.loc[told["action"] == "attack", "round"].min() == 3


def test_a_seat_may_have_more_health_and_draw_more():
    model = rush(health=20).replace({"rules.seat2.extra_health": 5, "rules.seat1.extra_draw": -1})
    assert model.settings["seat2"] == {"extra_health": 5}
    told = played(model, 1).replay(0)
    assert told.loc[0, ["seat1_health", "seat2_health"]].tolist() == [20, 25]
    draws = told.loc[told["action"] == "draw", "text"].head(3).tolist()
    assert draws == ["Seat 1 draws A ×2.", "Seat 2 draws A ×3.", "Seat 1 draws A ×3."]


def test_a_reaction_that_was_declined_is_told_from_one_that_was_never_possible():
    model = game(
        "A:20 X:10 Y:10 Big:4",
        "a!=A x=X y=Y big=Big,Big z",
        "x y > z",
        "big big > z",
        hand_size=2,
        actions=only("attack", "covert", "defend"),
        lasts={"harmless": 1},
    )
    result = played(model, 200, bots={"hoarding": 8, "attack": 8})
    assert result.reactions["fired"].tolist() == [0, 0]
    assert result.reactions.at["r1", "possible_rate_low"] > 0.3
    assert result.reactions.at["r2", "possible_rate"] == 0
    assert result.cards.loc["X", ["play_rate", "usable_rate"]].tolist() == [0, 1]
    assert result.cards.at["Big", "usable_rate"] < 0.2


def test_extract_counts_as_an_answer():
    model = game("A:20 Take:20:EXTRACT", "a!=A", actions=only("attack", "extract"), max_rounds=3)
    rates = played(model, 50).matters.loc["a"]
    assert rates["defended_rate"] == 0
    assert rates["answered_rate"] == rates["cleared_rate"] > 0.3


def test_a_replay_shows_the_table_after_each_move():
    told = played(rush(hand_size=2, health=2), 1).replay(0)
    shown = told[["action", "seat1_hand", "seat2_zone", "seat2_health"]].to_numpy().tolist()
    assert shown[2:5] == [
        ["deal", "A, A", "", 2],
        ["attack", "A", "a", 2],
        ["attack", "", "a, a", 2],
    ]
    assert shown[-1][2:] == ["", 0]
