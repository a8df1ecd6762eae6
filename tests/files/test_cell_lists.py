from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from balance.errors import DataError
from balance.files.cell_lists import cell_items, cell_names
from balance.files.opening import memory_tree


def cell(text):
    return memory_tree(text, "data").top


def items(text):
    return [(item.name, item.amount.number()) for item in cell_items(cell(text))]


@pytest.mark.parametrize(
    "text",
    [
        "2 Wood + 3 Stone",
        "2Wood+3Stone",
        "Wood x2, Stone x3",
        "Wood X 2\nStone X 3",
        "Wood:2; Stone:3;",
        "Wood=2|Stone=3",
        "Wood:2,Stone:3",
        "Wood×2，Stone×3",
        "Wood*2、Stone*３",
        "2x Wood, 3 × Stone",
        "2 Wood and 3 Stone",
        "2 de Wood et 3 de Stone",
        "Wood x2 Stone x3",
        "Wood: 2 Stone: 3",
        "Wood*2 and Stone*3",
        "2xWood,3xStone",
        "Wood (2) & Stone (x3)",
        ["2 Wood", "3 Stone"],
    ],
)
def test_ways_to_write_one_list(text):
    assert items(text) == [("Wood", 2), ("Stone", 3)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("木材x2，3石头", [("木材", 2), ("石头", 3)]),
        ("Flax, 2 Box, Wax x3, 4 Xenon", [("Flax", 1), ("Box", 2), ("Wax", 3), ("Xenon", 4)]),
        ("2 H2,1 O2", [("H2", 2), ("O2", 1)]),
        ("Na+ + 2 Cl-", [("Na+", 1), ("Cl-", 2)]),
        ("1,5 Blé + 1 200 Or", [("Blé", 1.5), ("Or", 1200)]),
        ("1001:2,1002:3", [("1001", 2), ("1002", 3)]),
        ("2 Uranium 235, U-238", [("Uranium 235", 2), ("U-238", 1)]),
        ("木材100 石头50", [("木材", 100), ("石头", 50)]),
        ("2水和1种子", [("水", 2), ("种子", 1)]),
        ("2水 1种子", [("水", 2), ("种子", 1)]),
        ("1001#2|1002_3", [("1001", 2), ("1002", 3)]),
        ("1.5k Gold + 2万金币 + 2K", [("Gold", 1500), ("金币", 20_000), ("K", 2)]),
        ("2 Salt and Pepper, 3 Tier 2 Kit", [("Salt and Pepper", 2), ("Tier 2 Kit", 3)]),
        ("Gear 2 kit x3, 3D printer x1", [("Gear 2 kit", 3), ("3D printer", 1)]),
        ("2K (s) + 2Na (s)", [("K (s)", 2), ("Na (s)", 2)]),
        ("none", []),
    ],
)
def test_names_with_digits_and_signs(text, expected):
    assert items(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Wood 2",
        "木材2",
        "12",
        "1,200 Gold",
        "1-3 Ore",
        "1/2 Ore",
        "2 Ore or 1 Gem",
        "2 Ore 1 Gem",
        "2 Ore or Gem",
        "2 Ore (max 9)",
        "3D printer",
        "TBD",
    ],
)
def test_two_readings_are_an_error(text):
    with pytest.raises(DataError, match="could"):
        items(text)


def test_a_chance():
    (item,) = cell_items(cell("Gem x2 (0.7%)"))
    assert (item.name, item.probability.number(percent=True)) == ("Gem", 0.007)


def test_names():
    assert cell_names(cell("school, lab 2；工坊")) == ["school", "lab 2", "工坊"]


@given(st.text("12.,;:+-x×*()%@ \n木Wo²١", max_size=14))
def test_any_text_is_a_list_or_a_data_error(text):
    with suppress(DataError):
        assert all(isinstance(amount, float) for _, amount in items(text))
