"""Short reruns of a changed colony, on the same luck as the original."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from balance import limits
from balance.economy.engine.simulation import ColonySimulation
from balance.economy.scenario import exactly
from balance.economy.setup import Setup
from balance.economy.spec import Building
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.runner import play_many

# Instance-ticks in one trial: some ten milliseconds.
_TRIAL_WORK = 600_000
_MOST_RUNS = 32


def work_per_run(setup: Setup) -> int:
    """Instance-ticks in one run, at most."""
    return max(1, sum(entry.count.max for entry in setup.entries)) * setup.ticks


def trial_runs(setup: Setup, most: int = _MOST_RUNS) -> int:
    """Few runs are enough, since both sides of a trial meet the same luck."""
    return max(1, min(most, _MOST_RUNS, _TRIAL_WORK // work_per_run(setup)))


def play_trials(setups: Sequence[Setup], runs: int, seed: int) -> list[Estimate]:
    """The first `runs` runs of each setup, with metrics alone."""
    return play_many([ColonySimulation(setup, detail=False) for setup in setups], runs, seed)


def mean(estimate: Estimate, metric: str) -> float:
    """A metric's mean; NaN if this simulation does not measure it."""
    position = estimate.simulation.metrics.positions.get(metric)
    return float("nan") if position is None else float(estimate.columns["mean"][position])


def with_base_capacity(setup: Setup, key: str, capacity: float) -> Setup:
    """The same colony with another `[capacity]` for one pool."""
    return replace(setup, capacity={**setup.capacity, key: exactly(min(capacity, limits.AMOUNT))})


def with_buildings(setup: Setup, buildings: Iterable[Building]) -> Setup:
    """The same colony with these types in the place of their namesakes."""
    types: Mapping[str, Building] = {
        **setup.catalogue.buildings,
        **{building.id: building for building in buildings},
    }
    return replace(setup, catalogue=replace(setup.catalogue, buildings=types))
