"""Changed games, each played once on the luck of the result, within an allowance."""

from typing import TYPE_CHECKING, Any

from balance.errors import DataError
from balance.fixes.proposals import Adviser, Aim, Changes, Direction
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.runner import play
from balance.montecarlo.simulation import Simulation

if TYPE_CHECKING:
    from balance.model import Model

_Key = frozenset[tuple[str, float]]

# To find directions in a changed game, its adviser may play about this many trials of its own.
_TRIALS_TO_PROPOSE = 2


class OutOfTrialsError(Exception):
    """The allowance is spent."""


class FixTrials:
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

    def game(self, changes: Changes) -> "Model[Any]":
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
