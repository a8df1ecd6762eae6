import random
from collections import Counter
from itertools import combinations

import pytest

import balance
from balance.cards.rules.deals import chance_of_any, opening_probability
from tests.cards.analysis.games import cases, game, random_games


def all_hands(copies, size):
    deck = list(Counter(copies).elements())
    return [Counter(hand) for hand in combinations(deck, min(size, len(deck)))]


def share_holding(hands, options):
    options = [Counter(needs) for needs in options]
    return sum(any(needs <= hand for needs in options) for hand in hands) / len(hands)


@pytest.mark.parametrize("case", cases("card_odds"), ids=lambda case: case["name"])
def test_worked_cases(case):
    odds = balance.load_cards(case["game"]).odds(case["hand_size"])
    for table, key in ((odds.cards, "card_odds"), (odds.matters, "matter_odds")):
        for id, expected in case.get(key, {}).items():
            assert table.at[id, "probability"] == pytest.approx(expected, abs=1e-11)


def test_agrees_with_dealing_every_hand():
    for model in random_games(25):
        odds = model.odds()
        hands = all_hands(odds.cards["copies"].to_dict(), model.rules.hand_size)
        for id, chance in odds.cards["probability"].items():
            assert chance == share_holding(hands, [[id]])
        for id, matter in model.card_set.matters.items():
            expected = share_holding(hands, [matter.composition]) if matter.composition else 0
            assert odds.matters.at[id, "probability"] == expected


def test_a_deck_smaller_than_the_hand_is_dealt_whole():
    odds = game("A:2 B:0 C:-3", "two=A,A three=A,A,A lost=X").odds()
    assert odds.cards["probability"].to_dict() == {"A": 1, "B": 0, "C": 0}
    assert odds.matters["probability"].to_dict() == {"two": 1, "three": 0, "lost": 0}
    assert "a hand of 2 from 2 cards" in odds._repr_html_()
    assert opening_probability(0, 0, 8) == 0


@pytest.mark.parametrize("hand_size", [-1, 2.5, "many", float("nan"), 10**9])
def test_a_senseless_hand_size_is_refused(hand_size):
    with pytest.raises(balance.DataError, match="hand_size"):
        game("A", "a=A").odds(hand_size)


def test_chance_of_any_is_exact_and_its_bounds_hold_when_cut_short(monkeypatch):
    rng, cut_short = random.Random(0), 0
    for _ in range(40):
        copies = {card: rng.randint(0, 3) for card in "ABCDEF"}
        options = [Counter(rng.choices("ABCDE", k=rng.randint(1, 4))) for _ in range(6)]
        size = rng.randint(1, 4)
        expected = share_holding(all_hands(copies, size), options)
        assert chance_of_any(options, copies, size) == (expected, expected)
        with monkeypatch.context() as patch:
            patch.setattr("balance.cards.rules.deals.MOST_STATES", 1)
            low, high = chance_of_any(options, copies, size)
        assert low <= expected <= high
        cut_short += low < high
    assert cut_short > 5
