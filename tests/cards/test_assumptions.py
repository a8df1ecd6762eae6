from balance.cards.formats.sources import read_card_set
from balance.cards.rules import ACTIONS, Damage, Lasts, Rules, read_rules
from balance.cards.rules.assumptions import ASSUMED, SETTINGS, assumptions

NO_MATTERS = read_card_set({"cards": [{"id": "H"}]})


def named(cards, **settings):
    sentences = assumptions(cards, read_rules(settings)[0])
    return [sentence.partition(":")[0] for sentence in sentences if " = " in sentence]


def test_the_table_has_every_setting():
    tables = {"damage": Damage.model_fields, "lasts": Lasts.model_fields, "actions": ACTIONS}
    nested = {f"{table}.{key}" for table, keys in tables.items() for key in keys}
    top = Rules.model_fields.keys() - {
        *tables,
        "categories",
        "targets",
        "start",
        "conditions",
        "seat1",
        "seat2",
        "seat3",
        "seat4",
    }
    assert SETTINGS.keys() == top | nested


def test_each_assumed_setting_is_named_with_its_value():
    listed = named(NO_MATTERS, hand_size=7)
    assert [entry.partition(" = ")[0] for entry in listed] == list(ASSUMED)
    assert {"mulligan = 3", "first_seat_deal = 7", 'priority = "highest"'} <= set(listed)
    assert not any(entry.startswith(("draw =", "players")) for entry in listed)


def test_a_setting_that_is_given_is_no_longer_assumed_even_at_its_default():
    gone = set(named(NO_MATTERS)) - set(named(NO_MATTERS, mulligan=3, lasts={"POISONING": 3}))
    assert gone == {"mulligan = 3", "lasts.POISONING = 2"}


def test_our_categories_are_listed_only_where_they_decide():
    matters = [
        {"id": "a", "categories": ["Toxic", "strong_acid", "salt", "glittery"]},
        {"id": "b", "categories": ["strong_base"], "damage_type": "GENERAL"},
    ]
    cards = read_card_set({"cards": [{"id": "H"}], "matters": matters})
    assert set(named(cards)) - set(named(NO_MATTERS)) == {'categories.toxic = "POISONING"'}
    assert any("no damage: glittery and salt" in line for line in assumptions(cards, Rules()))
    assert named(cards, categories={"TOXIC": "harmless"}) == named(NO_MATTERS)
