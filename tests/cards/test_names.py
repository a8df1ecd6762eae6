"""English names beside Chinese ones."""

import pandas as pd
import pytest

import balance
from balance.cards.names import with_english
from tests.cards.analysis.games import chemistry


@pytest.mark.parametrize(
    ("name", "english", "shown"),
    [
        ("点燃", "Ignite", "点燃 (Ignite)"),
        ("点燃", "", "点燃"),
        ("点燃 Ignite", "Ignite", "点燃 Ignite"),
        ("H", "Hydrogen", "H"),
        ("Éclair", "Flash", "Éclair"),
    ],
)
def test_only_a_name_in_another_script_gets_its_english(name, english, shown):
    assert with_english(name, english) == shown


def test_the_english_name_is_shown_everywhere_but_in_the_data():
    game, shown = chemistry(), "提取 (Extract)"
    result = game.simulate(20)
    assert game.cards.loc["card-extract", ["name", "name_en"]].tolist() == ["提取", "Extract"]
    assert game.matters["name_en"].notna().all()
    assert result.cards.at["card-extract", "name"] == shown
    assert game.graph().nodes["card", "card-extract"]["name"] == shown
    assert game.parameter_specs["card-extract.count"].label == f"{shown}: copies"
    assert shown in set(game.counters()["defence_name"])
    assert any(
        result.replay(run)["text"].str.contains(shown, regex=False).any() for run in range(9)
    )


def test_a_sheet_names_its_english_column_as_it_likes_and_keeps_both_names(tmp_path):
    cards = pd.DataFrame({"名称": ["木", "火"], "英文名": ["Wood", "Fire"], "数量": [9, 9]})
    matters = pd.DataFrame({"名称": ["炭"], "English name": ["Coal"], "组成": ["木, Fire"]})
    game = balance.load({"cards": cards, "matters": matters})
    assert game.card_set.matters["炭"].composition == ("木", "火")
    assert game.cheapest_route("Coal")["name"].tolist() == ["炭 (Coal)"]
    assert game.react(["Coal"]).zone == game.react(["炭"]).zone == ["炭"]
    assert balance.load(game.save(tmp_path / "game.xlsx")).card_set == game.card_set
