import pytest

from balance.cards.rules import Rules, read_rules
from balance.cards.rules.damage import damage_points, damage_type, settlements
from balance.cards.spec import Matter
from balance.errors import DataError
from tests.cards.engine.games import matter, rules_of


def test_a_file_sets_numbers_switches_and_tables(tmp_path):
    file = tmp_path / "rules.toml"
    file.write_text(
        'Players = 4\nteams = [[1, 3], [2, 4]]\npriority = "Lowest"\nfirst_seat_deal = 6\n'
        '[damage]\ngeneral = 3\n[categories]\nsalt = "poisoning"\ntoxic = "harmless"\n'
        "[actions]\nheal = false\n[actions.seat2]\nheal = true\nopen = false\n",
        "utf-8",
    )
    rules, _ = read_rules(file)
    assert (rules.team_of, rules.deals, rules.priority) == ((0, 1, 0, 1), (6, 8, 8, 8), "lowest")
    assert (rules.damage.GENERAL, rules.damage.POISONING) == (3, 1)
    assert [rules.actions.allows("heal", seat) for seat in (1, 2)] == [False, True]
    assert [rules.actions.allows("open", seat) for seat in (1, 2)] == [True, False]
    assert read_rules(rules.as_written())[0] == rules


def test_the_first_deal_stops_at_the_hand_limit():
    assert rules_of(hand_size=5, first_seat_deal=8).deals == (5, 5)


def test_one_number_sets_all_three_kinds_of_damage():
    damage = rules_of(damage=3).damage
    assert (damage.GENERAL, damage.POISONING, damage.CORROSION) == (3, 3, 3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"helth": 3}, "health"),
        ({"players": 5}, "players"),
        ({"hand_size": 31}, "hand_size"),
        ({"lasts": {"GENERAL": 0}}, "GENERAL"),
        ({"teams": [[1, 2]]}, "two or more"),
        ({"players": 3, "teams": [[1], [2]]}, "seats 1 to 3"),
        ({"actions": {"atack": False}}, "attack"),
        ({"categories": {"toxic": "poisonin"}}, "CORROSION or harmless"),
    ],
)
def test_unusable_rules_are_refused(settings, message):
    with pytest.raises(DataError, match=message):
        rules_of(**settings)


def test_an_explicit_null_is_harmless_unless_the_rules_say_otherwise():
    cyanide = Matter("m", "m", categories=("Cyanide",), declares_damage=True)
    assert damage_type(cyanide, Rules()) is None
    assert damage_type(cyanide, rules_of(null_damage_is_harmless=False)) == "POISONING"


def test_the_rules_extend_and_override_the_categories():
    rules = rules_of(categories={"Salt": "general", "toxic": "harmless"})
    assert damage_type(matter("m", categories=("salt",)), rules) == "GENERAL"
    assert damage_type(matter("m", categories=("toxic",)), rules) is None


@pytest.mark.parametrize(
    ("fields", "points", "lasts"),
    [
        ({"damage": "GENERAL", "corrosion_strength": "strong"}, 1, 1),
        ({"damage": "POISONING"}, 1, 2),
        ({"damage": "CORROSION"}, 1, 1),
        ({"damage": "CORROSION", "corrosion_strength": "Strong"}, 2, 1),
        ({}, 0, 2),
        ({"is_harmless_gas": True}, 0, 1),
        ({"is_generated_water": True}, 0, 1),
    ],
)
def test_default_damage_and_settlements(fields, points, lasts):
    each = matter("m", **fields)
    assert (damage_points(each, Rules()), settlements(each, Rules())) == (points, lasts)
