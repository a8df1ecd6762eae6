"""Short reruns of a changed colony, on the same luck as the original."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from balance import limits
from balance.economy.engine.simulation import ColonySimulation
from balance.economy.rules import Rules
from balance.economy.scenario import between, exactly
from balance.economy.setup import Entry, Setup
from balance.economy.spec import Building, Effect, Operation
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.runner import play_many

# Instance-ticks in one trial: some ten milliseconds.
_TRIAL_WORK = 2_000_000
_MOST_RUNS = 32
_MOST_CONFIRMING_RUNS = 256
# What all the reruns of one question may cost, and what preparing one costs, in instance-ticks
# of a single run. The allowance is a few seconds.
_ALLOWANCE = 50_000_000
_COST_PER_EFFECT = 200
_FIXED_COST = 30_000


def work_per_run(setup: Setup) -> int:
    """Instance-ticks in one run, at most."""
    return max(1, sum(entry.count.max for entry in setup.entries)) * setup.ticks


def trial_runs(setup: Setup, most: int = _MOST_RUNS) -> int:
    """Few runs are enough to tell a cause, since both sides of a trial meet the same luck."""
    return max(1, min(most, _MOST_RUNS, _TRIAL_WORK // work_per_run(setup)))


def confirming_runs(setup: Setup, most: int) -> int:
    """More runs, for a figure that is shown to the user."""
    runs = min(_MOST_CONFIRMING_RUNS, 3 * _TRIAL_WORK // work_per_run(setup))
    return max(1, min(most, runs // _MOST_RUNS * _MOST_RUNS or runs))


def affordable_trials(setup: Setup) -> int:
    """How many reruns one question may ask for: hundreds, in a small colony."""
    effects = sum(len(building.effects) for building in setup.catalogue.buildings.values())
    return _ALLOWANCE // (work_per_run(setup) + _COST_PER_EFFECT * effects + _FIXED_COST)


def play_trials(setups: Sequence[Setup], runs: int, seed: int) -> list[Estimate]:
    """The first `runs` runs of each setup, with metrics alone."""
    simulations = [ColonySimulation(Rules(setup), detail=False) for setup in setups]
    return play_many(simulations, runs, seed)


def mean(estimate: Estimate, metric: str) -> float:
    """A metric's mean; NaN if this simulation does not measure it."""
    position = estimate.simulation.metrics.positions.get(metric)
    return float("nan") if position is None else float(estimate.columns["mean"][position])


def rounded(amount: float) -> float:
    """To two figures, as a designer would write it."""
    return float(f"{amount:.2g}")


def with_more_capacity(setup: Setup, key: str, extra: float) -> Setup:
    """The same colony with this much more `[capacity]` for one pool."""
    base = setup.capacity.get(key, exactly(0.0))
    low, high = (min(round(end + extra, 6), limits.AMOUNT) for end in (base.min, base.max))
    return replace(setup, capacity={**setup.capacity, key: between(low, high)})


def with_entries(setup: Setup, entries: Iterable[Entry]) -> Setup:
    """The same colony with these entries in the place of those with their labels."""
    changed = {entry.label: entry for entry in entries}
    return replace(setup, entries=tuple(changed.get(each.label, each) for each in setup.entries))


def with_more_copies(setup: Setup, entry: Entry, extra: int) -> Setup | None:
    """The same colony with more of one entry; None if a trial of it would be slow."""
    if extra * setup.ticks > max(_TRIAL_WORK, work_per_run(setup)):
        return None
    count = between(entry.count.min + extra, entry.count.max + extra)
    return with_entries(setup, [replace(entry, count=count)])


def with_amount(setup: Setup, name: str, operation: Operation, key: str, amount: float) -> Setup:
    """The same colony with another amount for one effect of one building."""
    building = setup.catalogue.buildings[name]
    kept = (each for each in building.effects if (each.operation, each.key) != (operation, key))
    effects = (*kept, Effect(operation, key, amount))
    return with_buildings(setup, [replace(building, effects=effects)])


def with_buildings(setup: Setup, buildings: Iterable[Building]) -> Setup:
    """The same colony with these types in the place of their namesakes."""
    types = {
        **setup.catalogue.buildings,
        **{building.id: building for building in buildings},
    }
    return replace(setup, catalogue=replace(setup.catalogue, buildings=types))
