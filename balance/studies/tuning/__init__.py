"""`tune`: the smallest change that meets the targets, found on one seed and confirmed on another.

The `search` goes along `lines` through the `space` of changes, and plays `candidates`.
"""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from threading import Event
from typing import Any

import numpy as np
import pandas as pd

from balance.display import data_text
from balance.errors import DataError
from balance.formatting import counted, exact, listing
from balance.model import Model
from balance.montecarlo.narrowed import Narrowed, chosen_metrics
from balance.montecarlo.progress import Progress, progress_bar
from balance.montecarlo.runner import require_whole
from balance.montecarlo.streams import other_seed
from balance.studies.study import (
    PlayArguments,
    Study,
    chosen_targets,
    judged_side,
    require_model,
    target_arguments,
)
from balance.studies.tuning.candidates import GROWTH, Candidates
from balance.studies.tuning.search import TuningSearch
from balance.studies.tuning.space import Space, Vary
from balance.targets import Bounds, doubt_text, judge, status_text, with_implied
from balance.tiers import Tier

BUDGET = 1200


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tuning(Study):
    """`model` is `original` with `changes`: the answer if `met`, or else the nearest miss.

    `table`, by metric, on the confirming seed: `before, before_low, before_high, before_met,
    before_sure` for the original, then `mean, low, high, min, max, met, sure` for the tuned model.
    """

    function = "tune"
    table_names = ("table", "change_table")

    original: Model[Any]
    changes: dict[str, float]
    targets: Mapping[str, Bounds]
    kept: list[str]  # those of `targets` that were not asked for: the game met them already
    rejected: tuple[Mapping[str, float], str] | None  # a change that met them all, and its harm
    stopped: bool  # whether the search was told to stop
    levers: list[str]  # the parameters that the search tried
    picked_levers: bool  # whether it chose them itself
    found: bool  # whether the answer met the targets on the search's own luck
    exhaustive: bool  # whether every smaller change was tried
    conflicts: Mapping[str, list[str]]  # for a missed target, those that meeting it broke
    nearest: Mapping[str, float]  # for a target that nothing met, the nearest value seen
    simulations: int
    runs_played: int
    budget: int
    confirmation_seed: int

    @property
    def met(self) -> bool:
        """Whether every target held on luck that the search never saw."""
        return bool(self.table["met"].all())

    @property
    def sure(self) -> bool:
        """Whether every target is met, and neither noise nor rare luck could overturn that."""
        return self.met and bool(self.table["sure"].all())

    @property
    def change_table(self) -> pd.DataFrame:
        """By parameter: `before, after, label, kind`."""
        specs, kinds = self.original.parameter_specs, self._tiers
        rows = [
            (specs[name].value, new, specs[name].label, kinds[name].words)
            for name, new in self.changes.items()
        ]
        index = pd.Index(list(self.changes), name="parameter")
        return pd.DataFrame(rows, index, ["before", "after", "label", "kind"])

    @property
    def _tiers(self) -> dict[str, Tier]:
        specs, tier = self.original.parameter_specs, self.original.tier
        return {name: tier(name, new > specs[name].value) for name, new in self.changes.items()}

    def _edits(self, changes: Mapping[str, float]) -> str:
        specs = self.original.parameter_specs
        return listing(
            f"{name} {exact(specs[name].value)} → {exact(new)}" for name, new in changes.items()
        )

    @property
    def method(self) -> str:
        spent = f"{self.simulations:,} of at most {counted(self.budget, 'simulation')}"
        if self.deterministic:
            return f"{spent}; {super().method}"
        confirmed = f"checked on {counted(self.runs, 'run')} of seed {self.confirmation_seed}"
        return (
            f"{spent} on seed {self.seed}; {confirmed}, which the search never saw; 95 % intervals"
        )

    @property
    def verdict(self) -> str:
        edits = self._edits(self.changes)
        kinds = ", and to ".join(tier.words for tier in sorted(set(self._tiers.values())))
        if self.met:
            met = f"met{doubt_text(self.table['sure'])}"
            return (
                f"Every target is {met} with {edits}: a change to {kinds}."
                if edits
                else f"The targets are already {met}."
            )
        missed = listing(self.table.index[~self.table["met"]])
        missed += doubt_text(self.table.loc[~self.table["met"], "sure"])
        if self.found:
            return f"On fresh luck, {edits or 'the game as it is'} misses {missed}."
        nearest = f"the nearest, {edits}, misses" if edits else "the game still misses"
        when = " before the search was stopped" * self.stopped
        return f"No change was found that meets every target{when}; {nearest} {missed}."

    @property
    def details(self) -> list[str]:
        lines = [
            f"{metric} conflicts with {listing(broken)}: what met it missed "
            f"{'that' if len(broken) == 1 else 'those'}."
            for metric, broken in self.conflicts.items()
        ]
        lines += [
            f"{metric} had no value in anything tried, which counts as a miss."
            if pd.isna(value)
            else f"Nothing tried met {metric}; the nearest was {self.value_text(metric, value)}."
            for metric, value in self.nearest.items()
        ]
        if self.rejected and not self.found:
            changes, harm = self.rejected
            lines.append(f"{self._edits(changes)} met the targets, but it {harm}.")
        if self.met and not self.sure:
            unsure = listing(self.table.index[~self.table["sure"]])
            lines.append(f"Noise or rare luck may still overturn {unsure}. Raise runs to be sure.")
        if self.kept and self.changes:
            lines.append(f"The search also had to keep {listing(self.kept)} within bounds.")
        if self.stopped and self.met and self.changes:
            lines.append("The search was stopped, so a smaller change may exist.")
        if self.found and not self.met:
            lines.append("The answer is too near its bounds for this many runs. Raise runs.")
        if not self.met and self.simulations >= self.budget:
            lines.append("The budget ran out. Raise it, or name fewer parameters in vary.")
        if self.levers:
            how = "Picked and tried" if self.picked_levers else "Tried"
            lines.append(f"{how} {counted(len(self.levers), 'lever')}: {listing(self.levers)}.")
        if self.exhaustive and self.met and self.changes:
            lines.append("Every smaller change to these was tried.")
        return lines

    def describe(self) -> dict[str, pd.DataFrame]:
        caption = "Changes" if self.met else "Nearest miss"
        return {caption: self.describe_changes(), "Targets": self.describe_targets()}

    def describe_changes(self) -> pd.DataFrame:
        """`change_table` in words, with every digit."""
        return self.change_table.map(data_text)

    def describe_targets(self) -> pd.DataFrame:
        """The targets in words: `target`, `before`, `after` and `status`."""
        rows = []
        for metric, row in self.table.iterrows():
            share, bounds = self.is_share(metric), self.targets[metric]
            before = bounds.measured(*row[["before", "before_low", "before_high"]], share=share)
            after = bounds.measured(*row[["mean", "low", "high"]], share=share)
            status = status_text(row["met"], row["sure"])
            rows.append((bounds.describe(share=share), before, after, status))
        return pd.DataFrame(rows, self.table.index, ["target", "before", "after", "status"])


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
    playing = PlayArguments(runs, seed, workers, executor, options)
    bounds = with_implied(chosen_targets(model, targets))
    if not bounds:
        fix = "Add [targets] to the scenario or the rules, or pass {metric: {'min': x, 'max': y}}."
        raise DataError("there are no targets to tune for", fix=fix)
    space = Space(model, vary)
    given = {"vary": {name: (axis.low, axis.high) for name, axis in space.axes.items()}}

    with progress_bar(progress, None, "Tuning", "simulations") as advance:
        kept, barely_met = kept_targets(model, bounds, playing)
        aimed = with_implied(bounds | kept)
        candidates = Candidates(
            space, aimed, playing, budget, advance, barely_met=barely_met, stop=stop
        )
        search = TuningSearch(space, candidates, seed)
        answer = candidates.original if candidates.already_met else search.run()
        tuned = model.replace(dict(answer.change))
        fresh = replace(
            playing, runs=candidates.criteria.most_runs, seed=other_seed(seed, "confirmation")
        )
        versions = [model, tuned] if answer.change else [model]
        checks = list(fresh.play(Narrowed(fresh.prepare(v), candidates.metrics) for v in versions))

    before, after = judge(aimed, checks[0].summary), judge(aimed, checks[-1].summary)
    # One that was only to be kept is not the change's fault if the game as it was misses it too.
    told = [name for name in aimed if name in with_implied(bounds) or before.at[name, "met"]]
    before, after = before.loc[told], after.loc[told]
    found = bool(candidates.criteria.holds(answer.means).all())
    conflicts, nearest = _obstacles(candidates, [] if found else list(after.index[~after["met"]]))
    tried = {name for change in candidates.seen for name, _ in change}
    return Tuning(
        model=tuned,
        original=model,
        changes=dict(answer.change),
        table=pd.concat([judged_side(before, "before"), after], axis=1),
        targets={name: aimed[name] for name in told},
        kept=[name for name in told if name in kept],
        rejected=_rejected(space, candidates),
        stopped=bool(stop and stop.is_set()),
        levers=[name for name in space.axes if name in tried],
        picked_levers=space.picked,
        found=found,
        exhaustive=search.exhaustive,
        conflicts=conflicts,
        nearest=nearest,
        simulations=len(candidates.seen),
        runs_played=candidates.runs_played,
        budget=budget,
        metrics=candidates.metrics,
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
    model: Model[Any], given: Mapping[str, Bounds], playing: PlayArguments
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


def _rejected(space: Space, candidates: Candidates) -> tuple[dict[str, float], str] | None:
    """The smallest change that met the targets and did harm, with that harm."""
    harmful = [each for each in candidates.seen.values() if each.harm and not each.missed]
    smallest = min(harmful, key=lambda candidate: space.cost(candidate.change), default=None)
    return (dict(smallest.change), smallest.harm) if smallest else None


def _obstacles(
    candidates: Candidates, missed: list[str]
) -> tuple[dict[str, list[str]], dict[str, float]]:
    """For each missed target: the others that meeting it broke, or else its nearest value."""
    criteria, names = candidates.criteria, np.array(candidates.criteria.names)
    harmless = (candidate for candidate in candidates.seen.values() if not candidate.harm)
    ranked = sorted(harmless, key=lambda candidate: candidate.shortfall)
    means = np.array([candidate.means for candidate in ranked])
    holds = criteria.holds(means)
    reachable = holds.sum(axis=0) > 0
    conflicts, nearest = {}, {}
    for metric in missed:
        column = criteria.names.index(metric)
        if reachable[column]:
            broken = min(~holds[holds[:, column]] & reachable, key=np.count_nonzero)
            if broken.any():
                conflicts[metric] = names[broken].tolist()
        else:
            values = means[:, column]
            outside = np.maximum(criteria.low[column] - values, values - criteria.high[column])
            nearest[metric] = float(values[np.nan_to_num(outside, nan=np.inf).argmin()])
    return conflicts, nearest
