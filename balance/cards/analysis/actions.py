"""What each action is worth: the win rate of a seat that may not use it."""

from collections.abc import Mapping
from concurrent.futures import Executor
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from balance.cards.analysis.derived import runs_for
from balance.cards.analysis.tables import table
from balance.cards.rules import ACTIONS
from balance.formatting import counted
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.intervals import unseen_share
from balance.montecarlo.metrics import Block, Kind, Metrics
from balance.montecarlo.moments import Floats
from balance.montecarlo.narrowed import Narrowed, chosen_metrics
from balance.montecarlo.paired import PairedSimulation, differences, holm, sides
from balance.montecarlo.progress import Progress
from balance.montecarlo.runner import play_many
from balance.montecarlo.simulation import Simulation, Tallies

if TYPE_CHECKING:
    from balance.cards.result import MatchResult

_COLUMNS = {
    "name": str,
    **dict.fromkeys(("uses", "with_action", "without_action"), float),
    **dict.fromkeys(("without_action_low", "without_action_high"), float),
    **dict.fromkeys(("difference", "low", "high", "p_value"), float),
    "runs": int,
    "note": str,
}


def action_values(
    result: "MatchResult",
    *,
    runs: int | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = True,
) -> pd.DataFrame:
    """By action, most valuable first: a seat's win rate `with_action` and `without_action`.

    Each deal is played once for each seat, with the action barred to that seat alone. The
    `difference`, from `low` to `high`, is negative for an action that helps, and `significant`
    is corrected for the number of actions. An action that no seat may use has no row.
    """
    runs = runs_for(result, runs)
    pairs = _pairs(result)
    estimates = play_many(
        list(pairs.values()),
        runs,
        result.seed,
        workers=workers,
        executor=executor,
        progress=progress,
    )
    rows = [
        (action, action, result.actions.at[action, "uses"], *_worth(estimate))
        for action, estimate in zip(pairs, estimates, strict=True)
    ]
    values = table(rows, _COLUMNS, index="action")
    significant = holm(values["p_value"].to_numpy())
    values.insert(list(values).index("p_value"), "significant", significant)
    values.attrs["method"] = (
        f"{counted(runs, 'deal')} for each action, played with it barred to each seat in turn "
        f"and paired with the full rules; seed {result.seed}, 95 % intervals."
    )
    return values.sort_values("difference", kind="stable")


class _Rotated:
    """One metric: the mean, over seats, of each seat's win rate in the game given for it."""

    deterministic = False

    def __init__(self, games: Mapping[int, Simulation]) -> None:
        self.games = games
        self.metrics = Metrics([Block("win_rate", None, Kind.SHARE)])
        self.chunk_runs = min(game.chunk_runs for game in games.values())

    def new_tallies(self) -> Tallies:
        return {}

    def play(self, seed: int, first: int, count: int, tallies: Tallies) -> Floats:
        played = {game: game.play(seed, first, count, {}) for game in set(self.games.values())}
        wins = [
            played[game][:, :, [game.metrics.positions[f"win_rate.seat{seat}"]]]
            for seat, game in self.games.items()
        ]
        return np.mean(wins, axis=0)


def _pairs(result: "MatchResult") -> dict[str, PairedSimulation]:
    game = result.model
    everyone = range(1, game.rules.players + 1)
    full = game.prepare(detail=False, bots=result.bots)
    wins = chosen_metrics([f"win_rate.seat{seat}" for seat in everyone], full.metrics)
    shared = Narrowed(full, wins, remember=True)

    def barred(action: str, seat: int) -> Simulation:
        changed = game.with_rules(actions={f"seat{seat}": {action: False}})
        return changed.prepare(detail=False, bots=result.bots)

    pairs = {}
    for action in ACTIONS:
        if seats := [seat for seat in everyone if game.rules.actions.allows(action, seat)]:
            without = _Rotated({seat: barred(action, seat) for seat in seats})
            pairs[action] = PairedSimulation(_Rotated(dict.fromkeys(seats, shared)), without)
    return pairs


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
