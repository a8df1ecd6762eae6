from collections import Counter
from itertools import combinations

import pytest

import balance
from balance.cards.analysis.counters import undefended
from tests.cards.analysis.games import chemistry, game


def defences(model):
    return set(model.counters()[["attack", "defence", "conditions"]].itertuples(False, None))


def test_a_matter_a_condition_or_both_can_defend():
    reactions = "acid base > salt", "acid > salt | HEAT", "acid salt > base | IGNITE"
    model = game("A B C Fire:2:IGNITE Oven:2:HEAT", "acid!=A base=B salt=C", *reactions)
    expected = {("acid", "base", ()), ("acid", "", ("HEAT",)), ("acid", "salt", ("IGNITE",))}
    assert defences(model) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"fields": {"base": {"categories": ["elemental_metal"]}}},
        {"fields": {"B": {"category": "metal"}}},
        {"fields": {"acid": {"is_illegal_attack": True}}},
        {"fields": {"B": {"count": 2}}},  # the attack holds one of the two
        {"fields": {"r1": {"reactants": ["acid", "base", "base"]}}},
        {"fields": {"r1": {"conditions": ["LIGHT"]}}},
        {"actions": {"defend": False}},
        {"hand_size": 1},
    ],
)
def test_what_rules_a_defence_out(options):
    data = "A B:3", "acid!=A,B base=B,B salt", "acid base > salt"
    assert defences(game(*data)) == {("acid", "base", ())}
    assert defences(game(*data, **options)) == set()


def test_the_engine_rejects_a_card_whose_other_effect_takes_the_defence_away():
    rest = "acid!=A base=B salt", "acid base > salt | IGNITE", "base > salt | HEAT | 1"
    assert game("A B Fire:2:IGNITE,HEAT", *rest).counters().empty
    model = game("A:1 B:1 Fire:1:IGNITE,HEAT Spark:1:IGNITE", *rest, hand_size=2)
    assert list(model.counters()["probability"]) == [1 / 6]


def test_the_chance_of_any_defence_agrees_with_trying_every_hand():
    reactions = "acid x > z", "acid y > z | HEAT", "acid w > z"
    deck = "A:2 B:3 C:2 Fire:1:IGNITE,HEAT Oven:2:HEAT"
    model = game(deck, "acid!=A x=B,B y=C w=B,C z", *reactions, hand_size=3)
    cards = Counter(model.cards["count"].to_dict()).elements()
    held = [
        hand["B"] > 1 or bool(hand["C"] and (hand["B"] or hand["Fire"] or hand["Oven"]))
        for hand in map(Counter, combinations(cards, 3))
    ]
    acid = model.undefended().loc["acid"]
    assert acid["low"] == acid["defence_probability"] == acid["high"] == sum(held) / len(held)
    assert acid["attack_probability"] == model.odds().matters.at["acid", "probability"]
    assert (acid["defences"], acid["undefended"]) == (3, False)
    assert undefended(model.card_set, model.rules, threshold=0.9).at["acid", "undefended"]
    with pytest.raises(balance.DataError, match="threshold"):
        undefended(model.card_set, model.rules, threshold=15)


def test_an_attack_with_no_answer_is_marked_unless_it_falls_apart():
    attacks = game("A", "acid!=A brief!=A,A z", "brief > z").undefended()
    assert attacks[["defence_probability", "undefended"]].to_dict("index") == {
        "acid": {"defence_probability": 0, "undefended": True}
    }


def test_the_bundled_games_cheap_attacks_come_first():
    attacks = chemistry().without("card-extract").undefended()
    assert list(attacks.index[:2]) == ["matter-co", "matter-agcl"]
    assert attacks["undefended"].iloc[:2].all()
    assert attacks["low"].equals(attacks["high"])


def test_extract_answers_any_attack_and_crystallise_a_soluble_one():
    cards, soluble = "A:8 Take:1:EXTRACT Dry:1:CRYSTALLIZE", {"wet": {"solubility": "soluble"}}
    model = game(cards, "wet!=A dry!=A,A", fields=soluble, hand_size=2)
    assert set(model.counters()[["attack", "action", "defence"]].itertuples(False, None)) == {
        ("wet", "extract", "Take"),
        ("wet", "crystallise", "Dry"),
        ("dry", "extract", "Take"),
    }
    held = model.undefended()["defence_probability"]
    assert held.to_dict() == pytest.approx({"dry": 2 / 10, "wet": 1 - 8 * 7 / (10 * 9)})
    assert set(model.with_rules(actions={"extract": False}).counters()["defence"]) == {"Dry"}


def test_the_sets_of_condition_cards_are_bounded():
    needs = [f"E{number}" for number in range(9)]
    cards = " ".join(f"{need}{copy}:1:{need}" for need in needs for copy in "abcde")
    model = game(f"H {cards}", "a!=H b=H", f"a > b | {' '.join(needs)}", hand_size=12)
    assert 0 < len(model.counters()) <= 256
