"""Targets: the bounds within which a designer wants each metric."""

import math
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

import pandas as pd
from pydantic import BeforeValidator, model_validator

from balance.errors import Faults, Source, suggest
from balance.files.records import Number, Setting, validate
from balance.formatting import estimate, number, percent
from balance.montecarlo.metrics import Metrics

LEAST_REACHED = 0.95


class Bounds(Setting):
    """The least and the most that a metric may be."""

    min: Number | None = None
    max: Number | None = None

    @model_validator(mode="before")
    @classmethod
    def _named_bounds(cls, given: Any) -> Any:
        if not isinstance(given, Mapping | Bounds):
            raise ValueError("a target names its bounds, as {max = 0.05} or {'min': 1, 'max': 3}")
        return given

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("a target needs a min, a max or both")
        if self.low > self.high:
            raise ValueError("min is above max")
        return self

    @property
    def low(self) -> float:
        return -math.inf if self.min is None else self.min

    @property
    def high(self) -> float:
        return math.inf if self.max is None else self.max

    def holds(self, value: float) -> bool:
        """Whether `value` is within the bounds. NaN never is: removing a building cures nothing."""
        return bool(self.low <= value <= self.high)

    def measured(self, mean: float, low: float, high: float, *, share: bool = False) -> str:
        """An estimate in words, with the digits that show on which side of the bounds it lies."""
        return estimate(mean, low, high, share=share, marks=(self.low, self.high))

    def is_sure(self, mean: float, low: float, high: float) -> bool:
        """Whether the whole interval agrees with the mean about the bounds."""
        inside = self.holds(low) and self.holds(high)
        return bool(inside or math.isnan(mean) or high < self.low or low > self.high)

    def describe(self, *, share: bool = False) -> str:
        """'at most 5 %', 'at least 3' or '45 % to 55 %'."""
        show = percent if share else number
        if self.min is None:
            return f"at most {show(self.high)}"
        if self.max is None:
            return f"at least {show(self.low)}"
        return f"{show(self.low)} to {show(self.high)}"


def _joined_names(raw: Any, prefix: str = "") -> Any:
    """Without quotes, TOML reads `penurie_rate.B_MINE` as a table inside a table."""
    if not isinstance(raw, Mapping):
        return raw
    flat: dict[str, Any] = {}
    for name, value in raw.items():
        inner = value.values() if isinstance(value, Mapping) else ()
        if inner and all(isinstance(item, Mapping) for item in inner):
            flat |= _joined_names(value, f"{prefix}{name}.")
        else:
            flat[f"{prefix}{name}"] = value
    return flat


Targets = Annotated[dict[str, Bounds], BeforeValidator(_joined_names)]


def read_targets(raw: Mapping[str, Any]) -> dict[str, Bounds]:
    """Targets given as `{metric: {"min": x, "max": y}}`."""
    return validate(dict[str, Bounds], _joined_names(raw), "targets")


def require_metrics(
    names: Iterable[str], known: Iterable[str], file: Source | None = None, place: str = ""
) -> None:
    """Raise a `DataError`, with the nearest names, for each name that is not a metric."""
    metrics = set(known)
    with Faults(file) as faults:
        for name in names:
            if not isinstance(name, str) or name not in metrics:
                fix = suggest(name, metrics) or "The metrics are the index of result.summary."
                faults.add(f"there is no metric {name!r}", place=place, fix=fix)


def require_targets(targets: Mapping[str, Bounds], metrics: Metrics, file: Source | None) -> None:
    """Refuse a target on no metric, and a percentage as a bound of a share."""
    require_metrics(targets, metrics.names if targets else (), file, "targets")
    with Faults(file) as faults:
        for metric in filter(metrics.is_share, targets):
            for side, bound in targets[metric].model_dump(exclude_none=True).items():
                if abs(bound) > 1:
                    cause = f"is a share from 0 to 1, and {side} is {bound:g}"
                    fix = f"For {bound:g} %, write {bound / 100:g}."
                    faults.add(cause, place=f"targets, {metric}", fix=fix)


def status_text(met: bool, sure: bool) -> str:
    """A judged target in words, as 'missed, within noise'."""
    return ("met" if met else "missed") + ("" if sure else ", within noise")


def doubt_text(sure: Iterable[bool]) -> str:
    """What a verdict on these targets must add, as ' (2 within noise)'; often nothing."""
    judged = list(sure)
    doubtful = len(judged) - sum(judged)
    return f" ({f'{doubtful} ' * (len(judged) > 1)}within noise)" if doubtful else ""


def implied_by(metric: str) -> dict[str, Bounds]:
    """A mean tick says little of a goal that many runs never reach, so its target asks for more."""
    column, _, goal = metric.partition(".")
    return {f"reached_rate.{goal}": Bounds(min=LEAST_REACHED)} if column == "reached_tick" else {}


def with_implied(targets: Mapping[str, Bounds]) -> dict[str, Bounds]:
    """The targets, and all that they need of other metrics to be met."""
    found = dict(targets)
    for metric in targets:
        for other, implied in implied_by(metric).items():
            own = found.get(other, implied)
            least = min(max(own.low, implied.low), own.high)
            found[other] = Bounds(min=least, max=own.max)
    return found


def judge(targets: Mapping[str, Bounds], summary: pd.DataFrame) -> pd.DataFrame:
    """By metric: `mean, low, high, min, max, met`, and `sure` if the whole interval agrees."""
    require_metrics(targets, summary.index, place="targets")
    rows = []
    for metric, bounds in targets.items():
        mean, low, high = (summary.at[metric, column] for column in ("mean", "low", "high"))
        met, sure = bounds.holds(mean), bounds.is_sure(mean, low, high)
        for other, implied in implied_by(metric).items():
            share = summary.reindex([other]).loc[other, ["mean", "low", "high"]]
            holds, is_sure = implied.holds(share["mean"]), implied.is_sure(*share)
            # One sure miss is enough, but all must be sure to be met.
            sure = (sure and not met) or (is_sure and (sure or not holds))
            met &= holds
        rows.append((mean, low, high, bounds.min, bounds.max, met, sure))
    columns = ["mean", "low", "high", "min", "max", "met", "sure"]
    table = pd.DataFrame(rows, index=pd.Index(list(targets), name="metric"), columns=columns)
    return table.astype({"min": float, "max": float, "met": bool, "sure": bool})
