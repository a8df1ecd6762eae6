"""How the bots choose. That they play by the rules is in `test_against_reference`."""

import math
import random
from collections import Counter

import pytest

from tests.economy.engine.test_players import HAND, RICH, STALL, game, rows
from tests.economy.strategy.exhaustive import optimum
from tests.economy.strategy.games import GOAL, idle_game, small_game
from tests.reference import colony as reference
from tests.reference.colony_player import Careless

GREEDY, RANDOM = {"bot": "greedy"}, {"bot": "random"}


def bought(economy, run=0):
    purchases = economy.simulate(run + 1, progress=False).purchases(run).query("bought")
    return list(zip(purchases["tick"], purchases["building"], strict=True))


def reached(economy):
    return economy.simulate(progress=False).goals["reached_tick"].tolist()


def plain_game(seed):
    """Nothing has inputs or takes time to build."""
    dice, keys = random.Random(seed), ["coin", "wood", "ore"]
    buildings = [rows("hall", add={"coin": 2, "wood": 1, "ore": 0})]
    for number in range(5):
        cost = {key: dice.randint(3, 40) for key in dice.sample(keys, dice.randint(1, 2))}
        effect = {dice.choice(["add", "add", "keep"]): {dice.choice(keys): dice.choice([1, 2, 16])}}
        fields = {"cost_growth": dice.choice([1.25, 2]), "limit": dice.randint(1, 4)}
        fields |= {"requires": f"B{number - 1}"} if number and dice.random() < 0.3 else {}
        buildings.append(rows(f"B{number}", cost, **effect, **fields))
    return game(*buildings, ticks=60, capacity=dict.fromkeys(keys, 30), player=RANDOM)


def test_the_random_bot_equals_its_reference():
    purchases = 0
    for economy in map(plain_game, range(45)):
        expected = reference.Colony(economy.setup, 0, 2, Careless()).purchases
        assert bought(economy, 2) == expected
        purchases += len(expected)
    assert purchases > 100


def test_the_random_bot_draws_evenly_among_what_waiting_would_pay_for():
    cheap, dear = rows("cheap", {"coin": 2}), rows("dear", {"coin": 30})
    never = rows("palace", {"coin": 500}), rows("forge", {"ore": 1})
    economy = game(HAND, cheap, dear, *never, ticks=40, player=RANDOM)
    firsts = Counter(
        economy.simulate(400, progress=False).purchases().groupby("run")["building"].first()
    )
    assert firsts.keys() == {"cheap", "dear"}
    assert abs(firsts["cheap"] - 200) < 35


def test_the_random_bot_takes_one_free_building_a_tick():
    economy = game(HAND, ticks=20, player=RANDOM | {"may_buy": ["hand"]})
    assert bought(economy) == [(tick, "hand") for tick in range(1, 21)]


def test_greedy_saves_when_saving_is_quicker():
    assert not bought(game(HAND, STALL, goal=[RICH | {"at_least": {"coin": 18}}], player=GREEDY))
    assert bought(game(HAND, STALL, goal=[RICH], player=GREEDY)) == [(11, "stall")]


def test_greedy_finds_storage_prerequisites_suppliers_and_lower_levels():
    economy = game(
        HAND,
        rows("vault", {"coin": 15}, keep={"coin": 100}),
        rows("mine", {"coin": 10}, {"ore": 1}, limit=1),
        rows("smelter", {"coin": 10}, {"bar": 1}, {"ore": 1}, requires="school", limit=1),
        rows("school", {"coin": 50}, build_time=3),
        rows("hut", {"coin": 5}, upgrade_target="tower"),
        rows("tower", {"bar": 20}),
        rows("statue", {"coin": 1}),
        capacity={"coin": 20},
        goal=[{"id": "tower", "built": {"tower": 1}}],
        player=GREEDY,
    )
    found = [name for _, name in bought(economy)]
    assert sorted(found) == ["hut", "mine", "school", "smelter", "tower", "vault"]
    assert reached(economy)[0] <= 110


def test_greedy_buys_a_whole_chain_of_which_no_part_pays_alone():
    chain = {
        "well": ({"coin": 10}, {"water": 3}),
        "farm": ({"coin": 20}, {"wheat": 2}, {"water": 2}),
        "mill": ({"coin": 40}, {"flour": 2}, {"wheat": 3}),
        "bakery": ({"coin": 60}, {"bread": 4}, {"flour": 2, "water": 2}),
        "market": ({"coin": 50}, {"coin": 6}, {"bread": 4}),
    }
    economy = game(
        *(rows(name, *amounts) for name, amounts in chain.items()),
        build=[{"id": name} for name in chain],
        goal=[RICH | {"at_least": {"coin": 1000}}],
        player=GREEDY,
    )
    assert {name for _, name in bought(economy)} == set(chain)
    # One market alone takes 1000 / 6 ticks.
    assert reached(economy)[0] < 115


