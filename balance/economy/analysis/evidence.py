"""What one result shows, and what short reruns of it show. Reruns are remembered."""

import math
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import networkx as nx

from balance import formatting
from balance.economy.analysis.links import Cause
from balance.economy.analysis.plan import Plan
from balance.economy.analysis.remedies import fully_staffed, without_cause
from balance.economy.analysis.trials import confirming_runs, mean, play_trials, trial_runs
from balance.economy.setup import Setup
from balance.errors import DataError
from balance.montecarlo.estimate import Estimate

if TYPE_CHECKING:
    from balance.economy.result import EconomyResult

_BY_RESULT: "WeakKeyDictionary[EconomyResult, Evidence]" = WeakKeyDictionary()


def evidence_of(result: "EconomyResult") -> "Evidence":
    """The one `Evidence` of this result, which lives as long as the result does."""
    if result not in _BY_RESULT:
        _BY_RESULT[result] = Evidence(result.setup, result.estimate)
    return _BY_RESULT[result]


def describe(estimate: Estimate, metric: str) -> str:
    """A metric with its interval."""
    metrics = estimate.simulation.metrics
    values = (column[metrics.positions[metric]] for column in estimate.columns.values())
    return formatting.estimate(*values, share=metrics.is_share(metric))


class Evidence:
    """Measures by name, and counterfactuals on the luck of the first runs."""

    def __init__(self, setup: Setup, estimate: Estimate) -> None:
        self.setup, self.plan, self.estimate = setup, Plan(setup), estimate
        self.runs = trial_runs(setup, estimate.runs)
        self.confirming_runs = confirming_runs(setup, estimate.runs)
        self._trials: dict[tuple[Cause, str], Estimate | None] = {}

    def value(self, *name: str) -> float:
        """The mean of the metric with these parts, and 0 where it has none."""
        value = mean(self.estimate, ".".join(name))
        return 0.0 if math.isnan(value) else value

    def text(self, *name: str) -> str:
        """The same in words, with its interval."""
        return describe(self.estimate, ".".join(name))

    def turns(self, building: str) -> float:
        return self.value("ok_turns", building) + self.value("penurie_turns", building)

    def missing(self, building: str) -> list[str]:
        """The keys that the building's turns went without, most often first."""
        rates = {
            key: self.value("shortage_rate", building, key) for key in self.plan.needs(building)
        }
        return sorted((key for key in rates if rates[key]), key=lambda key: -rates[key])

    def awaited(self, building: str) -> str:
        """The key that the building's orders waited for longest, if any."""
        costs = self.plan.types[building].amounts("cost")
        waits = {key: self.value("wait_ticks", building, key) for key in costs}
        return max((key for key in waits if waits[key]), key=waits.__getitem__, default="")

    def wait(self, building: str) -> float:
        """Ticks for which an order waited for that key, per copy ordered."""
        entries = self.plan.entries_of(building)
        copies = sum(entry.count.middle for entry in entries if building in entry.paid_levels)
        return self.value("wait_ticks", building, self.awaited(building)) / (copies or 1)

    def demand(self, key: str) -> float:
        """What the turns ask for in a mean tick, met or not."""
        users = self.plan.standing("sup", key)
        asked = (self.turns(name) * self.plan.amount(name, "sup", key) for name in users)
        return sum(asked) / self.setup.ticks

    def supply(self, key: str) -> float:
        """What is made in a mean tick."""
        return self.value("produced", key) / self.setup.ticks

    def lacks_operators(self, building: str) -> bool:
        """Whether it is the want of residents, more than any event, that pauses the building."""
        if not self.plan.types[building].requires_operator or not self.plan.is_understaffed:
            return False
        if not self.plan.is_paused_by_event(building):
            return True
        return self._relief(self._staffed, f"paused_rate.{building}") >= 0.5

    @cached_property
    def loops(self) -> dict[str, str]:
        """For each key that was missed, one key that stands for all those starving with it."""
        wants = nx.DiGraph(
            (made, key)
            for name in self.setup.buildings
            for key in self.missing(name)
            for made in self.plan.types[name].amounts("add")
        )
        return {key: min(keys) for keys in nx.strongly_connected_components(wants) for key in keys}

    def relief(self, cause: Cause, key: str, metric: str) -> float:
        """The share of `metric` that goes when `cause` no longer makes `key` scarce."""
        if cause is Cause.UNSTAFFED:
            return self._relief(self._staffed, metric)
        if (cause, key) not in self._trials:
            self._trials[cause, key] = self.trial(without_cause(self.plan, cause, key))
        return self._relief(self._trials[cause, key], metric)

    def trial(self, setup: Setup, runs: int | None = None) -> Estimate | None:
        """A changed colony on the same luck; None if the change takes it past a limit."""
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

    @cached_property
    def _staffed(self) -> Estimate | None:
        return self.trial(fully_staffed(self.setup))

    def _relief(self, trial: Estimate | None, metric: str) -> float:
        before = mean(self.baseline, metric)
        after = math.nan if trial is None else mean(trial, metric)
        return 1 - after / before if before > 0 and after >= 0 else 0.0
