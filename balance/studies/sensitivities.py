"""Which numbers matter for a metric?"""

import math
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import pandas as pd

from balance import formatting
from balance.errors import DataError
from balance.formatting import counted, number, rounded
from balance.model import Model, Parameter
from balance.montecarlo.narrowed import Narrowed, chosen_metrics
from balance.montecarlo.paired import PairedSimulation, differences, holm
from balance.montecarlo.progress import Advance, Progress, progress_bar
from balance.studies.study import PlayArguments, Study, name_list, require_model
from balance.targets import require_metrics

_SIDES = ("down", "up")
_FINALISTS = 12
_SCREENING_SHARE = 0.1
_LEAST_SCREENING_RUNS = 32


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sensitivity(Study):
    """Parameters ranked by how far they move one metric.

    `table`, by parameter: its `value`; the value `down` that was tried, and the metric's change
    there, `down_effect`, from `down_low` to `down_high`; the same for `up`; as `effect, low, high`,
    the larger of the two, or the only significant one; `swing`, the width of its tornado bar;
    `significant, runs, label`.
    A side that could not be tried is NaN. `baseline` is the metric's `mean, low, high` as it is.
    """

    function = "sensitivity"

    metric: str
    baseline: pd.Series
    step: float

    @property
    def method(self) -> str:
        moved = f"each parameter moved by {formatting.percent(self.step)} or a whole step"
        fewest = self.table["runs"].min()
        screened = f" ({fewest:,} runs for those that matter least)" if fewest < self.runs else ""
        return f"{moved}; {super().method}{screened}"

    @property
    def verdict(self) -> str:
        clear = self.table[self.table["significant"]]
        if clear.empty:
            tried = counted(len(self.table), "parameter")
            return f"Of {tried} tried, none clearly moves {self.metric}."
        name, top = next(clear.iterrows())
        side = "down" if top["effect"] == top["down_effect"] else "up"
        effect = self.difference_text(self.metric, *top[["effect", "low", "high"]])
        change = f"{number(top['value'])} → {number(top[side])}"
        return f"{name} matters most for {self.metric}: {change} moves it by {effect}."

    @property
    def details(self) -> list[str]:
        now = formatting.estimate(*self.baseline, share=self.is_share(self.metric))
        return [f"As the game stands, {self.metric} is {now}."]

    def describe(self) -> dict[str, pd.DataFrame]:
        words = self.table[["value"]].copy()
        for side in _SIDES:
            effects = self.table[[f"{side}_effect", f"{side}_low", f"{side}_high"]].to_numpy()
            words[f"{side} to"] = self.table[side]
            words[f"{side}: effect"] = [self.difference_text(self.metric, *row) for row in effects]
        return {"": words}


def sensitivity(
    model: Model[Any],
    metric: str,
    runs: int = 1000,
    seed: int = 0,
    *,
    parameters: str | Iterable[str] | None = None,
    step: float = 0.1,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = True,
    **options: Any,
) -> Sensitivity:
    """Move each parameter down and up by `step` of its value, and rank them by their effect.

    Whole numbers move by whole steps. Without `parameters`, all of the model's levers for the
    metric are screened with a tenth of the runs, and the leading ones get them all.
    """
    require_model(model)
    if not isinstance(step, Real) or not 0 < step <= 1:
        raise DataError(f"step must be above 0 and at most 1, not {step!r}", fix="0.1 is 10 %.")
    playing = PlayArguments(runs, seed, workers, executor, options)
    simulation = playing.prepare(model)
    model.require_target_metrics(simulation.metrics)
    require_metrics([metric], simulation.metrics.names)
    names = model.levers([metric]) if parameters is None else name_list(parameters, "parameters")
    model.require_parameters(names)
    base = Narrowed(simulation, chosen_metrics([metric], simulation.metrics), remember=True)
    few = max(_LEAST_SCREENING_RUNS, int(runs * _SCREENING_SHARE))
    screen = (
        parameters is None and not base.deterministic and len(names) > _FINALISTS and few < runs
    )

    total = len(names) + (_FINALISTS if screen else 0)
    with progress_bar(progress, total, "Ranking", "parameters") as advance:
        (baseline,) = playing.play([base])
        first = replace(playing, runs=few) if screen else playing
        rows = dict(_measured(model, names, step, base, first, advance))
        if screen:
            leading = _ranked(rows).index[:_FINALISTS]
            rows.update(_measured(model, leading, step, base, playing, advance))
    table = _ranked(rows)
    played = int(table["runs"].max()) if rows else baseline.runs
    return Sensitivity(
        model=model,
        table=table,
        metric=metric,
        baseline=baseline.summary.loc[metric],
        step=step,
        metrics=base.metrics,
        runs=played,
        seed=seed,
        deterministic=base.deterministic and played == 1,
        arguments={"metric": metric, "runs": runs, "seed": seed, "step": step}
        | ({} if parameters is None else {"parameters": names}),
        options=options,
    )


