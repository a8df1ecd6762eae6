import pytest

from tests.cards.analysis.games import chemistry, game
from tests.cards.analysis.matches import (
    bomb,
    even,
    only,
    played,
    played_chemistry,
    rush,
    stalemate,
)


def found(model, code, runs=400, **options):
    """What is told of each problem with this code, by subject."""
    told = played(model, runs, **options).symptoms.query("code == @code").set_index("subject")
    return (told["problem"] + " " + told["reason"]).to_dict()


@pytest.mark.parametrize("seed", range(3))
def test_a_healthy_game_has_no_problem(seed):
    assert played(even(), seed=seed).problems.empty


def test_a_seat_advantage_is_told_once_with_its_interval_and_its_assumed_rule():
    result = played(rush())
    [problem] = result.problems.itertuples()
    assert (problem.code, problem.subject) == ("seat-advantage", "seat1")
    assert f"Seat 1 wins {result.describe('win_rate.seat1')}" in problem.message
    assert "assumed first_seat_deal = 8" in problem.message


def test_a_rule_that_the_user_set_is_not_called_assumed():
    message = found(rush(first_seat_deal=1), "seat-advantage")["seat2"]
    assert "assumed" not in message


def test_a_lead_within_noise_is_no_advantage():
    assert not found(rush(), "seat-advantage", runs=4)


def test_a_better_bot_is_no_seat_advantage():
    assert not found(rush(), "seat-advantage", bots=["greedy", "random"])


def test_an_advantage_by_unequal_rules_is_put_down_to_them():
    model = rush(actions={**only("attack"), "seat1": {"attack": False}})
    assert "same actions" in found(model, "seat-advantage")["seat2"]


def test_a_team_is_named_as_one():
    model = even(players=3, teams=[[1, 3], [2]])
    message = found(model, "seat-advantage")["seat1"]
    assert message.startswith("The team of seats 1+3 has an advantage")
    assert "differ in size" in message


def test_timeouts_are_no_handicap_of_the_seats():
    problems = played(even(max_rounds=20, first_seat_deal=0)).problems
    assert list(problems["code"]) == ["timeouts"]
    assert "after 20 rounds" in problems["message"][0]


def test_timeouts_without_any_damage_say_so():
    assert "Nothing did any damage" in found(stalemate(), "timeouts")["timeout_rate"]


def test_an_attack_that_is_switched_off_is_not_called_missing():
    message = played(stalemate(matters="a!=A")).problems["fix"][0]
    assert "the attack that the deck can build" in message


def test_a_met_target_overrules_the_usual_line():
    assert not found(even(max_rounds=20, targets={"timeout_rate": {"max": 1}}), "timeouts")


@pytest.mark.parametrize("runs", [1, 100])
def test_a_game_in_which_nothing_happens_is_never_called_healthy(runs):
    result = played(stalemate(targets={"timeout_rate": {"max": 1}}), runs)
    assert "Nothing did any damage." in list(result.problems["problem"])
    assert "no problem" not in result.verdict.lower()


def test_every_problem_has_a_headline_a_reason_and_a_fix_that_the_game_takes():
    for result in (played_chemistry(), played(bomb()), played(even(max_rounds=20))):
        for problem in result.problems.itertuples():
            assert len(problem.problem) < 80
            assert problem.reason.endswith(".") and problem.fix.endswith(".")
            if problem.changes:
                assert result.model.replace(problem.changes) != result.model


def test_a_card_that_nothing_uses_is_dead():
    problems = played(even("X:3 Gone:0 Fire:3:HEAT")).problems
    [dead] = problems[problems["code"] == "dead-card"].itertuples()
    assert (dead.subject, dead.changes) == ("Fire and X", {"Fire.count": 0, "X.count": 0})
    assert dead.problem == "Fire and X are dead in hand."
    assert "no matter that a hand can build holds it" in dead.reason
    assert "no common play needs its conditions" in dead.reason
    assert dead.fix.startswith("Take Fire out of the deck and take X out of the deck: then")


def test_a_dead_card_with_a_target_is_judged_on_its_own():
    model = even("X:3 Y:3 Z:3", targets={"play_rate.X": {"min": 0.5}, "play_rate.Y": {"max": 0.5}})
    assert list(found(model, "dead-card")) == ["X", "Z"]


def test_a_card_whose_action_is_switched_off_says_so():
    assert "switched off" in found(even("Take:3:extract"), "dead-card")["Take"]


def test_a_card_seldom_drawn_is_not_yet_dead():
    assert not found(even("X:1", health=1), "dead-card", runs=10)


def test_a_card_that_wins_alone_is_strong():
    assert list(found(bomb(), "strong-card")) == ["A"]


