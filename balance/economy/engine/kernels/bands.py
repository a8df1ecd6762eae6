"""Levels over time, summed over runs in memory that does not grow.

Each sampled tick of each key has a histogram. The first runs place its even bins where the
levels are, and ever wider bins catch what falls outside. A bin keeps the sum of its levels, and
a percentile is the mean of its bin: exact where runs agree, and never beyond a level that was seen.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from balance.economy.engine.kernels.lanes import Lanes, batch_kernel, each, first_lanes, prefetch
from balance.economy.engine.kernels.tables import CACHE_LINE, Table, with_attributes
from balance.montecarlo.compiling import helper
from balance.montecarlo.jit import kernel

MOST_SAMPLES = 1_000
_LONGEST_UNSAMPLED = 2_000
_FEWEST_SAMPLES = 10
_MOST_FINE_HISTOGRAMS = 25_000  # 38 MB for each worker
_MOST_HISTOGRAMS = 80_000  # 69 MB
_MOST_EXACT_LEVELS = 400_000

# A level's step counts even bins from the floor, up to this many either way.
_FARTHEST = 600
# Sums are kept in two halves, so that a billion runs cannot overflow them.
_HIGH, _LOW, _COUNT = range(3)
_HALF, _LOW_HALF = 32, 2**32 - 1

GRID = np.dtype([("floor", np.int64), ("ceiling", np.int64), ("density", np.float64)])


class Bins(NamedTuple):
    """From the bottom: wide bins, the floor alone, even bins, the ceiling alone, wide bins."""

    even: int
    wide_ends: tuple[int, ...]  # in even bins from the floor or the ceiling; the last has no end

    @property
    def size(self) -> int:
        return self.even + 2 + 2 * (len(self.wide_ends) + 1)


_FINE = Bins(40, (1, 2, 4, 8, 16, 32, 64, 128, 256, 512))
_COARSE = Bins(20, (1, 2, 4, 16, 64, 256))


def bins_for(histograms: int) -> Bins:
    return _FINE if histograms <= _MOST_FINE_HISTOGRAMS else _COARSE


def sampled_ticks(ticks: int, keys: int, deterministic: bool) -> NDArray[np.int64]:
    """Every tick if that fits; otherwise evenly spaced ones, with the first and the last."""
    most = _MOST_EXACT_LEVELS if deterministic else _MOST_HISTOGRAMS
    if ticks <= _LONGEST_UNSAMPLED and ticks * keys <= most:
        return np.arange(1, ticks + 1, dtype=np.int64)
    # Coarse bins are the price of every tick, and not worth paying for less.
    room = (_MOST_EXACT_LEVELS if deterministic else _MOST_FINE_HISTOGRAMS) // max(keys, 1)
    samples = min(ticks, MOST_SAMPLES, max(room, _FEWEST_SAMPLES))
    return np.linspace(1, ticks, samples).round().astype(np.int64)


def place_bins(pilot: NDArray[np.int64]) -> Table:
    """A grid for each tick and key, from levels of shape (ticks, keys, runs)."""
    levels = np.sort(pilot, axis=-1)
    outer = levels.shape[-1] // 10
    least, low, high, most = (levels[..., rank] for rank in (0, outer, -1 - outer, -1))
    # One stray run must not squeeze all the others into a single bin.
    reach = np.where(high > low, 3 * np.minimum(high - low, 2**61), most - least)
    grid = np.empty(least.shape, GRID)
    grid["floor"] = low - np.minimum(low - least, reach)
    grid["ceiling"] = high + np.minimum(most - high, reach)
    width = grid["ceiling"] - grid["floor"]
    guess = np.maximum(most.max(axis=0, initial=0) // 16, 1)
    # The ceiling lies amid the last even bin, where no rounding can move it to another.
    grid["density"] = (bins_for(grid.size).even - 0.5) / np.where(width > 0, width, guess)
    return with_attributes(grid)


def add_levels(levels: Table, runs: int, grid: Table, bins: Table) -> None:
    """Count levels of shape (batches, ticks, keys, lanes) into bins (ticks, keys, bins, 3)."""
    kind, cells = bins_for(grid.size), grid.size
    by_cell = levels.reshape(len(levels), cells, levels.shape[-1])
    _add_levels(
        by_cell, runs, grid.ravel(), _place_of_step(kind), bins.reshape(cells, 3 * kind.size)
    )


@cache
def _place_of_step(bins: Bins) -> NDArray[np.uint8]:
    ends, above = np.array(bins.wide_ends), bins.even + 3
    starts = [*(1 - ends[::-1]), *range(1, above + 1), *(above + ends)]
    steps = np.arange(-_FARTHEST, _FARTHEST + 1)
    return (3 * np.searchsorted(starts, steps, side="right")).astype(np.uint8)


@batch_kernel
def _add_levels(levels: Table, runs: int, grid: Table, place_of_step: Table, bins: Table) -> None:
    """Here a cell is a key in a tick, and its bins are one flat row."""
    lanes = levels.shape[-1]
    for cell in range(len(grid)):
        counts, following = bins[cell], bins[min(cell + 1, len(grid) - 1)]
        for line in range(0, len(following), CACHE_LINE // 8):
            prefetch(following[line:])
        floor, ceiling, density = grid[cell].floor, grid[cell].ceiling, grid[cell].density
        for batch in range(len(levels)):
            for lane in first_lanes(min(lanes, runs - batch * lanes)):
                level = levels[batch, cell, lane]
                place = place_of_step[_step(level, floor, ceiling, density)]
                counts[place + _LOW] += level & _LOW_HALF
                counts[place + _COUNT] += 1
                if level >> _HALF:
                    counts[place + _HIGH] += level >> _HALF


@helper
def _step(level: int, floor: int, ceiling: int, density: float) -> np.uint64:
    """Counted from `-_FARTHEST`. The floor is step 1, and the ceiling has one of its own too."""
    step = int(min(max((level - floor) * density, -_FARTHEST), _FARTHEST - 4.0))
    step += (level >= floor) + (level > floor) + (level >= ceiling) + (level > ceiling)
    return np.uint64(step + _FARTHEST)


@helper
def add_halves(amounts: Table, lanes: Lanes, halves: Table) -> None:
    high, low = 0, 0
    for lane in each(lanes):
        high += amounts[lane] >> _HALF
        low += amounts[lane] & _LOW_HALF
    halves[0] += high
    halves[1] += low


def mean_of(halves: Table, count: Table | int) -> NDArray[np.float64]:
    """The mean of a sum in two halves, the last axis. Equal amounts give that very amount."""
    return halves[..., 0] / count * 2.0**_HALF + halves[..., 1] / count


def of_levels(levels: Table, shares: list[float]) -> NDArray[np.float64]:
    """As `of_bins`, but exactly, from levels of shape (ticks, keys, runs)."""
    runs = levels.shape[-1]
    if runs == 1:
        return np.broadcast_to(levels[..., 0], (1 + len(shares), *levels.shape[:2])).astype(float)
    halves = np.stack([levels >> _HALF, levels & _LOW_HALF], axis=-1).sum(axis=-2)
    ranked = np.sort(levels)[..., _ranks(shares, runs) - 1]
    return np.stack([mean_of(halves, runs), *np.moveaxis(ranked, -1, 0)])


def of_bins(bins: Table, runs: int, shares: list[float]) -> NDArray[np.float64]:
    """By tick and key: the mean, then the level that each share of the runs does not exceed."""
    found = np.empty((1 + len(shares), *bins.shape[:2], 3), np.int64)
    _find_bins(bins, _ranks(shares, runs), found[0], found[1:])
    return mean_of(found[..., :_COUNT], found[..., _COUNT])


def _ranks(shares: list[float], runs: int) -> NDArray[np.int64]:
    return np.ceil(np.array(shares) * runs).astype(np.int64)


@kernel
def _find_bins(bins: Table, ranks: Table, totals: Table, found: Table) -> None:
    """Sum each histogram, and copy out the bin that holds each of the rising `ranks`."""
    for sample, key in np.ndindex(bins.shape[:2]):
        counts = bins[sample, key]
        position, reached, high, low = 0, 0, 0, 0
        for place in range(len(counts)):
            reached += counts[place, _COUNT]
            high += counts[place, _HIGH]
            low += counts[place, _LOW]
            while position < len(ranks) and ranks[position] <= reached:
                for part in range(3):
                    found[position, sample, key, part] = counts[place, part]
                position += 1
        total = totals[sample, key]
        total[_COUNT], total[_HIGH], total[_LOW] = reached, high, low
