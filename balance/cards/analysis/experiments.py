"""Answers that play more matches: what each action is worth, and the advantage of each seat.

The matches of a variant are halved until it takes about a second, or five with `search`. The cost
is reckoned from the moves of trial matches, so it is the same on every machine.
"""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from balance import limits
from balance.cards.engine.simulation import MatchSimulation, Matchup
from balance.cards.matches import Matches
from balance.cards.rules import ACTIONS, Rules
from balance.cards.tables import table
from balance.formatting import counted
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.intervals import TAIL, unseen_share
from balance.montecarlo.metrics import Block, Kind, Metrics
from balance.montecarlo.moments import Floats
from balance.montecarlo.paired import PairedSimulation, difference_columns, holm, sides
from balance.montecarlo.progress import Progress, progress_bar
from balance.montecarlo.runner import play_many, require_whole
from balance.montecarlo.simulation import Simulation, Tallies

_MOST_RUNS = 2000
_TELLING_RUNS = 50
_MOST_RUNS_WITH_SEARCH = 100
# The `MatchSimulation.work` allowed for one variant.
_WORK = 20_000_000
_WORK_WITH_SEARCH = 150_000_000
_ACTION_COLUMNS = {
    "name": str,
    **dict.fromkeys(("uses", "with_action", "without_action"), float),
    **dict.fromkeys(("without_action_low", "without_action_high"), float),
    **dict.fromkeys(("difference", "low", "high", "p_value"), float),
    "runs": int,
    "note": str,
}


class Playing(NamedTuple):
    """How to play: the keywords of `simulate`."""

    seed: int
    workers: int | None = None
    executor: Executor | None = None
    progress: Progress = True

    def play(
        self, variants: Sequence[Simulation | Estimate], plan: Sequence[int]
    ) -> list[Estimate]:
        """Each, until it has as many runs as the plan gives it."""
        due = sum(plan) - sum(each.runs for each in variants if isinstance(each, Estimate))
        with progress_bar(self.progress, due, "Playing variants", "matches") as advance:
            return play_many(
                variants,
                plan,
                self.seed,
                workers=self.workers,
                executor=self.executor,
                progress=advance,
            )


class WinRate:
    """One metric: the mean, over some seats, of each seat's win rate in the game given for it."""

    deterministic = False

    def __init__(self, games: Mapping[int, MatchSimulation], barred: str | None = None) -> None:
        self._games, self._barred = games, barred
        self.metrics = Metrics([Block("win_rate", None, Kind.SHARE)])
        self.chunk_runs = min(game.chunk_runs for game in games.values())

    def new_tallies(self) -> Tallies:
        return {}

    def play(self, seed: int, first: int, count: int, tallies: Tallies) -> Floats:
        runs, samples = np.arange(first, first + count), np.ones((2, count, 1))
        wins = [game.wins(seed, runs, seat, self._barred) for seat, game in self._games.items()]
        samples[0, :, 0] = np.mean(wins, axis=0)
        return samples


def wanted_runs(result: Matches, runs: int | None) -> int:
    """The matches to play of each variant: those asked for, or the result's within reason."""
    if runs is None:
        return min(result.runs, _MOST_RUNS_WITH_SEARCH if "search" in result.bots else _MOST_RUNS)
    require_whole("runs", runs, 1, limits.RUNS)
    return int(runs)


def affordable_runs(wanted: int, games: Sequence[MatchSimulation]) -> int:
    """`wanted`, halved until so many matches of each of these games are quick. It may be 0."""
    allowed = _WORK_WITH_SEARCH if any("search" in each.bots for each in games) else _WORK
    work = sum(each.work for each in games)
    while wanted * work > allowed:
        wanted //= 2
    return wanted


def affords_studies(result: Matches) -> bool:
    """Whether even greedy can play a variant often enough to show anything."""
    greedy = result.setup.with_bot("greedy").simulation
    return affordable_runs(_TELLING_RUNS, [greedy]) == _TELLING_RUNS


def planned_runs(result: Matches, runs: int | None, games: Sequence[MatchSimulation]) -> int:
    """The matches to play of each of these games: those asked for, or what is affordable."""
    wanted = wanted_runs(result, runs)
    return max(affordable_runs(wanted, games), 1) if runs is None else wanted


def describe_plan(plan: Iterable[int], noun: str, plural: str = "") -> str:
    """'1,000 deals', or '62 to 1,000 deals'."""
    sizes = sorted(plan) or [0]
    most = counted(sizes[-1], noun, plural)
    return most if sizes[0] == sizes[-1] else f"{sizes[0]:,} to {most}"


