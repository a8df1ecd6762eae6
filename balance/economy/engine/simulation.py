"""A colony made ready for the runner."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from balance.economy.engine import bands
from balance.economy.engine.layout import LANES, Colony, Table
from balance.economy.engine.measures import colony_metrics, measure
from balance.economy.engine.plan import Plan
from balance.economy.engine.tick import begin, close_books, play_ticks
from balance.economy.setup import Setup
from balance.montecarlo.simulation import Tallies

# Work is counted in ticks of one unit or one key.
_CHUNK_WORK = 5_000_000
_MOST_BATCH_WORK = 100_000_000
_FEWEST_LANES = 8
_CHUNK_BYTES = 4 * 2**20
_MOST_READY_COUNTS = 2_000_000
_PILOT_SEED = 0


class ColonySimulation:
    """Plays a setup. Without `detail` it yields metrics alone: no timeline, no readiness."""

    def __init__(self, setup: Setup, detail: bool = True) -> None:
        self.setup, self.detail = setup, detail
        self.plan = Plan(setup)
        self.metrics = colony_metrics(setup, self.plan)
        self.deterministic = not self.plan.has_chance
        self.chunk_runs = self._chunk_runs()

        subjects = self.plan.subjects
        sampled = bands.sampled_ticks(setup.ticks, len(subjects.used_keys), self.deterministic)
        self.sampled_ticks = sampled if detail else sampled[:0]
        # Ready ticks are counted one by one, unless orders are very many and the run very long.
        self.ready_step = max(math.ceil(len(subjects.orders) * setup.ticks / _MOST_READY_COUNTS), 1)

    def _chunk_runs(self) -> int:
        """Whole batches, or part of one where a full batch would take seconds."""
        rows = self.plan.rows("units") + len(self.plan.subjects.used_keys) + 1
        work = rows * self.setup.ticks
        if work * LANES > _MOST_BATCH_WORK:
            return max(_MOST_BATCH_WORK // work // _FEWEST_LANES, 1) * _FEWEST_LANES
        batches = min(_CHUNK_WORK // (work * LANES), _CHUNK_BYTES // self.plan.batch_bytes)
        return max(batches, 1) * LANES

    def new_tallies(self) -> Tallies:
        if not self.detail:
            return {}
        cells = self._cells
        steps = math.ceil(self.setup.ticks / self.ready_step)
        shapes = {
            "sums": (*cells, 2, 2),
            "bins": (*cells, 0 if self.deterministic else bands.BINS, 3),
            "ready": (len(self.plan.subjects.orders), 1 + steps),  # first those never ready
            "missed": (self.plan.rows("needs"),),
        }
        return {name: np.zeros(shape, np.int64) for name, shape in shapes.items()}

    def play(self, seed: int, first: int, count: int, tallies: Tallies) -> NDArray[np.float64]:
        played = self.plan.allocate(math.ceil(count / LANES))
        levels = np.empty((len(played.batch), *self._cells, min(count, LANES)), np.int64)
        sums = tallies["sums"] if self.detail else self._new_sums()
        for batch, done in enumerate(range(0, count, LANES)):
            colony = _batch(played, batch)
            begin(colony, np.uint64(seed), first + done, min(LANES, count - done))
            play_ticks(colony, 1, self.setup.ticks, self.sampled_ticks, levels[batch], sums)
            close_books(colony)
        if self.detail and not self.deterministic:
            bands.add_levels(levels, count, self._grid, tallies["bins"])
        if self.detail and self.plan.subjects.orders:
            self._tally_orders(played, tallies)
        return measure(played, self.plan, self.metrics, count)

    def start(self, seed: int, first: int, lanes: int) -> Colony:
        """A batch in its state before tick 1."""
        colony = _batch(self.plan.allocate(1), 0)
        begin(colony, np.uint64(seed), first, lanes)
        return colony

    def _new_sums(self) -> Table:
        return np.zeros((*self._cells, 2, 2), np.int64)

    @property
    def _cells(self) -> tuple[int, int]:
        return len(self.sampled_ticks), len(self.plan.subjects.used_keys)

    @cached_property
    def _grid(self) -> Table:
        """The pilot depends on the model alone, so every worker finds the same bins."""
        lanes = min(self.chunk_runs, LANES)
        levels = np.empty((*self._cells, lanes), np.int64)
        pilot = self.start(_PILOT_SEED, 0, lanes)
        play_ticks(pilot, 1, self.setup.ticks, self.sampled_ticks, levels, self._new_sums())
        return bands.place_bins(levels)

    def _tally_orders(self, played: Colony, tallies: Tallies) -> None:
        ordered = played.units["ordered"] > 0
        orders = np.broadcast_to(played.units["order"][..., None], ordered.shape)[ordered]
        steps = -(-played.units["ready"][ordered] // self.ready_step)
        np.add.at(tallies["ready"], (orders, steps), 1)
        tallies["missed"] += played.needs["missed"].sum(axis=(0, 2))


def _batch(tables: Colony, batch: int) -> Colony:
    return Colony(*(table[batch] for table in tables))