def _steps(parameter: Parameter, step: float) -> Iterator[tuple[str, float]]:
    """The values below and above, as far as the parameter's limits allow."""
    value = parameter.value
    size = step * (abs(value) or parameter.span[1] - parameter.span[0])
    if parameter.whole:
        size = max(1, round(size)) if value else 1
    for side, moved in zip(_SIDES, (value - size, value + size), strict=True):
        moved = min(max(rounded(moved, 12), parameter.low), parameter.high)
        if moved != value:
            yield side, moved


def _measured(
    model: Model[Any],
    names: Iterable[str],
    step: float,
    base: Narrowed,
    playing: PlayArguments,
    advance: Advance,
) -> Iterator[tuple[str, dict[str, Any]]]:
    """A row for each parameter. One with no value to move from is left out."""
    specs = {name: model.parameter_specs[name] for name in names}
    rows = {
        name: {"value": spec.value, "label": spec.label, "runs": 0}
        for name, spec in specs.items()
        if math.isfinite(spec.value)
    }
    tried: list[tuple[str, str, float]] = []

    def pairs() -> Iterator[PairedSimulation]:
        for name in rows:
            for side, value in _steps(specs[name], step):
                with suppress(DataError):
                    variant = playing.prepare(model.replace({name: value}))
                    tried.append((name, side, value))
                    yield PairedSimulation(base, variant, base.metrics.names)
            advance(1)

    for position, estimate in enumerate(playing.play(pairs())):
        name, side, value = tried[position]
        found = differences(estimate).iloc[0].rename({"difference": "effect"})
        rows[name] |= {f"{side}_{key}": found[key] for key in ("effect", "low", "high", "p_value")}
        rows[name] |= {side: value, "runs": estimate.runs}
    yield from ((name, row) for name, row in rows.items() if row["runs"])


def _ranked(rows: dict[str, dict[str, Any]]) -> pd.DataFrame:
    measures = ("effect", "low", "high")
    by_side = [name for side in _SIDES for name in (side, *(f"{side}_{m}" for m in measures))]
    tests = [f"{side}_p_value" for side in _SIDES]
    found = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="parameter"))
    found = found.reindex(columns=["value", *by_side, *tests, "runs", "label"])
    down, up = (found[f"{side}_effect"].fillna(0) for side in _SIDES)
    # A metric that loses its value has changed, but by no amount that could be ranked.
    p_values = found[tests].where(found[["down_effect", "up_effect"]].notna().to_numpy())
    clear_down, clear_up = holm(p_values.to_numpy(dtype=float).ravel()).reshape(-1, 2).T
    use_down = (down.abs() > up.abs()) | found["up_effect"].isna()
    use_down = use_down.where(clear_down == clear_up, clear_down)
    table = found[["value"]].assign(
        **{name: found[f"down_{name}"].where(use_down, found[f"up_{name}"]) for name in measures}
    )
    ends = pd.concat([down, up, 0 * up], axis=1)
    table["swing"] = ends.max(axis=1) - ends.min(axis=1)
    table["significant"] = clear_down | clear_up
    table = pd.concat([table, found[[*by_side, "runs", "label"]]], axis=1)
    return table.sort_values(["runs", "swing"], ascending=False, kind="stable")
