"""A played colony's measures by name, and short reruns of it, changed, on the same luck."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import cast

from balance import limits
from balance.economy.engine.simulation import ColonySimulation
from balance.economy.rules import Rules, Unit
from balance.economy.scenario import between, exactly
from balance.economy.setup import Entry, Setup
from balance.errors import DataError
from balance.fixes.proposals import Effort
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


class Trials:
    """What one question may learn of a played colony. It should play only `left` more reruns."""

    def __init__(self, estimate: Estimate) -> None:
        self.estimate = estimate
        self.rules = cast(ColonySimulation, estimate.simulation).rules
        self.setup = self.rules.setup
        self.runs = trial_runs(self.setup, estimate.runs)
        self.confirming_runs = confirming_runs(self.setup, estimate.runs)
        self.left = affordable_trials(self.setup)

    def value(self, *name: str) -> float:
        """The mean of the metric with these parts, and 0 where it has none."""
        value = self.estimate.mean(".".join(name))
        return 0.0 if math.isnan(value) else value

    def text(self, *name: str) -> str:
        """The same in words, with its interval."""
        return self.estimate.describe(".".join(name))

    def turns(self, building: str) -> float:
        """The ticks that its lines worked or starved."""
        return self.value("ok_turns", building) + self.value("penurie_turns", building)

    def copies(self, entry: Entry) -> float:
        """In a mean run, with those that were bought."""
        bought = self.value("bought", entry.levels[0]) if entry.most_bought else 0.0
        return entry.count.middle + bought

    def supply(self, key: str) -> float:
        """What is made in a mean tick."""
        return self.value("produced", key) / self.setup.ticks

    def demand(self, key: str) -> float:
        """What the turns ask for in a mean tick, met or not."""
        users = dict.fromkeys(unit.id for unit in self.rules.standing("takes", key))
        return sum(self._asked(name, key) for name in users) / self.setup.ticks

    def taken(self, building: str, key: str) -> float:
        """About what the turns of one of the key's users take of it in a mean tick."""
        served = 1 - self.value("penurie_rate", building)
        return self._asked(building, key) * served / self.setup.ticks

    def play(self, setup: Setup, runs: int | None = None) -> Estimate | None:
        """A changed colony on the same luck; None if the change takes it past a limit."""
        self.left -= 1
        try:
            return play_trials([setup], runs or self.runs, self.estimate.seed)[0]
        except DataError:
            return None

    @cached_property
    def baseline(self) -> Estimate:
        """The unchanged colony, over the runs that trials play."""
        if self.runs == self.estimate.runs:
            return self.estimate
        return play_trials([self.setup], self.runs, self.estimate.seed)[0]

    def _asked(self, building: str, key: str) -> float:
        units, turns = self.rules.units_of(building), self.turns(building)
        if not (copies := sum(self.copies(unit.entry) for unit in units)):
            return 0.0
        rate = sum(self.copies(unit.entry) * _use(unit, key) for unit in units) / copies
        if any(key in unit.rates().used for unit in units):
            return turns * rate
        # A later recipe asks only while the earlier ones cannot start.
        missed = turns * self.value("shortage_rate", building, key)
        return min(turns * rate, self.value("consumed", key) + missed * rate)


def _use(unit: Unit, key: str) -> float:
    """For each tick of one line's time, in the first way of running that takes the key."""
    uses = (unit.rates(mode).used.get(key, 0.0) for mode in unit.modes)
    return next(filter(None, uses), 0.0) / len(unit.lines)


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


def with_more_capacity(setup: Setup, key: str, extra: float) -> Setup:
    """The same colony with this much more `[capacity]` for one pool."""
    base = setup.capacity.get(key, exactly(0.0))
    low, high = (min(round(end + extra, 6), limits.AMOUNT) for end in (base.min, base.max))
    return replace(setup, capacity={**setup.capacity, key: between(low, high)})


def with_entries(setup: Setup, entries: Iterable[Entry]) -> Setup:
    """The same colony with these entries in the place of those with their labels."""
    changed = {entry.label: entry for entry in entries}
    return replace(setup, entries=tuple(changed.get(each.label, each) for each in setup.entries))
