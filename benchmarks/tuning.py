"""How often `tune` fixes a spoilt game without harm, beside random search.

A case takes a game that meets its targets and changes one to three of the parameters in play. Each
change alone misses a target, as do all together, and undoing them is a known cure. No method is
told what changed. Random search gets as many simulations as `tune` spent, its likeliest levers, its
margin and its test of harm. A case counts if, on a seed that no method saw, every target is met and
no harm is done.

    python -m benchmarks.tuning --games FOLDER

FOLDER holds other people's economies, one in each file or folder.
"""

import argparse
import math
import time
from contextlib import suppress
from functools import partial
from itertools import count, islice
from pathlib import Path
from random import Random

import pandas as pd

import balance
from balance import tiers
from balance.fixes.harm import harm
from balance.montecarlo.narrowed import Narrowed, chosen_metrics
from balance.montecarlo.runner import play
from balance.studies.study import PlayArguments
from balance.studies.tuning import kept_targets
from balance.studies.tuning.candidates import Candidates, OutOfBudget
from balance.studies.tuning.lines import standing
from balance.studies.tuning.space import Space
from balance.targets import judge, with_implied
from benchmarks import tuning_games
from benchmarks.tuning_games import RUNS

# Develop on the first seed's cases. Never change the search for what the second's show.
FOR_DEVELOPING, FOR_JUDGING = 0, 500_000
# What makes a game, how many cases, and the budget. Matches are dear, so decks get less of both.
GENERATED = {
    "colonies": (tuning_games.colony, 21, 400),
    "towns": (tuning_games.town, 9, 400),
    "decks": (tuning_games.deck, 3, 200),
}
CASES_OF_A_GAME, BUDGET_OF_A_GAME = 6, 200
MOST_CHANGED, MOST_DRAWS, RIVAL_LEVERS = 3, 60, 24
CASE_SEED, JUDGING_SEED, JUDGING_RUNS = 10**7, 2 * 10**7, 2000


def judged(model, bounds, runs, seed):
    simulation, names = model.prepare(detail=False), list(with_implied(bounds))
    present = [name for name in names if name in simulation.metrics.positions]
    narrowed = Narrowed(simulation, chosen_metrics(present, simulation.metrics))
    return judge(bounds, play(narrowed, runs, seed, workers=1).summary.reindex(names))


def is_spoilt(base, changes):
    """Whether a target is surely missed, no metric has lost its value, and undoing does no harm."""
    with suppress(balance.DataError):
        model = base.replace(changes)
        table = judged(model, base.targets, RUNS, CASE_SEED)
        is_missed = (table["sure"] & ~table["met"]).any() and table["mean"].notna().all()
        return is_missed and not harm(model, base)
    return False


def spoiling(base, wanted, dice):
    """Up to so many changes. The numbers of goals, and of buildings not in play, are not drawn."""
    left_out = set()
    if base.kind == "economy":
        left_out = {*base.setup.goals, *base.buildings.index} - set(base.setup.buildings)
    specs, changes = base.parameter_specs, {}
    names = [
        name
        for name, spec in specs.items()
        if 0 < spec.value < math.inf
        and name.partition(".")[0] not in left_out
        and not name.endswith((".exists", ".priority"))
    ]
    for name in dice.sample(names, min(len(names), MOST_DRAWS)):
        value = specs[name].value * dice.uniform(1.3, 2.5) ** dice.choice((-1, 1))
        change = {name: round(value) if specs[name].whole else float(f"{value:.3g}")}
        if is_spoilt(base, change) and (not changes or is_spoilt(base, changes | change)):
            changes |= change
        if len(changes) == wanted:
            break
    return changes


def cases(make, first_seed, wanted):
    """Each spoilt game with its seed. A game of which no case can be made is given up."""
    made = 0
    for seed in islice(count(first_seed, 100), 4 * wanted):
        base = make(seed)
        if base and judged(base, base.targets, JUDGING_RUNS, CASE_SEED)["met"].all():
            if changes := spoiling(base, 1 + made % MOST_CHANGED, Random(seed)):
                yield seed, base.replace(changes), changes
                made += 1
            if made == wanted:
                return


