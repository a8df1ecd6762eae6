"""The best plan, against optima that are worked out without the package."""

import math
import random
from itertools import count, product

import pytest

import balance
from balance.economy.engine.race import Race
from balance.economy.strategy.plans import Shop
from balance.economy.strategy.proof import Earliest
from tests.economy.strategy.exhaustive import optimum
from tests.economy.strategy.games import GOAL, HELD_OUT, Game, Kind, idle_game, small_game


@pytest.mark.parametrize("seed", HELD_OUT[:8])
def test_small_games_get_their_optimum(seed):
    game = small_game(seed)
    best = game.economy().best_plan(GOAL)
    assert (best.tick, len(best.plan)) == optimum(game)


@pytest.mark.parametrize("seed", range(4))
def test_a_proof_finds_the_optimum_from_a_poor_start(seed, monkeypatch):
    monkeypatch.setattr("balance.economy.strategy.search.improve", lambda *_, **__: None)
    game = small_game(seed)
    best = game.economy().best_plan(GOAL, budget=10**6)
    assert best.exhaustive
    assert (best.tick, len(best.plan)) == optimum(game)


def idle_tick(items, cookies, choose, purchases):
    """Plays an idle game by hand, buying what `choose` names so many times."""
    owned, held, income = [0] * len(items), 0.0, 1.0
    for tick in count(1):
        while sum(owned) < purchases:
            prices = [round(price * 1.15**n, 6) for (price, _), n in zip(items, owned, strict=True)]
            item = choose(prices, income)
            if prices[item] > held + 1e-9:
                break
            held, income = held - prices[item], income + items[item][1]
            owned[item] += 1
        held += income
        if held >= cookies - 1e-9:
            return tick


@pytest.mark.parametrize(
    ("item", "cookies"), [((10, 1), 5000), ((15, 0.1), 2000), ((50, 7), 10**5)]
)
def test_an_idle_game_with_one_item_gets_its_optimum(item, cookies):
    truth = min((idle_tick([item], cookies, lambda *_: 0, n), n) for n in range(70))
    best = idle_game([item], cookies, 2500).economy().best_plan(GOAL)
    assert (best.tick, len(best.plan)) == truth
    assert best.exhaustive


def test_with_six_items_it_is_no_later_than_the_published_rule():
    items, cookies = [(10, 1), (72, 10), (700, 90), (5000, 500), (40_000, 3000), (3e5, 2e4)], 10**7

    def efficient(prices, income):
        scores = [
            price / gain + price / income for price, (_, gain) in zip(prices, items, strict=True)
        ]
        return scores.index(min(scores))

    rule = min(idle_tick(items, cookies, efficient, n) for n in range(60, 170))
    assert idle_game(items, cookies, 1000).economy().best_plan(GOAL, budget=3000).tick <= rule


def tangled_economy(seed):
    """Cycles, recipes, boosts, upgrades, gifts, tech and slow hands: a bound must allow for all."""
    luck = random.Random(seed)
    roll, pick = luck.randint, luck.choice
    rows = [{"building": "home", "operation": "add", "key": key, "amount": 2} for key in "ab"]
    for name in "pqrs":
        own = {"building": name, "build_time": roll(0, 2), "cost_growth": pick([0.8, 1, 1.5])}
        own |= {"limit": roll(1, 3)} | ({"upgrade_target": "s"} if name == "r" else {})
        effects = [("cost", roll(3, 12)), pick([("boost", 0.5), ("keep", 30), ("upkeep", 1)])]
        rows += [{**own, "operation": op, "key": pick("ab"), "amount": n} for op, n in effects]
        for recipe in "xy"[: roll(1, 2)]:
            timed = {**own, "recipe": recipe, "cycle_time": pick([0.5, 1, 3, 5])}
            for operation, amount in [("add", roll(2, 12)), ("sup", roll(0, 2))]:
                rows.append({**timed, "operation": operation, "key": pick("ab"), "amount": amount})
    goal = pick([{"at_least": {"a": 70}}, {"at_least": {"b": 40}, "built": {pick("pqs"): 1}}])
    scenario = {
        "ticks": 60,
        "capacity": {"a": 80, "b": 50},
        "idle_when_full": pick([True, False]),
        "build": [{"id": "home"}, {"id": "r", "count": roll(0, 1), "speed": pick([1, 2])}],
        "event": [{"tick": roll(2, 15), **pick([{"add": {"a": 9}}, {"tech": {"p": 2}}])}],
        "goal": [{"id": GOAL, **goal}],
        "player": {"bot": "greedy", "every": pick([1, 1, 3])},
    }
    return balance.load_economy(rows, scenario)


