"""What the simulation of a colony gives."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from balance.economy import readouts, replay
from balance.economy.diagnosis.adviser import ColonyAdviser
from balance.economy.diagnosis.problems import diagnose
from balance.economy.diagnosis.storage import smallest_storage
from balance.economy.diagnosis.why import why
from balance.economy.engine.measures import BUILDING_COLUMNS, KEY_COLUMNS, STATE_COLUMNS
from balance.economy.engine.simulation import ColonySimulation
from balance.economy.rules import Rules
from balance.economy.setup import Setup
from balance.economy.strategy.timeline import walls
from balance.economy.tables import resources_table
from balance.errors import DataError
from balance.findings import Finding
from balance.fixes.for_problems import with_fixes
from balance.problems import Fix, Problem
from balance.result import Result


class EconomyResult(Result):
    """The runs of a colony. Counts and amounts are means per run.

    A table's first measure has its 95 % interval in `low` and `high`, and each other one in
    `<column>_low` and `<column>_high`.
    """

    model: Any  # the `Economy`
    table_names = ("buildings", "resources", "shortages", "waits", "orders", "states", "timeline")

    @property
    def setup(self) -> Setup:
        """The colony that was played."""
        return self._simulation.setup

    @property
    def rules(self) -> Rules:
        """The table of rules that was played."""
        return self._simulation.rules

    @cached_property
    def buildings(self) -> pd.DataFrame:
        """By building: its penurie, the shares of its time, and how its orders fared."""
        table = self.estimate.table("building", *BUILDING_COLUMNS)
        table.insert(0, "name", [each.name for each in self.setup.catalogue.buildings.values()])
        return table

    @cached_property
    def resources(self) -> pd.DataFrame:
        """By key: its saturation, flows and fill, and whether it is a `pool` or `supplied`."""
        return self.estimate.table("key", *KEY_COLUMNS).join(resources_table(self.setup))

    @cached_property
    def throughput(self) -> pd.DataFrame:
        """By end product, which no building of the scenario uses up: `made_per_tick`."""
        return self.estimate.table("key", "made_per_tick").loc[list(self.rules.end_products)]

    @cached_property
    def shortages(self) -> pd.DataFrame:
        """`building, key, rate`: the share of the time that it lacked the resource, worst first."""
        return self._pairs("shortage_rate", self._simulation.subjects.shortages, "rate")

    @cached_property
    def waits(self) -> pd.DataFrame:
        """`building, key, ticks`: how long its orders waited for the key, longest first."""
        return self._pairs("wait_ticks", self._simulation.subjects.waits, "ticks")

    @cached_property
    def states(self) -> pd.DataFrame:
        """`building, state, share`: how each building that stood or was ordered spent its time."""
        names, spans = self._simulation.subjects.buildings, self._simulation.metrics.spans
        positions = np.add.outer(
            np.arange(len(names)), [spans[column].start for column in STATE_COLUMNS.values()]
        )
        mean, low, high = (values[positions] for values in self.estimate.columns.values())
        stood = ~np.isnan(mean[:, 0])
        return pd.DataFrame(
            {
                "building": pd.Index(names, dtype=str)[stood].repeat(len(STATE_COLUMNS)),
                "state": pd.Index(list(STATE_COLUMNS) * stood.sum(), dtype=str),
                "share": mean[stood].ravel(),
                "low": low[stood].ravel(),
                "high": high[stood].ravel(),
            }
        )

    @cached_property
    def timeline(self) -> pd.DataFrame:
        """`tick, key, mean, p05, p50, p95, capacity`: levels at the end of a tick, across runs.

        It holds the keys that the scenario touches. A long run is sampled at even steps.
        """
        return readouts.timeline(self._detailed, self.estimate)

    @cached_property
    def orders(self) -> pd.DataFrame:
        """Each construction and upgrade that fell due: how often it was built, and when.

        `median` and `p90` are ready ticks, infinite if too few were ready by the end.
        `waited_for` is the key that it lacked longest, for `waited` ticks a copy.
        """
        return self._readiness.orders()

    @cached_property
    def readiness(self) -> pd.DataFrame:
        """`entry, building, tick, ready`: the share of each order's copies ready by that tick."""
        return self._readiness.curves()

    @cached_property
    def goals(self) -> pd.DataFrame:
        """By goal: `reached_rate`, the mean `reached_tick`, and its `p10`, `median` and `p90`.

        The mean is over the runs that reached it. A percentile is infinite if too few did.
        """
        return readouts.goals(self._detailed, self.estimate)

    def purchases(self, run: int | None = None) -> pd.DataFrame:
        """Of one run or of all: `run, tick, building, buyer, waited, waited_for, bought`.

        The player `waited` so many ticks since its last purchase, and in the end for a key or a
        building. A row that is not `bought` is what it still waited for when the run ended.
        """
        runs = range(self.runs) if run is None else [self._played_run(run)]
        return readouts.purchases(self._simulation, self.seed, runs)

    @cached_property
    def walls(self) -> pd.DataFrame:
        """The player's waits, the longest first: `building, since, waited, waited_for`."""
        return walls(self)

    def replay(self, run: int = 0) -> pd.DataFrame:
        """That very run: `tick, entry, building, copy, state, status, missing`.

        `missing` holds the keys that the turn, or an order that is due, went without. `worked`
        and `starved` are shares of the tick, and `cycles` counts those that ended in it.
        """
        return replay.replay(self._simulation, self.seed, self._played_run(run))

    def levels(self, run: int = 0) -> pd.DataFrame:
        """That very run: `tick, key, level, capacity` at the end of each tick."""
        return replay.levels(self._simulation, self.seed, self._played_run(run))

    def why(self, building: str) -> pd.DataFrame:
        """The chain from a building's shortage to its root cause: `building, key, cause`."""
        return why(self.estimate, building)

    def storage(self, key: str | None = None) -> pd.DataFrame:
        """The smallest capacity that serves each pool, or the one that is named."""
        return smallest_storage(self.estimate, key)

    @property
    def verdict(self) -> str:
        return self.model.book.verdict if self.model.is_recipe_book else super().verdict

    def _diagnose(self) -> Iterable[Problem]:
        if self.model.is_recipe_book:
            return [Problem(self.model.book.note())]
        return diagnose(self.estimate, self.model.targets)

    def _with_fixes(self, problems: Sequence[Problem]) -> tuple[list[Finding], Fix]:
        return with_fixes(ColonyAdviser(self.model, self.estimate), problems, self.run_nouns)

    @property
    def _simulation(self) -> ColonySimulation:
        return cast(ColonySimulation, self.estimate.simulation)

    @property
    def _detailed(self) -> ColonySimulation:
        if not self._simulation.detail:
            raise DataError("these runs kept their metrics alone", fix="Leave out detail=False.")
        return self._simulation

    @cached_property
    def _readiness(self) -> readouts.Readiness:
        return readouts.Readiness(self._detailed, self.estimate)

    def _pairs(self, column: str, pairs: tuple[tuple[str, str], ...], name: str) -> pd.DataFrame:
        """The pairs of a building and a key for which a metric is above 0, largest first."""
        span = self._simulation.metrics.spans[column]
        mean, low, high = (values[span] for values in self.estimate.columns.values())
        rows = np.argsort(-mean, kind="stable")[: np.count_nonzero(mean > 0)]
        return pd.DataFrame(
            {
                "building": pd.Index([pairs[row][0] for row in rows], dtype=str),
                "key": pd.Index([pairs[row][1] for row in rows], dtype=str),
                name: mean[rows],
                "low": low[rows],
                "high": high[rows],
            }
        )
