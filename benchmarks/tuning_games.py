"""Games that meet their targets, for the tuning benchmark to spoil. Each follows from a seed."""

import math
from contextlib import suppress
from random import Random

import balance
from benchmarks import decks
from tests.economy.strategy.games import GOAL, small_game

RUNS = 200
_MOST_ENTRIES = 15


def _means(model):
    return model.simulate(RUNS, workers=1, progress=False).summary["mean"]


def _about(value, share):
    return {"min": round(value * (1 - share), 2), "max": round(value * (1 + share), 2)}


def colony(seed):
    """Chains that branch and share their inputs, with pools, breakdowns and hungry homes."""
    dice = Random(seed)
    keys = [f"k{n}" for n in range(dice.randint(4, 10))]
    inputs = {
        key: {each: dice.randint(1, 6) for each in dice.sample(keys[:n], dice.randint(1, 2))}
        for n, key in enumerate(keys)
        if n >= 2 and dice.random() < 0.8
    }
    demand, rows, build = dict.fromkeys(keys, 0.0), [], []

    def add(name, count, **effects):
        for operation, amounts in effects.items():
            for key, amount in amounts.items():
                rows.append(
                    {"building": name, "operation": operation, "key": key, "amount": amount}
                )
                demand[key] += count * amount * (operation == "sup")
        build.insert(0, {"id": name, "count": count})

    homes = [f"home{n}" for n in range(dice.randint(2, 3))]
    for home in homes:
        add(home, dice.randint(2, 8), sup={dice.choice(keys[2:]): dice.randint(1, 4)})
    for key in (key for key in reversed(keys) if demand[key]):
        count = dice.randint(2, 6)
        made = math.ceil(demand[key] * dice.uniform(1.1, 1.3) / count)
        add(f"maker_{key}", count, sup=inputs.get(key, {}), add={key: made})
        if dice.random() < 0.4:
            add(f"store_{key}", 2, keep={key: math.ceil(demand[key] * dice.uniform(1, 2))})
    chance = {"breakdown": dice.choice([0, 0.005]), "repair_ticks": 3, "output_spread": 0.1}
    game = balance.load_economy(rows, {"ticks": 150, "build": build, "chance": chance})
    means = _means(game)
    metrics = [f"penurie_rate.{home}" for home in homes]
    return game.with_scenario(targets={m: {"max": round(means[m] + 0.04, 2)} for m in metrics})


def town(seed):
    """A greedy player, who must reach the goal neither sooner nor later than now."""
    game, metric = small_game(seed).economy(player={"bot": "greedy"}), f"reached_tick.{GOAL}"
    tick = _means(game)[metric]
    return None if math.isnan(tick) else game.with_scenario(targets={metric: _about(tick, 0.08)})


def deck(seed):
    """Matches must keep their length, and the strongest matter its damage."""
    (game,) = decks.decks(seed, 1)
    means = _means(game)
    strongest = means[means.index.str.startswith("damage.")].idxmax()
    targets = {"rounds": _about(means["rounds"], 0.15), strongest: _about(means[strongest], 0.35)}
    return game.with_rules(targets=targets)


def factory(book, seed):
    """One of an economy's products, in a factory of 2 to 15 kinds of building that delivers it."""
    keys = list(book.resources.index)
    for key in Random(seed).sample(keys, min(len(keys), 20)):
        with suppress(balance.DataError):
            unit = book.ratios({key: 1})["count"]
            if 2 <= len(unit) <= _MOST_ENTRIES:
                return book.sized_for({key: float(f"{2 * len(unit) / unit.sum():.2g}")})
    return None
