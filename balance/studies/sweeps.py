"""How do the metrics follow one or two axes, each of one parameter or of several?"""

import math
from collections.abc import Iterable, Mapping, Sequence, Sized
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, product
from typing import Any

import numpy as np
import pandas as pd

from balance import formatting, limits
from balance.errors import DataError
from balance.formatting import counted, exact, listing, rounded
from balance.model import Model
from balance.montecarlo.metrics import Metrics
from balance.montecarlo.narrowed import chosen_metrics
from balance.montecarlo.progress import Progress, progress_bar
from balance.studies.study import (
    PlayArguments,
    Study,
    chosen_targets,
    name_list,
    require_model,
    target_arguments,
)
from balance.targets import Bounds, judge, require_metrics, with_implied

_SHOWN = 4
_EXAMPLE = "Give values by name, as {'B_MINE.count': range(1, 6)}."
_EXAMPLE_TOGETHER = "Give a value for each name at each step, as {('a', 'b'): [(1, 2), (2, 4)]}."

# An axis is a parameter and its values, or several parameters and their values at each step.
Values = Mapping[Any, Iterable[Any]]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sweep(Study):
    """A game at every point of a line or a grid.

    `table` has a row for each point and metric: a column for each parameter, then `metric, mean,
    low, high, targets_met`. `points` has a row for each point: the parameters, `targets_met`,
    the `missed` targets, and `sure` if noise cannot overturn `targets_met`. Where there are no
    targets, none is met.
    """

    function = "sweep"
    table_names = ("table", "points")

    values: Mapping[Any, list[Any]]  # by axis: numbers, or tuples if it has several names
    points: pd.DataFrame
    targets: Mapping[str, Bounds]
    never_met: list[str]  # the targets missed at every point
    asked: tuple[str, ...]

    @property
    def parameters(self) -> list[str]:
        """The parameters that were swept."""
        return [name for axis in self.axes for name in axis]

    @property
    def axes(self) -> list[tuple[str, ...]]:
        """The parameters of the one or two axes."""
        return list(map(_parts, self.values))

    def steps(self, axis: int = 0) -> list[str]:
        """The values along an axis in words, as '3' or '(3, 6)'."""
        return [_step_text(step) for step in list(self.values.values())[axis]]

    @property
    def region(self) -> pd.DataFrame:
        """The points that meet every target, a column for each parameter."""
        return self.points.loc[self.points["targets_met"], self.parameters].reset_index(drop=True)

    @cached_property
    def shown(self) -> list[str]:
        """The metrics worth a plot: those asked for, or the targets and shares that move most."""
        if self.asked:
            return list(self.asked)
        by_metric = self.table.groupby("metric", sort=False)
        shares = pd.Series({name: self.is_share(name) for name in self.metrics.names})
        size = by_metric["mean"].max().abs().clip(lower=1).where(~shares, 1.0)
        # What is left of the range once the intervals are allowed for.
        movement = ((by_metric["low"].max() - by_metric["high"].min()) / size).fillna(-math.inf)
        ranked = sorted(movement.index, key=lambda name: (not shares[name], -movement[name]))
        moving = [name for name in ranked if movement[name] > 0]
        targeted = [name for name in moving if name in self.targets]
        return (targeted or moving or list(self.targets) or ranked)[:_SHOWN]

    def grid(self, metric: str, column: str = "mean") -> pd.DataFrame:
        """One metric along the first axis: `mean, low, high`, or `column` by the second."""
        require_metrics([metric], self.metrics.names)
        rows = self.table[self.table["metric"] == metric].set_index(self.parameters)
        if len(self.axes) == 1:
            return rows[["mean", "low", "high"]]
        down, across = (
            pd.Index(steps).set_names(list(_parts(axis))) for axis, steps in self.values.items()
        )
        return pd.DataFrame(rows[column].to_numpy().reshape(len(down), len(across)), down, across)

    @property
    def verdict(self) -> str:
        doubtful = int((~self.points["sure"]).sum())
        return (
            self._answer() + f" ({counted(doubtful, 'point')} within noise)" * bool(doubtful) + "."
        )

    def _answer(self) -> str:
        points = f"{counted(len(self.points), 'point')} of {listing(self.parameters)}"
        if not self.targets:
            return f"{points}, with no targets to meet"
        if self.region.empty:
            always = self.never_met
            cause = (
                f": {listing(always, 3)} {'is' if len(always) == 1 else 'are'} missed throughout"
            )
            return f"None of {points} meets every target{cause if always else ''}"
        if len(self.values) == 2:
            return f"Every target is met at {len(self.region):,} of {points}"
        names = ", ".join(self.parameters)
        axis = f"({names})" if len(self.parameters) > 1 else names
        return f"Every target is met where {axis} is {listing(self._stretches())}"

    def _stretches(self) -> list[str]:
        met = self.points["targets_met"]
        steps = pd.Series(self.steps())[met]
        return [
            " to ".join(dict.fromkeys(stretch.iloc[[0, -1]]))
            for _, stretch in steps.groupby((~met).cumsum())
        ]

    def describe(self) -> dict[str, pd.DataFrame]:
        words = self.points[self.parameters].map(_value_text)
        for metric in self.shown:
            rows = self.table.loc[self.table["metric"] == metric, ["mean", "low", "high"]]
            share = self.is_share(metric)
            text = self.targets[metric].measured if metric in self.targets else formatting.estimate
            words[metric] = [text(*row, share=share) for row in rows.to_numpy()]
        if self.targets:
            words["targets met"] = self.points["targets_met"]
        return {"": words}


