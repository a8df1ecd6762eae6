"""What one result shows, and what short reruns of it show. Reruns are remembered."""

import math
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import networkx as nx

from balance.economy.analysis.links import Cause
from balance.economy.analysis.phrases import describe
from balance.economy.analysis.plan import Plan
from balance.economy.analysis.remedies import without_cause
from balance.economy.analysis.trials import (
    affordable_trials,
    confirming_runs,
    mean,
    play_trials,
    trial_runs,
)
from balance.economy.setup import Setup
from balance.errors import DataError
from balance.montecarlo.estimate import Estimate

if TYPE_CHECKING:
    from balance.economy.result import EconomyResult

Trials = dict[tuple[Cause | None, str], Estimate | None]
"""By the cause taken away and the key that it made scarce. No cause is the unchanged colony."""

_PLAYED: "WeakKeyDictionary[EconomyResult, Trials]" = WeakKeyDictionary()


def evidence_of(result: "EconomyResult") -> "Evidence":
    """The evidence for one question. Questions on the same result share their reruns."""
    return Evidence(result.setup, result.estimate, _PLAYED.setdefault(result, {}))


class Evidence:
    """Measures by name, and counterfactuals on the luck of the first runs.

    Only `trials_left` more reruns are played. One that an earlier question has played counts too,
    so that an answer does not depend on what was asked before.
    """

    def __init__(self, setup: Setup, estimate: Estimate, played: Trials) -> None:
        self.setup, self.plan, self.estimate = setup, Plan(setup), estimate
        self.runs = trial_runs(setup, estimate.runs)
        self.confirming_runs = confirming_runs(setup, estimate.runs)
        self.trials_left = affordable_trials(setup)
        self._played = played
        self._used: Trials = {}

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
        return self.relief(Cause.UNSTAFFED, "", f"paused_rate.{building}") >= 0.5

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
        """The share of `metric` that goes with this cause of a scarce `key`; NaN if untried."""
        asked = cause, "" if cause is Cause.UNSTAFFED else key
        if asked not in self._used:
            if self.trials_left <= 0:
                return math.nan
            self.trials_left -= 1
            if asked not in self._played:
                self._played[asked] = self._play(without_cause(self.plan, cause, key), self.runs)
            self._used[asked] = self._played[asked]
        trial = self._used[asked]
        before = mean(self.baseline, metric)
        after = math.nan if trial is None else mean(trial, metric)
        return 1 - after / before if before > 0 and after >= 0 else 0.0

    def trial(self, setup: Setup, runs: int | None = None) -> Estimate | None:
        """A changed colony on the same luck; None if the change takes it past a limit."""
        self.trials_left -= 1
        return self._play(setup, runs or self.runs)

    @property
    def baseline(self) -> Estimate:
        """The unchanged colony, over the runs that trials play."""
        if self.runs < self.estimate.runs and (None, "") not in self._played:
            self._played[None, ""] = self._play(self.setup, self.runs)
        return self._played.get((None, "")) or self.estimate

    def _play(self, setup: Setup, runs: int) -> Estimate | None:
        try:
            return play_trials([setup], runs, self.estimate.seed)[0]
        except DataError:
            return None
