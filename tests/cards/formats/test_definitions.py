import contextlib
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from balance import limits
from balance.cards.audit.definitions import definitions
from balance.cards.formats.saving import one_file
from balance.cards.formats.sources import read_card_set
from balance.cards.rules import Rules
from balance.cards.spec import Card, Reaction
from balance.errors import DataError
from tests.cards.formats.games import codes, refusal, small_game

CLEAN = read_card_set(small_game())


def test_fields_defaults_and_references():
    assert CLEAN.name == "Petit jeu 化学"
    assert CLEAN.info["uuid"] == "0001"
    assert CLEAN.cards["card-o"] == Card("card-o", "O", "atom", count=4)
    assert CLEAN.cards["card-h"].fields["rarity"] == {"tier": "rare"}
    assert CLEAN.matters["o2"].composition == ("card-o", "card-o")
    assert [key for key, matter in CLEAN.matters.items() if matter.declares_damage] == ["o2"]
    assert CLEAN.reactions["burn"] == Reaction(
        "burn", ("h2", "o2"), ("eau-oxygénée",), ("IGNITE",), 1
    )
    assert not codes(CLEAN)


@pytest.mark.parametrize(
    ("kind", "position", "changes"),
    [
        ("cards", 0, {"count": "6"}),
        ("cards", 0, {"count": 6.0}),
        ("cards", 0, {"type": "ATOM."}),
        ("cards", 0, {"count": " 6.0 "}),
        ("cards", 0, {"count": np.int64(6)}),
        ("cards", 0, {"id": " card-h ", "name": "H "}),
        ("cards", 1, {"count": None, "effects": None, "pic": None, "category": None}),
        ("cards", 1, {"count": "", "effects": ""}),
        ("cards", 2, {"effects": ["IGNITE", "", None, "HEAT", "IGNITE"]}),
        ("matters", 0, {"is_harmless_gas": "true", "special": None, "state": None}),
        ("matters", 0, {"is_harmless_gas": 1, "is_illegal_attack": ""}),
        ("matters", 0, {"composition": ("H", " H")}),
        ("matters", 2, {"categories": "corrosive"}),
        ("reactions", 0, {"conditions": "IGNITE", "priority": "1.0"}),
        ("reactions", 0, {"products": "eau-oxyge\u0301ne\u0301e"}),
        ("reactions", 1, {"conditions": None, "priority": None}),
    ],
)
def test_another_way_of_typing_a_field(kind, position, changes):
    game = small_game()
    game[kind][position].update(changes)
    assert read_card_set(game) == CLEAN


def test_keys_in_capitals():
    game = {
        key.title(): [{name.upper(): field for name, field in item.items()} for item in value]
        if isinstance(value, list)
        else value
        for key, value in small_game().items()
    }
    assert read_card_set(game) == CLEAN


def test_a_list_may_be_one_item_or_a_table_by_id():
    game = small_game()
    game["cards"] = {card.pop("id"): card for card in game["cards"]}
    assert read_card_set(game) == CLEAN
    assert list(read_card_set({"cards": {"id": "x", "count": 1}, "matters": None}).cards) == ["x"]


def test_a_dict_is_copied():
    game = small_game()
    cards = read_card_set(game)
    game["cards"][0]["rarity"]["tier"] = "common"
    assert cards.cards["card-h"].fields["rarity"] == {"tier": "rare"}


def test_a_matter_without_composition_is_the_card_of_its_id():
    matters = [{"id": "C", "composition": []}, {"id": "CO2"}]
    cards = read_card_set({"cards": [{"id": "C"}], "matters": matters})
    assert [matter.composition for matter in cards.matters.values()] == [("C",), ()]


def test_a_name_in_any_locale_finds_its_card_and_letter_case_counts():
    card = {"id": "c", "name": {"zh-CN": "钴", "fr": "Cobalt", "en-US": "Co"}}
    cards = read_card_set({"cards": [card], "matters": {"id": "m", "composition": ["钴", "CO"]}})
    assert cards.cards["c"].name == "Co"
    assert cards.matters["m"].composition == ("c", "CO")


def test_a_shared_card_name_is_refused_only_where_it_is_used():
    game = small_game()
    game["cards"].append({"id": "card-h-foil", "name": "H"})
    assert "'H' is ambiguous: it names the cards card-h and card-h-foil" in refusal(game)
    assert len(read_card_set({"cards": game["cards"]}).cards) == 4


def test_all_faults_are_told_at_once():
    game = small_game()
    game["cards"][0]["count"] = 2.5
    game["cards"] += [{"id": "card-o"}, {"name": "X"}, 7]
    game["matters"][0].update(damage_type="BURN", composition={"H": 2})
    game["reactions"][0]["priority"] = float("inf")
    message = refusal(game)
    assert message.startswith("7 problems")
    for expected in (
        "cards 1 (card-h), count",
        "'card-o' is used twice: here and in cards 2",
        "cards 5: has no id",
        "cards 6: should be a table",
        "matters 1 (h2), damage_type",
        "composition: should be a list of names",
        "reactions 1 (burn), priority",
    ):
        assert expected in message


