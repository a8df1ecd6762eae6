"""What experiments share: how many matches each variant gets, and win rates over rotated seats.

The number is halved until a variant takes about a second, or five with `search`. The cost is
reckoned from the moves of trial matches, so it is the same on every machine.
"""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor

import numpy as np

from balance import limits
from balance.cards.engine.simulation import MatchSimulation
from balance.cards.matches import Matches
from balance.formatting import counted
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.metrics import Block, Kind, Metrics
from balance.montecarlo.moments import Floats
from balance.montecarlo.narrowed import Narrowed, chosen_metrics
from balance.montecarlo.progress import Progress, progress_bar
from balance.montecarlo.runner import play_many, require_whole
from balance.montecarlo.simulation import Simulation, Tallies

_MOST_RUNS = 2000
_TELLING_RUNS = 50
_MOST_RUNS_WITH_SEARCH = 100
# The `MatchSimulation.work` allowed for one variant.
_WORK = 20_000_000
_WORK_WITH_SEARCH = 150_000_000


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
    greedy = result.setup.simulation.seated("greedy")
    return affordable_runs(_TELLING_RUNS, [greedy]) == _TELLING_RUNS


def planned_runs(result: Matches, runs: int | None, games: Sequence[MatchSimulation]) -> int:
    """The matches to play of each of these games: those asked for, or what is affordable."""
    wanted = wanted_runs(result, runs)
    return max(affordable_runs(wanted, games), 1) if runs is None else wanted


def play_planned(
    simulations: Sequence[Simulation],
    plan: Sequence[int],
    seed: int,
    workers: int | None,
    executor: Executor | None,
    progress: Progress,
) -> list[Estimate]:
    """Each simulation, for as many runs as the plan gives it."""
    played: dict[int, Estimate] = {}
    with progress_bar(progress, sum(plan), "Playing variants", "matches") as advance:
        for runs in sorted(set(plan), reverse=True):
            places = [at for at, planned in enumerate(plan) if planned == runs]
            batch = [simulations[at] for at in places]
            estimates = play_many(
                batch, runs, seed, workers=workers, executor=executor, progress=advance
            )
            played.update(zip(places, estimates, strict=True))
    return [played[at] for at in range(len(plan))]


def describe_plan(plan: Iterable[int], noun: str, plural: str = "") -> str:
    """'1,000 deals', or '62 to 1,000 deals'."""
    sizes = sorted(plan) or [0]
    most = counted(sizes[-1], noun, plural)
    return most if sizes[0] == sizes[-1] else f"{sizes[0]:,} to {most}"


class Rotated:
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


def seat_wins(matches: Simulation) -> Simulation:
    """The seats' win rates, from matches that are played once however many ask for them."""
    wins = matches.metrics.names[matches.metrics.spans["win_rate"]]
    return Narrowed(matches, chosen_metrics(wins, matches.metrics), remember=True)
