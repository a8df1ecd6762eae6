import re
import tomllib
from dataclasses import replace

import pytest

import balance
from balance.economy.formats.template import scenario_template
from tests.economy.formats.samples import building, effect, facility

ODD = [
    building('a."b"\\\n[x]', effect("check", 0.5, "科技 1"), effect(cible="bière\x7f")),
    facility("农场 🌾", dailyConsumption={"type": "a.b", "amount": 1}, requiresOperator=True),
]


@pytest.fixture(params=["colony", "outpost", "odd"])
def economy(request):
    source = ODD if request.param == "odd" else balance.example(request.param)
    return balance.load_economy(source, {})


def test_it_spells_out_the_defaults(economy):
    loaded = economy.with_scenario(tomllib.loads(scenario_template(economy.setup)))
    assert replace(loaded.setup, assumptions=()) == replace(economy.setup, assumptions=())


def test_every_commented_setting_can_be_used(economy):
    setting = r'(?m)^# (?=\[\[?|(?:[\w-]+|".*") = )'
    text = re.sub(setting, "", scenario_template(economy.setup))
    loaded = economy.with_scenario(tomllib.loads(text))
    assert loaded.scenario.event
    assert loaded.targets
    assert loaded.scenario.start.keys() == set(economy.catalogue.keys)
