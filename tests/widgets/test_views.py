"""Every view of either kind of game, and its controls."""

from dataclasses import replace

import pytest

import balance
from balance import DataError
from tests.widgets.games import bundled, click, labels, shop, submit, village, words_in_picture

TITLES = {
    "outpost": {
        "penurie_rates": "Shortage rates",
        "shortage_causes": "Shortages",
        "pool_saturation": "Pool saturation",
        "pool_levels": "90 % of runs",
        "state_timeline": "tick by tick",
        "run_levels": "one run",
        "state_shares": "time goes",
        "readiness": "Readiness",
    },
    "chemistry": {
        "card_frequency": "exact",
        "win_lift": "Win lift",
        "idle_cards": "Idle cards",
        "reaction_reachability": "can be reached",
        "seats": "Match length",
    },
}


@pytest.mark.parametrize(
    ("game", "change"), [("outpost", {"residents": 9}), ("chemistry", {"rules.health": 6})]
)
def test_every_picture_is_drawn_into_the_one_image(explore, game, change):
    panel = explore(bundled(game))
    panel.set(change)
    for view, title in TITLES[game].items():
        panel.show(view)
        assert panel.wait().stage.page.value == ""
        assert title in words_in_picture(panel)


def test_tabs_open_by_click_and_remember_their_view(explore):
    stage = explore(village()).stage
    assert "Readiness" not in labels(stage.tab_bar)
    click(stage.view_bar, "By cause")
    click(stage.tab_bar, "Chain")
    assert stage.view.name == "chain"
    click(stage.tab_bar, "Shortages")
    assert stage.view.name == "shortage_causes"


def test_a_run_beyond_the_quick_estimate_is_drawn_once_it_is_played(explore):
    panel = explore(bundled("colony"), view="run_levels", runs=400)
    panel.stage.view.controls["Run"].value = 399
    panel.set("B_POMPE.count", 4)
    assert panel.wait().stage.page.value == ""
    assert "run 399" in words_in_picture(panel)


def test_the_chain_can_be_focused(explore):
    panel = explore(village(), view="chain")
    panel.stage.view.controls["Focus"].label = "Puits"
    assert "<balance-graph>" in panel.wait().stage.page.value
    click(panel.stage.form_bar, "Picture")
    assert "around Puits" in words_in_picture(panel.wait())


def test_cards_and_conditions_switch_off_in_the_picture_alone(explore):
    game = bundled("chemistry")
    panel = explore(game, opener=balance.widgets.reaction_reachability)
    controls = panel.stage.view.controls
    click(controls["Cards"], "Cl")
    without = game.replace({"card-cl.count": 0})
    assert without.reachability().headline in words_in_picture(panel.wait())
    click(controls["Conditions"], "HEAT")
    colder = without.reachability(conditions=game.reachability().conditions - {"HEAT"})
    assert colder.headline != without.reachability().headline
    assert colder.headline in words_in_picture(panel.wait())
    assert panel.model is game

    click(controls["Cards"], "Cl")
    controls["Focus"].search.field.value = "nh3"
    controls["Focus"].search.matches.children[0].click()
    assert "<balance-graph>" in panel.wait().stage.page.value
    click(panel.stage.form_bar, "Picture")
    assert "leads to NH3" in words_in_picture(panel.wait())


def test_the_bench_reacts_to_what_is_dropped_in_and_taken_out(explore):
    panel = explore(bundled("chemistry"), view="bench").wait()
    matters, conditions, defence = panel.stage.view.controls.values()
    matters.clear.click()
    submit(matters, "H2, O2")
    conditions.value = ()
    submit(conditions, "点燃")
    panel.wait()
    assert "<b>H2 + O2 → H2O [IGNITE]</b>" in panel.stage.page.value
    matters.search.field.value = "Na"
    matters.search.matches.children[0].click()
    assert "<b>NaOH</b> corrosion" in panel.wait().stage.page.value
    defence.value = True
    assert "<b>NaOH</b> corrosion" not in panel.wait().stage.page.value
    click(conditions.chosen, "IGNITE")
    click(matters.chosen, "Na")
    assert "<td>IGNITE</td>" in panel.wait().stage.page.value


def test_one_match_is_told(explore):
    panel = explore(bundled("chemistry"), view="match")
    panel.stage.view.controls["Match"].value = 7
    assert panel.wait().stage.page.value.count("<tr>") == 1 + len(panel.result.replay(7))


def test_a_game_without_cards_keeps_its_static_views_and_says_why(explore):
    whole = bundled("chemistry")
    game = replace(whole, card_set=replace(whole.card_set, cards={}))
    panel = explore(game).wait()
    assert "cannot be played" in panel.live.numbers.value
    start = [id for id, matter in game.card_set.matters.items() if matter.name in ("H2", "O2")]
    panel.stage.view.controls["Start from"].value = tuple(start)
    assert "3 of 133 matters" in words_in_picture(panel.wait())
    for view, said in [
        ("bench", "What reacts"),
        ("seats", "can be played"),
        ("problems", "In the data"),
    ]:
        panel.show(view)
        assert said in panel.wait().stage.page.value
    with pytest.raises(DataError):
        _ = panel.result


def test_a_deck_too_small_to_deal_offers_the_sliders_that_mend_it(explore):
    game = bundled("chemistry")
    counts = {f"{card}.count": 0 for card in game.card_set.cards}
    panel = explore(game.replace(counts | {"card-h.count": 5, "card-cl.count": 5})).wait()
    assert panel.stage.view.name == "reaction_reachability"
    panel.sidebar.sliders["rules.hand_size"].handle.value = 3
    panel.show("frequency")
    assert panel.result.runs == 50 and "simulated" in words_in_picture(panel)


def test_a_deck_slid_to_nothing_says_why_and_comes_back(explore):
    game = bundled("chemistry")
    panel = explore(game)
    panel.set({f"{card}.count": int(card == "card-h") for card in game.card_set.cards})
    assert "cannot be played" in panel.wait().live.numbers.value
    assert panel.stage.page.value == "" and "Card frequency" in words_in_picture(panel)
    panel.reset()
    assert panel.result.runs == 50 and "win rate" in panel.live.numbers.value


@pytest.mark.parametrize(
    ("game", "name"),
    [
        ("colony", "pool_saturation"),
        ("colony", "penurie_rates"),
        ("chemistry", "reaction_reachability"),
        ("chemistry", "card_frequency"),
    ],
)
def test_each_headline_view_is_a_widget_of_its_own(explore, game, name):
    panel = explore(bundled(game), opener=getattr(balance.widgets, name)).wait()
    assert panel.stage.view.name == name and len(panel.stage.tab_bar.items) == 1
    assert panel.sidebar.sliders and panel.stage.page.value == ""


def test_the_pace_tab_searches_for_plans(explore):
    panel = explore(shop(), view="building_values")
    assert "Stall" in words_in_picture(panel.wait())
    panel.show("strategy_findings")
    assert "No good plan buys Statue" in panel.wait().stage.page.value
