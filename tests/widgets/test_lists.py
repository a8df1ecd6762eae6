"""Nothing is hidden: whole tables, searches by any name, and a network to explore."""

import html
import re

import pytest

import balance
from balance.widgets.parts import ListButton
from balance.widgets.search import matching
from tests.widgets.games import bundled, click, labels, submit, words_in_picture


def network(*reactions):
    """A game with no cards. Each reaction is 'A B > C', with its conditions after a second '>'."""
    sides = [[side.split() for side in f"{each} >".split(">")[:3]] for each in reactions]
    matters = {matter for left, right, _ in sides for matter in left + right}
    data = {
        "matters": [{"id": id} for id in sorted(matters)],
        "reactions": [
            {"id": f"r{number:02}", "reactants": left, "products": right, "conditions": needs}
            for number, (left, right, needs) in enumerate(sides)
        ],
    }
    return balance.load_cards(data)


def rows(panel):
    found = re.findall(r"<tr[^>]*>(<td.*?)</tr>", panel.wait().stage.page.value, re.DOTALL)
    return [
        [html.unescape(cell) for cell in re.findall("<td[^>]*>(.*?)</td>", row)] for row in found
    ]


def test_the_table_starts_with_all_that_switching_off_a_card_blocks(explore):
    game = bundled("chemistry")
    panel = explore(game, view="reachability")
    click(panel.stage.view.controls["Cards"], "Cl")
    click(panel.wait().stage.form_bar, "Table")
    before, after = (g.reachability().matters for g in (game, game.replace({"card-cl.count": 0})))
    blocked = set(before["name"][before["reachable"] & ~after["reachable"]])
    table = rows(panel)
    assert len(table) == len(game.matters) + len(game.reactions)
    assert len(blocked) > 12 and {row[0] for row in table[: len(blocked)]} == blocked


@pytest.mark.parametrize("game", ["outpost", "chemistry"])
def test_every_picture_has_its_table(explore, game):
    panel = explore(bundled(game), runs=10)
    views = [view for tab in panel.stage._tabs for view in tab.views]
    views = [view for view in views if view.applies(panel.model) and view.name != "problems"]
    for view in views:
        panel.show(view.name)
        if panel.wait().stage.form_bar.items:
            click(panel.stage.form_bar, "Table")
        assert rows(panel), view.name


def test_the_bench_suggests_all_that_would_react_and_nothing_shadowed(explore):
    game = network(*(f"A B{n} > C{n}" for n in range(12)), "A B0 > Shadowed", "A A > D > HEAT")
    panel = explore(game, view="bench")
    matters, conditions, _ = panel.stage.view.controls.values()
    matters.value, conditions.value = ("A",), ()
    assert dict(rows(panel)) == {f"B{n}": f"A + B{n} → C{n}" for n in range(12)}


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("C copies", "card-c.count"),
        ("c copies", "card-c.count"),
        ("carbon", "card-c.count"),
        ("点燃", "card-ignite.count"),
        ("水", "matter-h2o."),
        ("carbon dioxide damage", "matter-co2.damage_type"),
    ],
)
def test_a_parameter_is_found_by_any_name(explore, typed, first):
    search = explore(bundled("chemistry"), [], view="bench", runs=1).sidebar.search
    search.field.value = typed
    assert search.matches.items[0].key.startswith(first)


def test_case_tells_two_names_apart():
    items = [ListButton(name, name) for name in ("CO2", "Co", "CO")]
    assert [matching(typed, items)[0].key for typed in ("CO", "Co", "co2")] == ["CO", "Co", "CO2"]


def test_a_network_takes_a_list_and_conditions_into_its_report(explore, tmp_path):
    game = network("A B > C", "C > D > HEAT", "D E > F").with_rules(start=["A"], conditions=[])
    panel = explore(game)
    assert "1 of 6 matters" in words_in_picture(panel.wait())
    start, conditions, _ = panel.stage.view.controls.values()
    submit(start, "b, E; A, Z")
    assert labels(start.chosen) == ["A", "B", "E"] and "called Z." in start.complaint.value
    assert "4 of 6 matters" in words_in_picture(panel.wait())
    click(conditions, "HEAT")
    assert "6 of 6 matters" in words_in_picture(panel.wait())
    assert "6 of 6 matters" in panel.report(tmp_path / "r.html").read_text(encoding="utf-8")


def test_an_outside_network_opens_as_its_report_does(explore, outside):
    game = balance.load(outside / "reaction-networks" / "nucleogenesis.json")
    panel = explore(game).wait()
    assert "483 of 533 matters" in words_in_picture(panel) and "guess" in panel.stage.page.value
    start = panel.stage.view.controls["Start from"]
    start.clear.click()
    submit(start, "H C O")
    assert game.reachability(["H", "C", "O"]).headline in words_in_picture(panel.wait())
