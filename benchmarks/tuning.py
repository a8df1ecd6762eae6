"""How often `tune` mends a detuned game, beside random search and Optuna's TPE.

A case takes a bundled game that meets its targets and changes one to three of its parameters,
drawn from all of them. Each change alone misses a target, as do all together, and undoing them is
a known cure. No method is told what changed. The other two get as many simulations as `tune`
spent, its likeliest levers, its margin and its early stopping. Each answer is then judged on a
seed that no method saw.

    python -m benchmarks.tuning --cases 6
"""

import argparse
import math
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import cache, partial
from multiprocessing import get_context
from random import Random

import optuna
import pandas as pd

import balance
from balance.montecarlo.narrowed import Narrowed, chosen_metrics
from balance.montecarlo.runner import play
from balance.studies.study import Player
from balance.studies.tuning.lines import standing
from balance.studies.tuning.space import Space
from balance.studies.tuning.trials import OutOfBudget, Trials
from balance.targets import judge

CURES = {
    "colony": {"B_POMPE.count": 4, "B_ACCUMULATEUR.count": 3},
    "outpost": {"residents": 9, "capacity.Power": 250, "lab_3.cost.Metal": 1000},
    "chemistry": {"rules.first_seat_deal": 6, "rules.health": 6},
}
SAMPLERS = {"random": optuna.samplers.RandomSampler, "TPE": optuna.samplers.TPESampler}
MOST_CHANGED = 3
RIVAL_LEVERS = 24
CASE_SEED, JUDGING_SEED = 10**6, 2 * 10**6
GLANCE_RUNS, JUDGING_RUNS = 32, 2000


def judged(model, runs, seed):
    simulation = model.prepare(detail=False)
    present = [name for name in model.targets if name in simulation.metrics.positions]
    narrowed = Narrowed(simulation, chosen_metrics(present, simulation.metrics))
    summary = play(narrowed, runs, seed, workers=1).summary
    return judge(model.targets, summary.reindex(list(model.targets)))


@cache
def tuned_base(game):
    model = balance.load(balance.example(game)).replace(CURES[game])
    assert judged(model, 2 * JUDGING_RUNS, JUDGING_SEED)["met"].all(), f"{game} is not cured"
    return model


@cache
def glance_at(game):
    return judged(tuned_base(game), GLANCE_RUNS, CASE_SEED)


def surely_misses(game, changes):
    """A glance first, since most parameters bear on no target. No metric may lose its value."""
    with suppress(balance.DataError):
        model = tuned_base(game).replace(changes)
        glance = judged(model, GLANCE_RUNS, CASE_SEED)
        if glance["met"].all() or glance["mean"].isna().any() or glance.equals(glance_at(game)):
            return False
        table = judged(model, 500, CASE_SEED)
        return bool((table["sure"] & ~table["met"]).any())
    return False


def detuning(game, count, random):
    specs = tuned_base(game).parameter_specs
    names = [name for name, spec in specs.items() if 0 < spec.value < math.inf]
    changes = {}
    while len(changes) < count:
        name = random.choice(names)
        value = specs[name].value * random.uniform(1.3, 2.5) ** random.choice((-1, 1))
        change = {name: round(value) if specs[name].whole else float(f"{value:.3g}")}
        fresh = name not in changes and change[name] != specs[name].value
        if fresh and surely_misses(game, change) and surely_misses(game, changes | change):
            changes |= change
    return changes


def sampled_search(model, sampler, budget, seed):
    """The best change of up to three levers that an Optuna sampler finds."""
    space = Space(model, None)
    trials = Trials(space, model.targets, Player(1000, seed, 1, None, {}), budget)
    missed = [trials.aim.names[target] for target in trials.original.missed]
    axes = {axis.name: axis for axis in space.levers(missed)[:RIVAL_LEVERS]}

    def objective(proposal):
        change = ()
        for slot in range(proposal.suggest_int("count", 1, MOST_CHANGED)):
            axis = axes[proposal.suggest_categorical(f"lever {slot}", list(axes))]
            suggest = proposal.suggest_int if axis.whole else proposal.suggest_float
            change = space.moved(change, axis, suggest(axis.name, axis.low, axis.high))
        trial = trials(change)
        count, distance = space.cost(change)
        return count + distance / (1 + distance) if trial.passes else 10 + trial.shortfall

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=sampler(seed=seed))
    with suppress(OutOfBudget):
        # A proposal that was made before costs no simulation.
        for _ in range(2 * budget):
            proposal = study.ask()
            study.tell(proposal, objective(proposal))
    while True:
        best = min(trials.seen.values(), key=lambda trial: standing(space, trial))
        if not best.passes or trials.verified(best.change).passes:
            return dict(best.change), len(trials.seen)


def solve_case(case, rivals):
    game = list(CURES)[case % len(CURES)]
    broken = detuning(game, 1 + case // len(CURES) % MOST_CHANGED, Random(case))
    model = tuned_base(game).replace(broken)
    rows = []
    for method in ("tune", *rivals):
        started = time.process_time()
        if method == "tune":
            tuning = balance.tune(model, seed=case, workers=1, progress=False)
            changes, spent = tuning.changes, tuning.simulations
        else:
            changes, spent = sampled_search(model, SAMPLERS[method], tuning.simulations, case)
        seconds = time.process_time() - started
        mended = judged(model.replace(changes), JUDGING_RUNS, JUDGING_SEED + case)["met"].all()
        old = model.parameter_specs
        distance = sum(abs(v - old[k].value) / (abs(old[k].value) or 1) for k, v in changes.items())
        row = {"case": case, "game": game, "method": method, "detuned": broken, "changes": changes}
        row |= {"mended": mended, "parameters": len(changes), "distance": distance}
        rows.append(row | {"simulations": spent, "seconds": seconds})
    return rows


def summarize(results):
    """By method. The size of a change is that of the cases which the method mended."""
    every, mended = (
        rows.groupby("method", sort=False) for rows in (results, results[results["mended"]])
    )
    return pd.DataFrame(
        {
            "mended": every["mended"].sum(),
            "share": every["mended"].mean(),
            "mean parameters": mended["parameters"].mean(),
            "median distance": mended["distance"].median(),
            "mean simulations": every["simulations"].mean(),
            "mean CPU seconds": every["seconds"].mean(),
        }
    ).round(2)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--cases", type=int, default=50)
    parser.add_argument("--first", type=int, default=0, help="number of the first case")
    parser.add_argument("--rivals", nargs="*", choices=list(SAMPLERS), default=list(SAMPLERS))
    parser.add_argument("--processes", type=int, default=2)
    parser.add_argument("--verbose", action="store_true", help="print each answer")
    options = parser.parse_args(arguments)

    rows = []
    cases = range(options.first, options.first + options.cases)
    with ProcessPoolExecutor(options.processes, get_context("spawn")) as pool:
        for solved in pool.map(partial(solve_case, rivals=options.rivals), cases):
            rows += solved
            if options.verbose:
                print(*solved, sep="\n", flush=True)
    results = pd.DataFrame(rows)
    detuned = results.loc[results["method"] == "tune", "detuned"].map(len).mean()
    print(f"{len(cases)} cases, with {detuned:.2f} parameters detuned on average")
    print(summarize(results).to_string())
    print(results.pivot_table("mended", "method", "game", "mean", sort=False).round(2).to_string())


if __name__ == "__main__":
    main()
