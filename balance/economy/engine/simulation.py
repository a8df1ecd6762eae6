"""A colony made ready for the runner."""

import math

import numpy as np
from numpy.typing import NDArray

from balance.economy.engine import bands
from balance.economy.engine.books import close_books
from balance.economy.engine.layout import LANES, Colony, Table
from balance.economy.engine.measures import colony_metrics, measure
from balance.economy.engine.plan import Plan
from balance.economy.engine.tick import begin, play_ticks
from balance.economy.luck import ColonyLuck
from balance.economy.rules import Rules
from balance.economy.setup import Setup
from balance.montecarlo.narrowed import Narrowed
from balance.montecarlo.simulation import Luck, Simulation, Tallies
from balance.montecarlo.stopping import stop_if_abandoned

# Work is counted in turns, cycles and ticks of one key.
_CHUNK_WORK = 5_000_000
_MOST_BATCH_WORK = 100_000_000
_FEWEST_LANES = 8
_CHUNK_BYTES = 4 * 2**20
_MOST_READY_COUNTS = 2_000_000
# Between two chances to stop.
_STRETCH_WORK = 100_000
# The levels of so few runs are kept as they are.
_FEW_RUNS = 8


class ColonySimulation:
    """Plays the rules. Without `detail` it yields metrics alone: no timeline, no readiness."""

    def __init__(self, rules: Rules, detail: bool = True) -> None:
        setup = rules.setup
        self.rules, self.setup, self.detail = rules, setup, detail
        self.plan = Plan(rules)
        self.metrics = colony_metrics(rules, self.plan)
        self.deterministic = not self.plan.has_chance
        self._tick_work = self.plan.turn_work + len(self.plan.subjects.used_keys) + 1
        self.chunk_runs = self._chunk_runs()
        self._pilot_runs = min(self.chunk_runs, LANES)
        self._grids: dict[int, Table] = {}

        subjects = self.plan.subjects
        sampled = bands.sampled_ticks(setup.ticks, len(subjects.used_keys), self.deterministic)
        self.sampled_ticks = sampled if detail else sampled[:0]
        # Ready ticks are counted one by one, unless orders are very many and the run very long.
        self.ready_step = max(math.ceil(len(subjects.orders) * setup.ticks / _MOST_READY_COUNTS), 1)

    def _chunk_runs(self) -> int:
        """Whole batches, or part of one where a full batch would take seconds."""
        work = self._tick_work * self.setup.ticks
        if work * LANES > _MOST_BATCH_WORK:
            return max(_MOST_BATCH_WORK // work // _FEWEST_LANES, 1) * _FEWEST_LANES
        batches = min(_CHUNK_WORK // (work * LANES), _CHUNK_BYTES // self.plan.batch_bytes)
        return max(batches, 1) * LANES

    @property
    def luck(self) -> Luck:
        def variant(setup: Setup) -> Simulation:
            return Narrowed(ColonySimulation(Rules(setup), detail=False), self.metrics)

        luck = ColonyLuck(self.rules)
        return Luck(
            luck.rates,
            lambda added: variant(luck.oftener(added)),
            lambda: list(map(variant, luck.extremes())),
        )

    def new_tallies(self) -> Tallies:
        if not self.detail:
            return {}
        cells = self._cells
        steps = math.ceil(self.setup.ticks / self.ready_step)
        shapes = {
            "capacities": (*cells, 2),
            "bins": (*cells, 0 if self.deterministic else bands.bins_for(math.prod(cells)).size, 3),
            "kept_levels": (1 if self.deterministic else _FEW_RUNS, *cells),
            "kept_runs": (1,),
            "ready": (len(self.plan.subjects.orders), 1 + steps),  # first those never ready
            "missed": (self.plan.rows("needs"),),
        }
        return {name: np.zeros(shape, np.int64) for name, shape in shapes.items()}

    def play(self, seed: int, first: int, count: int, tallies: Tallies) -> NDArray[np.float64]:
        played = self.plan.allocate(math.ceil(count / LANES))
        levels = np.empty((len(played.batch), *self._cells, min(count, LANES)), np.int64)
        capacities = tallies["capacities"] if self.detail else self._new_capacities()
        for batch, done in enumerate(range(0, count, LANES)):
            colony = _batch(played, batch)
            begin(colony, np.uint64(seed), first + done, min(LANES, count - done))
            self._play_ticks(colony, levels[batch], capacities)
            close_books(colony)
        if self.detail:
            self._tally_levels(seed, first, count, levels, tallies)
        if self.detail and self.plan.subjects.orders:
            self._tally_orders(played, tallies)
        return measure(played, self.plan, self.metrics, count)

    def start(self, seed: int, first: int, lanes: int) -> Colony:
        """A batch in its state before tick 1."""
        colony = _batch(self.plan.allocate(1), 0)
        begin(colony, np.uint64(seed), first, lanes)
        return colony

    def level_bands(
        self, seed: int, runs: int, tallies: Tallies, shares: list[float]
    ) -> NDArray[np.float64]:
        """By sampled tick and key: the mean level, then a percentile for each of `shares`."""
        kept = np.moveaxis(tallies["kept_levels"][: tallies["kept_runs"][0]], 0, -1)
        if kept.shape[-1] == runs:
            return bands.of_levels(kept, shares)
        bins = tallies["bins"]
        if kept.size:  # more runs were added to the few
            bins = bins.copy()
            bands.add_levels(kept[None].copy(), kept.shape[-1], self._grid(seed), bins)
        return bands.of_bins(bins, runs, shares)

    def _play_ticks(self, colony: Colony, levels: Table, capacities: Table) -> None:
        """In short stretches, as nothing can stop a kernel."""
        stretch, sampled = max(_STRETCH_WORK // self._tick_work, 1), self.sampled_ticks
        for first in range(1, self.setup.ticks + 1, stretch):
            stop_if_abandoned()
            last = min(first + stretch - 1, self.setup.ticks)
            rest = slice(sampled.searchsorted(first), None)
            play_ticks(colony, first, last, sampled[rest], levels[rest], capacities[rest])

    def _new_capacities(self) -> Table:
        return np.zeros((*self._cells, 2), np.int64)

    @property
    def _cells(self) -> tuple[int, int]:
        return len(self.sampled_ticks), len(self.plan.subjects.used_keys)

    def _tally_levels(
        self, seed: int, first: int, count: int, levels: Table, tallies: Tallies
    ) -> None:
        if first == 0 and count <= len(tallies["kept_levels"]) and count < self._pilot_runs:
            tallies["kept_levels"][:count] = np.moveaxis(levels[0], -1, 0)
            tallies["kept_runs"] += count
        elif not self.deterministic:
            holds_pilot = first == 0 and count >= self._pilot_runs
            grid = self._grid(seed, levels[0, ..., : self._pilot_runs] if holds_pilot else None)
            bands.add_levels(levels, count, grid, tallies["bins"])

    def _grid(self, seed: int, pilot: Table | None = None) -> Table:
        """The first runs place the bins, so every worker finds the same, if need be by replay."""
        grid = self._grids.get(seed)
        if grid is None:
            if pilot is None:
                pilot = np.empty((*self._cells, self._pilot_runs), np.int64)
                colony = self.start(seed, 0, self._pilot_runs)
                self._play_ticks(colony, pilot, self._new_capacities())
            grid = bands.place_bins(pilot)
            self._grids = {seed: grid}
        return grid

    def _tally_orders(self, played: Colony, tallies: Tallies) -> None:
        ordered = played.units["ordered"] > 0
        orders = np.broadcast_to(played.units["order"][..., None], ordered.shape)[ordered]
        steps = -(-played.units["ready"][ordered] // self.ready_step)
        np.add.at(tallies["ready"], (orders, steps), 1)
        tallies["missed"] += played.needs["missed"].sum(axis=(0, 2))


def _batch(tables: Colony, batch: int) -> Colony:
    return Colony(*(table[batch] for table in tables))