def every_plan(economy):
    """All plans of up to five purchases, with the tick of each."""
    race = Race(economy.rules, GOAL)
    plans = [plan for length in range(6) for plan in product("pqrs", repeat=length)]
    return race, dict(zip(plans, race.play(race.encode(plans)).ticks[:, 0], strict=True))


@pytest.mark.parametrize("seed", range(12))
def test_no_plan_is_sooner_than_the_bound_on_its_opening(seed):
    economy = tangled_economy(seed)
    race, ticks = every_plan(economy)
    shop = Shop(economy.rules, GOAL)
    earliest, checked = Earliest(shop, race.keys), 0
    for opening in (
        plan for plan in ticks if len(plan) == 2 and plan[1] in shop.next_items(plan[:1])
    ):
        encoded = race.encode([opening])
        stopped = race.play(encoded, then="stop")
        tick = int(stopped.stopped[0, 0])
        if stopped.used[0, 0] == 2 and tick > 1 and shop.room[opening[0]] > 0:
            eve = race.play(encoded, until=tick - 1)
            bound = earliest.tick(opening, eve.used[0, 0], eve.levels[0, 0], tick, 60)
            assert bound <= min(each for plan, each in ticks.items() if plan[:2] == opening)
            checked += 1
    assert checked


@pytest.mark.parametrize("seed", range(12, 18))
def test_a_proved_plan_beats_all_short_plans(seed, monkeypatch):
    monkeypatch.setattr("balance.economy.strategy.search.improve", lambda *_, **__: None)
    economy = tangled_economy(seed)
    best = economy.best_plan(GOAL, budget=10**6)
    assert best.exhaustive
    assert (best.tick, len(best.plan)) <= min(
        (t, len(p)) for p, t in every_plan(economy)[1].items()
    )


def test_a_small_budget_proves_nothing_and_repeats():
    first, again = (small_game(6).economy().best_plan(GOAL, budget=300) for _ in range(2))
    assert not first.exhaustive and "Not proved" in first.method
    assert (first.plan, first.simulations) == (again.plan, again.simulations)
    assert first.simulations < 500


def test_with_chance_the_tick_is_measured_on_other_luck(monkeypatch):
    seeds, play = set(), Race.play

    def noting(race, plans, seed=0, *rest, **options):
        seeds.add(seed)
        return play(race, plans, seed, *rest, **options)

    monkeypatch.setattr(Race, "play", noting)
    best = small_game(1).economy(chance={"breakdown": 0.1}).best_plan(GOAL, seed=3, budget=1500)
    assert seeds and 3 not in seeds
    assert best.low < best.tick < best.high and not best.exhaustive
    assert best.tick == best.model.simulate(best.result.runs, 3).goals.at[GOAL, "reached_tick"]
    assert list(best.steps["building"]) == best.plan


def test_it_reports_progress_and_stops_when_interrupted():
    done = []

    def interrupt(simulations):
        done.append(simulations)
        if sum(done) > 200:
            raise KeyboardInterrupt

    economy = small_game(6).economy()
    with pytest.raises(KeyboardInterrupt):
        economy.best_plan(GOAL, progress=interrupt)
    assert sum(done) < 300
    assert economy.best_plan(GOAL).tick == optimum(small_game(6)).tick


def test_no_plan_is_a_proved_answer_too():
    kinds = (
        Kind("hand", outputs={"coin": 1}),
        Kind("stall", {"coin": 9}, outputs={"coin": 1}, limit=2),
    )
    best = Game(kinds, {"at_least": {"coin": 100}}, 30).economy().best_plan()
    assert (best.plan, best.tick, best.exhaustive) == ([], math.inf, True)
    assert str(best).startswith("No plan reaches the goal goal in 30 ticks.")
