import pytest

import balance
from tests.cards.analysis.games import cases, chemistry, game, network, random_games
from tests.reference.reachability import reachable


def depths(table):
    return table.loc[table["reachable"], "depth"].to_dict()


@pytest.mark.parametrize(
    "case", cases("reachable_reactions", "reachable_matters", "depth"), ids=lambda c: c["name"]
)
def test_worked_cases(case):
    found = balance.load_cards(case["game"]).reachability()
    columns = {
        "reachable_reactions": found.reactions["reachable"],
        "reachable_matters": found.matters["reachable"],
        "depth": found.matters["depth"],
    }
    for key in columns.keys() & case.keys():
        assert columns[key][list(case[key])].to_dict() == case[key]


def test_agrees_with_a_naive_fixed_point_and_gives_every_reason():
    for model in random_games(300):
        found = model.reachability()
        expected = reachable(model.card_set, model.rules)
        assert (depths(found.matters), depths(found.reactions)) == expected
        for table in (found.matters, found.reactions):
            assert list(table["reason"] == "") == list(table["reachable"])


def test_a_shadowed_reaction_never_fires_and_any_other_can():
    shadowed = 0
    for model in random_games(120):
        found = model.reachability(conditions=["HEAT", "IGNITE"]).reactions
        for id, reaction in model.card_set.reactions.items():
            first = model.react(reaction.reactants, reaction.conditions).fired[0]
            assert first == (found.at[id, "shadowed_by"] or id)
            shadowed += first != id
    assert shadowed > 50


def test_a_card_that_brings_a_second_condition_can_shadow():
    rest = "a=A b c", "a > b | HEAT | 1", "a > c | IGNITE"
    assert game("A Fire:1:IGNITE,HEAT", *rest).reachability().reactions["shadowed_by"]["r2"] == "r1"
    apart = game("A Fire:1:IGNITE,HEAT Spark:1:IGNITE", *rest)
    assert apart.reachability().reactions["shadowed_by"]["r2"] == ""


def test_shadows_among_many_reactants():
    model = game("A:30", "a=A b c", "a a > b | | 1", "a " * 20 + "> c")
    assert model.reachability().reactions["shadowed_by"].to_dict() == {"r1": "", "r2": "r1"}


def test_copies_do_not_count_for_a_reactant_that_a_reachable_reaction_yields():
    rest = "a=A,A b=A,A c=C d", "a b > d"
    blocked = game("A:3 C", *rest, "c > a | LIGHT").reachability().reactions
    assert blocked.at["r1", "reason"] == "Together its reactants take 4 A (the deck has 3)."
    assert depths(game("A:3 C", *rest, "c > a").reachability().reactions) == {"r1": 1, "r2": 1}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, True),
        ({"actions": {"open": False}}, False),
        ({"actions": {"complete": False}}, False),
        ({"actions": {"open": False, "seat2": {"open": True}}}, True),
        ({"fields": {"acid": {"is_illegal_attack": True}}}, False),
    ],
)
def test_a_legal_attack_may_take_one_card_more_than_a_hand(options, expected):
    model = game("A:9", "acid!=A,A,A salt=A,A,A big!=A,A,A,A", hand_size=2, **options)
    found = model.reachability().matters["reachable"].to_dict()
    assert found == {"acid": expected, "salt": False, "big": False}


def test_start_ignores_counts_and_conditions_replace_the_decks():
    model = game("A:1 Fire:1:HEAT", "a=A b c", "a a > b | HEAT", "b > c | LIGHT")
    assert depths(model.reachability().matters) == {"a": 0}
    assert depths(model.reachability(start="a").matters) == {"a": 0, "b": 1}
    assert depths(model.reachability(["b"], ["light"]).matters) == {"b": 0, "c": 1}
    none = model.reachability(["a"], conditions=[]).reactions
    assert none.at["r1", "reason"] == "HEAT is not among the given conditions."


def test_start_takes_names_and_refuses_what_is_unknown_or_ambiguous():
    assert chemistry().reachability(start=["H2O"]).start == ("matter-h2o",)
    with pytest.raises(balance.DataError, match=r"no matter 'H20'.*H2O"):
        chemistry().reachability(start=["H20"])
    with pytest.raises(balance.DataError, match=r"no condition 'HAET'.*HEAT"):
        chemistry().reachability(conditions=["HAET"])
    twins = game("", "a b", fields={"a": {"formula": "P"}, "b": {"formula": "P"}})
    with pytest.raises(balance.DataError, match="Write 'a' or 'b'"):
        twins.reachability(start=["P"])


def test_summary_keeps_markup_as_text():
    html = game("A", "<b>x</b> a=A").reachability()._repr_html_()
    assert "1 of 2 matters" in html
    assert "&lt;b&gt;x" in html


def test_paper_chemis_lacks_its_condition(outside):
    found = balance.load_cards(outside / "paper-chemis" / "resources").reachability()
    assert list(found.reactions["reason"]) == ["No card in the deck supplies Ignite."]
    assert depths(found.matters) == {"Carbon": 0, "Oxygen": 0}


def test_menetools_depths(outside):
    model, expected = network(outside, "menetools")
    assert depths(model.reachability(expected["start"]).matters) == expected["depth"]


def test_nucleogenesis_unreachable_matters(outside):
    model, expected = network(outside, "nucleogenesis")
    matters = model.reachability(expected["start"]).matters
    assert sorted(matters.index[~matters["reachable"]]) == expected["unreachable"]
