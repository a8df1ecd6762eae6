import json
import random
from pathlib import Path

import pytest

from balance.cards.engine.reactor import Reactor
from balance.cards.formats.sources import read_card_set
from balance.cards.rules import Rules
from balance.cards.rules.damage import damage_type
from balance.errors import DataError
from tests.cards.engine.games import (
    SMALL,
    atom,
    card_set,
    chemistry,
    matter,
    random_game,
    reaction,
    rules_of,
)
from tests.reference.reactions import Engine, Zone

CASES = json.loads((Path(__file__).parents[2] / "cases" / "cards.json").read_text("utf-8"))


def cases(key):
    return [pytest.param(case, id=case["name"]) for case in CASES if key in case]


@pytest.mark.parametrize("case", cases("react"))
def test_worked_reactions(case):
    reacted = Reactor(read_card_set(case["game"]), Rules()).react(**case["react"])
    assert reacted.zone == case["zone"]
    assert list(reacted.steps["reaction"]) == list(reacted.fired) == case["steps"]
    assert reacted.capped == case.get("capped", False)


@pytest.mark.parametrize("case", cases("damage_type"))
def test_worked_damage_types(case):
    matters = read_card_set(case["game"]).matters
    assert {id: damage_type(each, Rules()) for id, each in matters.items()} == case["damage_type"]


def test_a_condition_is_one_card_and_a_card_brings_all_its_effects():
    react = Reactor(SMALL, Rules()).react
    assert react(["S", "O2"], ["IGNITE"]).fired == ()
    assert react(["S", "O2"], ["IGNITE", "HEAT"]).zone == ["SO2"]
    assert react(["S", "O2"], "flame").zone == ["SO2"]


def test_the_lowest_priority_can_go_first():
    reactions = [reaction("low", "a", "b"), reaction("high", "a", "c", priority=1)]
    cards = card_set([atom("A")], map(matter, "abc"), reactions)
    assert Reactor(cards, rules_of(priority="lowest")).react(["a"]).fired == ("low",)


def test_formulas_stand_for_ids_and_a_slip_gets_a_suggestion():
    react = Reactor(chemistry(), Rules()).react
    reacted = react(["HCl", "matter-naoh"])
    assert reacted.zone == ["matter-h2o", "matter-nacl"]
    assert "NaCl" in reacted._repr_html_()
    with pytest.raises(DataError, match=r"(?s)'matter-hlc'.*'matter-hcl'.*'IGNIT'.*'IGNITE'"):
        react(["matter-hlc"], ["IGNIT"])


def test_a_zone_may_be_empty_or_grow_every_round():
    cards = card_set([], [matter("a")], [reaction("split", "a", "a " * 20)])
    react = Reactor(cards, Rules()).react
    assert react([]).steps.empty
    grown = react(["a"])
    assert (len(grown.zone), grown.capped) == (1 + 32 * 19, True)


def test_random_zones_react_as_in_the_reference():
    fired = 0
    for seed in range(150):
        (cards, rules), dice = random_game(seed), random.Random(seed)
        matters = dice.choices(list(cards.matters), k=6)
        conditions, defence = dice.choices(list(cards.cards), k=4), seed % 4 == 0
        engine = Engine(cards, rules)
        zone = Zone([engine.new_instance(each, 0, []) for each in matters], list(conditions))
        expected, _ = engine.react(zone, defence)
        reacted = Reactor(cards, rules).react(matters, conditions, defence)
        assert list(reacted.fired) == expected
        assert reacted.zone == sorted(each.matter for each in zone.matters)
        assert reacted.capped == (engine.next_reaction(zone) is not None)
        fired += bool(expected)
    assert fired > 50


def test_many_zones_at_once_react_as_each_does_alone():
    for seed in range(20):
        cards, rules = random_game(seed)
        dice, reactor = random.Random(seed), Reactor(cards, rules)
        zones = [dice.choices(list(cards.matters), k=dice.randint(0, 5)) for _ in range(10)]
        supplied = [dice.choices(list(cards.cards), k=dice.randint(0, 2)) for _ in zones]
        assert reactor.react_all(zones, supplied) == list(map(reactor.react, zones, supplied))
