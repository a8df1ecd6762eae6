"""Economies with cycles and recipes, and other people's recipe books, for the planner."""

import json
from pathlib import Path

import balance
from balance.economy.spec import OPERATIONS, Building, Effect
from tests.economy.sketch import economy

CASES = Path(__file__).parents[2] / "cases" / "faults"


def case(name):
    return balance.load(CASES / name)


def maker(name, *recipes, **fields):
    """A recipe is a dict of operations, `name` and `time`. An output may be `(amount, p)`."""
    effects, times = [], {}
    for recipe in (*recipes, fields):
        own = recipe.get("name", "")
        if "time" in recipe:
            times[own] = recipe.pop("time")
        for operation in OPERATIONS:
            for key, given in recipe.pop(operation, {}).items():
                amount, chance = given if isinstance(given, tuple) else (given, 1.0)
                effects.append(Effect(operation, key, amount, recipe=own, probability=chance))
    return Building(name, name, tuple(effects), cycle_times=times, **fields)


def netted(game, key, runs=20):
    """Per tick, when played."""
    row = game.simulate(runs, progress=False).resources.loc[key]
    return (row["produced"] - row["consumed"]) / game.setup.ticks


def satisfactory(outside):
    """The book at a tick a minute, its raw materials and its alternate recipes."""
    data = json.loads((outside / "satisfactory" / "data.json").read_text(encoding="utf-8"))
    makers = [
        maker(r["key_name"], time=r["time"], sup=dict(r["ingredients"]), add=dict(r["products"]))
        for r in data["recipes"]
    ]
    alternates = [r["key_name"] for r in data["recipes"] if r["name"].startswith("Alternate")]
    raw = [each["key_name"] for each in data["resources"]]
    return economy(*makers, time_per_tick=60), raw, alternates


def factorio(outside, time_per_tick):
    """The book with its cycle times and chance outputs."""
    text = (outside / "factorio" / "vanilla-1.1.110.json").read_text(encoding="utf-8")
    makers = [
        maker(
            r["key"],
            time=r["energy_required"],
            sup={each["name"]: each["amount"] for each in r["ingredients"]},
            add={
                each["name"]: (each["amount"], each.get("probability", 1)) for each in r["results"]
            },
        )
        for r in json.loads(text)["recipes"]
    ]
    return economy(*makers, time_per_tick=time_per_tick)
