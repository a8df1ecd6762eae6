"""What a game tells the search: where a cure may lie and what a trial costs. And those `Trials`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from balance.errors import DataError
from balance.findings import Finding
from balance.formatting import exact
from balance.model import Model
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.runner import play
from balance.montecarlo.simulation import Simulation
from balance.problems import Aim, Changes

_LEVERS_TRIED = 4
_Key = frozenset[tuple[str, float]]

# To find directions in a changed game, its adviser may play about this many trials of its own.
_TRIALS_TO_PROPOSE = 2


@dataclass(frozen=True)
class Direction:
    """One parameter, moved towards `end`. `also` are ample changes that it may need beside it.

    A `guess` is where to look first. It also vouches for the direction as a first step, even if
    that alone gains nothing.
    """

    parameter: str
    end: float
    guess: float | None = None
    also: Mapping[str, float] = field(default_factory=dict)


class Effort(NamedTuple):
    """The runs of a trial, and the milliseconds to prepare one, as `Adviser.to_run` has them."""

    screening_runs: int
    confirming_runs: int
    to_prepare: float


class Adviser(ABC):
    """What one kind of game knows of curing a result. By default, only the model's levers."""

    def __init__(self, model: Model[Any], estimate: Estimate) -> None:
        self.model, self.estimate = model, estimate

    @abstractmethod
    def effort(self) -> Effort: ...

    @abstractmethod
    def to_run(self, simulation: Simulation) -> float:
        """The milliseconds of one run, reckoned from the game, so the same on any machine."""

    def prepare(self, game: Model[Any]) -> Simulation:
        """A changed game, to be played as the result was."""
        return game.prepare(detail=False)

    def guards(self) -> Iterable[Aim]:
        """What a fix must not spoil, though the game has no target on it."""
        return [Aim(*guard) for guard in self.model.guards.items()]

    def directions(self, game: Model[Any], played: Estimate, aim: Aim) -> Iterator[Direction]:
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


class OutOfTrialsError(Exception):
    """The allowance is spent."""


class Trials:
    """`left` is in the milliseconds of `Effort`. What was played before is free."""

    def __init__(self, adviser: Adviser) -> None:
        self.adviser, self.model, self.effort = adviser, adviser.model, adviser.effort()
        self.left = 0.0
        self._to_run = adviser.to_run(adviser.estimate.simulation)
        self._games: dict[_Key, Model[Any]] = {frozenset(): self.model}
        self._played: dict[tuple[_Key, int], Estimate | None] = {
            (frozenset(), adviser.estimate.runs): adviser.estimate
        }
        self._directions: dict[tuple[_Key, str], list[Direction]] = {}

    def game(self, changes: Changes) -> Model[Any]:
        key = frozenset(changes.items())
        if key not in self._games:
            self._games[key] = self.model.replace(changes)
        return self._games[key]

    def play(self, changes: Changes, runs: int) -> Estimate | None:
        """None if the game refuses the changes, or they make it far too slow to play."""
        key = frozenset(changes.items()), runs
        if key not in self._played:
            self._pay(self.cost(runs))
            try:
                self._played[key] = self._run(self.adviser.prepare(self.game(changes)), runs)
            except DataError:
                self._played[key] = None
        return self._played[key]

    def baseline(self, runs: int) -> Estimate:
        """The unchanged game."""
        return self.play({}, runs) or self.adviser.estimate

    def confirm(self, simulation: Simulation) -> Estimate | None:
        self._pay(self.cost(self.effort.confirming_runs))
        return self._run(simulation, self.effort.confirming_runs)

    def directions(self, changes: Changes, played: Estimate, aim: Aim) -> list[Direction]:
        """The adviser's, for an aim that the game with these changes missed in `played`."""
        key = frozenset(changes.items()), aim.metric
        if key not in self._directions:
            if changes:
                self._pay(_TRIALS_TO_PROPOSE * self.cost(self.effort.screening_runs))
            elif not aim.holds(self.adviser.estimate):
                played = self.adviser.estimate  # whose reasons the user has read
            self._directions[key] = list(self.adviser.directions(self.game(changes), played, aim))
        return self._directions[key]

    def cost(self, runs: int) -> float:
        """Of a trial of a game that is as quick as the unchanged one."""
        return self.effort.to_prepare + runs * self._to_run

    def _run(self, simulation: Simulation, runs: int) -> Estimate | None:
        dearer = runs * (self.adviser.to_run(simulation) - self._to_run)
        if dearer > max(self.left / 2, self.cost(runs)):
            return None
        self.left -= dearer
        return play(simulation, runs, self.adviser.estimate.seed)

    def _pay(self, cost: float) -> None:
        if cost > self.left:
            raise OutOfTrialsError
        self.left -= cost
