from dataclasses import replace

from balance.cards.analysis.reachability.knockouts import knockouts
from tests.cards.analysis.games import game, random_games
from tests.reference.reachability import reachable


def taken_out(cards, kind, id):
    if kind == "card":
        return replace(cards, cards={**cards.cards, id: replace(cards.cards[id], count=0)})
    if kind == "matter":
        return replace(cards, matters={key: m for key, m in cards.matters.items() if key != id})
    kept = {key: each for key, each in cards.reactions.items() if id not in (key, *each.conditions)}
    return replace(cards, reactions=kept)


def test_agrees_with_recomputing_from_nothing():
    for model in random_games(300):
        matters, reactions = reachable(model.card_set, model.rules)
        for row in model.knockouts().itertuples():
            left = reachable(taken_out(model.card_set, row.kind, row.Index), model.rules)
            assert set(row.lost_matters) == matters.keys() - left[0].keys() - {row.Index}
            assert set(row.lost_reactions) == reactions.keys() - left[1].keys() - {row.Index}


def test_counts_and_order():
    model = game("A Fire:1:HEAT", "a=A b c!", "a > b | HEAT", "b > c", "c > b")
    table = model.knockouts()
    assert list(table.index) == ["A", "Fire", "HEAT", "a", "r1", "b", "r2", "c", "r3"]
    assert list(table.loc["r1", ["matters", "attacks", "reactions"]]) == [2, 1, 2]


def test_from_a_start_no_card_is_needed_to_build():
    model = game("A", "a=A b", "a > b")
    table = knockouts(model.card_set, model.rules, start=["a"])
    assert table["matters"].to_dict() == {"a": 1, "r1": 1, "b": 0, "A": 0}
