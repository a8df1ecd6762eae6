"""What each action is worth: the win rate of a seat that may not use it."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor

import numpy as np
import pandas as pd

from balance.cards.analysis.experiments.playing import (
    Rotated,
    describe_plan,
    planned_runs,
    play_planned,
    seat_wins,
)
from balance.cards.analysis.tables import table
from balance.cards.engine.simulation import MatchSimulation, Matchup
from balance.cards.matches import Matches
from balance.cards.rules import ACTIONS
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.intervals import unseen_share
from balance.montecarlo.metrics import Block, Kind, Metrics
from balance.montecarlo.moments import Floats
from balance.montecarlo.paired import PairedSimulation, differences, holm, sides
from balance.montecarlo.progress import Progress
from balance.montecarlo.simulation import Simulation, Tallies

_COLUMNS = {
    "name": str,
    **dict.fromkeys(("uses", "with_action", "without_action"), float),
    **dict.fromkeys(("without_action_low", "without_action_high"), float),
    **dict.fromkeys(("difference", "low", "high", "p_value"), float),
    "runs": int,
    "note": str,
}


def action_values(
    result: Matches,
    runs: int | None,
    workers: int | None,
    executor: Executor | None,
    progress: Progress,
) -> pd.DataFrame:
    """By action, most valuable first: a seat's win rate `with_action` and `without_action`.

    Each deal is played once for each seat, with the action barred to that seat alone. The
    `difference`, from `low` to `high`, is negative for an action that helps, and `significant`
    is corrected for the number of actions. An action that no seat may use has no row.
    """
    game = result.setup
    full = seat_wins(game.simulation)
    barred = {action: games for action in ACTIONS if (games := _barred(game, action))}
    pairs = [PairedSimulation(*_sides(full, games)) for games in barred.values()]
    plan = [planned_runs(result, runs, list(games.values())) for games in barred.values()]
    estimates = play_planned(pairs, plan, result.seed, workers, executor, progress)
    rows = [
        (action, action, result.actions.at[action, "uses"], *_worth(estimate))
        for action, estimate in zip(barred, estimates, strict=True)
    ]
    values = table(rows, _COLUMNS, index="action")
    significant = holm(values["p_value"].to_numpy())
    values.insert(list(values).index("p_value"), "significant", significant)
    values.attrs["method"] = (
        f"{describe_plan(plan, 'deal')} for each action, played with it barred to each seat in "
        f"turn and paired with the full rules; seed {result.seed}, 95 % intervals."
    )
    return values.sort_values("difference", kind="stable")


class ActionWorths:
    """`worth.<action>`: the win rate that a seat loses without it, averaged over the seats.

    An action that no seat may use has no value. Each run plays `matches`.
    """

    deterministic = False

    def __init__(self, game: Matchup, actions: Sequence[str]) -> None:
        full, barred = seat_wins(game.simulation), [_barred(game, action) for action in actions]
        self._sides = {at: _sides(full, games) for at, games in enumerate(barred) if games}
        self.matches = 1 + sum(map(len, barred))
        self.metrics = Metrics([Block("worth", actions, Kind.LIFT)])
        self.chunk_runs = max(full.chunk_runs // self.matches, 1)

    def new_tallies(self) -> Tallies:
        return {}

    def play(self, seed: int, first: int, count: int, tallies: Tallies) -> Floats:
        samples = np.zeros((2, count, len(self.metrics)))
        for at, pair in self._sides.items():
            allowed, barred = (side.play(seed, first, count, {})[0, :, 0] for side in pair)
            samples[0, :, at], samples[1, :, at] = allowed - barred, 1
        return samples


def _barred(game: Matchup, action: str) -> dict[int, MatchSimulation]:
    """For each seat that may use the action, the game in which it alone may not."""
    return {
        seat: game.simulation.barring(seat, action)
        for seat in range(1, game.rules.players + 1)
        if game.rules.actions.allows(action, seat)
    }


def _sides(full: Simulation, barred: Mapping[int, Simulation]) -> tuple[Simulation, Simulation]:
    """The win rate of these seats with the action, and without it."""
    return Rotated(dict.fromkeys(barred, full)), Rotated(barred)


def _worth(estimate: Estimate) -> tuple[float | str, ...]:
    """The columns from `with_action` on."""
    paired = differences(estimate).iloc[0]
    without = sides(estimate)[1].summary.iloc[0]
    low, high, note = paired["low"], paired["high"], ""
    if not estimate.tallies["differing"].any():
        # A rare deal in which it decides the match is not ruled out.
        high = float(unseen_share(np.array(estimate.runs)))
        low, note = -high, "made no difference in any deal"
    change = paired["difference"], low, high, paired["p_value"]
    return paired["before"], *without, *change, estimate.runs, note
