"""Plays one batch of runs, and again with more places if it bought more copies than fit."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from balance import limits
from balance.economy.engine.bounds import LARGEST_TOTAL, with_first_places
from balance.economy.engine.layout import Colony, Table, is_narrow
from balance.economy.engine.market import OPENING, TOO_MANY, TOO_MUCH, Market, Mind
from balance.economy.engine.plan import Plan
from balance.economy.engine.tick import begin, play_ticks
from balance.economy.rules import Rules
from balance.errors import DataError
from balance.montecarlo.stopping import stop_if_abandoned

# Between two chances to stop, in turns, cycles and ticks of one key.
_STRETCH_WORK = 100_000


class Samples(NamedTuple):
    """Where the ends of some ticks are written: see `play_ticks`."""

    ticks: Table
    levels: Table
    capacities: Table


NO_SAMPLES = Samples(*(np.empty((0,) * axes, np.int64) for axes in (1, 3, 3)))


class Batch(NamedTuple):
    """The tables of up to 32 runs."""

    plan: Plan
    colony: Colony
    market: Market | None
    mind: Mind | None

    def begin(self, seed: int, runs: NDArray[np.int64]) -> None:
        begin(self.colony, self.market, np.uint64(seed), runs)

    def play(self, first: int, last: int, samples: Samples = NO_SAMPLES) -> None:
        """In short stretches, as nothing can stop a kernel."""
        stretch = max(_STRETCH_WORK // self.plan.tick_work, 1)
        lanes = (0,) if is_narrow(self.colony) else int(self.colony.batch["lanes"][0])
        game = *self[1:], lanes, self.plan.timed or None, self.plan.shuffled or None
        for start in range(first, last + 1, stretch):
            stop_if_abandoned()
            rest = samples.ticks.searchsorted(start) if len(samples.ticks) else 0
            ticks = start, min(start + stretch - 1, last)
            play_ticks(*game, *ticks, *(table[rest:] for table in samples))
            if self.market and self.market.shop["playing"][0] <= 0:
                return


class Stage:
    """A colony that is ready to be played. Several threads may do so at once.

    A copy's luck is keyed by its number, so a run is the same with any places that it fits in.
    """

    def __init__(self, rules: Rules) -> None:
        self._setup = rules.setup
        self.plan = Plan(with_first_places(rules))
        self._opening: tuple[Table, Table, int] | None = None

    def play(
        self,
        seed: int,
        runs: NDArray[np.int64],
        plans: Table | None = None,
        brief: Callable[[Batch], None] | None = None,
        samples: Samples = NO_SAMPLES,
    ) -> Batch:
        """Play these runs to their end. `brief` may change a batch before it begins."""
        while True:
            batch = self.fresh(self.plan, plans)
            if brief:
                brief(batch)
            batch.begin(seed, runs)
            capacities = np.zeros_like(samples.capacities)
            batch.play(1, self._setup.ticks, samples._replace(capacities=capacities))
            self._remember_opening(batch.mind)
            if batch.market:
                self._refuse_faults(batch.market)
            if batch.market and batch.market.shop["crowded"][0]:
                self._make_room(batch.plan, batch.market)
                continue
            samples.capacities[:] += capacities
            return batch

    def fresh(self, plan: Plan, plans: Table | None = None) -> Batch:
        colony = Colony(*(table[0] for table in plan.allocate(1)))
        batch = Batch(plan, colony, plan.new_market(plans), plan.new_mind())
        if batch.mind and (opening := self._opening):
            mind = batch.mind
            mind.outlooks[OPENING], mind.opening[:], mind.thought["opening_steps"] = opening
        return batch

    def _remember_opening(self, mind: Mind | None) -> None:
        if mind and mind.outlooks.size:
            self._opening = mind.outlooks[OPENING], mind.opening, mind.thought["opening_steps"][0]

    def _make_room(self, plan: Plan, market: Market) -> None:
        """With room to spare, also where it was only nearly needed."""
        bought = dict(zip(plan.subjects.buildings, market.wares["bought"].max(1), strict=True))
        places = {
            entry.label: max(entry.most_bought, 2 * int(bought[entry.label]))
            for entry in plan.rules.entries
            if entry.most_bought
        }
        grown = self._setup.with_places(places)
        assert grown.entries != plan.rules.setup.entries, "more was bought than the table allows"
        self.plan = Plan(Rules(grown))

    def _refuse_faults(self, market: Market) -> None:
        fault, file = market.shop["fault"][0], self._setup.file
        if fault == TOO_MANY:
            name = self.plan.subjects.buildings[market.wares["bought"].max(1).argmax()]
            raise DataError(
                f"a run buys {name} until it passes the limit of {limits.INSTANCES:,} copies",
                file=file,
                fix=f"Give {name} a limit or a cost_growth, or play fewer ticks.",
            )
        if fault == TOO_MUCH:
            key = self.plan.subjects.keys[market.shop["faulty_key"][0]]
            raise DataError(
                f"the amounts of {key} in a run would pass the limit of {LARGEST_TOTAL:.0e}",
                file=file,
                fix="Count it in larger units, or play fewer ticks.",
            )
