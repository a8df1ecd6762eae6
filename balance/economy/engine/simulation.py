"""A colony made ready for the runner."""

import math

import numpy as np
from numpy.typing import NDArray

from balance.economy.engine.batch import Batch, Samples, Stage
from balance.economy.engine.kernels import bands
from balance.economy.engine.kernels.books import close_books
from balance.economy.engine.kernels.tables import LANES, ORDERED, Colony, Table
from balance.economy.engine.luck import ColonyLuck
from balance.economy.engine.measures import colony_metrics, measure
from balance.economy.rules import Rules
from balance.economy.setup import Setup
from balance.montecarlo.simulation import Luck, Simulation, Tallies

# Work is counted in turns, cycles and ticks of one key.
_CHUNK_WORK = 8_000_000
_MOST_BATCHES = 8  # so that a small colony's first picture comes soon
_MOST_BATCH_WORK = 100_000_000
_FEWEST_LANES = 8
# Less is not worth compiling the kernels once more, for tables of one lane.
_LEAST_NARROW_WORK = 300_000
_CHUNK_BYTES = 4 * 2**20
_MOST_READY_COUNTS = 2_000_000
# The levels of so few runs are kept as they are.
_FEW_RUNS = 8


class ColonySimulation:
    """Plays the rules. Without `detail` it yields metrics alone: no timeline, no readiness."""

    def __init__(self, rules: Rules, detail: bool = True) -> None:
        setup = rules.setup
        self.rules, self.setup, self.detail = rules, setup, detail
        self.stage = Stage(rules, thinking=bool(setup.player and setup.player.bot))
        self.layout = self.stage.layout  # the first; a later one may have more places
        self.subjects = subjects = self.layout.subjects
        self.metrics = colony_metrics(self.layout.rules, subjects)
        self.deterministic = not self.layout.has_chance
        self.narrow = (
            self.deterministic and self.layout.tick_work * setup.ticks >= _LEAST_NARROW_WORK
        )
        self.chunk_runs = self._chunk_runs()
        self._pilot_runs = min(self.chunk_runs, LANES)
        self._grids: dict[int, Table] = {}

        sampled = bands.sampled_ticks(setup.ticks, len(subjects.used_keys), self.deterministic)
        self.sampled_ticks = sampled if detail else sampled[:0]
        # Ready ticks are counted one by one, unless orders are very many and the run very long.
        self.ready_step = max(math.ceil(len(subjects.orders) * setup.ticks / _MOST_READY_COUNTS), 1)

    def _chunk_runs(self) -> int:
        """Whole batches, or part of one where a full batch would take seconds."""
        work = self.layout.tick_work * self.setup.ticks
        if work * LANES > _MOST_BATCH_WORK:
            return max(_MOST_BATCH_WORK // work // _FEWEST_LANES, 1) * _FEWEST_LANES
        if self.setup.player and self.setup.player.bot == "greedy":
            return _FEWEST_LANES  # its thinking takes far longer than the ticks
        if self.rules.is_interactive:
            return LANES
        batches = min(_CHUNK_WORK // (work * LANES), _CHUNK_BYTES // self.layout.batch_bytes)
        return min(max(batches, 1), _MOST_BATCHES) * LANES

    @property
    def luck(self) -> Luck | None:
        if self.setup.player and self.setup.player.bot == "random":
            return None  # its choices may touch any metric

        def variant(setup: Setup) -> Simulation:
            simulation = ColonySimulation(Rules(setup), detail=False)
            simulation.narrow = False  # a game with chance need not compile that
            return simulation

        luck = ColonyLuck(self.rules)
        return Luck(
            luck.rates,
            lambda added: variant(luck.oftener(added)),
            lambda: list(map(variant, luck.extremes())),
            len(self.rules.units),
        )

    def new_tallies(self) -> Tallies:
        if not self.detail:
            return {}
        cells = self._cells
        steps = math.ceil(self.setup.ticks / self.ready_step)
        prices = (len(unit.blueprint.price) for unit in self.rules.units if unit.order)
        shapes = {
            "capacities": (*cells, 2),
            "bins": (*cells, 0 if self.deterministic else bands.bins_for(math.prod(cells)).size, 3),
            "kept_levels": (1 if self.deterministic else _FEW_RUNS, *cells),
            "kept_runs": (1,),
            "ready": (len(self.subjects.orders), 1 + steps),  # first those never ready
            "missed": (len(self.subjects.orders), max(prices, default=0)),
            "reached": (len(self.rules.goals), 1 + self.setup.ticks),  # first those never reached
        }
        return {name: np.zeros(shape, np.int64) for name, shape in shapes.items()}

    def play(self, seed: int, first: int, count: int, tallies: Tallies) -> NDArray[np.float64]:
        runs = np.arange(first, first + count, dtype=np.int64)
        batches = [runs[done : done + LANES] for done in range(0, count, LANES)]
        levels = np.empty((len(batches), *self._cells, min(count, LANES)), np.int64)
        capacities = tallies["capacities"] if self.detail else self._new_capacities()
        samples = [Samples(self.sampled_ticks, each, capacities) for each in levels]
        play = self._play_apart if self.rules.is_interactive else self._play_together
        measured = play(seed, batches, samples, tallies)
        if self.detail:
            self._tally_levels(seed, first, count, levels, tallies)
        return measured

    def _play_together(
        self, seed: int, batches: list[Table], samples: list[Samples], tallies: Tallies
    ) -> NDArray[np.float64]:
        """In one set of tables, which small colonies need to be quick."""
        played = self.layout.allocate(len(batches), narrow=self.narrow and len(batches[0]) == 1)
        for position, runs in enumerate(batches):
            batch = Batch(self.layout, Colony(*(table[position] for table in played)), None, None)
            batch.begin(seed, runs)
            batch.play(1, self.setup.ticks, samples[position])
            close_books(batch.colony)
        self._tally_orders(played, tallies)
        return measure(played, None, self.subjects, self.metrics, sum(map(len, batches)))

    def _play_apart(
        self, seed: int, batches: list[Table], samples: list[Samples], tallies: Tallies
    ) -> NDArray[np.float64]:
        """Each batch in tables of its own, as it may need more places than the last."""
        measured = []
        for runs, sampled in zip(batches, samples, strict=True):
            _, colony, market, _ = self.stage.play(seed, runs, samples=sampled)
            close_books(colony)
            played = Colony(*(table[None] for table in colony))
            self._tally_orders(played, tallies)
            if market and self.detail:
                reached = market.goals["reached"][:, : len(runs)]
                np.add.at(tallies["reached"], (np.arange(len(reached))[:, None], reached), 1)
            measured.append(measure(played, market, self.subjects, self.metrics, len(runs)))
        return np.concatenate(measured, axis=1)

    def start(self, seed: int, run: int) -> Batch:
        """One run in its state before tick 1, with all the places that it will need."""
        runs = np.array([run], np.int64)
        batch = self.stage.fresh(
            self.stage.play(seed, runs).layout if self.setup.for_sale else self.layout
        )
        batch.begin(seed, runs)
        return batch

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

    def _new_capacities(self) -> Table:
        return np.zeros((*self._cells, 2), np.int64)

    @property
    def _cells(self) -> tuple[int, int]:
        return len(self.sampled_ticks), len(self.subjects.used_keys)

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
                samples = Samples(self.sampled_ticks, pilot, self._new_capacities())
                self.stage.play(seed, np.arange(self._pilot_runs, dtype=np.int64), samples=samples)
            grid = bands.place_bins(pilot)
            self._grids = {seed: grid}
        return grid

    def _tally_orders(self, played: Colony, tallies: Tallies) -> None:
        if not (self.detail and self.subjects.orders):
            return
        ordered = played.units["ordered"] == ORDERED
        orders = np.broadcast_to(played.units["order"][..., None], ordered.shape)[ordered]
        steps = -(-played.units["ready"][ordered] // self.ready_step)
        np.add.at(tallies["ready"], (orders, steps), 1)
        # An order's costs are in the order of its price.
        units, missed = played.units[0], played.costs["missed"].sum(axis=(0, 2))
        for position in range(tallies["missed"].shape[1]):
            rows = units["costs"]["start"] + position
            paid = rows < units["costs"]["stop"]
            np.add.at(tallies["missed"][:, position], units["order"][paid], missed[rows[paid]])