@pytest.mark.parametrize(
    ("goal", "more"),
    [
        ({"built": {"palace": 1}}, []),
        ({"built": {"palace": 1}, "at_least": {"coin": 5}}, []),
        ({"built": {"throne": 1}}, [(41, "throne")]),
    ],
)
def test_greedy_buys_nothing_needless_while_it_waits_for_work_to_end(goal, more):
    economy = game(
        rows("hand", add={"coin": 7}),
        rows("kiosk", {"coin": 13}, {"coin": 0.01}),
        rows("palace", {"coin": 70}, build_time=30),
        rows("throne", {"coin": 5}, requires="palace"),
        goal=[{"id": "royal", **goal}],
        player=GREEDY,
    )
    assert bought(economy) == [(11, "palace"), *more]


def test_greedy_buys_nothing_that_it_cannot_staff():
    mill = rows("mill", {"coin": 5}, {"coin": 3}, operators=2)
    goal = RICH | {"at_least": {"coin": 600}}
    assert len(bought(game(HAND, mill, residents=5, goal=[goal], player=GREEDY))) == 2


def test_greedy_fixes_a_shortage_along_its_chain_and_then_stops():
    bath, well = (
        rows("bath", sup={"water": 2}),
        rows("well", {"coin": 5}, {"water": 1}, {"power": 1}),
    )
    economy = game(HAND, bath, well, rows("wheel", {"coin": 5}, {"power": 2}), player=GREEDY)
    assert Counter(name for _, name in bought(economy)) == {"well": 2, "wheel": 1}


def test_greedy_pursues_goals_in_order_and_passes_over_one_that_cannot_be_reached():
    goals = [{"id": name, "built": {name: 1}} for name in ("moon", "dear", "cheap")]
    for_sale = rows("moon", {"ore": 1}), rows("dear", {"coin": 30}), rows("cheap", {"coin": 2})
    assert bought(game(HAND, *for_sale, goal=goals, player=GREEDY)) == [(31, "dear"), (33, "cheap")]


def test_greedy_cannot_see_an_event_coming_and_then_adapts():
    kiosk = rows("kiosk", {"coin": 12}, {"coin": 1}, cost_growth=1.2)
    goal = RICH | {"at_least": {"coin": 3000}}
    calm = game(HAND, STALL, kiosk, ticks=900, goal=[goal], player=GREEDY)
    struck = calm.with_scenario(event=[{"tick": 30, "tech": {"kiosk": 0}}])
    early = [[each for each in bought(economy) if each[0] < 30] for economy in (calm, struck)]
    assert early[0] == early[1] != []
    assert "kiosk" in {name for tick, name in bought(calm) if tick > 30}
    assert {name for tick, name in bought(struck) if tick > 30} == {"stall"}


@pytest.mark.parametrize("seed", [10019, 10077, 10149])
def test_greedy_is_not_trapped_by_a_mill_that_eats_all_the_wood(seed):
    assert (
        small_game(seed)
        .economy(player=GREEDY)
        .simulate(progress=False)
        .goals.loc[GOAL, "reached_rate"]
        == 1
    )


def test_greedy_buys_nothing_for_a_goal_that_no_plan_reaches():
    trapped = small_game(10036)
    assert optimum(trapped) is None
    assert not bought(trapped.economy(player=GREEDY))


def test_greedy_keeps_up_with_the_payback_rule_in_an_idle_game():
    items = [(10, 1), (50, 6), (200, 30), (900, 100), (4000, 500), (20000, 3000)]
    prices, cookies, bank, income, ticks = [price for price, _ in items], 10**7, 0, 1, 0
    while True:
        paybacks = [
            each / gain + each / income for each, (_, gain) in zip(prices, items, strict=True)
        ]
        best = paybacks.index(min(paybacks))
        if paybacks[best] >= cookies / income:
            break
        wait = max(math.ceil((prices[best] - bank) / income), 0)
        ticks, bank = ticks + wait, bank + wait * income - prices[best]
        income, prices[best] = income + items[best][1], prices[best] * 1.15
    ticks += math.ceil((cookies - bank) / income)
    assert reached(idle_game(items, cookies, 500).economy(player=GREEDY))[0] <= 1.01 * ticks
