"""Plays one batch of runs, and again with more places if it bought more copies than fit."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from balance import limits
from balance.economy.engine.bounds import LARGEST_TOTAL, with_first_places
from balance.economy.engine.kernels.books import close_books
from balance.economy.engine.kernels.market import TOO_MANY, TOO_MUCH, Market
from balance.economy.engine.kernels.outlook import OPENING, Mind
from balance.economy.engine.kernels.tables import Colony, Table, is_narrow
from balance.economy.engine.kernels.tick import begin, play_ticks
from balance.economy.engine.layout import Layout
from balance.economy.rules import Rules
from balance.errors import DataError
from balance.montecarlo.jit import compile_together
from balance.process import stop_if_abandoned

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

    layout: Layout
    colony: Colony
    market: Market | None
    mind: Mind | None

    def begin(self, seed: int, runs: NDArray[np.int64]) -> None:
        start = self.colony, self.market, np.uint64(seed), runs
        ticks = *self._game(len(runs)), 1, 1, *NO_SAMPLES
        compile_together((play_ticks, ticks), (begin, start), (close_books, (self.colony,)))
        begin(*start)

    def play(self, first: int, last: int, samples: Samples = NO_SAMPLES) -> None:
        """In short stretches, as nothing can stop a kernel."""
        stretch = max(_STRETCH_WORK // self.layout.tick_work, 1)
        game = self._game(int(self.colony.batch["lanes"][0]))
        for start in range(first, last + 1, stretch):
            stop_if_abandoned()
            rest = samples.ticks.searchsorted(start) if len(samples.ticks) else 0
            ticks = start, min(start + stretch - 1, last), *(table[rest:] for table in samples)
            play_ticks(*game, *ticks)
            if self.market and self.market.shop["playing"][0] <= 0:
                return

    def _game(self, runs: int) -> tuple[Any, ...]:
        """The first arguments of `play_ticks`, whose types say which rules are compiled."""
        lanes = (0,) if is_narrow(self.colony) else runs
        return *self[1:], lanes, self.layout.timed or None, self.layout.shuffled or None


class Stage:
    """A colony that is ready to be played. Several threads may do so at once.

    A copy's luck is keyed by its number, so a run is the same with any places that it fits in.
    """

    def __init__(self, rules: Rules, thinking: bool) -> None:
        self._setup, self._thinking = rules.setup, thinking
        self.layout = Layout(with_first_places(rules), thinking)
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
            batch = self.fresh(self.layout, plans)
            if brief:
                brief(batch)
            batch.begin(seed, runs)
            capacities = np.zeros_like(samples.capacities)
            batch.play(1, self._setup.ticks, samples._replace(capacities=capacities))
            self._remember_opening(batch.mind)
            if batch.market:
                self._refuse_faults(batch.market)
            if batch.market and batch.market.shop["crowded"][0]:
                self._make_room(batch.layout, batch.market)
                continue
            samples.capacities[:] += capacities
            return batch

    def fresh(self, layout: Layout, plans: Table | None = None) -> Batch:
        colony = Colony(*(table[0] for table in layout.allocate(1)))
        batch = Batch(layout, colony, layout.new_market(plans), layout.new_mind())
        if batch.mind and (opening := self._opening):
            mind = batch.mind
            mind.outlooks[OPENING], mind.opening[:], mind.thought["opening_steps"] = opening
        return batch

    def _remember_opening(self, mind: Mind | None) -> None:
        if mind and mind.outlooks.size:
            self._opening = mind.outlooks[OPENING], mind.opening, mind.thought["opening_steps"][0]

    def _make_room(self, layout: Layout, market: Market) -> None:
        """With room to spare, also where it was only nearly needed."""
        bought = dict(zip(layout.subjects.buildings, market.wares["bought"].max(1), strict=True))
        places = {
            entry.label: max(entry.most_bought, 2 * int(bought[entry.label]))
            for entry in layout.rules.entries
            if entry.most_bought
        }
        grown = self._setup.with_places(places)
        assert grown.entries != layout.rules.setup.entries, "more was bought than the table allows"
        self.layout = Layout(Rules(grown), self._thinking)

    def _refuse_faults(self, market: Market) -> None:
        fault, file = market.shop["fault"][0], self._setup.file
        if fault == TOO_MANY:
            name = self.layout.subjects.buildings[market.wares["bought"].max(1).argmax()]
            raise DataError(
                f"a run buys {name} until it passes the limit of {limits.INSTANCES:,} copies",
                file=file,
                fix=f"Give {name} a limit or a cost_growth, or play fewer ticks.",
            )
        if fault == TOO_MUCH:
            key = self.layout.subjects.keys[market.shop["faulty_key"][0]]
            raise DataError(
                f"the amounts of {key} in a run would pass the limit of {LARGEST_TOTAL:.0e}",
                file=file,
                fix="Count it in larger units, or play fewer ticks.",
            )
