from dataclasses import replace
from itertools import product

import balance
from balance.cards.analysis.reachability.blocked import blocked
from tests.cards.analysis.games import cases, game, network, random_games
from tests.reference.reachability import reachable


def is_reachable(cards, rules, id):
    return any(id in depths for depths in reachable(cards, rules))


def test_a_fifth_oxygen_is_the_smallest_fix():
    row = balance.load_cards(cases("game")[0]["game"]).blocked().loc["neutralise"]
    assert row["change"] == {"card-o.count": 5}
    assert row["fix"] == "Raise O from 4 to 5 in the deck."


def test_the_reason_is_traced_to_its_root():
    row = game("A Fire:0:HEAT", "a=A b c", "a > b | HEAT", "b > c").blocked().loc["c"]
    assert (row["chain"], row["root"]) == (("c", "r2", "b", "r1"), "r1")
    assert "No card in the deck supplies HEAT" in row["root_cause"]
    assert row["change"] == {"Fire.count": 1}


def test_a_long_chain_is_shortened_and_keeps_its_root():
    matters = " ".join(f"m{number}" for number in range(40))
    model = game("A", matters, *(f"m{number} > m{number + 1}" for number in range(39)))
    assert model.blocked().at["m39", "chain"][-2:] == ("…", "m0")


def test_a_circle_is_the_root_of_what_follows_it():
    row = game("A", "a=A b c d", "a b > c", "a c > b", "c > d").blocked().loc["d"]
    assert row["root_cause"] == "b and c can be made only from one another."
    assert row["change"] is None
    assert row["fix"].startswith("No change to the deck frees it.")


def test_the_deck_is_changed_before_the_hand_limit():
    table = game("A:9 B:1", "big=A,A,A huge=A,A,A,A b=B,B", "b > big", hand_size=2).blocked()
    assert table.at["big", "change"] == {"B.count": 2}
    assert table.at["huge", "change"] == {"rules.hand_size": 4}


def test_one_change_that_serves_two_needs_beats_the_cheapest_for_each():
    matters = "a=A,A b=B,B c=C,C,C x y z"
    model = game("A:0 B:0 C:0", matters, "a > x", "b > y", "c > x", "c > y", "x y > z")
    assert model.blocked().at["z", "change"] == {"C.count": 3}


def test_no_card_brings_a_condition_that_was_not_given():
    model = game("A Fire:4:HEAT Lamp:4:LIGHT", "a=A b", "a > b | HEAT", conditions=["LIGHT"])
    row = model.blocked().loc["b"]
    assert (row["change"], row["expansion"]) == (None, None)
    assert row["fix"].endswith("Add HEAT to the given conditions.")


def test_every_fix_works():
    fixed = 0
    for model in random_games(40):
        table = model.blocked()
        depths = reachable(model.card_set, model.rules)
        assert len(table) == len(model.matters) + len(model.reactions) - sum(map(len, depths))
        for row in table.itertuples():
            if row.change or row.expansion:
                mended = model.replace(row.change or {})
                mended = mended.extend(row.expansion) if row.expansion else mended
                assert is_reachable(mended.card_set, mended.rules, row.Index)
                fixed += 1
    assert fixed > 100


def test_no_fewer_added_copies_would_do():
    compared = 0
    for model in random_games(40):
        cards, fewest = model.card_set, {}
        for added in sorted(
            (each for each in product(range(4), repeat=5) if sum(each) < 4), key=sum
        ):
            deck = {
                id: replace(card, count=card.count + more)
                for (id, card), more in zip(cards.cards.items(), added, strict=True)
            }
            for depths in reachable(replace(cards, cards=deck), model.rules):
                fewest = dict.fromkeys(depths, sum(added)) | fewest
        before = model.parameters
        for id, change in model.blocked()["change"].items():
            if id in fewest:
                assert sum(count - before[name] for name, count in change.items()) == fewest[id]
                compared += 1
    assert compared > 50


def test_nucleogenesis_decane_waits_for_itself(outside):
    model, expected = network(outside, "nucleogenesis")
    table = blocked(model.card_set, model.rules, expected["start"])
    assert sorted(table.index[table["kind"] == "matter"]) == expected["unreachable"]
    assert table.at["C10H22", "root_cause"].startswith("C10H21 and C10H22 can be made only")
