"""The changes that a search may make, and what each one costs.

A distance is |new - old| / |old|. From 0, a whole step or the width of the bounds counts as 1. All
that `vary` names is of one kind, and a name without bounds has the span of its slider.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

from balance import tiers
from balance.errors import DataError, Faults
from balance.formatting import number, rounded
from balance.model import Model, Parameter
from balance.studies.study import name_list

# The parameters that differ from the model, with their new values, in the order of their names.
FrozenChanges = tuple[tuple[str, float], ...]
Vary = Mapping[str, tuple[float, float] | range | None] | Iterable[str]
# The ranks of a change's tiers, highest first, and then its relative distance.
Cost = tuple[tuple[int, ...], float]


class Latitude(NamedTuple):
    """What a search may change unasked: up to this rank, and only near the metrics or not."""

    rank: int
    near: bool


STAGES = (
    *(Latitude(rank, near=True) for rank in range(tiers.LUCK.rank)),
    Latitude(tiers.RULES.rank, near=False),
    Latitude(tiers.LUCK.rank, near=False),
)

_MODEST_STEP = 0.4
_FINEST_DECIMALS = 9
# Rounding may move a value by this share of itself, and of its change.
_ROUNDING_SLACK = 0.5


@dataclass(frozen=True)
class Axis:
    """One parameter: where it stands, and the bounds within which it may be set."""

    name: str
    origin: float
    low: float
    high: float
    whole: bool

    @property
    def unit(self) -> float:
        """The change that counts as a distance of 1."""
        return abs(self.origin) or (1.0 if self.whole else self.high - self.low) or 1.0

    def distance(self, value: float) -> float:
        return abs(value - self.origin) / self.unit

    def probes(self, start: float, direction: int) -> list[float]:
        """A modest step from `start` and then the bound, as far as there is room."""
        edge = self.high if direction > 0 else self.low
        if (edge - start) * direction <= 0:
            return []
        step = direction * _MODEST_STEP * max(abs(start), self.unit)
        modest = self.between(start, start + 2 * step)
        if modest is None and self.whole:
            modest = min(max(round(start) + direction, self.low), self.high)
        return [edge] if modest is None or (edge - modest) * direction <= 0 else [modest, edge]

    def between(self, one: float, other: float) -> float | None:
        """The roundest allowed value near the middle of two others, if there is any."""
        least, most = sorted((one, other))
        low, high = max(least, self.low), min(most, self.high)
        if low > high or least == most:
            return None
        middle = (low + high) / 2
        for decimals in self._decimals(most - least):
            value = round(middle, decimals)
            near = abs(value - middle) <= (high - low) / 4 or (self.whole and decimals == 0)
            if near and least < value < most and low <= value <= high:
                return value
        return None

    def roundings(self, value: float) -> list[float]:
        """Values near `value` that are rounder, roundest first."""
        found = []
        for decimals in self._decimals(max(abs(value), abs(self.origin))):
            if round(value, decimals) == value:
                break
            step = 10.0**-decimals
            around = (
                round(whole(value / step) * step, decimals) for whole in (math.floor, math.ceil)
            )
            found += sorted(around, key=self.distance)
        slack = _ROUNDING_SLACK * min(abs(value), abs(value - self.origin))
        return [
            each
            for each in dict.fromkeys(found)
            if self.low <= each <= self.high and abs(each - value) <= slack
        ]

    def _decimals(self, size: float) -> range:
        coarsest = -math.floor(math.log10(size))
        return range(min(coarsest, 0), 1) if self.whole else range(coarsest, _FINEST_DECIMALS + 1)


class Space:
    """The axes of a search: those of `vary`, or else the model's own levers."""

    def __init__(self, model: Model[Any], vary: Vary | None) -> None:
        self.model, self.picked, self.stage = model, vary is None, STAGES[-1]
        self.axes = {} if vary is None else _given_axes(model, vary)
        self._ranked: dict[tuple[object, ...], list[str]] = {}
        self._fixed: set[str] = set()
        self._ranks: dict[tuple[str, bool], int] = {}

    def levers(self, metrics: Iterable[str], change: FrozenChanges = ()) -> Iterator[Axis]:
        """The axes that may move these metrics once `change` is made, likeliest first."""
        if not self.picked:
            yield from self.axes.values()
            return
        wanted, near = tuple(metrics), self.stage.near
        if (key := (wanted, near, change)) not in self._ranked:
            self._ranked[key] = self.model.replace(dict(change)).levers(wanted, near=near)
        for name in filter(self._can_move, self._ranked[key]):
            if axis := self.allowed(name):
                yield axis

    def _can_move(self, name: str) -> bool:
        if name not in self.axes and name not in self._fixed:
            spec = self.model.parameter_specs.get(name)
            if spec and math.isfinite(spec.value) and not self.model.fixed_in_files([name]):
                self.axes[name] = _picked_axis(name, spec)
            else:
                self._fixed.add(name)
        return name in self.axes

    def allowed(self, name: str) -> Axis | None:
        """An axis as far as this stage lets it move: both ways, one way, or not at all."""
        axis = self.axes[name]
        if self._rank(name, rises=False) > self.stage.rank:
            axis = replace(axis, low=max(axis.low, axis.origin))
        if self._rank(name, rises=True) > self.stage.rank:
            axis = replace(axis, high=min(axis.high, axis.origin))
        return None if axis.origin <= axis.low and axis.high <= axis.origin else axis

    def _rank(self, name: str, rises: bool) -> int:
        """All that the user lets vary is equally welcome."""
        if (name, rises) not in self._ranks:
            self._ranks[name, rises] = self.model.tier(name, rises).rank if self.picked else 0
        return self._ranks[name, rises]

    def moved(self, change: FrozenChanges, axis: Axis, value: float) -> FrozenChanges:
        """`change` with one parameter set, or put back."""
        others = [item for item in change if item[0] != axis.name]
        new = [] if value == axis.origin else [(axis.name, int(value) if axis.whole else value)]
        return tuple(sorted(others + new))

    def without(self, change: FrozenChanges, *names: str) -> FrozenChanges:
        return tuple(item for item in change if item[0] not in names)

    def distance(self, change: FrozenChanges) -> float:
        return round(sum(self.axes[name].distance(value) for name, value in change), 12)

    def cost(self, change: FrozenChanges) -> Cost:
        """The fewest parameters of the least welcome kind, and so on; then the least distance."""
        ranks = (self._rank(name, value > self.axes[name].origin) for name, value in change)
        return tuple(sorted(ranks, reverse=True)), self.distance(change)


