"""When a player buys and how long it waits, in any result and in the `BestPlan`."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from balance.display import summary_html
from balance.economy.readouts import purchases
from balance.formatting import counted, estimate, listing, number, percent
from balance.montecarlo.intervals import student

# A wait that fewer runs meet is a player's whim, and no wall of the game.
_LEAST_RATE = 0.1
_MOST_RUNS = 200  # that are played again, for their purchases


def purchases_by_copy(result: Any) -> pd.DataFrame:
    """By building and copy: when the player buys it, and its wait since the purchase before.

    A wait that is not over when the run ends counts too.
    """
    log = purchases(
        result.estimate.simulation, result.seed, range(min(result.runs, _MOST_RUNS))
    ).query("buyer == 'player'")
    log = log.assign(copy=log.groupby(["run", "building"]).cumcount() + 1)
    log = log.assign(paid=log["tick"].where(log["bought"]), since=log["tick"] - log["waited"])
    copies = log.groupby(["building", "copy"], sort=False)
    waited, runs = copies["waited"].mean(), copies.size()
    margin = (student(runs.to_numpy(float)) * copies["waited"].sem()).fillna(0)
    causes = log.groupby(["building", "copy", "waited_for"], sort=False)["waited"].sum()
    causes = causes.sort_values(ascending=False, kind="stable").reset_index("waited_for")
    return pd.DataFrame(
        {
            "tick": copies["paid"].median(),
            "p10": copies["paid"].quantile(0.1),
            "p90": copies["paid"].quantile(0.9),
            "since": copies["since"].median(),
            "waited": waited,
            "low": np.maximum(waited - margin, 0),
            "high": waited + margin,
            "waited_for": causes["waited_for"][~causes.index.duplicated()],
            "rate": runs / max(log["run"].nunique(), 1),
            "bought_rate": copies["bought"].mean(),
        },
        waited.index,
    )


def walls(result: Any) -> pd.DataFrame:
    """The player's waits until it has reached every goal, the longest first.

    Time in which it wants nothing is no wait.
    """
    waits = purchases_by_copy(result).reset_index()
    if result.setup.goals:
        waits = waits[waits["since"] < result.goals["median"].max()]
    waits = waits.query("waited > 0 and waited_for != '' and rate >= @_LEAST_RATE")
    buildings = result.model.catalogue.buildings
    waits = waits.assign(name=[buildings[each].name or each for each in waits["building"]])
    order = np.argsort(-(waits["waited"] * waits["rate"]).to_numpy(), kind="stable")
    columns = ["building", "name", "copy", "since", "waited", "low", "high", "waited_for"]
    return waits.iloc[order][[*columns, "rate", "bought_rate"]].reset_index(drop=True)


@dataclass(frozen=True, eq=False, repr=False)
class BestPlan:
    """The purchases that reach a goal soonest, of all that the search tried."""

    goal: str
    plan: list[str]
    exhaustive: bool  # whether it is proved that no plan is better
    simulations: int
    result: Any  # of playing the plan, on luck that the search never saw
    without: tuple[str, ...] = ()

    @property
    def model(self) -> Any:
        """The economy, with a player who follows this plan."""
        return self.result.model

    @property
    def tick(self) -> float:
        """The mean tick in which the goal is reached; infinite if it never is."""
        return self._measured("reached_tick", "mean")

    @property
    def low(self) -> float:
        """With `high`, the 95 % interval of `tick`."""
        return self._measured("reached_tick", "low")

    @property
    def high(self) -> float:
        return self._measured("reached_tick", "high")

    @property
    def reached_rate(self) -> float:
        """The share of runs that reach the goal."""
        return self._measured("reached_rate", "mean")

    @cached_property
    def steps(self) -> pd.DataFrame:
        """By step: its `tick` and `building`, the ticks `waited`, and what it `waited_for`.

        With chance, `tick` is the median, between `p10` and `p90`.
        """
        copies = purchases_by_copy(self.result)
        ids = pd.Series(self.plan, dtype=object)
        steps = copies.reindex(pd.MultiIndex.from_arrays([ids, ids.groupby(ids).cumcount() + 1]))
        steps = steps.assign(building=self.plan, name=[self.named(each) for each in self.plan])
        columns = ["tick", "building", "name", "waited", "waited_for", "p10", "p90"]
        return steps[columns].set_axis(pd.RangeIndex(1, len(steps) + 1, name="step"))

    @property
    def verdict(self) -> str:
        """The answer in one sentence."""
        barred = f" without {listing(map(self.named, self.without))}" if self.without else ""
        if math.isinf(self.tick):
            ticks = counted(self.model.setup.ticks, "tick")
            found = "reaches" if self.exhaustive else "was found that reaches"
            return f"No plan{barred} {found} the goal {self.goal} in {ticks}."
        some = f", in {percent(self.reached_rate)} of the runs" if self.reached_rate < 1 else ""
        return (
            f"The best plan{' found' * (not self.exhaustive)}{barred} reaches the goal {self.goal} "
            f"in tick {estimate(self.tick, self.low, self.high)}{some}, "
            f"with {counted(len(self.plan), 'purchase')}."
        )

    @property
    def method(self) -> str:
        """How it was found, and how sure it is."""
        searched = counted(self.simulations, "simulation")
        if self.exhaustive:
            return f"Proved, in {searched}: no plan is better."
        text = f"Not proved: after {searched}, a better plan may still exist."
        if self.result.deterministic:
            return text
        return f"{text} Measured on luck that the search never saw: {self.result.method}."

    def timeline(self) -> pd.DataFrame:
        """`steps` in words. Copies that are bought one after another share a row."""
        rows = []
        for _, run in self.steps.groupby(
            (self.steps["building"] != self.steps["building"].shift()).cumsum()
        ):
            ticks = "–".join(dict.fromkeys(map(number, run["tick"].iloc[[0, -1]])))
            bought = run["name"].iloc[0] + f" x {len(run)}" * (len(run) > 1)
            causes = [self.named(cause) for cause in run["waited_for"].dropna().unique() if cause]
            waited = round(run["waited"].sum())
            wait = counted(waited, "tick") + f" for {listing(causes)}" * bool(causes)
            rows.append((ticks, bought, wait if waited else ""))
        if math.isfinite(self.tick):
            rows.append((estimate(self.tick, self.low, self.high), f"Goal: {self.goal}", ""))
        return pd.DataFrame(rows, columns=["tick", "buys", "after waiting"])

    def __str__(self) -> str:
        rows = [("tick", "buys", "after waiting"), *self.timeline().itertuples(index=False)]
        left, middle = (max(len(row[column]) for row in rows) for column in (0, 1))
        lines = [
            f"  {tick:>{left}}  {buys:<{middle}}  {wait}".rstrip() for tick, buys, wait in rows
        ]
        return "\n".join([self.verdict, self.method, *lines * (len(rows) > 1)])

    def __repr__(self) -> str:
        return f"<BestPlan of {self.model.name!r}: {self.verdict}>"

    def _repr_html_(self) -> str:
        title = f"{self.model.name}: {self.verdict}"
        return summary_html(title, self.method, (), {"": self.timeline()}, self.model.assumptions)

    def _measured(self, metric: str, column: str) -> float:
        value = float(self.result.summary.at[f"{metric}.{self.goal}", column])
        return math.inf if math.isnan(value) else value

    def named(self, subject: str) -> str:
        """A building by its name; a resource as it is."""
        building = self.model.catalogue.buildings.get(subject)
        return building.name or subject if building else subject