@pytest.mark.parametrize(
    ("game", "expected"),
    [
        ({}, "holds no cards"),
        ({"cards": "H"}, "should be a list"),
        ({"cards": [{"id": "a", "count": True}]}, "not true or false"),
        ({"cards": [{"id": "a", "count": 10**30}]}, "less than or equal to 10000"),
        ({"cards": [{"id": "a", "count": 6000}, {"id": "b", "count": 6000}]}, "12,000 cards"),
        ({"cards": [{"id": n} for n in range(limits.CARD_KINDS + 1)]}, "limit of 2,000"),
        ({"matters": [{"id": "m", "composition": ["H"] * 1001}]}, "limit of 1,000"),
        ({"cards": [{"id": "a", "art": object()}]}, "not plain data"),
        ({"cards": [], "deep": json.loads("[" * 70 + "]" * 70)}, "nested"),
        (None, "a folder, a file, a URL, a dict or DataFrames"),
        ("~nobody-at-all.json", "cannot be read"),
    ],
)
def test_unusable_games(game, expected):
    assert expected in refusal(game)


def test_a_misspelt_list_is_noticed():
    game = small_game()
    game["reactons"] = game.pop("reactions")
    assert codes(read_card_set(game)) == [("unread-list", "reactons")]


def test_pictures_are_held_against_the_asset_list():
    game = small_game()
    game["cards"][0]["pic"] = game["cards"][1]["pic"] = "pic-gaz"
    assert not codes(read_card_set(game))
    game["assets"] = {"pics": {"pic-gas": "gas.png", "card-点燃": "fire.png"}}
    cards = read_card_set(game)
    assert codes(cards) == [("unknown-picture", "pic-gaz"), ("unused-picture", "pic-gas")]
    message = next(definitions(cards, Rules())).message
    assert "of H and O" in message
    assert "'pic-gas'?" in message
    mended = read_card_set({"cards": [{"id": "n", "pic": "pic-gas"}]}, base=cards)
    assert codes(mended) == [("unknown-picture", "pic-gaz")]


def test_a_count_beyond_any_whole_number_is_too_large():
    with pytest.raises(DataError, match="count: is too large"):
        read_card_set({"cards": [{"id": "H", "count": 1e30}]})


def test_a_reaction_may_name_a_matter_by_its_formula_if_no_other_has_it():
    ozone = {"id": "ozone", "formula": "O3"}
    made = {"id": "made", "reactants": ["h2"], "products": ["O3"]}
    both = read_card_set({"matters": [ozone], "reactions": [made]}, base=CLEAN)
    assert both.reactions["made"].products == ("ozone",)
    twins = {"matters": [ozone, {**ozone, "id": "ring"}], "reactions": [made]}
    with pytest.raises(DataError, match="ozone and ring"):
        read_card_set(twins, base=CLEAN)


def test_an_expansion_and_its_base_refer_to_each_other():
    game = small_game()
    game["matters"].append({"id": "n2", "composition": ["N", "N"]})
    base = read_card_set(game)
    expansion = {
        "name": "Nitrogen",
        "cards": [{"id": "card-n", "name": "N"}],
        "matters": [{"id": "nh3", "composition": ["N", "H", "H", "H"]}],
        "reactions": [{"id": "haber", "reactants": ["n2", "h2"], "products": ["nh3"]}],
    }
    both = read_card_set(expansion, base=base)
    assert both.name == base.name
    assert both.matters["nh3"].needs == {"card-n": 1, "card-h": 3}
    assert both.matters["n2"].needs == {"card-n": 2}
    assert both.is_sound(both.reactions["haber"])
    assert base == read_card_set(game)
    assert "the game that this one extends" in refusal(expansion, base=both)


_KEYS = st.sampled_from(
    ["id", "ID", "name", "count", "effects", "composition", "damage_type", "reactants", "priority"]
)
_ATOMS = (
    st.sampled_from(["", " ", "a", "b", "1", "\ud800", None, True]) | st.integers() | st.floats()
)
_VALUES = st.recursive(
    _ATOMS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=2)
)


@given(st.sampled_from(["cards", "matters", "reactions"]), _KEYS, _VALUES)
def test_any_value_is_refused_clearly_or_survives_saving(kind, key, value):
    game = small_game()
    game[kind][0][key] = value
    cards = None
    with contextlib.suppress(DataError):
        cards = read_card_set(game)
    assert cards is None or read_card_set(json.loads(one_file(cards).encode())) == cards
