"""How many matches an answer plays of each variant, so that no game makes it hang.

Cost is reckoned from the moves of a few trial matches and never from a clock, so a seed gives the
same numbers on any machine.
"""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING

from balance import limits
from balance.formatting import counted
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.progress import Progress, progress_bar
from balance.montecarlo.runner import play_many, require_whole
from balance.montecarlo.simulation import Simulation

if TYPE_CHECKING:
    from balance.cards.model import CardGame
    from balance.cards.result import MatchResult

Table = tuple["CardGame", Sequence[str]]
"""A game, and the bot in each seat."""

_MOST_RUNS = 2000
_MOST_RUNS_WITH_SEARCH = 100
_TRIAL_MATCHES = 4
# The work allowed for one variant. A unit is roughly 30 nanoseconds.
_WORK = 20_000_000
_WORK_WITH_SEARCH = 150_000_000
# Before each move, the search bot imagines about this many rounds.
_IMAGINED_ROUNDS = 20


def wanted_runs(result: "MatchResult", runs: int | None) -> int:
    """The matches to play of each variant: those asked for, or the result's within reason."""
    if runs is None:
        return min(result.runs, _MOST_RUNS_WITH_SEARCH if "search" in result.bots else _MOST_RUNS)
    require_whole("runs", runs, 1, limits.RUNS)
    return int(runs)


def affordable_runs(wanted: int, tables: Sequence[Table]) -> int:
    """`wanted`, halved until so many matches at each of these tables are quick. It may be 0."""
    allowed = _WORK_WITH_SEARCH if any("search" in bots for _, bots in tables) else _WORK
    work = sum(_work_of_a_match(*table) for table in tables)
    while wanted * work > allowed:
        wanted //= 2
    return wanted


def planned_runs(result: "MatchResult", runs: int | None, tables: Sequence[Table]) -> int:
    """The matches to play at each of these tables: those asked for, or what is affordable."""
    wanted = wanted_runs(result, runs)
    return max(affordable_runs(wanted, tables), 1) if runs is None else wanted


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


def _work_of_a_match(game: "CardGame", bots: Sequence[str]) -> float:
    trial = game.prepare(detail=False, bots=[bot.replace("search", "greedy") for bot in bots])
    means = trial.play(0, 0, _TRIAL_MATCHES, {})[0].mean(axis=0)
    rounds = means[trial.metrics.positions["rounds"]]
    moves = means[trial.metrics.spans["uses"]].sum() + rounds * len(bots)
    data = game.card_set
    scanned = len(data.cards) * len(data.matters) / 64 + len(data.reactions) + data.deck_size
    imagined = _IMAGINED_ROUNDS * moves / rounds * bots.count("search") / len(bots)
    playing = moves * (game.rules.hand_size**2 + scanned / 20) * (1 + imagined)
    return float(playing + len(trial.metrics))
