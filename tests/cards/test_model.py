import pytest

import balance
from balance import DataError

GAME = {
    "name": "tiny",
    "cards": [{"id": "h", "name": "H", "count": 30, "mass": 1}],
    "matters": [{"id": "h2", "composition": ["H", "H"]}, {"id": "acid", "categories": "corrosive"}],
    "reactions": [{"id": "r.1", "reactants": ["h2"], "products": ["acid"]}],
}


def test_tables_keep_unknown_fields_and_resolve_damage():
    game = balance.load_cards(GAME)
    assert game.cards.loc["h", ["count", "mass"]].tolist() == [30, 1]
    assert game.matters["damage_type"].tolist() == [None, "CORROSION"]
    assert game.reactions.loc["r.1", "reactants"] == ["h2"]


def test_parameters_reach_cards_reactions_and_rules():
    changes = {"h.count": 20, "r.1.priority": 2, "rules.lasts.harmless": 3, "rules.actions.open": 0}
    game = balance.load_cards(GAME).replace(changes)
    assert game.parameters[list(changes)].to_dict() == changes
    assert game.settings == {"lasts": {"harmless": 3}, "actions": {"open": False}}


def test_the_first_deal_follows_the_hand_size_until_it_is_set():
    game = balance.load_cards(GAME).replace({"rules.hand_size": 6})
    assert game.parameters["rules.first_seat_deal"] == 6
    assert game.replace({"rules.first_seat_deal": 4}).rules.deals == (4, 6)


def test_rules_stand_alone_and_keywords_change_one_setting():
    game = balance.load_cards(GAME, {"health": 9})
    assert game.with_rules({"players": 3}).settings == {"players": 3}
    assert game.with_rules(players=3).settings == {"players": 3, "health": 9}


def test_a_saved_game_loads_back_equal_and_is_not_written_over(tmp_path):
    game = balance.load_cards(GAME)
    file = game.save(tmp_path / "tiny.json")
    assert balance.load(file) == game
    with pytest.raises(DataError, match="already exists"):
        game.save(file)


def test_a_negative_count_is_refused_but_one_in_the_data_stands_for_none():
    game = balance.load_cards(GAME).extend({"cards": [{"id": "x", "count": -1}]})
    with pytest.raises(DataError, match="from 0 to"):
        game.replace({"h.count": -1})
    assert game.parameters["x.count"] == 0
    assert game.replace(game.parameters).card_set == game.card_set


def test_health_is_that_of_the_public_client():
    game = balance.load_cards(GAME)
    assert game.parameters["rules.health"] == 4
    assert not any(line.startswith("health") for line in game.assumptions)


def test_the_bundled_matters_of_barred_kinds_have_the_flag():
    matters = balance.load(balance.example("chemistry")).matters.set_index("name")
    assert matters.loc[["Na2O2", "CH3OH", "C6H6"], "is_illegal_attack"].all()