def random_search(model, budget, seed):
    """The best of random changes to up to three levers."""
    space, player, dice = Space(model, None), PlayArguments(RUNS, seed, 1, None, {}), Random(seed)
    kept, barely_met = kept_targets(model, model.targets, player)
    aimed = with_implied(model.targets | kept)
    candidates = Candidates(space, aimed, player, budget, barely_met=barely_met)
    missed = [candidates.criteria.names[target] for target in candidates.original.missed]
    axes = list(islice(space.levers(missed), RIVAL_LEVERS))
    with suppress(OutOfBudget):
        # A proposal that was made before costs no simulation.
        for _ in range(4 * budget):
            change = ()
            for axis in dice.sample(axes, min(dice.randint(1, MOST_CHANGED), len(axes))):
                value = dice.uniform(axis.low, axis.high)
                change = space.moved(change, axis, round(value, 0 if axis.whole else 6))
            candidates(change)
    while True:
        best = min(candidates.seen.values(), key=lambda candidate: standing(space, candidate))
        if not best.passes or candidates.verified(best.change).passes:
            return dict(best.change)


def outcome(model, changes, seed):
    tuned, old = model.replace(changes), model.parameter_specs
    table = partial(judged, bounds={**model.guards, **model.targets}, runs=JUDGING_RUNS, seed=seed)
    needed = table(model)["met"] | table(model).index.isin(list(model.targets))
    ranks = [model.tier(name, new > old[name].value).rank for name, new in changes.items()]
    fixed = bool(table(tuned)["met"][needed].all()) and not harm(model, tuned)
    return {
        "fixed": fixed,
        "mildly": fixed and max(ranks, default=0) < tiers.CONSUMPTION.rank,
        "parameters": len(changes) if fixed else math.nan,
    }


def solved(games, seed, model, budget):
    started = time.process_time()
    tuning = balance.tune(model, seed=seed, runs=RUNS, budget=budget, workers=1, progress=False)
    spent = {"simulations": tuning.simulations, "seconds": time.process_time() - started}
    answers = {"tune": tuning.changes, "random": random_search(model, tuning.simulations, seed)}
    for method, changes in answers.items():
        row = {"games": games, "method": method, "cases": 1, "changes": changes}
        yield row | outcome(model, changes, JUDGING_SEED + seed) | spent


def summarize(rows):
    """`mildly`: fixed with no change to consumption or rules. `seconds` of CPU are `tune`'s."""
    table = pd.DataFrame(rows)
    both = pd.concat([table, table.assign(games="all")]).groupby(["games", "method"], sort=False)
    sums = both[["cases", "fixed", "mildly"]].sum()
    return sums.join(both[["parameters", "simulations", "seconds"]].mean().round(1))


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--games", type=Path, help="a folder of other economies")
    parser.add_argument("--develop", type=int, metavar="CASES", help="on the seeds for developing")
    parser.add_argument("--verbose", action="store_true", help="print each answer")
    options = parser.parse_args(arguments)

    families = dict(GENERATED)
    for source in sorted(options.games.iterdir()) if options.games else ():
        book = balance.load_economy(source)
        make = partial(tuning_games.factory, book)
        families[source.stem] = make, CASES_OF_A_GAME, BUDGET_OF_A_GAME
    rows, first_seed = [], FOR_DEVELOPING if options.develop else FOR_JUDGING
    for games, (make, wanted, budget) in families.items():
        for seed, model, spoilt in cases(make, first_seed, options.develop or wanted):
            rows += solved(games, seed, model, budget)
            if options.verbose:
                print(seed, spoilt, *rows[-2:], sep="\n  ", flush=True)
    print(summarize(rows).to_string())


if __name__ == "__main__":
    main()