def action_values(result: Matches, runs: int | None, playing: Playing) -> pd.DataFrame:
    """By action, most valuable first: a seat's win rate `with_action` and `without_action`.

    Each deal is played once for each seat, with the action barred to that seat alone. The
    `difference`, from `low` to `high`, is negative for an action that helps, and `significant`
    is corrected for the number of actions. An action that no seat may use has no row.
    """
    game = result.setup.simulation
    barred = {action: seats for action in ACTIONS if (seats := seats_with(result.rules, action))}
    games = {action: dict.fromkeys(seats, game) for action, seats in barred.items()}
    pairs = [PairedSimulation(WinRate(own), WinRate(own, action)) for action, own in games.items()]
    plan = [planned_runs(result, runs, [game] * len(seats)) for seats in barred.values()]
    estimates = playing.play(pairs, plan)
    rows = [
        (action, action, result.actions.at[action, "uses"], *_worth(estimate))
        for action, estimate in zip(barred, estimates, strict=True)
    ]
    values = table(rows, _ACTION_COLUMNS, index="action")
    significant = holm(values["p_value"].to_numpy())
    values.insert(list(values).index("p_value"), "significant", significant)
    values.attrs["method"] = (
        f"{describe_plan(plan, 'deal')} for each action, played with it barred to each seat in "
        f"turn and paired with the full rules; seed {result.seed}, 95 % intervals."
    )
    return values.sort_values("difference", kind="stable")


def seats_with(rules: Rules, action: str) -> list[int]:
    """The seats, from 1, that may take an action."""
    return [seat for seat in range(1, rules.players + 1) if rules.actions.allows(action, seat)]


def _worth(estimate: Estimate) -> tuple[float | str, ...]:
    """The columns from `with_action` on."""
    paired = {name: column[0] for name, column in difference_columns(estimate).items()}
    without = sides(estimate)[1].interval("win_rate")
    low, high, note = paired["low"], paired["high"], ""
    if not estimate.tallies["differing"].any():
        # A rare deal in which it decides the match is not ruled out.
        high = float(unseen_share(np.array(estimate.runs)))
        low, note = -high, "made no difference in any deal"
    change = paired["difference"], low, high, paired["p_value"]
    return paired["before"], *without, *change, estimate.runs, note


def seats_by_players(result: Matches, runs: int | None, playing: Playing) -> pd.DataFrame:
    """A row for each `seat` of 2, 3 and 4 `players`: see `seat_shares`, with timeouts and length.

    Teams are kept for the game's own number of players; at the others each plays alone. A number
    that the deck cannot serve is left out, with its reason in `attrs["left_out"]`.
    """
    own = result.setup
    games = {
        players: own if players == own.rules.players else own.with_rules(players=players, teams=[])
        for players in (2, 3, 4)
    }
    left_out = {players: reason for players, game in games.items() if (reason := game.unplayable)}
    played = [game for players, game in games.items() if players not in left_out]
    plan = [planned_runs(result, runs, [game.simulation]) for game in played]
    # The result's own matches serve, if there are as many.
    variants = [
        result.estimate if game is own and result.runs == planned else game.simulation
        for game, planned in zip(played, plan, strict=True)
    ]
    estimates = playing.play(variants, plan)
    seats = pd.concat(map(_rows, played, estimates), ignore_index=True)
    reasons = [f" {players} players are left out. {why}" for players, why in left_out.items()]
    seats.attrs["left_out"] = left_out
    seats.attrs["method"] = (
        f"{describe_plan(plan, 'match', 'matches')} for each number of players; "
        f"seed {result.seed}, 95 % intervals.{''.join(reasons)}"
    )
    return seats


def seat_shares(rules: Rules, estimate: Estimate) -> pd.DataFrame:
    """By seat: its `win_share` of the matches that had a winner, and the `fair_share` of a team.

    `advantage` is their difference, and `significant` is corrected for the number of teams.
    """
    team_of = np.array(rules.team_of)
    first_seats = np.unique(team_of, return_index=True)[1]
    rates = estimate.block("win_rate")["mean"].to_numpy()
    wins = np.rint(rates[first_seats] * estimate.runs).astype(int)
    decided, fair = wins.sum(), 1 / len(wins)
    losses = decided - wins
    share = wins / (decided or np.nan)
    low = np.where(wins > 0, special.betaincinv(wins, losses + 1, TAIL), 0.0)
    high = np.where(losses > 0, special.betaincinv(wins + 1, losses, 1 - TAIL), 1.0)
    p_value = 2 * np.minimum(
        special.bdtr(wins, decided, fair), special.bdtr(losses, decided, 1 - fair)
    )
    # Of two teams, one's advantage is the other's handicap: a single test.
    significant = np.repeat(holm(p_value[:1]), 2) if len(wins) == 2 else holm(p_value)
    teams = pd.DataFrame({"win_share": share, "win_share_low": low, "win_share_high": high})
    teams = teams.assign(fair_share=fair, advantage=share - fair)
    teams = teams.assign(advantage_low=low - fair, advantage_high=high - fair)
    seats = pd.RangeIndex(1, rules.players + 1, name="seat")
    return teams.assign(significant=significant).iloc[team_of].set_axis(seats)


def _rows(game: Matchup, estimate: Estimate) -> pd.DataFrame:
    shares = seat_shares(game.rules, estimate)
    rows = estimate.table("seat", "win_rate").set_axis(shares.index).join(shares)
    rows.insert(0, "team", [team + 1 for team in game.rules.team_of])
    rows.insert(1, "bot", list(game.bots))
    for metric in ("timeout_rate", "rounds"):
        rows[[metric, f"{metric}_low", f"{metric}_high"]] = estimate.summary.loc[metric].tolist()
    rows = rows.reset_index().assign(runs=estimate.runs)
    rows.insert(0, "players", len(rows))
    return rows