def test_a_card_that_takes_the_place_of_a_winning_one_is_weak():
    rules = {"hand_size": 1, "draw": 1, "health": 1, "actions": only("attack", "covert")}
    model = game("A:10 B:30", "a!=A b=B", **rules)
    assert list(found(model, "weak-card")) == ["B"]


def test_a_card_in_nearly_every_hand_has_no_lift_to_judge():
    assert not found(stalemate("A:60 B:20", "a=A b=B"), "weak-card")


def test_a_common_attack_without_an_answer_is_undefended():
    message = found(rush(actions=only("attack", "defend")), "undefended-attack")["a"]
    assert "No hand holds a defence" in message
    assert 'assumed categories.toxic = "POISONING"' in message


def test_an_attack_with_a_common_answer_is_not():
    model = game("A:20 B:20", "a!=A b=B c", "a b > c", actions=only("attack", "defend"))
    assert not found(model, "undefended-attack")


def test_a_rare_attack_without_an_answer_is_not():
    assert "x" not in found(even("X:2", "x!=X,X", actions=["defend"]), "undefended-attack")


def test_reactions_that_never_fired_are_one_note_without_those_that_the_audit_explains():
    reactions = "x y > z | | 1", "x x > z", "x y > x", "x > z | LIGHT"
    result = played(even("X:4 Y:4", "x=X y=Y z", *reactions))
    [note] = result.problems[result.problems["code"] == "never-fired"].itertuples()
    assert (note.severity, note.subject) == ("info", "r1 and r2")
    assert "at most 0.9 %" in note.message
    assert result.reactions["status"].tolist() == [*["no chance"] * 2, *["cannot happen"] * 2]


def test_what_the_bots_decline_is_told_from_what_cannot_happen():
    model = game("A:20 X:8 Y:8 Z:8", "a!=A x=X y=Y z", "x y > z", health=1)
    result = played(model)
    assert result.reactions.at["r1", "status"] == "declined"
    assert model.simulate(200, bots="random").reactions.at["r1", "status"] == "fired"
    assert "In 1 of them nothing does damage" in found(model, "declined-reaction")["r1"]
    assert not found(model, "never-fired")
    statuses = result.cards["status"].to_dict()
    assert statuses == {"A": "played", "X": "declined", "Y": "declined", "Z": "cannot happen"}
    [dead] = found(model, "dead-card").values()
    assert (dead.count("The bots declined it"), dead.count("No player could do better")) == (2, 1)


def test_a_reaction_that_fired_is_not_noted():
    model = game("A:20 B:20", "a!=A b=B c", "a b > c", actions=only("attack", "defend"))
    assert not found(model, "never-fired")


def test_an_action_that_no_one_takes_is_noted_only_if_the_deck_has_the_means():
    model = rush(actions=only("attack", "mulligan", "heal", "extract", "oxygen", "dispel"))
    assert list(found(model, "unused-action")) == ["mulligan"]


def test_one_match_gives_no_bound_on_an_unused_action():
    message = found(rush(actions=only("attack", "mulligan")), "unused-action", runs=1)["mulligan"]
    assert "mulligan in 1 match." in message


def test_problems_behind_missed_targets_come_first():
    targets = {"play_rate.X": {"min": 0.5}, "rounds": {"min": 3}}
    problems = played(rush("A:60 X:2", targets=targets)).problems
    assert list(problems["code"]) == ["dead-card", "missed-target", "seat-advantage"]
    assert "misses the target for play_rate.X, at least 50 %" in problems["message"][0]
    assert "too short" in problems["message"][1]


def test_a_target_without_a_value_is_missed():
    model = rush("A:40 X:0", targets={"play_rate.X": {"min": 0.5}})
    assert "has no value" in found(model, "missed-target")["play_rate.X"]


def test_the_bundled_game_shows_the_problems_of_its_readme():
    problems = played_chemistry().problems
    assert list(problems["subject"][:2]) == ["seat1", "rounds"]
    assert set(zip(problems["code"], problems["subject"], strict=True)) >= {
        ("strong-card", "card-extract"),
    }
    assert "undefended-attack" not in set(problems["code"])  # Extract answers CO and AgCl.
    [dead] = problems.loc[problems["code"] == "dead-card", "subject"]
    assert "card-p" in dead
    assert "card-mn" in dead


def test_the_cure_in_its_readme_meets_every_target():
    cured = chemistry().replace({"rules.first_seat_deal": 6, "rules.health": 6})
    assert played(cured, 4000).targets["met"].all()


def test_matches_without_detail_still_have_their_problems():
    assert list(found(rush(), "seat-advantage", detail=False)) == ["seat1"]
