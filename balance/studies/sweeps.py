"""How do the metrics follow one or two parameters?"""

import math
from collections.abc import Iterable, Mapping, Sized
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd

from balance import formatting, limits
from balance.errors import DataError
from balance.formatting import counted, exact, listing
from balance.model import Model
from balance.montecarlo.metrics import Metrics
from balance.montecarlo.narrowed import chosen_metrics
from balance.montecarlo.progress import Progress, progress_bar
from balance.studies.study import (
    Player,
    Study,
    chosen_targets,
    name_list,
    require_model,
    target_arguments,
)
from balance.targets import Bounds, judge, require_metrics

_SHOWN = 4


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

    values: Mapping[str, list[float]]
    points: pd.DataFrame
    targets: Mapping[str, Bounds]
    never_met: list[str]  # the targets missed at every point
    asked: tuple[str, ...]

    @property
    def parameters(self) -> list[str]:
        """The one or two parameters that were swept."""
        return list(self.values)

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
        """One metric by the first parameter: `mean, low, high`, or `column` by the second."""
        require_metrics([metric], self.metrics.names)
        rows = self.table[self.table["metric"] == metric].set_index(self.parameters)
        return rows[["mean", "low", "high"]] if len(self.values) == 1 else rows[column].unstack()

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
        return f"Every target is met where {self.parameters[0]} is {listing(self._stretches())}"

    def _stretches(self) -> list[str]:
        met = self.points["targets_met"]
        values = self.points.loc[met, self.parameters[0]]
        return [
            " to ".join(dict.fromkeys(map(_value_text, (stretch.min(), stretch.max()))))
            for _, stretch in values.groupby((~met).cumsum())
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
    values: Mapping[str, Iterable[float]],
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
    """Play every combination of the values of one or two parameters, on the same luck.

    All metrics are kept unless `metrics` names some. `targets` replaces the model's own.
    """
    require_model(model)
    player = Player(runs, seed, workers, executor, options)
    axes, bounds = _axes(model, values), chosen_targets(model, targets)
    asked = [] if metrics is None else name_list(metrics, "metrics")
    points = pd.DataFrame(product(*axes.values()), columns=list(axes))
    known_metrics = _metrics_at_the_ends(model, player, points)
    model.require_target_metrics(known_metrics, bounds)
    require_metrics(asked, known_metrics.names)

    summaries, missed, sure, deterministic = [], [], [], True
    sources: dict[tuple[str, ...], Metrics] = {}
    variants = (player.prepare(model.replace(point)) for point in points.to_dict("records"))
    with progress_bar(progress, len(points) * runs, "Sweeping", "runs") as advance:
        for estimate in player.play(variants, advance):
            advance(runs - estimate.runs)
            summary, simulation = estimate.summary, estimate.simulation
            judged = judge(bounds, summary.reindex(list(bounds)))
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
    return exact(float(f"{value:.7g}"))


def _axes(model: Model[Any], values: Mapping[str, Iterable[float]]) -> dict[str, list[float]]:
    """Each parameter's values, in rising order. Any that the model refuses is refused now."""
    example = "Give values by name, as {'B_MINE.count': range(1, 6)}."
    if not isinstance(values, Mapping) or len(values) not in (1, 2):
        raise DataError("a sweep takes one or two parameters", fix=example)
    model.require_parameters(values)
    axes = {}
    for name, given in values.items():
        if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
            raise DataError(f"{given!r} is not a list of values", place=name, fix=example)
        axes[name] = list(islice(given, limits.SWEEP_POINTS + 1))
        count = len(given) if isinstance(given, Sized) else len(axes[name])
        limits.refuse_above(limits.SWEEP_POINTS, count, "points in a sweep")
        if not count:
            raise DataError("there are no values to try", place=name, fix=example)
    total = math.prod(map(len, axes.values()))
    limits.refuse_above(limits.SWEEP_POINTS, total, "points in a sweep")
    for name, axis in axes.items():
        for value in axis:
            model.replace({name: value})
    return {name: np.unique(axis).tolist() for name, axis in axes.items()}


def _metrics_at_the_ends(model: Model[Any], player: Player, points: pd.DataFrame) -> Metrics:
    """A metric may be missing at a count of 0, so both ends of the sweep are asked."""
    ends = (model.replace(point) for point in points.iloc[[0, -1]].to_dict("records"))
    sources = [player.prepare(end).metrics for end in ends]
    return chosen_metrics((name for source in sources for name in source.names), *sources)


def _tidy(points: pd.DataFrame, summaries: list[pd.DataFrame], names: list[str]) -> pd.DataFrame:
    index = pd.Index(names, name="metric")
    measured = pd.concat([summary.reindex(index) for summary in summaries]).reset_index()
    repeated = points.loc[points.index.repeat(len(names))].reset_index(drop=True)
    met = repeated.pop("targets_met")
    return pd.concat([repeated, measured, met], axis=1)
