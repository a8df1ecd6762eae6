"""`tune`: search on one seed, then confirm on another."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import replace
from threading import Event
from typing import Any

import numpy as np
import pandas as pd

from balance.errors import DataError
from balance.model import Model
from balance.montecarlo.narrowed import Narrowed, chosen_metrics
from balance.montecarlo.progress import Progress, progress_bar
from balance.montecarlo.runner import require_whole
from balance.montecarlo.streams import other_seed
from balance.studies.study import (
    Playing,
    chosen_targets,
    judged_side,
    require_model,
    target_arguments,
)
from balance.studies.tuning.result import Tuning
from balance.studies.tuning.search import Search
from balance.studies.tuning.space import Space, Vary
from balance.studies.tuning.trials import GROWTH, TuningTrials
from balance.targets import Bounds, judge, with_implied

BUDGET = 1200


def tune(
    model: Model[Any],
    targets: Mapping[str, Any] | None = None,
    vary: Vary | None = None,
    seed: int = 0,
    *,
    runs: int = 1000,
    budget: int = BUDGET,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = True,
    stop: Event | None = None,
    **options: Any,
) -> Tuning:
    """Find the smallest change that meets `targets`, by default the model's own.

    The change keeps the game's own met targets, adds no error and blocks nothing. `vary` gives
    the parameters that may change, as `{name: (least, most)}` or as names; without it, the model's
    levers are tried one kind after another. At most `budget` candidates are simulated, and none
    once `stop` is set. The answer is played at least `runs` times, and then four times as often on
    a seed that the search never saw.
    """
    require_model(model)
    require_whole("budget", budget, 1, 10**7)
    playing = Playing(runs, seed, workers, executor, options)
    bounds = with_implied(chosen_targets(model, targets))
    if not bounds:
        fix = "Add [targets] to the scenario or the rules, or pass {metric: {'min': x, 'max': y}}."
        raise DataError("there are no targets to tune for", fix=fix)
    space = Space(model, vary)
    given = {"vary": {name: (axis.low, axis.high) for name, axis in space.axes.items()}}

    with progress_bar(progress, None, "Tuning", "simulations") as advance:
        kept, barely_met = kept_targets(model, bounds, playing)
        aimed = with_implied(bounds | kept)
        trials = TuningTrials(
            space, aimed, playing, budget, advance, barely_met=barely_met, stop=stop
        )
        search = Search(space, trials, seed)
        answer = trials.original if trials.already_met else search.run()
        tuned = model.replace(dict(answer.change))
        fresh = replace(playing, runs=trials.aim.most_runs, seed=other_seed(seed, "confirmation"))
        versions = [model, tuned] if answer.change else [model]
        checks = list(fresh.play(Narrowed(fresh.prepare(v), trials.metrics) for v in versions))

    before, after = judge(aimed, checks[0].summary), judge(aimed, checks[-1].summary)
    # One that was only to be kept is not the change's fault if the game as it was misses it too.
    told = [name for name in aimed if name in with_implied(bounds) or before.at[name, "met"]]
    before, after = before.loc[told], after.loc[told]
    found = bool(trials.aim.holds(answer.means).all())
    conflicts, nearest = _obstacles(trials, [] if found else list(after.index[~after["met"]]))
    tried = {name for change in trials.seen for name, _ in change}
    return Tuning(
        model=tuned,
        original=model,
        changes=dict(answer.change),
        table=pd.concat([judged_side(before, "before"), after], axis=1),
        targets={name: aimed[name] for name in told},
        kept=[name for name in told if name in kept],
        rejected=_rejected(space, trials),
        stopped=bool(stop and stop.is_set()),
        levers=[name for name in space.axes if name in tried],
        picked_levers=space.picked,
        found=found,
        exhaustive=search.exhaustive,
        conflicts=conflicts,
        nearest=nearest,
        simulations=len(trials.seen),
        runs_played=trials.runs_played,
        budget=budget,
        metrics=trials.metrics,
        runs=max(check.runs for check in checks),
        seed=seed,
        confirmation_seed=fresh.seed,
        deterministic=all(check.simulation.deterministic for check in checks),
        arguments=target_arguments(model, bounds)
        | ({} if space.picked else given)
        | {"runs": runs, "seed": seed, "budget": budget},
        options=options,
    )


def kept_targets(
    model: Model[Any], given: Mapping[str, Bounds], playing: Playing
) -> tuple[dict[str, Bounds], list[str]]:
    """The game's guards and other targets that it meets, and those of them that it barely does."""
    targets = with_implied({**model.guards, **model.targets})
    own = {name: each for name, each in targets.items() if name not in given}
    if not own:
        return {}, []
    simulation = playing.prepare(model)
    model.require_target_metrics(simulation.metrics)
    narrowed = Narrowed(simulation, chosen_metrics(with_implied(own), simulation.metrics))
    (estimate,) = replace(playing, runs=GROWTH * playing.runs).play([narrowed])
    met = judge(own, estimate.summary).query("met")
    return {name: own[name] for name in met.index}, list(met.index[~met["sure"]])


def _rejected(space: Space, trials: TuningTrials) -> tuple[dict[str, float], str] | None:
    """The smallest change that met the targets and did harm, with that harm."""
    harmful = [each for each in trials.seen.values() if each.harm and not each.missed]
    smallest = min(harmful, key=lambda trial: space.cost(trial.change), default=None)
    return (dict(smallest.change), smallest.harm) if smallest else None


def _obstacles(
    trials: TuningTrials, missed: list[str]
) -> tuple[dict[str, list[str]], dict[str, float]]:
    """For each missed target: the others that meeting it broke, or else its nearest value."""
    aim, names = trials.aim, np.array(trials.aim.names)
    harmless = (trial for trial in trials.seen.values() if not trial.harm)
    ranked = sorted(harmless, key=lambda trial: trial.shortfall)
    means = np.array([trial.means for trial in ranked])
    holds = aim.holds(means)
    reachable = holds.sum(axis=0) > 0
    conflicts, nearest = {}, {}
    for metric in missed:
        column = aim.names.index(metric)
        if reachable[column]:
            broken = min(~holds[holds[:, column]] & reachable, key=np.count_nonzero)
            if broken.any():
                conflicts[metric] = names[broken].tolist()
        else:
            values = means[:, column]
            outside = np.maximum(aim.low[column] - values, values - aim.high[column])
            nearest[metric] = float(values[np.nan_to_num(outside, nan=np.inf).argmin()])
    return conflicts, nearest
