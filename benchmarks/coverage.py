"""How often intervals hold the truth where chance is rare, over seeds.

The truth of a generated colony is the mean of very many runs on a seed of its own.
Run `python -m benchmarks.coverage [games] [seeds]`.
"""

import random
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import balance
from balance.economy.model import Economy
from balance.montecarlo.paired import PairedSimulation, differences
from balance.montecarlo.runner import play

TRUTH_RUNS = 300_000


def generated(seed: int) -> tuple[Economy, Economy]:
    """A short chain with one or two kinds of rare luck, and the same with one number changed."""
    draw = random.Random(seed)
    rows: list[tuple[Any, ...]] = [("b0", "add", "k0", draw.randint(3, 6), None)]
    for step in (1, 2):
        rows += [
            (f"b{step}", "sup", f"k{step - 1}", draw.randint(2, 5)),
            (f"b{step}", "add", f"k{step}", draw.randint(2, 6)),
        ]
    builds: list[dict[str, Any]] = [{"id": f"b{step}"} for step in range(3)]
    builds[0]["output_spread"] = draw.choice([0, 0, 0.2])
    events = []
    for kind in draw.sample(["gift", "loss", "damage", "breakdown", "find"], draw.randint(1, 2)):
        in_a_run, step = 10 ** draw.uniform(-3.3, -1), draw.randrange(3)
        if kind == "breakdown":
            builds[step] |= {"breakdown": in_a_run / 20, "repair_ticks": draw.choice([3, "never"])}
        elif kind == "find":
            rows.append((f"b{step}", "add", f"k{step}", draw.randint(5, 50), in_a_run / 20))
        elif kind == "damage":
            events.append({"every": 5, "probability": in_a_run / 4, "damage": [f"b{step}"]})
        else:
            amount = draw.randint(10, 200) * (1 if kind == "gift" else -1)
            when = {"tick": {"min": 1, "max": 20}, "probability": in_a_run}
            events.append(when | {"add": {f"k{step}": amount}})
    scenario = {"ticks": 20, "capacity": {"k0": 30}, "build": builds, "event": events}
    table = pd.DataFrame(rows, columns=["building", "operation", "key", "amount", "probability"])
    economy = balance.load_economy(table, scenario)
    name = draw.choice(["b0.add.k0", "b1.add.k1", "b2.sup.k1", "capacity.k0"])
    return economy, economy.replace({name: economy.parameters[name] + 1})


def covered(game: int, runs: int, seeds: int) -> Iterator[tuple[str, pd.Series]]:
    """By metric, the share of seeds whose interval holds the truth."""
    before, after = (each.prepare(detail=False) for each in generated(game))
    for kind, simulation in (("mean", before), ("difference", PairedSimulation(before, after))):
        read = differences if kind == "difference" else lambda estimate: estimate.summary
        truth = read(play(simulation, TRUTH_RUNS, seeds))[kind].dropna()
        slack = 1e-9 * truth.abs()
        hits = []
        for seed in range(seeds):
            table = read(play(simulation, runs, seed, workers=1)).loc[truth.index]
            inside = (table["low"] - slack <= truth) & (truth <= table["high"] + slack)
            hits.append(inside.astype(float).where(table["high"] > -np.inf))
        yield kind, pd.concat(hits, axis=1).dropna(thresh=seeds // 2).mean(axis=1)


def main(games: int = 30, seeds: int = 200) -> None:
    for runs in (100, 1000):
        found = {
            (kind, game): shares
            for game in range(games)
            for kind, shares in covered(game, runs, seeds)
        }
        for kind, shares in pd.concat(found).groupby(level=0):
            print(f"{runs} runs, {kind}: {len(shares)} metrics; the least covered are")
            print(shares.nsmallest(5).round(3).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
