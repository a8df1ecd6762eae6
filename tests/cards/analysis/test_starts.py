import pytest

import balance
from balance.cards.analysis.reachability.depths import likely_start
from tests.cards.analysis.games import game, network


def test_formulas_begin_from_their_atoms_with_every_condition():
    start = likely_start(game("", "H O H2 OH", "H2 > H H | HEAT", "H O > OH").card_set)
    assert (start.matters, start.conditions) == (["H", "O"], ["HEAT"])


@pytest.mark.parametrize("names", ["B C F", "ore bar nail"])
def test_other_networks_begin_from_what_nothing_yields(names):
    first, second, third = names.split()
    model = game("", names, f"{first} > {second}", f"{second} > {third}")
    assert likely_start(model.card_set).matters == [first]


@pytest.mark.parametrize("name", ["nucleogenesis", "menetools"])
def test_outside_networks_begin_where_their_authors_do(outside, name):
    model, expected = network(outside, name)
    assert set(likely_start(model.card_set).matters) == set(expected["start"])


def test_the_report_of_a_bare_network_says_where_it_begins(tmp_path):
    model = game("", "ore bar key", "ore > bar | HEAT", "bar key > key")
    page = balance.report(model, tmp_path / "report.html").read_text("utf-8")
    assert "we begin from 1 matter, those that no reaction yields" in page
    assert "The cheapest route to the deepest matter, bar" in page
    assert "key can be made only from itself" in page
    assert "smallest id" in page
    assert "mulligan" not in page