def sweep(
    model: Model[Any],
    values: Values,
    runs: int = 1000,
    seed: int = 0,
    *,
    metrics: str | Iterable[str] | None = None,
    targets: Mapping[str, Any] | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = True,
    **options: Any,
) -> Sweep:
    """Play every combination of the values of one or two axes, on the same luck.

    An axis is a parameter or, to move several together, a tuple of them: each of its steps is then
    a tuple of values, or one number for them all.
    All metrics are kept unless `metrics` names some. `targets` replaces the model's own.
    """
    require_model(model)
    playing = PlayArguments(runs, seed, workers, executor, options)
    axes, bounds = _axes(model, values), chosen_targets(model, targets)
    asked = [] if metrics is None else name_list(metrics, "metrics")
    rows = (list(chain(*map(_parts, steps))) for steps in product(*axes.values()))
    points = pd.DataFrame(rows, columns=[name for axis in axes for name in _parts(axis)])
    known_metrics = _metrics_at_the_ends(model, playing, points)
    model.require_target_metrics(known_metrics, bounds)
    require_metrics(asked, known_metrics.names)

    summaries, missed, sure, deterministic = [], [], [], True
    sources: dict[tuple[str, ...], Metrics] = {}
    variants = (playing.prepare(model.replace(point)) for point in points.to_dict("records"))
    with progress_bar(progress, len(points) * runs, "Sweeping", "runs") as advance:
        for estimate in playing.play(variants, advance):
            advance(runs - estimate.runs)
            summary, simulation = estimate.summary, estimate.simulation
            judged = judge(bounds, summary.reindex(list(with_implied(bounds))))
            misses = judged[~judged["met"]]
            missed.append(list(misses.index))
            sure.append(bool(misses["sure"].any() if len(misses) else judged["sure"].all()))
            summaries.append(summary.reindex(asked) if asked else summary)
            sources.setdefault(tuple(simulation.metrics.names), simulation.metrics)
            deterministic &= simulation.deterministic

    names = asked or [name for known in sources for name in known]
    kept = chosen_metrics(names, *sources.values())
    points["targets_met"] = [bool(bounds) and not names for names in missed]
    return Sweep(
        model=model,
        table=_tidy(points, summaries, kept.names),
        points=points.assign(missed=[", ".join(names) for names in missed], sure=sure),
        values=axes,
        targets=bounds,
        never_met=[name for name in bounds if all(name in each for each in missed)],
        asked=tuple(asked),
        metrics=kept,
        runs=1 if deterministic else runs,
        seed=seed,
        deterministic=deterministic,
        arguments={"values": axes, "runs": runs, "seed": seed}
        | ({"metrics": asked} if asked else {})
        | target_arguments(model, bounds),
        options=options,
    )


