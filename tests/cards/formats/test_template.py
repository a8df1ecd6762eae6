import re
import tomllib

import pytest

from balance.cards.formats.sources import read_card_set
from balance.cards.formats.template import rules_template
from balance.cards.rules import Rules, read_rules
from balance.cards.rules.assumptions import ASSUMED, SETTINGS, assumptions, is_set, value_of
from balance.cards.rules.damage import CATEGORIES

CARDS = read_card_set({"matters": [{"id": "m", "categories": ["toxic", "salt"]}]})

GIVEN = {
    "players": 4,
    "teams": [[1, 3], [2, 4]],
    "health": 4,
    "priority": "lowest",
    "max_attacks": 2,
    "seat3": {"extra_draw": -1},
    "damage": {"POISONING": 3},
    "actions": {"heal": False, "seat2": {"attack": False}},
    "categories": {"Toxic": "harmless", '剧毒 "x"': "POISONING"},
    "targets": {"play_rate.点燃": {"min": 0.1}, "rounds": {"min": 5, "max": 9}},
}


def loaded(text):
    return read_rules(tomllib.loads(text))[0]


@pytest.mark.parametrize("given", [{}, GIVEN])
def test_it_loads_as_the_same_rules_with_the_same_assumptions(given):
    rules = read_rules(given)[0]
    again = loaded(rules_template(rules))
    assert again.model_dump() == rules.model_dump()
    assert assumptions(CARDS, again) == assumptions(CARDS, rules)


def test_every_commented_setting_loads_once_uncommented():
    text = rules_template(Rules())
    rules = loaded(re.sub(r'^# (?=[\w".]+ = |\[actions\.|\[seat)', "", text, flags=re.MULTILINE))
    assert all(is_set(rules, name) for name in SETTINGS)
    assert all(value_of(rules, name) == value_of(Rules(), name) for name in SETTINGS)
    assert rules.categories == CATEGORIES
    assert len(rules.targets) == 2
    assert text.count(". [assumed]") == len(ASSUMED)
