import pytest

import balance
from balance.errors import DataError
from tests.cards.analysis.games import chemistry, game, network


def test_formulas_begin_from_their_atoms_with_every_condition():
    reach = game("", "H O H2 OH", "H2 > H H | HEAT", "H O > OH").reachability()
    assert (reach.start, reach.conditions) == (("H", "O"), {"HEAT"})


@pytest.mark.parametrize("names", ["B C F", "ore bar nail"])
def test_other_networks_begin_from_what_nothing_yields(names):
    first, second, third = names.split()
    model = game("", names, f"{first} > {second}", f"{second} > {third}")
    assert model.reachability().start == (first,)


def crafting(name, *more):
    """Items 1 to 3 are raw, and the last three are made only from one another."""
    items = [name.format(number) for number in range(1, 121)]
    made = [f"{items[at % 3]} {items[at // 2]} > {items[at]}" for at in range(3, 117)]
    circle = [f"{items[at]} > {items[117 + (at + 1) % 3]}" for at in range(117, 120)]
    return game("", " ".join(items), *made, *circle, *more)


@pytest.mark.parametrize(
    "model",
    [
        crafting("I{}"),  # which read as formulas of iodine
        crafting("item{}", "item50 > item1", "item60 > item2 item3"),  # with recycling
    ],
)
def test_a_crafting_game_begins_from_its_raw_materials_and_keeps_its_faults(model):
    reach = model.reachability()
    assert (len(reach.start), reach.matters["reachable"].sum()) == (3, 117)
    assert "That is a guess" in model.assumptions[0]
    assert "117 of 120 matters" in model.findings.set_index("code").at["no-cards", "reason"]


@pytest.mark.parametrize("name", ["nucleogenesis", "menetools"])
def test_outside_networks_begin_where_their_authors_do(outside, name):
    model, expected = network(outside, name)
    assert set(model.reachability().start) == set(expected["start"])


def smithy(**rules):
    return game("", "ore bar nail gem", "ore > bar | HEAT", "bar > nail | HAMMER", **rules)


def test_the_start_of_the_rules_holds_for_every_study_and_the_audit():
    model = smithy(start="ore", conditions=["heat"])
    assert set(model.blocked().index) == {"nail", "gem", "r2"}
    assert model.knockouts().at["ore", "lost_matters"] == ("bar",)
    assert model.cheapest_route("bar")["id"].tolist() == ["ore", "r1"]
    assert set(model.findings["code"]) == {"missing-condition", "no-source"}
    assert not any("guess" in each or "condition" in each for each in model.assumptions)
    assert model.reachability(["gem"]).start == ("gem",)


def test_the_start_is_kept_by_an_export_and_the_template(tmp_path):
    model = smithy(start=["ore"], conditions=[])
    assert balance.load(model.export(tmp_path / "out")).rules == model.rules
    (tmp_path / "rules.toml").write_text(model.template(), "utf-8")
    assert model.with_rules(tmp_path / "rules.toml").rules.start == ("ore",)


def test_a_start_that_names_nothing_is_refused_at_once():
    with pytest.raises(DataError, match=r"start: there is no matter 'oer'. Did you mean 'ore'"):
        smithy(start=["oer"])


def test_matches_and_defences_go_by_the_deck_whatever_the_start():
    model = chemistry().with_rules(start=["H2"])
    assert len(model.counters()) == len(chemistry().counters())
    assert model.simulate(20).reactions.equals(chemistry().simulate(20).reactions)


def test_the_report_of_a_bare_network_says_where_it_begins(tmp_path):
    model = game("", "ore bar key", "ore > bar | HEAT", "bar key > key")
    page = balance.report(model, tmp_path / "report.html").read_text("utf-8")
    assert "we begin from 1 matter, those that no reaction yields" in page
    assert "The cheapest route to bar" in page
    assert "key can be made only from itself" in page
    assert "smallest id" in page
    assert "mulligan" not in page
