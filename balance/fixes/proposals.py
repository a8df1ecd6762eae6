"""What a game hands to the search: its symptoms, and directions in which a cure may lie."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from balance.findings import Finding
from balance.formatting import exact
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.simulation import Simulation
from balance.targets import Bounds, with_implied

if TYPE_CHECKING:
    from balance.model import Model

Changes = Mapping[str, float]

_LEVERS_TRIED = 4
_MILLISECONDS_IN_A_CHUNK = 20


@dataclass(frozen=True)
class Aim:
    """The bounds within which a metric is healthy."""

    metric: str
    bounds: Bounds
    may_vanish: bool = False  # it is as well if the metric has no value
    apart_from: str = ""  # a share of the runs that do not count, such as those with no winner

    def bounds_in(self, played: Estimate) -> Bounds:
        if not self.apart_from:
            return self.bounds
        counted = 1 - played.mean(self.apart_from)
        ends = self.bounds.model_dump(exclude_none=True)
        return Bounds.model_construct(**{side: end * counted for side, end in ends.items()})

    def gap(self, played: Estimate) -> float:
        """How far the mean lies above the bounds, or below them if negative. NaN has no side."""
        value = played.mean(self.metric)
        if math.isnan(value):
            return 0.0 if self.may_vanish else math.nan
        bounds = self.bounds_in(played)
        return max(value - bounds.high, 0.0) + min(value - bounds.low, 0.0)

    def holds(self, played: Estimate | None) -> bool:
        return played is not None and self.gap(played) == 0

    def has_vanished(self, played: Estimate) -> bool:
        return math.isnan(played.mean(self.metric))

    def is_sure(self, played: Estimate) -> bool:
        """Whether the whole interval agrees with the mean."""
        bounds = self.bounds_in(played)
        return self.has_vanished(played) or bounds.is_sure(*played.interval(self.metric))


def aims_of(targets: Mapping[str, Bounds]) -> list[Aim]:
    """What it takes to meet these targets: first all that they imply, then themselves."""
    aims = (Aim(*target) for target in with_implied(targets).items())
    return sorted(aims, key=lambda aim: aim.metric in targets)


class Rewrite(NamedTuple):
    """A change that no parameter can say, such as another order of the buildings."""

    words: str
    prepare: Callable[[], Simulation]


class Problem(NamedTuple):
    """A finding, and the aims that would cure it. Its `fix` is told only if none is found."""

    finding: Finding
    aims: tuple[Aim, ...] = ()
    rewrite: Rewrite | None = None

    def cure(self, played: Estimate) -> dict[str, dict[str, float]]:
        """The aims, written as targets."""
        bounds = {aim.metric: aim.bounds_in(played) for aim in self.aims}
        return {metric: each.model_dump(exclude_none=True) for metric, each in bounds.items()}


@dataclass(frozen=True)
class Direction:
    """One parameter, moved towards `end`. `also` are ample changes that it may need beside it.

    A `guess` is where to look first. It also vouches for the direction as a first step, even if
    that alone gains nothing.
    """

    parameter: str
    end: float
    guess: float | None = None
    also: Changes = field(default_factory=dict)


class Effort(NamedTuple):
    """The runs of a trial, and the milliseconds to prepare one, as `Adviser.to_run` has them."""

    screening_runs: int = 100
    confirming_runs: int = 1000
    to_prepare: float = 5.0


class Adviser:
    """What one kind of game knows of curing a result. This one knows only the model's levers."""

    def __init__(self, model: "Model[Any]", estimate: Estimate) -> None:
        self.model, self.estimate = model, estimate

    def effort(self) -> Effort:
        return Effort()

    def to_run(self, simulation: Simulation) -> float:
        """The milliseconds of one run, reckoned from the game, so the same on any machine."""
        return _MILLISECONDS_IN_A_CHUNK / simulation.chunk_runs

    def prepare(self, game: "Model[Any]") -> Simulation:
        """A changed game, to be played as the result was."""
        return game.prepare(detail=False)

    def guards(self) -> Iterable[Aim]:
        """What a fix must not spoil, though the game has no target on it."""
        return [Aim(*guard) for guard in self.model.guards.items()]

    def directions(self, game: "Model[Any]", played: Estimate, aim: Aim) -> Iterator[Direction]:
        """For an aim that `game` missed when it was played, likeliest first."""
        for name in game.levers([aim.metric], near=True)[:_LEVERS_TRIED]:
            parameter = game.parameter_specs[name]
            for end in (parameter.span[1], max(parameter.value / 2, parameter.span[0])):
                yield Direction(name, end)

    def change_text(self, name: str, value: float) -> str:
        """'raise “Health” from 4 to 6'."""
        parameter = self.model.parameter_specs[name]
        verb = "raise" if value > parameter.value else "lower"
        return f"{verb} “{parameter.label or name}” from {exact(parameter.value)} to {exact(value)}"

    def outcome_text(self, metric: str, value: str) -> str:
        """'matches last 5.2 (5.1–5.3) rounds', given the value in words; empty if there is none."""
        return f"{metric} is {value or 'gone'}"

    def tidied(self, finding: Finding) -> Finding:
        """A finding whose fix has been added, as it is to be read."""
        return finding


def untried(idea: str) -> str:
    """A sentence of advice that no trial stands behind, marked as such."""
    return f"An untried idea: {idea[0].lower()}{idea[1:]}"
