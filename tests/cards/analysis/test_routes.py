from collections import Counter

import pytest

import balance
from balance.cards.analysis.reachability.routes import cheapest_route
from tests.cards.analysis.games import chemistry, game, network, random_games
from tests.reference.reachability import reachable


def follow(route):
    """The matters left after the route, each step of which must find its inputs."""
    zone = Counter()
    for step in route.itertuples():
        inputs = Counter(step.inputs * step.times)
        assert inputs <= zone
        zone = zone - inputs + Counter(step.outputs * step.times)
    return zone


def test_fewer_cards_beat_fewer_steps():
    model = game("A:9 Fire:1:HEAT,IGNITE", "a=A b z=A,A,A", "a > b", "b > z | HEAT IGNITE")
    route = model.cheapest_route("z")
    assert list(route["id"]) == ["a", "r1", "r2"]
    assert list(route["action"]) == ["build", "react", "react"]
    assert list(route["spent"]) == [("A",), (), ("Fire",)]


def test_fewer_steps_break_a_tie():
    assert list(game("A", "a=A z=A", "a > z").cheapest_route("z")["id"]) == ["z"]


def test_both_products_of_one_firing_are_used():
    route = game("A", "a=A x y z", "a > x y", "x y > z").cheapest_route("z")
    assert list(route["times"]) == [1, 1, 1]


def test_a_doubling_chain_is_counted_and_not_spelt_out():
    matters = "m0=A " + " ".join(f"m{number}" for number in range(1, 81))
    model = game("A", matters, *(f"m{number} m{number} > m{number + 1}" for number in range(80)))
    route = model.cheapest_route("m80")
    assert (len(route), route.at[1, "cards"]) == (81, 2**80)


def test_a_reactant_is_yielded_when_the_deck_cannot_build_both():
    model = game("A:3 C", "a=A,A b=A,A c=C,C,C z", "a b > z", "c > a")
    assert set(model.cheapest_route("z")["id"]) == {"b", "c", "r2", "r1"}


def test_a_shadowed_reaction_is_the_last_resort():
    data = "A B", "a=A b=B,B y z", "a > y | | 1", "a > z"
    assert list(game(*data, "b > z").cheapest_route("z")["id"]) == ["b", "r3"]
    assert list(game(*data).cheapest_route("z")["shadowed_by"]) == ["", "r1"]


def test_every_reachable_matter_has_a_route_that_can_be_followed():
    for model in random_games(60):
        for matter in reachable(model.card_set, model.rules)[0]:
            assert follow(model.cheapest_route(matter))[matter]


def test_a_blocked_matter_says_why():
    with pytest.raises(balance.DataError, match=r"no route to P4. It takes 4 P \(the deck has 3"):
        chemistry().cheapest_route("P4")


def test_a_route_from_a_start(outside):
    model, expected = network(outside, "menetools")
    route = cheapest_route(model.card_set, model.rules, "M_G_c", expected["start"])
    assert follow(route) == {"M_G_c": 1, "M_H_c": 1}
    assert route.set_index("id").at["M_C_c", "times"] == 2


def test_a_discovery_that_is_kept_is_made_once_and_may_change_the_route():
    doubling = "a a > b", "b b > c", "c c > z"
    chain = "a > p", "p > q", "q > r", "r > s", "s > z"
    model = game("", "a b c p q r s z", *doubling, *chain, start=["a"])
    assert model.cheapest_route("z")["id"].tolist() == ["a", "r4", "r5", "r6", "r7", "r8"]
    kept = model.cheapest_route("z", kept=True)
    assert kept[["id", "times"]].to_numpy().tolist() == [["a", 1], ["r1", 1], ["r2", 1], ["r3", 1]]


def test_a_kept_route_has_all_that_it_uses_and_never_costs_more():
    for model in random_games(60):
        for matter in model.reachability().matters.query("reachable").index:
            kept, known = model.cheapest_route(matter, kept=True), set()
            for step in kept.itertuples():
                assert known >= set(step.inputs)
                known.update(step.outputs)
            assert matter in known
            assert kept["cards"].sum() <= model.cheapest_route(matter)["cards"].sum()
