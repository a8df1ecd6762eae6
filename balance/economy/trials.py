"""What a trial of a changed colony costs, and how many runs it gets.

Costs are reckoned from the colony and never timed, so that an answer is the same on any machine.
They are in *work*: one copy's tick in a run that is played alone.
"""

from collections.abc import Sequence

from balance.economy.engine.simulation import ColonySimulation
from balance.economy.rules import Rules
from balance.economy.setup import Setup
from balance.fixes.adviser import Effort
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.runner import play_many

# In all the runs of one trial: some ten milliseconds.
TRIAL_WORK = 2_000_000
_MOST_RUNS = 32
_MOST_CONFIRMING_RUNS = 256
# Runs are played side by side: so many more cost as much as the first, and these few come with it.
_SIDE_BY_SIDE, _FREE_RUNS = 12, 8
# What all the reruns of one question may cost: a few seconds.
_ALLOWANCE = 50_000_000
# To prepare a colony; and as much again to change its model.
_FIXED_COST = 30_000
_COST_PER_EFFECT = 400
_COST_PER_GOAL = 100_000  # of the greedy bot's opening
_USUALLY_BOUGHT = 4  # of each building
_MILLISECONDS = 6e-5  # for each unit of work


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
    return _ALLOWANCE // (_FIXED_COST + _cost_of_its_size(setup))


def effort(setup: Setup, most: int) -> Effort:
    """For trials of fixes, of `most` runs at most."""
    free = min(_FREE_RUNS, most)
    runs = max(trial_runs(setup, most), free), max(confirming_runs(setup, most), free)
    # Without chance there is one run, in smaller tables, and no interval to work out.
    cost = 2 * _FIXED_COST + _cost_of_its_size(setup) * (0.5 if most == 1 else 1)
    return Effort(*runs, cost * _MILLISECONDS)


def milliseconds_per_run(setup: Setup) -> float:
    return work_per_run(setup) * _MILLISECONDS / _SIDE_BY_SIDE


def _cost_of_its_size(setup: Setup) -> int:
    effects = sum(len(building.effects) for building in setup.catalogue.buildings.values())
    is_planned = setup.player is not None and setup.player.bot == "greedy"
    openings = _COST_PER_GOAL * len(setup.goals) * is_planned
    return work_per_run(setup) + _COST_PER_EFFECT * effects + openings


def play_trials(setups: Sequence[Setup], runs: int, seed: int) -> list[Estimate]:
    """The first `runs` runs of each setup, with metrics alone."""
    simulations = [ColonySimulation(Rules(setup), detail=False) for setup in setups]
    return play_many(simulations, runs, seed)
