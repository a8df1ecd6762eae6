import pytest

from tests.cards.analysis.games import chemistry, game


@pytest.mark.parametrize(
    ("metric", "first"),
    [
        ("win_rate.seat1", "rules.first_seat_deal"),
        ("rounds", "rules.health"),
        ("play_rate.card-p", "card-p.count"),
        ("built.matter-p4", "card-p.count"),
        ("defended_rate.matter-agcl", "card-n.count"),
        ("fire_rate.reaction-c-o2-to-co", "reaction-c-o2-to-co.priority"),
        ("fire_rate.reaction-h2-cl2", "card-ignite.count"),
    ],
)
def test_the_obvious_lever_comes_first(metric, first):
    assert chemistry().levers([metric])[0] == first


def test_each_metric_has_its_turn():
    levers = chemistry().levers(["win_rate.seat1", "rounds", "play_rate.card-p"])
    assert levers[:3] == ["rules.first_seat_deal", "rules.health", "card-p.count"]


def test_the_general_ranking_holds_parameters_once_each_and_never_the_players():
    model = chemistry()
    levers = model.levers()
    assert levers == model.levers(["no such metric"])
    assert len(set(levers)) == len(levers)
    assert {f"{card}.count" for card in model.cards.index} < set(levers)
    assert set(levers) <= set(model.parameters.index) - {"rules.players"}
    assert {"rules.health", "card-o.count"} <= set(levers[:4])


def test_an_id_may_hold_dots():
    assert game("A v1.2.count", "a=A").levers(["play_rate.v1.2.count"])[0] == "v1.2.count.count"