def _given_axes(model: Model[Any], vary: Vary) -> dict[str, Axis]:
    given = dict(vary) if isinstance(vary, Mapping) else dict.fromkeys(name_list(vary, "vary"))
    if not given:
        raise DataError("vary names no parameter", fix="Leave it out, and tune picks its own.")
    model.require_parameters(given)
    axes = {}
    with Faults() as faults:
        # Other numbers may be tried in the model alone, but it would not follow a formula.
        for name, reason in model.fixed_in_files(given).items():
            if "formula" in reason:
                faults.add(reason, file=model.source, place=name, fix="Vary another number.")
        for name, bounds in given.items():
            spec = model.parameter_specs[name]
            with faults.caught():
                axes[name] = _axis(name, spec, spec.span if bounds is None else _ends(name, bounds))
                if axes[name].low > axes[name].high:
                    kind = "whole numbers" if axes[name].whole else "values"
                    fix = f"It takes {kind} from {number(spec.low)} to {number(spec.high)}."
                    faults.add(f"no value within {bounds!r} is allowed", place=name, fix=fix)
    return axes


def _ends(name: str, bounds: object) -> tuple[float, float]:
    if isinstance(bounds, range) and abs(bounds.step) == 1 and bounds:
        bounds = sorted((bounds[0], bounds[-1]))
    elif isinstance(bounds, Mapping) and set(bounds) == {"min", "max"}:
        bounds = bounds["min"], bounds["max"]
    if (
        not isinstance(bounds, tuple | list)
        or len(bounds) != 2
        or not all(isinstance(end, Real) and math.isfinite(end) for end in bounds)
        or bounds[0] > bounds[1]
    ):
        fix = "Give the least and the most, as (1, 10)."
        raise DataError(f"{bounds!r} is not a pair of bounds", place=name, fix=fix)
    return bounds[0], bounds[1]


def _picked_axis(name: str, spec: Parameter) -> Axis:
    """Unasked, an amount is never taken away altogether: people who eat nothing are no cure."""
    axis = _axis(name, spec, spec.span)
    if spec.counted or not axis.low == 0 < axis.origin:
        return axis
    return replace(axis, low=1 if axis.whole else rounded(axis.origin / 10, 1))


def _axis(name: str, spec: Parameter, bounds: tuple[float, float]) -> Axis:
    low, high = max(float(bounds[0]), spec.low), min(float(bounds[1]), spec.high)
    # Bounds of one's own with a fraction in them ask for fractions.
    fractions = bounds is not spec.span and (low % 1 or high % 1)
    whole = spec.counted or (spec.whole and not fractions)
    if whole:
        low, high = math.ceil(low), math.floor(high)
    else:
        low, high = (rounded(end, 12) for end in (low, high))
    # An unset parameter, such as "enough residents", stands just above all that may be tried.
    return Axis(name, spec.value if math.isfinite(spec.value) else high + 1, low, high, whole)
