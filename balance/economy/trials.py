"""What a trial of a changed colony costs, and how many runs it gets.

Costs are reckoned from the colony and never timed, so that an answer is the same on any machine.
"""

from collections.abc import Sequence

from balance.economy.engine.simulation import ColonySimulation
from balance.economy.rules import Rules
from balance.economy.setup import Setup
from balance.fixes.adviser import Effort
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.runner import play_many

# Instance-ticks in one trial: some ten milliseconds.
TRIAL_WORK = 2_000_000
_MOST_RUNS = 32
_MOST_CONFIRMING_RUNS = 256
# What all the reruns of one question may cost, and what preparing one costs, in instance-ticks
# of a single run. The allowance is a few seconds.
_ALLOWANCE = 50_000_000
_COST_PER_EFFECT = 400
_FIXED_COST = 30_000
_COST_PER_GOAL = 100_000  # of the greedy bot's opening
_USUALLY_BOUGHT = 4  # of each building
_MILLISECONDS = 6e-5  # for each


def work_per_run(setup: Setup) -> int:
    """Instance-ticks in one run: at most, but for a guess at what is bought."""
    copies = (entry.count.max + min(entry.most_bought, _USUALLY_BOUGHT) for entry in setup.entries)
    return max(1, sum(copies)) * setup.ticks


def trial_runs(setup: Setup, most: int = _MOST_RUNS) -> int:
    """Few runs are enough to tell a cause, since both sides of a trial meet the same luck."""
    return max(1, min(most, _MOST_RUNS, TRIAL_WORK // work_per_run(setup)))


def confirming_runs(setup: Setup, most: int) -> int:
    """More runs, for a figure that is shown to the user."""
    runs = min(_MOST_CONFIRMING_RUNS, 3 * TRIAL_WORK // work_per_run(setup))
    return max(1, min(most, runs // _MOST_RUNS * _MOST_RUNS or runs))


def affordable_trials(setup: Setup) -> int:
    """How many reruns one question may ask for: hundreds, in a small colony."""
    return _ALLOWANCE // (work_per_run(setup) + _cost_to_prepare(setup))


def effort(setup: Setup, most: int) -> Effort:
    """For trials of changed games, of `most` runs at most."""
    # The runs of a batch are played side by side, so the first costs as much as a dozen more.
    first = work_per_run(setup) + 2 * _cost_to_prepare(setup)
    runs = trial_runs(setup, most), confirming_runs(setup, most)
    return Effort(*runs, first * _MILLISECONDS)


def milliseconds_per_run(setup: Setup) -> float:
    return work_per_run(setup) * _MILLISECONDS / 12


def _cost_to_prepare(setup: Setup) -> int:
    effects = sum(len(building.effects) for building in setup.catalogue.buildings.values())
    is_planned = setup.player is not None and setup.player.bot == "greedy"
    return _COST_PER_EFFECT * effects + _FIXED_COST + _COST_PER_GOAL * len(setup.goals) * is_planned


def play_trials(setups: Sequence[Setup], runs: int, seed: int) -> list[Estimate]:
    """The first `runs` runs of each setup, with metrics alone."""
    simulations = [ColonySimulation(Rules(setup), detail=False) for setup in setups]
    return play_many(simulations, runs, seed)