def _value_text(value: float) -> str:
    return exact(rounded(value, 7))


def _step_text(step: Any) -> str:
    words = ", ".join(map(_value_text, _parts(step)))
    return f"({words})" if len(_parts(step)) > 1 else words


def _parts(one_or_more: Any) -> tuple[Any, ...]:
    """The names of an axis, or the values of a step."""
    return one_or_more if isinstance(one_or_more, tuple) else (one_or_more,)


def _axes(model: Model[Any], values: Values) -> dict[Any, list[Any]]:
    """Each axis's steps, in rising order. Any that the model refuses is refused now."""
    if not isinstance(values, Mapping) or len(values) not in (1, 2) or () in values:
        fix = f"{_EXAMPLE} Parameters in a tuple move together, as one axis."
        raise DataError("a sweep takes one or two axes", fix=fix)
    names = [name for axis in values for name in _parts(axis)]
    model.require_parameters(names)
    for name in (name for name in names if names.count(name) > 1):
        raise DataError("is named twice in the sweep", place=name)
    axes = {axis: _steps(_parts(axis), given) for axis, given in values.items()}
    total = math.prod(map(len, axes.values()))
    limits.refuse_above(limits.SWEEP_POINTS, total, "points in a sweep")
    plain = {}
    for axis, steps in axes.items():
        for step in steps:
            model.replace(dict(zip(_parts(axis), step, strict=True)))
        rising = sorted({tuple(np.asarray(value).item() for value in step) for step in steps})
        is_single = len(_parts(axis)) == 1
        plain[_parts(axis)[0] if is_single else axis] = (
            [s[0] for s in rising] if is_single else rising
        )
    return plain


def _steps(names: tuple[str, ...], given: Iterable[Any]) -> list[tuple[Any, ...]]:
    """A value for each of these parameters at each step."""
    place = ", ".join(names)
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        raise DataError(f"{given!r} is not a list of values", place=place, fix=_EXAMPLE)
    listed = list(islice(given, limits.SWEEP_POINTS + 1))
    count = len(given) if isinstance(given, Sized) else len(listed)
    limits.refuse_above(limits.SWEEP_POINTS, count, "points in a sweep")
    if not count:
        raise DataError("there are no values to try", place=place, fix=_EXAMPLE)
    steps = [
        tuple(step) if isinstance(step, tuple | list | np.ndarray) else (step,) * len(names)
        for step in listed
    ]
    for step in (step for step in steps if len(step) != len(names)):
        cause = f"a step has {counted(len(step), 'value')} for {counted(len(names), 'parameter')}"
        raise DataError(cause, place=place, fix=_EXAMPLE_TOGETHER)
    return steps


def _metrics_at_the_ends(
    model: Model[Any], playing: PlayArguments, points: pd.DataFrame
) -> Metrics:
    """A metric may be missing at a count of 0, so both ends of the sweep are asked."""
    ends = (model.replace(point) for point in points.iloc[[0, -1]].to_dict("records"))
    sources = [playing.prepare(end).metrics for end in ends]
    return chosen_metrics((name for source in sources for name in source.names), *sources)


def _tidy(
    points: pd.DataFrame, summaries: list[pd.DataFrame], names: Sequence[str]
) -> pd.DataFrame:
    index = pd.Index(names, name="metric")
    measured = pd.concat([summary.reindex(index) for summary in summaries]).reset_index()
    repeated = points.loc[points.index.repeat(len(names))].reset_index(drop=True)
    met = repeated.pop("targets_met")
    return pd.concat([repeated, measured, met], axis=1)
